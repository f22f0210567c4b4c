"""A flat board with a wall around it, together with the rules that it is judged by."""

from collections.abc import Sequence

import numpy as np

from sgfscan.games.limits import MAX_BOARD_SIDE
from sgfscan.games.record import Array
from sgfscan.games.rulesets import RuleSet
from sgfscan.games.steps import BLACK, EMPTY, WHITE
from sgfscan.kernels.compiler import Struct, compiled, struct

WALL = 3
CELLS = (MAX_BOARD_SIDE + 2) ** 2

# A `RuleSet` in numbers. `overline_wins` and `has_bans` are by colour.
RULES = struct(
    length="i8", directions="i8", voiding_ends="i8", winning_pairs="i8",
    stones_per_turn="i8", first_turn_stones="i8", losing_length="i8",
    overline_wins=("i1", 3), has_bans=("i1", 3),
    bans_33="?", bans_44="?", bans_overline="?", captures_break_lines="?", gravity="?",
)  # fmt: skip

BOARD = struct(
    rules=RULES, height="i8", width="i8", stride="i8", first_cell="i8", end_cell="i8",
    step=("i8", 4), color=("i8", CELLS), stones=("i8", 3), pairs=("i8", 3),
    # By colour, cell and direction: the stones near enough to share a winning line with the cell.
    # It only rules cells out quickly; the exact tests read `color` alone.
    near=("i1", (3, CELLS, 4)),
)  # fmt: skip


def encode_rules(rule_sets: Sequence[RuleSet]) -> Array:
    encoded = {rules: _encoded(rules) for rules in set(rule_sets)}
    return np.array([encoded[rules] for rules in rule_sets], RULES)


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
    )


@compiled
def clear(board: Struct, rules: Struct, height: int, width: int) -> None:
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
def cell_at(board: Struct, row: int, column: int) -> int:
    cell: int = (row + 1) * board.stride + column + 1
    return cell


@compiled
def matrix_index(board: Struct, cell: int) -> int:
    index: int = (cell // board.stride - 1) * board.width + cell % board.stride - 1
    return index


@compiled
def other(color: int) -> int:
    return BLACK + WHITE - color


@compiled
def put(board: Struct, cell: int, color: int) -> None:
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
def may_come_within(board: Struct, cell: int, color: int, missing: int) -> bool:
    """False if the cell is not empty, or a stone there leaves every line over `missing` short."""
    near = board.near
    most = max(
        near[color, cell, 0], near[color, cell, 1], near[color, cell, 2], near[color, cell, 3]
    )
    return bool(most + 1 + missing >= board.rules.length and board.color[cell] == EMPTY)
