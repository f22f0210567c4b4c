"""The replay's liberty checks in plain Python, which for a few games is quicker than compiling."""

from collections.abc import Iterator

import numpy as np

from sgfscan.games.record import Array
from sgfscan.games.steps import EMPTY, IS_MOVE
from sgfscan.go.ataris import Atari
from sgfscan.go.groups import Check, Checks, new_checks
from sgfscan.go.plain import Board, play
from sgfscan.go.replay import EVERY_STONE, NodeFacts, Replay
from sgfscan.kernels.batch import Batch, unpack_step
from sgfscan.liberties import Cell, LibertyCheck, check_stone


def plain_replay(batch: Batch, probes: Array) -> Replay:
    """As `replay` with the need `boards`. Of a node's facts, only `occupied` is filled in."""
    positions = np.zeros(len(batch.nodes), NodeFacts.dtype)
    boards: list[Board] = []
    for index, node in enumerate(batch.nodes):
        height, width = batch.games[["height", "width"]][node["game"]].tolist()
        before = boards[node["parent"]] if node["parent"] >= 0 else [[EMPTY] * width] * height
        steps = batch.steps[node["first_step"] : node["end_step"]].tolist()
        board, positions["occupied"][index] = _carried_out(before, steps)
        boards.append(board)
    selected = np.flatnonzero(batch.nodes["selected"])
    matrices = np.array([cell for n in selected for row in boards[n] for cell in row], np.int8)
    stones = _answers(boards, probes)
    return Replay(positions, new_checks(0), stones, np.empty(0, Atari.dtype), matrices)


def _carried_out(before: Board, steps: list[int]) -> tuple[Board, bool]:
    """The board after a node's steps, and whether a move among them was played on a stone."""
    board, occupied = [list(row) for row in before], False
    for step in steps:
        color, row, column = unpack_step(step)
        if row >= 0 and step & IS_MOVE:
            occupied |= board[row][column] != EMPTY
            board = play(board, (row, column), color)
        elif row >= 0:
            board[row][column] = color
    return board, occupied


def _answers(boards: list[Board], probes: Array) -> Checks:
    rows = [np.zeros(1, Check.dtype)[0].item()]
    stones: list[list[int]] = []
    liberties: list[list[int]] = []
    for probe in probes:
        node, request = int(probe["node"]), int(probe["request"])
        probe["answered"] = probe["row"] == EVERY_STONE
        for (row, column), check in _checks(boards[node], int(probe["row"]), int(probe["column"])):
            probe["answered"] = True
            if not probe["is_repeat"]:
                stones += check["connectedGroupCells"]
                liberties += check["distinctLibertyCells"]
                color = boards[node][row][column]
                rows.append((node, 0, 0, request, len(stones), len(liberties), color, row, column))
    used = np.array([len(rows)])
    return Checks(np.array(rows, Check.dtype), _packed(stones), _packed(liberties), used)


def _checks(board: Board, row: int, column: int) -> Iterator[tuple[Cell, LibertyCheck]]:
    """The stone on this point, if there is one, or else every stone; each with its check."""
    rows, columns = range(len(board)), range(len(board[0]))
    if row != EVERY_STONE:
        if row in rows and column in columns and board[row][column] != EMPTY:
            yield (row, column), check_stone(board, row, column)
        return
    known: dict[Cell, LibertyCheck] = {}
    for stone in ((r, c) for r in rows for c in columns if board[r][c] != EMPTY):
        if stone not in known:
            check = check_stone(board, *stone)
            for r, c in check["connectedGroupCells"]:
                known[r, c] = check
        yield stone, known[stone]


def _packed(cells: list[list[int]]) -> Array:
    """The reverse of `as_pairs`."""
    return np.array(cells, "<i2").ravel().view("<i4")
