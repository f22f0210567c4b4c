"""An answer's rows, whichever form they come in."""

import json
from collections.abc import Iterable, Iterator
from typing import Any, TypeAlias

import pandas as pd
import pyarrow as pa

Rows: TypeAlias = pd.DataFrame | pa.Table | pa.RecordBatchReader


def as_reader(rows: Rows) -> pa.RecordBatchReader:
    if isinstance(rows, pd.DataFrame):
        rows = pa.Table.from_pandas(rows, preserve_index=False).replace_schema_metadata()
    return rows.to_reader(10_000) if isinstance(rows, pa.Table) else rows


def each_row(batches: Iterable[pa.RecordBatch]) -> Iterator[dict[str, Any]]:
    for batch in batches:
        for start in range(0, len(batch), 1000):
            yield from batch.slice(start, 1000).to_pylist()


def as_json(value: object, compact: bool = False) -> str:
    options: Any = {"separators": (",", ":"), "ensure_ascii": False} if compact else {}
    try:
        return json.dumps(value, default=str, allow_nan=False, **options)
    except ValueError:
        # JSON has no NaN and no infinity.
        finite = json.loads(json.dumps(value, default=str), parse_constant=lambda _: None)
        return json.dumps(finite, **options)
