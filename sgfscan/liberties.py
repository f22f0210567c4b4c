"""The liberty check in plain Python: the reference that the compiled kernel is tested against.

The board is taken as observed. Legality, ko, suicide and territory are not decided.
"""

from typing import TypedDict

from sgfscan.errors import InputError
from sgfscan.games.limits import MAX_CHECK_SIDE
from sgfscan.games.matrices import read_index, read_matrix

Cell = tuple[int, int]


class LibertyCheck(TypedDict):
    """The answer about one stone."""

    connectedGroupCells: list[list[int]]
    distinctLibertyCells: list[list[int]]
    libertyCount: int
    inAtari: bool
    noLibertiesCaptureCandidate: bool


def check_liberties(
    go_board: object, selected_row: object, selected_column: object
) -> LibertyCheck:
    """Find the group and liberties of one stone on a 0/1/2 matrix (lists or a NumPy array).

    Raises `InputError`, a `ValueError`, that names the field at fault.
    """
    board = read_matrix(go_board, MAX_CHECK_SIDE)
    row = read_index(selected_row, "selectedRow", len(board))
    column = read_index(selected_column, "selectedColumn", len(board[0]))
    if board[row][column] == 0:
        raise InputError(
            f"selectedRow, selectedColumn: ({row}, {column}) is an empty point; select a stone"
        )
    return check_stone(board, row, column)


def check_stone(board: list[list[int]], row: int, column: int) -> LibertyCheck:
    """The check itself, for a stone on a valid board of any size."""
    color = board[row][column]
    group = {(row, column)}
    liberties: set[Cell] = set()
    unvisited = [(row, column)]
    while unvisited:
        for r, c in _neighbours(board, *unvisited.pop()):
            if board[r][c] == 0:
                liberties.add((r, c))
            elif board[r][c] == color and (r, c) not in group:
                group.add((r, c))
                unvisited.append((r, c))
    return {
        "connectedGroupCells": [list(cell) for cell in sorted(group)],
        "distinctLibertyCells": [list(cell) for cell in sorted(liberties)],
        "libertyCount": len(liberties),
        "inAtari": len(liberties) == 1,
        "noLibertiesCaptureCandidate": not liberties,
    }


def _neighbours(board: list[list[int]], row: int, column: int) -> list[Cell]:
    around = (row - 1, column), (row, column - 1), (row, column + 1), (row + 1, column)
    return [(r, c) for r, c in around if 0 <= r < len(board) and 0 <= c < len(board[0])]
