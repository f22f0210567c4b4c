"""`stones`: one row for each stone that was asked about."""

from __future__ import annotations

from typing import TYPE_CHECKING

from sgfscan.tables.arrow_columns import labels
from sgfscan.tables.columns import (
    CELLS,
    FLAG,
    INT,
    KEY,
    TEXT,
    Columns,
    Replayed,
    Table,
    Written,
    schema,
)
from sgfscan.tables.groups import check_columns

if TYPE_CHECKING:
    from sgfscan.go.replay import Replay


def _build_stones(replayed: Replayed[Replay]) -> Columns:
    batch, stones = replayed.batch, replayed.result.stones
    columns = check_columns(batch, stones)
    ids = batch.kept["board_id"].combine_chunks().dictionary_encode()
    id_by_node = ids.indices.fill_null(-1).to_numpy().take(batch.nodes["game"])
    return columns | {
        "selected_row": columns["row"],
        "selected_column": columns["column"],
        "board_id": labels(id_by_node.take(stones.rows["node"][1:]), ids.dictionary),
    }


STONES = Table(
    "stones",
    schema(
        *KEY,
        (INT, "node move_number selected_row selected_column color request?"),
        (CELLS, "connected_group_cells distinct_liberty_cells"),
        (INT, "liberty_count"),
        (FLAG, "in_atari no_liberties_capture_candidate"),
        (TEXT, "board_id?"),
    ),
    Written.IF_NEEDED,
    {"go": _build_stones},
)
