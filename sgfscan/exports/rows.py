"""Rows of an answer, printed as a table, CSV or JSON, or written to a file. They are taken some
at a time, so an answer may be larger than memory.
"""

import json
import math
import os
import shutil
import sys
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any, NamedTuple, TypeAlias

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from rich.cells import cell_len

from sgfscan.errors import InputError
from sgfscan.games.text import visible
from sgfscan.reports.csv_text import LOOKS_LIKE_FORMULA
from sgfscan.reports.frames import to_frame
from sgfscan.reports.output import Output, Outputs
from sgfscan.sources.inputs import PathText

# The columns' widths are set by this many rows, and later rows are printed as they come.
MEASURED_ROWS = 10_000
GAP = 2


class Block(NamedTuple):
    # Each header is a list of lines.
    headers: Sequence[Sequence[str]]
    right_aligned: Sequence[bool]
    widths: Sequence[int]

    @classmethod
    def fitting(
        cls,
        headers: Sequence[Sequence[str]],
        right_aligned: Sequence[bool],
        rows: Sequence[Sequence[str]],
    ) -> "Block":
        widths = [column_width(lines, (row[n] for row in rows)) for n, lines in enumerate(headers)]
        return cls(headers, right_aligned, widths)

    @property
    def width(self) -> int:
        return total_width(self.widths)

    def print(self, rows: Iterable[Sequence[str]]) -> None:
        height = max(map(len, self.headers))
        padded = [[""] * (height - len(header)) + list(header) for header in self.headers]
        for lines in (zip(*padded, strict=True), [["-" * width for width in self.widths]], rows):
            sys.stdout.writelines(map(self._line, lines))

    def _line(self, cells: Sequence[str]) -> str:
        """After text that is wider than its column, the row goes on in the next line."""
        line, end = "", 0
        for cell, width, right in zip(cells, self.widths, self.right_aligned, strict=True):
            spare, end = width - width_of(cell), end + width + GAP
            if spare < 0 and not right:
                line += cell + "\n" + " " * end
            else:
                line += (" " * spare + cell if right else cell + " " * spare) + " " * GAP
        return line.rstrip() + "\n"


def print_list(names: Sequence[str], values: Sequence[str]) -> None:
    width = max(map(width_of, names)) + GAP
    for name, value in zip(names, values, strict=True):
        print(name + " " * (width - width_of(name)) + value)


def column_width(header: Sequence[str], cells: Iterable[str]) -> int:
    return max(map(width_of, [*header, *cells]))


def total_width(widths: Sequence[int]) -> int:
    return sum(widths) + GAP * (len(widths) - 1)


def width_of(text: str) -> int:
    return len(text) if text.isascii() else cell_len(text)


Rows: TypeAlias = pd.DataFrame | pa.Table | pa.RecordBatchReader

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
        _print_table(as_reader(rows))
    else:
        sys.stdout.flush()
        (_write_csv if format == "csv" else _write_json)(as_reader(rows), sys.stdout.buffer)
        sys.stdout.buffer.flush()


def as_reader(rows: Rows) -> pa.RecordBatchReader:
    if isinstance(rows, pd.DataFrame):
        rows = pa.Table.from_pandas(rows, preserve_index=False).replace_schema_metadata()
    return rows.to_reader(10_000) if isinstance(rows, pa.Table) else rows


def each_row(reader: pa.RecordBatchReader) -> Iterator[dict[str, Any]]:
    for batch in reader:
        for start in range(0, len(batch), 1000):
            yield from batch.slice(start, 1000).to_pylist()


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
        file.write((b"[\n  " if count == 1 else b",\n  ") + _json(row).encode())
    file.write(b"\n]\n" if count else b"[]\n")
    return count


def _json(value: object, compact: bool = False) -> str:
    options: Any = {"separators": (",", ":"), "ensure_ascii": False} if compact else {}
    try:
        return json.dumps(value, default=str, allow_nan=False, **options)
    except ValueError:
        # JSON has no NaN and no infinity.
        finite = json.loads(json.dumps(value, default=str), parse_constant=lambda _: None)
        return json.dumps(finite, **options)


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
        texts = [None if cell is None else _json(cell, True) for cell in column.to_pylist()]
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


def _print_table(reader: pa.RecordBatchReader) -> None:
    """Rows too wide for the terminal are listed one under another, so that nothing is cut."""
    names = [visible(name) for name in reader.schema.names]
    cells = ([_cell(value) for value in row.values()] for row in each_row(reader))
    first = list(islice(cells, MEASURED_ROWS))
    is_number = [pa.types.is_integer(t) or pa.types.is_floating(t) for t in reader.schema.types]
    block = Block.fitting([[name] for name in names], is_number, first)
    if first and sys.stdout.isatty() and block.width > shutil.get_terminal_size().columns:
        for number, row in enumerate(chain(first, cells)):
            print(end="\n" if number else "")
            print_list(names, row)
    else:
        block.print(chain(first, cells))


def _cell(value: object) -> str:
    if value is None:
        return "-"
    if isinstance(value, float):
        is_large = math.isfinite(value) and abs(value) >= 1e4
        return f"{value:.1f}" if is_large else f"{value:.6g}"
    return visible(_json(value, True) if isinstance(value, list | dict | bool) else str(value))
