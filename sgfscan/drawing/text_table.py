"""Rows as a table of text for the terminal."""

import math
import shutil
import sys
from collections.abc import Iterable, Sequence
from itertools import chain, islice
from typing import NamedTuple

import pyarrow as pa
from rich.cells import cell_len

from sgfscan.games.text import visible
from sgfscan.questions.rows import as_json, each_row

# The columns' widths are set by this many rows, and later rows are printed as they come.
MEASURED_ROWS = 10_000
GAP = 2


class TextTable(NamedTuple):
    # Each header is a list of lines.
    headers: Sequence[Sequence[str]]
    right_aligned: Sequence[bool]
    widths: Sequence[int]

    @classmethod
    def fitting(
        cls,
        headers: Sequence[Sequence[str]],
        right_aligned: Sequence[bool],
        rows: Sequence[Sequence[str]],
    ) -> "TextTable":
        widths = [column_width(lines, (row[n] for row in rows)) for n, lines in enumerate(headers)]
        return cls(headers, right_aligned, widths)

    @property
    def width(self) -> int:
        return total_width(self.widths)

    def print(self, rows: Iterable[Sequence[str]]) -> None:
        height = max(map(len, self.headers))
        padded = [[""] * (height - len(header)) + list(header) for header in self.headers]
        for lines in (zip(*padded, strict=True), [["-" * width for width in self.widths]], rows):
            sys.stdout.writelines(map(self._line, lines))

    def _line(self, cells: Sequence[str]) -> str:
        """After text that is wider than its column, the row goes on in the next line."""
        line, end = "", 0
        for cell, width, right in zip(cells, self.widths, self.right_aligned, strict=True):
            spare, end = width - width_of(cell), end + width + GAP
            if spare < 0 and not right:
                line += cell + "\n" + " " * end
            else:
                line += (" " * spare + cell if right else cell + " " * spare) + " " * GAP
        return line.rstrip() + "\n"


def print_list(names: Sequence[str], values: Sequence[str]) -> None:
    width = max(map(width_of, names)) + GAP
    for name, value in zip(names, values, strict=True):
        print(name + " " * (width - width_of(name)) + value)


def column_width(header: Sequence[str], cells: Iterable[str]) -> int:
    return max(map(width_of, [*header, *cells]))


def total_width(widths: Sequence[int]) -> int:
    return sum(widths) + GAP * (len(widths) - 1)


def width_of(text: str) -> int:
    return len(text) if text.isascii() else cell_len(text)


def print_table(reader: pa.RecordBatchReader) -> None:
    """Rows too wide for the terminal are listed one under another, so that nothing is cut."""
    names = [visible(name) for name in reader.schema.names]
    cells = ([_cell(value) for value in row.values()] for row in each_row(reader))
    first = list(islice(cells, MEASURED_ROWS))
    is_number = [pa.types.is_integer(t) or pa.types.is_floating(t) for t in reader.schema.types]
    block = TextTable.fitting([[name] for name in names], is_number, first)
    if first and sys.stdout.isatty() and block.width > shutil.get_terminal_size().columns:
        for number, row in enumerate(chain(first, cells)):
            print(end="\n" if number else "")
            print_list(names, row)
    else:
        block.print(chain(first, cells))


def _cell(value: object) -> str:
    if value is None:
        return "-"
    if isinstance(value, float):
        is_large = math.isfinite(value) and abs(value) >= 1e4
        return f"{value:.1f}" if is_large else f"{value:.6g}"
    return visible(as_json(value, True) if isinstance(value, list | dict | bool) else str(value))
