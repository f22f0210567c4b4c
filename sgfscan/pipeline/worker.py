"""The entry points of a task. They load Numba only when called, which the scan's own process
need never do."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib import import_module

from sgfscan.pipeline.task import Task


def run_task(task: Task) -> str | None:
    """The one function that every executor runs. Returns a fault that cut its reading short."""
    fault = None
    for fault in task_steps(task):  # noqa: B007 (the last one counts)
        pass
    return fault


def task_steps(task: Task) -> Iterator[str | None]:
    """Stage the task's shards, pausing after each."""
    with collector_paused():
        from sgfscan.pipeline.shards import stage_shards

    steps = stage_shards(task)
    while True:
        with collector_paused():
            try:
                fault = next(steps)
            except StopIteration:
                return
        yield fault


@cache
def load_for_good() -> None:
    """Import the heavy modules, and spare the collector from ever going over their objects."""
    with collector_paused():
        import_module("sgfscan.pipeline.shards")
        import_module("pandas")
        gc.freeze()


@contextmanager
def collector_paused() -> Iterator[None]:
    """Listing and parsing make millions of containers and no cycles, so collecting is waste."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
