"""Working out which games a scan adds and withdraws, by comparing the shards that come and go."""

import hashlib
import marshal
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing

import pyarrow as pa

from sgfscan.reports import layout
from sgfscan.reports.state import Part, Shard
from sgfscan.reports.store import Store
from sgfscan.scanning.rewriting import part_rows
from sgfscan.tables.changes import ADDED, WITHDRAWN, change_rows

_KEY = ["source", "game"]
# The kept games and the `games` table both have these. Only the kept games have the rest.
_OUTLINE = ["signature", "properties"]
_DETAIL = ["game_type", "steps", "branches", "annotations"]
_ROWS_AT_A_TIME = 50_000


def changes_between(
    store: Store, before: list[Shard], after: list[Shard], run: int
) -> Iterator[pa.Table]:
    """The rows of `changes`, withdrawals first. A game that was only read again has none."""
    staying = {_games_part(shard) for shard in before} & {_games_part(shard) for shard in after}
    leaving, entering = (
        [shard for shard in shards if _games_part(shard) not in staying]
        for shards in (before, after)
    )
    if not leaving:
        yield from (change_rows(run, ADDED, keys) for keys in _games(store, entering, []))
        return
    # In a temporary database, since `--overwrite` may compare millions of games.
    with closing(sqlite3.connect("")) as database:
        for table, shards in (("old", leaving), ("new", entering)):
            database.execute(f"CREATE TABLE {table} (source, game, outline, detail)")
            database.executemany(f"INSERT INTO {table} VALUES (?, ?, ?, ?)", _hashed(store, shards))
            database.execute(f"CREATE INDEX {table}_keys ON {table} (source, game)")
        for change, one, other in ((WITHDRAWN, "old", "new"), (ADDED, "new", "old")):
            found = database.execute(
                f"""SELECT source, game FROM {one} AS one WHERE NOT EXISTS (
                    SELECT 1 FROM {other} WHERE source = one.source AND game = one.game
                    AND outline = one.outline AND coalesce(detail = one.detail, true)
                ) ORDER BY rowid"""
            )
            while some := found.fetchmany(_ROWS_AT_A_TIME):
                yield change_rows(run, change, pa.table(list(zip(*some, strict=True)), _KEY))


def _games_part(shard: Shard) -> tuple[str, Part] | None:
    """The table and the part that tell best which games a shard has."""
    tables = (table for table in (layout.KEPT, "games") if table in shard.parts)
    return next(((table, shard.parts[table]) for table in tables), None)


def _games(store: Store, shards: Iterable[Shard], columns: list[str]) -> Iterator[pa.Table]:
    for table, part in filter(None, map(_games_part, shards)):
        wanted = [name for name in columns if table == layout.KEPT or name in _OUTLINE]
        for rows in part_rows(
            store, part, table, list(dict.fromkeys([*_KEY, "game_type", *wanted]))
        ):
            # The kept games also have a row for each record that was skipped.
            yield rows.filter(rows["game_type"].is_valid())


def _hashed(store: Store, shards: list[Shard]) -> Iterator[tuple[object, ...]]:
    def hashes(rows: pa.Table, names: list[str]) -> list[bytes | None]:
        if not set(names) <= set(rows.column_names):
            return [None] * len(rows)
        values = zip(*(rows[name].to_pylist() for name in names), strict=True)
        # Later versions of `marshal` may write equal values differently.
        return [hashlib.blake2b(marshal.dumps(row, 2), digest_size=12).digest() for row in values]

    for rows in _games(store, shards, _OUTLINE + _DETAIL):
        keys = (rows[name].to_pylist() for name in _KEY)
        yield from zip(*keys, hashes(rows, _OUTLINE), hashes(rows, _DETAIL), strict=True)
