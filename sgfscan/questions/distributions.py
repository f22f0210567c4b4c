"""How liberty counts and group sizes are distributed over all groups at all positions."""

from collections.abc import Sequence

import pyarrow as pa

from sgfscan.errors import InputError
from sgfscan.questions.corpus import Corpus
from sgfscan.questions.database import GAME
from sgfscan.questions.figures import Figure, as_batch, mapped
from sgfscan.questions.go_counts import sides_of
from sgfscan.questions.intervals import wilson
from sgfscan.questions.keys import Key
from sgfscan.questions.labels import create, create_labels, key_columns, key_names, labelled
from sgfscan.questions.position_rows import main_line, require_every_position
from sgfscan.questions.spreads import UNIT_KEYS, create_shares, share_estimate

MEASURES = {"liberties": "liberty_count", "sizes": "stone_count"}
_SHARE = Figure("share", "part", "whole", wilson)


def group_figures(corpus: Corpus, keys: Sequence[Key], measure: str) -> pa.RecordBatchReader:
    require_every_position(corpus)
    column, names = MEASURES[measure], key_names(keys)
    if taken := {key.name for key in keys} & {column, "group_positions", "share"}:
        raise InputError(f"--by: {min(taken)!r} is the name of a figure; give the key another")
    groups = f"""SELECT {GAME}, color, {column}, sum(position_count)::DOUBLE AS part
        FROM {main_line(corpus, "groups", ["color", "position_count", column])} GROUP BY ALL"""
    sides = sides_of(corpus, groups, keys, any(key.per_side for key in keys))
    parts = f"SELECT {UNIT_KEYS}, {key_columns(keys)} {column} AS value, sum(part) AS part"
    create(corpus, "parts", f"{parts} FROM ({sides}) AS games GROUP BY ALL")
    create_labels(corpus, keys, "parts")
    create_shares(corpus.database, labelled("parts", keys))

    def finished(batch: pa.RecordBatch) -> pa.RecordBatch:
        columns = {key.name: batch[name] for key, name in zip(keys, names, strict=True)}
        columns |= {column: batch["value"], "group_positions": batch["part"].cast(pa.int64())}
        columns |= _SHARE.with_bounds(share_estimate(batch))
        return as_batch(columns, ["color", column, "group_positions"])

    sql = "FROM shares JOIN labels USING (row_id) ORDER BY row_id, value"
    return mapped(corpus.database.stream(sql), finished)
