"""The pattern search over games of one size: place the pattern, sift the placements, and replay."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sgfscan.games.limits import MAX_BOARD_SIDE
from sgfscan.games.pattern import ALLOWS, Form
from sgfscan.games.record import Array
from sgfscan.games.steps import (
    BLACK,
    BLANK_NODE,
    COLOR_SHIFT,
    COORDINATE_MASK,
    EMPTY,
    ENDS_NODE,
    IS_MOVE,
    POINT_MASK,
    ROW_SHIFT,
    WHITE,
)
from sgfscan.go.board import CELLS, cell_at, end_cell
from sgfscan.go.scratch import SCRATCH, clear_scratch, play_for_good
from sgfscan.kernels.batch import unpack_step
from sgfscan.kernels.compiler import Struct, compiled, inlined, kernel, new_struct, struct

# What a form asks of one point. `allowed` has a bit for each colour; `stone` is the colour that
# must be there, if there is just one.
RULE = struct(row="i8", column="i8", allowed="i8", stone="i8")
# `number` is the form's place among all of the pattern's. Its rules for stones come first.
# `lefts` has, for each top row, a bit for each column at which its area may start.
FORM = struct(
    number="i8", height="i8", width="i8", first_rule="i8", end_stones="i8", end_rule="i8",
    first_top="i8", end_top="i8", lefts=("i8", MAX_BOARD_SIDE),
)  # fmt: skip

_Asked = tuple[tuple[int, int, str], ...]


class Placements(NamedTuple):
    """A pattern's forms as rules for the kernel, with the places where each may lie."""

    forms: Array
    rules: Array


def place(forms: Sequence[Form], height: int, width: int) -> Placements:
    """Of placements that ask the same of the same points, only the first is kept."""
    placed = []
    rules: list[tuple[int, int, int, int]] = []
    # For each set of demands: the points at which its own top left corner has been put.
    taken: dict[_Asked, set[tuple[int, int]]] = defaultdict(set)
    for number, form in enumerate(forms):
        (rows, columns), edges = form.looks.shape, form.looks.edges
        asked = [
            (row, column, symbol)
            for row, symbols in enumerate(form.looks.rows)
            for column, symbol in enumerate(symbols)
            if symbol != "?"
        ]
        down, across = asked[0][0], min(column for _, column, _ in asked)
        corners = taken[tuple((r - down, c - across, symbol) for r, c, symbol in asked)]
        lefts = [0] * MAX_BOARD_SIDE
        for top in _starts(height - rows, "top" in edges, "bottom" in edges):
            for left in _starts(width - columns, "left" in edges, "right" in edges):
                if (top + down, left + across) not in corners:
                    corners.add((top + down, left + across))
                    lefts[top] |= 1 << left
        if tops := [top for top, bits in enumerate(lefts) if bits]:
            first = len(rules)
            rules += sorted((_rule(*point) for point in asked), key=lambda rule: not rule[-1])
            end_stones = first + sum(symbol in "XO" for _, _, symbol in asked)
            placed.append(
                (number, rows, columns, first, end_stones, len(rules), tops[0], tops[-1] + 1, lefts)
            )
    return Placements(np.array(placed, FORM), np.array(rules, RULE))


def _starts(spare: int, at_start: bool, at_end: bool) -> list[int]:
    """Where an area may start along one side, if the board has `spare` lines more than it."""
    return [n for n in range(spare + 1) if (n == 0 or not at_start) and (n == spare or not at_end)]


def _rule(row: int, column: int, symbol: str) -> tuple[int, int, int, int]:
    colors = ALLOWS[symbol]
    return row, column, sum(1 << color for color in colors), colors[0] if len(colors) == 1 else 0


# Ruling placements out before a game is replayed, from where and when its stones were put down.
#
# A placement needs each of its stones to have been put down. It is over for good once a wrong stone
# stands in it that nothing can capture, because a point beside that stone is never played. So most
# games need no replay, and a corner pattern needs only the opening.

_ROWS = COORDINATE_MASK + 1
_MOST_PLACEMENTS = 16 * MAX_BOARD_SIDE**2

SIEVE = struct(
    # Indices of steps: the first that puts a colour on a point, and the last that names a point.
    first_put=("i4", IS_MOVE), last_put=("i4", POINT_MASK + 1),
    # A bit for each column. By colour and row: the points that ever have such a stone.
    ever=("i8", 4 * _ROWS),
    # By row: the points that ever have a stone, and stay as their last step leaves them.
    settled=("i8", _ROWS),
    # The placements that are left.
    count="i8", form=("i8", _MOST_PLACEMENTS),
    top=("i8", _MOST_PLACEMENTS), left=("i8", _MOST_PLACEMENTS),
)  # fmt: skip


@compiled
def sift(sieve: Struct, placements: Placements, steps: Array, height: int, width: int) -> int:
    """List the placements that may match, and return a step after which none does."""
    _survey(sieve, steps, height, width)
    rules = placements.rules
    sieve.count = horizon = 0
    for number in range(len(placements.forms)):
        form = placements.forms[number]
        for top in range(form.first_top, form.end_top):
            lefts = form.lefts[top]
            for index in range(form.first_rule, form.end_stones):
                rule = rules[index]
                lefts &= sieve.ever[rule.stone * _ROWS + top + rule.row] >> rule.column
                if not lefts:
                    break
            left = 0
            while lefts:
                end = _end_of_chance(sieve, form, rules, steps, top, left) if lefts & 1 else 0
                if end:
                    sieve.form[sieve.count] = number
                    sieve.top[sieve.count], sieve.left[sieve.count] = top, left
                    sieve.count += 1
                    horizon = max(horizon, end)
                lefts >>= 1
                left += 1
    return horizon


@inlined
def _survey(sieve: Struct, steps: Array, height: int, width: int) -> None:
    for row in range(height):
        sieve.ever[BLACK * _ROWS + row] = sieve.ever[WHITE * _ROWS + row] = 0
    for index in range(len(steps)):
        step, from_end = steps[index], len(steps) - 1 - index
        sieve.ever[step >> ROW_SHIFT & 4 * _ROWS - 1] |= 1 << (step & COORDINATE_MASK)
        sieve.last_put[step & POINT_MASK] = index
        sieve.first_put[steps[from_end] & IS_MOVE - 1] = from_end

    whole_row = (1 << width) - 1
    free_above, free = 0, whole_row & ~_ever_taken(sieve, 0)
    for row in range(height):
        free_below = whole_row & ~_ever_taken(sieve, row + 1) if row + 1 < height else 0
        sieve.settled[row] = ~free & (free_above | free_below | free << 1 | free >> 1)
        free_above, free = free, free_below


@inlined
def _ever_taken(sieve: Struct, row: int) -> int:
    bits: int = sieve.ever[BLACK * _ROWS + row] | sieve.ever[WHITE * _ROWS + row]
    return bits


@inlined
def _end_of_chance(
    sieve: Struct, form: Struct, rules: Array, steps: Array, top: int, left: int
) -> int:
    """A step by which a placement is spoilt for good; 0 if that is before it has its stones."""
    start, end = -1, len(steps)
    for index in range(form.first_rule, form.end_rule):
        rule = rules[index]
        row, column = top + rule.row, left + rule.column
        point = row << ROW_SHIFT | column
        if rule.stone:
            start = max(start, sieve.first_put[rule.stone << COLOR_SHIFT | point])
        if sieve.settled[row] >> column & 1:
            last = sieve.last_put[point]
            if not rule.allowed >> (steps[last] >> COLOR_SHIFT & 3) & 1:
                end = min(end, last)
        if end <= start:
            return 0
    return max(end, 1)


# The pattern search over games of one size.
#
# A game is replayed as far as `sift` says, which gives each point a history of its colours.
# A placement then leaps through those histories, from one change that matters to the next.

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
