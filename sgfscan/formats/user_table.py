"""A small table that comes with a flag: CSV as people save it, JSON, Parquet or a DataFrame."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, islice
from typing import Any

from sgfscan.errors import InputError
from sgfscan.formats.encoding import typed_text
from sgfscan.formats.typed_table import MOST_TITLE_LINES, Header, find_header, table_rows
from sgfscan.games.matrices import parse_json
from sgfscan.sources import names, remote
from sgfscan.sources.inputs import local_spelling

# A row's values, or else what is wrong with it; and the rows with the names of their columns.
Row = Sequence[Any] | str
Table = tuple[Sequence[object], Iterable[Row]]

_BATCH_ROWS = 50_000


@dataclass(frozen=True)
class UserTable:
    """The columns that a flag's table has, and the reading of it."""

    flag: str
    # Our name for each heading, which is given in lower case and with only its letters.
    columns: Mapping[str, str]
    needed: Sequence[str]
    # What any line of data holds, so that the search for the header can stop.
    sign_of_data: str

    @property
    def needed_text(self) -> str:
        return f"{', '.join(self.needed[:-1])} and {self.needed[-1]}"

    def column(self, written: object) -> str | None:
        return self.columns.get(_letters(written))

    def read(self, given: Any) -> Table:
        """`given` is a path, a URL or a DataFrame. Raises `InputError` if it cannot be used."""
        if hasattr(given, "to_dict"):
            self._check_columns(given.columns, "the DataFrame")
            values = given.astype(object).where(given.notna(), None)
            return list(given.columns), values.to_numpy().tolist()
        path = local_spelling(given)
        try:
            with remote.open_url(path) if names.is_url(path) else open(path, "rb") as file:
                content = file.read()
        except OSError as error:
            raise self._error(f"cannot read {path}: {error.strerror or error}") from None
        if content.startswith(b"PAR1"):
            return self._parquet_table(content, path)
        if content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
            raise self._error(f"{path} is a spreadsheet or zip file; save it as CSV")
        text = typed_text(content)
        if text.lstrip().startswith(("{", "[")):
            ours = list(dict.fromkeys(self.columns.values()))
            return ours, self._json_rows(text, ours)
        return self._csv_table(text, path)

    def _error(self, message: str) -> InputError:
        return InputError(f"{self.flag}: {message}")

    def _parquet_table(self, content: bytes, path: str) -> Table:
        import pyarrow as pa
        import pyarrow.parquet as pq

        try:
            table = pq.read_table(pa.BufferReader(content))
        except (pa.ArrowException, OSError) as error:
            raise self._error(f"{path} is not readable Parquet: {error}") from None
        self._check_columns(table.column_names, path)
        table = table.select([name for name in table.column_names if self.column(name)])
        batches = (batch.to_pydict().values() for batch in table.to_batches(_BATCH_ROWS))
        return table.column_names, (row for batch in batches for row in zip(*batch, strict=True))

    def _json_rows(self, text: str, ours: list[str]) -> Iterator[Row]:
        def parsed(part: str) -> Any:
            try:
                return parse_json(part)
            except InputError as error:
                return error

        whole = parsed(text)
        if isinstance(whole, InputError):
            whole = [parsed(line) for line in re.split(r"[\r\n]+", text) if line.strip()]
        for row in whole if isinstance(whole, list) else [whole]:
            if isinstance(row, dict):
                values = {self.column(name): value for name, value in row.items()}
                yield [values.get(name) for name in ours]
            else:
                yield str(row) if isinstance(row, InputError) else "it is not a JSON object"

    def _csv_table(self, text: str, path: str) -> Table:
        lines = io.StringIO(text, newline="")
        first = list(islice(lines, MOST_TITLE_LINES))

        def count_known(columns: list[str]) -> int:
            return len({*map(self.column, columns)} - {None})

        def is_data(line: str) -> bool:
            return bool(re.search(self.sign_of_data, line))

        header = find_header(first, count_known, len(self.needed), is_data)
        self._check_columns(header.names if header else [], path)
        assert header is not None
        return header.names, self._csv_rows(chain(first[header.line_count :], lines), header, path)

    def _csv_rows(self, lines: Iterator[str], header: Header, path: str) -> Iterator[Row]:
        columns = header.names
        for row in table_rows(lines, header.delimiter, lambda cells: len(cells) >= len(columns)):
            if isinstance(row, csv.Error) or row.has_open_quote:
                cause = row if isinstance(row, csv.Error) else "a quote is not closed"
                raise self._error(f"{path} is not readable CSV: {cause}")
            if any(row.cells[len(columns) :]):
                yield f"it has {len(row.cells)} cells, and the header has {len(columns)}"
            elif any(row.cells) and row.cells != columns:
                yield row.cells

    def _check_columns(self, written: Iterable[object], where: str) -> None:
        present = [column for column in map(self.column, written) if column]
        if missing := [column for column in self.needed if column not in present]:
            raise self._error(
                f"{where} has no column {', '.join(missing)}; it needs {self.needed_text}"
            )
        if repeated := [column for column in present if present.count(column) > 1]:
            raise self._error(f"{where} has more than one column {repeated[0]}")


@lru_cache(maxsize=256)
def _letters(written: object) -> str:
    return re.sub(r"[\W_]+", "", str(written)).lower()
