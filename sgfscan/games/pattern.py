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
