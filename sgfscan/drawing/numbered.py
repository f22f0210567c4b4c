"""Several moves in one diagram, numbered as a book prints them."""

import numpy as np

from sgfscan.drawing.diagram import Cell, Diagram
from sgfscan.drawing.marks import COLOR_NAMES, point_labels
from sgfscan.errors import InputError
from sgfscan.games.steps import BLACK, EMPTY, WHITE
from sgfscan.games.text import number_range
from sgfscan.tables.line import Line

Moves = str | int | tuple[int, int] | range


def parse_moves(moves: Moves) -> tuple[int, int]:
    """The first and last move number of `"229-235"`, `(229, 235)`, `range(229, 236)` or `229`."""
    if isinstance(moves, range) and moves.step == 1:
        moves = moves.start, moves.stop - 1
    text = "-".join(map(str, moves)) if isinstance(moves, tuple | list) else str(moves)
    if (ends := number_range(text)) is None or ends[0] < 1:
        raise InputError(f"--moves: {text!r} is not a range of move numbers from 1, like 229-235")
    return ends


def find_moves(line: Line, moves: Moves) -> range:
    """The line's positions from the first of these moves to the last, or to the line's end."""
    first, last = parse_moves(moves)
    found = [i for i, m in enumerate(line.moves) if m.color and first <= m.move_number <= last]
    if not found:
        raise InputError(
            f"--moves: there is no move {first}; the line ends at {line.moves[-1].move_number}"
        )
    return range(found[0], found[-1] + 1)


def book_diagram(line: Line, moves: Moves, crop: bool) -> Diagram:
    """A numbered diagram of these moves, with its title and captions."""
    positions = find_moves(line, moves)
    diagram = numbered_diagram(line, positions)
    first, last = (line.moves[index].move_number for index in (positions[0], positions[-1]))
    which = f"move {first}" if first == last else f"moves {first}-{last}"
    diagram.title = f"{line.record.source}, game {line.record.game}, {which}"
    diagram.captions.insert(0, _whose_numbers(line, positions))
    if crop:
        diagram.crop(cells_played(line, positions))
    return diagram


def numbered_diagram(line: Line, positions: range, from_one: bool = False) -> Diagram:
    """The board before these positions, with their moves put on it and nothing lifted.

    A move that finds its point taken is told in a caption, as in "233 at 229".
    """
    before = line.boards[positions.start - 1]
    diagram = Diagram(before.copy(), line.record.game_type, rules=line.record.rules)
    skipped = line.moves[positions.start - 1].move_number if from_one else 0
    told: list[str] = []
    for index in positions:
        _, move_number, color, cell = line.moves[index]
        number = move_number - skipped
        _add_setup(diagram, line, index, cell)
        if color is None:
            told.append(f"the record edits the board after {number}")
        elif cell is None:
            told.append(f"{COLOR_NAMES[color]} {number} passes")
        elif diagram.board[cell] != EMPTY:
            place = diagram.labels.get(cell) or point_labels(diagram, [cell])
            told.append(f"{COLOR_NAMES[color]} {number} at {place}")
        else:
            diagram.board[cell], diagram.labels[cell] = color, str(number)
    diagram.captions = [", ".join(told)] if told else []
    return diagram


def cells_played(line: Line, positions: range) -> list[Cell]:
    return [cell for index in positions if (cell := line.moves[index].cell)]


def _whose_numbers(line: Line, positions: range) -> str:
    """Which numbers are Black's, since in the terminal a number hides its stone."""
    moves = [line.moves[index] for index in positions if line.moves[index].color]
    numbers = {c: [m.move_number for m in moves if m.color == c] for c in (BLACK, WHITE)}
    if len(moves) > 2 and len({(m.move_number + (m.color or 0)) % 2 for m in moves}) == 1:
        odd, even = (BLACK, WHITE) if numbers[BLACK][0] % 2 else (WHITE, BLACK)
        return f"Odd numbers are {COLOR_NAMES[odd]}, and even numbers are {COLOR_NAMES[even]}"
    return "; ".join(
        f"{COLOR_NAMES[color]} plays {', '.join(map(str, own))}"
        for color, own in numbers.items()
        if own
    )


def _add_setup(diagram: Diagram, line: Line, index: int, played: Cell | None) -> None:
    """Stones that the record sets up among the moves appear without a number."""
    is_new = (line.boards[index] != line.boards[index - 1]) & (diagram.board == EMPTY)
    if played:
        is_new[played] = False
    diagram.board = np.where(is_new, line.boards[index], diagram.board)
