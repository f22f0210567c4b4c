"""Liberty checks as flat arrays, and the rows of `stones`."""

from typing import NamedTuple

import numpy as np

from sgfscan.games.record import Array
from sgfscan.go.board import Board, group_at, point_of
from sgfscan.go.cell_sets import CELLS, list_cells
from sgfscan.kernels.compiler import compiled
from sgfscan.kernels.structs import Int8, Int32, Struct


class Check(Struct):
    """One liberty check. Its cells start where those of the row before end, so row 0 is a blank."""

    node: Int32  # The first position at which it holds.
    last_node: Int32  # The last one.
    position_count: Int32  # How many selected positions that is.
    request: Int32  # The request that it answers.
    stones_end: Int32  # One past its last stone.
    liberties_end: Int32  # One past its last liberty.
    color: Int8  # Of the stone.
    row: Int8  # Of the stone.
    column: Int8  # Of the stone.


# Room for rows is in proportion to the room for cells.
_CELLS_PER_ROW = 8


class Checks(NamedTuple):
    """Liberty checks as rows, with their lists of cells in flat arrays."""

    rows: Array
    # Each cell is one number, as in `board.packed`.
    stones: Array
    liberties: Array
    # One number, in an array so that the kernel can change it.
    used: Array


def new_checks(cells: int) -> Checks:
    rows = np.empty(cells // _CELLS_PER_ROW + 2, Check.dtype)
    rows[0] = 0
    stones, liberties = np.empty(cells + CELLS, np.int32), np.empty(cells + CELLS, np.int32)
    return Checks(rows, stones, liberties, np.ones(1, np.int64))


def trim(checks: Checks) -> None:
    """Give back the room that was not used, since the rows may wait a while to be written."""
    checks.rows.resize(checks.used[0], refcheck=False)
    checks.stones.resize(checks.rows["stones_end"][-1], refcheck=False)
    checks.liberties.resize(checks.rows["liberties_end"][-1], refcheck=False)


def as_pairs(cells: Array) -> Array:
    """The [row, column] of each of `Checks.stones` or `Checks.liberties`."""
    return cells.astype("<i4", copy=False).view("<i2").reshape(-1, 2)


@compiled
def append_check(checks: Checks, board: Board, cell: int) -> bool:
    """Add a row for the stone at `cell`. False if there is no room."""
    rows, index = checks.rows, checks.used[0]
    stones, liberties = rows[index - 1].stones_end, rows[index - 1].liberties_end
    if index == len(rows) or max(stones, liberties) + CELLS > len(checks.stones):
        return False
    row, group = rows[index], group_at(board, cell)
    row.node, row.color = board.node, board.color[cell]
    row.stones_end = list_cells(group.stones, board.packed, checks.stones, stones)
    row.liberties_end = list_cells(group.liberties, board.packed, checks.liberties, liberties)
    row.row, row.column = point_of(board, cell)
    checks.used[0] += 1
    return True


@compiled
def same_check(checks: Checks, one: int, other: int) -> bool:
    a, before_a = checks.rows[one], checks.rows[one - 1]
    b, before_b = checks.rows[other], checks.rows[other - 1]
    return bool(
        a.color == b.color
        and _same_cells(
            checks.liberties,
            (before_a.liberties_end, a.liberties_end),
            (before_b.liberties_end, b.liberties_end),
        )
        and _same_cells(
            checks.stones, (before_a.stones_end, a.stones_end), (before_b.stones_end, b.stones_end)
        )
    )


@compiled
def _same_cells(cells: Array, one: tuple[int, int], other: tuple[int, int]) -> bool:
    if one[1] - one[0] != other[1] - other[0]:
        return False
    for offset in range(one[1] - one[0]):
        if cells[one[0] + offset] != cells[other[0] + offset]:
            return False
    return True
