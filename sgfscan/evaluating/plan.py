"""Finding the positions that are still to be evaluated."""

import gzip
import pickle
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import IO

import pyarrow as pa

from sgfscan.errors import ReportError
from sgfscan.evaluating.games import MainLine, game_name, main_lines
from sgfscan.evaluating.queries import Query, Skip
from sgfscan.evaluating.summary import EvaluationSummary
from sgfscan.games.options import Selection
from sgfscan.games.text import counted
from sgfscan.questions.corpus import Corpus
from sgfscan.questions.database import GAME
from sgfscan.questions.kept_games import chosen_games
from sgfscan.reports.older_formats import WITHOUT_FATES
from sgfscan.tables.batches import in_pieces_that_fit, split_rows

# One row for each `game_id`, under the name of its first copy.
_DISTINCT_GAMES = """CREATE TABLE sgfscan.distinct_games AS
    SELECT game_id, source, game, position_count FROM games
    QUALIFY row_number() OVER (PARTITION BY game_id ORDER BY source, game) = 1"""
_DONE = f"""CREATE TABLE sgfscan.done AS
    SELECT source, game, list(node) AS nodes, list(node) FILTER (model <> $model) AS by_others
    FROM evaluations WHERE visits > $visits OR (visits = $visits AND model = $model)
    GROUP BY {GAME}"""
_NONE_DONE = """CREATE TABLE sgfscan.done
    (source TEXT, game BIGINT, nodes INTEGER[], by_others INTEGER[])"""


@dataclass
class Plan:
    """The queries wait in a file, so that memory stays flat and a scan may change the report."""

    spool: IO[bytes]
    summary: EvaluationSummary
    positions: int = 0
    query_count: int = 0
    longest_side: int = 0

    def queries(self) -> Iterator[Query]:
        self.spool.seek(0)
        with gzip.open(self.spool) as file:
            yield from (pickle.load(file) for _ in range(self.query_count))


def make_plan(corpus: Corpus, at: Selection, model: str, visits: int, spool: IO[bytes]) -> Plan:
    """`corpus` has one report. `spool` is an open file, which is written over."""
    (report,), database = corpus.reports, corpus.database
    [(games, old)] = database.execute(f"SELECT count(*), count_if({WITHOUT_FATES}) FROM games")
    if not games:
        raise ReportError(" ".join([f"{report.name} has no Go game to evaluate.", *corpus.notes()]))
    if old:
        raise ReportError(
            f"{report.name} has {counted(old, 'game')} from an earlier sgfscan, which did not "
            "store the game_id that evaluations are saved under. Run the same scan again to add "
            'it, or leave such games out with --where "game_id IS NOT NULL"'
        )
    database.execute(_DISTINCT_GAMES)
    if report.has_evaluations:
        database.execute(_DONE, {"model": model, "visits": visits})
    else:
        database.execute(_NONE_DONE)

    plan = Plan(spool, EvaluationSummary(model, visits, games, corpus.notes()))
    spool.seek(0)
    spool.truncate()
    with gzip.open(spool, "wb", compresslevel=1) as file:
        for rows in chosen_games(corpus, report):
            for query in _queries(corpus, rows, at, plan.summary):
                pickle.dump(query, file)
                plan.positions += len(query.turns)
                plan.query_count += 1
                plan.longest_side = max(plan.longest_side, *query.shape)
    return plan


def _queries(
    corpus: Corpus, rows: pa.Table, at: Selection, summary: EvaluationSummary
) -> Iterator[Query]:
    corpus.database.connection.register("some_games", rows.select(["source", "game"]))
    found = corpus.database.table(
        """FROM sgfscan.distinct_games SEMI JOIN some_games USING (source, game)
        LEFT JOIN sgfscan.done USING (source, game)"""
    )
    games = {(game["source"], game["game"]): game for game in found.to_pylist()}
    keys = zip(rows["source"].to_pylist(), rows["game"].to_pylist(), strict=True)
    for line in _main_lines(rows.filter(pa.array([key in games for key in keys], pa.bool_())), at):
        game, wanted = games.pop((line.record.source, line.record.game)), set(line.wanted_nodes)
        done = wanted.intersection(game["nodes"] or ())
        summary.already_done += len(done)
        summary.done_by_others += len(done.intersection(game["by_others"] or ()))
        if wanted - done:
            summary.assumed.update(line.scoring.assumed)
        for query in line.queries(game["game_id"], wanted - done):
            if isinstance(query, Skip):
                summary.skip(query)
            else:
                yield query
    for key, game in games.items():
        summary.skip(Skip("the game is too large", game_name(*key), game["position_count"]))


def _main_lines(rows: pa.Table, at: Selection) -> Iterator[MainLine]:
    """A game that is too large to replay gives none."""
    for batch in split_rows(rows):
        for lines in in_pieces_that_fit(batch, partial(main_lines, at=at)):
            yield from lines
