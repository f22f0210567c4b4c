"""Arrow columns from the kernels' arrays, with no Python per row."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from sgfscan.kernels.batch import Batch
from sgfscan.kernels.compiler import Array
from sgfscan.tables.schemas import CELL, CELLS, MATRIX, MATRIX_ROW, SCHEMAS, TEXT


def make_table(name: str, columns: Mapping[str, Any]) -> pa.Table:
    """Put columns in the schema's order and types. In a nullable number column, -1 is null."""
    fields, arrays = [], []
    for field in SCHEMAS[name]:
        column = columns[field.name]
        if isinstance(column, np.ndarray):
            missing = column < 0 if field.nullable else None
            column = pa.array(column.astype(field.type.to_pandas_dtype()), mask=missing)
        fields.append(field.with_type(column.type))
        arrays.append(column)
    return pa.Table.from_arrays(arrays, schema=pa.schema(fields))


def labels(codes: Array, names: Sequence[str]) -> pa.Array:
    """Text that stays dictionary-encoded up to the file, which holds it so anyway. -1 is null."""
    indices = pa.array(
        codes.astype(np.int32, copy=False), mask=codes < 0 if codes.min(initial=0) < 0 else None
    )
    return pa.DictionaryArray.from_arrays(indices, pa.array(names, TEXT), safe=False)


def game_keys(batch: Batch, games: Array) -> dict[str, Any]:
    """`source` and `game` for rows that belong to these games of the batch."""
    sources: dict[str, int] = {}
    codes = np.array([sources.setdefault(r.source, len(sources)) for r in batch.records], np.int32)
    numbers = np.array([record.game for record in batch.records])
    return {"source": labels(codes.take(games), list(sources)), "game": numbers.take(games)}


def node_keys(batch: Batch, nodes: Array) -> dict[str, Any]:
    """`source`, `game`, `node` and `move_number` for rows at these nodes of the batch."""
    return game_keys(batch, batch.nodes["game"][nodes]) | {
        "node": batch.nodes["number"][nodes],
        "move_number": batch.nodes["move_number"][nodes],
    }


def node_field(batch: Batch, field: str, nodes: Array) -> Array:
    """A field of the given nodes, and -1 where the node is -1."""
    return np.where(nodes < 0, -1, batch.nodes[field][nodes])


def cell_lists(cells: Array, offsets: Array, missing: Array = None) -> pa.Array:
    """Lists of [row, column]: list i holds `cells[offsets[i]:offsets[i + 1]]`."""
    count = int(offsets[-1])
    pairs = pa.ListArray.from_arrays(
        np.arange(0, 2 * count + 1, 2, dtype=np.int32), cells[:count].ravel(), type=CELL
    )
    mask = None if missing is None else pa.array(missing)
    return pa.ListArray.from_arrays(offsets.astype(np.int32), pairs, type=CELLS, mask=mask)


def boards_table(batch: Batch, matrices: Array) -> pa.Table:
    nodes = np.flatnonzero(batch.nodes["selected"])
    games = batch.games[batch.nodes["game"][nodes]]
    row_widths = np.repeat(games["width"], games["height"])
    rows = pa.ListArray.from_arrays(offsets_of(row_widths), matrices, type=MATRIX_ROW)
    return make_table(
        "boards",
        node_keys(batch, nodes)
        | {
            "game_type": labels(np.zeros(len(nodes), np.int32), [batch.records[0].game_type]),
            "go_board": pa.ListArray.from_arrays(offsets_of(games["height"]), rows, type=MATRIX),
        },
    )


def offsets_of(lengths: Array) -> Array:
    return np.append(0, np.cumsum(lengths)).astype(np.int32)
