"""Members of a 7z file, decompressed once and in order.

This drives py7zr's parts directly. Its `extract` cannot pause between members, and refuses a whole
archive for one name that leads outside the current folder. Its index takes a kilobyte a member,
and some public archives have millions.
"""

import codecs
import io
import itertools
import zlib
from collections.abc import Iterator
from types import SimpleNamespace
from typing import IO, Any

from py7zr import archiveinfo
from py7zr.exceptions import PasswordRequired, UnsupportedCompressionMethodError
from py7zr.properties import PROPERTY

from sgfscan.sources.faults import DamagedInput, cause_of, is_machine_fault
from sgfscan.sources.streams import ChunkReader, Chunks, Member, checked, read_chunks

_START_HEADER_BYTES = 32
# Small, since the output of a call that meets damage is lost.
_INPUT_BYTES, _OUTPUT_BYTES = 2048, 16_384
_NAMES_BYTES = 1 << 16


class _Index(archiveinfo.Header):
    """py7zr's header, with the members' properties left as the bytes that they are."""

    count = 0
    properties: dict[bytes, bytes]

    def _extract_header_info(self, fp: Any) -> None:
        self.properties = {}
        if (kind := fp.read(1)) == PROPERTY.MAIN_STREAMS_INFO:
            self.main_streams = archiveinfo.StreamsInfo.retrieve(fp)
            kind = fp.read(1)
        if kind == PROPERTY.FILES_INFO:
            self.count = archiveinfo.read_uint64(fp)
            while (kind := fp.read(1)) not in (PROPERTY.END, b""):
                self.properties[kind] = fp.read(archiveinfo.read_uint64(fp))


def sevenzip_entries(file: IO[bytes]) -> Iterator[Member]:
    """Raises after the last member if anything but padding follows the archive."""
    index, end = _read_index(file)
    if index.count:
        yield from _entries(index, file)
    file.seek(end)
    if any(chunk.strip(b"\0\x1a \r\n") for chunk in read_chunks(file.read)):
        raise DamagedInput(
            f"the 7z file ends at byte {end:,}, and what follows, such as a second archive, was "
            "not read"
        )


def _entries(index: _Index, file: IO[bytes]) -> Iterator[Member]:
    content = ChunkReader(_solid_content(index.main_streams, file))
    stored = _sizes_and_checksums(index.main_streams)
    is_file = _bits(index.properties.get(PROPERTY.EMPTY_FILE, b""))
    is_empty = _bits(index.properties.get(PROPERTY.EMPTY_STREAM, b""))
    for name in itertools.islice(_names(index), index.count):
        if next(is_empty):
            if next(is_file):
                yield Member(name, iter(()), 0)
            continue
        size, checksum = next(stored, (-1, None))
        if size < 0:
            raise DamagedInput("the 7z file's index is damaged")
        end = content.position + size
        yield Member(name, checked(content.part(size), size, checksum), size)
        content.skip_to(end)
        if content.fault:
            raise content.fault


def _read_index(file: Any) -> tuple[_Index, int]:
    """The index, and where it ends, which is where the archive does."""
    try:
        start = archiveinfo.SignatureHeader.retrieve(file)
        offset = _START_HEADER_BYTES + start.nextheaderofs
        if offset + start.nextheadersize > file.seek(0, io.SEEK_END):
            raise EOFError("it ends before its index does")
        file.seek(offset)
        packed = file.read(start.nextheadersize)
        if zlib.crc32(packed) != start.nextheadercrc:
            raise ValueError("the checksum is wrong")
        index: _Index = _Index.retrieve(file, io.BytesIO(packed), _START_HEADER_BYTES)
    except PasswordRequired:
        raise DamagedInput("the 7z file needs a password") from None
    except Exception as error:
        # py7zr meets damage with errors of any class, but these two would show that it has changed.
        if is_machine_fault(error) or isinstance(error, AttributeError | NameError):
            raise
        message = f"the 7z file is cut short or its index is damaged ({cause_of(error)})"
        raise DamagedInput(message) from None
    return index, offset + start.nextheadersize


def _names(index: _Index) -> Iterator[str]:
    """They are in UTF-16, each ended by a zero. A stream that was piped into 7z has no name."""
    raw = index.properties.get(PROPERTY.NAME, b"")
    pieces = (raw[at : at + _NAMES_BYTES] for at in range(1, len(raw), _NAMES_BYTES))
    unfinished = ""
    for text in codecs.iterdecode(pieces, "utf-16-le", "replace"):
        *names, unfinished = (unfinished + text.replace("\\", "/")).split("\0")
        yield from names
    yield from itertools.repeat("contents", 1 if raw else index.count)


def _bits(vector: bytes) -> Iterator[int]:
    bits = (byte >> shift & 1 for byte in vector for shift in range(7, -1, -1))
    return itertools.chain(bits, itertools.repeat(0))


def _sizes_and_checksums(streams: Any) -> Iterator[tuple[int, int | None]]:
    if streams is None:
        return
    blocks, members = streams.unpackinfo.folders, streams.substreamsinfo
    if members is None:
        yield from ((block.get_unpack_size(), block.crc) for block in blocks)
        return
    sizes = members.unpacksizes or [block.get_unpack_size() for block in blocks]
    for size, is_known, checksum in zip(sizes, members.digestsdefined, members.digests):  # noqa: B905
        yield size, checksum if is_known else None


def _solid_content(streams: Any, file: IO[bytes]) -> Chunks:
    """All members' bytes, one after another."""
    # py7zr asks for 1 MiB of input on every call, needed or not, and keeps it all.
    sips = SimpleNamespace(read=lambda size: file.read(min(size, _INPUT_BYTES)))
    spans = itertools.pairwise(streams.packinfo.packpositions)
    try:
        for block, (start, end) in zip(streams.unpackinfo.folders, spans, strict=False):
            file.seek(_START_HEADER_BYTES + streams.packinfo.packpos + start)
            decompressor = block.get_decompressor(end - start)
            # The block would keep it, and its dictionary of many megabytes, to the end.
            block.decompressor = None
            missing = block.get_unpack_size()
            while missing:
                before = file.tell()
                chunk = bytes(decompressor.decompress(sips, min(missing, _OUTPUT_BYTES)))
                if not chunk and file.tell() == before:
                    raise DamagedInput("the compressed data ends early")
                missing -= len(chunk)
                if chunk:
                    yield chunk
    except PasswordRequired:
        raise DamagedInput("the 7z file needs a password") from None
    except UnsupportedCompressionMethodError:
        raise DamagedInput("the 7z file is packed with a method that is not read") from None
    except ValueError as error:
        raise DamagedInput(f"the compressed data is damaged ({error})") from None
