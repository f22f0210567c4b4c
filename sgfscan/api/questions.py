"""The functions that answer a question about reports with a DataFrame."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Unpack

import pandas as pd

from sgfscan.errors import InputError
from sgfscan.questions.corpus import Corpus, open_reports
from sgfscan.questions.filters import FilterArguments, Filters
from sgfscan.questions.keys import (
    By,
)
from sgfscan.questions.query import ask
from sgfscan.questions.stats import Outs, answer_distribution, answer_stats, open_corpus
from sgfscan.reports.frames import to_frame
from sgfscan.reports.report import Report
from sgfscan.sources.inputs import PathText
from sgfscan.tables.catalog import SCHEMAS

if TYPE_CHECKING:
    import pandas as pd


def query(
    out: PathText | Iterable[PathText],
    sql: str,
    *,
    allow_unfinished: bool = False,
    **filters: Unpack[FilterArguments],
) -> pd.DataFrame:
    """Run DuckDB SQL in which each table of one or more reports is a view of that name.

    The views hold the games that pass the filters, and have a further column `report`.
    Filters and `attrs` are those of `stats`. A mistake in the SQL raises `InputError`.
    """
    with Corpus(open_reports(out, allow_unfinished), Filters(**filters)) as corpus:
        frame = to_frame(ask(corpus, sql).read_all())
        frame.attrs = {"left_out": corpus.left_out, "notes": corpus.notes(sql)}
    return frame


def stats(
    out: Outs,
    by: By = None,
    *,
    against: object = None,
    columns: str | Iterable[str] | None = None,
    phase_moves: int = 50,
    min_games: int = 0,
    game_type: str | None = None,
    allow_unfinished: bool = False,
    **filters: Unpack[FilterArguments],
) -> pd.DataFrame:
    """Atari statistics of one or more reports, or results if they hold only five-in-a-row games.

    `by` holds keys such as `"year"`, or SQL on `games` such as `"year >= 2016"`. With one of
    them, `against` is the value of the row that the others are compared with. `columns` keeps
    only the figures that it names.

    The filters are those of `FilterArguments`, such as `size` and `player`.
    `attrs["left_out"]` of the result counts the games that each left out, and
    `attrs["notes"]` holds what the command prints beside the table.
    """
    with open_corpus(out, game_type, allow_unfinished, **filters) as corpus:
        return answer_stats(corpus, by, against, phase_moves, min_games).to_frame(columns)


def distribution(
    out: Outs,
    of: str = "liberties",
    by: By = None,
    *,
    columns: str | Iterable[str] | None = None,
    allow_unfinished: bool = False,
    **filters: Unpack[FilterArguments],
) -> pd.DataFrame:
    """How many groups have each number of `liberties`, or each of the `sizes`, counting a group
    once for every position that it stands in. Filters and `attrs` are those of `stats`.
    """
    with open_corpus(out, "go", allow_unfinished, **filters) as corpus:
        return answer_distribution(corpus, of, by).to_frame(columns)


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
    from sgfscan.reports.frames import to_frame

    return to_frame(Report(out, allow_unfinished).table(name, columns))
