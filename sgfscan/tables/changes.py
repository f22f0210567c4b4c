"""`changes`: one row for each game that a scan added or withdrew. No shard has these rows."""

import pyarrow as pa

from sgfscan.tables.columns import INT, KEY, TEXT, schema

CHANGES = "changes"
CHANGES_SCHEMA = schema((INT, "run"), (TEXT, "change"), *KEY)
ADDED, WITHDRAWN = "added", "withdrawn"


def change_rows(run: int, change: str, games: pa.Table) -> pa.Table:
    """`games` has the columns `source` and `game`."""
    same = (pa.repeat(value, len(games)) for value in (run, change))
    return pa.Table.from_arrays([*same, games["source"], games["game"]], schema=CHANGES_SCHEMA)
