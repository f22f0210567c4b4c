"""The viewer: a page, or a dialog within another page, in which to step through a game."""

import base64
import hashlib
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from importlib.resources import files
from typing import Any

import jinja2
import numpy as np
from markupsafe import Markup

from sgfscan.drawing import svg
from sgfscan.drawing.diagram import COLOR_NAMES, Cell, Diagram, mark_threats
from sgfscan.drawing.svg import draw_svg
from sgfscan.games.events import EVENT_KINDS
from sgfscan.games.points import column_label
from sgfscan.games.record import Record
from sgfscan.games.text import counted, visible
from sgfscan.tables.line import Line, Move
from sgfscan.version import __version__


@cache
def environment() -> jinja2.Environment:
    """Loads the files in `templates`. Every value is escaped, and its controls are spelled out."""
    made = jinja2.Environment(
        loader=jinja2.PackageLoader("sgfscan.drawing"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: visible(value) if type(value) is str else value,
    )
    made.filters["counted"] = counted
    made.globals["version"] = __version__
    made.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return made


# All that the viewer's script draws, worked out beforehand.
#
# A point is one number, row x width + column. A position is its place in the line, from 0.

Row = dict[str, Any]


def game_data(line: Line) -> Row:
    record = line.record
    return {
        "title": visible(players(record) or record.source),
        "details": [visible(detail) for detail in details(record)],
        "moves": [_move(move, record.width) for move in line.moves],
        **(_go(line) if record.game_type == "go" else _inarow(line)),
    }


def board_data(diagram: Diagram) -> Row:
    """A picture for the script to put stones on, and where its points are."""
    height, width = diagram.board.shape
    return {
        "picture": draw_svg(diagram, with_text=False),
        "height": height,
        "letters": [column_label(column, diagram.game_type) for column in range(width)],
        "area": [[lines[0], lines[-1]] for lines in diagram.area],
    }


def empty_board_data(record: Record) -> Row:
    empty = np.zeros((record.height, record.width), np.int8)
    return board_data(Diagram(empty, record.game_type, title="The board", rules=record.rules))


def drawing_style() -> Row:
    """The sizes and shapes of the SVG diagrams, so that the viewer draws just as they do."""
    return {
        "pitch": svg.PITCH,
        "margin": svg.MARGIN,
        "radius": svg.STONE_RADIUS,
        "fills": svg.STONE_FILLS,
        "ring": svg.RING_COLOR,
        "lining": svg.RING_LINING,
        "marks": {
            mark.name: {"meaning": mark.value, "shape": shape, "onBlack": shape.on_black()}
            for mark, shape in svg.SHAPES.items()
        },
    }


def players(record: Record) -> str:
    """Both players with their ranks, or nothing if the record names neither."""
    info = record.info
    if not (info.black_player or info.white_player):
        return ""
    black = " ".join(filter(None, (info.black_player or "?", info.black_rank)))
    white = " ".join(filter(None, (info.white_player or "?", info.white_rank)))
    return f"Black: {black} · White: {white}"


def details(record: Record) -> list[str]:
    info = record.info
    known = [
        info.event,
        info.date,
        info.rules,
        info.handicap and info.handicap >= 2 and f"handicap {info.handicap}",
        info.komi and f"komi {info.komi:g}",
        info.result,
        f"{record.source}, game {record.game}",
    ]
    return [detail for detail in known if isinstance(detail, str) and detail]


def _move(move: Move, width: int) -> list[int]:
    """The move number; then the colour, unless it is setup; then the point, unless it is a pass."""
    if move.color is None:
        return [move.move_number]
    return [move.move_number, move.color, *point_numbers([move.cell] if move.cell else [], width)]


def _go(line: Line) -> Row:
    groups, events = line.rows("groups", "events")
    width = line.record.width
    return {
        "hasLiberties": True,
        # Each is its first and last position, its colour, its stones and its liberties.
        "groups": [
            [
                group["node"],
                group["last_node"],
                group["color"],
                point_numbers(group["connected_group_cells"], width),
                point_numbers(group["distinct_liberty_cells"], width),
            ]
            for group in groups
        ],
        "events": [_event(row) for row in sorted(events, key=lambda row: row["node"])],
    }


def _event(row: Row) -> Row:
    text = EVENT_KINDS[row["kind"]].told
    return {
        "first": row["node"],
        "last": row["end_node"],
        "text": text.format(side=COLOR_NAMES[row["color"]], length=row["length"]),
    }


def _inarow(line: Line) -> Row:
    threats, (verdict,) = line.rows("threats", "verdicts")
    decided_at = verdict["node"] if verdict["reason"] else len(threats)
    notes, events = [], []
    for index, (board, row) in enumerate(zip(line.boards, threats, strict=True)):
        diagram = Diagram(board, line.record.game_type, rules=line.record.rules)
        mark_threats(diagram, row, verdict if index >= decided_at else None)
        points = point_numbers(diagram.marks, line.record.width)
        marks = [[p, mark.name] for p, mark in zip(points, diagram.marks.values(), strict=True)]
        notes.append({"marks": marks, "captions": diagram.captions})
        if index == decided_at:
            events.append({"first": index, "last": index, "text": diagram.captions[0]})
        elif 0 < index < decided_at:
            events += _new_threats(index, threats[index - 1], row)
    return {
        "hasLiberties": False,
        "groups": list(_single_stones(line)),
        "notes": notes,
        "events": events,
    }


def _new_threats(index: int, before: Row, now: Row) -> Iterator[Row]:
    for side in COLOR_NAMES.values():
        column = f"{side.lower()}_winning_cells"
        if any(cell not in before[column] for cell in now[column]):
            text = f"{side} threatens to win at {counted(len(now[column]), 'point')}"
            yield {"first": index, "last": index, "text": text}


def _single_stones(line: Line) -> Iterator[list[Any]]:
    """Each stone as a group of its own, for as long as it stands."""
    for point, colors in enumerate(line.boards.reshape(len(line.moves), -1).T):
        starts = np.flatnonzero(np.diff(colors, prepend=0)).tolist()
        for first, end in zip(starts, [*starts[1:], len(colors)], strict=False):
            if colors[first]:
                yield [first, end - 1, int(colors[first]), [point], []]


def point_numbers(cells: Iterable[Sequence[int]], width: int) -> list[int]:
    return [row * width + column for row, column in cells]


class Viewer:
    """Gathers the games that one page's diagrams open, and holds each of them once."""

    def __init__(self) -> None:
        self._games: list[dict[str, Any]] = []
        self._numbers: dict[object, int] = {}
        self._empty_boards: dict[str, Row] = {}

    def line_opener(self, line: Line, content: Markup) -> Markup:
        """`content` as a button that opens the game at the line's position."""
        return Markup(
            '<button type="button" class="opens-viewer" data-game="{}" data-position="{}" '
            'title="Step through this game">{}</button>'
        ).format(self._add(line), line.index, content)

    def markup(self, own_script: str = "") -> Markup:
        """What the openers, or a page's own script, need. It goes last in the page's body."""
        if not self._games and not own_script:
            return Markup()
        return self._render("viewer.html", start=None, script=_script(own_script))

    def page(self, line: Line, index: int, stone: Cell | None) -> str:
        """A whole page, which opens at this position of the line, with this stone selected."""
        selected = stone and stone[0] * line.record.width + stone[1]
        start = {"game": self._add(line), "position": index, "selected": selected}
        title = players(line.record) or line.record.source
        policy = content_security_policy()
        return str(
            self._render("game.html", start=start, title=title, policy=policy, script=_script(""))
        )

    def _add(self, line: Line) -> int:
        record = line.record
        # Two reports may hold different games under one name.
        key = record.source, record.game, record.tree.steps.tobytes(), tuple(line.moves)
        if key not in self._numbers:
            self._numbers[key] = len(self._games)
            board = f"{record.rules.name if record.rules else 'go'}-{record.width}x{record.height}"
            self._games.append(game_data(line) | {"board": board})
            if board not in self._empty_boards:
                self._empty_boards[board] = empty_board_data(record)
        return self._numbers[key]

    def _render(self, template: str, start: dict[str, Any] | None, **values: str) -> Markup:
        data: Row = {"games": self._games, "boards": self._empty_boards}
        data |= {"style": drawing_style(), "start": start}
        filled = environment().get_template(template)
        return Markup(filled.render(data=data, **values))


def content_security_policy(own_script: str = "") -> str:
    """Lets a page load nothing, and run no script but the viewer's."""
    digest = base64.b64encode(hashlib.sha256(_script(own_script).encode()).digest()).decode()
    return (
        "default-src 'none'; img-src data:; style-src 'unsafe-inline'; "
        f"script-src 'sha256-{digest}'; base-uri 'none'; form-action 'none'"
    )


@cache
def _script(own_script: str) -> Markup:
    folder = files("sgfscan.drawing") / "templates"
    names = "board.js", "viewer.js", "puzzle.js"
    shared = "".join((folder / name).read_text(encoding="utf-8") for name in names)
    return Markup(shared + own_script)
