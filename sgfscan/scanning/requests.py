"""`--requests`: stones to check, from CSV, JSON Lines, Parquet or a DataFrame."""

import hashlib
import math
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import islice, zip_longest
from typing import Any

import numpy as np

from sgfscan.errors import InputError
from sgfscan.formats.boards import read_number
from sgfscan.formats.text import FORMULA_GUARD
from sgfscan.formats.user_table import Row, UserTable
from sgfscan.games.matrices import read_whole_number
from sgfscan.games.problems import excerpt
from sgfscan.games.record import Array
from sgfscan.sources import names
from sgfscan.tables.request import REQUEST, Request, RequestsBySource
from sgfscan.workers.collector import collector_paused

_COLUMNS = {
    "source": "source", "game": "game", "movenumber": "move_number", "node": "node",
    "row": "row", "selectedrow": "row", "column": "column", "selectedcolumn": "column",
}  # fmt: skip
_TABLE = UserTable("--requests", _COLUMNS, ("source", "row", "column"), sign_of_data=r"\d")
_NO_SOURCE = "--requests"
_CHUNK_ROWS = 50_000


class Requests:
    """Owns all that `--requests` holds, and finds the requests that concern a job."""

    def __init__(self, given: Any = None) -> None:
        self.are_given = given is not None
        # By number: why a request cannot be answered, whatever the records hold.
        self._faults: dict[int, str] = {}
        self._source_codes: dict[str, int] = {}
        chunks, codes = [np.empty(0, REQUEST)], [np.empty(0, np.int32)]
        self.count = 0
        columns, rows = _TABLE.read(given) if self.are_given else ((), ())
        rows = iter(rows)
        with collector_paused():
            while chunk := list(islice(rows, _CHUNK_ROWS)):
                requests, sources = self._converted(columns, chunk)
                chunks.append(requests)
                codes.append(sources)
                self.count += len(chunk)
        self._all, self._codes = np.concatenate(chunks), np.concatenate(codes)

    @cached_property
    def by_source(self) -> RequestsBySource:
        """But for those with a fault."""
        good = np.delete(np.arange(self.count), list(self._faults))
        good = good[np.lexsort((self._all["game"][good], self._codes[good]))]
        codes, starts = np.unique(self._codes[good], return_index=True)
        sources, groups = list(self._source_codes), np.split(self._all[good], starts)[1:]
        return {sources[code]: group for code, group in zip(codes, groups, strict=True)}

    @cached_property
    def digest(self) -> str | None:
        if not self.are_given:
            return None
        return hashlib.sha256(ascii(list(self.other_than([]))).encode()).hexdigest()

    def within(self, sources: Iterable[str]) -> RequestsBySource:
        """The requests for these sources, or for members of them."""
        members = (member for source in sources for member in self._members.get(source, ()))
        return {member: self.by_source[member] for member in members}

    def other_than(self, numbers: Sequence[int] | Array) -> Iterator[Request]:
        """In order, the requests that have none of these numbers."""
        sources = list(self._source_codes)
        left = self._all[~np.isin(self._all["number"], numbers)]
        for number, game, move_number, node, row, column in left.tolist():
            source = sources[self._codes[number]]
            if fault := self._faults.get(number):
                yield Request(number, source, fault=fault)
            else:
                position = (None if value < 0 else value for value in (move_number, node))
                yield Request(number, source, game, next(position), next(position), row, column)

    @cached_property
    def _members(self) -> dict[str, list[str]]:
        members = defaultdict(list)
        for member in self.by_source:
            for source in names.enclosing_sources(member):
                members[source].append(member)
        return members

    def _converted(self, columns: Sequence[object], rows: list[Row]) -> tuple[Array, Array]:
        """The next rows as requests, and the codes of their sources. It goes column by column,
        which is several times as quick as row by row.
        """
        faults = {place: row for place, row in enumerate(rows) if isinstance(row, str)}
        cells = zip_longest(columns, *(() if isinstance(row, str) else row for row in rows))
        values = {name: rest for first, *rest in cells if (name := _TABLE.column(first))}
        sources = list(map(_source, values.pop("source")))
        requests = np.full(len(rows), -1, REQUEST)
        requests["number"] = np.arange(self.count, self.count + len(rows))
        bad_numbers: dict[int, str] = {}
        for name, column in values.items():
            requests[name] = _numbers(column, name, bad_numbers)
        is_doubtful = (
            (requests["row"] < 0) | (requests["column"] < 0) | (np.array(sources, object) == "")
        )
        for place in np.flatnonzero(is_doubtful).tolist():
            needed = sources[place], values["row"][place], values["column"][place]
            if not all(map(_is_given, needed)):
                faults.setdefault(place, f"it needs {_TABLE.needed_text}")
        faults = bad_numbers | faults
        requests["game"] = np.maximum(requests["game"], 0)
        self._faults |= {self.count + place: fault for place, fault in faults.items()}
        codes = self._source_codes
        return requests, np.array([codes.setdefault(s or _NO_SOURCE, len(codes)) for s in sources])


def _is_given(value: object) -> bool:
    if isinstance(value, str):
        return bool(value.strip())
    return value is not None and not (isinstance(value, float) and math.isnan(value))


def _source(value: object) -> str:
    return _spelled(str(value)) if _is_given(value) else ""


@lru_cache(maxsize=256)
def _spelled(typed: str) -> str:
    # A source copied from a CSV report may carry the apostrophe that guards against formulas.
    written = FORMULA_GUARD.sub("", typed.strip())
    return names.usual_spelling(written.encode("utf-8", "replace").decode())


def _numbers(values: list[Any], name: str, faults: dict[int, str]) -> list[int]:
    """-1 for a value that is missing or wrong. `faults` gets what is wrong, by place."""
    numbers = []
    for place, value in enumerate(values):
        number = -1
        if isinstance(value, str) and value.isascii() and value.isdigit() and len(value) < 10:
            number = int(value)
        elif _is_given(value):
            try:
                number = _number(value.strip() if isinstance(value, str) else value, name)
            except InputError as error:
                faults.setdefault(place, str(error))
        numbers.append(number)
    return numbers


def _number(value: object, name: str) -> int:
    if isinstance(value, str):
        text, value = value, read_number(value)
        # Spreadsheets add a decimal zero or two; three may be a thousands separator.
        if not isinstance(value, int) or re.search(r"\.[0-9]{3}$", text):
            raise InputError(f"{name}: expected a whole number, got {excerpt(text)}")
    number = read_whole_number(value, name)
    if not 0 <= number < 2**31:
        raise InputError(f"{name}: {'is negative' if number < 0 else 'is too large'}")
    return number
