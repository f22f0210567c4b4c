"""The record of a finished shard. It is written last, so a part without one does not count."""

import gzip
import json
import re
import zlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from sgfscan.errors import ReportError
from sgfscan.reports import layout
from sgfscan.reports.layout import STAGING, SWAP
from sgfscan.reports.store import Store
from sgfscan.sources.names import system_path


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
    """The files that a shard covers, and the parts that it has."""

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
    """Raises `ReportError` if the record is damaged."""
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
    """The paths of all shards' records, in order."""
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


# Shards that are written but not yet committed.
#
# A worker stages a shard's parts and then its receipt. A receipt's name stands for the work that it
# answers, so it stays good when the scan is stopped, and the next scan need not do that work again.

_OWN = re.compile(r"[0-9a-f]{32}(?:-[0-9]+\.json)?")


@dataclass
class Receipt:
    """A worker's word that a shard's parts are staged and whole."""

    # By table: where its part lies in the staging folder, and what it holds.
    paths: dict[str, str]
    parts: dict[str, Part]
    files: list[FileEntry] = field(default_factory=list)
    size: int = 0
    # Which shard of its job it is, and whether that is the last.
    shard: int = 0
    is_last: bool = True
    # By source: why it could not be read this time.
    faults: dict[str, str] = field(default_factory=dict)
    # If `--player` matched no game, the names that came nearest.
    near_players: list[str] = field(default_factory=list)

    def write(self, store: Store, path: str) -> None:
        store.replace(path, json.dumps(vars(self)).encode())


def receipt_path(job_key: str, shard: int) -> str:
    """Where the receipt for one shard of a job is staged."""
    return f"{STAGING}/{job_key}-{shard}.json"


def read_receipt(store: Store, path: str) -> Receipt | None:
    """The receipt, or None if it is not there."""
    try:
        written = json.loads(store.read(path))
    except (FileNotFoundError, ValueError):
        return None
    written["files"] = [FileEntry(*entry) for entry in written["files"]]
    written["parts"] = {table: Part(*part) for table, part in written["parts"].items()}
    return Receipt(**written)


def tidy(store: Store, keep_receipts: bool) -> None:
    """Empty the staging folder, perhaps but for the shards that a later scan can use."""
    with suppress(OSError):
        if keep_receipts and store.size(SWAP) is not None:
            return
        sizes = {
            f"{STAGING}/{name}": size
            for name, size in store.sizes(STAGING).items()
            if _OWN.fullmatch(name)
        }
        kept = set()
        for path in sizes if keep_receipts else ():
            receipt = read_receipt(store, path) if path.endswith(".json") else None
            if receipt and not receipt.faults and _is_whole(receipt, sizes):
                kept.update([path, *receipt.paths.values()])
        # Receipts go first, so that none is ever left without its parts.
        for path in sorted(sizes.keys() - kept, key=len, reverse=True):
            store.remove(path)


def _is_whole(receipt: Receipt, sizes: dict[str, int]) -> bool:
    return all(
        sizes.get(path) == receipt.parts[table].size for table, path in receipt.paths.items()
    )
