"""A pattern of stones, and its sixteen forms: eight orientations, each in both colourings."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import compress
from typing import NamedTuple, Self

import numpy as np

from sgfscan.games.record import Array
from sgfscan.games.steps import BLACK, EMPTY, WHITE
from sgfscan.games.symmetries import SYMMETRY_COUNT, turned

# Symmetries 0 to 3 turn the pattern clockwise by that many quarters. 4 to 7 first mirror it left
# to right, and then turn it in the same way.

# What each symbol allows on its point.
ALLOWS = {
    ".": (EMPTY,),
    "X": (BLACK,),
    "O": (WHITE,),
    "x": (BLACK, EMPTY),
    "o": (WHITE, EMPTY),
    "?": (EMPTY, BLACK, WHITE),
}
# Clockwise.
EDGES = ("top", "right", "bottom", "left")

_OTHER_COLOR = str.maketrans("XOxo", "OXox")
_MIRRORED = {"left": "right", "right": "left"}


class Skeleton(NamedTuple):
    """A pattern's stones and edges, measured from its anchor. Empty points do not count."""

    stones: frozenset[tuple[int, int, str]]
    # Each edge, with its distance.
    edges: frozenset[tuple[str, int]]


@dataclass(frozen=True)
class Pattern:
    """Rows of symbols, and the sides on which they meet the board's edge."""

    # One symbol of `ALLOWS` for each point.
    rows: tuple[str, ...]
    edges: frozenset[str] = frozenset()

    @classmethod
    def of_board(
        cls, matrix: Array, rows: range | None = None, columns: range | None = None
    ) -> Self:
        """The whole board, or a part of it with those of its edges that the part reaches."""
        height, width = matrix.shape
        rows, columns = rows or range(height), columns or range(width)
        reached = 0 in rows, width - 1 in columns, height - 1 in rows, 0 in columns
        return cls(
            tuple("".join(".XO"[point] for point in row) for row in matrix[np.ix_(rows, columns)]),
            frozenset(compress(EDGES, reached)),
        )

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.rows), len(self.rows[0])

    @property
    def is_in_corner(self) -> bool:
        return bool(self.edges & {"top", "bottom"} and self.edges & {"left", "right"})

    @property
    def anchor(self) -> tuple[int, int]:
        """The first stone, or else a corner: a point that does not move if the area grows."""
        if stones := self._stones():
            return stones[0][:2]
        height, width = self.shape
        return (0 if "top" in self.edges else height - 1), (
            0 if "left" in self.edges else width - 1
        )

    @property
    def skeleton(self) -> Skeleton:
        """With no stone and no corner to go by, all its points are in it."""
        (height, width), (top, left) = self.shape, self.anchor
        points = self._stones() or ([] if self.is_in_corner else self._points())
        distances = dict(zip(EDGES, (top, width - 1 - left, height - 1 - top, left), strict=True))
        return Skeleton(
            frozenset((row - top, column - left, symbol) for row, column, symbol in points),
            frozenset((edge, distances[edge]) for edge in self.edges),
        )

    def _points(self) -> list[tuple[int, int, str]]:
        return [(r, c, symbol) for r, row in enumerate(self.rows) for c, symbol in enumerate(row)]

    def _stones(self) -> list[tuple[int, int, str]]:
        return [point for point in self._points() if point[2] in "XOxo"]

    def forms(self, fixed_color: bool) -> Iterator["Form"]:
        """Some may look the same. Those in the pattern's own colours come first."""
        numbers = np.arange(len(self.rows) * len(self.rows[0])).reshape(self.shape)
        for swapped in (False,) if fixed_color else (False, True):
            symbols = "".join(self.rows).translate(_OTHER_COLOR if swapped else {})
            for symmetry in range(SYMMETRY_COUNT):
                mirrored, quarters = divmod(symmetry, 4)
                origins = turned(numbers, symmetry)
                rows = tuple("".join(symbols[n] for n in row) for row in origins.tolist())
                edges = (_MIRRORED.get(edge, edge) if mirrored else edge for edge in self.edges)
                now_edges = frozenset(EDGES[(EDGES.index(edge) + quarters) % 4] for edge in edges)
                yield Form(Pattern(rows, now_edges), symmetry, swapped, origins)


class Form(NamedTuple):
    """A pattern as it lies on a board."""

    looks: Pattern
    symmetry: int
    swapped: bool
    # For each point of `looks`: which point of the original it is, counted row by row.
    origins: Array
