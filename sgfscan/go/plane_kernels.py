"""The kernels that describe the board before each move, and spread that out into planes.

A description has one byte for each point, with the bits above. It is a twelfth of the
size of the default planes, so it is what waits in the shuffle buffer.
"""

from sgfscan.games.record import Array
from sgfscan.games.steps import BLACK, EMPTY, IS_MOVE, WHITE
from sgfscan.go import board as go
from sgfscan.go.board import Board
from sgfscan.go.ladders import FAILS, WORKS, LadderReader, any_works, list_defences, start_reading
from sgfscan.go.planes import KO, LADDER, LIBERTIES, OPPONENT, PLAYER, Shows
from sgfscan.go.scratch import count_liberties
from sgfscan.kernels.batch import unpack_step
from sgfscan.kernels.compiler import inlined, kernel, wide
from sgfscan.kernels.structs import Int8, Int16, Int32, Int64, Struct


class Example(Struct):
    """One move, and where the board before it is described."""

    start: Int64  # Where its description starts.
    step: Int32  # The index of its step.
    first_step: Int32  # The index of its game's first step.
    game: Int32  # An index into the games at hand.
    node: Int32  # Its node.
    number: Int32  # Counts its game's moves from 0.
    move: Int16  # The label: `row * width + column`, or the board's area for a pass.
    height: Int8  # Rows of the board.
    width: Int8  # Columns of the board.
    color: Int8  # Of the player.


# The stones that the readings of one board may visit.
WORK_PER_BOARD = 1_000_000
_NO_KO = 0


@kernel
def describe_boards(
    board: Board, history: Array, steps: Array, examples: Array, points: Array
) -> None:
    """Replay up to each of the examples, which are in order, and describe the board there."""
    game, next_step, ko = -1, 0, _NO_KO
    for index in range(len(examples)):
        example = examples[index]
        if example.game != game:
            game, next_step, ko = example.game, example.first_step, _NO_KO
            go.clear(board, example.height, example.width)
        for step in range(next_step, example.step):
            ko = _carry_out(board, history, steps[step], ko)
        next_step = example.step
        go.regroup(board)

        at = example.start
        for row in range(board.height):
            first = go.cell_at(board, row, 0)
            for cell in range(first, first + board.width):
                color = board.color[cell]
                own_or_other = (color == example.color) << PLAYER | (
                    color != example.color
                ) << OPPONENT
                # No bit for a group without liberties.
                liberties = (1 << min(go.liberties_at(board, cell), 4)) >> 1
                stone = own_or_other | liberties << LIBERTIES
                points[at] = (cell == ko) << KO if color == EMPTY else stone
                at += 1


@inlined
def _carry_out(board: Board, history: Array, step: int, ko: int) -> int:
    """Returns the cell that the latest move emptied, if that move was a ko capture."""
    _, row, column = unpack_step(step)
    board.history_length = 0
    lifted = go.carry_out(board, history, step)
    if not step & IS_MOVE:
        return ko
    if row < 0 or not go.is_ko_stone(board, go.cell_at(board, row, column), lifted):
        return _NO_KO
    emptied: int = history[board.history_length - 1].cell
    return emptied


@kernel
def mark_ladders(reader: LadderReader, read_at: Array, examples: Array, points: Array) -> None:
    """Add the `LADDER` bit to descriptions. `read_at` is by cell, and starts as -1."""
    board = reader.board
    for index in range(len(examples)):
        example = examples[index]
        described = points[example.start : example.start + example.height * example.width]
        go.lay_out(board, example.height, example.width)
        for point in range(len(described)):
            if described[point] & (1 << PLAYER | 1 << OPPONENT):
                # The reading does not depend on which side is called Black.
                color = BLACK if described[point] >> PLAYER & 1 else WHITE
                board.color[go.cell_at(board, point // board.width, point % board.width)] = color
        reader.work_limit = board.work + WORK_PER_BOARD

        for point in range(len(described)):
            if not described[point] >> LIBERTIES & 0b11:
                continue
            cell = go.cell_at(board, point // board.width, point % board.width)
            if read_at[cell] != index:
                is_caught = _is_caught(reader, cell)
                count_liberties(board, cell, wide(3))
                for stone in board.stones[: board.stone_count]:
                    read_at[stone] = index
                    row, column = go.point_of(board, stone)
                    described[row * board.width + column] |= is_caught << LADDER


@inlined
def _is_caught(reader: LadderReader, stone: int) -> bool:
    board = reader.board
    start_reading(reader)
    if count_liberties(board, stone, wide(3)) == 1:
        defences = list_defences(reader, stone, wide(0))
        return any_works(reader, stone, board.color[stone], 0, defences, defences) == FAILS
    reader.moves[0], reader.moves[1] = board.liberties[0], board.liberties[1]
    return any_works(reader, stone, BLACK + WHITE - board.color[stone], 0, 2, 2) == WORKS


@kernel
def fill_planes(
    planes: Array,
    wanted: Array,
    examples: Array,
    points: Array,
    chosen: Array,
    symmetries: Array,
    images: Array,
    turned: Array,
) -> None:
    """Write the chosen examples to `planes`, whose last axis is the points.

    `wanted` has each plane's `shows` and `number`. `images[symmetry, point]` is where a point goes.
    `turned` is room for one description.
    """
    area = planes.shape[2]
    for row in range(len(chosen)):
        example, image = examples[chosen[row]], images[symmetries[row]]
        described = points[example.start : example.start + area]
        for point in range(area):
            turned[image[point]] = described[point]
        for index in range(len(wanted)):
            plane, shows, number = planes[row, index], wanted[index, 0], wanted[index, 1]
            if shows == Shows.BIT.value:
                for point in range(area):
                    plane[point] = turned[point] >> (number & 7) & 1
                continue
            is_full = shows == Shows.BLACK_TO_PLAY.value and example.color == BLACK
            for point in range(area):
                plane[point] = is_full
            if shows == Shows.EARLIER_MOVE.value and number <= example.number:
                move = examples[chosen[row] - number].move
                if move < area:
                    plane[image[move]] = 1
