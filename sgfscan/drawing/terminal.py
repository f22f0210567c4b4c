"""A diagram as text. Every mark has its own character, so colour only adds to it."""

import click

from sgfscan.drawing.diagram import Diagram, Mark
from sgfscan.games.points import column_label
from sgfscan.games.text import visible

# A mark's characters on an empty point, a black stone and a white stone; and its colour.
_STYLES = {
    None: (".XO", None),
    Mark.ATARI: (" xo", "red"),
    Mark.NO_LIBERTIES: (" %0", "magenta"),
    Mark.GROUP: (" #@", "cyan"),
    Mark.LIBERTY: ("*  ", "cyan"),
    Mark.WINNING_LINE: (" #@", "green"),
    Mark.BLACK_WINS: ("b  ", "red"),
    Mark.WHITE_WINS: ("w  ", "red"),
    Mark.STRAIGHT_FOUR: ("+  ", "yellow"),
    Mark.FORBIDDEN: ("!  ", "magenta"),
    Mark.BLACK_WINS_FORBIDDEN: ("B  ", "magenta"),
    Mark.WHITE_WINS_FORBIDDEN: ("W  ", "magenta"),
    Mark.ANYTHING: ("?  ", None),
    Mark.BLACK_OR_EMPTY: ("x  ", None),
    Mark.WHITE_OR_EMPTY: ("o  ", None),
}


def draw_text(diagram: Diagram, with_text: bool = True) -> str:
    """With ANSI colours, which `click.echo` drops unless it writes to a terminal."""
    if not with_text:
        return "\n".join(_board_lines(diagram))
    legend = ["X Black", "O White", *(["( ) last move"] if diagram.shown_last_move() else [])]
    legend += [f"{' '.join(_STYLES[mark][0].strip())} {mark.value}" for mark in diagram.legend()]
    title = [visible(diagram.title)] if diagram.title else []
    return "\n".join(
        [*title, *_board_lines(diagram), "   ".join(legend), *map(visible, diagram.captions)]
    )


def _board_lines(diagram: Diagram) -> list[str]:
    height, width = diagram.board.shape
    rows, columns = diagram.area
    letters = [column_label(column, diagram.game_type) for column in columns]
    widths = [
        max(len(letters[-1]), *(len(diagram.labels.get((row, column), "")) for row in rows))
        for column in columns
    ]
    # Only a crop needs its edges drawn, to tell them from the sides where the board goes on.
    is_cropped = diagram.cropped_to is not None
    left = "|" if is_cropped and columns.start == 0 else ""
    right = "|" if is_cropped and columns.stop == width else ""
    indent = "" if diagram.is_pattern else "  "
    edge = indent + "+" * len(left) + "-" * (sum(widths) + len(widths) + 1) + "+" * len(right)

    lines = [edge] if is_cropped and rows.start == 0 else []
    for row in rows:
        number = "" if diagram.is_pattern else str(height - row)
        points = _points(diagram, row, widths)
        lines.append(f"{number:>{len(indent)}}{left}{points}{right}{number}".rstrip())
    if is_cropped and rows.stop == height:
        lines.append(edge)
    if diagram.is_pattern:
        return lines
    heading = indent + " " * len(left)
    heading += "".join(text.rjust(size + 1) for text, size in zip(letters, widths, strict=True))
    return [heading, *lines, heading]


def _points(diagram: Diagram, row: int, widths: list[int]) -> str:
    """One row's points, with a gap before each and after the last."""
    marks, line, closing = diagram.shown_marks(), "", ""
    for column, size in zip(diagram.area.columns, widths, strict=True):
        cell = row, column
        symbols, color = _STYLES[marks.get(cell)]
        symbol = diagram.labels.get(cell) or symbols[diagram.board[cell]]
        opening = "(" if cell == diagram.last_move else ""
        line += closing + opening.rjust(size + 1 - len(symbol) - len(closing))
        color = "green" if cell in diagram.labels else color
        line += click.style(symbol, fg=color, bold=True) if color else symbol
        closing = ")" if opening else ""
    return line + (closing or " ")
