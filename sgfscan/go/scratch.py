"""A Go board for trying moves and taking them back.

It is laid out as the board of `board.py` is, but keeps no totals: a group is counted only when
asked for, and only as far as the question needs.
"""

from typing import Annotated

import numpy as np

from sgfscan.games.limits import MAX_BOARD_SIDE
from sgfscan.games.record import Array
from sgfscan.games.steps import BLACK, EMPTY, IS_MOVE, WHITE
from sgfscan.go.board import FlatBoard, cell_at, lay_out, neighbours
from sgfscan.go.cell_sets import CELLS
from sgfscan.kernels.batch import unpack_step
from sgfscan.kernels.compiler import compiled, wide
from sgfscan.kernels.structs import Int64

# The longest line of moves that can be taken back: enough to fill the board twice.
MAX_DEPTH = 2 * MAX_BOARD_SIDE**2
# A move changes one point, and each stone is lifted at most once: by the line, or the step before.
_CHANGES = 2 * MAX_DEPTH + 2 * CELLS


class ScratchBoard(FlatBoard):
    """The board, its latest count, and the changes that can be taken back."""

    stones: Annotated[Array, np.int64, CELLS]  # The stones of the latest count.
    stone_count: Int64  # How many there are.
    liberties: Annotated[Array, np.int64, CELLS]  # The liberties of the latest count.
    stamp: Annotated[Array, np.int64, CELLS]  # By cell: the count that last reached it.
    latest_stamp: Int64  # Numbers the counts.
    work: Int64  # The stones visited by all counts so far, which is a measure of time.
    last_lifted: Int64  # A cell of the group that was lifted last.
    changed_cell: Annotated[Array, np.int64, _CHANGES]  # For each change: its cell.
    changed_from: Annotated[Array, np.int8, _CHANGES]  # For each change: what was there before.
    change_count: Int64  # How many changes there are.


@compiled
def load_matrix(board: ScratchBoard, matrix: Array) -> None:
    height, width = matrix.shape
    lay_out(board, height, width)
    board.change_count = 0
    for row in range(height):
        for column in range(width):
            board.color[cell_at(board, row, column)] = matrix[row, column]


@compiled
def count_liberties(board: ScratchBoard, start: int, enough: int) -> int:
    """Count a group's liberties, stopping at `enough`. If it has fewer, all its stones and
    liberties are then listed in `board.stones` and `board.liberties`.
    """
    board.latest_stamp += 1
    stamp, color = board.latest_stamp, board.color[start]
    board.stones[0], board.stamp[start] = start, stamp
    stones, visited, liberties = 1, 0, 0
    while visited < stones and liberties < enough:
        for near in neighbours(board, board.stones[visited]):
            if board.stamp[near] == stamp:
                continue
            if board.color[near] == EMPTY:
                board.stamp[near], board.liberties[liberties] = stamp, near
                liberties += 1
            elif board.color[near] == color:
                board.stamp[near], board.stones[stones] = stamp, near
                stones += 1
        visited += 1
    board.stone_count = stones
    board.work += visited
    return min(liberties, enough)


@compiled
def put_stone(board: ScratchBoard, cell: int, color: int) -> int:
    """Play a move, and return how many opposing stones it lifted. Its own group stays."""
    _change(board, cell, color)
    lifted = 0
    for near in neighbours(board, cell):
        if board.color[near] == BLACK + WHITE - color:
            lifted += lift_if_dead(board, near)
    return lifted


@compiled
def play_without_undo(board: ScratchBoard, step: int) -> int:
    """Carry out a record's step, suicide included, and return the opposing stones lifted.

    Its changes are listed until the next step, but cannot be taken back.
    """
    color, row, column = unpack_step(step)
    board.change_count = lifted = 0
    if row >= 0 and step & IS_MOVE:
        lifted = put_stone(board, cell_at(board, row, column), color)
        lift_if_dead(board, cell_at(board, row, column))
    elif row >= 0:
        _change(board, cell_at(board, row, column), color)
    return lifted


@compiled
def is_ko_capture(board: ScratchBoard, cell: int, lifted: int) -> bool:
    """Whether the move just played lifted one stone, and is a lone stone with one liberty."""
    return bool(
        lifted == 1 and count_liberties(board, cell, wide(2)) == 1 and board.stone_count == 1
    )


@compiled
def take_back(board: ScratchBoard, change_count: int) -> None:
    while board.change_count > change_count:
        board.change_count -= 1
        board.color[board.changed_cell[board.change_count]] = board.changed_from[board.change_count]


@compiled
def lift_if_dead(board: ScratchBoard, start: int) -> int:
    # Most stones have a liberty of their own, and need no count.
    has_liberty = False
    for near in neighbours(board, start):
        has_liberty |= board.color[near] == EMPTY
    board.work += has_liberty
    if has_liberty or count_liberties(board, start, wide(1)) > 0:
        return 0
    lifted: int = board.stone_count
    for index in range(lifted):
        _change(board, board.stones[index], wide(EMPTY))
    board.last_lifted = start
    return lifted


@compiled
def _change(board: ScratchBoard, cell: int, color: int) -> None:
    board.changed_cell[board.change_count] = cell
    board.changed_from[board.change_count] = board.color[cell]
    board.change_count += 1
    board.color[cell] = color
