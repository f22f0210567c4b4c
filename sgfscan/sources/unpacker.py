"""From one file to the record streams in it, through any compression and archives."""

import errno
import os
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import partial
from typing import Generic, NamedTuple, TypeAlias, TypeVar

from sgfscan.games.limits import MAX_ARCHIVE_DEPTH
from sgfscan.games.problems import Problem, Skipped
from sgfscan.sources import names, volumes
from sgfscan.sources.archives import HEAD_BYTES, Content, file_chunks, identify, is_local
from sgfscan.sources.checksums import Opener, tested
from sgfscan.sources.choosing import Records
from sgfscan.sources.faults import DamagedInput, cause_of, is_bug, is_machine_fault
from sgfscan.sources.files import File
from sgfscan.sources.members import member_of, members
from sgfscan.sources.streams import Chunks, Member, is_compressed, peek

T = TypeVar("T")

# A member up to this size is left unopened until somebody asks for it.
_SMALL_MEMBER_BYTES = 1 << 16
# A member up to this size is checked before any of it is handed out.
_ONE_CHUNK_BYTES = 1 << 14
# What one game gains in size when it is decompressed.
_SMALL_COMPRESSION = 3


class Source(NamedTuple):
    """A file or an archive's member, as the bytes that a format reads."""

    name: str
    chunks: Chunks
    # Set if the chunks are exactly this local file.
    path: str | None
    # The user meant it to be read, so it is never passed over.
    named: bool = True
    # The first bytes of the chunks.
    head: bytes = b""
    # For each of its games: that its bytes may have been altered.
    problems: tuple[Problem, ...] = ()


class _Packed(NamedTuple):
    """A file or member, before any compression is undone."""

    name: str
    chunks: Chunks
    path: str | None = None
    named: bool = False
    # How many archives hold it, and the problems that their damage gives its games.
    depth: int = 0
    problems: tuple[Problem, ...] = ()
    # Its archive has a checksum of it, which is compared only as its last chunk is read.
    has_checksum: bool = False
    reopen: Opener | None = None


class PassedOver(NamedTuple):
    """A file or member that holds no records, by its extension."""

    label: str


@dataclass(slots=True)
class Unopened(Generic[T]):
    """A small member. Opening it or not changes nothing that follows."""

    # In bytes of SGF.
    size: int
    open: Callable[[], Iterator["T | Skipped | PassedOver | Unopened[T]"]]


Found: TypeAlias = T | Skipped | PassedOver | Unopened[T]


@dataclass(frozen=True)
class Unpacker(Generic[T]):
    """Yields what `read` makes of each source in a file. The input's faults become `Skipped`."""

    records: Records
    read: Callable[[Source], Iterator[T]]

    def unpack(self, file: File, content: bytes | None) -> Generator[Found[T], None, None]:
        if file.error:
            yield Skipped(file.source, None, Problem("unreadable", file.error), retry=True)
            return
        place = file.place.removesuffix(file.member)
        path = place if is_local(place) else None
        reopen = partial(file_chunks, place) if path else None
        with closing(file_chunks(place)) as from_place:
            chunks = from_place if content is None else iter((content,))
            name = file.source.removesuffix(file.member)
            packed = _Packed(name, chunks, path, file.named, reopen=reopen)
            yield from self._one_member(file, packed) if file.member else self._source(packed)

    def _one_member(self, file: File, outer: _Packed) -> Iterator[Found[T]]:
        try:
            with ExitStack() as stack:
                archive, problems = self._identified(outer, stack)
                entry, depth = stack.enter_context(member_of(archive, file.member))
                if entry.refusal:
                    yield Skipped(file.source, None, entry.refusal)
                else:
                    packed = _member(file.source, entry, archive, depth, problems)
                    yield from self._source(packed._replace(named=True))
        except Exception as error:
            yield _skipped(file.source, error)

    def _source(self, packed: _Packed) -> Iterator[Found[T]]:
        name = packed.name
        try:
            with ExitStack() as stack:
                content, problems = self._identified(packed, stack)
                if content.archive is None:
                    is_container = _is_container(name)
                    if is_container and b"(" not in content.head[:8]:
                        _refuse_if_called_archive(name)
                    named = packed.named or is_container
                    yield from self.read(
                        Source(name, content.chunks, content.path, named, content.head, problems)
                    )
                elif packed.depth < MAX_ARCHIVE_DEPTH:
                    yield from self._archive(name, content, packed.depth + 1, problems)
                else:
                    message = f"an archive more than {MAX_ARCHIVE_DEPTH} deep; not opened"
                    yield Skipped(name, None, Problem("too_large", message))
        except Exception as error:
            yield _skipped(name, error)

    def _identified(self, packed: _Packed, stack: ExitStack) -> tuple[Content, tuple[Problem, ...]]:
        """What it holds, and its games' problems if a checksum fails."""
        head, chunks = peek(packed.chunks, HEAD_BYTES)
        problems = packed.problems
        if is_compressed(head) or (packed.has_checksum and self._is_read(packed, head)):
            chunks, found = tested(packed.name, chunks, packed.reopen, stack)
            problems = problems or found
        return identify(packed.name, chunks, packed.path), problems

    def _is_read(self, packed: _Packed, head: bytes) -> bool:
        """Whether more than its start will be read as records, or as a tar of them."""
        is_tar = names.suffixes(packed.name)[0] in names.TAR_SUFFIXES
        return packed.named or is_tar or self.records.recognises(packed.name, head)

    def _archive(
        self, name: str, content: Content, depth: int, problems: tuple[Problem, ...]
    ) -> Iterator[Found[T]]:
        holds_records = False
        with closing(members(content)) as entries:
            for entry in entries:
                source = name + names.MEMBER_SEPARATOR + entry.name
                member = _member(source, entry, content, depth, problems)
                is_record = self.records.is_wanted(entry.name)
                is_container = not is_record and _is_container(entry.name)
                if not (is_record or is_container or self._may_hold_records(entry)):
                    yield PassedOver(names.passed_over_label(entry.name))
                elif entry.refusal:
                    holds_records = True
                    yield Skipped(source, None, entry.refusal)
                elif (is_record or (holds_records and not is_container)) and (work := _work(entry)):
                    holds_records = True
                    yield Unopened(work, partial(self._source, member))
                else:
                    for found in self._source(member):
                        holds_records = holds_records or not isinstance(found, PassedOver)
                        yield found
        if not holds_records:
            yield Skipped(name, None, Problem("no_game", "the archive holds no game records"))

    def _may_hold_records(self, entry: Member) -> bool:
        if entry.refusal:
            # A name that is too long to read says nothing about its member.
            return entry.refusal.code == "too_large"
        return self.records.is_candidate(entry.name)


def _member(
    source: str, entry: Member, archive: Content, depth: int, problems: tuple[Problem, ...]
) -> _Packed:
    is_one_chunk = entry.size is not None and entry.size <= _ONE_CHUNK_BYTES
    has_checksum = archive.archive != "tar" and not is_one_chunk
    return _Packed(source, entry.chunks, None, False, depth, problems, has_checksum, entry.reopen)


def _is_container(name: str) -> bool:
    return names.is_container(name) or volumes.is_cut(name)


def _refuse_if_called_archive(name: str) -> None:
    suffix = names.suffixes(name.rpartition(".")[0] if volumes.is_cut(name) else name)[0]
    if suffix in names.ARCHIVE_SUFFIXES:
        raise DamagedInput(f"it is not a {suffix[1:]} archive")


def _work(entry: Member) -> int | None:
    """In bytes of SGF, if the member is small."""
    if not entry.size or entry.size > _SMALL_MEMBER_BYTES:
        return None
    return entry.size * _SMALL_COMPRESSION if names.suffixes(entry.name)[1] else entry.size


def _skipped(source: str, error: Exception) -> Skipped:
    """The row for an error in reading. It raises those that no row may hide."""
    if is_machine_fault(error) or (is_bug(error) and os.environ.get("SGFSCAN_DEBUG")):
        raise error
    if is_bug(error):
        cause, may_pass = f"unexpected {error!r} (SGFSCAN_DEBUG=1 shows where it arose)", True
    else:
        # The system's errors have numbers. That of a seek to nowhere comes from damage.
        cause, may_pass = cause_of(error), getattr(error, "errno", None) not in (None, errno.EINVAL)
    cause = names.printable(cause)
    problem = Problem("unreadable", f"{cause}; any games that could be read were kept")
    return Skipped(source, None, problem, may_pass, cause)
