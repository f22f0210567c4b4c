"""From a game's steps back to SGF nodes, which sgfmill writes."""

import re
from collections.abc import Iterable, Sequence

from sgfmill import sgf_grammar

from sgfscan.exports.sgf_root import root_properties
from sgfscan.formats.game_info import Properties
from sgfscan.formats.sgf_grammar import Node
from sgfscan.formats.sgf_nodes import SETUP_PROPERTIES
from sgfscan.games.points import sgf_point
from sgfscan.games.record import Record
from sgfscan.games.steps import (
    BLACK,
    COLOR_SHIFT,
    COORDINATE_MASK,
    IS_MOVE,
    NOWHERE,
    POINT_MASK,
    ROW_SHIFT,
    WHITE,
)

SIDES = {BLACK: "B", WHITE: "W"}
SETUP_NAMES = {color: name for name, color in SETUP_PROPERTIES.items()}

_PROPERTY_START = re.compile(rb"(?<=[A-Z])\[(?=[^\]]*$)")


def game_text(record: Record, remarks: Sequence[Node] = ()) -> bytes:
    """One game tree. `remarks` holds the comments and markup of each of the record's nodes.

    Nodes keep their numbers, unless one holds what FF[4] does not allow together.
    """
    nodes: list[Node] = []
    parents: list[int] = []
    # For each node of the record: the last of the nodes that it became.
    ends: list[int] = []
    for number, steps in enumerate(record.tree.steps_by_node()):
        made = _nodes(steps, record.to_move.get(number), is_root=number == 0)
        if remarks:
            made[-1] = remarks[number] | made[-1]
        parent = ends[record.tree.branches.get(number, number - 1)] if number else -1
        parents += [parent, *range(len(nodes), len(nodes) + len(made) - 1)]
        nodes += made
        ends.append(len(nodes) - 1)
    nodes[0] = as_node(root_properties(record)) | nodes[0]
    return tree_text(nodes, parents)


def nodes_of(record: Record, numbers: Iterable[int]) -> list[Node]:
    """The moves and setup of these nodes."""
    steps = record.tree.steps_by_node()
    return [node for number in numbers for node in _nodes(steps[number], None, is_root=False)]


def tree_text(nodes: Sequence[Node], parents: Sequence[int]) -> bytes:
    """The first node is the root, and each comes after its parent."""
    child_counts = [0] * len(nodes)
    for parent in parents[1:]:
        child_counts[parent] += 1
    # For each node: the unbranched run that holds it.
    runs = [sgf_grammar.Coarse_game_tree()]
    runs[0].sequence.append(nodes[0])
    for node, parent in zip(nodes[1:], parents[1:], strict=True):
        run = runs[parent]
        if child_counts[parent] > 1:
            run = sgf_grammar.Coarse_game_tree()
            runs[parent].children.append(run)
        run.sequence.append(node)
        runs.append(run)
    text: bytes = sgf_grammar.serialise_game_tree(runs[0])
    return text.rstrip() + b"\n"


def as_node(properties: Properties) -> Node:
    return {name: list(map(_text_value, values)) for name, values in properties.items()}


def _text_value(text: str) -> bytes:
    # A value that ends like `;B[aa` would look as if it had lost its `]`.
    return _PROPERTY_START.sub(rb"\\[", sgf_grammar.escape_text(text.encode(errors="replace")))


def point_values(cells: Iterable[Sequence[int]]) -> list[bytes]:
    return [sgf_point(row, column) for row, column in cells]


def _nodes(steps: list[int], to_move: int | None, is_root: bool) -> list[Node]:
    """Setup and each move get a node of their own, and no move stands in the root."""
    moves: list[Node] = []
    # The last colour written to a point is the one that counts.
    setup: dict[bytes, int] = {}
    for step in steps:
        color, is_nowhere = step >> COLOR_SHIFT & 3, step & POINT_MASK == NOWHERE
        row, column = step >> ROW_SHIFT & COORDINATE_MASK, step & COORDINATE_MASK
        value = b"" if is_nowhere else sgf_point(row, column)
        if step & IS_MOVE:
            moves.append({SIDES[color]: [value]})
        elif value:
            setup[value] = color
    first: Node = {}
    for value, color in setup.items():
        first.setdefault(SETUP_NAMES[color], []).append(value)
    made = [first, *moves] if first or is_root or not moves else moves
    if to_move:
        made += [{}] if moves else []
        made[-1]["PL"] = [SIDES[to_move].encode()]
    return made
