"""A stored 0/1/2 board as a game of one setup node, whichever format held it."""

import json
import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from errno import EINVAL
from functools import lru_cache
from typing import IO, Any, NamedTuple
from unicodedata import normalize

import numpy as np
import numpy.typing as npt

from sgfscan.errors import InputError
from sgfscan.formats.format import Item, Piece
from sgfscan.formats.game_info import assume_rules
from sgfscan.games.limits import MAX_BOARD_SIDE, MAX_GAME_BYTES, MIB
from sgfscan.games.matrices import read_index, read_matrix
from sgfscan.games.options import Options
from sgfscan.games.problems import Problem, Skipped, UnusableRecord
from sgfscan.games.record import GameInfo, Record, Tree
from sgfscan.games.steps import COLOR_SHIFT, ENDS_NODE, NOWHERE, ROW_SHIFT
from sgfscan.sources.names import passed_over_label, printable
from sgfscan.sources.streams import on_disk
from sgfscan.sources.unpacker import PassedOver, Source

# The work that one board takes, in bytes of SGF.
BOARD_WORK = 500
# A board with more cells is refused without a look at them.
HUGE_BOARD_CELLS = 100_000
# Field names, as `field_key` spells them.
BOARD, SELECTION = "goboard", ("selectedrow", "selectedcolumn")
_FLAT_BOARD_SIDES = {side * side: side for side in (9, 13, 15, 19)}
_REPORT_KEY = {"source", "game", "node"}
# A spreadsheet's `'1` and `1,00`, and NumPy's `1.` and `1.0e+00`. `1,000` could be a thousand.
_NUMBER = re.compile(r"'?([-+]?[0-9]{1,12}(?:\.[0-9]{0,30}|,[0-9]{1,2})?(?:[eE][-+]?[0-9]{1,2})?)")
_INNER_LIST = re.compile(r"\[([^\[\]]*)\]")


class StoredBoard(NamedTuple):
    # Rows of cells, a NumPy array, or the text of either. It has not been checked yet.
    cells: Any
    fields: Mapping[str, Any] = {}
    problems: tuple[Problem, ...] = ()


@lru_cache(maxsize=1024)
def field_key(name: object) -> str:
    """One spelling for `goBoard`, `go_board` and `Go Board`."""
    return re.sub(r"[\W_]+", "", normalize("NFKC", str(name)[:100])).lower()


def board_field(names: Iterable[Any]) -> Any:
    """The one of these names that holds the board, or None."""
    found = [name for name in names if field_key(name) == BOARD]
    if len(found) > 1:
        raise UnusableRecord("bad_board", f"both {found[0]} and {found[1]} are given; skipped")
    return found[0] if found else None


def is_from_a_report(columns: Iterable[str]) -> bool:
    """Such a table repeats games that are likely to lie beside it."""
    return set(columns) >= _REPORT_KEY


def passed_over(source: Source) -> PassedOver:
    return PassedOver(passed_over_label(source.name))


def side_of_flat_board(cells: int) -> int | None:
    """The side of the usual board that one long row spells out, if it has that many cells."""
    return _FLAT_BOARD_SIDES.get(cells)


def looks_like_board(rows: Sequence[Sequence[Any]]) -> bool:
    """Whether a matrix that nobody called a board is one, perhaps with a slip or two in it."""
    if len(rows) == 1 and side_of_flat_board(len(rows[0])):
        is_shaped = True
    else:
        widths = sorted(map(len, rows)) or [0]
        short, long = sorted((len(rows), widths[len(widths) // 2]))
        is_shaped = 2 <= short == long or 3 <= short < long <= 2 * short
        is_shaped = is_shaped and long <= MAX_BOARD_SIDE
    cells = [cell in (0, 1, 2) for row in rows for cell in row] if is_shaped else []
    return is_shaped and sum(cells) >= 0.95 * len(cells)


@lru_cache(maxsize=1024)
def read_number(text: str) -> int | float | str:
    """The number that a cell of text holds, or else the text."""
    match = _NUMBER.fullmatch(normalize("NFKC", text[:100]).strip())
    if match is None:
        return text
    number = float(match[1].replace(",", "."))
    return int(number) if number.is_integer() else number


def rows_in_brackets(text: str) -> list[list[Any]]:
    """The rows of a matrix as JSON, Python or NumPy prints it."""
    rows = (row.replace(",", " ").split() for row in _INNER_LIST.findall(text))
    return [list(map(read_number, row)) for row in rows]


def as_id(value: object) -> str | None:
    if isinstance(value, float) and value.is_integer():
        value = int(value)  # Whole numbers turn into these in a column that has gaps.
    return None if _is_missing(value) else str(value).encode("utf-8", "replace").decode()


def huge_board(size: str) -> Problem:
    message = f"the board has {size}, and the most is {MAX_BOARD_SIDE} a side; skipped"
    return Problem("too_large", message)


def as_pieces(
    source: Source, format: str, boards: Iterable[StoredBoard | Problem]
) -> Iterator[Item]:
    """Number the boards. A problem stands for one that could not even be cut out."""
    game = -1
    for game, board in enumerate(boards):
        if isinstance(board, Problem):
            yield Skipped(source.name, game, board)
            continue
        values = (board.cells, *board.fields.values())
        size = sum(len(value) for value in values if isinstance(value, str | bytes | list))
        if size > MAX_GAME_BYTES:
            message = f"the board's fields are longer than {MAX_GAME_BYTES // MIB} MiB; skipped"
            yield Skipped(source.name, game, Problem("too_large", message))
        else:
            yield Piece(source.name, game, format, board, max(size, BOARD_WORK))
    if game < 0:
        raise UnusableRecord("no_game", "it holds no boards")


def read_board(piece: Piece, options: Options, all_branches: bool = False) -> Record:
    cells, fields, problems = piece.content
    try:
        board = _checked(cells)
    except InputError as error:
        raise UnusableRecord("bad_board", f"{error}; skipped") from None
    rows, columns = np.nonzero(board)
    stones = board[rows, columns] << COLOR_SHIFT | rows << ROW_SHIFT | columns
    steps = np.append(stones, NOWHERE | ENDS_NODE).astype(np.uint16)
    tree = Tree(steps, 1, 1, len(steps))

    given = {field_key(name): value for name, value in fields.items() if not _is_missing(value)}
    board_id = as_id(given.get("id", given.get("boardid")))
    info = GameInfo(properties=_as_json(fields), format=piece.format, board_id=board_id)
    height, width = board.shape
    record = Record(piece.source, piece.game, height, width, tree, info, [*problems], options.rules)
    if record.rules is None and given.get("gametype") == "inarow":
        record.rules, assumed = assume_rules("a stored board names no rules")
        record.problems.append(assumed)
    if not given.keys().isdisjoint(SELECTION):
        try:
            row = _selected(fields, "selectedRow", height)
            record.selected_stone = row, _selected(fields, "selectedColumn", width)
        except InputError as error:
            record.problems.append(Problem("bad_request", f"{error}; not answered", 0))
    return record


def _checked(cells: Any) -> npt.NDArray[np.uint16]:
    if isinstance(cells, str):
        cells = _from_text(cells)
    if isinstance(cells, list):
        count = sum(len(row) if isinstance(row, list) else 1 for row in cells)
        if count > HUGE_BOARD_CELLS:
            raise UnusableRecord(*huge_board(f"{count:,} cells")[:2])
        if count == len(cells) and (side := side_of_flat_board(count)):
            cells = [cells[start : start + side] for start in range(0, count, side)]
    elif isinstance(cells, np.ndarray):
        if cells.ndim == 1 and (side := side_of_flat_board(cells.size)):
            cells = cells.reshape(side, side)
        fits = cells.ndim == 2 and 1 <= min(cells.shape) <= max(cells.shape) <= MAX_BOARD_SIDE
        if (
            fits
            and cells.dtype.kind in "iuf"
            and ((cells == 0) | (cells == 1) | (cells == 2)).all()
        ):
            return np.array(cells, np.uint16)
    return np.array(read_matrix(cells, MAX_BOARD_SIDE), np.uint16)


def _from_text(text: str) -> Any:
    if len(text) > 10 * HUGE_BOARD_CELLS:
        raise UnusableRecord(*huge_board(f"{len(text):,} characters")[:2])
    # Anything but brackets and NumPy's words between the rows could be a cell that would be lost.
    between = re.sub(r"array\(|list\(|dtype=\w+|[\s,)]", "", _INNER_LIST.sub("", text))
    if between not in ("", "[]"):
        return text
    rows = rows_in_brackets(text)
    return rows if between or len(rows) != 1 else rows[0]


def _selected(fields: Mapping[str, Any], name: str, size: int) -> int:
    spellings = (value for other, value in fields.items() if field_key(other) == field_key(name))
    first, *others = [value for value in spellings if not _is_missing(value)] or [None]
    if any(other != first for other in others):
        raise InputError(f"{name}: is given twice, with different values")
    return read_index(read_number(first) if isinstance(first, str) else first, name, size)


def _is_missing(value: object) -> bool:
    return value is None or value == "" or (isinstance(value, float) and math.isnan(value))


def _as_json(fields: Mapping[str, Any]) -> str:
    text = json.dumps(fields, default=str, sort_keys=True)
    if "NaN" in text or "Infinity" in text:
        # Python writes these, but they are not JSON.
        return json.dumps(json.loads(text, parse_constant=lambda _: None))
    return text


# Opening the binary formats, whose libraries must seek and have errors of their own.


@contextmanager
def seekable(source: Source, title: str, *damage: type[Exception]) -> Iterator[IO[bytes]]:
    """The source as a file. Errors that mean `damage` become a problem that names the format."""
    cause = None
    with on_disk(source.chunks, source.path) as path, open(path, "rb") as file:
        try:
            yield file
        except damage as error:
            # A damaged offset makes a seek fail with EINVAL.
            if isinstance(error, MemoryError) or getattr(error, "errno", None) not in (
                None,
                EINVAL,
            ):
                raise  # The machine's fault, not the file's.
            # Not raised yet: if the download or the archive failed, that is the better cause.
            cause = printable(str(error)).strip()
    if cause is not None:
        message = f"not readable as {title} ({cause}); any boards that could be read were kept"
        raise UnusableRecord("unreadable", message)
