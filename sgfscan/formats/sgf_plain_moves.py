"""Plain moves, decoded in bulk beside sgfmill, since they would be nine tenths of its work.

Nearly every real game is a header and then one line of such moves, and sgfmill gets only the
header. Of any other game it gets everything but the runs of moves within each variation.
"""

import re
import string
from functools import cache, lru_cache
from itertools import product
from typing import NamedTuple

import numpy as np
import numpy.typing as npt

from sgfscan.formats.sgf_grammar import Node, ParsedTree, parse
from sgfscan.formats.sgf_syntax import PLAIN_VALUE
from sgfscan.games.steps import (
    BLACK,
    BLANK_NODE,
    COLOR_SHIFT,
    COORDINATE_MASK,
    ENDS_NODE,
    ROW_SHIFT,
    WHITE,
    move_step,
)

# Longer games take the general path, which enforces the limits.
_MOST_BYTES = 1 << 18
# Clocks, comments, markup, territory and engines' notes: nothing that a table depends on.
_REMARK = rb"(?:C|[BW]L|O[BWS]|CR|TR|SQ|MA|LB|N|T[BW]|LZ|KT) (?:%s\s*)+" % PLAIN_VALUE
_MOVE = rb"[BW]\[(?:[a-z][a-z]|)\]"
_PARTS = {
    b"value": PLAIN_VALUE,
    b"move": _MOVE,
    b"remark": _REMARK,
    b"eight": rb";[BW]\[[a-z][a-z]\]" * 8,
}
# For example `(;SZ[9]HA[2];AB[cc][gg];W[ee]WL[30] (;B[]))`, whose tail starts at `;W`.
# Everything after the first `;` is optional, so that the match never has to back up.
_GAME = re.compile(
    rb"""
    \( \s* ; \s*
    (?: [A-Z][A-Za-z]{0,63} (?:%(value)s\s*)+ | ;\s*(?![\sBW]) )*   # the header
    (?P<tail>
        (?: %(eight)s(?=;) )*                                       # the neatest form, quickly
        (?: (?:\(\s*)? ;\s* (?:%(remark)s)* (?:%(move)s\s* (?:%(remark)s)*)? )*
        (?P<closing> \) (?:\s*\))* )?
    )"""
    % _PARTS,
    re.VERBOSE,
)
# Each match is a run of the neatest nodes, or else any one node.
_NODES = re.compile(
    rb"""((?:%(eight)s(?=;))+)
    | ;\s* (?:%(remark)s)* (?:(%(move)s)\s* (?:%(remark)s)*)?"""
    % _PARTS,
    re.VERBOSE,
)
_VALUE = re.compile(PLAIN_VALUE, re.VERBOSE)

_BRACKETS_AND_SPACE = b"[]()" + string.whitespace.encode()
_PUNCTUATION = b";" + _BRACKETS_AND_SPACE
_LOWER_CASE = string.ascii_lowercase.encode()
_ALL_BUT_REMARKS = _PUNCTUATION + b"BW" + _LOWER_CASE
# Each node becomes three bytes: the top bits of its step, its column and its row.
_PASS, _NO_MOVE = b"[--]", b"0[--]"
_PLACE_VALUES = np.array([1 << COLOR_SHIFT, 1, 1 << ROW_SHIFT], np.uint16)
_OFF_BOARD = 255

# In valid SGF a `]` that is not escaped ends a value, so the moves after it are not quoted ones.
_RUN = re.compile(rb"\](?<!\\\])((?:\s*;[BW]\[[a-z][a-z]\]){2,1000})(?=\s*[;()])")
_RUN_PROPERTY = "PLAINMOVES"


class PlainGame(NamedTuple):
    end: int
    # How many bytes before `end` hold the moves, and the parentheses that close the game.
    tail: int


def match_plain_game(data: bytes, start: int) -> PlainGame | None:
    """Whatever this accepts is valid SGF."""
    match = _GAME.match(data, start, start + _MOST_BYTES)
    if not match or not match["closing"]:
        return None
    tail = match["tail"]
    is_nested = b"(" in tail or match["closing"] != b")"
    if is_nested and _unclosed_trees(tail):
        return None
    return PlainGame(match.end(), len(tail))


def _unclosed_trees(tail: bytes) -> int:
    syntax = _VALUE.sub(b"", tail) if has_remarks(tail) else tail
    return 1 + syntax.count(b"(") - syntax.count(b")")


def has_remarks(tail: bytes) -> bool:
    """Whether a plain game's tail holds any property but its moves."""
    return bool(tail.translate(None, _ALL_BUT_REMARKS))


def plain_steps(tail: bytes, height: int, width: int) -> npt.NDArray[np.uint16] | None:
    """A step for each node of a plain game's tail; None if a point needs a closer look."""
    codes = _codes(min(height, width))
    # A tail with no pass and no remark needs only its punctuation taken out.
    nodes = tail.translate(codes, _PUNCTUATION)
    if _OFF_BOARD in nodes or len(nodes) != 3 * tail.count(b";"):
        moves = b"".join([run or move or _NO_MOVE for run, move in _NODES.findall(tail)])
        if max(height, width) <= 19:
            moves = moves.replace(b"[tt]", _PASS)
        nodes = moves.replace(b"[]", _PASS).translate(codes, _PUNCTUATION)
        if _OFF_BOARD in nodes:
            return None
    return np.frombuffer(nodes, np.uint8).reshape(-1, 3) @ _PLACE_VALUES


@lru_cache(maxsize=64)
def _codes(side: int) -> bytes:
    codes = {letter: index for index, letter in enumerate(string.ascii_lowercase[:side])}
    codes["-"] = COORDINATE_MASK
    codes["0"] = BLANK_NODE >> COLOR_SHIFT
    for letter, color in (("B", BLACK), ("W", WHITE)):
        codes[letter] = (move_step(color, 0) | ENDS_NODE) >> COLOR_SHIFT
    return bytes(codes.get(chr(byte), _OFF_BOARD) for byte in range(256))


def parse_in_bulk(text: bytes) -> ParsedTree:
    """The tree that `parse` gives for valid SGF. Its nodes must not be changed."""
    if len(text) > _MOST_BYTES or _RUN_PROPERTY.encode() in text.translate(None, _LOWER_CASE):
        return parse(text)
    root = parse(_RUN.sub(_as_one_node, text))
    move_nodes, waiting = _move_nodes(), [root]
    while waiting:
        tree = waiting.pop()
        nodes: list[Node] = []
        for node in tree.sequence:
            if _RUN_PROPERTY in node:
                nodes += map(move_nodes.__getitem__, node[_RUN_PROPERTY][0].split(b";")[1:])
            else:
                nodes.append(node)
        tree.sequence = nodes
        waiting += tree.children
    return root


def _as_one_node(run: re.Match[bytes]) -> bytes:
    return b"];%s[%s]" % (_RUN_PROPERTY.encode(), run[1].translate(None, _BRACKETS_AND_SPACE))


@cache
def _move_nodes() -> dict[bytes, Node]:
    moves = product("BW", string.ascii_lowercase, string.ascii_lowercase)
    return {(color + x + y).encode(): {color: [(x + y).encode()]} for color, x, y in moves}
