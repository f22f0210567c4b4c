"""What a capture reading knows as it goes, in one NumPy record."""

from sgfscan.go.board import CELLS
from sgfscan.go.scratch import SCRATCH
from sgfscan.kernels.compiler import struct

PASS = 0  # A cell of the wall.
MAX_DEPTH, MOVES, SLOTS = 1_000, 30_000, 1 << 13
_BY_CELL = ("i8", CELLS)

# What is known of a position: the attacker wins with so much to spend, and fails with so much.
_KNOWN = struct(key="i8", wins_with="i2", fails_with="i2", best="i4")

READER = struct(
    board=SCRATCH, target="i8", defender="i8", nodes_left="i8", spent="i8",
    # Only this side may take a ko. `met_ko` says that the rule was used.
    ko_master="i8", met_ko="?", barred="i8",
    # The search starts at depth `root`. Its moves that work go to `found`: the first, or all.
    root="i8", finds_all="?", found=_BY_CELL, found_count="i8",
    hashes=("i8", MAX_DEPTH + 2), known=(_KNOWN, SLOTS), salt="i8",
    # A stack of the moves to try, and how often each point has worked for each colour.
    moves=("i8", MOVES + CELLS), top="i8", history=("i8", (3, CELLS)),
    # For listing moves. The first `natural_count` are those that any player would think of.
    score=_BY_CELL, seen=_BY_CELL, listing="i8", natural_count="i8",
    own=_BY_CELL, weak=_BY_CELL, weak_count="i8", ways_out=("i8", 2 * CELLS),
    answers=_BY_CELL, answer_count="i8", line=("i8", MAX_DEPTH), line_length="i8",
)  # fmt: skip
