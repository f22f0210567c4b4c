"""Opening a report, and reading its tables back."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa

from sgfscan.errors import ReportChanged, ReportError
from sgfscan.games.record import Array
from sgfscan.games.text import counted
from sgfscan.reports import layout, older_formats
from sgfscan.reports.evaluations import evaluation_parts
from sgfscan.reports.manifest import FORMAT_VERSION, read_manifest
from sgfscan.reports.older_formats import OlderTables
from sgfscan.reports.parts import read_part
from sgfscan.reports.state import Shard, State, find_parts
from sgfscan.reports.store import Store
from sgfscan.sources.inputs import PathText
from sgfscan.tables.catalog import SCHEMAS

T = TypeVar("T")

_MOST_RETRIES = 5


def retrying(read: Callable[[], T]) -> T:
    """Call a function that opens reports and reads them; again, if a scan published meanwhile."""
    for _ in range(_MOST_RETRIES):
        with suppress(ReportChanged):
            return read()
    return read()


class Report:
    """One version of a report. Raises `ReportError` if it is none, or is unfinished or too new."""

    def __init__(self, out: PathText, allow_unfinished: bool = False) -> None:
        self.store = Store(out)
        self.name = self.store.name
        with self._reading(layout.MANIFEST):
            self._opened_at = self.store.facts(layout.MANIFEST)
            manifest = read_manifest(self.store)
        if manifest is None:
            raise ReportError(
                f"{self.name} is not a report: it has no {layout.MANIFEST}. "
                "Name the OUT of a scan: sgfscan scan INPUT -o OUT"
            )
        if manifest.format_version > FORMAT_VERSION:
            raise ReportError(
                f"{self.name} has format version {manifest.format_version}, and this sgfscan "
                f"reads up to {FORMAT_VERSION}; upgrade sgfscan"
            )
        if not manifest.finished and not allow_unfinished:
            raise ReportError(
                f"{self.name} is unfinished: its first scan is running or was stopped. Run the "
                "same sgfscan scan command again to finish it, or use what is there with "
                "--allow-unfinished (allow_unfinished=True)"
            )
        self.manifest, self.state = replace(manifest, state=State()), manifest.state
        self.keeps_games = older_formats.keeps_games(manifest)
        self._older = (
            OlderTables(self.store, manifest) if older_formats.is_older(manifest) else None
        )
        self.tables = self._older.names() if self._older else list(manifest.tables)
        self.run = 1 if self._older else manifest.run

    def __getstate__(self) -> dict[str, Any]:
        """A worker is told which part to read, and the list of them all may be long."""
        return vars(self) | {"state": None}

    def shards(self) -> list[Shard]:
        state = (
            older_formats.with_state(self.store, self.manifest).state if self._older else self.state
        )
        return state.shards

    @property
    def has_evaluations(self) -> bool:
        return bool(evaluation_parts(self.store))

    def has_changed(self) -> bool:
        """Whether a scan has published since the report was opened."""
        try:
            return self.store.facts(layout.MANIFEST) != self._opened_at
        except OSError:
            return False

    def interrupted(self) -> ReportChanged:
        return ReportChanged(
            f"a scan ran in {self.name} while it was being read, and replaced some of its files. "
            "Start again; if that scan was stopped, run it again first"
        )

    def require(self, *names: str) -> None:
        """Raises a `ReportError` that names all of these tables that the report lacks."""
        missing = [name for name in SCHEMAS if name in names and name not in self.tables]
        if not missing:
            return
        tables = ",".join([*self.manifest.options["tables"], *missing])
        lack = f"{self.name} has no {' or '.join(missing)} table"
        if "annotations" in missing:
            more = f" --tables {tables}" if len(missing) > 1 else ""
            raise ReportError(
                f"{lack}. Scan its inputs again with --annotations all --overwrite{more}"
            )
        how = "needs no inputs" if self.keeps_games else "reads the inputs again"
        raise ReportError(
            f"{lack}. Run the same scan again with --tables {tables}; "
            f"that adds {'them' if len(missing) > 1 else 'it'}, and {how}"
        )

    def table(self, name: str, columns: Sequence[str] | None = None) -> pa.Table:
        return pa.concat_tables([self.empty_table(name, columns), *self.chunks(name, columns)])

    @staticmethod
    def empty_table(name: str, columns: Sequence[str] | None = None) -> pa.Table:
        return SCHEMAS[name].empty_table().select(columns or SCHEMAS[name].names)

    def chunks(self, name: str, columns: Sequence[str] | None = None) -> Iterator[pa.Table]:
        """The table's rows in order, some at a time."""
        self.require(name)
        for path in self.paths(name):
            yield from self._rows(path, name, columns)

    def paths(self, name: str) -> list[str]:
        """The files that hold a table, in order. Raises `ReportError` unless all are intact."""
        with self._reading(name):
            if self._older:
                return self._older.paths(name)
            joined = self.state.joined.get(name)
            found = list(find_parts(self.store, [joined] if joined else self.state.parts(name)))
            for file in found:
                if not file.is_intact:
                    fault = "was altered since the scan" if file.is_there else "is missing"
                    raise ReportError(
                        f"{self.name}/{file.path} {fault}. Run the same scan again to mend it"
                    )
        return [file.path for file in found]

    def can_read_in_place(self, name: str) -> bool:
        """Whether a Parquet reader finds in `paths` what `chunks` gives, but for null columns."""
        if self.manifest.options["format"] != "parquet":
            return False
        return self._older is None or self._older.can_read_in_place(name)

    def has_columns(self, name: str, columns: Sequence[str]) -> bool:
        """False if the report is too old to give one of them, which then reads as null."""
        with self._reading(name):
            return self._older is None or self._older.has_columns(name, columns)

    def require_columns(self, name: str, columns: Sequence[str]) -> None:
        self.require(name)
        if not self.has_columns(name, columns):
            raise self._too_old(f"{name}.{columns[0]}")

    @property
    def games_not_kept(self) -> int:
        """The games that have rows, but could be neither kept nor read again."""
        return self.manifest.counts.get("games_not_kept", 0)

    def is_without_tactics(self) -> Array:
        """For each game, whether a format that kept no games wrote its rows."""
        return np.asarray(self.table("games", ["format"])["format"].is_null().to_numpy())

    def require_kept(self) -> None:
        if not self.keeps_games:
            raise self._too_old("its games")
        if self.games_not_kept:
            raise ReportError(
                f"{self.name} does not keep {counted(self.games_not_kept, 'game')} whose files are "
                "gone. Bring them back and run the same scan again, or drop them with --prune. "
                'To leave out those that an earlier sgfscan read, add --where "format IS NOT NULL"'
            )

    def kept_parts(self) -> list[str]:
        """The files of the kept games, for `read_kept`. Raises unless they hold every game."""
        self.require_kept()
        return self.paths(layout.KEPT)

    def read_kept(self, path: str, columns: Sequence[str] | None = None) -> pa.Table:
        """The games of one part, as `games/kept.py` defines them, in the order of `games`."""
        wanted = columns and list(dict.fromkeys([*columns, "game_type"]))
        rows = pa.concat_tables(self._rows(path, layout.KEPT, wanted))
        types = rows["game_type"]
        return rows.filter(types.is_valid()) if types.null_count else rows

    def _rows(self, path: str, name: str, columns: Sequence[str] | None) -> Iterator[pa.Table]:
        """The one place where a table's file is opened, whatever the report's format."""
        read = older_formats.read_rows if self._older else read_part
        with self._reading(path):
            yield from read(self.store, path, name, columns)
        # A CSV file keeps its name, so the one that was read may have been the next version's.
        if path.endswith(".csv") and self.has_changed():
            raise self.interrupted()

    def _too_old(self, lacking: str) -> ReportError:
        return ReportError(
            f"{self.name} was written by an earlier sgfscan, which did not store {lacking}. Run "
            "the same sgfscan scan command again; it upgrades the report in place"
        )

    @contextmanager
    def _reading(self, path: str) -> Iterator[None]:
        try:
            yield
        except (OSError, pa.ArrowException, ReportError) as error:
            if path != layout.MANIFEST and self._is_being_replaced():
                raise self.interrupted() from None
            if isinstance(error, ReportError):
                raise
            cause = getattr(error, "strerror", None) or str(error)[:300]
            raise ReportError(f"cannot read {self.name}/{path}: {cause}") from None

    def _is_being_replaced(self) -> bool:
        """During a publication, a part may move between being found and being opened."""
        return self.manifest.publishing or self.has_changed()
