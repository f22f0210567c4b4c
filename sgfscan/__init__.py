"""Scan archives of SGF game records into tables of groups, liberties and ataris."""

from importlib import import_module
from typing import TYPE_CHECKING

from sgfscan.errors import InputError, ReportError, ScanError, SgfscanError, SkippedRecordWarning
from sgfscan.liberties import check_liberties
from sgfscan.version import __version__

if TYPE_CHECKING:
    from sgfscan.explorer.server import explore
    from sgfscan.exports.batches import iter_batches
    from sgfscan.exports.collection import export
    from sgfscan.exports.page import report
    from sgfscan.exports.plane_files import write_planes
    from sgfscan.go.reading import Reading
    from sgfscan.go.stacks import liberty_counts
    from sgfscan.positions import Position, iter_positions, read_position
    from sgfscan.questions.query import query
    from sgfscan.questions.stats import distribution, stats
    from sgfscan.reports.report import read_table
    from sgfscan.scanning.scan import scan
    from sgfscan.search import find, puzzles

__all__ = [
    "InputError",
    "Position",
    "Reading",
    "ReportError",
    "ScanError",
    "SgfscanError",
    "SkippedRecordWarning",
    "__version__",
    "check_liberties",
    "distribution",
    "explore",
    "export",
    "find",
    "iter_batches",
    "iter_positions",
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

# Imported on first use, so that `--help` and `check` load neither pandas nor Numba.
_HOMES = {
    "Position": "positions",
    "Reading": "go.reading",
    "distribution": "questions.stats",
    "explore": "explorer.server",
    "export": "exports.collection",
    "find": "search",
    "iter_batches": "exports.batches",
    "iter_positions": "positions",
    "liberty_counts": "go.stacks",
    "puzzles": "search",
    "query": "questions.query",
    "read_position": "positions",
    "read_table": "reports.report",
    "report": "exports.page",
    "scan": "scanning.scan",
    "stats": "questions.stats",
    "write_planes": "exports.plane_files",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'sgfscan' has no attribute {name!r}")
        return getattr(import_module(f"sgfscan.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return __all__
