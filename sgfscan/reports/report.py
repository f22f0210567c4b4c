"""Opening a report, and reading its tables back."""

from __future__ import annotations

import posixpath
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import pyarrow as pa

from sgfscan.errors import ReportError
from sgfscan.games.text import counted
from sgfscan.reports import layout
from sgfscan.reports.manifest import FORMAT_VERSION, read_manifest
from sgfscan.reports.parts import part_columns, read_part
from sgfscan.reports.shards import read_shards
from sgfscan.reports.store import Store
from sgfscan.sources.inputs import PathText
from sgfscan.tables.catalog import SCHEMAS


class Report:
    """An open report. Raises `ReportError` if it is none, or is unfinished or too new."""

    def __init__(self, out: PathText, allow_unfinished: bool = False) -> None:
        self.store = Store(out)
        self.name = self.store.name
        with self._reading(layout.MANIFEST):
            manifest = read_manifest(self.store)
            self._written_at = manifest and self.store.modified(layout.MANIFEST)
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
                f"{self.name} is unfinished: its scan is running or was stopped. Run the same "
                "sgfscan scan command again to finish it, or use what is there with "
                "--allow-unfinished (allow_unfinished=True)"
            )
        self.manifest = manifest
        self._format = manifest.options["format"]
        self.tables = list(manifest.tables)
        self._done_parts: list[dict[str, str]] = []
        if not manifest.finished:
            self._done_parts = [shard.paths(self._format) for shard in read_shards(self.store)]
            self.tables = list(
                set(manifest.options["tables"]).union(*self._done_parts) - {layout.KEPT}
            )

    @property
    def is_up_to_date(self) -> bool:
        """Whether every part has today's columns. A stopped upgrade leaves some that have not."""
        return self.manifest.finished and self.manifest.format_version == FORMAT_VERSION

    def has_changed(self) -> bool:
        """Whether a scan has run in the report, or is running, since it was opened."""
        try:
            is_same = self.store.modified(layout.MANIFEST) == self._written_at
            return not is_same or read_manifest(self.store) != self.manifest
        except (FileNotFoundError, ReportError):
            return True
        except OSError:
            return False

    def interrupted(self) -> ReportError:
        return ReportError(
            f"a scan ran in {self.name} while it was being read, and replaced some of its files. "
            "Start again once that scan has ended"
        )

    def require(self, name: str) -> None:
        if name == "annotations" and name not in self.tables:
            raise ReportError(
                f"{self.name} has no annotations table. Scan its inputs again with "
                "--annotations all --overwrite"
            )
        if name not in self.tables:
            tables = ",".join([*self.manifest.options["tables"], name])
            how = "needs no inputs" if self.manifest.keeps_games else "reads the inputs again"
            raise ReportError(
                f"{self.name} has no {name} table. Run the same scan again with --tables {tables}; "
                f"that adds it, and {how}"
            )

    def table(self, name: str, columns: Sequence[str] | None = None) -> pa.Table:
        return pa.concat_tables([self.empty_table(name, columns), *self.chunks(name, columns)])

    @staticmethod
    def empty_table(name: str, columns: Sequence[str] | None = None) -> pa.Table:
        return SCHEMAS[name].empty_table().select(columns or SCHEMAS[name].names)

    def chunks(self, name: str, columns: Sequence[str] | None = None) -> Iterator[pa.Table]:
        """The table's rows in order, some at a time. Raises at the end if any are missing."""
        self.require(name)
        rows = 0
        for path in self.paths(name):
            with self._reading(path):
                for chunk in read_part(self.store, path, name, columns):
                    rows += chunk.num_rows
                    yield chunk
        if self.manifest.finished and rows != self.manifest.tables[name]["rows"]:
            raise ReportError(
                f"{self.name}: the {name} table has {rows:,} rows, but the scan wrote "
                f"{self.manifest.tables[name]['rows']:,}. Run the same scan again to mend it"
            )

    def paths(self, name: str) -> list[str]:
        """The files that hold a table, in order. Raises `ReportError` unless they are all there."""
        paths = self._paths(name)
        if not self.manifest.finished:
            return paths
        written = self.manifest.kept if name == layout.KEPT else self.manifest.tables[name]
        with self._reading(name):
            sizes = self.store.sizes(name if layout.is_parquet(name, self._format) else "")
        found = {
            "parts": len(paths),
            "bytes": sum(sizes.get(posixpath.basename(p), 0) for p in paths),
        }
        for measure in found.keys() & written.keys():
            if found[measure] != written[measure]:
                raise ReportError(
                    f"{self.name}: {name} has {found[measure]:,} {measure}, but the scan wrote "
                    f"{written[measure]:,}. Run the same scan again to mend it"
                )
        return paths

    def has_columns(self, name: str, columns: Sequence[str]) -> bool:
        """False if the report is too old to give one of them, which then reads as null."""
        if self.manifest.keeps_games:
            return True
        stored = self.paths(name)[:1]
        with self._reading(name):
            return all(set(columns) <= set(part_columns(self.store, p, name)) for p in stored)

    def require_columns(self, name: str, columns: Sequence[str]) -> None:
        self.require(name)
        if not self.has_columns(name, columns):
            raise self._too_old(f"{name}.{columns[0]}")

    @property
    def games_not_kept(self) -> int:
        """The games whose files were gone when the report was upgraded from format 1."""
        return self.manifest.counts.get("games_not_kept", 0)

    def require_kept(self) -> None:
        if not self.manifest.keeps_games:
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
        with self._reading(path):
            rows = pa.concat_tables(read_part(self.store, path, layout.KEPT, wanted))
        types = rows["game_type"]
        return rows.filter(types.is_valid()) if types.null_count else rows

    def _too_old(self, lacking: str) -> ReportError:
        return ReportError(
            f"{self.name} was written by an earlier sgfscan, which did not store {lacking}. Run "
            "the same sgfscan scan command again; it upgrades the report in place"
        )

    def _paths(self, name: str) -> list[str]:
        if not self.manifest.finished:
            return [parts[name] for parts in self._done_parts if name in parts]
        if not layout.is_parquet(name, self._format):
            return [layout.csv_path(name)]
        with self._reading(name):
            return [f"{name}/{part}" for part in self.store.list(name) if layout.is_part(part)]

    @contextmanager
    def _reading(self, path: str) -> Iterator[None]:
        try:
            yield
        except (OSError, pa.ArrowException) as error:
            if path != layout.MANIFEST and self.has_changed():
                raise self.interrupted() from None
            cause = getattr(error, "strerror", None) or str(error)[:300]
            raise ReportError(f"cannot read {self.name}/{path}: {cause}") from None
