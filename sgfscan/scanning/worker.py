"""A task's work: read its files or its kept games, and stage a shard at a time."""

from __future__ import annotations

import itertools
import json
from collections.abc import Iterable, Iterator
from contextlib import closing

import pyarrow as pa

from sgfscan.formats.boards import Block, single_boards
from sgfscan.formats.format import Piece
from sgfscan.formats.reader import Item, Portion, cut_file, portions
from sgfscan.games.kept import RecordOrSkip
from sgfscan.games.problems import Problem, Skipped
from sgfscan.games.text import announce_compiling
from sgfscan.reports import layout
from sgfscan.reports.file_lists import FileEntry, stage_file_list
from sgfscan.reports.parts import StagedParts
from sgfscan.reports.store import Store
from sgfscan.scanning import stamps
from sgfscan.scanning.jobs import LEAST_SIZE
from sgfscan.scanning.rewriting import staying_files, staying_rows
from sgfscan.scanning.shard_writer import ShardWriter
from sgfscan.scanning.staging import Receipt, receipt_path
from sgfscan.scanning.tasks import RecordKey, Rewrite, Task, Work
from sgfscan.sources import names
from sgfscan.sources.files import File
from sgfscan.sources.unpacker import PassedOver
from sgfscan.tables.batches import in_batches, read_entry, split_rows
from sgfscan.tables.request import games_asked_by_node

_BURST_SIZE = 1_000_000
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
        reader.submit(0, reader.rewrite(job.rewrite) if job.rewrite else reader.small_files())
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
    """Owns one task: which of its job's shards it is to make, and the faults that it meets."""

    def __init__(self, task: Task) -> None:
        self._task, self._options = task, task.context.options
        self._store = Store(task.context.report_place)
        self._asked_by_node = games_asked_by_node(task.requests)
        # By source, in the shard that is being made.
        self._faults: dict[str, str] = {}
        self._damage: dict[str, str] = {}

    def is_wanted(self, shard: int) -> bool:
        task = self._task
        if shard < task.first_shard or shard % task.job.shares != task.share:
            return False
        return self._store.size(receipt_path(task.job.key, shard)) is None

    def submit(self, shard: int, receipt: Receipt) -> None:
        receipt.faults, receipt.damage = self._faults, self._damage
        self._faults, self._damage = {}, {}
        receipt.parts[layout.FILES] = stage_file_list(self._store, receipt.files)
        # A worker may outlive its scan, and the next scan may have cleared its first parts away.
        if self._store.size(self._task.context.marker) is not None:
            receipt.write(self._store, receipt_path(self._task.job.key, shard))

    def small_files(self) -> Receipt:
        job, digests = self._task.job, {}

        def items(work: Work) -> Iterable[Item]:
            if (work.file.source, None) in self._task.deadly:
                return [_deadly((work.file.source, None))]
            self._leave_trail((work.file.source, None))
            content = stamps.small_content(work.file)
            if content is not None:
                digests[work.file.source] = stamps.digest_of(content)
            return cut_file(_readable(work), self._options, content, in_blocks=True)

        with self._writer(job.sources) as writer:
            cut = ((work, item) for work in job.work for item in items(work))
            self._write(self._entries(cut, writer), writer)
        files = [
            self._entry(work.file, writer, None, digests.get(work.file.source, ""))
            for work in job.work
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

    def rewrite(self, rewrite: Rewrite) -> Receipt:
        files, size = staying_files(rewrite.old_shards), self._task.job.size
        if not rewrite.from_kept_games:
            with StagedParts(self._store, self._options.format) as parts:
                for old in rewrite.old_shards:
                    for table in old.shard.parts.keys() - {layout.FILES}:
                        for rows in staying_rows(self._store, old, table):
                            parts.add(table, rows)
            return Receipt(parts.written, files, size)

        with self._writer([file.source for file in files], sift=False) as writer:
            for old in rewrite.old_shards:
                for rows in staying_rows(self._store, old, layout.KEPT):
                    for batch in split_rows(rows, writer.batch_steps):
                        writer.add(batch)
        recounted = []
        for file in files:
            tally = writer.tallies[file.source]
            read = {name: n for name, n in file.counts.items() if name.startswith(_FROM_READING)}
            recounted.append(file._replace(counts=read | tally.counts, requests=tally.requests))
        return writer.receipt(recounted, size)

    def _stretch(self, work: Work, stretches: _Stretches, shard: int) -> Receipt:
        with self._writer([work.file.source]) as writer:
            cut = ((work, item) for portion in stretches.take() for item in portion.items())
            self._write(self._entries(cut, writer), writer)
        if stretches.are_done:
            entry = self._entry(work.file, writer, None, stamps.digest_if_unchanged(work.file))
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
        return ShardWriter(self._store, self._options, filters, self._task.requests, sources)

    def _write(self, entries: Iterable[RecordOrSkip | pa.Table], writer: ShardWriter) -> None:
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
    ) -> Iterator[RecordOrSkip | pa.Table]:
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

    def _note_fault(self, work: Work, skipped: Skipped) -> None:
        if skipped.retry or _is_damage(skipped):
            causes = self._faults if skipped.retry else self._damage
            causes[work.file.source] = skipped.cause or skipped.problem.message

    def _read(self, piece: Piece) -> RecordOrSkip | pa.Table:
        key = piece.source, piece.game
        if key in self._task.deadly:
            return _deadly(key)
        self._leave_trail(key)
        return read_entry(piece, self._options, all_branches=key in self._asked_by_node)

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
            stamps.libraries() if "problem:unreadable" in tally.counts else "",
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
