"""What a scan is asked to do, and how it is to run."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from sgfscan.games.options import Options
from sgfscan.questions.filters import Filters
from sgfscan.scanning.requests import Requests
from sgfscan.workers.where import Where


class Progress(NamedTuple):
    """How far a scan has come."""

    games: int
    # Of the files to read; a large file counts when it is finished.
    bytes_done: int
    bytes_total: int


@dataclass(frozen=True)
class Settings:
    """How a scan runs. None of this changes a row."""

    where: Where
    overwrite: bool = False
    prune: bool = False
    on_progress: Callable[[Progress], None] | None = None
    announce_compiling: bool = False
    # True on the command line, where no caller shares the process.
    owns_process: bool = False


class Order(NamedTuple):
    """What decides a report's rows, beside its inputs."""

    options: Options
    filters: Filters
    requests: Requests
