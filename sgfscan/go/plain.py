"""Moves and ladder reading in plain Python: the reference that the kernels are tested against.

A board is a list of rows of 0, 1 and 2. The reading here has no limit, so it may never end on a
position that repeats; `ladders.escapes` gives the same answers within a limit.
"""

from sgfscan.games.steps import BLACK, EMPTY, WHITE
from sgfscan.liberties import Cell, check_stone

Board = list[list[int]]


def play(board: Board, point: Cell, color: int) -> Board:
    """The board after a move as SGF defines it, which does not ask whether the move is legal.

    Opposing groups next to the stone are lifted if they have no liberty, and then so is its own.
    """
    after = [list(row) for row in board]
    after[point[0]][point[1]] = color
    for stone in [*_opponents_next_to(after, point), point]:
        if _color(after, stone) != EMPTY:
            stones, liberties = _group(after, stone)
            for r, c in [] if liberties else stones:
                after[r][c] = EMPTY
    return after


def last_liberty(board: Board, stone: Cell) -> Cell:
    """The one liberty of a group in atari."""
    (liberty,) = _group(board, stone)[1]
    return liberty


def ko_point(before: Board, after: Board, move: Cell) -> Cell | None:
    """If the move took a ko, the point at which the other side may not take back at once."""
    is_ko = _color(after, move) != EMPTY and _is_ko_capture(before, after, move)
    return last_liberty(after, move) if is_ko else None


def escapes(board: Board, stone: Cell) -> list[Cell]:
    """The moves that save a group in atari, in row-major order."""
    return [move for move in sorted(_defences(board, stone)) if _is_escape(board, stone, move)]


def is_chased_down(board: Board, stone: Cell) -> bool:
    """Whether the opponent, moving first, can capture a group of two liberties by ataris."""
    for move in _group(board, stone)[1]:
        after = play(board, move, BLACK + WHITE - _color(board, stone))
        if _color(after, move) == EMPTY or _is_ko_capture(board, after, move):
            continue
        if not any(_is_escape(after, stone, reply) for reply in _defences(after, stone)):
            return True
    return False


def captures(board: Board, stone: Cell) -> list[Cell]:
    """The last liberty of each opposing group that touches this group and is in atari."""
    touching = {near for own in _group(board, stone)[0] for near in _opponents_next_to(board, own)}
    liberties_of_each = [_group(board, near)[1] for near in touching]
    return sorted({liberties[0] for liberties in liberties_of_each if len(liberties) == 1})


def _defences(board: Board, stone: Cell) -> list[Cell]:
    return list(dict.fromkeys(captures(board, stone) + _group(board, stone)[1]))


def _is_escape(board: Board, stone: Cell, move: Cell) -> bool:
    after = play(board, move, _color(board, stone))
    if _color(after, move) == EMPTY:
        return False
    liberties = len(_group(after, stone)[1])
    return liberties >= 3 or (liberties == 2 and not is_chased_down(after, stone))


def _is_ko_capture(before: Board, after: Board, move: Cell) -> bool:
    stones, liberties = _group(after, move)
    # One stone put down and one lifted leave as many empty points as before.
    lifted_one = sum(row.count(EMPTY) for row in before) == sum(row.count(EMPTY) for row in after)
    return lifted_one and len(stones) == len(liberties) == 1


def _group(board: Board, stone: Cell) -> tuple[list[Cell], list[Cell]]:
    """A group's stones and its liberties."""
    check = check_stone(board, *stone)
    stones, liberties = check["connectedGroupCells"], check["distinctLibertyCells"]
    return [(r, c) for r, c in stones], [(r, c) for r, c in liberties]


def _opponents_next_to(board: Board, stone: Cell) -> list[Cell]:
    (row, column), opponent = stone, BLACK + WHITE - _color(board, stone)
    around = (row - 1, column), (row, column - 1), (row, column + 1), (row + 1, column)
    on_board = [(r, c) for r, c in around if 0 <= r < len(board) and 0 <= c < len(board[0])]
    return [point for point in on_board if _color(board, point) == opponent]


def _color(board: Board, point: Cell) -> int:
    return board[point[0]][point[1]]
