"""The proof-number search for a win by threats: its tree, its moves, and its kernels."""

from typing import NamedTuple

import numpy as np

from sgfscan.games.record import Array
from sgfscan.games.steps import EMPTY
from sgfscan.inarow import shapes
from sgfscan.inarow.board import CELLS, makes_line
from sgfscan.inarow.fours import find_fours, list_defences
from sgfscan.inarow.shapes import (
    FOUR,
    NO_FOUR,
    NONE,
    OPEN_FOUR,
    OPEN_THREE,
    OPEN_TWO,
    PASS,
    THREE,
    TWO,
    UNKNOWN,
    UNLIMITED,
    WIN,
    count,
    gaps,
    is_allowed,
    list_blocks,
    mark_points,
    shape_at,
    toggle,
    windows,
)
from sgfscan.kernels.compiler import Struct, compiled, kernel, struct

# The ends of the range of proof numbers.
PROVED, REFUTED = 0, 1 << 30

# The kinds of node. The attacker is to move at `ATTACK`. The others say what its last move was:
(
    UNEXPANDED,
    ATTACK,
    FOUR_MADE,
    THREAT,  # It would win by fours if the defender passed.
    DOUBTFUL,  # No such win is known, though one with more jumps may exist.
    QUIET,  # It is no threat, and only the pass is listed, to see if that loses at all.
    QUIET_THREAT,  # The pass does lose, so every reply is listed.
) = range(7)

# `stage` counts how often the node has been widened, as told below.
NODE = struct(hash="i8", next="i4", proof="i4", first_edge="i4", edges="i2", kind="i1", stage="i1")
# `estimate` stands in for the child's proof number until that is expanded.
EDGE = struct(child="i4", cell="i2", estimate="i2")
# In place of a node's index.
NO_NODE, NOT_ALLOWED = -1, -2


class Tree(NamedTuple):
    nodes: Array
    edges: Array
    # By hash, the latest node of a chain that `next` continues.
    chains: Array


@compiled
def node_here(search: Struct, tree: Tree, defending: bool) -> int:
    """The node of the position on the board, which is added if it is new."""
    key, mask = search.hash ^ defending, len(tree.chains) - 1
    head: int = tree.chains[key & mask]
    # The chains are never cleared, so this may be left from an earlier search.
    if head >= search.node_count or tree.nodes[head].hash & mask != key & mask:
        head = NO_NODE
    index: int = head
    while index != NO_NODE:
        if tree.nodes[index].hash == key:
            return index
        index = tree.nodes[index].next
    index = search.node_count
    tree.chains[key & mask] = index
    search.node_count += 1
    node = tree.nodes[index]
    node.hash, node.next, node.kind = key, head, UNEXPANDED
    node.proof, node.edges, node.stage = 1, 0, 0
    return int(index)


@compiled
def add_edge(search: Struct, tree: Tree, node: Struct, cell: int, child: int, guess: int) -> None:
    edge = tree.edges[search.edge_count]
    edge.cell, edge.child, edge.estimate = cell, child, guess
    search.edge_count += 1
    search.nodes_left -= 1
    node.edges += 1


# The moves at a node of the tree, each with a guess at how hard it is to prove.
#
# A node starts narrow and is widened in stages, when what it has looks harder than what it lacks.
# So likely wins are found early, and yet nothing is refuted until everything has been tried. The
# numbers here were fitted to renju puzzles; they decide only the order of the work.

# The attacker's stages: moves that make a three or a four, those that make an open two, and all.
_THREES, _TWOS, _ALL = 1, 2, 3
# By stage, the proof number of the moves that are not listed yet.
UNLISTED = (1, 400, 1200, REFUTED)
# By stage, the jumps that a threat may need, and a move's proof number once they have not done.
JUMPS, _DOUBT = (0, 1, UNLIMITED), (580, 3300, REFUTED)
# An attack's estimate by its promise: it halves with every 16 points.
_ESTIMATES = 2 + (800 * 2 ** (-np.arange(160) / 16)).astype(np.int64)


@compiled
def answer_slot(search: Struct, threat: int, reply: int) -> int:
    """Where `search.answers` keeps the move that last won after this threat and reply. With `PASS`
    for the reply, it is the move that last won after any.
    """
    return (threat * 293 + reply) & (len(search.answers) - 1)


@compiled
def widen_attack(search: Struct, tree: Tree, node: Struct, threat: int, reply: int) -> None:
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
def _promise(search: Struct, cell: int, threat: int) -> int:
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
def widen_defence(search: Struct, tree: Tree, node: Struct, move: int) -> bool:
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
def _list_all_replies(search: Struct) -> int:
    search.cells[0], total = PASS, 1
    for cell in range(search.board.first_cell, search.board.end_cell):
        if search.board.color[cell] == EMPTY and is_allowed(search, cell, search.defender):
            search.cells[total] = cell
            total += 1
    return total


@compiled
def _resistance(search: Struct, reply: int, kind: int) -> int:
    """A guess at the proof number after this reply."""
    own = shape_at(search, reply, search.defender)
    guess = 57 * count(own, OPEN_THREE) + 3 * count(own, THREE) - 16 * (own >= FOUR)
    if kind != QUIET_THREAT:
        return guess + (191 if kind == FOUR_MADE else 97)
    # Most replies to a quiet move are far away, and lose as the pass does.
    spoilt = shape_at(search, reply, search.attacker)
    weight = count(spoilt, OPEN_TWO) + 2 * count(spoilt, THREE) + 4 * count(spoilt, OPEN_THREE)
    return max(guess, 0) + 2 + 30 * weight


# Depth-first proof-number search, after Allis and Nagai.
#
# A node's proof number estimates the work that is left to prove the attacker's win there. Where the
# attacker chooses, it is that of the easiest move, plus a toll for going deeper. Where the defender
# does, it is that of the hardest reply, plus a share of the others'. The search stays below a node
# until its number passes a limit, which is set by the next best move above it.

_HARDEST = REFUTED - 1
# In place of an edge to follow: the node needs more moves.
_WIDEN = -1
# The columns of `search.path`. The threat is the attacker's last move that was not forced.
_NODE, _MOVE, _LIMIT, _THREAT = range(4)
_FORCED_TOLL = 6
# A quiet move is several times as hard as the win after a pass, though most replies add little.
# The toll must be above zero, or a move would count as proved as soon as the pass loses.
_QUIET_TOLL, _QUIET_FACTOR, _QUIET_SHARE = 600, 2, 16


@compiled
def prove(search: Struct, tree: Tree, reply: int) -> int:
    """Grow the tree of the position on the board, where the attacker is to move after `reply`."""
    path, ply, stopped = search.path, 0, False
    path[0, _NODE], path[0, _MOVE] = node_here(search, tree, False), reply
    path[0, _LIMIT], path[0, _THREAT] = REFUTED, PASS
    while True:
        node, attacking = tree.nodes[path[ply, _NODE]], ply % 2 == 0
        move, limit, threat = path[ply, _MOVE], path[ply, _LIMIT], path[ply, _THREAT]
        stopped = stopped or _must_stop(search, tree)
        if node.kind == UNEXPANDED or node.kind == DOUBTFUL or node.proof == PROVED:
            best, child_limit = _WIDEN, 0
        elif node.kind == ATTACK:
            best, child_limit = _easiest_attack(search, tree, node, limit)
            if node.proof == PROVED and node.edges > 1:
                search.answers[answer_slot(search, threat, move)] = tree.edges[best].cell
                search.answers[answer_slot(search, threat, PASS)] = tree.edges[best].cell
        else:
            best, child_limit = _hardest_defence(search, tree, node, limit)

        if stopped or node.proof == PROVED or node.proof >= limit:
            if ply == 0:
                return WIN if node.proof == PROVED else NONE if node.proof == REFUTED else UNKNOWN
            if move != PASS:
                toggle(search, move, search.defender if attacking else search.attacker)
            ply -= 1
        elif best == _WIDEN and attacking:
            widen_attack(search, tree, node, threat, move)
        elif best == _WIDEN:
            stopped = not widen_defence(search, tree, node, move)
        else:
            edge = tree.edges[best]
            if edge.child == NO_NODE and not is_allowed(search, edge.cell, search.attacker):
                edge.child = NOT_ALLOWED
                continue
            if edge.cell != PASS:
                toggle(search, edge.cell, search.attacker if attacking else search.defender)
            if edge.child == NO_NODE:
                edge.child = node_here(search, tree, True)
            search.nodes_left -= 1
            ply += 1
            path[ply, _NODE], path[ply, _MOVE] = edge.child, edge.cell
            path[ply, _LIMIT] = child_limit
            path[ply, _THREAT] = edge.cell if attacking and node.edges > 1 else threat


@compiled
def _must_stop(search: Struct, tree: Tree) -> bool:
    room = min(len(tree.nodes) - search.node_count, len(tree.edges) - search.edge_count)
    return bool(search.nodes_left <= 0 or search.interrupted or room < CELLS)


@compiled
def _easiest_attack(search: Struct, tree: Tree, node: Struct, limit: int) -> tuple[int, int]:
    """Set the node's proof number. Returns the edge to follow, and its child's limit."""
    best, best_toll, least, second = _WIDEN, 0, UNLISTED[node.stage], REFUTED
    for index in range(node.first_edge, node.first_edge + node.edges):
        edge = tree.edges[index]
        proof = REFUTED if edge.child == NOT_ALLOWED else _proof_after(tree, edge)
        if proof == PROVED:
            node.proof = PROVED
            return index, 0
        if proof == REFUTED:
            continue
        toll = (search.toll if node.edges > 1 else _FORCED_TOLL) + edge.estimate * 3 // 16
        proof = min(proof + toll, _HARDEST)
        if proof < least:
            best, best_toll, least, second = index, toll, proof, least
        elif proof < second:
            second = proof
    node.proof = least
    # The margin keeps the search from swinging between two moves that are nearly equal.
    limit = min(limit, second + second * 3 // 32 + 1)
    return best, limit if limit == REFUTED else limit - best_toll


@compiled
def _hardest_defence(search: Struct, tree: Tree, node: Struct, limit: int) -> tuple[int, int]:
    """As `_easiest_attack`. Taking the hardest reply first gives up a false attack soonest."""
    best, most, total = _WIDEN, 0, 0
    for index in range(node.first_edge, node.first_edge + node.edges):
        proof = _proof_after(tree, tree.edges[index])
        total += proof
        if proof > most:
            best, most = index, proof
    if most == REFUTED:
        node.proof = REFUTED
        return best, 0
    if node.kind == QUIET:
        node.proof = min(_QUIET_TOLL + _QUIET_FACTOR * most, _HARDEST)
        return best, limit if limit == REFUTED else (limit - _QUIET_TOLL - 1) // _QUIET_FACTOR + 1
    share = search.share if node.kind != QUIET_THREAT else _QUIET_SHARE
    node.proof = min(most + (total - most) * share // 64, _HARDEST)
    return best, limit if limit == REFUTED else limit - node.proof + most


@compiled
def _proof_after(tree: Tree, edge: Struct) -> int:
    if edge.child == NO_NODE or tree.nodes[edge.child].kind == UNEXPANDED:
        return int(edge.estimate)
    return int(tree.nodes[edge.child].proof)


# The calls from Python into the search.

NO_WAY_OUT = -1


@kernel
def by_fours(search: Struct, reply: int, depth: int, jumps: int) -> int:
    return find_fours(search, reply, depth, jumps)


@kernel
def by_threats(search: Struct, tree: Tree, reply: int) -> int:
    return prove(search, tree, reply)


@kernel
def place(search: Struct, matrix: Array) -> bool:
    """Put a flat matrix's stones on the empty board. Returns whether they make a winning line."""
    board, has_line = search.board, False
    for index in range(len(matrix)):
        if matrix[index] != EMPTY:
            cell = (index // board.width + 1) * board.stride + index % board.width + 1
            shapes.toggle(search, cell, matrix[index])
    for cell in range(board.first_cell, board.end_cell):
        if board.color[cell] == search.attacker or board.color[cell] == search.defender:
            has_line |= makes_line(board, cell, board.color[cell])
    return has_line


@kernel
def toggle_stone(search: Struct, cell: int, color: int) -> None:
    shapes.toggle(search, cell, color)


@kernel
def may_play(search: Struct, cell: int, color: int) -> bool:
    return shapes.is_allowed(search, cell, color)


@kernel
def winning_point(search: Struct, color: int) -> int:
    """A cell where one stone wins, or `PASS`."""
    return _winning_point(search, color)


@kernel
def needed_block(search: Struct) -> int:
    """A move that stops every four of the defender's: `PASS` if none is needed, or `NO_WAY_OUT`.

    All those fours lie on lines through it, so the search can take it for the last reply.
    """
    point = _winning_point(search, search.defender)
    if point == PASS:
        return PASS
    for index in range(shapes.list_blocks(search, point, search.defender, 0)):
        block: int = search.cells[index]
        shapes.toggle(search, block, search.attacker)
        stops_all = _winning_point(search, search.defender) == PASS
        shapes.toggle(search, block, search.attacker)
        if stops_all:
            return block
    return NO_WAY_OUT


@compiled
def _winning_point(search: Struct, color: int) -> int:
    for line in range(search.grid.line_count):
        points = shapes.winning_points(search, line, color)
        if points:
            return shapes.first_cell(search, line, points)
    return PASS
