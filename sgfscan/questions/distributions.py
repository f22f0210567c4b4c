"""How liberty counts and group sizes are distributed over all groups at all positions."""

from collections.abc import Sequence

import pyarrow as pa

from sgfscan.errors import InputError
from sgfscan.questions.corpus import Corpus
from sgfscan.questions.database import GAME
from sgfscan.questions.go_figures import sides_of
from sgfscan.questions.intervals import Sums, clustered_wilson
from sgfscan.questions.keys import Key
from sgfscan.questions.position_rows import main_line, require_every_position
from sgfscan.questions.totals import (
    Figure,
    as_batch,
    create,
    estimates,
    key_columns,
    key_names,
    key_order,
    mapped,
)

MEASURES = {"liberties": "liberty_count", "sizes": "stone_count"}
_SHARE = Figure("share", "part", "whole", clustered_wilson)


def group_figures(corpus: Corpus, keys: Sequence[Key], measure: str) -> pa.RecordBatchReader:
    require_every_position(corpus)
    column, names = MEASURES[measure], key_names(keys)
    if taken := {key.name for key in keys} & {column, "group_positions", "share"}:
        raise InputError(f"--by: {min(taken)!r} is the name of a figure; give the key another")
    groups = f"""SELECT {GAME}, color, {column}, sum(position_count)::DOUBLE AS part
        FROM {main_line(corpus, "groups", ["color", "position_count", column])} GROUP BY ALL"""
    sides = sides_of(corpus, groups, keys, any(key.per_side for key in keys))
    cluster, row = ", ".join([GAME, *names]), f"PARTITION BY {', '.join(names)}" if keys else ""
    # A game that lacks a value is still in that value's sample, so three sums span the row.
    create(
        corpus,
        "sums",
        f"""WITH parts AS (
            SELECT {GAME}, {key_columns(keys)} {column}, sum(part) AS part
            FROM ({sides}) AS games GROUP BY ALL
        ), clusters AS (
            SELECT *, sum(part) OVER cluster AS whole,
                {column} = min({column}) OVER cluster AS is_first
            FROM parts WINDOW cluster AS (PARTITION BY {cluster})
        )
        SELECT {", ".join([*names, column])}, {key_order(keys)},
            sum(count_if(is_first)) OVER whole_row::DOUBLE AS games,
            sum(part) AS part, sum(sum(part)) OVER whole_row AS whole,
            sum(part * part) AS part_squared, sum(part * whole) AS part_by_whole,
            sum(sum(part * whole)) OVER whole_row AS whole_squared
        FROM clusters GROUP BY {", ".join([*names, column])} WINDOW whole_row AS ({row})""",
    )

    def finished(batch: pa.RecordBatch) -> pa.RecordBatch:
        sums = Sums(*(batch[name].to_numpy() for name in Sums._fields))
        columns = {key.name: batch[name] for key, name in zip(keys, names, strict=True)}
        columns |= {column: batch[column], "group_positions": batch["part"].cast(pa.int64())}
        return as_batch(columns | estimates(_SHARE, sums), ["color", column, "group_positions"])

    sql = f"SELECT * EXCLUDE (place) FROM sums ORDER BY place, {column}"
    return mapped(corpus.database.stream(sql), finished)
