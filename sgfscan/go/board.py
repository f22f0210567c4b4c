"""A Go board that keeps every group's stones and liberties, updating only near a change.

The board is flat, with a wall around it. A group is known by its leader, its first cell in
row-major order. Nothing here judges legality.
"""

from typing import Annotated

import numpy as np

from sgfscan.games.record import Array
from sgfscan.games.steps import BLACK, EMPTY, IS_MOVE, WHITE
from sgfscan.go.cell_sets import CELLS, CellSet, add, discard, empty, pop_first
from sgfscan.kernels.batch import unpack_step
from sgfscan.kernels.compiler import compiled, part_of_caller, wide
from sgfscan.kernels.structs import Int32, Int64, Struct

WALL = 3
_ADD, _SUBTRACT = wide(1), wide(-1)


class FlatBoard(Struct):
    """The stones, in one array with a wall around them."""

    height: Int64  # Rows, without the wall.
    width: Int64  # Columns, without the wall.
    stride: Int64  # The distance from a cell to the one below it.
    color: Annotated[Array, np.int8, CELLS]  # By cell.


class Group(Struct):
    """Both sets are empty unless its cell leads a group."""

    stones: CellSet  # Its cells.
    liberties: CellSet  # The empty cells next to them.


class Board(FlatBoard):
    """The board and its groups."""

    # By cell: the row in the low 16 bits, and the column in the high 16.
    packed: Annotated[Array, np.int32, CELLS]
    leader: Annotated[Array, np.int64, CELLS]  # By cell: the leader of its group, or 0 for none.
    group: Annotated[Array, Group.dtype, CELLS]  # By leader.
    stones: Annotated[Array, np.int32, 3]  # By colour, over all groups.
    groups: Annotated[Array, np.int32, 3]  # By colour.
    groups_in_atari: Annotated[Array, np.int32, 3]  # By colour.
    groups_without_liberties: Int32  # Of both colours.
    loose: CellSet  # The stones that are in no group until the next `regroup`.
    # Leaders of groups that came, went or changed since their rows were last written.
    touched: CellSet
    # Leaders of groups that had one liberty at some time since ataris were last looked for.
    in_atari_lately: CellSet
    node: Int64  # The node that is being carried out.
    # By cell and colour: the last node that lifted such a stone.
    lifted_at: Annotated[Array, np.int32, (CELLS, 3)]
    stone_taken_at: Int64  # The last node that took any stone off.
    history_length: Int64  # How many changes can be undone.


class Change(Struct):
    """One entry of the history that takes the board back to the start of a variation."""

    cell: Int64  # The cell that changed.
    color: Int64  # What was on it before.


@compiled
def clear(board: Board, height: int, width: int) -> None:
    for cell in range(end_cell(board)):
        if board.leader[cell] == cell:
            empty(board.group[cell].stones)
            empty(board.group[cell].liberties)
    for cells in (board.loose, board.touched, board.in_atari_lately):
        empty(cells)
    for color in (BLACK, WHITE):
        board.stones[color] = board.groups[color] = board.groups_in_atari[color] = 0
    board.groups_without_liberties = board.history_length = 0

    lay_out(board, height, width)
    for row in range(-1, height + 1):
        for column in range(-1, width + 1):
            cell = cell_at(board, row, column)
            board.leader[cell], board.packed[cell] = 0, row | column << 16


@compiled
def lay_out(board: FlatBoard, height: int, width: int) -> None:
    """Give it this size, and no stones."""
    board.height, board.width, board.stride = height, width, width + 2
    for cell in range((height + 2) * board.stride):
        board.color[cell] = WALL
    for row in range(height):
        for column in range(width):
            board.color[cell_at(board, row, column)] = EMPTY


@compiled
def point_of(board: FlatBoard, cell: int) -> tuple[int, int]:
    """Its row and column."""
    return cell // board.stride - 1, cell % board.stride - 1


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
def group_at(board: Board, cell: int) -> Group:
    """An empty one, if the cell has no stone."""
    group: Group = board.group[board.leader[cell]]
    return group


@compiled
def liberties_at(board: Board, cell: int) -> int:
    return group_at(board, cell).liberties.count


@compiled
def is_ko_stone(board: Board, cell: int, lifted: int) -> bool:
    """Whether the move just played lifted one stone, and is a lone stone with one liberty."""
    group = group_at(board, cell)
    return lifted == 1 and group.stones.count == 1 and group.liberties.count == 1


@part_of_caller
def rewind(board: Board, history: Array, length: int) -> None:
    """As with `carry_out`, the groups are stale until `regroup`."""
    while board.history_length > length:
        board.history_length -= 1
        change = history[board.history_length]
        _set_color(board, change.cell, change.color)


@compiled
def carry_out(board: Board, history: Array, step: int) -> int:
    """Change the board as a step does in FF[4], and return how many stones that lifted.

    After setup, the groups are stale until `regroup`.
    """
    color, row, column = unpack_step(step)
    if row < 0:
        return 0
    cell = cell_at(board, row, column)
    if board.color[cell] != color:
        _remember(board, history, cell)
        _set_color(board, cell, color)
    if not step & IS_MOVE:
        return 0
    regroup(board)
    before = board.history_length
    for near in neighbours(board, cell):
        if board.color[near] == BLACK + WHITE - color and liberties_at(board, near) == 0:
            _lift(board, history, board.leader[near])
    if liberties_at(board, cell) == 0:
        _lift(board, history, board.leader[cell])
    return board.history_length - before


@compiled
def regroup(board: Board) -> None:
    """Join each loose stone to the groups next to it."""
    while board.loose.count:
        cell = leader = pop_first(board.loose)
        color = board.color[cell]
        for near in neighbours(board, cell):
            if board.color[near] == color and board.leader[near]:
                leader = min(leader, board.leader[near])
        group = board.group[leader]
        if leader != cell:
            _tally(board, leader, _SUBTRACT)
        board.leader[cell] = leader
        add(group.stones, cell)
        for near in neighbours(board, cell):
            if board.color[near] == EMPTY:
                add(group.liberties, near)
            elif board.color[near] == color and board.leader[near] > leader:
                _merge(board, board.leader[near], leader)
        _tally(board, leader, _ADD)


@part_of_caller
def copy_matrix(board: Board, matrices: Array, start: int) -> int:
    """Append the 0/1/2 matrix to a flat array, and return where it ends."""
    for cell in range(end_cell(board)):
        if board.color[cell] != WALL:
            matrices[start] = board.color[cell]
            start += 1
    return start


@compiled
def _set_color(board: Board, cell: int, color: int) -> None:
    if board.color[cell] != EMPTY:
        board.stone_taken_at = board.node
        # The group may fall apart without this stone.
        if board.leader[cell]:
            _break_up(board, board.leader[cell])
        discard(board.loose, cell)
    board.color[cell] = color
    if color != EMPTY:
        add(board.loose, cell)
    for near in neighbours(board, cell):
        leader = board.leader[near]
        if leader:
            liberties = board.group[leader].liberties
            _tally(board, leader, _SUBTRACT)
            if color == EMPTY:
                add(liberties, cell)
            else:
                discard(liberties, cell)
            _tally(board, leader, _ADD)


@compiled
def _break_up(board: Board, leader: int) -> None:
    """Make the group's stones loose."""
    group = board.group[leader]
    _tally(board, leader, _SUBTRACT)
    while group.stones.count:
        cell = pop_first(group.stones)
        board.leader[cell] = 0
        add(board.loose, cell)
    empty(group.liberties)


@part_of_caller
def _merge(board: Board, leader: int, new_leader: int) -> None:
    group, joined = board.group[leader], board.group[new_leader]
    _tally(board, leader, _SUBTRACT)
    while group.stones.count:
        cell = pop_first(group.stones)
        board.leader[cell] = new_leader
        add(joined.stones, cell)
    while group.liberties.count:
        add(joined.liberties, pop_first(group.liberties))


@part_of_caller
def _lift(board: Board, history: Array, leader: int) -> None:
    """No other stone may be loose."""
    _break_up(board, leader)
    while board.loose.count:
        cell = pop_first(board.loose)
        board.lifted_at[cell, board.color[cell]] = board.node
        _remember(board, history, cell)
        _set_color(board, cell, wide(EMPTY))


@compiled
def _remember(board: Board, history: Array, cell: int) -> None:
    change = history[board.history_length]
    change.cell, change.color = cell, board.color[cell]
    board.history_length += 1


@compiled
def _tally(board: Board, leader: int, sign: int) -> None:
    """Add a group to the totals, or take it out of them."""
    group, color = board.group[leader], board.color[leader]
    board.stones[color] += sign * group.stones.count
    board.groups[color] += sign
    board.groups_without_liberties += sign * (group.liberties.count == 0)
    if group.liberties.count == 1:
        board.groups_in_atari[color] += sign
        add(board.in_atari_lately, leader)
    add(board.touched, leader)
