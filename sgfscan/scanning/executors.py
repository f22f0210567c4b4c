"""Where tasks run: a pool of local workers, an executor that the caller owns, or a Dask cluster."""

import logging
import os
import signal
import sys
import threading
import time
import warnings
from collections import deque
from collections.abc import Callable, Generator, Iterable, Mapping
from concurrent import futures
from concurrent.futures import BrokenExecutor, Executor, Future, ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import dataclass
from typing import Any, TypeVar

from sgfscan.errors import InputError, ResumableError, ScanError
from sgfscan.games.limits import SCAN_ENVIRONMENT
from sgfscan.version import __version__

T = TypeVar("T")


class Workers:
    def __init__(self, executor: Executor, count: int) -> None:
        self._executor, self.count = executor, count

    def submit(self, function: Callable[[Any], T], argument: Any) -> "Future[T]":
        try:
            return self._executor.submit(function, argument)
        except BrokenExecutor as error:
            future: Future[T] = Future()
            future.set_exception(error)
            return future

    def wait(self, running: Iterable["Future[Any]"], seconds: float) -> None:
        """Until one of them ends, or the time is up."""
        futures.wait(running, seconds, futures.FIRST_COMPLETED)

    def has_died(self, ended: "Future[Any]") -> bool:
        return isinstance(ended.exception(), BrokenExecutor)

    def replace_dead(self) -> None:
        raise ScanError("a worker died and broke the executor; scan again with a new one to go on")

    def abandon(self, running: Iterable["Future[Any]"]) -> None:
        for future in running:
            future.cancel()

    def close(self) -> None:
        pass


class LocalPool(Workers):
    def __init__(self, count: int, prepare: Callable[[], object]) -> None:
        """Each worker calls `prepare` when it starts."""
        self.count, self._prepare = count, prepare
        self._executor = self._new_pool()

    def submit(self, function: Callable[[Any], T], argument: Any) -> "Future[T]":
        if not hasattr(signal, "pthread_sigmask"):
            return super().submit(function, argument)
        # Workers start here and inherit the mask, so Ctrl-C reaches only the scan itself.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
        try:
            return super().submit(function, argument)
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)

    def replace_dead(self) -> None:
        self.close()
        self._executor = self._new_pool()

    def abandon(self, running: Iterable["Future[Any]"]) -> None:
        """Closing kills the workers, and fails on futures that were cancelled first."""

    def close(self) -> None:
        self._executor.shutdown(kill_workers=True)  # type: ignore[call-arg]

    def _new_pool(self) -> Executor:
        # Unlike multiprocessing, loky needs neither fork nor a `__main__` guard in the caller.
        from loky import ProcessPoolExecutor

        pool: Executor = ProcessPoolExecutor(
            self.count,
            initializer=_start_worker,
            initargs=(os.getpid(), self._prepare),
            env={name: os.environ.get(name, value) for name, value in SCAN_ENVIRONMENT.items()},
        )
        return pool


def usable_cores() -> int:
    from loky import cpu_count

    return int(cpu_count())


def _start_worker(scan_pid: int, prepare: Callable[[], object]) -> None:
    def exit_with_the_scan() -> None:
        while os.getppid() == scan_pid:
            time.sleep(0.1)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # On Windows a launcher may stand between the scan and its workers.
    if os.name == "posix":
        threading.Thread(target=exit_with_the_scan, daemon=True).start()
    prepare()


# A Dask cluster, whose workers are first checked to be fit for the work.

CONNECT_SECONDS = 10
WORKER_SECONDS = 60
_SECONDS_BETWEEN_COUNTS = 5


class Cluster(Workers):
    def __init__(self, address: str) -> None:
        try:
            import distributed
        except ImportError:
            raise ScanError('--scheduler needs Dask: install sgfscan\'s extra "dask"') from None
        # Dask logs tracebacks of faults that reach the user as messages anyway.
        self._log = logging.getLogger("distributed")
        self._log_level = self._log.level
        self._log.setLevel(logging.CRITICAL)
        self._address = address
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                self._client = distributed.Client(
                    address, timeout=CONNECT_SECONDS, set_as_default=False
                )
        except (OSError, ValueError) as error:
            self._log.setLevel(self._log_level)
            raise ScanError(f"cannot reach the Dask scheduler at {address}: {error}") from None
        self._killed_worker = distributed.KilledWorker
        self._counted_at = 0.0
        super().__init__(self._client.get_executor(pure=False), count=1)

    def check_workers(self, places: Mapping[str, str]) -> None:
        """`places` are what the workers must see, each with its name for a message."""
        self._count_workers()
        self._check_pythons()
        faults = self._client.run(_inspector(), __version__, dict(places))
        for worker, fault in sorted(faults.items()):
            if fault:
                raise ScanError(f"the Dask worker at {worker} {fault}")

    def submit(self, function: Callable[[Any], T], argument: Any) -> "Future[T]":
        if self._client.status != "running":
            raise self._lost()
        return super().submit(function, argument)

    def wait(self, running: Iterable["Future[Any]"], seconds: float) -> None:
        super().wait(running, seconds)
        if time.monotonic() > self._counted_at + _SECONDS_BETWEEN_COUNTS:
            self._count_workers()

    def has_died(self, ended: "Future[Any]") -> bool:
        if ended.cancelled():
            raise self._lost()
        return isinstance(ended.exception(), self._killed_worker)

    def replace_dead(self) -> None:
        """Dask's nannies do that."""

    def close(self) -> None:
        self._client.close()
        self._log.setLevel(self._log_level)

    def _check_pythons(self) -> None:
        """Before any code is sent: a function pickled by one Python can crash another."""
        versions = self._client.get_versions()
        ours = f"{sys.version_info.major}.{sys.version_info.minor}"
        members = {f"the Dask worker at {w}": v for w, v in sorted(versions["workers"].items())}
        members[f"the Dask scheduler at {self._address}"] = versions["scheduler"]
        for member, found in members.items():
            theirs = ".".join(found["packages"]["python"].split(".")[:2])
            if theirs != ours:
                raise ScanError(
                    f"{member} runs Python {theirs}, and this is Python {ours}; Dask needs the "
                    "same on every machine"
                )

    def _count_workers(self) -> None:
        deadline = time.monotonic() + WORKER_SECONDS
        while True:
            try:
                threads: int = sum(self._client.nthreads().values())
            except (OSError, AttributeError, RuntimeError):
                raise self._lost() from None
            if threads:
                self.count, self._counted_at = threads, time.monotonic()
                return
            if time.monotonic() > deadline:
                raise ScanError(
                    f"the Dask scheduler at {self._address} has had no workers for "
                    f"{WORKER_SECONDS} s; start some with: dask worker {self._address}"
                )
            time.sleep(0.2)

    def _lost(self) -> ScanError:
        return ResumableError(f"lost the Dask scheduler at {self._address}")


def _inspector() -> Callable[..., Any]:
    # A local function is pickled by value, so it runs even where sgfscan is missing.
    def inspect(version: str, places: dict[str, str]) -> str | None:
        try:
            import sgfscan
        except ImportError:
            return f"lacks sgfscan; install version {version} there"
        if (theirs := getattr(sgfscan, "__version__", "unknown")) != version:
            return f"has sgfscan {theirs}, and this is {version}; install the same version on both"
        from sgfscan.sources.inputs import exists

        for place, what in places.items():
            try:
                cause = "" if exists(place) else "it must be shared, at the same path"
            except Exception as error:
                cause = str(error)
            if cause:
                return f"cannot see {what}: {cause}"
        return None

    return inspect


# Choosing among them.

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
            return
        running: deque[Future[R]] = deque()
        stack.callback(workers.abandon, running)
        for item in items:
            running.append(workers.submit(function, item))
            if len(running) > 2 * workers.count:
                yield _result(running.popleft(), workers)
        while running:
            yield _result(running.popleft(), workers)


def _result(future: "Future[R]", workers: Workers) -> R:
    while not future.done():
        workers.wait([future], 2)
    if workers.has_died(future):
        raise ScanError("a worker died; check its memory, and try again")
    return future.result()
