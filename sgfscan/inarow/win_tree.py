"""A win that the search has found, unfolded into a tree of moves."""

from dataclasses import dataclass, field

from sgfscan.inarow import proof_search
from sgfscan.inarow.proof_moves import JUMPS
from sgfscan.inarow.proof_numbers import FOUR_MADE, PROVED, THREAT
from sgfscan.inarow.search_state import PASS, WIN
from sgfscan.inarow.solver import Plan, Searcher

# For a search that is known to end, since it has been made before.
_ANY_NODES = 1 << 62
# Nodes to spend on shortening the fours at the end of each variation.
_VARIATION_POLISH = 1_000


@dataclass(eq=False, slots=True)
class Move:
    color: int
    cell: int
    # The defences to an attacking move; the one answer to a defence. Transpositions share theirs.
    after: list["Move"] = field(default_factory=list)
    is_four: bool = False


class Unfolder:
    """Plays through the searcher's position, and leaves it as it was.

    Unless `whole`, it follows only the first defence each time.
    """

    def __init__(self, searcher: Searcher, whole: bool) -> None:
        self._searcher, self._whole = searcher, whole
        self._attacker, self._defender = searcher.attacker, searcher.defender
        self._nodes, self._edges = searcher.tree.nodes, searcher.tree.edges
        self._known: dict[int, Move] = {}

    def attack(self, index: int, reply: int) -> Move:
        """The winning move at a proved node of the tree."""
        if index in self._known:
            return self._known[index]
        searcher = self._searcher
        if won := self._proved_children(index):
            cell, child = won[0]
            searcher.toggle(cell, self._attacker)
            is_four = self._nodes[child]["kind"] == FOUR_MADE
            move = Move(self._attacker, cell, self._defences(child), is_four)
            searcher.toggle(cell, self._attacker)
        else:
            found = any(searcher.by_fours(_ANY_NODES, reply, jumps) == WIN for jumps in JUMPS)
            assert found, "a node that is proved without a move is won by fours"
            move = self.fours(searcher.shortest_plan(reply, _VARIATION_POLISH))
        self._known[index] = move
        return move

    def fours(self, plan: Plan, entry: int = 0) -> Move:
        searcher, (four, end) = self._searcher, plan[entry]
        searcher.toggle(four, self._attacker)
        defences: list[Move] = []
        branch = entry + 1
        while branch < end and (self._whole or not defences):
            block = plan[branch][0]
            searcher.toggle(block, self._defender)
            defences.append(Move(self._defender, block, [self.fours(plan, branch + 1)]))
            searcher.toggle(block, self._defender)
            branch = plan[branch][1]
        move = Move(self._attacker, four, defences or [self._hopeless_defence()], is_four=True)
        searcher.toggle(four, self._attacker)
        return move

    def _proved_children(self, index: int) -> list[tuple[int, int]]:
        first, count = self._nodes[index][["first_edge", "edges"]].item()
        edges = self._edges[first : first + count]
        edges = edges[edges["child"] >= 0]
        edges = edges[self._nodes["proof"][edges["child"]] == PROVED]
        return list(zip(edges["cell"].tolist(), edges["child"].tolist(), strict=True))

    def _defences(self, index: int) -> list[Move]:
        searcher, node = self._searcher, self._nodes[index]
        replies = sorted(self._proved_children(index), key=self._rank)
        defences = []
        for cell, child in replies if self._whole else replies[:1]:
            self._toggle_reply(cell)
            defences.append(Move(self._defender, cell, [self.attack(child, cell)]))
            self._toggle_reply(cell)
        if node["kind"] == THREAT and (self._whole or not defences):
            # The replies were listed against this very plan, so it must not be shortened.
            searcher.by_fours(_ANY_NODES, PASS, JUMPS[node["stage"]])
            defences.append(Move(self._defender, PASS, [self.fours(searcher.plan())]))
        return defences or [self._hopeless_defence()]

    def _rank(self, reply: tuple[int, int]) -> tuple[bool, bool, bool]:
        """First come the real defences that hold out longest; counter-fours mostly just delay."""
        cell, child = reply
        self._toggle_reply(cell)
        is_four = self._searcher.winning_point(self._defender) != PASS
        self._toggle_reply(cell)
        return cell == PASS, is_four, bool(self._nodes[child]["edges"] == 0)

    def _toggle_reply(self, cell: int) -> None:
        if cell != PASS:
            self._searcher.toggle(cell, self._defender)

    def _hopeless_defence(self) -> Move:
        """Against a four that cannot be stopped: a block, if one is allowed, and then the five."""
        searcher = self._searcher
        first = searcher.winning_point(self._attacker)
        searcher.toggle(first, self._defender)
        second = searcher.winning_point(self._attacker)
        searcher.toggle(first, self._defender)
        for block in (first, second):
            if block != PASS and proof_search.may_play(searcher.state, block, self._defender):
                searcher.toggle(block, self._defender)
                five = Move(self._attacker, searcher.winning_point(self._attacker))
                searcher.toggle(block, self._defender)
                return Move(self._defender, block, [five])
        return Move(self._defender, PASS, [Move(self._attacker, first)])
