"""The calls from Python into the search."""

from sgfscan.games.record import Array
from sgfscan.games.steps import EMPTY
from sgfscan.inarow import shapes
from sgfscan.inarow.depth_first import prove
from sgfscan.inarow.fours import find_fours
from sgfscan.inarow.lines import makes_line
from sgfscan.inarow.proof_numbers import Tree
from sgfscan.inarow.search_state import PASS, SearchState
from sgfscan.kernels.compiler import compiled, kernel

NO_WAY_OUT = -1


@kernel
def by_fours(search: SearchState, reply: int, depth: int, jumps: int) -> int:
    return find_fours(search, reply, depth, jumps)


@kernel
def by_threats(search: SearchState, tree: Tree, reply: int) -> int:
    return prove(search, tree, reply)


@kernel
def place(search: SearchState, matrix: Array) -> bool:
    """Put a flat matrix's stones on the empty board. Returns whether they make a winning line."""
    board, has_line = search.board, False
    for index in range(len(matrix)):
        if matrix[index] != EMPTY:
            cell = (index // board.width + 1) * board.stride + index % board.width + 1
            shapes.toggle(search, cell, matrix[index])
    for cell in range(board.first_cell, board.end_cell):
        if board.color[cell] == search.attacker or board.color[cell] == search.defender:
            has_line |= makes_line(board, cell, board.color[cell])
    return has_line


@kernel
def toggle_stone(search: SearchState, cell: int, color: int) -> None:
    shapes.toggle(search, cell, color)


@kernel
def may_play(search: SearchState, cell: int, color: int) -> bool:
    return shapes.is_allowed(search, cell, color)


@kernel
def winning_point(search: SearchState, color: int) -> int:
    """A cell where one stone wins, or `PASS`."""
    return _winning_point(search, color)


@kernel
def needed_block(search: SearchState) -> int:
    """A move that stops every four of the defender's: `PASS` if none is needed, or `NO_WAY_OUT`.

    All those fours lie on lines through it, so the search can take it for the last reply.
    """
    point = _winning_point(search, search.defender)
    if point == PASS:
        return PASS
    for index in range(shapes.list_blocks(search, point, search.defender, 0)):
        block: int = search.cells[index]
        shapes.toggle(search, block, search.attacker)
        stops_all = _winning_point(search, search.defender) == PASS
        shapes.toggle(search, block, search.attacker)
        if stops_all:
            return block
    return NO_WAY_OUT


@compiled
def _winning_point(search: SearchState, color: int) -> int:
    for line in range(search.grid.line_count):
        points = shapes.winning_points(search, line, color)
        if points:
            return shapes.first_cell(search, line, points)
    return PASS
