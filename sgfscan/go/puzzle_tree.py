"""The tree of a puzzle, for solving it move by move."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from sgfscan.games.steps import EMPTY
from sgfscan.go.fights import Fight
from sgfscan.go.puzzles import MOST_SOLUTIONS
from sgfscan.liberties import Cell

# How many times the player may have to choose in one puzzle's tree, over all its lines.
_MOST_CHOICES = 40
_LONGEST_REFUTATION = 9


class Branch(NamedTuple):
    """A move of the player, and what follows."""

    move: Cell
    # As in `Verdict`.
    result: str
    # Whether any player would think of it.
    is_natural: bool
    # The opponent's reply; and if the player has nothing more to decide, how the fight ends.
    sequel: list[Cell]
    # The player's moves after that reply.
    then: list["Branch"]


def branches(fight: Fight, line: Sequence[Cell], points: Sequence[Cell]) -> list[Branch]:
    """A branch for each of the points that is empty. The first ones follow the main `line`."""
    return _branches(fight, line, points, iter(range(_MOST_CHOICES)))


def _branches(
    fight: Fight, line: Sequence[Cell], points: Sequence[Cell], choices_left: Iterator[int]
) -> list[Branch]:
    natural = fight.moves_to_try()[0]
    moves = dict.fromkeys([line[0], *natural, *points])
    verdicts = fight.judge([move for move in moves if fight.board[move] == EMPTY])
    is_narrow = sum(verdict.result == "win" for verdict in verdicts) <= MOST_SOLUTIONS + 1
    found = []
    for move, result, reply in verdicts:
        sequel, then = [reply] if reply else [], []
        if reply and result == "fail" and move in natural:
            sequel = fight.after(move).line_from(reply)[:_LONGEST_REFUTATION]
        elif result == "win":
            sequel = list(line if move == line[0] else fight.line_from(move))[1:]
        # The player is never asked for a move that the diagram does not show.
        if result == "win" and sequel and is_narrow and set(sequel) <= set(points):
            later = fight.after(move).after(sequel[0])
            must_answer = later.after(None).read().result != "fail"
            if must_answer and next(choices_left, None) is not None:
                sequel, then = sequel[:1], _branches(later, sequel[1:], points, choices_left)
        found.append(Branch(move, result, move in natural, sequel, then))
    return found
