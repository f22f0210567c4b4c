"""Kernels for a stack of 0/1/2 matrices: every stone's liberties, and the boards as steps."""

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import numpy.typing as npt

from sgfscan.errors import InputError
from sgfscan.games.dialect import BAD_CELL, Dialect, make_dialect
from sgfscan.games.limits import MAX_BOARD_SIDE
from sgfscan.games.matrices import read_cell
from sgfscan.games.record import Array
from sgfscan.games.steps import BLACK, COLOR_SHIFT, EMPTY, ENDS_NODE, NOWHERE, ROW_SHIFT, WHITE
from sgfscan.games.symmetries import board_images
from sgfscan.kernels.compiler import inlined, kernel

# So many cells at a time stay in the processor's cache, whatever their type.
_BLOCK_CELLS = 1 << 17


def liberty_counts(
    boards: npt.ArrayLike, cells: Iterable[float] = (0, 1, 2), jobs: int | None = None
) -> npt.NDArray[np.int16]:
    """For each stone, how many liberties its group has. An empty point gets 0.

    `boards` has the shape (H, W) or (N, H, W), and so has the result. `cells` are the values for
    empty, black and white. `jobs` threads do the work, by default one for each usable core.
    Raises `InputError`, which names the first cell that has another value.
    """
    dialect, given = make_dialect(cells), _as_numbers(boards)
    if jobs is not None and jobs < 1:
        raise InputError(f"jobs: {jobs} is not 1 or more")
    stack = given if given.ndim == 3 else given[None]
    counts = np.zeros(stack.shape, np.int16)
    length = max(_BLOCK_CELLS // (stack.shape[1] * stack.shape[2]), 1)
    starts = range(0, len(stack), length)
    if jobs is None and len(starts) > 1:
        from loky import cpu_count

        jobs = cpu_count()
    jobs = max(min(jobs or 1, len(starts)), 1)

    def count_share(share: int) -> int | None:
        """Returns where its first block with a bad cell starts."""
        rows = np.zeros((4, MAX_BOARD_SIDE + 3), np.int64)
        for start in starts[share * len(starts) // jobs : (share + 1) * len(starts) // jobs]:
            empty, black, white = (stack[start : start + length] == v for v in dialect.cells)
            if not (empty | black | white).all():
                return start
            _count_liberties(_as_bits(black, white), counts[start : start + length], rows)
        return None

    with ThreadPoolExecutor(jobs) as threads:
        for start in (threads.map if jobs > 1 else map)(count_share, range(jobs)):
            if start is not None:
                _refuse(given, dialect, stack[start : start + length], start)
    return counts.reshape(given.shape)


def _as_numbers(boards: npt.ArrayLike) -> Array:
    if np.ma.is_masked(boards):
        raise InputError("boards: some cells are masked")
    try:
        array = np.asarray(boards)
    except ValueError:
        raise InputError("boards: the rows or the boards differ in size") from None
    if array.dtype.kind not in "iuf":
        raise InputError(f"boards: expected integers or floats, got {array.dtype}")
    if array.ndim not in (2, 3) or not all(1 <= n <= MAX_BOARD_SIDE for n in array.shape[-2:]):
        raise InputError(
            f"boards: the shape {array.shape} is not (H, W) or (N, H, W), "
            f"with 1 to {MAX_BOARD_SIDE} a side"
        )
    return array


def _refuse(given: Array, dialect: Dialect, block: Array, start: int) -> None:
    board, row, column = np.argwhere(dialect.as_matrices(block) == BAD_CELL)[0].tolist()
    name = "boards" + (f"[{start + board}]" if given.ndim == 3 else "") + f"[{row}][{column}]"
    try:
        read_cell(block[board, row, column], name, dialect.cells)
    except InputError as error:
        raise InputError(f"{error}; cells=(0, 1, -1) names other values") from None
    raise InputError(f"{name}: {block[board, row, column]} is none of {dialect.cells}")


def _as_bits(is_black: Array, is_white: Array) -> Array:
    """For Black and White: one bit for each cell of all the boards, in a row, with room after."""
    bits = np.zeros((2, is_black.size // 64 + 3), "<i8")
    for words, flags in zip(bits, (is_black, is_white), strict=True):
        packed = np.packbits(flags.reshape(-1), bitorder="little")
        words.view(np.uint8)[: len(packed)] = packed
    return bits


@kernel
def _count_liberties(bits: Array, counts: Array, rows: Array) -> None:
    """A board's row is a number with a bit for each column. `rows` has a blank at either end."""
    boards, height, width = counts.shape
    whole_row, group = (1 << width) - 1, rows[3]
    for board in range(boards):
        for row in range(height):
            first = (board * height + row) * width
            black = _bits_from(bits[0], first) & whole_row
            white = _bits_from(bits[1], first) & whole_row
            rows[BLACK, row + 1], rows[WHITE, row + 1] = black, white
            rows[EMPTY, row + 1] = whole_row & ~(black | white)
        for color in (BLACK, WHITE):
            stones = rows[color]
            for top in range(1, height + 1):
                while stones[top]:
                    bottom = _take_group(stones, group, top)
                    _write_count(counts[board], rows[EMPTY], group, top, bottom)


@inlined
def _bits_from(words: Array, first: int) -> int:
    word, shift = first >> 6, first & 63
    low = np.int64(np.uint64(words[word]) >> np.uint64(shift))
    return int(low | words[word + 1] << 1 << 63 - shift)


@inlined
def _take_group(stones: Array, group: Array, top: int) -> int:
    """Move the first group from `stones` to `group`, and return its last row. None lie above."""
    row = bottom = top
    found = stones[top] & -stones[top]
    while True:
        more = found
        while more:
            more = (found << 1 | found >> 1) & stones[row] & ~found
            found |= more
        stones[row] ^= found
        group[row] |= found
        # Go back up if the group turns that way, and otherwise on to the next row that it reaches.
        row -= 1
        found = stones[row] & group[row + 1]
        while not found:
            row += 1
            if row > bottom + 1:
                return bottom
            found = stones[row] & (group[row - 1] | group[row + 1])
        bottom = max(bottom, row)


@inlined
def _write_count(counts: Array, empty: Array, group: Array, top: int, bottom: int) -> None:
    """Give the group's stones its count of liberties, and clear `group`."""
    count = _bit_count(group[top] & empty[top - 1]) + _bit_count(group[bottom] & empty[bottom + 1])
    for row in range(top, bottom + 1):
        around = group[row] << 1 | group[row] >> 1 | group[row - 1] | group[row + 1]
        count += _bit_count(around & empty[row])
    for row in range(top, bottom + 1):
        left, group[row] = group[row], 0
        while left:
            counts[row - 1, _bit_count((left & -left) - 1)] = count
            left &= left - 1


@inlined
def _bit_count(bits: int) -> int:
    """The compiler makes one instruction of this loop."""
    count = 0
    while bits:
        bits &= bits - 1
        count += 1
    return count


def as_steps(matrices: Array) -> tuple[Array, Array, Array]:
    """Each board's one setup node; the same stones as `signature` hashes them; and where each
    board's steps end. In the second array, a board's last step is to be left out.
    """
    count, height, width = matrices.shape
    points = np.add.outer(np.arange(height) << ROW_SHIFT, np.arange(width)).ravel()
    images = np.stack(board_images(np.arange(height * width).reshape(height, width)))
    size = np.count_nonzero(matrices) + count
    steps, least, ends = np.empty(size + 1, "<u2"), np.empty(size + 1, "<u2"), np.empty(count, "i8")
    flat = matrices.reshape(count, -1)
    _write_steps(flat, points, images.reshape(len(images), -1), steps, least, ends)
    return steps[:size], least[:size], ends


@kernel
def _write_steps(
    boards: Array, points: Array, images: Array, steps: Array, least: Array, ends: Array
) -> None:
    end = 0
    for number in range(len(boards)):
        board, start, best = boards[number], end, 0
        for cell in range(len(points)):
            # Written in any case, and kept only for a stone, which is quicker than asking first.
            steps[end] = board[cell] << COLOR_SHIFT | points[cell]
            end += board[cell] != EMPTY
        for image in range(1, len(images)):
            if _comes_before(board, points, images[image], images[best]):
                best = image
        for color in (BLACK, WHITE):
            for cell in range(len(points)):
                least[start] = color << COLOR_SHIFT | points[cell]
                start += board[images[best, cell]] == color
        steps[end] = NOWHERE | ENDS_NODE
        end += 1
        ends[number] = end


@inlined
def _comes_before(board: Array, points: Array, one: Array, other: Array) -> bool:
    """Whether one image's sorted steps are the lesser, compared as little-endian bytes."""
    for color in (BLACK, WHITE):
        a = b = 0
        while True:
            while a < len(one) and board[one[a]] != color:
                a += 1
            while b < len(other) and board[other[b]] != color:
                b += 1
            if a == len(one):
                break
            if a != b:
                first, second = points[a], points[b]
                return bool((first & 255, first >> 8) < (second & 255, second >> 8))
            a, b = a + 1, b + 1
    return False
