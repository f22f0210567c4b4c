"""Boards in NumPy's `.npy` and `.npz`. They are read one at a time, and never unpickled."""

import io
import itertools
import json
import math
import re
import tempfile
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from tokenize import TokenError
from typing import IO, Any

import numpy as np

from sgfscan.errors import InputError
from sgfscan.formats.boards import (
    HUGE_BOARD_CELLS,
    StoredBoard,
    as_pieces,
    board_field,
    huge_board,
    looks_like_board,
    passed_over,
    read_board,
    seekable,
    side_of_flat_board,
)
from sgfscan.formats.format import Format, Item
from sgfscan.games.limits import MAX_BOARD_SIDE
from sgfscan.games.problems import Problem, UnusableRecord, excerpt
from sgfscan.sources.streams import ChunkReader, read_chunks
from sgfscan.sources.unpacker import Source

Shape = tuple[int, ...]

# A zip whose first member is an array.
_NPZ_START = re.compile(rb"PK\x03\x04.{26}[^\0/]{1,200}\.npy", re.DOTALL)
# zipfile raises RuntimeError for a member that is encrypted or packed in an unknown way.
_ZIP_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, UnicodeDecodeError)
_MOST_FIELD_BYTES = 4096
_MOST_ARRAYS_OPEN = 64


def stack_shape(shape: Shape, dtype: np.dtype[Any]) -> tuple[int, Shape]:
    """How many boards an array holds, and the shape of one."""
    if dtype.kind not in "biuf":
        raise UnusableRecord("bad_board", f"not an array of numbers: its type is {dtype}")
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
    raise UnusableRecord("bad_board", message)


def _starts_with_a_square(shape: Shape) -> bool:
    """Whether a shape such as (19, 19, 3) looks like a board with something at each point."""
    return len(shape) == 3 and 9 <= shape[0] == shape[1] != shape[2]


def _doubts(shape: Shape) -> tuple[Problem, ...]:
    if not _starts_with_a_square(shape) or shape[2] == 1:
        return ()
    message = (
        f"shape {shape} was read as {shape[0]} boards of {shape[2]}x{shape[1]}, but its last axis "
        "may hold channels or count the boards; a stack is (boards, height, width)"
    )
    return (Problem("uncertain", message),)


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

    def boards(self) -> Iterator[Any]:
        count, shape = stack_shape(self.shape, self.dtype)
        return self.items(count, shape)

    def items(self, count: int, shape: Shape) -> Iterator[Any]:
        size = math.prod(shape) * self.dtype.itemsize
        if self._is_column_major and count > 0:
            # Each item is spread over the whole file.
            with tempfile.TemporaryFile() as copy:
                copy.writelines(read_chunks(self._file.read))
                if copy.tell() < count * size:
                    raise _cut_short(0, count)
                # The system deletes the copy once the mapping is gone too.
                whole = np.memmap(copy, self.dtype, "r", shape=(count, *shape), order="F")
            yield from (np.array(item) for item in whole)
            return
        for done in range(count):
            content = self._file.read(size) or b""
            if len(content) < size:
                self._file.read(1)  # If the stream failed, this raises the cause.
                raise _cut_short(done, count)
            yield np.frombuffer(content, self.dtype).reshape(shape)


def _cut_short(done: int, count: int) -> UnusableRecord:
    return UnusableRecord("unreadable", f"the array is cut short after {done} of {count} boards")


def _cut(source: Source, format: str, boards: Iterator[StoredBoard | Problem]) -> Iterator[Item]:
    """An array that the user did not name is read only if it starts with a likely board."""
    if not source.named:
        try:
            first = next(boards, None)
        except UnusableRecord:
            first = None
        if not isinstance(first, StoredBoard) or not _is_likely_board(first.cells):
            yield passed_over(source)
            return
        boards = itertools.chain([first], boards)
    yield from as_pieces(source, format, boards)


def _is_likely_board(cells: Any) -> bool:
    return cells.dtype != bool and looks_like_board(np.atleast_2d(cells).tolist())


def _npy_boards(source: Source) -> Iterator[StoredBoard]:
    array = _Array(ChunkReader(source.chunks))
    yield from (StoredBoard(cells, {}, _doubts(array.shape)) for cells in array.boards())


def _npz_boards(source: Source) -> Iterator[StoredBoard | Problem]:
    with seekable(source, ".npz", *_ZIP_DAMAGE) as content, zipfile.ZipFile(content) as archive:
        headers = {}
        for member in archive.namelist():
            with archive.open(member) as file:
                headers[member] = _Array(file)
        stacks = _stacks(headers)
        others = [member for member in headers if member not in stacks]
        for member in stacks:
            try:
                count, _ = stack_shape(headers[member].shape, headers[member].dtype)
            except UnusableRecord as error:
                yield error.problem._replace(message=f"{excerpt(member)}: {error}")
                continue
            with ExitStack() as files:
                fields, problems = _fields(archive, others, count, files)
                problems += _doubts(headers[member].shape)
                if len(stacks) > 1:
                    fields["array"] = itertools.repeat(member.removesuffix(".npy"))
                for cells in _Array(files.enter_context(archive.open(member))).boards():
                    values = {name: next(column) for name, column in fields.items()}
                    yield StoredBoard(cells, values, problems)


def _stacks(arrays: dict[str, _Array]) -> list[str]:
    """The members that hold boards: the `goBoard`, or else all that are not labels of a stack."""
    if name := board_field(member.removesuffix(".npy") for member in arrays):
        return [member for member in arrays if member.removesuffix(".npy") == name]
    lengths = {array.shape[0] for array in arrays.values() if len(array.shape) == 3}

    def holds_boards(shape: Shape) -> bool:
        if len(shape) == 2:
            return shape[0] == shape[1] or shape[0] not in lengths
        return len(shape) > 2

    return [member for member, array in arrays.items() if holds_boards(array.shape)] or [*arrays]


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
        items = array.items(count if is_per_board else 1, shape)
        values = (item.astype(str) if item.dtype.kind == "S" else item for item in items)
        plain = (value.tolist() for value in values)
        fields[name] = plain if is_per_board else itertools.cycle(plain)
    message = f"{excerpt(', '.join(left_out))} was left out: it is pickled, empty or too large"
    return fields, (Problem("bad_game_info", message),) if left_out else ()


NPY = Format(
    "npy",
    lambda head: head.startswith(b"\x93NUMPY"),
    lambda source, _: _cut(source, "npy", _npy_boards(source)),
    read_board,
    shared_extensions=(".npy",),
)
NPZ = Format(
    "npz",
    lambda head: _NPZ_START.match(head) is not None,
    lambda source, _: _cut(source, "npz", _npz_boards(source)),
    read_board,
    shared_extensions=(".npz",),
)


# Boards that a program holds, as the content of a file, so that a scan reads them like any.


def as_file(boards: Any) -> tuple[str, bytes]:
    """An extension and a file's content for an array, a DataFrame, a matrix or a list of boards.

    It raises `InputError` if this cannot be boards. A bad cell is left for the scan to report.
    """
    try:
        if hasattr(boards, "columns"):
            return _from_frame(boards)
        if isinstance(boards, Mapping):
            return _as_json_lines([boards])
        if isinstance(boards, list | tuple):
            return _from_list(boards)
        if hasattr(boards, "__array__"):
            return _from_array(boards)
    except UnusableRecord as error:
        cause = str(error).removesuffix("; skipped")
        raise InputError(f"the input cannot be read as boards: {cause}") from None
    raise InputError(f"a {type(boards).__name__} cannot be read as boards")


def _from_frame(frame: Any) -> tuple[str, bytes]:
    if not hasattr(frame, "iloc"):  # A table of Arrow or Polars.
        frame = frame.to_pandas()
    if board_field(frame.columns) is None:
        if not all(dtype.kind in "iuf" for dtype in frame.infer_objects().dtypes):
            message = "the DataFrame has no goBoard or go_board column, and is no grid of numbers"
            raise UnusableRecord("bad_board", message)
        return _from_array(frame.to_numpy(float, na_value=np.nan))
    if all(name is not None and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index()
    if not frame.columns.is_unique:
        raise UnusableRecord("bad_board", "the DataFrame has two columns of one name")
    names = list(map(str, frame.columns))
    rows = frame.itertuples(index=False, name=None)
    return _as_json_lines([dict(zip(names, row, strict=True)) for row in rows])


def _from_array(given: Any) -> tuple[str, bytes]:
    array = np.asarray(given)
    if array.dtype.hasobject or np.ma.is_masked(given):
        return _from_list(list(given) if array.ndim else [])
    if stack_shape(array.shape, array.dtype)[0] == 0:
        raise UnusableRecord("no_game", "it is empty")
    content = io.BytesIO()
    np.save(content, np.ascontiguousarray(array))
    return ".npy", content.getvalue()


def _from_list(items: list[Any] | tuple[Any, ...]) -> tuple[str, bytes]:
    def is_row(item: Any) -> bool:
        return _is_list(item) and not any(map(_is_list, item)) and not side_of_flat_board(len(item))

    if not any(_is_list(item) or isinstance(item, Mapping) for item in items):
        if not side_of_flat_board(len(items)):
            raise UnusableRecord("bad_board", "the list holds neither rows nor boards")
        return _as_json_lines([items])
    return _as_json_lines([items] if is_row(items[0]) else list(items))


def _is_list(value: object) -> bool:
    return isinstance(value, list | tuple) or getattr(value, "ndim", 0) > 0


def _as_json_lines(boards: list[Any]) -> tuple[str, bytes]:
    if not boards:
        raise UnusableRecord("no_game", "it is empty")
    objects = (board if isinstance(board, Mapping) else {"goBoard": board} for board in boards)
    try:
        return ".jsonl", "".join(json.dumps(o, default=_plain) + "\n" for o in objects).encode()
    except (TypeError, ValueError) as error:
        raise UnusableRecord("bad_board", str(error)) from None


def _plain(value: Any) -> Any:
    """What JSON cannot write by itself: arrays, pandas's missing values, dates and the like."""
    if isinstance(value, Mapping):
        return dict(value)
    if hasattr(value, "__array__"):
        return np.asanyarray(value).tolist()
    return None if type(value).__name__ in ("NAType", "NaTType") else str(value)
