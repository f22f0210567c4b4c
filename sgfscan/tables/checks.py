"""The table of `check`: the rows of `stones`, each with its point's name and its board."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from sgfscan.games.limits import MAX_BOARD_SIDE
from sgfscan.games.points import point_label
from sgfscan.tables.boards import BOARDS
from sgfscan.tables.columns import TEXT, Replayed
from sgfscan.tables.stones import STONES

if TYPE_CHECKING:
    from sgfscan.go.replay import Replay

BOARD = "go_board"
_COLUMNS = (
    "source game node move_number board_id point selected_row selected_column color "
    "connected_group_cells distinct_liberty_cells liberty_count in_atari "
    "no_liberties_capture_candidate"
)
_POINT = pa.field("point", TEXT, nullable=False)


def check_schema(with_board: bool) -> pa.Schema:
    fields = [_POINT if n == "point" else STONES.schema.field(n) for n in _COLUMNS.split()]
    return pa.schema([*fields, BOARDS.schema.field(BOARD)] if with_board else fields)


def check_rows(replayed: Replayed[Replay], with_board: bool) -> pa.Table:
    """Text and boards are dictionary-encoded, since many rows share one. `spelled_out` undoes it.

    Every position that has a row must be selected.
    """
    batch, nodes = replayed.batch, replayed.result.stones.rows["node"][1:]
    stones = STONES.build(replayed)
    rows_below = (
        batch.games["height"][batch.nodes["game"][nodes]] - 1 - stones["selected_row"].to_numpy()
    )
    points = _point_labels().take(
        rows_below * MAX_BOARD_SIDE + stones["selected_column"].to_numpy()
    )
    table = stones.append_column(_POINT, points).select(_COLUMNS.split())
    if not with_board:
        return table
    places = np.searchsorted(np.flatnonzero(batch.nodes["selected"]), nodes)
    boards = BOARDS.build(replayed)[BOARD].combine_chunks()
    return table.append_column(BOARD, pa.DictionaryArray.from_arrays(places, boards))


def in_slices(rows: pa.Table, length: int) -> Iterator[pa.Table]:
    """Each slice holds its own values alone, where `Table.slice` would share those of all."""
    if rows.num_rows <= length:
        yield rows
        return
    for start in range(0, rows.num_rows, length):
        part = rows.take(np.arange(start, min(start + length, rows.num_rows)))
        if BOARD in part.column_names:
            boards = part[BOARD].combine_chunks()
            used, places = np.unique(boards.indices.to_numpy(), return_inverse=True)
            own = pa.DictionaryArray.from_arrays(places, boards.dictionary.take(used))
            part = part.drop_columns(BOARD).append_column(BOARD, own)
        yield part


def spelled_out(rows: pa.Table) -> pa.Table:
    """The rows in the types of `check_schema`."""
    arrays = [column.combine_chunks() for column in rows.columns]
    plain = [a.dictionary_decode() if pa.types.is_dictionary(a.type) else a for a in arrays]
    return pa.Table.from_arrays(plain, schema=check_schema(BOARD in rows.column_names))


@cache
def _point_labels() -> pa.Array:
    """By how many rows lie below the point, and then by its column."""
    sides = range(MAX_BOARD_SIDE)
    return pa.array([point_label(0, column, below + 1) for below in sides for column in sides])
