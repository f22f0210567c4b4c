"""Say what each atari was: a second walk down each main line, on the ladder reader's board."""

from typing import Annotated, NamedTuple

import numpy as np

from sgfscan.games.record import Array
from sgfscan.games.steps import EMPTY, IS_MOVE
from sgfscan.go.ataris import Atari
from sgfscan.go.board import cell_at, lay_out
from sgfscan.go.cell_sets import CELLS
from sgfscan.go.ladders import LadderReader, find_escapes, list_defences
from sgfscan.go.scratch import count_liberties, is_ko_capture, play_without_undo
from sgfscan.kernels.batch import MOVE, NO_POSITION, Batch, BatchNode, unpack_step
from sgfscan.kernels.compiler import kernel, part_of_caller, wide
from sgfscan.kernels.structs import Flag, Int8, Int32, Int64, Struct

REPLIES = ("capture", "extend", "elsewhere")
NO_REPLY, CAPTURE, EXTEND, ELSEWHERE = -1, 0, 1, 2

# The stones that the readings of one game may visit, so that no record can make a scan slow:
# a fixed allowance, and a little more for each node.
WORK_PER_GAME = 3_000_000
WORK_PER_NODE = 300


class AtariReading(Struct):
    """What reading finds of one atari."""

    # Without the retaking of a ko at once. It is `UNREAD` if the reading passed a limit.
    escape_count: Int32
    ko_escape: Flag  # Whether that retaking would have worked.
    reply: Int8  # The code of its `reply`.
    # Whether the group holds the stone played just before, as it does after an extension.
    holds_reply: Flag


class NodeFight(Struct):
    """The part that one node has in a ko fight or a snapback."""

    # The one stone that its last move lifted; 0, a cell of the wall, if not exactly one.
    lifted_cell: Int32
    place_in_ko: Int32  # Counted from 1, and 0 where the move is no ko capture.
    ko: Int32  # The node of that ko fight's first capture.
    snapped_back: Int32  # The stones lifted by the second move of a snapback.


class _State(Struct):
    """What the walk down a main line knows."""

    reader: LadderReader  # Its board is the game at hand.
    # By cell: the latest ko capture that played or lifted there, until another move does.
    ko_at: Annotated[Array, np.int64, CELLS]
    next_atari: Int64  # The first atari that is still to be read.
    escapes_used: Int64  # How many escapes are written.


_NO_KO = -1


class Tactics(NamedTuple):
    readings: Array
    fighting: Array
    # The [row, column] of every escape, by atari and then in row-major order.
    escape_cells: Array


def read_tactics(batch: Batch, ataris: Array) -> Tactics:
    room = 2 * len(ataris) + CELLS
    while True:
        state = _State.zeros()
        readings, fighting = (
            np.zeros(len(ataris), AtariReading.dtype),
            np.zeros(len(batch.nodes), NodeFight.dtype),
        )
        escapes = np.empty(room, np.int64)
        if _walk(state, batch.games, batch.nodes, batch.steps, ataris, readings, fighting, escapes):
            break
        room *= 4
    owners, cells = np.divmod(np.sort(escapes[: state["escapes_used"]]), CELLS)
    strides = batch.games["width"][batch.nodes["game"][ataris["node"][owners]]] + 2
    return Tactics(readings, fighting, np.stack(np.divmod(cells, strides), 1).astype(np.int16) - 1)


@kernel
def _walk(
    state: _State,
    games: Array,
    nodes: Array,
    steps: Array,
    ataris: Array,
    readings: Array,
    fighting: Array,
    escapes: Array,
) -> bool:
    """False if `escapes` is too short. An entry of it is the atari's index * CELLS + the cell."""
    reader, board = state.reader, state.reader.board
    for game_index in range(len(games)):
        game = games[game_index]
        lay_out(board, game.height, game.width)
        for cell in range((game.height + 2) * board.stride):
            state.ko_at[cell] = _NO_KO
        work_left = WORK_PER_GAME
        for index in range(game.first_node, game.end_main_line):
            _carry_out(state, nodes, steps, fighting, index)
            work_left += WORK_PER_NODE
            reader.work_limit = board.work + work_left
            following = index + 1
            while state.next_atari < len(ataris) and ataris[state.next_atari].node == index:
                while following < game.end_main_line and nodes[following].kind == NO_POSITION:
                    following += 1
                atari, reading = ataris[state.next_atari], readings[state.next_atari]
                defences = list_defences(reader, atari.cell, wide(0))
                reading.reply = NO_REPLY
                if following < game.end_main_line and nodes[following].color == atari.color:
                    reading.reply = _reply(reader, nodes[following], defences)
                before = nodes[index].position_before
                reading.holds_reply = before >= 0 and _holds(reader, atari, nodes[before])

                reading.escape_count = find_escapes(reader, atari.cell, defences)
                if state.escapes_used + reading.escape_count > len(escapes):
                    return False
                is_barred = fighting[index].place_in_ko > 0 and nodes[index].color != atari.color
                for found in range(reading.escape_count):
                    cell = reader.escapes[found]
                    if is_barred and cell == fighting[index].lifted_cell:
                        reading.ko_escape = True
                        continue
                    escapes[state.escapes_used] = state.next_atari * CELLS + cell
                    state.escapes_used += 1
                reading.escape_count -= int(reading.ko_escape)
                state.next_atari += 1
            work_left = reader.work_limit - board.work
    return True


@part_of_caller
def _carry_out(state: _State, nodes: Array, steps: Array, fighting: Array, index: int) -> None:
    """Change the board as the node does, and note a ko capture or a snapback."""
    board, node, fight = state.reader.board, nodes[index], fighting[index]
    for step in range(node.first_step, node.end_step):
        color, row, column = unpack_step(steps[step])
        cell, is_played = cell_at(board, row, column), row >= 0 and steps[step] & IS_MOVE != 0
        earlier_ko = state.ko_at[cell]
        if is_played:
            state.ko_at[cell] = _NO_KO
        if not is_played or step < node.end_step - 1:
            play_without_undo(board, steps[step])
            continue

        # The cell of the previous move's stone, if this move may take it in a snapback.
        bait_taker = 0
        if node.position_before >= 0 and fighting[node.position_before].lifted_cell == cell:
            before = nodes[node.position_before]
            taker = cell_at(board, before.row, before.column)
            count_liberties(board, taker, wide(CELLS))
            if board.color[taker] == before.color != color and board.stone_count >= 2:
                bait_taker = taker
        lifted = play_without_undo(board, steps[step])
        if bait_taker and board.color[bait_taker] == EMPTY:
            fight.snapped_back = lifted
        if lifted == 1:
            fight.lifted_cell = board.last_lifted
        if is_ko_capture(board, cell, lifted):
            fight.ko, fight.place_in_ko = index, 1
            if earlier_ko != _NO_KO and earlier_ko == state.ko_at[fight.lifted_cell]:
                fight.ko = fighting[earlier_ko].ko
                fight.place_in_ko += fighting[earlier_ko].place_in_ko
            state.ko_at[cell] = state.ko_at[fight.lifted_cell] = index


@part_of_caller
def _reply(reader: LadderReader, node: BatchNode, defences: int) -> int:
    if node.kind == MOVE:
        cell = cell_at(reader.board, node.row, node.column)
        for index in range(defences):
            if reader.moves[index] == cell:
                return CAPTURE if index < reader.capture_count else EXTEND
    return ELSEWHERE


@part_of_caller
def _holds(reader: LadderReader, atari: Atari, node: BatchNode) -> bool:
    """Whether the node's move is a stone of the atari whose defences were just listed."""
    cell, found = cell_at(reader.board, node.row, node.column), False
    for index in range(atari.stone_count):
        found |= reader.defended[index] == cell
    return found
