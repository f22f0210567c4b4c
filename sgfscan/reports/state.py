"""The state of a report: its live shards and their parts. It is stored in the manifest."""

import posixpath
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any, NamedTuple

from sgfscan.reports import layout
from sgfscan.reports.store import Facts, Store
from sgfscan.sources.streams import read_chunks


class Part(NamedTuple):
    """One file of a report, as it was written."""

    # Where it is published. Empty until a publication gives it a place.
    path: str = ""
    rows: int = 0
    # None where an older format did not record them.
    size: int | None = None
    checksum: int | None = None
    # For compressed CSV rows, their size once decompressed.
    text_size: int = 0
    # Where it waits to be published, if it does.
    staged: str = ""
    # The store's stamp when its checksum was last known to be right.
    stamp: str = ""


@dataclass
class Shard:
    """The rows of some small files, or of a stretch of a large one."""

    number: int
    # Of the sgfscan that read its files.
    version: str
    # The work that reading them took, in bytes of SGF.
    size: int
    # For each table that it has in full, even without a row: a hash of what built it.
    recipes: dict[str, str]
    # For each table that has rows here; and `KEPT` and `FILES`.
    parts: dict[str, Part]
    # A scan adds these up from the file list. They are not stored.
    counts: Counter[str] = field(default_factory=Counter, compare=False)
    answered_requests: list[int] = field(default_factory=list, compare=False)

    @property
    def keeps_games(self) -> bool:
        return layout.KEPT in self.recipes


@dataclass
class State:
    """Every file that belongs to a report, but for the manifest."""

    # Counts the publications that brought new parts. It is 0 while a first scan runs.
    generation: int = 0
    shards: list[Shard] = field(default_factory=list)
    # By table, the parts of no shard: changes, requests that reached no game, and empty tables.
    extra: dict[str, list[Part]] = field(default_factory=dict)
    # By table, the CSV file that is joined from its parts.
    joined: dict[str, Part] = field(default_factory=dict)
    # Files that a publication has yet to delete, besides any part that is not listed.
    retired: list[str] = field(default_factory=list)

    def parts(self, table: str) -> list[Part]:
        """In the order of their rows."""
        of_shards = [shard.parts[table] for shard in self.shards if table in shard.parts]
        return of_shards + self.extra.get(table, [])

    def all_parts(self) -> Iterator[Part]:
        for shard in self.shards:
            yield from shard.parts.values()
        for parts in self.extra.values():
            yield from parts
        yield from self.joined.values()

    def with_parts(self, change: Callable[[Part], Part]) -> "State":
        """A copy in which each part has been through `change`."""
        return replace(
            self,
            shards=[
                replace(shard, parts={name: change(part) for name, part in shard.parts.items()})
                for shard in self.shards
            ],
            extra={name: list(map(change, parts)) for name, parts in self.extra.items()},
            joined={name: change(part) for name, part in self.joined.items()},
        )

    def to_json(self) -> dict[str, Any]:
        shards = [[s.number, s.version, s.size, s.recipes, s.parts] for s in self.shards]
        return vars(self) | {"shards": shards}

    @staticmethod
    def from_json(written: dict[str, Any]) -> "State":
        state = State(**written)
        state.shards = [Shard(*shard) for shard in written["shards"]]
        return state.with_parts(Part._make)


class PartOnDisk(NamedTuple):
    """Where a part is now, and whether it is as it was written."""

    path: str
    is_there: bool
    is_intact: bool
    stamp: str = ""


def find_parts(store: Store, parts: Iterable[Part]) -> Iterator[PartOnDisk]:
    """Each folder is listed once. A part is read only if its stamp has changed."""
    listing = cache(store.details)

    def facts_of(path: str) -> Facts | None:
        folder, name = posixpath.split(path)
        return listing(folder).get(name) if path else None

    for part in parts:
        # The staging folder is looked at first, since a part moves out of it and never back.
        path = part.staged if facts_of(part.staged) or not part.path else part.path
        if facts := facts_of(path):
            yield PartOnDisk(path, True, _is_intact(store, path, part, facts), facts.stamp)
        else:
            yield PartOnDisk(path, False, False)


def _is_intact(store: Store, path: str, part: Part, facts: Facts) -> bool:
    if part.size not in (None, facts.size) or not facts.size:
        return False
    if part.checksum is None or (facts.stamp and facts.stamp == part.stamp):
        return True
    checksum = 0
    with store.open(path) as file:
        for chunk in read_chunks(file.read):
            checksum = zlib.crc32(chunk, checksum)
    return checksum == part.checksum
