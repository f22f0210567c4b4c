"""Validation of boards and coordinates that arrive as JSON, lists or NumPy arrays."""

import json
import math
import reprlib
from typing import Any

from sgfscan.errors import InputError

# The values for empty, black and white.
Cells = tuple[float, ...]
USUAL_CELLS: Cells = (0, 1, 2)


class UnknownCell(InputError):
    """A number that stands for no colour, though it may for another program."""


def read_matrix(
    value: object, max_side: int, field: str = "goBoard", values: Cells = USUAL_CELLS
) -> list[list[int]]:
    """A rectangle of 0, 1 and 2 as lists. Raises `InputError`, which names `field`."""
    rows = _read_list(value, field, "rows", max_side)
    board: list[list[int]] = []
    for r, row in enumerate(rows):
        cells = _read_list(row, f"{field}[{r}]", "cells", max_side)
        if board and len(cells) != len(board[0]):
            raise InputError(
                f"{field}[{r}]: the board is ragged: this row has {len(cells)} cells "
                f"and the first has {len(board[0])}"
            )
        if all(type(cell) is int and cell in values for cell in cells):
            board.append(list(map(values.index, cells)))
        else:
            board.append([read_cell(v, f"{field}[{r}][{c}]", values) for c, v in enumerate(cells)])
    return board


def read_cell(value: object, field: str, values: Cells) -> int:
    """0, 1 or 2. Raises `InputError`, which names `field`."""
    cell = _plain(value)
    if type(cell) is not float or cell not in values:
        cell = read_whole_number(cell, field)
    if cell not in values:
        colors = "{} (empty), {} (black) or {} (white)".format(*values)
        raise UnknownCell(f"{field}: {_shown(cell)} is not {colors}")
    return values.index(cell)


def read_index(value: object, field: str, size: int) -> int:
    """A row or column below `size`. Raises `InputError`, which names `field`."""
    index = read_whole_number(value, field)
    if index < 0:
        raise InputError(f"{field}: {_shown(index)} is negative; coordinates count from 0")
    if index >= size:
        raise InputError(f"{field}: {_shown(index)} is off the board, which has 0 to {size - 1}")
    return index


def read_whole_number(value: object, field: str) -> int:
    """The value as an integer. Raises `InputError`, which names `field`."""
    value = _plain(value)
    if isinstance(value, bool) or not isinstance(value, int | float):
        raise InputError(f"{field}: expected a whole number, got {_shown(value)}")
    if isinstance(value, float) and not math.isfinite(value):
        raise InputError(f"{field}: expected a finite number, got {_shown(value)}")
    if value != int(value):
        raise InputError(f"{field}: expected a whole number, got the fraction {value}")
    return int(value)


def parse_json(text: bytes | str) -> Any:
    """Parse JSON in any Unicode encoding, refusing a field that is given twice."""
    try:
        return json.loads(text, object_pairs_hook=_without_repeats)
    except InputError:
        raise
    except RecursionError:
        raise InputError("not valid JSON: it is nested too deeply") from None
    except ValueError as error:
        raise InputError(f"not valid JSON: {error}") from None


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = {}
    for name, value in pairs:
        if name in fields:
            raise InputError(f"{reprlib.repr(name)}: the field is given twice")
        fields[name] = value
    return fields


def _read_list(value: object, field: str, items: str, max_length: int) -> list[Any]:
    value = _plain(value)
    if not isinstance(value, list | tuple):
        raise InputError(f"{field}: expected a list of {items}, got {_shown(value)}")
    if not value:
        raise InputError(f"{field}: is empty; it needs 1 to {max_length} {items}")
    if len(value) > max_length:
        raise InputError(f"{field}: has {len(value)} {items}; the most is {max_length}")
    return list(value)


def _plain(value: object) -> object:
    """Turn NumPy arrays and scalars into Python's, without importing NumPy."""
    return value.tolist() if hasattr(value, "tolist") else value


def _shown(value: object) -> str:
    if value is None or isinstance(value, bool | float):
        return json.dumps(value)
    if isinstance(value, int) and value.bit_length() > 64:
        return "a huge number"
    return ("the string " if isinstance(value, str) else "") + reprlib.repr(value)
