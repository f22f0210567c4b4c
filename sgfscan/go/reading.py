"""Capture reading: whether one group can be captured, or kept. It is not life and death.

The attacker wins by lifting the group, and the defender by reaching five liberties or by leaving
the attacker no move that it can afford. `tests/support/plain_reading.py` states the same search
as a definition.
"""

import threading
from typing import NamedTuple

import numpy as np

from sgfscan.games.record import Array
from sgfscan.games.steps import BLACK, EMPTY, WHITE
from sgfscan.go.board import cell_at, has_stone
from sgfscan.go.reading_moves import list_moves, rank, take_best
from sgfscan.go.reading_state import MAX_DEPTH, MOVES, PASS, SLOTS, CaptureReader, TableEntry
from sgfscan.go.scratch import count_liberties, load_matrix, put_stone, take_back
from sgfscan.kernels.compiler import compiled, kernel, wide
from sgfscan.liberties import Cell

RESULTS = ("fail", "win", "ko", "unknown")
FAIL, WIN, KO, UNKNOWN = range(4)

SAFE_LIBERTIES = 5
# What the attacker may spend. An atari is free, a capture or a move that takes the group down to
# two liberties costs one, and any other move costs two.
ALLOWANCE = 5
NODE_LIMIT = 10_000

_NEVER = 99


class Reading(NamedTuple):
    """The answer to `attack` or `defend`, for the side that moves first."""

    # "win", "fail", "ko", or "unknown" if the budget ran out.
    result: str
    # The first moves that work, best first, each as [row, column]. A group that is safe without
    # a move gets only the best.
    moves: list[list[int]]
    # Best play by both sides, from the first of them.
    line: list[list[int]]


def read(
    matrix: Array, stone: Cell, color: int, barred: Cell | None = None, whole: bool = True
) -> Reading:
    """Read the fight over a stone's group, with `color` to move anywhere but at `barred`.

    Unless `whole`, only the best move is given, and no line.
    """
    reader = own_reader()
    result = _read(reader, as_bytes(matrix), *stone, color, *(barred or (-1, -1)), whole)
    moves, line = (
        reader["answers"][: reader["answer_count"]],
        reader["line"][: reader["line_length"]],
    )
    return Reading(RESULTS[result], points_of(moves, matrix), points_of(line, matrix))


def moves_to_try(matrix: Array, stone: Cell, color: int) -> tuple[list[Cell], list[Cell]]:
    """The moves that the search tries for `color`: the natural ones, and then the others."""
    reader = own_reader()
    count = _list_on_matrix(reader, as_bytes(matrix), *stone, color)
    points = [(row, column) for row, column in points_of(reader["moves"][:count], matrix)]
    return points[: reader["natural_count"]], points[reader["natural_count"] :]


_threads = threading.local()


def own_reader() -> CaptureReader:
    """This thread's. Making one takes longer than most readings."""
    if not hasattr(_threads, "reader"):
        _threads.reader = CaptureReader.zeros()
    reader: CaptureReader = _threads.reader
    return reader


def as_bytes(matrix: Array) -> Array:
    """A copy of the one type that the kernels are compiled for."""
    return np.array(matrix, np.int8, order="C")


def points_of(cells: Array, matrix: Array) -> list[list[int]]:
    """The row and column of each of the scratch board's cells."""
    stride = matrix.shape[1] + 2
    return [[cell // stride - 1, cell % stride - 1] for cell in cells.tolist()]


@kernel
def _read(
    reader: CaptureReader, matrix: Array, row: int, column: int, color: int, ko_row: int,
    ko_column: int, whole: bool,
) -> int:  # fmt: skip
    board = reader.board
    load_matrix(board, matrix)
    barred = cell_at(board, ko_row, ko_column)
    result = outcome(reader, cell_at(board, row, column), color, barred, wide(ALLOWANCE))
    reader.answer_count = reader.line_length = 0
    if result in (FAIL, UNKNOWN) or not reader.found_count:
        return result
    _keep_found(reader)
    if whole and not _needs_no_move(reader, color):
        _find_all(reader, color)
    if whole and reader.answer_count:
        play_out(reader, color, reader.answers[0])
    return result


@compiled
def _find_all(reader: CaptureReader, color: int) -> None:
    """Should the budget run out here, the moves that were found still work."""
    reader.finds_all = True
    # Most defences fail to a plain attack, which is quickly found and then known.
    for allowance in range(1 if color == reader.defender else ALLOWANCE, ALLOWANCE + 1, 2):
        reader.found_count = 0
        _wins(reader, wide(color), wide(allowance), wide(0))
    reader.finds_all = False
    _keep_found(reader)


@compiled
def _needs_no_move(reader: CaptureReader, color: int) -> bool:
    """Whether it is the defender's turn, and a pass would do. Then so would most of the board."""
    if color != reader.defender:
        return False
    _play(reader, wide(PASS), color, wide(0))
    return _wins(reader, wide(BLACK + WHITE - color), wide(ALLOWANCE), wide(1)) == FAIL


@kernel
def _list_on_matrix(reader: CaptureReader, matrix: Array, row: int, column: int, color: int) -> int:
    load_matrix(reader.board, matrix)
    return list_first_moves(reader, cell_at(reader.board, row, column), color)


@compiled
def list_first_moves(reader: CaptureReader, target: int, color: int) -> int:
    """Put the moves to try in `reader.moves`, and return how many they are."""
    reader.target, reader.defender = target, reader.board.color[target]
    reader.top = reader.natural_count = 0
    liberties = count_liberties(reader.board, target, wide(SAFE_LIBERTIES))
    if liberties < SAFE_LIBERTIES:
        list_moves(reader, color, liberties, False)
    return int(reader.top)


@compiled
def outcome(reader: CaptureReader, target: int, color: int, barred: int, allowance: int) -> int:
    """The result for `color`, who moves first. It wins only if it does so with every ko lost."""
    board = reader.board
    reader.target, reader.defender, reader.barred = target, board.color[target], barred
    reader.root = reader.top = reader.hashes[0] = 0
    reader.nodes_left, reader.ko_master, reader.met_ko = NODE_LIMIT, BLACK + WHITE - color, False
    for cell in range((board.height + 2) * board.stride):
        reader.history[BLACK, cell] = reader.history[WHITE, cell] = 0
    reader.salt += 1
    result = _deepen(reader, color, allowance)
    if result == FAIL and reader.met_ko:
        reader.ko_master = color
        reader.salt += 1
        result = _deepen(reader, color, allowance)
        return KO if result == WIN else result
    return result


@compiled
def _deepen(reader: CaptureReader, color: int, allowance: int) -> int:
    """Give the attacker more and more to spend, so that its plainest win is found first."""
    result = UNKNOWN
    for spent in range(allowance + 1):
        if spent >= 4 and (allowance - spent) % 2:
            continue  # Deep rounds are dear, so every other one is left out.
        reader.found_count, reader.spent = 0, spent
        result = _wins(reader, wide(color), wide(spent), wide(reader.root))
        if result == UNKNOWN or (result == WIN) != (color == reader.defender):
            break
    return result


@compiled
def _wins(reader: CaptureReader, color: int, allowance: int, depth: int) -> int:
    """`WIN`, `FAIL` or `UNKNOWN` for the side to move. The board is left as it was."""
    board, defends, is_root = reader.board, color == reader.defender, depth == reader.root
    captured, kept = (FAIL, WIN) if defends else (WIN, FAIL)
    liberties = count_liberties(board, reader.target, wide(SAFE_LIBERTIES))
    stones = board.stone_count
    if liberties == 0 or liberties == SAFE_LIBERTIES:
        return kept if liberties else captured
    # What it would cost just to fill the liberties.
    spare = allowance - max(2 * liberties - 5, 0)
    if not defends and spare < 0:
        return FAIL
    # A new salt invalidates the transposition table without moving its slots, so a reading
    # never depends on the one before.
    key = reader.hashes[depth] ^ _mixed(-color) ^ reader.salt * SLOTS
    known = reader.known[key & (SLOTS - 1)]
    if known.key == key and not is_root and not known.fails_with < allowance < known.wins_with:
        return captured if allowance >= known.wins_with else kept

    first = reader.top
    if depth >= MAX_DEPTH or first > MOVES:
        return UNKNOWN
    is_plain_atari = liberties == 1 and stones > 1
    liberties_only = not defends and (spare == 0 or is_plain_atari)
    # The move that worked here before mostly does again, and then the others need no listing.
    hint = known.best if known.key == key and not (is_root or liberties_only) else PASS
    is_listed, index = False, first
    if hint != PASS:
        reader.moves[first], reader.top = hint, first + 1

    result, best, changes = FAIL, PASS, board.change_count
    while index < reader.top or not is_listed:
        if index == reader.top:
            if hint != PASS:
                count_liberties(board, reader.target, wide(SAFE_LIBERTIES))
            list_moves(reader, color, liberties, liberties_only)
            rank(reader, index, color, is_root, defends and not is_plain_atari)
            is_listed = True
        cell = take_best(reader, index)
        index += 1
        if is_listed and cell == hint != PASS:
            continue
        reader.nodes_left -= 1
        answer, left = UNKNOWN, allowance
        if reader.nodes_left >= 0:
            lifted = _play(reader, cell, color, depth)
            if lifted >= 0 and board.color[reader.target] == EMPTY:
                answer = FAIL
            else:
                left -= 0 if defends or lifted < 0 else _cost(reader, liberties, lifted)
                answer = WIN
                if lifted >= 0 and left >= 0:
                    answer = _wins(reader, wide(BLACK + WHITE - color), wide(left), wide(depth + 1))
            take_back(board, changes)
        if answer == UNKNOWN:
            result = UNKNOWN
            break
        if answer == FAIL:
            result, best = WIN, cell
            reader.history[color, cell] += 4
            if is_root:
                reader.found[reader.found_count] = cell
                reader.found_count += 1
            if not (is_root and reader.finds_all):
                break
    reader.top = first
    if result != UNKNOWN:
        _remember(known, key, allowance, result == captured, best)
    return result


@compiled
def _play(reader: CaptureReader, cell: int, color: int, depth: int) -> int:
    """Returns the stones lifted, or -1 if the move is not allowed. The caller takes it back."""
    board = reader.board
    reader.hashes[depth + 1] = reader.hashes[depth]
    if cell == PASS:
        return 0
    first_change, lifted = board.change_count, put_stone(board, cell, color)
    liberties = count_liberties(board, cell, wide(2))
    can_be_taken_back = lifted == 1 and liberties == 1
    if can_be_taken_back and board.stone_count == 1:
        # The master may take even a barred ko, since it could first play a threat.
        reader.met_ko = True
        if color != reader.ko_master:
            return -1
    elif liberties == 0 or (depth == 0 and cell == reader.barred):
        return -1
    elif can_be_taken_back and board.color[reader.target] == EMPTY:
        # To take a lone stone and lose more in a snapback is no capture.
        return -1
    for change in range(first_change, board.change_count):
        owner = color if change == first_change else BLACK + WHITE - color
        reader.hashes[depth + 1] ^= _mixed(4 * board.changed_cell[change] + owner)
    # Only a capture can bring a position back.
    for earlier in range(depth - 1 if lifted else -1, -1, -2):
        if reader.hashes[earlier] == reader.hashes[depth + 1]:
            return -1
    return lifted


@compiled
def _cost(reader: CaptureReader, liberties_before: int, lifted: int) -> int:
    """Of the attacker's move that was just played."""
    liberties = count_liberties(reader.board, reader.target, wide(SAFE_LIBERTIES))
    if liberties < liberties_before:
        return liberties - 1
    return 0 if liberties == 1 else 1 if lifted else 2


@compiled
def _remember(known: TableEntry, key: int, allowance: int, is_captured: bool, best: int) -> None:
    if known.key != key:
        known.key, known.wins_with, known.fails_with, known.best = key, _NEVER, -1, PASS
    if is_captured:
        known.wins_with = min(allowance, known.wins_with)
    else:
        known.fails_with = max(allowance, known.fails_with)
    if best != PASS:
        known.best = best


@compiled
def _mixed(number: int) -> int:
    """A hash. The products wrap around."""
    number *= 0x2545F4914F6CDD1D
    number = (number ^ number >> 29) * 0x5851F42D4C957F2D
    return number ^ number >> 32


@compiled
def _keep_found(reader: CaptureReader) -> None:
    for index in range(reader.found_count):
        cell = reader.found[index]
        is_new = cell not in (PASS, reader.barred)
        for earlier in range(reader.answer_count):
            is_new &= reader.answers[earlier] != cell
        if is_new:
            reader.answers[reader.answer_count] = cell
            reader.answer_count += 1


@compiled
def play_out(reader: CaptureReader, winner: int, move: int) -> None:
    """Put in `reader.line` a move that works, and then each strongest reply with its answer."""
    reader.line_length = 0
    while move != PASS and reader.line_length < MAX_DEPTH - 2:
        _add_to_line(reader, move, winner)
        if reader.board.color[reader.target] == EMPTY:
            return
        reply, move = _strongest_reply(reader, winner)
        if move != PASS:
            _add_to_line(reader, reply, BLACK + WHITE - winner)


@compiled
def _add_to_line(reader: CaptureReader, cell: int, color: int) -> None:
    _play(reader, cell, color, reader.line_length)
    reader.line[reader.line_length] = cell
    reader.line_length += 1


@compiled
def _strongest_reply(reader: CaptureReader, winner: int) -> tuple[int, int]:
    """The loser's natural move that is hardest to answer, and the answer; or two passes.

    A beaten attacker goes on only while it has a sound atari. A beaten defender goes on while it
    has a legal move among those that the search tries.
    """
    board, loser, depth = reader.board, BLACK + WHITE - winner, reader.line_length
    changes, count = board.change_count, list_first_moves(reader, reader.target, loser)
    natural_count, defends = reader.natural_count, loser == reader.defender
    reply, answer, hardest = wide(PASS), wide(PASS), -1
    for index in range(count):
        if index >= natural_count and (reply != PASS or not defends):
            break
        cell = reader.moves[index]
        lifted = _play(reader, cell, loser, depth)
        is_tried = lifted >= 0 and has_stone(board, reader.target)
        if is_tried and not defends:
            is_sound = lifted > 0 or count_liberties(board, cell, wide(2)) == 2
            is_tried = is_sound and count_liberties(board, reader.target, wide(2)) == 1
        reader.root, reader.nodes_left = depth + 1, NODE_LIMIT
        if is_tried and _deepen(reader, winner, wide(ALLOWANCE)) == WIN and reader.found_count:
            liberties = count_liberties(board, reader.target, wide(SAFE_LIBERTIES))
            effort = (SAFE_LIBERTIES + 1) * reader.spent + liberties
            if effort > hardest:
                reply, answer, hardest = cell, reader.found[0], effort
        take_back(board, changes)
    return reply, answer
