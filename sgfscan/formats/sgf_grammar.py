"""Parsing, by sgfmill's undocumented `sgf_grammar`, which knows syntax and no Go."""

import re
from collections.abc import Iterator
from typing import Any

from sgfmill import sgf_grammar

from sgfscan.games.limits import MAX_GAME_NODES, MAX_GAME_VALUES
from sgfscan.games.problems import UnusableRecord

# Raw values by property name.
Node = dict[str, list[bytes]]
ParsedTree = Any

_VALUE_WITH_SEMICOLON = re.compile(rb"\[[^\[\];]*;[^\]]*")


def check_size(text: bytes) -> None:
    """Refuse a game that would take the parser too much memory."""
    if len(text) <= MAX_GAME_NODES:
        return
    if text.count(b";") > MAX_GAME_NODES:
        unescaped = text.replace(b"\\\\", b"").replace(b"\\]", b"")
        quoted = sum(value[0].count(b";") for value in _VALUE_WITH_SEMICOLON.finditer(unescaped))
        if unescaped.count(b";") - quoted > MAX_GAME_NODES:
            message = f"the game has over {MAX_GAME_NODES:,} nodes; skipped"
            raise UnusableRecord("too_large", message)
    if text.count(b"]") + text.count(b"\\") > MAX_GAME_VALUES:
        message = f"the game has over {MAX_GAME_VALUES:,} values and escapes; skipped"
        raise UnusableRecord("too_large", message)


def parse(text: bytes) -> ParsedTree:
    check_size(text)
    try:
        return sgf_grammar.parse_sgf_game(text)
    except ValueError as error:
        raise UnusableRecord("bad_syntax", f"not valid SGF ({error}); skipped") from None


def serialise(tree: ParsedTree) -> bytes:
    return bytes(sgf_grammar.serialise_game_tree(tree, wrap=None)).rstrip()


def main_line(tree: ParsedTree) -> list[Node]:
    nodes = list(tree.sequence)
    while tree.children:
        tree = tree.children[0]
        nodes += tree.sequence
    return nodes


def sequences(tree: ParsedTree) -> Iterator[tuple[int, list[Node]]]:
    """Each unbranched run of nodes in file order, with the number of the node that it follows."""
    waiting, count = [(-1, tree)], 0
    while waiting:
        parent, tree = waiting.pop()
        yield parent, tree.sequence
        count += len(tree.sequence)
        waiting += [(count - 1, child) for child in reversed(tree.children)]


def text(value: bytes) -> str:
    """A value with its line breaks, and without SGF's escapes."""
    unescaped: bytes = sgf_grammar.text_value(value)
    return unescaped.decode("utf-8", "replace")


def simple_text(value: bytes) -> str:
    text = value.decode("utf-8", "replace")
    if "\\" in text or not text.isprintable():
        text = sgf_grammar.simpletext_value(value).decode("utf-8", "replace")
    return text.strip()
