"""What a scan has to say when it ends."""

from dataclasses import dataclass, field
from typing import Any

from sgfscan.games.problems import ERRORS
from sgfscan.reports.manifest import Manifest


@dataclass(frozen=True)
class Summary:
    """What one scan did. The manifest has the counts of the whole report."""

    manifest: Manifest
    # Whether any file of a table was written.
    has_new_tables: bool = False
    new_files: int = 0
    changed_files: int = 0
    unchanged_files: int = 0
    pruned_files: int = 0
    gone_files: int = 0
    games_read: int = 0
    # Games whose tables were made again from the kept games.
    games_rebuilt: int = 0
    # Games by filter, and rows by problem code.
    left_out: dict[str, int] = field(default_factory=dict)
    new_problems: dict[str, int] = field(default_factory=dict)
    # Things that the user should be told.
    notes: list[str] = field(default_factory=list)
    # Those of the notes that say what `--field` would do.
    hints: list[str] = field(default_factory=list)
    # Why the scan exits with status 1.
    failure: str | None = None

    @property
    def new_errors(self) -> int:
        return sum(self.new_problems.get(code, 0) for code in ERRORS)

    def to_json(self) -> dict[str, Any]:
        unwritten = ("manifest", "has_new_tables", "hints")
        written = {name: value for name, value in vars(self).items() if name not in unwritten}
        of_report = {"games": self.manifest.counts.get("games", 0), "run": self.manifest.run}
        return written | {"new_errors": self.new_errors} | of_report


class Failures:
    """Owns the count of files whose new state could not be taken, and the first of each kind."""

    def __init__(self) -> None:
        self._unread = self._emptied = 0
        self._first_unread, self._first_emptied = ("", ""), ""

    def __bool__(self) -> bool:
        return bool(self._unread or self._emptied)

    def add_unread(self, source: str, cause: str) -> None:
        self._first_unread = self._first_unread if self._unread else (source, cause)
        self._unread += 1

    def add_emptied(self, source: str) -> None:
        self._first_emptied = self._first_emptied or source
        self._emptied += 1

    def unread(self) -> str:
        source, cause = self._first_unread
        return f"{_and_others(source, self._unread)} could not be read: {cause}"

    def message(self) -> str | None:
        sentences = []
        if self._unread:
            sentences.append(
                f"{self.unread()}. Any rows from an earlier scan were kept, and the next scan "
                "tries again"
            )
        if self._emptied:
            sentences.append(
                f"{_and_others(self._first_emptied, self._emptied)} had games before, and now no "
                "game can be read there. The old rows were kept: restore the games, or drop them "
                "with --prune"
            )
        return ". ".join(sentences) or None


def _and_others(source: str, count: int) -> str:
    return f"{source} and {count - 1:,} more" if count > 1 else source
