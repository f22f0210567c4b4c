"""The groups of games that a page compares, and the figures of each."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from sgfscan.drawing.paths import Shortener
from sgfscan.drawing.statistics_table import Row, label
from sgfscan.games.text import counted
from sgfscan.questions.corpus import Corpus
from sgfscan.questions.figures import mapped
from sgfscan.questions.go_figures import go_figures
from sgfscan.questions.keys import Key
from sgfscan.questions.labels import Against
from sgfscan.questions.totals import Comparison

MOST_SERIES = 10
# More than this in one chart are a smear.
_MOST_OVERLAID = 4


def least_games(counts: Iterable[int]) -> int:
    """How many games a group needs beside these others, lest its interval dwarf theirs."""
    most = max(counts, default=0)
    return 30 if most >= 300 else 5 if most >= 10 else 0


class Compared(NamedTuple):
    """All figures of each series, with their differences from the base."""

    rows: list[Row]
    base_value: object
    notes: list[str]


class Series:
    """One series for each value of `key`, or a single one without a key.

    With `--player`, a series counts that player's side alone, unless the key is `role`.
    """

    def __init__(
        self,
        corpus: Corpus,
        key: Key | None,
        shorten: Shortener,
        against: object = None,
        adjust: Sequence[Key] = (),
    ) -> None:
        self.adjust = adjust
        self.corpus, self.key, self._shorten, self._against = corpus, key, shorten, against
        self.per_side = bool(corpus.filters.players)
        # The counts in `places` know nothing of phases, or of kinds of atari.
        self.key_of_counts = key if key and key.name != "phase" and not key.per_atari else None
        self.note = ""
        # By value, in the key's own order.
        self.games: dict[Any, int] = {}
        if key:
            self._choose_values(key)

    @property
    def overlaid(self) -> list[Any]:
        """The values that share a chart: those with the most games."""
        largest = sorted(self.games, key=lambda value: -self.games[value])[:_MOST_OVERLAID]
        return [value for value in self.games if value in largest]

    @property
    def overlaid_text(self) -> str:
        if len(self.games) <= _MOST_OVERLAID:
            return ""
        return f" A chart of several series shows the {_MOST_OVERLAID} with the most games."

    def label(self, value: object) -> str:
        """A series' name, which a legend can show without naming the key."""
        assert self.key
        text = self._shorten(label(self.key.name, value))
        name = self._shorten(self.key.name)
        if isinstance(value, bool):
            return name if value else f"not {name}" if name.isidentifier() else f"not ({name})"
        if value is None:
            return f"{name} unknown"
        # A year, a colour or a name speaks for itself, but another number does not.
        is_bare_number = not isinstance(value, str) and name not in ("year", "color")
        return f"{name} {text}" if is_bare_number else text

    def rows(
        self, keys: Sequence[Key], only: Sequence[str], phase_moves: int = 50
    ) -> dict[str, pd.DataFrame]:
        """By the label of each series, its figures for each value of `keys`."""
        key = None if self.key in keys else self.key
        reader = go_figures(
            self.corpus,
            [*keys, key] if key else keys,
            phase_moves,
            only=only,
            per_side=self.per_side,
        ).rows
        if key is None:
            return {"": reader.read_all().to_pandas()}
        table = self._chosen(reader, self.overlaid)
        values = pd.Series(table[key.name].to_pylist(), dtype=object)
        frame = table.to_pandas()
        return {self.label(v): frame[values.isin([v]).to_numpy()] for v in self.overlaid}

    @cached_property
    def compared(self) -> Compared:
        assert self.key
        base = self._against
        if base is None:
            base = next(iter(self.games))
            base = "opponent" if self.key.name == "role" and "opponent" in self.games else base
        comparison = Comparison(Against(self.key, "null" if base is None else base), self.adjust)
        summed = go_figures(self.corpus, [self.key], comparison=comparison, per_side=self.per_side)
        rows = self._chosen(summed.rows, [*self.games, summed.base_value]).to_pylist()
        return Compared(rows, summed.base_value, summed.notes)

    @property
    def adjusted_text(self) -> str:
        """A sentence for whatever shows `compared`, if that is adjusted."""
        names = " and ".join(self._shorten(key.name) for key in self.adjust)
        return (
            f"These figures are adjusted for {names}; the other charts are not. " if names else ""
        )

    def split(self, counts: pd.DataFrame, has_room: bool = False) -> dict[str, pd.DataFrame]:
        """Counts whose column `series` holds the key's value as text, by the label of each.

        Unless the chart `has_room` for all, they are those that are `overlaid`.
        """
        parts = {}
        for value in self.games if has_room else self.overlaid:
            text = str(value).lower() if isinstance(value, bool) else str(value)
            mine = counts["series"].isna() if value is None else counts["series"] == text
            parts[self.label(value)] = counts[mine]
        return parts

    def _choose_values(self, key: Key) -> None:
        rows = go_figures(
            self.corpus, [key], only=["games"], per_side=self.per_side
        ).rows.read_all()
        least = least_games(rows["games"].to_pylist())
        large = rows.filter(pc.field("games") >= least)
        largest = pc.sort_indices(large, [("games", "descending")])[:MOST_SERIES].sort()
        self.games = {row[key.name]: row["games"] for row in large.take(largest).to_pylist()}
        if others := len(rows) - len(largest):
            shown = f"the {MOST_SERIES} with the most games"
            shown = shown if len(large) > MOST_SERIES else f"the groups of at least {least} games"
            self.note = f"These are {shown}; sgfscan stats also lists {counted(others, 'other')}."

    def _chosen(self, reader: pa.RecordBatchReader, values: list[Any]) -> pa.Table:
        name = self.key.name if self.key else ""

        def chosen(batch: pa.RecordBatch) -> pa.RecordBatch:
            kept = pd.Series(batch[name].to_pylist(), dtype=object).isin(values)
            return batch.filter(pa.array(kept, pa.bool_()))

        return mapped(reader, chosen).read_all()
