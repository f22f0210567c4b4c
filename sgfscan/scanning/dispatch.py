"""Choosing where a scan's jobs run, and handing them over."""

import itertools
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from functools import partial

from sgfscan.reports.store import Store
from sgfscan.scanning.jobs import shared_out
from sgfscan.scanning.requests import Requests
from sgfscan.scanning.run import Runner, Shards, preload_modules, run_here
from sgfscan.scanning.settings import Settings
from sgfscan.scanning.tasks import Context, Job, Task
from sgfscan.sources.inputs import Input
from sgfscan.sources.names import STREAM
from sgfscan.sources.remote import is_web
from sgfscan.workers.pool import LocalPool, Workers

_MOST_INPUTS_CHECKED = 100


class Dispatcher:
    """Owns a scan's workers, which it starts when there is enough to do. `stack` closes them."""

    def __init__(
        self, store: Store, settings: Settings, requests: Requests, stack: ExitStack
    ) -> None:
        self._requests = requests
        self._store, self._settings, self._stack = store, settings, stack
        self._workers: Workers | None = None

    def connect(self, marker: str, inputs: list[Input]) -> None:
        """Check that the cluster's workers see the inputs, and `marker`, a new file in OUT."""
        places = {f"{self._store.place}/{marker}": f"OUT ({self._store.name})"}
        for given in inputs[:_MOST_INPUTS_CHECKED]:
            if not given.place.startswith(STREAM) and not is_web(given.place):
                places[given.place] = f"the input ({given.path})"
        self._workers = self._settings.where.start(self._stack, None, places)

    def run(self, jobs: Iterable[Job], size: int, context: Context) -> Shards:
        """`size` is the work that all the jobs are expected to take."""

        def task_of(job: Job) -> Task:
            return Task(context, job, self._requests.within(job.sources))

        waiting, is_worth_a_pool = _looked_into(iter(jobs), 2 * context.shard_size)
        if waiting is None:
            return
        self._store.replace(context.marker, b"")
        pool = partial(LocalPool, prepare=preload_modules) if is_worth_a_pool else None
        self._workers = self._workers or self._settings.where.start(self._stack, pool, {})
        if self._workers is None:
            if self._settings.owns_process:
                preload_modules()
            yield from run_here(waiting, task_of, self._store)
        else:
            shared = shared_out(waiting, size, self._workers.count, self._store)
            yield from Runner(self._workers, task_of, self._store).run(shared)


def _looked_into(jobs: Iterator[Job], enough: int) -> tuple[Iterator[Job] | None, bool]:
    """The jobs, or None if there is none; and whether their size is more than `enough`."""
    first: list[Job] = []
    for job in jobs:
        first.append(job)
        if sum(each.size for each in first) > enough:
            return itertools.chain(first, jobs), True
    return iter(first) if first else None, False
