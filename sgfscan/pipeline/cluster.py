"""Running shards on a Dask cluster, after checking that each worker is fit for them."""

import logging
import time
import warnings
from collections.abc import Callable
from concurrent.futures import CancelledError, Future
from typing import Any

from sgfscan.errors import ScanError
from sgfscan.pipeline.executors import GivenExecutor
from sgfscan.pipeline.task import Outcome, Task
from sgfscan.version import __version__

CONNECT_SECONDS = 10
WORKER_SECONDS = 60


class Cluster(GivenExecutor):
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
        super().__init__(self._client.get_executor(pure=False), workers=1)

    def check_workers(self, report_place: str, marker: str, inputs: list[str]) -> None:
        """`marker` is a file just written in the report; `inputs` are what workers will open."""
        threads = self._wait_for_workers()
        self.window = 2 * threads + 1
        faults = self._client.run(_inspector(), __version__, report_place, marker, inputs)
        for worker, fault in sorted(faults.items()):
            if fault:
                raise ScanError(f"the Dask worker at {worker} {fault}")

    def result(self, future: "Future[Outcome]") -> Outcome:
        try:
            while True:
                try:
                    return future.result(timeout=2)
                except TimeoutError:
                    if future.done():
                        return future.result()
                    self.window = 2 * self._wait_for_workers() + 1
        except CancelledError:
            raise self._lost() from None

    def submit(self, task: Task) -> "Future[Outcome]":
        if self._client.status != "running":
            raise self._lost()
        return super().submit(task)

    def is_death(self, error: BaseException) -> bool:
        return isinstance(error, self._killed_worker)

    def replace_dead(self) -> None:
        """Dask's nannies do that."""

    def close(self) -> None:
        self._client.close()
        self._log.setLevel(self._log_level)

    def _wait_for_workers(self) -> int:
        deadline = time.monotonic() + WORKER_SECONDS
        while True:
            try:
                threads: int = sum(self._client.nthreads().values())
            except (OSError, AttributeError, RuntimeError):
                raise self._lost() from None
            if threads:
                return threads
            if time.monotonic() > deadline:
                raise ScanError(
                    f"the Dask scheduler at {self._address} has had no workers for "
                    f"{WORKER_SECONDS} s; start some with: dask worker {self._address}"
                )
            time.sleep(0.2)

    def _lost(self) -> ScanError:
        return ScanError(
            f"lost the Dask scheduler at {self._address}; run the same command to go on"
        )


def _inspector() -> Callable[..., Any]:
    # A local function is pickled by value, so it runs even where sgfscan is missing.
    def inspect(version: str, report_place: str, marker: str, inputs: list[str]) -> str | None:
        try:
            import sgfscan
        except ImportError:
            return f"lacks sgfscan; install version {version} there"
        if (theirs := getattr(sgfscan, "__version__", "unknown")) != version:
            return f"has sgfscan {theirs}, and this is {version}; install the same version on both"
        from sgfscan.sources.inputs import exists

        for what, place in [
            ("OUT", f"{report_place}/{marker}"),
            *(("the input", p) for p in inputs),
        ]:
            try:
                cause = "" if exists(place) else "it must be shared, at the same path"
            except Exception as error:
                cause = str(error)
            if cause:
                return f"cannot see {what} ({place.removesuffix('/' + marker)}): {cause}"
        return None

    return inspect
