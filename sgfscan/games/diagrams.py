"""Diagrams as Sensei's Library, GTP's `showboard` and `sgfscan show` draw them in text."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from string import ascii_lowercase
from typing import NamedTuple

from sgfscan.errors import InputError
from sgfscan.games.limits import MAX_BOARD_SIDE
from sgfscan.games.pattern import ALLOWS, EDGES, Pattern
from sgfscan.games.points import column_label
from sgfscan.games.text import counted

MAX_PATTERN_BYTES = 100_000


def _meanings(empty: str, black: str, white: str) -> dict[str, str]:
    return dict.fromkeys(empty, ".") | dict.fromkeys(black, "X") | dict.fromkeys(white, "O")


# Sensei's marks are circles, squares, triangles and crosses, in this order.
_SENSEIS = _meanings("CSTM*" + ascii_lowercase, "B#YZ", "W@QP") | {s: s for s in ALLOWS}
# With coordinates: star points, and the marks of our own `show`.
_PRINTED = _meanings(".+*!BW" + ascii_lowercase, "Xx#%", "Oo@0")
_BY_INITIAL = _meanings(".+", "Bb", "Ww")

_SIDE_EDGES = "|+"
_PLAIN_SYMBOLS = {*ALLOWS, *_SIDE_EDGES, "-"}
_SYMBOLS = {*_PLAIN_SYMBOLS, *_SENSEIS, *"0123456789"}
# A star point, drawn stones, and what word processors make of dots and dashes.
_SAME_AS = str.maketrans(",·–—−●○", "..---XO")
# Sensei's options for a diagram, which start its title line, as in `$$Wcm11 A joseki`.
_OPTIONS = re.compile(r"(?=\S)[BW]?c?[0-9]*(?:m[0-9]+)?(?:\s|$)")
_COLUMN_NAMES = [
    f" {' '.join(column_label(column, game_type) for column in range(MAX_BOARD_SIDE))} "
    for game_type in ("go", "inarow")
]
_LEGEND = "a pattern has X, O, . for empty, ? for anything, x and o for that colour or empty"


class _Line(NamedTuple):
    number: int
    # Without any `$$`.
    text: str
    # All but spaces, with the column of each.
    symbols: str
    columns: list[int]
    has_prefix: bool
    has_options: bool

    @property
    def is_edge(self) -> bool:
        return not self.symbols.strip("|+-")

    @property
    def is_spaced(self) -> bool:
        return all(len(word) == 1 for word in self.text.split())

    @property
    def points(self) -> str:
        return self.symbols.strip(_SIDE_EDGES)

    @property
    def column_names(self) -> list[str]:
        """Empty unless it is like `A B C`. Pachi draws a second board beside the first."""
        names = re.split(r"\s{5,}", self.text.strip().upper())[0].split()
        are_in_order = any(f" {' '.join(names)} " in run for run in _COLUMN_NAMES)
        return names if len(names) > 1 and are_in_order and not self.has_prefix else []


class _Fault(InputError):
    def __init__(self, line: _Line, index: int, what: str) -> None:
        column = line.columns[index] if index < len(line.columns) else line.columns[-1] + 1
        super().__init__(f"line {line.number}, column {column}: {what}")


@dataclass
class Drawing:
    """One diagram of a text, before its points are read."""

    title: _Line | None = None
    # The letters of the columns, if they stand above it.
    heading: _Line | None = None
    # Its rows, without their numbers, and its upper and lower edges.
    lines: list[_Line] = field(default_factory=list)
    row_numbers: list[int] = field(default_factory=list)

    @property
    def rows(self) -> list[_Line]:
        return [line for line in self.lines if not line.is_edge]

    @property
    def has_coordinates(self) -> bool:
        """Two or three numbers alone could be numbered stones."""
        count = len(self.row_numbers)
        return count == len(self.rows) and count > (0 if self.heading else 4)

    @property
    def name(self) -> str:
        """The words of Sensei's title line, or else of the line above."""
        if self.title is None:
            return ""
        words = self.title.text.split()[self.title.has_options :]
        return " ".join(words).strip("= ")[:1000]

    @property
    def is_whole_board(self) -> bool:
        edges = _edges(self.lines, "|" if self.has_coordinates else _SIDE_EDGES)
        if self.has_coordinates and not edges:
            starts_at_a = self.heading is None or self.heading.symbols[0] in "Aa"
            return starts_at_a and min(self.row_numbers) <= 1
        return len(edges) == len(EDGES) and not any("?" in row.symbols for row in self.rows)

    def pattern(self) -> Pattern:
        """Raises `InputError`, which gives the line and column of the fault."""
        if not self.has_coordinates:
            return _diagram(self.lines, _senseis_meanings(self.title), _SIDE_EDGES)
        has_usual_stones = any(re.search("[XOxo]", row.symbols) for row in self.rows)
        pattern = _diagram(self.lines, _PRINTED | ({} if has_usual_stones else _BY_INITIAL), "|")
        letters = self.heading.column_names if self.heading else []
        if letters and len(letters) != pattern.shape[1]:
            points = counted(pattern.shape[1], "point")
            raise _Fault(self.rows[0], 0, f"this row has {points}, under {len(letters)} letters")
        return Pattern(pattern.rows, frozenset(EDGES)) if self.is_whole_board else pattern

    def matrix(self) -> list[list[int]]:
        """The board as 0, 1 and 2. On Sensei's Library, `x` and `o` only letter a point."""
        black, white = ("X", "O") if self.rows[0].has_prefix else ("Xx", "Oo")
        return [[(p in black) + 2 * (p in white) for p in row] for row in self.pattern().rows]


def drawings(text: Iterable[str]) -> Iterator[Drawing]:
    """The diagrams among these lines. Any other text may stand between them."""
    drawing = Drawing()
    for line in _lines(text):
        number, row = _without_row_number(line)
        is_heading = bool(line.column_names)
        is_drawn = not is_heading and (number is not None or line.is_edge or _is_row(line))
        before = drawing.row_numbers[-2:]
        goes_on = number is None or not before or abs(number - before[-1]) == 1
        goes_on = goes_on and number not in before
        is_closed = len(drawing.lines) > 1 and drawing.lines[-1].is_edge
        if drawing.rows and (is_closed or not is_drawn or not goes_on):
            yield drawing
            drawing = Drawing()
        if is_heading:
            drawing = Drawing(drawing.title, line)
        elif not is_drawn:
            drawing = Drawing(line)
        elif line.is_edge and not drawing.rows:
            drawing.lines = [line]
        elif len(drawing.lines) <= MAX_BOARD_SIDE + 2:
            drawing.lines.append(row)
            drawing.row_numbers += [] if number is None else [number]
    if drawing.rows:
        yield drawing


def read_pattern(text: str, name: str = "--pattern") -> Pattern:
    """Raises `InputError`, which gives the line and column of the fault."""
    if re.match(r"\s*\(\s*;", text):
        raise InputError(f"{name} is SGF, not a diagram; --position searches for a record's board")
    typed = re.split(r"\r\n?|\n", text)
    every_line = list(_lines(typed))
    lines = _without_words(every_line)
    printed = [drawing for drawing in drawings(typed) if drawing.has_coordinates]
    if not printed and all(line.is_edge for line in lines):
        raise InputError(f"{name} holds no diagram: {_LEGEND}")
    try:
        if len(printed) > 1:
            raise _Fault(printed[1].rows[0], 0, "a second diagram starts here; give one at a time")
        title = next((line for line in every_line if line.has_options), None)
        pattern = (printed[0] if printed else Drawing(title, lines=lines)).pattern()
    except _Fault as fault:
        raise InputError(f"{name}, {fault}") from None
    if not "".join(pattern.rows).strip("?"):
        raise InputError(f"{name} asks nothing: every point is ?")
    return pattern


def _lines(text: Iterable[str]) -> Iterator[_Line]:
    """Those that are not blank."""
    lines = (_line(number, line[:MAX_PATTERN_BYTES]) for number, line in enumerate(text, 1))
    return (line for line in lines if line.symbols)


def _line(number: int, text: str) -> _Line:
    # Forums wrap a diagram in these tags.
    text = _blanked(r"\[/?go\]", text)
    prefix = re.match(r"\W*?\$\$", text)
    start = prefix.end() if prefix else 0
    has_options = bool(prefix and _OPTIONS.match(text, start))
    if prefix and not has_options and len(text.split()) > 3:
        # A stone's number may be long, and its last digit tells its colour.
        text = _blanked(r"(?<=\s)\d\d?(?=\d(?:\s|$))", text)
    return _Line(number, text[start:], *_symbols(text, start), bool(prefix), has_options)


def _symbols(text: str, start: int) -> tuple[str, list[int]]:
    found = [
        (symbol, column)
        for column, character in enumerate(text[start:], start + 1)
        for symbol in unicodedata.normalize("NFKC", character).translate(_SAME_AS)
        if symbol.isprintable() and not symbol.isspace()
    ]
    return "".join(symbol for symbol, _ in found), [column for _, column in found]


def _blanked(pattern: str, text: str) -> str:
    """With spaces in the place of each match, so that a fault's column stays right."""
    return re.sub(pattern, lambda match: " " * len(match[0]), text)


def _without_row_number(line: _Line) -> tuple[int | None, _Line]:
    """The number at the start of a row, if there is one, and the row without it."""
    number = None if line.has_prefix else re.match(r"\s*([0-9]{1,2})(?![0-9])", line.text)
    if number is None:
        return None, line
    # Brackets mark the last move, and KataGo writes a digit after each of the last three.
    text = _blanked(r"^\s*\d+|[()]|(?<=[XO])[123](?=[ .XO]|$)", line.text)
    # The number may stand on the right too, with a remark or a second board after it.
    text = _blanked(rf"(?<![0-9]){number[1]}\b.*|(?<=[^\s|] \|).*|(?<=[^\s|]\|).*", text)
    symbols, columns = _symbols(text, 0)
    is_row = symbols and 2 * len(re.findall(r"[.XOxo+*#@BW|]", symbols)) > len(symbols)
    row = line._replace(text=text, symbols=symbols, columns=columns)
    return (int(number[1]), row) if is_row else (None, line)


def _without_words(lines: list[_Line]) -> list[_Line]:
    """Words may stand above a diagram, after a blank line below it, and around one with `$$`."""
    clean = [line for line in lines if _PLAIN_SYMBOLS.issuperset(line.symbols) and not line.is_edge]
    model = clean[0] if clean else None
    if any(line.has_prefix for line in lines):
        lines = [line for line in lines if line.has_prefix or _is_row(line, model)]
    first = next((n for n, line in enumerate(lines) if _is_row(line, model)), None)
    if first is None:
        return [line for line in lines if not line.has_options and {*line.symbols} <= _SYMBOLS]
    lines = lines[first:]
    for end, (above, line) in enumerate(pairwise(lines), 1):
        is_apart = line.number > above.number + 1 or (above.is_edge and end > 1)
        is_last = not any(row.number > line.number for row in clean)
        # Sensei's links and arrows follow the diagram at once.
        if (is_apart or line.symbols[0] in "[{") and is_last and not _is_row(line, model):
            return lines[:end]
    return lines


def _is_row(line: _Line, model: _Line | None = None) -> bool:
    """Also true for a row with a typing error, which must not be dropped as a title."""
    if line.has_options:
        return False
    width = len(model.points) if model else 0
    share_plain = sum(symbol in _PLAIN_SYMBOLS for symbol in line.symbols) / len(line.symbols)
    fits, is_known = len(line.points) == width, _SYMBOLS.issuperset(line.symbols)
    if model and model.is_spaced and not line.is_spaced and line.symbols.isalpha():
        return _PLAIN_SYMBOLS.issuperset(line.symbols)  # Not a word like "Box".
    is_framed = "|" in (line.symbols[0], line.symbols[-1])
    if is_known and (is_framed or (fits and "-" not in line.symbols)):
        return True
    has_points = "." in line.symbols or (len(line.symbols) > 2 and "-" not in line.symbols)
    if line.is_spaced and (fits or share_plain >= 0.5 or (is_known and has_points)):
        return True
    has_remark = 1 < width < len(line.points) and _PLAIN_SYMBOLS.issuperset(line.points[:width])
    return share_plain >= (0.5 if fits else 0.75) or has_remark


def _senseis_meanings(title: _Line | None) -> dict[str, str]:
    """Numbered stones alternate from the colour that the options name, and 0 stands for 10."""
    white_first = title is not None and title.has_options and title.text.startswith("W")
    odd, even = "13579", "24680"
    return _SENSEIS | (_meanings("", even, odd) if white_first else _meanings("", odd, even))


def _edges(lines: list[_Line], side_edges: str) -> set[str]:
    rows = [line.symbols for line in lines if not line.is_edge]
    drawn = {
        "top": lines[0].is_edge,
        "bottom": lines[-1].is_edge,
        "left": any(row[0] in side_edges for row in rows),
        "right": any(row[-1] in side_edges for row in rows),
    }
    return {edge for edge, is_drawn in drawn.items() if is_drawn}


def _diagram(lines: list[_Line], meanings: dict[str, str], side_edges: str) -> Pattern:
    edges = _edges(lines, side_edges)
    rows = lines["top" in edges : len(lines) - ("bottom" in edges)]
    points = [_points(row, meanings, side_edges) for row in rows]
    for edge, end in (("left", 0), ("right", -1)):
        for row in rows if edge in edges else ():
            if row.symbols[end] not in side_edges:
                index = 0 if edge == "left" else len(row.symbols)
                raise _Fault(row, index, f"other rows have a {edge} edge, and this one has none")
    _check_shape(rows, list(map(len, points)), "left" in edges)
    return Pattern(tuple(points), frozenset(edges))


def _points(row: _Line, meanings: dict[str, str], side_edges: str) -> str:
    if row.has_options:
        raise _Fault(row, 0, "a second diagram starts here; give one at a time")
    if row.is_edge:
        raise _Fault(row, 0, "an edge can only be above the first row or below the last")
    if len(row.column_names) > 2:
        raise _Fault(row, 0, "letters above the columns need numbers beside the rows")
    points = row.symbols.strip(side_edges)
    for index, symbol in enumerate(points, row.symbols.index(points)):
        if symbol in meanings:
            continue
        if symbol in "|+-":
            raise _Fault(row, index, f"{symbol!r} is an edge, and cannot be inside a row")
        hint = "only $$B or $$W tells a numbered stone's colour" if symbol.isdigit() else _LEGEND
        raise _Fault(row, index, f"{symbol!r} is not a point; {hint}")
    return "".join(map(meanings.__getitem__, points))


def _check_shape(rows: list[_Line], widths: list[int], has_left_edge: bool) -> None:
    width = widths[0]
    if width > MAX_BOARD_SIDE or len(rows) > MAX_BOARD_SIDE:
        row, index = (rows[0], MAX_BOARD_SIDE) if width > MAX_BOARD_SIDE else (rows[-1], 0)
        raise _Fault(row, index, f"no board has more than {MAX_BOARD_SIDE} rows or columns")
    least_gap = min((below.number - above.number for above, below in pairwise(rows)), default=1)
    for (above, row), count in zip(pairwise(rows), widths[1:], strict=True):
        if row.number - above.number > least_gap:
            raise _Fault(row, 0, "there is a gap above this row; give one diagram, in one block")
        if count != width:
            message = f"this row has {counted(count, 'point')}, and the first has {width}"
            raise _Fault(row, has_left_edge + min(width, count), message)
