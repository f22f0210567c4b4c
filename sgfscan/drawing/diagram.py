"""A board with marks on it: what the terminal and SVG both draw."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum
from typing import NamedTuple

import numpy as np

from sgfscan.games.record import Array
from sgfscan.games.rulesets import RuleSet

Cell = tuple[int, int]

# A crop leaves this many lines around what it must hold, and is at least so many lines wide.
_CROP_MARGIN, _LEAST_CROP = 2, 9


class Mark(Enum):
    """Each value is the mark's entry in a legend."""

    ATARI = "in atari"
    NO_LIBERTIES = "no liberties"
    GROUP = "selected group"
    LIBERTY = "its liberties"
    CAPTURED = "captured"
    WINNING_LINE = "winning line"
    BLACK_WINS = "Black wins here"
    WHITE_WINS = "White wins here"
    STRAIGHT_FOUR = "makes a straight four"
    FORBIDDEN = "forbidden"
    BLACK_WINS_FORBIDDEN = "Black wins here, and White may not block"
    WHITE_WINS_FORBIDDEN = "White wins here, and Black may not block"
    ANYTHING = "anything"
    BLACK_OR_EMPTY = "black or empty"
    WHITE_OR_EMPTY = "white or empty"


class Area(NamedTuple):
    rows: range
    columns: range

    def holds(self, cell: Sequence[int]) -> bool:
        return cell[0] in self.rows and cell[1] in self.columns


@dataclass
class Diagram:
    """A board and all that is to be drawn on and below it."""

    # The 0/1/2 matrix.
    board: Array
    game_type: str = "go"
    last_move: Cell | None = None
    marks: dict[Cell, Mark] = field(default_factory=dict)
    title: str = ""
    # Facts that the marks alone cannot show.
    captions: list[str] = field(default_factory=list)
    # Letters or move numbers. A label takes the place of a mark on its point.
    labels: dict[Cell, str] = field(default_factory=dict)
    # Labelled points that must catch the eye, such as a problem's answers.
    stressed: Sequence[Cell] = ()
    cropped_to: Area | None = None
    # A pattern may lie anywhere, so it has no coordinates or star points.
    is_pattern: bool = False
    # Five-in-a-row only.
    rules: RuleSet | None = None

    @property
    def area(self) -> Area:
        """The points that are drawn."""
        return self.cropped_to or Area(*map(range, self.board.shape))

    def crop(self, cells: Iterable[Sequence[int]]) -> None:
        """Draw only the part of the board around these points. With none, draw all of it."""
        area = area_around(cells, *self.board.shape)
        self.cropped_to = None if tuple(map(len, area)) == self.board.shape else area

    def take_in(self, cells: Sequence[Cell]) -> None:
        """Widen the crop to hold these points and their neighbours."""
        widened = []
        for shown, lines, size in zip(
            self.area, np.transpose(cells), self.board.shape, strict=True
        ):
            start, stop = min(shown.start, lines.min() - 1), max(shown.stop, lines.max() + 2)
            widened.append(range(0 if start <= 1 else start, size if stop >= size - 1 else stop))
        self.cropped_to = None if tuple(map(len, widened)) == self.board.shape else Area(*widened)

    def widen_until_same(self, read: Callable[[Array], object], answer: object) -> None:
        """Widen the crop until `read` gives `answer` from the stones that are shown alone."""
        while area := self.cropped_to:
            shown = np.zeros_like(self.board)
            shown[np.ix_(*area)] = self.board[np.ix_(*area)]
            if read(shown) == answer:
                break
            self.crop([(area.rows[end], area.columns[end]) for end in (0, -1)])

    def shown_marks(self) -> dict[Cell, Mark]:
        area = self.area
        return {c: m for c, m in self.marks.items() if area.holds(c) and c not in self.labels}

    def shown_last_move(self) -> Cell | None:
        return self.last_move if self.last_move and self.area.holds(self.last_move) else None

    def legend(self) -> list[Mark]:
        shown = self.shown_marks().values()
        return [mark for mark in Mark if mark in shown]


def area_around(cells: Iterable[Sequence[int]], height: int, width: int) -> Area:
    points = list(cells)
    if not points:
        return Area(range(height), range(width))
    rows, columns = zip(*points, strict=True)
    return Area(_lines_around(rows, height), _lines_around(columns, width))


def _lines_around(lines: Sequence[int], size: int) -> range:
    start, end = int(min(lines)) - _CROP_MARGIN, int(max(lines)) + 1 + _CROP_MARGIN
    lacking = max(_LEAST_CROP - (end - start), 0)
    start, end = start - lacking // 2, end + (lacking + 1) // 2
    start, end = min(start, size - _LEAST_CROP), max(end, _LEAST_CROP)
    # An edge that is near decides fights, so it is taken in.
    return range(0 if start <= 1 else start, size if end >= size - 1 else end)


def pattern_diagram(
    rows: Sequence[str], edges: Collection[str], labels: Mapping[Cell, str]
) -> Diagram:
    """`rows` are made of `XO.?xo`, and `edges` are among top, bottom, left and right."""
    # The board goes on, unseen, for one line past each side that is not an edge.
    top, bottom, left, right = (int(s not in edges) for s in ("top", "bottom", "left", "right"))
    height, width = len(rows), len(rows[0])
    board = np.zeros((top + height + bottom, left + width + right), np.int8)
    area = Area(range(top, top + height), range(left, left + width))
    diagram = Diagram(board, cropped_to=area, is_pattern=True)
    wildcards = {"?": Mark.ANYTHING, "x": Mark.BLACK_OR_EMPTY, "o": Mark.WHITE_OR_EMPTY}
    for row, symbols in enumerate(rows, top):
        for column, symbol in enumerate(symbols, left):
            board[row, column] = {"X": 1, "O": 2}.get(symbol, 0)
            if symbol in wildcards:
                diagram.marks[row, column] = wildcards[symbol]
    diagram.labels = {(top + row, left + column): text for (row, column), text in labels.items()}
    return diagram


def star_points(height: int, width: int) -> list[Cell]:
    """The points that a board of this size marks with a dot."""

    def lines(size: int) -> list[int]:
        edge = 3 if size >= 12 else 2
        middle = [size // 2] if size % 2 and size >= 15 else []
        return [edge, *middle, size - 1 - edge] if size >= 8 else []

    centre = (
        [(height // 2, width // 2)] if height % 2 and width % 2 and min(height, width) >= 9 else []
    )
    return sorted({*((row, column) for row in lines(height) for column in lines(width)), *centre})
