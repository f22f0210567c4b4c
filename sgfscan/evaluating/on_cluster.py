"""Evaluating on Dask. Each worker keeps one engine from task to task."""

import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice

from sgfscan.errors import ScanError
from sgfscan.evaluating.katago import Engine
from sgfscan.evaluating.queries import Query, Results
from sgfscan.evaluating.settings import EngineSettings
from sgfscan.workers.cluster import Cluster
from sgfscan.workers.where import in_order

_PIECE_POSITIONS = 8
# Tasks grow until one takes this long. Longer ones would lose more to a kill.
_TASK_SECONDS = 2
# An engine closes after this long without a task, in case the client was killed.
_IDLE_SECONDS = 10


def analyse_on_cluster(
    cluster: Cluster, settings: EngineSettings, queries: Iterable[Query]
) -> Iterator[Results]:
    pieces = (piece for query in queries for piece in query.pieces(_PIECE_POSITIONS))
    task_size = 1

    def tasks() -> Iterator[tuple[EngineSettings, list[Query]]]:
        while some := list(islice(pieces, task_size)):
            yield settings, some

    try:
        for results, size, seconds in in_order(_run_task, tasks(), cluster):
            if seconds < _TASK_SECONDS:
                task_size = max(task_size, 2 * size)
            yield from results
    finally:
        with suppress(ScanError):
            cluster.run_everywhere(_close_engine, settings)


class _SharedEngine:
    """The engine of this process, which its tasks use in turn."""

    def __init__(self) -> None:
        self._turn = threading.Lock()
        self._engine: Engine | None = None
        self._idle_timer: threading.Timer | None = None

    def analyse(
        self, settings: EngineSettings, queries: list[Query]
    ) -> tuple[list[Results], float]:
        """The results, and the seconds that they took."""
        with self._turn:
            if self._idle_timer:
                self._idle_timer.cancel()
            if self._engine and self._engine.settings != settings:
                self.close(self._engine.settings)
            engine = self._engine = self._engine or Engine(settings)
            start = time.monotonic()
            try:
                found = [results for results in engine.analyse(queries) if any(results)]
            except BaseException:
                self.close(settings)
                raise
            self._idle_timer = threading.Timer(_IDLE_SECONDS, self._close_if_idle, [settings])
            self._idle_timer.daemon = True
            self._idle_timer.start()
            return found, time.monotonic() - start

    def _close_if_idle(self, settings: EngineSettings) -> None:
        if self._turn.acquire(blocking=False):
            try:
                self.close(settings)
            finally:
                self._turn.release()

    def close(self, settings: EngineSettings) -> None:
        """It does not wait for a running task, which then fails. Another run's engine stays."""
        if (engine := self._engine) and engine.settings == settings:
            self._engine = None
            engine.close()


_shared = _SharedEngine()


def _run_task(task: tuple[EngineSettings, list[Query]]) -> tuple[list[Results], int, float]:
    results, seconds = _shared.analyse(*task)
    return results, len(task[1]), seconds


def _close_engine(settings: EngineSettings) -> None:
    _shared.close(settings)
