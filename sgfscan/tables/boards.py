"""`boards`: the 0/1/2 matrix of each selected position."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from sgfscan.tables.arrow_columns import labels, node_keys, offsets_of
from sgfscan.tables.columns import (
    INT,
    KEY,
    MATRIX,
    MATRIX_ROW,
    TEXT,
    Columns,
    Replayed,
    Table,
    Written,
    schema,
)

if TYPE_CHECKING:
    from sgfscan.go.replay import Replay
    from sgfscan.inarow.replay import Replay as InarowReplay


# The replay limits the points. On a narrow board, the offsets of the rows take more memory.
_MAX_MATRIX_ROWS = 16_000_000


def _build_boards(replayed: Replayed[Replay | InarowReplay]) -> Columns:
    from sgfscan.kernels.batch import OutputTooLarge

    batch = replayed.batch
    nodes = np.flatnonzero(batch.nodes["selected"])
    games = batch.games[batch.nodes["game"][nodes]]
    if games["height"].sum(dtype=np.int64) > _MAX_MATRIX_ROWS:
        raise OutputTooLarge
    row_widths = np.repeat(games["width"], games["height"])
    rows = pa.ListArray.from_arrays(
        offsets_of(row_widths), replayed.result.matrices, type=MATRIX_ROW
    )
    return node_keys(batch, nodes) | {
        "game_type": labels(np.zeros(len(nodes), np.int32), [batch.game_type]),
        "go_board": pa.ListArray.from_arrays(offsets_of(games["height"]), rows, type=MATRIX),
    }


BOARDS = Table(
    "boards",
    schema(*KEY, (INT, "node move_number"), (TEXT, "game_type"), (MATRIX, "go_board")),
    Written.IF_NAMED,
    {"go": _build_boards, "inarow": _build_boards},
    needs=("boards",),
)
