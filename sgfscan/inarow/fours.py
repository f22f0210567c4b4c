"""Wins by continuous fours, and the replies that could spoil one.

A four that shares no window with the four before it is a jump. Jumps are what makes the search
explode, since unrelated fours can be played in any combination, and most wins need few. So, as in
Allis's dependency-based search, the caller says how many to allow.
"""

from sgfscan.games.steps import EMPTY
from sgfscan.inarow.board import CELLS
from sgfscan.inarow.search_state import NONE, PASS, ROOM, UNKNOWN, UNLIMITED, WIN, SearchState
from sgfscan.inarow.shapes import (
    FOUR,
    NO_FOUR,
    THREE,
    first_cell,
    gaps,
    has_four,
    holds_three,
    insert,
    is_allowed,
    list_blocks,
    mark_points,
    shape_at,
    toggle,
    windows,
    winning_points,
)
from sgfscan.kernels.compiler import compiled, wide

# The lists of the search by fours start here, above one that its caller may keep.
_BOTTOM = CELLS
_FOLLOWS_ON = 1 << 28
CELL, END = range(2)


@compiled
def find_fours(search: SearchState, reply: int, depth: int, jumps: int) -> int:
    """Whether the attacker, to move after `reply`, wins by at most `depth` fours.

    A win is left in `search.plan`. It depends on the position and the limits alone, so a proof
    can ask for it again. The attacker must have no winning point yet.
    """
    search.call += 1
    search.plan_length, search.cut_short = 0, False
    # A search with few jumps is small, and quicker if its failures stay in the processor's cache.
    search.failure_mask = (1 << 12 if jumps <= 1 else len(search.failures)) - 1
    return _attack(search, wide(PASS), wide(reply), wide(depth), wide(jumps), wide(_BOTTOM))


@compiled
def _attack(search: SearchState, last: int, reply: int, depth: int, jumps: int, top: int) -> int:
    slot, key = search.hash & search.failure_mask, search.hash + search.call
    limits = search.failures[slot, 1]
    if search.failures[slot, 0] == key and limits >> 16 >= depth and limits & 0xFFFF >= jumps:
        return NONE
    start = search.plan_length
    if search.interrupted or max(top, start) > ROOM - 2 * CELLS:
        return UNKNOWN
    total = list_blocks(search, reply, search.defender, top)
    is_forced = total != NO_FOUR
    if not is_forced:
        total = _list_fours(search, last, jumps, top)
    next_depth = depth - (depth != UNLIMITED)
    for index in range(top, top + total):
        search.nodes_left -= 1
        if search.nodes_left < 0:
            return UNKNOWN
        four, replies = search.cells[index], top + total
        is_free = is_forced or search.scores[index] >= _FOLLOWS_ON or jumps == UNLIMITED
        if not is_forced and not is_allowed(search, four, search.attacker):
            continue
        toggle(search, four, search.attacker)
        blocks = list_blocks(search, four, search.attacker, replies)
        result = NONE if blocks == NO_FOUR else WIN
        if blocks > 0 and depth == 1:
            result, blocks, search.cut_short = NONE, 0, True
        search.plan_length = start + 1
        for place in range(replies, replies + blocks):
            block, entry = search.cells[place], search.plan_length
            search.plan_length += 1
            toggle(search, block, search.defender)
            result = _attack(search, four, block, next_depth, jumps - 1 + is_free, replies + blocks)
            toggle(search, block, search.defender)
            if result != WIN:
                break
            search.plan[entry, CELL], search.plan[entry, END] = block, search.plan_length
        toggle(search, four, search.attacker)
        if result != NONE:
            search.plan[start, CELL], search.plan[start, END] = four, search.plan_length
            return result
    search.failures[slot, 0], search.failures[slot, 1] = key, depth << 16 | jumps
    return NONE


@compiled
def _list_fours(search: SearchState, last: int, jumps: int, top: int) -> int:
    """The cells that may make a four: those that follow on from `last` first, then by shape."""
    attacker, total = search.attacker, 0
    search.mark += 1
    everywhere = jumps > 0 or last == PASS
    search.cut_short |= not everywhere
    # The first four turns take the lines through `last`, and the others every line.
    for turn in range(4 + search.grid.line_count * everywhere):
        line, near, bonus = turn - 4, -1, _FOLLOWS_ON * (last == PASS)
        if turn < 4:
            line, bonus = search.grid.line[last, turn], _FOLLOWS_ON
            near = 31 << search.grid.bit[last, turn] >> 4
        if not holds_three(search, line, attacker):
            continue
        points = gaps(search, line, attacker, windows(search, line, attacker)[2] & near)
        while points:
            cell = first_cell(search, line, points)
            points &= points - 1
            if search.marks[cell] == search.mark:
                continue
            search.marks[cell] = search.mark
            shape = shape_at(search, cell, attacker)
            # Nothing follows on from a bare four, though its block may be forbidden.
            if (
                jumps == 0
                and shape < FOUR + THREE
                and not search.board.rules.has_bans[search.defender]
            ):
                search.cut_short = True
                continue
            insert(search, top, total, cell, bonus + shape)
            total += 1
    return total


@compiled
def list_defences(search: SearchState) -> int:
    """List the allowed replies after which `search.plan` no longer wins as it stands.

    Only a stone on one of the plan's points, or one that lets the defender make a four on the way,
    can do that, unless the plan turns on a ban. Each of those is tried.
    """
    board, defender, total = search.board, search.defender, 0
    search.mark += 1
    search.ban_mattered = False
    for line in range(search.grid.line_count):
        if holds_three(search, line, defender):
            threes = windows(search, line, defender)[2]
            mark_points(search, line, gaps(search, line, defender, threes))
    _plan_wins(search, wide(0), wide(PASS), wide(_BOTTOM), wide(1))
    anywhere = search.ban_mattered
    for cell in range(board.first_cell, board.end_cell):
        may_matter = anywhere or search.marks[cell] == search.mark
        if may_matter and board.color[cell] == EMPTY and is_allowed(search, cell, defender):
            toggle(search, cell, defender)
            if not _plan_wins(search, wide(0), cell, wide(_BOTTOM), wide(0)):
                search.cells[total] = cell
                total += 1
            toggle(search, cell, defender)
    return total


@compiled
def _plan_wins(search: SearchState, entry: int, reply: int, top: int, marking: int) -> bool:
    """Replay the plan from `entry`; if `marking`, mark the points that it relies on."""
    four, attacker, defender = search.plan[entry, CELL], search.attacker, search.defender
    search.nodes_left -= 1
    if search.board.color[four] != EMPTY or not is_allowed(search, four, attacker):
        return False
    toggle(search, four, attacker)
    blocks = list_blocks(search, four, attacker, top)
    wins = blocks != NO_FOUR and not has_four(search, reply, defender)
    if marking:
        _mark_four(search, four, reply)
    for place in range(top, top + blocks):
        block, branch = search.cells[place], entry + 1
        while branch < search.plan[entry, END] and search.plan[branch, CELL] != block:
            branch = search.plan[branch, END]
        wins = wins and branch < search.plan[entry, END]
        if wins:
            toggle(search, block, defender)
            wins = _plan_wins(search, branch + 1, block, top + blocks, marking)
            toggle(search, block, defender)
    toggle(search, four, attacker)
    return wins


@compiled
def _mark_four(search: SearchState, four: int, reply: int) -> None:
    search.marks[four] = search.mark
    for direction in range(4):
        line = search.grid.line[four, direction]
        points = winning_points(search, line, search.attacker)
        if points and search.board.rules.voiding_ends:
            points = search.grid.inside[line]
        mark_points(search, line, points)
        line = search.grid.line[reply, direction]
        threes = windows(search, line, search.defender)[2]
        mark_points(search, line, gaps(search, line, search.defender, threes))
