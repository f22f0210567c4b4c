"""Running a scan's jobs, here or on workers, and handing back their shards in order."""

import gc
import itertools
import json
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future
from contextlib import closing
from dataclasses import dataclass, replace
from functools import cache
from importlib import import_module

from sgfscan.errors import ResumableError
from sgfscan.reports.store import Store, staging_name
from sgfscan.scanning.staging import Receipt, read_receipt, receipt_path
from sgfscan.scanning.tasks import Job, RecordKey, Task
from sgfscan.workers.collector import collector_paused
from sgfscan.workers.pool import Workers


def run_task(task: Task) -> str | None:
    """The one function that every executor runs. Returns a fault that cut its reading short."""
    fault = None
    for fault in task_steps(task):  # noqa: B007 (the last one counts)
        pass
    return fault


def task_steps(task: Task) -> Iterator[str | None]:
    """Stage the task's shards, pausing after each."""
    with collector_paused():
        from sgfscan.scanning.worker import stage_shards

    steps = stage_shards(task)
    while True:
        with collector_paused():
            try:
                fault = next(steps)
            except StopIteration:
                return
        yield fault


@cache
def preload_modules() -> None:
    """Import the heavy modules, and spare the collector from ever going over their objects."""
    with collector_paused():
        import_module("sgfscan.scanning.worker")
        import_module("pandas")
        gc.freeze()


_MOST_UNEXPLAINED_DEATHS = 4
# How far the other workers may run ahead of a slow job, in jobs for each worker.
_JOBS_AHEAD = 50

Shards = Generator[tuple[Job, Receipt], None, None]


def run_here(jobs: Iterable[Job], task_of: Callable[[Job], Task], store: Store) -> Shards:
    for job in jobs:
        with closing(task_steps(task_of(job))) as steps:  # type: ignore[type-var]

            def wait_for(
                shard: int, job: Job = job, steps: Iterator[str | None] = steps
            ) -> Receipt:
                fault = None
                while (receipt := read_receipt(store, receipt_path(job.key, shard))) is None:
                    try:
                        fault = next(steps)
                    except StopIteration:
                        raise _ended_early(job, fault) from None
                return receipt

            yield from _shards_of(job, wait_for)


def _shards_of(job: Job, wait_for: Callable[[int], Receipt]) -> Shards:
    for shard in itertools.count():
        receipt = wait_for(shard)
        yield job, receipt
        if receipt.is_last:
            return


def _ended_early(job: Job, fault: str | None) -> ResumableError:
    return ResumableError(
        f"cannot go on in {job.sources[0]}: {fault or 'it changed while being read'}"
    )


@dataclass
class _Running:
    """A job that has been handed to workers."""

    task: Task
    # One for each share.
    futures: list["Future[str | None]"]


class Runner:
    """Owns the jobs in flight on workers: a bounded number, whose shards it hands back in order.

    It replaces a worker that dies, and finds the record that killed it.
    """

    def __init__(self, workers: Workers, task_of: Callable[[Job], Task], store: Store) -> None:
        self._workers, self._task_of, self._store = workers, task_of, store
        self._running: deque[_Running] = deque()
        # After a death the first job runs alone, so that it is clear which one kills.
        self._is_careful = False

    def run(self, jobs: Iterable[Job]) -> Shards:
        self._jobs = iter(jobs)
        try:
            while self._top_up():
                yield from _shards_of(self._running[0].task.job, self._wait_for)
                self._running.popleft()
                if self._is_careful:
                    self._is_careful = False
                    for running in self._running:
                        self._revive(running)
        finally:
            self._workers.abandon(self._unfinished())

    def _top_up(self) -> bool:
        """Start as many jobs as there is room for. False if none is left, nor running."""
        busy, count = len(self._unfinished()), self._workers.count
        while (
            not self._is_careful and busy <= 2 * count and len(self._running) < _JOBS_AHEAD * count
        ):
            if (job := next(self._jobs, None)) is None:
                break
            task = self._task_of(job)
            futures = [self._submit(replace(task, share=share)) for share in range(job.shares)]
            self._running.append(_Running(task, futures))
            busy += job.shares
        return bool(self._running)

    def _unfinished(self) -> list["Future[str | None]"]:
        return [f for running in self._running for f in running.futures if not f.done()]

    def _submit(self, task: Task) -> "Future[str | None]":
        return self._workers.submit(run_task, task)

    def _wait_for(self, shard: int) -> Receipt:
        first = self._running[0]
        job = first.task.job
        while True:
            future = first.futures[shard % job.shares]
            # Asked first, since a task writes its receipts before it ends.
            has_ended = future.done()
            if (has_ended or job.is_large) and (receipt := self._receipt(job, shard)):
                return receipt
            if not has_ended:
                self._top_up()
                self._workers.wait(
                    [future, *self._unfinished()], 0.3 if self._store.is_local else 2
                )
            elif self._workers.has_died(future):
                self._is_careful = True
                first.task = replace(first.task, first_shard=shard)
                self._run_alone(replace(first.task, share=shard % job.shares, one_shard=True))
                self._revive(first)
            else:
                raise _ended_early(job, future.result())

    def _receipt(self, job: Job, shard: int) -> Receipt | None:
        return read_receipt(self._store, receipt_path(job.key, shard))

    def _revive(self, running: _Running) -> None:
        for share, future in enumerate(running.futures):
            if future.done() and self._workers.has_died(future):
                running.futures[share] = self._submit(replace(running.task, share=share))

    def _run_alone(self, task: Task) -> None:
        """Try a shard again; then record by record, skipping any at which a worker dies twice."""
        suspect, unexplained = None, 0
        while unexplained <= _MOST_UNEXPLAINED_DEATHS:
            self._workers.replace_dead()
            future = self._submit(task)
            while not future.done():
                self._workers.wait([future], 2)
            if not self._workers.has_died(future):
                future.result()
                return
            died_at = self._last_on(task.trail) if task.trail else None
            if died_at is not None and died_at == suspect and died_at not in task.deadly:
                task, unexplained = replace(task, deadly=task.deadly | {died_at}), 0
            else:
                suspect, unexplained = died_at, unexplained + 1
            task = replace(task, trail=staging_name())
        raise ResumableError(
            f"workers keep dying on a shard of {task.job.sources[0]}, and not at any one record. "
            "Check the machine's memory, or lower -j"
        )

    def _last_on(self, trail: str) -> RecordKey | None:
        try:
            source, game = json.loads(self._store.read(trail))
        except FileNotFoundError:
            return None
        return source, game
