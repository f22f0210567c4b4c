"""`events`: one row for each ladder, chase, ko fight, snapback and double atari."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from sgfscan.games.events import EVENT_KINDS
from sgfscan.tables.arrow_columns import labels, node_keys
from sgfscan.tables.columns import INT, KEY, TEXT, Columns, Replayed, Table, Written, schema

if TYPE_CHECKING:
    from sgfscan.go.replay import Replay


def _build_events(replayed: Replayed[Replay]) -> Columns:
    from sgfscan.go.events import SNAPBACK, find_events

    batch = replayed.batch
    assert replayed.result.tactics is not None
    events = find_events(batch.nodes, replayed.result.ataris, replayed.result.tactics)
    first, last = batch.nodes[events["node"]], batch.nodes[events["end_node"]]
    return node_keys(batch, events["node"]) | {
        "kind": labels(events["kind"], list(EVENT_KINDS)),
        "end_node": last["number"],
        "end_move_number": last["move_number"],
        "color": np.where(events["kind"] == SNAPBACK, last["color"], first["color"]),
        "row": first["row"],
        "column": first["column"],
        "length": events["length"],
    }


EVENTS = Table(
    "events",
    schema(
        *KEY,
        (TEXT, "kind"),
        (INT, "node move_number end_node end_move_number color row? column? length"),
    ),
    Written.BY_DEFAULT,
    {"go": _build_events},
    needs=("ataris", "tactics"),
)
