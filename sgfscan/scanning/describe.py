"""The manifest's account of a state: its tables and counts."""

from collections import Counter
from typing import Any

from sgfscan.games.options import Options
from sgfscan.reports import layout
from sgfscan.reports.manifest import Manifest
from sgfscan.reports.state import State
from sgfscan.scanning.next_state import table_names

_COUNTS = (
    "files", "games", "positions", "positions_with_atari", "empty_points", "irregular_games",
    "inarow_games", "inarow_positions", "go_records_overridden", "games_not_kept", "files_gone",
)  # fmt: skip


def describe(state: State, options: Options, of_scan: Counter[str], **fields: Any) -> Manifest:
    """`of_scan` has the counts that no shard has, and `fields` are those that no count tells."""
    counts = of_scan.copy()
    for shard in state.shards:
        counts.update(shard.counts)
        if not shard.keeps_games:
            counts["games_not_kept"] += shard.counts["games"]
    versions = Counter(shard.version for shard in state.shards)
    return Manifest(
        options=options.to_json(),
        tables={name: _measures(state, name) for name in table_names(options, state)},
        kept=_measures(state, layout.KEPT),
        counts={name: counts[name] for name in _COUNTS},
        problems=with_prefix(counts, "problem:"),
        left_out=with_prefix(counts, "left_out:"),
        passed_over=with_prefix(counts, "passed_over:"),
        shards=len(state.shards),
        shard_versions=dict(sorted(versions.items())),
        state=state,
        **fields,
    )


def with_prefix(counts: Counter[str], prefix: str) -> dict[str, int]:
    named = sorted(counts.items())
    return {name.removeprefix(prefix): n for name, n in named if name.startswith(prefix) and n}


def _measures(state: State, name: str) -> dict[str, int]:
    if joined := state.joined.get(name):
        return {"rows": joined.rows, "bytes": joined.size or 0}
    parts = state.parts(name)
    rows, size = sum(part.rows for part in parts), sum(part.size or 0 for part in parts)
    return {"rows": rows, "parts": len(parts), "bytes": size}
