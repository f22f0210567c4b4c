"""Leaving out the games that a report holds more than once.

`judged` is the database's table with a row for each game, whose `left_out_by` names a filter.
"""

from collections.abc import Iterator, Sequence
from itertools import groupby, islice
from operator import itemgetter
from typing import Any

import pyarrow as pa

from sgfscan.questions.filters import storable
from sgfscan.questions.likeness import contained_games
from sgfscan.questions.sql import Connection
from sgfscan.reports import layout
from sgfscan.reports.report import Report

_ROWS_AT_A_TIME = 10_000
_PAIR = pa.schema(dict.fromkeys(["place", "other_place", "shared_moves"], pa.int64()))


def mark_copies(connection: Connection, judged: str, filter_name: str) -> None:
    """Leave out each game whose signature an earlier one has."""
    connection.execute(
        f"""UPDATE {judged} SET left_out_by = '{filter_name}' WHERE rowid IN (
            SELECT rowid FROM {judged} WHERE left_out_by IS NULL
            QUALIFY row_number() OVER (PARTITION BY signature, details ORDER BY place) > 1
        )"""
    )


def mark_near_copies(connection: Connection, judged: str, reports: Sequence[Report]) -> None:
    """Leave out each game that is nearly all in another, and list them in `near_duplicates`."""
    connection.execute(
        f"""CREATE TABLE sgfscan.alike AS
        SELECT report, source, game, place, height, width, dyer_signature, move_count
        FROM sgfscan.all_games SEMI JOIN (FROM {judged} WHERE left_out_by IS NULL) USING (place)
        WHERE dyer_signature IS NOT NULL
        QUALIFY count(*) OVER (PARTITION BY height, width, dyer_signature) > 1;
        CREATE TABLE sgfscan.main_lines (place BIGINT, steps BLOB, main_line_steps INTEGER)"""
    )
    # A cursor of its own, since a statement on the first would end the stream of rows.
    with connection.cursor() as cursor:
        _store_main_lines(cursor, reports)
        cursor.from_arrow(_PAIR.empty_table()).create("sgfscan.pairs")
        pairs = _pairs(connection)
        while some := list(islice(pairs, _ROWS_AT_A_TIME)):
            cursor.from_arrow(pa.Table.from_pylist(some, _PAIR)).insert_into("sgfscan.pairs")
    connection.execute(
        f"""UPDATE {judged} SET left_out_by = 'skip_near_duplicates'
        WHERE place IN (SELECT place FROM sgfscan.pairs);
        CREATE VIEW near_duplicates AS
        SELECT one.report, one.source, one.game, one.move_count, shared_moves,
            other.report AS other_report, other.source AS other_source, other.game AS other_game,
            other.move_count AS other_move_count
        FROM sgfscan.pairs JOIN sgfscan.alike AS one USING (place)
            JOIN sgfscan.alike AS other ON other.place = other_place
        ORDER BY one.place"""
    )


def _store_main_lines(cursor: Connection, reports: Sequence[Report]) -> None:
    named = cursor.execute("SELECT DISTINCT report FROM sgfscan.alike").fetchall()
    for report in (each for each in reports if (storable(each.name),) in named):
        for path in report.paths(layout.KEPT):
            columns = ["source", "game", "steps", "main_line_steps"]
            cursor.register("part", report.read_kept(path, columns))
            cursor.execute(
                """INSERT INTO sgfscan.main_lines SELECT place, steps, main_line_steps
                FROM part JOIN sgfscan.alike USING (source, game) WHERE report = ?""",
                [storable(report.name)],
            )


def _pairs(connection: Connection) -> Iterator[dict[str, Any]]:
    """Only the games of one Dyer signature are in memory at a time."""
    connection.execute(
        """SELECT height, width, dyer_signature, place, steps, main_line_steps
        FROM sgfscan.alike JOIN sgfscan.main_lines USING (place)
        ORDER BY height, width, dyer_signature, move_count DESC, place"""
    )
    for (height, width, _), rows in groupby(iter(connection.fetchone, None), itemgetter(0, 1, 2)):
        games = [(place, steps[: 2 * length]) for *_, place, steps, length in rows]
        for one, other, shared in contained_games([steps for _, steps in games], height, width):
            yield {"place": games[one][0], "other_place": games[other][0], "shared_moves": shared}
