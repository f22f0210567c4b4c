"""A game of another format, written down as SGF so that it gives the same rows as SGF would."""

import re
from collections.abc import Mapping

from sgfscan.formats.format import Piece
from sgfscan.formats.sgf import read_sgf
from sgfscan.formats.text import Text, check_length
from sgfscan.games.limits import MAX_BOARD_SIDE
from sgfscan.games.options import Options
from sgfscan.games.points import sgf_point
from sgfscan.games.problems import Problem, UnusableRecord, add_capped, excerpt
from sgfscan.games.record import Record

OPPONENT = {"B": "W", "W": "B"}
# Where Tygem and WBaduk put handicap stones on 19x19. The third is top left, unlike on KGS.
_HANDICAP_POINTS = {
    2: "pd dp",
    3: "pd dp dd",
    4: "pd dp dd pp",
    5: "pd dp dd pp jj",
    6: "pd dp dd pp dj pj",
    7: "pd dp dd pp dj pj jj",
    8: "pd dp dd pp dj pj jd jp",
    9: "pd dp dd pp dj pj jd jp jj",
}


class Transcript:
    """Colours are `B` and `W`. A point is a column and a row, from 0 at the top left."""

    def __init__(self, width: object, height: object, text: Text | None = None) -> None:
        self.width, self.height = _side(width), _side(height)
        # Game info by SGF property name. Empty values are left out.
        self.info: dict[str, str | None] = {"GM": "1"}
        self.problems = list(text.problems) if text else []
        self.board_id: str | None = None
        # The SGF of each node after the root.
        self.nodes: list[str] = []
        self._encoding = text.encoding if text else "utf-8"
        self._setup: dict[str, list[str]] = {"B": [], "W": []}

    def set_up(self, color: str, column: int, row: int, written: object) -> None:
        """Put a stone on the board before the first move."""
        if point := self._letters(column, row):
            self._setup[color].append(point)
        else:
            self._warn_of_point(written, "left out", 0)

    def set_up_handicap(self, stones: int) -> None:
        """For formats that give only a number. No placement is known for other board sizes."""
        self.info["HA"] = str(stones)
        if self.width == self.height == 19:
            self._setup["B"] += _HANDICAP_POINTS.get(stones, "").split()

    def play(self, color: str, column: int, row: int, written: object) -> None:
        if point := self._letters(column, row):
            self.nodes.append(f";{color}[{point}]")
        else:
            self.play_unreadable(color, written)

    def play_named(self, color: str, name: str) -> None:
        """A five-in-a-row move like `h8`: there is a column i, and row 1 is the lowest."""
        if point := re.fullmatch(r"([a-z])([0-9]{1,2})", name):
            self.play(color, ord(point[1]) - ord("a"), self.height - int(point[2]), name)
        elif name == "pass":
            self.play_pass(color)
        else:
            self.play_unreadable(color, name)

    def change(self, points: Mapping[tuple[int, int], str]) -> None:
        """A node of setup, for what a move does to other points. `E` empties one."""
        at = {color: [self._letters(*p) for p in points if points[p] == color] for color in "BWE"}
        lists = (f"A{color}[{']['.join(map(str, found))}]" for color, found in at.items() if found)
        if setup := "".join(lists):
            self.nodes.append(f";{setup}")

    def play_pass(self, color: str) -> None:
        self.nodes.append(f";{color}[]")

    def play_unreadable(self, color: str, written: object) -> None:
        self.play_pass(color)
        self._warn_of_point(written, "counted as a pass", len(self.nodes))

    def warn(self, code: str, message: str) -> None:
        add_capped(self.problems, Problem(code, message))

    def cut_short(self, evidence: str) -> None:
        self.warn("truncated", f"the game is cut short: {evidence}; what came before was kept")

    def give_up_at(self, what: str) -> None:
        """Say why the moves end early, where to go on would be to guess."""
        moves = sum(not node.startswith(";A") for node in self.nodes)
        self.warn("uncertain", f"{what}; only the {moves} moves before it were read")

    def record(self, piece: Piece, options: Options, format: str) -> Record:
        check_length(len(self.nodes))
        size = str(self.width) if self.width == self.height else f"{self.width}:{self.height}"
        root = [f"{name}[{_escaped(value)}]" for name, value in self.info.items() if value]
        root += [f"A{color}[{']['.join(at)}]" for color, at in self._setup.items() if at]
        sgf = "".join([f"(;SZ[{size}]", *root, *self.nodes, ")"]).encode("utf-8", "replace")
        as_sgf = Piece(piece.source, piece.game, "sgf", sgf, len(sgf), "utf-8")
        record = read_sgf(as_sgf, options, False)
        record.problems = [*piece.problems, *self.problems, *record.problems]
        record.info.format, record.info.board_id = format, self.board_id
        record.info.encoding = self._encoding
        return record

    def _letters(self, column: int, row: int) -> str | None:
        if 0 <= column < self.width and 0 <= row < self.height:
            return sgf_point(row, column).decode()
        return None

    def _warn_of_point(self, written: object, outcome: str, node: int) -> None:
        board = f"{self.width}x{self.height} board"
        message = f"{excerpt(str(written))} is no point of a {board}; {outcome}"
        add_capped(self.problems, Problem("bad_point", message, node))


def _side(written: object) -> int:
    text = str(written).strip()
    if text.isdecimal() and len(text) <= 3 and 1 <= int(text) <= MAX_BOARD_SIDE:
        return int(text)
    message = f"the board's size is {excerpt(text)}, not from 1 to {MAX_BOARD_SIDE}; skipped"
    raise UnusableRecord("bad_size", message)


def _escaped(value: str) -> str:
    return value.replace("\\", "\\\\").replace("]", "\\]")
