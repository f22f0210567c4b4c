"""`sgfscan.read_table`."""

from collections.abc import Sequence

import pandas as pd
import pyarrow as pa

from sgfscan.errors import InputError
from sgfscan.reports.frames import to_frame
from sgfscan.reports.report import Report, retrying
from sgfscan.sources.inputs import PathText
from sgfscan.tables.catalog import VIEWS
from sgfscan.tables.evaluations import EVALUATIONS


def read_table(
    out: PathText,
    name: str,
    columns: Sequence[str] | None = None,
    *,
    allow_unfinished: bool = False,
) -> pd.DataFrame:
    """Read one table of a Parquet or CSV report; both give the same frame.

    Raises `ReportError` if the report lacks the table, is damaged, or is unfinished and
    `allow_unfinished` is not set.
    """
    if name not in VIEWS:
        raise InputError(f"there is no table {name!r}; the tables are {', '.join(VIEWS)}")
    columns = [columns] if isinstance(columns, str) else columns
    if unknown := [column for column in columns or () if column not in VIEWS[name].names]:
        raise InputError(f"the table {name} has no column {unknown[0]!r}")

    def read() -> pa.Table:
        report = Report(out, allow_unfinished)
        if name == EVALUATIONS:
            return _evaluations(report).select(columns or VIEWS[name].names)
        return report.table(name, columns)

    return to_frame(retrying(read))


def _evaluations(report: Report) -> pa.Table:
    """A view and no stored table, so it takes DuckDB."""
    from sgfscan.questions.corpus import Corpus
    from sgfscan.questions.filters import Filters

    with Corpus([report], Filters()) as corpus:
        sql = f"SELECT * EXCLUDE (report) FROM {EVALUATIONS} ORDER BY source, game, node"
        return corpus.database.table(sql).cast(VIEWS[EVALUATIONS])
