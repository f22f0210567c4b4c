"""What a file holds once it is decompressed, and whether that is an archive."""

import itertools
import sys
from collections.abc import Generator
from typing import NamedTuple

from sgfscan.sources import names, remote, volumes
from sgfscan.sources.streams import Chunks, decompressed, peek, read_chunks
from sgfscan.sources.zip import END_MAGIC, MEMBER_MAGIC

# How much of a source's start is looked at to tell what it is.
HEAD_BYTES = 16384

_MAX_COMPRESSION_LAYERS = 3
# These are zip files too, but their members are not records.
_DOCUMENT_SUFFIXES = (".npz", ".xlsx", ".ods")


class Content(NamedTuple):
    head: bytes
    # All of it, from the start.
    chunks: Chunks
    # Set if the chunks are exactly this local file, or the set of volumes that it starts.
    path: str | None
    # zip, 7z, rar or tar, if it is an archive.
    archive: str | None


def is_local(place: str) -> bool:
    return not (place.startswith(names.STREAM) or names.is_url(place))


def file_chunks(place: str) -> Generator[bytes, None, None]:
    """The bytes of a file, or of all its volumes. A failed download raises `ConnectionError`."""
    if place == names.STREAM + names.STDIN:
        yield from read_chunks(sys.stdin.buffer.read)
    elif not volumes.is_cut(place):
        if names.is_url(place):
            yield from remote.download(place)
        else:
            with open(place.removeprefix(names.STREAM), "rb", buffering=0) as file:
                yield from read_chunks(file.read)
    elif names.is_url(place):
        for volume in itertools.takewhile(remote.exists, volumes.siblings(place)):
            yield from remote.download(volume)
    else:
        with volumes.Joined(place, place) as joined:
            yield from read_chunks(joined.read)


def identify(name: str, chunks: Chunks, path: str | None = None) -> Content:
    """Undo any compression, and tell an archive by its first bytes."""
    head, chunks = peek(chunks, HEAD_BYTES)
    # Nearly every source is plain SGF. Only a tar, which is far longer, could also start so.
    if head.startswith(b"(;") and b"\0" not in head[:512]:
        return Content(head, chunks, path, None)
    for _ in range(_MAX_COMPRESSION_LAYERS):
        if (inner := decompressed(head, chunks)) is None:
            break
        path, (head, chunks) = None, peek(inner, HEAD_BYTES)
    return Content(head, chunks, path, _archive_format(name, head))


def _archive_format(name: str, head: bytes) -> str | None:
    suffix = names.suffixes(name)[0]
    if head.startswith((MEMBER_MAGIC, END_MAGIC)):
        first_name = head[30 : 30 + int.from_bytes(head[26:28], "little")]
        holds_arrays = first_name.endswith(b".npy") and not names.is_container(name)
        is_document = suffix in _DOCUMENT_SUFFIXES or (holds_arrays and not volumes.is_cut(name))
        return None if is_document else "zip"
    if head.startswith(volumes.SEVENZIP_MAGIC):
        return "7z"
    if head.startswith(b"Rar!\x1a\x07"):
        return "rar"
    # The oldest tars have no magic, and an empty one is all zeros.
    is_padded = suffix in names.TAR_SUFFIXES and b"\0\0" in head[:512]
    if is_padded or (head[257:262] == b"ustar" and b"\0" in head[:512]):
        return "tar"
    # A zip is found from its end, so a program that unpacks it, or a marker, may come first.
    is_called_zip = suffix == ".zip" or name.lower().endswith(".zip.001")
    may_be_zip = (is_called_zip and b"(" not in head[:8]) or (suffix, head[:2]) == (".exe", b"MZ")
    return "zip" if may_be_zip or head.startswith(b"PK\x07\x08" + MEMBER_MAGIC) else None
