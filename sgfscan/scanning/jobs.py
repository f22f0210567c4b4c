"""The work of a scan: its settings, its jobs and tasks, and how files are dealt into them."""

import hashlib
import uuid
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from sgfscan.games.limits import MIB
from sgfscan.games.options import Options
from sgfscan.games.problems import ERRORS
from sgfscan.questions.filters import Filters
from sgfscan.reports.manifest import Manifest
from sgfscan.reports.shards import ShardRecord
from sgfscan.reports.store import Store, staging_name
from sgfscan.sources import remote
from sgfscan.sources.archives import file_chunks
from sgfscan.sources.files import File
from sgfscan.sources.names import STREAM
from sgfscan.tables.request import Request
from sgfscan.version import __version__
from sgfscan.workers.where import Where


class Progress(NamedTuple):
    """How far a scan has come."""

    games: int
    # Of the files to read; a large file counts when it is finished.
    bytes_done: int
    bytes_total: int


@dataclass(frozen=True)
class Settings:
    """How a scan runs. None of this changes a row."""

    where: Where
    overwrite: bool = False
    prune: bool = False
    on_progress: Callable[[Progress], None] | None = None
    announce_compiling: bool = False
    # True on the command line, where no caller shares the process.
    owns_process: bool = False


@dataclass(frozen=True)
class Summary:
    """What this run did. The manifest has the counts of the whole report."""

    manifest: Manifest
    new_files: int
    changed_files: int
    unchanged_files: int
    pruned_files: int
    gone_files: int
    games_read: int
    # Games whose tables were made again from the kept games.
    games_rebuilt: int
    # Games by filter, and rows by problem code.
    left_out: dict[str, int]
    new_problems: dict[str, int]
    # Things that the user should be told.
    notes: list[str]
    # Those of the notes that say what `--field` would do.
    hints: list[str]
    # Why the run counts as failed, though it did all that it could.
    failure: str | None

    @property
    def new_errors(self) -> int:
        return sum(self.new_problems.get(code, 0) for code in ERRORS)

    def to_json(self) -> dict[str, Any]:
        unwritten = ("manifest", "hints")
        written = {name: value for name, value in vars(self).items() if name not in unwritten}
        return written | {"new_errors": self.new_errors, "games": self.manifest.counts["games"]}


# What travels from the scan to its workers.

# A source and a game of it; without a game, the opening of a file.
RecordKey = tuple[str, int | None]


class Work(NamedTuple):
    file: File
    # The work that it is expected to take, in bytes of SGF.
    size: int
    # How many of its shards a stopped scan has committed.
    shards_done: int = 0
    # The report has rows of it that must stay if it cannot be read this time.
    has_rows: bool = False
    # Its rows take the place of others.
    replaces: bool = False
    # They must also stay if it turns out to be damaged, since they came from other content.
    has_better_rows: bool = False
    # Where to read it instead, if the scan has fetched it for the workers.
    copy: str = ""


@dataclass(frozen=True)
class Job:
    """Small files that make one shard, a large file that makes several, or a shard to rebuild."""

    # Names its receipts. It is the same whenever the same work is to be done.
    key: str
    size: int
    work: tuple[Work, ...] = ()
    is_large: bool = False
    rebuilds: ShardRecord | None = None
    # Among how many workers a large file's shards are dealt out.
    shares: int = 1

    @property
    def first_shard(self) -> int:
        return self.work[0].shards_done if self.is_large else 0

    @property
    def sources(self) -> list[str]:
        files = self.rebuilds.files if self.rebuilds else [work.file for work in self.work]
        return [file.source for file in files]


@dataclass(frozen=True)
class Context:
    """What is the same for every task of a scan."""

    report_place: str
    options: Options
    filters: Filters | None
    shard_size: int
    # A file in the report that is there for as long as the scan wants its tasks to go on.
    marker: str
    announce_compiling: bool


@dataclass(frozen=True)
class Task:
    """One worker's share of a job: of the shards from `first_shard` on, every `job.shares`-th."""

    context: Context
    job: Job
    requests: list[Request]
    first_shard: int
    share: int = 0
    # After a worker's death: stop after the first shard, and perhaps name each record in the file
    # `trail` before touching it.
    one_shard: bool = False
    trail: str | None = None
    # Records that have killed a worker twice.
    deadly: frozenset[RecordKey] = frozenset()


# Cut the work into jobs. Their shards are the same whatever runs them.

# In bytes of SGF: about a thousand games.
SHARD_SIZE = 3 * MIB // 2
# A file or game costs this much however short it is.
LEAST_SIZE = 300
_TYPICAL_COMPRESSION = 20
_SEARCH_COST = 50
# Each worker that shares a file must pass over the others' shards, so more would gain little.
_MOST_SHARES = 8
_PLAIN_SUFFIXES = (
    ".sgf",
    ".sgfs",
    ".psq",
    ".tar",
    ".txt",
    ".json",
    ".jsonl",
    ".gib",
    ".ngf",
    ".ugf",
)


def shard_size(options: Options) -> int:
    """Searching a position costs far more than reading it, so those shards are smaller."""
    return SHARD_SIZE // (_SEARCH_COST if options.solve else 1)


def expected_size(file: File) -> int:
    if file.source.lower().endswith(_PLAIN_SUFFIXES):
        factor = 1
    else:
        # A compressed file this small is most likely one game.
        factor = 3 if file.size < 4096 and ".sgf." in file.source.lower() else _TYPICAL_COMPRESSION
    return max(file.size * factor, LEAST_SIZE)


def reading_jobs(files: Iterable[Work], context: Context, store: Store) -> Iterator[Job]:
    small: list[Work] = []
    size = 0
    for work in files:
        if work.file.place.startswith(STREAM) or _has_unknown_size(work.file):
            work = _fetched(work, store)
        is_large = bool(work.shards_done) or work.size > context.shard_size
        if small and (is_large or size + work.size > context.shard_size):
            yield Job(_key(context, small), size, tuple(small))
            small, size = [], 0
        if is_large:
            yield Job(_key(context, [work]), work.size, (work,), is_large=True)
        else:
            small.append(work)
            size += work.size
    if small:
        yield Job(_key(context, small), size, tuple(small))


def rebuilding_job(record: ShardRecord) -> Job:
    return Job(uuid.uuid4().hex, record.size, rebuilds=record)


def shared_out(jobs: Iterable[Job], total_size: int, workers: int, store: Store) -> Iterator[Job]:
    """Give a large file as many workers as its part of the work that is left."""
    for job in jobs:
        shares = min(round(workers * job.size / max(total_size, job.size, 1)), _MOST_SHARES)
        total_size -= job.size
        if job.is_large and shares > 1:
            (work,) = job.work
            if remote.is_web(work.file.place) and not work.copy:
                work = _fetched(work, store)
            job = replace(job, work=(work,), shares=1 if work.file.error else shares)
        yield job


def _has_unknown_size(file: File) -> bool:
    return not file.size and not file.error and remote.is_web(file.place)


def _fetched(work: Work, store: Store) -> Work:
    """Copy into the report what only this process can read, or several workers would download."""
    file, copy, size = work.file, staging_name(), 0
    chunks = file_chunks(file.place.removesuffix(file.member))
    with store.create(copy) as target:
        while True:
            try:
                chunk = next(chunks, b"")
            except ConnectionError as error:
                return work._replace(file=file._replace(error=error.strerror or str(error)))
            if not chunk:
                break
            size += target.write(chunk)
    expected = expected_size(file._replace(size=size))
    return work._replace(size=expected, copy=f"{store.place}/{copy}")


def _key(context: Context, files: list[Work]) -> str:
    """Work on a file whose version cannot be told is never the same as any before."""
    if not all(work.file.stamp for work in files):
        return uuid.uuid4().hex
    names_and_stamps = [(w.file.source, w.file.path, w.file.stamp) for w in files]
    work = __version__, context.options.to_json(), context.shard_size, names_and_stamps
    return hashlib.sha256(ascii(work).encode()).hexdigest()[:32]
