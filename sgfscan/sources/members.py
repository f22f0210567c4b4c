"""The members of an archive of any format, under the names that sources have.

Members are only ever read as streams: nothing is written to a path that an archive names.
"""

import io
import os
from collections.abc import Generator, Iterator
from contextlib import ExitStack, closing, contextmanager

from sgfscan.games.limits import MAX_ARCHIVE_DEPTH
from sgfscan.sources import names, own_reports, volumes
from sgfscan.sources.archives import Content, identify
from sgfscan.sources.disk_counter import DiskCounter
from sgfscan.sources.streams import Chunks, Member, on_disk, read_chunks, save, temporary_folder
from sgfscan.sources.tar import tar_entries
from sgfscan.sources.zip import zip_entries


class NoSuchMember(Exception):
    pass


def members(content: Content) -> Generator[Member, None, None]:
    """Each has a name of its own. A set of volumes counts as one member."""
    with ExitStack() as stack:
        seen, sets = stack.enter_context(closing(DiskCounter())), _Sets(stack)
        try:
            for entry in _entries(content, stack):
                name = _spelled(entry.name)
                if names.is_litter(name) or own_reports.is_working_file(name):
                    continue
                # An archive may hold one name twice, but (source, game) must stay a key.
                while (times := seen.add(name)) > 1:
                    name = _numbered(name, times)
                entry = entry if name == entry.name else entry._replace(name=name)
                if volumes.is_cut(name) and not entry.refusal:
                    sets.keep(entry)
                else:
                    yield entry
        except Exception:
            yield from sets.entries()
            raise
        yield from sets.entries()


@contextmanager
def member_of(content: Content, member: str, depth: int = 0) -> Iterator[tuple[Member, int]]:
    """The entry that a source's end, like `!in.7z!a.sgf`, names, and how many archives hold it."""
    if content.archive and depth < MAX_ARCHIVE_DEPTH:
        with closing(members(content)) as entries:
            for entry in entries:
                rest = member.removeprefix(names.MEMBER_SEPARATOR + entry.name)
                if not rest:
                    yield entry, depth + 1
                    return
                if rest != member and rest.startswith(names.MEMBER_SEPARATOR):
                    inner = identify(entry.name, entry.chunks)
                    if inner.archive:
                        with member_of(inner, rest, depth + 1) as found:
                            yield found
                        return
    raise NoSuchMember("its archive has no member of this name")


class _Sets:
    """Volumes, kept in the temporary folder until the archive's end, since any may come last."""

    def __init__(self, stack: ExitStack) -> None:
        self._stack = stack
        # By the name of a set's first volume: the path of that one's copy, and any fault.
        self._copies: dict[str, str] = {}
        self._faults: dict[str, Exception] = {}

    def keep(self, volume: Member) -> None:
        name = volumes.sibling(volume.name, 1)
        if name not in self._copies:
            folder = self._stack.enter_context(temporary_folder())
            self._copies[name] = os.path.join(folder, "set.7z.001")
        path = volumes.sibling(self._copies[name], volumes.number_of(volume.name))
        if fault := save(volume.chunks, path):
            self._faults[name] = fault

    def entries(self) -> Iterator[Member]:
        return (Member(name, self._content(name)) for name in self._copies)

    def _content(self, name: str) -> Chunks:
        if name in self._faults:
            raise self._faults[name]
        with volumes.Joined(self._copies[name], name) as file:
            yield from read_chunks(file.read)


def _entries(content: Content, stack: ExitStack) -> Iterator[Member]:
    if content.archive == "tar":
        return tar_entries(content.chunks)
    path = stack.enter_context(on_disk(content.chunks, content.path))
    if content.archive == "rar":
        from sgfscan.sources.rar import rar_entries

        return stack.enter_context(closing(rar_entries(path)))
    raw = volumes.Joined(path, path) if volumes.is_cut(path) else io.FileIO(path)
    file = stack.enter_context(io.BufferedReader(raw))
    if content.archive == "zip":
        return zip_entries(file)
    from sgfscan.sources.sevenzip import sevenzip_entries

    return sevenzip_entries(file)


def _spelled(written: str) -> str:
    name = names.printable(written).removeprefix("./")
    if names.MEMBER_SEPARATOR not in name:
        return name
    # A member called `in.zip!a.sgf` must not pass for a member of an `in.zip` beside it.
    spelled, *parts = name.split(names.MEMBER_SEPARATOR)
    for part in parts:
        is_archive = names.is_container(spelled[-20:]) or volumes.is_cut(spelled[-20:])
        spelled += (names.ESCAPED_SEPARATOR if is_archive else names.MEMBER_SEPARATOR) + part
    return spelled


def _numbered(member: str, times: int) -> str:
    folder, slash, base = member.rpartition("/")
    stem, dot, suffixes = base.partition(".")
    return f"{folder}{slash}{stem} ({times}){dot}{suffixes}"
