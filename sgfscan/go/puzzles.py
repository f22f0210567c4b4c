"""What makes a fight a puzzle: its solutions, its motif and level, and the answer to each move."""

from collections.abc import Sequence
from itertools import accumulate, chain, pairwise
from typing import NamedTuple

import numpy as np

from sgfscan.games.steps import BLACK, EMPTY, WHITE
from sgfscan.go.fights import DEEP_ALLOWANCE, Fight, Verdict
from sgfscan.liberties import Cell

MOST_SOLUTIONS = 2
# How many lines around the fight are tried. A diagram shows as many.
_NEAR = 2
# For so many moves of what the opponent threatens, the moves against it are tried too.
_FOLLOWED = 5


class Puzzle(NamedTuple):
    solutions: list[Cell]
    line: list[Cell]
    motif: str
    level: str


def as_puzzle(fight: Fight, played: Cell, was_missed: bool = False) -> Puzzle | None:
    """The puzzle, if the fight is one. `played` must be a solution; or, if it `was_missed`, lie
    elsewhere.
    """
    stones, liberties = fight.group()
    natural, others = fight.moves_to_try()
    if was_missed and played in natural + others:
        return None
    if not was_missed and fight.judge([played])[0].result != "win":
        return None
    verdicts = fight.judge(list(dict.fromkeys([played, *natural, *others])), MOST_SOLUTIONS + 1)
    solutions = _solutions(verdicts)
    threat = fight.after(None).read()
    # To pull stones out of atari is no problem.
    is_plain = len(liberties) == 1 and liberties[0] in solutions
    if not solutions or is_plain or threat.result != "win" or not threat.moves:
        return None

    line = fight.line_from(solutions[0])
    if was_missed and played in _around(fight, [*stones, *solutions]):
        return None
    threats = threat_line(fight)
    near = _around(fight, [*stones, *natural, *solutions, *line, *threats])
    # Long groups join the fight as it goes on, and their liberties may lie far away.
    for later in accumulate(threats[:_FOLLOWED], Fight.after, initial=fight.after(None)):
        if later.board[later.stone]:
            tried = chain(*later._replace(color=fight.color).moves_to_try())
            near.update(move for move in tried if fight.board[move] == EMPTY)
    untried = sorted(near - {verdict.move for verdict in verdicts})
    verdicts += fight.judge(untried, MOST_SOLUTIONS + 1 - len(solutions))
    if not (solutions := _solutions(verdicts)):
        return None
    if any(fight.after(move).ko_point for move in solutions):
        return None
    motif = motif_of(fight, line)
    if motif == "net" and set(solutions) & set(liberties):
        motif = "other"
    if not _holds_when_deeper(fight, solutions, motif):
        return None
    failures = sum(verdict.move in natural for verdict in verdicts if verdict.result == "fail")
    is_natural = any(move in natural and not _is_sacrifice(fight, move) for move in solutions)
    return Puzzle(solutions, line, motif, _level(fight, line, failures, is_natural))


def _holds_when_deeper(fight: Fight, solutions: Sequence[Cell], motif: str) -> bool:
    """Whether the saves still save, or the likely captures that were rejected still fail."""
    if fight.defends:
        return all(each.result == "win" for each in fight.judge(solutions, -1, DEEP_ALLOWANCE))
    rejected = [move for move in chain(*fight.moves_to_try()) if move not in solutions]
    deeper = fight.judge(rejected, 1, DEEP_ALLOWANCE)
    # Most players try a liberty, so those are read deeper still. Beside a net they let the stones
    # run into the open, where such a reading does not end.
    if motif != "net":
        liberties = fight.group()[1]
        deeper += fight.judge([at for at in rejected if at in liberties], 1, DEEP_ALLOWANCE + 2)
    return not any(each.result in ("win", "unknown") for each in deeper)


def threat_line(fight: Fight) -> list[Cell]:
    """What happens if the side to move plays elsewhere."""
    theirs = fight.after(None)
    return next((theirs.line_from((row, column)) for row, column in theirs.read().moves), [])


def _solutions(verdicts: Sequence[Verdict]) -> list[Cell]:
    """The moves that work; or no move, if there are too many or one could not be read."""
    wins = [verdict.move for verdict in verdicts if verdict.result == "win"]
    is_sure = all(verdict.result != "unknown" for verdict in verdicts)
    return wins if is_sure and len(wins) <= MOST_SOLUTIONS else []


def _around(fight: Fight, cells: Sequence[Cell]) -> set[Cell]:
    """The empty points of the rectangle that holds the cells, with a margin."""
    top, left = np.maximum(np.min(cells, axis=0) - _NEAR, 0).tolist()
    bottom, right = np.max(cells, axis=0) + _NEAR + 1
    empty = np.argwhere(fight.board[top:bottom, left:right] == EMPTY).tolist()
    return {(top + row, left + column) for row, column in empty}


def _beside(fight: Fight, cells: Sequence[Cell], color: int) -> list[Cell]:
    height, width = fight.board.shape
    steps = (-1, 0), (0, -1), (0, 1), (1, 0)
    points = {(row + down, column + right) for row, column in cells for down, right in steps}
    on_board = (p for p in sorted(points) if 0 <= p[0] < height and 0 <= p[1] < width)
    return [point for point in on_board if fight.board[point] == color]


def motif_of(fight: Fight, line: Sequence[Cell]) -> str:
    """The first of the motifs that fits a line that works."""
    if fight.defends:
        return "race" if _is_race(fight, line[0]) else "other"
    if _is_sacrifice(fight, line[0]):
        return "snapback" if len(line) == 3 and line[2] == line[0] else "throw_in"
    sizes, quiet_moves = _course(fight, line)
    only_ataris = not quiet_moves
    runs = line[1::2]
    if only_ataris and any(_is_staircase(runs[start : start + 4]) for start in range(len(runs))):
        return "ladder"
    if only_ataris and len(sizes) >= 2 and sizes[-1] > sizes[-2] + 1:
        return "connect_and_die"
    if _is_race(fight, line[0]):
        return "race"
    return "net" if _is_net(fight, line[0]) else "other"


def _course(fight: Fight, line: Sequence[Cell]) -> tuple[list[int], int]:
    """The group's size after each move, while it stands; and how many of the player's moves
    leave it more than one liberty.
    """
    later = list(accumulate(line, Fight.after, initial=fight))[1:]
    groups = [each.group() for each in later if each.board[each.stone]]
    return [len(stones) for stones, _ in groups], sum(len(free) > 1 for _, free in groups[::2])


def _is_sacrifice(fight: Fight, move: Cell) -> bool:
    stones, liberties = fight.after(move).group(move)
    return len(stones) == len(liberties) == 1


def _is_staircase(moves: Sequence[Cell]) -> bool:
    steps = [(b[0] - a[0], b[1] - a[1]) for a, b in pairwise(moves)]
    are_next = all(abs(down) + abs(right) == 1 for down, right in steps)
    return are_next and len(steps) == 3 and steps[0] == steps[2] != steps[1]


def _is_race(fight: Fight, move: Cell) -> bool:
    """Whether the group and a touching one of the other side, neither in atari, each live only by
    capturing the other.
    """
    stones, liberties = fight.group()
    owner = int(fight.board[fight.stone])
    # The fights as they stand once the group's owner, or its opponent, has had the first move.
    theirs = fight.after(None)
    threat = [(row, column) for row, column in theirs.read().moves]
    won, lost = fight.after(move), theirs.after(threat[0])
    kept, taken = (won, lost) if fight.defends else (lost, won)
    for rival in _beside(fight, stones, BLACK + WHITE - owner) if len(liberties) > 1 else []:
        its_stones, its_liberties = fight.group(rival)
        if len(its_stones) > 1 < len(its_liberties):
            results = [each._replace(stone=rival).read().result for each in (kept, taken)]
            if results == ["fail", "fail"]:
                return True
    return False


def _is_net(fight: Fight, move: Cell) -> bool:
    """Whether the move stands in the stones' way, off the edge, and touches no weak stones."""
    liberties = fight.group()[1]
    touched = [*_beside(fight, [move], BLACK), *_beside(fight, [move], WHITE)]
    return (
        move not in liberties
        and move in _beside(fight, liberties, EMPTY)
        and all(0 < line < size - 1 for line, size in zip(move, fight.board.shape, strict=True))
        and all(len(fight.group(stone)[1]) > 2 for stone in touched)
    )


def _level(fight: Fight, line: Sequence[Cell], failures: int, is_natural: bool) -> str:
    own_moves, quiet_moves = len(line[::2]), _course(fight, line)[1]
    # Ataris come to mind by themselves, and so does a move that settles all at once.
    points = min(quiet_moves, 4) * 1.5 + min(own_moves - quiet_moves, 6) * 0.5
    points += min(failures, 3 if own_moves > 1 else 2) + 2 * (not is_natural)
    return "easy" if points <= 4 else "medium" if points <= 6.5 else "hard"
