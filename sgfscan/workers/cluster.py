"""A Dask cluster, whose workers are first checked to be fit for the work."""

import logging
import sys
import time
import warnings
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import Future
from typing import Any

from sgfscan.errors import ResumableError, ScanError
from sgfscan.version import __version__
from sgfscan.workers.pool import T, Workers

CONNECT_SECONDS = 10
WORKER_SECONDS = 60
_SECONDS_BETWEEN_COUNTS = 5


class Cluster(Workers):
    """Owns a Dask client. Its executor runs the tasks, and this turns its faults into messages."""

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

    def run_everywhere(self, function: Callable[[Any], None], argument: Any) -> None:
        """Call it on every worker, beside any running tasks."""
        try:
            self._client.run(function, argument)
        except (OSError, AttributeError, RuntimeError):
            raise self._lost() from None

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
        try:
            self._client.wait_for_workers(1, timeout=WORKER_SECONDS)
            threads: int = sum(self._client.nthreads().values())
        except TimeoutError:
            raise ScanError(
                f"the Dask scheduler at {self._address} has had no workers for "
                f"{WORKER_SECONDS} s; start some with: dask worker {self._address}"
            ) from None
        except (OSError, AttributeError, RuntimeError):
            raise self._lost() from None
        self.count, self._counted_at = max(threads, 1), time.monotonic()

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
