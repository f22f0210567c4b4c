"""Find the end of a game that is valid SGF. Such a game is read as written, however it looks."""

import re
from array import array
from bisect import bisect_right
from typing import NamedTuple

from sgfscan.formats.sgf_syntax import (
    BLANK,
    NAME,
    PLAIN_VALUE,
    ROOT,
    TOKENS,
    closing_bracket,
    end_of,
    short_name,
)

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
