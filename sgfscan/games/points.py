"""Points as people and SGF write them: `3,15`, `Q16` or `pd`."""

import re
from string import ascii_letters
from typing import NamedTuple

from sgfscan.errors import InputError
from sgfscan.games.limits import MAX_BOARD_SIDE

_GO_LETTERS = "ABCDEFGHJKLMNOPQRSTUVWXYZ"
_INAROW_LETTERS = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"


def column_label(column: int, game_type: str = "go") -> str:
    """A, B, ... Z, AA, AB, ... Go leaves out I; five-in-a-row games keep it."""
    letters = _GO_LETTERS if game_type == "go" else _INAROW_LETTERS
    lap, letter = divmod(column, len(letters))
    return (letters[lap - 1] if lap else "") + letters[letter]


def point_label(row: int, column: int, height: int, game_type: str = "go") -> str:
    """The point as a player names it, like `Q16`."""
    return f"{column_label(column, game_type)}{height - row}"


def sgf_point(row: int, column: int) -> bytes:
    """The point's two letters in SGF, with the column first."""
    return (ascii_letters[column] + ascii_letters[row]).encode()


_COLUMNS = {column_label(column): column for column in range(MAX_BOARD_SIDE)}


class TypedPoint(NamedTuple):
    """A point whose row may count from the bottom, and so depends on the board's height."""

    row: int
    column: int
    from_bottom: bool

    def on_board(self, height: int) -> tuple[int, int]:
        return (height - self.row if self.from_bottom else self.row), self.column

    def __str__(self) -> str:
        if self.from_bottom:
            return f"{column_label(self.column)}{self.row}"
        return f"{self.row},{self.column}"


def parse_point(text: str) -> TypedPoint:
    """Read `3,15` or `Q16`. Raises `InputError` for anything else."""
    typed = text.strip().upper()
    if match := re.fullmatch(r"\(?([0-9]{1,2})\s*,\s*([0-9]{1,2})\)?", typed):
        if max(int(match[1]), int(match[2])) < MAX_BOARD_SIDE:
            return TypedPoint(int(match[1]), int(match[2]), from_bottom=False)
    elif (
        (match := re.fullmatch(r"([A-Z]{1,2})([0-9]{1,2})", typed))
        and match[1] in _COLUMNS
        and 1 <= int(match[2]) <= MAX_BOARD_SIDE
    ):
        return TypedPoint(int(match[2]), _COLUMNS[match[1]], from_bottom=True)
    raise InputError(
        f"{text!r} is not a point: write ROW,COLUMN from the top left, like 3,15, "
        "or a Go coordinate like Q16 (there is no column I)"
    )
