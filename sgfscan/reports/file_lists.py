"""A shard's file list: which files its rows came from, and what they were like then."""

import gzip
import json
import zlib
from typing import Any, NamedTuple

from sgfscan.errors import ScanError
from sgfscan.reports import layout
from sgfscan.reports.state import Part, Shard
from sgfscan.reports.store import Store, staging_name
from sgfscan.sources.names import system_path, without_secrets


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


class FileList(NamedTuple):
    # Where the report was, to recognise inputs that have moved along with it.
    report_place: str
    files: list[FileEntry]


def stage_file_list(store: Store, files: list[FileEntry]) -> Part:
    written = json.dumps(FileList(without_secrets(store.place), files)._asdict())
    content, staged = gzip.compress(written.encode(), compresslevel=1, mtime=0), staging_name()
    with store.create(staged) as file:
        file.write(content)
    return Part("", len(files), len(content), zlib.crc32(content), staged=staged)


def read_file_list(store: Store, shard: Shard) -> FileList:
    """Raises `ScanError` if it is lost or damaged."""
    part = shard.parts.get(layout.FILES)
    written = read_packed_json(store, part.staged or part.path) if part else None
    if written is None:
        raise ScanError(
            f"{store.name} lacks some of {layout.FILE_LISTS}, so it can be read but not brought up "
            "to date. Scan into another OUT, or make it anew with --overwrite"
        )
    files = [_as_spelled_here(FileEntry(*entry)) for entry in written["files"]]
    return FileList(system_path(written["report_place"]), files)


def read_packed_json(store: Store, path: str) -> Any:
    """None if the file is lost or damaged."""
    try:
        return json.loads(gzip.decompress(store.read(path)))
    except (FileNotFoundError, ValueError, EOFError, zlib.error, gzip.BadGzipFile):
        return None


def _as_spelled_here(entry: FileEntry) -> FileEntry:
    if entry.place.isascii() and entry.path.isascii():
        return entry
    return entry._replace(place=system_path(entry.place), path=system_path(entry.path))
