"""The record of a finished shard. It is written last, so a part without one does not count."""

import gzip
import json
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from sgfscan.errors import ReportError
from sgfscan.sources.names import system_path
from sgfscan.storage import layout
from sgfscan.storage.store import Store


class FileEntry(NamedTuple):
    """A file, or the stretch of a large one, that a shard covers."""

    source: str
    # As in `File`, but a URL that needs a secret has no place.
    place: str
    stamp: str
    # How many of the file's shards are done with this one, or None if that is all of them.
    shards_done: int | None
    counts: dict[str, int]
    requests: list[int]
    path: str = ""
    # A hash of a local file's content, in the entry of its last shard.
    digest: str = ""
    # If something in it was unreadable: the versions of the libraries that failed on it.
    libraries: str = ""


class Part(NamedTuple):
    """What a part was when it was written. Format 1 knew only the rows."""

    rows: int
    size: int | None = None
    checksum: int | None = None
    modified: int = 0
    # For CSV, the size once decompressed.
    text_size: int = 0


@dataclass
class ShardRecord:
    number: int
    # Goes up whenever the shard's parts are rewritten.
    revision: int
    # Of the sgfscan that read its files.
    version: str
    # Where the report was, to recognise inputs that have moved along with it.
    report_place: str
    files: list[FileEntry]
    # By table, for those that have rows here.
    parts: dict[str, Part]
    # The tables whose rows it has in full, even if that is none. The kept games count as one.
    tables: list[str] = field(default_factory=list)
    format_version: int = 1
    # The work that reading it took, in bytes of SGF.
    size: int = 0
    # If later shards were merged into it, the number of the last.
    merged_through: int = 0
    # The `READERS_VERSION` that read its files.
    readers: int = 0

    def paths(self, format: str) -> dict[str, str]:
        return {t: layout.part_path(t, format, self.number, self.revision) for t in self.parts}

    def write(self, store: Store) -> None:
        content = gzip.compress(json.dumps(vars(self)).encode(), compresslevel=1, mtime=0)
        store.replace(layout.shard_path(self.number), content)


def read_shard(store: Store, path: str) -> ShardRecord:
    try:
        written = json.loads(gzip.decompress(store.read(path)))
        if "rows" in written:
            written["parts"] = {table: [rows] for table, rows in written.pop("rows").items()}
        record = ShardRecord(**written)
        record.files = [_as_spelled_here(FileEntry(*entry)) for entry in record.files]
        record.report_place = system_path(record.report_place)
        record.parts = {table: Part(*part) for table, part in written["parts"].items()}
    except (ValueError, TypeError, EOFError, zlib.error, gzip.BadGzipFile):
        raise ReportError(f"{store.name}/{path} is damaged; scan again with --overwrite") from None
    return record


def _as_spelled_here(entry: FileEntry) -> FileEntry:
    if entry.place.isascii() and entry.path.isascii():
        return entry
    return entry._replace(place=system_path(entry.place), path=system_path(entry.path))


def shard_paths(store: Store) -> list[str]:
    return [
        f"{layout.SHARDS}/{name}" for name in store.list(layout.SHARDS) if layout.is_shard(name)
    ]


def read_shards(store: Store) -> Iterator[ShardRecord]:
    """In order, without those that a stopped scan had merged into another but not yet deleted."""
    merged_through = -1
    for path in shard_paths(store):
        record = read_shard(store, path)
        if record.number > merged_through:
            merged_through = record.merged_through
            yield record
