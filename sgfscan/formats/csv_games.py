"""Games in a CSV table, one a row, with or without a header. `table_games.py` reads each row."""

import csv
import itertools
import re
from collections.abc import Iterator

from sgfscan.formats.boards import is_from_a_report
from sgfscan.formats.csv_table import OPEN_QUOTE, typed
from sgfscan.formats.format import Format, Item
from sgfscan.formats.table_games import MOVE, SGF_START, TABLE, TableRow, as_pieces, read_row
from sgfscan.formats.text import DecodedLines
from sgfscan.formats.typed_table import MOST_TITLE_LINES, Header, split_line, table_rows
from sgfscan.games.limits import MAX_GAME_BYTES
from sgfscan.games.options import Options
from sgfscan.games.problems import Problem, UnusableRecord
from sgfscan.sources.unpacker import Source

_DELIMITERS = ",\t;|"
# Where a row's game starts: after a delimiter, or at the start of its line.
_GAME_CELL = re.compile(
    rf"""^(?:[^\[]*?(?<!\()(?P<delimiter>[{_DELIMITERS}]))?? [ ]* (?P<quote>"?)
    (?: (?P<sgf>{SGF_START}) | {MOVE} (?="?[ ]*(?:[,\t|]|;"?[BW]\[|$)) )""",
    re.VERBOSE,
)
_GAMES_END = re.compile(rf"(?<!\\)\]\s*\)(?:\s*\))*(?=[ ]*(?:[{_DELIMITERS}]|$))")
_PROPERTY = re.compile(r"[A-Z]\[")
_MOVES = re.compile(f"(?:;{MOVE})+")
_NAME = re.compile(r"[\w .#()/-]{0,60}")


def _layout(lines: list[str]) -> Header | None:
    """With no names if there is no header. None unless some line is a row that holds a game."""
    rows = ((number, _GAME_CELL.search(line)) for number, line in enumerate(lines))
    number, cell = next(((number, cell) for number, cell in rows if cell), (0, None))
    if cell is None or any(_PROPERTY.search(line) for line in lines[:number]):
        return None
    delimiters = cell["delimiter"] or _DELIMITERS
    # Rows that have no game may stand between the header and this one.
    for above in range(number):
        for delimiter in delimiters:
            names = split_line(lines[above], delimiter)
            width = len(split_line(_quoted(lines[number], True), delimiter))
            # Prose with commas, above a line of SGF, is no header.
            least = 1 if cell["delimiter"] else len(names)
            fits = least <= width <= len(names) or not cell["sgf"]
            if sum(map(bool, names)) > 1 and fits and all(map(_NAME.fullmatch, names)):
                return Header(names, delimiter, above + 1)
    if cell["delimiter"]:
        return Header([], cell["delimiter"], number)
    if not cell["sgf"]:
        # Moves that stand alone or between semicolons are a piece of SGF, and no row.
        after = re.match(r'"? *([,\t|])', lines[number][cell.end() :])
        return Header([], after[1], number) if after else None
    # A lone column. Without a sign of a table, it is a collection under a title.
    name = lines[number - 1].strip().strip('"') if number else ""
    if _NAME.fullmatch(name) and (cell["quote"] or "sgf" in name.lower().split("_")):
        return Header([name] if name else [], ",", number)
    return None


def _quoted(line: str, may_start_the_line: bool) -> str:
    """Data sets write SGF without quotes, whatever commas and quotes it holds."""
    cell = _GAME_CELL.search(line)
    if (
        not cell
        or not cell["sgf"]
        or cell["quote"]
        or not (cell["delimiter"] or may_start_the_line)
    ):
        return line
    start = cell.start("sgf")
    if line.count('"', 0, start) % 2:
        return line
    whole = _GAMES_END.search(line, start)
    end = (
        whole.end() if whole else line.rfind("]") + 1 if line[start] == ";" else len(line.rstrip())
    )
    sgf = line[start:end].replace('"', '""')
    return f'{line[:start]}"{sgf}"{line[end:]}'


def _with_moves_joined(line: str, delimiter: str) -> str:
    """Moves that fill the rest of a line become one cell, which is far quicker to read."""
    cell = _GAME_CELL.match(line)
    if not cell or cell["sgf"] or cell["quote"] or '"' in line:
        return line
    start = cell.end("quote")
    moves = ";" + line[start:].rstrip(f"{delimiter}\n ").replace(delimiter, ";")
    return f'{line[:start]}"{moves}"\n' if _MOVES.fullmatch(moves) else line


def _lines_of(head: bytes) -> list[str]:
    return [line.decode("utf-8", "replace") for line in head.splitlines()[:MOST_TITLE_LINES]]


def _recognises(head: bytes) -> bool:
    """Most lines below the header are rows, so that prose which quotes a game is passed over."""
    if b"[" not in head or head.startswith((b"{", b"[")):
        return False
    lines = _lines_of(head)
    header = _layout(lines)
    if header is None or is_from_a_report(header.names):
        return False
    # Above the first game there are only names and ids, and nothing of SGF.
    if not header.names and header.line_count > 2:
        return False
    below = [line for line in lines[header.line_count :] if re.search(r"\w", line)]
    cells = list(filter(None, map(_GAME_CELL.search, below)))
    return bool(cells[0]["quote"] and header.names) or 2 * len(cells) >= len(below)


def _cut(source: Source, options: Options) -> Iterator[Item]:
    # The module's own limit is less than many a commented game.
    csv.field_size_limit(max(csv.field_size_limit(), 2 * MAX_GAME_BYTES))
    return as_pieces(source, _rows(DecodedLines(source, options.encoding)))


def _rows(text: DecodedLines) -> Iterator[TableRow | Problem]:
    lines = (line + "\n" for line in text)
    top = list(itertools.islice(lines, MOST_TITLE_LINES))
    header = _layout(top)
    if header is None:
        raise UnusableRecord("no_game", "none of the table's first rows holds a game")
    rest = top[header.line_count :]
    first = next(filter(None, map(_GAME_CELL.search, rest)))
    # Otherwise such a line is a variation, inside a quoted cell.
    may_start_the_line = not first["delimiter"] and not first["quote"]
    joined = (_with_moves_joined(line, header.delimiter) for line in itertools.chain(rest, lines))
    quoted = (_quoted(line, may_start_the_line) for line in joined)

    def is_a_row(cells: list[str]) -> bool:
        first = next((place for place, cell in enumerate(cells) if "[" in cell), 0)
        return first > 0 and re.match(SGF_START, cells[first]) is not None

    for found in table_rows(quoted, header.delimiter, is_a_row):
        if isinstance(found, csv.Error):
            yield Problem("bad_syntax", f"not a row of CSV ({found}); skipped")
        elif any(found.cells) and found.cells != header.names:
            problems: tuple[Problem, ...] = (OPEN_QUOTE,) if found.has_open_quote else ()
            if not all(cell.isascii() for cell in found.cells):
                problems += text.problems
            yield TableRow(_named(header.names, found.cells), problems)


def _named(names: list[str], cells: list[str]) -> dict[str, object]:
    """Without a header, the first cell is the id. Other cells are named by their place."""
    row: dict[str, object] = {}
    for place, cell in enumerate(cells):
        name = names[place] if place < len(names) else "" if place or "[" in cell else "id"
        row[name if name and name not in row else f"column_{place + 1}"] = typed(cell)
    return row


CSV_GAMES = Format(TABLE, _recognises, _cut, read_row)
