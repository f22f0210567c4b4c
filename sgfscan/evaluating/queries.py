"""What KataGo is asked about a run of moves, and what its answers mean."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

from sgfscan.games.points import parse_point

Row = dict[str, Any]


class Turn(NamedTuple):
    """A position to evaluate. The fields are columns of the stored table."""

    node: int
    move_number: int
    color: int | None
    to_move: int
    previous_node: int | None


class Skip(NamedTuple):
    """Positions of one game that cannot be evaluated."""

    reason: str
    game_name: str
    positions: int


class Results(NamedTuple):
    rows: Sequence[Row] = ()
    skips: Sequence[Skip] = ()
    warnings: Sequence[str] = ()


class Query(NamedTuple):
    """Some stones, and moves from there that KataGo can follow."""

    game_id: str
    game_name: str
    # The fields of KataGo's query that describe the game.
    game: dict[str, Any]
    # By the number of moves that lead to each.
    turns: dict[int, Turn]

    @property
    def shape(self) -> tuple[int, int]:
        return self.game["boardYSize"], self.game["boardXSize"]

    def request(self, visits: int) -> dict[str, Any]:
        # One visit searches no move, so the network's first choice is read from its policy.
        search = {"maxVisits": visits, "includePolicy": visits == 1}
        return self.game | search | {"analyzeTurns": list(self.turns)}

    def pieces(self, size: int) -> Iterator["Query"]:
        """The same positions, as queries of at most so many."""
        turns = iter(self.turns.items())
        while some := dict(islice(turns, size)):
            yield self._replace(turns=some)

    def row(self, answer: dict[str, Any]) -> Row:
        best_row, best_column = self._best_move(answer) or (None, None)
        return self.turns[answer["turnNumber"]]._asdict() | {
            "game_id": self.game_id,
            "black_win_rate": answer["rootInfo"]["winrate"],
            "black_lead": answer["rootInfo"]["scoreLead"],
            "best_row": best_row,
            "best_column": best_column,
        }

    def refused(self, field: str, message: str) -> Skip:
        what = "their board's size" if field in ("boardXSize", "boardYSize") else f"their {field}"
        return Skip(f"KataGo refuses {what} ({message})", self.game_name, len(self.turns))

    def _best_move(self, answer: dict[str, Any]) -> tuple[int, int] | None:
        """None for a pass."""
        height, width = self.shape
        if answer["moveInfos"]:
            move = min(answer["moveInfos"], key=lambda info: info["order"])["move"]
            return None if move == "pass" else parse_point(move).on_board(height)
        policy = answer.get("policy")
        if not policy or (best := policy.index(max(policy))) == height * width:
            return None
        row, column = divmod(best, width)
        return row, column
