"""Rows of `groups`: one for each run of selected positions in which a group stands unchanged."""

from typing import Annotated

import numpy as np

from sgfscan.games.record import Array
from sgfscan.go.board import Board, end_cell
from sgfscan.go.cell_sets import CELLS, add, pop_first
from sgfscan.go.groups import Checks, append_check, same_check
from sgfscan.kernels.compiler import compiled, part_of_caller
from sgfscan.kernels.structs import Int64, Struct


class GroupRuns(Struct):
    """The rows of `groups` whose groups still stand unchanged."""

    open_row: Annotated[Array, np.int32, CELLS]  # By leader: its row, or 0 for none.
    positions: Int64  # Counts the selected positions so far.
    latest_node: Int64  # The last of those.


@part_of_caller
def update_runs(runs: GroupRuns, checks: Checks, board: Board) -> bool:
    """Look at a selected position. False if there is no room for its rows."""
    while board.touched.count:
        leader = pop_first(board.touched)
        if board.leader[leader] != leader:
            _close(runs, checks, leader)
            continue
        if not append_check(checks, board, leader):
            return False
        new_row = checks.used[0] - 1
        if runs.open_row[leader] and same_check(checks, runs.open_row[leader], new_row):
            checks.used[0] -= 1
        else:
            _close(runs, checks, leader)
            runs.open_row[leader] = new_row
            checks.rows[new_row].position_count = -runs.positions
    runs.positions += 1
    runs.latest_node = board.node
    return True


@compiled
def end_runs(runs: GroupRuns, checks: Checks, board: Board) -> None:
    """The line of play ends: every group starts a new run at the next selected position."""
    for leader in range(end_cell(board)):
        if runs.open_row[leader]:
            _close(runs, checks, leader)
            add(board.touched, leader)


@compiled
def _close(runs: GroupRuns, checks: Checks, leader: int) -> None:
    if runs.open_row[leader]:
        row = checks.rows[runs.open_row[leader]]
        row.last_node = runs.latest_node
        row.position_count += runs.positions
        runs.open_row[leader] = 0
