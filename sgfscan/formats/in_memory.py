"""Boards that a program holds, as the content of a file, so that a scan reads them like any."""

import io
import json
from collections.abc import Mapping
from typing import Any

import numpy as np

from sgfscan.errors import InputError
from sgfscan.formats.arrays import stack_shape
from sgfscan.formats.boards import NO_BOARD_FIELD, board_field, side_of_flat_board
from sgfscan.formats.encoding import typed_text
from sgfscan.formats.table_games import holds_a_game
from sgfscan.games.dialect import OUR_OWN, Dialect
from sgfscan.games.problems import UnusableRecord


def as_file(boards: Any, dialect: Dialect = OUR_OWN) -> tuple[str, bytes]:
    """An extension and a file's content for an array, a DataFrame, a matrix or a list of boards.

    It raises `InputError` if this cannot be boards. A bad cell is left for the scan to report.
    """
    try:
        if hasattr(boards, "columns"):
            return _from_frame(boards, dialect)
        if isinstance(boards, Mapping):
            return _as_json_lines([boards])
        if isinstance(boards, list | tuple):
            return _from_list(boards)
        if hasattr(boards, "__array__"):
            return _from_array(boards, dialect)
    except UnusableRecord as error:
        cause = str(error).removesuffix("; skipped")
        raise InputError(f"the input cannot be read as boards: {cause}") from None
    raise InputError(f"a {type(boards).__name__} cannot be read as boards")


def _from_frame(frame: Any, dialect: Dialect) -> tuple[str, bytes]:
    if not hasattr(frame, "iloc"):  # A table of Arrow or Polars.
        frame = frame.to_pandas()
    if board_field(frame.columns, dialect) is None and not _holds_games(frame, dialect):
        if not all(dtype.kind in "iuf" for dtype in frame.infer_objects().dtypes):
            message = "the DataFrame has no games and no goBoard column, and is no grid of numbers"
            raise UnusableRecord("bad_board", f"{message}; {NO_BOARD_FIELD}")
        return _from_array(frame.to_numpy(float, na_value=np.nan), dialect)
    if all(name is not None and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index()
    if not frame.columns.is_unique:
        raise UnusableRecord("bad_board", "the DataFrame has two columns of one name")
    names = list(map(str, frame.columns))
    rows = frame.itertuples(index=False, name=None)
    return _as_json_lines([dict(zip(names, row, strict=True)) for row in rows])


def _holds_games(frame: Any, dialect: Dialect) -> bool:
    for row in frame.head(50).itertuples(index=False, name=None):
        cells = (cell.tolist() if isinstance(cell, np.ndarray) else cell for cell in row)
        if holds_a_game(dict(zip(frame.columns, cells, strict=True)), dialect):
            return True
    return False


def _from_array(given: Any, dialect: Dialect) -> tuple[str, bytes]:
    array = np.asarray(given)
    if array.dtype.hasobject or np.ma.is_masked(given):
        return _from_list(list(given) if array.ndim else [])
    if stack_shape(array.shape, array.dtype, dialect)[0] == 0:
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
    if isinstance(value, bytes):
        return typed_text(value)
    if hasattr(value, "__array__"):
        return np.asanyarray(value).tolist()
    return None if type(value).__name__ in ("NAType", "NaTType") else str(value)
