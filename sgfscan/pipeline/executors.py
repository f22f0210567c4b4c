"""Where shards run: this process, a pool of local workers, or an executor that the caller owns."""

import os
import signal
import threading
import time
from collections.abc import Iterable
from concurrent.futures import BrokenExecutor, Executor, Future

from sgfscan.errors import ScanError
from sgfscan.pipeline.task import Outcome, Task, load_for_good, run_task


class Workers:
    """Runs each task in this process, when it is submitted."""

    # How many shards may be under way or waiting to be committed.
    window = 1

    def __init__(self, owns_process: bool) -> None:
        self._owns_process = owns_process

    def submit(self, task: Task) -> "Future[Outcome]":
        if self._owns_process:
            load_for_good()
        future: Future[Outcome] = Future()
        future.set_result(run_task(task))
        return future

    def result(self, future: "Future[Outcome]") -> Outcome:
        return future.result()

    def is_death(self, error: BaseException) -> bool:
        return isinstance(error, BrokenExecutor)

    def replace_dead(self) -> None:
        pass

    def abandon(self, futures: Iterable["Future[Outcome]"]) -> None:
        for future in futures:
            future.cancel()

    def close(self) -> None:
        pass


class GivenExecutor(Workers):
    def __init__(self, executor: Executor, workers: int) -> None:
        self._executor = executor
        self.window = 2 * workers + 1

    def submit(self, task: Task) -> "Future[Outcome]":
        try:
            return self._executor.submit(run_task, task)
        except BrokenExecutor as error:
            future: Future[Outcome] = Future()
            future.set_exception(error)
            return future

    def replace_dead(self) -> None:
        raise ScanError("a worker died and broke the executor; scan again with a new one to go on")


class LocalPool(GivenExecutor):
    def __init__(self, workers: int) -> None:
        self._workers = workers
        super().__init__(self._new_pool(), workers)

    def submit(self, task: Task) -> "Future[Outcome]":
        if not hasattr(signal, "pthread_sigmask"):
            return super().submit(task)
        # Workers start here and inherit the mask, so Ctrl-C reaches only the scan itself.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
        try:
            return super().submit(task)
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)

    def replace_dead(self) -> None:
        self.close()
        self._executor = self._new_pool()

    def abandon(self, futures: Iterable["Future[Outcome]"]) -> None:
        """Closing kills the workers, and fails on futures that were cancelled first."""

    def close(self) -> None:
        self._executor.shutdown(kill_workers=True)  # type: ignore[call-arg]

    def _new_pool(self) -> Executor:
        # Unlike multiprocessing, loky needs neither fork nor a `__main__` guard in the caller.
        from loky import ProcessPoolExecutor

        pool: Executor = ProcessPoolExecutor(
            self._workers,
            initializer=_start_worker,
            initargs=(os.getpid(),),
            env={"OPENBLAS_NUM_THREADS": "1"},
        )
        return pool


def usable_cores() -> int:
    from loky import cpu_count

    return int(cpu_count())


def _start_worker(scan_pid: int) -> None:
    def exit_with_the_scan() -> None:
        while os.getppid() == scan_pid:
            time.sleep(0.1)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # On Windows a launcher may stand between the scan and its workers.
    if os.name == "posix":
        threading.Thread(target=exit_with_the_scan, daemon=True).start()
    load_for_good()
