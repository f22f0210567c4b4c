"""Things skipped or mended, kept as data so that one bad record never stops a scan."""

from collections.abc import Iterable
from typing import NamedTuple

from sgfscan.games.text import visible

ERRORS = (
    "unreadable",
    "no_game",
    "bad_syntax",
    "bad_size",
    "bad_board",
    "unsupported_game",
    "too_large",
    "bad_request",
)
SUSPECT = (
    "truncated",
    "bad_point",
    "occupied_point",
    "missing_handicap",
    "doubtful_syntax",
    "uncertain",
    "bad_checksum",
)
REPAIRED = (
    "repaired_syntax",
    "trailing_text",
    "encoding_guessed",
    "damaged_text",
    "bad_game_info",
    "rules_assumed",
    "several_games",
)


MAX_LISTED = 20


class Problem(NamedTuple):
    """Something skipped or mended. `code` is one of those listed above."""

    code: str
    message: str
    node: int | None = None


class Skipped(NamedTuple):
    """A source, or one game of it, that gave nothing usable."""

    source: str
    game: int | None
    problem: Problem
    # The cause may pass (permissions, the network), so the next scan tries the file again.
    retry: bool = False
    # What went wrong, if the problem's message also says what became of the games.
    cause: str = ""


class UnusableRecord(Exception):
    """Raised while reading one record; the reader turns it into a `Skipped`."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.problem = Problem(code, message)


def severity(code: str) -> str:
    """`error` if the code means that something was skipped, and otherwise `warning`."""
    return "error" if code in ERRORS else "warning"


def status(problems: Iterable[Problem]) -> str:
    """`ok`, `repaired` or `suspect`, for a game with these problems."""
    codes = {problem.code for problem in problems}
    if not codes.isdisjoint(SUSPECT):
        return "suspect"
    return "ok" if codes.isdisjoint(REPAIRED) else "repaired"


def problem_line(source: str, game: int | None, problem: Problem) -> str:
    """A problem as a message that stands alone."""
    where = source if game is None else f"{source}, game {game}"
    return visible(f"{where}: {problem.code}: {problem.message}")


def excerpt(text: str | bytes, length: int = 40) -> str:
    """Quote a piece of a record in a message: short, and without control characters."""
    if isinstance(text, bytes):
        text = text[: 4 * length + 4].decode("utf-8", "replace")
    return repr(text if len(text) <= length else text[:length] + "...")


def add_capped(problems: list[Problem], problem: Problem) -> None:
    """Add a fault that can recur at every node, listing only a game's first few."""
    listed = sum(other.code == problem.code for other in problems)
    if listed < MAX_LISTED:
        problems.append(problem)
    elif listed == MAX_LISTED:
        problems.append(problem._replace(message=problem.message + "; later ones are not listed"))
