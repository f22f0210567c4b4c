"""From counts for each game to rows of figures. DuckDB sums, and NumPy makes the intervals."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from sgfscan.errors import InputError
from sgfscan.questions.corpus import Corpus
from sgfscan.questions.database import GAME
from sgfscan.questions.filters import storable
from sgfscan.questions.intervals import Array, Interval, Shared, Sums, difference
from sgfscan.questions.keys import Key

BOUNDS = ("_low", "_high")
DIFFERENCE = ("_diff", "_diff_low", "_diff_high")
_SLICE_ROWS = 20_000


class Figure(NamedTuple):
    """`scale` times the sum of one count over the sum of another."""

    name: str
    part: str
    whole: str
    interval: Interval
    scale: int = 1
    # Whether a game whose `whole` is 0 counts towards the size of the sample.
    counts_empty_games: bool = False

    def sums(self) -> list[str]:
        """SQL for the fields of `Sums`."""
        part, whole = self.part, self.whole
        games = f"({whole} {'IS NOT NULL' if self.counts_empty_games else '> 0'})::DOUBLE"
        return [games, part, whole, f"{part} * {part}", f"{part} * {whole}", f"{whole} * {whole}"]

    def shared_sums(self) -> list[str]:
        """SQL for the fields of `Shared`."""
        terms = self.part, self.whole
        return [f"{own} * base_{base}" for own in terms for base in terms]


class Against(NamedTuple):
    """Each row is compared with the one that has this value of the key, and the same other keys."""

    key: Key
    value: object


def key_columns(keys: Sequence[Key]) -> str:
    """The start of a SELECT list that gives each key its value."""
    return "".join(f"{key.sql} AS key_{number}, " for number, key in enumerate(keys))


def key_names(keys: Sequence[Key]) -> list[str]:
    return [f"key_{number}" for number in range(len(keys))]


def key_order(keys: Sequence[Key]) -> str:
    """A column `place` to sort by. Unknown values come last."""
    orders = [key.order.format(key=name) for key, name in zip(keys, key_names(keys), strict=True)]
    fields = [f"order_{number}: {order}" for number, order in enumerate(orders)]
    return f"{{{', '.join(fields)}}} AS place" if keys else "0 AS place"


def create(corpus: Corpus, name: str, sql: str, **values: object) -> None:
    """Keep the rows of `sql`, which may name the filters' parameters and `$reports`, as a table."""
    _run(corpus, f"CREATE OR REPLACE TABLE {name} AS {sql}", values)


def _run(corpus: Corpus, sql: str, values: dict[str, object]) -> None:
    values |= corpus.filters.parameters()
    values["reports"] = [storable(report.name) for report in corpus.reports]
    unquoted = re.sub(r"'[^']*'", "", sql)
    used = {key: value for key, value in values.items() if f"${key}" in unquoted}
    # The only SQL here that can hold a mistake is a key of the user's.
    corpus.database.execute(sql, used, "--by")


def totals(
    corpus: Corpus,
    keys: Sequence[Key],
    counts: Sequence[str],
    figures: Sequence[Figure],
    against: Against | None = None,
) -> pa.RecordBatchReader:
    """Sum the table `clusters`, which has a row for each game and value of the keys, with the
    keys as `key_columns` names them and every count as a DOUBLE.
    """
    endings = ("", *BOUNDS, *DIFFERENCE)
    taken = {*counts, *(figure.name + ending for figure in figures for ending in endings)}
    for key in keys:
        if key.name in taken:
            raise InputError(f"--by: {key.name!r} is the name of a figure; give the key another")
    terms = [*counts, *(term for figure in figures for term in figure.sums())]
    source, names = "clusters", key_names(keys)
    if against:
        compared = names[keys.index(against.key)]
        _create_base(corpus, compared, against)
        same = [f"{name} IS NOT DISTINCT FROM base_{name}" for name in names if name != compared]
        same_game = [f"{name} = base_{name}" for name in GAME.split(", ")]
        source += f" LEFT JOIN base ON {' AND '.join(same + same_game)}"
        terms += [term for figure in figures for term in figure.shared_sums()]
    columns = {term: f"sum_{number}" for number, term in enumerate(dict.fromkeys(terms))}
    selected = [*names, *(f"coalesce(sum({term}), 0) AS {name}" for term, name in columns.items())]
    _create_sums(corpus, keys, f"SELECT {', '.join(selected)} FROM {source}")

    sql = "SELECT * EXCLUDE (place) FROM sums"
    if against:
        is_base = f"{compared} IS NOT DISTINCT FROM (SELECT any_value(base_{compared}) FROM base)"
        base_sums = f"SELECT COLUMNS('.+') AS 'base_\\0' FROM sums WHERE {is_base}"
        sql = f"""SELECT * EXCLUDE (place, base_place), {is_base} AS is_base
            FROM sums LEFT JOIN ({base_sums}) ON {" AND ".join(same) or "true"}"""
    reader = corpus.database.stream(f"{sql} ORDER BY place")

    def finished(batch: pa.RecordBatch) -> pa.RecordBatch:
        def of(terms: Sequence[str], prefix: str = "") -> list[Array]:
            return [batch[prefix + columns[term]].to_numpy(zero_copy_only=False) for term in terms]

        result = {key.name: batch[name] for key, name in zip(keys, names, strict=True)}
        result |= {name: pa.array(of([name])[0].astype(np.int64)) for name in counts}
        for figure in figures:
            sums = Sums(*of(figure.sums()))
            result |= estimates(figure, sums)
            if against:
                base, shared = Sums(*of(figure.sums(), "base_")), Shared(*of(figure.shared_sums()))
                is_base = batch["is_base"].to_numpy(zero_copy_only=False)
                result |= _differences(figure, sums, base, shared, is_base)
        return as_batch(result, whole_numbers=[*counts, "color"])

    return mapped(reader, finished)


def estimates(figure: Figure, sums: Sums) -> dict[str, pa.Array]:
    low, high = figure.interval(sums)
    return _columns(figure, ("", *BOUNDS), [sums.ratio, np.maximum(low, 0), high])


def _differences(
    figure: Figure, sums: Sums, base: Sums, shared: Shared, is_base: Array
) -> dict[str, pa.Array]:
    gap = sums.ratio - base.ratio
    bounds = [
        np.where(is_base, gap, end) for end in difference(sums, base, shared, figure.interval)
    ]
    return _columns(figure, DIFFERENCE, [gap, *bounds])


def _columns(figure: Figure, endings: Sequence[str], values: Sequence[Array]) -> dict[str, Any]:
    return {
        figure.name + ending: pa.array(figure.scale * numbers, mask=np.isnan(numbers))
        for ending, numbers in zip(endings, values, strict=True)
    }


def as_batch(columns: dict[str, pa.Array], whole_numbers: Sequence[str]) -> pa.RecordBatch:
    """`whole_numbers` are never null, so pandas gives them its plain integer type."""
    fields = [pa.field(n, c.type, nullable=n not in whole_numbers) for n, c in columns.items()]
    return pa.record_batch(list(columns.values()), schema=pa.schema(fields))


def mapped(
    reader: pa.RecordBatchReader, change: Callable[[pa.RecordBatch], pa.RecordBatch]
) -> pa.RecordBatchReader:
    """The same rows with `change` applied to each batch."""

    def batches() -> Iterator[pa.RecordBatch]:
        yield from map(change, reader)

    nothing = pa.RecordBatch.from_pylist([], schema=reader.schema)
    return pa.RecordBatchReader.from_batches(change(nothing).schema, batches())


def _create_sums(corpus: Corpus, keys: Sequence[Key], select: str) -> None:
    """A row holds so many sums that DuckDB cannot spill them, so they are made in slices."""
    row = f"hash({', '.join(key_names(keys)) or 0})"
    [(rows,)] = corpus.database.execute(f"SELECT approx_count_distinct({row}) FROM clusters")
    slices = 1 + rows // _SLICE_ROWS
    for number in range(slices):
        start = "INSERT INTO sums" if number else "CREATE OR REPLACE TABLE sums AS"
        grouped = f"{select} WHERE {row} % {slices} = {number} GROUP BY ALL"
        _run(corpus, f"{start} SELECT *, {key_order(keys)} FROM ({grouped})", {})


def _create_base(corpus: Corpus, column: str, against: Against) -> None:
    """Copy the base row's clusters to `base`. Its value may be typed as the table shows it."""
    typed, name = storable(str(against.value)), against.key.name
    reports = {os.path.normpath(each.name): storable(each.name) for each in corpus.reports}
    other_spelling = {
        "color": {"black": "1", "white": "2"}.get(typed.lower(), typed),
        "size": f"{typed}x{typed}",
        "report": reports.get(os.path.normpath(typed), typed),
    }.get(name, typed)
    text = f"{column}::VARCHAR"
    ways = [
        f"{text} = $typed",
        f"lower({text}) IN (lower($typed), lower($other))",
        f"try_cast({text} AS DOUBLE) = try_cast($typed AS DOUBLE)",
        f"{column} IS NULL AND lower($typed) IN ('unknown', 'null')",
    ]
    for way in ways:
        rows = f"SELECT COLUMNS('.+') AS 'base_\\0' FROM clusters WHERE {way}"
        create(corpus, "base", rows, typed=typed, other=other_spelling)
        if len(corpus.database.execute(f"SELECT DISTINCT base_{column} FROM base LIMIT 2")) == 1:
            return
    shown = f"coalesce({text}, 'unknown')"
    common = f"SELECT {shown} FROM clusters GROUP BY 1 ORDER BY count(*) DESC, 1 LIMIT 12"
    values = ", ".join(sorted(value for (value,) in corpus.database.execute(common)))
    raise InputError(
        f"--against: no row has {typed!r} as its {name}; "
        + (f"values include {values}" if values else "no games are left to count")
    )


def figure_names(columns: Iterable[str], keys: Sequence[str]) -> list[str]:
    return [n for n in columns if n not in keys and not n.endswith(BOUNDS + DIFFERENCE)]


def with_columns(
    rows: pa.RecordBatchReader, keys: Sequence[str], wanted: Sequence[str]
) -> pa.RecordBatchReader:
    """The keys and the `wanted` figures, each with its interval and difference."""
    names = rows.schema.names
    figures = figure_names(names, keys)
    asked = " ".join(wanted).replace(",", " ").lower().split()
    if unknown := [name for name in asked if name not in [*names, "all"]]:
        raise InputError(f"--columns: {unknown[0]!r} is not one of all, {', '.join(figures)}")
    if "all" in asked:
        return rows
    # A bound or a difference that is named brings its figure along.
    owners = [re.sub("(_diff)?(_low|_high)?$", "", name) for name in asked]
    chosen = [name + ending for name in owners for ending in ("", *BOUNDS, *DIFFERENCE)]
    kept = [name for name in dict.fromkeys([*keys, *chosen]) if name in names]
    return mapped(rows, lambda batch: batch.select(kept))
