"""A figure, and the columns that it gets."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from sgfscan.errors import InputError
from sgfscan.questions.intervals import Array, Estimate, Interval, bound_for_no_events

BOUNDS = ("_low", "_high")
DIFFERENCE = ("_diff", "_diff_low", "_diff_high")


class Figure(NamedTuple):
    """`scale` times the sum of one count over the sum of another."""

    name: str
    part: str
    whole: str
    interval: Interval
    scale: int = 1
    # Whether it counts events per game, so that to find none says something too.
    counts_events: bool = False
    may_be_negative: bool = False

    def with_bounds(self, estimate: Estimate) -> dict[str, pa.Array]:
        low, high = self.interval(estimate.value, estimate.margin)
        if self.counts_events:
            most = bound_for_no_events(estimate)
            has_none = (estimate.value == 0) & np.isfinite(most)
            low, high = np.where(has_none, 0, low), np.where(has_none, most, high)
        low = low if self.may_be_negative else np.maximum(low, 0)
        return self.columns(("", *BOUNDS), [estimate.value, low, high])

    def columns(self, endings: Sequence[str], values: Sequence[Array]) -> dict[str, pa.Array]:
        columns = {}
        for ending, numbers in zip(endings, values, strict=True):
            scaled = self.scale * numbers
            if ending.endswith(BOUNDS):
                # Their last digits depend on the order in which DuckDB's threads added.
                scaled = scaled.round(9)
            columns[self.name + ending] = pa.array(scaled, mask=np.isnan(scaled))
        return columns


def as_batch(columns: dict[str, pa.Array], whole_numbers: Sequence[str]) -> pa.RecordBatch:
    """`whole_numbers` are never null, so pandas gives them its plain integer type."""
    fields = [pa.field(n, c.type, nullable=n not in whole_numbers) for n, c in columns.items()]
    return pa.record_batch(list(columns.values()), schema=pa.schema(fields))


def as_reader(batches: Iterator[pa.RecordBatch]) -> pa.RecordBatchReader:
    """There must be a first batch, which is made now."""
    first = next(batches)
    return pa.RecordBatchReader.from_batches(first.schema, chain([first], batches))


def mapped(
    reader: pa.RecordBatchReader, change: Callable[[pa.RecordBatch], pa.RecordBatch]
) -> pa.RecordBatchReader:
    """The same rows with `change` applied to each batch."""

    def batches() -> Iterator[pa.RecordBatch]:
        yield from map(change, reader)

    nothing = pa.RecordBatch.from_pylist([], schema=reader.schema)
    return pa.RecordBatchReader.from_batches(change(nothing).schema, batches())


def figure_names(columns: Iterable[str], keys: Sequence[str]) -> list[str]:
    return [n for n in columns if n not in keys and not n.endswith(BOUNDS + DIFFERENCE)]


def asked_columns(columns: str | Iterable[str] | None) -> list[str]:
    """The names in `--columns`."""
    text = columns if isinstance(columns, str) else " ".join(columns or ())
    return text.replace(",", " ").lower().split()


def figure_of(column: str) -> str:
    """The figure whose bound or difference this is."""
    return re.sub("(_diff)?(_low|_high)?$", "", column)


def with_columns(
    rows: pa.RecordBatchReader, keys: Sequence[str], asked: Sequence[str]
) -> pa.RecordBatchReader:
    """The keys and the `asked` figures, each with its interval and difference."""
    names = rows.schema.names
    if unknown := [name for name in asked if name not in [*names, "all"]]:
        figures = ", ".join(figure_names(names, keys))
        raise InputError(f"--columns: {unknown[0]!r} is not one of all, {figures}")
    if not asked or "all" in asked:
        return rows
    chosen = [figure_of(name) + ending for name in asked for ending in ("", *BOUNDS, *DIFFERENCE)]
    kept = [name for name in dict.fromkeys([*keys, *chosen]) if name in names]
    return mapped(rows, lambda batch: batch.select(kept))
