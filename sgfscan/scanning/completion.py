"""The last steps of a scan: the closing shard, the joined CSV files, and the manifest."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

from sgfscan.games.options import Options
from sgfscan.reports import layout
from sgfscan.reports.manifest import Manifest
from sgfscan.reports.shards import Receipt
from sgfscan.reports.store import Store
from sgfscan.scanning import destination
from sgfscan.scanning.commit import CLOSING_SHARD, Contents
from sgfscan.scanning.history import InputHistory
from sgfscan.scanning.ledger import Ledger, State
from sgfscan.scanning.requests import Requests
from sgfscan.tables.catalog import TABLES
from sgfscan.tables.problems import PROBLEMS, problem_columns

_COUNTS = (
    "files", "games", "positions", "positions_with_atari", "empty_points", "irregular_games",
    "inarow_games", "inarow_positions", "go_records_overridden", "games_not_kept",
)  # fmt: skip


def close_tables(store: Store, contents: Contents, options: Options, requests: Requests) -> int:
    """Commit the closing shard. Returns how many requests reached no game."""
    answered = contents.answered_requests()
    unanswered = [request for request in requests.all if request.number not in answered]
    empty = [t for t in options.tables if not contents.parts(t) and options.format == "parquet"]
    if unanswered or empty:
        from sgfscan.reports.parts import StagedParts

        with StagedParts(store, options.format) as parts:
            for table in empty:
                parts.add(table, TABLES[table].empty(), even_if_empty=True)
            if unanswered:
                columns = problem_columns(request.never_seen() for request in unanswered)
                parts.add("problems", PROBLEMS.from_columns(columns))
        contents.commit(Receipt(parts.paths, parts.written), CLOSING_SHARD)
    return len(unanswered)


def has_damaged_csv(store: Store, manifest: Manifest) -> bool:
    """Whether a joined file has another size than the scan left, or was written to since."""
    if manifest.options["format"] != "csv":
        return False
    found = store.details("")
    for name, table in manifest.tables.items():
        size, modified = found.get(layout.csv_path(name), (None, 0))
        if size != table["bytes"] or modified > found[layout.MANIFEST][1] + 10**9:
            return True
    return False


def join_tables(store: Store, contents: Contents, options: Options) -> None:
    """Write each table's CSV file, and remove what is left of tables that no longer have a row."""
    unfinished = Manifest(options=options.to_json())
    for name in options.allowed_tables:
        parts = contents.parts(name)
        if name not in options.tables and not parts:
            store.remove_if_empty(name)
            if destination.owns_csv(store, unfinished, name):
                store.remove(layout.csv_path(name))
        elif options.format == "csv":
            from sgfscan.reports.parts import join_csv

            join_csv(store, name, parts, options.excel)


def describe(store: Store, contents: Contents, options: Options, **fields: Any) -> Manifest:
    """`fields` are those that the contents cannot tell, and `files_gone`."""
    counts = contents.counts()
    versions = Counter(shard.record.version for shard in contents.shards.values())
    passed_over = fields.pop("passed_over") + Counter(with_prefix(counts, "passed_over:"))
    return Manifest(
        options=options.to_json(),
        tables={
            name: _measures(store, contents, options.format, name)
            for name in TABLES
            if name in options.tables or contents.parts(name)
        },
        kept=_measures(store, contents, options.format, layout.KEPT),
        counts={name: counts[name] for name in _COUNTS} | {"files_gone": fields.pop("files_gone")},
        problems=with_prefix(counts, "problem:"),
        left_out=with_prefix(counts, "left_out:"),
        passed_over=dict(sorted(passed_over.items())),
        shards=versions.total(),
        shard_versions=dict(sorted(versions.items())),
        **fields,
    )


def with_prefix(counts: Counter[str], prefix: str) -> dict[str, int]:
    named = sorted(counts.items())
    return {name.removeprefix(prefix): n for name, n in named if name.startswith(prefix) and n}


def _measures(store: Store, contents: Contents, format: str, name: str) -> dict[str, int]:
    parts = contents.parts(name).values()
    rows = sum(part.rows for part in parts)
    if not layout.is_parquet(name, format):
        return {"rows": rows, "bytes": store.size(layout.csv_path(name)) or 0}
    return {"rows": rows, "parts": len(parts), "bytes": sum(part.size or 0 for part in parts)}


# Saying why a scan cannot make a report whole, and what the user can do about it.


def lacking_rows(store: Store, contents: Contents, ledger: Ledger, *states: State) -> str | None:
    """What is wrong, if a shard lacks rows that neither kept games nor files can give."""
    for number, shard in contents.shards.items():
        lacking = [] if shard.keeps_games or number == CLOSING_SHARD else contents.lacking(number)
        if lacking and (source := ledger.first_in(*states, shard=number)):
            part = contents.damaged.get(number, {}).get(lacking[0])
            fault = f"{store.name}/{part} is lost or damaged, and " if part else ""
            return (
                f"{fault}the {lacking[0]} table cannot be made for {source}: the report does "
                "not keep its games, and it cannot be read now. Bring it back and scan "
                "again, or drop it with --prune"
            )
    return None


def why_unfinished(
    store: Store,
    contents: Contents,
    ledger: Ledger,
    history: InputHistory,
    failures: Mapping[str, str],
) -> str | None:
    if shortfall := lacking_rows(store, contents, ledger, *State):
        return shortfall
    for parts in contents.damaged.values():
        return f"{store.name}/{min(parts.values())} is damaged. Scan again to mend it"
    stopped_in = (
        ledger.first_in(State.GONE_HALF_READ) if ledger.files[State.GONE_HALF_READ] else None
    )
    resumed = (source for source in failures if ledger.is_resumed(source))
    if name := stopped_in or next(resumed, None) or next(iter(history.unfinished()), None):
        return (
            f"an earlier scan stopped in {name}, which cannot be read now. Bring it back and "
            "scan again, or drop it with --prune"
        )
    return None


def unread(failures: Mapping[str, str]) -> str | None:
    if not failures:
        return None
    (source, cause), *others = failures.items()
    more = f" and {len(others):,} more" if others else ""
    return (
        f"{source}{more} could not be read: {cause}. Any rows from an "
        "earlier scan were kept, and the next scan tries again"
    )
