"""Tables as people type and save them: any usual delimiter, title lines, and stray quotes."""

import csv
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from sgfscan.formats.text import PADDING

MOST_TITLE_LINES = 50
_LONGEST_LINE = 100_000


class Header(NamedTuple):
    names: list[str]
    delimiter: str
    # With any title lines above it.
    line_count: int


class Row(NamedTuple):
    cells: list[str]
    # A quote ran on over other rows, and was taken to end with its line.
    has_open_quote: bool = False


def find_header(
    lines: list[str],
    count_known: Callable[[list[str]], int],
    needed: int,
    is_data: Callable[[str], bool],
) -> Header | None:
    """The line and delimiter with the most names that the caller knows. None if none has any.

    A title may name columns too, so of equals it is the last before the data, which start at the
    first line that `is_data` once a header has the `needed` number of known names.
    """
    found, best = None, (0, 0, 0)
    for number, line in enumerate(lines[:MOST_TITLE_LINES], 1):
        if best[0] >= needed and is_data(line):
            break
        for delimiter in ",;\t|":
            names = split_line(line, delimiter)
            rank = count_known(names), number, len(names)
            if rank[0] and rank > best:
                found, best = Header(names, delimiter, number), rank
    return found


def table_rows(
    lines: Iterator[str], delimiter: str, is_a_row: Callable[[list[str]], bool]
) -> Iterator[Row | csv.Error]:
    """`is_a_row` tells a line that stands alone from the rest of a quoted cell."""
    again: deque[str] = deque()
    taken: list[str] = []

    def feed() -> Iterator[str]:
        while line := again.popleft() if again else next(lines, ""):
            taken.append(line)
            yield line

    reader = _reader(feed(), delimiter)
    while True:
        taken.clear()
        cells, fault = None, None
        try:
            cells = next(reader, None)
        except csv.Error as error:
            fault = error
        if len(taken) > 1 and any(is_a_row(split_line(line, delimiter)) for line in taken[1:]):
            again.extendleft(reversed(taken[1:]))
            # The last reader may have come to the end of the lines.
            reader = _reader(feed(), delimiter)
            yield Row(_stripped(next(_reader(taken[:1], delimiter))), has_open_quote=True)
        elif fault:
            yield fault
        elif cells is None:
            return
        else:
            yield Row(_stripped(cells))


def _reader(lines: Iterable[str], delimiter: str) -> Iterator[list[str]]:
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True)


def split_line(line: str, delimiter: str) -> list[str]:
    return _stripped(next(_reader([line[:_LONGEST_LINE]], delimiter), []))


def _stripped(cells: list[str]) -> list[str]:
    return [cell.strip(PADDING) for cell in cells]
