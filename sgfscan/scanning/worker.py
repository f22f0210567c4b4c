"""A task's work: read its files or its kept games, and stage a shard at a time."""

from __future__ import annotations

import itertools
import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sgfscan.formats.boards import Block, field_hints, single_boards
from sgfscan.formats.format import Piece
from sgfscan.formats.reader import Item, Portion, cut_file, portions
from sgfscan.games.kept import Entry
from sgfscan.games.options import Options
from sgfscan.games.problems import Problem, Skipped
from sgfscan.games.text import announce_compiling
from sgfscan.kernels.batch import make_batch
from sgfscan.questions.filters import Filters, nearest_names
from sgfscan.reports import layout
from sgfscan.reports.parts import StagedParts, read_part
from sgfscan.reports.shards import FileEntry, Receipt, ShardRecord, receipt_path
from sgfscan.reports.store import Store
from sgfscan.scanning import ledger
from sgfscan.scanning.jobs import LEAST_SIZE, RecordKey, Task, Work
from sgfscan.sources import names
from sgfscan.sources.files import File
from sgfscan.sources.names import enclosing_sources
from sgfscan.sources.unpacker import PassedOver
from sgfscan.tables.analysis import Analysis, RequestsByGame, analyse
from sgfscan.tables.batches import (
    BATCH_STEPS,
    in_batches,
    in_pieces_that_fit,
    read_entry,
    split_rows,
)
from sgfscan.tables.request import Request

# Checking every stone makes about a hundred rows of each step.
_BATCH_STEPS_FOR_EVERY_STONE = 1_500
_BOARD_FORMATS = ("csv", "json", "npz", "parquet")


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
            if format in _BOARD_FORMATS:
                for hint in field_hints(kept["properties"][start].as_py(), self._options.dialect):
                    tally.add(f"hint:{hint}")
        problems = analysis.tables["problems"]
        for source, code in zip(
            problems["source"].to_pylist(), problems["code"].to_pylist(), strict=True
        ):
            self._tally_of(source).add(f"problem:{code}")
        if self._requests:
            for key in zip(kept["source"].to_pylist(), kept["game"].to_pylist(), strict=True):
                self._tally_of(key[0]).requests += [r.number for r in self._requests.get(key, ())]

    def _tally_of(self, source: str) -> Tally:
        if len(self.tallies) == 1:
            return next(iter(self.tallies.values()))
        return self.tallies.get(source) or next(
            self.tallies[name] for name in enclosing_sources(source) if name in self.tallies
        )


_BURST_SIZE = 200_000
# Counts that come from reading, which the kept games cannot give again.
_FROM_READING = ("passed_over:", "left_out:")


def stage_shards(task: Task) -> Iterator[str | None]:
    """Yields after each shard, and at the end any passing fault met outside the task's share."""
    announce_compiling.set(task.context.announce_compiling)
    reader, job = _Reader(task), task.job
    if job.is_large:
        yield from reader.large_file(job.work[0])
        return
    if reader.is_wanted(0):
        reader.submit(0, reader.rebuild(job.rebuilds) if job.rebuilds else reader.small_files())
    yield None


class _Stretches:
    """A large file's portions, a shard's worth at a time."""

    def __init__(self, of_file: Iterator[Portion], shard_size: int) -> None:
        self._portions, self._shard_size = of_file, shard_size
        self._upcoming = next(of_file, None)
        self.size = 0

    @property
    def are_done(self) -> bool:
        return self._upcoming is None

    def take(self) -> Iterator[Portion]:
        self.size = 0
        while self._upcoming is not None and self.size < self._shard_size:
            yield self._upcoming
            self.size += max(self._upcoming.size, LEAST_SIZE)
            self._upcoming = next(self._portions, None)


class _Reader:
    def __init__(self, task: Task) -> None:
        self._task, self._options = task, task.context.options
        self._store = Store(task.context.report_place)
        self._requests: dict[tuple[str, int], list[Request]] = defaultdict(list)
        for request in task.requests:
            self._requests[request.source, request.game].append(request)
        self._faults: dict[str, str] = {}

    def is_wanted(self, shard: int) -> bool:
        task = self._task
        if shard < task.first_shard or shard % task.job.shares != task.share:
            return False
        return self._store.size(receipt_path(task.job.key, shard)) is None

    def submit(self, shard: int, receipt: Receipt) -> None:
        receipt.shard, receipt.faults, self._faults = shard, self._faults, {}
        receipt.write(self._store, receipt_path(self._task.job.key, shard))

    def small_files(self) -> Receipt:
        job, digests = self._task.job, {}

        def items(work: Work) -> Iterable[Item]:
            if (work.file.source, None) in self._task.deadly:
                return [_deadly((work.file.source, None))]
            self._leave_trail((work.file.source, None))
            content = ledger.small_content(work.file)
            if content is not None:
                digests[work.file.source] = ledger.digest_of(content)
            found = cut_file(_readable(work), self._options, content, in_blocks=True)
            if not work.has_rows:
                return found
            held = list(found)
            return [] if any(self._note_fault(work, item) for item in held) else held

        with self._writer(job.sources) as writer:
            cut = ((work, item) for work in job.work for item in items(work))
            self._write(self._entries(cut, writer), writer)
        files = [
            self._entry(work.file, writer, None, digests.get(work.file.source, ""))
            for work in job.work
            if not (work.has_rows and work.file.source in self._faults)
        ]
        return writer.receipt(files, job.size)

    def large_file(self, work: Work) -> Iterator[str | None]:
        task, key = self._task, (work.file.source, None)
        if key in task.deadly:
            last = Portion(0, lambda: [_deadly(key)])
            self.submit(task.first_shard, self._stretch(work, _Stretches(iter([last]), 1), 0))
            return
        self._leave_trail(key)
        fault = None
        with closing(portions(_readable(work), self._options)) as of_file:
            stretches = _Stretches(of_file, task.context.shard_size)
            for shard in itertools.count():
                if self._store.size(task.context.marker) is None:
                    return
                if self.is_wanted(shard):
                    self.submit(shard, self._stretch(work, stretches, shard))
                    yield None
                else:
                    for portion in stretches.take():
                        fault = portion.fault or fault
                if stretches.are_done or (task.one_shard and shard == task.first_shard):
                    break
        yield (fault.cause or fault.problem.message) if fault else None

    def rebuild(self, record: ShardRecord) -> Receipt:
        path = record.paths(self._options.format).get(layout.KEPT)
        with self._writer(self._task.job.sources, sift=False) as writer:
            for rows in read_part(self._store, path, layout.KEPT) if path else ():
                for batch in split_rows(rows, writer.batch_steps):
                    writer.add(batch)
        files = []
        for file in record.files:
            tally = writer.tallies[file.source]
            read = {name: n for name, n in file.counts.items() if name.startswith(_FROM_READING)}
            files.append(file._replace(counts=read | tally.counts, requests=tally.requests))
        return writer.receipt(files, record.size)

    def _stretch(self, work: Work, stretches: _Stretches, shard: int) -> Receipt:
        with self._writer([work.file.source]) as writer:
            cut = ((work, item) for portion in stretches.take() for item in portion.items())
            self._write(self._entries(cut, writer), writer)
        if stretches.are_done:
            entry = self._entry(work.file, writer, None, ledger.digest_if_unchanged(work.file))
        else:
            entry = self._entry(work.file, writer, shard + 1, "")
        receipt = writer.receipt([entry], stretches.size)
        receipt.is_last = stretches.are_done
        return receipt

    def _in_bursts(self, cut: Iterator[tuple[Work, Item]]) -> Iterator[tuple[Work, Item]]:
        """Cutting many games and then reading them is quicker than taking turns."""
        burst, size = [], 0
        for pair in cut:
            burst.append(pair)
            size += getattr(pair[1], "size", LEAST_SIZE)
            if size >= _BURST_SIZE or self._task.trail:
                yield from burst
                burst, size = [], 0
        yield from burst

    def _writer(self, sources: list[str], sift: bool = True) -> ShardWriter:
        filters = self._task.context.filters if sift else None
        return ShardWriter(self._store, self._options, filters, self._requests, sources)

    def _write(self, entries: Iterable[Entry | pa.Table], writer: ShardWriter) -> None:
        # On a trail each record is analysed before the next is read, to tell which one kills.
        batches: Iterable[pa.Table] = (
            (rows for entry in entries for rows in in_batches([entry]))
            if self._task.trail
            else in_batches(entries, writer.batch_steps)
        )
        for rows in batches:
            writer.add(rows)

    def _entries(
        self, cut: Iterator[tuple[Work, Item]], writer: ShardWriter
    ) -> Iterator[Entry | pa.Table]:
        task = self._task
        for work, item in self._in_bursts(cut):
            if isinstance(item, Piece):
                # To tell which board kills, and to leave out no other, each is read alone.
                is_hunting = isinstance(item.content, Block) and (task.trail or task.deadly)
                yield from map(self._read, single_boards(item) if is_hunting else [item])
                self._leave_trail((work.file.source, None))
            elif isinstance(item, PassedOver):
                writer.tallies[work.file.source].add(f"passed_over:{item.label}")
            else:
                self._note_fault(work, item)
                yield item

    def _note_fault(self, work: Work, item: Item) -> bool:
        if isinstance(item, Skipped) and (
            item.retry or (work.has_better_rows and _is_damage(item))
        ):
            self._faults[work.file.source] = item.cause or item.problem.message
            return True
        return False

    def _read(self, piece: Piece) -> Entry | pa.Table:
        key = piece.source, piece.game
        if key in self._task.deadly:
            return _deadly(key)
        self._leave_trail(key)
        asked = self._requests.get(key)
        by_node = bool(asked and any(request.node is not None for request in asked))
        return read_entry(piece, self._options, all_branches=by_node)

    def _entry(
        self, file: File, writer: ShardWriter, shards_done: int | None, digest: str
    ) -> FileEntry:
        tally, failed = writer.tallies[file.source], file.source in self._faults
        return FileEntry(
            file.source,
            file.place if names.without_secrets(file.place) == file.place else "",
            "" if failed else file.stamp,
            shards_done,
            tally.counts,
            tally.requests,
            file.path,
            "" if failed else digest,
            ledger.libraries() if "problem:unreadable" in tally.counts else "",
        )

    def _leave_trail(self, key: RecordKey) -> None:
        if self._task.trail:
            self._store.replace(self._task.trail, json.dumps(key).encode())


def _is_damage(skipped: Skipped) -> bool:
    """Whether a file or member could not be read whole. A compressed one with no game is a failed
    download.
    """
    code, is_compressed = skipped.problem.code, names.suffixes(skipped.source)[1]
    return skipped.game is None and (code == "unreadable" or (code == "no_game" and is_compressed))


def _readable(work: Work) -> File:
    return work.file._replace(place=work.copy + work.file.member) if work.copy else work.file


def _deadly(key: RecordKey) -> Skipped:
    message = "it killed the worker that read it, twice (out of memory, or a crash); skipped"
    return Skipped(*key, Problem("unreadable", message))
