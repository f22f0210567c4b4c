"""What travels from the scan to its workers."""

from dataclasses import dataclass
from typing import NamedTuple

from sgfscan.batches.requests import Request
from sgfscan.options import Options
from sgfscan.sources.listing import File
from sgfscan.sql.filters import Filters
from sgfscan.storage.shards import ShardRecord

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
