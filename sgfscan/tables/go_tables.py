"""`positions`, `groups`, `stones` and `ataris`, from a replayed batch."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa

from sgfscan.go.ataris import CAUSES, OUTCOMES
from sgfscan.go.checks import Checks
from sgfscan.go.replay import Replay
from sgfscan.kernels.batch import KINDS, Batch
from sgfscan.kernels.compiler import Array
from sgfscan.tables.columns import (
    boards_table,
    cell_lists,
    labels,
    make_table,
    node_field,
    node_keys,
)


def positions_table(batch: Batch, replay: Replay) -> pa.Table:
    selected = np.flatnonzero(batch.nodes["selected"])
    nodes = batch.nodes.take(selected)
    columns = _fields(replay.positions.take(selected)) | _fields(nodes) | node_keys(batch, selected)
    columns["parent_node"] = node_field(batch, "number", nodes["position_before"])
    columns["kind"] = labels(nodes["kind"], KINDS)
    return make_table("positions", columns)


def groups_table(batch: Batch, replay: Replay) -> pa.Table:
    columns = _check_columns(batch, replay.groups)
    columns["last_node"] = batch.nodes["number"][columns["last_node"]]
    return make_table("groups", columns)


def stones_table(batch: Batch, replay: Replay) -> pa.Table:
    columns = _check_columns(batch, replay.stones)
    columns["selected_row"], columns["selected_column"] = columns["row"], columns["column"]
    return make_table("stones", columns)


def ataris_table(batch: Batch, replay: Replay) -> pa.Table:
    ataris = replay.ataris
    columns = _fields(ataris) | node_keys(batch, ataris["node"])
    columns["end_node"] = node_field(batch, "number", ataris["end_node"])
    columns["end_move_number"] = node_field(batch, "move_number", ataris["end_node"])
    columns["cause"] = labels(ataris["cause"], CAUSES)
    columns["outcome"] = labels(ataris["outcome"], OUTCOMES)
    return make_table("ataris", columns)


GO_TABLES: dict[str, Callable[[Batch, Replay], pa.Table]] = {
    "positions": positions_table,
    "groups": groups_table,
    "stones": stones_table,
    "ataris": ataris_table,
    "boards": lambda batch, replay: boards_table(batch, replay.matrices),
}


def _check_columns(batch: Batch, checks: Checks) -> dict[str, Any]:
    rows = checks.rows[: checks.used[0]]
    liberty_count = np.diff(rows["liberties_end"])
    return {
        **_fields(rows[1:]),
        **node_keys(batch, rows["node"][1:].astype(np.intp)),
        "stone_count": np.diff(rows["stones_end"]),
        "liberty_count": liberty_count,
        "in_atari": liberty_count == 1,
        "no_liberties_capture_candidate": liberty_count == 0,
        "connected_group_cells": cell_lists(checks.stones, rows["stones_end"]),
        "distinct_liberty_cells": cell_lists(checks.liberties, rows["liberties_end"]),
    }


def _fields(records: Array) -> dict[str, Any]:
    return {name: records[name] for name in records.dtype.names}
