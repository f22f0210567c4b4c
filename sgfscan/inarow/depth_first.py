"""Depth-first proof-number search, after Allis and Nagai.

A node's proof number estimates the work that is left to prove the attacker's win there. Where the
attacker chooses, it is that of the easiest move, plus a toll for going deeper. Where the defender
does, it is that of the hardest reply, plus a share of the others'. The search stays below a node
until its number passes a limit, which is set by the next best move above it.
"""

from sgfscan.inarow.board import CELLS
from sgfscan.inarow.proof_moves import UNLISTED, answer_slot, widen_attack, widen_defence
from sgfscan.inarow.proof_numbers import (
    ATTACK,
    DOUBTFUL,
    NO_NODE,
    NOT_ALLOWED,
    PROVED,
    QUIET,
    QUIET_THREAT,
    REFUTED,
    UNEXPANDED,
    Tree,
    TreeEdge,
    TreeNode,
    node_here,
)
from sgfscan.inarow.search_state import NONE, PASS, UNKNOWN, WIN, SearchState
from sgfscan.inarow.shapes import is_allowed, toggle
from sgfscan.kernels.compiler import compiled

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
def prove(search: SearchState, tree: Tree, reply: int) -> int:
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
def _must_stop(search: SearchState, tree: Tree) -> bool:
    room = min(len(tree.nodes) - search.node_count, len(tree.edges) - search.edge_count)
    return bool(search.nodes_left <= 0 or search.interrupted or room < CELLS)


@compiled
def _easiest_attack(search: SearchState, tree: Tree, node: TreeNode, limit: int) -> tuple[int, int]:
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
def _hardest_defence(
    search: SearchState, tree: Tree, node: TreeNode, limit: int
) -> tuple[int, int]:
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
def _proof_after(tree: Tree, edge: TreeEdge) -> int:
    if edge.child == NO_NODE or tree.nodes[edge.child].kind == UNEXPANDED:
        return int(edge.estimate)
    return int(tree.nodes[edge.child].proof)
