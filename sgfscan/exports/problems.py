"""A hit as an SGF problem: the position set up, the side to play, and what came next."""

from collections.abc import Sequence

import numpy as np

from sgfscan.drawing.marks import COLOR_NAMES
from sgfscan.drawing.sheet import Exhibit
from sgfscan.exports.sgf import SETUP_NAMES, SIDES, as_node, nodes_of, point_values, tree_text
from sgfscan.exports.sgf_root import root_properties
from sgfscan.formats.sgf_grammar import Node
from sgfscan.games.record import Array, Record
from sgfscan.games.steps import BLACK, WHITE
from sgfscan.liberties import Cell, check_stone
from sgfscan.questions.hits import Hit
from sgfscan.tables.line import Line

# The game goes on for at least this many positions, and to the end of what was found.
_NEXT_POSITIONS = 10
# These speak of the whole game, and would mislead about a position set up from it.
_LEFT_OUT = ("HA", "RE", "GC", "ID", "AP")


def problem_text(hit: Hit, exhibit: Exhibit) -> bytes:
    record = exhibit.game
    line = Line(record, exhibit.node)
    board, to_move = line.boards[line.index], line.to_move(line.index)

    question = f"{exhibit.heading}. {COLOR_NAMES[to_move]} to play."
    marked = _marked_stones(exhibit, board.tolist())
    root = problem_root(record, hit, board, to_move, marked, exhibit.heading, question)

    played = nodes_of(record, _next_nodes(hit, exhibit, line))
    # Escapes are for the group's owner to play, so after a self-atari they are no variations.
    is_owners_turn = all(board[cell] == to_move for cell in exhibit.marked)
    cells = exhibit.letters if is_owners_turn else ()
    escapes = [{SIDES[to_move]: [value]} for value in point_values(cells)]
    if played:
        verdict = "This escapes." if played[0] in escapes else ""
        if is_owners_turn and exhibit.answer and not verdict:
            verdict = "This is no escape." if escapes else exhibit.answer
        escapes = [node for node in escapes if node != played[0]]
        played[0] |= as_node({"C": [f"Played in the game. {verdict}".strip()]})
    variations = [node | as_node({"C": ["This escapes."]}) for node in escapes]
    parents = [-1, *range(len(played)), *[0] * len(variations)]
    return tree_text([root, *played, *variations], parents)


def problem_root(
    record: Record, hit: Hit, board: Array, to_move: int, marked: Sequence[Cell], name: str,
    question: str,
) -> Node:  # fmt: skip
    """The node that sets a position up, and says where it is from."""
    info = {key: v for key, v in root_properties(record).items() if key not in _LEFT_OUT}
    origin = f"From {record.source}, game {record.game}, move {hit['move_number']}."
    root = as_node(info | {"GN": [name], "C": [f"{question}\n{origin}"]})
    root["PL"] = [SIDES[to_move].encode()]
    for color in (BLACK, WHITE):
        if stones := np.argwhere(board == color).tolist():
            root[SETUP_NAMES[color]] = point_values(stones)
    if marked:
        root["TR"] = point_values(marked)
    return root


def _next_nodes(hit: Hit, exhibit: Exhibit, line: Line) -> list[int]:
    last = exhibit.end_node or hit.get("next_node")
    end = line.index_of(last) if isinstance(last, int) else 0
    following = line.moves[line.index + 1 : max(end, line.index + _NEXT_POSITIONS) + 1]
    return sorted({move.node for move in following if move.node is not None})


def _marked_stones(exhibit: Exhibit, board: list[list[int]]) -> list[Cell]:
    if exhibit.stones:
        return list(exhibit.stones)
    stones = [(row, column) for row, column in exhibit.marked if board[row][column]]
    if exhibit.game.game_type != "go":
        return stones
    groups = (check_stone(board, *stone)["connectedGroupCells"] for stone in stones)
    return sorted({(row, column) for cells in groups for row, column in cells})
