"""`problems`: one row for each thing skipped or mended."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

import pyarrow as pa

from sgfscan.games.problems import Problem, severity
from sgfscan.tables.columns import INT, TEXT, Columns, Replayed, Table, Written, schema

if TYPE_CHECKING:
    from sgfscan.go.replay import Replay
    from sgfscan.inarow.replay import Replay as InarowReplay


# A source, a game of it, and what was wrong.
ProblemRow = tuple[str, int | None, Problem]


def problem_columns(problems: Iterable[ProblemRow]) -> Columns:
    """The columns of `problems` for these rows."""
    rows = [
        (source, game, p.node, severity(p.code), p.code, p.message) for source, game, p in problems
    ]
    return {
        field.name: pa.array([row[index] for row in rows], field.type)
        for index, field in enumerate(PROBLEMS.schema)
    }


def _problem_rows(replayed: Replayed[Replay | InarowReplay]) -> Iterator[ProblemRow]:
    """In the order of reading, in which skipped records lie between the games."""
    batch = replayed.batch
    of_games = iter(replayed.problems)
    for (source, game), skipped in zip(batch.entry_keys(), batch.skipped, strict=True):
        problems = skipped if skipped else next(of_games)
        for problem in problems:
            yield source, game, problem


def _build_problems(replayed: Replayed[Replay | InarowReplay]) -> Columns:
    return problem_columns(_problem_rows(replayed))


PROBLEMS = Table(
    "problems",
    schema(
        (TEXT, "source"), (pa.int64(), "game?"), (INT, "node?"), (TEXT, "severity code message")
    ),
    Written.ALWAYS,
    {"go": _build_problems, "inarow": _build_problems},
)
