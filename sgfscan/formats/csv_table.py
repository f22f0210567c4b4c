"""Boards in a CSV table: one a row, as text like `[[0,1],[2,0]]` under `goBoard` or `go_board`."""

import csv
import itertools
import re
from collections import Counter, deque
from collections.abc import Iterator
from typing import NamedTuple

from sgfscan.formats.boards import (
    BOARD,
    NO_BOARD_FIELD,
    StoredBoard,
    as_pieces,
    board_field,
    is_from_a_report,
    read_board,
)
from sgfscan.formats.format import Format, Item
from sgfscan.formats.text import FORMULA_GUARD, PADDING, DecodedLines, csv_rows, header_readings
from sgfscan.games.dialect import OUR_OWN, Dialect
from sgfscan.games.options import Options
from sgfscan.games.problems import Problem, UnusableRecord, excerpt
from sgfscan.sources.unpacker import Source

_MOST_TITLE_LINES = 50
_BOARD_NAME = re.compile(r"go[\W_]?board", re.I)
# Whatever its columns are called: names, and then a row with a whole matrix in quotes.
TABLE_OF_MATRICES = re.compile(rb'[^\r\n\[(]*[,;\t][^\r\n\[]*[\r\n]+[^\r\n\[]*"\[ ?\[')
_PLAIN_NUMBER = re.compile(r"-?[0-9]{1,18}(?:\.[0-9]{1,18})?")


class _Header(NamedTuple):
    names: list[str]
    delimiter: str
    line_count: int


def _find_header(lines: list[str], dialect: Dialect = OUR_OWN) -> _Header | None:
    """The last line that names the board's column before any board comes, since titles may too."""
    found = None
    for number, line in enumerate(lines[:_MOST_TITLE_LINES], 1):
        if found and "[" in line:
            break
        if not (dialect.fields or _BOARD_NAME.search(line)):
            continue
        readings = [
            _Header(names, delimiter, number)
            for names, delimiter in header_readings(line)
            if BOARD in dialect.keys(names).values()
        ]
        found = max(readings, key=lambda header: len(header.names), default=found)
    return found


def _header_in(head: bytes) -> _Header | None:
    """Only if a board follows it, since a grid may have the title "Go board"."""
    if not re.search(rb"\[\s*[0-9]", head) or head.startswith((b"{", b"[", b"(")):
        return None
    return _find_header([line.decode("utf-8", "replace") for line in head.splitlines()])


def _recognises(head: bytes) -> bool:
    header = _header_in(head)
    return header is not None and not is_from_a_report(header.names)


def _resembles(head: bytes) -> bool:
    if TABLE_OF_MATRICES.match(head):
        return True
    lines = [line.decode("utf-8", "replace") for line in head.splitlines()]
    header = _find_header(lines)
    return header is not None and (sum(map(bool, header.names)) > 1 or bool(_header_in(head)))


def _cut(source: Source, options: Options) -> Iterator[Item]:
    return as_pieces(
        source, "csv", _boards(DecodedLines(source, options.encoding), options.dialect)
    )


def _boards(text: DecodedLines, dialect: Dialect) -> Iterator[StoredBoard | Problem]:
    lines = (line + "\n" for line in text)
    top = list(itertools.islice(lines, _MOST_TITLE_LINES))
    header = _find_header(top, dialect)
    if header is None:
        message = f"the table has no goBoard or go_board column ({NO_BOARD_FIELD}); skipped"
        raise UnusableRecord("bad_board", message)
    names, column = header.names, board_field(header.names, dialect)
    if twice := [name for name, times in Counter(names).items() if name and times > 1]:
        raise UnusableRecord("bad_board", f"two columns are called {excerpt(twice[0])}; skipped")
    # Under a lone header, the commas of a board without quotes separate nothing.
    delimiter = header.delimiter if len(names) > 1 else "\t"
    rest = itertools.chain(top[header.line_count :], lines)
    for row_or_fault in _table_rows(rest, delimiter, names.index(column)):
        if isinstance(row_or_fault, Problem):
            yield row_or_fault
            continue
        cells, repairs = row_or_fault
        if not any(cells) or cells == names or (cells[0].startswith("#") and "[" not in str(cells)):
            continue
        if any(cells[len(names) :]):
            message = f"the row has {len(cells)} cells and the header {len(names)}"
            yield Problem("bad_board", f"{message} (a board needs quotes around it); skipped")
            continue
        row = dict(itertools.zip_longest(names, cells[: len(names)], fillvalue=""))
        if not (board := row.pop(column)):
            yield Problem("bad_board", f"the row {excerpt(','.join(cells))} has no board; skipped")
            continue
        fields = {name: _typed(value) for name, value in row.items() if name}
        yield StoredBoard(board, fields, repairs + (() if str(fields).isascii() else text.problems))


def _table_rows(
    lines: Iterator[str], delimiter: str, board_column: int
) -> Iterator[tuple[list[str], tuple[Problem, ...]] | Problem]:
    """Each row's cells and repairs. A quote that runs on over other rows ends with its line."""
    again: deque[str] = deque()
    taken: list[str] = []

    def feed() -> Iterator[str]:
        while line := again.popleft() if again else next(lines, ""):
            taken.append(line)
            yield line

    def is_a_row(line: str) -> bool:
        cells = next(csv_rows([line[:100_000]], delimiter), [])
        board = "".join(cells[board_column:][:1]).strip(PADDING)
        return board.endswith("]") and board.startswith("[" if len(cells) > 1 else "[[")

    while True:
        taken.clear()
        cells, fault = None, None
        try:
            cells = next(csv_rows(feed(), delimiter), None)
        except csv.Error as error:
            code = "too_large" if "limit" in str(error) else "bad_board"
            fault = Problem(code, f"not a row of CSV ({error}); skipped")
        if any(map(is_a_row, taken[1:])):
            again.extendleft(reversed(taken[1:]))
            repair = Problem("repaired_syntax", "a quote is not closed; it ends with its line")
            yield [cell.strip(PADDING) for cell in next(csv_rows(taken[:1], delimiter))], (repair,)
        elif fault:
            yield fault
        elif cells is None:
            return
        else:
            yield [cell.strip(PADDING) for cell in cells], ()


def _typed(value: str) -> float | str | None:
    """A number only if it would be written the same again, so that an id like `007` stays."""
    if _PLAIN_NUMBER.fullmatch(value):
        number = float(value) if "." in value else int(value)
        if str(number) == value:
            return number
    return FORMULA_GUARD.sub("", value) or None


CSV_TABLE = Format("csv", _recognises, _cut, read_board, resembles=_resembles)
