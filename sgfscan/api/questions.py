"""The functions that answer a question about reports with a DataFrame."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Unpack

import pandas as pd
import pyarrow as pa

from sgfscan.games.options import whole_number
from sgfscan.questions.corpus import Corpus, open_reports
from sgfscan.questions.filters import FilterArguments, Filters
from sgfscan.questions.keys import By
from sgfscan.questions.query import ask
from sgfscan.questions.stats import Outs, answer_distribution, answer_stats, open_corpus
from sgfscan.reports.frames import to_frame
from sgfscan.reports.report import retrying
from sgfscan.sources.inputs import PathText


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

    def answer() -> pd.DataFrame:
        with Corpus(open_reports(out, allow_unfinished), Filters(**filters)) as corpus:
            frame = to_frame(ask(corpus, sql).read_all())
            frame.attrs = {"left_out": corpus.left_out, "notes": corpus.notes(sql)}
        return frame

    return retrying(answer)


def iter_query(
    out: PathText | Iterable[PathText],
    sql: str,
    batch_size: int = 100_000,
    *,
    allow_unfinished: bool = False,
    **filters: Unpack[FilterArguments],
) -> Iterator[pd.DataFrame]:
    """The answer of `query` as DataFrames of `batch_size` rows, the last of which may be shorter.

    Only one is in memory at a time, and an answer without rows gives none. A mistake in the
    arguments or the SQL is raised by the call itself.
    """
    size = whole_number(batch_size, "batch_size", least=1)

    def frames() -> Iterator[pd.DataFrame]:
        with Corpus(open_reports(out, allow_unfinished), Filters(**filters)) as corpus:
            attrs = {"left_out": corpus.left_out, "notes": corpus.notes(sql)}
            for rows in _in_batches_of(size, ask(corpus, sql)):
                frame = to_frame(rows)
                frame.attrs = attrs
                yield frame

    def started() -> Iterator[pd.DataFrame]:
        rest = frames()
        return chain(iter(list(islice(rest, 1))), rest)

    return retrying(started)


def _in_batches_of(size: int, reader: pa.RecordBatchReader) -> Iterator[pa.Table]:
    waiting = pa.Table.from_batches([], reader.schema)
    for batch in reader:
        waiting = pa.Table.from_batches([*waiting.to_batches(), batch], reader.schema)
        while len(waiting) >= size:
            yield waiting.slice(0, size)
            waiting = waiting.slice(size)
    if len(waiting):
        yield waiting


def stats(
    out: Outs,
    by: By = None,
    *,
    against: object = None,
    adjust: By = None,
    atari: str | None = None,
    columns: str | Iterable[str] | None = None,
    phase_moves: int = 50,
    min_games: int = 0,
    game_type: str | None = None,
    allow_unfinished: bool = False,
    **filters: Unpack[FilterArguments],
) -> pd.DataFrame:
    """Atari statistics of one or more reports, or results if they hold only five-in-a-row games.

    `by` holds keys such as `"year"`, or SQL on `games` such as `"year >= 2016"`. With one of
    them, `against` is the value of the row that the others are compared with. `adjust` holds keys
    in which the rows are made alike, and `atari` is SQL that an atari must meet to count.
    `columns` keeps only the figures that it names.

    The filters are those of `FilterArguments`, such as `size` and `player`.
    `attrs["left_out"]` of the result counts the games that each left out, and
    `attrs["notes"]` holds what the command prints beside the table.
    """

    def answer() -> pd.DataFrame:
        with open_corpus(out, game_type, allow_unfinished, **filters) as corpus:
            asked = by, columns, against, adjust, atari, phase_moves, min_games
            return answer_stats(corpus, *asked).to_frame()

    return retrying(answer)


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

    def answer() -> pd.DataFrame:
        with open_corpus(out, "go", allow_unfinished, **filters) as corpus:
            return answer_distribution(corpus, of, by, columns).to_frame()

    return retrying(answer)
