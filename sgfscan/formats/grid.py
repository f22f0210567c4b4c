"""Boards drawn as text: a row of 0, 1 and 2 on each line, and a blank line between boards."""

import itertools
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any
from unicodedata import normalize

from sgfscan.formats.boards import (
    HUGE_BOARD_CELLS,
    NO_BOARD_FIELD,
    StoredBoard,
    as_pieces,
    huge_board,
    looks_like_board,
    read_board,
    read_number,
    side_of_flat_board,
)
from sgfscan.formats.csv_table import TABLE_OF_MATRICES
from sgfscan.formats.format import Format, Item
from sgfscan.formats.text import PADDING, DecodedLines
from sgfscan.games.limits import MAX_BOARD_SIDE
from sgfscan.games.options import Options
from sgfscan.games.problems import Problem, UnusableRecord, excerpt
from sgfscan.sources.unpacker import Source

LONGEST_LINE = 1 << 17
# A longer one is no board's.
_LONGEST_WRAPPED_ROW = 8000

_EITHER_END = re.compile(r"[\[({] ?[\[({]|\]\]")
_CODE = re.compile(
    r"""
      ^[\w .]{1,80}=                                      # board =
    | \b(?:np\.|numpy\.|torch\.)?(?:array|tensor)(?=\()   # np.array(
    | \bdtype=[\w.]+                                      # dtype=uint8
    """,
    re.VERBOSE,
)
_BETWEEN_ROWS = re.compile(
    r"""
    (?<=[\d.][\])}])      # In [[0, 1], [2, 0]], the end of a row,
    ([\])}]*) [, ]*       # perhaps that of its board too,
    (?=[\[({]+[ ]*-?\d)   # and the start of the next row.
    """,
    re.VERBOSE,
)


def one_row_a_line(lines: Iterable[str]) -> Iterator[str]:
    """Split `[[0, 1], [2, 0]]`, and drop the code around it. Other lines pass unchanged."""
    for line in _unwrapped(lines):
        if len(line) > LONGEST_LINE or not _EITHER_END.search(line):
            yield line
            continue
        text = _BETWEEN_ROWS.sub(lambda end: "\n\n" if end[1] else "\n", _CODE.sub("", line))
        yield from text.split("\n")
        if "]]" in text.rpartition("\n")[2]:
            yield ""  # It ends the board.


def _unwrapped(lines: Iterable[str]) -> Iterator[str]:
    """Join the lines over which NumPy spreads a long row."""
    start, is_nested = "", False
    for line in lines:
        is_nested = is_nested or "[[" in line
        goes_on = bool(start) and "[" not in line and line.startswith("  ")
        if start and not goes_on:
            yield start
        text = f"{start.rstrip()} {line.lstrip()}" if goes_on else line
        may_be_wrapped = is_nested and len(text) <= _LONGEST_WRAPPED_ROW
        is_open = may_be_wrapped and text.rfind("[") > text.rfind("]")
        start = text if is_open else ""
        if not is_open:
            yield text
    if start:
        yield start


Row = list[Any]

# In this order, since a comma beside one of the others is a decimal comma.
_SEPARATORS = "\t;|,"
_WRAPPING = str.maketrans("", "", '[](){}"')
_RULED_LINE = re.compile(r"[-=+:|_ ]*")
# A spreadsheet's `#N/A` or `#REF!` in the first cell is no comment.
_COMMENT = re.compile(r"\s*#(?!N/A|[A-Z/0]+[!?])")
# A row or column of so many counting numbers is labels, whatever the shape of the rest.
_PLAINLY_LABELS = 5
_LOOK_AHEAD = 100


@dataclass
class _Block:
    """Rows that follow one another, and the line of text above them if there is one."""

    above: str | None = None
    rows: list[Row] = field(default_factory=list)
    cell_count: int = 0
    first_line: str = ""
    rows_with_a_blank_end: int = 0

    @property
    def width(self) -> int:
        return len(self.rows[0])


def _cells(line: str) -> Row:
    """A line's cells, as numbers where they are. Empty ones are kept, except at the end."""
    text = line.translate(_WRAPPING).removeprefix("array").rstrip(PADDING + _SEPARATORS)
    if separator := next((mark for mark in _SEPARATORS if mark in text.strip(" ")), None):
        cells = text.split(separator)
    elif text.strip().isdecimal():
        cells = list(text.strip())
    else:
        cells = text.split()
    return [read_number(cell.strip()) for cell in cells]


def _has_a_blank_end(line: str) -> bool:
    """Whether a row's first or last cell is empty. A comma after a bracket ends no cell."""
    text = line.strip(" ")
    separator = next((mark for mark in "\t;," if mark in text.strip()), None)
    return bool(
        separator and "[" not in text and "(" not in text and separator in (text[0], text[-1])
    )


def _is_row(cells: Row) -> bool:
    """Whether it is a row, perhaps with slips in it, and not a title such as `Board 1`."""
    words = [cell for cell in cells if isinstance(cell, str) and cell]
    numbers = sum(not isinstance(cell, str) for cell in cells)
    return numbers > len(words) or (numbers > 0 and all(len(word) == 1 for word in words))


def _is_spoilt_row(cells: Row, block: _Block) -> bool:
    """Whether it is a row like `NaN,NaN,NaN` in a board. Names of columns would all differ."""
    fits = bool(block.rows) and len(cells) == block.width and "" not in cells
    return fits and len(set(cells)) < len(cells)


def _blocks(lines: Iterable[str]) -> Iterator[_Block]:
    for block in _runs_of_rows(one_row_a_line(lines)):
        top, *below = block.rows
        if 2 * len(top) <= len(below) and all(len(row) == len(below) for row in below):
            block.above, block.rows = block.first_line, below  # A number is the title.
        yield block


def _runs_of_rows(lines: Iterable[str]) -> Iterator[_Block]:
    block = _Block()
    for line in lines:
        text = normalize("NFKC", line[:LONGEST_LINE])
        if "--" in text and _RULED_LINE.fullmatch(text) and "|" in text:
            continue  # Under the header of a Markdown table.
        cells = [] if _COMMENT.match(text) else _cells(text)
        is_flat = side_of_flat_board(len(cells)) is not None and not block.rows
        if is_flat and _counts(cells):
            continue  # The column numbers above boards that are one row each.
        if _is_row(cells) or _is_spoilt_row(cells, block):
            block.first_line = block.first_line or _as_title(line)
            block.rows_with_a_blank_end += _has_a_blank_end(text)
            block.cell_count += len(cells) if len(line) <= LONGEST_LINE else len(line)
            if block.cell_count <= HUGE_BOARD_CELLS or not block.rows:
                block.rows.append(cells)
            if is_flat:
                yield block
                block = _Block()
            continue
        if block.rows:
            yield block
            block = _Block()
        if re.search(r"\w", text):
            block.above = _as_title(line)
    if block.rows:
        yield block


def _as_title(line: str) -> str:
    return line[:1000].strip(PADDING + _SEPARATORS + '"#')


def _counts(labels: Row) -> bool:
    """Whether these are 0, 1, 2... or 1, 2, 3..., in either direction."""
    ranges = (list(range(first, first + len(labels))) for first in (0, 1))
    return len(labels) > 1 and any(labels in (run, run[::-1]) for run in ranges)


def _without_labels(rows: list[Row]) -> list[Row]:
    """Drop a margin of empty cells, and the row and column numbers that pandas or a person adds."""
    while all(row[0] == "" for row in rows):
        rows = [row[1:] for row in rows]
    top, below = rows[0], rows[1:]
    if below and _counts([row[0] for row in below]):
        # The corner above the row numbers is empty, or is missing where spaces separate.
        has_corner = isinstance(top[0], str) and _counts(top[1:])
        # Numbers that count down to 0, like 2,1,0, are more likely stones after a spoilt cell.
        has_corner = has_corner and (top[-1] != 0 or len(top) > _PLAINLY_LABELS)
        if has_corner or (_counts(top) and len(top) == len(below[0]) - 1 > 2):
            return [row[1:] for row in below]
    if below and _are_labels(top, len(below)):
        rows = below
    side = [row[0] for row in rows]
    if len(rows[0]) > 1 and _are_labels(side, len(rows[0]) - 1):
        on_both_sides = [row[-1] for row in rows] == side
        rows = [row[1 : -1 if on_both_sides else None] for row in rows]
    return rows


def _are_labels(cells: Row, lines_beside: int) -> bool:
    leaves_square = len(cells) == lines_beside and 3 in cells
    return _counts(cells) and (leaves_square or len(cells) >= _PLAINLY_LABELS)


def _is_square(rows: list[Row]) -> bool:
    rows = _without_labels(rows)
    return len(rows) == len(rows[0])


def _rejoined(blocks: Iterator[_Block]) -> Iterator[tuple[_Block, bool]]:
    """Join the blocks that blank rows split from one board. With each: whether that is in doubt."""
    waiting: list[_Block] = []
    for block in blocks:
        is_apart = block.above is not None or side_of_flat_board(block.width) is not None
        is_whole = block.width > 1 and _is_square(block.rows)
        if waiting and (is_apart or is_whole or abs(block.width - waiting[0].width) > 1):
            yield from _as_rectangles(waiting)
            waiting = []
        waiting.append(block)
        joined = _join(waiting)
        if _is_square(joined.rows) or side_of_flat_board(joined.width):
            yield joined, False
            waiting = []
        elif len(joined.rows) > MAX_BOARD_SIDE:
            yield from _as_rectangles(waiting)
            waiting = []
    yield from _as_rectangles(waiting)


def _join(blocks: list[_Block]) -> _Block:
    rows = [row for block in blocks for row in block.rows]
    cells = sum(block.cell_count for block in blocks)
    blank_ends = sum(block.rows_with_a_blank_end for block in blocks)
    return _Block(blocks[0].above, rows, cells, rows_with_a_blank_end=blank_ends)


def _as_rectangles(blocks: list[_Block]) -> Iterator[tuple[_Block, bool]]:
    heights = {len(block.rows) for block in blocks}
    if heights == {1}:  # A blank line after every row.
        yield _join(blocks), False
    else:
        yield from ((block, len(heights) > 1) for block in blocks)


def _boards(lines: Iterable[str]) -> Iterator[StoredBoard | Problem]:
    for block, may_be_a_part in _rejoined(_blocks(lines)):
        if block.cell_count > HUGE_BOARD_CELLS:
            yield huge_board(f"over {HUGE_BOARD_CELLS:,} cells")
            continue
        rows = _without_labels(block.rows)
        height, width = len(rows), len(rows[0])
        if 1 < height != width and block.rows_with_a_blank_end >= height:
            message = (
                f"the first or last column is blank, and the rest is {width}x{height}, which is "
                "not square; fill that column with 0 or delete it"
            )
            yield Problem("bad_board", message)
            continue
        doubt = None
        if may_be_a_part:
            doubt = "may be part of a larger one that a blank row splits"
        elif width >= 9 and height > width and height % width == 0:
            doubt = "may be several that lack a blank line between them"
        elif height == width + 1 and _counts(rows[0]):
            doubt = "may have column numbers as its first row"
        elif height == width - 1 > 2 and _counts([row[0] for row in rows]):
            doubt = "may have row numbers as its first column"
        elif height == width - 1 and _names_columns(block):
            doubt = (
                f"may lack its first row, since {excerpt(block.above or '')} was taken for names"
            )
        problems = (Problem("uncertain", f"this {width}x{height} board {doubt}"),) if doubt else ()
        title = block.above if block.above and not _names_columns(block) else None
        cells = rows[0] if height == 1 and side_of_flat_board(width) else rows
        yield StoredBoard(cells, {"title": title} if title else {}, problems)


def _among_square_ones(boards: Iterator[StoredBoard | Problem]) -> Iterator[StoredBoard | Problem]:
    """Doubt a board that is a line or two off the size of square ones before it or soon after."""
    sides: set[int] = set()
    while some := list(itertools.islice(boards, _LOOK_AHEAD)):
        sizes = [_size(board) for board in some]
        sides |= {height for height, width in sizes if height == width}
        for board, (height, width) in zip(some, sizes, strict=True):
            is_off = 1 <= abs(height - width) <= 2 and not sides.isdisjoint((height, width))
            if isinstance(board, StoredBoard) and is_off and not board.problems:
                message = f"this {width}x{height} board is among square ones; a line may be lost"
                board = board._replace(problems=(Problem("uncertain", message),))
            yield board


def _size(board: StoredBoard | Problem) -> tuple[int, int]:
    is_matrix = isinstance(board, StoredBoard) and isinstance(board.cells[0], list)
    return (len(board[0]), len(board[0][0])) if is_matrix else (0, 0)


def _names_columns(block: _Block) -> bool:
    names = [cell for cell in _cells(block.above or "") if cell != ""]
    is_separated = any(mark in (block.above or "") for mark in _SEPARATORS)
    fits = len(names) > 1 and len(names) in (block.width, block.width - 1, block.width - 2)
    return fits and (is_separated or all(len(str(name)) == 1 for name in names))


def _lines_of(head: bytes) -> list[str]:
    return [line.decode("utf-8", "replace") for line in head.splitlines()[:200]]


def _recognises(head: bytes) -> bool:
    """A likely board among the first, in text that is mostly rows and is no table of variables."""
    if re.match(rb'[\[\s]*\{\s*"', head):
        return False  # JSON.
    if re.match(rb"(?i)[^\r\n\[]*\bsource\b[^\r\n\[]*\bgame\b", head):
        return False  # A table of a report.
    if TABLE_OF_MATRICES.match(head):
        return False
    lines = [line for line in one_row_a_line(_lines_of(head)) if re.search(r"\w", line)]
    if not any(_is_row(_cells(normalize("NFKC", line))) for line in lines[:6]):
        return False
    blocks = [block for block, _ in _rejoined(_blocks(_lines_of(head)))]
    if 2 * sum(len(block.rows) for block in blocks) < len(lines) - 1:
        return False
    return any(
        looks_like_board(_without_labels(block.rows))
        and (_is_square(block.rows) or not _names_columns(block))
        and not (_names_columns(block) and block.width < _PLAINLY_LABELS)
        for block in blocks[:3]
    )


def _resembles(head: bytes) -> bool:
    if re.search(rb"[A-Z]\[|(?i:go_?board).*\[\[", head, re.DOTALL):
        return False  # SGF, or a table of boards.
    if TABLE_OF_MATRICES.match(head):
        return False
    rows = (row for block in _blocks(_lines_of(head)) for row in block.rows if len(row) > 1)
    return any(2 * sum(cell in (0, 1, 2) for cell in row) > len(row) for row in rows)


def _cut(source: Source, options: Options) -> Iterator[Item]:
    lines = iter(DecodedLines(source, options.encoding))
    top = list(itertools.islice(lines, 1))
    boards = _among_square_ones(_boards(itertools.chain(top, lines)))
    if (first := next(boards, None)) is None:
        start = f"text that starts {excerpt(top[0])}" if top else "an empty file"
        message = f"no rows of 0, 1 and 2, and no goBoard column, in {start}; {NO_BOARD_FIELD}"
        raise UnusableRecord("no_game", message)
    yield from as_pieces(source, "grid", itertools.chain([first], boards))


GRID = Format(
    "grid", _recognises, _cut, read_board, shared_extensions=(".csv", ".tsv"), resembles=_resembles
)
