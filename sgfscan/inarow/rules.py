"""Which points the rules forbid."""

from sgfscan.games.steps import EMPTY
from sgfscan.inarow.board import Board
from sgfscan.inarow.lines import ends, fours_along, makes_line, straighteners
from sgfscan.kernels.compiler import compiled, wide


@compiled
def is_forbidden(board: Board, cell: int, color: int) -> bool:
    """Whether `color` may not play on this empty cell."""
    if not board.rules.has_bans[color]:
        return False
    if floats(board, cell):
        return True
    # Any other ban needs two lines with a three's worth of stones, or one with a five's worth.
    weight = 0
    for direction in range(4):
        near = board.near[color, cell, direction]
        weight += int(near >= board.rules.length - 3) + int(near >= board.rules.length - 1)
    return (weight >= 2 or board.rules.losing_length > 0) and breaks_a_ban(
        board, wide(cell), wide(color)
    )


@compiled
def floats(board: Board, cell: int) -> bool:
    return bool(board.rules.gravity and board.color[cell + board.stride] == EMPTY)


@compiled
def breaks_a_ban(board: Board, cell: int, color: int) -> bool:
    rules = board.rules
    if makes_line(board, cell, color):
        return False
    fours = open_directions = possible_threes = 0
    for direction in range(rules.directions):
        step = board.step[direction]
        length = ends(board, cell, step, color)[2]
        if length == rules.losing_length or (rules.bans_overline and length > rules.length):
            return True
        fours_here = fours_along(board, cell, step, color)
        fours += fours_here
        if fours_here == 0 and max(straighteners(board, cell, step, color)) != 0:
            open_directions |= 1 << direction
            possible_threes += 1
    if rules.bans_44 and fours >= 2:
        return True
    if not rules.bans_33 or possible_threes < 2:
        return False

    # A three counts only if the move that would make it a straight four is itself allowed,
    # and makes no five.
    threes = 0
    board.color[cell] = color
    for direction in range(rules.directions):
        if open_directions >> direction & 1:
            for point in straighteners(board, cell, board.step[direction], color):
                if (
                    point
                    and not makes_line(board, point, color)
                    and not breaks_a_ban(board, point, color)
                ):
                    threes += 1
                    break
    board.color[cell] = EMPTY
    return threes >= 2
