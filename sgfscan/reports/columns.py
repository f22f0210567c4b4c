"""What defines a table. Names and types of columns are a public interface: add, never change."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import cache
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, TypeVar

import numpy as np
import pyarrow as pa

if TYPE_CHECKING:
    from sgfscan.games.options import Options
    from sgfscan.games.problems import Problem
    from sgfscan.games.record import Array
    from sgfscan.go.batch import Batch

TEXT, INT, FLAG = pa.string(), pa.int32(), pa.bool_()
# Parquet calls a list's item "element"; using that name makes both formats read back alike.
CELL = pa.list_(pa.field("element", pa.int16()))
CELLS = pa.list_(pa.field("element", CELL))
MATRIX_ROW = pa.list_(pa.field("element", pa.int8()))
MATRIX = pa.list_(pa.field("element", MATRIX_ROW))

KEY = (TEXT, "source"), (pa.int64(), "game")

# By name: Arrow arrays, or NumPy arrays in which -1 stands for null.
Columns = dict[str, Any]
Result = TypeVar("Result")


class Written(Enum):
    ALWAYS = auto()
    BY_DEFAULT = auto()
    # By default too, but only once it has a row.
    IF_NEEDED = auto()
    IF_NAMED = auto()


class Replayed(NamedTuple, Generic[Result]):
    """What a table is built from: a batch, and what its kernel found."""

    batch: Batch
    # The `Replay` of the Go kernel or of the five-in-a-row kernel.
    result: Result
    options: Options
    # For each game of the batch: its problems from reading, and then those from the replay.
    problems: Sequence[Sequence[Problem]] = ()


@dataclass(frozen=True)
class Table:
    name: str
    schema: pa.Schema
    written: Written
    # By game type. A builder imports its kernel itself, so that reading a table needs no Numba.
    builders: Mapping[str, Callable[[Replayed[Any]], Columns]]
    # What the kernel must collect for it, beyond its figures for every position.
    needs: tuple[str, ...] = ()

    def build(self, replayed: Replayed[Any]) -> pa.Table:
        return self.from_columns(self.builders[replayed.batch.game_type](replayed))

    def empty(self) -> pa.Table:
        return self.schema.empty_table()

    def from_columns(self, columns: Columns) -> pa.Table:
        """Put columns in the schema's order and types."""
        fields, arrays = [], []
        for field in self.schema:
            column = columns[field.name]
            if not isinstance(column, pa.Array | pa.ChunkedArray):
                missing = column < 0 if field.nullable else None
                numbers = column.astype(field.type.to_pandas_dtype(), order="C", copy=False)
                column = pa.array(numbers, mask=missing)
            fields.append(field.with_type(column.type))
            arrays.append(column)
        return pa.Table.from_arrays(arrays, schema=pa.schema(fields))


def schema(*groups: tuple[pa.DataType, str]) -> pa.Schema:
    """Each group is a type and its columns' names; a name ending in `?` may be null."""
    return pa.schema(
        pa.field(name.removesuffix("?"), kind, nullable=name.endswith("?"))
        for kind, names in groups
        for name in names.split()
    )


# Arrow columns from the kernels' arrays, with no Python per row.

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
