"""The progress bar of long commands."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

# Takes a description, how much is done, and how much there is in all.
Show = Callable[[str, int, int], None]


@contextmanager
def progress_bar(
    hidden: bool, first_step: str = "Listing files", shows_time_left: bool = False
) -> Iterator[Show | None]:
    """None if no bar is shown."""
    if hidden or not sys.stderr.isatty():
        yield None
        return
    import rich.console
    import rich.progress

    time_left = rich.progress.TimeRemainingColumn(), rich.progress.TextColumn("left")
    bar = rich.progress.Progress(
        rich.progress.TextColumn("{task.description}"),
        rich.progress.BarColumn(),
        rich.progress.TaskProgressColumn(),
        rich.progress.TimeElapsedColumn(),
        *(time_left if shows_time_left else ()),
        console=rich.console.Console(stderr=True),
        transient=True,
        redirect_stdout=False,
        redirect_stderr=False,
        refresh_per_second=4,
        speed_estimate_period=600,
    )
    task = bar.add_task(first_step, total=None)

    def show(description: str, done: int, total: int) -> None:
        # Inside one large file the share done is unknown, and the bar pulses.
        bar.update(task, description=description, total=total if done else None, completed=done)

    with bar:
        yield show
