"""Arrow columns from the kernels' arrays, with no Python per row."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from sgfscan.tables.columns import CELL, CELLS, TEXT, Columns

if TYPE_CHECKING:
    from sgfscan.games.record import Array
    from sgfscan.kernels.batch import Batch


_SHARED_OFFSETS = 1 << 21


def fields(records: Array) -> Columns:
    """Each field of an array of structs as a column."""
    return {name: records[name] for name in records.dtype.names or ()}


def labels(codes: Array, names: Sequence[str] | pa.Array) -> pa.Array:
    """Text that stays dictionary-encoded up to the file, which holds it so anyway. -1 is null."""
    indices = pa.array(
        codes.astype(np.int32, copy=False), mask=codes < 0 if codes.min(initial=0) < 0 else None
    )
    return pa.DictionaryArray.from_arrays(indices, pa.array(names, TEXT), safe=False)


def game_keys(batch: Batch, games: Array) -> Columns:
    """`source` and `game` for rows that belong to these games of the batch."""
    sources = batch.kept["source"].combine_chunks().dictionary_encode()
    return {
        "source": labels(sources.indices.to_numpy().take(games), sources.dictionary),
        "game": batch.kept["game"].to_numpy().take(games),
    }


def node_keys(batch: Batch, nodes: Array) -> Columns:
    """`source`, `game`, `node` and `move_number` for rows at these nodes of the batch."""
    # `take` is several times as quick as indexing a field of structs, once the indices are wide.
    nodes = nodes.astype(np.intp, copy=False)
    return game_keys(batch, batch.nodes["game"].astype(np.intp).take(nodes)) | {
        "node": batch.nodes["number"].take(nodes),
        "move_number": batch.nodes["move_number"].take(nodes),
    }


def node_field(batch: Batch, field: str, nodes: Array) -> Array:
    """A field of the given nodes, and -1 where the node is -1."""
    return np.where(nodes < 0, -1, batch.nodes[field][nodes])


def cell_lists(cells: Array, offsets: Array, missing: Array | None = None) -> pa.Array:
    """Lists of [row, column]: list i holds `cells[offsets[i]:offsets[i + 1]]`."""
    count = int(offsets[-1])
    pairs = pa.ListArray.from_arrays(_pair_offsets(count), cells[:count].ravel(), type=CELL)
    mask = None if missing is None else pa.array(missing)
    return pa.ListArray.from_arrays(
        offsets.astype(np.int32, copy=False), pairs, type=CELLS, mask=mask
    )


def _pair_offsets(count: int) -> Array:
    """0, 2, 4 and so on. They take as much memory as the cells, so most columns share them."""
    if count < _SHARED_OFFSETS:
        return _even_numbers(1 << count.bit_length())[: count + 1]
    return np.arange(0, 2 * count + 1, 2, dtype=np.int32)


@cache
def _even_numbers(count: int) -> Array:
    return np.arange(0, 2 * count, 2, dtype=np.int32)


def marked_cells(indices: Array, starts: Array, widths: Array) -> pa.Array:
    """One list of cells for each board, from sorted indices into all their flat matrices."""
    offsets = np.searchsorted(indices, starts)
    boards = np.repeat(np.arange(len(widths)), np.diff(offsets))
    return cell_lists(as_cells(indices - starts[boards], widths[boards]), offsets)


def as_cells(indices: Array, widths: Array) -> Array:
    return np.stack(np.divmod(indices, widths), axis=1).astype(np.int16)


def offsets_of(lengths: Array) -> Array:
    offsets = np.zeros(len(lengths) + 1, np.int32)
    np.cumsum(lengths, dtype=np.int32, out=offsets[1:])
    return offsets
