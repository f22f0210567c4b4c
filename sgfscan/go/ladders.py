"""Ladder reading: whether a group in atari escapes. `plain.py` states the same as a definition."""

from typing import Annotated

import numpy as np

from sgfscan.errors import InputError
from sgfscan.games.record import Array
from sgfscan.games.steps import BLACK, WHITE
from sgfscan.go.board import cell_at, neighbours
from sgfscan.go.cell_sets import CELLS
from sgfscan.go.scratch import (
    MAX_DEPTH,
    ScratchBoard,
    count_liberties,
    is_ko_capture,
    load_matrix,
    put_stone,
    take_back,
)
from sgfscan.kernels.compiler import compiled, kernel, part_of_caller, wide
from sgfscan.kernels.structs import Int64, Struct
from sgfscan.liberties import Cell, check_stone

# The moves that one reading may try.
NODE_LIMIT = 25_000
# A reading that passed a limit has no answer.
FAILS, WORKS, UNREAD = 0, 1, -1
NO_WORK_LIMIT = 1 << 62

_MOVES = 4 * MAX_DEPTH


class LadderReader(Struct):
    """What a ladder reading knows as it goes."""

    board: ScratchBoard  # The position that is being read.
    nodes_left: Int64  # The reading gives up at 0.
    work_limit: Int64  # It also gives up when the board's `work` reaches this.
    moves: Annotated[Array, np.int64, _MOVES + CELLS]  # A stack of moves.
    # By depth: the first of `moves` that is still to be tried.
    next_move: Annotated[Array, np.int64, MAX_DEPTH + 1]
    end_move: Annotated[Array, np.int64, MAX_DEPTH + 1]  # By depth: one past the last.
    # By depth: the board's `change_count` before those moves.
    change_count: Annotated[Array, np.int64, MAX_DEPTH + 1]
    # The stones of the group whose defences were last listed.
    defended: Annotated[Array, np.int64, CELLS]
    capture_count: Int64  # How many of those defences capture.
    escapes: Annotated[Array, np.int64, CELLS]  # The moves that were found to escape.


def escapes(
    matrix: Array, row: int, column: int, ko_point: Cell | None = None
) -> list[list[int]] | None:
    """The escapes of the group in atari at this point, or None if the reading passed its limit.

    `ko_point` is where its owner may not play, since a ko was just taken there.
    """
    if not matrix[row, column]:
        raise InputError(f"({row}, {column}) is an empty point; select a stone in atari")
    if (liberties := check_stone(matrix.tolist(), row, column)["libertyCount"]) != 1:
        raise InputError(
            f"the group at ({row}, {column}) has {liberties} liberties, so it is not in atari"
        )
    reader = LadderReader.zeros()
    count = _escapes_on_matrix(reader, np.array(matrix, np.int8, order="C"), int(row), int(column))
    if count == UNREAD:
        return None
    stride = int(reader["board"]["stride"])
    cells = sorted(reader["escapes"][:count].tolist())
    points = [(cell // stride - 1, cell % stride - 1) for cell in cells]
    return [list(point) for point in points if point != ko_point]


@kernel
def _escapes_on_matrix(reader: LadderReader, matrix: Array, row: int, column: int) -> int:
    board = reader.board
    load_matrix(board, matrix)
    reader.work_limit = NO_WORK_LIMIT
    stone = cell_at(board, row, column)
    return find_escapes(reader, stone, list_defences(reader, stone, wide(0)))


@part_of_caller
def find_escapes(reader: LadderReader, stone: int, defences: int) -> int:
    """Put in `reader.escapes` those of the defences just listed that work. Returns how many they
    are, or `UNREAD`.
    """
    start_reading(reader)
    found = 0
    for index in range(defences):
        answer = any_works(reader, stone, reader.board.color[stone], index, index + 1, defences)
        if answer == UNREAD:
            return UNREAD
        if answer == WORKS:
            reader.escapes[found] = reader.moves[index]
            found += 1
    return found


@compiled
def start_reading(reader: LadderReader) -> None:
    reader.nodes_left = NODE_LIMIT


@compiled
def any_works(reader: LadderReader, stone: int, color: int, first: int, end: int, free: int) -> int:
    """Whether one of `reader.moves[first:end]`, played by `color`, wins the fight over `stone`.

    A move works if the other side has no reply that works. The stack is unused from `free` on.
    The board is left as it was.
    """
    board = reader.board
    defender = board.color[stone]
    # A line that could have filled the board twice is going round in a circle.
    max_depth = 2 * board.height * board.width
    reader.next_move[0], reader.end_move[0] = first, end
    reader.change_count[0] = board.change_count
    depth, answer = 0, UNREAD
    while reader.nodes_left > 0 and board.work < reader.work_limit:
        if reader.next_move[depth] == reader.end_move[depth]:
            # This side is out of moves. So the move before it works, and the one before that fails.
            if depth < 2:
                answer = WORKS if depth == 1 else FAILS
                break
            depth -= 2
            continue
        take_back(board, reader.change_count[depth])
        move = reader.moves[reader.next_move[depth]]
        reader.next_move[depth] += 1
        reader.nodes_left -= 1
        top = max(reader.end_move[depth], free)
        if depth == max_depth or top > _MOVES:
            break

        mover = BLACK + WHITE - color if depth & 1 else color
        lifted = put_stone(board, move, mover)
        if mover == defender:
            # A defence that lifts its own stone joins the group and leaves it no liberty.
            liberties = count_liberties(board, stone, wide(3))
            if liberties < 2:
                continue
            # With three liberties the group is safe, and the chaser has nothing to try.
            reader.moves[top], reader.moves[top + 1] = board.liberties[0], board.liberties[1]
            replies_end = top + 2 if liberties == 2 else top
        elif count_liberties(board, move, wide(1)) == 0 or is_ko_capture(board, move, lifted):
            # Every ko goes to the defender.
            continue
        else:
            replies_end = list_defences(reader, stone, top)
        depth += 1
        reader.next_move[depth], reader.end_move[depth] = top, replies_end
        reader.change_count[depth] = board.change_count
    take_back(board, reader.change_count[0])
    return answer


@compiled
def list_defences(reader: LadderReader, stone: int, first: int) -> int:
    """Put the moves open to a group in atari in `reader.moves` from `first`, and return where
    they end. Captures come first, since they more often end the reading at once.
    """
    board = reader.board
    count_liberties(board, stone, wide(2))
    liberty, stones, own_stamp = board.liberties[0], board.stone_count, board.latest_stamp
    for index in range(stones):
        reader.defended[index] = board.stones[index]
    opponent, end = BLACK + WHITE - board.color[stone], first
    for index in range(stones):
        for near in neighbours(board, reader.defended[index]):
            # A stone with a later stamp belongs to a group that was just counted.
            is_new = board.color[near] == opponent and board.stamp[near] < own_stamp
            if is_new and count_liberties(board, near, wide(2)) == 1:
                end = _add_move(reader, first, end, board.liberties[0])
    reader.capture_count = end - first
    return _add_move(reader, first, end, liberty)


@compiled
def _add_move(reader: LadderReader, first: int, end: int, move: int) -> int:
    for index in range(first, end):
        if reader.moves[index] == move:
            return end
    reader.moves[end] = move
    return end + 1
