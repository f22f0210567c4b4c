"""Writing the files that users ask for: whole or not at all, and never over their data."""

import errno
import filecmp
import os
import secrets
import shutil
import time
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import IO

from sgfscan.errors import InputError
from sgfscan.formats.format import Piece
from sgfscan.formats.reader import cut_file, read_piece
from sgfscan.formats.recognition import is_wanted
from sgfscan.formats.seal import is_sealed
from sgfscan.games.options import Options
from sgfscan.games.problems import UnusableRecord
from sgfscan.games.record import Record
from sgfscan.reports import layout
from sgfscan.reports.manifest import read_manifest
from sgfscan.reports.report import Report
from sgfscan.reports.store import Store
from sgfscan.scanning.history import InputHistory
from sgfscan.scanning.requests import Requests
from sgfscan.sources import names
from sgfscan.sources.files import local_file
from sgfscan.sources.inputs import PathText, local_spelling
from sgfscan.sources.own_reports import is_report
from sgfscan.sources.streams import read_chunks
from sgfscan.tables.catalog import SCHEMAS

# How far into a file a game is looked for, in pieces and archive members.
_ITEMS_TRIED = 1000
_DAY = 24 * 60 * 60


def local_path(path: PathText, flag: str) -> Path:
    """The path with `~` expanded. Raises `InputError` for a URL."""
    spelled = local_spelling(path)
    if not spelled or names.is_url(spelled):
        raise InputError(f"{flag}: {names.without_secrets(spelled)!r} is not a local path")
    return Path(spelled)


class Outputs:
    """Gives out the files that one command may write, given the reports and files that it reads.

    `overwrite` lets it replace a game record, and is None if the command has no such flag.
    """

    def __init__(
        self,
        reports: Sequence[Report] = (),
        inputs: Iterable[object] = (),
        overwrite: bool | None = None,
    ) -> None:
        self._reports, self._overwrite = reports, overwrite
        paths = [local_spelling(given) for given in inputs if isinstance(given, str | os.PathLike)]
        self._inputs = {
            os.path.realpath(p) for path in paths for p in names.enclosing_sources(path)
        }
        self._sources_by_folder: dict[str, dict[str, str]] = {}

    def file(self, path: PathText, flag: str = "-o", may_be_boards: bool = False) -> "Output":
        """Raises `InputError` if the file must not be written, so call it before the work.

        With `may_be_boards`, a record is refused only once the new file turns out to differ.
        """
        output = Output(os.fspath(path), local_path(path, flag), flag)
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
        if report := self._that_was_asked(place):
            raise output.refusal(f"holds the requests of the report {report}")
        if self._overwrite or not _is_users_record(place):
            return output
        advice = "" if self._overwrite is None else ", which only --overwrite replaces"
        refusal = output.refusal(f"is a game record{advice}")
        if not may_be_boards:
            raise refusal
        return replace(output, unless_same=refusal)

    def _that_was_asked(self, place: str) -> str | None:
        """The name of a report that was scanned with this file as its `--requests`."""
        names_by_digest = {r.manifest.options.get("requests"): r.name for r in self._reports}
        if not any(names_by_digest):
            return None
        try:
            return names_by_digest.get(Requests(place).digest)
        except InputError:
            return None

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
    # Raised if the new file differs from the one that is there.
    unless_same: InputError | None = None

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
        unfinished = _unfinished_file(target)
        try:
            with unfinished.open("wb") as file:
                yield file
            if target.exists():
                if self.unless_same and not filecmp.cmp(target, unfinished, shallow=False):
                    raise self.unless_same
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


def _unfinished_file(target: Path) -> Path:
    """A new name beside the target. What killed writes left there is deleted first: this target's
    at once, and others' once they are too old to be in use.
    """
    prefix = f".{zlib.crc32(os.fsencode(target.name)):08x}"
    for left in target.parent.glob(f".{'[0-9a-f]' * 32}.part"):
        with suppress(OSError):
            if left.name.startswith(prefix) or time.time() - left.stat().st_mtime > _DAY:
                left.unlink()
    return target.with_name(f"{prefix}{secrets.token_hex(12)}.part")


def _own_names(report: Path) -> list[str]:
    """The names at the top of a report's folder that its scans write."""
    manifest = read_manifest(Store(report))
    own = [layout.MANIFEST, layout.WORK, layout.KEPT, layout.EVALUATION_PARTS]
    if manifest is None:
        return own
    tables = manifest.tables if manifest.finished else SCHEMAS
    is_csv = manifest.options.get("format") == "csv"
    return own + [layout.csv_path(table) if is_csv else table for table in tables]


def _places_read(report: Report) -> Iterator[str]:
    history = InputHistory.of_report(report)
    yield from (os.path.realpath(given.path) for given in history.inputs())
    for entry in history.files():
        yield from names.enclosing_sources(entry.place)


def _is_users_record(place: str) -> bool:
    """Whether a scan would take the file for games or boards, unless it is as we wrote it."""
    with open(place, "rb") as content, suppress(UnusableRecord):
        if is_sealed(read_chunks(content.read)):
            return False
    file = local_file(place, place, place, named=False)
    if not file.size or is_wanted(place):
        return file.size > 0
    with closing(cut_file(file, Options())) as items:
        pieces = (item for item in islice(items, _ITEMS_TRIED) if isinstance(item, Piece))
        return any(isinstance(read_piece(piece, Options()), Record) for piece in pieces)
