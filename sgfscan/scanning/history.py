"""The inputs that a report has had, and where they are now that the report may have moved."""

import json
import os
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, Self

from sgfscan.errors import ScanError
from sgfscan.reports import older_formats
from sgfscan.reports.file_lists import FileEntry, FileList, read_file_list
from sgfscan.reports.manifest import Manifest
from sgfscan.reports.report import Report
from sgfscan.reports.state import Shard
from sgfscan.reports.store import Store
from sgfscan.scanning.staging import PENDING_INPUTS
from sgfscan.sources.inputs import Input, exists, resolve_input
from sgfscan.sources.names import STREAM, enclosing_sources, is_url, system_path, without_secrets


class InputHistory:
    """Owns a report's list of inputs, in which each local path is relative to the report.

    After a move, an input may have come along or stayed behind. It is where this scan's arguments
    say; or else it came along if one of its files is there to be found.
    """

    def __init__(
        self,
        store: Store,
        written: list[dict[str, Any]],
        shards: list[Shard],
        given: Sequence[Input] = (),
    ) -> None:
        self._store, self._shards = store, shards
        # The names of finished inputs that a stopped scan was listing again.
        self._resumed: set[str] = set()
        self._given_paths = {new.path for new in given}
        self._around_given = {top for new in given for top in folders_above(new.path)}
        last = [file_list.report_place for file_list in self._file_lists(shards[-1:])]
        former = next((place for place in last if not is_url(place)), store.place)
        paths = [self._seen_from(former, entry["path"]) for entry in written]
        beside = [self._seen_from(store.place, entry["path"]) for entry in written]
        # Where each input that came along with the report was, and is.
        self._moves = self._that_came_along(dict(zip(paths, beside, strict=True)))
        self._finished: dict[Input, bool] = {}
        for entry, path in zip(written, paths, strict=True):
            name, path = without_secrets(entry["name"]), self._moves.get(path, path)
            self._finished[Input(name, path, entry["pattern"], path)] = entry["finished"]
        times_named = Counter(old.name for old in self._finished)
        self._path_of = {old.name: old.path for old in self._finished if times_named[old.name] == 1}
        self._tracked: list[Input] = []

    @classmethod
    def of_report(cls, report: Report) -> Self:
        return cls(report.store, report.manifest.inputs, report.shards())

    @classmethod
    def for_scan(cls, store: Store, published: Manifest, given: list[Input]) -> Self:
        """With the inputs of a scan that was stopped since the last publication."""
        pending = {"inputs": published.inputs, "listed": []}
        with suppress(FileNotFoundError, ValueError):
            noted = json.loads(store.read(PENDING_INPUTS))
            if noted["generation"] == published.state.generation:
                pending = noted
        history = cls(store, pending["inputs"], published.state.shards, given)
        history._resumed.update(map(str, pending["listed"]))
        return history

    def note_pending(self, generation: int) -> None:
        """So that the next scan goes on with these inputs, whichever it is given."""
        listed = [given.name for given in self._tracked]
        noted = {"generation": generation, "inputs": self.to_json(), "listed": listed}
        self._store.replace(PENDING_INPUTS, json.dumps(noted).encode())

    def files(self) -> Iterator[FileEntry]:
        """All that the report's file lists name, with today's paths."""
        for report_place, files in self._file_lists(self._shards):
            yield from (self.located(file, report_place) for file in files)

    def located(self, entry: FileEntry, report_place: str) -> FileEntry:
        """The entry, written when the report was at `report_place`, with today's paths."""
        if self._moves and report_place != self._store.place:
            entry = entry._replace(path=self._moved(entry.path), place=self._moved(entry.place))
        return (
            entry
            if entry.path
            else older_formats.with_path(entry, self._path_by_name(entry.source))
        )

    def begin(self, given: list[Input], with_earlier: bool, prune: bool) -> list[Input]:
        """The inputs to list: those given, after earlier ones that are unfinished or wanted too.

        Raises `ScanError` if an unfinished one is not there, since the report would lack its games.
        """
        by_place = {(place, new.pattern): new for new in given for place in (new.place, new.path)}
        names = {(new.name, new.pattern) for new in given}
        current: list[Input] = []
        first_names: dict[Input, Input] = {}
        for old, finished in list(self._finished.items()):
            is_stream = old.path.startswith(STREAM)
            new = by_place.get((old.path, old.pattern)) or by_place.get(
                (_real(old.path), old.pattern)
            )
            if new:
                first_names.setdefault(new, old)
                if not (finished or is_stream):
                    current.append(new._replace(name=old.name))
                    first_names[current[-1]] = old
            elif is_stream or not is_there(old.path):
                if (old.name, old.pattern) in names or (prune and not (is_stream and finished)):
                    del self._finished[old]
                elif not finished:
                    raise stopped_in(old.name)
            elif with_earlier or not finished or old.name in self._resumed:
                current.append(resolve_input(old.path)._replace(name=old.name, pattern=old.pattern))
                first_names[current[-1]] = old
        current = list(dict.fromkeys(current + given))
        self._tracked = [
            first_names.get(new) or Input(new.name, new.path, new.pattern, new.path)
            for new in current
        ]
        for tracked in self._tracked:
            self._finished.setdefault(tracked, False)
        return current

    def has(self, name: str, path: str) -> bool:
        """Whether an argument with this name, or at this path, is one of the inputs."""
        return any(
            name == os.path.normpath(f"{old.name}/{old.pattern}")
            or name == old.name
            or path == old.path
            for old in self._finished
        )

    def is_finished(self, given: Input) -> bool:
        return self._finished.get(Input(given.name, given.path, given.pattern, given.path), False)

    def mark_finished(self) -> None:
        self._finished.update(dict.fromkeys(self._tracked, True))

    def inputs(self) -> list[Input]:
        return list(self._finished)

    def to_json(self) -> list[dict[str, Any]]:
        return [
            {"name": i.name, "path": self._relative(i.path), "pattern": i.pattern, "finished": done}
            for i, done in self._finished.items()
        ]

    def _file_lists(self, shards: list[Shard]) -> Iterator[FileList]:
        """A copy of a report may have been passed on without them."""
        for shard in shards:
            with suppress(ScanError):
                yield read_file_list(self._store, shard)

    def _seen_from(self, report_place: str, written: str) -> str:
        if is_url(written) or written.startswith(STREAM) or is_url(report_place):
            return without_secrets(written)
        return os.path.normpath(os.path.join(report_place, system_path(written)))

    def _that_came_along(self, candidates: dict[str, str]) -> dict[str, str]:
        """`candidates` has, for where each input was, where it would be now."""
        possible = {
            was: now
            for was, now in candidates.items()
            if was != now
            and os.path.isabs(now)
            and self._closeness(was) <= self._closeness(now)
            and exists(now)
        }
        moves = {was: now for was, now in possible.items() if now in self._given_paths}
        entries = (file for _, files in self._file_lists(self._shards) for file in files)
        files = (file.path or file.place for file in entries)
        while len(moves) < len(possible) and (path := next(files, None)) is not None:
            for top in possible.keys() & set(folders_above(path)):
                if top not in moves and exists(possible[top] + path.removeprefix(top)):
                    moves[top] = possible[top]
        return moves

    def _closeness(self, path: str) -> int:
        """2 if the path is one of this scan's inputs, and 1 if it lies in or around one."""
        if path in self._given_paths:
            return 2
        return path in self._around_given or not self._given_paths.isdisjoint(folders_above(path))

    def _moved(self, path: str) -> str:
        for top in folders_above(path):
            if top in self._moves:
                return self._moves[top] + path.removeprefix(top)
        return path

    def _path_by_name(self, source: str) -> str | None:
        for top in folders_above(source):
            if top in self._path_of and "\\x" not in source:
                return self._path_of[top] + source.removeprefix(top)
        is_below_here = not source.startswith(("/", "../")) and "\\x" not in source
        return f"{self._path_of['.']}/{source}" if "." in self._path_of and is_below_here else None

    def _relative(self, path: str) -> str:
        if not self._store.is_local or is_url(path) or path.startswith(STREAM):
            return path
        try:
            return os.path.relpath(path, self._store.place)
        except ValueError:
            # On Windows, another drive.
            return path


def stopped_in(name: str) -> ScanError:
    return ScanError(
        f"an earlier scan stopped in {name}, which cannot be read now. Bring it back and scan "
        "again, or drop it with --prune"
    )


def folders_above(path: str) -> Iterator[str]:
    """The path, any archives that it is a member of, and then each folder that it lies in."""
    *members, path = enclosing_sources(path)
    yield from members
    while path:
        yield path
        path = path[: max(path.rfind("/"), path.rfind(os.sep), 0)]


def is_there(path: str) -> bool:
    """False too for a URL that refuses to say, as one does without its signature."""
    try:
        return exists(path)
    except ScanError:
        return False


def _real(path: str) -> str:
    return path if is_url(path) or path.startswith(STREAM) else os.path.realpath(path)
