"""From batches to one shard's staged parts, and the counts for each of its files."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa

from sgfscan.batches.analysis import Analysis, analyse
from sgfscan.batches.probing import RequestsByGame
from sgfscan.batches.stream import BATCH_STEPS, in_pieces_that_fit
from sgfscan.kernels.batch import make_batch
from sgfscan.options import Options
from sgfscan.sources.names import enclosing_sources
from sgfscan.sql.filters import Filters, nearest_names
from sgfscan.storage import layout
from sgfscan.storage.shards import FileEntry
from sgfscan.storage.staging import Receipt
from sgfscan.storage.store import Store
from sgfscan.tables.parts import StagedParts

# Checking every stone makes about a hundred rows of each step.
_BATCH_STEPS_FOR_EVERY_STONE = 1_500


@dataclass(slots=True)
class Tally:
    counts: dict[str, int] = field(default_factory=dict)
    # The requests that reached a game.
    requests: list[int] = field(default_factory=list)

    def add(self, name: str, count: int = 1) -> None:
        if count:
            self.counts[name] = self.counts.get(name, 0) + count


class ShardWriter:
    def __init__(
        self,
        store: Store,
        options: Options,
        filters: Filters | None,
        requests: RequestsByGame,
        sources: Iterable[str],
    ) -> None:
        self.tallies = {source: Tally() for source in sources}
        self.batch_steps = _BATCH_STEPS_FOR_EVERY_STONE if options.every_stone else BATCH_STEPS
        self._options, self._filters, self._requests = options, filters, requests
        self._parts = StagedParts(store, options.format)
        self._other_players: set[str] = set()

    def __enter__(self) -> ShardWriter:
        return self

    def __exit__(self, *error: object) -> None:
        self._parts.__exit__(*error)  # type: ignore[arg-type]

    def add(self, rows: pa.Table) -> None:
        if self._filters:
            rows = pa.concat_tables(in_pieces_that_fit(rows, self._sifted))
        for analysis in in_pieces_that_fit(rows, self._analysed):
            for name, table in analysis.tables.items():
                self._parts.add(name, table)
            self._parts.add(layout.KEPT, analysis.replayed.batch.entries)
            self._count(analysis)

    def receipt(self, files: list[FileEntry], size: int) -> Receipt:
        near: list[str] = []
        if self._filters and "games" not in self._parts.written:
            wanted = self._filters.players
            near = [
                name for player in wanted for name in nearest_names(player, self._other_players)
            ]
        return Receipt(self._parts.paths, self._parts.written, files, size, near_players=near)

    def _analysed(self, rows: pa.Table) -> Analysis:
        options = self._options
        return analyse(make_batch(rows, options.at, options.variations), options, self._requests)

    def _sifted(self, rows: pa.Table) -> pa.Table:
        """Without the games that the filters leave out, which may use any column of `games`."""
        assert self._filters is not None
        variations = self._options.variations
        batch = make_batch(rows, self._options.at, variations)
        games = analyse(batch, Options(tables=("games",), variations=variations)).tables["games"]
        sources, reasons = games["source"].to_pylist(), self._filters.sift(games)
        for source, reason in zip(sources, reasons, strict=True):
            if reason:
                self._tally_of(source).add(f"left_out:{reason}")
        if "where" in reasons:
            causes = self._filters.null_causes(games)
            for source, reason, cause in zip(sources, reasons, causes, strict=True):
                if reason == "where" and cause is not None:
                    self._tally_of(source).add(f"null:{cause}")
        if "player" in reasons:
            for side in ("black_player", "white_player"):
                self._other_players.update(games[side].drop_null().to_pylist())
        stays = np.ones(rows.num_rows, bool)
        stays[rows["game_type"].is_valid().to_numpy()] = [reason is None for reason in reasons]
        return rows.filter(stays)

    def _count(self, analysis: Analysis) -> None:
        kept = analysis.replayed.batch.kept
        sources = kept["source"].to_pylist()
        tallies = list(map(self._tally_of, sources))
        starts = [n for n, tally in enumerate(tallies) if not n or tally is not tallies[n - 1]]
        for name, counts in analysis.counts.items():
            if counts.any():
                for start, count in zip(
                    starts, np.add.reduceat(counts, starts).tolist(), strict=True
                ):
                    tallies[start].add(name, count)
        problems = analysis.tables["problems"]
        for source, code in zip(
            problems["source"].to_pylist(), problems["code"].to_pylist(), strict=True
        ):
            self._tally_of(source).add(f"problem:{code}")
        if self._requests:
            for tally, *key in zip(tallies, sources, kept["game"].to_pylist(), strict=True):
                tally.requests += [request.number for request in self._requests.get(tuple(key), ())]

    def _tally_of(self, source: str) -> Tally:
        if len(self.tallies) == 1:
            return next(iter(self.tallies.values()))
        return self.tallies.get(source) or next(
            self.tallies[name] for name in enclosing_sources(source) if name in self.tallies
        )
