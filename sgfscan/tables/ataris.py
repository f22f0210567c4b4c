"""`ataris`: one row for each atari on the main line, from its start to its end."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from sgfscan.tables.arrow_columns import (
    cell_lists,
    fields,
    labels,
    node_field,
    node_keys,
    offsets_of,
)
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

if TYPE_CHECKING:
    from sgfscan.go.replay import Replay


def _build_ataris(replayed: Replayed[Replay]) -> Columns:
    from sgfscan.go.ataris import CAUSES, FATES, OUTCOMES
    from sgfscan.go.events import find_repeats
    from sgfscan.go.ladders import UNREAD
    from sgfscan.go.replay import counters
    from sgfscan.go.tactics import ELSEWHERE, NO_REPLY, REPLIES

    batch, ataris, tactics = replayed.batch, replayed.result.ataris, replayed.result.tactics
    assert tactics is not None
    escape_count = tactics.readings["escape_count"]
    unread = escape_count == UNREAD
    offsets = offsets_of(np.where(unread, 0, escape_count))
    reply = tactics.readings["reply"]
    is_counter = (reply == ELSEWHERE) & counters(batch, replayed.result)
    return {
        **fields(ataris),
        **node_keys(batch, ataris["node"]),
        "end_node": node_field(batch, "number", ataris["end_node"]),
        "end_move_number": node_field(batch, "move_number", ataris["end_node"]),
        "cause": labels(ataris["cause"], CAUSES),
        "outcome": labels(ataris["outcome"], OUTCOMES),
        "escape_cells": cell_lists(tactics.escape_cells, offsets, unread),
        "trapped": np.where(unread, -1, escape_count == 0),
        "reply": labels(reply, REPLIES),
        "repeats": find_repeats(batch.nodes, ataris, tactics),
        "ko_escape": np.where(unread, -1, tactics.readings["ko_escape"]),
        "fate": labels(ataris["fate"][ataris["first_of_stone"]], FATES),
        "counter": np.where(reply == NO_REPLY, -1, is_counter),
    }


ATARIS = Table(
    "ataris",
    schema(
        *KEY,
        (INT, "node move_number color row column stone_count liberty_row liberty_column"),
        (TEXT, "cause"),
        (INT, "end_node? end_move_number? end_stone_count"),
        (TEXT, "outcome"),
        # These are null in a report made before they were added.
        (CELLS, "escape_cells?"),
        (FLAG, "trapped?"),
        (TEXT, "reply?"),
        (FLAG, "repeats? ko_escape?"),
        (TEXT, "fate?"),
        (FLAG, "counter?"),
    ),
    Written.BY_DEFAULT,
    {"go": _build_ataris},
    needs=("ataris", "tactics"),
)
