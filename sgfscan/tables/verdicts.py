"""`verdicts`: the first result on the main line of each five-in-a-row game."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from sgfscan.tables.arrow_columns import game_keys, labels, marked_cells, node_field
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
    from sgfscan.inarow.replay import Replay as InarowReplay


def _build_verdicts(replayed: Replayed[InarowReplay]) -> Columns:
    from sgfscan.inarow.openings import opening_name, opening_ok
    from sgfscan.inarow.replay import REASONS

    batch, replay = replayed.batch, replayed.result
    verdicts, records = replay.verdicts, batch.records
    agrees = [
        None if winner < 0 or record.info.winner is None else winner == record.info.winner
        for record, winner in zip(records, verdicts["winner"].tolist(), strict=True)
    ]
    starts = np.append(verdicts["marks_start"], len(replay.winning_marks))
    return game_keys(batch, np.arange(len(records))) | {
        "rules": batch.kept["rules"],
        "board_winner": verdicts["winner"],
        "reason": labels(verdicts["reason"], REASONS),
        "node": node_field(batch, "number", verdicts["node"]),
        "move_number": node_field(batch, "move_number", verdicts["node"]),
        "winning_cells": marked_cells(
            np.flatnonzero(replay.winning_marks), starts, batch.games["width"]
        ),
        "agrees": pa.array(agrees, FLAG),
        "opening_ok": pa.array([opening_ok(record) for record in records], FLAG),
        "opening": pa.array([opening_name(record) for record in records], TEXT),
    }


VERDICTS = Table(
    "verdicts",
    schema(
        *KEY,
        (TEXT, "rules"),
        (INT, "board_winner?"),
        (TEXT, "reason?"),
        (INT, "node? move_number?"),
        (CELLS, "winning_cells"),
        (FLAG, "agrees? opening_ok?"),
        (TEXT, "opening?"),
    ),
    Written.IF_NEEDED,
    {"inarow": _build_verdicts},
)
