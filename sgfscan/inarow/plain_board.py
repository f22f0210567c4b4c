"""The proof checker's board: five in a row and its bans in plain Python, apart from the kernels."""

from functools import cache
from typing import NamedTuple

from sgfscan.notation.points import point_label, sgf_point
from sgfscan.notation.rulesets import RuleSet
from sgfscan.notation.steps import BLACK, EMPTY, WHITE

_WALL = 3
# A line is read this far to either side of a stone, so the stone is at this index in it.
_REACH = 5


class _Line(NamedTuple):
    """What a stone makes along one line. Points are given by their distance from it."""

    wins: bool
    overline: bool
    fours: int
    winning_points: list[int]
    straight_four_points: list[int]


class PlainBoard:
    """Flat, with a wall so thick that every line can be read as a slice."""

    def __init__(self, height: int, width: int, rules: RuleSet) -> None:
        self.rules, self.height, self.stride = rules, height, width + _REACH
        self.steps = 1, self.stride - 1, self.stride, self.stride + 1
        # By their names in SGF.
        self.points = {
            sgf_point(row, column): (row + 6) * self.stride + column
            for row in range(height)
            for column in range(width)
        }
        self.board = bytearray([_WALL]) * (height + 12) * self.stride
        for point in self.points.values():
            self.board[point] = EMPTY
        self.read_line = cache(lambda line, color: _read_line(line, color, rules))

    def label(self, point: int) -> str:
        return point_label(point // self.stride - 6, point % self.stride, self.height, "inarow")

    def lines(self, point: int, color: int) -> list[tuple[int, _Line]]:
        board, read = self.board, self.read_line
        return [
            (
                step,
                read(bytes(board[point - _REACH * step : point + _REACH * step + 1 : step]), color),
            )
            for step in self.steps
        ]

    def wins(self, point: int, color: int) -> bool:
        return any(line.wins for _, line in self.lines(point, color))

    def can_win_at(self, points: list[int], color: int) -> bool:
        """Of points that won before the last stone. Only under Caro can it spoil one from afar."""
        for point in points:
            if not self.board[point] and (not self.rules.voiding_ends or self.wins(point, color)):
                return True
        return False

    def winning_points(self, point: int, color: int) -> list[int]:
        lines = self.lines(point, color)
        return [point + far * step for step, line in lines for far in line.winning_points]

    def is_forbidden(self, point: int, color: int) -> bool:
        if not (bans := _bans(self.rules, color)):
            return False
        lines = dict(self.lines(point, color))
        if any(line.wins for line in lines.values()):
            return False
        if "overline" in bans and any(line.overline for line in lines.values()):
            return True
        if "44" in bans and sum(line.fours for line in lines.values()) > 1:
            return True
        threes = [
            [point + far * step for far in line.straight_four_points]
            for step, line in lines.items()
            if line.straight_four_points and not line.fours
        ]
        if "33" not in bans or len(threes) < 2:
            return False
        # A three counts only if an allowed move, which makes no five, makes it a straight four.
        self.board[point] = color
        real = sum(
            any(not self.wins(p, color) and not self.is_forbidden(p, color) for p in points)
            for points in threes
        )
        self.board[point] = EMPTY
        return real > 1


def _bans(rules: RuleSet, color: int) -> frozenset[str]:
    return rules.bans if color == BLACK or rules.bans_bind_white else frozenset()


def _read_line(line: bytes, color: int, rules: RuleSet) -> _Line:
    six_wins = rules.overline_wins[color - 1] and "overline" not in _bans(rules, color)

    def run(*added: int) -> tuple[int, int]:
        """The points just before and after the unbroken stones in the middle."""
        gaps = [i for i, held in enumerate(line) if held != color and i not in (_REACH, *added)]
        before = max((i for i in gaps if i < _REACH), default=-1)
        return before, min((i for i in gaps if i > _REACH), default=len(line))

    def wins(*added: int) -> bool:
        before, after = run(*added)
        if after - before - 1 != 5:
            return after - before - 1 > 5 and six_wins
        blocked = [line[before], line[after]].count(BLACK + WHITE - color)
        return not 0 < rules.voiding_ends <= blocked

    def open_ends(*added: int) -> list[int]:
        return [i for i in run(*added) if 0 <= i < len(line) and line[i] == EMPTY]

    def is_straight_four(*added: int) -> bool:
        ends = [end for end in open_ends(*added) if wins(*added, end)]
        return len(ends) == 2 and ends[1] - ends[0] == 5

    fives = [end - _REACH for end in open_ends() if wins(end)]
    straight = [end - _REACH for end in open_ends() if is_straight_four(end)]
    return _Line(wins(), run()[1] - run()[0] > 6, len(fives) - is_straight_four(), fives, straight)
