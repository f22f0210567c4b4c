"""What the page shows beyond the figures: where things happen, plain counts, and examples."""

from typing import Any

import numpy as np
import pandas as pd

from sgfscan.games.record import Array
from sgfscan.questions.corpus import Corpus
from sgfscan.questions.database import GAME
from sgfscan.questions.go_counts import sides_of
from sgfscan.questions.keys import SIZE_BANDS, Key
from sgfscan.questions.labels import create
from sgfscan.questions.position_rows import main_line
from sgfscan.reports.older_formats import WITHOUT_TACTICS

MOST_LIBERTIES = 12
_CANDIDATES = 2000

Example = dict[str, Any]

_MOVE_COLUMNS = [
    "node", "parent_node", "move_number", "color", "row", "column", "captured_stones", "ko_capture"
]  # fmt: skip


def points(corpus: Corpus, series: Key | None) -> pd.DataFrame:
    """How many of each `kind` there were at each point of each board size."""
    corpus.database.use("ataris", ["color", "liberty_row", "liberty_column"])
    rows = f"""
        SELECT {GAME}, color, 'atari' AS kind, liberty_row AS "row", liberty_column AS "column"
        FROM ataris
        UNION ALL SELECT {GAME}, color, if(ko_capture, 'ko', 'capture'), "row", "column"
        FROM {main_line(corpus, "positions", _MOVE_COLUMNS)}
        WHERE captured_stones > 0 AND "row" IS NOT NULL"""
    return _counts(corpus, rows, 'kind, height, width, "row", "column"', series, needs_games=True)


def outcomes_by_size(corpus: Corpus, series: Key | None, per_side: bool) -> pd.DataFrame:
    """Ataris by their `outcome`, and by `stones`: the place of their size among `SIZE_BANDS`."""
    band = " + ".join(f"(stone_count >= {least})::INTEGER" for least in SIZE_BANDS.values())
    rows = f"SELECT {GAME}, color, outcome, {band} - 1 AS stones FROM ataris"
    return _counts(corpus, rows, "stones, outcome", series, per_side)


def liberties(corpus: Corpus, series: Key | None, per_side: bool) -> pd.DataFrame:
    """Groups at all positions, by their `liberties` up to `MOST_LIBERTIES`."""
    groups = main_line(corpus, "groups", ["color", "liberty_count", "position_count"])
    rows = f"SELECT *, least(liberty_count, {MOST_LIBERTIES}) AS liberties FROM {groups}"
    return _counts(corpus, rows, "liberties", series, per_side, "position_count")


def replies(corpus: Corpus, series: Key | None, per_side: bool) -> pd.DataFrame:
    """Ataris that the opponent caused, by whether they were `trapped` and by their `reply`."""
    rows = f"""SELECT {GAME}, color, trapped, reply FROM ataris
        WHERE cause = 'opponent' AND trapped IS NOT NULL AND reply IS NOT NULL"""
    return _counts(corpus, rows, "trapped, reply", series, per_side)


def events(corpus: Corpus, series: Key | None, per_side: bool) -> pd.DataFrame:
    """Events by `kind` and `length`."""
    corpus.database.use("events", where_stored=True)
    return _counts(corpus, "FROM events", "kind, length", series, per_side)


def games_with_events(corpus: Corpus, series: Key, per_side: bool) -> pd.DataFrame:
    """How many games, or sides of games, were searched for events."""
    sides = "(1), (2)" if per_side or series.per_side else "(1)"
    rows = f"""SELECT {GAME}, color FROM games, (VALUES {sides}) AS sides(color)
        WHERE NOT ({WITHOUT_TACTICS}) AND report IN (SELECT report FROM events)"""
    return _counts(corpus, rows, "game_type", series, per_side)


def results(corpus: Corpus) -> pd.DataFrame:
    """The games of the player that was asked for, by `color` and `winner`."""
    rows = f"SELECT {GAME}, color FROM games, (VALUES (1), (2)) AS sides(color)"
    return _counts(corpus, rows, "color, winner", None, per_side=True)


def largest_captures(corpus: Corpus, count: int) -> list[Example]:
    moves = main_line(corpus, "positions", _MOVE_COLUMNS)
    rows = f"""SELECT {GAME}, node, parent_node, move_number, color, "row", "column",
        captured_stones AS stones FROM {moves} WHERE captured_stones > 0"""
    return _examples(corpus, rows, "stones", count)


def longest_ladders(corpus: Corpus, count: int) -> list[Example]:
    corpus.database.use("events", where_stored=True)
    return _examples(corpus, "FROM events WHERE kind = 'ladder'", "length", count)


def board_from_groups(corpus: Corpus, example: Example, node: int | None) -> Array:
    """The 0/1/2 matrix at a main-line node, for a game that its report does not keep."""
    corpus.database.use("groups", ["node", "last_node", "color", "connected_group_cells"])
    board = np.zeros((example["height"], example["width"]), np.int8)
    sql = """SELECT color, connected_group_cells FROM groups
        WHERE report = ? AND source = ? AND game = ? AND ? BETWEEN node AND last_node"""
    wanted = [example["report"], example["source"], example["game"], node]
    for color, cells in corpus.database.execute(sql, wanted):
        board[tuple(np.transpose(cells))] = color
    return board


def _counts(
    corpus: Corpus,
    rows: str,
    columns: str,
    series: Key | None,
    per_side: bool = False,
    weight: str = "1",
    needs_games: bool = False,
) -> pd.DataFrame:
    """A `count` for each value of the columns, and of the key in `series`."""
    keys = [series] if series else []
    sides = sides_of(corpus, rows, keys, per_side or any(key.per_side for key in keys))
    if not (series or per_side or needs_games):
        sides = rows
    label = f"({series.sql})::VARCHAR" if series else "NULL::VARCHAR"
    selected = f"{label} AS series, {columns}, sum({weight})::BIGINT AS count"
    create(corpus, "counts", f"SELECT {selected} FROM ({sides}) AS games GROUP BY ALL")
    return corpus.database.table("FROM counts ORDER BY ALL").to_pandas()


def _examples(corpus: Corpus, rows: str, measure: str, count: int) -> list[Example]:
    """The rows with the greatest `measure`, one for each game, each with its game's columns."""
    order = f"{measure} DESC, {GAME}, node"
    # Sorting every capture of a report would be most of the page's time.
    rows = f"{rows} ORDER BY {order} LIMIT {_CANDIDATES}"
    create(
        corpus,
        "examples",
        f"""SELECT * EXCLUDE (properties) FROM ({sides_of(corpus, rows, [], False)})
        QUALIFY row_number() OVER (PARTITION BY signature ORDER BY {order}) = 1
        ORDER BY {order} LIMIT {count}""",
    )
    return list(corpus.database.table(f"FROM examples ORDER BY {order}").to_pylist())
