"""Running the compiled searches on one position, within a budget of nodes."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any

import numpy as np

from sgfscan.games.record import Array
from sgfscan.games.rulesets import RuleSet
from sgfscan.games.steps import BLACK, WHITE
from sgfscan.inarow import proof_search
from sgfscan.inarow.board import CELLS
from sgfscan.inarow.proof_numbers import DOUBTFUL, PROVED, REFUTED, Tree, TreeEdge, TreeNode
from sgfscan.inarow.search_state import UNKNOWN, UNLIMITED, WIN, SearchState, set_board

# Python hears of Ctrl-C only between kernel calls, so none in the calling thread goes past this.
_NODES_A_CALL = 2_000_000
# Together these hold the tree under 800 MB, whatever the budget.
_MOST_NODES, _MOST_EDGES = 1 << 24, 5 << 23

# A copy of `search.plan`: each entry's cell and end.
Plan = list[list[int]]


class Searcher:
    def __init__(self, tree_budget: int, quiet_moves: bool) -> None:
        self.state = SearchState.zeros()
        self.state["quiet_moves"] = quiet_moves
        # Each node and edge takes a node of the budget. Memory is taken only as it is written to.
        room = 2 * CELLS + tree_budget
        nodes = min(room, _MOST_NODES)
        self.tree = Tree(
            np.zeros(nodes, TreeNode.dtype),
            np.zeros(min(room, _MOST_EDGES), TreeEdge.dtype),
            np.zeros(1 << (nodes // 8).bit_length(), np.int32),
        )
        self.attacker, self.defender, self.nodes = BLACK, WHITE, 0

    def set_up(self, matrix: Array, rules: RuleSet, attacker: int) -> bool:
        """Returns whether a winning line stands on the board already."""
        self.attacker, self.defender, self.nodes = attacker, BLACK + WHITE - attacker, 0
        self.state["attacker"], self.state["defender"] = self.attacker, self.defender
        set_board(self.state, rules, *matrix.shape)
        return proof_search.place(self.state, np.array(matrix, np.int8).ravel())

    def toggle(self, cell: int, color: int) -> None:
        proof_search.toggle_stone(self.state, cell, color)

    def winning_point(self, color: int) -> int:
        return proof_search.winning_point(self.state, color)

    def by_fours(self, allowance: int, reply: int, jumps: int, depth: int = UNLIMITED) -> int:
        return self._run(allowance, proof_search.by_fours, reply, depth, jumps)

    def by_threats(self, allowance: int, reply: int, toll: int, share: int) -> int:
        """Go on with the tree as it stands, but weigh its open nodes afresh."""
        self.state["toll"], self.state["share"] = toll, share
        nodes = self.tree.nodes[: self.state["node_count"]]
        is_open = (nodes["proof"] != PROVED) & (nodes["proof"] != REFUTED)
        nodes["proof"][is_open & (nodes["kind"] != DOUBTFUL)] = 1
        return self._run(allowance, proof_search.by_threats, self.tree, reply)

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
