"""From counts for each game to rows of figures. DuckDB sums, and NumPy makes the intervals.

The first pass finds each figure. The second finds each game's term, which is how far that game
moves the figure, and sums the squares of the terms as `spreads.py` says.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from sgfscan.errors import InputError
from sgfscan.games.text import counted
from sgfscan.questions import strata
from sgfscan.questions.corpus import Corpus
from sgfscan.questions.figures import BOUNDS, DIFFERENCE, Figure, as_batch, as_reader
from sgfscan.questions.intervals import GAMES, LEVELS, Array, Estimate, difference
from sgfscan.questions.keys import Key
from sgfscan.questions.labels import (
    Against,
    create,
    create_labels,
    key_names,
    labelled,
    mark_bases,
)
from sgfscan.questions.spreads import FREEDOM, UNIT_KEY_NAMES, UNITS

# A row holds so many sums that DuckDB cannot spill them, so rows are worked out in slices.
_SLICE_ROWS = 20_000
# The effective number of games in a cell with only one, with room for rounding.
_ONE_GAME = "1.000001"


class Comparison(NamedTuple):
    """How the rows are held to one another."""

    against: Against | None = None
    adjust: Sequence[Key] = ()
    min_games: int = 0


@dataclass
class Totals:
    """The rows come some at a time. Read them all before asking for others."""

    rows: pa.RecordBatchReader
    notes: list[str] = field(default_factory=list)
    # In the rows that `min_games` left out.
    small_rows_games: int = 0
    # The value of the key in the row that the others are compared with.
    base_value: object = None


def totals(
    corpus: Corpus,
    keys: Sequence[Key],
    counts: Sequence[str],
    figures: Sequence[Figure],
    comparison: Comparison | None,
) -> Totals:
    """Sum the table `clusters`. It has a row for each game, value of the keys and `stratum`, with
    the unit keys, the keys as `key_columns` names them, and every count as a DOUBLE.

    Only a `comparison` gets notes on how its rows differ.
    """
    endings = ("", *BOUNDS, *DIFFERENCE)
    taken = {*counts, *(figure.name + ending for figure in figures for ending in endings)}
    for key in keys:
        if key.name in taken:
            raise InputError(f"--by: {key.name!r} is the name of a figure; give the key another")
    against, adjust, min_games = comparison or Comparison()
    create_labels(corpus, keys, "clusters", "count(DISTINCT game_key)" if adjust else "count(*)")
    base_value = mark_bases(corpus, keys, against) if against else None
    small_rows_games, notes = _drop_small_rows(corpus, keys, min_games)
    if adjust:
        notes = strata.create_strata(corpus, keys, adjust, figures) + notes
    else:
        strata.create_one_stratum(corpus, figures)
    if comparison:
        notes = [*strata.confounder_notes(corpus, keys, adjust), *notes]
    rows = _Slices(corpus, keys, counts, figures, is_compared=against is not None).batches()
    return Totals(as_reader(rows), notes, small_rows_games, base_value)


def _drop_small_rows(corpus: Corpus, keys: Sequence[Key], min_games: int) -> tuple[int, list[str]]:
    """How many games they had, and a note. A small base is still needed, and is only hidden."""
    create(corpus, "small", f"SELECT row_id, games FROM labels WHERE games < {min_games:d}")
    if not min_games:
        return 0, []
    [(rows, games)] = corpus.database.execute("SELECT count(*), coalesce(sum(games), 0) FROM small")
    corpus.database.execute(
        f"DELETE FROM labels WHERE games < {min_games:d} AND base_id IS DISTINCT FROM row_id"
    )
    in_games = f"{counted(games, 'game')}, in "
    if any(key.splits_games for key in keys):
        in_games = ""
    return games, [f"--min-games left out {in_games}{counted(rows, 'row')}."]


class _Slices:
    """Works out the rows of `labels`, a slice at a time. A cell is one stratum of one row."""

    def __init__(
        self,
        corpus: Corpus,
        keys: Sequence[Key],
        counts: Sequence[str],
        figures: Sequence[Figure],
        is_compared: bool,
    ) -> None:
        self._corpus, self._keys, self._figures = corpus, keys, figures
        self._counts, self._is_compared = counts, is_compared
        self._sums = [count for count in counts if count != "games"]
        self._wholes = strata.wholes_of(figures)
        self._members = labelled("clusters", keys, "slice")

    def batches(self) -> Iterator[pa.RecordBatch]:
        [(last,)] = self._corpus.database.execute("SELECT coalesce(max(row_id), 1) FROM labels")
        for first in range(1, last + 1, _SLICE_ROWS):
            inside = f"row_id BETWEEN {first} AND {first + _SLICE_ROWS - 1}"
            create(
                self._corpus,
                "slice",
                f"""SELECT *, {inside} AND row_id NOT IN (SELECT row_id FROM small) AS is_shown
                FROM labels
                WHERE {inside} OR row_id IN (SELECT base_id FROM labels WHERE {inside})""",
            )
            self._create_cells()
            yield self._finished(self._values(), self._spreads())

    def _create_cells(self) -> None:
        counts = dict.fromkeys([*self._sums, *self._wholes, *(f.part for f in self._figures)])
        columns = ["row_id", "stratum", *(f"sum({count}) AS {count}" for count in counts)]
        # Kish's effective number, which is smaller where some games weigh more than others.
        columns += [
            f"sum({whole}) ** 2 / nullif(sum({whole} * {whole}), 0) AS {whole}_games"
            for whole in self._wholes
        ]
        cells = f"SELECT {', '.join(columns)} FROM {self._members} GROUP BY ALL"
        create(self._corpus, "cells", f"FROM ({cells}) JOIN strata USING (stratum)")

    def _values(self) -> pa.Table:
        """For each row of the slice: its counts, its figures, and their degrees of freedom."""
        columns = ["row_id", *(f"sum({count}) AS {count}" for count in self._sums)]
        columns += [f"fsum({f.whole}_weight * {_ratio(f)}) AS {f.name}" for f in self._figures]
        for whole in self._wholes:
            # Satterthwaite's rule. With one stratum, it is the effective number of games less one.
            variance = f"({whole}_weight ** 2 / {whole}_games)"
            each = f"{variance} ** 2 / greatest({whole}_games - 1, 1)"
            columns.append(f"sum({variance}) ** 2 / sum({each}) AS {whole}_freedom")
        sums = f"SELECT {', '.join(columns)} FROM cells GROUP BY row_id"
        sql = f"FROM slice LEFT JOIN ({sums}) USING (row_id) ORDER BY row_id"
        return self._corpus.database.table(sql)

    def _spreads(self) -> pa.Table:
        """By row and level: the sums of the terms' squares, and of products with the base's."""
        names = [figure.name for figure in self._figures]
        sums = ["count(*) AS size", *(f"sum({name}) AS {name}" for name in names)]
        create(
            self._corpus,
            "units",
            f"""SELECT row_id, row_size, level, unit, {", ".join(sums)}
            FROM (SELECT *, {UNITS} FROM ({self._terms()})) GROUP BY ALL""",
        )
        source = "units"
        columns = [f"{FREEDOM} AS freedom", *(f"sum({n} * {n}) AS {n}_squares" for n in names)]
        if self._is_compared:
            source += """ JOIN slice USING (row_id, row_size) LEFT JOIN (
                SELECT COLUMNS('.+') AS 'base_\\0' FROM units
                WHERE row_id IN (SELECT base_id FROM slice)
            ) ON base_id = base_row_id AND level = base_level AND unit = base_unit"""
            columns += [f"sum({name} * base_{name}) AS {name}_products" for name in names]
        sql = f"SELECT row_id, level, {', '.join(columns)} FROM {source} GROUP BY row_id, level"
        return self._corpus.database.table(sql)

    def _terms(self) -> str:
        """SQL for each cluster's term in each figure. A row of one game has no spread to find."""
        of_cells, terms = ["row_id", "stratum"], ["row_id", "row_size", UNIT_KEY_NAMES]
        for whole in self._wholes:
            games = f"{whole}_games"
            small_sample = f"if({games} > {_ONE_GAME}, sqrt({games} / ({games} - 1)), 1)"
            of_cells.append(
                f"{whole}_weight / nullif({whole}, 0) * {small_sample} AS {whole}_factor"
            )
        for figure in self._figures:
            name, part, whole, *_ = figure
            # A cell's only game cannot differ from that cell, so it is held to its whole stratum.
            pooled = f"if({whole}_games > {_ONE_GAME}, NULL, {name}_pooled)"
            of_cells.append(f"coalesce({pooled}, {_ratio(figure)}) AS {name}_centre")
            terms.append(f"({part} - {name}_centre * {whole}) * {whole}_factor AS {name}")
        return f"""SELECT {", ".join(terms)} FROM {self._members}
            JOIN (SELECT {", ".join(of_cells)} FROM cells) USING (row_id, stratum)
            WHERE row_id IN (SELECT row_id FROM slice WHERE games > 1)"""

    def _finished(self, values: pa.Table, spreads: pa.Table) -> pa.RecordBatch:
        row_ids = values["row_id"].to_numpy()
        places = spreads["level"].to_numpy(), row_ids.searchsorted(spreads["row_id"].to_numpy())

        def by_level(column: str) -> Array:
            sums = np.zeros((len(LEVELS), len(values)))
            sums[places] = spreads[column].fill_null(0).to_numpy()
            return sums

        names = zip(self._keys, key_names(self._keys), strict=True)
        result = {key.name: values[name].combine_chunks() for key, name in names}
        for count in self._counts:
            result[count] = values[count].fill_null(0).cast(pa.int64()).combine_chunks()
        for figure in self._figures:
            freedom = by_level("freedom")
            of_games = values[f"{figure.whole}_freedom"].to_numpy()
            freedom[GAMES] = np.where(values["games"].to_numpy() > 1, of_games, np.nan)
            squares = by_level(f"{figure.name}_squares")
            estimate = Estimate(values[figure.name].to_numpy(), squares, freedom)
            result |= figure.with_bounds(estimate)
            if self._is_compared:
                products = by_level(f"{figure.name}_products")
                result |= _differences(figure, estimate, products, values)
        batch = as_batch(result, whole_numbers=[*self._counts, "color"])
        return batch.filter(values["is_shown"].combine_chunks())


def _ratio(figure: Figure) -> str:
    return f"{figure.part} / nullif({figure.whole}, 0)"


def _differences(
    figure: Figure, estimate: Estimate, products: Array, labels: pa.Table
) -> dict[str, pa.Array]:
    row_ids, base_ids = labels["row_id"].to_numpy(), labels["base_id"].fill_null(0).to_numpy()
    base = estimate.take(row_ids.searchsorted(base_ids))
    base.value[base_ids == 0] = np.nan
    gap = estimate.value - base.value
    bounds = difference(estimate, base, products, figure.interval)
    ends = [np.where(row_ids == base_ids, gap, end) for end in bounds]
    return figure.columns(DIFFERENCE, [gap, *ends])
