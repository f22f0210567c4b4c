"""The rules on a board: forbidden points, captures, moves, and the threats that stand."""

from sgfscan.games.record import Array
from sgfscan.games.steps import BLACK, EMPTY, WHITE
from sgfscan.inarow.board import (
    completions,
    ends,
    fours_along,
    makes_line,
    matrix_index,
    may_come_within,
    other,
    put,
    straighteners,
    wins_along,
)
from sgfscan.kernels.compiler import Struct, compiled, struct, wide


@compiled
def is_forbidden(board: Struct, cell: int, color: int) -> bool:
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
def floats(board: Struct, cell: int) -> bool:
    return bool(board.rules.gravity and board.color[cell + board.stride] == EMPTY)


@compiled
def breaks_a_ban(board: Struct, cell: int, color: int) -> bool:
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


# Pente's captures: a move lifts each pair of opposing stones that it brackets.


@compiled
def ray(board: Struct, index: int) -> int:
    """The step of each direction, forwards and backwards, for `index` up to twice their number."""
    step: int = board.step[index // 2]
    return -step if index % 2 else step


@compiled
def brackets(board: Struct, cell: int, step: int, color: int) -> bool:
    """Whether a stone of `color` at `cell` would lift the next two stones along `step`."""
    return bool(
        board.rules.winning_pairs
        and board.color[cell + step] == other(color)
        and board.color[cell + 2 * step] == other(color)
        and board.color[cell + 3 * step] == color
    )


@compiled
def stands(board: Struct, cell: int, step: int, color: int) -> bool:
    """Whether the stone lies in a winning line; under Ninuki, one that no capture breaks."""
    if not wins_along(board, cell, step, color):
        return False
    if not board.rules.captures_break_lines:
        return True
    before, _, length = ends(board, cell, step, color)
    for place in range(1, length + 1):
        rest_wins = max(place - 1, length - place) >= board.rules.length
        if not rest_wins and _can_be_lifted(board, before + place * step, color):
            return False
    return True


@compiled
def _can_be_lifted(board: Struct, stone: int, color: int) -> bool:
    for index in range(2 * board.rules.directions):
        step = ray(board, index)
        if board.color[stone + step] != color:
            continue
        for point, towards in ((stone - step, step), (stone + 2 * step, -step)):
            can_capture = board.color[point] == EMPTY and brackets(
                board, point, towards, other(color)
            )
            if can_capture and not is_forbidden(board, point, other(color)):
                return True
    return False


# Carrying out moves, and taking them back for the next variation or after a trial.

CHANGE = struct(cell="i8", color="i8")
# The most points that one move changes: its own, and a pair in each of eight directions.
MOST_CHANGES = 17


@compiled
def write(board: Struct, history: Array, length: int, cell: int, color: int) -> int:
    """Set one point, and return the history's new length."""
    history[length].cell, history[length].color = cell, board.color[cell]
    put(board, cell, color)
    return length + 1


@compiled
def play(board: Struct, history: Array, length: int, cell: int, color: int) -> int:
    """Put a stone down whatever is there and lift what it brackets. Nothing is judged."""
    length = write(board, history, length, cell, color)
    for index in range(2 * board.rules.directions):
        step = ray(board, index)
        if brackets(board, cell, step, color):
            board.pairs[color] += 1
            for lifted in (cell + step, cell + 2 * step):
                length = write(board, history, length, lifted, EMPTY)
    return length


@compiled
def rewind(board: Struct, history: Array, length: int, target: int) -> None:
    """Take back the points; the caller restores `board.pairs`."""
    for index in range(length - 1, target - 1, -1):
        put(board, history[index].cell, history[index].color)


# What stands on a board: winning lines, and the points that win, threaten to, or are forbidden.

# Bits of a point's mark. The first two are for Black, and shift left by one for White.
WINNING, STRAIGHT_FOUR, FORBIDDEN = 1, 4, 16


@compiled
def longest_line(board: Struct, color: int) -> int:
    longest = 0
    for cell in range(board.first_cell, board.end_cell):
        if board.color[cell] == color:
            for direction in range(board.rules.directions):
                if board.color[cell - board.step[direction]] != color:
                    longest = max(longest, ends(board, cell, board.step[direction], color)[2])
    return longest


@compiled
def in_winning_line(board: Struct, cell: int) -> bool:
    color, found = board.color[cell], False
    if BLACK <= color <= WHITE:
        for direction in range(board.rules.directions):
            found |= stands(board, cell, board.step[direction], color)
    return found


@compiled
def colors_with_a_line(board: Struct) -> int:
    """0, a colour, or 3 for both."""
    colors = 0
    for cell in range(board.first_cell, board.end_cell):
        if in_winning_line(board, cell):
            colors |= board.color[cell]
    return colors


@compiled
def has_enough_pairs(board: Struct, color: int) -> bool:
    return bool(0 < board.rules.winning_pairs <= board.pairs[color])


@compiled
def mark_forbidden(board: Struct, color: int, marks: Array) -> None:
    for cell in range(board.first_cell, board.end_cell):
        if board.color[cell] == EMPTY and is_forbidden(board, cell, color):
            marks[matrix_index(board, cell)] |= FORBIDDEN


@compiled
def mark_threats(board: Struct, color: int, marks: Array, history: Array, length: int) -> None:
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
def _makes_straight_four(board: Struct, cell: int, color: int) -> bool:
    found = False
    for direction in range(board.rules.directions):
        before, after, straight = completions(board, cell, board.step[direction], color)
        found |= straight and not floats(board, before) and not floats(board, after)
    return found


@compiled
def _wins_with_captures(board: Struct, cell: int, color: int, history: Array, length: int) -> bool:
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
