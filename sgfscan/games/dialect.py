"""How another program wrote its boards: `--cells`, `--channels` and `--field`."""

import math
import re
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Any, NamedTuple
from unicodedata import normalize

import numpy as np

from sgfscan.errors import InputError
from sgfscan.games.matrices import USUAL_CELLS, Cells
from sgfscan.games.record import Array

Numbers = str | Iterable[float]
FieldNames = str | Iterable[str] | Mapping[str, str]

# What `as_matrices` makes of a value that is none of the three.
BAD_CELL = 3
# Our fields, by their `field_key`.
FIELDS = {
    "goboard": "goBoard",
    "selectedrow": "selectedRow",
    "selectedcolumn": "selectedColumn",
    "id": "id",
    "sgf": "sgf",
    "gametype": "game_type",
}


@lru_cache(maxsize=1024)
def field_key(name: object) -> str:
    """One spelling for `goBoard`, `go_board` and `Go Board`."""
    return re.sub(r"[\W_]+", "", normalize("NFKC", str(name)[:100])).lower()


class Dialect(NamedTuple):
    """With nothing given, it is our own way of writing boards."""

    cells: Cells = USUAL_CELLS
    # Black's plane and White's.
    channels: tuple[int, ...] = ()
    # The key of one of our fields, and the user's name for it.
    fields: tuple[tuple[str, str], ...] = ()

    def keys(self, names: Iterable[Any]) -> dict[Any, str]:
        """Each name's `field_key`, with ours for the user's. Ours yields if both are there."""
        keys = {name: field_key(name) for name in names}
        if not self.fields:
            return keys
        present = {field_key(theirs): ours for ours, theirs in self.fields}
        present = {theirs: ours for theirs, ours in present.items() if theirs in keys.values()}
        renamed = dict.fromkeys(present.values(), "") | present
        return {name: renamed.get(key, key) for name, key in keys.items()}

    def as_matrices(self, boards: Array) -> Array:
        """Bytes of 0, 1, 2 and `BAD_CELL` for an array of numbers. Four axes need `channels`."""
        if boards.ndim == 4:
            black, white = (planes_first(boards)[:, channel] for channel in self.channels)
            is_black, is_white = (black == 1) & (white == 0), (black == 0) & (white == 1)
            is_empty = (black == 0) & (white == 0)
        else:
            is_empty, is_black, is_white = (boards == value for value in self.cells)
        empty, black, white = (flags.view(np.uint8) for flags in (is_empty, is_black, is_white))
        return np.ascontiguousarray(BAD_CELL - (3 * empty + 2 * black + white))

    def translated(self, head: bytes) -> bytes:
        """The start of a text as we would have written it, roughly: enough to tell its format."""
        ours = {value: b"%d" % color for color, value in enumerate(self.cells)}
        head = re.sub(rb"-?\d{1,9}(?:\.\d{0,30})?", lambda n: ours.get(float(n[0]), n[0]), head)
        if name := dict(self.fields).get("goboard"):
            spelt = rb"[ _-]?".join(re.escape(letter.encode()) for letter in field_key(name))
            head = re.sub(rb"(?i)(?<!\w)%s(?!\w)" % spelt, b"goBoard", head)
        return head

    def to_json(self) -> dict[str, str | None]:
        """By the name of the argument, as it could be typed; None where nothing was given."""
        cells = ",".join(f"{value:.15g}" for value in self.cells)
        return {
            "cells": None if self.cells == USUAL_CELLS else cells,
            "channels": ",".join(map(str, self.channels)) or None,
            "field": ",".join(f"{FIELDS[ours]}={theirs}" for ours, theirs in self.fields) or None,
        }


OUR_OWN = Dialect()


def planes_first(boards: Array) -> Array:
    """Boards as (N, C, H, W), also if they are square and come as (N, H, W, C)."""
    _, first, second, third = boards.shape
    return boards.transpose(0, 3, 1, 2) if first == second != third else boards


def make_dialect(
    cells: Numbers | None = None, channels: Numbers | None = None, field: FieldNames | None = None
) -> Dialect:
    """The dialect from a caller's arguments. Raises `InputError` for a wrong one."""
    values = USUAL_CELLS if cells is None else _numbers(cells)
    if len(values) != 3 or len(set(values)) != 3:
        raise InputError(
            f"--cells: {cells!r} is not three different numbers for empty, black and white, "
            "like 0,1,-1"
        )
    planes = () if channels is None else _numbers(channels)
    are_planes = len(planes) == len(set(planes)) == 2 and all(p == abs(int(p)) for p in planes)
    if channels is not None and not are_planes:
        raise InputError(
            f"--channels: {channels!r} is not the numbers of Black's plane and White's, like 0,1"
        )
    return Dialect(values, tuple(map(int, planes)), _field_names(field or ()))


def _numbers(given: Numbers) -> tuple[float, ...]:
    """Empty unless all are finite numbers."""
    try:
        if isinstance(given, str):
            typed = normalize("NFKC", given).translate(str.maketrans("−–,;", "--  ", "()[]"))
            return _numbers(map(float, typed.split()))
        numbers = tuple(map(float, given))
    except (TypeError, ValueError):
        return ()
    whole = (int(number) if number.is_integer() else number for number in numbers)
    return tuple(whole) if all(map(math.isfinite, numbers)) else ()


def _field_names(given: FieldNames) -> tuple[tuple[str, str], ...]:
    if isinstance(given, Mapping):
        pairs = [f"{ours}={theirs}" for ours, theirs in given.items()]
    else:
        typed = [given] if isinstance(given, str) else given
        pairs = [pair for text in typed for pair in re.split(r",(?=[^,]*=)", text)]
    names: dict[str, str] = {}
    for pair in pairs:
        ours, _, theirs = pair.partition("=")
        key = field_key(ours).replace("boardid", "id")
        if key not in FIELDS or not field_key(theirs):
            raise InputError(
                f"--field: {pair!r} is not like goBoard=board, with one of "
                f"{', '.join(FIELDS.values())} and then your name for it"
            )
        if key in names or field_key(theirs) in map(field_key, names.values()):
            raise InputError(f"--field: {pair!r} names a field for the second time")
        names[key] = theirs.strip()
    return tuple(sorted(names.items()))
