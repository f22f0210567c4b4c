"""Searching reports for a pattern, one part of their kept games at a time."""

from collections.abc import Generator, Iterator
from contextlib import closing
from typing import Any

import pyarrow as pa

from sgfscan.games.text import counted
from sgfscan.questions.continuations import Results, WinShares, ranked
from sgfscan.questions.corpus import Corpus
from sgfscan.questions.hits import Picks, Search
from sgfscan.questions.kept_games import check_kept, chosen_parts
from sgfscan.questions.matches import (
    PATTERN_HITS,
    UNKNOWN_YEAR,
    Found,
    Tally,
    Task,
    load_kernel,
    search_part,
)
from sgfscan.questions.pattern_forms import Query
from sgfscan.workers.where import Where, map_in_order

# For the commonest points. None of these letters is a pattern's own symbol.
_LETTERS = "abcdefgh"
_MOST_PERIODS = 22
_PERIOD_YEARS = (1, 5, 10, 20, 50, 100, 1000)


def _periods(years: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """The years, grouped if they are many. Unknown ones come last."""
    known = [row["year"] for row in years if row["year"]]
    span = next(n for n in _PERIOD_YEARS if len({year // n for year in known}) <= _MOST_PERIODS)
    groups: dict[str, list[dict[str, Any]]] = {}
    for row in sorted(years, key=lambda row: row["year"] is None):
        name = "unknown"
        if row["year"]:
            start = row["year"] - row["year"] % span
            first, last = max(start, known[0]), min(start + span - 1, known[-1])
            name = str(first) if first == last else f"{first}-{last}"
        groups.setdefault(name, []).append(row)
    periods = []
    for name, rows in groups.items():
        games, found = (sum(row[count] for row in rows) for count in ("games", "games_with_hits"))
        periods.append(
            {"period": name, "games": games, "games_with_hits": found, "share": found / games}
        )
    return periods


class PatternSummary:
    """`continuations`, `years` and `periods` are lists of plain dicts, ready for a DataFrame."""

    def __init__(self, query: Query, tally: Tally, win_shares: WinShares, by_side: bool) -> None:
        self.pattern, self.fixed_color = query.pattern, query.fixed_color
        self.hit_count = tally.continuations.total()
        moves = ranked(tally.continuations, win_shares, self.pattern.shape[1], by_side)
        points = dict.fromkeys((move.row, move.column) for move in moves)
        self.letters: dict[tuple[int, int], str] = dict(zip(points, _LETTERS, strict=False))
        self.continuations: list[dict[str, Any]] = [
            {"letter": self.letters.get((move.row, move.column)), **move._asdict()}
            for move in moves
        ]
        self.years: list[dict[str, Any]] = [
            {
                "year": None if year == UNKNOWN_YEAR else year,
                "games": games,
                "games_with_hits": tally.games_with_hits[year],
                "share": tally.games_with_hits[year] / games,
            }
            for year, games in sorted(tally.games.items())
        ]
        self.periods = _periods(self.years)
        self.no_continuation = self.hit_count - sum(move.hits for move in moves)

    def by_side(self) -> dict[str | None, list[dict[str, Any]]]:
        """The continuations of the player and of the opponents; or all of them, under None."""
        sides = {
            side: [move for move in self.continuations if move["side"] == side]
            for side in (None, "player", "opponent")
        }
        return {side: moves for side, moves in sides.items() if moves}

    def hits_of(self, side: str | None) -> int:
        """What the share of one of that side's moves is taken of."""
        return sum(move["hits"] for move in self.by_side()[side]) if side else self.hit_count


_BATCH_ROWS = 20_000


class PatternSearch(Search):
    """The search for a pattern or a whole board."""

    schema = PATTERN_HITS

    def __init__(
        self, corpus: Corpus, picks: Picks, query: Query, title: str, where: Where
    ) -> None:
        super().__init__(corpus, picks.shuffle)
        self._keeps_colors = corpus.filters.tell_sides_apart and not query.fixed_color
        query = query._replace(fixed_color=query.fixed_color or self._keeps_colors)
        self.query, self.title, self._picks, self._where = query, title, picks, where
        for report in corpus.reports_of_type:
            check_kept(corpus, report)
        self.tally = Tally()
        self._win_shares: WinShares = {}

    def batches(self, limit: int | None) -> Iterator[pa.RecordBatch]:
        def still_wanted() -> int | None:
            return None if limit is None else max(limit - self.hit_count, 0)

        def tasks() -> Iterator[Task]:
            players = self.corpus.filters.names_as_written
            for report in self.corpus.reports_of_type:
                for path, chosen in chosen_parts(self.corpus, report):
                    yield Task(
                        self.query, report, path, chosen, still_wanted(), self._picks, players
                    )

        results = Results(self.corpus)
        with closing(self._run(tasks())) as found:
            for hits, tally, decided in found:
                results.add(decided)
                wanted = hits[: still_wanted()]
                self.tally.add(tally)
                self.hit_count += tally.continuations.total()
                yield from (batch.cast(self.schema) for batch in wanted.to_batches(_BATCH_ROWS))
        self._win_shares = results.win_shares()
        self.games_searched = self.tally.games.total()
        self.games_with_hits = self.tally.games_with_hits.total()

    def printed_columns(self) -> list[str]:
        unprinted = ("symmetry", "next_row", "next_column", "next_color")
        return [name for name in super().printed_columns() if name not in unprinted]

    def facts(self) -> dict[str, Any]:
        summary, names = self.summary(), ("continuations", "no_continuation", "years", "periods")
        return super().facts() | {name: getattr(summary, name) for name in names}

    def notes(self) -> list[str]:
        notes = super().notes()
        if self._keeps_colors:
            notes.append("Colours are not swapped, since the filters tell Black from White.")
        if self.tally.swapped:
            notes.append(
                f"Colours are swapped in {counted(self.tally.swapped, 'hit')}: there, the side "
                "that is shown as Black was White in the game."
            )
        if others := self.corpus.left_out.get("game_type"):
            other = "inarow" if self.query.game_type == "go" else "go"
            notes.append(f"Not searched: {counted(others, 'game')} of --game-type {other}.")
        if self.tally.unsearchable:
            games = counted(self.tally.unsearchable, "five-in-a-row game")
            notes.append(f"Not searched: {games} with captures or on a hexagonal grid.")
        return notes

    def summary(self) -> PatternSummary:
        """Known once `batches` has run to its end."""
        by_side = bool(self.corpus.filters.players)
        return PatternSummary(self.query, self.tally, self._win_shares, by_side)

    def _run(self, tasks: Iterator[Task]) -> Generator[Found, None, None]:
        if self._where.executor is None and self._where.scheduler is None:
            load_kernel()
        places = [report.store.place for report in self.corpus.reports_of_type]
        return map_in_order(
            search_part, tasks, self._where, {p: f"the report ({p})" for p in places}
        )
