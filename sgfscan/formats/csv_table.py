"""Boards in a CSV table: one a row, as text like `[[0,1],[2,0]]` under `goBoard` or `go_board`."""

import csv
import itertools
import re
from collections import Counter
from collections.abc import Iterator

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
from sgfscan.formats.text import FORMULA_GUARD, DecodedLines
from sgfscan.formats.typed_table import MOST_TITLE_LINES, Header, find_header, table_rows
from sgfscan.games.dialect import OUR_OWN, Dialect
from sgfscan.games.options import Options
from sgfscan.games.problems import Problem, UnusableRecord, excerpt
from sgfscan.sources.unpacker import Source

_BOARD_NAME = re.compile(r"go[\W_]?board", re.I)
# Whatever its columns are called: names, and then a row with a whole matrix in quotes.
TABLE_OF_MATRICES = re.compile(rb'[^\r\n\[(]*[,;\t][^\r\n\[]*[\r\n]+[^\r\n\[]*"\[ ?\[')
OPEN_QUOTE = Problem("repaired_syntax", "a quote is not closed; it ends with its line")
_PLAIN_NUMBER = re.compile(r"-?[0-9]{1,18}(?:\.[0-9]{1,18})?")


def _find_header(lines: list[str], dialect: Dialect = OUR_OWN) -> Header | None:
    if not (dialect.fields or any(map(_BOARD_NAME.search, lines[:MOST_TITLE_LINES]))):
        return None

    def names_the_board(names: list[str]) -> bool:
        return BOARD in dialect.keys(names).values()

    return find_header(lines, names_the_board, needed=1, is_data=lambda line: "[" in line)


def _header_in(head: bytes) -> Header | None:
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
    top = list(itertools.islice(lines, MOST_TITLE_LINES))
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
    place = names.index(column)

    def has_a_board(cells: list[str]) -> bool:
        board = cells[place] if place < len(cells) else ""
        return board.endswith("]") and board.startswith("[" if len(cells) > 1 else "[[")

    for found in table_rows(rest, delimiter, has_a_board):
        if isinstance(found, csv.Error):
            code = "too_large" if "limit" in str(found) else "bad_board"
            yield Problem(code, f"not a row of CSV ({found}); skipped")
            continue
        cells, repairs = found.cells, (OPEN_QUOTE,) if found.has_open_quote else ()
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
        fields = {name: typed(value) for name, value in row.items() if name}
        yield StoredBoard(board, fields, repairs + (() if str(fields).isascii() else text.problems))


def typed(value: str) -> float | str | None:
    """A number only if it would be written the same again, so that an id like `007` stays."""
    if _PLAIN_NUMBER.fullmatch(value):
        number = float(value) if "." in value else int(value)
        if str(number) == value:
            return number
    return FORMULA_GUARD.sub("", value) or None


CSV_TABLE = Format("csv", _recognises, _cut, read_board, resembles=_resembles)
