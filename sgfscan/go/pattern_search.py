"""The pattern search over games of one size.

A game is replayed as far as `sift` says, which gives each point a history of its colours.
A placement then leaps through those histories, from one change that matters to the next.
"""

from typing import NamedTuple

import numpy as np

from sgfscan.games.record import Array
from sgfscan.games.steps import (
    BLANK_NODE,
    EMPTY,
    ENDS_NODE,
    IS_MOVE,
)
from sgfscan.go.board import CELLS, cell_at, end_cell
from sgfscan.go.pattern_pruning import SIEVE, Placements, sift
from sgfscan.go.scratch import SCRATCH, clear_scratch, play_for_good
from sgfscan.kernels.batch import unpack_step
from sgfscan.kernels.compiler import Struct, compiled, inlined, kernel, new_struct, struct

NO_MOVE = -1
# `game` indexes the given games. The next move is counted from the area's top left.
HIT = struct(
    game="i4", node="i4", move_number="i4", next_node="i4",
    form="i1", row="i1", column="i1", next_row="i1", next_column="i1", next_color="i1",
)  # fmt: skip

_NEVER = 2**31 - 1
_HITS_EXPECTED_PER_GAME = 256
# A moment is the end of a node. The board before the first move is one too, if it is no node's.
_MOMENT = struct(node="i4", end_step="i4", move_number="i4")
# From `moment` on, a point has this colour, until the change `later`, at the moment `until`.
# A point's history starts at the change that has the number of its cell.
_CHANGE = struct(color="i4", until="i4", later="i4", moment="i4")
_STATE = struct(
    sieve=SIEVE, board=SCRATCH, height="i8", width="i8", has_captures="?",
    game="i8", first_position="i8", change_count="i8", hit_count="i8",
    # By cell: the newest change. By rule: the change that the placement has reached.
    newest=("i4", CELLS), reached=("i4", CELLS),
)  # fmt: skip


class _Room(NamedTuple):
    changes: Array
    moments: Array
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
    changes, moments = np.empty(CELLS + 2 * longest, _CHANGE), np.empty(longest + 1, _MOMENT)
    room = _Room(changes, moments, np.empty(_HITS_EXPECTED_PER_GAME * len(starts), HIT))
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
    state.change_count, state.first_position = end_cell(board), 0
    for cell in range(end_cell(board)):
        change = room.changes[cell]
        change.color, change.moment, change.until = EMPTY, -1, _NEVER
        state.newest[cell] = cell
    moment = node = move_number = 0
    is_set_up = False
    for index in range(len(steps)):
        step = steps[index]
        if not move_number and step & IS_MOVE:
            if index == 0 or not steps[index - 1] & ENDS_NODE:
                _end_moment(room.moments[moment], node, index, 0)
                moment += 1
        elif not move_number and step != BLANK_NODE and not is_set_up:
            # A game that starts from setup stones never had an empty board.
            state.first_position, is_set_up = moment, True
        # Without captures, a move is a stone that is set up.
        play_for_good(board, step if state.has_captures else step & ~IS_MOVE)
        for number in range(board.change_count):
            _record(state, room.changes, board.changed_cell[number], moment)
        move_number += step & IS_MOVE != 0
        if step & ENDS_NODE:
            _end_moment(room.moments[moment], node, index + 1, move_number)
            moment, node = moment + 1, node + 1
            if index >= horizon:
                return


@inlined
def _end_moment(moment: Struct, node: int, end_step: int, move_number: int) -> None:
    moment.node, moment.end_step, moment.move_number = node, end_step, move_number


@inlined
def _record(state: Struct, changes: Array, cell: int, moment: int) -> None:
    """A point that changes twice in one node has only its last colour."""
    if changes[state.newest[cell]].moment != moment:
        before = changes[state.newest[cell]]
        before.later, before.until = state.change_count, moment
        state.newest[cell] = state.change_count
        state.change_count += 1
    change = changes[state.newest[cell]]
    change.color, change.moment, change.until = state.board.color[cell], moment, _NEVER


@compiled
def _follow(state: Struct, room: _Room, placements: Placements, steps: Array, index: int) -> None:
    """Report each moment at which one of the sieve's placements starts to match."""
    form = placements.forms[state.sieve.form[index]]
    top, left = state.sieve.top[index], state.sieve.left[index]
    rules = placements.rules[form.first_rule : form.end_rule]
    for number in range(len(rules)):
        rule = rules[number]
        state.reached[number] = cell_at(state.board, top + rule.row, left + rule.column)

    moment, number, rules_met = state.first_position, 0, 0
    while moment != _NEVER:
        change = room.changes[state.reached[number]]
        while change.until <= moment:
            state.reached[number] = change.later
            change = room.changes[change.later]
        if not rules[number].allowed >> change.color & 1:
            moment, rules_met = change.until, 0
            continue
        rules_met += 1
        number = number + 1 if number + 1 < len(rules) else 0
        if rules_met == len(rules):
            _report(state, room, form, steps, moment, top, left)
            moment, rules_met = _first_break(state, room.changes, rules), 0


@inlined
def _first_break(state: Struct, changes: Array, rules: Array) -> int:
    """The next moment at which a placement that matches now does not."""
    moment = _NEVER
    for number in range(len(rules)):
        change = changes[state.reached[number]]
        while change.until < moment:
            change = changes[change.later]
            if not rules[number].allowed >> change.color & 1:
                moment = change.moment
    return moment


@inlined
def _report(
    state: Struct, room: _Room, form: Struct, steps: Array, moment: int, top: int, left: int
) -> None:
    state.hit_count += 1
    if state.hit_count > len(room.hits):
        return
    hit = room.hits[state.hit_count - 1]
    now = room.moments[moment]
    hit.game, hit.node, hit.move_number = state.game, now.node, now.move_number
    hit.form, hit.row, hit.column = form.number, top, left
    hit.next_node, hit.next_row, hit.next_column, hit.next_color = NO_MOVE, 0, 0, EMPTY
    later_node = now.node + (now.end_step > 0 and steps[now.end_step - 1] & ENDS_NODE != 0)
    for index in range(now.end_step, len(steps)):
        color, row, column = unpack_step(steps[index])
        is_inside = (top <= row < top + form.height) & (left <= column < left + form.width)
        if is_inside and steps[index] & IS_MOVE:
            hit.next_node, hit.next_color = later_node, color
            hit.next_row, hit.next_column = row - top, column - left
            return
        later_node += steps[index] & ENDS_NODE != 0
