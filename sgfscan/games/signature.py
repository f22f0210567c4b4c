"""A hash of a game's size, setup and main line that turning or mirroring the board leaves alone."""

import hashlib
import re
from functools import lru_cache

import numpy as np
import numpy.typing as npt

from sgfscan.games.record import Record
from sgfscan.games.steps import (
    BLANK_NODE,
    COLOR_SHIFT,
    ENDS_NODE,
    IS_MOVE,
    NOWHERE,
    POINT_MASK,
    ROW_SHIFT,
)
from sgfscan.games.symmetries import board_images

Steps = npt.NDArray[np.uint16]
SIGNATURE_BYTES = 16

# By a step's high byte: `m` for a move, `-` for a node that is no position, and `s` for setup.
_KINDS = bytes(
    ord("m" if byte << 8 & IS_MOVE else "-" if byte == BLANK_NODE >> 8 else "s")
    for byte in range(256)
)
_RUNS = re.compile(rb"(m+)|s[s-]*")


def signature(record: Record) -> str:
    """A hash that is the same for a game and for its turned or mirrored copies."""
    size = record.height, record.width
    steps = record.tree.steps[: record.tree.main_line_steps]
    written = steps.astype("<u2", copy=False).tobytes()
    runs = []
    for run in _RUNS.finditer(written[1::2].translate(_KINDS)):
        start, end = run.span()
        if run[1]:
            # Wrapping drops `ENDS_NODE`, the top bit.
            runs.append(step_images(*size).take(steps[start:end], axis=0, mode="wrap"))
        else:
            runs.append(_setup_images(written[2 * start : 2 * end], size, on_empty_board=not runs))
    least = b""
    if runs:
        images = runs[0] if len(runs) == 1 else np.concatenate(runs, dtype="<u2")
        least = min(map(np.ndarray.tobytes, images.T.copy()))
    return hashlib.blake2b(bytes(size) + least, digest_size=SIGNATURE_BYTES).hexdigest()


@lru_cache(maxsize=32)
def _setup_images(setup: bytes, size: tuple[int, int], on_empty_board: bool) -> Steps:
    """Only the net effect counts, not the points' order. Cached, since handicaps recur."""
    steps = (np.frombuffer(setup, "<u2") & (ENDS_NODE - 1)).tolist()
    last = {step & POINT_MASK: step for step in steps}
    last.pop(NOWHERE, None)
    kept = [step for step in last.values() if step >> COLOR_SHIFT or not on_empty_board]
    return np.sort(step_images(*size)[kept], axis=0)


@lru_cache(maxsize=16)
def step_images(height: int, width: int) -> Steps:
    """For every step, its image under each of the board's symmetries."""
    points = np.add.outer(np.arange(height) << ROW_SHIFT, np.arange(width))
    images = board_images(points)
    steps = np.arange(ENDS_NODE)
    # What is not a point of the board stays as it is.
    moved = np.repeat(np.arange(POINT_MASK + 1)[:, None], len(images), axis=1)
    moved[points] = np.stack(images, axis=-1)
    table: Steps = ((steps & ~POINT_MASK)[:, None] | moved[steps & POINT_MASK]).astype("<u2")
    return table
