"""Which games of one Dyer signature are nearly all in another."""

from collections.abc import Iterator, Sequence

import numpy as np

from sgfscan.games.record import Array
from sgfscan.games.signature import step_images
from sgfscan.games.steps import COLOR_SHIFT, COORDINATE_MASK, ENDS_NODE, IS_MOVE, ROW_SHIFT, WHITE

# In a larger crowd with one signature, comparing every pair would take quadratic time.
_COMPARED_WITH_ALL = 100
_RUN_MOVES = 4


def contained_games(
    main_lines: Sequence[bytes], height: int, width: int
) -> Iterator[tuple[int, int, int]]:
    """Each game that has nine in ten of its moves in an earlier one, however the board is turned:
    its place, the other's, and how many moves that is.

    A game is compared with the first hundred, and with the first to play each of its runs of moves.
    """
    # For each game, whether it has a move of each colour on each point, or a pass.
    played = np.zeros((len(main_lines), 2 * (height * width + 1)), bool)
    runs = []
    for place, written in enumerate(main_lines):
        as_played = _move_codes(written, height, width)[0]
        played[place, as_played] = True
        runs.append(_run_codes(as_played)[::_RUN_MOVES].copy())
    known_runs, firsts = np.unique(np.concatenate(runs), return_index=True)
    first_player = np.repeat(np.arange(len(runs)), list(map(len, runs)))[firsts]

    for place in range(1, len(main_lines)):
        images = _move_codes(main_lines[place], height, width)
        others = np.arange(min(place, _COMPARED_WITH_ALL))
        if place > _COMPARED_WITH_ALL:
            wanted = _run_codes(images).ravel()
            found = np.searchsorted(known_runs, wanted).clip(max=len(known_runs) - 1)
            sharing = first_player[found[known_runs[found] == wanted]]
            others = np.union1d(others, sharing[sharing < place])
        shared = played[others][:, images].sum(axis=2).max(axis=1)
        if (is_enough := 10 * shared >= 9 * images.shape[1]).any():
            yield place, int(others[is_enough.argmax()]), int(shared[is_enough.argmax()])


def _move_codes(main_line: bytes, height: int, width: int) -> Array:
    """For each orientation of the board, a number for each move's colour and point."""
    area = height * width + 1
    steps = np.frombuffer(main_line, "<u2") & (ENDS_NODE - 1)
    images = step_images(height, width)[steps[steps & IS_MOVE != 0]].T.astype(np.int64)
    points = (images >> ROW_SHIFT & COORDINATE_MASK) * width + (images & COORDINATE_MASK)
    return np.asarray(np.minimum(points, area - 1) + area * (images >> COLOR_SHIFT & 3 == WHITE))


def _run_codes(moves: Array) -> Array:
    """A number for the run that starts at each move. A move's code has under 15 bits."""
    runs = np.lib.stride_tricks.sliding_window_view(moves, _RUN_MOVES, axis=-1)
    return np.asarray(runs @ (1 << 15 * np.arange(_RUN_MOVES)))
