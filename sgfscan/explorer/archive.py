"""The reports that the explorer serves: opened once, and again when a scan has changed them."""

import threading
from collections import OrderedDict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import pyarrow as pa

from sgfscan.errors import ReportError
from sgfscan.games.limits import MIB
from sgfscan.questions.corpus import Corpus, open_reports
from sgfscan.questions.filters import Filters
from sgfscan.questions.kept_games import check_kept
from sgfscan.reports.report import Report
from sgfscan.sources.inputs import PathText

# The moves of about a million games. Those of any more are read from the report at each search.
_HELD_BYTES = 600 * MIB
# Each set of filters has a database of its own.
_MOST_CORPORA = 3


class Unavailable(ReportError):
    """The reports cannot be read now, most likely because a scan is running in them."""


class _HeldReport(Report):
    """Holds on to the columns that searches read."""

    def __init__(self, report: Report, room: int) -> None:
        vars(self).update(vars(report))
        self._held: dict[tuple[str, ...], pa.Table] = {}
        self._room = room

    def read_kept(self, path: str, columns: Sequence[str] | None = None) -> pa.Table:
        key = path, *(columns or ())
        if key in self._held:
            return self._held[key]
        rows = super().read_kept(path, columns)
        if columns and rows.nbytes <= self._room:
            self._held[key], self._room = rows, self._room - rows.nbytes
        return rows


class Archive:
    """`filters` hold wherever a request does not give its own. Raises `ReportError` if the
    reports cannot be explored.
    """

    def __init__(
        self, outs: PathText | Iterable[PathText], allow_unfinished: bool, filters: Filters
    ) -> None:
        self.filters, self._allow_unfinished = filters, allow_unfinished
        self._lock = threading.Lock()
        self._corpora: OrderedDict[str, Corpus] = OrderedDict()
        # Goes up each time that a scan is found to have changed a report.
        self.generation = 0
        self._open(outs)

    @contextmanager
    def corpus(self, given: Mapping[str, Any]) -> Iterator[Corpus]:
        """The Go games that pass the filters. One request has them at a time."""
        filters = Filters(
            **self.filters.to_json() | dict(given), aliases=self.filters.aliases or None
        )
        with self._lock:
            if self._has_changed():
                self._reopen()
            try:
                yield self._corpus_for(filters)
            except ReportError:
                self._refuse_if_changed()
                raise
            self._refuse_if_changed()

    def _refuse_if_changed(self) -> None:
        """An answer that was worked out while a scan ran may mix old games and new."""
        if self._has_changed():
            raise Unavailable("A scan is changing the report")

    def close(self) -> None:
        while self._corpora:
            self._corpora.popitem()[1].close()

    def _has_changed(self) -> bool:
        return any(report.has_changed() for report in self.reports)

    def _open(self, outs: PathText | Iterable[PathText]) -> None:
        opened = open_reports(outs, self._allow_unfinished)
        reports = [_HeldReport(report, _HELD_BYTES // len(opened)) for report in opened]
        with Corpus(reports, self.filters, "go") as corpus:
            if not corpus.reports_of_type:
                raise ReportError(f"there is no Go game in {', '.join(r.name for r in reports)}")
            for report in corpus.reports_of_type:
                check_kept(corpus, report)
        self.reports = reports

    def _reopen(self) -> None:
        try:
            self._open([report.name for report in self.reports])
        except ReportError as error:
            raise Unavailable(str(error)) from None
        self.close()
        self.generation += 1

    def _corpus_for(self, filters: Filters) -> Corpus:
        key = str(filters.to_json())
        if key not in self._corpora:
            self._corpora[key] = Corpus(self.reports, filters, "go")
        self._corpora.move_to_end(key)
        if len(self._corpora) > _MOST_CORPORA:
            self._corpora.popitem(last=False)[1].close()
        return self._corpora[key]
