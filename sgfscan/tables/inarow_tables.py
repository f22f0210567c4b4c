"""`verdicts` and `threats`, from a replayed batch of five-in-a-row games."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa

from sgfscan.inarow.openings import opening_ok
from sgfscan.inarow.replay import REASONS, Replay
from sgfscan.inarow.search import ANSWERS, Solver
from sgfscan.inarow.threats import FORBIDDEN, STRAIGHT_FOUR, WINNING
from sgfscan.kernels.batch import Batch
from sgfscan.kernels.compiler import Array
from sgfscan.options import Options
from sgfscan.tables.columns import (
    boards_table,
    cell_lists,
    game_keys,
    labels,
    make_table,
    node_field,
    node_keys,
    offsets_of,
)
from sgfscan.tables.schemas import FLAG, TEXT

_MARKED_COLUMNS = {
    "black_winning_cells": WINNING,
    "white_winning_cells": WINNING << 1,
    "black_straight_four_cells": STRAIGHT_FOUR,
    "white_straight_four_cells": STRAIGHT_FOUR << 1,
    "forbidden_cells": FORBIDDEN,
}


def verdicts_table(batch: Batch, replay: Replay, _: Options) -> pa.Table:
    verdicts, records = replay.verdicts, batch.records
    agrees = [
        None if winner < 0 or record.info.winner is None else winner == record.info.winner
        for record, winner in zip(records, verdicts["winner"].tolist(), strict=True)
    ]
    starts = np.append(verdicts["marks_start"], len(replay.winning_marks))
    return make_table(
        "verdicts",
        game_keys(batch, np.arange(len(records)))
        | {
            "rules": pa.array([record.info.rules for record in records], TEXT),
            "board_winner": verdicts["winner"],
            "reason": labels(verdicts["reason"], REASONS),
            "node": node_field(batch, "number", verdicts["node"]),
            "move_number": node_field(batch, "move_number", verdicts["node"]),
            "winning_cells": _points(
                np.flatnonzero(replay.winning_marks), starts, batch.games["width"]
            ),
            "agrees": pa.array(agrees, FLAG),
            "opening_ok": pa.array([opening_ok(record) for record in records], FLAG),
        },
    )


def threats_table(batch: Batch, replay: Replay, options: Options) -> pa.Table:
    nodes = np.flatnonzero(batch.nodes["selected"])
    positions, starts = replay.positions[nodes], batch.board_offsets()
    widths = batch.games["width"][batch.nodes["game"][nodes]]
    columns = node_keys(batch, nodes) | _forced_wins(batch, replay, options, nodes, widths)
    for name in ("to_move", "black_longest_line", "white_longest_line"):
        columns[name] = positions[name]
    marked = np.flatnonzero(replay.marks)
    for name, bit in _MARKED_COLUMNS.items():
        columns[name] = _points(marked[replay.marks[marked] & bit != 0], starts, widths)
    return make_table("threats", columns)


INAROW_TABLES: dict[str, Callable[[Batch, Replay, Options], pa.Table]] = {
    "verdicts": verdicts_table,
    "threats": threats_table,
    "boards": lambda batch, replay, _: boards_table(batch, replay.matrices),
}


def _points(indices: Array, starts: Array, widths: Array) -> pa.Array:
    """One list of cells for each board, from sorted indices into all their flat matrices."""
    offsets = np.searchsorted(indices, starts)
    boards = np.repeat(np.arange(len(widths)), np.diff(offsets))
    return cell_lists(_cells(indices - starts[boards], widths[boards]), offsets)


def _cells(indices: Array, widths: Array) -> Array:
    return np.stack(np.divmod(indices, widths), axis=1).astype(np.int16)


def _forced_wins(
    batch: Batch, replay: Replay, options: Options, nodes: Array, widths: Array
) -> dict[str, Any]:
    answers, lengths = np.full(len(nodes), -1), np.zeros(len(nodes), int)
    lines = [np.zeros(0, int)]
    if options.solve:
        # One call for each position, so that Ctrl-C need wait for no more than one search.
        solver, starts = Solver(options.solve == "vct", options.budget), batch.board_offsets()
        for row, (node, game) in enumerate(zip(nodes, batch.nodes["game"][nodes], strict=True)):
            rules = batch.records[game].rules
            if rules and rules.searchable:
                matrix = replay.matrices[starts[row] : starts[row + 1]].reshape(-1, widths[row])
                solution = solver.solve(
                    replay.rules[game], matrix, replay.positions["to_move"][node]
                )
                answers[row], lengths[row] = solution.answer, len(solution.line)
                lines.append(solution.line)
    cells = _cells(np.concatenate(lines), np.repeat(widths, lengths))
    return {
        "forced_win": labels(answers, ANSWERS),
        "forced_win_cells": cell_lists(cells, offsets_of(lengths), missing=answers < 0),
    }
