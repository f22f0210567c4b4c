"""A diagram as SVG or PNG. It is built as a tree, so text from records can only ever be text."""

import unicodedata
from collections.abc import Iterator, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple
from xml.etree.ElementTree import Element, SubElement, fromstring, register_namespace, tostring

import numpy as np

from sgfscan.drawing.diagram import Diagram, Mark, star_points
from sgfscan.games.points import column_label
from sgfscan.games.steps import BLACK, EMPTY, WHITE
from sgfscan.games.text import visible

WOOD, INK = "#e8c98b", "#3b2f1a"
PITCH, MARGIN, STONE_RADIUS = 24, 36, 11.3
STONE_FILLS = {BLACK: "#1b1b1b", WHITE: "#fbfbf8"}
_LINE_HEIGHT, _LETTER_WIDTH = 17, 6.6
# The least widths of a picture with text below its board.
_PROSE_WIDTH, _LEGEND_WIDTH = 340, 130
_RED, _BLUE, _GREEN = "#d92b2b", "#1a7fe0", "#12a150"
# In grey print, the darker shades would vanish on a black stone.
_ON_BLACK = {_RED: "#ff9d94", _BLUE: "#8cc6ff", _GREEN: "#6fe0a0"}


class Shape(NamedTuple):
    path: str
    stroke: str
    fill: str = "none"

    def on_black(self) -> "Shape":
        return Shape(self.path, *(_ON_BLACK.get(color, color) for color in self[1:]))


def _circle(radius: float) -> str:
    arc = f"A{radius} {radius} 0 0 0"
    return f"M-{radius} 0{arc} {radius} 0{arc}-{radius} 0Z"


_TRIANGLE, _SQUARE = "M0-7L6.5 4.5H-6.5Z", "M-5-5H5V5H-5Z"
_CROSS, _DIAMOND = "M-5-5L5 5M5-5L-5 5", "M0-7L7 0L0 7L-7 0Z"
_LARGE_CROSS = "M-8-8L-4-4M8-8L4-4M-8 8L-4 4M8 8L4 4"
SHAPES = {
    Mark.ATARI: Shape(_TRIANGLE, _RED),
    Mark.NO_LIBERTIES: Shape(_CROSS, _RED),
    Mark.GROUP: Shape(_SQUARE, _BLUE),
    Mark.LIBERTY: Shape(_DIAMOND, "white", _BLUE),
    Mark.CAPTURED: Shape(_CROSS, _RED),
    Mark.WINNING_LINE: Shape(_SQUARE, _GREEN, _GREEN),
    Mark.BLACK_WINS: Shape(_DIAMOND, _RED, "black"),
    Mark.WHITE_WINS: Shape(_DIAMOND, _RED, "white"),
    Mark.STRAIGHT_FOUR: Shape("M-5-5L5-5L0 6Z", _BLUE, WOOD),
    Mark.FORBIDDEN: Shape(_CROSS, _RED),
    Mark.BLACK_WINS_FORBIDDEN: Shape(_DIAMOND + _LARGE_CROSS, _RED, "black"),
    Mark.WHITE_WINS_FORBIDDEN: Shape(_DIAMOND + _LARGE_CROSS, _RED, "white"),
    Mark.ANYTHING: Shape("M-7-7H7V7H-7Z", "#9a9a94", "#9a9a94"),
    Mark.BLACK_OR_EMPTY: Shape(_circle(5), STONE_FILLS[BLACK], STONE_FILLS[BLACK]),
    Mark.WHITE_OR_EMPTY: Shape(_circle(5), STONE_FILLS[BLACK], STONE_FILLS[WHITE]),
}
RING_COLOR = _BLUE
# The radius of the white line that sets the last move's ring off from a black stone.
RING_LINING = 9.4


def draw_svg(diagram: Diagram, with_text: bool = True) -> str:
    """The diagram as SVG; `with_text` adds its title, legend and captions below."""
    canvas = _Canvas(diagram, is_embedded=not with_text)
    svg, width, height = canvas.svg, canvas.width, canvas.height
    _add(svg, "title").text = visible(diagram.title)
    if with_text:
        _add(svg, "rect", width="100%", height="100%", fill="white")
    _add(svg, "rect", width=width, height=height, rx=4, fill=WOOD)
    canvas.draw_grid()
    if not diagram.is_pattern:
        canvas.draw_coordinates()
    canvas.draw_stones()
    canvas.draw_labels()
    if with_text:
        width = max(width, _PROSE_WIDTH if diagram.title or diagram.captions else _LEGEND_WIDTH)
        height = _draw_text(svg, diagram, width, height)
    svg.attrib |= {"viewBox": f"0 0 {width} {height}", "width": str(width), "height": str(height)}
    return tostring(svg, encoding="unicode")


def with_heading(picture: str, title: str, lines: Sequence[str]) -> str:
    """A picture that can stand alone: on white, under its title, and above some small print."""
    inner = fromstring(picture)
    width, height = (round(float(inner.attrib[side])) for side in ("width", "height"))
    svg = Element("svg", {"xmlns": "http://www.w3.org/2000/svg", "font-family": "sans-serif"})
    _add(svg, "rect", width="100%", height="100%", fill="white")
    y = 6

    def write(text: str, size: int, **style: str) -> None:
        nonlocal y
        for line in _wrap(visible(text), int((width - 8) / (0.62 * size))):
            y += size + 3
            _add(svg, "text", x=8, y=y, font_size=size, **style).text = line

    write(title, 13, font_weight="bold")
    for element in inner.iter():
        # Without their prefix, the elements are written as they were.
        element.tag = element.tag.rpartition("}")[2]
    inner.attrib |= {"x": "4", "y": str(y + 4)}
    svg.append(inner)
    y += height + 4
    for line in lines:
        write(line, 8, fill="#5c5c56")
    width, height = width + 8, y + 8
    svg.attrib |= {"viewBox": f"0 0 {width} {height}", "width": str(width), "height": str(height)}
    register_namespace("xlink", "http://www.w3.org/1999/xlink")
    return tostring(svg, encoding="unicode")


def svg_to_png(svg: str, zoom: int = 2) -> bytes:
    """The picture with `zoom` pixels for each unit of the SVG."""
    import resvg_py

    # Matplotlib's own font serves a machine that has none. Finding it needs no slow import.
    matplotlib = find_spec("matplotlib")
    assert matplotlib and matplotlib.origin
    fonts = Path(matplotlib.origin).with_name("mpl-data") / "fonts" / "ttf"
    return resvg_py.svg_to_bytes(
        svg,
        zoom=zoom,
        sans_serif_family="DejaVu Sans",
        font_files=[str(fonts / name) for name in ("DejaVuSans.ttf", "DejaVuSans-Bold.ttf")],
    )


class _Canvas:
    def __init__(self, diagram: Diagram, is_embedded: bool) -> None:
        self.diagram, self.area = diagram, diagram.area
        self.margin = PITCH if diagram.is_pattern else MARGIN
        self.height, self.width = (2 * self.margin + (len(n) - 1) * PITCH for n in self.area)
        self.svg = Element("svg", {"xmlns": "http://www.w3.org/2000/svg", "role": "img"})
        self.svg.attrib |= {"font-family": "sans-serif", "font-size": "11"}
        # A page shrinks a large board to its column, so its text is written larger.
        side = max(self.height, self.width)
        self.least_font = min(max(round(side / 22), 11), 16) if is_embedded else 11
        if is_embedded and side / 22 > 16:
            self.svg.attrib["class"] = "large"

    def x(self, column: int) -> int:
        return self.margin + (int(column) - self.area.columns.start) * PITCH

    def y(self, row: int) -> int:
        return self.margin + (int(row) - self.area.rows.start) * PITCH

    def at(self, cell: Sequence[int]) -> tuple[int, int]:
        return self.x(cell[1]), self.y(cell[0])

    def draw_grid(self) -> None:
        height, width = self.diagram.board.shape
        rows, columns = self.area
        # Where the board goes on, the lines run on a little.
        overhang = PITCH // 2 + 1
        left = self.x(columns[0]) - overhang * (columns.start > 0)
        right = self.x(columns[-1]) + overhang * (columns.stop < width)
        top = self.y(rows[0]) - overhang * (rows.start > 0)
        bottom = self.y(rows[-1]) + overhang * (rows.stop < height)
        across = {row: f"M{left} {self.y(row)}H{right}" for row in rows}
        down = {column: f"M{self.x(column)} {top}V{bottom}" for column in columns}
        self._draw_lines([*across.values(), *down.values()], 0.8)
        if self.diagram.rules and self.diagram.rules.hex_grid:
            lower_left_corners = [(row, column) for row in rows[1:] for column in columns[:-1]]
            rising = [f"M{x} {y}l{PITCH}-{PITCH}" for x, y in map(self.at, lower_left_corners)]
            self._draw_lines(rising, 0.8)
        if self.diagram.cropped_to:
            edges = [across.get(0), across.get(height - 1), down.get(0), down.get(width - 1)]
            self._draw_lines([edge for edge in edges if edge], 2)

    def _draw_lines(self, lines: list[str], thickness: float) -> None:
        if lines:
            style = {"stroke": INK, "stroke_width": thickness, "stroke_linecap": "square"}
            _add(self.svg, "path", d="".join(lines), **style)

    def draw_coordinates(self) -> None:
        height, width = self.diagram.board.shape
        for x, y in map(self.at, filter(self.area.holds, star_points(height, width))):
            _add(self.svg, "circle", cx=x, cy=y, r=2.4, fill=INK)
        labels = _add(self.svg, "g", fill=INK, text_anchor="middle", font_size=self.least_font)
        labels.attrib["class"] = "coordinates"
        for column in self.area.columns:
            letter = column_label(column, self.diagram.game_type)
            for y in (17, self.height - 9):
                _add(labels, "text", x=self.x(column), y=y).text = letter
        for row in self.area.rows:
            for x in (12, self.width - 12):
                _add(labels, "text", x=x, y=self.y(row) + 4).text = str(height - row)

    def draw_stones(self) -> None:
        board = self.diagram.board
        for color, fill in STONE_FILLS.items():
            stones = _add(self.svg, "g", fill=fill, stroke=STONE_FILLS[BLACK], stroke_width=0.8)
            cells = filter(self.area.holds, np.argwhere(board == color).tolist())
            for x, y in map(self.at, cells):
                _add(stones, "circle", cx=x, cy=y, r=STONE_RADIUS)
        for cell, mark in self.diagram.shown_marks().items():
            shape = SHAPES[mark].on_black() if board[cell] == BLACK else SHAPES[mark]
            _draw_shape(self.svg, shape, *self.at(cell))
        if last_move := self.diagram.shown_last_move():
            _draw_ring(self.svg, *self.at(last_move), STONE_RADIUS)
            if board[last_move] == BLACK:
                _draw_ring(self.svg, *self.at(last_move), RING_LINING, "white", 1.2)

    def draw_labels(self) -> None:
        for cell, text in self.diagram.labels.items():
            if not self.area.holds(cell):
                continue
            (x, y), color = self.at(cell), self.diagram.board[cell]
            if color == EMPTY:
                _add(self.svg, "circle", cx=x, cy=y, r=9, fill=WOOD)
            weight = "bold" if cell in self.diagram.stressed else "normal"
            if cell in self.diagram.stressed:
                _draw_ring(self.svg, x, y, STONE_RADIUS, _RED)
            size = {1: 15, 2: 13, 3: 10}.get(len(text), 8)
            size = max(size, self.least_font) if len(text) <= 2 else size
            fill = "white" if color == BLACK else "black"
            style = {
                "fill": fill,
                "font_size": size,
                "font_weight": weight,
                "text_anchor": "middle",
            }
            if len(text) == 2 and size > 14:
                style["letter_spacing"] = -1
            _add(self.svg, "text", x=x, y=round(y + size * 0.35, 1), **style).text = text


def _add(parent: Element, tag: str, **attributes: object) -> Element:
    return SubElement(parent, tag, {k.replace("_", "-"): str(v) for k, v in attributes.items()})


def _draw_shape(svg: Element, shape: Shape, x: int, y: int) -> None:
    style = {"stroke": shape.stroke, "fill": shape.fill, "stroke_width": 2}
    _add(svg, "path", d=shape.path, transform=f"translate({x} {y})", **style)


def _draw_ring(
    svg: Element, x: int, y: int, radius: float, color: str = RING_COLOR, thickness: float = 3
) -> None:
    _add(svg, "circle", cx=x, cy=y, r=radius, fill="none", stroke=color, stroke_width=thickness)


def _draw_text(svg: Element, diagram: Diagram, width: int, y: int) -> int:
    """Write the title, legend and captions below the board, and return where they end."""

    def write(text: str, indent: int = 4) -> None:
        nonlocal y
        for line in _wrap(visible(text), int((width - indent) / _LETTER_WIDTH)):
            y += _LINE_HEIGHT
            _add(svg, "text", x=indent, y=y).text = line

    write(diagram.title)
    if diagram.shown_last_move():
        write("last move", indent=24)
        _draw_ring(svg, 11, y - 4, 5)
    for mark in diagram.legend():
        write(mark.value, indent=24)
        _draw_shape(svg, SHAPES[mark], 11, y - 4)
    for caption in diagram.captions:
        write(caption)
    return y + 8


def _wrap(text: str, most_letters: int) -> Iterator[str]:
    """Like `textwrap.wrap`, but an East Asian character takes the room of two letters."""
    while text:
        room = np.cumsum(
            [1 + (unicodedata.east_asian_width(c) in "WF") for c in text[:most_letters]]
        )
        end = int(np.searchsorted(room, most_letters, side="right"))
        if end < len(text) and (space := text.rfind(" ", 0, end + 1)) > 0:
            end = space
        yield text[:end]
        text = text[end:].lstrip(" ")
