"""The pattern search over games of one size.

A game is replayed as far as `sift` says, which gives each point a history of its colours.
A placement then leaps through those histories, from one change that matters to the next.
"""

from typing import Annotated, NamedTuple

import numpy as np

from sgfscan.games.record import Array
from sgfscan.games.steps import BLANK_NODE, EMPTY, ENDS_NODE, IS_MOVE
from sgfscan.go.board import cell_at, end_cell, lay_out
from sgfscan.go.cell_sets import CELLS
from sgfscan.go.pattern_pruning import Sieve, sift
from sgfscan.go.patterns import PlacedForm, Placements
from sgfscan.go.scratch import ScratchBoard, play_without_undo
from sgfscan.kernels.batch import unpack_step
from sgfscan.kernels.compiler import compiled, inlined, kernel
from sgfscan.kernels.structs import Flag, Int8, Int32, Int64, Struct

NO_MOVE = -1


class PatternHit(Struct):
    """One place at which a pattern stands."""

    game: Int32  # An index into the given games.
    node: Int32  # Where it first stands.
    move_number: Int32  # Of that node.
    next_node: Int32  # Of the next move in its area.
    form: Int8  # Which of the pattern's forms it is.
    row: Int8  # Of its area's top left.
    column: Int8  # Of its area's top left.
    next_row: Int8  # Of the next move, from the area's top.
    next_column: Int8  # Of the next move, from the area's left.
    next_color: Int8  # Of the next move.


_NEVER = 2**31 - 1
_HITS_EXPECTED_PER_GAME = 256


class _Moment(Struct):
    """The end of a node. The board before the first move is a moment too, if it is no node's."""

    node: Int32  # Its node.
    end_step: Int32  # One past its last step.
    move_number: Int32  # The moves that lead to it.


class _PointChange(Struct):
    """One stretch of a point's history, which starts at the change that has its cell's number."""

    color: Int32  # What is on the point.
    until: Int32  # The moment at which that ends.
    later: Int32  # The change that follows.
    moment: Int32  # The moment at which it starts.


class _State(Struct):
    """What the search knows of the game at hand."""

    sieve: Sieve  # The placements that are worth a look.
    board: ScratchBoard  # The game as it is replayed.
    height: Int64  # Rows of the board.
    width: Int64  # Columns of the board.
    has_captures: Flag  # False for five-in-a-row.
    game: Int64  # The index of the game.
    first_position: Int64  # The moment of its first position.
    change_count: Int64  # How many changes are recorded.
    hit_count: Int64  # How many hits there are so far.
    newest: Annotated[Array, np.int32, CELLS]  # By cell: its newest change.
    # By rule: the change that the placement has reached.
    reached: Annotated[Array, np.int32, CELLS]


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
    state = _State.zeros()
    state["height"], state["width"], state["has_captures"] = *size, has_captures
    longest = (ends - starts).max(initial=0)
    # A step changes one point, and each stone put down is lifted at most once.
    changes, moments = (
        np.empty(CELLS + 2 * longest, _PointChange.dtype),
        np.empty(longest + 1, _Moment.dtype),
    )
    room = _Room(
        changes, moments, np.empty(_HITS_EXPECTED_PER_GAME * len(starts), PatternHit.dtype)
    )
    while (count := _search(state, placements, steps, starts, ends, room)) > len(room.hits):
        room = room._replace(hits=np.empty(count, PatternHit.dtype))
    return room.hits[:count]


@kernel
def _search(
    state: _State, placements: Placements, steps: Array, starts: Array, ends: Array, room: _Room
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
def _replay(state: _State, room: _Room, steps: Array, horizon: int) -> None:
    """Write each point's history, up to the end of the node that holds the step `horizon`."""
    board = state.board
    lay_out(board, state.height, state.width)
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
        play_without_undo(board, step if state.has_captures else step & ~IS_MOVE)
        for number in range(board.change_count):
            _record(state, room.changes, board.changed_cell[number], moment)
        move_number += step & IS_MOVE != 0
        if step & ENDS_NODE:
            _end_moment(room.moments[moment], node, index + 1, move_number)
            moment, node = moment + 1, node + 1
            if index >= horizon:
                return


@inlined
def _end_moment(moment: _Moment, node: int, end_step: int, move_number: int) -> None:
    moment.node, moment.end_step, moment.move_number = node, end_step, move_number


@inlined
def _record(state: _State, changes: Array, cell: int, moment: int) -> None:
    """A point that changes twice in one node has only its last colour."""
    if changes[state.newest[cell]].moment != moment:
        before = changes[state.newest[cell]]
        before.later, before.until = state.change_count, moment
        state.newest[cell] = state.change_count
        state.change_count += 1
    change = changes[state.newest[cell]]
    change.color, change.moment, change.until = state.board.color[cell], moment, _NEVER


@compiled
def _follow(state: _State, room: _Room, placements: Placements, steps: Array, index: int) -> None:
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
def _first_break(state: _State, changes: Array, rules: Array) -> int:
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
    state: _State, room: _Room, form: PlacedForm, steps: Array, moment: int, top: int, left: int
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
