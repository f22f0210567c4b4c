"""Run one batch through its kernel, and build the tables that were asked for."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from sgfscan.games.kept import read_problems
from sgfscan.games.options import Options, Selection
from sgfscan.games.problems import Problem, add_capped
from sgfscan.games.record import Array
from sgfscan.go.replay import replay
from sgfscan.kernels.batch import Batch, make_batch
from sgfscan.tables.catalog import TABLES
from sgfscan.tables.columns import Replayed
from sgfscan.tables.probes import (
    FROM_BOARD,
    GameProblems,
    empty_points,
    missed_requests,
    option_probes,
    own_probes,
    request_probes,
    sorted_probes,
)
from sgfscan.tables.request import RequestsBySource, requests_of, unanswered


class Analysis(NamedTuple):
    """What one batch gave."""

    replayed: Replayed[Any]
    tables: dict[str, pa.Table]
    # For the summary; one number for each game.
    counts: dict[str, Array]


def analyse(batch: Batch, options: Options, requests: RequestsBySource | None = None) -> Analysis:
    """Raises `OutputTooLarge` if the rows would not fit in memory."""
    wanted = [
        table
        for name, table in TABLES.items()
        if name in options.allowed_tables and batch.game_type in table.builders
    ]
    needs = {need for table in wanted for need in table.needs}
    run = _replay_go if batch.game_type == "go" else _replay_inarow
    result, found, counts = run(batch, needs, options, requests or {})

    problems = [list(read_problems(written)) for written in batch.kept["problems"].to_pylist()]
    for game, problem in occupied_points(batch, result.positions["occupied"], options):
        add_capped(problems[game], problem)
    for game, problem in found:
        problems[game].append(problem)
    replayed = Replayed(batch, result, options, problems)
    tables = {table.name: table.build(replayed) for table in wanted}
    return Analysis(replayed, tables, counts | {"games": np.ones(len(batch.games), int)})


def analyse_games(rows: pa.Table, *tables: str, variations: bool = False) -> Analysis:
    """These tables for every position of some kept games, which must be of one type."""
    return analyse(
        make_batch(rows, Selection(), variations), Options(tables=tables, variations=variations)
    )


class _Run(NamedTuple):
    result: Any
    problems: GameProblems
    counts: dict[str, Array]


def _replay_go(batch: Batch, needs: set[str], options: Options, requests: RequestsBySource) -> _Run:
    requested, refused = request_probes(batch, *requests_of(batch.kept, requests))
    probes = sorted_probes(option_probes(batch, options), requested, own_probes(batch, options))
    result = replay(batch, needs, probes)
    selected = batch.nodes["selected"]
    in_atari = result.positions["black_groups_in_atari"] + result.positions["white_groups_in_atari"]
    counts = {
        "positions": batch.count_by_game(selected),
        "positions_with_atari": batch.count_by_game(selected & (in_atari > 0)),
        "empty_points": batch.count_by_game(empty_points(probes)["node"]),
        "irregular_games": np.asarray(result.irregular_moves).clip(max=1),
    }
    return _Run(result, refused + missed_requests(batch, probes), counts)


def _replay_inarow(
    batch: Batch, needs: set[str], options: Options, requests: RequestsBySource
) -> _Run:
    # Imported here so that a Go scan loads none of it.
    from sgfscan.inarow.replay import replay_inarow

    why = "a five-in-a-row game has no liberties"
    asked, games = requests_of(batch.kept, requests)
    numbers = zip(games.tolist(), asked["number"].tolist(), strict=True)
    problems = [(game, unanswered(number, why)) for game, number in numbers]
    for game, record in enumerate(batch.records):
        if record.selected_stone:
            problems.append((game, unanswered(FROM_BOARD, why)))
        if options.solve and record.rules and not record.rules.searchable:
            message = f"--solve does not work for {record.rules.name}; forced_win is left null"
            problems.append((game, Problem("bad_request", message)))
    counts = {
        "inarow_games": np.ones(len(batch.games), int),
        "inarow_positions": batch.count_by_game(batch.nodes["selected"]),
        "go_records_overridden": batch.kept["overridden"].to_numpy().astype(int),
    }
    return _Run(replay_inarow(batch, needs), problems, counts)


def occupied_points(
    batch: Batch, occupied: Array, options: Options
) -> Iterator[tuple[int, Problem]]:
    nodes = batch.nodes[occupied & (options.variations | batch.nodes["on_main_line"])]
    for game, number, move in nodes[["game", "number", "move_number"]].tolist():
        message = f"move {move} is on a point that has a stone; it replaced that stone"
        yield game, Problem("occupied_point", message, number)
