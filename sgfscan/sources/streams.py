"""Streams of bytes as iterators of chunks, and the compression formats that wrap them."""

import bz2
import gzip
import io
import itertools
import lzma
import os
import re
import sys
import tempfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from sgfscan.games.problems import Problem
from sgfscan.sources.faults import DamagedInput, TrailingData, in_temporary_folder, is_machine_fault
from sgfscan.sources.names import printable

CHUNK_BYTES = 1 << 16
# Small, since the output of a call that meets damage is lost.
_DECOMPRESSED_BYTES = 1 << 14
# A frame of data, or one of the sixteen kinds that are to be skipped.
_ZSTD_FRAME = re.compile(rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18")
_TRAILING_DATA = "what follows the compressed data is damaged, or is something else"
Chunks = Iterator[bytes]


class Member(NamedTuple):
    """A member of an archive. Read its chunks before asking for the next entry, or not at all."""

    name: str
    chunks: Chunks
    # None if the archive does not tell.
    size: int | None = None
    # Why it cannot be read, if that is known beforehand.
    refusal: Problem | None = None
    # Gives the chunks once more, if the archive can do that cheaply.
    reopen: Callable[[], Chunks] | None = None


def link_entry(name: str, target: str) -> Member:
    message = f"only a link to {printable(target)[:200]!r}; not followed"
    return Member(name, iter(()), 0, Problem("no_game", message))


class ChunkReader(io.RawIOBase):
    """A file over chunks, which hands out all that came before a fault and only then raises it."""

    def __init__(self, chunks: Chunks) -> None:
        self._chunks = chunks
        self._chunk, self._offset = b"", 0
        self.position = 0
        self.fault: Exception | None = None

    def readable(self) -> bool:
        return True

    def read(self, size: int = -1) -> bytes:
        data = self.read_until_fault(size)
        if not data and size and self.fault:
            raise self.fault
        return data

    def read_until_fault(self, size: int) -> bytes:
        parts = []
        missing = size if size >= 0 else sys.maxsize
        while missing and (self._offset < len(self._chunk) or self._advance()):
            part = self._chunk[self._offset : self._offset + missing]
            self._offset += len(part)
            missing -= len(part)
            parts.append(part)
        data = b"".join(parts)
        self.position += len(data)
        return data

    def rest(self) -> Chunks:
        return read_chunks(self.read)

    def part(self, size: int) -> Chunks:
        """The next `size` bytes, which are one member of an archive."""
        while size:
            if not (chunk := self.read(min(size, CHUNK_BYTES))):
                raise DamagedInput("the archive ends inside this member")
            size -= len(chunk)
            yield chunk

    def skip_to(self, position: int) -> None:
        while self.position < position and (self._offset < len(self._chunk) or self._advance()):
            step = min(position - self.position, len(self._chunk) - self._offset)
            self._offset += step
            self.position += step

    def _advance(self) -> bool:
        if self.fault:
            return False
        try:
            self._chunk, self._offset = next(self._chunks), 0
        except StopIteration:
            return False
        except Exception as error:
            if is_machine_fault(error):
                raise
            self.fault = error
            return False
        return True


def read_chunks(read: Callable[[int], bytes]) -> Chunks:
    """All that a file's `read` gives."""
    while chunk := read(CHUNK_BYTES):
        yield chunk


def peek(chunks: Chunks, size: int) -> tuple[bytes, Chunks]:
    """At least `size` bytes from the start, if there are as many, and the whole stream again."""
    parts = []
    try:
        for chunk in chunks:
            parts.append(chunk)
            if (size := size - len(chunk)) <= 0:
                break
    except Exception as error:
        if not any(parts) or is_machine_fault(error):
            raise
        chunks = _failing(error)
    head = b"".join(parts)
    return head, itertools.chain((head,), chunks)


def _failing(error: Exception) -> Chunks:
    yield from ()
    raise error


def checked(chunks: Chunks, size: int, checksum: int | None) -> Chunks:
    """A member's content, which must have the size and the CRC-32 that its archive states."""
    found = 0
    for chunk in chunks:
        if chunk := chunk[:size]:
            size, found = size - len(chunk), zlib.crc32(chunk, found)
            # Damage can leave a small member valid but changed, so its end waits for the check.
            if not size and checksum not in (None, found):
                raise DamagedInput("the member's checksum is wrong")
            yield chunk
        if not size:
            break
    if size:
        raise DamagedInput("the archive ends inside this member")
    if checksum not in (None, found):
        raise DamagedInput("the member's checksum is wrong")


def decompressed(head: bytes, chunks: Chunks) -> Chunks | None:
    """The content of a gz, bz2, xz or zst stream, or None if `head` starts none of them."""
    if head.startswith(b"\x1f\x8b"):
        return _gunzipped(chunks)
    if head.startswith(b"BZh") and head[3:4].isdigit():
        return every_stream(chunks, bz2.BZ2Decompressor)
    if head.startswith(b"\xfd7zXZ\x00"):
        return every_stream(chunks, lzma.LZMADecompressor)
    if _ZSTD_FRAME.match(head):
        return every_stream(chunks, zstd_decompressor)
    return None


def is_compressed(head: bytes) -> bool:
    return decompressed(head, iter(())) is not None


def _gunzipped(chunks: Chunks) -> Chunks:
    try:
        yield from read_chunks(gzip.GzipFile(fileobj=ChunkReader(chunks)).read1)
    except gzip.BadGzipFile as error:
        if str(error).startswith("Not a gzipped file"):
            raise TrailingData(_TRAILING_DATA) from None
        raise


def zstd_decompressor() -> Any:
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd
    # Without this, a file made with `--long=31` is refused.
    window = zstd.DecompressionParameter.window_log_max
    return zstd.ZstdDecompressor(options={window: window.bounds()[1]})


def every_stream(chunks: Chunks, new_decompressor: Callable[[], Any]) -> Chunks:
    """`bz2.open` and `lzma.open` take padding, or damage to a later stream, for the file's end."""
    decompressor, is_between_streams = None, False
    for data in chunks:
        while data := data if decompressor else data.lstrip(b"\0"):
            decompressor = decompressor or new_decompressor()
            while not decompressor.eof and (data or not decompressor.needs_input):
                try:
                    content = decompressor.decompress(data, _DECOMPRESSED_BYTES)
                except Exception as error:
                    if is_between_streams and not is_machine_fault(error):
                        raise TrailingData(_TRAILING_DATA) from None
                    raise
                if content:
                    is_between_streams = False
                    yield content
                data = b""
            if decompressor.eof:
                data, decompressor, is_between_streams = decompressor.unused_data, None, True
    if decompressor:
        raise EOFError("the compressed data is cut short")


@contextmanager
def on_disk(chunks: Chunks, path: str | None) -> Iterator[str]:
    """A path for formats that need to seek: the file's own, or that of a temporary copy."""
    if path is not None:
        yield path
        return
    with temporary_folder() as folder:
        copy = os.path.join(folder, "content")
        fault = save(chunks, copy)
        try:
            yield copy
        except Exception as error:
            # A copy that broke off looks damaged, but the cause is what broke it off.
            if fault is None or is_machine_fault(error):
                raise
    if fault:
        raise fault


def temporary_folder() -> "tempfile.TemporaryDirectory[str]":
    with in_temporary_folder():
        return tempfile.TemporaryDirectory(prefix="sgfscan-")


def save(chunks: Chunks, temporary_path: str) -> Exception | None:
    """Write what can be read, and return the fault that ended the chunks, if any."""
    reader = ChunkReader(chunks)
    with in_temporary_folder(), open(temporary_path, "wb") as file:
        file.writelines(read_chunks(reader.read_until_fault))
    return reader.fault
