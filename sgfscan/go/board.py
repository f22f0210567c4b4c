"""A Go board that keeps every group's size and liberty count, updating only near a change.

The board is flat, with a wall around it. A group is known by its leader, its first cell in
row-major order. Nothing here judges legality.
"""

from typing import Annotated

import numpy as np

from sgfscan.games.limits import MAX_BOARD_SIDE
from sgfscan.games.record import Array
from sgfscan.games.steps import BLACK, EMPTY, IS_MOVE, WHITE
from sgfscan.kernels.batch import unpack_step
from sgfscan.kernels.compiler import compiled
from sgfscan.kernels.structs import Int32, Int64, Struct

WALL = 3
CELLS = (MAX_BOARD_SIDE + 2) ** 2


class FlatBoard(Struct):
    """The stones, in one array with a wall around them."""

    height: Int64  # Rows, without the wall.
    width: Int64  # Columns, without the wall.
    stride: Int64  # The distance from a cell to the one below it.
    color: Annotated[Array, np.int8, CELLS]  # By cell.


class Board(FlatBoard):
    """The board and its groups."""

    row: Annotated[Array, np.int64, CELLS]  # By cell.
    column: Annotated[Array, np.int64, CELLS]  # By cell.
    leader: Annotated[Array, np.int64, CELLS]  # By cell: the leader of its group.
    # By cell: the row in the low 16 bits, and the column in the high 16.
    packed: Annotated[Array, np.int32, CELLS]
    counted: Annotated[Array, np.int8, CELLS]  # By leader: whether the group is in the totals.
    stone_count: Annotated[Array, np.int64, CELLS]  # By leader, for counted groups.
    liberty_count: Annotated[Array, np.int64, CELLS]  # By leader, for counted groups.
    stones: Annotated[Array, np.int32, 3]  # By colour, over the counted groups.
    groups: Annotated[Array, np.int32, 3]  # By colour, over the counted groups.
    groups_in_atari: Annotated[Array, np.int32, 3]  # By colour, over the counted groups.
    groups_without_liberties: Int32  # Of both colours.
    flooded: Annotated[Array, np.int64, CELLS]  # The stones of the latest flood fill.
    liberties: Annotated[Array, np.int64, CELLS]  # The liberties of the latest flood fill.
    stamp: Annotated[Array, np.int64, CELLS]  # By cell: the flood fill that last reached it.
    latest_stamp: Int64  # Counts the flood fills.
    written: Annotated[Array, np.int64, CELLS]  # The points written since the last `recount`.
    written_count: Int64  # How many there are.
    is_written: Annotated[Array, np.int8, CELLS]  # By cell: whether it is among them.
    # Leaders of groups that came, went or changed since their rows were last written.
    touched: Annotated[Array, np.int64, CELLS]
    touched_count: Int64  # How many there are.
    is_touched: Annotated[Array, np.int8, CELLS]  # By cell: whether it is among them.
    node: Int64  # The node that is being carried out.
    # By cell and colour: the last node that lifted such a stone.
    lifted_at: Annotated[Array, np.int32, (CELLS, 3)]
    history_length: Int64  # How many changes can be undone.
    # By leader: the row of `stones` that holds its check, and 0 once the group changes.
    checked_in: Annotated[Array, np.int32, CELLS]


class Change(Struct):
    """One entry of the history that takes the board back to the start of a variation."""

    cell: Int64  # The cell that changed.
    color: Int64  # What was on it before.


@compiled
def clear(board: Board, height: int, width: int) -> None:
    board.height, board.width, board.stride = height, width, width + 2
    for row in range(-1, height + 1):
        for column in range(-1, width + 1):
            cell = cell_at(board, row, column)
            board.color[cell] = EMPTY if 0 <= row < height and 0 <= column < width else WALL
            board.row[cell], board.column[cell] = row, column
            board.packed[cell] = row | column << 16
            board.leader[cell] = 0
            board.counted[cell] = board.is_touched[cell] = False
    for color in range(3):
        board.stones[color] = board.groups[color] = board.groups_in_atari[color] = 0
    board.groups_without_liberties = board.touched_count = board.history_length = 0


@compiled
def cell_at(board: FlatBoard, row: int, column: int) -> int:
    cell: int = (row + 1) * board.stride + column + 1
    return cell


@compiled
def end_cell(board: FlatBoard) -> int:
    end: int = (board.height + 1) * board.stride
    return end


@compiled
def neighbours(board: FlatBoard, cell: int) -> tuple[int, int, int, int]:
    return cell - board.stride, cell - 1, cell + 1, cell + board.stride


@compiled
def has_stone(board: FlatBoard, cell: int) -> bool:
    return bool(BLACK <= board.color[cell] <= WHITE)


@compiled
def liberties_at(board: Board, cell: int) -> int:
    count: int = board.liberty_count[board.leader[cell]]
    return count


@compiled
def is_ko_stone(board: Board, cell: int, lifted: int) -> bool:
    """Whether the move just played lifted one stone, and is a lone stone with one liberty."""
    leader = board.leader[cell]
    is_alone = has_stone(board, cell) and board.stone_count[leader] == 1
    return bool(lifted == 1 and is_alone and board.liberty_count[leader] == 1)


@compiled
def write(board: Board, history: Array, cell: int, color: int) -> None:
    """Set one point, capturing nothing. Counts are stale until `recount`."""
    if board.color[cell] != color:
        _remember(board, history, cell)
        _set_color(board, cell, color)


@compiled
def rewind(board: Board, history: Array, length: int) -> None:
    while board.history_length > length:
        board.history_length -= 1
        change = history[board.history_length]
        _set_color(board, change.cell, change.color)
    recount(board)


@compiled
def play(board: Board, history: Array, cell: int, color: int) -> int:
    """Carry out a move as FF[4] defines it, and return how many stones it lifted."""
    recount(board)
    if board.color[cell] == EMPTY:
        _add_stone(board, history, cell, color)
    else:
        write(board, history, cell, color)
        recount(board)
    lifted = 0
    for neighbour in neighbours(board, cell):
        if board.color[neighbour] == BLACK + WHITE - color and liberties_at(board, neighbour) == 0:
            lifted += _lift(board, history, neighbour)
    if liberties_at(board, cell) == 0:
        lifted += _lift(board, history, cell)
    return lifted


@compiled
def carry_out(board: Board, history: Array, step: int) -> int:
    """Change the board as a step does, and return how many stones that lifted."""
    color, row, column = unpack_step(step)
    if row >= 0 and step & IS_MOVE:
        return play(board, history, cell_at(board, row, column), color)
    if row >= 0:
        write(board, history, cell_at(board, row, column), color)
    return 0


@compiled
def recount(board: Board) -> None:
    """Count again the groups on and next to the points written since the last call."""
    stamp_before = board.latest_stamp
    for index in range(board.written_count):
        written = board.written[index]
        board.is_written[written] = False
        for cell in _with_neighbours(board, written):
            if has_stone(board, cell) and board.stamp[cell] <= stamp_before:
                _tally(board, flood(board, cell), True)
    board.written_count = 0


@compiled
def flood(board: Board, start: int) -> int:
    """Stamp the group at `start` and its liberties, measure it, and return its leader."""
    board.latest_stamp += 1
    stamp, color = board.latest_stamp, board.color[start]
    board.flooded[0], board.stamp[start] = start, stamp
    leader = start
    stones, visited, liberties = 1, 0, 0
    while visited < stones:
        cell = board.flooded[visited]
        visited += 1
        leader = min(leader, cell)
        for neighbour in neighbours(board, cell):
            if board.stamp[neighbour] == stamp:
                continue
            if board.color[neighbour] == EMPTY:
                board.stamp[neighbour] = stamp
                board.liberties[liberties] = neighbour
                liberties += 1
            elif board.color[neighbour] == color:
                board.stamp[neighbour] = stamp
                board.flooded[stones] = neighbour
                stones += 1
    for index in range(stones):
        board.leader[board.flooded[index]] = leader
    board.stone_count[leader], board.liberty_count[leader] = stones, liberties
    return leader


@compiled
def copy_matrix(board: Board, matrices: Array, start: int) -> int:
    """Append the 0/1/2 matrix to a flat array, and return where it ends."""
    for cell in range(end_cell(board)):
        if board.color[cell] != WALL:
            matrices[start] = board.color[cell]
            start += 1
    return start


@compiled
def _with_neighbours(board: Board, cell: int) -> tuple[int, int, int, int, int]:
    return cell, cell - board.stride, cell - 1, cell + 1, cell + board.stride


@compiled
def _set_color(board: Board, cell: int, color: int) -> None:
    for near in _with_neighbours(board, cell):
        if board.counted[board.leader[near]]:
            _tally(board, board.leader[near], False)
    board.color[cell] = color
    # Cell 0 is wall, so it is never a counted group.
    board.leader[cell] = 0
    if not board.is_written[cell]:
        board.is_written[cell] = True
        board.written[board.written_count] = cell
        board.written_count += 1


@compiled
def _add_stone(board: Board, history: Array, cell: int, color: int) -> None:
    """The common move: each opposing neighbour just loses a liberty, and needs no flood."""
    board.latest_stamp += 1
    for neighbour in neighbours(board, cell):
        leader = board.leader[neighbour]
        if board.counted[leader] and board.stamp[leader] != board.latest_stamp:
            board.stamp[leader] = board.latest_stamp
            _tally(board, leader, False)
            if board.color[leader] != color:
                board.liberty_count[leader] -= 1
                _tally(board, leader, True)
    _remember(board, history, cell)
    board.color[cell] = color
    _tally(board, flood(board, cell), True)


@compiled
def _remember(board: Board, history: Array, cell: int) -> None:
    change = history[board.history_length]
    change.cell, change.color = cell, board.color[cell]
    board.history_length += 1


@compiled
def _lift(board: Board, history: Array, start: int) -> int:
    stones: int = board.stone_count[flood(board, start)]
    for index in range(stones):
        cell = board.flooded[index]
        board.lifted_at[cell, board.color[cell]] = board.node
        write(board, history, cell, EMPTY)
    recount(board)
    return stones


@compiled
def _tally(board: Board, leader: int, counted: bool) -> None:
    """Add a group to the totals, or take it out of them."""
    color, sign = board.color[leader], 1 if counted else -1
    board.counted[leader], board.checked_in[leader] = counted, 0
    board.stones[color] += sign * board.stone_count[leader]
    board.groups[color] += sign
    board.groups_in_atari[color] += sign * (board.liberty_count[leader] == 1)
    board.groups_without_liberties += sign * (board.liberty_count[leader] == 0)
    touch(board, leader)


@compiled
def touch(board: Board, leader: int) -> None:
    if board.is_touched[leader]:
        return
    board.is_touched[leader] = True
    place = board.touched_count
    while place > 0 and board.touched[place - 1] > leader:
        board.touched[place] = board.touched[place - 1]
        place -= 1
    board.touched[place] = leader
    board.touched_count += 1
