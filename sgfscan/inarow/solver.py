"""Searching a position for a forced win, and writing the proof as SGF."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from sgfmill import sgf_grammar

from sgfscan.games.options import DEFAULT_BUDGET, make_options
from sgfscan.games.points import sgf_point
from sgfscan.games.record import Array
from sgfscan.games.rulesets import RuleSet
from sgfscan.games.steps import BLACK, WHITE
from sgfscan.inarow import proof_numbers
from sgfscan.inarow.board import CELLS
from sgfscan.inarow.proof_numbers import (
    DOUBTFUL,
    EDGE,
    FOUR_MADE,
    JUMPS,
    NODE,
    PROVED,
    REFUTED,
    THREAT,
    Tree,
)
from sgfscan.inarow.shapes import NONE, PASS, SEARCH, UNKNOWN, UNLIMITED, WIN, set_board
from sgfscan.kernels.compiler import new_struct

# Python hears of Ctrl-C only between kernel calls, so none in the calling thread goes past this.
_NODES_A_CALL = 2_000_000
# Together these hold the tree under 800 MB, whatever the budget.
_MOST_NODES, _MOST_EDGES = 1 << 24, 5 << 23

# A copy of `search.plan`: each entry's cell and end.
Plan = list[list[int]]


class Searcher:
    def __init__(self, tree_budget: int, quiet_moves: bool) -> None:
        self.state = new_struct(SEARCH)
        self.state["quiet_moves"] = quiet_moves
        # Each node and edge takes a node of the budget. Memory is taken only as it is written to.
        room = 2 * CELLS + tree_budget
        nodes = min(room, _MOST_NODES)
        self.tree = Tree(
            np.zeros(nodes, NODE),
            np.zeros(min(room, _MOST_EDGES), EDGE),
            np.zeros(1 << (nodes // 8).bit_length(), np.int32),
        )
        self.attacker, self.defender, self.nodes = BLACK, WHITE, 0

    def set_up(self, matrix: Array, rules: RuleSet, attacker: int) -> bool:
        """Returns whether a winning line stands on the board already."""
        self.attacker, self.defender, self.nodes = attacker, BLACK + WHITE - attacker, 0
        self.state["attacker"], self.state["defender"] = self.attacker, self.defender
        set_board(self.state, rules, *matrix.shape)
        return proof_numbers.place(self.state, np.array(matrix, np.int8).ravel())

    def toggle(self, cell: int, color: int) -> None:
        proof_numbers.toggle_stone(self.state, cell, color)

    def winning_point(self, color: int) -> int:
        return proof_numbers.winning_point(self.state, color)

    def by_fours(self, allowance: int, reply: int, jumps: int, depth: int = UNLIMITED) -> int:
        return self._run(allowance, proof_numbers.by_fours, reply, depth, jumps)

    def by_threats(self, allowance: int, reply: int, toll: int, share: int) -> int:
        """Go on with the tree as it stands, but weigh its open nodes afresh."""
        self.state["toll"], self.state["share"] = toll, share
        nodes = self.tree.nodes[: self.state["node_count"]]
        is_open = (nodes["proof"] != PROVED) & (nodes["proof"] != REFUTED)
        nodes["proof"][is_open & (nodes["kind"] != DOUBTFUL)] = 1
        return self._run(allowance, proof_numbers.by_threats, self.tree, reply)

    def plan(self) -> Plan:
        """The win that `by_fours` has just found."""
        plan: Plan = self.state["plan"][: self.state["plan_length"]].tolist()
        return plan

    def shortest_plan(self, reply: int, allowance: int) -> Plan:
        """That win, or the shortest that this many more nodes find."""
        best, limit = self.plan(), self.nodes + allowance
        for jumps in (0, 1, 2, UNLIMITED):
            while (fours := _count_fours(best)) > 1:
                if self.by_fours(limit - self.nodes, reply, jumps, fours - 1) != WIN:
                    break
                best = self.plan()
        return best

    def _run(self, allowance: int, search: Callable[..., int], *arguments: Any) -> int:
        def spend(nodes: int) -> int:
            self.state["nodes_left"] = nodes
            answer = search(self.state, *arguments)
            self.nodes += nodes - max(int(self.state["nodes_left"]), 0)
            return answer

        self.state["interrupted"] = False
        answer = spend(min(allowance, _NODES_A_CALL))
        if answer != UNKNOWN or allowance <= _NODES_A_CALL:
            return answer
        # The rest runs in another thread, while this one listens for Ctrl-C.
        with ThreadPoolExecutor(1) as thread:
            try:
                running = thread.submit(spend, allowance - _NODES_A_CALL)
                while not running.done():
                    wait([running], timeout=0.2)
            finally:
                self.state["interrupted"] = True
        return running.result()


def _count_fours(plan: Plan) -> int:
    """The most fours in any of the plan's lines."""
    ends: list[int] = []
    most = 0
    for index, (_, end) in enumerate(plan):
        while ends and ends[-1] <= index:
            ends.pop()
        ends.append(end)
        most = max(most, len(ends))
    return (most + 1) // 2


# A win that the search has found, unfolded into a tree of moves.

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
            if block != PASS and proof_numbers.may_play(searcher.state, block, self._defender):
                searcher.toggle(block, self._defender)
                five = Move(self._attacker, searcher.winning_point(self._attacker))
                searcher.toggle(block, self._defender)
                return Move(self._defender, block, [five])
        return Move(self._defender, PASS, [Move(self._attacker, first)])


# A tree of moves as the line of a report, or as an SGF proof.

# Counter-fours can come in any order, so a tree can be vastly larger than the positions in it.
# Above this many moves, a position that comes again is written only once.
_MOST_MOVES = 200_000
_NAMES = {BLACK: "Black", WHITE: "White"}


def main_line(first: Move, width: int) -> tuple[tuple[int, int], ...]:
    """The rows and columns of the first variation, up to any pass."""
    line, moves = [], [first]
    while moves and moves[0].cell != PASS:
        line.append(_point(moves[0].cell, width))
        moves = moves[0].after
    return tuple(line)


def write_proof(first: Move, matrix: Array, rules: RuleSet) -> bytes:
    height, width = matrix.shape
    attacker = _NAMES[first.color]
    texts = {
        "FF": "4",
        "GM": "4",
        "SZ": str(width) if width == height else f"{width}:{height}",
        "RU": rules.name,
        "PL": attacker[0],
        "C": f"{attacker} wins by force. A pass stands for every reply that has no variation.",
    }
    setup = {name: [text.encode()] for name, text in texts.items()}
    for name, color in (("AB", BLACK), ("AW", WHITE)):
        if stones := [sgf_point(*point) for point in np.argwhere(matrix == color).tolist()]:
            setup[name] = stones
    if _size(first, {}) > _MOST_MOVES:
        first = _without_repeats(first, set())
    root = Move(first.color, PASS, [first])

    def properties(move: Move) -> dict[str, list[bytes]]:
        if move is root:
            return setup
        point = b"" if move.cell == PASS else sgf_point(*_point(move.cell, width))
        node = {_NAMES[move.color][0]: [point]}
        if move.color != root.color and not move.after:
            node["C"] = [b"This position is won in an earlier variation."]
        elif move.cell == PASS:
            node["C"] = [b"Any other reply."]
        return node

    tree = sgf_grammar.make_coarse_game_tree(root, lambda move: move.after, properties)
    return bytes(sgf_grammar.serialise_game_tree(tree))


def _size(move: Move, sizes: dict[Move, int]) -> int:
    if move not in sizes:
        sizes[move] = 1 + sum(_size(following, sizes) for following in move.after)
    return sizes[move]


def _without_repeats(attack: Move, seen: set[Move]) -> Move:
    """Cut the variations whose answer has been written. The checker remembers each position, unless
    it follows a four or a pass.
    """
    defences = []
    for defence in attack.after:
        (answer,) = defence.after
        is_remembered = not attack.is_four and defence.cell != PASS
        answers = [] if is_remembered and answer in seen else [_without_repeats(answer, seen)]
        if is_remembered:
            seen.add(answer)
        defences.append(Move(defence.color, defence.cell, answers))
    return Move(attack.color, attack.cell, defences)


def _point(cell: int, width: int) -> tuple[int, int]:
    row, column = divmod(cell, width + 2)
    return row - 1, column - 1


# Whether the side to move has a forced win: the searches in their order, within one budget.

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
        self._reply = proof_numbers.needed_block(searcher.state)
        if self._reply == proof_numbers.NO_WAY_OUT:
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
