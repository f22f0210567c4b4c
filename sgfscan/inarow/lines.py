"""Lines through one cell: wins, fours and threes.

The words are those of five-in-a-row, and scale with the rules: a "four" is one stone short of a
win, and a "three" two. `cell` counts as a stone of `color` whatever it holds.
"""

from sgfscan.games.steps import EMPTY
from sgfscan.inarow.board import Board, other
from sgfscan.kernels.compiler import compiled


@compiled
def ends(board: Board, cell: int, step: int, color: int) -> tuple[int, int, int]:
    """The cells just before and after the unbroken line through `cell`, and its length."""
    before, after, length = cell - step, cell + step, 1
    while board.color[before] == color:
        before -= step
        length += 1
    while board.color[after] == color:
        after += step
        length += 1
    return before, after, length


@compiled
def wins_along(board: Board, cell: int, step: int, color: int) -> bool:
    rules = board.rules
    before, after, length = ends(board, cell, step, color)
    if length != rules.length:
        return bool(length > rules.length and rules.overline_wins[color])
    blocked = int(board.color[before] == other(color)) + int(board.color[after] == other(color))
    return bool(rules.voiding_ends == 0 or blocked < rules.voiding_ends)


@compiled
def makes_line(board: Board, cell: int, color: int) -> bool:
    found = False
    for direction in range(board.rules.directions):
        found |= wins_along(board, cell, board.step[direction], color)
    return found


@compiled
def completions(board: Board, cell: int, step: int, color: int) -> tuple[int, int, bool]:
    """The up to two points that would win along a line through `cell`, 0 for none, and whether
    they are the two ends of one straight four.
    """
    held, board.color[cell] = board.color[cell], color
    before, after, length = ends(board, cell, step, color)
    if board.color[before] != EMPTY or not wins_along(board, before, step, color):
        before = 0
    if board.color[after] != EMPTY or not wins_along(board, after, step, color):
        after = 0
    board.color[cell] = held
    return before, after, before != 0 and after != 0 and length == board.rules.length - 1


@compiled
def fours_along(board: Board, cell: int, step: int, color: int) -> int:
    """Two fours can lie on one line, as in X.XXX.X; a straight four is one."""
    before, after, straight = completions(board, cell, step, color)
    return int(before != 0) + int(after != 0) - int(straight)


@compiled
def straighteners(board: Board, cell: int, step: int, color: int) -> tuple[int, int]:
    """The up to two points that would make a straight four with `cell` in it, 0 for none."""
    held, board.color[cell] = board.color[cell], color
    before, after, _ = ends(board, cell, step, color)
    if board.color[before] != EMPTY or not completions(board, before, step, color)[2]:
        before = 0
    if board.color[after] != EMPTY or not completions(board, after, step, color)[2]:
        after = 0
    board.color[cell] = held
    return before, after
