"""A check's rows in each format: what a worker makes of them, and how that is written."""

import codecs
import sys
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import IO, Any

import pyarrow as pa
import pyarrow.parquet as pq

from sgfscan.checking.run import Render
from sgfscan.drawing.check_table import print_checks
from sgfscan.exports.output import Output
from sgfscan.exports.rows import csv_lines, json_objects, write_csv, write_json
from sgfscan.reports.csv_text import list_as_json
from sgfscan.reports.parts import parquet_options, write_with_pandas
from sgfscan.tables.checks import spelled_out

_ROW_GROUP_BYTES = 16 << 20


def renderer(format: str) -> Render:
    """For `table`, `csv`, `json` or `parquet`."""
    return {"csv": _as_csv, "json": _as_json}.get(format, _as_it_is)


def write_checks(
    parts: Iterable[Any], schema: pa.Schema, format: str, output: Output | None
) -> None:
    """Write what the format's `renderer` made, to a file or else to standard output."""
    if format == "table":
        print_checks(parts)
    elif output is None:
        sys.stdout.flush()
        _write(parts, schema, format, sys.stdout.buffer)
        sys.stdout.buffer.flush()
    else:
        with output.open() as file:
            # Without the mark, Excel reads names in the machine's own code page.
            file.write(codecs.BOM_UTF8 if format == "csv" else b"")
            _write(parts, schema, format, file)


def _write(parts: Iterable[Any], schema: pa.Schema, format: str, file: IO[bytes]) -> None:
    if format == "csv":
        write_csv(schema.names, parts, file)
    elif format == "json":
        write_json(parts, file)
    else:
        _write_parquet(parts, schema, file)


def _write_parquet(parts: Iterable[pa.Table], schema: pa.Schema, file: IO[bytes]) -> None:
    """pandas cannot add to a file, so more than one row group goes to its engine."""
    groups = _row_groups(parts)
    first = list(islice(groups, 2))
    if len(first) < 2:
        write_with_pandas(first[0] if first else schema.empty_table(), file)
        return
    with pq.ParquetWriter(file, schema, **parquet_options(schema)) as writer:
        for group in chain(first, groups):
            writer.write_table(group)


def _row_groups(parts: Iterable[pa.Table]) -> Iterator[pa.Table]:
    waiting, size = [], 0
    for rows in map(spelled_out, parts):
        waiting.append(rows)
        size += rows.nbytes
        if size >= _ROW_GROUP_BYTES:
            yield pa.concat_tables(waiting)
            waiting, size = [], 0
    if waiting:
        yield pa.concat_tables(waiting)


def _as_it_is(rows: pa.Table) -> pa.Table:
    return rows


def _as_csv(rows: pa.Table) -> bytes:
    columns = [_lists_as_text(column.combine_chunks()) for column in rows.columns]
    return csv_lines(pa.record_batch(columns, rows.column_names))


def _as_json(rows: pa.Table) -> bytes:
    return json_objects(spelled_out(rows))


def _lists_as_text(column: pa.Array) -> pa.Array:
    """A board is written once, however many rows show it."""
    if pa.types.is_dictionary(column.type):
        return pa.DictionaryArray.from_arrays(column.indices, _lists_as_text(column.dictionary))
    return list_as_json(column) if pa.types.is_list(column.type) else column
