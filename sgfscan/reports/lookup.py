"""From a report's `source` and `game` back to the record: as the report keeps it, or read again."""

import os
from collections.abc import Collection, Iterator
from contextlib import closing, suppress
from functools import lru_cache
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from sgfscan.errors import ReportError, ScanError
from sgfscan.formats.format import Piece
from sgfscan.formats.reader import cut_file, list_files, read_piece
from sgfscan.games.kept import restore
from sgfscan.games.options import Options, make_options
from sgfscan.games.problems import ERRORS
from sgfscan.games.record import Record
from sgfscan.reports import layout
from sgfscan.reports.history import InputHistory, folders_above
from sgfscan.reports.report import Report
from sgfscan.sources import names
from sgfscan.sources.inputs import Input, MissingInput, PathText, local_spelling, resolve_input
from sgfscan.sources.listing import File
from sgfscan.sources.unpacker import PassedOver

GameKey = tuple[str, int]

_READING = ("encoding", "rules", "cells", "channels", "field")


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
    try:
        return _kept_record(opened, typed, game, node, options)
    except (_NotKept, ReportError) as error:
        why_not = str(error)
    scanned: dict[str, Any] = {
        name: reading.get(name) or opened.manifest.options.get(name) for name in _READING
    }
    options = make_options(variations=True, **scanned)
    try:
        file = FileFinder(opened).find_alone(typed)
    except MissingInput:
        why_not = why_not or _why_absent(opened, names.usual_spelling(typed), game)
        raise ScanError(f"{why_not}. The source itself does not exist from here") from None
    return _read_record(file, game, options)


def other_reading(report: Report, options: Options) -> str | None:
    """Says so if these options ask for the records to be read otherwise than the scan read them."""
    for name in _READING:
        asked, scanned = options.to_json()[name], report.manifest.options.get(name)
        if asked not in (None, scanned):
            how = f"with --{name} {scanned}" if scanned else f"without --{name}"
            return f"{report.name} keeps its games as they were read {how}, and not as {asked}"
    return None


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


class FileFinder:
    """Finds the file that holds a source: where a report's scan found it, or else from here."""

    def __init__(self, report: Report | None = None) -> None:
        self._inputs: dict[str, list[Input]] = {}
        for given in InputHistory(report.store, report.manifest.inputs).inputs() if report else []:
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


def games_named(report: Report, keys: Collection[GameKey]) -> Iterator[pa.Table]:
    """The kept rows of these games, in the report's order. Those that it lacks are passed over."""
    if not report.manifest.keeps_games:
        report.require_kept()
    spans, details = _known_spans(report.store.place), report.store.details(layout.KEPT)
    for path in report.paths(layout.KEPT):
        # A report made anew uses the same names again.
        identity = path, details.get(path.rpartition("/")[2])
        if identity in spans and not any(
            spans[identity][0] <= k <= spans[identity][1] for k in keys
        ):
            continue
        known = report.read_kept(path, ["source", "game"])
        held = list(zip(known["source"].to_pylist(), known["game"].to_pylist(), strict=True))
        spans[identity] = min(held, default=("", 0)), max(held, default=("", 0))
        if any(is_named := [key in keys for key in held]):
            yield report.read_kept(path).filter(is_named)


def kept_record(report: Report, source: str, game: int) -> Record | None:
    """One game, or None if the report does not keep it."""
    found = games_named(report, {(source, game)}) if report.manifest.keeps_games else ()
    return next((r for rows in found for r in restore(rows) if isinstance(r, Record)), None)


@lru_cache(maxsize=8)
def _known_spans(_report_place: str) -> dict[object, tuple[GameKey, GameKey]]:
    """For each part that was read: its least and greatest key, which rule most parts out."""
    return {}
