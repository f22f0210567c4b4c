"""Check a proof of a forced win by trying every legal reply.

    python -m sgfscan.inarow.checker PROOF.sgf

This is plain Python, and shares no code with the search or the kernels. It takes from the file only
the position and the attacker's moves. A reply that has no variation of its own must lose to the
moves that follow the defender's pass.
"""

import sys
from functools import cache
from pathlib import Path
from typing import NamedTuple

import click

from sgfscan.errors import InputError
from sgfscan.formats import sgf_grammar
from sgfscan.formats.encoding import typed_text
from sgfscan.games.points import point_label, sgf_point
from sgfscan.games.problems import UnusableRecord, excerpt
from sgfscan.games.rulesets import RuleSet, rules_from_record
from sgfscan.games.steps import BLACK, EMPTY, WHITE
from sgfscan.games.text import visible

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


# It lies in the wall, and so is no point.
_PASS = 0
# The moves that the proof gives at one position, by colour and point, each with those after it.
Moves = dict[tuple[int, int], "Moves"]


class ProofError(InputError):
    """The file does not prove that the side to move wins."""


def check_proof(text: bytes) -> int:
    """Raise `ProofError` unless this SGF proves a win. Returns how many replies were tried."""
    text = typed_text(text).encode()
    try:
        tree = sgf_grammar.parse(text)
    except UnusableRecord as error:
        raise ProofError(str(error).removesuffix("; skipped")) from None
    checker = _Checker(tree.sequence[0])
    checker.check(checker.read_moves(tree.sequence[1:], tree.children))
    return checker.replies_tried


class _Checker(PlainBoard):
    def __init__(self, root: sgf_grammar.Node) -> None:
        ru, size, player = (
            sgf_grammar.simple_text(root.get(k, [b""])[0]) for k in ("RU", "SZ", "PL")
        )
        rules, sides = rules_from_record(ru), size.split(":")
        if rules is None or not rules.searchable:
            raise ProofError(f"RU is {excerpt(ru)}, not a rule set that --solve works for")
        if player not in ("B", "W") or not {*sides} <= {*map(str, range(1, 53))}:
            raise ProofError("the first node must give the size in SZ and the attacker in PL")
        if root.keys() & {"B", "W", "AE"}:
            raise ProofError("the first node may put down stones only with AB and AW")
        super().__init__(int(sides[-1]), int(sides[0]), rules)
        self.attacker, self.defender = (BLACK, WHITE) if player == "B" else (WHITE, BLACK)
        for name, color in (("AB", BLACK), ("AW", WHITE)):
            for value in root.get(name, []):
                self.board[self.point(value)] = color
        self.played: list[int] = []
        # Positions after a stone played against a threat, which a large proof writes only once.
        self.proved: set[bytes] = set()
        self.replies_tried = 0

    def point(self, value: bytes) -> int:
        if value not in self.points:
            raise ProofError(
                f"{excerpt(sgf_grammar.simple_text(value))} is not a point of the board"
            )
        return self.points[value]

    def read_moves(
        self, nodes: list[sgf_grammar.Node], branches: list[sgf_grammar.ParsedTree]
    ) -> Moves:
        moves: Moves = {}
        for branch in branches:
            moves |= self.read_moves(branch.sequence, branch.children)
        for node in reversed(nodes):
            names = node.keys() & {"B", "W", "AB", "AW", "AE"}
            if names not in ({"B"}, {"W"}):
                raise ProofError("each node after the first must hold one move, and no setup")
            color, value = (BLACK, node["B"][0]) if "B" in node else (WHITE, node["W"][0])
            is_pass = value in (b"", b"tt") and value not in self.points
            moves = {(color, _PASS if is_pass else self.point(value)): moves}
        return moves

    def check(self, moves: Moves) -> None:
        if any(self.board[p] and self.wins(p, self.board[p]) for p in self.points.values()):
            raise ProofError("the game is over before the first move")
        empty = [point for point in self.points.values() if not self.board[point]]
        if not any(self.wins(point, self.attacker) for point in empty):
            self.attack(moves, [point for point in empty if self.wins(point, self.defender)])

    def attack(self, moves: Moves, dangers: list[int]) -> None:
        """The attacker is to move, and cannot make five. The defender could at `dangers`."""
        (color, point), after = next(iter(moves.items()), ((EMPTY, _PASS), {}))
        if color != self.attacker or point == _PASS:
            raise self.failure("the proof gives the attacker no move")
        self.played.append(point)
        if self.board[point] or self.is_forbidden(point, color):
            raise self.failure("the last move is not legal")
        self.board[point] = color
        if self.can_win_at(dangers, self.defender):
            raise self.failure("the defender makes five")
        fives = self.winning_points(point, color)
        replies = self.replies(fives)
        if len(replies) > 1:
            # The proof's own variations come first, since a later one may lean on an earlier.
            order = {move: index for index, (_, move) in enumerate(after)}
            replies.sort(key=lambda move: order.get(move, len(order)))
        for reply in replies:
            self.defend(reply, after, fives)
        self.board[point] = EMPTY
        self.played.pop()

    def replies(self, fives: list[int]) -> list[int]:
        """Every legal reply. Against a four, only a stone on the five or at its ends can matter."""
        points = [*self.points.values(), _PASS] if not fives else fives[:1]
        if fives and self.rules.voiding_ends:
            points = list({fives[0] + far * step for step in self.steps for far in range(-5, 6)})
        return [
            point
            for point in points
            if point == _PASS or not (self.board[point] or self.is_forbidden(point, self.defender))
        ]

    def defend(self, reply: int, moves: Moves, fives: list[int]) -> None:
        self.replies_tried += 1
        self.played.append(reply)
        if reply != _PASS:
            self.board[reply] = self.defender
        if not self.can_win_at(fives, self.attacker):
            dangers = self.winning_points(reply, self.defender) if reply != _PASS else []
            if (self.defender, reply) not in moves:
                self.attack(moves.get((self.defender, _PASS), {}), dangers)
            elif fives or reply == _PASS:
                self.attack(moves[self.defender, reply], dangers)
            elif (position := bytes(self.board)) not in self.proved:
                self.attack(moves[self.defender, reply], dangers)
                self.proved.add(position)
        if reply != _PASS:
            self.board[reply] = EMPTY
        self.played.pop()

    def failure(self, reason: str) -> ProofError:
        labels = ["pass" if point == _PASS else self.label(point) for point in self.played]
        return ProofError(f"after {' '.join(labels) or 'the setup'}, {reason}")


@click.command()
@click.argument("proof", type=click.Path(exists=True, dir_okay=False, path_type=Path))
def main(proof: Path) -> None:
    """Check that the SGF file PROOF shows a win for the side to move against every legal reply."""
    sys.setrecursionlimit(20_000)
    try:
        tried = check_proof(proof.read_bytes())
    except ProofError as error:
        raise click.ClickException(visible(f"not a proof: {error}")) from None
    click.echo(f"The proof holds: {tried:,} replies were tried, and all lose.")


if __name__ == "__main__":
    main()
