"""Pente's captures: a move lifts each pair of opposing stones that it brackets."""

from sgfscan.games.steps import EMPTY
from sgfscan.inarow.board import Board, other
from sgfscan.inarow.lines import ends, wins_along
from sgfscan.inarow.rules import is_forbidden
from sgfscan.kernels.compiler import compiled


@compiled
def ray(board: Board, index: int) -> int:
    """The step of each direction, forwards and backwards, for `index` up to twice their number."""
    step: int = board.step[index // 2]
    return -step if index % 2 else step


@compiled
def brackets(board: Board, cell: int, step: int, color: int) -> bool:
    """Whether a stone of `color` at `cell` would lift the next two stones along `step`."""
    return bool(
        board.rules.winning_pairs
        and board.color[cell + step] == other(color)
        and board.color[cell + 2 * step] == other(color)
        and board.color[cell + 3 * step] == color
    )


@compiled
def stands(board: Board, cell: int, step: int, color: int) -> bool:
    """Whether the stone lies in a winning line; under Ninuki, one that no capture breaks."""
    if not wins_along(board, cell, step, color):
        return False
    if not board.rules.captures_break_lines:
        return True
    before, _, length = ends(board, cell, step, color)
    for place in range(1, length + 1):
        rest_wins = max(place - 1, length - place) >= board.rules.length
        if not rest_wins and _can_be_lifted(board, before + place * step, color):
            return False
    return True


@compiled
def _can_be_lifted(board: Board, stone: int, color: int) -> bool:
    for index in range(2 * board.rules.directions):
        step = ray(board, index)
        if board.color[stone + step] != color:
            continue
        for point, towards in ((stone - step, step), (stone + 2 * step, -step)):
            can_capture = board.color[point] == EMPTY and brackets(
                board, point, towards, other(color)
            )
            if can_capture and not is_forbidden(board, point, other(color)):
                return True
    return False
