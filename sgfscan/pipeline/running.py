"""Run tasks with bounded work in flight, in order, and survive the death of workers."""

import json
from collections import deque
from collections.abc import Generator, Iterable
from concurrent.futures import Future
from dataclasses import replace

from sgfscan.errors import ScanError
from sgfscan.pipeline.executors import Workers
from sgfscan.pipeline.task import Outcome, RecordKey, Task
from sgfscan.storage.store import Store, staging_name

_MOST_UNEXPLAINED_DEATHS = 4

_Running = deque[tuple[Task, "Future[Outcome]"]]


def run_in_order(
    tasks: Iterable[Task], workers: Workers, store: Store
) -> Generator[tuple[Task, Outcome], None, None]:
    """Outcomes come in the tasks' order, so what is committed is always a prefix of the scan."""
    running: _Running = deque()
    try:
        for task in tasks:
            running.append((task, workers.submit(task)))
            while running and (len(running) >= workers.window or running[0][1].done()):
                yield _take_first(running, workers, store)
        while running:
            yield _take_first(running, workers, store)
    finally:
        workers.abandon(future for _, future in running)


def _take_first(running: _Running, workers: Workers, store: Store) -> tuple[Task, Outcome]:
    task, future = running.popleft()
    outcome = _outcome(future, workers)
    if outcome is None:
        # One death fails all that a pool has under way, so any of these may be the cause.
        outcomes = [_outcome(other, workers) for _, other in running]
        workers.replace_dead()
        outcome = _outcome(workers.submit(task), workers) or _find_the_killer(task, workers, store)
        for index, (other, _) in enumerate(list(running)):
            if outcomes[index] is None:
                running[index] = other, workers.submit(other)
    return task, outcome


def _outcome(future: "Future[Outcome]", workers: Workers) -> Outcome | None:
    """None if the worker died."""
    try:
        return workers.result(future)
    except Exception as error:
        if workers.is_death(error):
            return None
        raise


def _find_the_killer(task: Task, workers: Workers, store: Store) -> Outcome:
    """Run a task alone, record by record, skipping any at which a worker dies twice running."""
    suspect, unexplained = None, 0
    while unexplained < _MOST_UNEXPLAINED_DEATHS:
        workers.replace_dead()
        trail = staging_name()
        if outcome := _outcome(workers.submit(replace(task, trail=trail)), workers):
            return outcome
        died_at = _last_on_trail(store, trail)
        if died_at is not None and died_at == suspect and died_at not in task.deadly:
            task, unexplained = replace(task, deadly=task.deadly | {died_at}), 0
        else:
            suspect, unexplained = died_at, unexplained + 1
    raise ScanError(
        f"workers keep dying on the shard that starts at {task.work[0].file.source}, and not at "
        "any one record. Check the machine's memory, or lower -j, and run the same command to go on"
    )


def _last_on_trail(store: Store, trail: str) -> RecordKey | None:
    try:
        source, game = json.loads(store.read(trail))
    except FileNotFoundError:
        return None
    return source, game
