"""`--adjust`: the same weights for all rows, and a note for when rows need them.

A stratum is one value of the keys that are adjusted for. Without any, all is one stratum.
"""

import re
from collections.abc import Iterator, Sequence

from sgfscan.errors import InputError
from sgfscan.games.text import counted
from sgfscan.questions.corpus import Corpus
from sgfscan.questions.database import GAME
from sgfscan.questions.figures import Figure
from sgfscan.questions.keys import Key, named
from sgfscan.questions.labels import create, labelled

# What most often sets groups of games apart unnoticed: its plural, and the columns that give it.
_CONFOUNDERS = {
    "server": ("servers", "server"),
    "handicap": ("handicaps", "handicap(_stones)?"),
    "size": ("board sizes", "width|height"),
}
# A row differs much if this share of its games would have to change, beyond what chance explains.
_MUCH = 0.15


def stratum_column(adjust: Sequence[Key]) -> str:
    return f"hash({', '.join(key.sql for key in adjust) or 0}) AS stratum"


def wholes_of(figures: Sequence[Figure]) -> list[str]:
    return list(dict.fromkeys(figure.whole for figure in figures))


def create_one_stratum(corpus: Corpus, figures: Sequence[Figure]) -> None:
    """The table `strata`, as `create_strata` makes it, for figures that are not adjusted."""
    columns = [stratum_column([]), *(f"1 AS {whole}_weight" for whole in wholes_of(figures))]
    columns += [f"NULL::DOUBLE AS {figure.name}_pooled" for figure in figures]
    create(corpus, "strata", f"SELECT {', '.join(columns)}")


def create_strata(
    corpus: Corpus, keys: Sequence[Key], adjust: Sequence[Key], figures: Sequence[Figure]
) -> list[str]:
    """The table `strata`, with each denominator's weight and each figure over all rows.

    Strata that some row lacks are deleted from `clusters`. Returns the notes on those.
    """
    flags = " ".join(f"--adjust {key.name}" for key in adjust)
    notes = _drop_unshared(corpus, keys, flags)
    wholes = wholes_of(figures)
    counts = dict.fromkeys([*wholes, *(figure.part for figure in figures)])
    sums = [f"sum({count}) AS {count}" for count in counts]
    cells = ", ".join(["row_id", "stratum", *sums])
    create(corpus, "cells", f"SELECT {cells} FROM {labelled('clusters', keys)} GROUP BY ALL")

    # A row can have games in a stratum, and still nothing to divide one figure by.
    shared = [
        f"""count(*) FILTER ({whole} > 0) = (
            SELECT count(DISTINCT row_id) FROM cells WHERE {whole} > 0
        ) AS {whole}_is_shared"""
        for whole in wholes
    ]
    pooled = f"SELECT {', '.join(['stratum', *sums, *shared])} FROM cells GROUP BY stratum"
    columns = ["stratum"]
    for whole in wholes:
        used = f"if({whole}_is_shared, {whole}, 0)"
        columns.append(f"{used} / nullif(sum({used}) OVER (), 0) AS {whole}_weight")
        columns.append(f"{whole} > 0 AND NOT {whole}_is_shared AS {whole}_is_left_out")
    columns += [f"{f.part} / nullif({f.whole}, 0) AS {f.name}_pooled" for f in figures]
    create(corpus, "strata", f"SELECT {', '.join(columns)} FROM ({pooled})")

    lacks = ", ".join(["0", *(f"count(*) FILTER ({f.whole}_is_left_out)" for f in figures)])
    [(_, *left_out)] = corpus.database.execute(f"SELECT {lacks} FROM strata LIMIT 1") or [(0,)]
    if names := [figure.name for figure, count in zip(figures, left_out, strict=False) if count]:
        notes.append(
            f"{flags} left up to {counted(max(left_out), 'value')} out of {', '.join(names)}, "
            "since some row has nothing to divide by there."
        )
    return notes


def _drop_unshared(corpus: Corpus, keys: Sequence[Key], flags: str) -> list[str]:
    database, members = corpus.database, labelled("clusters", keys)
    create(
        corpus,
        "unshared",
        f"""SELECT stratum FROM {members} GROUP BY stratum
        HAVING count(DISTINCT row_id) < (SELECT count(*) FROM labels)""",
    )
    [(values, games, rest)] = database.execute(
        f"""SELECT count(DISTINCT stratum) FILTER (is_unshared),
            count(DISTINCT game_key) FILTER (is_unshared), count(*) FILTER (NOT is_unshared)
        FROM (SELECT *, stratum IN (FROM unshared) AS is_unshared FROM {members})"""
    )
    if not values:
        return []
    if not rest:
        raise InputError(
            f"{flags}: no value is in every row, so there is no like to compare with like. "
            "Leave out the rows that share none, with a filter or --min-games"
        )
    database.execute("DELETE FROM clusters WHERE stratum IN (FROM unshared)")
    database.execute(
        f"""UPDATE labels SET games = kept.games, row_size = kept.size FROM (
            SELECT row_id, count(DISTINCT game_key) AS games, count(*) AS size
            FROM {members} GROUP BY ALL
        ) AS kept WHERE labels.row_id = kept.row_id"""
    )
    return [
        f"{flags} left out {counted(values, 'value')} that some row lacks, "
        f"in {counted(games, 'game')}."
    ]


def confounder_notes(corpus: Corpus, keys: Sequence[Key], adjust: Sequence[Key]) -> Iterator[str]:
    """Where the rows of `labels` differ much in something that was not asked about."""
    asked = " ".join(key.sql for key in [*keys, *adjust])
    others = [
        key
        for key in named(*_CONFOUNDERS)
        if keys and not re.search(rf"\b({_CONFOUNDERS[key.name][1]})\b", asked, re.IGNORECASE)
    ]
    if not others:
        return
    kinds = ", ".join(f"count(DISTINCT hash({key.sql}))" for key in others)
    [value_counts] = corpus.database.execute(f"SELECT {kinds} FROM games")
    for key, value_count in zip(others, value_counts, strict=True):
        differs, is_shared = _compare_mixes(corpus, keys, key) if value_count > 1 else (False, True)
        if differs:
            plural = _CONFOUNDERS[key.name][0]
            advice = f"--adjust {key.name} compares like with like"
            if not is_shared:
                advice += f", once a filter or --min-games leaves rows that share a {key.name}"
            yield f"The rows differ much in their {plural}, which can change the figures. {advice}."


def _compare_mixes(corpus: Corpus, keys: Sequence[Key], other: Key) -> tuple[bool, bool]:
    """Whether some row's mix of the other key is far from that of the rest, by total variation
    distance; and whether any of its values is in every row.
    """
    [(differs, is_shared)] = corpus.database.execute(
        f"""WITH mixes AS (
            SELECT row_id, value, count(*) AS games FROM {labelled("clusters", keys)}
            JOIN (SELECT hash({GAME}) AS game_key, {other.sql} AS value FROM games) USING (game_key)
            GROUP BY ALL
        ), beside_the_rest AS (
            SELECT *, sum(games) OVER (PARTITION BY row_id) AS in_row,
                sum(games) OVER () - in_row AS in_rest,
                sum(games) OVER (PARTITION BY value) - games AS games_of_rest
            FROM mixes
        ), distances AS (
            SELECT sum(greatest(games / in_row - games_of_rest / in_rest, 0)) AS distance,
                1 / sqrt(least(in_row, in_rest)) AS by_chance
            FROM beside_the_rest WHERE in_rest > 0 GROUP BY row_id, in_row, in_rest
        )
        SELECT EXISTS (FROM distances WHERE distance > {_MUCH} + by_chance), EXISTS (
            SELECT value FROM mixes GROUP BY value HAVING count(*) = (SELECT count(*) FROM labels)
        )"""
    )
    return differs, is_shared
