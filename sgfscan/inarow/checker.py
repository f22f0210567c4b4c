"""Check a proof of a forced win by trying every legal reply.

    python -m sgfscan.inarow.checker PROOF.sgf

This is plain Python, and shares no code with the search or the kernels. It takes from the file only
the position and the attacker's moves. A reply that has no variation of its own must lose to the
moves that follow the defender's pass.
"""

import sys
from pathlib import Path

import click

from sgfscan.common.problems import UnusableRecord, excerpt
from sgfscan.common.text import visible
from sgfscan.errors import InputError
from sgfscan.inarow.plain_board import PlainBoard
from sgfscan.notation.rulesets import rules_from_record
from sgfscan.notation.steps import BLACK, EMPTY, WHITE
from sgfscan.records.sgf import grammar
from sgfscan.records.text.encoding import typed_text

# It lies in the wall, and so is no point.
_PASS = 0
# The moves that the proof gives at one position, by colour and point, each with those after it.
Moves = dict[tuple[int, int], "Moves"]


class ProofError(InputError):
    """The file does not prove that the side to move wins."""


def check_proof(text: bytes) -> int:
    """Raise `ProofError` unless this SGF proves a win. Returns how many replies were tried."""
    text = typed_text(text, "utf-8").encode("utf-8", "surrogateescape")
    try:
        tree = grammar.parse(text)
    except UnusableRecord as error:
        raise ProofError(str(error).removesuffix("; skipped")) from None
    checker = _Checker(tree.sequence[0])
    checker.check(checker.read_moves(tree.sequence[1:], tree.children))
    return checker.replies_tried


class _Checker(PlainBoard):
    def __init__(self, root: grammar.Node) -> None:
        ru, size, player = (grammar.simple_text(root.get(k, [b""])[0]) for k in ("RU", "SZ", "PL"))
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
            raise ProofError(f"{excerpt(grammar.simple_text(value))} is not a point of the board")
        return self.points[value]

    def read_moves(self, nodes: list[grammar.Node], branches: list[grammar.ParsedTree]) -> Moves:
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
