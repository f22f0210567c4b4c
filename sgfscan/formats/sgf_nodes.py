"""Turn parsed SGF nodes into steps: the moves and setup that make the positions."""

import re
import string
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

import numpy as np
import numpy.typing as npt

from sgfscan.formats.sgf_grammar import Node
from sgfscan.games.limits import MAX_GAME_STEPS
from sgfscan.games.problems import Problem, UnusableRecord, add_capped, excerpt
from sgfscan.games.record import Tree
from sgfscan.games.steps import (
    BLACK,
    BLANK_NODE,
    EMPTY,
    ENDS_NODE,
    NOWHERE,
    WHITE,
    move_step,
    point,
    setup_step,
)

SETUP_PROPERTIES = {"AE": EMPTY, "AB": BLACK, "AW": WHITE}
MOVE_PROPERTIES = {"B": BLACK, "W": WHITE}
BOARD_PROPERTIES = frozenset(SETUP_PROPERTIES | MOVE_PROPERTIES)
NUMBERED_POINTS = re.compile(rb"(?:[a-z][0-9]{1,2})+")
# Little Golem writes these where a move would stand.
_NOT_MOVES = (b"resign", b"draw", b"swap")
_Line = tuple[npt.NDArray[np.uint16], tuple[Problem, ...]]


@lru_cache(maxsize=64)
def _points(height: int, width: int) -> dict[bytes, tuple[int, int]]:
    letters = string.ascii_letters
    return {
        (letters[column] + letters[row]).encode(): (row, column)
        for row in range(height)
        for column in range(width)
    }


@lru_cache(maxsize=64)
def _whole_node_moves(height: int, width: int, color: int) -> dict[bytes, int]:
    """The step for each well-formed move that is all that its node does."""
    where = {name: point(*cell) for name, cell in _points(height, width).items()}
    where[b""] = NOWHERE
    if height <= 19 and width <= 19:
        where[b"tt"] = NOWHERE
    return {name: move_step(color, place) | ENDS_NODE for name, place in where.items()}


def line_steps(nodes: list[Node], height: int, width: int, five_in_a_row: bool) -> _Line:
    """The steps of a game's first few nodes, which do not branch, and their problems."""
    on_board = tuple(
        tuple([(name, *node[name]) for name in BOARD_PROPERTIES.intersection(node)])
        for node in nodes
    )
    return _remembered_line(on_board, height, width, five_in_a_row)


# An archive's games start in a few ways only: with an empty board, or with a handicap.
@lru_cache(maxsize=8)
def _remembered_line(
    on_board: tuple[Any, ...], height: int, width: int, five_in_a_row: bool
) -> _Line:
    nodes = [{name: values for name, *values in node} for node in on_board]
    builder = TreeBuilder(height, width, five_in_a_row)
    return builder.build([(-1, nodes)]).steps, tuple(builder.problems)


class TreeBuilder:
    def __init__(self, height: int, width: int, five_in_a_row: bool) -> None:
        self.problems: list[Problem] = []
        self._height, self._width, self._five_in_a_row = height, width, five_in_a_row
        self._moves = {color: _whole_node_moves(height, width, color) for color in (BLACK, WHITE)}
        self._steps: list[int] = []

    def build(self, sequences: Iterable[tuple[int, list[Node]]]) -> Tree:
        branches: dict[int, int] = {}
        count = main_line_nodes = main_line_steps = 0
        for parent, nodes in sequences:
            if parent != count - 1:
                branches[count] = parent
            self._add_nodes(nodes, count)
            count += len(nodes)
            if not branches:
                main_line_nodes, main_line_steps = count, len(self._steps)
        steps = np.array(self._steps, np.uint16)
        return Tree(steps, count, main_line_nodes, main_line_steps, branches)

    def _add_nodes(self, nodes: list[Node], first_number: int) -> None:
        # Nearly every node is a lone move or leaves the board alone, so those get short paths.
        black, white, steps = self._moves[BLACK], self._moves[WHITE], self._steps
        for number, node in enumerate(nodes, first_number):
            if BOARD_PROPERTIES.isdisjoint(node):
                steps.append(BLANK_NODE)
                continue
            if len(node) == 1 or len(node.keys() & BOARD_PROPERTIES) == 1:
                try:
                    if "B" in node:
                        (value,) = node["B"]
                        steps.append(black[value])
                    else:
                        (value,) = node["W"]
                        steps.append(white[value])
                    continue
                except (KeyError, ValueError):
                    pass
            self._add_node(node, number)

    def _add_node(self, node: Node, number: int) -> None:
        steps, start = self._steps, len(self._steps)
        for name, color in SETUP_PROPERTIES.items():
            for value in node.get(name, ()):
                steps += [setup_step(color, place) for place in self._area(name, value, number)]
                if len(steps) > MAX_GAME_STEPS:
                    message = f"the game writes over {MAX_GAME_STEPS:,} points; skipped"
                    raise UnusableRecord("too_large", message)
        for name, color in MOVE_PROPERTIES.items():
            values = dict.fromkeys(value.strip() for value in node.get(name, ()))
            if len(values) > 1 and not self._five_in_a_row:
                self._warn(f"{name} has {len(values)} moves in one node; all were played", number)
            for value in values:
                steps += [move_step(color, place) for place in self._stones(name, value, number)]
        if len(steps) == start:
            steps.append(BLANK_NODE)
        steps[-1] |= ENDS_NODE

    def _area(self, name: str, value: bytes, number: int) -> list[int]:
        """The points of one setup value, which may be a rectangle."""
        points = _points(self._height, self._width)
        written = b"".join(value.split())
        corners = [points.get(corner) for corner in written.split(b":")]
        first, last = corners[0], corners[-1]
        if first is None or last is None or len(corners) > 2:
            if written:
                self._warn(f"{name} at {self._no_point(value)}; left out", number)
            return [NOWHERE]
        (top, bottom), (left, right) = (sorted(pair) for pair in zip(first, last, strict=True))
        return [point(r, c) for r in range(top, bottom + 1) for c in range(left, right + 1)]

    def _stones(self, name: str, value: bytes, number: int) -> list[int]:
        """The points of one move value. Only five-in-a-row games put down several at once."""
        written = b"".join(value.split())
        if (step := self._moves[BLACK].get(written)) is not None:
            return [step & NOWHERE]
        if written.lower() == b"pass":
            return [NOWHERE]
        if self._five_in_a_row:
            if written.lower() in _NOT_MOVES:
                return []
            if places := self._several_stones(written):
                return places
        self._warn(f"{name} at {self._no_point(value)}; counted as a pass", number)
        return [NOWHERE]

    def _several_stones(self, written: bytes) -> list[int] | None:
        if NUMBERED_POINTS.fullmatch(written):
            pairs = re.findall(rb"([a-z])([0-9]+)", written)
            cells = [(self._height - int(row), letter[0] - ord("a")) for letter, row in pairs]
        else:
            points = _points(self._height, self._width)
            cells = [points.get(written[i : i + 2], (-1, -1)) for i in range(0, len(written), 2)]
        on_board = all(0 <= r < self._height and 0 <= c < self._width for r, c in cells)
        return [point(*cell) for cell in cells] if on_board else None

    def _no_point(self, value: bytes) -> str:
        return f"{excerpt(value)}, which is no point of a {self._width}x{self._height} board"

    def _warn(self, message: str, number: int) -> None:
        add_capped(self.problems, Problem("bad_point", message, number))
