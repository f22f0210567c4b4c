"""Liberty checks as flat arrays, and the rows of `stones`."""

from typing import NamedTuple

import numpy as np

from sgfscan.games.record import Array
from sgfscan.go.board import CELLS, Board, end_cell, flood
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
_FEW_CELLS = 32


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
def append_check(checks: Checks, board: Board, cell: int, same_as: int) -> bool:
    """Add a row for the stone at `cell`. False if there is no room.

    `same_as` is a row with the same group and liberties, which saves finding them, or 0.
    """
    rows, index = checks.rows, checks.used[0]
    stones, liberties = rows[index - 1].stones_end, rows[index - 1].liberties_end
    if index == len(rows) or max(stones, liberties) + CELLS > len(checks.stones):
        return False
    if same_as:
        before, same = rows[same_as - 1], rows[same_as]
        stones = _copy(checks.stones, before.stones_end, same.stones_end, stones)
        liberties = _copy(checks.liberties, before.liberties_end, same.liberties_end, liberties)
    else:
        leader = flood(board, cell)
        stones = _sort_into(checks.stones, stones, board, board.flooded, board.stone_count[leader])
        liberties = _sort_into(
            checks.liberties, liberties, board, board.liberties, board.liberty_count[leader]
        )
    row = rows[index]
    row.node, row.stones_end, row.liberties_end = board.node, stones, liberties
    row.color, row.row, row.column = board.color[cell], board.row[cell], board.column[cell]
    checks.used[0] += 1
    return True


@compiled
def _copy(cells: Array, first: int, end: int, to: int) -> int:
    for index in range(first, end):
        cells[to + index - first] = cells[index]
    return to + end - first


@compiled
def _sort_into(cells: Array, to: int, board: Board, found: Array, count: int) -> int:
    """Append the latest flood's stones or liberties in row-major order. Returns where they end."""
    if count > _FEW_CELLS:
        # Too many to sort by insertion. Reading the stamps in board order finds them sorted.
        for cell in range(end_cell(board)):
            is_stamped = board.stamp[cell] == board.latest_stamp
            if is_stamped and board.color[cell] == board.color[found[0]]:
                cells[to] = board.packed[cell]
                to += 1
        return to
    for index in range(1, count):
        cell = found[index]
        while index > 0 and found[index - 1] > cell:
            found[index] = found[index - 1]
            index -= 1
        found[index] = cell
    for index in range(count):
        cells[to + index] = board.packed[found[index]]
    return to + count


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
