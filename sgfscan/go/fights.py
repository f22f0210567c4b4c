"""Fights over one group: finding those that a game's moves decided, and judging moves in them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sgfscan.games.record import Array
from sgfscan.games.steps import BLACK, EMPTY, WHITE
from sgfscan.go.board import cell_at, point_of
from sgfscan.go.reading import (
    ALLOWANCE,
    FAIL,
    KO,
    RESULTS,
    SAFE_LIBERTIES,
    WIN,
    Reading,
    as_bytes,
    list_first_moves,
    moves_to_try,
    outcome,
    own_reader,
    play_out,
    points_of,
    read,
)
from sgfscan.go.reading_state import PASS, CaptureReader
from sgfscan.go.scratch import (
    ScratchBoard,
    count_liberties,
    is_ko_capture,
    load_matrix,
    put_stone,
    take_back,
)
from sgfscan.go.stacks import liberty_counts
from sgfscan.kernels.compiler import compiled, kernel, wide
from sgfscan.liberties import Cell, check_stone

FEWEST_STONES, MOST_STONES = 2, 12
# A capture that takes more than this is too deep to be sure of, or to set as a problem.
_PLAIN_ALLOWANCE = 3
# A capture is proved, but an escape only outlasts the reading. So a puzzle's are read this deeply.
DEEP_ALLOWANCE = ALLOWANCE + 2
# How far a move may lie from the nearest stone of the group that it decides.
_REACH = 3
_ILLEGAL = len(RESULTS)
_NOWHERE = (-1, -1)


class Verdict(NamedTuple):
    move: Cell
    # One of `RESULTS`, for the side that played the move; or "illegal".
    result: str
    # The opponent's best answer to a move that fails, unless none is needed.
    reply: Cell | None


class Fight(NamedTuple):
    """A board, a stone of the group that is fought over, and the side to move."""

    board: Array
    stone: Cell
    color: int
    ko_point: Cell | None = None

    @property
    def defends(self) -> bool:
        return bool(self.board[self.stone] == self.color)

    def group(self, stone: Cell | None = None) -> tuple[list[Cell], list[Cell]]:
        """The stones and liberties of the group, or of another stone's."""
        check = check_stone(self.board.tolist(), *(stone or self.stone))
        return _cells(check["connectedGroupCells"]), _cells(check["distinctLibertyCells"])

    def read(self) -> Reading:
        """The result and the best move."""
        return read(self.board, self.stone, self.color, self.ko_point, whole=False)

    def moves_to_try(self) -> tuple[list[Cell], list[Cell]]:
        return moves_to_try(self.board, self.stone, self.color)

    def after(self, move: Cell | None) -> "Fight":
        """The other side's fight after a legal move, or after a pass."""
        board = as_bytes(self.board)
        ko_point = _play_on(own_reader(), board, *move, self.color) if move else _NOWHERE
        other = BLACK + WHITE - self.color
        return Fight(board, self.stone, other, None if ko_point == _NOWHERE else ko_point)

    def allows(self, move: Cell) -> bool:
        """Whether the point is empty, no ko that was just taken, and no suicide."""
        if self.board[move] != EMPTY or move == self.ko_point:
            return False
        return bool(self.after(move).group(move)[1])

    def judge(
        self, moves: Sequence[Cell], enough_wins: int = -1, allowance: int = ALLOWANCE
    ) -> list[Verdict]:
        """What comes of each move. It stops once so many have worked."""
        tried = np.array(moves, np.int64).reshape(-1, 2)
        results, replies = np.zeros((2, len(tried)), np.int64)
        count = _judge(
            own_reader(), *self._arguments(), tried, results, replies, enough_wins, allowance
        )
        return [
            Verdict(move, (*RESULTS, "illegal")[result], None if reply == _NOWHERE else reply)
            for move, result, reply in zip(
                moves[:count], results, _cells(points_of(replies, self.board)), strict=False
            )
        ]

    def line_from(self, move: Cell) -> list[Cell]:
        """Best play, starting with a move that works."""
        reader = own_reader()
        _line_from(reader, *self._arguments(), move)
        line = _cells(points_of(reader["line"][: reader["line_length"]], self.board))
        # In the search, the loser may take a ko back as if it had played a threat first.
        return line[:1] if line[1:] and line[1] == self.after(move).ko_point else line

    def _arguments(self) -> tuple[Array, Cell, int, Cell]:
        return as_bytes(self.board), self.stone, self.color, self.ko_point or _NOWHERE


def decided_fights(boards: Array, moves: Array, with_saves: bool = True) -> list[tuple[int, Cell]]:
    """Where a game's move may have decided a fight, and the stones' fate bore it out.

    `moves` has a colour, row and column for the move that was played on each board, with a row of
    -1 where none is to be looked at. Each fight is the board's index and the group's first stone.
    """
    found = np.zeros((8 * len(boards), 3), np.int64)
    counts = liberty_counts(boards, jobs=1)
    count = _screen(
        own_reader(), as_bytes(boards), counts, moves.astype(np.int64), with_saves, found
    )
    return [(index, (row, column)) for index, row, column in found[:count].tolist()]


def load_kernels() -> None:
    """Compile or load them now, so that workers need not each do so, and the user is told."""
    fight = Fight(np.array([[WHITE, EMPTY]], np.int8), (0, 0), BLACK)
    decided_fights(fight.board[None], np.zeros((0, 3), int))
    fight.read()
    fight.moves_to_try()
    fight.judge([])
    fight.line_from((0, 1))
    fight.after((0, 1))


def _cells(points: list[list[int]]) -> list[Cell]:
    return [(row, column) for row, column in points]


@kernel
def _play_on(reader: CaptureReader, matrix: Array, row: int, column: int, color: int) -> Cell:
    """Change the matrix. If the move takes a ko, return the point of the stone that it took."""
    board = reader.board
    load_matrix(board, matrix)
    cell = cell_at(board, row, column)
    took_ko = is_ko_capture(board, cell, put_stone(board, cell, color))
    for changed in board.changed_cell[: board.change_count]:
        matrix[point_of(board, changed)] = board.color[changed]
    return point_of(board, board.last_lifted if took_ko else wide(PASS))


@kernel
def _judge(
    reader: CaptureReader, matrix: Array, stone: Cell, color: int, ko_point: Cell, moves: Array,
    results: Array, replies: Array, enough_wins: int, allowance: int,
) -> int:  # fmt: skip
    board, wins = reader.board, 0
    load_matrix(board, matrix)
    target, barred = cell_at(board, *stone), cell_at(board, *ko_point)
    for index in range(len(moves)):
        cell = cell_at(board, moves[index, 0], moves[index, 1])
        lifted = put_stone(board, cell, color)
        if cell == barred or count_liberties(board, cell, wide(1)) == 0:
            results[index] = _ILLEGAL
        elif board.color[target] == EMPTY:
            results[index] = WIN
        else:
            ko = board.last_lifted if is_ko_capture(board, cell, lifted) else wide(PASS)
            theirs = outcome(reader, target, BLACK + WHITE - color, ko, allowance)
            results[index] = FAIL if theirs == WIN else WIN if theirs == FAIL else theirs
            has_reply = theirs in (WIN, KO) and reader.found_count and reader.found[0] != ko
            replies[index] = reader.found[0] if has_reply else PASS
        take_back(board, wide(0))
        wins += results[index] == WIN
        if wins == enough_wins:
            return index + 1
    return len(moves)


@kernel
def _line_from(
    reader: CaptureReader, matrix: Array, stone: Cell, color: int, ko_point: Cell, move: Cell
) -> None:
    board = reader.board
    load_matrix(board, matrix)
    # The shallowest of readings, only to set the reader up.
    outcome(reader, cell_at(board, *stone), color, cell_at(board, *ko_point), wide(0))
    reader.ko_master = BLACK + WHITE - color
    reader.salt += 1
    play_out(reader, color, cell_at(board, *move))


@kernel
def _screen(
    reader: CaptureReader,
    boards: Array,
    counts: Array,
    moves: Array,
    with_saves: bool,
    found: Array,
) -> int:
    board, count = reader.board, 0
    for index in range(len(moves)):
        color, row, column = moves[index, 0], moves[index, 1], moves[index, 2]
        if row < 0:
            continue
        load_matrix(board, boards[index])
        for r in range(board.height):
            for c in range(board.width):
                liberties, defends = counts[index, r, c], boards[index, r, c] == color
                # The cheapest tests come first. To lift stones that are in atari is no problem.
                if (
                    (0 if defends else 1) < liberties < SAFE_LIBERTIES
                    and (with_saves or not defends)
                    and _leads_group_near(board, cell_at(board, r, c), row, column)
                    and _may_agree(boards[index:, r, c], counts[index:, r, c], defends)
                    and _decides(reader, cell_at(board, r, c), cell_at(board, row, column), color)
                    and count < len(found)
                ):
                    found[count, 0], found[count, 1], found[count, 2] = index, r, c
                    count += 1
    return count


@compiled
def _leads_group_near(board: ScratchBoard, cell: int, row: int, column: int) -> bool:
    """Whether the cell is the first of a group of the right size that lies near the point."""
    if board.color[cell] in (board.color[cell - 1], board.color[cell - board.stride]):
        return False
    count_liberties(board, cell, wide(SAFE_LIBERTIES))
    is_near = False
    for stone in board.stones[: board.stone_count]:
        r, c = point_of(board, stone)
        is_near |= abs(r - row) <= _REACH and abs(c - column) <= _REACH
        if stone < cell:
            return False
    return bool(is_near and FEWEST_STONES <= board.stone_count <= MOST_STONES)


@compiled
def _may_agree(colors: Array, liberties: Array, defends: bool) -> bool:
    """From one stone's future: saved stones are never lifted, and captured ones never get free."""
    for later in range(len(colors)):
        if colors[later] != colors[0]:
            return not defends
        if not defends and liberties[later] >= SAFE_LIBERTIES:
            return False
    return True


@compiled
def _decides(reader: CaptureReader, target: int, move: int, color: int) -> bool:
    """Whether the move is one that the fight is about, and whoever moves first wins it."""
    is_listed = False
    for index in range(list_first_moves(reader, target, color)):
        is_listed |= reader.moves[index] == move
    defender, no_ko = wide(reader.board.color[target]), wide(PASS)
    return (
        is_listed
        and outcome(reader, target, BLACK + WHITE - defender, no_ko, wide(_PLAIN_ALLOWANCE)) == WIN
        and outcome(reader, target, defender, no_ko, wide(ALLOWANCE)) == WIN
    )
