"""A stone that the user asks about."""

from typing import NamedTuple

from sgfscan.games.problems import Problem


class Request(NamedTuple):
    """One stone that the user asked about."""

    number: int
    source: str
    game: int = 0
    move_number: int | None = None
    node: int | None = None
    row: int = 0
    column: int = 0
    # Why it cannot be answered, whatever the records hold.
    fault: str = ""

    def unanswered(self, why: str, node: int | None = None) -> Problem:
        name = f"request {self.number}" if self.number >= 0 else "the selected stone"
        return Problem("bad_request", f"{name} was not answered: {why}", node)

    def never_seen(self) -> tuple[str, int | None, Problem]:
        """The `problems` row for a request that reached no game."""
        why = self.fault or "the games table has no such source and game"
        return self.source, None if self.fault else self.game, self.unanswered(why)
