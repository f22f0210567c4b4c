"""The moves at a node of the tree, each with a guess at how hard it is to prove.

A node starts narrow and is widened in stages, when what it has looks harder than what it lacks.
So likely wins are found early, and yet nothing is refuted until everything has been tried. The
numbers here were fitted to renju puzzles; they decide only the order of the work.
"""

import numpy as np

from sgfscan.games.steps import EMPTY
from sgfscan.inarow.fours import find_fours, list_defences
from sgfscan.inarow.proof_numbers import (
    ATTACK,
    DOUBTFUL,
    FOUR_MADE,
    NO_NODE,
    PROVED,
    QUIET,
    QUIET_THREAT,
    REFUTED,
    THREAT,
    Tree,
    TreeNode,
    add_edge,
    node_here,
)
from sgfscan.inarow.search_state import NONE, PASS, UNKNOWN, UNLIMITED, WIN, SearchState
from sgfscan.inarow.shapes import (
    FOUR,
    NO_FOUR,
    OPEN_FOUR,
    OPEN_THREE,
    OPEN_TWO,
    THREE,
    TWO,
    count,
    gaps,
    is_allowed,
    list_blocks,
    mark_points,
    shape_at,
    toggle,
    windows,
)
from sgfscan.kernels.compiler import compiled

# The attacker's stages: moves that make a three or a four, those that make an open two, and all.
_THREES, _TWOS, _ALL = 1, 2, 3
# By stage, the proof number of the moves that are not listed yet.
UNLISTED = (1, 400, 1200, REFUTED)
# By stage, the jumps that a threat may need, and a move's proof number once they have not done.
JUMPS, _DOUBT = (0, 1, UNLIMITED), (580, 3300, REFUTED)
# An attack's estimate by its promise: it halves with every 16 points.
_ESTIMATES = 2 + (800 * 2 ** (-np.arange(160) / 16)).astype(np.int64)


@compiled
def answer_slot(search: SearchState, threat: int, reply: int) -> int:
    """Where `search.answers` keeps the move that last won after this threat and reply. With `PASS`
    for the reply, it is the move that last won after any.
    """
    return (threat * 293 + reply) & (len(search.answers) - 1)


@compiled
def widen_attack(search: SearchState, tree: Tree, node: TreeNode, threat: int, reply: int) -> None:
    """List the next stage's moves. Whether they are allowed is asked only when they are tried."""
    board, first, known = search.board, node.first_edge, node.edges
    node.kind, node.first_edge, node.edges = ATTACK, search.edge_count, 0
    node.stage += 1
    blocks = list_blocks(search, reply, search.defender, 0)
    if blocks != NO_FOUR:
        node.stage = _ALL
        for index in range(blocks):
            add_edge(search, tree, node, search.cells[index], NO_NODE, 4)
        return

    search.mark += 1
    has_fours = False
    for line in range(search.grid.line_count):
        if search.stones[search.attacker, line]:
            one, two, three, _ = windows(search, line, search.attacker)
            has_fours |= three != 0
            starts = two if node.stage == _THREES else one & one >> 1
            mark_points(search, line, gaps(search, line, search.attacker, starts))
    answer = search.answers[answer_slot(search, threat, reply)]
    usual = search.answers[answer_slot(search, threat, PASS)]
    search.marks[answer] = search.marks[usual] = search.mark
    listed = -search.mark
    for index in range(first, first + known):
        edge = tree.edges[index]
        search.marks[edge.cell] = listed
        add_edge(search, tree, node, edge.cell, edge.child, edge.estimate)
    for cell in range(board.first_cell, board.end_cell):
        mark = search.marks[cell]
        is_new = mark == search.mark or (node.stage == _ALL and mark != listed)
        if is_new and board.color[cell] == EMPTY:
            promise = _promise(search, cell, threat) + 66 * (cell == answer) + 36 * (cell == usual)
            add_edge(search, tree, node, cell, NO_NODE, _ESTIMATES[min(promise, 159)])
    # With no four to play, a move that makes no three cannot threaten anything.
    if not has_fours and not search.quiet_moves:
        node.stage = _ALL


@compiled
def _promise(search: SearchState, cell: int, threat: int) -> int:
    """Points for what a move makes, for what it keeps the defender from, and for following on."""
    own, others = shape_at(search, cell, search.attacker), shape_at(search, cell, search.defender)
    points = 54 * (count(own, FOUR) + count(own, OPEN_FOUR)) + 21 * count(own, OPEN_THREE)
    points += 15 * (count(own, THREE) + count(own, OPEN_TWO)) + 3 * count(own, TWO)
    points += 17 * (others >= FOUR) + 11 * count(others, OPEN_THREE) + 3 * count(others, THREE)
    points += 6 * (own < OPEN_THREE)
    grid = search.grid
    for direction in range(4):
        if grid.line[cell, direction] == grid.line[threat, direction]:
            points += 5 * (abs(grid.bit[cell, direction] - grid.bit[threat, direction]) < 5)
    return points


@compiled
def widen_defence(search: SearchState, tree: Tree, node: TreeNode, move: int) -> bool:
    """List the replies to `move` that need an answer of their own. False if the budget ran out."""
    total = list_blocks(search, move, search.attacker, 0)
    found = NONE
    if total == NO_FOUR and node.kind != QUIET:
        found = find_fours(search, PASS, UNLIMITED, JUMPS[node.stage])
    if found == UNKNOWN:
        return False
    if node.kind == QUIET:
        node.kind, total = QUIET_THREAT, _list_all_replies(search)
    elif total != NO_FOUR:
        node.kind = FOUR_MADE
    elif found == WIN:
        node.kind, total = THREAT, list_defences(search)
    elif search.quiet_moves:
        node.kind, total, search.cells[0] = QUIET, 1, PASS
    else:
        node.kind, node.proof = DOUBTFUL, _DOUBT[node.stage] if search.cut_short else REFUTED
        node.stage += 1
        return True

    node.first_edge, node.edges = search.edge_count, 0
    if total == 0:
        node.proof = PROVED
    for index in range(total):
        reply = search.cells[index]
        guess = _resistance(search, reply, node.kind)
        if reply != PASS:
            toggle(search, reply, search.defender)
        known = search.node_count
        child = node_here(search, tree, False)
        if reply != PASS:
            if child == known and find_fours(search, reply, UNLIMITED, 0) == WIN:
                tree.nodes[child].kind, tree.nodes[child].proof = ATTACK, PROVED
            toggle(search, reply, search.defender)
        add_edge(search, tree, node, reply, child, guess)
    return True


@compiled
def _list_all_replies(search: SearchState) -> int:
    search.cells[0], total = PASS, 1
    for cell in range(search.board.first_cell, search.board.end_cell):
        if search.board.color[cell] == EMPTY and is_allowed(search, cell, search.defender):
            search.cells[total] = cell
            total += 1
    return total


@compiled
def _resistance(search: SearchState, reply: int, kind: int) -> int:
    """A guess at the proof number after this reply."""
    own = shape_at(search, reply, search.defender)
    guess = 57 * count(own, OPEN_THREE) + 3 * count(own, THREE) - 16 * (own >= FOUR)
    if kind != QUIET_THREAT:
        return guess + (191 if kind == FOUR_MADE else 97)
    # Most replies to a quiet move are far away, and lose as the pass does.
    spoilt = shape_at(search, reply, search.attacker)
    weight = count(spoilt, OPEN_TWO) + 2 * count(spoilt, THREE) + 4 * count(spoilt, OPEN_THREE)
    return max(guess, 0) + 2 + 30 * weight
