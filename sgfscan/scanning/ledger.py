"""The files that a report holds, and what this scan is to do about each.

The ledger lives in a temporary SQLite database, so that millions of files take little memory.
"""

import hashlib
import itertools
import marshal
import os
import platform
import sqlite3
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from enum import StrEnum, auto
from functools import cache
from os import fsdecode, fsencode
from os.path import basename
from typing import NamedTuple

from sgfscan.errors import ScanError
from sgfscan.reports.shards import FileEntry
from sgfscan.scanning.jobs import Work, expected_size
from sgfscan.sources import names
from sgfscan.sources.files import File

_LIBRARIES = ("backports.zstd", "fsspec", "inflate64", "numpy", "py7zr", "pyarrow", "unrar2-cffi")
_DIGEST_LENGTH = 24
_SMALL_BYTES = 1 << 22


class Fingerprint:
    """Tells that a report has exactly the files found, unchanged, without looking each one up."""

    def __init__(self) -> None:
        self.count = self._sum = 0
        self._has_files_to_retry = False

    def add_entries(self, entries: Iterable[FileEntry]) -> None:
        for entry in entries:
            if not entry.stamp or (entry.libraries and entry.libraries != libraries()):
                self._has_files_to_retry = True
            if entry.shards_done is None:
                self.count += 1
                self._sum += hash((entry.path, entry.place, entry.stamp))

    def matches(self, files: Iterable[File]) -> bool:
        found = sum(hash((file.path, file.place, file.stamp)) for file in files)
        return found == self._sum and not self._has_files_to_retry


def digest_of(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:_DIGEST_LENGTH]


def small_content(file: File) -> bytes | None:
    """A small local file's bytes. None for any other, and if reading fails: the reader says why."""
    if file.error or not file.is_one_local_file or file.size > _SMALL_BYTES:
        return None
    try:
        descriptor = os.open(file.place, os.O_RDONLY | getattr(os, "O_BINARY", 0))
        try:
            content = os.read(descriptor, file.size + 1)
        finally:
            os.close(descriptor)
    except OSError:
        return None
    return content if len(content) == file.size else None


def digest_if_unchanged(file: File) -> str:
    """Empty unless it is a local file that is still as it was when listed."""
    if file.error or not file.is_one_local_file:
        return ""
    try:
        with open(file.place, "rb") as content:
            digest = hashlib.file_digest(content, "sha256").hexdigest()[:_DIGEST_LENGTH]
        # By its name, as it was listed: on Windows an open file tells other times.
        now = os.stat(file.place)
    except OSError:
        return ""
    return digest if file.stamp == f"{now.st_size}:{now.st_mtime_ns}:{now.st_ctime_ns}" else ""


@cache
def libraries() -> str:
    """The versions of all that takes part in reading a file."""
    from importlib import metadata

    versions = [platform.python_version()]
    for name in _LIBRARIES:
        try:
            versions.append(metadata.version(name))
        except metadata.PackageNotFoundError:
            versions.append("none")
    return " ".join(versions)


class State(StrEnum):
    """What becomes of a source in this scan."""

    UNSEEN = auto()
    NEW = auto()
    UNCHANGED = auto()
    # The same content at another path, or with another stamp, which its entry takes on.
    TOUCHED = auto()
    # Read again, and its rows replaced.
    CHANGED = auto()
    # A stopped scan goes on within it.
    RESUMED = auto()
    # Its rows go, since the same file is listed under another name now.
    SUPERSEDED = auto()
    # Its rows go, since it has changed into something that a folder's scan passes over.
    EMPTIED = auto()
    # Still there, but in no input of this scan.
    UNLISTED = auto()
    # Not there any more. The first two keep their rows.
    GONE = auto()
    GONE_HALF_READ = auto()
    PRUNED = auto()


class Known(NamedTuple):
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
    state: str
    # Where its path leads now, or nothing if it is gone. Filled in for those that were not found.
    present_place: bytes | None
    # Filled in for the same: what a move leaves as it is.
    looks: bytes | None


_TABLES = f"""
CREATE TABLE known ({", ".join(Known._fields)}, PRIMARY KEY (path, source)) WITHOUT ROWID;
CREATE TABLE aside (files);
CREATE TABLE others (path, file);
CREATE TABLE todo (source UNIQUE, place, file, size, shards_done, has_rows, replaces,
    has_better_rows);
CREATE TABLE replaced (by, source, first_shard, last_shard);
CREATE INDEX replaced_by ON replaced (by);
"""
# Only a scan that finds some change needs these.
_GONE = "present_place = x'' AND state = 'unseen'"
_INDEXES = f"""
CREATE INDEX gone_by_stamp ON known (stamp) WHERE {_GONE};
CREATE INDEX gone_by_content ON known (digest, looks) WHERE {_GONE};
CREATE INDEX known_sources ON known (source);
CREATE INDEX known_places ON known (place);
CREATE INDEX known_present_places ON known (present_place, stamp);
CREATE INDEX todo_places ON todo (place);
"""


class Ledger:
    def __init__(self) -> None:
        self._db = sqlite3.connect("")
        self._db.executescript(_TABLES)
        self.is_empty = True
        self.files: Counter[State] = Counter()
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

    def setting_aside(self, files: Iterable[File]) -> Iterator[File]:
        """Pass the files on, keeping them for `set_aside`, since listing twice may be slow."""
        files = iter(files)
        while some := list(itertools.islice(files, 1000)):
            self._db.execute(
                "INSERT INTO aside VALUES (?)", (marshal.dumps(list(map(tuple, some))),)
            )
            yield from some

    def set_aside(self) -> Iterator[File]:
        for (some,) in self._db.execute("SELECT files FROM aside ORDER BY rowid"):
            yield from map(File._make, marshal.loads(some))

    def todo(self) -> Iterator[Work]:
        rows = self._db.execute("SELECT * FROM todo ORDER BY rowid")
        for _, _, file, size, shards_done, *flags in rows:
            has_rows, replaces, has_better_rows = map(bool, flags)
            found = File(*marshal.loads(file))
            yield Work(found, size, shards_done, has_rows, replaces, has_better_rows)

    def replaced_by(self, sources: Iterable[str]) -> dict[int, set[str]]:
        """By shard, the sources whose rows make way for those of these files."""
        drops: dict[int, set[str]] = {}
        for by in sources:
            for _, old, first, last in self._db.execute(
                "SELECT * FROM replaced WHERE by = ?", (by,)
            ):
                for shard in range(first, last + 1):
                    drops.setdefault(shard, set()).add(old)
        return drops

    def to_drop(self) -> Iterator[tuple[int, set[str]]]:
        """Each shard that may hold rows that nothing replaces, with their sources."""
        self._db.execute(
            """CREATE TABLE drops AS WITH RECURSIVE spans (source, shard, last) AS (
                SELECT source, first_shard, last_shard FROM known WHERE state IN (?, ?, ?)
                UNION ALL SELECT source, shard + 1, last FROM spans WHERE shard < last
            ) SELECT source, shard FROM spans""",
            (State.PRUNED.value, State.SUPERSEDED.value, State.EMPTIED.value),
        )
        self._db.execute("CREATE INDEX drops_by_shard ON drops (shard)")
        # Last shard first: if this stops midway, a large file is left unfinished, not with a hole.
        for (shard,) in self._db.execute("SELECT DISTINCT shard FROM drops ORDER BY shard DESC"):
            rows = self._db.execute("SELECT source FROM drops WHERE shard = ?", (shard,))
            yield shard, {source for (source,) in rows}

    def touched_shards(self) -> set[int]:
        spans = self._db.execute(
            "SELECT DISTINCT first_shard, last_shard FROM known WHERE state = 'touched'"
        )
        return {shard for first, last in spans for shard in range(first, last + 1)}

    def amended(self, entry: FileEntry) -> FileEntry:
        if self.files[State.TOUCHED] and (known := self.one("source = ?", entry.source)):  # noqa: SIM102
            if known.state == State.TOUCHED:
                path, place = fsdecode(known.path), fsdecode(known.place)
                return entry._replace(path=path, place=place, stamp=known.stamp)
        return entry

    def first_in(self, *states: State, shard: int | None = None) -> str | None:
        """The name of some source in one of these states, perhaps of one that is in this shard."""
        condition = f"state IN ({', '.join('?' * len(states))})"
        if shard is not None:
            condition += f" AND {shard} BETWEEN first_shard AND last_shard"
        known = self.one(condition, *(state.value for state in states))
        return known and known.source

    def is_resumed(self, source: str) -> bool:
        return bool(self.one("source = ? AND state = 'resumed'", source))

    def settle_unchanged(self, files: Iterable[File]) -> None:
        """Nearly every file of a rerun is settled by this one statement."""
        run, unchanged = self._db.cursor().execute, 0
        for file in files:
            path = fsencode(file.path)
            if (
                file.stamp
                and names.MEMBER_SEPARATOR not in file.path
                and run(
                    """UPDATE known SET state = 'unchanged' WHERE path = ? AND stamp = ?
                    AND (place = ? OR place = x'') AND shards_done IS NULL AND NOT is_outdated""",
                    (path, file.stamp, path if file.place == file.path else fsencode(file.place)),
                ).rowcount
            ):
                unchanged += 1
            else:
                run("INSERT INTO others VALUES (?, ?)", (path, marshal.dumps(tuple(file))))
        self.files[State.UNCHANGED] += unchanged

    def is_listed_place(self, place: bytes) -> bool:
        return bool(
            self.one("place = ? AND state IN ('unchanged', 'touched')", place)
            or self._db.execute("SELECT 1 FROM todo WHERE place = ?", (place,)).fetchone()
        )

    def locate_unfound(self, present_place: Callable[[Known], str]) -> None:
        self._db.execute("CREATE INDEX other_paths ON others (path)")
        for known in self.each("state = 'unseen' AND path NOT IN (SELECT path FROM others)"):
            self._db.execute(
                "UPDATE known SET present_place = ?, looks = ? WHERE path = ? AND source = ?",
                (
                    fsencode(present_place(known)),
                    looks(known.path, known.stamp),
                    known.path,
                    known.source,
                ),
            )
        if self.one("state = 'unseen'") or self._db.execute("SELECT 1 FROM others").fetchone():
            self._db.executescript(_INDEXES)

    def has_gone_of_size(self, size: int) -> bool:
        # A stamp starts with the size and a colon, and a semicolon sorts right after a colon.
        return bool(self._gone("stamp", "stamp BETWEEN ? AND ?", f"{size}:", f"{size};"))

    def gone_with(self, digest: str, looks: bytes | None = None) -> Known | None:
        """Some file that is gone and has this content, and these looks if they are given."""
        if looks is None:
            return self._gone("content", "digest = ?", digest)
        return self._gone("content", "digest = ? AND looks = ?", digest, looks)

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

    def replace(self, known: Known, by: File) -> None:
        self.settle(known, State.CHANGED, count=False)
        row = by.source, known.source, known.first_shard, known.last_shard
        self._db.execute("INSERT INTO replaced VALUES (?, ?, ?, ?)", row)

    def schedule(
        self,
        file: File,
        state: State,
        shards_done: int = 0,
        has_rows: bool = False,
        replaces: bool = False,
        has_better_rows: bool = False,
    ) -> None:
        size = expected_size(file)
        row = file.source, fsencode(file.place), marshal.dumps(tuple(file)), size
        try:
            self._db.execute(
                "INSERT INTO todo VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
                (*row, shards_done, has_rows, replaces, has_better_rows),
            )
        except sqlite3.IntegrityError:
            raise name_clash(file, "another input") from None
        self.files[state] += 1
        self.todo_bytes += file.size
        self.todo_size += size

    def settle(self, known: Known, state: State, count: bool = True) -> None:
        self.files[state] += count
        self._db.execute(
            "UPDATE known SET state = ? WHERE path = ? AND source = ?",
            (state.value, known.path, known.source),
        )

    def each(self, condition: str, *values: object) -> Iterator[Known]:
        return map(Known._make, self._db.execute(f"SELECT * FROM known WHERE {condition}", values))

    def one(self, condition: str, *values: object) -> Known | None:
        return next(self.each(f"{condition} LIMIT 1", *values), None)


def looks(path: str | bytes, stamp: str) -> bytes:
    """A file's size, modification time and base name, which stay the same when it is moved."""
    return fsencode(f"{stamp.rpartition(':')[0]}/{basename(fsdecode(path))}")


def name_clash(file: File, other: str) -> ScanError:
    return ScanError(
        f"{file.path} would be called {file.source!r}, the name that the report has for {other}. "
        "Give this input by another path, or start afresh with --overwrite; if the other file "
        "no longer exists, --prune replaces it"
    )
