"""Dyer's signature, which near copies of a game share."""

from string import ascii_letters

import numpy as np
import pyarrow as pa

from sgfscan.games.record import Array
from sgfscan.games.signature import step_images
from sgfscan.games.steps import COORDINATE_MASK, IS_MOVE, POINT_MASK, ROW_SHIFT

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
