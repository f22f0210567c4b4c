"""Run one batch through its kernel, and build the tables that were asked for."""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from sgfscan.games.kept import read_problems
from sgfscan.games.options import Options, Selection
from sgfscan.games.problems import Problem, add_capped
from sgfscan.games.record import Array
from sgfscan.go.replay import EVERY_STONE, Probe, irregular_moves, replay
from sgfscan.kernels.batch import Batch, make_batch
from sgfscan.tables.catalog import TABLES
from sgfscan.tables.columns import Replayed
from sgfscan.tables.request import Request

RequestsByGame = Mapping[tuple[str, int], Sequence[Request]]

_FROM_OPTION, _FROM_BOARD = -1, -2
_SELECTED_STONE = Request(_FROM_BOARD, "")


def requests_of(batch: Batch, requests: RequestsByGame) -> Iterator[tuple[int, Request]]:
    """Each of `--requests` about a game of the batch, with that game's place in it."""
    if requests:
        keys = zip(batch.kept["source"].to_pylist(), batch.kept["game"].to_pylist(), strict=True)
        yield from ((i, request) for i, key in enumerate(keys) for request in requests.get(key, ()))


class Probes:
    def __init__(self, batch: Batch, options: Options, requests: RequestsByGame) -> None:
        self._batch = batch
        self._refused: list[tuple[int, Problem]] = []
        self._requests: dict[int, Request] = {_FROM_BOARD: _SELECTED_STONE}
        asked = []
        for game, request in requests_of(batch, requests):
            is_named = request.node is not None or request.move_number is not None
            node = batch.find_node(game, request.node, request.move_number)
            if node is None or not (is_named or batch.games["position_count"][game] == 1):
                self._refused.append((game, request.unanswered(_no_position(request, node))))
            else:
                self._requests[request.number] = request
                asked.append((node, request.number, request.row, request.column, False))
        probes = np.concatenate(
            [*_option_probes(batch, options), np.array(asked, Probe.dtype), _own_probes(batch)]
        )
        self.array = probes[np.argsort(probes["node"], kind="stable")]

    def empty_points(self) -> Array:
        """By game, how often a `--stone` point had no stone. Only after the replay."""
        missed = self.array[~self.array["answered"] & (self.array["request"] == _FROM_OPTION)]
        return self._batch.count_by_game(missed["node"])

    def problems(self) -> list[tuple[int, Problem]]:
        """Each unanswered request, with its game's place in the batch. Only after the replay."""
        problems = list(self._refused)
        missed = self.array[~self.array["answered"] & (self.array["request"] != _FROM_OPTION)]
        for index, number, row, column, _ in missed.tolist():
            node = self._batch.nodes[index]
            height, width = self._batch.games[["height", "width"]][node["game"]].tolist()
            on_board = row < height and column < width
            fault = "an empty point" if on_board else f"off the {width}x{height} board"
            why = f"row {row}, column {column} is {fault} at move {node['move_number']}"
            problems.append(
                (node["game"], self._requests[number].unanswered(why, int(node["number"])))
            )
        return problems


def _own_probes(batch: Batch) -> Array:
    """The stones that stored boards select. Such a game has one node."""
    selected = batch.kept["selected_stone"].combine_chunks()
    stones = selected.drop_null().dictionary_encode()
    points = np.array(json.loads(f"[{','.join(stones.dictionary.to_pylist())}]"), int)
    probes = np.zeros(len(stones), Probe.dtype)
    probes["node"] = batch.games["first_node"][selected.is_valid().to_numpy(False)]
    probes["request"] = _FROM_BOARD
    probes["row"], probes["column"] = points.reshape(-1, 2)[stones.indices.to_numpy()].T
    return probes


def _option_probes(batch: Batch, options: Options) -> list[Array]:
    if not options.every_stone and not options.stones:
        return []
    nodes = np.flatnonzero(batch.nodes["selected"])
    heights = batch.games["height"][batch.nodes["game"][nodes]]
    blank = np.zeros(len(nodes), Probe.dtype)
    blank["node"], blank["request"], blank["row"] = nodes, _FROM_OPTION, EVERY_STONE
    if options.every_stone:
        return [blank]
    by_point: list[Array] = []
    for point in options.stones:
        probes = blank.copy()
        probes["row"], probes["column"] = point.on_board(heights)
        # On one board size, `3,15` and `Q16` are the same stone.
        repeated = np.zeros(len(nodes), bool)
        for earlier in options.stones[: len(by_point)]:
            if earlier.column == point.column:
                repeated |= earlier.on_board(heights)[0] == probes["row"]
        by_point.append(probes[~repeated])
    return by_point


def _no_position(request: Request, last_node: int | None) -> str:
    if request.node is None and request.move_number is None:
        if last_node is None:
            return "the game has no position"
        return "it needs a move_number or node, since the game has several positions"
    if request.node is None:
        return f"the main line has no position with move number {request.move_number}"
    number = "" if request.move_number is None else f" with move number {request.move_number}"
    return f"the game has no position at node {request.node}{number}"


# Problems, each with its game's place in the batch.
_Found = list[tuple[int, Problem]]


class Analysis(NamedTuple):
    """What one batch gave."""

    replayed: Replayed[Any]
    tables: dict[str, pa.Table]
    # For the summary; one number for each game.
    counts: dict[str, Array]


def analyse(batch: Batch, options: Options, requests: RequestsByGame | None = None) -> Analysis:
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
    for game, problem in _occupied_points(batch, result.positions["occupied"], options):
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
    problems: _Found
    counts: dict[str, Array]


def _replay_go(batch: Batch, needs: set[str], options: Options, requests: RequestsByGame) -> _Run:
    probes = Probes(batch, options, requests)
    result = replay(batch, needs, probes.array)
    selected = batch.nodes["selected"]
    in_atari = result.positions["black_groups_in_atari"] + result.positions["white_groups_in_atari"]
    counts = {
        "positions": batch.count_by_game(selected),
        "positions_with_atari": batch.count_by_game(selected & (in_atari > 0)),
        "empty_points": probes.empty_points(),
        "irregular_games": np.minimum(irregular_moves(batch, result), 1),
    }
    return _Run(result, probes.problems(), counts)


def _replay_inarow(
    batch: Batch, needs: set[str], options: Options, requests: RequestsByGame
) -> _Run:
    # Imported here so that a Go scan loads none of it.
    from sgfscan.inarow.replay import replay_inarow

    why = "a five-in-a-row game has no liberties"
    problems = [(game, request.unanswered(why)) for game, request in requests_of(batch, requests)]
    for game, record in enumerate(batch.records):
        if record.selected_stone:
            problems.append((game, _SELECTED_STONE.unanswered(why)))
        if options.solve and record.rules and not record.rules.searchable:
            message = f"--solve does not work for {record.rules.name}; forced_win is left null"
            problems.append((game, Problem("bad_request", message)))
    counts = {
        "inarow_games": np.ones(len(batch.games), int),
        "inarow_positions": batch.count_by_game(batch.nodes["selected"]),
        "go_records_overridden": batch.kept["overridden"].to_numpy().astype(int),
    }
    return _Run(replay_inarow(batch, needs), problems, counts)


def _occupied_points(
    batch: Batch, occupied: Array, options: Options
) -> Iterator[tuple[int, Problem]]:
    nodes = batch.nodes[occupied & (options.variations | batch.nodes["on_main_line"])]
    for game, number, move in nodes[["game", "number", "move_number"]].tolist():
        message = f"move {move} is on a point that has a stone; it replaced that stone"
        yield game, Problem("occupied_point", message, number)
