"""The files that a report holds, and what this scan is to do about each.

The ledger lives in a temporary SQLite database, so that millions of files take little memory.
"""

import itertools
import marshal
import sqlite3
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from enum import StrEnum, auto
from os import fsdecode, fsencode
from typing import NamedTuple

from sgfscan.errors import ScanError
from sgfscan.reports.file_lists import FileEntry
from sgfscan.scanning.jobs import expected_size
from sgfscan.scanning.stamps import libraries, rename_key
from sgfscan.scanning.tasks import OldRows, Work
from sgfscan.sources import names
from sgfscan.sources.files import File


class Outcome(StrEnum):
    """What becomes of a source in this scan."""

    UNSEEN = auto()
    NEW = auto()
    UNCHANGED = auto()
    # The same content at another path, or with another stamp, which its entry takes on.
    TOUCHED = auto()
    # Read again, and its rows replaced.
    CHANGED = auto()
    # Its rows go, since the same file is listed under another name now.
    SUPERSEDED = auto()
    # It has changed into something that a folder's scan passes over. Its rows stay.
    EMPTIED = auto()
    # Still there, but in no input of this scan.
    UNLISTED = auto()
    # Not there any more. Its rows stay.
    GONE = auto()
    # Gone or emptied, and its rows go.
    PRUNED = auto()


class Known(NamedTuple):
    """A file that the report has."""

    source: str
    path: bytes
    place: bytes
    stamp: str
    digest: str
    shards_done: int | None
    games: int
    # Its rows are of another version, or some are lost and cannot be rebuilt.
    is_outdated: bool
    first_shard: int
    last_shard: int
    outcome: str
    # Where its path leads now, or nothing if it is gone. Filled in for those that were not found.
    present_place: bytes | None
    # Also only for those: size, mtime and base name, which survive a rename.
    rename_key: bytes | None


_TABLES = f"""
CREATE TABLE known ({", ".join(Known._fields)}, PRIMARY KEY (path, source)) WITHOUT ROWID;
CREATE TABLE spool (files);
CREATE TABLE others (path, file);
CREATE TABLE todo (source UNIQUE, place, file, size, replaces);
CREATE TABLE drops (shard, source, PRIMARY KEY (shard, source)) WITHOUT ROWID;
"""
# Only a scan that finds some change needs these.
_GONE = "present_place = x'' AND outcome = 'unseen'"
_INDEXES = f"""
CREATE INDEX gone_by_stamp ON known (stamp) WHERE {_GONE};
CREATE INDEX gone_by_content ON known (digest, rename_key) WHERE {_GONE};
CREATE INDEX known_sources ON known (source);
CREATE INDEX known_places ON known (place);
CREATE INDEX known_present_places ON known (present_place, stamp);
CREATE INDEX todo_places ON todo (place);
"""


class Ledger:
    """Owns the lists that grow with the files: those known, those to read, and those to drop."""

    def __init__(self) -> None:
        self._db = sqlite3.connect("")
        self._db.executescript(_TABLES)
        self.is_empty = True
        self.files: Counter[Outcome] = Counter()
        # Of the files to read: their bytes, and the work that they are expected to take.
        self.todo_bytes = self.todo_size = 0

    def close(self) -> None:
        self._db.close()

    def add_shard(self, number: int, entries: Iterable[FileEntry], is_outdated: bool) -> None:
        self.is_empty = False
        self._db.executemany(
            """INSERT INTO known VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, 'unseen', NULL, NULL)
            ON CONFLICT DO UPDATE SET stamp = min(stamp, excluded.stamp),
            digest = excluded.digest, last_shard = excluded.last_shard,
            shards_done = excluded.shards_done, games = games + excluded.games,
            is_outdated = max(is_outdated, excluded.is_outdated)""",
            (
                (
                    entry.source, fsencode(entry.path), fsencode(entry.place), entry.stamp,
                    entry.digest, entry.shards_done, entry.counts.get("games", 0),
                    is_outdated or bool(entry.libraries and entry.libraries != libraries()),
                    number, number,
                )
                for entry in entries
            ),
        )  # fmt: skip

    def spool(self, files: Iterable[File]) -> Iterator[File]:
        """Pass the files on, keeping them for `read_spool`, since listing twice may be slow."""
        files = iter(files)
        while some := list(itertools.islice(files, 1000)):
            self._db.execute(
                "INSERT INTO spool VALUES (?)", (marshal.dumps(list(map(tuple, some))),)
            )
            yield from some

    def read_spool(self) -> Iterator[File]:
        for (some,) in self._db.execute("SELECT files FROM spool ORDER BY rowid"):
            yield from map(File._make, marshal.loads(some))

    def todo(self) -> Iterator[Work]:
        for file, size, written in self._db.execute(
            "SELECT file, size, replaces FROM todo ORDER BY rowid"
        ):
            replaces = OldRows(*marshal.loads(written)) if written else None
            yield Work(File(*marshal.loads(file)), size, replaces)

    def drop(self, source: str, first_shard: int, last_shard: int) -> None:
        """Note that a file's rows are to be taken out of these shards."""
        rows = ((shard, source) for shard in range(first_shard, last_shard + 1))
        self._db.executemany("INSERT OR IGNORE INTO drops VALUES (?, ?)", rows)

    def shards_with_drops(self) -> set[int]:
        return {shard for (shard,) in self._db.execute("SELECT DISTINCT shard FROM drops")}

    def dropped_from(self, shard: int) -> set[str]:
        rows = self._db.execute("SELECT source FROM drops WHERE shard = ?", (shard,))
        return {source for (source,) in rows}

    def emptied_sources(self) -> Iterator[str]:
        if self.files[Outcome.EMPTIED]:
            yield from (known.source for known in self.each("outcome = 'emptied'"))

    def touched_shards(self) -> set[int]:
        spans = self._db.execute(
            "SELECT DISTINCT first_shard, last_shard FROM known WHERE outcome = 'touched'"
        )
        return {shard for first, last in spans for shard in range(first, last + 1)}

    def amended(self, entry: FileEntry) -> FileEntry:
        if self.files[Outcome.TOUCHED] and (known := self.one("source = ?", entry.source)):  # noqa: SIM102
            if known.outcome == Outcome.TOUCHED:
                path, place = fsdecode(known.path), fsdecode(known.place)
                return entry._replace(path=path, place=place, stamp=known.stamp)
        return entry

    def settle_unchanged(self, files: Iterable[File]) -> None:
        """Nearly every file of a rerun is settled by this one statement."""
        run, unchanged = self._db.cursor().execute, 0
        for file in files:
            path = fsencode(file.path)
            if (
                file.stamp
                and names.MEMBER_SEPARATOR not in file.path
                and run(
                    """UPDATE known SET outcome = 'unchanged' WHERE path = ? AND stamp = ?
                    AND (place = ? OR place = x'') AND shards_done IS NULL AND NOT is_outdated""",
                    (path, file.stamp, path if file.place == file.path else fsencode(file.place)),
                ).rowcount
            ):
                unchanged += 1
            else:
                run("INSERT INTO others VALUES (?, ?)", (path, marshal.dumps(tuple(file))))
        self.files[Outcome.UNCHANGED] += unchanged

    def is_listed_place(self, place: bytes) -> bool:
        return bool(
            self.one("place = ? AND outcome IN ('unchanged', 'touched')", place)
            or self._db.execute("SELECT 1 FROM todo WHERE place = ?", (place,)).fetchone()
        )

    def locate_unfound(self, present_place: Callable[[Known], str]) -> None:
        self._db.execute("CREATE INDEX other_paths ON others (path)")
        for known in self.each("outcome = 'unseen' AND path NOT IN (SELECT path FROM others)"):
            self._db.execute(
                "UPDATE known SET present_place = ?, rename_key = ? WHERE path = ? AND source = ?",
                (
                    fsencode(present_place(known)),
                    rename_key(known.path, known.stamp),
                    known.path,
                    known.source,
                ),
            )
        if self.one("outcome = 'unseen'") or self._db.execute("SELECT 1 FROM others").fetchone():
            self._db.executescript(_INDEXES)

    def has_gone_of_size(self, size: int) -> bool:
        # A stamp starts with the size and a colon, and a semicolon sorts right after a colon.
        return bool(self._gone("stamp", "stamp BETWEEN ? AND ?", f"{size}:", f"{size};"))

    def gone_with(self, digest: str, rename_key: bytes | None = None) -> Known | None:
        """Some file that is gone and has this content, and this `rename_key` if one is given."""
        if rename_key is None:
            return self._gone("content", "digest = ?", digest)
        return self._gone("content", "digest = ? AND rename_key = ?", digest, rename_key)

    def _gone(self, index: str, condition: str, *values: object) -> Known | None:
        sql = f"SELECT * FROM known INDEXED BY gone_by_{index} WHERE {_GONE} AND {condition}"
        return next(map(Known._make, self._db.execute(f"{sql} LIMIT 1", values)), None)

    def unsettled_files(self) -> Iterator[File]:
        rows = self._db.execute("SELECT file FROM others ORDER BY rowid")
        return (File(*marshal.loads(file)) for (file,) in rows)

    def amend(self, known: Known, path: bytes, place: bytes, stamp: str) -> None:
        self._db.execute(
            "UPDATE known SET path = ?, place = ?, stamp = ? WHERE source = ?",
            (path, place, stamp, known.source),
        )

    def schedule(self, file: File, replaces: OldRows | None = None) -> None:
        size = expected_size(file)
        row = file.source, fsencode(file.place), marshal.dumps(tuple(file)), size
        try:
            self._db.execute(
                "INSERT INTO todo VALUES (?, ?, ?, ?, ?)",
                (*row, replaces and marshal.dumps(tuple(replaces))),
            )
        except sqlite3.IntegrityError:
            raise name_clash(file, "another input") from None
        self.files[Outcome.CHANGED if replaces else Outcome.NEW] += 1
        self.todo_bytes += file.size
        self.todo_size += size

    def settle(self, known: Known, outcome: Outcome, count: bool = True) -> None:
        self.files[outcome] += count
        if outcome in (Outcome.PRUNED, Outcome.SUPERSEDED):
            self.drop(known.source, known.first_shard, known.last_shard)
        self._db.execute(
            "UPDATE known SET outcome = ? WHERE path = ? AND source = ?",
            (outcome.value, known.path, known.source),
        )

    def each(self, condition: str, *values: object) -> Iterator[Known]:
        return map(Known._make, self._db.execute(f"SELECT * FROM known WHERE {condition}", values))

    def one(self, condition: str, *values: object) -> Known | None:
        return next(self.each(f"{condition} LIMIT 1", *values), None)


def name_clash(file: File, other: str) -> ScanError:
    return ScanError(
        f"{file.path} would be called {file.source!r}, the name that the report has for {other}. "
        "Give this input by another path, or start afresh with --overwrite; if the other file "
        "no longer exists, --prune replaces it"
    )
