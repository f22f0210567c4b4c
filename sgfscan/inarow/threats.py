"""What stands on a board: winning lines, and the points that win, threaten to, or are forbidden."""

from sgfscan.games.record import Array
from sgfscan.games.steps import BLACK, EMPTY, WHITE
from sgfscan.inarow.board import Board, matrix_index, may_come_within
from sgfscan.inarow.captures import stands
from sgfscan.inarow.lines import completions, ends, makes_line
from sgfscan.inarow.moves import play, rewind
from sgfscan.inarow.rules import floats, is_forbidden
from sgfscan.kernels.compiler import compiled

# Bits of a point's mark. The first two are for Black, and shift left by one for White.
WINNING, STRAIGHT_FOUR, FORBIDDEN = 1, 4, 16


@compiled
def longest_line(board: Board, color: int) -> int:
    longest = 0
    for cell in range(board.first_cell, board.end_cell):
        if board.color[cell] == color:
            for direction in range(board.rules.directions):
                if board.color[cell - board.step[direction]] != color:
                    longest = max(longest, ends(board, cell, board.step[direction], color)[2])
    return longest


@compiled
def in_winning_line(board: Board, cell: int) -> bool:
    color, found = board.color[cell], False
    if BLACK <= color <= WHITE:
        for direction in range(board.rules.directions):
            found |= stands(board, cell, board.step[direction], color)
    return found


@compiled
def colors_with_a_line(board: Board) -> int:
    """0, a colour, or 3 for both."""
    colors = 0
    for cell in range(board.first_cell, board.end_cell):
        if in_winning_line(board, cell):
            colors |= board.color[cell]
    return colors


@compiled
def has_enough_pairs(board: Board, color: int) -> bool:
    return bool(0 < board.rules.winning_pairs <= board.pairs[color])


@compiled
def mark_forbidden(board: Board, color: int, marks: Array) -> None:
    for cell in range(board.first_cell, board.end_cell):
        if board.color[cell] == EMPTY and is_forbidden(board, cell, color):
            marks[matrix_index(board, cell)] |= FORBIDDEN


@compiled
def mark_threats(board: Board, color: int, marks: Array, history: Array, length: int) -> None:
    """`marks` is a flat matrix. Trial moves use `history` from `length` on."""
    for cell in range(board.first_cell, board.end_cell):
        if board.rules.winning_pairs:
            if board.color[cell] != EMPTY:
                continue
            wins = _wins_with_captures(board, cell, color, history, length)
        elif may_come_within(board, cell, color, 1) and not floats(board, cell):
            wins = makes_line(board, cell, color)
        else:
            continue
        if wins:
            marks[matrix_index(board, cell)] |= WINNING << (color - 1)
        elif _makes_straight_four(board, cell, color) and not is_forbidden(board, cell, color):
            marks[matrix_index(board, cell)] |= STRAIGHT_FOUR << (color - 1)


@compiled
def _makes_straight_four(board: Board, cell: int, color: int) -> bool:
    found = False
    for direction in range(board.rules.directions):
        before, after, straight = completions(board, cell, board.step[direction], color)
        found |= straight and not floats(board, before) and not floats(board, after)
    return found


@compiled
def _wins_with_captures(board: Board, cell: int, color: int, history: Array, length: int) -> bool:
    pairs = board.pairs[color]
    after = play(board, history, length, cell, color)
    captured = board.pairs[color] > pairs
    wins = in_winning_line(board, cell) or (captured and has_enough_pairs(board, color))
    if captured and board.rules.captures_break_lines:
        # The capture may have taken the stone that threatened a five elsewhere.
        wins |= colors_with_a_line(board) & color != 0
    rewind(board, history, after, length)
    board.pairs[color] = pairs
    return wins and not is_forbidden(board, cell, color)
