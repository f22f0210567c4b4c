"""`Position`, and reading positions from records or from the games that a report keeps."""

from __future__ import annotations

from dataclasses import InitVar, dataclass, field, replace
from functools import lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple

import click
import numpy as np
import numpy.typing as npt

from sgfscan.drawing import numbered
from sgfscan.drawing.diagram import Diagram
from sgfscan.drawing.marks import COLOR_NAMES, focus, mark_ataris, mark_check, mark_threats
from sgfscan.drawing.numbered import Moves
from sgfscan.drawing.paths import without_folders
from sgfscan.drawing.svg import draw_svg, svg_to_png
from sgfscan.drawing.terminal import draw_text
from sgfscan.errors import InputError
from sgfscan.formats.boards import StoredBoard, read_board
from sgfscan.formats.format import Piece
from sgfscan.games.limits import MAX_BOARD_SIDE
from sgfscan.games.matrices import read_matrix
from sgfscan.games.options import DEFAULT_BUDGET, Options
from sgfscan.games.points import column_label, parse_point, point_label
from sgfscan.games.record import Record
from sgfscan.games.steps import BLACK, WHITE
from sgfscan.go import plain as plain_go
from sgfscan.go.stacks import liberty_counts
from sgfscan.liberties import Cell, LibertyCheck, check_stone
from sgfscan.tables.line import Line

if TYPE_CHECKING:
    from sgfscan.go.reading import Reading
    from sgfscan.inarow.forced_win import Solution

Point = str | tuple[int, int]


class Origin(NamedTuple):
    """Where a position stands in its game: the arguments of its `Line`."""

    record: Record
    node: int | None
    played: tuple[tuple[int, Cell | None], ...] = ()


@dataclass(frozen=True, eq=False)
class Position:
    """The board at one node. The fields are named as in the tables; a notebook draws it."""

    source: str
    game: int
    node: int
    move_number: int
    kind: str
    color: int | None
    row: int | None
    column: int | None
    game_type: str
    go_board: npt.NDArray[np.int8] = field(repr=False)
    # Five-in-a-row only: this position's row of `threats`, and the game's row of `verdicts` once
    # the board has decided it.
    threats: dict[str, Any] | None = field(default=None, repr=False)
    verdict: dict[str, Any] | None = field(default=None, repr=False)
    # Not fields, so that `asdict` and a DataFrame of positions leave the whole game out.
    _origin: InitVar[Origin | None] = None
    _ko_point: InitVar[Cell | None] = None

    def __post_init__(self, _origin: Origin | None, _ko_point: Cell | None) -> None:
        vars(self).update(_origin=_origin, _ko_point=_ko_point)

    @classmethod
    def from_board(
        cls, board: npt.ArrayLike, to_move: int = BLACK, ko_point: Point | None = None
    ) -> Position:
        """A Go position from a 0/1/2 matrix. At `ko_point`, the side to move may not play."""
        if to_move not in (BLACK, WHITE):
            raise InputError(f"to_move is 1 for Black or 2 for White, not {to_move!r}")
        matrix = read_matrix(board, MAX_BOARD_SIDE, "board")
        record = read_board(Piece("board", 0, "npy", StoredBoard(matrix), 0), Options())
        record.to_move[0] = int(to_move)
        position = replace(empty_board(record, 0), go_board=np.array(matrix, np.int8))
        cell = None if ko_point is None else position.empty_cell(ko_point, "ko_point")
        return replace(position, _origin=Origin(record, 0), _ko_point=cell)

    @property
    def ko_point(self) -> Cell | None:
        """If the move took a ko: the point at which the other side may not take back at once."""
        point: Cell | None = vars(self).get("_ko_point")
        return point

    @property
    def to_move(self) -> int:
        """Whose turn it is: 1 for Black, or 2 for White."""
        if self.threats is not None:
            return int(self.threats["to_move"])
        origin = self._origin_if_any()
        if origin is None or origin.played:
            return BLACK + WHITE - self.color if self.color else BLACK
        if origin.node is not None and origin.node < origin.record.tree.main_line_nodes:
            line = _main_line(origin.record)
            return line.to_move(line.index_of(origin.node))
        line = self._line()
        return line.to_move(line.index)

    def check(self, stone: Point) -> LibertyCheck:
        """The liberty check of a stone, given as `(3, 15)`, `"3,15"` or `"Q16"`."""
        return check_stone(self.go_board.tolist(), *self._stone(stone, "--stone"))

    @property
    def liberty_counts(self) -> npt.NDArray[np.int16]:
        """A matrix of how many liberties each stone's group has, with 0 on empty points."""
        self._require_go("liberty_counts")
        return liberty_counts(self.go_board)

    def escapes(self, stone: Point) -> list[list[int]] | None:
        """The moves that save a group in atari, or None if the reading passed its limit.

        Taking back a ko at once is not among them.
        """
        from sgfscan.go.ladders import escapes

        cell = self._stone(stone, "escapes")
        return escapes(self.go_board, *cell, self._barred_for(self.go_board[cell]))

    def attack(self, stone: Point) -> Reading:
        """Whether the stone's group can be captured, if its opponent moves first."""
        cell = self._stone(stone, "attack")
        return self._read(cell, BLACK + WHITE - int(self.go_board[cell]))

    def defend(self, stone: Point) -> Reading:
        """Whether the stone's group can be kept, if its owner moves first."""
        cell = self._stone(stone, "defend")
        return self._read(cell, int(self.go_board[cell]))

    def describe_reading(self, stone: Point) -> list[str]:
        """`attack` and `defend` in words, a line for each."""
        owner = int(self.go_board[self._stone(stone, "--read")])
        attack = self.attack(stone)
        defence = self.defend(stone)
        lines = []
        for name, reading, color, verb in (
            ("attack", attack, BLACK + WHITE - owner, "capture"),
            ("defend", defence, owner, "keep"),
        ):
            side, best = COLOR_NAMES[color], [self._label((r, c)) for r, c in reading.moves]
            where = f" at {' or '.join(best)}" if best else ""
            said = {
                "win": f"{side} can {verb} the group{where}",
                "ko": f"{side} can {verb} the group only by a ko{where}",
                "fail": f"{side} cannot {verb} the group, even moving first",
                "unknown": "the reading passed its limit",
            }[reading.result]
            if reading is defence and (attack.result, defence.result) == ("fail", "win"):
                said = f"{side} needs no move"
            elif len(reading.line) > 1:
                said += f"; best play is {' '.join(self._label((r, c)) for r, c in reading.line)}"
            lines.append(f"{name}: {reading.result} ({said})")
        return lines

    def play(self, point: Point | None, color: int | None = None) -> Position:
        """The position after a move, or after a pass if `point` is None.

        Stones are lifted as in a record, and ko is not judged. By default the sides take turns.
        """
        if color not in (None, BLACK, WHITE):
            raise InputError(f"play: color is 1 for Black or 2 for White, not {color!r}")
        color = int(color or self.to_move)
        cell = None if point is None else self.empty_cell(point, "play")
        origin = self._origin_if_any()
        origin = origin and origin._replace(played=(*origin.played, (color, cell)))
        row, column = cell or (None, None)
        after = replace(
            self, node=self.node + 1, move_number=self.move_number + 1, color=color, row=row,
            column=column, kind="move" if cell else "pass", _origin=origin, _ko_point=None,
        )  # fmt: skip
        if self.game_type == "go":
            before = self.go_board.tolist()
            board = plain_go.play(before, cell, color) if cell else before
            ko_point = cell and plain_go.ko_point(before, board, cell)
            return replace(after, go_board=np.array(board, np.int8), _ko_point=ko_point)
        line = after._line()
        threats, (verdict,) = line.rows("threats", "verdicts")
        if verdict["reason"]:
            verdict["node"] = after.node - (line.index - verdict["node"])
        return replace(
            after,
            go_board=line.boards[-1].copy(),
            threats=threats[-1] | {"node": after.node},
            verdict=self.verdict or (verdict if verdict["reason"] else None),
        )

    def empty_cell(self, point: Point, asker: str = "point") -> Cell:
        """The row and column of a point. Raises `InputError` unless it is an empty one."""
        cell = self._cell(point, asker)
        if self.go_board[cell]:
            raise InputError(f"{asker}: {self._label(cell)} already has a stone")
        return cell

    def solve(self, kind: str = "vct", budget: int = DEFAULT_BUDGET) -> Solution:
        """Search a five-in-a-row position for a forced win of the side to move."""
        from sgfscan.inarow.forced_win import solve

        if (rules := self._require_origin().record.rules) is None:
            raise InputError("--solve is for five-in-a-row games; --rules reads a record as one")
        return solve(self.go_board, rules, self.to_move, kind, budget)

    def to_text(
        self,
        stone: Point | None = None,
        *,
        color: bool = False,
        moves: Moves | None = None,
        plain: bool = False,
        crop: bool = False,
    ) -> str:
        text = draw_text(self._diagram(stone, moves, plain, crop), with_text=not plain)
        return text if color else click.unstyle(text)

    def to_svg(
        self,
        stone: Point | None = None,
        *,
        moves: Moves | None = None,
        plain: bool = False,
        crop: bool = False,
    ) -> str:
        diagram = self._diagram(stone, moves, plain, crop)
        diagram.title = diagram.title.replace(self.source, without_folders(self.source), 1)
        return draw_svg(diagram, with_text=not plain)

    def to_png(
        self,
        stone: Point | None = None,
        *,
        moves: Moves | None = None,
        plain: bool = False,
        crop: bool = False,
    ) -> bytes:
        return svg_to_png(self.to_svg(stone, moves=moves, plain=plain, crop=crop))

    def to_html(self, stone: Point | None = None, *, moves: Moves | None = None) -> str:
        """The viewer of the whole game. It opens at this position, or at the first of `moves`."""
        from sgfscan.drawing.viewer import Viewer

        line = self._line()
        line.record = replace(line.record, source=without_folders(self.source))
        index = line.index if moves is None else numbered.find_moves(line, moves).start
        return Viewer().page(line, index, None if stone is None else self._stone(stone, "--stone"))

    def __str__(self) -> str:
        return self.to_text()

    def _repr_svg_(self) -> str:
        return self.to_svg()

    def _diagram(
        self, stone: Point | None, moves: Moves | None, plain: bool, crop: bool
    ) -> Diagram:
        if moves is not None:
            if stone is not None:
                raise InputError("give --stone or --moves, not both")
            return numbered.book_diagram(self._line(), moves, crop)
        origin = self._origin_if_any()
        rules = origin.record.rules if origin else None
        diagram = Diagram(self.go_board, self.game_type, rules=rules)
        action = COLOR_NAMES[self.color] + " passes" if self.color else "setup"
        if self.color and self.row is not None and self.column is not None:
            diagram.last_move = self.row, self.column
            action = f"{COLOR_NAMES[self.color]} {self._label(diagram.last_move)}"
        diagram.title = (
            f"{self.source}, game {self.game}, node {self.node}, move {self.move_number}: {action}"
        )
        check = None if stone is None else self.check(stone)
        if crop:
            diagram.crop(check["connectedGroupCells"] if check else focus(diagram))
        if not plain and self.threats is None:
            mark_ataris(diagram)
        elif not plain and self.threats:
            mark_threats(diagram, self.threats, self.verdict)
        if check:
            mark_check(diagram, check, with_answer=not plain)
        return diagram

    def _read(self, stone: Cell, color: int) -> Reading:
        from sgfscan.go.reading import read

        return read(self.go_board, stone, color, self.ko_point and self._barred_for(color))

    def _barred_for(self, color: int) -> Cell | None:
        is_barred = color != self.color if self.color else color == self.to_move
        return self.ko_point if is_barred else None

    def _origin_if_any(self) -> Origin | None:
        origin: Origin | None = vars(self).get("_origin")
        return origin

    def _require_origin(self) -> Origin:
        if origin := self._origin_if_any():
            return origin
        raise InputError("this needs a position from read_position or iter_positions")

    def _line(self) -> Line:
        return Line(*self._require_origin())

    def _require_go(self, asker: str) -> None:
        if self.game_type != "go":
            raise InputError(f"{asker}: a five-in-a-row game has no liberties")

    def _stone(self, stone: Point, asker: str) -> Cell:
        self._require_go(asker)
        cell = self._cell(stone, asker)
        if not self.go_board[cell]:
            raise InputError(
                f"{asker}: {_as_text(stone)} is an empty point at move {self.move_number}"
            )
        return cell

    def _cell(self, point: Point, asker: str) -> Cell:
        height, width = self.go_board.shape
        typed = _as_text(point)
        letters = typed.rstrip("0123456789")
        # Five-in-a-row boards have a column I, which moves all the later letters.
        columns = [column_label(column, self.game_type) for column in range(width)]
        if letters in columns and 0 < len(typed) - len(letters) < 10:
            row, column = height - int(typed.removeprefix(letters)), columns.index(letters)
        elif letters != typed and letters.isalpha() and self.game_type != "go":
            row, column = 0, width
        else:
            row, column = parse_point(typed).on_board(height)
        if not (0 <= row < height and column < width):
            raise InputError(f"{asker}: {typed} is off the {width}x{height} board")
        return row, column

    def _label(self, cell: Cell) -> str:
        return point_label(*cell, len(self.go_board), self.game_type)


@lru_cache(maxsize=1)
def _main_line(record: Record) -> Line:
    """Kept, since a loop over a game's positions asks for it at each of them."""
    return Line(record, None)


def _as_text(point: Point) -> str:
    return point.strip().upper() if isinstance(point, str) else f"{point[0]},{point[1]}"


def empty_board(record: Record, node: int | None) -> Position:
    board = np.zeros((record.height, record.width), np.int8)
    threats = Line(record, node).rows("threats")[0][0] if record.rules else None
    return Position(
        record.source, record.game, node or 0, 0, "setup", None, None, None, record.game_type,
        board, threats, None, Origin(record, node),
    )  # fmt: skip
