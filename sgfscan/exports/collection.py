"""`sgfscan.export`: the games of reports as one collection, a zip file, or a folder."""

import os
import re
import shutil
import sys
import tempfile
import unicodedata
import zipfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Unpack

from sgfscan.errors import InputError, ReportError, ScanError
from sgfscan.exports.comments import COLUMNS, CommentedGames
from sgfscan.exports.output import Outputs, local_path
from sgfscan.exports.sgf import game_text
from sgfscan.games.kept import restore
from sgfscan.games.options import make_options
from sgfscan.games.problems import status
from sgfscan.games.record import GameInfo, Record
from sgfscan.games.text import counted
from sgfscan.questions.corpus import Corpus, open_reports
from sgfscan.questions.filters import FilterArguments, Filters
from sgfscan.questions.kept_games import check_kept, chosen_games
from sgfscan.reports.report import Report
from sgfscan.scanning.file_finder import FileFinder
from sgfscan.sources.files import File
from sgfscan.sources.inputs import PathText
from sgfscan.sources.names import EXPORT_STAGING, STDIN, system_path

# Takes a game's file name and its text.
Write = Callable[[str, bytes], object]

STANDARD_OUTPUT = "-"
_COLLECTIONS = (".sgf", ".sgfs")
# A name that ends so is meant as a file, not as a folder.
_OTHER_FILES = re.compile(r"\.(7z|tar|t?gz|bz2|xz|zst|rar|csv|parquet|jsonl?|html?|txt|gib|ngf)")
_NAME_PART_CHARACTERS = 24
# With this ending, no program takes a game of an unfinished export for a record.
_STAGED = ".part"


def file_name(number: int, info: GameInfo) -> str:
    """Like `000012-2016-03-09-Lee_Sedol-AlphaGo.sgf`. The number keeps names apart and in order,
    and of a record's text only letters, digits and hyphens get in.
    """
    parts = [f"{number:06}"]
    for text in (info.date, info.black_player, info.white_player):
        plain = re.sub(r"[^\w-]+", "_", unicodedata.normalize("NFKC", text or ""))
        parts.append(plain[:_NAME_PART_CHARACTERS].strip("_-"))
    return "-".join(filter(None, parts)) + ".sgf"


class Destination:
    """Raises `InputError` if the path cannot be used, before any work is done."""

    def __init__(self, path: PathText, overwrite: bool, outputs: Outputs) -> None:
        self.name, self._path, self._outputs = os.fspath(path), local_path(path, "-o"), outputs
        is_folder = self.name.endswith(("/", os.sep)) or self._path.is_dir()
        self._suffix = "" if is_folder else self._path.suffix.lower()
        # What an overwritten folder still holds besides the export.
        self.other_files = 0
        if self.name != STANDARD_OUTPUT:
            self._check(overwrite)

    @contextmanager
    def open(self) -> Iterator[Write]:
        if self.name == STANDARD_OUTPUT:
            yield lambda _, text: sys.stdout.buffer.write(text)
        elif self._suffix in _COLLECTIONS:
            with self._outputs.file(self.name).open() as file:
                yield lambda _, text: file.write(text)
        elif self._suffix == ".zip":
            output = self._outputs.file(self.name)
            with output.open() as file, zipfile.ZipFile(file, "w") as archive:
                yield lambda name, text: archive.writestr(_member(name), text)
        else:
            with self._staged_folder() as staging:
                yield lambda name, text: (staging / system_path(name + _STAGED)).write_bytes(text)

    def _check(self, overwrite: bool) -> None:
        is_file = self._suffix in (*_COLLECTIONS, ".zip")
        if _OTHER_FILES.fullmatch(self._suffix):
            raise InputError(f"-o: export writes .sgf, .zip or a folder, not {self._suffix}")
        if not is_file and os.path.lexists(self._path) and not self._path.is_dir():
            raise InputError(f"-o: {self.name} is a file; name a folder, or a .sgf or .zip file")
        if is_file and os.path.lexists(self._path) and not overwrite:
            raise InputError(f"-o: {self.name} exists; --overwrite replaces it")
        held = os.listdir(self._path) if self._path.is_dir() and not overwrite else []
        if any(not name.startswith(EXPORT_STAGING) for name in held):
            raise InputError(
                f"-o: {self.name} is not empty; --overwrite writes into it, and replaces files "
                "of the same name"
            )

    @contextmanager
    def _staged_folder(self) -> Iterator[Path]:
        is_new = not self._path.exists()
        self._path.mkdir(parents=True, exist_ok=True)
        for left_by_a_kill in self._path.glob(f"{EXPORT_STAGING}*"):
            shutil.rmtree(left_by_a_kill)
        try:
            with tempfile.TemporaryDirectory(prefix=EXPORT_STAGING, dir=self._path) as staging:
                yield Path(staging)
                names = [name.removesuffix(_STAGED) for name in os.listdir(staging)]
                # The first stands for the folder; the others can harm only what is there already.
                for name in {*names[:1], *set(names).intersection(os.listdir(self._path))}:
                    self._outputs.file(self._path / name)
                for name in names:
                    os.replace(Path(staging, name + _STAGED), self._path / name)
            self.other_files = len(os.listdir(self._path)) - len(names)
        finally:
            if is_new and not any(self._path.iterdir()):
                self._path.rmdir()


def _member(name: str) -> zipfile.ZipInfo:
    """Without the time of day, so that the same games give the same file."""
    member = zipfile.ZipInfo(name)
    member.compress_type, member.external_attr = zipfile.ZIP_DEFLATED, 0o644 << 16
    return member


# Besides SGF.
_FORMATS_WITH_COMMENTS = ("gib", "ngf", "ugf", "rif")


@dataclass(frozen=True)
class Exported:
    """How many games were written, how many each filter left out, and the summary's other lines."""

    games: int
    left_out: dict[str, int]
    notes: list[str]


def export(
    out: PathText | Iterable[PathText],
    path: PathText,
    *,
    comments: bool = False,
    overwrite: bool = False,
    game_type: str | None = None,
    allow_unfinished: bool = False,
    **filters: Unpack[FilterArguments],
) -> Exported:
    """Write the games of reports as FF[4] in UTF-8, to a `.sgf` file, a `.zip` file or a folder.

    With `comments`, the sources are read again for their comments, markup and variations.
    Raises `InputError` if `path` exists and `overwrite` is not set.
    """
    reports = open_reports(out, allow_unfinished)
    destination = Destination(path, overwrite, Outputs(reports, overwrite=overwrite))
    with Corpus(reports, Filters(**filters), game_type) as corpus:
        for report in corpus.reports:
            check_kept(corpus, report)
        counts: Counter[str] = Counter()
        with destination.open() as write:
            for report in corpus.reports:
                for record, text in _texts(corpus, report, comments, counts):
                    counts["games"] += 1
                    counts["suspect"] += status(record.problems) == "suspect"
                    write(file_name(counts["games"], record.info), text)
            if not counts["games"]:
                raise ReportError(" ".join(["there is no game to export.", *corpus.notes()]))
            if counts["not_found"] and not counts["commented"]:
                raise ScanError(
                    "--comments: the records are no longer where the scan found them, or have "
                    "changed. Bring them back, or export without --comments"
                )
        notes = [*corpus.notes(), *_notes(counts, destination)]
        return Exported(counts["games"], corpus.left_out, notes)


def _texts(
    corpus: Corpus, report: Report, comments: bool, counts: Counter[str]
) -> Iterator[tuple[Record, bytes]]:
    with ExitStack() as stack:
        commented = stack.enter_context(closing(_commented(report))) if comments else None
        if commented:
            commented.fetch(chosen_games(corpus, report, COLUMNS))
        for rows in chosen_games(corpus, report):
            for record in restore(rows):
                assert isinstance(record, Record)
                text = None
                if record.info.format != "sgf":
                    counts["other_format"] += record.info.format in _FORMATS_WITH_COMMENTS
                elif commented is None:
                    counts["uncommented"] += 1
                else:
                    text = commented.text(record.source, record.game)
                    counts["commented" if text else "not_found"] += 1
                yield record, text or game_text(record)


def _commented(report: Report) -> CommentedGames:
    finder = FileFinder(report)

    def locate(source: str) -> File | None:
        try:
            return None if source.partition("!")[0] == STDIN else finder.find(source)[0]
        except ScanError:
            return None

    scanned = report.manifest.options
    return CommentedGames(
        locate, make_options(encoding=scanned["encoding"], rules=scanned["rules"])
    )


def _notes(counts: Counter[str], destination: Destination) -> Iterator[str]:
    if counts["uncommented"]:
        yield (
            "Any comments and markup were left behind, and so were variations that the scan did "
            "not follow; --comments fetches them from the sources."
        )
    if counts["not_found"]:
        games = counted(counts["not_found"], "game")
        yield f"Any comments were left behind for {games} whose source is gone or has changed."
    if counts["other_format"]:
        games = counted(counts["other_format"], "game")
        yield f"Any comments were left behind for {games} from formats other than SGF."
    if counts["suspect"]:
        games = counted(counts["suspect"], "game")
        yield f"The boards of {games} may be wrong; --skip-suspect leaves those out."
    if destination.other_files:
        yield f"{destination.name} also holds {counted(destination.other_files, 'older file')}."
