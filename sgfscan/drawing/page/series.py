"""The groups of games that a page compares, and the figures of each."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from sgfscan.drawing.paths import Shortener
from sgfscan.drawing.statistics_table import Row, label
from sgfscan.games.text import counted
from sgfscan.questions.corpus import Corpus
from sgfscan.questions.go_figures import go_figures
from sgfscan.questions.keys import Key
from sgfscan.questions.totals import Against, mapped

MOST_SERIES = 10
# The interval of fewer games would dwarf the others.
ENOUGH_GAMES = 5


class Series:
    """One series for each value of `key`, or a single one without a key.

    With `--player`, a series counts that player's side alone, unless the key is `role`.
    """

    def __init__(
        self, corpus: Corpus, key: Key | None, shorten: Shortener, against: object = None
    ) -> None:
        self.corpus, self.key, self._shorten, self._against = corpus, key, shorten, against
        self.per_side = bool(corpus.filters.players)
        # The counts in `places` know nothing of phases.
        self.key_of_counts = key if key and key.name != "phase" else None
        self.note = ""
        # By value, in the key's own order.
        self.games: dict[Any, int] = {}
        if key:
            self._choose_values(key)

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
        )
        if key is None:
            return {"": reader.read_all().to_pandas()}
        table = self._chosen(reader)
        values = pd.Series(table[key.name].to_pylist(), dtype=object)
        frame = table.to_pandas()
        return {self.label(v): frame[values.isin([v]).to_numpy()] for v in self.games}

    @cached_property
    def compared(self) -> list[Row]:
        """All figures of each series, with their differences from the base."""
        assert self.key
        large = [value for value, games in self.games.items() if games >= ENOUGH_GAMES]
        base = self._against
        if base is None:
            base = (large or list(self.games))[0]
            base = "opponent" if self.key.name == "role" and "opponent" in self.games else base
        against = Against(self.key, "null" if base is None else base)
        reader = go_figures(self.corpus, [self.key], against=against, per_side=self.per_side)
        return list(self._chosen(reader, with_base=True).to_pylist())

    def split(self, counts: pd.DataFrame) -> dict[str, pd.DataFrame]:
        """Counts whose column `series` holds the key's value as text, by the label of each."""
        parts = {}
        for value in self.games:
            text = str(value).lower() if isinstance(value, bool) else str(value)
            mine = counts["series"].isna() if value is None else counts["series"] == text
            parts[self.label(value)] = counts[mine]
        return parts

    def _choose_values(self, key: Key) -> None:
        reader = go_figures(self.corpus, [key], only=["games"], per_side=self.per_side)
        rows = reader.read_all()
        largest = pc.sort_indices(rows, [("games", "descending")])[:MOST_SERIES].sort()
        self.games = {row[key.name]: row["games"] for row in rows.take(largest).to_pylist()}
        if others := len(rows) - len(largest):
            self.note = (
                f"These are the {MOST_SERIES} with the most games; sgfscan stats also lists "
                f"{counted(others, 'other')}."
            )

    def _chosen(self, reader: pa.RecordBatchReader, with_base: bool = False) -> pa.Table:
        name = self.key.name if self.key else ""

        def chosen(batch: pa.RecordBatch) -> pa.RecordBatch:
            kept = pd.Series(batch[name].to_pylist(), dtype=object).isin(list(self.games))
            if with_base:
                column = "atari_position_share"
                ends = (batch[column + end].to_pandas() for end in ("_diff_low", "_diff_high"))
                kept |= (next(ends) == 0) & (next(ends) == 0)
            return batch.filter(pa.array(kept, pa.bool_()))

        return mapped(reader, chosen).read_all()
