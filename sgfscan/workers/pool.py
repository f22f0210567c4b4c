"""Workers behind an executor: the caller's own, or a pool of local processes."""

import os
import signal
import threading
import time
from collections.abc import Callable, Iterable
from concurrent import futures
from concurrent.futures import BrokenExecutor, Executor, Future
from typing import Any, TypeVar

from sgfscan.errors import ScanError
from sgfscan.games.limits import SCAN_ENVIRONMENT

T = TypeVar("T")


class Workers:
    """An executor and the number of its workers. As it is, it is the caller's, who closes it."""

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
    """Owns worker processes on this machine, which it replaces when one dies."""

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
