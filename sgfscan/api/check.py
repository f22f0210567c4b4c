"""`sgfscan.check`."""

import os
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import pandas as pd
import pyarrow as pa

from sgfscan.api.scan_inputs import listed_inputs, scan_arguments
from sgfscan.checking.games import Question
from sgfscan.checking.run import CheckRun
from sgfscan.errors import InputError, SkippedRecordWarning
from sgfscan.exports.output import Output, Outputs
from sgfscan.exports.rows import rows_file
from sgfscan.games.dialect import FieldNames, Numbers
from sgfscan.games.options import Stone, make_options
from sgfscan.games.problems import ERRORS, REPAIRED, problem_line
from sgfscan.reports.frames import to_frame
from sgfscan.scanning.requests import Requests
from sgfscan.sources.inputs import Input, PathText, resolve_input
from sgfscan.tables.checks import check_schema, spelled_out
from sgfscan.tables.problems import ProblemRow
from sgfscan.workers.where import Where

if TYPE_CHECKING:
    import numpy.typing as npt


def check(
    inputs: "PathText | Iterable[PathText] | npt.ArrayLike | pd.DataFrame" = (),
    stone: Stone | Iterable[Stone] | None = None,
    requests: PathText | pd.DataFrame | None = None,
    at: str | int | Iterable[int] = "final",
    *,
    board: bool = True,
    variations: bool = False,
    encoding: str | None = None,
    cells: Numbers | None = None,
    channels: Numbers | None = None,
    field: FieldNames | None = None,
    files_from: PathText | None = None,
    jobs: int | None = None,
) -> pd.DataFrame:
    """The group and liberties of stones in anything that `scan` reads, with a row for each stone.

    The stones are those of `stone` and `requests`, or else those that the boards select, or else
    all. What cannot be answered gives a `SkippedRecordWarning`, and a game whose boards may be
    wrong a `UserWarning`. The other arguments are the flags of `sgfscan check`.
    """
    problems: list[ProblemRow] = []
    with open_check(
        inputs, requests, board, files_from, jobs, stones=stone, at=at, variations=variations,
        encoding=encoding, cells=cells, channels=channels, field=field,
    ) as (run, _):  # fmt: skip
        tables = list(run.rows(spelled_out, problems.append))
    for source, game, problem in problems:
        if problem.code not in REPAIRED:
            category = SkippedRecordWarning if problem.code in ERRORS else UserWarning
            warnings.warn(problem_line(source, game, problem), category, stacklevel=2)
    if not run.games:
        warnings.warn(run.why_nothing_was_checked(), SkippedRecordWarning, stacklevel=2)
    for hint in sorted(run.hints):
        warnings.warn(hint, stacklevel=2)
    return to_frame(pa.concat_tables([check_schema(board).empty_table(), *tables]))


@contextmanager
def open_check(
    inputs: Any,
    requests: Any,
    with_board: bool,
    files_from: PathText | None,
    jobs: int | None,
    path: PathText | None = None,
    overwrite: bool = False,
    **options: Any,
) -> Iterator[tuple[CheckRun, Output | None]]:
    """A check that is ready to run, and its file if it has a `path`. Every argument is looked at
    before any work is done. `options` are those of `make_options`.
    """
    question = Question(make_options(**options), requests is not None, with_board)
    where, asked = Where(jobs), Requests(requests)
    with scan_arguments(inputs, question.options.dialect) as given:
        arguments = [*given, *([] if files_from is None else listed_inputs(files_from))]
        if files_from is None and not arguments:
            raise InputError("no input was given")
        output = None
        if path is not None:
            outputs = Outputs(inputs=[*arguments, files_from, requests], overwrite=overwrite)
            output = rows_file(path, outputs, may_be_boards=False)
        resolved = [a if isinstance(a, Input) else resolve_input(a) for a in arguments]
        exclude = os.path.realpath(output.path) if output else None
        yield CheckRun(list(dict.fromkeys(resolved)), question, asked, where, exclude), output
