"""Scan archives of SGF game records into tables of groups, liberties and ataris."""

from importlib import import_module
from typing import TYPE_CHECKING

from sgfscan.errors import InputError, ReportError, ScanError, SgfscanError, SkippedRecordWarning
from sgfscan.liberties import check_liberties
from sgfscan.version import __version__

if TYPE_CHECKING:
    from sgfscan.api.check import check
    from sgfscan.api.page import report
    from sgfscan.api.position import Position
    from sgfscan.api.questions import distribution, iter_query, query, stats
    from sgfscan.api.read_positions import iter_positions, read_position
    from sgfscan.api.read_table import read_table
    from sgfscan.api.scan import scan
    from sgfscan.api.search import find, puzzles
    from sgfscan.evaluating.run import evaluate
    from sgfscan.explorer.server import explore
    from sgfscan.exports.collection import export
    from sgfscan.go.reading import Reading
    from sgfscan.go.stacks import liberty_counts
    from sgfscan.training.batches import iter_batches
    from sgfscan.training.plane_files import write_planes

__all__ = [
    "InputError",
    "Position",
    "Reading",
    "ReportError",
    "ScanError",
    "SgfscanError",
    "SkippedRecordWarning",
    "__version__",
    "check",
    "check_liberties",
    "distribution",
    "evaluate",
    "explore",
    "export",
    "find",
    "iter_batches",
    "iter_positions",
    "iter_query",
    "liberty_counts",
    "puzzles",
    "query",
    "read_position",
    "read_table",
    "report",
    "scan",
    "stats",
    "write_planes",
]

# Imported on first use, so that `--help` and a JSON request load neither pandas nor Numba.
_HOMES = {
    "Position": "api.position",
    "Reading": "go.reading",
    "check": "api.check",
    "distribution": "api.questions",
    "evaluate": "evaluating.run",
    "explore": "explorer.server",
    "export": "exports.collection",
    "find": "api.search",
    "iter_batches": "training.batches",
    "iter_positions": "api.read_positions",
    "iter_query": "api.questions",
    "liberty_counts": "go.stacks",
    "puzzles": "api.search",
    "query": "api.questions",
    "read_position": "api.read_positions",
    "read_table": "api.read_table",
    "report": "api.page",
    "scan": "api.scan",
    "stats": "api.questions",
    "write_planes": "training.plane_files",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'sgfscan' has no attribute {name!r}")
        return getattr(import_module(f"sgfscan.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return __all__
