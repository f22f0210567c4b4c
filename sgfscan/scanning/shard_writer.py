"""Making one shard's parts from kept games, and counting what each file gave."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sgfscan.formats.boards import BOARD_FORMATS, field_hints
from sgfscan.games.options import Options
from sgfscan.kernels.batch import make_batch
from sgfscan.questions.filters import Filters, nearest_names
from sgfscan.reports import layout
from sgfscan.reports.file_lists import FileEntry
from sgfscan.reports.parts import StagedParts
from sgfscan.reports.store import Store
from sgfscan.scanning.staging import Receipt
from sgfscan.sources.names import enclosing_sources
from sgfscan.tables.analysis import Analysis, analyse
from sgfscan.tables.batches import BATCH_STEPS, in_pieces_that_fit
from sgfscan.tables.request import RequestsBySource, requests_of

# Checking every stone makes about a hundred rows of each step.
_BATCH_STEPS_FOR_EVERY_STONE = 1_500


@dataclass(slots=True)
class Tally:
    """What one file has given to a shard."""

    counts: dict[str, int] = field(default_factory=dict)
    # The requests that reached a game.
    requests: list[int] = field(default_factory=list)

    def add(self, name: str, count: int = 1) -> None:
        if count:
            self.counts[name] = self.counts.get(name, 0) + count


class ShardWriter:
    """Owns one shard's staged parts while they are written, and a tally for each of its files."""

    def __init__(
        self,
        store: Store,
        options: Options,
        filters: Filters | None,
        requests: RequestsBySource,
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
        return Receipt(self._parts.written, files, size, near_players=near)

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
        sources = pc.run_end_encode(kept["source"].combine_chunks())
        starts = np.append(0, sources.run_ends.to_numpy())[:-1]
        tallies = list(map(self._tally_of, sources.values.to_pylist()))
        for name, counts in analysis.counts.items():
            if counts.any():
                for tally, count in zip(
                    tallies, np.add.reduceat(counts, starts).tolist(), strict=True
                ):
                    tally.add(name, count)
        for tally, start, format in zip(
            tallies, starts, kept["format"].take(starts).to_pylist(), strict=True
        ):
            if format in BOARD_FORMATS:
                fields = kept["properties"][start].as_py()
                for hint in field_hints(fields, self._options.dialect, "scan with --overwrite"):
                    tally.add(f"hint:{hint}")
        problems = analysis.tables["problems"]
        for source, code in zip(
            problems["source"].to_pylist(), problems["code"].to_pylist(), strict=True
        ):
            self._tally_of(source).add(f"problem:{code}")
        asked, games = requests_of(kept, self._requests)
        sources = kept["source"].take(games).to_pylist()
        for source, number in zip(sources, asked["number"].tolist(), strict=True):
            self._tally_of(source).requests.append(number)

    def _tally_of(self, source: str) -> Tally:
        if len(self.tallies) == 1:
            return next(iter(self.tallies.values()))
        return self.tallies.get(source) or next(
            self.tallies[name] for name in enclosing_sources(source) if name in self.tallies
        )
