"""Members of a zip file, as `zipfile` finds them."""

import bz2
import copy
import lzma
import os
import struct
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import IO

from sgfscan.sources.faults import DamagedInput, cause_of
from sgfscan.sources.streams import Chunks, Member, checked, every_stream, zstd_decompressor

MEMBER_MAGIC, END_MAGIC = b"PK\x03\x04", b"PK\x05\x06"
_ENCRYPTED, _UTF8_NAME = 0x1, 0x800
_DEFLATE64 = 9
# `zipfile` lacks xz and, before Python 3.14, zstd. It unpacks bzip2 with no bound on the output.
_DECOMPRESSORS = {12: bz2.BZ2Decompressor, 93: zstd_decompressor, 95: lzma.LZMADecompressor}
# Small, since a few bytes can expand to many megabytes.
_READ_BYTES, _DEFLATE64_READ_BYTES = 1 << 14, 512
_END_RECORD_BYTES, _LONGEST_COMMENT = 22, 0xFFFF
_DIRECTORY_DAMAGE = "the zip file is cut short or its directory is damaged"


def zip_entries(file: IO[bytes]) -> Iterator[Member]:
    """Raises after the last member if the directory may have hidden any."""
    starts_with_member = file.read(len(MEMBER_MAGIC)) == MEMBER_MAGIC
    with _as_damage(_DIRECTORY_DAMAGE if starts_with_member else "it is not a zip archive"):
        archive = zipfile.ZipFile(file)
    listed = archive.infolist()
    # A zip that is cut short may end with the directory of another that is stored in it.
    if starts_with_member and min((info.header_offset for info in listed), default=1):
        raise DamagedInput(_DIRECTORY_DAMAGE)
    damage = None if _stated_count(file) in (len(listed) & 0xFFFF, 0xFFFF) else _DIRECTORY_DAMAGE
    for info in listed:
        name = _name(info)
        if not name.endswith("/"):
            reopen = partial(_content, archive, info)
            yield Member(name, reopen(), info.file_size, reopen=reopen)
        # A damaged name could hide a record, so a name that may go unread is checked now.
        if info.file_size and not name.endswith(".sgf"):
            try:
                _open(archive, _as_stored(info)).close()
            except DamagedInput:
                damage = f"the header of the member {name!r} is damaged"
    if damage:
        raise DamagedInput(damage)


def _stated_count(file: IO[bytes]) -> int:
    """`zipfile` believes a directory that ends early, and does not tell how long it should be."""
    file.seek(max(file.seek(0, os.SEEK_END) - _END_RECORD_BYTES - _LONGEST_COMMENT, 0))
    tail = file.read()
    start = tail.rindex(END_MAGIC, 0, len(tail) - _END_RECORD_BYTES + len(END_MAGIC))
    return int.from_bytes(tail[start + 10 : start + 12], "little")


def _name(info: zipfile.ZipInfo) -> str:
    """The bytes as written. `filename` takes them for CP437, and differs between Pythons."""
    written = info.orig_filename.encode("utf-8" if info.flag_bits & _UTF8_NAME else "cp437")
    return written.partition(b"\0")[0].decode("utf-8", "surrogateescape")


def _content(archive: zipfile.ZipFile, info: zipfile.ZipInfo) -> Chunks:
    if info.flag_bits & _ENCRYPTED:
        raise DamagedInput("the member needs a password")
    with _as_damage("the member cannot be unpacked"):
        if info.compress_type == _DEFLATE64:
            import inflate64

            packed = _read(archive, _as_stored(info), _DEFLATE64_READ_BYTES)
            chunks: Chunks = map(inflate64.Inflater().inflate, packed)
        elif decompressor := _DECOMPRESSORS.get(info.compress_type):
            chunks = every_stream(_read(archive, _as_stored(info)), decompressor)
        else:
            chunks = _read(archive, info)
        yield from checked(chunks, info.file_size, info.CRC)


def _read(archive: zipfile.ZipFile, info: zipfile.ZipInfo, size: int = _READ_BYTES) -> Chunks:
    with _open(archive, info) as member:
        while chunk := member.read(size):
            yield chunk


def _open(archive: zipfile.ZipFile, info: zipfile.ZipInfo) -> IO[bytes]:
    with _as_damage("the member's header is damaged"):
        with suppress(zipfile.BadZipFile):
            return archive.open(info)
        # Some Windows programs write a name with / in the directory, and with \ at the member.
        respelled = copy.copy(info)
        respelled.orig_filename = info.orig_filename.replace("/", "\\")
        return archive.open(respelled)


def _as_stored(info: zipfile.ZipInfo) -> zipfile.ZipInfo:
    """The same member, for `zipfile` to hand out still packed."""
    stored = copy.copy(info)
    stored.compress_type, stored.file_size = zipfile.ZIP_STORED, info.compress_size
    stored.flag_bits &= _UTF8_NAME
    del stored.CRC
    return stored


@contextmanager
def _as_damage(what: str) -> Iterator[None]:
    """`zipfile` meets damage with errors of many classes, which would pass for our own slips."""
    try:
        yield
    except (zipfile.BadZipFile, RuntimeError, ValueError, OverflowError, struct.error) as error:
        raise DamagedInput(f"{what} ({cause_of(error)})") from None
