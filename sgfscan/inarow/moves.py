"""Carrying out moves, and taking them back for the next variation or after a trial."""

from sgfscan.games.record import Array
from sgfscan.games.steps import EMPTY
from sgfscan.inarow.board import Board, put
from sgfscan.inarow.captures import brackets, ray
from sgfscan.kernels.compiler import compiled
from sgfscan.kernels.structs import Int64, Struct


class Change(Struct):
    """One entry of the history that takes moves back."""

    cell: Int64  # The cell that changed.
    color: Int64  # What was on it before.


# The most points that one move changes: its own, and a pair in each of eight directions.
MOST_CHANGES = 17


@compiled
def write(board: Board, history: Array, length: int, cell: int, color: int) -> int:
    """Set one point, and return the history's new length."""
    history[length].cell, history[length].color = cell, board.color[cell]
    put(board, cell, color)
    return length + 1


@compiled
def play(board: Board, history: Array, length: int, cell: int, color: int) -> int:
    """Put a stone down whatever is there and lift what it brackets. Nothing is judged."""
    length = write(board, history, length, cell, color)
    for index in range(2 * board.rules.directions):
        step = ray(board, index)
        if brackets(board, cell, step, color):
            board.pairs[color] += 1
            for lifted in (cell + step, cell + 2 * step):
                length = write(board, history, length, lifted, EMPTY)
    return length


@compiled
def rewind(board: Board, history: Array, length: int, target: int) -> None:
    """Take back the points; the caller restores `board.pairs`."""
    for index in range(length - 1, target - 1, -1):
        put(board, history[index].cell, history[index].color)
