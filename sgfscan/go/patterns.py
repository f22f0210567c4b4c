"""Every placement of a pattern on a board of one size."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Annotated, NamedTuple

import numpy as np

from sgfscan.games.limits import MAX_BOARD_SIDE
from sgfscan.games.pattern import ALLOWS, Form
from sgfscan.games.record import Array
from sgfscan.kernels.structs import Int64, Struct


class PointRule(Struct):
    """What a form asks of one point."""

    row: Int64  # From the area's top.
    column: Int64  # From the area's left.
    allowed: Int64  # A bit for each colour that may be there.
    stone: Int64  # The colour that must be there, if there is just one.


class PlacedForm(Struct):
    """One orientation and colouring of a pattern, and where on the board it may lie."""

    number: Int64  # Its place among all the forms of the pattern.
    height: Int64  # Of its area.
    width: Int64  # Of its area.
    first_rule: Int64  # The index of its first rule. Those for stones come first.
    end_stones: Int64  # One past its last rule for a stone.
    end_rule: Int64  # One past its last rule.
    first_top: Int64  # The first row at which its area may start.
    end_top: Int64  # One past the last such row.
    # By top row: a bit for each column at which its area may start.
    lefts: Annotated[Array, np.int64, MAX_BOARD_SIDE]


_Asked = tuple[tuple[int, int, str], ...]


class Placements(NamedTuple):
    """A pattern's forms as rules for the kernel, with the places where each may lie."""

    forms: Array
    rules: Array


def place(forms: Sequence[Form], height: int, width: int) -> Placements:
    """Of placements that ask the same of the same points, only the first is kept."""
    placed = []
    rules: list[tuple[int, int, int, int]] = []
    # For each set of demands: the points at which its own top left corner has been put.
    taken: dict[_Asked, set[tuple[int, int]]] = defaultdict(set)
    for number, form in enumerate(forms):
        (rows, columns), edges = form.looks.shape, form.looks.edges
        asked = [
            (row, column, symbol)
            for row, symbols in enumerate(form.looks.rows)
            for column, symbol in enumerate(symbols)
            if symbol != "?"
        ]
        down, across = asked[0][0], min(column for _, column, _ in asked)
        corners = taken[tuple((r - down, c - across, symbol) for r, c, symbol in asked)]
        lefts = [0] * MAX_BOARD_SIDE
        for top in _starts(height - rows, "top" in edges, "bottom" in edges):
            for left in _starts(width - columns, "left" in edges, "right" in edges):
                if (top + down, left + across) not in corners:
                    corners.add((top + down, left + across))
                    lefts[top] |= 1 << left
        if tops := [top for top, bits in enumerate(lefts) if bits]:
            first = len(rules)
            rules += sorted((_rule(*point) for point in asked), key=lambda rule: not rule[-1])
            end_stones = first + sum(symbol in "XO" for _, _, symbol in asked)
            placed.append(
                (number, rows, columns, first, end_stones, len(rules), tops[0], tops[-1] + 1, lefts)
            )
    return Placements(np.array(placed, PlacedForm.dtype), np.array(rules, PointRule.dtype))


def _starts(spare: int, at_start: bool, at_end: bool) -> list[int]:
    """Where an area may start along one side, if the board has `spare` lines more than it."""
    return [n for n in range(spare + 1) if (n == 0 or not at_start) and (n == spare or not at_end)]


def _rule(row: int, column: int, symbol: str) -> tuple[int, int, int, int]:
    colors = ALLOWS[symbol]
    return row, column, sum(1 << color for color in colors), colors[0] if len(colors) == 1 else 0
