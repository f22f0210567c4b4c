"""A stored 0/1/2 board as a game of one setup node, whichever format held it."""

import json
import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any, NamedTuple
from unicodedata import normalize

import numpy as np

from sgfscan.errors import InputError
from sgfscan.formats.format import Item, Piece
from sgfscan.formats.game_type import assume_rules
from sgfscan.games.dialect import BAD_CELL, FIELDS, Dialect, field_key, planes_first
from sgfscan.games.limits import MAX_BOARD_SIDE, MAX_GAME_BYTES, MIB
from sgfscan.games.matrices import UnknownCell, read_index, read_matrix
from sgfscan.games.options import Options
from sgfscan.games.problems import Problem, Skipped, UnusableRecord
from sgfscan.games.record import Array, GameInfo, Record, Tree
from sgfscan.games.steps import COLOR_SHIFT, ENDS_NODE, NOWHERE, ROW_SHIFT
from sgfscan.sources.names import passed_over_label
from sgfscan.sources.unpacker import PassedOver, Source

# The work that one board takes, in bytes of SGF: alone, and in a block.
BOARD_WORK, _WORK_IN_A_BLOCK = 500, 150
# Fewer boards are read more quickly one at a time.
_LEAST_BLOCK = 32
# A board with more cells is refused without a look at them.
HUGE_BOARD_CELLS = 100_000
# The formats in which a board may have fields.
BOARD_FORMATS = ("csv", "json", "npz", "parquet")
# Field names, as `field_key` spells them.
BOARD, SELECTION = "goboard", ("selectedrow", "selectedcolumn")
_FLAT_BOARD_SIDES = {side * side: side for side in (9, 13, 15, 19)}
NO_BOARD_FIELD = "--field goBoard=NAME reads boards under another name"
PLANES_HINT = "--channels 0,1 reads Black's and White's stones from two planes"
_REPORT_KEY = {"source", "game", "node"}
# A spreadsheet's `'1` and `1,00`, and NumPy's `1.` and `1.0e+00`. `1,000` could be a thousand.
_NUMBER = re.compile(r"'?([-+]?[0-9]{1,12}(?:\.[0-9]{0,30}|,[0-9]{1,2})?(?:[eE][-+]?[0-9]{1,2})?)")
_ENCODER = json.JSONEncoder(default=str, sort_keys=True)
_INNER_LIST = re.compile(r"\[([^\[\]]*)\]")


class StoredBoard(NamedTuple):
    # Rows of cells, a NumPy array, or the text of either. It has not been checked yet.
    cells: Any
    fields: Mapping[str, Any] = {}
    problems: tuple[Problem, ...] = ()
    # The cells are known to be 0, 1 and 2, whatever `--cells` says.
    is_checked: bool = False


class Block(NamedTuple):
    """Boards that follow one another in a source. A board's place is its number in the block."""

    length: int
    # For each shape: the places of its boards, and their checked 0/1/2 matrices.
    stacks: list[tuple[Array, Array]]
    # By place: the cells of each board that is in no stack, since something is wrong with it.
    others: dict[int, Any]
    # By name: a value for each board.
    fields: Mapping[str, Sequence[Any]] = {}
    problems: tuple[Problem, ...] = ()


def as_block(arrays: Iterable[tuple[Array, Array]], dialect: Dialect, others: Any = ()) -> Block:
    """Check each array of boards, given with their places. `others` has the rest, by place."""
    stacks, others = [], dict(others)
    for places, cells in arrays:
        matrices, is_good = _as_matrices(cells, dialect), np.zeros(len(places), bool)
        if matrices is not None:
            is_good = matrices.reshape(len(places), -1).max(axis=1) < BAD_CELL
            stacks.append((places[is_good], matrices if is_good.all() else matrices[is_good]))
        others |= zip(places[~is_good].tolist(), cells[~is_good], strict=True)
    return Block(len(others) + sum(len(places) for places, _ in stacks), stacks, others)


def single_boards(piece: Piece, places: Iterable[int] | None = None) -> Iterator[Piece]:
    """The boards of a block, or those at these places, each as a piece of its own."""
    block: Block = piece.content
    for place in range(block.length) if places is None else places:
        fields = {name: values[place] for name, values in block.fields.items()}
        board = StoredBoard(block.others.get(place), fields, block.problems)
        for stacked, matrices in block.stacks:
            if (index := stacked.searchsorted(place)) < len(stacked) and stacked[index] == place:
                board = board._replace(cells=matrices[index], is_checked=True)
        yield piece._replace(game=piece.game + place, content=board, size=BOARD_WORK)


def smaller_blocks(piece: Piece, count: int) -> Iterator[Piece]:
    """A block as so many that are about equally long."""
    block: Block = piece.content
    if count <= 1:
        yield piece
        return
    length = -(-block.length // count)
    for start in range(0, block.length, length):
        end, stacks = min(start + length, block.length), []
        for places, matrices in block.stacks:
            inside = slice(*places.searchsorted([start, end]))
            stacks.append((places[inside] - start, matrices[inside]))
        others = {n - start: block.others[n] for n in range(start, end) if n in block.others}
        fields = {name: values[start:end] for name, values in block.fields.items()}
        part = Block(end - start, stacks, others, fields, block.problems)
        yield piece._replace(
            game=piece.game + start, content=part, size=part.length * _WORK_IN_A_BLOCK
        )


def board_field(names: Iterable[Any], dialect: Dialect) -> Any:
    """The one of these names that holds the board, or None."""
    found = [name for name, key in dialect.keys(names).items() if key == BOARD]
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
    return None if is_missing(value) else str(value).encode("utf-8", "replace").decode()


def huge_board(size: str) -> Problem:
    message = f"the board has {size}, and the most is {MAX_BOARD_SIDE} a side; skipped"
    return Problem("too_large", message)


def as_pieces(
    source: Source, format: str, boards: Iterable[StoredBoard | Block | Problem]
) -> Iterator[Item]:
    """Number the boards. A problem stands for one that could not even be cut out."""
    game = 0
    for board in boards:
        if isinstance(board, Block):
            piece = Piece(source.name, game, format, board, board.length * _WORK_IN_A_BLOCK)
            yield from [piece] if board.length >= _LEAST_BLOCK else single_boards(piece)
        elif isinstance(board, Problem):
            yield Skipped(source.name, game, board)
        elif (size := _length(board)) > MAX_GAME_BYTES:
            message = f"the board's fields are longer than {MAX_GAME_BYTES // MIB} MiB; skipped"
            yield Skipped(source.name, game, Problem("too_large", message))
        else:
            yield Piece(source.name, game, format, board, max(size, BOARD_WORK))
        game += board.length if isinstance(board, Block) else 1
    if not game:
        raise UnusableRecord("no_game", "it holds no boards")


def _length(board: StoredBoard) -> int:
    values = (board.cells, *board.fields.values())
    return sum(len(value) for value in values if isinstance(value, str | bytes | list))


def read_board(piece: Piece, options: Options, all_branches: bool = False) -> Record:
    cells, fields, problems, is_checked = piece.content
    try:
        board = np.array(cells if is_checked else _checked(cells, options.dialect), np.uint16)
    except InputError as error:
        hint = " (--cells 0,1,-1 names other values)" if isinstance(error, UnknownCell) else ""
        raise UnusableRecord("bad_board", f"{error}{hint}; skipped") from None
    rows, columns = np.nonzero(board)
    stones = board[rows, columns] << COLOR_SHIFT | rows << ROW_SHIFT | columns
    steps = np.append(stones, NOWHERE | ENDS_NODE).astype(np.uint16)
    tree = Tree(steps, 1, 1, len(steps))

    keys = options.dialect.keys(fields)
    named = [(keys[name], value) for name, value in fields.items() if not is_missing(value)]
    given = dict(named)
    board_id = as_id(given.get("id", given.get("boardid")))
    info = GameInfo(properties=as_json(fields), format=piece.format, board_id=board_id)
    height, width = board.shape
    record = Record(piece.source, piece.game, height, width, tree, info, [*problems], options.rules)
    if record.rules is None and given.get("gametype") == "inarow":
        record.rules, assumed = assume_rules("a stored board names no rules")
        record.problems.append(assumed)
    if not given.keys().isdisjoint(SELECTION):
        try:
            row = _selected(named, "selectedRow", height)
            record.selected_stone = row, _selected(named, "selectedColumn", width)
        except InputError as error:
            record.problems.append(Problem("bad_request", f"{error}; not answered", 0))
    return record


def _checked(cells: Any, dialect: Dialect) -> Any:
    """The 0/1/2 matrix, or else an `InputError` that says what is wrong."""
    if isinstance(cells, str):
        cells = _from_text(cells)
    if isinstance(cells, list):
        count = sum(len(row) if isinstance(row, list) else 1 for row in cells)
        if count > HUGE_BOARD_CELLS:
            raise UnusableRecord(*huge_board(f"{count:,} cells")[:2])
        if count == len(cells) and (side := side_of_flat_board(count)):
            cells = [cells[start : start + side] for start in range(0, count, side)]
        elif cells and isinstance(cells[0], list) and cells[0] and isinstance(cells[0][0], list):
            with suppress(ValueError):
                cells = np.array(cells)
    if isinstance(cells, np.ndarray):
        matrices = _as_matrices(cells[None], dialect)
        if matrices is not None and matrices.max() < BAD_CELL:
            return matrices[0]
        if cells.ndim == 3:
            raise InputError(_fault_in_planes(cells, matrices, dialect))
        if cells.ndim == 1 and (side := side_of_flat_board(cells.size)):
            cells = cells.reshape(side, side)
    return read_matrix(cells, MAX_BOARD_SIDE, values=dialect.cells)


def _as_matrices(boards: Array, dialect: Dialect) -> Array | None:
    """As `Dialect.as_matrices`, or None if the array's shape or type is not that of boards."""
    if boards.ndim == 2 and (side := side_of_flat_board(boards.shape[1])):
        boards = boards.reshape(-1, side, side)
    if boards.ndim == 4 and dialect.channels and boards.dtype.kind in "biuf":
        _, planes, *size = planes_first(boards).shape
        fits = max(dialect.channels) < planes
    else:
        size, fits = list(boards.shape[1:]), boards.ndim == 3 and boards.dtype.kind in "iuf"
    fits = fits and all(1 <= side <= MAX_BOARD_SIDE for side in size)
    return dialect.as_matrices(boards) if fits else None


def _fault_in_planes(planes: Array, matrices: Array | None, dialect: Dialect) -> str:
    if not dialect.channels:
        return f"the board has the shape {planes.shape}; {PLANES_HINT}"
    black, white = dialect.channels
    if matrices is None:
        return f"the shape {planes.shape} has no planes {black} and {white} of a board"
    row, column = np.argwhere(matrices[0] == BAD_CELL)[0]
    values = planes_first(planes[None])[0, [black, white], row, column]
    return (
        f"at row {row}, column {column}, planes {black} and {white} have {values[0]} and "
        f"{values[1]}; each must be 0 or 1, and only one may be 1"
    )


def _from_text(text: str) -> Any:
    if len(text) > 10 * HUGE_BOARD_CELLS:
        raise UnusableRecord(*huge_board(f"{len(text):,} characters")[:2])
    # Anything but brackets and NumPy's words between the rows could be a cell that would be lost.
    between = re.sub(r"array\(|list\(|dtype=\w+|[\s,)]", "", _INNER_LIST.sub("", text))
    if between not in ("", "[]"):
        return text
    rows = rows_in_brackets(text)
    return rows if between or len(rows) != 1 else rows[0]


def _selected(named: list[tuple[str, Any]], name: str, size: int) -> int:
    first, *others = [value for key, value in named if key == field_key(name)] or [None]
    if any(other != first for other in others):
        raise InputError(f"{name}: is given twice, with different values")
    return read_index(read_number(first) if isinstance(first, str) else first, name, size)


def is_missing(value: object) -> bool:
    return value is None or value == "" or (isinstance(value, float) and math.isnan(value))


def as_json(value: object) -> str:
    """A board's fields, or one of them, as `properties` holds it."""
    text = _ENCODER.encode(value)
    if "NaN" in text or "Infinity" in text:
        # Python writes these, but they are not JSON.
        return json.dumps(json.loads(text, parse_constant=lambda _: None))
    return text


def field_hints(properties: str, dialect: Dialect, how: str) -> Iterator[str]:
    """What `--field` would make of a board's fields that went unused, or what it did not find.

    `how` is the words that tell the user to give a flag.
    """
    names = list(json.loads(properties))
    keys = dialect.keys(names)
    for ours, theirs in dialect.fields:
        if ours != BOARD and field_key(theirs) not in map(field_key, names):
            yield f"--field {FIELDS[ours]}={theirs}: some boards have no field of that name."
    row, column, board_id = (
        next((name for name in names if len(name) < 50 and re.fullmatch(like, name)), None)
        for like in (
            r"(?i)(?:.+[ _])?(?:row|r|y)",
            r"(?i)(?:.+[ _])?(?:col|column|c|x)",
            r"(?i:.+[ _]id|uuid)|.*[a-z]I[dD]",
        )
    )
    if row and column and set(keys.values()).isdisjoint(SELECTION):
        yield (
            f"The fields {row} and {column} selected no stone. To check it, {how} "
            f"--field selectedRow={row} --field selectedColumn={column}"
        )
    if board_id and set(keys.values()).isdisjoint(("id", "boardid")):
        yield f"To have {board_id} as board_id, {how} --field id={board_id}"
