"""Ruling placements out before a game is replayed, from where and when its stones were put down.

A placement needs each of its stones to have been put down. It is over for good once a wrong stone
stands in it that nothing can capture, because a point beside that stone is never played. So most
games need no replay, and a corner pattern needs only the opening.
"""

from typing import Annotated

import numpy as np

from sgfscan.games.limits import MAX_BOARD_SIDE
from sgfscan.games.record import Array
from sgfscan.games.steps import (
    BLACK,
    COLOR_SHIFT,
    COORDINATE_MASK,
    IS_MOVE,
    POINT_MASK,
    ROW_SHIFT,
    WHITE,
)
from sgfscan.go.patterns import PlacedForm, Placements
from sgfscan.kernels.compiler import compiled, inlined
from sgfscan.kernels.structs import Int64, Struct

_ROWS = COORDINATE_MASK + 1
_MOST_PLACEMENTS = 16 * MAX_BOARD_SIDE**2


class Sieve(Struct):
    """Where a game's stones were put down, and the placements that this leaves possible."""

    # By colour and point: the first step that puts such a stone there.
    first_put: Annotated[Array, np.int32, IS_MOVE]
    last_put: Annotated[Array, np.int32, POINT_MASK + 1]  # By point: the last step that names it.
    # By colour and row: a bit for each column that ever has such a stone.
    ever: Annotated[Array, np.int64, 4 * _ROWS]
    # By row: a bit for each point that has a stone at some time, and stays as its last step leaves
    # it.
    settled: Annotated[Array, np.int64, _ROWS]
    count: Int64  # How many placements are left.
    form: Annotated[Array, np.int64, _MOST_PLACEMENTS]  # For each placement: its form.
    top: Annotated[Array, np.int64, _MOST_PLACEMENTS]  # For each placement: its top row.
    left: Annotated[Array, np.int64, _MOST_PLACEMENTS]  # For each placement: its left column.


@compiled
def sift(sieve: Sieve, placements: Placements, steps: Array, height: int, width: int) -> int:
    """List the placements that may match, and return a step after which none does."""
    _survey(sieve, steps, height, width)
    rules = placements.rules
    sieve.count = horizon = 0
    for number in range(len(placements.forms)):
        form = placements.forms[number]
        for top in range(form.first_top, form.end_top):
            lefts = form.lefts[top]
            for index in range(form.first_rule, form.end_stones):
                rule = rules[index]
                lefts &= sieve.ever[rule.stone * _ROWS + top + rule.row] >> rule.column
                if not lefts:
                    break
            left = 0
            while lefts:
                end = _end_of_chance(sieve, form, rules, steps, top, left) if lefts & 1 else 0
                if end:
                    sieve.form[sieve.count] = number
                    sieve.top[sieve.count], sieve.left[sieve.count] = top, left
                    sieve.count += 1
                    horizon = max(horizon, end)
                lefts >>= 1
                left += 1
    return horizon


@inlined
def _survey(sieve: Sieve, steps: Array, height: int, width: int) -> None:
    for row in range(height):
        sieve.ever[BLACK * _ROWS + row] = sieve.ever[WHITE * _ROWS + row] = 0
    for index in range(len(steps)):
        step, from_end = steps[index], len(steps) - 1 - index
        sieve.ever[step >> ROW_SHIFT & 4 * _ROWS - 1] |= 1 << (step & COORDINATE_MASK)
        sieve.last_put[step & POINT_MASK] = index
        sieve.first_put[steps[from_end] & IS_MOVE - 1] = from_end

    whole_row = (1 << width) - 1
    free_above, free = 0, whole_row & ~_ever_taken(sieve, 0)
    for row in range(height):
        free_below = whole_row & ~_ever_taken(sieve, row + 1) if row + 1 < height else 0
        sieve.settled[row] = ~free & (free_above | free_below | free << 1 | free >> 1)
        free_above, free = free, free_below


@inlined
def _ever_taken(sieve: Sieve, row: int) -> int:
    bits: int = sieve.ever[BLACK * _ROWS + row] | sieve.ever[WHITE * _ROWS + row]
    return bits


@inlined
def _end_of_chance(
    sieve: Sieve, form: PlacedForm, rules: Array, steps: Array, top: int, left: int
) -> int:
    """A step by which a placement is spoilt for good; 0 if that is before it has its stones."""
    start, end = -1, len(steps)
    for index in range(form.first_rule, form.end_rule):
        rule = rules[index]
        row, column = top + rule.row, left + rule.column
        point = row << ROW_SHIFT | column
        if rule.stone:
            start = max(start, sieve.first_put[rule.stone << COLOR_SHIFT | point])
        if sieve.settled[row] >> column & 1:
            last = sieve.last_put[point]
            if not rule.allowed >> (steps[last] >> COLOR_SHIFT & 3) & 1:
                end = min(end, last)
        if end <= start:
            return 0
    return max(end, 1)
