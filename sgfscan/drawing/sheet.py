"""A sheet of cropped diagrams that prints well. Each hides its answer, and opens in the viewer."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from itertools import takewhile
from string import ascii_lowercase
from typing import Any, NamedTuple

import numpy as np
from markupsafe import Markup

from sgfscan.drawing.diagram import Cell, Diagram, Mark
from sgfscan.drawing.marks import COLOR_NAMES, mark_check, point_labels, weak_stones_at
from sgfscan.drawing.numbered import cells_played, numbered_diagram
from sgfscan.drawing.puzzle import ShownPuzzle
from sgfscan.drawing.svg import draw_svg
from sgfscan.drawing.viewer import Viewer, content_security_policy, environment
from sgfscan.drawing.viewer_data import players
from sgfscan.games.record import Record
from sgfscan.go.ladders import escapes
from sgfscan.liberties import check_stone
from sgfscan.tables.line import Line

# How many of the game's next moves an answer shows, unless it is told where they end.
_NEXT_MOVES = 6


class Exhibit(NamedTuple):
    """One position of a sheet, and what is asked and answered about it."""

    game: Record
    # None for the empty board before the first node.
    node: int | None
    heading: str
    # The stones that the question is about. In Go, each stands for its whole group.
    marked: Sequence[Cell] = ()
    # Further points that the crop must hold.
    area: Sequence[Cell] = ()
    # Stones to mark without their groups, as a pattern's are.
    stones: Sequence[Cell] = ()
    answer: str = ""
    # Points that the answer calls a, b, and so on.
    letters: Sequence[Cell] = ()
    # The answer numbers the game's moves up to this node.
    end_node: int | None = None


def sheet_html(
    exhibits: Iterable[Exhibit],
    title: str,
    notes: Sequence[str] = (),
    summary: Diagram | None = None,
) -> str:
    """The whole page. `summary` is a picture to stand above the exhibits."""
    viewer = Viewer()
    figures = [_figure(exhibit, viewer) for exhibit in exhibits]
    shown = summary and _summary(summary)
    return _page(viewer, title=title, notes=notes, summary=shown, figures=figures, puzzles=[])


def puzzle_sheet_html(puzzles: Iterable[ShownPuzzle], title: str, notes: Sequence[str]) -> str:
    viewer = Viewer()
    figures = [each.figure(viewer, number) for number, each in enumerate(puzzles, 1)]
    return _page(viewer, title=title, notes=notes, summary=None, figures=[], puzzles=figures)


def _page(viewer: Viewer, **values: object) -> str:
    template = environment().get_template("sheet.html")
    return template.render(viewer=viewer.markup(), policy=content_security_policy(), **values)


def _summary(diagram: Diagram) -> dict[str, Any]:
    # The page writes the captions, which may be a table. A legend is left to the picture.
    picture = draw_svg(replace(diagram, title="", captions=[]), with_text=bool(diagram.legend()))
    return {"picture": Markup(picture), "captions": diagram.captions}


def _figure(exhibit: Exhibit, viewer: Viewer) -> dict[str, Any]:
    line = Line(exhibit.game, exhibit.node)
    question = _question(exhibit, line)
    sequel = _sequel(exhibit, line, question)
    answer = numbered_diagram(line, sequel, from_one=True)
    answer.title, answer.cropped_to, answer.marks = (
        "The answer",
        question.cropped_to,
        question.marks,
    )
    for letter, (row, column) in zip(ascii_lowercase, exhibit.letters, strict=False):
        answer.labels[row, column] = answer.labels.get((row, column), "") + letter
    answer.stressed = list(exhibit.letters)
    board = Markup('<span class="question">{}</span><span class="answer">{}</span>')
    return {
        "heading": exhibit.heading,
        "has_marks": bool(question.marks),
        "side": COLOR_NAMES[line.to_move(line.index)],
        "board": viewer.line_opener(line, board.format(_picture(question), _picture(answer))),
        "answer": f"{exhibit.answer} {_what_was_played(line, sequel, answer)}".strip(),
        "players": players(exhibit.game),
        "game": exhibit.game,
        "move_number": line.moves[line.index].move_number,
    }


def _question(exhibit: Exhibit, line: Line) -> Diagram:
    board = line.boards[line.index]
    last_move = line.moves[line.index].cell
    diagram = Diagram(board, exhibit.game.game_type, last_move, title=exhibit.heading)
    diagram.rules = exhibit.game.rules
    for row, column in exhibit.marked:
        if not board[row, column] or (row, column) in diagram.marks:
            continue
        if diagram.game_type == "go":
            mark_check(diagram, check_stone(board.tolist(), row, column), with_answer=False)
        else:
            diagram.marks[row, column] = Mark.GROUP
    diagram.marks |= dict.fromkeys(exhibit.stones, Mark.GROUP)
    wanted = [*diagram.marks, *exhibit.marked, *exhibit.area, *exhibit.letters]
    if exhibit.end_node is not None:
        played = cells_played(line, range(line.index + 1, line.index_of(exhibit.end_node) + 1))
        wanted += played
        if played and diagram.game_type == "go":
            wanted += weak_stones_at(board, played[0], most_liberties=2)
    # Where nothing says what part of the board matters, all the stones do.
    diagram.crop(wanted or np.argwhere(board).tolist())
    if diagram.game_type == "go":
        _widen_until_readable(diagram, exhibit.marked)
    return diagram


def _widen_until_readable(diagram: Diagram, marked: Sequence[Cell]) -> None:
    """An atari's escapes must follow from what is shown, and not from a ladder breaker cut off."""
    board = diagram.board
    for row, column in marked:
        is_atari = board[row, column] and check_stone(board.tolist(), row, column)["inAtari"]
        if is_atari and diagram.cropped_to:
            read = partial(escapes, row=row, column=column)
            diagram.widen_until_same(read, read(board))


def _sequel(exhibit: Exhibit, line: Line, question: Diagram) -> range:
    """The positions whose moves the answer numbers."""
    first = line.index + 1
    if exhibit.end_node is not None:
        return range(first, line.index_of(exhibit.end_node) + 1)
    following = line.moves[first : first + _NEXT_MOVES]
    nearby = takewhile(lambda move: move.cell and question.area.holds(move.cell), following)
    return range(first, first + len(list(nearby)))


def _what_was_played(line: Line, sequel: range, answer: Diagram) -> str:
    following = [move for move in line.moves[line.index + 1 :] if move.color]
    if not following:
        return "The game ends here."
    _, _, color, cell = following[0]
    side = COLOR_NAMES[color or 0]
    count = sum(line.moves[index].color is not None for index in sequel)
    if not count:
        action = f"played elsewhere, at {point_labels(answer, [cell])}" if cell else "passed"
        return f"In the game, {side} {action}."
    told = "".join(f" ({caption})" for caption in answer.captions)
    return f"The game went on with {side} 1{f' to {count}' if count > 1 else ''}{told}."


def _picture(diagram: Diagram) -> Markup:
    return Markup(draw_svg(diagram, with_text=False))
