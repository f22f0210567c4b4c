"""From kept games to queries. KataGo gets the moves, and the stones where it cannot follow them."""

from collections.abc import Collection, Iterator
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from sgfscan.evaluating.queries import Query, Skip, Turn
from sgfscan.evaluating.scoring import scoring_of
from sgfscan.games.options import Selection
from sgfscan.games.record import Array, Record
from sgfscan.games.steps import BLACK, WHITE
from sgfscan.go.ataris import BY_OPPONENT
from sgfscan.go.replay import KO_RETAKE, SUICIDE, Probe, replay
from sgfscan.kernels.batch import NO_POSITION, SETUP, make_batch
from sgfscan.tables.line import Line

AT_ATARIS = Selection("ataris")

_COLORS = {BLACK: "B", WHITE: "W"}
_NO_PROBES = np.empty(0, Probe.dtype)
_POSITION = np.dtype(
    [
        *((name, np.int32) for name in ("node", "move_number", "color", "row", "column")),
        # How many more stones White has captured than Black, so far.
        ("white_prisoner_lead", np.int64),
        *((name, bool) for name in ("is_wanted", "from_stones", "lacks_liberties")),
    ]
)


class MainLine:
    """One game's positions, and the boards of those that are given `from_stones`."""

    def __init__(self, record: Record, positions: Array, boards: Iterator[Array]) -> None:
        self.record, self._positions = record, positions
        self.scoring = scoring_of(record.info)
        self._starts = np.flatnonzero(positions["from_stones"]).tolist()
        self._boards = {start: next(boards) for start in self._starts}

    @property
    def wanted_nodes(self) -> list[int]:
        return list(self._positions["node"][self._positions["is_wanted"]].tolist())

    def queries(self, game_id: str, nodes: Collection[int]) -> Iterator[Query | Skip]:
        """Those for these nodes."""
        name = game_name(self.record.source, self.record.game)
        is_asked = np.isin(self._positions["node"], list(nodes))
        # KataGo would lift such a group without a word, and evaluate another board.
        if lacking := int((is_asked & self._positions["lacks_liberties"]).sum()):
            yield Skip("a group has no liberties", name, lacking)
        is_asked &= ~self._positions["lacks_liberties"]
        # At -1 stands the empty board, which is no position.
        for start, end in zip([-1, *self._starts], [*self._starts, len(is_asked)], strict=True):
            asked = np.flatnonzero(is_asked[max(start, 0) : end]) + max(start, 0)
            if len(asked):
                turns = {index - start: self._turn(index) for index in asked.tolist()}
                yield Query(game_id, name, self._game(start, int(asked[-1])), turns)

    def _game(self, start: int, last: int) -> dict[str, Any]:
        moves = self._positions[["color", "row", "column"]][start + 1 : last + 1].tolist()
        game: dict[str, Any] = {
            "boardXSize": self.record.width,
            "boardYSize": self.record.height,
            "moves": [_stone(*move) for move in moves],
        }
        if start < 0:
            return game | self.scoring.fields(0)
        board = self._boards[start]
        stones = [_stone(board[r, c], r, c) for r, c in np.argwhere(board).tolist()]
        game |= {"initialStones": stones, "initialPlayer": _COLORS[self._to_move(start)]}
        return game | self.scoring.fields(int(self._positions["white_prisoner_lead"][start]))

    def _turn(self, index: int) -> Turn:
        node, move_number, color = self._positions[index].item()[:3]
        follows = index > 0 and index not in self._boards and color == self._to_move(index - 1)
        previous = int(self._positions["node"][index - 1]) if follows else None
        return Turn(node, move_number, color if color > 0 else None, self._to_move(index), previous)

    def _to_move(self, index: int) -> int:
        if index not in self._boards:
            return BLACK + WHITE - int(self._positions["color"][index])
        return self._line.to_move(self._line.index_of(int(self._positions["node"][index])))

    @cached_property
    def _line(self) -> Line:
        return Line(self.record, None)


def main_lines(rows: pa.Table, at: Selection) -> list[MainLine]:
    """One for each kept Go game. Raises `OutputTooLarge` as a replay does."""
    batch = make_batch(rows, Selection() if at == AT_ATARIS else at, variations=False)
    result = replay(batch, {"ataris"}, _NO_PROBES)
    chosen = np.flatnonzero(batch.nodes["on_main_line"] & (batch.nodes["kind"] != NO_POSITION))
    nodes, facts = batch.nodes[chosen], result.positions[chosen]
    ends = nodes["game"].searchsorted(np.arange(len(batch.games) + 1))

    positions = np.zeros(len(nodes), _POSITION)
    positions["node"] = nodes["number"]
    for name in ("move_number", "color", "row", "column"):
        positions[name] = nodes[name]
    positions["is_wanted"] = nodes["selected"]
    if at == AT_ATARIS:
        is_atari = np.isin(chosen, result.ataris["node"][result.ataris["cause"] == BY_OPPONENT])
        positions["is_wanted"] = is_atari | _follows(is_atari, nodes)
    positions["lacks_liberties"] = facts["capture_candidates"] > 0
    positions["from_stones"] = (
        (nodes["kind"] == SETUP)
        | (nodes["end_step"] - nodes["first_step"] > 1)
        | facts["occupied"]
        | np.isin(facts["irregular"], (KO_RETAKE, SUICIDE))
        | _follows(positions["lacks_liberties"], nodes)
    )
    goes_to_white = (nodes["color"] == WHITE) != (facts["irregular"] == SUICIDE)
    prisoners = np.where(goes_to_white, 1, -1) * facts["captured_stones"]
    positions["white_prisoner_lead"] = prisoners

    batch.nodes["selected"] = False
    batch.nodes["selected"][chosen] = positions["from_stones"]
    matrices = np.split(replay(batch, {"boards"}, _NO_PROBES).matrices, batch.board_offsets()[1:])
    shapes = batch.games[["height", "width"]][nodes["game"][positions["from_stones"]]].tolist()
    boards = (matrix.reshape(shape) for matrix, shape in zip(matrices, shapes, strict=False))
    lines = []
    for record, own in zip(batch.records, np.split(positions, ends[1:]), strict=False):
        own["white_prisoner_lead"] = own["white_prisoner_lead"].cumsum()
        lines.append(MainLine(record, own, boards))
    return lines


def game_name(source: str, game: int) -> str:
    return f"{source} (game {game})" if game else source


def _follows(is_marked: Array, nodes: Array) -> Array:
    """For each position, whether the one before it in its game is marked."""
    return np.asarray(np.roll(is_marked, 1) & (nodes["position_before"] >= 0))


def _stone(color: int, row: int, column: int) -> list[str]:
    return [_COLORS[color], "pass" if row < 0 else f"({column},{row})"]
