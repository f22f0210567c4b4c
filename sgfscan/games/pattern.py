"""A pattern of stones: its forms on a board, and the diagrams that it is read from."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np

from sgfscan.errors import InputError
from sgfscan.games.limits import MAX_BOARD_SIDE
from sgfscan.games.record import Array
from sgfscan.games.steps import BLACK, EMPTY, WHITE
from sgfscan.games.symmetries import SYMMETRY_COUNT, turned
from sgfscan.games.text import counted

# A pattern, and its sixteen forms: eight orientations, each in both colourings.
#
# Symmetries 0 to 3 turn the pattern clockwise by that many quarters. 4 to 7 first mirror it left
# to right, and then turn it in the same way.

# What each symbol allows on its point.
ALLOWS = {
    ".": (EMPTY,),
    "X": (BLACK,),
    "O": (WHITE,),
    "x": (BLACK, EMPTY),
    "o": (WHITE, EMPTY),
    "?": (EMPTY, BLACK, WHITE),
}
# Clockwise.
EDGES = ("top", "right", "bottom", "left")

_OTHER_COLOR = str.maketrans("XOxo", "OXox")
_MIRRORED = {"left": "right", "right": "left"}


@dataclass(frozen=True)
class Pattern:
    """Rows of symbols, and the sides on which they meet the board's edge."""

    # One symbol of `ALLOWS` for each point.
    rows: tuple[str, ...]
    edges: frozenset[str] = frozenset()

    @classmethod
    def of_board(cls, matrix: Array) -> Self:
        return cls(
            tuple("".join(".XO"[point] for point in row) for row in matrix), frozenset(EDGES)
        )

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.rows), len(self.rows[0])

    def forms(self, fixed_color: bool) -> Iterator["Form"]:
        """Some may look the same. Those in the pattern's own colours come first."""
        numbers = np.arange(len(self.rows) * len(self.rows[0])).reshape(self.shape)
        for swapped in (False,) if fixed_color else (False, True):
            symbols = "".join(self.rows).translate(_OTHER_COLOR if swapped else {})
            for symmetry in range(SYMMETRY_COUNT):
                mirrored, quarters = divmod(symmetry, 4)
                origins = turned(numbers, symmetry)
                rows = tuple("".join(symbols[n] for n in row) for row in origins.tolist())
                edges = (_MIRRORED.get(edge, edge) if mirrored else edge for edge in self.edges)
                now_edges = frozenset(EDGES[(EDGES.index(edge) + quarters) % 4] for edge in edges)
                yield Form(Pattern(rows, now_edges), symmetry, swapped, origins)


class Form(NamedTuple):
    """A pattern as it lies on a board."""

    looks: Pattern
    symmetry: int
    swapped: bool
    # For each point of `looks`: which point of the original it is, counted row by row.
    origins: Array


# Reading a pattern from text, as Sensei's Library draws diagrams.

MAX_PATTERN_BYTES = 100_000

_SIDE_EDGES = "|+"
_SYMBOLS = {*ALLOWS, *_SIDE_EDGES, "-"}
# A star point, and what word processors make of dots and dashes.
_SAME_AS = str.maketrans(",·–—−", "..---")
# Sensei's options for a diagram, which start its title line, as in `$$Wcm11 A joseki`.
_OPTIONS = re.compile(r"(?=\S)[BW]?c?[0-9]*(?:m[0-9]+)?(?:\s|$)")
_LEGEND = "a pattern has X, O, . for empty, ? for anything, x and o for that colour or empty"


class _Line(NamedTuple):
    number: int
    # All but spaces, with the column of each.
    symbols: str
    columns: list[int]
    words: list[str]
    has_prefix: bool
    has_options: bool

    @property
    def is_edge(self) -> bool:
        return not self.symbols.strip("|+-")

    @property
    def points(self) -> str:
        return self.symbols.strip(_SIDE_EDGES)


class _Fault(Exception):
    def __init__(self, line: _Line, index: int, what: str) -> None:
        column = line.columns[index] if index < len(line.columns) else line.columns[-1] + 1
        super().__init__(f"line {line.number}, column {column}: {what}")


def read_pattern(text: str, name: str = "--pattern") -> Pattern:
    """Raises `InputError`, which gives the line and column of the fault."""
    if re.match(r"\s*\(\s*;", text):
        raise InputError(f"{name} is SGF, not a diagram; --position searches for a record's board")
    lines = [_line(number, line) for number, line in enumerate(re.split(r"\r\n?|\n", text), 1)]
    lines = _without_titles([line for line in lines if line.symbols])
    if all(line.is_edge for line in lines):
        raise InputError(f"{name} holds no diagram: {_LEGEND}")
    try:
        pattern = _diagram(lines)
    except _Fault as fault:
        raise InputError(f"{name}, {fault}") from None
    if not "".join(pattern.rows).strip("?"):
        raise InputError(f"{name} asks nothing: every point is ?")
    return pattern


def _line(number: int, text: str) -> _Line:
    # Forums wrap a diagram in these tags.
    text = re.sub(r"\[/?go\]", lambda tag: " " * len(tag[0]), text)
    prefix = re.match(r"\W*?\$\$", text)
    start = prefix.end() if prefix else 0
    found = [
        (symbol, column)
        for column, character in enumerate(text[start:], start + 1)
        for symbol in unicodedata.normalize("NFKC", character).translate(_SAME_AS)
        if symbol.isprintable() and not symbol.isspace()
    ]
    symbols, columns = "".join(symbol for symbol, _ in found), [column for _, column in found]
    has_options = bool(prefix and _OPTIONS.match(text, start))
    return _Line(number, symbols, columns, text[start:].split(), bool(prefix), has_options)


def _without_titles(lines: list[_Line]) -> list[_Line]:
    """Words may stand above a diagram, and anywhere around one that is marked with `$$`."""
    clean = [line for line in lines if _SYMBOLS.issuperset(line.symbols) and not line.is_edge]
    width = len(clean[0].points) if clean else 0
    if any(line.has_prefix for line in lines):
        lines = [line for line in lines if line.has_prefix or _is_row(line, width)]
    for number, line in enumerate(lines):
        if _is_row(line, width):
            return lines[number:]
    return [line for line in lines if not line.has_options]


def _is_row(line: _Line, width: int) -> bool:
    """Also true for a row with a typing error, which must not be dropped as a title."""
    if line.has_options:
        return False
    share_known = sum(symbol in _SYMBOLS for symbol in line.symbols) / len(line.symbols)
    is_spaced = all(len(word) == 1 for word in line.words)
    fits = len(line.points) == width
    has_remark = 1 < width < len(line.points) and _SYMBOLS.issuperset(line.points[:width])
    if share_known >= 0.5 and (fits or is_spaced):
        return True
    return share_known >= 0.75 or (fits and is_spaced) or has_remark


def _diagram(lines: list[_Line]) -> Pattern:
    edges = {edge for edge, line in (("top", lines[0]), ("bottom", lines[-1])) if line.is_edge}
    rows = lines["top" in edges : len(lines) - ("bottom" in edges)]
    for row in rows:
        _check_symbols(row)
    for edge, end in (("left", 0), ("right", -1)):
        if any(row.symbols[end] in _SIDE_EDGES for row in rows):
            edges.add(edge)
            for row in rows:
                if row.symbols[end] not in _SIDE_EDGES:
                    index = 0 if edge == "left" else len(row.symbols)
                    raise _Fault(
                        row, index, f"other rows have a {edge} edge, and this one has none"
                    )
    _check_shape(rows, "left" in edges)
    return Pattern(tuple(row.points for row in rows), frozenset(edges))


def _check_symbols(row: _Line) -> None:
    if row.has_options:
        raise _Fault(row, 0, "a second diagram starts here; give one at a time")
    if row.is_edge:
        raise _Fault(row, 0, "an edge can only be above the first row or below the last")
    start = row.symbols.index(row.points)
    for index, symbol in enumerate(row.points, start):
        if symbol in _SYMBOLS - ALLOWS.keys():
            raise _Fault(row, index, f"{symbol!r} is an edge, and cannot be inside a row")
        if symbol not in ALLOWS:
            hint = "write numbered stones as X or O" if symbol.isdigit() else _LEGEND
            raise _Fault(row, index, f"{symbol!r} is not a point; {hint}")


def _check_shape(rows: list[_Line], has_left_edge: bool) -> None:
    width = len(rows[0].points)
    if width > MAX_BOARD_SIDE or len(rows) > MAX_BOARD_SIDE:
        row, index = (rows[0], MAX_BOARD_SIDE) if width > MAX_BOARD_SIDE else (rows[-1], 0)
        raise _Fault(row, index, f"no board has more than {MAX_BOARD_SIDE} rows or columns")
    least_gap = min((below.number - above.number for above, below in pairwise(rows)), default=1)
    for above, row in pairwise(rows):
        if row.number - above.number > least_gap:
            raise _Fault(row, 0, "there is a gap above this row; give one diagram, in one block")
        if len(row.points) != width:
            message = f"this row has {counted(len(row.points), 'point')}, and the first has {width}"
            raise _Fault(row, has_left_edge + min(width, len(row.points)), message)
