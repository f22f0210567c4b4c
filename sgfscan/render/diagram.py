"""A board with marks on it: what the terminal and SVG both draw."""

from dataclasses import dataclass, field
from enum import Enum
from typing import Any

Cell = tuple[int, int]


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


@dataclass
class Diagram:
    # The 0/1/2 matrix.
    board: Any
    game_type: str = "go"
    last_move: Cell | None = None
    marks: dict[Cell, Mark] = field(default_factory=dict)
    title: str = ""
    # Facts that the marks alone cannot show.
    captions: list[str] = field(default_factory=list)

    def legend(self) -> list[Mark]:
        return [mark for mark in Mark if mark in self.marks.values()]


def star_points(height: int, width: int) -> list[Cell]:
    def lines(size: int) -> list[int]:
        edge = 3 if size >= 12 else 2
        middle = [size // 2] if size % 2 and size >= 15 else []
        return [edge, *middle, size - 1 - edge] if size >= 8 else []

    centre = (
        [(height // 2, width // 2)] if height % 2 and width % 2 and min(height, width) >= 9 else []
    )
    return sorted({*((row, column) for row in lines(height) for column in lines(width)), *centre})
