"""Hits as things to look at: each with its game, the stones in question, and the answer."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from string import ascii_lowercase

import numpy as np
import pyarrow as pa

from sgfscan.drawing.marks import COLOR_NAMES
from sgfscan.drawing.paths import shortener
from sgfscan.drawing.puzzle import ShownPuzzle
from sgfscan.drawing.sheet import Exhibit
from sgfscan.errors import InputError, ReportError
from sgfscan.games.events import EVENT_KINDS, IRREGULAR_MOVES
from sgfscan.games.kept import restore
from sgfscan.games.pattern import EDGES, Pattern
from sgfscan.games.points import point_label
from sgfscan.games.record import Record
from sgfscan.games.text import counted
from sgfscan.liberties import Cell, check_stone
from sgfscan.questions.corpus import Corpus
from sgfscan.questions.evaluations import with_evaluations
from sgfscan.questions.filters import storable
from sgfscan.questions.hits import Hit, Search
from sgfscan.questions.pattern_search import PatternSearch
from sgfscan.questions.rows import each_row
from sgfscan.reports.kept import games_named
from sgfscan.tables.line import Line

# Their games are fetched together, in one pass over the report.
_HITS_AT_A_TIME = 5_000
# In these, the stones in atari are those of the move itself.
_OWN_ATARI = ("ko", "snapback")


def exhibits(search: Search, hits: pa.RecordBatchReader) -> Iterator[tuple[Hit, Exhibit]]:
    """What is shown follows from a hit's columns, so rows of `--sql` get it too."""
    for hit, record in with_games(search.corpus, hits):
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


def with_games(corpus: Corpus, hits: pa.RecordBatchReader) -> Iterator[tuple[Hit, Record]]:
    """Each hit with its game, whose source lacks the folders above the scan's inputs."""
    rows, shorten = each_row(hits), shortener(corpus.reports)
    while some := list(islice(rows, _HITS_AT_A_TIME)):
        records: dict[tuple[str, str, int], Record] = {}
        for report in corpus.reports:
            name = storable(report.name)
            if keys := {(hit["source"], hit["game"]) for hit in some if hit["report"] == name}:
                found = (r for games in games_named(report, keys) for r in restore(games))
                games = with_evaluations(report, [r for r in found if isinstance(r, Record)])
                records |= {(name, r.source, r.game): r for r in games}
        for hit in some:
            record = records.get((hit["report"], hit["source"], hit["game"]))
            if record is None:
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
        heading=heading + (", colours swapped" if hit["swapped"] else ""),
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


def shown_puzzles(search: Search, rows: pa.RecordBatchReader) -> Iterator[ShownPuzzle]:
    return (ShownPuzzle(game, row) for row, game in with_games(search.corpus, rows))
