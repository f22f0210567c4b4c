"""The handicap positions that the chosen games start from."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from sgfscan.games.kept import steps_of
from sgfscan.games.steps import (
    BLACK,
    COLOR_SHIFT,
    COORDINATE_MASK,
    IS_MOVE,
    NOWHERE,
    POINT_MASK,
    ROW_SHIFT,
    WHITE,
)
from sgfscan.games.symmetries import board_images
from sgfscan.liberties import Cell
from sgfscan.questions.corpus import Corpus
from sgfscan.questions.kept_games import chosen_games

_STONE_COUNTS = range(2, 10)


class Start(NamedTuple):
    stones: list[Cell]
    games: int


def handicap_starts(corpus: Corpus, size: tuple[int, int]) -> list[Start]:
    """For each number of black stones before White's first move, their commonest placement."""
    counts: Counter[bytes] = Counter()
    # Each placement as most games have it, by the least of its mirror images.
    placements: dict[bytes, list[Cell]] = {}
    for written, games in _setups(corpus, size).most_common():
        board = np.zeros(size, np.int8)
        for step in np.frombuffer(written, np.uint16).tolist():
            if step & POINT_MASK != NOWHERE:
                cell = step >> ROW_SHIFT & COORDINATE_MASK, step & COORDINATE_MASK
                board[cell] = step >> COLOR_SHIFT & 3
        stones = [(row, column) for row, column in np.argwhere(board == BLACK).tolist()]
        if len(stones) in _STONE_COUNTS and WHITE not in board:
            key = min(image.tobytes() for image in board_images(board))
            placements.setdefault(key, stones)
            counts[key] += games
    commonest: dict[int, Start] = {}
    for key, games in counts.most_common():
        commonest.setdefault(len(placements[key]), Start(placements[key], games))
    return [commonest[count] for count in sorted(commonest)]


def _setups(corpus: Corpus, size: tuple[int, int]) -> Counter[bytes]:
    """The steps before the first move, of the games of this size in which White plays it."""
    setups: Counter[bytes] = Counter()
    for report in corpus.reports_of_type:
        for games in chosen_games(corpus, report, ["height", "width", "steps"]):
            steps, starts = steps_of(games)
            moves = np.append(np.flatnonzero(steps & IS_MOVE), len(steps))
            firsts = moves[np.searchsorted(moves, starts[:-1])]
            fits = (games["height"].to_numpy() == size[0]) & (games["width"].to_numpy() == size[1])
            rows = np.flatnonzero(fits & (firsts < starts[1:]))
            rows = rows[steps[firsts[rows]] >> COLOR_SHIFT & 3 == WHITE]
            setups.update(steps[starts[row] : firsts[row]].tobytes() for row in rows)
    return setups
