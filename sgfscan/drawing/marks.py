"""What to mark and say about a position."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from sgfscan.drawing.diagram import Cell, Diagram, Mark, area_around
from sgfscan.games.points import point_label
from sgfscan.games.record import Array
from sgfscan.liberties import LibertyCheck, check_stone

COLOR_NAMES = {1: "Black", 2: "White"}

# Later ones win where a point has several.
_THREATS = {
    "black_straight_four_cells": (Mark.STRAIGHT_FOUR, "Black makes a straight four at"),
    "white_straight_four_cells": (Mark.STRAIGHT_FOUR, "White makes a straight four at"),
    "forbidden_cells": (Mark.FORBIDDEN, "Forbidden:"),
    "black_winning_cells": (Mark.BLACK_WINS, "Black wins at"),
    "white_winning_cells": (Mark.WHITE_WINS, "White wins at"),
}
_ALSO_FORBIDDEN = {
    Mark.BLACK_WINS: Mark.BLACK_WINS_FORBIDDEN,
    Mark.WHITE_WINS: Mark.WHITE_WINS_FORBIDDEN,
}


def focus(diagram: Diagram) -> list[Sequence[int]]:
    """What a crop should hold when no stone is selected."""
    stones = np.argwhere(diagram.board).tolist()
    rows, columns = area_around(stones, *diagram.board.shape)
    # A problem in one corner, or a five-in-a-row game, is one fight and is shown whole.
    is_one_fight = diagram.game_type != "go" or 2 * len(rows) * len(columns) <= diagram.board.size
    if is_one_fight or diagram.last_move is None:
        return list(stones)
    return [diagram.last_move, *weak_stones_at(diagram.board, diagram.last_move, most_liberties=1)]


def weak_stones_at(board: Array, cell: Cell, most_liberties: int) -> list[Cell]:
    """The stones of the groups on or next to a point that have at most so many liberties."""
    checks = [
        check_stone(board.tolist(), row, column)
        for row, column in np.argwhere(board).tolist()
        if abs(row - cell[0]) + abs(column - cell[1]) <= 1
    ]
    weak = [check for check in checks if check["libertyCount"] <= most_liberties]
    return [(row, column) for check in weak for row, column in check["connectedGroupCells"]]


def mark_ataris(diagram: Diagram) -> None:
    """Mark and caption every group in sight that has one liberty or none."""
    board = diagram.board.tolist()
    checked: set[tuple[int, ...]] = set()
    for row, column in np.argwhere(diagram.board).tolist():
        if (row, column) in checked or not diagram.area.holds((row, column)):
            continue
        check = check_stone(board, row, column)
        cells, color = check["connectedGroupCells"], COLOR_NAMES[board[row][column]]
        checked.update(map(tuple, cells))
        if check["inAtari"]:
            _mark(diagram, cells, Mark.ATARI)
            liberty = point_labels(diagram, check["distinctLibertyCells"])
            diagram.captions.append(
                f"{color} {point_labels(diagram, cells)}: in atari, last liberty {liberty}"
            )
        elif check["noLibertiesCaptureCandidate"]:
            _mark(diagram, cells, Mark.NO_LIBERTIES)
            diagram.captions.append(f"{color} {point_labels(diagram, cells)}: no liberties")


def mark_check(diagram: Diagram, check: LibertyCheck, with_answer: bool = True) -> None:
    """Mark a checked group; and `with_answer`, its liberties and the check's fields."""
    if not with_answer:
        _mark(diagram, check["connectedGroupCells"], Mark.GROUP)
        return
    for name, mark in (("connectedGroupCells", Mark.GROUP), ("distinctLibertyCells", Mark.LIBERTY)):
        cells = check[name]  # type: ignore[literal-required]
        _mark(diagram, cells, mark)
        diagram.captions.append(
            f"{name}: {cells}" + (f" ({point_labels(diagram, cells)})" if cells else "")
        )
    diagram.captions += [f"{name}: {str(value).lower()}" for name, value in list(check.items())[2:]]


def mark_threats(
    diagram: Diagram, threats: Mapping[str, Any], verdict: Mapping[str, Any] | None
) -> None:
    """`verdict` is the game's, if the board had decided it by this position."""
    for column, (mark, text) in _THREATS.items():
        cells = threats[column]
        if mark is Mark.FORBIDDEN and diagram.rules and diagram.rules.gravity:
            # That no stone can hang in the air goes without saying.
            continue
        if cells:
            barred = [cell for cell in cells if diagram.marks.get(tuple(cell)) is Mark.FORBIDDEN]
            _mark(diagram, cells, mark)
            _mark(diagram, barred, _ALSO_FORBIDDEN.get(mark, mark))
            diagram.captions.append(f"{text} {point_labels(diagram, cells)}")
    if verdict is None:
        diagram.captions.insert(0, f"{COLOR_NAMES[threats['to_move']]} to move")
        return
    _mark(
        diagram, [c for c in verdict["winning_cells"] if diagram.board[tuple(c)]], Mark.WINNING_LINE
    )
    winner = COLOR_NAMES.get(verdict["board_winner"], "Neither side")
    reason = verdict["reason"].replace("_", " ")
    diagram.captions.insert(0, f"{winner} won at move {verdict['move_number']} ({reason})")


def _mark(diagram: Diagram, cells: Iterable[Sequence[int]], mark: Mark) -> None:
    for row, column in cells:
        diagram.marks[row, column] = mark


def point_labels(diagram: Diagram, cells: Iterable[Sequence[int]]) -> str:
    """The points as a player names them, like `Q16 D4`."""
    return " ".join(point_label(r, c, len(diagram.board), diagram.game_type) for r, c in cells)
