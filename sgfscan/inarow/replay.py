"""Replay a batch of five-in-a-row games: who won on the board, and each position's threats."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from sgfscan.games.limits import MAX_GAME_OUTPUT_CELLS
from sgfscan.games.record import Array
from sgfscan.games.steps import BLACK, BLANK_NODE, EMPTY, IS_MOVE, WHITE
from sgfscan.inarow.board import WALL, Board, cell_at, clear, encode_rules, matrix_index, other
from sgfscan.inarow.moves import MOST_CHANGES, Change, play, rewind, write
from sgfscan.inarow.rings import is_played_out, ring_ending
from sgfscan.inarow.rules import is_forbidden
from sgfscan.inarow.threats import (
    colors_with_a_line,
    has_enough_pairs,
    in_winning_line,
    longest_line,
    mark_forbidden,
    mark_threats,
)
from sgfscan.kernels.batch import NO_POSITION, Batch, BatchNode, OutputTooLarge, unpack_step
from sgfscan.kernels.compiler import compiled, kernel
from sgfscan.kernels.structs import Flag, Int8, Int32, Int64, Struct

REASONS = ("line", "captures", "forbidden_move", "full_board", "rings")
LINE, CAPTURES, FORBIDDEN_MOVE, FULL_BOARD, RINGS = range(5)
UNDECIDED, DRAW = -1, 0


class NodeFacts(Struct):
    """What the replay finds at one node."""

    history_length: Int64  # The board's, after this node.
    black_pairs: Int32  # Captured so far.
    white_pairs: Int32  # Captured so far.
    stated: Int64  # The colour that the record puts on move here, or 0.
    to_move: Int64  # Whose turn it is.
    left_in_turn: Int8  # How many stones that side has still to play.
    turn_is_known: Flag  # Whether `PL` or a move has shown whose turn it is.
    black_longest_line: Int8  # The most stones in an unbroken row.
    white_longest_line: Int8  # The most stones in an unbroken row.
    occupied: Flag  # Whether the move was played on a stone.


class Verdict(Struct):
    """The first result of one game."""

    winner: Int64  # A colour, or `DRAW`.
    reason: Int32  # The code of its `reason`.
    node: Int32  # Where it was decided.
    marks_start: Int64  # Where its board starts in `winning_marks`.


class Replay(NamedTuple):
    rules: Array
    positions: Array
    verdicts: Array
    winning_marks: Array
    # A flat matrix for each selected position: its stones, and the marks of `rules.py`.
    matrices: Array
    marks: Array


def replay_inarow(batch: Batch, tables: Collection[str]) -> Replay:
    """Raises `OutputTooLarge` if the rows outgrow the limit for one game."""
    cells = batch.board_offsets()[-1] if "threats" in tables or "boards" in tables else 0
    if cells > MAX_GAME_OUTPUT_CELLS:
        raise OutputTooLarge
    areas = batch.games["height"] * batch.games["width"]
    result = Replay(
        encode_rules([record.rules for record in batch.records if record.rules]),
        np.zeros(len(batch.nodes), NodeFacts.dtype),
        np.full(len(batch.games), UNDECIDED, Verdict.dtype),
        np.zeros(areas.sum(), np.uint8),
        np.empty(cells, np.int8),
        np.zeros(cells if "threats" in tables else 0, np.uint8),
    )
    result.verdicts["marks_start"] = np.cumsum(areas) - areas
    for record, first in zip(batch.records, batch.games["first_node"], strict=True):
        for node, color in record.to_move.items():
            result.positions["stated"][first + node] = color
    # A move is two entries, and each stone put down is lifted at most once.
    history = np.empty(3 * len(batch.steps) + MOST_CHANGES, Change.dtype)
    _replay(Board.zeros(), batch.games, batch.nodes, batch.steps, history, result)
    _judge_by_rings(batch, result)
    return result


def _judge_by_rings(batch: Batch, result: Replay) -> None:
    """In a game of Yinsh that was played out, a line neither wins nor threatens to."""
    areas = batch.games["height"] * batch.games["width"]
    by_rings = np.array([is_played_out(record) for record in batch.records], bool)
    for index in np.flatnonzero(by_rings).tolist():
        verdict = result.verdicts[index]
        result.winning_marks[verdict["marks_start"] :][: areas[index]] = 0
        verdict["winner"] = verdict["reason"] = verdict["node"] = UNDECIDED
        if ending := ring_ending(batch.records[index]):
            verdict["winner"], verdict["reason"] = (
                ending.winner,
                FULL_BOARD if ending.is_full else RINGS,
            )
            verdict["node"] = batch.games["first_node"][index] + ending.node
    if by_rings.any() and len(result.marks):
        games = batch.nodes["game"][batch.nodes["selected"]]
        result.marks[by_rings[games].repeat(areas[games])] = 0


@kernel
def _replay(
    board: Board, games: Array, nodes: Array, steps: Array, history: Array, result: Replay
) -> None:
    start = 0
    for game_index in range(len(games)):
        game, verdict = games[game_index], result.verdicts[game_index]
        clear(board, result.rules[game_index], game.height, game.width)
        area, length = game.height * game.width, 0
        for index in range(game.first_node, game.end_node):
            node, position = nodes[index], result.positions[index]
            if node.parent >= 0:
                _continue_from(board, history, length, result.positions[node.parent], position)
            judging = node.on_main_line and verdict.reason == UNDECIDED
            _carry_out(board, history, steps, node, position, verdict, judging)
            length = position.history_length
            if judging and verdict.reason != UNDECIDED:
                verdict.node = index
                _mark_winning_lines(board, verdict, result.winning_marks[verdict.marks_start :])
            _settle_turn(board, nodes, index, position)
            if node.selected and len(result.matrices):
                _copy_matrix(board, result.matrices[start : start + area])
                if len(result.marks):
                    _describe(board, history, position, result.marks[start : start + area])
                start += area


@compiled
def _continue_from(
    board: Board, history: Array, length: int, parent: NodeFacts, position: NodeFacts
) -> None:
    rewind(board, history, length, parent.history_length)
    board.pairs[BLACK], board.pairs[WHITE] = parent.black_pairs, parent.white_pairs
    position.history_length, position.turn_is_known = parent.history_length, parent.turn_is_known
    position.to_move, position.left_in_turn = parent.to_move, parent.left_in_turn


@compiled
def _carry_out(
    board: Board,
    history: Array,
    steps: Array,
    node: BatchNode,
    position: NodeFacts,
    verdict: Verdict,
    judging: bool,
) -> None:
    """Apply a node's steps; while `judging`, look for the game's end after each stone."""
    for index in range(node.first_step, node.end_step):
        step = steps[index]
        color, row, column = unpack_step(step)
        cell = cell_at(board, row, column)
        if not step & IS_MOVE:
            if row >= 0:
                position.history_length = write(
                    board, history, position.history_length, cell, color
                )
            ends_setup = index + 1 == node.end_step or steps[index + 1] & IS_MOVE
            if judging and step != BLANK_NODE and ends_setup:
                _judge_board(board, verdict)
            continue
        _count_turn(board, position, color, row < 0)
        if row < 0:
            continue
        position.occupied |= board.color[cell] != EMPTY
        position.history_length = write(board, history, position.history_length, cell, EMPTY)
        forbidden = is_forbidden(board, cell, color)
        position.history_length = play(board, history, position.history_length, cell, color)
        if judging and verdict.reason == UNDECIDED:
            _judge_move(board, cell, color, forbidden, verdict)
    position.black_pairs, position.white_pairs = board.pairs[BLACK], board.pairs[WHITE]


@compiled
def _judge_move(board: Board, cell: int, color: int, forbidden: bool, verdict: Verdict) -> None:
    if forbidden:
        verdict.winner, verdict.reason = other(color), FORBIDDEN_MOVE
    elif in_winning_line(board, cell):
        verdict.winner, verdict.reason = color, LINE
    elif has_enough_pairs(board, color):
        verdict.winner, verdict.reason = color, CAPTURES
    elif board.rules.captures_break_lines or (_is_full(board) and not board.rules.turns_quarters):
        _judge_board(board, verdict)


@compiled
def _judge_board(board: Board, verdict: Verdict) -> None:
    colors, losers = colors_with_a_line(board), 0
    for color in range(BLACK, WHITE + 1):
        if 0 < board.rules.losing_length == longest_line(board, color):
            losers |= color
    if colors:
        # When both sides have a line, the board does not say whose came first. A turn gives both.
        of_both = DRAW if board.rules.turns_quarters else UNDECIDED
        verdict.winner, verdict.reason = of_both if colors == BLACK | WHITE else colors, LINE
    elif losers:
        verdict.winner = UNDECIDED if losers == BLACK | WHITE else other(losers)
        verdict.reason = FORBIDDEN_MOVE
    elif _is_full(board):
        verdict.winner, verdict.reason = DRAW, FULL_BOARD


@compiled
def _is_full(board: Board) -> bool:
    stones, side = board.stones[BLACK] + board.stones[WHITE], board.width
    if stones == board.height * side:
        return True
    # Yavalath's hexagon is the square without its top left and bottom right corners.
    radius = side // 2
    is_hexagon = board.rules.losing_length > 0 and board.height == side == 2 * radius + 1
    if not is_hexagon or stones != side * side - radius * (radius + 1):
        return False
    for index in range(side * side):
        row, column = index // side, index % side
        if abs(row + column - side + 1) > radius and board.color[cell_at(board, row, column)]:
            return False
    return True


@compiled
def _mark_winning_lines(board: Board, verdict: Verdict, marks: Array) -> None:
    for cell in range(board.first_cell, board.end_cell):
        is_winners = verdict.winner in (UNDECIDED, DRAW) or verdict.winner == board.color[cell]
        if verdict.reason == LINE and is_winners and in_winning_line(board, cell):
            marks[matrix_index(board, cell)] = 1


@compiled
def _count_turn(board: Board, position: NodeFacts, color: int, is_pass: bool) -> None:
    """Call before the stone is put down."""
    rules = board.rules
    if board.stones[BLACK] + board.stones[WHITE] == 0:
        position.left_in_turn = rules.first_turn_stones
    elif color != position.to_move:
        position.left_in_turn = rules.stones_per_turn
    position.to_move, position.turn_is_known = color, True
    position.left_in_turn -= 1
    if is_pass or position.left_in_turn <= 0:
        position.to_move, position.left_in_turn = other(color), rules.stones_per_turn


@compiled
def _settle_turn(board: Board, nodes: Array, index: int, position: NodeFacts) -> None:
    """`PL` decides; else the moves so far; else the move that follows; else the stones' numbers."""
    rules, node = board.rules, nodes[index]
    if position.stated:
        position.to_move, position.turn_is_known = position.stated, True
        position.left_in_turn = rules.stones_per_turn
    elif node.kind != NO_POSITION and not position.turn_is_known:
        turns, extra = divmod(board.stones[WHITE], rules.stones_per_turn)
        owed = rules.first_turn_stones + turns * rules.stones_per_turn - board.stones[BLACK]
        position.to_move = BLACK if owed > 0 and not extra else WHITE
        left = owed if position.to_move == BLACK else rules.stones_per_turn - extra
        position.left_in_turn = min(left, rules.stones_per_turn)
        if (
            index + 1 < len(nodes)
            and nodes[index + 1].parent == index
            and nodes[index + 1].color > 0
        ):
            position.to_move = nodes[index + 1].color


@compiled
def _copy_matrix(board: Board, matrix: Array) -> None:
    for cell in range(board.first_cell, board.end_cell):
        if board.color[cell] != WALL:
            matrix[matrix_index(board, cell)] = board.color[cell]


@compiled
def _describe(board: Board, history: Array, position: NodeFacts, marks: Array) -> None:
    for color in range(BLACK, WHITE + 1):
        mark_threats(board, color, marks, history, position.history_length)
        longest = longest_line(board, color)
        if color == BLACK:
            position.black_longest_line = longest
        else:
            position.white_longest_line = longest
    mark_forbidden(board, position.to_move if board.rules.has_bans[WHITE] else BLACK, marks)
