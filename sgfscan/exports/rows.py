"""Rows of an answer, printed as a table, CSV or JSON, or written to a file. They are taken some
at a time, so an answer may be larger than memory.
"""

import os
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from sgfscan.drawing.text_table import print_table
from sgfscan.errors import InputError
from sgfscan.exports.output import Output, Outputs
from sgfscan.games.text import visible
from sgfscan.questions.rows import Rows, as_json, as_reader, each_row
from sgfscan.reports.csv_text import LOOKS_LIKE_FORMULA
from sgfscan.reports.frames import to_frame
from sgfscan.sources.inputs import PathText

FILE_TYPES = (".csv", ".parquet", ".json")
_BETWEEN_OBJECTS = b",\n  "


def rows_file(path: PathText, outputs: Outputs, may_be_boards: bool = True) -> Output:
    """To be called before the work, so that a wrong name costs no time."""
    if Path(path).suffix.lower() not in FILE_TYPES:
        raise InputError(f"-o: {os.fspath(path)!r} does not end in .csv, .parquet or .json")
    return outputs.file(path, may_be_boards=may_be_boards)


def write_rows(rows: Rows, output: Output) -> int:
    """Write the type of file that the name ends in, and return the number of rows."""
    with output.open() as file:
        return _write(as_reader(rows), output.suffix[1:], file)


def print_rows(rows: Rows, format: str = "table") -> None:
    """Print the rows to standard output as a `table`, `csv` or `json`."""
    if format == "table":
        print_table(as_reader(rows))
    else:
        sys.stdout.flush()
        _write(as_reader(rows), format, sys.stdout.buffer)
        sys.stdout.buffer.flush()


def _write(reader: pa.RecordBatchReader, format: str, file: IO[bytes]) -> int:
    count = 0

    def batches() -> Iterator[pa.RecordBatch]:
        nonlocal count
        for batch in reader:
            count += len(batch)
            yield batch

    if format == "csv":
        write_csv(reader.schema.names, map(csv_lines, batches()), file)
    elif format == "json":
        write_json(map(json_objects, batches()), file)
    else:
        # fastparquet cannot read long nullable columns in the newer kind of page.
        options = {"compression": "zstd", "data_page_version": "1.0"}
        with pq.ParquetWriter(file, reader.schema, **options) as writer:
            for batch in batches():
                writer.write_batch(batch)
    return count


def json_objects(rows: pa.RecordBatch | pa.Table) -> bytes:
    return _BETWEEN_OBJECTS.join(as_json(row).encode() for row in each_row([rows]))


def write_json(parts: Iterable[bytes], file: IO[bytes]) -> None:
    """A list of objects, one on each line, from parts that `json_objects` made."""
    is_empty = True
    for part in filter(None, parts):
        file.write(b"[\n  " if is_empty else _BETWEEN_OBJECTS)
        file.write(part)
        is_empty = False
    file.write(b"[]\n" if is_empty else b"\n]\n")


def csv_lines(batch: pa.RecordBatch) -> bytes:
    table = pa.table([_for_csv(column) for column in batch.columns], batch.schema.names)
    text: str = to_frame(table).to_csv(index=False, header=False, lineterminator="\n")
    return text.encode()


def write_csv(names: list[str], parts: Iterable[bytes], file: IO[bytes]) -> None:
    """A header, and then parts that `csv_lines` made."""
    header = pd.DataFrame(columns=_harmless(pa.array(names, pa.string())).to_pylist())
    file.write(header.to_csv(index=False, lineterminator="\n").encode())
    file.writelines(parts)


def _for_csv(column: pa.Array) -> pa.Array:
    kind = column.type
    if pa.types.is_dictionary(kind):
        return _for_csv(column.dictionary).take(column.indices)
    if pa.types.is_nested(kind):
        texts = [None if cell is None else as_json(cell, True) for cell in column.to_pylist()]
        return _harmless(pa.array(texts, pa.string()))
    if pa.types.is_string(kind) or pa.types.is_large_string(kind):
        return _harmless(column)
    # As text, since pandas would write 1 as 1.0 in a narrow column that holds a null.
    return column.cast(pa.string()) if pa.types.is_integer(kind) else column


def _harmless(texts: pa.Array) -> pa.Array:
    """Text that neither a spreadsheet nor a terminal obeys, even at the end of a pipe."""
    guarded = pc.replace_substring_regex(texts, LOOKS_LIKE_FORMULA, r"'\0")
    if pc.all(pc.ascii_is_printable(guarded)).as_py():
        return guarded
    distinct = guarded.dictionary_encode()
    spelled = [visible(text, keep="\n\t") for text in distinct.dictionary.to_pylist()]
    return pa.array(spelled, pa.string()).take(distinct.indices)
