"""The tree of a puzzle, for solving it move by move."""

from collections.abc import Iterator, Sequence
from itertools import chain, takewhile
from typing import NamedTuple

from sgfscan.games.steps import EMPTY
from sgfscan.go.fights import DEEP_ALLOWANCE, Fight, Verdict
from sgfscan.go.puzzle_lines import (
    Moves,
    after_all,
    is_free,
    liberties_of,
    until_free,
    until_ko,
    until_lifted,
)
from sgfscan.go.puzzles import MOST_SOLUTIONS
from sgfscan.liberties import Cell

# How many times the player may have to choose in one puzzle's tree, over all its lines.
_MOST_CHOICES = 40


class Branch(NamedTuple):
    """A move of the player, and what follows."""

    move: Cell
    # As in `Verdict`.
    result: str
    # Whether any player would think of it.
    is_natural: bool
    # The opponent's reply; and if the player has nothing more to decide, how the fight ends.
    sequel: Moves
    # The player's moves after that reply.
    then: list["Branch"]


def branches(fight: Fight, line: Sequence[Cell], points: Sequence[Cell]) -> list[Branch]:
    """A branch for each of the points that is empty. The first ones follow the main `line`."""
    return _branches(fight, line, points, iter(range(_MOST_CHOICES)))


def main_line(found: Sequence[Branch]) -> Moves:
    """The first branches, to their end."""
    return [found[0].move, *found[0].sequel, *main_line(found[0].then)] if found else []


def cells_played(found: Sequence[Branch]) -> Iterator[Cell]:
    """Every point that some line of the tree plays on."""
    for branch in found:
        yield from filter(None, [branch.move, *branch.sequel])
        yield from cells_played(branch.then)


def _branches(
    fight: Fight, line: Sequence[Cell], points: Sequence[Cell], choices_left: Iterator[int]
) -> list[Branch]:
    natural = fight.moves_to_try()[0]
    verdicts = _verdicts(fight, [line[0], *natural, *points])
    is_narrow = sum(verdict.result == "win" for verdict in verdicts) <= MOST_SOLUTIONS + 1
    # Most wrong moves change nothing, so the punishment of a pass serves for them too.
    after_pass = _refutation(fight.after(None))
    ending = liberties_of(after_all(fight, [None, *after_pass]))
    found = []
    for move, result, reply in verdicts:
        sequel: Moves = []
        then: list[Branch] = []
        if result == "win":
            sequel = _proof(fight, line if move == line[0] else fight.line_from(move))[1:]
            if is_narrow:
                sequel, then = _next_choice(fight.after(move), sequel, points, choices_left)
        elif result == "fail":
            later = fight.after(move)
            is_aside = move not in natural and (not fight.defends or [reply] == after_pass[:1])
            is_same = is_aside and _ends_with(later, after_pass, ending)
            sequel = after_pass if is_same else _refutation(later)
            # A refutation that cannot be shown to its end is none.
            if not _is_refuted(after_all(later, sequel), fight.defends):
                result, sequel = "unknown", []
        elif result == "ko":
            sequel = until_ko(fight.after(move))
        found.append(Branch(move, result, move in natural, sequel, then))
    return found


def _verdicts(fight: Fight, moves: Sequence[Cell]) -> list[Verdict]:
    """A likely capture is read again, and more deeply, before it is called wrong."""
    empty = [move for move in dict.fromkeys(moves) if fight.board[move] == EMPTY]
    verdicts = fight.judge(empty)
    likely = [] if fight.defends else list(chain(*fight.moves_to_try()))
    rejected = [each.move for each in verdicts if each.result != "win" and each.move in likely]
    deeper = fight.judge(rejected, -1, DEEP_ALLOWANCE)
    accepted = {each.move: each for each in deeper if each.result == "win"}
    return [accepted.get(each.move, each) for each in verdicts]


def _next_choice(
    fight: Fight, sequel: Moves, points: Sequence[Cell], choices_left: Iterator[int]
) -> tuple[Moves, list[Branch]]:
    """The opponent's reply and the player's moves after it; or, with no need of any, the sequel."""
    forced = list(filter(None, takewhile(bool, sequel)))
    if len(forced) < 2:
        return sequel, []
    later = fight.after(forced[0])
    if later.after(None).read().result == "fail" or next(choices_left, None) is None:
        return sequel, []
    return sequel[:1], _branches(later, forced[1:], points, choices_left)


def _proof(fight: Fight, line: Sequence[Cell]) -> Moves:
    """A line that works, played to its end."""
    later = after_all(fight, line)
    return [*line, *(until_free(later) if fight.defends else until_lifted(later))]


def _refutation(theirs: Fight) -> Moves:
    return until_free(theirs) if theirs.defends else until_lifted(theirs)


def _is_refuted(end: Fight, was_saving: bool) -> bool:
    return not end.board[end.stone] if was_saving else is_free(end)


def _ends_with(fight: Fight, moves: Moves, liberties: int) -> bool:
    """Whether the moves can be played here, and leave the stones with so many liberties."""
    for move in moves:
        if move and not fight.allows(move):
            return False
        fight = fight.after(move)
    return liberties_of(fight) == liberties
