"""The files below a scan's inputs: each once, in a fixed order, in bounded memory."""

import itertools
import os
from collections import Counter
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from functools import partial

from sgfscan.errors import InputError
from sgfscan.sources import names, own_reports, remote
from sgfscan.sources.choosing import Records, chosen, holds_only_parts
from sgfscan.sources.disk_counter import DiskCounter, sorted_on_disk
from sgfscan.sources.faults import is_machine_fault
from sgfscan.sources.files import File, local_file, with_other_volumes
from sgfscan.sources.globs import matches
from sgfscan.sources.inputs import Input, absolute, real_place, unclashed

_REPORT_LABEL = "sgfscan report"


class Listing:
    """Iterates over files by input, then by name. A file reached twice keeps its first name.

    Folders are walked as the iteration goes on, so `passed_over` is complete only at its end.
    """

    def __init__(self, inputs: Iterable[Input], records: Records, exclude: str | None) -> None:
        self.passed_over: Counter[str] = Counter()
        self._inputs, self._records, self._exclude = list(inputs), records, exclude
        self._files = self._each_once()

    def __iter__(self) -> Iterator[File]:
        return self._files

    def close(self) -> None:
        self._files.close()

    def _each_once(self) -> Generator[File, None, None]:
        whole = self._archives_read_whole()
        signed: dict[str, File] = {}
        with closing(DiskCounter()) as self._seen:
            for given in self._inputs:
                if given.member and not whole.isdisjoint(_archives_around(given)):
                    continue
                for file in self._expand(given):
                    place = names.without_secrets(file.place)
                    if place != file.place:
                        _check_same_file(file, signed.setdefault(place, file))
                    if self._seen.add(place) == 1:
                        yield file

    def _archives_read_whole(self) -> set[str]:
        """Of the archives whose members are inputs, those that another input brings."""
        around = {place for given in self._inputs for place in _archives_around(given)}
        if not around:
            return set()
        others = Listing([i for i in self._inputs if not i.member], self._records, self._exclude)
        places = itertools.chain(
            (file.place for file in others), (i.place for i in self._inputs if i.member)
        )
        return around.intersection(map(names.without_secrets, places))

    def _expand(self, given: Input) -> Iterator[File]:
        name, place, pattern, path, member = given
        path = path or names.without_secrets(place)
        if place.startswith(names.STREAM):
            yield File(name, place, 0, "", named=True, path=path)
        elif member:
            for archive in self._named(
                *(text.removesuffix(member) for text in (name, place, path))
            ):
                stamp = archive.stamp and f"{member} of {archive.stamp}"
                yield File(name, place, archive.size, stamp, True, archive.error, path, member)
        elif not pattern:
            yield from self._named(name, place, path)
        elif names.is_url(place):
            for match in sorted(remote.glob(place, pattern)):
                yield from self._named(f"{name}/{match}", f"{place}/{match}", f"{path}/{match}")
        else:
            for key, match in sorted_on_disk(_matches(given)):
                source, target = names.source_name(key), real_place(os.path.join(place, match))
                if not names.is_litter(source) and not self._is_excluded(target):
                    yield from self._named(source, target, absolute(os.path.join(path, match)))

    def _named(self, name: str, place: str, path: str) -> Iterator[File]:
        if not names.is_url(place):
            if os.path.isdir(place):
                return self._local_files(name, place, path)
            file = local_file(name, place, path, named=True)
        elif found := remote.size_and_stamp(place):
            file = File(name, place, *found, named=True, path=path)
        elif remote.is_web(place):
            file = File(name, place, 0, "", True, "the server no longer has it", path)
        else:
            return self._remote_files(name, place, path)
        return iter([with_other_volumes(file)])

    def _local_files(self, name: str, place: str, path: str) -> Iterator[File]:
        holds_parts = holds_only_parts(_local_names(place), self._records)
        # A stack, since folders may be nested deeper than Python lets calls be.
        folders = [self._folder(name, place, path, holds_parts)]
        while folders:
            for found in folders[-1]:
                if isinstance(found, File):
                    yield found
                else:
                    folders.append(self._folder(*found, holds_parts))
                    break
            else:
                folders.pop()

    def _folder(
        self, name: str, place: str, path: str, holds_parts: bool
    ) -> Iterator[File | tuple[str, str, str]]:
        """Its files, and the name, place and path of each folder in it."""
        if self._is_excluded(place) or self._seen.add(place + os.sep) > 1:
            return
        if own_reports.is_report(place):
            self.passed_over[_REPORT_LABEL] += 1
            return
        # Joined once, since this is the inner loop of a rerun.
        name_start = names.join(name, "")
        place_start, path_start = os.path.join(place, ""), os.path.join(path, "")
        try:
            for key, (base, is_link) in sorted_on_disk(_local_entries(place)):
                target = real_place(place_start + base) if is_link else place_start + base
                if key.endswith("/"):
                    yield name_start + key[:-1], target, path_start + base
                elif holds_parts or not self._records.is_wanted(key):
                    find = partial(local_file, name_start + key, target, path_start + base)
                    yield from self._if_read(key, find, holds_parts)
                else:
                    yield local_file(name_start + key, target, path_start + base, False)
        except OSError as error:
            if is_machine_fault(error):
                raise
            yield File(
                name, place, 0, "", False, f"the folder cannot be listed: {error.strerror}", path
            )

    def _remote_files(self, name: str, url: str, path: str) -> Iterator[File]:
        holds_parts = holds_only_parts((below for below, _ in remote.walk(url)), self._records)
        # The sort takes in the whole walk before it gives anything, so these are complete by then.
        report_folders: set[str] = set()
        archives: set[str] = set()

        def walk() -> Iterator[tuple[str, tuple[int, str]]]:
            for below, facts in remote.walk(url):
                if os.path.basename(
                    below
                ) == own_reports.MANIFEST and own_reports.is_remote_manifest(f"{url}/{below}"):
                    report_folders.add(below.removesuffix(own_reports.MANIFEST))
                elif names.is_container(below):
                    archives.add(below)
                yield below, facts

        for below, (size, stamp) in sorted_on_disk(walk()):
            place, spelled = f"{url}/{below}", below
            if self._is_excluded(place) or names.is_litter(below):
                continue
            if below.startswith(tuple(report_folders)):
                self.passed_over += Counter(
                    {_REPORT_LABEL: int(below.endswith(own_reports.MANIFEST))}
                )
                continue
            if not archives.isdisjoint(names.enclosing_sources(below)[1:]):
                spelled = below.replace(names.MEMBER_SEPARATOR, names.ESCAPED_SEPARATOR)
            find = partial(File, f"{name}/{spelled}", place, size, stamp, path=f"{path}/{below}")
            yield from self._if_read(below, find, holds_parts)

    def _if_read(self, name: str, find: Callable[[bool], File], is_part: bool) -> Iterator[File]:
        if file := chosen(name, find, is_part, self._records):
            yield file
        else:
            self.passed_over[names.passed_over_label(name)] += 1

    def _is_excluded(self, place: str) -> bool:
        return self._exclude is not None and is_within(place, self._exclude)


def is_within(place: str, folder: str) -> bool:
    """Whether the place is the folder, or lies below it."""
    return place == folder or place.startswith((folder + "/", folder + os.sep))


def _local_entries(folder: str) -> Iterator[tuple[str, tuple[str, bool]]]:
    """By how each is spelled, with a slash after a folder: its real name, and if it is a link."""
    with os.scandir(folder) as entries:
        for entry in entries:
            name, is_link = entry.name, entry.is_symlink()
            if not names.is_litter(name):
                key = names.printable(unclashed(name, folder) if "!" in name else name)
                is_folder = os.path.isdir(entry) if is_link else entry.is_dir()
                yield key + "/" if is_folder else key, (name, is_link)


def _matches(given: Input) -> Iterator[tuple[str, str]]:
    """By how each is spelled, with a slash after a folder: its path below the input."""
    for match in matches(given.place, given.pattern):
        slash = "/" if os.path.isdir(os.path.join(given.place, match)) else ""
        yield f"{given.name}/{names.printable(unclashed(match, given.place))}{slash}", match


def _local_names(folder: str) -> Iterator[str]:
    try:
        yield from (key for key, _ in _local_entries(folder))
    except OSError:
        return  # The walk meets the same fault, and reports it.


def _archives_around(given: Input) -> list[str]:
    place = names.without_secrets(given.place)
    outermost = len(place) - len(given.member)
    return [outer for outer in names.enclosing_sources(place)[1:] if len(outer) >= outermost]


def _check_same_file(file: File, first: File) -> None:
    if (file.size, file.stamp) != (first.size, first.stamp):
        raise InputError(
            f"two different files would both be called {file.source}, since their addresses differ "
            "only in secrets; add a field that tells them apart to each, such as &name=a"
        )
