"""Saving evaluations as they come, and reading them back.

Each run writes parts of its own. It replaces its newest part with a longer one until that is full,
and deletes nothing. So it needs no lock, and a reader never misses a row that was saved.
"""

import io
import time
import uuid
from collections.abc import Collection, Iterator, Sequence
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from sgfscan.errors import ReportError
from sgfscan.reports.layout import EVALUATION_PARTS
from sgfscan.reports.parts import write_with_pandas
from sgfscan.reports.store import Store
from sgfscan.tables.evaluations import STORED_EVALUATIONS

_PART_ROWS = 20_000
_SECONDS_BETWEEN_SAVES = 2


class EvaluationWriter:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._unsaved: list[dict[str, Any]] = []
        self._saved_at = float("-inf")
        self._name = uuid.uuid4().hex
        self._part: pa.Table = STORED_EVALUATIONS.empty_table()

    def add(self, rows: Sequence[dict[str, Any]]) -> None:
        """Saves if it is time to, so call it often, even without rows."""
        self._unsaved += rows
        if time.monotonic() > self._saved_at + _SECONDS_BETWEEN_SAVES:
            self.save()

    def save(self) -> None:
        if not self._unsaved:
            return
        stamp = {"saved_at": time.time_ns()}
        added = pa.Table.from_pylist([row | stamp for row in self._unsaved], STORED_EVALUATIONS)
        rows, content = pa.concat_tables([self._part, added]).combine_chunks(), io.BytesIO()
        write_with_pandas(rows, content)
        self._store.replace(
            f"{EVALUATION_PARTS}/{self._name}.parquet",
            content.getvalue(),
            staged=f"{EVALUATION_PARTS}/.{self._name}.tmp",
        )
        self._part, self._unsaved, self._saved_at = rows, [], time.monotonic()
        if len(rows) >= _PART_ROWS:
            self._name, self._part = uuid.uuid4().hex, STORED_EVALUATIONS.empty_table()


def evaluation_parts(store: Store) -> list[str]:
    names = (name for name in store.list(EVALUATION_PARTS) if not name.startswith("."))
    return [f"{EVALUATION_PARTS}/{name}" for name in names if name.endswith(".parquet")]


def stored_evaluations(store: Store, game_ids: Collection[str] | None = None) -> Iterator[pa.Table]:
    """All rows, or those of some games, a part at a time."""
    wanted = None if game_ids is None else pc.field("game_id").isin(list(game_ids))
    for path in evaluation_parts(store):
        # Read whole, since a running `evaluate` may replace it at any time.
        content = pa.py_buffer(store.read(path))
        try:
            yield pq.read_table(content, schema=STORED_EVALUATIONS, filters=wanted)
        except (OSError, pa.ArrowException):
            raise ReportError(
                f"{store.name}/{path} is damaged. Delete it, and run the same sgfscan evaluate "
                "again to redo its positions"
            ) from None
