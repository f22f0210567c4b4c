"""A game as the kernels take it, whatever format it came in."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import numpy.typing as npt

from sgfscan.games.problems import Problem
from sgfscan.games.rulesets import RuleSet
from sgfscan.games.steps import (
    BLANK_NODE,
    COLOR_SHIFT,
    COORDINATE_MASK,
    ENDS_NODE,
    IS_MOVE,
    NOWHERE,
    POINT_MASK,
    ROW_SHIFT,
)

# Of any shape and type, structs included.
Array = npt.NDArray[Any]


class PlacedStone(NamedTuple):
    """A stone that was played or set up."""

    color: int
    row: int
    column: int
    is_move: bool


class Evaluation(NamedTuple):
    """An engine's opinion of one position. The fields are columns of `evaluations`."""

    black_lead: float
    points_lost: float | None
    best_row: int | None
    best_column: int | None


@dataclass(slots=True)
class Tree:
    """The nodes in file order, as `steps.py` encodes them. The main line comes first."""

    steps: npt.NDArray[np.uint16]
    node_count: int
    main_line_nodes: int
    main_line_steps: int
    # The parent of each node that does not follow the node before it.
    branches: dict[int, int] = field(default_factory=dict)

    def steps_by_node(self) -> list[list[int]]:
        """Each node's steps. A node that is no position has none."""
        steps, ends = self.steps.tolist(), (np.flatnonzero(self.steps >= ENDS_NODE) + 1).tolist()
        nodes = (steps[start:end] for start, end in pairwise([0, *ends]))
        return [[] if node == [BLANK_NODE] else node for node in nodes]

    def line_through(self, node: int) -> list[int]:
        """The nodes from the root, through this one, to the end of its first variation."""
        line = [node]
        while line[-1]:
            line.append(self.branches.get(line[-1], line[-1] - 1))
        line.reverse()
        # In file order, a node's first child comes right after it.
        while (after := line[-1] + 1) < self.node_count and self.branches.get(
            after, line[-1]
        ) == line[-1]:
            line.append(after)
        return line

    def main_line_stones(self) -> Iterator[PlacedStone]:
        """Each stone played or set up, in order. Passes and erasures put down none."""
        for step in map(int, self.steps[: self.main_line_steps]):
            color = step >> COLOR_SHIFT & 3
            if color and step & POINT_MASK != NOWHERE:
                row, column = step >> ROW_SHIFT & COORDINATE_MASK, step & COORDINATE_MASK
                yield PlacedStone(color, row, column, bool(step & IS_MOVE))


@dataclass(slots=True)
class GameInfo:
    """The columns of `games` that come from a record's text."""

    black_player: str | None = None
    white_player: str | None = None
    black_rank: str | None = None
    white_rank: str | None = None
    date: str | None = None
    year: int | None = None
    event: str | None = None
    server: str | None = None
    rules: str | None = None
    komi: float | None = None
    handicap: int | None = None
    result: str | None = None
    winner: int | None = None
    encoding: str | None = None
    properties: str = "{}"
    format: str = "sgf"
    board_id: str | None = None


@dataclass(slots=True, eq=False)
class Record:
    """One game: where it came from, its board's size, its nodes and its game info."""

    source: str
    game: int
    height: int
    width: int
    tree: Tree
    info: GameInfo
    problems: list[Problem]
    # None for Go.
    rules: RuleSet | None = None
    # `--rules` made a five-in-a-row game of a record that says it is Go.
    overridden: bool = False
    # The colour that `PL` puts on move, by node.
    to_move: dict[int, int] = field(default_factory=dict)
    # The row and column that a stored board asks about.
    selected_stone: tuple[int, int] | None = None
    # What `--annotations` asked for: each value with its node and its property's name.
    annotations: list[tuple[int, str, str]] = field(default_factory=list)
    # By node, for drawing. No reader fills it in, and a report does not keep it with the game.
    evaluations: dict[int, Evaluation] = field(default_factory=dict)

    @property
    def game_type(self) -> str:
        return "go" if self.rules is None else "inarow"
