"""`--requests`: stones to check, from CSV, JSON Lines, Parquet or a DataFrame."""

import csv
import hashlib
import io
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import Any
from unicodedata import normalize

from sgfscan.errors import InputError
from sgfscan.formats.encoding import typed_text
from sgfscan.formats.text import FORMULA_GUARD
from sgfscan.formats.typed_table import find_header, table_rows
from sgfscan.games.matrices import parse_json, read_whole_number
from sgfscan.games.problems import excerpt
from sgfscan.sources import names, remote
from sgfscan.sources.inputs import local_spelling
from sgfscan.tables.request import Request

_COLUMNS = {
    "source": "source", "game": "game", "movenumber": "move_number", "node": "node",
    "row": "row", "selectedrow": "row", "column": "column", "selectedcolumn": "column",
}  # fmt: skip
_NEEDED = "source, row and column"


class Requests:
    """Owns all that `--requests` holds, and finds the requests that concern a job."""

    def __init__(self, given: Any = None) -> None:
        rows = [] if given is None else _rows(given)
        self.all = [_request(number, row) for number, row in enumerate(rows)]
        self.digest = (
            None if given is None else hashlib.sha256(ascii(self.all).encode()).hexdigest()
        )
        self._within: dict[str, list[Request]] = defaultdict(list)
        for request in self.all:
            for source in () if request.fault else names.enclosing_sources(request.source):
                self._within[source].append(request)

    def within(self, sources: Iterable[str]) -> list[Request]:
        """The requests for these sources, or for members of them."""
        return sorted(
            {request for source in set(sources) for request in self._within.get(source, ())}
        )


def _rows(given: Any) -> list[Mapping[str, Any] | str]:
    """Each row's values by column, or else what is wrong with the row."""
    if hasattr(given, "to_dict"):
        _check_columns(given.columns, "the DataFrame")
        return list(given.astype(object).where(given.notna(), None).to_dict("records"))
    path = local_spelling(given)
    try:
        with remote.open_url(path) if names.is_url(path) else open(path, "rb") as file:
            content = file.read()
    except OSError as error:
        raise InputError(f"--requests: cannot read {path}: {error.strerror or error}") from None
    if content.startswith(b"PAR1"):
        return _parquet_rows(content, path)
    if content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise InputError(f"--requests: {path} is a spreadsheet or zip file; save it as CSV")
    text = typed_text(content)
    if text.lstrip().startswith(("{", "[")):
        return list(_json_rows(text))
    return list(_csv_rows(text, path))


def _parquet_rows(content: bytes, path: str) -> list[Any]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        table = pq.read_table(pa.BufferReader(content))
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"--requests: {path} is not readable Parquet: {error}") from None
    _check_columns(table.column_names, path)
    return list(table.select([name for name in table.column_names if _column(name)]).to_pylist())


def _json_rows(text: str) -> Iterator[Mapping[str, Any] | str]:
    def parsed(part: str) -> Any:
        try:
            return parse_json(part)
        except InputError as error:
            return error

    whole = parsed(text)
    if isinstance(whole, InputError):
        whole = [parsed(line) for line in re.split(r"[\r\n]+", text) if line.strip()]
    for row in whole if isinstance(whole, list) else [whole]:
        fault = str(row) if isinstance(row, InputError) else "it is not a JSON object"
        yield row if isinstance(row, dict) else fault


def _csv_rows(text: str, path: str) -> Iterator[Mapping[str, Any] | str]:
    lines = io.StringIO(text, newline="").readlines()

    def count_known(columns: list[str]) -> int:
        return len({*map(_column, columns)} - {None})

    header = find_header(
        lines, count_known, needed=3, is_data=lambda line: bool(re.search(r"\d", line))
    )
    _check_columns(header.names if header else [], path)
    assert header is not None
    columns, body = header.names, iter(lines[header.line_count :])
    for row in table_rows(body, header.delimiter, lambda cells: len(cells) >= len(columns)):
        if isinstance(row, csv.Error) or row.has_open_quote:
            cause = row if isinstance(row, csv.Error) else "a quote is not closed"
            raise InputError(f"--requests: {path} is not readable CSV: {cause}")
        if any(row.cells[len(columns) :]):
            yield f"it has {len(row.cells)} cells, and the header has {len(columns)}"
        elif any(row.cells) and row.cells != columns:
            yield dict(zip(columns, row.cells, strict=False))


def _column(written: object) -> str | None:
    return _COLUMNS.get(re.sub(r"[\W_]+", "", str(written)).lower())


def _check_columns(written: Iterable[object], where: str) -> None:
    present = [column for column in map(_column, written) if column]
    missing = [column for column in ("source", "row", "column") if column not in present]
    if missing:
        raise InputError(
            f"--requests: {where} has no column {', '.join(missing)}; it needs {_NEEDED}"
        )
    if repeated := [column for column in present if present.count(column) > 1]:
        raise InputError(f"--requests: {where} has more than one column {repeated[0]}")


def _request(number: int, row: Mapping[str, Any] | str) -> Request:
    if isinstance(row, str):
        return Request(number, "--requests", fault=row)
    values = {_column(name): v.strip() if isinstance(v, str) else v for name, v in row.items()}
    given = {name: v for name, v in values.items() if name and v not in (None, "") and v == v}
    # A source copied from a CSV report may carry the apostrophe that guards against formulas.
    written = FORMULA_GUARD.sub("", str(given.pop("source", "")))
    written = written.encode("utf-8", "replace").decode()
    source = names.usual_spelling(written) if written else "--requests"
    try:
        if not written or not {"row", "column"} <= given.keys():
            raise InputError(f"it needs {_NEEDED}")
        numbers: dict[str, Any] = {name: _number(value, name) for name, value in given.items()}
    except InputError as error:
        return Request(number, source, fault=str(error))
    return Request(number, source, **numbers)


def _number(value: object, name: str) -> int:
    if isinstance(value, str):
        # Spreadsheets add a decimal zero or two; three would be a thousands separator.
        match = re.fullmatch(r"'?([+-]?[0-9]{1,12})(?:[.,]0{1,2})?", normalize("NFKC", value))
        if not match:
            raise InputError(f"{name}: expected a whole number, got {excerpt(value)}")
        value = int(match[1])
    number = read_whole_number(value, name)
    if not 0 <= number < 2**31:
        raise InputError(f"{name}: {'is negative' if number < 0 else 'is too large'}")
    return number
