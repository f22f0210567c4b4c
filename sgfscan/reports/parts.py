"""Writing and reading one part of a table: a Parquet file, or compressed CSV rows."""

import codecs
import io
import os
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from types import TracebackType
from typing import IO, Any, Self

import pyarrow as pa
import pyarrow.parquet as pq

from sgfscan.games.kept import KEPT
from sgfscan.games.limits import MIB
from sgfscan.reports import csv_text, layout
from sgfscan.reports.state import Part
from sgfscan.reports.store import Store, staging_name
from sgfscan.tables.catalog import SCHEMAS
from sgfscan.tables.columns import TEXT

_ROW_GROUP_ROWS = 100_000
_READ_ROWS = 1 << 16
_ROW_GROUP_BYTES = 16 * MIB
# A Parquet part is gathered whole for pandas, unless it outgrows this.
_WHOLE_PART_BYTES = 96 * MIB
_ALL_DIFFERENT = ("signature", "dyer_signature", "game_id", "properties", "annotations", "value")
_LONG_VALUES = ("properties", "steps", "annotations", "value")


class StagedParts:
    """One new part for each table that gets rows, in the staging folder.

    pandas writes a Parquet part in one call when the block ends. It cannot add to a file, so a part
    too large to hold, as with `--stone all`, goes to its engine a piece at a time. So does CSV.
    """

    def __init__(self, store: Store, format: str) -> None:
        # Complete when the block ends.
        self.written: dict[str, Part] = {}
        self._store, self._format = store, format
        self._waiting: dict[str, list[pa.Table]] = {}
        self._waiting_bytes: Counter[str] = Counter()
        self._writers: dict[str, pq.ParquetWriter | pa.CompressedOutputStream] = {}
        self._files = ExitStack()
        self._sinks: dict[str, _Measured] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        trace: TracebackType | None,
    ) -> None:
        if error is not None:
            self._files.__exit__(kind, error, trace)
            return
        with self._files:
            for name in list(self._waiting):
                (self._write_whole if self._is_gathered(name) else self._write_piece)(name)
        for name, sink in self._sinks.items():
            self.written[name] = self.written[name]._replace(size=sink.size, checksum=sink.checksum)

    def add(self, name: str, table: pa.Table, even_if_empty: bool = False) -> None:
        """Add rows to the part of the table with this name."""
        if not table.num_rows and not even_if_empty:
            return
        part = self.written.get(name, Part())
        self.written[name] = part._replace(rows=part.rows + table.num_rows)
        self._waiting.setdefault(name, []).append(table)
        self._waiting_bytes[name] += table.nbytes
        most = _WHOLE_PART_BYTES if self._is_gathered(name) else _ROW_GROUP_BYTES
        if self._waiting_bytes[name] >= most:
            self._write_piece(name)

    def _is_gathered(self, name: str) -> bool:
        return layout.is_parquet(name, self._format) and name not in self._writers

    def _take(self, name: str) -> pa.Table:
        del self._waiting_bytes[name]
        # Rows in several chunks may have several dictionaries, which Parquet would spell out.
        return pa.concat_tables(self._waiting.pop(name)).unify_dictionaries()

    def _write_whole(self, name: str) -> None:
        write_with_pandas(self._take(name), self._create(name))

    def _write_piece(self, name: str) -> None:
        table, is_parquet = self._take(name), layout.is_parquet(name, self._format)
        if name not in self._writers:
            self._writers[name] = self._files.enter_context(
                pq.ParquetWriter(self._create(name), table.schema, **parquet_options(table.schema))
                if is_parquet
                else pa.CompressedOutputStream(self._create(name), "zstd")
            )
        writer = self._writers[name]
        if is_parquet:
            for rows in _in_slices(table, _ROW_GROUP_BYTES):
                writer.write_table(rows)
        else:
            for rows in _in_slices(table, _ROW_GROUP_BYTES // 8):
                csv_text.write_rows(rows, writer)
            self.written[name] = self.written[name]._replace(text_size=writer.tell())

    def _create(self, name: str) -> "_Measured":
        suffix = ".parquet" if layout.is_parquet(name, self._format) else ".csv.zst"
        self.written[name] = self.written[name]._replace(staged=staging_name(suffix))
        file = self._files.enter_context(self._store.create(self.written[name].staged))
        self._sinks[name] = _Measured(file)
        return self._sinks[name]


def write_with_pandas(table: pa.Table, file: Any) -> None:
    """A whole Parquet file."""
    import pandas as pd

    table.to_pandas(types_mapper=pd.ArrowDtype).to_parquet(
        file,
        engine="pyarrow",
        index=False,
        schema=table.schema,
        row_group_size=_ROW_GROUP_ROWS,
        **parquet_options(table.schema),
    )


def parquet_options(schema: pa.Schema) -> dict[str, object]:
    return {
        "compression": "zstd",
        # Dictionary and plain encoding are the two that every reader has.
        "use_dictionary": [f.name for f in schema if _is_label(f)] + _list_leaves(schema),
        "write_statistics": [f.name for f in schema if f.name not in _LONG_VALUES],
        # fastparquet fails on a column with nulls that spans several pages of version 2.
        "data_page_version": "1.0",
        "write_page_checksum": True,
        "write_batch_size": 1 << 16,
        # Without Arrow's own schema, text that was dictionary-encoded reads back as plain text.
        "store_schema": False,
    }


def _in_slices(table: pa.Table, size: int) -> Iterator[pa.Table]:
    """One game can give many rows, and writing takes several times their own memory."""
    if (slices := min(table.nbytes // size, table.num_rows)) <= 1:
        yield table
        return
    rows = -(-table.num_rows // slices)
    for start in range(0, table.num_rows, rows):
        # Copied, since a slice of lists still holds the values of all the rows.
        copies = [pa.concat_arrays(column.chunks) for column in table.slice(start, rows).columns]
        yield pa.Table.from_arrays(copies, schema=table.schema)


def _is_label(field: pa.Field) -> bool:
    is_text = field.type == TEXT or pa.types.is_dictionary(field.type)
    return is_text and field.name not in _ALL_DIFFERENT


def _list_leaves(schema: pa.Schema) -> list[str]:
    return [f"{f.name}.list.element.list.element" for f in schema if pa.types.is_list(f.type)]


class _Measured(io.RawIOBase):
    """Counts what passes through. Arrow closes it, which leaves the file for the store to sync."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self.size, self.checksum = file, 0, 0

    def writable(self) -> bool:
        return True

    def write(self, content: Any) -> int:
        self.checksum = zlib.crc32(content, self.checksum)
        self._file.write(content)
        self.size += len(content)
        return len(content)


def read_part(
    store: Store,
    path: str,
    name: str,
    columns: Sequence[str] | None = None,
    stored: Sequence[str] | None = None,
) -> Iterator[pa.Table]:
    """The rows of a part, or of a joined CSV file, some at a time.

    `stored` names the file's columns, if it lacks some of the table's.
    """
    schema = schema_of(name)
    columns = list(columns or schema.names)
    if path.endswith(".parquet"):
        with _open(store, path) as file:
            part = pq.ParquetFile(file, page_checksum_verification=True)
            for batch in part.iter_batches(_READ_ROWS, columns=columns, use_threads=False):
                yield pa.Table.from_batches([batch]).select(columns)
    else:
        in_file = pa.schema(map(schema.field, stored or schema.names))
        opener = partial(_open, store, path)
        yield from csv_text.read_rows(opener, in_file, columns, has_header=path.endswith(".csv"))


def part_columns(store: Store, path: str, name: str) -> list[str]:
    with _open(store, path) as file:
        if path.endswith(".parquet"):
            return list(pq.ParquetFile(file).schema_arrow.names)
        return csv_text.stored_columns(iter(partial(file.read, MIB), b""), schema_of(name))


def schema_of(name: str) -> pa.Schema:
    return KEPT if name == layout.KEPT else SCHEMAS[name]


def _open(store: Store, path: str) -> pa.NativeFile:
    # Arrow reads ahead in threads of its own, which a native file keeps clear of Python.
    file = (
        pa.OSFile(os.fsencode(store.path(path)))
        if store.is_local
        else pa.PythonFile(store.open(path), "r")
    )
    return pa.CompressedInputStream(file, "zstd") if path.endswith(".zst") else file


def stage_csv(store: Store, name: str, parts: Sequence[Part], with_mark: bool) -> Part:
    """Join a table's CSV file. `with_mark` starts it with a byte order mark, for Excel."""
    staged = staging_name(".csv")
    with store.create(staged, sum(part.text_size for part in parts)) as file:
        joined = _Measured(file)
        joined.write((codecs.BOM_UTF8 if with_mark else b"") + csv_text.header(SCHEMAS[name]))
        for part in parts:
            end = joined.size + part.text_size
            with _open(store, part.staged or part.path) as text:
                while chunk := text.read(4 * MIB):
                    joined.write(chunk)
            if joined.size != end:
                raise OSError(f"{part.staged or part.path} is damaged")
    rows = sum(part.rows for part in parts)
    return Part(layout.csv_path(name), rows, joined.size, joined.checksum, staged=staged)


def is_our_csv(store: Store, name: str) -> bool:
    """Whether a table's CSV file starts as a scan's would. For when no manifest tells."""
    try:
        with store.open(layout.csv_path(name)) as file:
            header = file.readline(4096).decode("utf-8-sig", "replace").strip().split(",")
    except (FileNotFoundError, IsADirectoryError):
        return False
    return header == [""] or (len(header) > 3 and header == SCHEMAS[name].names[: len(header)])
