"""`manifest.json`: whether a report is whole, how it was made, and what it holds."""

import json
from dataclasses import asdict, dataclass, field, fields
from typing import Any

from sgfscan.errors import ReportError
from sgfscan.reports.layout import MANIFEST
from sgfscan.reports.store import Store
from sgfscan.version import __version__

FORMAT_VERSION = 3
# SQL on `games` for those whose rows an earlier format wrote.
BEFORE_FORMAT_2 = "format IS NULL"
BEFORE_FORMAT_3 = """if(game_type = 'go', irregular_moves IS NULL,
    move_count >= 71 AND dyer_signature IS NULL)"""


@dataclass
class Manifest:
    """The content of `manifest.json`."""

    tool: str = "sgfscan"
    format_version: int = FORMAT_VERSION
    sgfscan_version: str = __version__
    finished: bool = False
    options: dict[str, Any] = field(default_factory=dict)
    # Each has a name, a path, a pattern, and whether it was read to its end.
    inputs: list[dict[str, Any]] = field(default_factory=list)
    # By name: rows, bytes and, for Parquet, parts.
    tables: dict[str, dict[str, int]] = field(default_factory=dict)
    # The same for the kept games.
    kept: dict[str, int] = field(default_factory=dict)
    counts: dict[str, int] = field(default_factory=dict)
    problems: dict[str, int] = field(default_factory=dict)
    # Games by the filter of the scan that left them out.
    left_out: dict[str, int] = field(default_factory=dict)
    passed_over: dict[str, int] = field(default_factory=dict)
    shards: int = 0
    # How many shards each version of sgfscan made.
    shard_versions: dict[str, int] = field(default_factory=dict)

    @property
    def keeps_games(self) -> bool:
        """Whether the format stores the games themselves, as all but the first do."""
        return self.format_version > 1

    def write(self, store: Store) -> None:
        store.replace(MANIFEST, json.dumps(asdict(self), indent=2).encode() + b"\n")


def read_manifest(store: Store) -> Manifest | None:
    """None if there is none. Raises `ReportError` if the file is not sgfscan's."""
    try:
        written = json.loads(store.read(MANIFEST))
    except (FileNotFoundError, NotADirectoryError):
        return None
    except ValueError:
        written = None
    if not isinstance(written, dict) or written.get("tool") != "sgfscan":
        raise ReportError(f"{store.name}/{MANIFEST} is damaged, or was not written by sgfscan")
    return Manifest(**{f.name: written[f.name] for f in fields(Manifest) if f.name in written})
