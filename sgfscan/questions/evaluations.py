"""From the stored evaluations to one for each position, with what its move cost."""

from collections.abc import Sequence
from dataclasses import replace

import pyarrow as pa

from sgfscan.games.kept import keep
from sgfscan.games.record import Evaluation, Record
from sgfscan.questions.sql import connect, explained
from sgfscan.reports.evaluations import stored_evaluations
from sgfscan.reports.kept import kept_record
from sgfscan.reports.report import Report
from sgfscan.tables.games import game_ids


def kept_evaluations(stored: str) -> str:
    """SQL for each position's row of the most visits, or the latest of those, with `points_lost`.

    `stored` has the stored columns and `report`.
    """
    return f"""
        SELECT *, if(
            lag(node) OVER line = previous_node AND lag(model) OVER line = model
                AND lag(visits) OVER line = visits,
            (lag(black_lead) OVER line - black_lead) * if(color = 1, 1, -1),
            NULL
        ) AS points_lost
        FROM (
            FROM {stored} QUALIFY row_number() OVER (
                PARTITION BY report, game_id, node ORDER BY visits DESC, saved_at DESC
            ) = 1
        )
        WINDOW line AS (PARTITION BY report, game_id ORDER BY node)"""


def evaluated_record(report: Report, source: str, game: int) -> Record | None:
    """As `kept_record`, with the game's evaluations."""
    record = kept_record(report, source, game)
    return with_evaluations(report, [record])[0] if record else None


def with_evaluations(report: Report, records: Sequence[Record]) -> list[Record]:
    """The same games, each with the `evaluations` that the report has of it."""
    if not records or not report.has_evaluations:
        return list(records)
    ids = game_ids(keep(records)).to_pylist()
    by_game: dict[str, dict[int, Evaluation]] = {game_id: {} for game_id in ids}
    with connect() as connection, explained():
        connection.register("parts", pa.concat_tables(stored_evaluations(report.store, ids)))
        kept = kept_evaluations("(SELECT *, '' AS report FROM parts)")
        sql = f"SELECT game_id, node, {', '.join(Evaluation._fields)} FROM ({kept})"
        for game_id, node, *values in connection.execute(sql).fetchall():
            by_game[game_id][node] = Evaluation(*values)
    pairs = zip(records, ids, strict=True)
    return [replace(record, evaluations=by_game[game_id]) for record, game_id in pairs]
