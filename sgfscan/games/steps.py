"""A record's nodes as 16-bit steps: the form in which readers hand games to kernels.

Bits 0-5 hold the column, 6-11 the row, 12-13 the colour; the flags above them follow.
A node is one or more steps, the last of which carries `ENDS_NODE`.
"""

EMPTY, BLACK, WHITE = 0, 1, 2

ROW_SHIFT = 6
COLOR_SHIFT = 12
COORDINATE_MASK = 63
POINT_MASK = 4095
IS_MOVE = 1 << 14
ENDS_NODE = 1 << 15

# As a move, a pass; as setup, a property that names no point but still makes a position.
NOWHERE = POINT_MASK
# The only step of a node that is no position.
BLANK_NODE = ENDS_NODE | 3 << COLOR_SHIFT | NOWHERE


def point(row: int, column: int) -> int:
    """The bits of a step that name this point."""
    return row << ROW_SHIFT | column


def setup_step(color: int, where: int) -> int:
    """The step that puts this colour, or `EMPTY`, on a point without a move."""
    return color << COLOR_SHIFT | where


def move_step(color: int, where: int) -> int:
    """The step for a move on a point, or for a pass if that is `NOWHERE`."""
    return IS_MOVE | color << COLOR_SHIFT | where
