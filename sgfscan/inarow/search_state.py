"""All that one search knows, as one NumPy record, and the board's lines as bits."""

from functools import lru_cache
from typing import Annotated

import numpy as np

from sgfscan.games.limits import MAX_BOARD_SIDE
from sgfscan.games.record import Array
from sgfscan.games.rulesets import RuleSet
from sgfscan.inarow.board import CELLS, WALL, Board, encode_rules
from sgfscan.kernels.structs import Flag, Int64, Struct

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


class Grid(Struct):
    """Rows, columns and diagonals, each with a number. Bit B is the cell `origin + B * step`."""

    line_count: Int64  # How many lines there are.
    inside: Annotated[Array, np.int64, _LINES]  # By line: the bits that lie on the board.
    origin: Annotated[Array, np.int64, _LINES]  # By line: the cell of its bit 0.
    # By line: the distance from one of its cells to the next.
    step: Annotated[Array, np.int64, _LINES]
    line: Annotated[Array, np.int16, (CELLS, 4)]  # By cell and direction: the line through it.
    bit: Annotated[Array, np.int8, (CELLS, 4)]  # By cell and direction: its bit in that line.


class SearchState(Struct):
    """All that one search knows."""

    board: Board  # The position.
    grid: Grid  # Its lines.
    stones: Annotated[Array, np.int64, (3, _LINES)]  # By colour and line: a bit for each stone.
    hash: Int64  # Of the position.
    attacker: Int64  # The colour that is to win.
    defender: Int64  # The other colour.
    nodes_left: Int64  # The search gives up at 0.
    interrupted: Flag  # Set from another thread to stop the search.
    cells: Annotated[Array, np.int64, ROOM]  # Lists of cells, stacked by depth.
    scores: Annotated[Array, np.int32, ROOM]  # Their scores, at the same indices.
    marks: Annotated[Array, np.int64, CELLS]  # A set of cells: those whose entry equals `mark`.
    mark: Int64  # Raising it empties that set.
    # A win by fours as a tree, listed depth first: a four, then each reply with the win after it.
    # An entry is a cell, and the index after its last descendant.
    plan: Annotated[Array, np.int64, (ROOM, 2)]
    plan_length: Int64  # How many entries it has.
    cut_short: Flag  # Whether a limit kept the search by fours from trying everything.
    # Whether a ban decided something that one more defending stone might change.
    ban_mattered: Flag
    # A transposition table of positions without a win by fours: a key, and the limits.
    failures: Annotated[Array, np.int64, (1 << 19, 2)]
    failure_mask: Int64  # Turns a hash into a slot of that table.
    call: Int64  # Part of every key, so that an entry holds for one call alone.
    node_count: Int64  # Nodes in the tree of the search by threats.
    edge_count: Int64  # Edges in that tree.
    quiet_moves: Flag  # Whether the attacker may also play moves that threaten nothing.
    toll: Int64  # What a step down the tree adds to a proof number.
    share: Int64  # How much the other defences add to a node's proof number, in 64ths.
    path: Annotated[Array, np.int64, (2 * CELLS, 4)]  # The way from the root to the node at hand.
    # By a hash of a threat and a reply: the answer that last won.
    answers: Annotated[Array, np.int16, 1 << 13]


def set_board(search: SearchState, rules: RuleSet, height: int, width: int) -> None:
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
    grid, stride = np.zeros(1, Grid.dtype)[0], width + 2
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
