"""Hits as things to look at: each with its game, the stones in question, and the answer."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from string import ascii_lowercase

import numpy as np
import pyarrow as pa

from sgfscan.drawing.diagram import COLOR_NAMES
from sgfscan.drawing.paths import shortener
from sgfscan.drawing.sheet import Exhibit
from sgfscan.errors import InputError, ReportError
from sgfscan.exports.rows import each_row
from sgfscan.exports.sgf import (
    SETUP_NAMES,
    SIDES,
    as_node,
    nodes_of,
    point_values,
    root_properties,
    tree_text,
)
from sgfscan.formats.sgf_grammar import Node
from sgfscan.games.events import EVENT_KINDS, IRREGULAR_MOVES
from sgfscan.games.kept import Entry, restore
from sgfscan.games.pattern import EDGES, Pattern
from sgfscan.games.points import point_label
from sgfscan.games.record import Array, Record
from sgfscan.games.steps import BLACK, WHITE
from sgfscan.games.text import counted
from sgfscan.liberties import Cell, check_stone
from sgfscan.questions.hits import Hit, Search
from sgfscan.questions.pattern_search import PatternSearch
from sgfscan.reports.filters import storable
from sgfscan.reports.line import Line
from sgfscan.reports.lookup import games_named

# Their games are fetched together, in one pass over the report.
_HITS_AT_A_TIME = 5_000
# In these, the stones in atari are those of the move itself.
_OWN_ATARI = ("ko", "snapback")


def exhibits(search: Search, hits: pa.RecordBatchReader) -> Iterator[tuple[Hit, Exhibit]]:
    """What is shown follows from a hit's columns, so rows of `--sql` get it too."""
    for hit, record in with_games(search, hits):
        if hit["node"] >= record.tree.node_count:
            raise InputError(
                f"--sql: game {record.game} of {record.source} has nodes 0 to "
                f"{record.tree.node_count - 1}, not {hit['node']}"
            )
        exhibit = Exhibit(record, hit["node"], f"Move {hit['move_number']}")
        if isinstance(search, PatternSearch):
            yield hit, _of_pattern(exhibit, hit, search.query.pattern)
        elif hit.get("kind") in EVENT_KINDS and "length" in hit:
            yield hit, _of_event(exhibit, hit)
        elif "stone_count" in hit and ("escape_cells" in hit or "liberty_row" in hit):
            yield hit, _of_atari(exhibit, hit)
        else:
            heading = IRREGULAR_MOVES.get(str(hit.get("irregular")), exhibit.heading)
            yield hit, exhibit._replace(heading=heading, marked=_named_point(hit, record))


def with_games(search: Search, hits: pa.RecordBatchReader) -> Iterator[tuple[Hit, Record]]:
    """Each hit with its game, whose source lacks the folders above the scan's inputs."""
    rows, shorten = each_row(hits), shortener(search.corpus.reports)
    while some := list(islice(rows, _HITS_AT_A_TIME)):
        records: dict[tuple[str, str, int | None], Entry] = {}
        for report in search.corpus.reports:
            name = storable(report.name)
            if keys := {(hit["source"], hit["game"]) for hit in some if hit["report"] == name}:
                for games in games_named(report, keys):
                    records |= {(name, r.source, r.game): r for r in restore(games)}
        for hit in some:
            record = records.get((hit["report"], hit["source"], hit["game"]))
            if not isinstance(record, Record):
                raise ReportError(f"{hit['report']} does not keep {hit['source']}; scan it again")
            yield hit, replace(record, source=shorten(record.source))


def _named_point(hit: Hit, record: Record) -> list[Cell]:
    row, column = hit.get("row"), hit.get("column")
    if not isinstance(row, int) or not isinstance(column, int):
        return []
    return [(row, column)] if 0 <= row < record.height and 0 <= column < record.width else []


def _end_node(hit: Hit, record: Record) -> int | None:
    end = hit.get("end_node")
    return end if isinstance(end, int) and hit["node"] < end < record.tree.node_count else None


def _of_pattern(exhibit: Exhibit, hit: Hit, pattern: Pattern) -> Exhibit:
    height, width = pattern.shape[:: -1 if hit["symmetry"] % 2 else 1]
    top, left = hit["row"], hit["column"]
    corners = [(top, left), (top + height - 1, left + width - 1)]
    is_whole_board = len(pattern.edges) == len(EDGES)
    heading = f"{'Position' if is_whole_board else 'Pattern'} at move {hit['move_number']}"
    if not hit["move_number"] and not re.search("[XO]", "".join(pattern.rows)):
        # The first move may stand in the very node of the board before it.
        is_played = exhibit.node == hit["next_node"]
        exhibit = exhibit._replace(node=None) if is_played else exhibit
    line = Line(exhibit.game, exhibit.node)
    inside = line.boards[line.index][top : top + height, left : left + width]
    stones = [(top + row, left + column) for row, column in np.argwhere(inside).tolist()]
    return exhibit._replace(
        heading=heading + ", colours swapped" * hit["swapped"],
        area=corners,
        stones=[] if is_whole_board else stones,
    )


def _of_event(exhibit: Exhibit, hit: Hit) -> Exhibit:
    line = Line(exhibit.game, exhibit.node)
    board, marked = line.boards[line.index].tolist(), []
    for row, column in _named_point(hit, exhibit.game):
        beside = [(row - 1, column), (row, column - 1), (row, column + 1), (row + 1, column)]
        marked = [
            (r, c)
            for r, c in ([(row, column)] if hit["kind"] in _OWN_ATARI else beside)
            if 0 <= r < len(board) and 0 <= c < len(board[0]) and board[r][c]
            if hit["kind"] in _OWN_ATARI or board[r][c] != board[row][column]
            if check_stone(board, r, c)["inAtari"]
        ]
    return exhibit._replace(
        heading=EVENT_KINDS[hit["kind"]].heading.format(length=hit["length"]),
        marked=marked,
        area=_named_point(hit, exhibit.game),
        end_node=_end_node(hit, exhibit.game),
    )


def _of_atari(exhibit: Exhibit, hit: Hit) -> Exhibit:
    """The answer is a move of the side to play, which after a self-atari is not the owner."""
    stones = counted(hit["stone_count"], "stone")
    line = Line(exhibit.game, exhibit.node)
    board, to_move = line.boards[line.index].tolist(), line.to_move(line.index)
    marked = _named_point(hit, exhibit.game)
    checks = [check_stone(board, row, column) for row, column in marked if board[row][column]]
    owner = board[marked[0][0]][marked[0][1]] if checks else hit.get("color")
    if owner in (None, to_move):
        verb, tried = "escape", hit.get("escape_cells") or []
    else:
        verb, tried = "capture", [c["distinctLibertyCells"][0] for c in checks if c["inAtari"]]
    ko_point = line.ko_point(line.index, to_move)
    moves = [(row, column) for row, column in tried if (row, column) != ko_point]

    sentences = []
    if moves:
        lettered = zip(ascii_lowercase, moves, strict=False)
        places = [f"{letter} ({point_label(*move, len(board))})" for letter, move in lettered]
        sentences.append(f"{COLOR_NAMES[to_move]} can {verb} at {' or '.join(places)}.")
    elif verb == "escape" and (tried or hit.get("trapped")):
        sentences.append("There is no escape.")
    if len(moves) < len(tried) or (verb == "escape" and hit.get("ko_escape")):
        sentences.append(f"{COLOR_NAMES[to_move]} may not take the ko back at once.")
    side = COLOR_NAMES.get(owner or 0)
    return exhibit._replace(
        heading=f"{side} has {stones} in atari" if side else f"{stones} in atari",
        marked=marked,
        answer=" ".join(sentences),
        letters=moves,
    )


# A hit as an SGF problem: the position set up, the side to play, and what came next.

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
