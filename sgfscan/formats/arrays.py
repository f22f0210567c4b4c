"""Boards in NumPy's `.npy` and `.npz`. They are read a block at a time, and never unpickled."""

import io
import itertools
import math
import re
import tempfile
import zipfile
import zlib
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from tokenize import TokenError
from typing import IO, Any, NamedTuple

import numpy as np

from sgfscan.formats.boards import (
    BOARD,
    HUGE_BOARD_CELLS,
    PLANES_HINT,
    Block,
    as_block,
    as_pieces,
    board_field,
    huge_board,
    looks_like_board,
    passed_over,
    read_board,
    side_of_flat_board,
)
from sgfscan.formats.format import Format, Item
from sgfscan.formats.seekable import seekable
from sgfscan.games.dialect import OUR_OWN, Dialect
from sgfscan.games.limits import MAX_BOARD_SIDE
from sgfscan.games.options import Options
from sgfscan.games.problems import Problem, UnusableRecord, excerpt
from sgfscan.games.record import Array
from sgfscan.sources.streams import ChunkReader, read_chunks
from sgfscan.sources.unpacker import Source

Shape = tuple[int, ...]

# A zip whose first member is an array.
_NPZ_START = re.compile(rb"PK\x03\x04.{26}[^\0/]{1,200}\.npy", re.DOTALL)
# zipfile raises RuntimeError for a member that is encrypted or packed in an unknown way.
_ZIP_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, UnicodeDecodeError)
_MOST_FIELD_BYTES = 4096
_MOST_ARRAYS_OPEN = 64
_BLOCK_CELLS, _BLOCK_BOARDS = 1 << 19, 4096
_NAMED_AS_BOARDS = re.compile(r"board|position|state|stone", re.I)
_NAMED_AS_LABELS = re.compile(
    r"mask|label|target|policy|legal|owner|territor|libert|move|^y[_.]", re.I
)


def stack_shape(shape: Shape, dtype: np.dtype[Any], dialect: Dialect) -> tuple[int, Shape]:
    """How many boards an array holds, and the shape of one."""
    if dtype.kind not in "biuf":
        raise UnusableRecord("bad_board", f"not an array of numbers: its type is {dtype}")
    if dialect.channels and len(shape) in (3, 4):
        if math.prod(shape[-3:]) > 10 * HUGE_BOARD_CELLS:
            raise UnusableRecord(*huge_board(f"the shape {shape}")[:2])
        return math.prod(shape[:-3]), shape[-3:]
    sides = shape
    if len(shape) == 4 and 1 in (shape[1], shape[3]):  # One channel, as neural networks take it.
        sides = (shape[0], *(shape[2:] if shape[1] == 1 else shape[1:3]))
    elif _starts_with_a_square(shape) and shape[2] == 1:
        sides = shape[:2]
    is_square = len(sides) == 2 and sides[0] == sides[1]
    if len(sides) in (1, 2) and side_of_flat_board(sides[-1]) and not is_square:
        return math.prod(sides[:-1]), sides[-1:]
    if len(sides) in (2, 3) and all(1 <= side <= MAX_BOARD_SIDE for side in sides[-2:]):
        return math.prod(sides[:-2]), sides[-2:]
    if math.prod(sides[-2:]) > HUGE_BOARD_CELLS:
        raise UnusableRecord(*huge_board(f"the shape {shape}")[:2])
    message = f"shape {shape} is no board or stack of boards up to {MAX_BOARD_SIDE} a side"
    raise UnusableRecord("bad_board", message + (f"; {PLANES_HINT}" if len(shape) == 4 else ""))


def _starts_with_a_square(shape: Shape) -> bool:
    """Whether a shape such as (19, 19, 3) looks like a board with something at each point."""
    return len(shape) == 3 and 9 <= shape[0] == shape[1] != shape[2]


def _why_no_boards(shape: Shape, first: Array, dialect: Dialect) -> Problem | None:
    """Refuses a stack that starts with these boards, if it is more likely planes or masks."""
    if dialect.channels or len(shape) < 3:
        return None
    if _starts_with_a_square(shape) and shape[2] > 1:
        why = f"shape {shape} has its channels last, and a stack of boards is (N, H, W)"
    elif len(first) > 1 and dialect.cells == OUR_OWN.cells and _has_only_black(first):
        why = (
            f"shape {shape} holds only 0 and 1, as planes and masks do (if these are boards with "
            "black stones alone, --cells 0,1,-1 reads them)"
        )
    else:
        return None
    return Problem("bad_board", f"{why}; {PLANES_HINT}")


def _has_only_black(boards: Array) -> bool:
    return bool(boards.any() and np.isin(boards, (0, 1)).all())


class _Refused(NamedTuple):
    """An array that is not read, and what its start would have given."""

    problem: Problem
    start: Block


class _Array:
    """An array of which only the header has been read."""

    def __init__(self, file: IO[bytes] | io.RawIOBase) -> None:
        npy: Any = np.lib.format
        try:
            is_first_version = npy.read_magic(file) == (1, 0)
            read = npy.read_array_header_1_0 if is_first_version else npy.read_array_header_2_0
            header = read(file)
        except (ValueError, SyntaxError, TokenError) as error:
            raise UnusableRecord("bad_board", f"not a NumPy array ({error})") from None
        self.shape: Shape = header[0]
        self.dtype: np.dtype[Any] = header[2]
        self._file, self._is_column_major = file, header[1]

    def blocks(self, dialect: Dialect) -> Iterator[Block | _Refused]:
        for number, run in enumerate(self.runs(*stack_shape(self.shape, self.dtype, dialect))):
            block = as_block([(np.arange(len(run)), run)], dialect)
            if number == 0 and (problem := _why_no_boards(self.shape, run, dialect)):
                yield _Refused(problem, block)
                return
            yield block

    def runs(self, count: int, shape: Shape) -> Iterator[Array]:
        """The array as `count` items of this shape, some at a time."""
        size = math.prod(shape) * self.dtype.itemsize
        length = min(_BLOCK_CELLS // max(math.prod(shape), 1) + 1, _BLOCK_BOARDS)
        if self._is_column_major and count > 0:
            # Each item is spread over the whole file.
            with tempfile.TemporaryFile() as copy:
                copy.writelines(read_chunks(self._file.read))
                if copy.tell() < count * size:
                    raise _cut_short(0, count)
                # The system deletes the copy once the mapping is gone too.
                whole = np.memmap(copy, self.dtype, "r", shape=(count, *shape), order="F")
            yield from (np.array(whole[at : at + length]) for at in range(0, count, length))
            return
        for done in range(0, count, length):
            wanted = min(length, count - done)
            content = self._file.read(wanted * size) or b""
            found = len(content) // size if size else 0
            if found:
                run = np.frombuffer(content, self.dtype, found * math.prod(shape))
                yield run.reshape(found, *shape)
            if found < wanted:
                self._file.read(1)  # If the stream failed, this raises the cause.
                raise _cut_short(done + found, count)


def _cut_short(done: int, count: int) -> UnusableRecord:
    return UnusableRecord("unreadable", f"the array is cut short after {done} of {count} boards")


def _cut(
    format: str,
    read: Callable[[Source, Dialect], Iterator[Block | _Refused | Problem]],
    source: Source,
    options: Options,
) -> Iterator[Item]:
    """An array that the user did not name is read only if it starts with a likely board."""
    blocks = read(source, options.dialect)
    if not source.named:
        try:
            first = next(blocks, None)
        except UnusableRecord:
            first = None
        start = first.start if isinstance(first, _Refused) else first
        if not isinstance(start, Block) or not _starts_with_a_board(start, options.dialect):
            yield passed_over(source)
            return
        blocks = itertools.chain([first or start], blocks)
    yield from as_pieces(
        source, format, (b.problem if isinstance(b, _Refused) else b for b in blocks)
    )


def _starts_with_a_board(block: Block, dialect: Dialect) -> bool:
    cells = block.others.get(0)
    if cells is None:
        return looks_like_board(block.stacks[0][1][0].tolist())
    is_matrix = cells.dtype != bool and cells.ndim < 3
    return is_matrix and looks_like_board(dialect.as_matrices(np.atleast_2d(cells)).tolist())


def _npy_blocks(source: Source, dialect: Dialect) -> Iterator[Block | _Refused]:
    yield from _Array(ChunkReader(source.chunks)).blocks(dialect)


def _npz_blocks(source: Source, dialect: Dialect) -> Iterator[Block | _Refused | Problem]:
    with seekable(source, ".npz", *_ZIP_DAMAGE) as content, zipfile.ZipFile(content) as archive:
        headers = {}
        for member in archive.namelist():
            with archive.open(member) as file:
                headers[member] = _Array(file)
        stacks = _stacks(headers, dialect)
        others = [member for member in headers if member not in stacks]
        doubtful = _may_be_labels({member: headers[member].shape for member in stacks})
        for member in sorted(stacks, key=doubtful.__contains__):
            name = member.removesuffix(".npy")
            try:
                count, _ = stack_shape(headers[member].shape, headers[member].dtype, dialect)
            except UnusableRecord as error:
                yield error.problem._replace(message=f"{excerpt(member)}: {error}")
                continue
            with ExitStack() as files:
                fields, problems = _fields(archive, others, count, files)
                if len(stacks) > 1:
                    fields["array"] = itertools.repeat(name)
                for block in _Array(files.enter_context(archive.open(member))).blocks(dialect):
                    if member in doubtful:
                        start = block.start if isinstance(block, _Refused) else block
                        yield _Refused(_one_of_several(name), start)
                        break
                    if isinstance(block, _Refused):
                        yield block
                        break
                    values = {n: list(itertools.islice(v, block.length)) for n, v in fields.items()}
                    yield block._replace(fields=values, problems=problems)


def _one_of_several(name: str) -> Problem:
    message = (
        f"the array {excerpt(name)} may be masks or labels of another; --field goBoard=NAME reads "
        "the array of that name as boards"
    )
    return Problem("bad_board", message)


def _stacks(arrays: dict[str, _Array], dialect: Dialect) -> list[str]:
    """The members that hold boards: the `goBoard`, or else all that are not labels of a stack."""
    if name := board_field((member.removesuffix(".npy") for member in arrays), dialect):
        return [member for member in arrays if member.removesuffix(".npy") == name]
    if wanted := dict(dialect.fields).get(BOARD):
        raise UnusableRecord("bad_board", f"it has no array called {excerpt(wanted)}; skipped")
    axes = (3, 4) if dialect.channels else (3,)
    lengths = {array.shape[0] for array in arrays.values() if len(array.shape) in axes}

    def holds_boards(shape: Shape) -> bool:
        if len(shape) == 2:
            return shape[0] == shape[1] or shape[0] not in lengths
        return len(shape) > 2

    return [member for member, array in arrays.items() if holds_boards(array.shape)] or [*arrays]


def _may_be_labels(shapes: dict[str, Shape]) -> set[str]:
    """The arrays that are named like labels, or that have as many items as another has boards."""
    counts = {name: 1 if len(s) < 3 and len(set(s)) < 2 else s[0] for name, s in shapes.items()}
    labels = {name for name in shapes if _NAMED_AS_LABELS.search(name) and len(shapes) > 1}
    boards = {name for name in shapes.keys() - labels if _NAMED_AS_BOARDS.search(name)}
    times = Counter(count for name, count in counts.items() if name not in labels)
    # Single boards under names that say nothing are how NumPy saves a list of them.
    shared = {name for name, n in counts.items() if times[n] > 1 and (n > 1 or boards)}
    return labels | (shared - boards)


def _fields(
    archive: zipfile.ZipFile, members: list[str], count: int, files: ExitStack
) -> tuple[dict[str, Iterator[Any]], tuple[Problem, ...]]:
    """The values of the arrays that have one for each board, or one for all."""
    fields: dict[str, Iterator[Any]] = {}
    left_out = members[_MOST_ARRAYS_OPEN:]
    for member in members[:_MOST_ARRAYS_OPEN]:
        array = _Array(files.enter_context(archive.open(member)))
        name, is_per_board = member.removesuffix(".npy"), array.shape[:1] == (count,)
        shape = array.shape[1:] if is_per_board else array.shape
        size = math.prod(shape) * array.dtype.itemsize
        if array.dtype.hasobject or not 0 < size <= _MOST_FIELD_BYTES:
            left_out.append(member)
            continue
        runs = array.runs(count if is_per_board else 1, shape)
        values = (run.astype(str) if run.dtype.kind == "S" else run for run in runs)
        plain = itertools.chain.from_iterable(run.tolist() for run in values)
        fields[name] = plain if is_per_board else itertools.cycle(plain)
    message = f"{excerpt(', '.join(left_out))} was left out: it is pickled, empty or too large"
    return fields, (Problem("bad_game_info", message),) if left_out else ()


NPY = Format(
    "npy",
    lambda head: head.startswith(b"\x93NUMPY"),
    partial(_cut, "npy", _npy_blocks),
    read_board,
    shared_extensions=(".npy",),
)
NPZ = Format(
    "npz",
    lambda head: _NPZ_START.match(head) is not None,
    partial(_cut, "npz", _npz_blocks),
    read_board,
    shared_extensions=(".npz",),
)
