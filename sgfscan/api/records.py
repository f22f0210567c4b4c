"""From a report's `source` and `game` back to the record: as the report keeps it, or read again."""

from contextlib import closing
from typing import Any

import pyarrow.compute as pc

from sgfscan.errors import ReportError, ScanError
from sgfscan.formats.format import Piece
from sgfscan.formats.reader import cut_file, read_piece
from sgfscan.games.options import Options, make_options
from sgfscan.games.problems import ERRORS
from sgfscan.games.record import Record
from sgfscan.reports.kept import READING, kept_record, other_reading
from sgfscan.reports.report import Report
from sgfscan.scanning.file_finder import FileFinder
from sgfscan.sources import names
from sgfscan.sources.files import File
from sgfscan.sources.inputs import MissingInput, PathText, local_spelling
from sgfscan.sources.unpacker import PassedOver


class _NotKept(Exception):
    """The kept games cannot answer; the message says why."""


def find_record(
    source: PathText,
    game: int,
    node: int | None,
    report: PathText | None,
    **reading: Any,
) -> Record:
    """The record, with the variation that holds `node`. Raises `ScanError` if there is none.

    `reading` has those arguments of `make_options` that say how a record is read.
    """
    typed = local_spelling(source)
    options = make_options(variations=True, **reading)
    if report is None:
        return _read_record(FileFinder().find_alone(typed), game, options)

    opened = Report(report, allow_unfinished=True)
    record = _record_of(opened, typed, game, node, options, reading)
    if not opened.has_evaluations:
        return record
    # Imported here, since it loads DuckDB.
    from sgfscan.questions.evaluations import with_evaluations

    return with_evaluations(opened, [record])[0]


def _record_of(
    opened: Report,
    typed: str,
    game: int,
    node: int | None,
    options: Options,
    reading: dict[str, Any],
) -> Record:
    try:
        return _kept_record(opened, typed, game, node, options)
    except (_NotKept, ReportError) as error:
        why_not = str(error)
    scanned: dict[str, Any] = {
        name: reading.get(name) or opened.manifest.options.get(name) for name in READING
    }
    options = make_options(variations=True, **scanned)
    try:
        file = FileFinder(opened).find_alone(typed)
    except MissingInput:
        why_not = why_not or _why_absent(opened, names.usual_spelling(typed), game)
        raise ScanError(f"{why_not}. The source itself does not exist from here") from None
    return _read_record(file, game, options)


def _kept_record(
    report: Report, typed: str, game: int, node: int | None, options: Options
) -> Record:
    if difference := other_reading(report, options):
        raise _NotKept(difference)
    for name in dict.fromkeys([typed, names.usual_spelling(typed)]):
        if record := kept_record(report, names.printable(name), game):
            break
    else:
        raise _NotKept
    count = record.tree.node_count
    if node is not None and node >= count and not report.manifest.options["variations"]:
        raise _NotKept(
            f"{report.name} was scanned without --variations, so it keeps nodes 0 to {count - 1} "
            f"of this game, and not node {node}"
        )
    return record


def _why_absent(report: Report, source: str, game: int) -> str:
    """Why a report keeps no such game. Its tables are read only now that all else has failed."""
    games: list[int] = []
    for rows in report.chunks("games", ["source", "game"]):
        games += rows.filter(pc.field("source") == source)["game"].to_pylist()
    if game in games:
        try:
            report.require_kept()
        except ReportError as error:
            return str(error)
    for rows in report.chunks("problems"):
        for row in rows.filter(pc.field("source") == source).to_pylist():
            if row["code"] in ERRORS and row["game"] in (game, None):
                return f"{source}: {row['code']}: {row['message']}"
    if games:
        return f"{report.name} has games {min(games)} to {max(games)} of {source}, and no {game}"
    first = next(report.chunks("games", ["source"]), None)
    example = f"; its sources are named like {first['source'][0]}" if first else ""
    return f"{report.name} has no game from {source}{example}"


def _read_record(file: File, game: int, options: Options) -> Record:
    games = 0
    with closing(cut_file(file, options)) as items:
        for item in (item for item in items if not isinstance(item, PassedOver)):
            if item.source != file.source:
                raise ScanError(
                    f"{file.source} is an archive; members are named like {item.source}"
                )
            if item.game in (game, None):
                record = read_piece(item, options) if isinstance(item, Piece) else item
                if isinstance(record, Record):
                    return record
                raise ScanError(f"{file.source}: {record.problem.code}: {record.problem.message}")
            games += 1
    if games:
        raise ScanError(f"{file.source} has games 0 to {games - 1}, not {game}")
    raise ScanError(f"{file.source} holds no record")
