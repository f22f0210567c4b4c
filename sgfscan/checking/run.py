"""Running a check: its jobs on all cores, and their rows and problems in the order of reading."""

from collections import Counter
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from functools import partial
from itertools import chain, islice
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from sgfscan.checking.games import Checked, Question, check_games
from sgfscan.checking.jobs import JOB_ROWS, Job, cut_jobs, game_count
from sgfscan.formats.boards import BOARD_FORMATS, Block, field_hints, single_boards
from sgfscan.formats.format import Piece
from sgfscan.formats.reader import list_files
from sgfscan.games.options import Options
from sgfscan.scanning.requests import Requests
from sgfscan.sources.inputs import Input
from sgfscan.tables.batches import in_batches, in_pieces_that_fit, read_entry
from sgfscan.tables.checks import in_slices
from sgfscan.tables.problems import ProblemRow
from sgfscan.tables.request import games_asked_by_node
from sgfscan.workers.collector import collector_paused
from sgfscan.workers.where import Where, map_in_order

# Fewer jobs are done before workers would have started.
_JOBS_WORTH_A_POOL = 10
# A block of more boards is read with a kernel.
_MOST_PLAIN_GAMES = 300
_MOST_ROWS_AT_ONCE = 2 * JOB_ROWS

# Makes some rows into what the output takes, such as the text of a CSV file.
Render = Callable[[pa.Table], Any]


class _Result(NamedTuple):
    """What one job gave."""

    batches: list[Checked]
    # For each batch, its rows as they were rendered, or None if that was left to the caller.
    rendered: list[Any]
    hints: set[str]
    bytes_done: int


class CheckRun:
    """Owns one check: its workers, and the counts of what it has answered so far."""

    def __init__(
        self,
        inputs: list[Input],
        question: Question,
        requests: Requests,
        where: Where,
        exclude: str | None = None,
    ) -> None:
        """`exclude` is the place of the output, which is not to be read as an input."""
        self._inputs, self._exclude = inputs, exclude
        self._question, self._requests, self._where = question, requests, where
        self.games = self.games_without_stones = self.stones = self.bytes_done = 0
        self.passed_over: Counter[str] = Counter()
        self.hints: set[str] = set()

    def why_nothing_was_checked(self) -> str:
        wanted = " that --requests names" if self._requests.are_given else ""
        return f"nothing was checked, since no Go game or board{wanted} was read"

    def bytes_total(self) -> int:
        """It lists the inputs once more, so only a progress bar is worth it."""
        dialect = self._question.options.dialect
        with closing(list_files(self._inputs, self._exclude, dialect)) as files:
            return sum(file.size for file in files)

    def rows(
        self,
        render: Render,
        on_problem: Callable[[ProblemRow], None],
        on_job: Callable[[], None] = lambda: None,
    ) -> Generator[Any, None, None]:
        """The rows, some at a time, as `render` makes them."""
        is_seen = np.zeros(self._requests.count, bool)
        with closing(self._results(render)) as results:
            for result in results:
                self.hints |= result.hints
                self.bytes_done = result.bytes_done
                for checked, rendered in zip(result.batches, result.rendered, strict=True):
                    for problem in checked.problems:
                        on_problem(problem)
                    is_seen[checked.requests] = True
                    self.games += checked.games
                    self.games_without_stones += checked.games_without_stones
                    self.stones += checked.rows.num_rows
                    if rendered is not None:
                        yield rendered
                    elif checked.rows.num_rows:
                        yield from map(render, in_slices(checked.rows, _MOST_ROWS_AT_ONCE))
                on_job()
        for request in self._requests.other_than(np.flatnonzero(is_seen)):
            on_problem(request.never_seen())

    def _results(self, render: Render) -> Generator[_Result, None, None]:
        question = self._question
        answer = partial(_answer, question=question, render=render)
        with closing(list_files(self._inputs, self._exclude, question.options.dialect)) as files:
            jobs = cut_jobs(files, question, self._requests.by_source, self.passed_over)
            first = list(islice(jobs, _JOBS_WORTH_A_POOL))
            if len(first) == 1 and sum(map(game_count, first[0].items)) <= _MOST_PLAIN_GAMES:
                yield answer(first[0], may_be_plain=True)
            elif len(first) < _JOBS_WORTH_A_POOL:
                yield from map(answer, first)
            else:
                # The first job compiles the kernels, which the workers then find in the cache.
                yield answer(first.pop(0))
                yield from map_in_order(answer, chain(first, jobs), self._where, {}, _prepare)
            self.passed_over += files.passed_over


def _prepare() -> None:
    """A worker has imported all that it needs by the time that it calls this."""


def _answer(job: Job, question: Question, render: Render, may_be_plain: bool = False) -> _Result:
    check = partial(
        check_games, question=question, requests=job.requests, may_be_plain=may_be_plain
    )
    result, rows_held = _Result([], [], set(), job.bytes_done), 0
    with collector_paused():
        for entries in in_batches(_entries(job, question.options, may_be_plain)):
            result.hints.update(_hints(entries, question))
            for checked in in_pieces_that_fit(entries, check):
                # As text, rows take many times the memory, since each spells out its board.
                rows_held += checked.rows.num_rows
                if checked.rows.num_rows and rows_held <= _MOST_ROWS_AT_ONCE:
                    result.rendered.append(render(checked.rows))
                    # Only their number is still needed.
                    checked = checked._replace(rows=checked.rows.select(["game"]))
                else:
                    result.rendered.append(None)
                result.batches.append(checked)
    return result


def _entries(job: Job, options: Options, board_by_board: bool) -> Iterator[Any]:
    by_node = games_asked_by_node(job.requests)
    for item in job.items:
        if not isinstance(item, Piece):
            yield item
            continue
        is_split = board_by_board and isinstance(item.content, Block)
        for piece in single_boards(item) if is_split else [item]:
            yield read_entry(piece, options, all_branches=(piece.source, piece.game) in by_node)


def _hints(entries: pa.Table, question: Question) -> Iterator[str]:
    """A batch's first board stands for all, since those of one file have the same fields."""
    if question.is_open and entries["format"][0].as_py() in BOARD_FORMATS:
        yield from field_hints(entries["properties"][0].as_py(), question.options.dialect, "add")
