"""How a scan runs, and what it tells its caller. None of it changes a record's rows."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

from sgfscan.common.problems import ERRORS
from sgfscan.pipeline.mapping import Where
from sgfscan.storage.manifest import Manifest


class Progress(NamedTuple):
    games: int
    # Of the files to read; a large file counts when it is finished.
    bytes_done: int
    bytes_total: int


@dataclass(frozen=True)
class Settings:
    where: Where
    overwrite: bool = False
    prune: bool = False
    on_progress: Callable[[Progress], None] | None = None
    announce_compiling: bool = False
    # True on the command line, where no caller shares the process.
    owns_process: bool = False


@dataclass(frozen=True)
class Summary:
    """What this run did. The manifest has the counts of the whole report."""

    manifest: Manifest
    new_files: int
    changed_files: int
    unchanged_files: int
    pruned_files: int
    gone_files: int
    games_read: int
    # Games whose tables were made again from the kept games.
    games_rebuilt: int
    # Games by filter, and rows by problem code.
    left_out: dict[str, int]
    new_problems: dict[str, int]
    # Things that the user should be told.
    notes: list[str]
    # Why the run counts as failed, though it did all that it could.
    failure: str | None

    @property
    def new_errors(self) -> int:
        return sum(self.new_problems.get(code, 0) for code in ERRORS)

    def to_json(self) -> dict[str, Any]:
        written = {name: value for name, value in vars(self).items() if name != "manifest"}
        return written | {"new_errors": self.new_errors, "games": self.manifest.counts["games"]}
