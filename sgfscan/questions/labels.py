"""The table `labels`, which numbers the rows of an answer, and the row that others are held to."""

import os
import re
from collections.abc import Sequence
from typing import NamedTuple

from sgfscan.errors import InputError
from sgfscan.questions.corpus import Corpus
from sgfscan.questions.filters import storable
from sgfscan.questions.keys import Key


class Against(NamedTuple):
    """Each row is compared with the one that has this value of the key, and the same other keys."""

    key: Key
    value: object


def key_columns(keys: Sequence[Key]) -> str:
    """The start of a SELECT list that gives each key its value."""
    return "".join(f"{key.sql} AS key_{number}, " for number, key in enumerate(keys))


def key_names(keys: Sequence[Key]) -> list[str]:
    return [f"key_{number}" for number in range(len(keys))]


def create(corpus: Corpus, name: str, sql: str, **values: object) -> None:
    """Keep the rows of `sql`, which may name the filters' parameters and `$reports`, as a table."""
    values |= corpus.filters.parameters()
    values["reports"] = [storable(report.name) for report in corpus.reports]
    unquoted = re.sub(r"'[^']*'", "", sql)
    used = {key: value for key, value in values.items() if f"${key}" in unquoted}
    # The only SQL here that can hold a mistake is a key of the user's.
    corpus.database.execute(f"CREATE OR REPLACE TABLE {name} AS {sql}", used, "--by")


def create_labels(corpus: Corpus, keys: Sequence[Key], table: str, games: str = "count(*)") -> None:
    """A row for each value of the keys in `table`, numbered from 1 in their order by `row_id`.

    `row_size` counts that table's rows. Unknown values come last.
    """
    names = key_names(keys)
    orders = [key.order.format(key=name) for key, name in zip(keys, names, strict=True)]
    order = f"ORDER BY {', '.join(orders + names)}" if keys else ""
    selected = ", ".join([*names, f"{games} AS games", "count(*) AS row_size"])
    create(
        corpus,
        "labels",
        f"""SELECT row_number() OVER ({order}) AS row_id, *, NULL::BIGINT AS base_id
        FROM (SELECT {selected} FROM {table} GROUP BY ALL)""",
    )


def labelled(table: str, keys: Sequence[Key], labels: str = "labels") -> str:
    """SQL for the rows of a table that has the keys, each with its `row_id` and `row_size`."""
    return f"""(SELECT {table}.*, row_id, row_size
        FROM {table} JOIN {labels} ON {_same(table, labels, key_names(keys))})"""


def _same(one: str, other: str, names: Sequence[str]) -> str:
    return " AND ".join(f"{one}.{n} IS NOT DISTINCT FROM {other}.{n}" for n in names) or "true"


def mark_bases(corpus: Corpus, keys: Sequence[Key], against: Against) -> object:
    """Fill in `base_id`, and return the base's value, which may be typed as the table shows it."""
    column = key_names(keys)[keys.index(against.key)]
    typed, name = storable(str(against.value)), against.key.name
    reports = {os.path.normpath(each.name): storable(each.name) for each in corpus.reports}
    other_spelling = {
        "color": {"black": "1", "white": "2"}.get(typed.lower(), typed),
        "size": f"{typed}x{typed}",
        "report": reports.get(os.path.normpath(typed), typed),
    }.get(name, typed)
    text = f"{column}::VARCHAR"
    ways = [
        f"{text} = $typed",
        f"lower({text}) IN (lower($typed), lower($other))",
        f"try_cast({text} AS DOUBLE) = try_cast($typed AS DOUBLE)",
        f"{column} IS NULL AND lower($typed) IN ('unknown', 'null')",
    ]
    database = corpus.database
    for way in ways:
        create(corpus, "bases", f"FROM labels WHERE {way}", typed=typed, other=other_spelling)
        values = database.table(f"SELECT DISTINCT {column} FROM bases LIMIT 2")[0].to_pylist()
        if len(values) == 1:
            same = _same("labels", "bases", [n for n in key_names(keys) if n != column])
            database.execute(f"UPDATE labels SET base_id = bases.row_id FROM bases WHERE {same}")
            return values[0]
    shown = f"coalesce({text}, 'unknown')"
    common = f"SELECT {shown} FROM labels GROUP BY 1 ORDER BY sum(games) DESC, 1 LIMIT 12"
    known = ", ".join(sorted(value for (value,) in database.execute(common)))
    raise InputError(
        f"--against: no row has {typed!r} as its {name}; "
        + (f"values include {known}" if known else "no games are left to count")
    )
