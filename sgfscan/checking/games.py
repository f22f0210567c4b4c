"""Checking one batch of games: which stones, their rows, and all that could not be answered."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sgfscan.games.kept import read_problems
from sgfscan.games.options import Options, Selection
from sgfscan.games.problems import Problem, add_capped
from sgfscan.games.record import Array
from sgfscan.games.text import counted
from sgfscan.go.plain_replay import plain_replay
from sgfscan.go.replay import Probe, replay
from sgfscan.kernels.batch import Batch, make_batch
from sgfscan.tables.analysis import occupied_points
from sgfscan.tables.checks import check_rows, check_schema
from sgfscan.tables.columns import Replayed
from sgfscan.tables.probes import (
    GameProblems,
    empty_points,
    every_stone,
    missed_requests,
    names_position,
    option_probes,
    own_probes,
    probes_at,
    request_probes,
    sorted_probes,
    why_no_stone,
)
from sgfscan.tables.problems import ProblemRow
from sgfscan.tables.request import RequestsBySource, requests_of, unanswered

# Plain Python does so much work in about a second. One move on 19x19 is one unit.
_MOST_PLAIN_WORK = 2_500
_WORK_OF_A_POSITION, _STEPS_IN_A_UNIT = 5, 20


class Question(NamedTuple):
    """What a check is to answer, beside its inputs and requests."""

    options: Options
    has_requests: bool
    with_board: bool

    @property
    def has_stones(self) -> bool:
        return bool(self.options.stones or self.options.every_stone)

    @property
    def is_open(self) -> bool:
        """Whether the records decide which stones are checked."""
        return not (self.has_stones or self.has_requests)


class Checked(NamedTuple):
    """What one batch gave."""

    rows: pa.Table
    problems: list[ProblemRow]
    games: int
    # Those that gave neither a row nor an error.
    games_without_stones: int
    # The numbers of the requests that reached a game.
    requests: Array


def check_games(
    entries: pa.Table, question: Question, requests: RequestsBySource, may_be_plain: bool
) -> Checked:
    """`entries` are kept rows. Raises `OutputTooLarge` if the answer would not fit in memory."""
    options = question.options
    is_plain = may_be_plain and _plain_work(entries, options.at) <= _MOST_PLAIN_WORK
    batch = make_batch(entries, options.at, options.variations, is_plain)
    asked, games = requests_of(batch.kept, requests)
    if batch.game_type != "go" or not len(batch.games):
        why = Problem("unsupported_game", "a five-in-a-row game has no liberties; skipped")
        found = [(game, why) for game in range(len(batch.games))]
        rows = check_schema(question.with_board).empty_table()
        return Checked(rows, _problem_rows(batch, question, found), 0, 0, asked["number"])

    requested, refused = _requested_probes(batch, asked, games)
    probes = sorted_probes(_unrequested_probes(batch, question), requested)
    if question.is_open or question.has_stones:
        refused += _missing_positions(batch, options)
    # Just the boards that rows will show are wanted.
    batch.nodes["selected"] = False
    batch.nodes["selected"][probes["node"]] = True
    needs = ["boards"] if question.with_board else []
    result = plain_replay(batch, probes) if is_plain else replay(batch, needs, probes)
    rows = check_rows(Replayed(batch, result, options), question.with_board)

    errors = refused + missed_requests(batch, probes) + list(_missed_points(batch, probes, options))
    has_said = batch.count_by_game(result.stones.rows["node"][1:]) > 0
    has_said[[game for game, _ in errors]] = True
    if question.is_open:
        has_said |= _has_bad_selection(batch)
    found = [*occupied_points(batch, result.positions["occupied"], options), *errors]
    problems = _problem_rows(batch, question, found)
    if not (question.is_open or question.has_stones):
        return Checked(rows, problems, len(np.unique(games)), 0, asked["number"])
    return Checked(rows, problems, len(batch.games), int((~has_said).sum()), asked["number"])


def _plain_work(entries: pa.Table, at: Selection) -> float:
    work = 0.0
    for game in entries.select(["height", "width", "node_count", "steps"]).drop_null().to_pylist():
        positions = 1 if at.kind == "final" else game["node_count"]
        if at.kind == "moves":
            positions = min(positions, sum(high - low + 1 for low, high in at.moves))
        nodes = game["node_count"] + _WORK_OF_A_POSITION * positions
        work += nodes * max(game["height"] * game["width"] / 361, 1)
        work += len(game["steps"]) / 2 / _STEPS_IN_A_UNIT
    return work


def _unrequested_probes(batch: Batch, question: Question) -> Array:
    """The stones of `--stone`; or if nothing is asked, those that the boards select, or all."""
    if not question.is_open:
        return option_probes(batch, question.options)
    own, selected = own_probes(batch, question.options), batch.nodes["selected"]
    selects = batch.kept["selected_stone"].is_valid().to_numpy(False) | _has_bad_selection(batch)
    others = np.flatnonzero(selected & ~selects[batch.nodes["game"]])
    return np.concatenate([own[selected[own["node"]]], every_stone(others)])


def _has_bad_selection(batch: Batch) -> Array:
    """By game, whether it is a stored board whose selected stone could not be read."""
    is_bad = pc.match_substring(batch.kept["problems"], '["bad_request",')
    return np.asarray(is_bad.fill_null(False).to_numpy(False))


def _requested_probes(batch: Batch, asked: Array, games: Array) -> tuple[Array, GameProblems]:
    """A request that names no position is about those of `--at`."""
    if not len(asked):
        return np.zeros(0, Probe.dtype), []
    selected = np.flatnonzero(batch.nodes["selected"])
    first = np.searchsorted(selected, batch.games["first_node"][games])
    counts = np.searchsorted(selected, batch.games["end_node"][games]) - first
    is_named = names_position(asked)
    counts[is_named] = 0
    # Each request's run of selected positions, one run after another.
    places = np.arange(counts.sum()) + np.repeat(first - (counts.cumsum() - counts), counts)
    at_selected = probes_at(selected[places], np.repeat(asked, counts))
    named, refused = request_probes(batch, asked[is_named], games[is_named])
    is_nowhere = ~is_named & (counts == 0)
    for game, number in zip(games[is_nowhere], asked["number"][is_nowhere], strict=True):
        refused.append((int(game), unanswered(number, "--at selects no position of the game")))
    probes = np.concatenate([named, at_selected])
    return probes[np.argsort(probes["request"], kind="stable")], refused


def _missing_positions(batch: Batch, options: Options) -> Iterator[tuple[int, Problem]]:
    """The move numbers of `--at` that a game lacks, and games with nowhere to look for a point."""
    selected, numbers = batch.nodes["selected"], batch.nodes["move_number"]
    last_moves = np.maximum.reduceat(
        numbers * batch.nodes["on_main_line"], batch.games["first_node"]
    )
    for low, high in options.at.moves:
        counts = batch.count_by_game(selected & (low <= numbers) & (numbers <= high))
        for game in np.flatnonzero(counts == 0).tolist():
            why = f"the game has no such position, and ends at move {last_moves[game]}"
            wanted = Selection("moves", ((low, high),))
            yield game, Problem("bad_request", f"--at {wanted} was not answered: {why}")
    if options.stones and not options.at.moves:
        for game in np.flatnonzero(batch.count_by_game(selected) == 0).tolist():
            why = f"the game has no position for --at {options.at}"
            yield game, Problem("bad_request", f"--stone was not answered: {why}")


def _missed_points(batch: Batch, probes: Array, options: Options) -> Iterator[tuple[int, Problem]]:
    """One problem for each game and point of `--stone`, however many positions lack the stone."""
    moves = defaultdict(list)
    missed = empty_points(probes)
    nodes = batch.nodes[["game", "move_number"]][missed["node"]].tolist()
    for (game, move), point in zip(nodes, missed[["row", "column"]].tolist(), strict=True):
        moves[game, point].append(move)
    for (game, point), at_moves in moves.items():
        height = int(batch.games["height"][game])
        typed = next(p for p in options.stones if p.on_board(height) == point)
        message = f"{typed} is {why_no_stone(batch, game, *point)} at move {at_moves[0]}"
        if later := len(at_moves) - 1:
            message += f", and in {counted(later, 'later position')}"
        yield game, Problem("bad_request", message)


def _problem_rows(batch: Batch, question: Question, found: GameProblems) -> list[ProblemRow]:
    """With the problems from reading, and in the order of reading."""
    entries = batch.entries
    by_entry: dict[int, list[Problem]] = defaultdict(list)
    places = np.flatnonzero(entries["problems"].is_valid().to_numpy(False)).tolist()
    for place, written in zip(places, entries["problems"].drop_null().to_pylist(), strict=True):
        # A board's own selection does not count when other stones are asked for.
        read = read_problems(written)
        by_entry[place] += [p for p in read if question.is_open or p.code != "bad_request"]
    place_of_game = np.flatnonzero(entries["game_type"].is_valid().to_numpy(False)).tolist()
    for game, problem in found:
        if problem.code == "occupied_point":
            add_capped(by_entry[place_of_game[game]], problem)
        else:
            by_entry[place_of_game[game]].append(problem)
    places = sorted(by_entry)
    keys = entries.select(["source", "game"]).take(np.array(places, int)).to_pylist()
    return [
        (key["source"], key["game"], problem)
        for place, key in zip(places, keys, strict=True)
        for problem in by_entry[place]
    ]
