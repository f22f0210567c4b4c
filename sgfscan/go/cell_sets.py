"""Sets of a board's cells, as bitsets. They give their cells in row-major order without sorting."""

from typing import Annotated

import numpy as np

from sgfscan.games.limits import MAX_BOARD_SIDE
from sgfscan.games.record import Array
from sgfscan.kernels.compiler import compiled
from sgfscan.kernels.structs import Int64, Struct

# A board with a wall around it.
CELLS = (MAX_BOARD_SIDE + 2) ** 2
# A word holds 64 cells. Beside an unsigned number, Numba would turn a plain 1 into a float.
_ONE = np.uint64(1)


class CellSet(Struct):
    """It is empty when all its fields are 0."""

    count: Int64  # How many cells it has.
    used_words: Annotated[np.uint64, np.uint64]  # A bit for each word that is not 0.
    words: Annotated[Array, np.uint64, CELLS // 64 + 1]  # A bit for each cell.


@compiled
def add(cells: CellSet, cell: int) -> None:
    word = np.uint64(cell >> 6)
    before = cells.words[word]
    cells.words[word] = after = before | _ONE << np.uint64(cell & 63)
    cells.count += after != before
    cells.used_words |= _ONE << word


@compiled
def discard(cells: CellSet, cell: int) -> None:
    word = np.uint64(cell >> 6)
    before = cells.words[word]
    cells.words[word] = after = before & ~(_ONE << np.uint64(cell & 63))
    cells.count -= after != before
    cells.used_words &= ~(np.uint64(not after) << word)


@compiled
def empty(cells: CellSet) -> None:
    while cells.used_words:
        cells.words[_lowest_bit(cells.used_words)] = 0
        cells.used_words &= cells.used_words - _ONE
    cells.count = 0


@compiled
def first(cells: CellSet) -> int:
    """The set must not be empty."""
    word = _lowest_bit(cells.used_words)
    return 64 * word + _lowest_bit(cells.words[word])


@compiled
def pop_first(cells: CellSet) -> int:
    cell = first(cells)
    discard(cells, cell)
    return cell


@compiled
def list_cells(cells: CellSet, names: Array, found: Array, start: int) -> int:
    """Write each cell's entry of `names` into `found`, and return where they end."""
    words_left, word, bits = cells.used_words, 0, np.uint64(0)
    for index in range(start, start + cells.count):
        if not bits:
            word = _lowest_bit(words_left)
            words_left &= words_left - _ONE
            bits = cells.words[word]
        found[index] = names[64 * word + _lowest_bit(bits)]
        bits &= bits - _ONE
    return start + cells.count


@compiled
def _lowest_bit(bits: np.uint64) -> int:
    """The compiler makes one instruction of this loop."""
    below, count = ~bits & bits - _ONE, 0
    while below:
        below &= below - _ONE
        count += 1
    return count
