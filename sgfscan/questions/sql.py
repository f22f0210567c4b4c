"""DuckDB as sgfscan runs it: offline, under a memory cap, and with short error messages."""

import os
import re
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from itertools import chain, count
from typing import TypeVar

import duckdb
import pyarrow as pa

from sgfscan.errors import InputError, ReportError

Connection = duckdb.DuckDBPyConnection
Result = TypeVar("Result")

MEMORY_VARIABLE = "SGFSCAN_MEMORY"
_BATCH_ROWS = 10_000
_DEFAULT_MEMORY = "1GB"
# With less than this for each thread, DuckDB runs out of memory before it can spill.
_MEGABYTES_PER_THREAD = 125
_BARE_KEYWORD = re.compile(r"""(?<![\w."'])(row|column)(?![\w"'])""", re.IGNORECASE)
_PART = re.compile(r"""["']([^"']*/part-[0-9]{8}-[0-9]+\.parquet)["']""")
_OWN_FILE = re.compile(r"""\bread_\w+\s*\(|\.(parquet|[ct]sv|json\w*|gz|zst)['"]""", re.IGNORECASE)
_MISTAKES = (duckdb.ProgrammingError, duckdb.DataError, duckdb.NotSupportedError)
_LATE_ERRORS = {"Out of Memory Error": duckdb.OutOfMemoryException, "IO Error": duckdb.IOException}


def connect(spill_folder: str = "", most_threads: int | None = None) -> Connection:
    """A new, empty database. What outgrows the memory cap goes to `spill_folder`."""
    megabytes = _memory_cap()
    threads = min(most_threads or os.cpu_count() or 1, megabytes // _MEGABYTES_PER_THREAD)
    connection = duckdb.connect(
        config={
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            # Or a table's name could mean a Python variable of ours.
            "python_enable_replacements": False,
            "allow_persistent_secrets": False,
            "memory_limit": f"{megabytes}MB",
            "temp_directory": spill_folder,
            "threads": max(threads, 1),
        }
    )
    connection.execute("SET enable_progress_bar = false; SET parquet_metadata_cache = true")
    connection.execute("SET lock_configuration = true")
    return connection


def _memory_cap() -> int:
    text = os.environ.get(MEMORY_VARIABLE) or _DEFAULT_MEMORY
    match = re.fullmatch(r"\s*([0-9]+(?:\.[0-9]+)?)\s*([MG])(?:i?B)?\s*", text, re.IGNORECASE)
    if not match:
        raise InputError(f"{MEMORY_VARIABLE}: {text!r} is not like 500MB or 4GB")
    return int(float(match[1]) * (1000 if match[2] in "Gg" else 1))


def quoted(name: str) -> str:
    """A column's name, as SQL spells it."""
    return '"' + name.replace('"', '""') + '"'


def expression(text: str, flag: str) -> str:
    """The user's SQL expression in brackets, once it is known to be exactly one."""
    with explained(flag, text):
        duckdb.SQLExpression(text)
    # The line break ends a trailing comment.
    return f"({text}\n)"


@contextmanager
def explained(flag: str | None = None, text: str = "") -> Iterator[None]:
    """Turn DuckDB's errors into ours. `text` is the SQL that the user gave, with `flag`."""
    try:
        yield
    except duckdb.OutOfMemoryException as error:
        raise ReportError(
            f"out of memory: {_short(error)} Allow more memory, as in {MEMORY_VARIABLE}=4GB, or "
            "give TMPDIR a folder with more room"
        ) from None
    except duckdb.Error as error:
        if part := _PART.search(str(error)):
            raise ReportError(
                f"cannot read {part[1]}: {_short(error).rpartition(part[0] + ': ')[2]} If it is "
                "damaged, delete it and run the same scan again"
            ) from None
        if flag and (isinstance(error, _MISTAKES) or _OWN_FILE.search(text)):
            raise InputError(f"{flag}: {_short(error)}{_hint(error, text)}") from None
        raise ReportError(
            f"cannot read a table: {_short(error)} If it is damaged, run the same scan again"
        ) from None


def interruptible(connection: Connection, work: Callable[[], Result]) -> Result:
    """Python sees Ctrl-C only while its main thread is outside DuckDB, so another does the work."""
    with ThreadPoolExecutor(1) as thread:
        running = thread.submit(work)
        try:
            return running.result()
        finally:
            while not running.done():
                connection.interrupt()
                wait([running], timeout=0.05)


def _short(error: Exception) -> str:
    """The message without its class, and without the echo of the SQL or lists of options."""
    text = re.sub(r"^([A-Za-z ]+ Error: )+", "", str(error))
    if "extension" in text and "INSTALL" in text:
        first = text.splitlines()[0].rstrip(".")
        return f"{first}. sgfscan loads no DuckDB extensions."
    text = re.split(r"\n\n|\nLINE |\n\tCandidate functions", text)[0]
    text = " ".join(text.split()).replace("Candidate bindings", "Nearest columns")[:400]
    return text if text.endswith((".", "?", "!")) else text + "."


def _hint(error: Exception, text: str) -> str:
    keyword = _BARE_KEYWORD.search(re.sub(r"'[^']*'", "''", text))
    if keyword and isinstance(error, duckdb.ParserException):
        return ' row and column are SQL keywords: write them as "row" and "column".'
    unknown = re.search(r'Referenced column ("[^"]*")', str(error))
    if unknown and unknown[1] in text:
        return " Text goes in 'single quotes'; double quotes name a column."
    return ""


def plain_rows(
    connection: Connection, result: duckdb.DuckDBPyRelation, flag: str | None, sql: str
) -> pa.RecordBatchReader:
    """A result with column names that differ, and with sums as ordinary numbers."""
    # DuckDB 1.5 renamed this method.
    start = getattr(result, "to_arrow_reader", None) or result.fetch_arrow_reader
    reader = interruptible(connection, lambda: start(_BATCH_ROWS))
    fields: dict[str, pa.DataType] = {}
    for field in reader.schema:
        names = chain([field.name], (f"{field.name}_{number}" for number in count(1)))
        kind = field.type
        if pa.types.is_decimal(kind):
            kind = pa.float64() if kind.scale else pa.int64()
        fields[next(name for name in names if name not in fields)] = kind
    schema = pa.schema(fields)

    def batches() -> Iterator[pa.RecordBatch]:
        with explained(flag, sql):
            try:
                while (batch := interruptible(connection, lambda: next(reader, None))) is not None:
                    yield batch.rename_columns(schema.names).cast(schema)
            except (OSError, pa.ArrowException) as error:
                # An error in a later row arrives through Arrow, with only its text left.
                kinds = (kind for start, kind in _LATE_ERRORS.items() if start in str(error))
                raise next(kinds, duckdb.DataError)(str(error)) from None

    return pa.RecordBatchReader.from_batches(schema, batches())
