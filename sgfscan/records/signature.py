"""A hash of a game's size, setup and main line that turning or mirroring the board leaves alone."""

import hashlib
from functools import lru_cache
from itertools import pairwise

import numpy as np
import numpy.typing as npt

from sgfscan.records.record import Record
from sgfscan.steps import (
    BLANK_NODE,
    COLOR_SHIFT,
    COORDINATE_MASK,
    ENDS_NODE,
    IS_MOVE,
    NOWHERE,
    POINT_MASK,
    ROW_SHIFT,
)

Steps = npt.NDArray[np.uint16]


def signature(record: Record) -> str:
    steps = record.tree.steps[: record.tree.main_line_steps]
    steps = steps[steps != BLANK_NODE] & (ENDS_NODE - 1)
    images = _symmetries(record.height, record.width)
    if len(steps) and steps.min() < IS_MOVE:
        turned = np.concatenate([_turned(run, images) for run in _runs(steps)], axis=1)
    else:
        turned = images[steps].T
    written = turned.astype("<u2").tobytes()
    length = len(written) // len(turned)
    least = min(written[index * length : (index + 1) * length] for index in range(len(turned)))
    return hashlib.blake2b(bytes([record.height, record.width]) + least, digest_size=16).hexdigest()


def _runs(steps: Steps) -> list[Steps]:
    """Split into runs of moves and runs of setup, the latter reduced to their net effect."""
    is_move = steps >= IS_MOVE
    edges = [0, *(np.flatnonzero(is_move[1:] != is_move[:-1]) + 1).tolist(), len(steps)]
    runs = [steps[start:end] for start, end in pairwise(edges)]
    for index, run in enumerate(runs):
        if run[0] < IS_MOVE:
            last = {step & POINT_MASK: step for step in run.tolist()}
            last.pop(NOWHERE, None)
            # Erasing does nothing on the empty board.
            kept = [step for step in last.values() if index or step >> COLOR_SHIFT]
            runs[index] = np.array(kept, np.uint16)
    return runs


def _turned(run: Steps, images: Steps) -> Steps:
    turned = images[run].T
    # The order in which setup lists its points means nothing.
    return np.sort(turned) if len(run) and run[0] < IS_MOVE else turned


@lru_cache(maxsize=16)
def _symmetries(height: int, width: int) -> Steps:
    """For every step, its image under each of the board's symmetries."""
    steps = np.arange(ENDS_NODE)
    row, column = steps >> ROW_SHIFT & COORDINATE_MASK, steps & COORDINATE_MASK
    mirrored = [(r, c) for r in (row, height - 1 - row) for c in (column, width - 1 - column)]
    if height == width:
        mirrored += [(c, r) for r, c in mirrored]
    on_board = (row < height) & (column < width)
    images = [
        np.where(on_board, steps & ~POINT_MASK | r << ROW_SHIFT | c, steps) for r, c in mirrored
    ]
    return np.stack(images, axis=1).astype(np.uint16)
