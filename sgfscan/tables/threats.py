"""`threats`: one row for each selected position of a five-in-a-row game."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from sgfscan.tables.arrow_columns import cell_lists, labels, marked_cells, node_keys, offsets_of
from sgfscan.tables.columns import CELLS, INT, KEY, TEXT, Columns, Replayed, Table, Written, schema

if TYPE_CHECKING:
    from sgfscan.games.record import Array
    from sgfscan.inarow.replay import Replay as InarowReplay


_ANSWERS = ("win", "none", "unknown")


def _build_threats(replayed: Replayed[InarowReplay]) -> Columns:
    from sgfscan.inarow.threats import FORBIDDEN, STRAIGHT_FOUR, WINNING

    batch, replay = replayed.batch, replayed.result
    nodes = np.flatnonzero(batch.nodes["selected"])
    positions, starts = replay.positions[nodes], batch.board_offsets()
    widths = batch.games["width"][batch.nodes["game"][nodes]]
    columns = node_keys(batch, nodes) | _forced_wins(replayed, nodes, widths)
    for name in ("to_move", "black_longest_line", "white_longest_line"):
        columns[name] = positions[name]
    marked = np.flatnonzero(replay.marks)
    for name, bit in {
        "black_winning_cells": WINNING,
        "white_winning_cells": WINNING << 1,
        "black_straight_four_cells": STRAIGHT_FOUR,
        "white_straight_four_cells": STRAIGHT_FOUR << 1,
        "forbidden_cells": FORBIDDEN,
    }.items():
        columns[name] = marked_cells(marked[replay.marks[marked] & bit != 0], starts, widths)
    return columns


def _forced_wins(replayed: Replayed[InarowReplay], nodes: Array, widths: Array) -> Columns:
    batch, replay, options = replayed.batch, replayed.result, replayed.options
    answers, lengths = np.full(len(nodes), -1), np.zeros(len(nodes), int)
    points: list[tuple[int, int]] = []
    if options.solve:
        from sgfscan.inarow.forced_win import Solver

        solver, starts = Solver(options.solve, options.budget), batch.board_offsets()
        for row, (node, game) in enumerate(zip(nodes, batch.nodes["game"][nodes], strict=True)):
            rules = batch.records[game].rules
            if rules and rules.searchable:
                matrix = replay.matrices[starts[row] : starts[row + 1]].reshape(-1, widths[row])
                solution = solver.solve(matrix, rules, replay.positions["to_move"][node])
                answers[row], lengths[row] = _ANSWERS.index(solution.answer), len(solution.line)
                points += solution.line
    cells = np.array(points, np.int16).reshape(-1, 2)
    return {
        "forced_win": labels(answers, _ANSWERS),
        "forced_win_cells": cell_lists(cells, offsets_of(lengths), missing=answers < 0),
    }


THREATS = Table(
    "threats",
    schema(
        *KEY,
        (INT, "node move_number to_move black_longest_line white_longest_line"),
        (CELLS, "black_winning_cells white_winning_cells"),
        (CELLS, "black_straight_four_cells white_straight_four_cells forbidden_cells"),
        (TEXT, "forced_win?"),
        (CELLS, "forced_win_cells?"),
    ),
    Written.IF_NEEDED,
    {"inarow": _build_threats},
    needs=("threats",),
)
