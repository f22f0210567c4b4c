"""`sgfscan.read_table`."""

from collections.abc import Sequence

import pandas as pd

from sgfscan.errors import InputError
from sgfscan.reports.frames import to_frame
from sgfscan.reports.report import Report, retrying
from sgfscan.sources.inputs import PathText
from sgfscan.tables.catalog import SCHEMAS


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
    if name not in SCHEMAS:
        raise InputError(f"there is no table {name!r}; the tables are {', '.join(SCHEMAS)}")
    columns = [columns] if isinstance(columns, str) else columns
    if unknown := [column for column in columns or () if column not in SCHEMAS[name].names]:
        raise InputError(f"the table {name} has no column {unknown[0]!r}")

    return to_frame(retrying(lambda: Report(out, allow_unfinished).table(name, columns)))
