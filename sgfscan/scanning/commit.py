"""Every change to a report's parts, ordered so that a crash at any point loses and repeats nothing.

A shard counts once its record is written, which is last; parts without a record are swept away.
"""

import json
import zlib
from collections import Counter, deque
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

import pyarrow as pa

from sgfscan.games.options import Options
from sgfscan.reports import layout
from sgfscan.reports.manifest import FORMAT_VERSION
from sgfscan.reports.shards import (
    FileEntry,
    Part,
    Receipt,
    ShardRecord,
    read_receipt,
    read_shard,
    read_shards,
    receipt_path,
    shard_paths,
)
from sgfscan.reports.store import Store
from sgfscan.scanning.jobs import Job
from sgfscan.scanning.ledger import Ledger
from sgfscan.sources.names import enclosing_sources, is_url, without_secrets
from sgfscan.version import READERS_VERSION, __version__


class DamagedPart(Exception):
    def __init__(self, shard: int, table: str, path: str) -> None:
        self.shard, self.table, self.path = shard, table, path


def copy_rows(store: Store, format: str, records: list[ShardRecord], without: set[str]) -> Receipt:
    """Stage one shard with the rows of these, but for those of the files `without`."""
    from sgfscan.reports.parts import StagedParts

    with StagedParts(store, format) as parts:
        for record in records:
            files = {file.source for file in record.files}
            for table, path in record.paths(format).items():
                for rows in _rows_of(store, record, table, path):
                    parts.add(table, _without(rows, files, without) if without else rows)
    every = [file for record in records for file in record.files]
    kept = _joined([file for file in every if file.source not in without])
    size = sum(record.size for record in records) * len(kept) // len(_joined(every))
    return Receipt(parts.paths, parts.written, kept, size)


def _rows_of(store: Store, record: ShardRecord, table: str, path: str) -> Iterator[pa.Table]:
    from sgfscan.reports.parts import read_part

    count = 0
    try:
        for rows in read_part(store, path, table):
            count += rows.num_rows
            yield rows
    except (pa.ArrowException, OSError) as error:
        # Arrow gives a file's damage no number, and a fault of the machine its own.
        if isinstance(error, MemoryError | ConnectionError) or getattr(error, "errno", None):
            raise
        raise DamagedPart(record.number, table, path) from error
    if count != record.parts[table].rows:
        raise DamagedPart(record.number, table, path)


def _without(rows: pa.Table, files: set[str], dropped: set[str]) -> pa.Table:
    import pyarrow.compute as pc

    def stays(source: str) -> bool:
        return next(name for name in enclosing_sources(source) if name in files) not in dropped

    kept = [source for source in rows["source"].unique().to_pylist() if stays(source)]
    return rows.filter(pc.is_in(rows["source"], pa.array(kept, pa.string())))


def _joined(entries: list[FileEntry]) -> list[FileEntry]:
    """One entry for each file, though several stretches of it are merged."""
    joined: dict[str, FileEntry] = {}
    for entry in entries:
        if earlier := joined.get(entry.source):
            entry = entry._replace(
                stamp=min(entry.stamp, earlier.stamp),
                counts=dict(Counter(earlier.counts) + Counter(entry.counts)),
                requests=earlier.requests + entry.requests,
                libraries=entry.libraries or earlier.libraries,
            )
        joined[entry.source] = entry
    return list(joined.values())


# The shard that holds what no file accounts for: empty tables, and requests that nothing answered.
CLOSING_SHARD = 99_999_999
# So many small shards in a row are merged, each under this part of a full shard.
_ENOUGH_TO_MERGE, _SMALL = 8, 0.25


@dataclass
class Shard:
    """What is kept in memory of a shard: not its files, of which a report may have millions."""

    record: ShardRecord
    counts: Counter[str]
    requests: list[int]

    @property
    def keeps_games(self) -> bool:
        return layout.KEPT in self.record.tables


class Contents:
    def __init__(self, store: Store, options: Options, before_change: Callable[[], None]) -> None:
        self._store, self.options, self._before_change = store, options, before_change
        self._format = options.format
        self._all_tables = sorted({*options.allowed_tables, layout.KEPT})
        self.shards: dict[int, Shard] = {}
        # By shard and table: the parts that were found missing or damaged.
        self.damaged: dict[int, dict[str, str]] = {}
        self.next_number = 0
        self._found: dict[str, tuple[int, int]] = {}
        # Shards whose records are right but for facts that change no row, such as paths.
        self.to_refresh: set[int] = set()

    def load(self, earlier_tables: Iterable[str]) -> Iterator[ShardRecord]:
        """Each finished shard, with only those of its parts that are whole."""
        # Format 1's records do not list their tables. It had no events, and games whose files are
        # gone never will.
        self._format_1_tables = sorted({*earlier_tables, "events"})
        for table in self._all_tables:
            folder = layout.parts_folder(table, self._format)
            found = self._store.details(folder).items()
            self._found.update((f"{folder}/{n}", facts) for n, facts in found if layout.is_part(n))
        for record in read_shards(self._store):
            for table, path in record.paths(self._format).items():
                if not self._is_whole(record, table, path):
                    self.damaged.setdefault(record.number, {})[table] = path
            if record.report_place != without_secrets(self._store.place) or not record.tables:
                self.to_refresh.add(record.number)
            record = self._as_it_stands(record)
            self._remember(record)
            yield record

    def read(self, number: int) -> ShardRecord:
        return self._as_it_stands(read_shard(self._store, layout.shard_path(number)))

    def lacking(self, number: int) -> list[str]:
        """The tables whose rows a shard should have, and has not."""
        return sorted(self.options.allowed_tables - set(self.shards[number].record.tables))

    def lacking_tables(self) -> list[int]:
        """The shards whose kept games can give them a table that they lack."""
        return [n for n, shard in self.shards.items() if shard.keeps_games and self.lacking(n)]

    def in_older_format(self) -> list[int]:
        """The shards whose kept games can give them the columns of today's format."""
        kept = (shard.record for shard in self.shards.values() if shard.keeps_games)
        return [record.number for record in kept if record.format_version < FORMAT_VERSION]

    def sweep(self) -> None:
        """Delete what a stopped scan left without a record, and the records that it had merged."""
        recorded = {path for table in self._all_tables for path in self.paths(table)}
        recorded.update(path for parts in self.damaged.values() for path in parts.values())
        stray = self._found.keys() - recorded
        stray |= set(shard_paths(self._store)) - set(map(layout.shard_path, self.shards))
        if stray:
            self._before_change()
        for path in stray:
            self._store.remove(path)

    def refresh(self, number: int, amend: Callable[[FileEntry], FileEntry]) -> None:
        record = read_shard(self._store, layout.shard_path(number))
        for table, path in record.paths(self._format).items():
            if table not in self.damaged.get(number, ()):
                record.parts[table] = record.parts[table]._replace(modified=self._found[path][1])
        record.files, record.report_place = (
            list(map(amend, record.files)),
            without_secrets(self._store.place),
        )
        record.tables = record.tables or self._format_1_tables
        record.write(self._store)

    def commit(self, receipt: Receipt, number: int | None = None) -> None:
        number = self.next_number if number is None else number
        blank = ShardRecord(
            number, 0, __version__, without_secrets(self._store.place), [], {}, size=receipt.size
        )
        blank.format_version, blank.readers = FORMAT_VERSION, READERS_VERSION
        self._publish(blank, receipt, self._all_tables, replacing=[])

    def commit_rebuilt(self, number: int, receipt: Receipt) -> None:
        old = self.shards[number].record
        rebuilt = replace(old, revision=old.revision + 1, format_version=FORMAT_VERSION)
        self._publish(rebuilt, receipt, self._all_tables, [old])

    def drop(self, number: int, sources: set[str]) -> None:
        """Take some files' rows out of a shard. The others' rows are copied, not scanned again."""
        old = self.read(number)
        dropped = [file.source in sources for file in old.files]
        if all(dropped):
            self._before_change()
            self._delete(old)
        elif any(dropped):
            self._rewrite([old], sources)

    def upgrade(self) -> None:
        """Give the shards of an earlier format that no file replaced today's columns."""
        for number, shard in list(self.shards.items()):
            if shard.record.format_version < FORMAT_VERSION or number in self.damaged:
                self._rewrite([self.read(number)], set())

    def merge_small(self, shard_size: int) -> None:
        for run in list(self._small_runs(shard_size)):
            self._rewrite([self.read(number) for number in run], set())

    def reopen(self) -> None:
        """Take out the closing shard, which any change outdates."""
        if CLOSING_SHARD in self.shards:
            self._delete(self.shards[CLOSING_SHARD].record)

    def answered_requests(self) -> set[int]:
        return {number for shard in self.shards.values() for number in shard.requests}

    def parts(self, table: str) -> dict[str, Part]:
        """By path, in order."""
        records = (self.shards[number].record for number in sorted(self.shards))
        return {
            layout.part_path(table, self._format, r.number, r.revision): r.parts[table]
            for r in records
            if table in r.parts
        }

    def paths(self, table: str) -> list[str]:
        return list(self.parts(table))

    def counts(self) -> Counter[str]:
        total: Counter[str] = Counter()
        for shard in self.shards.values():
            total.update(shard.counts)
            total["games_not_kept"] += 0 if shard.keeps_games else shard.counts["games"]
        return total

    def _is_whole(self, record: ShardRecord, table: str, path: str) -> bool:
        part = record.parts[table]
        if path not in self._found:
            return False
        size, modified = self._found[path]
        if part.size is None:
            return size > 0
        if size != part.size:
            return False
        if modified in (part.modified, 0):
            return True
        # It was copied, or written to.
        self.to_refresh.add(record.number)
        checksum = 0
        with self._store.open(path) as file:
            while chunk := file.read(1 << 20):
                checksum = zlib.crc32(chunk, checksum)
        return checksum == part.checksum

    def _as_it_stands(self, record: ShardRecord) -> ShardRecord:
        damaged = self.damaged.get(record.number, {})
        tables = record.tables or self._format_1_tables
        return replace(
            record,
            tables=[table for table in tables if table not in damaged],
            parts={table: part for table, part in record.parts.items() if table not in damaged},
        )

    def _small_runs(self, shard_size: int) -> Iterator[list[int]]:
        """Only neighbours are merged, so that the rows keep their order."""
        run: list[int] = []
        size, kind = 0, None
        for number in sorted(self.shards.keys() - {CLOSING_SHARD}):
            record = self.shards[number].record
            is_small = record.size < _SMALL * shard_size and layout.KEPT in record.tables
            if not is_small or size >= shard_size or kind != (record.readers, record.tables):
                if len(run) >= _ENOUGH_TO_MERGE or (len(run) > 1 and size >= shard_size):
                    yield run
                run, size, kind = [], 0, (record.readers, record.tables)
            if is_small:
                run.append(number)
                size += record.size
        if len(run) >= _ENOUGH_TO_MERGE:
            yield run

    def _rewrite(self, records: list[ShardRecord], without: set[str]) -> None:
        self._before_change()
        first, last = records[0], records[-1]
        try:
            receipt = copy_rows(self._store, self._format, records, without)
        except DamagedPart as damage:
            self.damaged.setdefault(damage.shard, {})[damage.table] = damage.path
            self._remember(self.read(damage.shard))
            if len(records) == 1:
                self._rewrite([self.read(first.number)], without)
            return
        merged = replace(
            first,
            revision=first.revision + 1,
            size=receipt.size,
            merged_through=max(last.number, last.merged_through),
        )
        # Copying gives old rows today's columns, but only a rebuild can fill them in.
        if layout.KEPT not in first.tables:
            merged.format_version = FORMAT_VERSION
        self._publish(merged, receipt, first.tables, records)

    def _publish(
        self, record: ShardRecord, receipt: Receipt, tables: list[str], replacing: list[ShardRecord]
    ) -> None:
        self._before_change()
        record = replace(
            record,
            files=receipt.files,
            parts=dict(receipt.parts),
            tables=tables,
        )
        for table, path in record.paths(self._format).items():
            try:
                self._store.move(receipt.paths[table], path)
            except FileNotFoundError:
                # A stopped scan may have moved it already.
                if self._store.size(path) != record.parts[table].size:
                    raise
            record.parts[table] = record.parts[table]._replace(modified=self._store.modified(path))
        record.write(self._store)
        for old in replacing:
            self._delete(old, with_record=old.number != record.number)
        self._remember(record)

    def _delete(self, record: ShardRecord, with_record: bool = True) -> None:
        if with_record:
            self._store.remove(layout.shard_path(record.number))
        del self.shards[record.number]
        damaged: Mapping[str, str] = self.damaged.pop(record.number, {})
        for path in [*record.paths(self._format).values(), *damaged.values()]:
            self._store.remove(path)

    def _remember(self, record: ShardRecord) -> None:
        counts: dict[str, int] = {"files": 0}
        if record.number == CLOSING_SHARD:
            unanswered = record.parts.get("problems")
            counts["problem:bad_request"] = unanswered.rows if unanswered else 0
        else:
            self.next_number = max(self.next_number, record.number + 1, record.merged_through + 1)
        for file in record.files:
            counts["files"] += file.shards_done is None
            for name, count in file.counts.items():
                counts[name] = counts.get(name, 0) + count
        requests = [number for file in record.files for number in file.requests]
        self.shards[record.number] = Shard(replace(record, files=[]), Counter(counts), requests)


# Taking in the workers' shards. A file's old rows go only once all its new ones are in hand.

# Shards that replace rows wait until there are so many, since taking files out of an old shard
# means copying the rest of it, and by then most old shards can go whole.
_HELD_SHARDS = 64


class Committer:
    def __init__(self, store: Store, contents: Contents, ledger: Ledger) -> None:
        self._store, self._contents, self._ledger = store, contents, ledger
        self._held: list[tuple[Job, Receipt]] = []
        self._replacing: list[str] = []
        # Of what was read in this run.
        self.counts: Counter[str] = Counter()
        self.near_players: set[str] = set()
        # By source: why it could not be fetched, or could not take the place of its old rows.
        self.failures: dict[str, str] = {}

    def add(self, job: Job, receipt: Receipt) -> None:
        if job.rebuilds:
            self._contents.commit_rebuilt(job.rebuilds.number, receipt)
            self._store.remove(receipt_path(job.key, 0))
            return
        for work in job.work if receipt.faults else ():
            source = work.file.source
            if source in receipt.faults and (work.has_rows or is_url(work.file.path)):
                self.failures[source] = receipt.faults[source]
        self._held.append((job, receipt))
        first = job.work[0]
        if job.is_large and first.has_rows and first.file.source in self.failures:
            self._held = [(other, held) for other, held in self._held if other is not job]
            return
        if job.is_large and first.replaces and not receipt.is_last:
            return
        read = {file.source for file in receipt.files}
        self._replacing += [w.file.source for w in job.work if w.replaces and w.file.source in read]
        if not self._replacing or len(self._held) >= _HELD_SHARDS:
            self.flush()

    def flush(self) -> None:
        drops = self._ledger.replaced_by(self._replacing)
        held = [(job, receipt) for job, receipt in self._held if receipt.files]
        swap = _Swap(
            [(number, sorted(sources)) for number, sources in drops.items()],
            [receipt_path(job.key, receipt.shard) for job, receipt in held],
            self._contents.next_number,
            self._contents.options.allowed_tables,
        )
        if drops:
            self._store.replace(layout.SWAP, json.dumps(swap, default=sorted).encode())
        swap.carry_out(self._contents, [receipt for _, receipt in held])
        if drops:
            self._store.remove(layout.SWAP)
        for job, receipt in self._held:
            # A large file's receipts stay, so that a task that is run again skips their shards.
            if not job.is_large:
                self._store.remove(receipt_path(job.key, 0))
            for file in receipt.files:
                self.counts.update(file.counts)
            self.near_players.update(receipt.near_players)
        self._held, self._replacing = [], []


class _Swap(NamedTuple):
    """Old rows to drop and new shards to commit. Carrying it out again does no harm."""

    drops: list[tuple[int, list[str]]]
    receipts: list[str]
    first_number: int
    tables: Collection[str]

    def carry_out(self, contents: Contents, receipts: Iterable[Receipt | None]) -> None:
        for number, sources in sorted(self.drops, reverse=True):
            if number in contents.shards:
                contents.drop(number, set(sources))
        for number, receipt in enumerate(receipts, self.first_number):
            if receipt and number not in contents.shards:
                contents.commit(receipt, number)


def finish_swap(store: Store, options: Options) -> None:
    """Finish what a stopped scan had begun, since the files may no longer be there to read."""
    if store.size(layout.SWAP) is None:
        return
    swap = _Swap(*json.loads(store.read(layout.SWAP)))
    then = replace(options, tables=tuple(swap.tables), tables_if_needed=())
    contents = Contents(store, then, before_change=lambda: None)
    deque(contents.load(swap.tables), maxlen=0)
    swap.carry_out(contents, (read_receipt(store, path) for path in swap.receipts))
    store.remove(layout.SWAP)
