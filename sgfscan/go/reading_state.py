"""What a capture reading knows as it goes, in one NumPy record."""

from typing import Annotated

import numpy as np

from sgfscan.games.record import Array
from sgfscan.go.cell_sets import CELLS
from sgfscan.go.scratch import ScratchBoard
from sgfscan.kernels.structs import Flag, Int16, Int32, Int64, Struct

PASS = 0  # A cell of the wall.
MAX_DEPTH, MOVES, SLOTS = 1_000, 30_000, 1 << 13


class TableEntry(Struct):
    """One entry of the transposition table."""

    key: Int64  # The position's hash.
    wins_with: Int16  # The attacker wins with this much to spend.
    fails_with: Int16  # The attacker fails with this much to spend.
    best: Int32  # The move to try first.


class CaptureReader(Struct):
    """What a capture reading knows as it goes."""

    board: ScratchBoard  # The position that is being read.
    target: Int64  # A stone of the group that is fought over.
    defender: Int64  # Its colour.
    nodes_left: Int64  # The reading gives up at 0.
    spent: Int64  # The attacker's allowance in the latest round of iterative deepening.
    ko_master: Int64  # Only this side may take a ko.
    met_ko: Flag  # Whether that rule was used.
    barred: Int64  # A point that the first move may not take.
    root: Int64  # The depth at which the search starts.
    finds_all: Flag  # Whether all the moves that work there are wanted, or the first.
    found: Annotated[Array, np.int64, CELLS]  # The moves that work there.
    found_count: Int64  # How many there are.
    hashes: Annotated[Array, np.int64, MAX_DEPTH + 2]  # By depth: the position's hash.
    known: Annotated[Array, TableEntry.dtype, SLOTS]  # The transposition table.
    salt: Int64  # Part of every key in that table.
    moves: Annotated[Array, np.int64, MOVES + CELLS]  # A stack of the moves to try.
    top: Int64  # One past the last of those.
    # By colour and cell: how often a move there has worked.
    history: Annotated[Array, np.int64, (3, CELLS)]
    # By cell: how promising it is in the list that is being made.
    score: Annotated[Array, np.int64, CELLS]
    seen: Annotated[Array, np.int64, CELLS]  # By cell: the last list that it was put on.
    listing: Int64  # Counts the lists.
    natural_count: Int64  # The first so many of a list are moves that any player would think of.
    own: Annotated[Array, np.int64, CELLS]  # The target's stones.
    weak: Annotated[Array, np.int64, CELLS]  # The stones of the weak groups near the target.
    weak_count: Int64  # How many there are.
    ways_out: Annotated[Array, np.int64, 2 * CELLS]  # The liberties that those groups have.
    answers: Annotated[Array, np.int64, CELLS]  # The first moves of the answer, best first.
    answer_count: Int64  # How many there are.
    line: Annotated[Array, np.int64, MAX_DEPTH]  # Best play by both sides.
    line_length: Int64  # How many moves that is.
