"""`positions`: one row for each selected position of a Go game."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from sgfscan.games.events import IRREGULAR_MOVES
from sgfscan.tables.arrow_columns import fields, labels, node_field, node_keys
from sgfscan.tables.columns import FLAG, INT, KEY, TEXT, Columns, Replayed, Table, Written, schema

if TYPE_CHECKING:
    from sgfscan.go.replay import Replay


def _build_positions(replayed: Replayed[Replay]) -> Columns:
    from sgfscan.kernels.batch import KINDS

    batch = replayed.batch
    selected = np.flatnonzero(batch.nodes["selected"])
    nodes, positions = batch.nodes.take(selected), replayed.result.positions.take(selected)
    return {
        **fields(positions),
        **fields(nodes),
        **node_keys(batch, selected),
        "parent_node": node_field(batch, "number", nodes["position_before"]),
        "kind": labels(nodes["kind"], KINDS),
        "irregular": labels(positions["irregular"], list(IRREGULAR_MOVES)),
    }


POSITIONS = Table(
    "positions",
    schema(
        *KEY,
        (INT, "node parent_node? move_number"),
        (TEXT, "kind"),
        (INT, "color? row? column? captured_stones black_stones white_stones"),
        (INT, "black_groups white_groups black_groups_in_atari white_groups_in_atari"),
        (INT, "capture_candidates"),
        (FLAG, "gives_atari self_atari ko_capture"),
        (TEXT, "irregular?"),
    ),
    Written.BY_DEFAULT,
    {"go": _build_positions},
)
