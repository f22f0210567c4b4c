"""Many games as three flat arrays, so that one kernel call serves them all."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa

from sgfscan.games.kept import read_pairs, read_problems, restore, steps_of
from sgfscan.games.options import Selection
from sgfscan.games.problems import Problem
from sgfscan.games.record import Array, Record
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
from sgfscan.kernels.compiler import compiled_or_plain, kernel
from sgfscan.kernels.structs import Flag, Int8, Int32, Struct

KINDS = ("setup", "move", "pass")
NO_POSITION, SETUP, MOVE, PASS = -1, 0, 1, 2


class BatchGame(Struct):
    """One game of a batch."""

    height: Int32  # Rows of its board.
    width: Int32  # Columns of its board.
    first_node: Int32  # The index of its root among the batch's nodes.
    end_node: Int32  # One past its last node.
    end_main_line: Int32  # One past the last node of its main line.
    black_moves: Int32  # On the main line, with passes.
    white_moves: Int32  # On the main line, with passes.
    position_count: Int32  # Positions on the main line.


class BatchNode(Struct):
    """One node of a batch. In every field, -1 is none."""

    game: Int32  # The index of its game in the batch.
    number: Int32  # Its number within its game.
    parent: Int32  # The index of the node that it follows.
    position_before: Int32  # The index of the nearest position above it.
    first_step: Int32  # The index of its first step.
    end_step: Int32  # One past its last step.
    move_number: Int32  # The moves that lead to it.
    kind: Int8  # An index into `KINDS`, or `NO_POSITION`.
    color: Int8  # Of its last move.
    row: Int8  # Of its last move.
    column: Int8  # Of its last move.
    has_setup: Flag  # Whether it adds or removes stones.
    states_turn: Flag  # Whether it has `PL`.
    on_main_line: Flag  # Whether it lies on the main line.
    ends_line: Flag  # Whether it is the last position of a line.
    ends_move_number: Flag  # Whether it is a line's last position with its move number.
    selected: Flag  # Whether it gets rows.


class OutputTooLarge(Exception):
    """The batch's rows would not fit in memory; fewer games at a time may."""


@dataclass(frozen=True)
class Batch:
    """Games of one type. `games` has one struct for each row of `kept`."""

    # Rows as `games/kept.py` defines them: all that was read, and the games among that.
    entries: pa.Table
    kept: pa.Table
    games: Array
    nodes: Array
    steps: Array

    @cached_property
    def game_type(self) -> str:
        return str(self.kept["game_type"][0]) if len(self.games) else "go"

    @cached_property
    def records(self) -> list[Record]:
        """The games as objects, which is slow beside the arrays."""
        return [entry for entry in restore(self.kept) if isinstance(entry, Record)]

    @cached_property
    def skipped(self) -> list[tuple[Problem, ...]]:
        """For each entry: why it was skipped, or nothing if it is a game."""
        rows = zip(
            *self.entries.select(["game_type", "problems"]).to_pydict().values(), strict=True
        )
        return [() if game_type else read_problems(problems) for game_type, problems in rows]

    def entry_keys(self) -> Iterator[tuple[str, int | None]]:
        return zip(
            self.entries["source"].to_pylist(), self.entries["game"].to_pylist(), strict=True
        )

    def count_by_game(self, node_mask: Array) -> Array:
        return np.bincount(self.nodes["game"][node_mask], minlength=len(self.games))

    def board_offsets(self) -> Array:
        """Where each selected position's matrix starts in a flat array, and where the last ends."""
        areas = self.games["height"].astype(np.int64) * self.games["width"]
        return np.append(0, np.cumsum(areas[self.nodes["game"][self.nodes["selected"]]]))

    def find_nodes(self, games: Array, nodes: Array, move_numbers: Array) -> Array:
        """The index of a position in each of these games: that of its node, or else the main
        line's last with its move number, or else the last of all. Throughout, -1 is none.
        """
        if not len(games):
            return np.empty(0, np.intp)
        is_position = self.nodes["kind"] != NO_POSITION
        main_line = np.flatnonzero(is_position & self.nodes["on_main_line"])
        keys = self.nodes["game"].astype(np.int64) << 32 | self.nodes["move_number"]
        wanted = games.astype(np.int64) << 32 | np.where(move_numbers < 0, 2**31 - 1, move_numbers)
        by_move = np.append(-1, main_line)[np.searchsorted(keys[main_line], wanted, "right")]
        first, end = self.games["first_node"][games], self.games["end_node"][games]
        found = np.where(nodes < 0, by_move, first.astype(np.int64) + nodes)
        is_in_game = (first <= found) & (found < end)
        found[~is_in_game] = 0
        has_move_number = (move_numbers < 0) | (self.nodes["move_number"][found] == move_numbers)
        return np.where(is_in_game & is_position[found] & has_move_number, found, -1)


def make_batch(entries: pa.Table, at: Selection, variations: bool, plain: bool = False) -> Batch:
    """Lay kept rows out for the kernels, and select the positions that are to get rows.

    With `plain`, nothing is compiled, which is quicker for a few games.
    """
    types = entries["game_type"]
    kept = entries.filter(types.is_valid()) if types.null_count else entries
    games = np.zeros(kept.num_rows, BatchGame.dtype)
    games["height"], games["width"] = kept["height"].to_numpy(), kept["width"].to_numpy()
    games["end_node"] = np.cumsum(kept["node_count"].to_numpy())
    games["first_node"][1:] = games["end_node"][:-1]
    games["end_main_line"] = games["first_node"] + kept["main_line_nodes"].to_numpy()

    nodes = np.zeros(games["end_node"].max(initial=0), BatchNode.dtype)
    nodes["parent"] = np.arange(-1, len(nodes) - 1)
    nodes["parent"][games["first_node"]] = -1
    for written, first in zip(
        kept["branches"].to_pylist(), games["first_node"].tolist(), strict=True
    ):
        if branches := read_pairs(written):
            children, parents = first + np.array(list(branches.items())).T
            nodes["parent"][children] = parents
    stated = kept["to_move"].is_valid().to_numpy(False)
    for written, first in zip(
        kept["to_move"].drop_null().to_pylist(), games["first_node"][stated].tolist(), strict=True
    ):
        nodes["states_turn"][first + np.array(list(read_pairs(written)))] = True
    steps, _ = steps_of(kept)
    if plain:
        _describe_nodes(games.view(np.recarray), nodes.view(np.recarray), steps, variations)
    else:
        _describe_nodes_kernel(games, nodes, steps, variations)
    nodes["selected"] = _selected(nodes, at) & (variations | nodes["on_main_line"])
    return Batch(entries, kept, games, nodes, steps)


def _selected(nodes: Array, at: Selection) -> Array:
    if at.kind == "all":
        return np.asarray(nodes["kind"] != NO_POSITION)
    if at.kind == "setup":
        return nodes["has_setup"]
    if at.kind == "final":
        return nodes["ends_line"]
    wanted = np.zeros(len(nodes), bool)
    for low, high in at.moves:
        wanted |= (low <= nodes["move_number"]) & (nodes["move_number"] <= high)
    return np.asarray(wanted & nodes["ends_move_number"])


@compiled_or_plain
def unpack_step(step: int) -> tuple[int, int, int]:
    """Colour, row and column; the last two are -1 for a step that names no point."""
    color = step >> COLOR_SHIFT & 3
    if step & POINT_MASK == NOWHERE:
        return color, -1, -1
    return color, step >> ROW_SHIFT & COORDINATE_MASK, step & COORDINATE_MASK


def _describe_nodes(games: Array, nodes: Array, steps: Array, variations: bool) -> None:
    next_step = 0
    for game_index in range(len(games)):
        game = games[game_index]
        for index in range(game.first_node, game.end_node):
            node = nodes[index]
            node.game, node.number = game_index, index - game.first_node
            node.on_main_line = index < game.end_main_line
            node.kind, node.color, node.row, node.column = NO_POSITION, -1, -1, -1
            node.position_before = -1
            if node.parent >= 0:
                parent = nodes[node.parent]
                node.move_number = parent.move_number
                is_position = parent.kind != NO_POSITION
                node.position_before = node.parent if is_position else parent.position_before

            node.first_step = next_step
            while True:
                step = steps[next_step]
                next_step += 1
                if step & IS_MOVE:
                    node.color, node.row, node.column = unpack_step(step)
                    node.kind = PASS if node.row < 0 else MOVE
                    node.move_number += 1
                    game.black_moves += node.on_main_line and node.color == 1
                    game.white_moves += node.on_main_line and node.color == 2
                elif step != BLANK_NODE:
                    node.kind, node.has_setup = SETUP, True
                if step & ENDS_NODE:
                    break
            node.end_step = next_step

            game.position_count += node.on_main_line and node.kind != NO_POSITION
            if not (variations or node.on_main_line):
                continue
            if node.kind > SETUP and node.position_before >= 0:
                nodes[node.position_before].ends_move_number = True
            is_leaf = index + 1 == game.end_node or nodes[index + 1].parent != index
            last = index if node.kind != NO_POSITION else node.position_before
            if is_leaf and last >= 0:
                nodes[last].ends_line = nodes[last].ends_move_number = True


_describe_nodes_kernel = kernel(_describe_nodes)
