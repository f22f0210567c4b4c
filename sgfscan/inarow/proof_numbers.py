"""The tree of the proof-number search for a win by threats."""

from typing import NamedTuple

from sgfscan.games.record import Array
from sgfscan.kernels.compiler import Struct, compiled, struct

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
