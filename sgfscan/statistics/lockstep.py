"""Read a report's tables side by side. Each lists its games in the same order as `games`."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from sgfscan.errors import ReportError
from sgfscan.tables.reading import Report, to_frame

Array = Any
CHUNK_GAMES = 4096


class Rows(NamedTuple):
    table: pa.Table
    # For each row, its game's place in the chunk.
    slots: Array

    def numbers(self, column: str) -> Array:
        """Null is -1."""
        values = self.table[column]
        return (values.fill_null(-1) if values.null_count else values).to_numpy()

    def equals(self, column: str, label: str) -> Array:
        return pc.is_in(self.table[column], pa.array([label])).to_numpy()

    def where(self, mask: Array) -> "Rows":
        return self if mask.all() else Rows(self.table.filter(mask), self.slots[mask])


class Chunk(NamedTuple):
    games: pd.DataFrame
    rows: dict[str, Rows]

    def only(self, kept: Array) -> "Chunk":
        if kept.all():
            return self
        new_slots = np.cumsum(kept) - 1
        rows = {name: old.where(kept[old.slots]) for name, old in self.rows.items()}
        renumbered = {name: Rows(r.table, new_slots[r.slots]) for name, r in rows.items()}
        return Chunk(self.games[kept].reset_index(drop=True), renumbered)


def read_chunks(
    report: Report,
    game_columns: Sequence[str],
    tables: Mapping[str, Sequence[str]],
    chunk_games: int,
) -> Iterator[Chunk]:
    followers = {name: _Follower(report, name, columns) for name, columns in tables.items()}
    for games in _regrouped(report.chunks("games", game_columns), chunk_games):
        keys = zip(games["source"].to_pylist(), games["game"].to_pylist(), strict=True)
        slots = {key: slot for slot, key in enumerate(keys)}
        yield Chunk(to_frame(games), {name: f.take(slots) for name, f in followers.items()})
    for name, follower in followers.items():
        if follower.has_more():
            raise ReportError(
                f"{report.name}: the rows of {name} and games are not in the order that the scan "
                "wrote them in; scan again with --overwrite"
            )


def main_line(rows: Rows, games: pd.DataFrame) -> Rows:
    """Of a table with a row for every position, those of the main line: each game's first."""
    firsts = np.searchsorted(rows.slots, np.arange(len(games)))
    place_in_game = np.arange(len(rows.slots)) - firsts[rows.slots]
    return rows.where(place_in_game < games["position_count"].to_numpy()[rows.slots])


def _regrouped(tables: Iterator[pa.Table], size: int) -> Iterator[pa.Table]:
    held = None
    for table in tables:
        held = table if held is None else pa.concat_tables([held, table])
        while held.num_rows >= size:
            yield held.slice(0, size)
            held = held.slice(size)
    if held is not None and held.num_rows:
        yield held


class _Follower:
    def __init__(self, report: Report, name: str, columns: Sequence[str]) -> None:
        self._columns = list(columns)
        self._nothing = report.empty_table(name, columns)
        self._tables = report.chunks(name, ["source", "game", *columns], labels=True)
        self._held: pa.Table | None = None

    def has_more(self) -> bool:
        while self._held is None or not self._held.num_rows:
            self._held = next(self._tables, None)
            if self._held is None:
                return False
        return True

    def take(self, slots: Mapping[tuple[str, int], int]) -> Rows:
        """The next rows, for as long as they belong to these games."""
        tables, row_slots, last_slot = [], [np.zeros(0, int)], 0
        while self.has_more():
            held: pa.Table = self._held
            run_slots, lengths = [], []
            for key, length in _runs(held):
                # A row out of order is left over, and reported at the end.
                if slots.get(key, -1) < last_slot:
                    break
                last_slot = slots[key]
                run_slots.append(last_slot)
                lengths.append(length)
            tables.append(held.select(self._columns).slice(0, sum(lengths)))
            row_slots.append(np.repeat(np.array(run_slots, int), lengths))
            self._held = held.slice(sum(lengths))
            if self._held.num_rows:
                break
        return Rows(pa.concat_tables(tables or [self._nothing]), np.concatenate(row_slots))


def _runs(table: pa.Table) -> Iterator[tuple[tuple[str, int], int]]:
    """Each run of rows of one game: its key and length."""
    sources = pc.dictionary_encode(table["source"].combine_chunks())
    codes, games = sources.indices.to_numpy(), table["game"].to_numpy()
    starts = np.flatnonzero(np.append(True, (codes[1:] != codes[:-1]) | (games[1:] != games[:-1])))
    keys = zip(
        sources.dictionary.take(codes[starts]).to_pylist(), games[starts].tolist(), strict=True
    )
    return zip(keys, np.diff(starts, append=len(codes)).tolist(), strict=True)
