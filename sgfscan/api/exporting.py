"""`sgfscan.export`."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass
from typing import Unpack

from sgfscan.batches.choosing import check_kept, chosen_games
from sgfscan.batches.lookup import FileFinder
from sgfscan.common.problems import status
from sgfscan.common.text import counted
from sgfscan.errors import ReportError, ScanError
from sgfscan.exporting.comments import CommentedGames
from sgfscan.exporting.destination import Destination, file_name
from sgfscan.exporting.sgf import game_text
from sgfscan.options import make_options
from sgfscan.pipeline.output import Outputs
from sgfscan.records.kept import restore
from sgfscan.records.record import Record
from sgfscan.sources.inputs import PathText
from sgfscan.sources.listing import File
from sgfscan.sources.names import STDIN
from sgfscan.sql.corpus import Corpus, open_reports
from sgfscan.sql.filters import FilterArguments, Filters
from sgfscan.tables.reading import Report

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
    destination = Destination(path, overwrite, Outputs(reports))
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
            commented.fetch(chosen_games(corpus, report, ["source", "game", "signature", "format"]))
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
