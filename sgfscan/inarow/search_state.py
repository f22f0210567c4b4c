"""All that one search knows, as one NumPy record, and the board's lines as bits."""

from functools import lru_cache

import numpy as np

from sgfscan.games.limits import MAX_BOARD_SIDE
from sgfscan.games.record import Array
from sgfscan.games.rulesets import RuleSet
from sgfscan.inarow.board import BOARD, CELLS, WALL, encode_rules
from sgfscan.kernels.compiler import Struct, struct

# Of a search: a win, no win of the kind asked for, or stopped before it could tell.
WIN, NONE, UNKNOWN = range(3)
# Cell 0 lies in the wall, so it can stand for no point at all.
PASS = 0
UNLIMITED = 1 << 14
# The length of the lists. A search that would overrun them stops.
ROOM = 1 << 18

_LINES = 6 * MAX_BOARD_SIDE
# Lines of under five points share this number, and have no points inside.
_SHORT_LINE = 0

# Each row, column and diagonal has a number. Its bit B is the cell `origin + B * step`.
GRID = struct(
    line_count="i8", inside=("i8", _LINES), origin=("i8", _LINES), step=("i8", _LINES),
    line=("i2", (CELLS, 4)), bit=("i1", (CELLS, 4)),
)  # fmt: skip

SEARCH = struct(
    board=BOARD, grid=GRID, stones=("i8", (3, _LINES)), hash="i8", attacker="i8", defender="i8",
    nodes_left="i8", interrupted="?",
    # Lists of cells, stacked by depth. Each has its scores at the same indices.
    cells=("i8", ROOM), scores=("i4", ROOM),
    # A set of cells, which is emptied by raising `mark`.
    marks=("i8", CELLS), mark="i8",
    # A win by fours is a tree, listed depth first: a four, then each reply with the win after it.
    # An entry is a cell and an end, which is the index after the entry's last descendant.
    plan=("i8", (ROOM, 2)), plan_length="i8",
    # Whether a limit kept the search by fours from trying everything, and whether a ban decided
    # something that one more defending stone, anywhere, might change.
    cut_short="?", ban_mattered="?",
    # Positions without a win by fours: a key that holds for one call alone, and the limits.
    failures=("i8", (1 << 19, 2)), failure_mask="i8", call="i8",
    # The search by threats: see `proof_numbers.py`. `share` is in 64ths.
    node_count="i8", edge_count="i8", quiet_moves="?", toll="i8", share="i8",
    path=("i8", (2 * CELLS, 4)), answers=("i2", 1 << 13),
)  # fmt: skip


def set_board(search: Struct, rules: RuleSet, height: int, width: int) -> None:
    """Empty the board. `near` is not kept: the lines' bits rule cells out instead."""
    board, stride = search["board"], width + 2
    board["rules"] = encode_rules([rules])[0]
    board["height"], board["width"], board["stride"] = height, width, stride
    board["first_cell"], board["end_cell"] = stride + 1, (height + 1) * stride - 1
    board["step"] = 1, stride, stride - 1, stride + 1
    search["grid"], colors = _empty_board(height, width)
    board["color"][: len(colors)] = colors
    for name in ("stones", "hash", "node_count", "edge_count", "answers"):
        search[name] = 0


@lru_cache(maxsize=16)
def _empty_board(height: int, width: int) -> tuple[Struct, Array]:
    grid, stride = np.zeros(1, GRID)[0], width + 2
    colors = np.pad(np.zeros((height, width), int), 1, constant_values=WALL).ravel()
    number = _SHORT_LINE + 1
    for direction, step in enumerate((1, stride, stride - 1, stride + 1)):
        for start in np.flatnonzero(colors != WALL).tolist():
            if colors[start - step] != WALL:
                continue
            length = int(np.argmax(colors[start::step] == WALL))
            if length >= 5:
                cells = start + step * np.arange(length)
                grid["line"][cells, direction] = number
                grid["bit"][cells, direction] = np.arange(length)
                grid["inside"][number] = (1 << length) - 1
                grid["origin"][number], grid["step"][number] = start, step
                number += 1
    grid["line_count"] = number
    return grid, colors
