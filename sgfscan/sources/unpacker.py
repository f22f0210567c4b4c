"""From one file to the record streams in it, through any compression and archives."""

import errno
import os
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from typing import Generic, NamedTuple, TypeAlias, TypeVar

from sgfscan.games.limits import MAX_ARCHIVE_DEPTH
from sgfscan.games.problems import Problem, Skipped
from sgfscan.sources import names, volumes
from sgfscan.sources.archives import Content, file_chunks, identify, is_local, member_of, members
from sgfscan.sources.faults import DamagedInput, cause_of, is_bug, is_machine_fault
from sgfscan.sources.listing import File, Records
from sgfscan.sources.streams import Chunks, Entry

T = TypeVar("T")

# A member up to this size is left unopened until somebody asks for it.
_SMALL_MEMBER_BYTES = 1 << 16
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
        if content is not None:
            yield from self._source(file.source, iter((content,)), path, file.named, 0)
            return
        with closing(file_chunks(place)) as chunks:
            if file.member:
                yield from self._one_member(file, chunks, path)
            else:
                yield from self._source(file.source, chunks, path, file.named, 0)

    def _one_member(self, file: File, chunks: Chunks, path: str | None) -> Iterator[Found[T]]:
        try:
            archive = identify(file.source.removesuffix(file.member), chunks, path)
            with member_of(archive, file.member) as (entry, depth):
                if entry.refusal:
                    yield Skipped(file.source, None, entry.refusal)
                else:
                    yield from self._source(file.source, entry.chunks, None, True, depth)
        except Exception as error:
            yield _skipped(file.source, error)

    def _source(
        self, name: str, chunks: Chunks, path: str | None, named: bool, depth: int
    ) -> Iterator[Found[T]]:
        try:
            content = identify(name, chunks, path)
            if content.archive is None:
                is_container = _is_container(name)
                if is_container and b"(" not in content.head[:8]:
                    _refuse_if_called_archive(name)
                named = named or is_container
                yield from self.read(
                    Source(name, content.chunks, content.path, named, content.head)
                )
            elif depth < MAX_ARCHIVE_DEPTH:
                yield from self._archive(name, content, depth + 1)
            else:
                message = f"an archive more than {MAX_ARCHIVE_DEPTH} deep; not opened"
                yield Skipped(name, None, Problem("too_large", message))
        except Exception as error:
            yield _skipped(name, error)

    def _archive(self, name: str, content: Content, depth: int) -> Iterator[Found[T]]:
        holds_records = False
        with closing(members(content)) as entries:
            for entry in entries:
                source = name + names.MEMBER_SEPARATOR + entry.name
                is_record = self.records.is_wanted(entry.name)
                is_container = not is_record and _is_container(entry.name)
                if not (is_record or is_container or self._may_hold_records(entry)):
                    yield PassedOver(names.passed_over_label(entry.name))
                elif entry.refusal:
                    holds_records = True
                    yield Skipped(source, None, entry.refusal)
                elif (is_record or (holds_records and not is_container)) and (work := _work(entry)):
                    holds_records = True
                    opener = partial(self._source, source, entry.chunks, None, False, depth)
                    yield Unopened(work, opener)
                else:
                    for found in self._source(source, entry.chunks, None, False, depth):
                        holds_records = holds_records or not isinstance(found, PassedOver)
                        yield found
        if not holds_records:
            yield Skipped(name, None, Problem("no_game", "the archive holds no game records"))

    def _may_hold_records(self, entry: Entry) -> bool:
        if entry.refusal:
            # A name that is too long to read says nothing about its member.
            return entry.refusal.code == "too_large"
        return self.records.is_candidate(entry.name)


def _is_container(name: str) -> bool:
    return names.is_container(name) or volumes.is_cut(name)


def _refuse_if_called_archive(name: str) -> None:
    suffix = names.suffixes(name.rpartition(".")[0] if volumes.is_cut(name) else name)[0]
    if suffix in names.ARCHIVE_SUFFIXES:
        raise DamagedInput(f"it is not a {suffix[1:]} archive")


def _work(entry: Entry) -> int | None:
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
