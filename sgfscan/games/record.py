"""A game as the kernels take it, whatever format it came in."""

import hashlib
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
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
from sgfscan.games.symmetries import board_images

# Of any shape and type, structs included.
Array = npt.NDArray[Any]


class PlacedStone(NamedTuple):
    """A stone that was played or set up."""

    color: int
    row: int
    column: int
    is_move: bool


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

    @property
    def game_type(self) -> str:
        return "go" if self.rules is None else "inarow"


# A hash of a game's size, setup and main line that turning or mirroring the board leaves alone.

Steps = npt.NDArray[np.uint16]
SIGNATURE_BYTES = 16


# By a step's high byte: `m` for a move, `-` for a node that is no position, and `s` for setup.
_KINDS = bytes(
    ord("m" if byte << 8 & IS_MOVE else "-" if byte == BLANK_NODE >> 8 else "s")
    for byte in range(256)
)
_RUNS = re.compile(rb"(m+)|s[s-]*")


def signature(record: Record) -> str:
    """A hash that is the same for a game and for its turned or mirrored copies."""
    size = record.height, record.width
    steps = record.tree.steps[: record.tree.main_line_steps]
    written = steps.astype("<u2", copy=False).tobytes()
    runs = []
    for run in _RUNS.finditer(written[1::2].translate(_KINDS)):
        start, end = run.span()
        if run[1]:
            # Wrapping drops `ENDS_NODE`, the top bit.
            runs.append(step_images(*size).take(steps[start:end], axis=0, mode="wrap"))
        else:
            runs.append(_setup_images(written[2 * start : 2 * end], size, on_empty_board=not runs))
    least = b""
    if runs:
        images = runs[0] if len(runs) == 1 else np.concatenate(runs, dtype="<u2")
        least = min(map(np.ndarray.tobytes, images.T.copy()))
    return hashlib.blake2b(bytes(size) + least, digest_size=SIGNATURE_BYTES).hexdigest()


@lru_cache(maxsize=32)
def _setup_images(setup: bytes, size: tuple[int, int], on_empty_board: bool) -> Steps:
    """Only the net effect counts, not the points' order. Cached, since handicaps recur."""
    steps = (np.frombuffer(setup, "<u2") & (ENDS_NODE - 1)).tolist()
    last = {step & POINT_MASK: step for step in steps}
    last.pop(NOWHERE, None)
    kept = [step for step in last.values() if step >> COLOR_SHIFT or not on_empty_board]
    return np.sort(step_images(*size)[kept], axis=0)


@lru_cache(maxsize=16)
def step_images(height: int, width: int) -> Steps:
    """For every step, its image under each of the board's symmetries."""
    points = np.add.outer(np.arange(height) << ROW_SHIFT, np.arange(width))
    images = board_images(points)
    steps = np.arange(ENDS_NODE)
    # What is not a point of the board stays as it is.
    moved = np.repeat(np.arange(POINT_MASK + 1)[:, None], len(images), axis=1)
    moved[points] = np.stack(images, axis=-1)
    table: Steps = ((steps & ~POINT_MASK)[:, None] | moved[steps & POINT_MASK]).astype("<u2")
    return table
