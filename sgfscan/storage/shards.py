"""The record of a finished shard. It is written last, so a part without one does not count."""

import gzip
import json
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from sgfscan.errors import ReportError
from sgfscan.storage import layout
from sgfscan.storage.store import Store


class FileEntry(NamedTuple):
    """A file, or the stretch of a large one, that a shard covers."""

    source: str
    place: str
    stamp: str
    # How many of the file's items are done with this shard, or None if that is all of them.
    items_done: int | None
    counts: dict[str, int]
    requests: list[int]


@dataclass
class ShardRecord:
    number: int
    # Goes up when files are taken out of the shard and its parts are rewritten.
    revision: int
    version: str
    # Where the report was, to recognise inputs that have moved along with it.
    report_place: str
    rows: dict[str, int]
    files: list[FileEntry]

    def parts(self, format: str) -> dict[str, str]:
        return {t: layout.part_path(t, format, self.number, self.revision) for t in self.rows}

    def write(self, store: Store) -> None:
        content = gzip.compress(json.dumps(vars(self)).encode(), compresslevel=1, mtime=0)
        store.replace(layout.shard_path(self.number), content)


def read_shard(store: Store, path: str) -> ShardRecord:
    try:
        record = ShardRecord(**json.loads(gzip.decompress(store.read(path))))
        record.files = [FileEntry(*entry) for entry in record.files]
    except (ValueError, TypeError, EOFError, zlib.error, gzip.BadGzipFile):
        raise ReportError(f"{store.name}/{path} is damaged; scan again with --overwrite") from None
    return record


def shard_paths(store: Store) -> list[str]:
    return [
        f"{layout.SHARDS}/{name}" for name in store.list(layout.SHARDS) if layout.is_shard(name)
    ]


def read_shards(store: Store) -> Iterator[ShardRecord]:
    return (read_shard(store, path) for path in shard_paths(store))
