"""Which tables a scan writes."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

from sgfscan.errors import InputError
from sgfscan.games.options import ALL_ANNOTATIONS, Options
from sgfscan.tables.catalog import SCHEMAS, TABLES
from sgfscan.tables.columns import Written


def choose_tables(options: Options, named: str | Iterable[str] | None) -> Options:
    """The options with the tables of `--tables`, and those that the other options call for."""
    wanted = _written(Written.ALWAYS)
    wanted |= _written(Written.BY_DEFAULT) if named is None else _checked(named)
    asks_for_stones = bool(options.stones or options.every_stone or options.requests)
    # Naming the table without naming a stone can only mean every stone.
    every_stone = options.every_stone or ("stones" in wanted and not asks_for_stones)
    if asks_for_stones:
        wanted.add("stones")
    if options.solve:
        wanted.add("threats")
    if options.annotations or "annotations" in wanted:
        wanted.add("annotations")
        options = replace(options, annotations=options.annotations or ALL_ANNOTATIONS)
    # A stored board that selects a stone is answered whatever was named.
    if_needed = _written(Written.IF_NEEDED) if named is None else {"stones"}
    return with_tables(replace(options, every_stone=every_stone), wanted, if_needed)


def with_tables(options: Options, tables: Iterable[str], if_needed: Iterable[str]) -> Options:
    """The options with these tables too."""
    tables = {*options.tables, *tables}
    if_needed = {*options.tables_if_needed, *if_needed} - tables
    return replace(
        options,
        tables=tuple(name for name in TABLES if name in tables),
        tables_if_needed=tuple(name for name in TABLES if name in if_needed),
    )


def _written(when: Written) -> set[str]:
    return {name for name, table in TABLES.items() if table.written is when}


def _checked(named: str | Iterable[str]) -> set[str]:
    text = named if isinstance(named, str) else ",".join(named)
    names = text.replace(",", " ").lower().split()
    for name in names:
        if name not in SCHEMAS:
            raise InputError(
                f"--tables: there is no table {name!r}; choose from {', '.join(SCHEMAS)}"
            )
    return set(names)
