"""The pattern search over games of one size.

A game is replayed as far as `sifting.py` says, which gives each point a history of its colours.
A placement then leaps through those histories, from one change that matters to the next.
"""

from typing import NamedTuple

import numpy as np

from sgfscan.go.board import CELLS, cell_at, end_cell
from sgfscan.go.scratch import SCRATCH, clear_scratch, play_for_good
from sgfscan.kernels.batch import unpack_step
from sgfscan.kernels.compiler import Array, Struct, compiled, inlined, kernel, new_struct, struct
from sgfscan.notation.steps import BLANK_NODE, EMPTY, ENDS_NODE, IS_MOVE
from sgfscan.search.placements import Placements
from sgfscan.search.sifting import SIEVE, sift

NO_MOVE = -1
# `game` indexes the given games. The next move is counted from the area's top left.
HIT = struct(
    game="i4", node="i4", move_number="i4", next_node="i4",
    form="i1", row="i1", column="i1", next_row="i1", next_column="i1", next_color="i1",
)  # fmt: skip

_NEVER = 2**31 - 1
_HITS_EXPECTED_PER_GAME = 256
# From `node` on, a point has this colour, until the change `later`, which comes at node `until`.
# A point's history starts at the change that has the number of its cell.
_CHANGE = struct(color="i4", until="i4", later="i4", node="i4")
_NODE = struct(end_step="i4", move_number="i4")
_STATE = struct(
    sieve=SIEVE, board=SCRATCH, height="i8", width="i8", has_captures="?",
    game="i8", first_position="i8", change_count="i8", hit_count="i8",
    # By cell: the newest change. By rule: the change that the placement has reached.
    newest=("i4", CELLS), reached=("i4", CELLS),
)  # fmt: skip


class _Room(NamedTuple):
    changes: Array
    nodes: Array
    hits: Array


def find_hits(
    placements: Placements,
    size: tuple[int, int],
    has_captures: bool,
    steps: Array,
    starts: Array,
    ends: Array,
) -> Array:
    """The hits in the main lines `steps[start:end]`, game by game."""
    state = new_struct(_STATE)
    state["height"], state["width"], state["has_captures"] = *size, has_captures
    longest = (ends - starts).max(initial=0)
    # A step changes one point, and each stone put down is lifted at most once.
    changes, nodes = np.empty(CELLS + 2 * longest, _CHANGE), np.empty(longest, _NODE)
    room = _Room(changes, nodes, np.empty(_HITS_EXPECTED_PER_GAME * len(starts), HIT))
    while (count := _search(state, placements, steps, starts, ends, room)) > len(room.hits):
        room = room._replace(hits=np.empty(count, HIT))
    return room.hits[:count]


@kernel
def _search(
    state: Struct, placements: Placements, steps: Array, starts: Array, ends: Array, room: _Room
) -> int:
    """How many hits there are. Those that fit are written."""
    state.hit_count = 0
    for game in range(len(starts)):
        line = steps[starts[game] : ends[game]]
        horizon = sift(state.sieve, placements, line, state.height, state.width)
        if state.sieve.count:
            state.game = game
            _replay(state, room, line, horizon)
            for index in range(state.sieve.count):
                _follow(state, room, placements, line, index)
    count: int = state.hit_count
    return count


@compiled
def _replay(state: Struct, room: _Room, steps: Array, horizon: int) -> None:
    """Write each point's history, up to the end of the node that holds the step `horizon`."""
    board = state.board
    clear_scratch(board, state.height, state.width)
    state.change_count, state.first_position = end_cell(board), _NEVER
    for cell in range(end_cell(board)):
        change = room.changes[cell]
        change.color, change.node, change.until = EMPTY, -1, _NEVER
        state.newest[cell] = cell
    node = move_number = 0
    for index in range(len(steps)):
        step = steps[index]
        if step != BLANK_NODE:
            state.first_position = min(state.first_position, node)
        # Without captures, a move is a stone that is set up.
        play_for_good(board, step if state.has_captures else step & ~IS_MOVE)
        for number in range(board.change_count):
            _record(state, room.changes, board.changed_cell[number], node)
        move_number += step & IS_MOVE != 0
        if step & ENDS_NODE:
            room.nodes[node].end_step, room.nodes[node].move_number = index + 1, move_number
            node += 1
            if index >= horizon:
                return


@inlined
def _record(state: Struct, changes: Array, cell: int, node: int) -> None:
    """A point that changes twice in one node has only its last colour."""
    if changes[state.newest[cell]].node != node:
        before = changes[state.newest[cell]]
        before.later, before.until = state.change_count, node
        state.newest[cell] = state.change_count
        state.change_count += 1
    change = changes[state.newest[cell]]
    change.color, change.node, change.until = state.board.color[cell], node, _NEVER


@compiled
def _follow(state: Struct, room: _Room, placements: Placements, steps: Array, index: int) -> None:
    """Report each node at which one of the sieve's placements starts to match."""
    form = placements.forms[state.sieve.form[index]]
    top, left = state.sieve.top[index], state.sieve.left[index]
    rules = placements.rules[form.first_rule : form.end_rule]
    for number in range(len(rules)):
        rule = rules[number]
        state.reached[number] = cell_at(state.board, top + rule.row, left + rule.column)

    node, number, rules_met = state.first_position, 0, 0
    while node != _NEVER:
        change = room.changes[state.reached[number]]
        while change.until <= node:
            state.reached[number] = change.later
            change = room.changes[change.later]
        if not rules[number].allowed >> change.color & 1:
            node, rules_met = change.until, 0
            continue
        rules_met += 1
        number = number + 1 if number + 1 < len(rules) else 0
        if rules_met == len(rules):
            _report(state, room, form, steps, node, top, left)
            node, rules_met = _first_break(state, room.changes, rules), 0


@inlined
def _first_break(state: Struct, changes: Array, rules: Array) -> int:
    """The next node at which a placement that matches now does not."""
    node = _NEVER
    for number in range(len(rules)):
        change = changes[state.reached[number]]
        while change.until < node:
            change = changes[change.later]
            if not rules[number].allowed >> change.color & 1:
                node = change.node
    return node


@inlined
def _report(
    state: Struct, room: _Room, form: Struct, steps: Array, node: int, top: int, left: int
) -> None:
    state.hit_count += 1
    if state.hit_count > len(room.hits):
        return
    hit = room.hits[state.hit_count - 1]
    hit.game, hit.node, hit.move_number = state.game, node, room.nodes[node].move_number
    hit.form, hit.row, hit.column = form.number, top, left
    hit.next_node, hit.next_row, hit.next_column, hit.next_color = NO_MOVE, 0, 0, EMPTY
    later_node = node + 1
    for index in range(room.nodes[node].end_step, len(steps)):
        color, row, column = unpack_step(steps[index])
        is_inside = (top <= row < top + form.height) & (left <= column < left + form.width)
        if is_inside and steps[index] & IS_MOVE:
            hit.next_node, hit.next_color = later_node, color
            hit.next_row, hit.next_column = row - top, column - left
            return
        later_node += steps[index] & ENDS_NODE != 0
