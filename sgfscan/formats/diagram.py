"""Boards drawn with X and O, as on Sensei's Library or by a Go program in a terminal."""

import re
from collections.abc import Iterator

from sgfscan.errors import InputError
from sgfscan.formats.boards import StoredBoard, as_pieces, read_board
from sgfscan.formats.format import Format, Item
from sgfscan.formats.text import DecodedLines
from sgfscan.games.diagrams import Drawing, drawings
from sgfscan.games.options import Options
from sgfscan.games.problems import Problem
from sgfscan.sources.unpacker import Source

_SOME_POINTS = re.compile(r"[.·XO●○]\s?[.·XO●○]")
# A record may have a diagram in a comment, or in the mail above it.
_SGF = re.compile(r"\(\s*;|;\s*[BW]\[")


def _drawings_in(head: bytes) -> list[Drawing]:
    text = head.decode("utf-8", "replace")
    if not _SOME_POINTS.search(text) or _SGF.search(text):
        return []
    return [drawing for drawing in drawings(text.splitlines()) if len(drawing.rows) > 1]


def _board(drawing: Drawing, options: Options) -> StoredBoard | Problem:
    try:
        matrix = drawing.matrix()
    except InputError as error:
        return Problem("bad_board", f"{error}; skipped")
    if not drawing.is_whole_board:
        message = (
            f"line {drawing.rows[0].number}: a board has four edges or all its coordinates, so "
            "this diagram is only a pattern, for find --pattern; skipped"
        )
        return Problem("bad_board", message)
    height, width = len(matrix), len(matrix[0])
    may_be_cut = not drawing.heading if drawing.has_coordinates else abs(height - width) <= 2
    doubt = Problem("uncertain", f"this {width}x{height} diagram may have lost a line")
    problems: tuple[Problem, ...] = (doubt,) if height != width and may_be_cut else ()
    if drawing.heading and "I" in drawing.heading.column_names and options.rules is None:
        message = "it has a column I, as five-in-a-row has; read as Go (--rules sets the rules)"
        problems += (Problem("uncertain", message),)
    return StoredBoard(matrix, {"title": drawing.name} if drawing.name else {}, problems, True)


def _cut(source: Source, options: Options) -> Iterator[Item]:
    found = drawings(DecodedLines(source, options.encoding))
    return as_pieces(source, "diagram", (_board(d, options) for d in found if len(d.rows) > 1))


DIAGRAM = Format(
    "diagram",
    lambda head: any(drawing.is_whole_board for drawing in _drawings_in(head)),
    _cut,
    read_board,
    resembles=lambda head: bool(_drawings_in(head)),
)
