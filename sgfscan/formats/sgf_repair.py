"""Walking a game that is not valid SGF to find its end, and the edits that make it valid."""

import re
from enum import Enum, auto
from typing import NamedTuple

from sgfscan.formats import sgf_syntax
from sgfscan.formats.sgf_boundaries import Boundaries
from sgfscan.formats.sgf_edits import Edits
from sgfscan.formats.sgf_syntax import BLANK, NAME, REACH, STONES, end_of
from sgfscan.games.limits import MAX_MENDING_STEPS
from sgfscan.games.problems import Problem, UnusableRecord, excerpt


class Ending(Enum):
    # There is a `]` at the end.
    CLOSED = auto()
    # A `]` belongs there.
    BRACKET_LOST = auto()
    # The text stops there, or the next game starts.
    CUT = auto()


class ValueEnd(NamedTuple):
    at: int
    ending: Ending


# The `(` of a tree whose first value is not escaped, as it would be in a quotation.
_OPENING = rb"\((?=\s*(?:;\s*)?%s\s*\[(?:[^\\\[\]]|[\x80-\xff]\\){0,200}\])" % NAME
_MARKS = re.compile(rb"\\.|[\[\]]|" + _OPENING, re.DOTALL)
_GAME_OPENING = re.compile(_OPENING)
_TOKEN_AND_NEXT = re.compile(rb"[a-z0-9:\s]*(?=(?:;\s*)?[A-Z]{0,2}\[)")
# These match the text just before a `[`.
_COMMENT_NAME = re.compile(rb"[\];]\s*C\Z")
_MOVE_NAME = re.compile(rb";\s*[BW]\Z")


class ValueFinder:
    def __init__(self, data: bytes, more_games_may_follow: bool) -> None:
        self._data = data
        self._may_split = more_games_may_follow
        # Up to here a search for a later end has already failed, and would again.
        self._searched_until = 0

    def find_end(self, name: bytes, start: int) -> ValueEnd:
        is_token = sgf_syntax.short_name(name) in sgf_syntax.TOKENS
        return self._end_of_token(start) if is_token else self._end_of_text(start)

    def _end_of_token(self, start: int) -> ValueEnd:
        """A point or a number ends at the first `]`, or where the next property starts."""
        data = self._data
        end = data.find(b"]", start)
        if end < 0:
            return ValueEnd(len(data), Ending.CUT)
        for opening in _GAME_OPENING.finditer(data, start, end + 1):
            if sgf_syntax.has_header(data, opening.start()):
                return ValueEnd(opening.start(), Ending.CUT)
        if token := _TOKEN_AND_NEXT.match(data, start, end):
            return ValueEnd(token.end(), Ending.BRACKET_LOST)
        return ValueEnd(end, Ending.CLOSED)

    def _end_of_text(self, start: int) -> ValueEnd:
        """Text ends at a `]` that balances its brackets and has SGF after it.

        Failing that, it ends at the first place where it could: a `]` that does one of the two,
        or the opening of the next game.
        """
        data = self._data
        fallback: ValueEnd | None = None
        depth = games = 0
        met_bare_bracket = met_unpaired_bracket = False
        at = start
        for mark in _MARKS.finditer(data, start):
            at, text = mark.end() - 1, mark[0]
            if text == b"]" or (text == b"\\]" and sgf_syntax.is_false_escape(data, start, at - 1)):
                is_followed = sgf_syntax.AFTER_VALUE.match(data, at + 1) is not None
                if is_followed and depth == 0:
                    return ValueEnd(at, Ending.CLOSED)
                if is_followed or depth == 0:
                    fallback = fallback or ValueEnd(at, Ending.CLOSED)
                met_bare_bracket = True
                met_unpaired_bracket |= depth == 0
                depth = max(depth - 1, 0)
            elif text == b"\\]":
                # A writer that escapes leaves no bracket bare, so this is a later value.
                if (
                    fallback
                    and met_bare_bracket
                    and not sgf_syntax.is_second_byte(data, start, at - 1)
                ):
                    break
                depth = max(depth - 1, 0)
            elif text == b"(" and self._opens_game(at):
                fallback = fallback or ValueEnd(at, Ending.CUT)
                games += 1
                if games > 1:
                    break
            elif text == b"[" and not sgf_syntax.is_second_byte(data, start, at):
                if fallback and self._is_past_the_value(fallback.at, at, met_unpaired_bracket):
                    break
                depth += 1
        self._searched_until = max(self._searched_until, at)
        return fallback or ValueEnd(len(data), Ending.CUT)

    def _is_past_the_value(self, fallback: int, bracket: int, met_unpaired_bracket: bool) -> bool:
        """Text may quote moves, but not after a `]` that could end it, and it quotes no comment."""
        if bracket < self._searched_until or bracket > fallback + REACH:
            return True
        before = self._data[max(bracket - 20, fallback) : bracket]
        return bool(
            _COMMENT_NAME.search(before) or (met_unpaired_bracket and _MOVE_NAME.search(before))
        )

    def _opens_game(self, at: int) -> bool:
        if not self._may_split:
            return False
        names = sgf_syntax.node_names(self._data, at)
        return bool(names & sgf_syntax.HEADER) and (
            len(names) > 1 or sgf_syntax.starts_line(self._data, at)
        )


#
# Sound stretches are passed with one regular expression; only what stops it is looked at closely.

_SOUND_NODES = re.compile(
    rb"\s* (?: ;\s* | %s\s* (?:%s\s*){1,400} (?![\s\[]) (?=[A-Z]{1,2}\[|;[BW]\[|%s) ){0,1000}"
    % (NAME, sgf_syntax.PLAIN_VALUE, sgf_syntax.FOLLOWER),
    re.VERBOSE,
)
_VALID_NAME = re.compile(NAME)
_PROPERTY_START = re.compile(rb"([\w-]+)\s*\[")
_TREE_START = re.compile(rb"\(\s*(?:[;()]|%s\s*\[|(?:[A-Z]+\s*)?\Z)" % NAME)
# Line breaks written as `\n`; or text, up to the next delimiter or property.
_JUNK = re.compile(
    rb"""(?:\\[rnt]\s*){1,1000}
    | . (?: \\[rnt] | \[[^\[\]]*\] | [\w-]+(?![\w-]|\s*\[) | [^;()\w] ){0,1000}""",
    re.VERBOSE | re.DOTALL,
)
_BROKEN_STONES = re.compile(rb"(?<![a-zA-Z])[a-z]{2}\]|\AA?[BW](?![A-Za-z]{3})")
_NODE_START = re.compile(rb"\][\s()]*(?:;|A?[BW]\Z)")
_LATER_NODE = re.compile(rb"\][\s()]*;\s*\Z")
_NEEDS_ESCAPING = re.compile(rb"(\\.)|\]|\\", re.DOTALL)
_NEXT_ROOT = re.compile(rb"\(\s*;\s*(?:GM|FF|SZ|CA|AP|PB|PW|EV)\[")


class TooDamaged(UnusableRecord):
    def __init__(self, next_root: int) -> None:
        places = f"{MAX_MENDING_STEPS:,} faults, variations and odd values"
        super().__init__("too_large", f"the game is damaged and has over {places}; skipped")
        self.next_root = next_root


def mend(text: bytes) -> tuple[bytes, list[Problem]]:
    """Turn one game's UTF-8 text into valid SGF, and say what that took."""
    end, edits = Scanner(Boundaries(text), more_games_may_follow=False).scan(0)
    problems = edits.problems(end)
    if rest := text[end:].strip():
        problems.append(Problem("trailing_text", f"skipped {excerpt(rest)} after the game"))
        if STONES.search(rest):
            problems.append(Problem("doubtful_syntax", "the text after the game has moves in it"))
    return edits.apply(end), problems


class Scanner:
    def __init__(self, boundaries: Boundaries, more_games_may_follow: bool = True) -> None:
        self._data, self._boundaries = boundaries.data, boundaries
        self._may_split = more_games_may_follow
        self._values = ValueFinder(self._data, more_games_may_follow)

    def scan(self, start: int) -> tuple[int, Edits]:
        """The game's end, and its edits. Raises `TooDamaged`."""
        data = self._data
        self._start, self._depth, self._steps = start, 1, 0
        self._edits = edits = Edits(data, start)
        has_paren = data.startswith(b"(", start)
        if not has_paren:
            edits.insert(start, b"(", "added the opening '('")
        at = self._first_node(start + has_paren)

        while self._depth and not edits.is_cut:
            at = end_of(_SOUND_NODES, data, at)
            self._count_step(at)
            if at == len(data) or self._starts_next_game(at):
                edits.cut(at, at)
            elif data[at] == ord(")"):
                at = self._close(at)
            elif _TREE_START.match(data, at):
                self._depth += 1
                at = self._first_node(at + 1)
            elif name := _PROPERTY_START.match(data, at):
                at = self._property(name)
            elif data[at] != ord(";"):
                at = self._junk(at)
        edits.close_trees(at, self._depth)
        return at, edits

    def _count_step(self, at: int, steps: int = 1) -> None:
        self._steps += steps
        if self._steps > MAX_MENDING_STEPS:
            root = _NEXT_ROOT.search(self._data, at)
            raise TooDamaged(root.start() if root else len(self._data))

    def _starts_next_game(self, at: int) -> bool:
        is_tree = self._may_split and self._data.startswith(b"(", at)
        return is_tree and self._boundaries.starts_next_game(self._start, at)

    def _first_node(self, at: int) -> int:
        at = end_of(BLANK, self._data, at)
        if not self._data.startswith(b";", at):
            self._edits.insert(at, b";", "added a ';' after a '('")
        return at

    def _close(self, at: int) -> int:
        """Pass a `)`, and those that follow it. Only a parenthesis may come after a kept one."""
        data, after_variation = self._data, False
        while self._depth and at < len(data) and not _TREE_START.match(data, at):
            self._count_step(at)
            if data[at] == ord(";") or _PROPERTY_START.match(data, at):
                self._edits.insert(at, b"(", "added a variation's opening '('", doubtful=True)
                self._depth += 1
                return self._first_node(at)
            if data[at] != ord(")"):
                at = self._junk(at)
            elif self._boundaries.is_extra_close(self._start, at, self._depth, after_variation):
                self._edits.replace(at, at + 1, b"", "dropped an extra ')'", doubtful=True)
                at += 1
                if not after_variation:
                    break
            else:
                self._depth -= 1
                at, after_variation = at + 1, True
            if self._depth:
                at = end_of(BLANK, data, at)
        return at

    def _property(self, start: re.Match[bytes]) -> int:
        data, edits, name = self._data, self._edits, start[1]
        if name.islower() and name.isalpha() and len(name) <= 2:
            name = name.upper()
            what = "read a lower-case property name as upper-case"
            edits.replace(*start.span(1), name, what, doubtful=name in sgf_syntax.TOKENS)

        at = first_value = start.end() - 1
        while data.startswith(b"[", at):
            self._count_step(at)
            end, ending = self._values.find_end(name, at + 1)
            if ending is Ending.CUT:
                edits.cut(start.start() if at == first_value else at, end)
                at = end
                break
            self._escape(at + 1, end)
            if ending is Ending.BRACKET_LOST:
                edits.insert(end, b"]", "added a value's closing ']'", doubtful=True)
            at = end_of(BLANK, data, end + (ending is Ending.CLOSED))
        if not _VALID_NAME.fullmatch(name):
            # Where a node starts with it, it may be the way in which this game writes its moves.
            starts_node = _LATER_NODE.search(
                data, max(start.start() - 20, self._start), start.start()
            )
            doubtful = bool(starts_node or STONES.search(data, start.start(), at))
            edits.drop(start.start(), at, "dropped a property whose name is not valid", doubtful)
        return at

    def _escape(self, start: int, end: int) -> None:
        value = self._data[start:end]
        if b"]" in value or value.endswith(b"\\"):
            self._count_step(end, value.count(b"]") + value.count(b"\\"))
            escaped = _NEEDS_ESCAPING.sub(lambda match: match[1] or b"\\" + match[0], value)
            if escaped != value:
                # Whatever looks like a move or a node in the text may have been one.
                doubtful = bool(STONES.search(value) or _NODE_START.search(value))
                what = "escaped a ']' or '\\' inside a value"
                self._edits.replace(start, end, escaped, what, doubtful)

    def _junk(self, at: int) -> int:
        data = self._data
        end = end_of(_JUNK, data, at)
        junk = data[at:end]
        if end == len(data) or self._starts_next_game(end):
            self._edits.cut(at, end)
        elif _BROKEN_STONES.search(junk):
            self._edits.drop_stones(at, end)
        else:
            # A stray bracket shows that some value's bounds were misjudged.
            doubtful = any(delimiter in junk for delimiter in b"[](")
            self._edits.drop(at, end, "dropped text that is not SGF", doubtful)
        return end
