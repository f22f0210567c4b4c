"""Where one game ends and the next starts, when the parentheses do not add up."""

import re

from sgfscan.formats import sgf_syntax
from sgfscan.formats.sgf_strict import StrictWalker
from sgfscan.formats.sgf_syntax import BLANK, REACH, end_of, node_names, starts_line

_NEXT_MOVE = re.compile(rb"\s*(;)\s*([BW])\[")
_LAST_MOVE = re.compile(rb".*;\s*([BW])\[", re.DOTALL)
_NEXT_PROPERTY = re.compile(rb"[ \t]*;?[A-Z]{1,2}\[")
_NODE_ON_NEW_LINE = re.compile(rb"\][ \t]*[\r\n]\s*;")
_VARIATION_ON_NEW_LINE = re.compile(rb"[\])][ \t]*[\r\n]\s*\(")
_BARE_TREE = re.compile(rb"\s*(\()\s*;\s*[BW]\[")
_DEBRIS_OR_TREE = re.compile(rb"(?P<debris>%s|\]\s*[;)])|\(\s*;" % sgf_syntax.MOVE)
# How much of a game's start, or of its last moves, shows how it is written.
_SAMPLE_BYTES = 2000


class Boundaries:
    """In each method, `start` is where the game in question starts."""

    def __init__(self, data: bytes) -> None:
        self.data = data
        self.strict = StrictWalker(data)
        # What looking ahead has already settled, so that nothing is looked at twice.
        self._bare_games_until = 0

    def may_go_on(self, start: int, end: int) -> bool:
        """Whether what follows a valid tree looks like more of the same game."""
        following = _DEBRIS_OR_TREE.search(self.data, end, end + REACH)
        if following and following["debris"]:
            return not sgf_syntax.has_header(self.data, end)
        return self._has_stray_branch(start, end)

    def is_extra_close(self, start: int, at: int, depth: int, after_variation: bool) -> bool:
        """Whether the game goes on past a `)`, as opposed to a headless game following it."""
        data, recent = self.data, max(start, at - _SAMPLE_BYTES)
        if following := _NEXT_MOVE.match(data, at + 1):
            last = _LAST_MOVE.match(data, recent, at)
            alternates = bool(last and last[1] != following[2]) and not after_variation
            if depth > 1:
                # Either this `)` is extra or a variation lost its `(`.
                return alternates
            if not starts_line(data, following.start(1)):
                return True
            return alternates and _NODE_ON_NEW_LINE.search(data, recent, at) is not None
        if _NEXT_PROPERTY.match(data, at + 1) and not after_variation:
            names = node_names(data, at + 1)
            return not names & (sgf_syntax.HEADER | sgf_syntax.SETUP | sgf_syntax.MOVES)
        return depth == 1 and self._has_stray_branch(start, at + 1)

    def _has_stray_branch(self, start: int, end: int) -> bool:
        data = self.data
        if not (tree := _BARE_TREE.match(data, end)):
            return False
        has_variations = data.find(b"(", max(start + 1, end - _SAMPLE_BYTES), end) >= 0
        if not (has_variations or sgf_syntax.has_header(data, start)):
            return False
        if starts_line(data, tree.start(1)) and not _VARIATION_ON_NEW_LINE.search(
            data, max(start, end - REACH), end
        ):
            return False
        return self.is_stray_branch(tree.start(1))

    def is_stray_branch(self, at: int) -> bool:
        """Whether a tree has no header, and a `)` too many after it shows it to be a variation."""
        if at < self._bare_games_until:
            return False
        data, limit = self.data, at + REACH
        while not sgf_syntax.has_header(data, at) and (tree := self.strict.valid_game(at)):
            at = end_of(BLANK, data, tree.end)
            if at > limit:
                break
            if data.startswith(b")", at):
                return True
        self._bare_games_until = at
        return False

    def starts_next_game(self, start: int, at: int) -> bool:
        """Whether a `(` inside a damaged game opens the next one, this one being cut short."""
        names = node_names(self.data, at)
        if names & sgf_syntax.ROOT:
            return True
        if names & sgf_syntax.MOVES or not names & (sgf_syntax.PLAYERS | sgf_syntax.SETUP):
            return False
        # Without such a header, a second root shows by being of the same kind as the first.
        first = node_names(self.data[start : start + _SAMPLE_BYTES], 0)
        if names & sgf_syntax.PLAYERS:
            return bool(first & sgf_syntax.PLAYERS)
        return (
            bool(first & sgf_syntax.SETUP)
            and not first & sgf_syntax.ROOT
            and starts_line(self.data, at)
        )
