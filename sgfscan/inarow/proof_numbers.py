"""The tree of the proof-number search for a win by threats."""

from typing import NamedTuple

from sgfscan.games.record import Array
from sgfscan.inarow.search_state import SearchState
from sgfscan.kernels.compiler import compiled
from sgfscan.kernels.structs import Int8, Int16, Int32, Int64, Struct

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


class TreeNode(Struct):
    """One position of the tree."""

    hash: Int64  # Of the position.
    next: Int32  # The next node in its hash bucket.
    proof: Int32  # Its proof number.
    first_edge: Int32  # The index of its first edge.
    edges: Int16  # How many it has.
    kind: Int8  # What kind of position it was found to be.
    stage: Int8  # How often it has been widened.


class TreeEdge(Struct):
    """One move of the tree."""

    child: Int32  # The node that it leads to.
    cell: Int16  # Where it is played.
    estimate: Int16  # It stands in for the child's proof number until that is expanded.


# In place of a node's index.
NO_NODE, NOT_ALLOWED = -1, -2


class Tree(NamedTuple):
    nodes: Array
    edges: Array
    # By hash, the latest node of a chain that `next` continues.
    chains: Array


@compiled
def node_here(search: SearchState, tree: Tree, defending: bool) -> int:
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
def add_edge(
    search: SearchState, tree: Tree, node: TreeNode, cell: int, child: int, guess: int
) -> None:
    edge = tree.edges[search.edge_count]
    edge.cell, edge.child, edge.estimate = cell, child, guess
    search.edge_count += 1
    search.nodes_left -= 1
    node.edges += 1
