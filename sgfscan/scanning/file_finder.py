"""Finding the file that holds a source of a report."""

import os
from collections.abc import Iterator
from contextlib import closing, suppress

from sgfscan.errors import ScanError
from sgfscan.formats.reader import list_files
from sgfscan.reports.report import Report
from sgfscan.scanning.history import InputHistory, folders_above
from sgfscan.sources import names
from sgfscan.sources.files import File
from sgfscan.sources.inputs import Input, MissingInput, resolve_input


class FileFinder:
    """Finds the file that holds a source: where a report's scan found it, or else from here."""

    def __init__(self, report: Report | None = None) -> None:
        self._inputs: dict[str, list[Input]] = {}
        for given in InputHistory.of_report(report).inputs() if report else []:
            self._inputs.setdefault(given.name, []).append(given)

    def find(self, source: str) -> tuple[File, str]:
        """The outermost file, and the source's usual spelling. Raises `MissingInput`."""
        outer, member = self._resolve(source)
        return _file_of(outer), outer.name + member

    def find_alone(self, source: str) -> File:
        """The source itself, so that the other members of its archive need not be read."""
        outer, member = self._resolve(source)
        name, place, path = (text + member for text in (outer.name, outer.place, outer.path))
        return _file_of(Input(name, place, "", path, outer.member + member))

    def _resolve(self, source: str) -> tuple[Input, str]:
        for outer, place in self._places(source):
            with suppress(MissingInput):
                found = resolve_input(place)
                if not (found.pattern or os.path.isdir(found.place)):
                    name = found.name if place == outer else names.source_name(outer)
                    return found._replace(name=name), names.printable(source.removeprefix(outer))
        if os.path.isdir(source):
            raise ScanError(
                f"{source} is a folder; name one record in it. For a game of a report, write "
                "sgfscan show SOURCE --report OUT"
            )
        raise MissingInput(
            f"{names.without_secrets(source)} does not exist from here; "
            "--report OUT takes it from a report"
        )

    def _places(self, source: str) -> Iterator[tuple[str, str]]:
        """Each start of the source that may name a file, and where that file may be."""
        outers = names.enclosing_sources(source)[::-1]
        for outer in outers:
            name = names.source_name(outer)
            for top in folders_above(name):
                for given in self._inputs.get(top, ()):
                    yield outer, given.place + name.removeprefix(top)
            for given in self._inputs.get(".", ()):
                yield outer, f"{given.place}/{name}"
        yield from zip(outers, outers, strict=True)


def _file_of(given: Input) -> File:
    with closing(list_files([given])) as files:
        for file in files:
            if file.source == given.name:
                return file
    raise ScanError(f"{given.name} is not a file; name one record")
