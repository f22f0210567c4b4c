"""From the built shards to the state that is published: the parts of no shard, and all places."""

from collections.abc import Iterable
from dataclasses import replace

import pyarrow as pa

from sgfscan.errors import ReportError
from sgfscan.games.options import Options
from sgfscan.reports import layout, older_formats
from sgfscan.reports.manifest import Manifest
from sgfscan.reports.parts import StagedParts, stage_csv
from sgfscan.reports.report import Report
from sgfscan.reports.state import Part, Shard, State
from sgfscan.reports.store import Store
from sgfscan.scanning.changes import changes_between
from sgfscan.scanning.inventory import Inventory
from sgfscan.tables.catalog import SCHEMAS
from sgfscan.tables.changes import CHANGES
from sgfscan.tables.problems import PROBLEMS, problem_columns
from sgfscan.tables.request import Request

# Sorts after every shard.
_LAST = 99_999_999


def table_names(options: Options, state: State) -> list[str]:
    """The tables that a report has. Some are there only once they have a row."""
    return [name for name in SCHEMAS if name in (*options.tables, CHANGES) or state.parts(name)]


class NextState:
    """Owns the state that a scan is about to publish. It stages only what differs from the last."""

    def __init__(
        self, store: Store, options: Options, published: Manifest, inventory: Inventory
    ) -> None:
        self._store, self._options = store, options
        self._published, self._inventory, self._before = published, inventory, inventory.state
        self._generation = self._before.generation + 1
        is_same_format = published.options.get("format") == options.format
        self._may_keep_parts = is_same_format and not older_formats.is_older(published)
        self.run = published.run
        self.notes: list[str] = []

    def make(self, shards: list[Shard], unanswered: list[Request]) -> State:
        """`unanswered` are the requests that reached no game."""
        placed = [
            replace(s, parts={t: self._placed(part, t, s.number) for t, part in s.parts.items()})
            for s in shards
        ]
        state = State(self._generation, placed)
        if history := self._history(shards):
            state.extra[CHANGES] = history
        if unanswered:
            state.extra["problems"] = self._unanswered(unanswered, state)
        for name in table_names(self._options, state):
            if self._options.format == "csv":
                state.joined[name] = self._joined(name, state.parts(name))
            elif not state.parts(name):
                state.extra[name] = self._empty(name)
        dropped = self._before.joined.keys() - state.joined.keys()
        state.retired = [*self._before.retired, *map(layout.csv_path, sorted(dropped))]
        if not any(part.staged for part in state.all_parts()):
            state.generation = self._before.generation
        return state

    def _history(self, shards: list[Shard]) -> list[Part]:
        """The parts of `changes`: those of earlier runs, and one for this scan if it has rows."""
        earlier, before = self._earlier_changes(), self._before.shards
        if earlier is None:
            earlier, before = [], []
            self.notes.append(
                f"The changes up to run {self.run} are lost, so the next run adds every game again."
            )
        run = self.run + 1
        new = self._stage(CHANGES, changes_between(self._store, before, shards, run), run)
        self.run = run if new else self.run
        return earlier + new

    def _earlier_changes(self) -> list[Part] | None:
        if not self.run:
            return []
        if self._inventory.has_lost_game_keys():
            return None
        if kept := self._keepable(CHANGES):
            return [part for part in kept if part.rows]
        try:
            rows = Report(self._store.place, allow_unfinished=True).chunks(CHANGES)
            return self._stage(CHANGES, rows, self.run)
        except ReportError:
            return None

    def _unanswered(self, requests: list[Request], state: State) -> list[Part]:
        is_unchanged = state.shards == self._before.shards
        if is_unchanged and (kept := self._keepable("problems")):
            return kept
        columns = problem_columns(request.never_seen() for request in requests)
        return self._stage("problems", [PROBLEMS.from_columns(columns)], _LAST)

    def _empty(self, name: str) -> list[Part]:
        """Other tools cannot read a folder with no part in it."""
        kept = [part for part in self._keepable(name) if not part.rows]
        return kept or self._stage(name, [SCHEMAS[name].empty_table()], _LAST, even_if_empty=True)

    def _joined(self, name: str, parts: list[Part]) -> Part:
        old = self._before.joined.get(name)
        is_unchanged = (
            self._may_keep_parts
            and parts == self._before.parts(name)
            and self._published.options["excel"] == self._options.excel
        )
        if (
            old
            and is_unchanged
            and self._inventory.is_intact(old)
            and old.rows == sum(p.rows for p in parts)
        ):
            return old
        return stage_csv(self._store, name, parts, self._options.excel)

    def _keepable(self, name: str) -> list[Part]:
        """A table's published parts that belong to no shard, if all can stay as they are."""
        parts = self._before.extra.get(name, []) if self._may_keep_parts else []
        return parts if all(map(self._inventory.is_intact, parts)) else []

    def _stage(
        self, name: str, chunks: Iterable[pa.Table], number: int, even_if_empty: bool = False
    ) -> list[Part]:
        """One part, or none if there is no row."""
        with StagedParts(self._store, self._options.format) as staged:
            for rows in chunks:
                staged.add(name, rows, even_if_empty)
        return [self._placed(part, name, number) for part in staged.written.values()]

    def _placed(self, part: Part, table: str, number: int) -> Part:
        if part.path:
            return part
        return part._replace(
            path=layout.part_path(table, self._options.format, number, self._generation)
        )
