"""A flat board with a wall around it, together with the rules that it is judged by."""

from collections.abc import Sequence
from typing import Annotated

import numpy as np

from sgfscan.games.limits import MAX_BOARD_SIDE
from sgfscan.games.record import Array
from sgfscan.games.rulesets import RuleSet
from sgfscan.games.steps import BLACK, EMPTY, WHITE
from sgfscan.kernels.compiler import compiled
from sgfscan.kernels.structs import Flag, Int64, Struct

WALL = 3
CELLS = (MAX_BOARD_SIDE + 2) ** 2


class PackedRules(Struct):
    """A `RuleSet` in numbers."""

    length: Int64  # How many stones in a row win.
    directions: Int64  # Four, or three on a hexagonal grid.
    voiding_ends: Int64  # How many blocked ends void a line; 0 if none do.
    winning_pairs: Int64  # How many captured pairs win; 0 if nothing is captured.
    stones_per_turn: Int64  # After the first turn.
    first_turn_stones: Int64  # In the first turn.
    losing_length: Int64  # A line of this many stones loses; 0 if none does.
    overline_wins: Annotated[Array, np.int8, 3]  # By colour: whether a longer line wins too.
    has_bans: Annotated[Array, np.int8, 3]  # By colour: whether the bans bind it.
    bans_33: Flag  # Whether a double three is forbidden.
    bans_44: Flag  # Whether a double four is forbidden.
    bans_overline: Flag  # Whether too long a line is forbidden.
    captures_break_lines: Flag  # Whether a line that a capture can break does not yet win.
    gravity: Flag  # Whether a stone must stand on the bottom row or on another.
    turns_quarters: Flag  # Whether setup follows each stone, as the second half of its move.


class Board(Struct):
    """The board and its rules."""

    rules: PackedRules  # What it is judged by.
    height: Int64  # Rows, without the wall.
    width: Int64  # Columns, without the wall.
    stride: Int64  # The distance from a cell to the one below it.
    first_cell: Int64  # The top left point.
    end_cell: Int64  # One past the bottom right point.
    step: Annotated[Array, np.int64, 4]  # By direction: the distance to the next cell.
    color: Annotated[Array, np.int64, CELLS]  # By cell.
    stones: Annotated[Array, np.int64, 3]  # By colour: how many are on the board.
    pairs: Annotated[Array, np.int64, 3]  # By colour: how many pairs it has captured.
    # By colour, cell and direction: the stones near enough to share a winning line with the cell.
    # It only rules cells out quickly; the exact tests read `color` alone.
    near: Annotated[Array, np.int8, (3, CELLS, 4)]


def encode_rules(rule_sets: Sequence[RuleSet]) -> Array:
    encoded = {rules: _encoded(rules) for rules in set(rule_sets)}
    return np.array([encoded[rules] for rules in rule_sets], PackedRules.dtype)


def _encoded(rules: RuleSet) -> tuple[object, ...]:
    has_bans = (False, bool(rules.bans), bool(rules.bans) and rules.bans_bind_white)
    overline_wins = [
        wins and not (bound and "overline" in rules.bans)
        for wins, bound in zip((False, *rules.overline_wins), has_bans, strict=True)
    ]
    if rules.losing_length or rules.gravity:
        has_bans = (False, True, True)
    return (
        rules.length,
        3 if rules.hex_grid else 4,
        rules.voiding_ends,
        rules.winning_pairs,
        rules.stones_per_turn,
        rules.first_turn_stones,
        rules.losing_length,
        overline_wins,
        has_bans,
        *(ban in rules.bans for ban in ("33", "44", "overline")),
        rules.captures_break_lines,
        rules.gravity,
        rules.turns_quarters,
    )


@compiled
def clear(board: Board, rules: PackedRules, height: int, width: int) -> None:
    board.rules = rules
    board.height, board.width, board.stride = height, width, width + 2
    board.first_cell, board.end_cell = board.stride + 1, (height + 1) * board.stride - 1
    # The hex grid leaves out the last: the diagonal from top left to bottom right.
    board.step[0], board.step[1] = 1, board.stride
    board.step[2], board.step[3] = board.stride - 1, board.stride + 1
    for cell in range((height + 2) * board.stride):
        board.color[cell] = WALL
        for direction in range(4):
            board.near[BLACK, cell, direction] = board.near[WHITE, cell, direction] = 0
    for row in range(height):
        for column in range(width):
            board.color[cell_at(board, row, column)] = EMPTY
    for color in range(3):
        board.stones[color] = board.pairs[color] = 0


@compiled
def cell_at(board: Board, row: int, column: int) -> int:
    cell: int = (row + 1) * board.stride + column + 1
    return cell


@compiled
def matrix_index(board: Board, cell: int) -> int:
    index: int = (cell // board.stride - 1) * board.width + cell % board.stride - 1
    return index


@compiled
def other(color: int) -> int:
    return BLACK + WHITE - color


@compiled
def put(board: Board, cell: int, color: int) -> None:
    """Set one point to a colour or to empty, capturing nothing."""
    for counted, change in ((board.color[cell], -1), (color, 1)):
        if counted == EMPTY:
            continue
        board.stones[counted] += change
        for direction in range(board.rules.directions):
            for step in (board.step[direction], -board.step[direction]):
                for distance in range(1, board.rules.length):
                    if board.color[cell + distance * step] == WALL:
                        break
                    board.near[counted, cell + distance * step, direction] += change
    board.color[cell] = color


@compiled
def may_come_within(board: Board, cell: int, color: int, missing: int) -> bool:
    """False if the cell is not empty, or a stone there leaves every line over `missing` short."""
    near = board.near
    most = max(
        near[color, cell, 0], near[color, cell, 1], near[color, cell, 2], near[color, cell, 3]
    )
    return bool(most + 1 + missing >= board.rules.length and board.color[cell] == EMPTY)
