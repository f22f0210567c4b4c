"""Members of a tar stream, read once and in order by `tarfile`."""

import tarfile
from collections.abc import Iterator
from contextlib import suppress
from typing import IO, cast

from sgfscan.games.limits import MAX_MEMBER_HEADER_BYTES, MIB
from sgfscan.games.problems import Problem
from sgfscan.sources.faults import DamagedInput
from sgfscan.sources.streams import ChunkReader, Chunks, Member, link_entry, read_chunks

_TOO_LONG = Problem(
    "too_large", f"its name and attributes pass {MAX_MEMBER_HEADER_BYTES // MIB} MiB; not read"
)

_BEFORE_A_MEMBER = (
    tarfile.GNUTYPE_LONGNAME, tarfile.GNUTYPE_LONGLINK, tarfile.XHDTYPE, tarfile.XGLTYPE,
    tarfile.SOLARIS_XHDTYPE,
)  # fmt: skip


class _LongHeader(Exception):
    pass


class _Tape(ChunkReader):
    """The stream as `tarfile` reads it. That stops in the same way at the archive's end, at a cut
    and at a damaged header, and only the block that it read last tells them apart.
    """

    last_read = b""

    def read(self, size: int = -1) -> bytes:
        # Newer Pythons read a long name in pieces, so only its header says how long it is.
        length = max(size, _announced_length(self.last_read))
        if length > MAX_MEMBER_HEADER_BYTES:
            self.skip_to(self.position + length)
            self.last_read = b""
            raise _LongHeader
        self.last_read = self.read_until_fault(size)
        return self.last_read

    def seek(self, position: int, _whence: int = 0) -> int:
        self.skip_to(position)
        return self.position

    def tell(self) -> int:
        return self.position


def _announced_length(block: bytes) -> int:
    """How many bytes of a name or of attributes follow this block, if it is their header."""
    if len(block) == tarfile.BLOCKSIZE and block[156:157] in _BEFORE_A_MEMBER:
        with suppress(tarfile.HeaderError):
            size = tarfile.TarInfo.frombuf(block, "utf-8", "replace").size
            return size + -size % tarfile.BLOCKSIZE
    return 0


def tar_entries(chunks: Chunks) -> Iterator[Member]:
    """Raises after the last readable member if the archive is cut short or damaged."""
    tape = _Tape(chunks)
    refusal, is_ended, is_damaged = None, False, False
    # Each round ends at one block that is no header. Another archive may have been appended.
    while True:
        try:
            for entry in _entries(tape):
                yield entry._replace(refusal=refusal) if refusal else entry
                refusal, is_ended = None, False
        except _LongHeader:
            refusal = _TOO_LONG
            continue
        except (tarfile.TarError, ValueError, IndexError, RecursionError):
            is_damaged |= len(tape.last_read) >= tarfile.BLOCKSIZE
        if len(tape.last_read) < tarfile.BLOCKSIZE:
            break
        is_ended = not tape.last_read.strip(b"\0")
        is_damaged |= not is_ended
    if tape.fault:
        raise tape.fault
    if is_damaged:
        raise DamagedInput("a member's header is damaged, so that member was skipped")
    if not is_ended:
        raise DamagedInput("the archive is cut short")


def _entries(tape: _Tape) -> Iterator[Member]:
    archive = tarfile.TarFile(fileobj=tape, encoding="utf-8")
    # Opening reads the first header. The list would go on to remember every member.
    listed: list[tarfile.TarInfo] = archive.members  # type: ignore[attr-defined]
    for member in iter(archive.next, None) if listed else ():
        listed.clear()
        name = _name(member, tape.last_read)
        if member.issym() or member.islnk():
            yield link_entry(name, member.linkname)
        elif member.issparse():
            yield Member(name, read_chunks(cast(IO[bytes], archive.extractfile(member)).read))
        elif member.isfile() and not name.endswith("/"):
            yield Member(name, tape.part(member.size), member.size)


def _name(member: tarfile.TarInfo, header: bytes) -> str:
    """GNU's incremental archives keep times where `tarfile` expects the start of a name."""
    if header[257:265] != tarfile.GNU_MAGIC:
        return member.name
    times = header[345:500].partition(b"\0")[0].decode("ascii", "replace")
    return member.name.removeprefix(f"{times}/") if times else member.name
