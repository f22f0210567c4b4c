"""Whether a shard's table is stale, from a hash of what built it."""

import hashlib

from sgfscan.games.options import Options
from sgfscan.reports import layout
from sgfscan.reports.manifest import FORMAT_VERSION
from sgfscan.reports.state import Shard
from sgfscan.version import READERS_VERSION

# The options that decide which games are kept and how, and those that decide a table's rows.
_OF_READING = (
    "encoding",
    "rules",
    "cells",
    "channels",
    "field",
    "variations",
    "annotations",
    "professional",
    "filters",
)
_OF_TABLES = ("format", "at", "stones", "requests", "solve", "budget")

# By table, and for the kept games.
Recipes = dict[str, str]


def recipes_for(options: Options) -> Recipes:
    """What a shard that is made now records."""
    written = options.to_json()

    def hashed(version: int, names: tuple[str, ...]) -> str:
        facts = version, [written[name] for name in names]
        return hashlib.sha256(ascii(facts).encode()).hexdigest()[:12]

    of_tables = dict.fromkeys(sorted(options.allowed_tables), hashed(FORMAT_VERSION, _OF_TABLES))
    return of_tables | {layout.KEPT: hashed(READERS_VERSION, _OF_READING)}


def is_stale(shard: Shard, table: str, wanted: Recipes) -> bool:
    """Stale kept games are read again from their files, and a stale table is rebuilt from them.

    A table that the shard lacks, or whose part is damaged, has no recipe and so is stale too.
    """
    return shard.recipes.get(table) != wanted[table]


def stale_tables(shard: Shard, wanted: Recipes) -> list[str]:
    """Not counting the kept games."""
    return [table for table in wanted if table != layout.KEPT and is_stale(shard, table, wanted)]
