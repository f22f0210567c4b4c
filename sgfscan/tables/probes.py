"""The stones to check in a batch, from `--stone`, `--requests` and the boards' own selections."""

import json

import numpy as np

from sgfscan.games.options import Options
from sgfscan.games.problems import Problem
from sgfscan.games.record import Array
from sgfscan.go.replay import EVERY_STONE, Probe
from sgfscan.kernels.batch import Batch
from sgfscan.tables.request import unanswered

# The `request` of a probe that no row of `--requests` made.
FROM_OPTION, FROM_BOARD = -1, -2

# Problems, each with its game's place in the batch.
GameProblems = list[tuple[int, Problem]]


def sorted_probes(*groups: Array) -> Array:
    """As the replay takes them."""
    probes = np.concatenate(groups)
    return probes[np.argsort(probes["node"], kind="stable")]


def every_stone(nodes: Array) -> Array:
    return _probes(nodes, FROM_OPTION, EVERY_STONE, 0)


def option_probes(batch: Batch, options: Options) -> Array:
    """The stones of `--stone`, in each selected position."""
    if not options.every_stone and not options.stones:
        return np.zeros(0, Probe.dtype)
    nodes = np.flatnonzero(batch.nodes["selected"])
    if options.every_stone:
        return every_stone(nodes)
    heights = batch.games["height"][batch.nodes["game"][nodes]]
    by_point: list[Array] = []
    for point in options.stones:
        probes = _probes(nodes, FROM_OPTION, *point.on_board(heights))
        # On one board size, `3,15` and `Q16` are the same stone.
        repeated = np.zeros(len(nodes), bool)
        for earlier in options.stones[: len(by_point)]:
            if earlier.column == point.column:
                repeated |= earlier.on_board(heights)[0] == probes["row"]
        by_point.append(probes[~repeated])
    return np.concatenate(by_point)


def own_probes(batch: Batch, options: Options) -> Array:
    """The stones that stored boards select. Such a game has one node."""
    selected = batch.kept["selected_stone"].combine_chunks()
    stones = selected.drop_null().dictionary_encode()
    points = np.array(json.loads(f"[{','.join(stones.dictionary.to_pylist())}]"), int)
    games = batch.games[selected.is_valid().to_numpy(False)]
    rows, columns = points.reshape(-1, 2)[stones.indices.to_numpy()].T
    probes = _probes(games["first_node"], FROM_BOARD, rows, columns)

    is_in_option = np.full(len(probes), options.every_stone)
    for point in options.stones:
        row, column = point.on_board(games["height"])
        is_in_option |= (rows == row) & (columns == column)
    probes["is_repeat"] = is_in_option & batch.nodes["selected"][probes["node"]]
    return probes


def request_probes(batch: Batch, asked: Array, games: Array) -> tuple[Array, GameProblems]:
    """A probe for each request that names a position of its game, and a problem for the others."""
    nodes = batch.find_nodes(games, asked["node"], asked["move_number"])
    is_good = (nodes >= 0) & (names_position(asked) | (batch.games["position_count"][games] == 1))
    refused = [
        (game, unanswered(int(request["number"]), _no_position(request, node)))
        for request, game, node in zip(
            asked[~is_good], games[~is_good].tolist(), nodes[~is_good].tolist(), strict=True
        )
    ]
    return probes_at(nodes[is_good], asked[is_good]), refused


def names_position(asked: Array) -> Array:
    return np.asarray((asked["node"] >= 0) | (asked["move_number"] >= 0))


def probes_at(nodes: Array, asked: Array) -> Array:
    return _probes(nodes, asked["number"], asked["row"], asked["column"])


def empty_points(probes: Array) -> Array:
    """After the replay, the probes of `--stone` that found no stone."""
    return probes.compress(~probes["answered"] & (probes["request"] == FROM_OPTION))


def missed_requests(batch: Batch, probes: Array) -> GameProblems:
    """After the replay, a problem for each of the other probes that found no stone."""
    problems = []
    missed = probes[~probes["answered"] & (probes["request"] != FROM_OPTION)]
    for index, number, row, column in missed[["node", "request", "row", "column"]].tolist():
        node = batch.nodes[index]
        why = f"row {row}, column {column} is {why_no_stone(batch, node['game'], row, column)}"
        problem = unanswered(number, f"{why} at move {node['move_number']}", int(node["number"]))
        problems.append((int(node["game"]), problem))
    return problems


def why_no_stone(batch: Batch, game: int, row: int, column: int) -> str:
    height, width = batch.games[["height", "width"]][game].tolist()
    is_on_board = 0 <= row < height and column < width
    return "an empty point" if is_on_board else f"off the {width}x{height} board"


def _probes(nodes: Array, request: Array | int, row: Array | int, column: Array | int) -> Array:
    probes = np.zeros(len(nodes), Probe.dtype)
    probes["node"], probes["request"], probes["row"], probes["column"] = nodes, request, row, column
    return probes


def _no_position(request: np.void, last_node: int) -> str:
    node, move_number = request["node"], request["move_number"]
    if node < 0 and move_number < 0:
        if last_node < 0:
            return "the game has no position"
        return "it needs a move_number or node, since the game has several positions"
    if node < 0:
        return f"the main line has no position with move number {move_number}"
    number = "" if move_number < 0 else f" with move number {move_number}"
    return f"the game has no position at node {node}{number}"
