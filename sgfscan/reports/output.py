"""Writing the files that users ask for: whole or not at all, and never over their data."""

import errno
import os
import shutil
import uuid
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import IO

from sgfscan.errors import InputError
from sgfscan.formats.format import Piece
from sgfscan.formats.reader import cut_file, is_wanted, read_piece
from sgfscan.games.options import Options
from sgfscan.games.record import Record
from sgfscan.reports import layout
from sgfscan.reports.history import InputHistory
from sgfscan.reports.manifest import read_manifest
from sgfscan.reports.report import Report
from sgfscan.reports.shards import read_shards
from sgfscan.reports.store import Store
from sgfscan.reports.tables import SCHEMAS
from sgfscan.sources import names
from sgfscan.sources.inputs import PathText, local_spelling
from sgfscan.sources.listing import local_file
from sgfscan.sources.own_reports import is_report

# How far into a file a game is looked for, in pieces and archive members.
_ITEMS_TRIED = 1000


def local_path(path: PathText, flag: str) -> Path:
    """The path with `~` expanded. Raises `InputError` for a URL."""
    spelled = local_spelling(path)
    if not spelled or names.is_url(spelled):
        raise InputError(f"{flag}: {names.without_secrets(spelled)!r} is not a local path")
    return Path(spelled)


class Outputs:
    """Gives out the files that one command may write, given the reports and files that it reads."""

    def __init__(self, reports: Sequence[Report] = (), inputs: Iterable[object] = ()) -> None:
        self._reports = reports
        paths = [local_spelling(given) for given in inputs if isinstance(given, str | os.PathLike)]
        self._inputs = {
            os.path.realpath(p) for path in paths for p in names.enclosing_sources(path)
        }
        self._sources_by_folder: dict[str, dict[str, str]] = {}

    def file(self, path: PathText, flag: str = "-o", is_record: bool | None = False) -> "Output":
        """Raises `InputError` if the file must not be written, so call it before the work.

        `is_record` says whether a scan would read what is written; None if that depends on it.
        """
        output = Output(os.fspath(path), local_path(path, flag), flag, is_record)
        place = os.path.realpath(output.path)
        if os.path.isdir(place):
            raise output.refusal("is a folder")
        output.refuse_report_file()
        if not os.path.isfile(place):
            return output
        if place in self._inputs:
            raise output.refusal("is an input of this command")
        if report := self._sources_in(os.path.dirname(place)).get(place):
            raise output.refusal(f"is a source of the report {report}")
        if is_record is False and _is_record(place, place):
            raise output.refusal("is a game record")
        return output

    def _sources_in(self, folder: str) -> dict[str, str]:
        """The reports' sources that lie in a folder, each with the name of its report."""
        if folder not in self._sources_by_folder:
            self._sources_by_folder[folder] = {
                place: report.name
                for report in self._reports
                for place in _places_read(report)
                if os.path.dirname(place) == folder
            }
        return self._sources_by_folder[folder]


@dataclass(frozen=True)
class Output:
    """A file to write. `name` is its path as the user gave it."""

    name: str
    path: Path
    flag: str
    is_record: bool | None

    @property
    def suffix(self) -> str:
        return self.path.suffix.lower()

    def write(self, content: bytes) -> None:
        with self.open() as file:
            file.write(content)

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """A file that takes the path's place only if the block ends well."""
        # The command may have made a report there in the meantime.
        self.refuse_report_file()
        if self.path.parent == Path("/dev") or (self.path.exists() and not self.path.is_file()):
            with self.path.open("ab") as device:
                yield device
            return
        target = Path(os.path.realpath(self.path))
        if target.exists() and not os.access(target, os.W_OK):
            raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), self.name)
        target.parent.mkdir(parents=True, exist_ok=True)
        unfinished = target.with_name(f".{uuid.uuid4().hex}.part")
        try:
            with unfinished.open("wb") as file:
                yield file
            if target.exists():
                self._refuse_loss_of_record(str(target), str(unfinished))
                shutil.copymode(target, unfinished)
            unfinished.replace(target)
        except OSError as error:
            if error.filename == str(unfinished):
                error.filename = self.name
            raise
        finally:
            unfinished.unlink(missing_ok=True)

    def refusal(self, why: str) -> InputError:
        return InputError(f"{self.flag}: {self.name} {why}; name another file")

    def refuse_report_file(self) -> None:
        place = Path(os.path.realpath(self.path))
        for folder in place.parents:
            if is_report(str(folder)) and place.relative_to(folder).parts[0] in _own_names(folder):
                raise self.refusal(f"belongs to the report {folder}")

    def _refuse_loss_of_record(self, old: str, new: str) -> None:
        if self.is_record is None and _is_record(old, old) and not _is_record(old, new):
            raise self.refusal("is a game record")


def _own_names(report: Path) -> list[str]:
    """The names at the top of a report's folder that its scans write."""
    manifest = read_manifest(Store(report))
    own = [layout.MANIFEST, layout.WORK, layout.KEPT]
    if manifest is None:
        return own
    tables = manifest.tables if manifest.finished else SCHEMAS
    is_csv = manifest.options.get("format") == "csv"
    return own + [layout.csv_path(table) if is_csv else table for table in tables]


def _places_read(report: Report) -> Iterator[str]:
    history = InputHistory(report.store, report.manifest.inputs)
    yield from (os.path.realpath(given.path) for given in history.inputs())
    for shard in read_shards(report.store):
        for entry in shard.files:
            yield from names.enclosing_sources(history.located(entry, shard.report_place).place)


def _is_record(name: str, place: str) -> bool:
    """Whether the file at `place`, if it had this name, would be taken for games or boards."""
    file = local_file(name, place, place, named=False)
    if not file.size or is_wanted(name):
        return file.size > 0
    with closing(cut_file(file, Options())) as items:
        pieces = (item for item in islice(items, _ITEMS_TRIED) if isinstance(item, Piece))
        return any(isinstance(read_piece(piece, Options()), Record) for piece in pieces)
