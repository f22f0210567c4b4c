"""The viewer: a page, or a dialog within another page, in which to step through a game."""

import base64
import hashlib
from functools import cache
from importlib.resources import files
from typing import Any

import jinja2
from markupsafe import Markup

from sgfscan.drawing.diagram import Cell
from sgfscan.drawing.viewer_data import Row, drawing_style, empty_board_data, game_data, players
from sgfscan.games.text import counted, visible
from sgfscan.tables.line import Line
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
    names = "board.js", "lead.js", "viewer.js", "puzzle.js"
    shared = "".join((folder / name).read_text(encoding="utf-8") for name in names)
    return Markup(shared + own_script)
