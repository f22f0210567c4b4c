"""What defines a table. Names and types of columns are a public interface: add, never change."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, TypeVar

import pyarrow as pa

if TYPE_CHECKING:
    from sgfscan.games.options import Options
    from sgfscan.games.problems import Problem
    from sgfscan.kernels.batch import Batch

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
