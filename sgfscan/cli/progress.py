"""The progress bar of long commands."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

# Takes a description, the bytes that are done, and all the bytes.
Show = Callable[[str, int, int], None]


@contextmanager
def progress_bar(hidden: bool) -> Iterator[Show | None]:
    """None if no bar is shown."""
    if hidden or not sys.stderr.isatty():
        yield None
        return
    import rich.console
    import rich.progress

    bar = rich.progress.Progress(
        rich.progress.TextColumn("{task.description}"),
        rich.progress.BarColumn(),
        rich.progress.TaskProgressColumn(),
        rich.progress.TimeElapsedColumn(),
        console=rich.console.Console(stderr=True),
        transient=True,
        redirect_stdout=False,
        redirect_stderr=False,
        refresh_per_second=4,
    )
    task = bar.add_task("Listing files", total=None)

    def show(description: str, done: int, total: int) -> None:
        # Inside one large file the share done is unknown, and the bar pulses.
        bar.update(task, description=description, total=total if done else None, completed=done)

    with bar:
        yield show
