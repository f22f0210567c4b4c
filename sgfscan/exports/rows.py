"""Rows of an answer, printed as a table, CSV or JSON, or written to a file. They are taken some
at a time, so an answer may be larger than memory.
"""

import os
import sys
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


def rows_file(path: PathText, outputs: Outputs) -> Output:
    """To be called before the work, so that a wrong name costs no time."""
    if Path(path).suffix.lower() not in FILE_TYPES:
        raise InputError(f"-o: {os.fspath(path)!r} does not end in .csv, .parquet or .json")
    return outputs.file(path, may_be_boards=True)


def write_rows(rows: Rows, output: Output) -> int:
    """Write the type of file that the name ends in, and return the number of rows."""
    writers = {".csv": _write_csv, ".parquet": _write_parquet, ".json": _write_json}
    with output.open() as file:
        return writers[output.suffix](as_reader(rows), file)


def print_rows(rows: Rows, format: str = "table") -> None:
    """Print the rows to standard output as a `table`, `csv` or `json`."""
    if format == "table":
        print_table(as_reader(rows))
    else:
        sys.stdout.flush()
        (_write_csv if format == "csv" else _write_json)(as_reader(rows), sys.stdout.buffer)
        sys.stdout.buffer.flush()


def _write_parquet(reader: pa.RecordBatchReader, file: IO[bytes]) -> int:
    count = 0
    # fastparquet cannot read long nullable columns in the newer kind of page.
    with pq.ParquetWriter(
        file, reader.schema, compression="zstd", data_page_version="1.0"
    ) as writer:
        for batch in reader:
            writer.write_batch(batch)
            count += len(batch)
    return count


def _write_json(reader: pa.RecordBatchReader, file: IO[bytes]) -> int:
    """A list of objects, one on each line."""
    count = 0
    for count, row in enumerate(each_row(reader), 1):
        file.write((b"[\n  " if count == 1 else b",\n  ") + as_json(row).encode())
    file.write(b"\n]\n" if count else b"[]\n")
    return count


def _write_csv(reader: pa.RecordBatchReader, file: IO[bytes]) -> int:
    names = _harmless(pa.array(reader.schema.names, pa.string())).to_pylist()
    file.write(pd.DataFrame(columns=names).to_csv(index=False, lineterminator="\n").encode())
    count = 0
    for batch in reader:
        table = pa.table([_for_csv(column) for column in batch.columns], batch.schema.names)
        text = to_frame(table).to_csv(index=False, header=False, lineterminator="\n")
        file.write(text.encode())
        count += len(batch)
    return count


def _for_csv(column: pa.Array) -> pa.Array:
    kind = column.type
    if pa.types.is_dictionary(kind):
        return _for_csv(column.dictionary_decode())
    if pa.types.is_nested(kind):
        texts = [None if cell is None else as_json(cell, True) for cell in column.to_pylist()]
        return _harmless(pa.array(texts, pa.string()))
    if pa.types.is_string(kind) or pa.types.is_large_string(kind):
        return _harmless(column)
    # As text, since pandas would write 1 as 1.0 in a narrow column that holds a null.
    return column.cast(pa.string()) if pa.types.is_integer(kind) else column


def _harmless(texts: pa.Array) -> pa.Array:
    """Text that neither a spreadsheet nor a terminal obeys, even at the end of a pipe."""
    guarded = pc.replace_substring_regex(texts, LOOKS_LIKE_FORMULA, r"'\0").dictionary_encode()
    spelled = [visible(text, keep="\n\t") for text in guarded.dictionary.to_pylist()]
    return pa.array(spelled, pa.string()).take(guarded.indices)
