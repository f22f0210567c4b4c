"""Remembering and sorting millions of names without memory that grows with them."""

import itertools
import marshal
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing
from typing import TypeVar

from sgfscan.sources.faults import temporary_folder_error

T = TypeVar("T")

# Up to this many names stay in memory, which is several times faster.
_IN_MEMORY = 250_000
_CHARACTERS_IN_MEMORY = 20_000_000


class DiskCounter:
    """Counts the first keys in memory, and the rest in a temporary SQLite database."""

    def __init__(self) -> None:
        self._first: dict[str, int] = {}
        self._characters = 0
        self._db: sqlite3.Connection | None = None

    def add(self, key: str) -> int:
        """Return how often `key` has been added, this time included."""
        if key in self._first:
            self._first[key] += 1
            return self._first[key]
        if len(self._first) < _IN_MEMORY and self._characters < _CHARACTERS_IN_MEMORY:
            self._first[key] = 1
            self._characters += len(key)
            return 1
        try:
            return self._add_on_disk(key.encode("utf-8", "surrogatepass"))
        except sqlite3.Error as error:
            raise temporary_folder_error(error) from error

    def close(self) -> None:
        if self._db:
            self._db.close()

    def _add_on_disk(self, key: bytes) -> int:
        if self._db is None:
            self._db = _database("CREATE TABLE seen (key PRIMARY KEY, times) WITHOUT ROWID")
        if self._db.execute("INSERT OR IGNORE INTO seen VALUES (?, 1)", (key,)).rowcount:
            return 1
        self._db.execute("UPDATE seen SET times = times + 1 WHERE key = ?", (key,))
        return int(self._db.execute("SELECT times FROM seen WHERE key = ?", (key,)).fetchone()[0])


def sorted_on_disk(pairs: Iterable[tuple[str, T]]) -> Iterator[tuple[str, T]]:
    """The pairs in the order of their keys. The values must be plain data."""
    rest = iter(pairs)
    first = list(itertools.islice(rest, _IN_MEMORY))
    if len(first) < _IN_MEMORY:
        first.sort()
        yield from first
        return
    try:
        with closing(_database("CREATE TABLE pairs (key, value)")) as db:
            for some in (first, rest):
                rows = ((key, marshal.dumps(value)) for key, value in some)  # type: ignore[arg-type]
                db.executemany("INSERT INTO pairs VALUES (?, ?)", rows)
            first.clear()
            for key, value in db.execute("SELECT * FROM pairs ORDER BY key"):
                yield key, marshal.loads(value)
    except sqlite3.Error as error:
        raise temporary_folder_error(error) from error


def _database(table: str) -> sqlite3.Connection:
    # The generator that uses it may be advanced by one thread after another.
    db = sqlite3.connect("", check_same_thread=False)
    db.execute(table)
    return db
