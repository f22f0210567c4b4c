"""`manifest.json`: how a report was made, and what it holds. Replacing it commits a scan."""

import json
from dataclasses import dataclass, field, fields
from typing import Any

from sgfscan.errors import ReportError
from sgfscan.reports.layout import MANIFEST
from sgfscan.reports.state import State
from sgfscan.reports.store import Store
from sgfscan.version import __version__

FORMAT_VERSION = 4


@dataclass
class Manifest:
    """The content of `manifest.json`."""

    tool: str = "sgfscan"
    format_version: int = FORMAT_VERSION
    sgfscan_version: str = __version__
    # Whether `state` lists a whole report. The file says so only once the folders match it too.
    finished: bool = False
    # Whether some of its parts may still be in the staging folder.
    publishing: bool = False
    # Counts the scans that added or withdrew games.
    run: int = 0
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
    state: State = field(default_factory=State)

    def write(self, store: Store) -> None:
        public = vars(self) | {"finished": self.finished and not self.publishing}
        del public["state"]
        state = json.dumps(self.state.to_json(), separators=(",", ":"))
        # The state is long and is not for people, so it gets one line, the last.
        text = json.dumps(public, indent=2).removesuffix("\n}") + f',\n  "state": {state}\n}}\n'
        store.replace(MANIFEST, text.encode())


def read_manifest(store: Store) -> Manifest | None:
    """None if there is none. Raises `ReportError` if the file is not sgfscan's."""
    try:
        written = json.loads(store.read(MANIFEST))
        if written["tool"] != "sgfscan":
            raise ValueError
        state = written.pop("state", None)
        manifest = Manifest(
            **{f.name: written[f.name] for f in fields(Manifest) if f.name in written}
        )
        if manifest.format_version == FORMAT_VERSION:
            manifest.state = State.from_json(state)
    except (FileNotFoundError, NotADirectoryError):
        return None
    except (ValueError, TypeError, KeyError):
        message = f"{store.name}/{MANIFEST} is damaged, or was not written by sgfscan"
        raise ReportError(message) from None
    manifest.finished |= manifest.publishing
    return manifest
