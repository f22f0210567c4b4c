"""Cutting the work into jobs. Their shards are the same whatever runs them."""

import hashlib
import uuid
from collections.abc import Iterable, Iterator
from dataclasses import replace

from sgfscan.games.limits import MIB
from sgfscan.games.options import Options
from sgfscan.reports.store import Store, staging_name
from sgfscan.scanning.recipes import recipes_for, stale_tables
from sgfscan.scanning.tasks import Context, Job, OldShard, Rewrite, Work
from sgfscan.sources import remote
from sgfscan.sources.archives import file_chunks
from sgfscan.sources.files import File
from sgfscan.sources.names import STREAM
from sgfscan.version import __version__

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


def reading_jobs(
    files: Iterable[Work], context: Context, store: Store, resumed_sources: set[str]
) -> Iterator[Job]:
    """A job starts at each of the `resumed_sources`, so that a stopped scan's shards fit again."""
    small: list[Work] = []
    size = 0
    for work in files:
        if work.file.place.startswith(STREAM) or _has_unknown_size(work.file):
            work = _fetched(work, store)
        is_large = work.size > context.shard_size
        is_full = size + work.size > context.shard_size
        if small and (is_full or work.file.source in resumed_sources):
            yield Job(_reading_key(context, small), size, tuple(small))
            small, size = [], 0
        if is_large:
            yield Job(_reading_key(context, [work]), work.size, (work,), is_large=True)
        else:
            small.append(work)
            size += work.size
    if small:
        yield Job(_reading_key(context, small), size, tuple(small))


def rewriting_job(old_shards: list[OldShard], context: Context) -> Job:
    wanted = recipes_for(context.options)
    rebuilds = any(old.shard.keeps_games and stale_tables(old.shard, wanted) for old in old_shards)
    key = _key(context, [(old.shard.parts, old.files, sorted(old.dropped)) for old in old_shards])
    size = sum(old.shard.size for old in old_shards)
    return Job(key, size, rewrite=Rewrite(old_shards, rebuilds))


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


def _reading_key(context: Context, files: list[Work]) -> str:
    """Work on a file whose version cannot be told is never the same as any before."""
    if not all(work.file.stamp for work in files):
        return uuid.uuid4().hex
    return _key(context, [(w.file.source, w.file.path, w.file.stamp) for w in files])


def _key(context: Context, work: object) -> str:
    facts = __version__, recipes_for(context.options), context.report_place, context.shard_size
    return hashlib.sha256(ascii((facts, work)).encode()).hexdigest()[:32]
