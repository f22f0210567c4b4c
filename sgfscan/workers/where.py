"""Choosing where tasks run, and running a series of them in order."""

from collections import deque
from collections.abc import Callable, Generator, Iterable, Mapping
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import dataclass
from typing import TypeVar

from sgfscan.errors import InputError, ScanError
from sgfscan.workers.cluster import Cluster
from sgfscan.workers.pool import LocalPool, T, Workers, usable_cores

R = TypeVar("R")


@dataclass(frozen=True)
class Where:
    """Where work is to run: on a Dask cluster, on the caller's executor, or on local cores."""

    jobs: int | None = None
    executor: Executor | None = None
    scheduler: str | None = None

    def __post_init__(self) -> None:
        if self.jobs is not None and self.jobs < 1:
            raise InputError(f"--jobs: {self.jobs} is not a positive number")
        if self.executor and self.scheduler:
            raise InputError("give either an executor or a scheduler, not both")

    def start(
        self,
        stack: ExitStack,
        local: Callable[[int], Workers] | None,
        needed_places: Mapping[str, str],
    ) -> Workers | None:
        """The workers, which `stack` closes; or None if this process is to do the work.

        `local` makes a pool of so many. A cluster's workers must see the `needed_places`, each of
        which is given with its name in a message.
        """
        if self.scheduler:
            cluster = stack.enter_context(closing(Cluster(self.scheduler)))
            cluster.check_workers(needed_places)
            return cluster
        if self.executor:
            return Workers(self.executor, self.jobs or usable_cores())
        if local and (count := self.jobs or usable_cores()) > 1:
            return stack.enter_context(closing(local(count)))
        return None


def map_in_order(
    function: Callable[[T], R],
    items: Iterable[T],
    where: Where,
    needed_places: Mapping[str, str],
    prepare_process: Callable[[], object] | None = None,
) -> Generator[R, None, None]:
    """Only a few results wait at a time. Local workers are threads, which help only where the
    function releases the GIL; or processes, if they are given something to call at their start.
    """
    with ExitStack() as stack:

        def local(count: int) -> Workers:
            if prepare_process:
                return LocalPool(count, prepare_process)
            return Workers(stack.enter_context(ThreadPoolExecutor(count)), count)

        if (workers := where.start(stack, local, needed_places)) is None:
            yield from map(function, items)
        else:
            yield from in_order(function, items, workers)


def in_order(
    function: Callable[[T], R], items: Iterable[T], workers: Workers
) -> Generator[R, None, None]:
    """As `map_in_order`, on workers that have started."""
    running: deque[Future[R]] = deque()
    try:
        for item in items:
            running.append(workers.submit(function, item))
            if len(running) > 2 * workers.count:
                yield _result(running.popleft(), workers)
        while running:
            yield _result(running.popleft(), workers)
    finally:
        workers.abandon(running)


def _result(future: "Future[R]", workers: Workers) -> R:
    while not future.done():
        workers.wait([future], 2)
    if workers.has_died(future):
        raise ScanError("a worker died; check its memory, and try again")
    return future.result()
