"""Reading positions one at a time, from records or from the games that a report keeps."""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import numpy.typing as npt
import pyarrow as pa

from sgfscan.api.position import Origin, Position, empty_board
from sgfscan.api.records import find_record
from sgfscan.api.scan_inputs import scan_arguments
from sgfscan.errors import InputError, ReportError, SkippedRecordWarning
from sgfscan.games.dialect import FieldNames, Numbers
from sgfscan.games.kept import keep
from sgfscan.games.options import Options, Selection, make_options
from sgfscan.games.problems import problem_line
from sgfscan.games.record import Record
from sgfscan.go.plain import last_liberty
from sgfscan.kernels.batch import KINDS, NO_POSITION, Batch, make_batch
from sgfscan.reports.kept import other_reading
from sgfscan.reports.manifest import read_manifest
from sgfscan.reports.report import Report
from sgfscan.reports.store import Store
from sgfscan.sources.inputs import Input, PathText, resolve_input
from sgfscan.sources.names import is_url
from sgfscan.tables import batches
from sgfscan.tables.analysis import Analysis, analyse
from sgfscan.tables.batches import BATCH_STEPS, split_rows

if TYPE_CHECKING:
    import pandas as pd


# Each step may become a matrix, and the caller waits for the first of them.
_BATCH_STEPS = 4_000


def iter_positions(
    path: PathText | Iterable[PathText] | npt.ArrayLike | pd.DataFrame,
    *,
    at: str | int | Iterable[int] = "all",
    variations: bool = False,
    encoding: str | None = None,
    rules: str | None = None,
    cells: Numbers | None = None,
    channels: Numbers | None = None,
    field: FieldNames | None = None,
) -> Iterator[Position]:
    """Yield the positions of anything that `scan` reads, or of a report, in the same order.

    A record that cannot be read is passed over with a `SkippedRecordWarning`.
    """
    options = make_options(
        at=at, variations=variations, encoding=encoding, rules=rules, cells=cells,
        channels=channels, field=field,
    )  # fmt: skip
    for rows in _games(path, options):
        for analysis in batches.in_pieces_that_fit(rows, partial(_replay_rows, options=options)):
            batch, games = analysis.replayed.batch, _positions_by_game(analysis)
            for (source, game), problems in zip(batch.entry_keys(), batch.skipped, strict=True):
                if not problems:
                    yield from next(games)
                    continue
                message = problem_line(source, game, problems[0])
                warnings.warn(message, SkippedRecordWarning, stacklevel=2)


def read_position(
    source: PathText,
    game: int = 0,
    *,
    move: int | None = None,
    node: int | None = None,
    encoding: str | None = None,
    rules: str | None = None,
    report: PathText | None = None,
    cells: Numbers | None = None,
    channels: Numbers | None = None,
    field: FieldNames | None = None,
) -> Position:
    """The position that a report's row names; without `move` or `node`, the main line's last.

    `source` may be an archive member, as in `pack.zip!dir/a.sgf`. With `report`, the game comes
    from that report. If the report does not keep what is asked for, the source is read instead,
    where the scan found it, and with the scan's encoding and rules.
    """
    if move is not None and node is not None:
        raise InputError("give --move or --node, not both")
    record = find_record(
        source, game, node, report, encoding=encoding, rules=rules, cells=cells,
        channels=channels, field=field,
    )  # fmt: skip
    batch = make_batch(keep([record]), Selection(), variations=True)
    index = _find(batch, move, node)
    if index is None:
        return empty_board(record, node)
    batch.nodes["selected"] = batch.nodes["number"] == index
    batch.records[0].evaluations = record.evaluations
    return next(next(_positions_by_game(_replay(batch))))


def _games(path: Any, options: Options) -> Iterator[pa.Table]:
    with scan_arguments(path, options.dialect) as arguments:
        inputs = [a if isinstance(a, Input) else resolve_input(a) for a in arguments]
        if not inputs:
            raise InputError("no input was given")
        yield from _games_of(list(dict.fromkeys(inputs)), options)


def _games_of(inputs: list[Input], options: Options) -> Iterator[pa.Table]:
    waiting: list[Input] = []
    for given in inputs:
        if not _is_report(given):
            waiting.append(given)
            continue
        yield from batches.from_inputs(waiting, options)
        waiting = []
        report = Report(given.place if is_url(given.place) else given.name)
        if difference := other_reading(report, options):
            raise ReportError(f"{difference}. Name the scan's inputs instead")
        if options.variations and not report.manifest.options["variations"]:
            raise ReportError(
                f"{report.name} was scanned without --variations, so it keeps only main lines. "
                "Name the scan's inputs instead"
            )
        yield from from_report(report, report.kept_parts(), _BATCH_STEPS)
    yield from batches.from_inputs(waiting, options)


def _is_report(given: Input) -> bool:
    if given.pattern or given.member or given.place.startswith(("http:", "https:")):
        return False
    # A folder of records may hold another program's manifest.json.
    with suppress(ReportError, OSError):
        return read_manifest(Store(given.place)) is not None
    return False


def _find(batch: Batch, move: int | None, node: int | None) -> int | None:
    """The position's node, or None for the empty board before the first."""
    nodes = batch.nodes
    if node is not None:
        if not 0 <= node < len(nodes):
            raise InputError(f"--node: the game has nodes 0 to {len(nodes) - 1}, not {node}")
        index = node if nodes["kind"][node] != NO_POSITION else int(nodes["position_before"][node])
        return None if index < 0 else index
    if move is not None and not 0 <= move < 2**31:
        found = -1
    else:
        wanted = np.array([-1 if move is None else move])
        (found,) = batch.find_nodes(np.array([0]), np.array([-1]), wanted).tolist()
    if found < 0 and move:
        last = nodes["move_number"][nodes["on_main_line"]].max()
        raise InputError(
            f"--move: no position has move number {move}; the main line ends at {last}"
        )
    return None if found < 0 else found


def _replay_rows(rows: pa.Table, options: Options) -> Analysis:
    return _replay(make_batch(rows, options.at, options.variations))


def _replay(batch: Batch) -> Analysis:
    tables = ("boards",) if batch.game_type == "go" else ("threats", "verdicts")
    return analyse(batch, Options(tables=tables))


def _positions_by_game(analysis: Analysis) -> Iterator[Iterator[Position]]:
    batch = analysis.replayed.batch
    nodes, offsets = batch.nodes[batch.nodes["selected"]], batch.board_offsets()
    is_ko = np.zeros(len(nodes), bool)
    if batch.game_type == "go":
        is_ko = analysis.replayed.result.positions["ko_capture"][batch.nodes["selected"]]
    starts = np.searchsorted(nodes["game"], np.arange(len(batch.games) + 1)).tolist()

    def positions(game: int, record: Record) -> Iterator[Position]:
        first, end = starts[game : game + 2]
        boards = analysis.replayed.result.matrices[offsets[first] : offsets[end]]
        threats, verdict = [None] * (end - first), None
        if record.rules is not None:
            threats = analysis.tables["threats"][first:end].to_pylist()
            (verdict,) = analysis.tables["verdicts"][game : game + 1].to_pylist()
        columns = ["number", "move_number", "kind", "color", "row", "column", "on_main_line"]
        for fields, board, threat, took_ko in zip(
            nodes[columns][first:end].tolist(),
            boards.reshape(-1, record.height, record.width),
            threats,
            is_ko[first:end].tolist(),
            strict=True,
        ):
            number, move_number, kind, *move, on_main_line = fields
            color, row, column = (None if value < 0 else value for value in move)
            decided = verdict and verdict["reason"] and on_main_line and verdict["node"] <= number
            yield Position(
                record.source, record.game, number, move_number, KINDS[kind], color, row, column,
                record.game_type, board.copy(), threat, verdict if decided else None,
                Origin(record, number),
                last_liberty(board.tolist(), (move[1], move[2])) if took_ko else None,
            )  # fmt: skip

    return (positions(game, record) for game, record in enumerate(batch.records))


def from_report(
    report: Report, parts: Iterable[str], most_steps: int = BATCH_STEPS
) -> Iterator[pa.Table]:
    """Batches' rows from these parts of a report's kept games."""
    for path in parts:
        yield from split_rows(report.read_kept(path), most_steps)
