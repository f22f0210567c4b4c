"""A Go board that keeps every group's size and liberty count, updating only near a change.

The board is flat, with a wall around it. A group is known by its leader, its first cell in
row-major order. Nothing here judges legality.
"""

from sgfscan.games.limits import MAX_BOARD_SIDE
from sgfscan.games.record import Array
from sgfscan.games.steps import BLACK, EMPTY, IS_MOVE, WHITE
from sgfscan.kernels.batch import unpack_step
from sgfscan.kernels.compiler import Struct, compiled, struct

WALL = 3
CELLS = (MAX_BOARD_SIDE + 2) ** 2
_BY_CELL = ("i8", CELLS)
_BY_COLOR = ("i4", 3)

BOARD = struct(
    height="i8", width="i8", stride="i8",
    color=("i1", CELLS), row=_BY_CELL, column=_BY_CELL, leader=_BY_CELL,
    # The row in the low 16 bits, and the column in the high 16.
    packed=("i4", CELLS),
    # Valid at the leaders of counted groups.
    counted=("i1", CELLS), stone_count=_BY_CELL, liberty_count=_BY_CELL,
    # Totals over the counted groups.
    stones=_BY_COLOR, groups=_BY_COLOR, groups_in_atari=_BY_COLOR, groups_without_liberties="i4",
    # The latest flood: its stones, their liberties, and a stamp on both.
    flooded=_BY_CELL, liberties=_BY_CELL, stamp=_BY_CELL, latest_stamp="i8",
    # Points written since the last `recount`.
    written=_BY_CELL, written_count="i8", is_written=("i1", CELLS),
    # Leaders of groups that came, went or changed since `groups.py` last looked, in order.
    touched=_BY_CELL, touched_count="i8", is_touched=("i1", CELLS),
    # The node being carried out; and by cell and colour, the last node that lifted such a stone.
    node="i8", lifted_at=("i4", (CELLS, 3)),
    history_length="i8",
    # By leader: the row of `stones` that holds the group's check, and 0 once the group changes.
    checked_in=("i4", CELLS),
)  # fmt: skip

# One entry of the history that takes the board back to the start of a variation.
CHANGE = struct(cell="i8", color="i8")


@compiled
def clear(board: Struct, height: int, width: int) -> None:
    board.height, board.width, board.stride = height, width, width + 2
    for row in range(-1, height + 1):
        for column in range(-1, width + 1):
            cell = cell_at(board, row, column)
            board.color[cell] = EMPTY if 0 <= row < height and 0 <= column < width else WALL
            board.row[cell], board.column[cell] = row, column
            board.packed[cell] = row | column << 16
            board.leader[cell] = 0
            board.counted[cell] = board.is_touched[cell] = False
    for color in range(3):
        board.stones[color] = board.groups[color] = board.groups_in_atari[color] = 0
    board.groups_without_liberties = board.touched_count = board.history_length = 0


@compiled
def cell_at(board: Struct, row: int, column: int) -> int:
    cell: int = (row + 1) * board.stride + column + 1
    return cell


@compiled
def end_cell(board: Struct) -> int:
    end: int = (board.height + 1) * board.stride
    return end


@compiled
def neighbours(board: Struct, cell: int) -> tuple[int, int, int, int]:
    return cell - board.stride, cell - 1, cell + 1, cell + board.stride


@compiled
def has_stone(board: Struct, cell: int) -> bool:
    return bool(BLACK <= board.color[cell] <= WHITE)


@compiled
def liberties_at(board: Struct, cell: int) -> int:
    count: int = board.liberty_count[board.leader[cell]]
    return count


@compiled
def is_ko_stone(board: Struct, cell: int, lifted: int) -> bool:
    """Whether the move just played lifted one stone, and is a lone stone with one liberty."""
    leader = board.leader[cell]
    is_alone = has_stone(board, cell) and board.stone_count[leader] == 1
    return bool(lifted == 1 and is_alone and board.liberty_count[leader] == 1)


@compiled
def write(board: Struct, history: Array, cell: int, color: int) -> None:
    """Set one point, capturing nothing. Counts are stale until `recount`."""
    if board.color[cell] != color:
        _remember(board, history, cell)
        _set_color(board, cell, color)


@compiled
def rewind(board: Struct, history: Array, length: int) -> None:
    while board.history_length > length:
        board.history_length -= 1
        change = history[board.history_length]
        _set_color(board, change.cell, change.color)
    recount(board)


@compiled
def play(board: Struct, history: Array, cell: int, color: int) -> int:
    """Carry out a move as FF[4] defines it, and return how many stones it lifted."""
    recount(board)
    if board.color[cell] == EMPTY:
        _add_stone(board, history, cell, color)
    else:
        write(board, history, cell, color)
        recount(board)
    lifted = 0
    for neighbour in neighbours(board, cell):
        if board.color[neighbour] == BLACK + WHITE - color and liberties_at(board, neighbour) == 0:
            lifted += _lift(board, history, neighbour)
    if liberties_at(board, cell) == 0:
        lifted += _lift(board, history, cell)
    return lifted


@compiled
def carry_out(board: Struct, history: Array, step: int) -> int:
    """Change the board as a step does, and return how many stones that lifted."""
    color, row, column = unpack_step(step)
    if row >= 0 and step & IS_MOVE:
        return play(board, history, cell_at(board, row, column), color)
    if row >= 0:
        write(board, history, cell_at(board, row, column), color)
    return 0


@compiled
def recount(board: Struct) -> None:
    """Count again the groups on and next to the points written since the last call."""
    stamp_before = board.latest_stamp
    for index in range(board.written_count):
        written = board.written[index]
        board.is_written[written] = False
        for cell in _with_neighbours(board, written):
            if has_stone(board, cell) and board.stamp[cell] <= stamp_before:
                _tally(board, flood(board, cell), True)
    board.written_count = 0


@compiled
def flood(board: Struct, start: int) -> int:
    """Stamp the group at `start` and its liberties, measure it, and return its leader."""
    board.latest_stamp += 1
    stamp, color = board.latest_stamp, board.color[start]
    board.flooded[0], board.stamp[start] = start, stamp
    leader = start
    stones, visited, liberties = 1, 0, 0
    while visited < stones:
        cell = board.flooded[visited]
        visited += 1
        leader = min(leader, cell)
        for neighbour in neighbours(board, cell):
            if board.stamp[neighbour] == stamp:
                continue
            if board.color[neighbour] == EMPTY:
                board.stamp[neighbour] = stamp
                board.liberties[liberties] = neighbour
                liberties += 1
            elif board.color[neighbour] == color:
                board.stamp[neighbour] = stamp
                board.flooded[stones] = neighbour
                stones += 1
    for index in range(stones):
        board.leader[board.flooded[index]] = leader
    board.stone_count[leader], board.liberty_count[leader] = stones, liberties
    return leader


@compiled
def copy_matrix(board: Struct, matrices: Array, start: int) -> int:
    """Append the 0/1/2 matrix to a flat array, and return where it ends."""
    for cell in range(end_cell(board)):
        if board.color[cell] != WALL:
            matrices[start] = board.color[cell]
            start += 1
    return start


@compiled
def _with_neighbours(board: Struct, cell: int) -> tuple[int, int, int, int, int]:
    return cell, cell - board.stride, cell - 1, cell + 1, cell + board.stride


@compiled
def _set_color(board: Struct, cell: int, color: int) -> None:
    for near in _with_neighbours(board, cell):
        if board.counted[board.leader[near]]:
            _tally(board, board.leader[near], False)
    board.color[cell] = color
    # Cell 0 is wall, so it is never a counted group.
    board.leader[cell] = 0
    if not board.is_written[cell]:
        board.is_written[cell] = True
        board.written[board.written_count] = cell
        board.written_count += 1


@compiled
def _add_stone(board: Struct, history: Array, cell: int, color: int) -> None:
    """The common move: each opposing neighbour just loses a liberty, and needs no flood."""
    board.latest_stamp += 1
    for neighbour in neighbours(board, cell):
        leader = board.leader[neighbour]
        if board.counted[leader] and board.stamp[leader] != board.latest_stamp:
            board.stamp[leader] = board.latest_stamp
            _tally(board, leader, False)
            if board.color[leader] != color:
                board.liberty_count[leader] -= 1
                _tally(board, leader, True)
    _remember(board, history, cell)
    board.color[cell] = color
    _tally(board, flood(board, cell), True)


@compiled
def _remember(board: Struct, history: Array, cell: int) -> None:
    change = history[board.history_length]
    change.cell, change.color = cell, board.color[cell]
    board.history_length += 1


@compiled
def _lift(board: Struct, history: Array, start: int) -> int:
    stones: int = board.stone_count[flood(board, start)]
    for index in range(stones):
        cell = board.flooded[index]
        board.lifted_at[cell, board.color[cell]] = board.node
        write(board, history, cell, EMPTY)
    recount(board)
    return stones


@compiled
def _tally(board: Struct, leader: int, counted: bool) -> None:
    """Add a group to the totals, or take it out of them."""
    color, sign = board.color[leader], 1 if counted else -1
    board.counted[leader], board.checked_in[leader] = counted, 0
    board.stones[color] += sign * board.stone_count[leader]
    board.groups[color] += sign
    board.groups_in_atari[color] += sign * (board.liberty_count[leader] == 1)
    board.groups_without_liberties += sign * (board.liberty_count[leader] == 0)
    touch(board, leader)


@compiled
def touch(board: Struct, leader: int) -> None:
    if board.is_touched[leader]:
        return
    board.is_touched[leader] = True
    place = board.touched_count
    while place > 0 and board.touched[place - 1] > leader:
        board.touched[place] = board.touched[place - 1]
        place -= 1
    board.touched[place] = leader
    board.touched_count += 1
