"""Whether the side to move has a forced win: the searches in their order, within one budget."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from sgfscan.games.options import DEFAULT_BUDGET, make_options
from sgfscan.games.record import Array
from sgfscan.games.rulesets import RuleSet
from sgfscan.inarow import proof_search
from sgfscan.inarow.proof_text import main_line, write_proof
from sgfscan.inarow.search_state import NONE, PASS, UNKNOWN, UNLIMITED, WIN
from sgfscan.inarow.solver import Plan, Searcher
from sgfscan.inarow.win_tree import Move, Unfolder

_ANSWERS = {WIN: "win", NONE: "none", UNKNOWN: "unknown"}
# Most searches by fours end within this many nodes, and need no limit on their jumps.
_GLANCE = 2_000
# Nodes to spend, beyond the budget, on making a win by fours shorter.
_POLISH = 50_000
# Tolls and shares. The search looks first for a win in few threats, and then for one with few
# defences, however long. Each finds puzzles on which the other gets lost.
_SHORT_WINS, _NARROW_WINS = (250, 12), (66, 27)
_SHORT_WINS_NODES = 500_000


@dataclass(frozen=True)
class Solution:
    """What a search found: `win`, `none`, or `unknown` if it ran out of budget."""

    answer: str
    # For a win, the row and column of both sides' moves against one defence.
    line: tuple[tuple[int, int], ...]
    nodes: int
    _write_proof: Callable[[], bytes] | None = field(default=None, repr=False, compare=False)

    @cached_property
    def proof(self) -> bytes | None:
        """A win's whole tree as SGF, with each defence as a variation."""
        return self._write_proof() if self._write_proof else None


def solve(
    matrix: Array, rules: RuleSet, to_move: int, kind: str, budget: int = DEFAULT_BUDGET
) -> Solution:
    """Search one 0/1/2 matrix. `kind` is `vcf`, `vct` or `full`."""
    make_options(rules=rules.name, solve=kind, budget=budget)
    solver, matrix = Solver(kind, budget), np.array(matrix, np.int8)
    solution = solver.solve(matrix, rules, to_move)
    if solution.answer != "win":
        return solution
    return replace(solution, _write_proof=lambda: write_proof(solver.unfold(True), matrix, rules))


class Solver:
    """Searches one position after another in the same memory. Its solutions have no proofs."""

    def __init__(self, kind: str, budget: int) -> None:
        self._only_fours, self._budget = kind == "vcf", int(budget)
        self._searcher = Searcher(0 if self._only_fours else self._budget, kind == "full")
        self._reply = PASS
        self._plan: Plan | None = None

    def solve(self, matrix: Array, rules: RuleSet, to_move: int) -> Solution:
        searcher, self._plan = self._searcher, None
        answer = NONE if searcher.set_up(matrix, rules, int(to_move)) else self._search()
        nodes = searcher.nodes
        if self._plan:
            self._plan = searcher.shortest_plan(self._reply, _POLISH)
        line = main_line(self.unfold(whole=False), matrix.shape[1]) if answer == WIN else ()
        return Solution(_ANSWERS[answer], line, nodes)

    def unfold(self, whole: bool) -> Move:
        """The win that was just found, as a tree of moves: whole, or only its main line."""
        searcher, unfolder = self._searcher, Unfolder(self._searcher, whole)
        if (five := searcher.winning_point(searcher.attacker)) != PASS:
            return Move(searcher.attacker, five)
        return unfolder.fours(self._plan) if self._plan else unfolder.attack(0, self._reply)

    def _search(self) -> int:
        searcher = self._searcher
        if searcher.winning_point(searcher.attacker) != PASS:
            return WIN
        self._reply = proof_search.needed_block(searcher.state)
        if self._reply == proof_search.NO_WAY_OUT:
            return NONE
        # The search by threats tries fours too, only less quickly.
        answer = self._by_fours(self._budget if self._only_fours else (self._budget + 1) // 2)
        if answer == WIN:
            self._plan = searcher.plan()
        if answer == WIN or self._only_fours:
            return answer
        allowance = min((self._budget - searcher.nodes) // 2, _SHORT_WINS_NODES)
        answer = searcher.by_threats(allowance, self._reply, *_SHORT_WINS)
        if answer != UNKNOWN:
            return answer
        return searcher.by_threats(self._budget - searcher.nodes, self._reply, *_NARROW_WINS)

    def _by_fours(self, budget: int) -> int:
        """A long search allows more and more jumps, and in the end any number."""
        searcher = self._searcher
        limited = [(jumps, budget // 10) for jumps in (0, 1, 2, 3, 5)]
        for jumps, allowance in [(UNLIMITED, min(_GLANCE, budget)), *limited, (UNLIMITED, budget)]:
            answer = searcher.by_fours(min(allowance, budget - searcher.nodes), self._reply, jumps)
            if answer == WIN or (answer == NONE and not searcher.state["cut_short"]):
                return answer
        return UNKNOWN
