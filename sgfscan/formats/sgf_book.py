"""A book of problems or games, stored as the variations of one empty root."""

import re
from collections.abc import Iterator
from copy import copy

from sgfscan.formats.game_info import GAME_INFO
from sgfscan.formats.sgf_grammar import Node, ParsedTree

_NESTED_TREE = re.compile(rb"\(\s*;")
_SIBLING_TREES = re.compile(rb"\)\s*\(")
_MOVE_NODE = re.compile(rb"\]\s*;\s*[BW]\[[a-z]{2}\]")
_MOVES, _STONES, _PLAYERS = {"B", "W"}, {"AB", "AW"}, {"PB", "PW"}


def may_be_a_book(text: bytes) -> bool:
    """A quick test that spares ordinary games a second parse: it forks before any move."""
    fork = _NESTED_TREE.search(text, 1)
    if fork is None or _MOVE_NODE.search(text, 0, fork.start()):
        return False
    return _SIBLING_TREES.search(text) is not None


def games_of_book(root: ParsedTree) -> list[ParsedTree]:
    """A tree for each game, with the properties of the nodes above it. Empty if it is no book."""
    games, own_games = [], 0
    for above, tree in _below_headings(root):
        if _stands_alone(tree):
            own_games += 1
        elif tree.children or _names(tree.sequence) & _MOVES:
            return []
        # Game info may stand in any node, and the game's own comes before the book's.
        own_info = _names(tree.sequence) & GAME_INFO
        inherited = {name: values for name, values in above.items() if name not in own_info}
        game = copy(tree)
        game.sequence = [_merged(inherited, tree.sequence[0]), *tree.sequence[1:]]
        games.append(game)
    return games if own_games > 1 else []


def _below_headings(root: ParsedTree) -> Iterator[tuple[Node, ParsedTree]]:
    """Each tree below the root and any chapters, with what those say."""
    waiting: list[tuple[Node, ParsedTree]] = [({}, root)]
    while waiting:
        above, tree = waiting.pop()
        if not _is_heading(tree):
            yield above, tree
            continue
        for node in tree.sequence:
            above = _merged(above, node)
        # A heading's comment goes to its first game only.
        for_others = {name: values for name, values in above.items() if name != "C"}
        waiting += [(for_others, child) for child in reversed(tree.children[1:])]
        waiting.append((above, tree.children[0]))


def _is_heading(tree: ParsedTree) -> bool:
    """A run without stones or moves, unless it is the header of a game that forks at move 1."""
    if not tree.children or _names(tree.sequence) & (_MOVES | _STONES):
        return False
    return all(
        _stands_alone(child) or not _names(child.sequence) & _MOVES for child in tree.children
    )


def _stands_alone(tree: ParsedTree) -> bool:
    """Whether a variation has players of its own, or sets up stones before its first move."""
    first: Node = next((node for node in tree.sequence if node.keys() & (_MOVES | _STONES)), {})
    return bool(first.keys() & _STONES or _names(tree.sequence) & _PLAYERS)


def _names(nodes: list[Node]) -> set[str]:
    return {name for node in nodes for name in node}


def _merged(above: Node, node: Node) -> Node:
    merged = above | node
    if "C" in above and "C" in node:
        merged["C"] = [b"\n\n".join(above["C"] + node["C"])]
    return merged
