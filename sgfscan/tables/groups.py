"""`groups`: one row for each run of positions in which a group and its liberties stay the same."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from sgfscan.tables.arrow_columns import cell_lists, fields, node_keys
from sgfscan.tables.columns import CELLS, FLAG, INT, KEY, Columns, Replayed, Table, Written, schema

if TYPE_CHECKING:
    from sgfscan.go.groups import Checks
    from sgfscan.go.replay import Replay
    from sgfscan.kernels.batch import Batch


def check_columns(batch: Batch, checks: Checks) -> Columns:
    """The liberty check's columns, which `stones` has too."""
    from sgfscan.go.groups import as_pairs

    # One pass over the structs for each field, and none for what is derived from them.
    stones_end, liberties_end = (
        checks.rows["stones_end"].copy(),
        checks.rows["liberties_end"].copy(),
    )
    liberty_count = np.diff(liberties_end)
    return {
        **fields(checks.rows[1:]),
        **node_keys(batch, checks.rows["node"][1:]),
        "stone_count": np.diff(stones_end),
        "liberty_count": liberty_count,
        "in_atari": liberty_count == 1,
        "no_liberties_capture_candidate": liberty_count == 0,
        "connected_group_cells": cell_lists(as_pairs(checks.stones), stones_end),
        "distinct_liberty_cells": cell_lists(as_pairs(checks.liberties), liberties_end),
    }


def _build_groups(replayed: Replayed[Replay]) -> Columns:
    columns = check_columns(replayed.batch, replayed.result.groups)
    return columns | {"last_node": replayed.batch.nodes["number"][columns["last_node"]]}


GROUPS = Table(
    "groups",
    schema(
        *KEY,
        (INT, "node last_node position_count color row column stone_count liberty_count"),
        (FLAG, "in_atari no_liberties_capture_candidate"),
        (CELLS, "connected_group_cells distinct_liberty_cells"),
    ),
    Written.BY_DEFAULT,
    {"go": _build_groups},
    needs=("groups",),
)
