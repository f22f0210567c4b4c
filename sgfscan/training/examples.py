"""The examples of some kept games, from which any can be turned into a batch's arrays."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import numpy.typing as npt
import pyarrow as pa

from sgfscan.games.kept import steps_of
from sgfscan.games.record import Array
from sgfscan.games.steps import (
    COLOR_SHIFT,
    COORDINATE_MASK,
    ENDS_NODE,
    IS_MOVE,
    NOWHERE,
    POINT_MASK,
    ROW_SHIFT,
)
from sgfscan.games.symmetries import board_images
from sgfscan.go.board import Board, Change
from sgfscan.go.cell_sets import CELLS
from sgfscan.go.ladders import LadderReader
from sgfscan.go.plane_kernels import Example, describe_boards, fill_planes, mark_ladders
from sgfscan.go.planes import LADDER, Plane, Shows

TrainingBatch = dict[str, npt.NDArray[Any]]


class Examples:
    """Every main-line move and pass of some games, in order."""

    def __init__(self, games: pa.Table, planes: Sequence[Plane]) -> None:
        self._wanted = np.array([(plane.shows, plane.number) for plane in planes], np.int64)
        self._wants_ladders = [Shows.BIT, LADDER] in self._wanted.tolist()
        self._sources = np.array(games["source"].to_pylist(), object)
        self._numbers = games["game"].to_numpy()
        self._winners = games["winner"].fill_null(-1).to_numpy().astype(np.int8)
        self._steps, starts = steps_of(games)
        self.rows = _find_examples(games, self._steps, starts)
        self._points = np.empty(0, np.uint8)

    def stretches(self, buffer: Array) -> Iterator[Array]:
        """Describe as many boards at a time as fit in the buffer, and give their indices.

        Only those of the latest stretch can be made into a batch.
        """
        self._points = buffer
        areas = self.rows["height"].astype(np.int64) * self.rows["width"]
        starts = np.append(0, np.cumsum(areas))
        first = 0
        while first < len(self.rows):
            end = int(np.searchsorted(starts, starts[first] + len(buffer), "right")) - 1
            rows = self.rows[first:end]
            rows["start"] = starts[first:end] - starts[first]
            history = np.empty(CELLS, Change.dtype)
            describe_boards(Board.zeros(), history, self._steps, rows, buffer)
            if self._wants_ladders:
                mark_ladders(LadderReader.zeros(), np.full(CELLS, -1), rows, buffer)
            yield np.arange(first, end)
            first = end

    def batch(self, chosen: Array, turn_by: np.random.Generator | None) -> TrainingBatch:
        """The chosen examples must be of one board size."""
        rows = self.rows.take(chosen)
        height, width = int(rows["height"][0]), int(rows["width"][0])
        images = _images(height, width)
        symmetries = np.zeros(len(rows), np.int64)
        if turn_by is not None:
            symmetries = turn_by.integers(len(images), size=len(rows))
        planes = np.empty((len(rows), len(self._wanted), height * width), np.uint8)
        turned = np.empty(height * width, np.uint8)
        fill_planes(
            planes, self._wanted, self.rows, self._points, chosen, symmetries, images, turned
        )
        return {
            "planes": planes.reshape(len(rows), -1, height, width),
            "move": images[symmetries, rows["move"]].astype(np.int64),
            "color": rows["color"].copy(),
            "winner": self._winners[rows["game"]],
            "source": self._sources[rows["game"]].astype(str),
            "game": self._numbers[rows["game"]],
            "node": rows["node"].copy(),
        }


def _find_examples(games: pa.Table, steps: Array, starts: Array) -> Array:
    moves: Array = np.flatnonzero(steps & IS_MOVE)
    game: Array = np.searchsorted(starts, moves, "right") - 1
    on_main_line = moves - starts[game] < games["main_line_steps"].to_numpy()[game]
    moves, game = moves[on_main_line], game[on_main_line]
    nodes_before = np.append(0, np.cumsum(steps >= ENDS_NODE))
    heights, widths = games["height"].to_numpy()[game], games["width"].to_numpy()[game]
    point = steps[moves] & POINT_MASK

    examples = np.zeros(len(moves), Example.dtype)
    examples["game"], examples["height"], examples["width"] = game, heights, widths
    examples["step"], examples["first_step"] = moves, starts[game]
    examples["node"] = nodes_before[moves] - nodes_before[starts[game]]
    examples["number"] = np.arange(len(moves)) - np.searchsorted(moves, starts[game])
    examples["color"] = steps[moves] >> COLOR_SHIFT & 3
    on_board = (point >> ROW_SHIFT) * widths + (point & COORDINATE_MASK)
    examples["move"] = np.where(point == NOWHERE, heights * widths, on_board)
    return examples


@lru_cache(maxsize=64)
def _images(height: int, width: int) -> Array:
    """Where each point goes under each of the board's symmetries, and last, where a pass does."""
    images = board_images(np.arange(height * width).reshape(height, width))
    return np.array([[*image.flat, height * width] for image in images], np.uint16)
