"""Reading old shards' rows for a rewrite, without those of the files that are dropped."""

from collections import Counter
from collections.abc import Iterator, Sequence

import pyarrow as pa
import pyarrow.compute as pc

from sgfscan.errors import ScanError
from sgfscan.reports import older_formats
from sgfscan.reports.file_lists import FileEntry
from sgfscan.reports.state import Part
from sgfscan.reports.store import Store
from sgfscan.scanning.tasks import OldShard
from sgfscan.sources.names import enclosing_sources


def part_rows(
    store: Store, part: Part, table: str, columns: Sequence[str] | None = None
) -> Iterator[pa.Table]:
    """Raises `ScanError` for damage that left the part's size and stamp as they were."""
    path = part.staged or part.path
    try:
        yield from older_formats.read_rows(store, path, table, columns)
    except (pa.ArrowException, OSError) as error:
        # Arrow gives a file's damage no number, and a fault of the machine its own.
        if isinstance(error, MemoryError | ConnectionError) or getattr(error, "errno", None):
            raise
        raise ScanError(f"{store.name}/{path} is damaged. Delete it, and scan again") from error


def staying_rows(store: Store, old: OldShard, table: str) -> Iterator[pa.Table]:
    files = {file.source for file in old.files}

    def stays(source: str) -> bool:
        return next(name for name in enclosing_sources(source) if name in files) not in old.dropped

    for rows in part_rows(store, old.shard.parts[table], table) if table in old.shard.parts else ():
        if old.dropped:
            sources = list(filter(stays, rows["source"].unique().to_pylist()))
            rows = rows.filter(pc.is_in(rows["source"], pa.array(sources, pa.string())))
        yield rows


def staying_files(old_shards: list[OldShard]) -> list[FileEntry]:
    """One entry for each file, though several stretches of it are merged."""
    joined: dict[str, FileEntry] = {}
    for entry in (f for old in old_shards for f in old.files if f.source not in old.dropped):
        if earlier := joined.get(entry.source):
            entry = entry._replace(
                stamp=min(entry.stamp, earlier.stamp),
                counts=dict(Counter(earlier.counts) + Counter(entry.counts)),
                requests=earlier.requests + entry.requests,
                libraries=entry.libraries or earlier.libraries,
            )
        joined[entry.source] = entry
    return list(joined.values())
