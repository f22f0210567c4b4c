"""What a request says of the board and the filters: the state in the page's address."""

import re
from collections.abc import Mapping
from string import ascii_letters

import numpy as np

from sgfscan.drawing.diagram import Area
from sgfscan.errors import InputError
from sgfscan.games.limits import MAX_BOARD_SIDE
from sgfscan.games.pattern import Pattern
from sgfscan.games.points import sgf_point
from sgfscan.games.steps import BLACK, EMPTY, WHITE
from sgfscan.games.text import visible
from sgfscan.go.plain import play
from sgfscan.liberties import Cell

Arguments = Mapping[str, str]

FILTERS = ("player", "rank", "years", "size", "handicap")
_FLAG = re.compile(f"^--({'|'.join(FILTERS)})")
_MOST_STEPS = 500
_LONGEST_FILTER = 200
# A step is a letter and a point as SGF writes it, or `--` for a pass. B and W play a move, and P
# one for whoever's turn it is. The small letters place a stone, or make a point empty.
_STEP = re.compile(r"([PBW](?:[a-zA-Z]{2}|--)|[bwe][a-zA-Z]{2})")
_COLORS = {"B": BLACK, "W": WHITE, "b": BLACK, "w": WHITE, "e": EMPTY}


def filters_of(arguments: Arguments) -> dict[str, str]:
    given = {name: arguments[name].strip() for name in FILTERS if arguments.get(name, "").strip()}
    if any(len(text) > _LONGEST_FILTER for text in given.values()):
        raise InputError(f"a filter may have at most {_LONGEST_FILTER} characters")
    return given


def in_page_words(message: str) -> str:
    """A message about a flag, for a page on which that is a field."""
    return visible(_FLAG.sub(lambda flag: f"The filter “{flag[1].capitalize()}”", message))


def number_of(arguments: Arguments, name: str) -> int:
    """0 if it is not given."""
    if not re.fullmatch(r"[0-9]{1,9}", text := arguments.get(name) or "0"):
        raise InputError(f"{name} is not a whole number")
    return int(text)


class BoardState:
    """The board after a request's `steps`, and the `area` of it that is searched."""

    def __init__(self, arguments: Arguments, size: tuple[int, int]) -> None:
        if not all(1 <= side <= MAX_BOARD_SIDE for side in size):
            raise InputError(f"a board has from 1 to {MAX_BOARD_SIDE} lines")
        self.matrix, self.to_move = np.zeros(size, np.int8), BLACK
        self.last_move: Cell | None = None
        self.fixed_color = bool(arguments.get("fixed"))
        written = arguments.get("steps", "")
        steps = _STEP.findall(written)
        if "".join(steps) != written or len(steps) > _MOST_STEPS:
            raise InputError(f"the address does not hold a list of at most {_MOST_STEPS} moves")
        corners = arguments.get("area", "")
        wants_corner = corners == "corner"
        corners = "" if wants_corner else corners
        if not re.fullmatch("(?:[a-zA-Z]{4})?", corners):
            raise InputError("the area in the address is not two points")
        points = [*(step[1:] for step in steps), corners[:2], corners[2:]]
        # A filter can change the board's size under a position.
        self.was_cleared = any(
            row >= size[0] or column >= size[1] for row, column in filter(None, map(_cell, points))
        )
        if self.was_cleared:
            steps, corners = [], ""
        # Without those that changed nothing, such as a move on a stone.
        self.steps = "".join(filter(self._carry_out, steps))
        self.corners = corners = self.busiest_corner() if wants_corner else corners

        self.area = Area(*map(range, size))
        if (first := _cell(corners[:2])) and (last := _cell(corners[2:])):
            lines = zip(first, last, strict=True)
            self.area = Area(*(range(min(ends), max(ends) + 1) for ends in lines))
        self.pattern = Pattern.of_board(self.matrix, *self.area)

    @property
    def is_everywhere(self) -> bool:
        """An empty area that is in no corner lies all over every board."""
        return not self.pattern.is_in_corner and not self.matrix[np.ix_(*self.area)].any()

    @property
    def is_whole_board(self) -> bool:
        return self.pattern.shape == self.matrix.shape

    def busiest_corner(self) -> str:
        """As `corners`: the one with the last move, or else with the most stones."""
        height, width = self.matrix.shape
        tall, wide = max((height - 1) // 2, 1), max((width - 1) // 2, 1)
        areas = [
            Area(rows, columns)
            for rows in (range(tall), range(height - tall, height))
            for columns in (range(width - wide, width), range(wide))
        ]

        def weight(area: Area) -> tuple[bool, int]:
            has_last_move = bool(self.last_move and area.holds(self.last_move))
            return has_last_move, int(np.count_nonzero(self.matrix[np.ix_(*area)]))

        rows, columns = max(areas, key=weight)
        return "".join(sgf_point(rows[end], columns[end]).decode() for end in (0, -1))

    def idle_points(self) -> dict[str, list[int]]:
        """By a step's letter, the points on which it would change nothing."""
        empty = np.pad(self.matrix == EMPTY, 1)
        has_room = empty[:-2, 1:-1] | empty[2:, 1:-1] | empty[1:-1, :-2] | empty[1:-1, 2:]
        is_barred = self.matrix != EMPTY
        for row, column in np.argwhere(~is_barred & ~has_room).tolist():
            after = play(self.matrix.tolist(), (row, column), self.to_move)
            is_barred[row, column] = after[row][column] == EMPTY
        masks = {"P": is_barred} | {letter: self.matrix == _COLORS[letter] for letter in "bwe"}
        return {letter: np.flatnonzero(mask).tolist() for letter, mask in masks.items()}

    def _carry_out(self, step: str) -> bool:
        """A ko may be taken back at once, since the threats may lie outside the area."""
        color, cell = _COLORS.get(step[0], self.to_move), _cell(step[1:])
        if cell and step[0].islower():
            is_new = bool(self.matrix[cell] != color)
            self.matrix[cell], self.last_move = color, None
            return is_new
        if cell:
            after = np.array(play(self.matrix.tolist(), cell, color), np.int8)
            if self.matrix[cell] or not after[cell]:
                return False
            self.matrix = after
        self.to_move, self.last_move = BLACK + WHITE - color, cell
        return True


def _cell(letters: str) -> Cell | None:
    if not letters.isalpha():
        return None
    return ascii_letters.index(letters[1]), ascii_letters.index(letters[0])
