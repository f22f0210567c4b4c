"""Playing a decided fight on, until a beginner can see who has won it."""

from collections.abc import Sequence
from functools import reduce

from sgfscan.go.fights import DEEP_ALLOWANCE, Fight
from sgfscan.liberties import Cell

# None is a move elsewhere.
Moves = list[Cell | None]

FREE_LIBERTIES = 4
# A line ends at the latest after so many turns that the reader's own best play lacks.
_MOST_TURNS = 12


def after_all(fight: Fight, moves: Sequence[Cell | None]) -> Fight:
    return reduce(Fight.after, moves, fight)


def liberties_of(fight: Fight) -> int:
    """0 if the stones are lifted."""
    return len(fight.group()[1]) if fight.board[fight.stone] else 0


def until_lifted(fight: Fight) -> Moves:
    """How stones that are lost come off the board."""
    moves: Moves = []
    for _ in range(2 * _MOST_TURNS):
        if not fight.board[fight.stone]:
            break
        if fight.defends:
            step: Moves = [_resistance(fight)]
        elif capture := _capturing_move(fight):
            step = [*fight.line_from(capture)]
        else:
            break
        moves, fight = moves + step, after_all(fight, step)
    return moves


def until_free(fight: Fight) -> Moves:
    """How safe stones gain their liberties; or, if they need no more, how an approach fails."""
    moves: Moves = []
    if fight.defends and (move := _freeing_move(fight)):
        moves, fight = [move], fight.after(move)
    elif fight.defends and liberties_of(fight) < FREE_LIBERTIES:
        moves, fight = [None], fight.after(None)
    for _ in range(_MOST_TURNS):
        if liberties_of(fight) >= FREE_LIBERTIES or not (exchange := _approach(fight)):
            break
        moves, fight = moves + exchange, after_all(fight, exchange)
    if liberties_of(fight) < FREE_LIBERTIES:
        moves += _punished_approach(fight)
    return moves[:-1] if moves[-1:] == [None] else moves


def is_free(fight: Fight) -> bool:
    """Whether the stones have liberties enough, or cannot be approached without self-atari."""
    theirs = fight.after(None) if fight.defends else fight
    return liberties_of(fight) >= FREE_LIBERTIES or not _sound_approaches(theirs)


def until_ko(fight: Fight) -> Moves:
    """Best play up to the move that takes the ko, or nothing if it comes to none."""
    moves: Moves = []
    while not fight.ko_point:
        if len(moves) == _MOST_TURNS or not fight.board[fight.stone]:
            return []
        best = [(row, column) for row, column in fight.read().moves] or _legal_moves(fight)
        if not best:
            return []
        moves, fight = [*moves, best[0]], fight.after(best[0])
    return moves


def _legal_moves(fight: Fight, with_others: bool = False) -> list[Cell]:
    """Among the natural ones, or among all that the reader tries."""
    natural, others = fight.moves_to_try()
    return list(filter(fight.allows, natural + others if with_others else natural))


def _capturing_move(fight: Fight) -> Cell | None:
    if (reading := fight.read()).result == "win" and reading.moves:
        return reading.moves[0][0], reading.moves[0][1]
    verdicts = fight.judge(_legal_moves(fight, with_others=True), 1, DEEP_ALLOWANCE)
    return next((each.move for each in verdicts if each.result == "win"), None)


def _resistance(fight: Fight) -> Cell | None:
    """The lost stones' natural try that leaves them the most liberties."""
    verdicts = fight.judge(_legal_moves(fight), -1, DEEP_ALLOWANCE)
    tries = [each.move for each in verdicts if each.result == "fail"]
    return max(tries, key=lambda move: liberties_of(fight.after(move)), default=None)


def _freeing_move(fight: Fight) -> Cell | None:
    """The safe move that leaves the most liberties; or none, if to play elsewhere is as good."""
    now = liberties_of(fight)
    counts = {move: liberties_of(fight.after(move)) for move in _legal_moves(fight, True)}
    moves = sorted(counts, key=lambda move: -counts[move])
    if fight.after(None).read().result == "fail":
        moves = [move for move in moves if counts[move] > now]
    return next((each.move for each in fight.judge(moves, 1) if each.result == "win"), None)


def _sound_approaches(fight: Fight) -> list[Cell]:
    """The attacker's moves on a liberty that are no self-atari."""
    tries = filter(fight.allows, fight.group()[1])
    return [move for move in tries if len(fight.after(move).group(move)[1]) > 1]


def _approach(fight: Fight) -> Moves:
    """A sound approach, and the answer to it."""
    for move in _sound_approaches(fight):
        if not (later := fight.after(move)).board[fight.stone]:
            continue
        if answer := _freeing_move(later):
            return [move, answer]
        if later.after(None).read().result == "fail":
            return [move, None]
    return []


def _punished_approach(fight: Fight) -> Moves:
    """An approach that is a self-atari, and its capture."""
    for move in filter(fight.allows, fight.group()[1]):
        if not (later := fight.after(move)).board[fight.stone]:
            continue
        capture, *others = later.group(move)[1]
        is_safe = not others and later.judge([capture])[0].result == "win"
        if is_safe and is_free(later.after(capture)):
            return [move, capture]
    return []
