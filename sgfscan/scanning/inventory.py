"""What a published report really holds, as a scan finds it."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from sgfscan.reports import layout
from sgfscan.reports.file_lists import FileEntry, FileList, read_file_list
from sgfscan.reports.state import Part, Shard, State, find_parts
from sgfscan.reports.store import Store


class Inventory:
    """Owns the published state as it stands on disk: without the parts that are lost or altered.

    A shard that has lost a part has lost that table's recipe too, and so counts as stale.
    """

    def __init__(self, store: Store, published: State) -> None:
        self._store = store
        parts = list(published.all_parts())
        found = dict(zip(parts, find_parts(store, parts), strict=True))
        # The parts that are lost or altered; and of those, the ones that are still there.
        self.damaged = {part.path for part in parts if not found[part].is_intact}
        self.altered = [
            part.path for part in parts if part.path in self.damaged and found[part].is_there
        ]
        self._published = {shard.number: shard for shard in published.shards}
        self.state = published.with_parts(lambda part: part._replace(stamp=found[part].stamp))
        self.state.shards = [self._without_damage(shard) for shard in self.state.shards]

    def is_intact(self, part: Part) -> bool:
        return part.path not in self.damaged

    def lost_part(self, shard: Shard, table: str) -> str | None:
        """The path of the part that the shard should have for this table, if it is damaged."""
        part = self._published[shard.number].parts.get(table)
        return part.path if part and not self.is_intact(part) else None

    def has_lost_game_keys(self) -> bool:
        """Whether some shard can no longer tell which games it had."""
        return any(
            self.lost_part(shard, "games") and layout.KEPT not in shard.parts
            for shard in self.state.shards
        )

    def file_lists(self) -> Iterator[tuple[Shard, FileList]]:
        """One at a time, since a report may have millions of files."""
        return ((shard, read_file_list(self._store, shard)) for shard in self.state.shards)

    def _without_damage(self, shard: Shard) -> Shard:
        lost = {table for table, part in shard.parts.items() if not self.is_intact(part)}
        return replace(
            shard,
            parts={table: part for table, part in shard.parts.items() if table not in lost},
            recipes={table: recipe for table, recipe in shard.recipes.items() if table not in lost},
        )


def add_up(shard: Shard, files: list[FileEntry]) -> Shard:
    """Fill in the shard's counts and requests from its files, and return it."""
    counts = {"files": 0}
    for file in files:
        counts["files"] += file.shards_done is None
        for name, count in file.counts.items():
            counts[name] = counts.get(name, 0) + count
    shard.counts = Counter(counts)
    shard.answered_requests = [number for file in files for number in file.requests]
    return shard
