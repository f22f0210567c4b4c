"""What tells that two records are of one game, though they differ: Dyer's signature, and the
moves that they share.
"""

from collections.abc import Iterable, Iterator
from string import ascii_letters

import numpy as np
import pyarrow as pa

from sgfscan.games.record import Array, step_images
from sgfscan.games.steps import (
    COLOR_SHIFT,
    COORDINATE_MASK,
    ENDS_NODE,
    IS_MOVE,
    POINT_MASK,
    ROW_SHIFT,
    WHITE,
)

_DYER_MOVES = np.array([20, 40, 60, 31, 51, 71])
# By coordinate. A pass has the last one.
_LETTERS = np.frombuffer(ascii_letters.ljust(COORDINATE_MASK + 1, ".").encode(), np.uint8)


def dyer_signatures(
    all_steps: Array, first_steps: Array, move_counts: Array, heights: Array, widths: Array
) -> pa.Array:
    """Six points in SGF's letters, in the orientation that sorts first; null for a short game.

    For each game, the other arrays give its start in `all_steps`, its main line's moves, and size.
    """
    is_long = move_counts >= _DYER_MOVES.max()
    signatures = np.zeros(len(is_long), f"S{2 * len(_DYER_MOVES)}")
    moves = np.flatnonzero(all_steps & IS_MOVE) if is_long.any() else np.zeros(0, int)
    for height, width in set(zip(heights[is_long].tolist(), widths[is_long].tolist(), strict=True)):
        chosen = is_long & (heights == height) & (widths == width)
        firsts = np.searchsorted(moves, first_steps[chosen])
        steps = all_steps[moves[firsts[:, None] + _DYER_MOVES - 1]]
        images = step_images(height, width)[steps & POINT_MASK].transpose(0, 2, 1)
        letters = _LETTERS[np.stack([images & COORDINATE_MASK, images >> ROW_SHIFT], axis=-1)]
        words = np.frombuffer(letters.tobytes(), signatures.dtype).reshape(len(steps), -1)
        signatures[chosen] = np.sort(words, axis=1)[:, 0]
    return pa.array(signatures, mask=~is_long).cast(pa.string())


def contained_games(
    main_lines: Iterable[bytes], height: int, width: int
) -> Iterator[tuple[int, int, int]]:
    """Each game that has nine in ten of its moves in an earlier one, however the board is turned:
    its place, the other's, and how many moves that is.
    """
    area = height * width + 1
    # For each game so far, whether it has a move of each colour on each point, or a pass.
    played = np.zeros((1, 2 * area), bool)
    for place, written in enumerate(main_lines):
        steps = np.frombuffer(written, "<u2") & (ENDS_NODE - 1)
        images = step_images(height, width)[steps[steps & IS_MOVE != 0]].T.astype(int)
        points = (images >> ROW_SHIFT & COORDINATE_MASK) * width + (images & COORDINATE_MASK)
        moves = np.minimum(points, area - 1) + area * (images >> COLOR_SHIFT & 3 == WHITE)
        if place:
            shared = np.max([played[:place, image].sum(axis=1) for image in moves], axis=0)
            if (is_enough := 10 * shared >= 9 * moves.shape[1]).any():
                yield place, int(is_enough.argmax()), int(shared[is_enough.argmax()])
        if place == len(played):
            played = np.concatenate([played, np.zeros_like(played)])
        played[place, moves[0]] = True
