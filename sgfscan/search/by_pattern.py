"""Searching reports for a pattern, one part of their kept games at a time."""

from collections.abc import Generator, Iterator
from contextlib import closing
from dataclasses import replace
from typing import Any

import pyarrow as pa

from sgfscan.batches.choosing import check_kept, chosen_parts
from sgfscan.common.text import counted
from sgfscan.pipeline.mapping import Where, map_in_order
from sgfscan.render.diagram import Diagram
from sgfscan.search.hits import Search
from sgfscan.search.matching import PATTERN_HITS, Found, Query, Task, load_kernel, search_part
from sgfscan.search.summary import Summary
from sgfscan.search.tally import Tally
from sgfscan.sql.corpus import Corpus

_BATCH_ROWS = 20_000


class PatternSearch(Search):
    schema = PATTERN_HITS

    def __init__(self, corpus: Corpus, query: Query, title: str, where: Where) -> None:
        super().__init__(corpus)
        self.query, self.title, self._where = query, title, where
        for report in corpus.reports_of_type:
            check_kept(corpus, report)
        self.tally = Tally()

    def batches(self, limit: int | None) -> Iterator[pa.RecordBatch]:
        def still_wanted() -> int | None:
            return None if limit is None else max(limit - self.hit_count, 0)

        def tasks() -> Iterator[Task]:
            for report in self.corpus.reports_of_type:
                for path, chosen in chosen_parts(self.corpus, report):
                    yield Task(self.query, report, path, chosen, still_wanted())

        with closing(self._run(tasks())) as results:
            for hits, tally in results:
                wanted = hits[: still_wanted()]
                self.tally.add(tally)
                self.hit_count += tally.continuations.total()
                yield from (batch.cast(self.schema) for batch in wanted.to_batches(_BATCH_ROWS))
        self.games_searched = self.tally.games.total()
        self.games_with_hits = self.tally.games_with_hits.total()

    def diagram(self) -> Diagram:
        return replace(self._summary().diagram(), title=self.headline())

    def summary_lines(self) -> list[str]:
        return [self.headline(), *self._summary().lines()]

    def printed_columns(self) -> list[str]:
        unprinted = ("symmetry", "next_row", "next_column", "next_color")
        return [name for name in super().printed_columns() if name not in unprinted]

    def facts(self) -> dict[str, Any]:
        summary = self._summary()
        return super().facts() | {"continuations": summary.continuations, "years": summary.years}

    def notes(self) -> list[str]:
        notes = super().notes()
        if others := self.corpus.left_out.get("game_type"):
            other = "inarow" if self.query.game_type == "go" else "go"
            notes.append(f"Not searched: {counted(others, 'game')} of --game-type {other}.")
        if self.tally.unsearchable:
            games = counted(self.tally.unsearchable, "five-in-a-row game")
            notes.append(f"Not searched: {games} with captures or on a hexagonal grid.")
        return notes

    def _summary(self) -> Summary:
        return Summary(self.query.pattern, self.query.fixed_color, self.tally)

    def _run(self, tasks: Iterator[Task]) -> Generator[Found, None, None]:
        if self._where.executor is None and self._where.scheduler is None:
            load_kernel()
        places = [report.store.place for report in self.corpus.reports_of_type]
        return map_in_order(
            search_part, tasks, self._where, {p: f"the report ({p})" for p in places}
        )
