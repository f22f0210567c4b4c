"""One line of play of one game, replayed for diagrams and the viewer."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from sgfscan.errors import InputError, ScanError
from sgfscan.games import steps
from sgfscan.games.kept import keep
from sgfscan.games.record import Array, Record, Tree
from sgfscan.games.steps import BLACK, EMPTY, ENDS_NODE, IS_MOVE, NOWHERE, WHITE
from sgfscan.go.plain import last_liberty
from sgfscan.kernels.batch import OutputTooLarge
from sgfscan.liberties import Cell
from sgfscan.tables.analysis import Analysis, analyse_games

_EMPTY_BOARD = [steps.setup_step(EMPTY, NOWHERE)]


class Move(NamedTuple):
    """What led to a position. Setup has no colour, and neither setup nor a pass has a cell."""

    # None for a position that the record does not have, such as the empty board before move 1.
    node: int | None
    move_number: int
    color: int | None
    cell: Cell | None


class Line:
    """The positions from the start, through `node`, to the end of that node's variation.

    They are counted from 0, and the first is always the board before any move. `index` is the one
    that stands at `node`; for a `node` of None, that is the first. With `played`, the line leaves
    the record at `node`, and ends with those moves, each a colour and a cell or None for a pass.
    """

    def __init__(
        self, record: Record, node: int | None, played: Sequence[tuple[int, Cell | None]] = ()
    ) -> None:
        self.record = record
        self.moves: list[Move] = []
        self.index = 0
        self._steps: list[int] = []
        self._stated_turns: dict[int, int] = {}
        self._follow_record(node, stop_there=bool(played))
        for color, cell in played:
            step = steps.move_step(color, NOWHERE if cell is None else steps.point(*cell))
            self._add(None, [step])
            self.index += 1

    @cached_property
    def boards(self) -> Array:
        """The 0/1/2 matrix of each position."""
        matrices: Array = self._analyse("boards").replayed.result.matrices
        return matrices.reshape(-1, self.record.height, self.record.width)

    def rows(self, *tables: str) -> list[list[dict[str, Any]]]:
        """Each table's rows, as if this line were the main line. `node` counts its positions."""
        built = self._analyse(*tables).tables
        return [built[name].to_pylist() if name in built else [] for name in tables]

    def to_move(self, index: int) -> int:
        """Who plays next: as `PL` says, or else as the record goes on, or else by turns."""
        if self.record.rules is not None:
            return int(self.rows("threats")[0][index]["to_move"])
        if index in self._stated_turns:
            return self._stated_turns[index]
        if index + 1 < len(self.moves) and (following := self.moves[index + 1].color):
            return following
        if last := next((m.color for m in reversed(self.moves[: index + 1]) if m.color), None):
            return BLACK + WHITE - last
        return WHITE if (self.record.info.handicap or 0) >= 2 else BLACK

    def ko_point(self, index: int, color: int) -> Cell | None:
        """Where this side may not play, since the move that led here took a ko from it."""
        move = self.moves[index]
        if self.record.rules is not None or move.cell is None or move.color == color:
            return None
        if not self.rows("positions")[0][index]["ko_capture"]:
            return None
        return last_liberty(self.boards[index].tolist(), move.cell)

    def index_of(self, node: int) -> int:
        """The position that stands at this node of the line."""
        reached = [i for i, m in enumerate(self.moves) if m.node is not None and m.node <= node]
        return max(reached, default=0)

    def _follow_record(self, node: int | None, stop_there: bool) -> None:
        tree = self.record.tree
        if node is not None and not 0 <= node < tree.node_count:
            raise InputError(f"--node: the game has nodes 0 to {tree.node_count - 1}, not {node}")
        path = tree.line_through(node or 0)
        if stop_there:
            path = [number for number in path if node is not None and number <= node]
        steps_by_node = tree.steps_by_node()
        first = next((n for n in path if steps_by_node[n]), None)
        if first is None or first > (node or 0) or steps_by_node[first][-1] & IS_MOVE:
            self._add(None, _EMPTY_BOARD)
        for number in path:
            if steps_by_node[number]:
                self._add(number, steps_by_node[number])
            if number in self.record.to_move:
                self._stated_turns[len(self.moves) - 1] = self.record.to_move[number]
        self.index = 0 if node is None else self.index_of(node)

    def _add(self, node: int | None, its_steps: list[int]) -> None:
        """A node with two moves, as in Connect6, gives a position for each."""
        move_number = self.moves[-1].move_number if self.moves else 0
        played = [step for step in its_steps if step & IS_MOVE]
        self._steps += [step & ~ENDS_NODE for step in its_steps if not step & IS_MOVE]
        if not played:
            self._steps[-1] |= ENDS_NODE
            self.moves.append(Move(node, move_number, None, None))
        for number, step in enumerate(played, move_number + 1):
            self._steps.append(step | ENDS_NODE)
            self.moves.append(Move(node, number, *_color_and_cell(step)))

    def _analyse(self, *tables: str) -> Analysis:
        count = len(self.moves)
        tree = Tree(np.array(self._steps, np.uint16), count, count, len(self._steps))
        straight = replace(self.record, tree=tree, to_move=self._stated_turns, selected_stone=None)
        try:
            return analyse_games(keep([straight]), *tables)
        except OutputTooLarge:
            raise ScanError(
                f"{self.record.source}: too_large: game {self.record.game} has too many positions "
                "to draw them all"
            ) from None


def _color_and_cell(step: int) -> tuple[int, Cell | None]:
    color, point = step >> steps.COLOR_SHIFT & 3, step & steps.POINT_MASK
    return color, None if point == NOWHERE else divmod(point, 1 << steps.ROW_SHIFT)
