"""Tables as CSV and back: lists are JSON text, and text cannot be taken for a formula."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from functools import cache
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.json

from sgfscan.games.limits import MAX_BOARD_SIDE, MAX_GAME_BYTES, MIB
from sgfscan.tables.columns import CELLS, TEXT

LOOKS_LIKE_FORMULA = r"^[=+\-@'\t\r]"
# A row must fit in a block. Nearly all fit the first size; the last holds a whole record in
# `properties` with every byte escaped.
_BLOCK_SIZES = (MIB, 8 * MIB, 16 * MAX_GAME_BYTES)


def header(schema: pa.Schema) -> bytes:
    return ",".join(schema.names).encode() + b"\n"


def stored_columns(chunks: Iterator[bytes], schema: pa.Schema) -> list[str]:
    """A file's columns, by the cells in its first row: an older one lacks the schema's last few."""
    cells, is_quoted = 1, False
    for chunk in chunks:
        for token in re.finditer(rb'[",\n]', chunk):
            if token[0] == b'"':
                is_quoted = not is_quoted
            elif not is_quoted and token[0] == b"\n":
                return list(schema.names[:cells])
            else:
                cells += not is_quoted
    return list(schema.names)


def write_rows(table: pa.Table, sink: Any) -> None:
    options = pyarrow.csv.WriteOptions(include_header=False, batch_size=8192)
    for batch in table.to_batches():
        columns = [_as_csv(column) for column in batch.columns]
        pyarrow.csv.write_csv(pa.record_batch(columns, names=batch.schema.names), sink, options)


def read_rows(
    open_stream: Callable[[], AbstractContextManager[Any]],
    schema: pa.Schema,
    columns: Sequence[str],
    has_header: bool,
) -> Iterator[pa.Table]:
    done = 0
    for block_size in _BLOCK_SIZES:
        read = 0
        try:
            with open_stream() as stream:
                for rows in _read_blocks(stream, schema, columns, has_header, block_size):
                    read += rows.num_rows
                    if read > done:
                        yield rows.slice(rows.num_rows - (read - done))
                        done = read
            return
        except pa.ArrowInvalid as error:
            row_too_long = "straddl" in str(error) or "Empty CSV file or block" in str(error)
            if not row_too_long or block_size == _BLOCK_SIZES[-1]:
                raise


def _read_blocks(
    stream: Any, schema: pa.Schema, columns: Sequence[str], has_header: bool, block_size: int
) -> Iterator[pa.Table]:
    wanted = pa.schema(schema.field(name) for name in columns)
    reader = pyarrow.csv.open_csv(
        stream,
        pyarrow.csv.ReadOptions(
            column_names=None if has_header else schema.names,
            block_size=block_size,
            use_threads=False,
        ),
        pyarrow.csv.ParseOptions(newlines_in_values=True),
        pyarrow.csv.ConvertOptions(
            column_types={f.name: TEXT if pa.types.is_list(f.type) else f.type for f in wanted},
            include_columns=columns,
            null_values=[""],
            strings_can_be_null=True,
        ),
    )
    for batch in reader:
        if batch.num_rows:
            arrays = [_from_csv(batch[field.name], field.type) for field in wanted]
            yield pa.Table.from_arrays(arrays, schema=wanted)


def _as_csv(column: pa.Array) -> pa.Array:
    if pa.types.is_dictionary(column.type):
        return _as_csv(column.dictionary).take(column.indices)
    if column.type == TEXT:
        return pc.replace_substring_regex(column, LOOKS_LIKE_FORMULA, r"'\0")
    return list_as_json(column) if pa.types.is_list(column.type) else column


def list_as_json(lists: pa.Array) -> pa.Array:
    if lists.type == CELLS:
        numbers = lists.values.flatten().to_numpy().astype(np.int32)
        items = _cell_texts().take(numbers[0::2] * MAX_BOARD_SIDE + numbers[1::2])
    elif pa.types.is_list(lists.type.value_type):
        items = list_as_json(lists.values)
    else:
        items = lists.values.cast(TEXT)
    joined = pc.binary_join(pa.ListArray.from_arrays(lists.offsets, items), ",")
    text = pc.binary_join_element_wise("[", joined, "]", "")
    return pc.if_else(lists.is_valid(), text, None) if lists.null_count else text


@cache
def _cell_texts() -> pa.Array:
    sides = range(MAX_BOARD_SIDE)
    return pa.array([f"[{row},{column}]" for row in sides for column in sides])


def _from_csv(column: pa.Array, kind: pa.DataType) -> Any:
    if kind == TEXT:
        return pc.replace_substring_regex(column, "^'", "", max_replacements=1)
    if not pa.types.is_list(kind):
        return column
    lines = pc.binary_join_element_wise('{"v":', column.fill_null("null"), "}", "")
    text = pc.binary_join(pa.ListArray.from_arrays([0, len(lines)], lines), "\n")[0].as_buffer()
    options = pyarrow.json.ParseOptions(explicit_schema=pa.schema([("v", kind)]))
    return pyarrow.json.read_json(pa.BufferReader(text), parse_options=options)["v"].cast(kind)
