"""Searching reports for a pattern, one part of their kept games at a time."""

from collections.abc import Generator, Iterator, Mapping
from contextlib import closing
from dataclasses import replace
from typing import Any

import pyarrow as pa

from sgfscan.drawing.diagram import COLOR_NAMES, Cell, Diagram, pattern_diagram
from sgfscan.drawing.terminal import draw_text
from sgfscan.games.pattern import Pattern
from sgfscan.games.steps import BLACK, WHITE
from sgfscan.games.text import counted
from sgfscan.questions.corpus import Corpus, check_kept, chosen_parts
from sgfscan.questions.hits import Picks, Search
from sgfscan.questions.matches import (
    PATTERN_HITS,
    UNKNOWN_YEAR,
    Found,
    Query,
    Tally,
    Task,
    load_kernel,
    search_part,
)
from sgfscan.scanning.executors import Where, map_in_order

# For the commonest points. None of these letters is a pattern's own symbol.
_LETTERS = "abcdefgh"
_SYMBOLS = {BLACK: "X", WHITE: "O"}
_BAR_LENGTH = 30
_MOST_PERIODS = 22
_PERIOD_YEARS = (1, 5, 10, 20, 50, 100, 1000)


def win_share_text(move: Mapping[str, Any]) -> str:
    """Like `60.0% (23-88%)`, or nothing if no game was decided."""
    if move["win_share"] is None:
        return ""
    low, high = (100 * move[f"win_share_{end}"] for end in ("low", "high"))
    return f"{move['win_share']:.1%} ({low:.0f}-{high:.0f}%)"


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


class Summary:
    """`continuations`, `years` and `periods` are lists of plain dicts, ready for a DataFrame."""

    def __init__(self, pattern: Pattern, fixed_color: bool, tally: Tally) -> None:
        self._pattern, self._hit_count = pattern, tally.continuations.total()
        # Where colours may be swapped, neither side of the pattern is always Black.
        self._sides = COLOR_NAMES if fixed_color else {BLACK: "●", WHITE: "○"}
        ranked = tally.ranked(pattern, fixed_color)
        points = dict.fromkeys((move.row, move.column) for move in ranked)
        self.letters: dict[Cell, str] = dict(zip(points, _LETTERS, strict=False))
        self.continuations: list[dict[str, Any]] = [
            {"letter": self.letters.get((move.row, move.column)), **move._asdict()}
            for move in ranked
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
        self.no_continuation = self._hit_count - sum(move.hits for move in ranked)

    def lines(self) -> list[str]:
        blocks = [[draw_text(self.diagram(), with_text=False)]]
        if self._hit_count:
            blocks += [list(self._continuation_lines()), list(self._year_lines())]
        return [line for block in blocks if block for line in ("", *block)]

    def diagram(self) -> Diagram:
        diagram = pattern_diagram(self._pattern.rows, self._pattern.edges, self.letters)
        for move in self._lettered():
            won = "" if move["win_share"] is None else f", and won {win_share_text(move)}"
            diagram.captions.append(
                f"{move['letter']}: {self._sides[move['color']]} in {counted(move['hits'], 'hit')} "
                f"({move['hits'] / self._hit_count:.1%}){won}"
            )
        if self.no_continuation:
            share = self.no_continuation / self._hit_count
            diagram.captions.append(
                f"No further move here in {counted(self.no_continuation, 'hit')} ({share:.1%})"
            )
        if self.letters and self._sides is not COLOR_NAMES:
            diagram.captions.append("● and ○ are the sides as drawn here, of either colour.")
        return diagram

    def _continuation_lines(self) -> Iterator[str]:
        total, lettered = self._hit_count, self._lettered()
        rows = [
            (f"{_SYMBOLS[move['color']]} at {move['letter']}", move["hits"], win_share_text(move))
            for move in lettered
        ]
        others = total - self.no_continuation - sum(move["hits"] for move in lettered)
        rows += [("other", others, "")] * bool(others) + [("none", self.no_continuation, "")]
        yield f"{'next move':<9} {'hits':>10} {'share':>7}  it won (95% interval)"
        for name, hits, won in rows:
            yield f"{name:<9} {hits:>10,} {hits / total:>7.1%}  {won}".rstrip()

    def _year_lines(self) -> Iterator[str]:
        """Nothing if no game has a date."""
        if not any(row["year"] for row in self.years):
            return
        greatest = max(row["share"] for row in self.periods) or 1
        yield f"{'year':<9} {'games':>10} {'with it':>8} {'share':>7}"
        for row in self.periods:
            bar = "#" * round(_BAR_LENGTH * row["share"] / greatest)
            counts = f"{row['games']:>10,} {row['games_with_hits']:>8,} {row['share']:>7.1%}"
            yield f"{row['period']:<9} {counts}  {bar}".rstrip()

    def _lettered(self) -> list[dict[str, Any]]:
        lettered = [move for move in self.continuations if move["letter"]]
        return sorted(lettered, key=lambda move: move["letter"])


_BATCH_ROWS = 20_000


class PatternSearch(Search):
    """The search for a pattern or a whole board."""

    schema = PATTERN_HITS

    def __init__(
        self, corpus: Corpus, picks: Picks, query: Query, title: str, where: Where
    ) -> None:
        super().__init__(corpus, picks.shuffle)
        self.query, self.title, self._picks, self._where = query, title, picks, where
        for report in corpus.reports_of_type:
            check_kept(corpus, report)
        self.tally = Tally()

    def batches(self, limit: int | None) -> Iterator[pa.RecordBatch]:
        def still_wanted() -> int | None:
            return None if limit is None else max(limit - self.hit_count, 0)

        def tasks() -> Iterator[Task]:
            players = self.corpus.filters.players
            for report in self.corpus.reports_of_type:
                for path, chosen in chosen_parts(self.corpus, report):
                    yield Task(
                        self.query, report, path, chosen, still_wanted(), self._picks, players
                    )

        with closing(self._run(tasks())) as results:
            for hits, tally in results:
                wanted = hits[: still_wanted()]
                self.tally.add(tally)
                self.hit_count += tally.continuations.total()
                yield from (batch.cast(self.schema) for batch in wanted.to_batches(_BATCH_ROWS))
        self.games_searched = self.tally.games.total()
        self.games_with_hits = self.tally.games_with_hits.total()

    def diagram(self) -> Diagram:
        return replace(self.summary().diagram(), title=self.headline())

    def summary_lines(self) -> list[str]:
        return [self.headline(), *self.summary().lines()]

    def printed_columns(self) -> list[str]:
        unprinted = ("symmetry", "next_row", "next_column", "next_color")
        return [name for name in super().printed_columns() if name not in unprinted]

    def facts(self) -> dict[str, Any]:
        summary, names = self.summary(), ("continuations", "no_continuation", "years", "periods")
        return super().facts() | {name: getattr(summary, name) for name in names}

    def notes(self) -> list[str]:
        notes = super().notes()
        if others := self.corpus.left_out.get("game_type"):
            other = "inarow" if self.query.game_type == "go" else "go"
            notes.append(f"Not searched: {counted(others, 'game')} of --game-type {other}.")
        if self.tally.unsearchable:
            games = counted(self.tally.unsearchable, "five-in-a-row game")
            notes.append(f"Not searched: {games} with captures or on a hexagonal grid.")
        return notes

    def summary(self) -> Summary:
        """Of the games searched so far."""
        return Summary(self.query.pattern, self.query.fixed_color, self.tally)

    def _run(self, tasks: Iterator[Task]) -> Generator[Found, None, None]:
        if self._where.executor is None and self._where.scheduler is None:
            load_kernel()
        places = [report.store.place for report in self.corpus.reports_of_type]
        return map_in_order(
            search_part, tasks, self._where, {p: f"the report ({p})" for p in places}
        )
