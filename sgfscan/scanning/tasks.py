"""What travels from a scan to its workers."""

from dataclasses import dataclass
from typing import NamedTuple

from sgfscan.games.options import Options
from sgfscan.questions.filters import Filters
from sgfscan.reports.file_lists import FileEntry
from sgfscan.reports.state import Shard
from sgfscan.sources.files import File
from sgfscan.tables.request import RequestsBySource

# A source and a game of it; without a game, the opening of a file.
RecordKey = tuple[str, int | None]


class OldRows(NamedTuple):
    """The rows that a report has of a file, and when they are to stay though it has changed."""

    source: str
    first_shard: int
    last_shard: int
    keep_rows_if_unread: bool
    keep_rows_if_damaged: bool
    keep_rows_if_empty: bool


class Work(NamedTuple):
    """A file to read."""

    file: File
    # The work that it is expected to take, in bytes of SGF.
    size: int
    replaces: OldRows | None = None
    # Where to read it instead, if the scan has fetched it for the workers.
    copy: str = ""


class OldShard(NamedTuple):
    """A shard that is to be rewritten, with its files and the sources of those that are dropped."""

    shard: Shard
    files: list[FileEntry]
    dropped: set[str]


class Rewrite(NamedTuple):
    """Makes one shard out of one or more."""

    old_shards: list[OldShard]
    # Otherwise the tables' rows are copied.
    from_kept_games: bool


@dataclass(frozen=True)
class Job:
    """Small files that make one shard, a large file that makes several, or a rewrite."""

    # Names its receipts. It is the same whenever the same work is to be done.
    key: str
    size: int
    work: tuple[Work, ...] = ()
    is_large: bool = False
    rewrite: Rewrite | None = None
    # Among how many workers a large file's shards are dealt out.
    shares: int = 1

    @property
    def sources(self) -> list[str]:
        if self.rewrite:
            return [file.source for old in self.rewrite.old_shards for file in old.files]
        return [work.file.source for work in self.work]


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
    requests: RequestsBySource
    first_shard: int = 0
    share: int = 0
    # After a worker's death: stop after the first shard, and perhaps name each record in the file
    # `trail` before touching it.
    one_shard: bool = False
    trail: str | None = None
    # Records that have killed a worker twice.
    deadly: frozenset[RecordKey] = frozenset()
