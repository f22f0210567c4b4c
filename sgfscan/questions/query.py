"""`sgfscan.query`: the user's own SQL on the tables of reports."""

import re
from contextlib import suppress
from itertools import pairwise

import duckdb
import pyarrow as pa

from sgfscan.errors import InputError, ReportError
from sgfscan.questions.corpus import Corpus
from sgfscan.questions.filters import storable
from sgfscan.questions.sql import Connection, explained
from sgfscan.tables.catalog import SCHEMAS
from sgfscan.tables.evaluations import EVALUATIONS

# DuckDB has no setting that lets SQL read files but not write them. COPY is a statement only
# where one can start; elsewhere it is a name.
_WRITES = re.compile(
    r"""
      (^|[;()]|\b(explain|analy[sz]e|verbose))\ ?copy\ .*(?<!similar)\ to\b
    | \benable_(logging|profiling)\b
    """,
    re.VERBOSE,
)
_LISTS_TABLES = re.compile(r"\bshow\s+(all\s+)?tables\b|information_schema|duckdb_", re.IGNORECASE)


def ask(corpus: Corpus, sql: str, flag: str = "SQL") -> pa.RecordBatchReader:
    """The rows of the last statement. Those before it may define macros, views and tables."""
    database = corpus.database
    with explained(flag, sql):
        statements = database.connection.extract_statements(storable(sql))
        kinds = [_kind(database.connection, statement) for statement in statements]
    if _writes_files(storable(sql)):
        raise InputError(f"{flag}: a question writes no files; -o saves its answer")
    if not kinds or kinds[-1] != "SELECT" or set(kinds[:-1]) - {"CREATE"}:
        raise InputError(
            f"{flag}: give one question, such as SELECT count(*) FROM games. Only CREATE "
            "statements may come before it"
        )
    if _LISTS_TABLES.search(sql):
        for name in SCHEMAS:
            if all(name in report.tables for report in corpus.reports):
                database.use(name)
        if corpus.has_evaluations:
            database.use(EVALUATIONS)
    try:
        # DuckDB 1 turns a PIVOT into several statements, which have no text of their own.
        if not all(statement.query for statement in statements):
            return database.stream(storable(sql), flag=flag)
        for statement in statements[:-1]:
            database.execute(statement.query, flag=flag)
        return database.stream(statements[-1].query, flag=flag)
    except ReportError:
        # The first missing table stopped the question, and the message should name them all.
        pairs = pairwise(_words(storable(sql)))
        database.require(*(word for before, word in pairs if before in ("from", "join", "")))
        raise


def _kind(connection: Connection, statement: duckdb.Statement) -> str:
    """SELECT for a question, CREATE, or another of DuckDB's types of statement."""
    kind: str = statement.type.name
    # DuckDB calls any statement with a PIVOT in it a MULTI.
    first = _words(statement.query)[0] if kind == "MULTI" else ""
    if kind == "EXPLAIN" or first == "explain":
        # EXPLAIN ANALYZE runs what it explains, which is the longest ending that is a statement.
        for start, _ in duckdb.tokenize(statement.query)[1:]:
            with suppress(duckdb.ParserException):
                inner = connection.extract_statements(statement.query.encode()[start:].decode())
                is_harmless = _kind(connection, inner[-1]) in ("SELECT", "CREATE")
                return "SELECT" if is_harmless else "EXPLAIN"
    return kind if kind != "MULTI" else "CREATE" if first == "create" else "SELECT"


def _writes_files(sql: str) -> bool:
    return _WRITES.search(" ".join(_words(sql))) is not None


def _words(sql: str) -> list[str]:
    """The start of each token, in lower case: a word, a bracket or a semicolon, or else empty."""
    text = sql.encode()
    starts = [start for start, _ in duckdb.tokenize(sql)]
    tokens = (text[start:end].decode(errors="ignore") for start, end in pairwise([*starts, None]))
    return ["".join(re.findall(r"^[();]|^\w+", token.lower())) for token in tokens]
