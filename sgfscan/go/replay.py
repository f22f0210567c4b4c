"""Replay a batch of Go games, and collect what every table needs in one pass."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from sgfscan.games.limits import MIB
from sgfscan.games.record import Array
from sgfscan.games.steps import BLACK, EMPTY, IS_MOVE, WHITE
from sgfscan.go import board as go
from sgfscan.go.ataris import Atari, AtariTracker, follow_ataris
from sgfscan.go.board import Board
from sgfscan.go.group_rows import GroupRuns, end_runs, update_runs
from sgfscan.go.groups import Checks, append_check, new_checks, trim
from sgfscan.go.tactics import Tactics, read_tactics
from sgfscan.kernels.batch import MOVE, NO_POSITION, Batch, BatchNode, OutputTooLarge, unpack_step
from sgfscan.kernels.compiler import kernel, part_of_caller, wide
from sgfscan.kernels.structs import Flag, Int8, Int16, Int32, Int64, Struct


class NodeFacts(Struct):
    """What the replay finds at one node. Most fields are the columns of `positions`."""

    history_length: Int32  # The board's, after this node.
    captured_stones: Int32  # All that the node lifted.
    black_stones: Int16  # On the board.
    white_stones: Int16  # On the board.
    black_groups: Int16  # On the board.
    white_groups: Int16  # On the board.
    black_groups_in_atari: Int16  # Those with one liberty.
    white_groups_in_atari: Int16  # Those with one liberty.
    capture_candidates: Int16  # Groups without liberties.
    gives_atari: Flag  # Whether an opposing group next to the move has one liberty.
    self_atari: Flag  # Whether the move's own group has one, and it is no ko capture.
    ko_capture: Flag  # Whether the move took a ko.
    occupied: Flag  # Whether the move was played on a stone.
    last_mover: Int8  # Who moved last, or EMPTY after setup or `PL`.
    white_has_moved: Flag  # Whether White has moved on this line.
    irregular: Int8  # The code of its `irregular`.


# The values of `irregular`, in the order of `IRREGULAR_MOVES`.
REGULAR, KO_RETAKE, SUICIDE, OUT_OF_TURN = -1, 0, 1, 2


class Probe(Struct):
    """A stone to check. Probes are sorted by node."""

    node: Int32  # The index of its position.
    request: Int32  # It is passed on to the answer.
    row: Int32  # Of the stone, or `EVERY_STONE`.
    column: Int32  # Of the stone.
    is_repeat: Flag  # Whether another probe gives its row, so that it gives none.
    answered: Flag  # Whether there was a stone.


EVERY_STONE = -99

# What one game may give, so that its rows can be built and written in under 1 GB.
MAX_LISTED_CELLS = 20 * MIB
MAX_MATRIX_CELLS = 256 * MIB


class _State(Struct):
    """What the replay knows as it goes."""

    board: go.Board  # The game at hand.
    runs: GroupRuns  # For `groups`.
    tracker: AtariTracker  # For `ataris`.
    next_probe: Int64  # The first probe that is still to come.
    matrices_used: Int64  # How many cells of `matrices` are written.
    wants_groups: Flag  # Whether that table is made.
    wants_ataris: Flag  # Whether that table is made.
    wants_boards: Flag  # Whether that table is made.


class Replay(NamedTuple):
    positions: Array
    groups: Checks
    stones: Checks
    ataris: Array
    matrices: Array
    # Only where `tactics` is needed, which also takes `ataris`.
    tactics: Tactics | None = None
    # How many each game's main line has. The plain replay leaves it out.
    irregular_moves: Array | None = None


def counters(batch: Batch, result: Replay) -> Array:
    """For each atari, whether the next position's move gave atari or captured."""
    positions = np.flatnonzero(batch.nodes["kind"] != NO_POSITION)
    following = positions.searchsorted(result.ataris["node"], side="right")
    reply = result.positions.take(positions.take(following, mode="clip"))
    captured = (reply["captured_stones"] > 0) & (reply["irregular"] != SUICIDE)
    return np.asarray(reply["gives_atari"] | captured)


def replay(batch: Batch, needs: Collection[str], probes: Array) -> Replay:
    """Raises `OutputTooLarge` if the rows outgrow the limit for one game."""
    matrix_cells = batch.board_offsets()[-1] if "boards" in needs else 0
    whole_boards = batch.games[batch.nodes["game"][probes["node"][probes["row"] == EVERY_STONE]]]
    likely_stones = len(probes) + int((whole_boards["height"] * whole_boards["width"]).sum()) // 2
    cells = min(32 * len(batch.steps) + 16 * likely_stones + (1 << 16), MAX_LISTED_CELLS)
    while matrix_cells <= MAX_MATRIX_CELLS:
        state = _State.zeros()
        state["board"]["lifted_at"] = -1
        for table in ("groups", "ataris", "boards"):
            state[f"wants_{table}"] = table in needs
        result = Replay(
            np.zeros(len(batch.nodes), NodeFacts.dtype),
            new_checks(cells if "groups" in needs else 0),
            new_checks(cells if len(probes) else 0),
            np.empty(cells // 8, Atari.dtype),
            np.empty(matrix_cells, np.int8),
        )
        # A step changes one point, and each stone put down is lifted at most once.
        history = np.empty(2 * len(batch.steps), go.Change.dtype)
        if _replay(state, batch.games, batch.nodes, batch.steps, history, probes, result):
            trim(result.groups)
            trim(result.stones)
            ataris = result.ataris[: state["tracker"]["used"]]
            tactics = read_tactics(batch, ataris) if "tactics" in needs else None
            is_irregular = (result.positions["irregular"] != REGULAR) & batch.nodes["on_main_line"]
            irregular = batch.count_by_game(is_irregular)
            return result._replace(ataris=ataris, tactics=tactics, irregular_moves=irregular)
        if cells == MAX_LISTED_CELLS:
            break
        cells = min(4 * cells, MAX_LISTED_CELLS)
    raise OutputTooLarge


@kernel
def _replay(
    state: _State,
    games: Array,
    nodes: Array,
    steps: Array,
    history: Array,
    probes: Array,
    result: Replay,
) -> bool:
    """False if one of the result's arrays is too short."""
    board = state.board
    for game in games:
        go.clear(board, game.height, game.width)
        state.tracker.running_count = state.tracker.watched_count = 0
        for index in range(game.first_node, game.end_node):
            node, position = nodes[index], result.positions[index]
            if node.parent >= 0 and node.parent != index - 1:
                end_runs(state.runs, result.groups, board)
                go.rewind(board, history, result.positions[node.parent].history_length)
            board.node = index
            _follow_turns(steps, node, position, result.positions[max(node.parent, 0)])
            if node.kind != NO_POSITION:
                _carry_out(board, history, steps, node, position)
                if position.ko_capture and _retakes_ko(board, nodes, node, result.positions):
                    position.irregular = KO_RETAKE
                if not _observe(state, node, position, probes, result):
                    return False
            position.history_length = board.history_length
        end_runs(state.runs, result.groups, board)
    return True


@part_of_caller
def _follow_turns(steps: Array, node: BatchNode, position: NodeFacts, parent: NodeFacts) -> None:
    mover, white_has_moved = parent.last_mover, parent.white_has_moved
    if node.parent < 0:
        mover, white_has_moved = EMPTY, False
    position.irregular = REGULAR
    for step in steps[node.first_step : node.end_step if node.kind != NO_POSITION else 0]:
        color = unpack_step(step)[0] if step & IS_MOVE else EMPTY
        # Black's moves before White's first are a handicap.
        if color == mover != EMPTY and white_has_moved:
            position.irregular = OUT_OF_TURN
        mover, white_has_moved = color, white_has_moved or color == WHITE
    position.last_mover = EMPTY if node.states_turn else mover
    position.white_has_moved = white_has_moved


@part_of_caller
def _retakes_ko(board: Board, nodes: Array, node: BatchNode, positions: Array) -> bool:
    """Whether this ko capture lifted the stone that took a ko in the position before."""
    if node.position_before < 0 or node.has_setup or not positions[node.position_before].ko_capture:
        return False
    before = nodes[node.position_before]
    is_next = node.move_number == before.move_number + 1
    return is_next and not go.has_stone(board, go.cell_at(board, before.row, before.column))


@part_of_caller
def _carry_out(
    board: Board, history: Array, steps: Array, node: BatchNode, position: NodeFacts
) -> None:
    lifted = wide(0)
    for step in steps[node.first_step : node.end_step]:
        _, row, column = unpack_step(step)
        if row >= 0 and step & IS_MOVE:
            position.occupied |= go.has_stone(board, go.cell_at(board, row, column))
        lifted = go.carry_out(board, history, step)
        position.captured_stones += lifted
    go.regroup(board)

    position.black_stones, position.white_stones = board.stones[BLACK], board.stones[WHITE]
    position.black_groups, position.white_groups = board.groups[BLACK], board.groups[WHITE]
    position.black_groups_in_atari = board.groups_in_atari[BLACK]
    position.white_groups_in_atari = board.groups_in_atari[WHITE]
    position.capture_candidates = board.groups_without_liberties
    if node.kind != MOVE:
        return
    cell = go.cell_at(board, node.row, node.column)
    for neighbour in go.neighbours(board, cell):
        if board.color[neighbour] == BLACK + WHITE - node.color:
            position.gives_atari |= go.liberties_at(board, neighbour) == 1
    if not go.has_stone(board, cell):
        position.irregular = SUICIDE
    elif go.liberties_at(board, cell) == 1:
        position.ko_capture = go.is_ko_stone(board, cell, lifted)
        position.self_atari = not position.ko_capture


@part_of_caller
def _observe(
    state: _State, node: BatchNode, position: NodeFacts, probes: Array, result: Replay
) -> bool:
    board, fits = state.board, True
    if state.wants_ataris and node.on_main_line:
        fits &= follow_ataris(state.tracker, result.ataris, board, node, position.ko_capture)
    if state.wants_groups and node.selected:
        fits &= update_runs(state.runs, result.groups, board)
    if state.wants_boards and node.selected:
        state.matrices_used = go.copy_matrix(board, result.matrices, state.matrices_used)
    while state.next_probe < len(probes) and probes[state.next_probe].node == board.node:
        fits &= _answer(probes[state.next_probe], board, result.stones)
        state.next_probe += 1
    return fits


@part_of_caller
def _answer(probe: Probe, board: Board, stones: Checks) -> bool:
    first = end = 0
    if probe.row == EVERY_STONE:
        end, probe.answered = go.end_cell(board), True
    elif 0 <= probe.row < board.height and 0 <= probe.column < board.width:
        first = go.cell_at(board, probe.row, probe.column)
        end = first + 1
    for cell in range(first, end):
        if not go.has_stone(board, cell):
            continue
        probe.answered = True
        if not probe.is_repeat:
            if not append_check(stones, board, cell):
                return False
            stones.rows[stones.used[0] - 1].request = probe.request
    return True
