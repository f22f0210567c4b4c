"""Fives, fours and threes, read from a whole line at once.

A window is five points in a row that a colour could still fill to win. A set of windows is a
number with a bit at the first point of each.
"""

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from sgfscan.games.steps import BLACK, EMPTY, WHITE
from sgfscan.inarow.board import CELLS
from sgfscan.inarow.rules import breaks_a_ban
from sgfscan.inarow.search_state import SearchState
from sgfscan.kernels.compiler import compiled, inlined, wide

KEYS = np.random.default_rng(0).integers(1, 2**62, (3, CELLS))
# A shape counts the directions in which a stone makes each of these, in four bits each.
TWO, OPEN_TWO, THREE, OPEN_THREE, FOUR, OPEN_FOUR = (1 << 4 * kind for kind in range(6))
NO_FOUR = -1


@inlined
def toggle(search: SearchState, cell: int, color: int) -> None:
    """Put a stone on an empty cell, or take it off again."""
    search.board.color[cell] ^= color
    search.hash ^= KEYS[color, cell]
    for direction in range(4):
        line = search.grid.line[cell, direction]
        search.stones[color, line] ^= 1 << search.grid.bit[cell, direction]


@inlined
def windows(search: SearchState, line: int, color: int) -> tuple[int, int, int, int]:
    """The windows with at least one, two, three and four stones. Caro's ends are left aside."""
    own = search.stones[color, line]
    free = search.grid.inside[line] & ~search.stones[BLACK + WHITE - color, line]
    alive = free & free >> 1 & free >> 2 & free >> 3 & free >> 4
    if not search.board.rules.overline_wins[color]:
        alive &= ~(own << 1 | own >> 5)
    # Two full adders count the stones of all windows together.
    a, b, c, d, e = own, own >> 1, own >> 2, own >> 3, own >> 4
    odd = a ^ b ^ c
    pair, second_pair = a & b | c & (a ^ b), d & e | odd & (d ^ e)
    odd ^= d ^ e
    two, four = alive & (pair | second_pair), alive & pair & second_pair
    return two | alive & odd, two, four | two & odd, four


@inlined
def holds_three(search: SearchState, line: int, color: int) -> bool:
    """Whether the whole line has three stones or more, which is quicker to tell than windows."""
    rest = search.stones[color, line] & (search.stones[color, line] - 1)
    return bool(rest & (rest - 1))


@inlined
def gaps(search: SearchState, line: int, color: int, starts: int) -> int:
    """The empty points of these windows."""
    points = starts | starts << 1 | starts << 2 | starts << 3 | starts << 4
    empty: int = points & ~search.stones[color, line]
    return empty


@inlined
def first_cell(search: SearchState, line: int, points: int) -> int:
    cell: int = search.grid.origin[line] + trailing_zeros(points) * search.grid.step[line]
    return cell


@inlined
def winning_points(search: SearchState, line: int, color: int) -> int:
    starts, rules = windows(search, line, color)[3], search.board.rules
    if starts and rules.voiding_ends:
        own, others = search.stones[color, line], search.stones[BLACK + WHITE - color, line]
        before, after = others << 1, others >> 5
        blocked = before & after if rules.voiding_ends == 2 else before | after
        # Where six stones win at all, they win even when blocked.
        starts &= ~blocked | own << 1 | own >> 5
    return gaps(search, line, color, starts)


@compiled
def has_four(search: SearchState, cell: int, color: int) -> bool:
    """Whether `color` has a winning point on a line through `cell`."""
    points = 0
    for direction in range(4):
        points |= winning_points(search, search.grid.line[cell, direction], color)
    return points != 0


@compiled
def shape_at(search: SearchState, cell: int, color: int) -> int:
    """What a stone on this empty cell would make. "Open" means in two neighbouring windows."""
    shape = 0
    for direction in range(4):
        one, two, three, _ = windows(search, search.grid.line[cell, direction], color)
        here = 31 << search.grid.bit[cell, direction] >> 4
        one, two, three = one & here, two & here, three & here
        if three:
            shape += OPEN_FOUR if three & (three - 1) else FOUR
        elif two:
            shape += OPEN_THREE if two & two >> 1 else THREE
        elif one:
            shape += OPEN_TWO if one & one >> 1 else TWO
    return shape


@inlined
def count(shape: int, kind: int) -> int:
    return shape // kind & 15


@compiled
def is_allowed(search: SearchState, cell: int, color: int) -> bool:
    if not search.board.rules.has_bans[color]:
        return True
    shape = shape_at(search, cell, color)
    two_threes = count(shape, OPEN_THREE) > 1 or search.board.rules.voiding_ends > 0
    suspect = two_threes or shape >= 2 * FOUR
    for direction in range(4):
        # An overline has the cell among five stones in a row, at the least.
        bit = search.grid.bit[cell, direction]
        own = search.stones[color, search.grid.line[cell, direction]] | 1 << bit
        suspect |= own & own >> 1 & own >> 2 & own >> 3 & own >> 4 != 0
    if not suspect:
        return True
    allowed = not breaks_a_ban(search.board, wide(cell), wide(color))
    if color == search.attacker:
        search.ban_mattered |= allowed and two_threes
    else:
        search.ban_mattered |= not allowed
    return allowed


@compiled
def list_blocks(search: SearchState, cell: int, color: int, top: int) -> int:
    """List the allowed moves that leave `color` no winning point on the lines through `cell`.

    Returns how many there are, from `search.cells[top]` on, or `NO_FOUR` if there is no such point.
    """
    blocker, point, step, several = BLACK + WHITE - color, 0, 0, False
    for direction in range(4):
        line = search.grid.line[cell, direction]
        points = winning_points(search, line, color)
        if points:
            found = first_cell(search, line, points)
            several |= points & (points - 1) != 0 or (point != 0 and point != found)
            point, step = found, search.grid.step[line]
    if not point:
        return NO_FOUR
    if not search.board.rules.voiding_ends:
        search.cells[top] = point
        return 0 if several or not is_allowed(search, point, blocker) else 1
    # Under Caro's rule a stone at an end of the five may do as well.
    total = 0
    for block in range(point - 5 * step, point + 6 * step, step):
        on_board = search.board.first_cell <= block < search.board.end_cell
        if on_board and search.board.color[block] == EMPTY:
            toggle(search, block, blocker)
            stops = not has_four(search, cell, color)
            toggle(search, block, blocker)
            if stops and is_allowed(search, block, blocker):
                search.cells[top + total] = block
                total += 1
    return total


@compiled
def mark_points(search: SearchState, line: int, points: int) -> None:
    while points:
        search.marks[first_cell(search, line, points)] = search.mark
        points &= points - 1


@compiled
def insert(search: SearchState, top: int, length: int, cell: int, score: int) -> None:
    """Add a cell to the list at `top`, which stays in order of falling score."""
    place = top + length
    while place > top and search.scores[place - 1] < score:
        search.cells[place] = search.cells[place - 1]
        search.scores[place] = search.scores[place - 1]
        place -= 1
    search.cells[place], search.scores[place] = cell, score
