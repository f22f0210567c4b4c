"""Byte patterns of SGF, shared by the code that cuts and mends it before sgfmill parses it.

`re` keeps about 100 bytes for each turn of a repeated group, so every such group here has a bound,
and callers go round again. No text matches a pattern in two ways, which keeps failure cheap.
"""

import re
from array import array
from bisect import bisect_right
from typing import NamedTuple

from sgfscan.games.limits import MIB

# How far mending may look ahead. It keeps time linear, and results independent of buffering.
REACH = MIB

# A property's name. Old files spell names out, as in `AddBlack`.
NAME = rb"(?=[a-z]{0,63}[A-Z])[A-Za-z]{1,64}"
MOVE = rb";\s*[BW]\[[a-z]{0,2}\]"
# Whatever may be a move or a setup stone, even one that lost a delimiter.
STONES = re.compile(rb"(?:[BW]|AE)\s*\[\s*(?:[a-zA-Z]{2}(?![a-z])|[a-z][0-9]|\])")

# A value that nobody could read in a second way, such as `[north [2k\]: hi]`.
PLAIN_VALUE = rb"""
    \[ [^\\\[\]]{0,50000}
    (?: \]
      | (?: (?: \\[^\]]                                 # an escape
              | (?:\[[^\\\[\]]*)? (?<![\x80-\xff]) \\\] # an escaped `]`, with its `[` if it has one
            ) [^\\\[\]]*
        ){1,200} \]
    )
"""

# What may follow the `]` that ends a property.
_GAP = rb"\s*(?:\\[rn]\s*){0,9}"
FOLLOWER = rb"""
    (?:%(gap)s;){0,9} %(gap)s
    (?: %(name)s\[ | [A-Z]{1,9}\s+\[ | \(\s*(?:;|%(name)s\[) | \Z
      | \) (?<![:;=-]\]\)) \)*[ \t]*[\r\n]               # a `)` that ends its line, and no smiley
      | \) (?!\)*\] | [^\[\] ]{0,99}[ ][^\[\]]{0,999}\]) # a `)` with no `]` soon after
    )
    | ;?[a-z]{1,2}\[                                     # a name in lower case
    | \s*;\s*(?:[BW][ ]?|\[)[a-z]{2}\]                   # a move that lost a character
""" % {b"gap": _GAP, b"name": NAME}
AFTER_PROPERTY = re.compile(FOLLOWER, re.VERBOSE)
AFTER_VALUE = re.compile(rb"\s*\[|" + FOLLOWER, re.VERBOSE)

BLANK = re.compile(rb"\s*")

# Only a root may have these.
ROOT = frozenset({b"GM", b"FF", b"SZ"})
PLAYERS = frozenset({b"PB", b"PW"})
HEADER = ROOT | PLAYERS | {b"CA", b"AP", b"EV", b"DT", b"KM", b"RE", b"HA", b"GN"}
SETUP = frozenset({b"AB", b"AW"})
MOVES = frozenset({b"B", b"W"})
# Their values are points or numbers, never text.
TOKENS = ROOT | SETUP | MOVES | {b"AE"}

_NODE_START = re.compile(rb"\s*\(?\s*;?")
_LOOSE_PROPERTY = re.compile(
    rb"""\s* (%s) \s* (?=\[)
    (?: \[ [^\\\[\]]* (?: (?:\\.|\[[^\[\]]*\]) [^\\\[\]]* ){0,200} \] \s* ){0,400}"""
    % NAME,
    re.VERBOSE | re.DOTALL,
)
_MOST_PROPERTIES = 60
_LOWER_CASE = bytes(range(ord("a"), ord("z") + 1))
_UNTIL_BRACKET = re.compile(rb"[^\\\]]*(?:(?:\\[^\]]|(?<![\x80-\xff])\\\])[^\\\]]*){0,1000}")


def node_names(data: bytes, at: int) -> set[bytes]:
    """The properties of the node or tree that starts here, as far as they can be made out."""
    names: set[bytes] = set()
    at = end_of(_NODE_START, data, at)
    for _ in range(_MOST_PROPERTIES):
        if not (match := _LOOSE_PROPERTY.match(data, at)):
            break
        names.add(short_name(match[1]))
        at = match.end()
    return names


def has_header(data: bytes, at: int) -> bool:
    return not HEADER.isdisjoint(node_names(data, at))


def short_name(name: bytes) -> bytes:
    return name.translate(None, _LOWER_CASE)


def closing_bracket(data: bytes, start: int) -> int | None:
    """The first `]` that is not escaped."""
    at = start
    while (at := end_of(_UNTIL_BRACKET, data, at)) < len(data):
        if data[at] == ord("]"):
            return at
        if data.startswith(b"]", at + 1) and is_false_escape(data, start, at):
            return at + 1
        at += 2
    return None


def is_false_escape(data: bytes, start: int, backslash: int) -> bool:
    """Whether a `\\]` is the end of a two-byte character, and then the end of the value."""
    return is_second_byte(data, start, backslash) and bool(
        AFTER_PROPERTY.match(data, backslash + 2)
    )


def is_second_byte(data: bytes, start: int, index: int) -> bool:
    """Whether a byte of the value that began at `start` may finish a legacy CJK character."""
    if index == start or data[index - 1] < 0x80:
        return False
    before = data[max(start, index - 64) : index]
    if index - start > 64:
        before = before.lstrip(bytes(range(0x80, 0xC0)))
    try:
        before.decode()
    except UnicodeDecodeError:
        return True
    return False


def starts_line(data: bytes, index: int) -> bool:
    return data[max(index - 40, 0) : index].rstrip(b" \t\xef\xbb\xbf")[-1:] in (b"\n", b"\r", b"")


def end_of(pattern: re.Pattern[bytes], data: bytes, start: int) -> int:
    match = pattern.match(data, start)
    return match.end() if match else start


# Find the end of a game that is valid SGF. Such a game is read as written, however it looks.

_PLAIN_NODES = re.compile(
    rb"""\s* (?: ;[BW]\[[a-z][a-z]\](?=[;()])                # the usual node, quickly
               | ;\s*
               | %s\s* (?:%s\s*){1,400} (?![\s\[])
             ){0,1000}"""
    % (NAME, PLAIN_VALUE),
    re.VERBOSE,
)
_PROPERTY_START = re.compile(rb"(%s)\s*(?=\[)" % NAME)
_TREE_START = re.compile(rb"\(\s*;")
_VALUE = re.compile(rb"\[(?:[^\\\]]|\\.)*(?:\]|\Z)", re.DOTALL)
# The end of a value that was cut off and ran on into the next game: `nice mo(;GM[1]FF[`.
_RUNS_INTO_GAME = re.compile(rb"\(\s*;\s*%s\s*\[[^\\\[\]]*\]\s*(%s)\s*\[" % (NAME, NAME))
_HEADER_BYTES = 4000


class ValidGame(NamedTuple):
    end: int
    # Some value holds a bare `[`, or a `\]` that may be half of a character.
    has_odd_values: bool


class _NotValid(Exception):
    def __init__(self, at: int) -> None:
        self.at = at


class StrictWalker:
    def __init__(self, data: bytes) -> None:
        self._data = data
        # A walk that fails has also judged every game that it passed over: only those in trees that
        # it saw closed can be valid. Remembering that keeps a run of cut games linear.
        self._failed_from = self.failed_at = 0
        self._closed_starts, self._closed_ends = array("q"), array("q")

    def valid_game(self, start: int) -> ValidGame | None:
        if self._failed_from <= start < self.failed_at:
            tree = bisect_right(self._closed_starts, start) - 1
            if tree < 0 or self._closed_ends[tree] <= start:
                return None
        starts, ends = array("q"), array("q")
        try:
            return self._walk(start, starts, ends)
        except _NotValid as fault:
            if fault.at > self.failed_at:
                self._failed_from, self.failed_at = start, fault.at
                self._closed_starts, self._closed_ends = starts, ends
            return None

    def _walk(self, start: int, starts: "array[int]", ends: "array[int]") -> ValidGame:
        """Notes the outermost trees that have closed in `starts` and `ends`."""
        data, at = self._data, start
        self._start, self._has_odd_values = start, False
        open_trees = array("q")
        while True:
            if opening := _TREE_START.match(data, at):
                open_trees.append(at)
                at = self._pass_nodes(opening.end())
            elif open_trees and data.startswith(b")", at):
                opened = open_trees.pop()
                if not open_trees:
                    return ValidGame(at + 1, self._has_odd_values)
                while starts and starts[-1] > opened:
                    del starts[-1], ends[-1]
                starts.append(opened)
                ends.append(at + 1)
                at = end_of(BLANK, data, at + 1)
            else:
                raise _NotValid(at)

    def _pass_nodes(self, at: int) -> int:
        data = self._data
        while True:
            at = end_of(_PLAIN_NODES, data, at)
            if data.startswith((b"(", b")"), at):
                return at
            if name := _PROPERTY_START.match(data, at):
                at = self._pass_values(short_name(name[1]), name.end())
            elif not data.startswith(b";", at):
                raise _NotValid(at)

    def _pass_values(self, name: bytes, at: int) -> int:
        data = self._data
        while data.startswith(b"[", at):
            end = closing_bracket(data, at + 1)
            if end is None:
                raise _NotValid(len(data))
            if data.find(b"[", at + 1, end) >= 0:
                if name in TOKENS or self._runs_into_game(at + 1, end):
                    raise _NotValid(at)
                self._has_odd_values = True
            self._has_odd_values |= data.find(b"\\", at + 1, end) >= 0
            at = end_of(BLANK, data, end + 1)
        return at

    def _runs_into_game(self, start: int, end: int) -> bool:
        """Whether a value ends in a game's opening, and a property follows that cannot be ours.

        SGF allows `GM`, `FF` and `SZ` only in the root, and only once.
        """
        data = self._data
        opening = data.rfind(b"(", start, data.rfind(b"[", start, end))
        match = _RUNS_INTO_GAME.match(data, opening) if opening >= 0 else None
        if not match or match.start(1) < end:
            return False
        ours = data[self._start : min(start, self._start + _HEADER_BYTES)]
        following = _root_names(data[end + 1 : end + _HEADER_BYTES])
        root, _, later_nodes = _VALUE.sub(b"[]", ours).partition(b";")[2].partition(b";")
        return bool(following if later_nodes else following & _root_names(root))


def _root_names(properties: bytes) -> set[bytes]:
    """Those of GM, FF and SZ that stand before the end of the node, outside any value."""
    node = re.split(rb"[;()]", _VALUE.sub(b"[]", properties), maxsplit=1)[0]
    return {short_name(name) for name in _PROPERTY_START.findall(node)} & ROOT
