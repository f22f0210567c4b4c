"""One task of a pattern search: from a part of the kept games to its hits and their tally."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sgfscan.games.kept import steps_of
from sgfscan.games.record import Array
from sgfscan.games.rulesets import parse_rules
from sgfscan.games.steps import BLACK, COLOR_SHIFT, IS_MOVE, WHITE
from sgfscan.games.symmetries import SYMMETRY_COUNT
from sgfscan.go.pattern_search import NO_MOVE, PatternHit, find_hits
from sgfscan.go.patterns import place
from sgfscan.questions.filters import storable
from sgfscan.questions.hits import Picks
from sgfscan.questions.pattern_forms import (
    BY_OPPONENT,
    COLOR_MASK,
    Move,
    Query,
    alike,
    frames,
    is_own_negative,
    placed,
    skeletons,
)
from sgfscan.reports.report import Report
from sgfscan.tables.columns import INT, KEY, TEXT, schema

UNKNOWN_YEAR = 0
# As a move's colour: the game has no further move in the area.
NOBODY = 0


@dataclass
class Tally:
    # By year.
    games: Counter[int] = field(default_factory=Counter)
    games_with_hits: Counter[int] = field(default_factory=Counter)
    # Hits by next move.
    continuations: Counter[Move] = field(default_factory=Counter)
    # Hits that are counted under the other colour than they had in their game.
    swapped: int = 0
    unsearchable: int = 0

    def add(self, other: "Tally") -> None:
        for name, value in vars(other).items():
            setattr(self, name, getattr(self, name) + value)


PATTERN_HITS = schema(
    (TEXT, "report"),
    *KEY,
    (INT, "node move_number row column symmetry"),
    (pa.bool_(), "swapped"),
    (INT, "next_row? next_column? next_color? next_node?"),
)

# How often each game has each next move, by whether that move's player won or lost it.
DECIDED_HITS = schema((TEXT, "report"), *KEY, (INT, "move hits"), (pa.bool_(), "won"))

_COLUMNS = ["source", "game", "height", "width", "steps", "main_line_steps", "year", "winner"]
_PLAYERS = ["black_player", "white_player"]


class Task(NamedTuple):
    query: Query
    report: Report
    path: str
    # A mask of the part's games, or None for all.
    chosen: Array | None
    # How many hits to return, or None for all. All are tallied.
    most: int | None
    picks: Picks
    players: Sequence[str]


class Found(NamedTuple):
    # As `PATTERN_HITS`, but with text as dictionaries, since many hits share a source.
    hits: pa.Table
    tally: Tally
    # As `DECIDED_HITS`.
    decided: pa.Table


def load_kernel() -> None:
    """Compile or load it now, so that threads need not wait for one another."""
    none = np.zeros(0, np.int64)
    find_hits(place([], 1, 1), (1, 1), True, np.zeros(0, np.uint16), none, none)


def search_part(task: Task) -> Found:
    query, is_go = task.query, task.query.game_type == "go"
    columns = _COLUMNS + ([] if is_go else ["rules"]) + (_PLAYERS if task.players else [])
    games = task.report.read_kept(task.path, columns)
    chosen = np.ones(len(games), bool) if task.chosen is None else task.chosen
    searched = chosen if is_go else chosen & _stones_stay(games, chosen)
    hits = _picked(_hits(query, games, searched), games, task)

    symmetry, next_point = _in_own_frame(query, hits)
    swapped, has_next = hits["form"] >= SYMMETRY_COUNT, hits["next_node"] != NO_MOVE
    played = hits["next_color"]
    next_color = np.where(has_next, np.where(swapped, BLACK + WHITE - played, played), NOBODY)
    years = games["year"].fill_null(UNKNOWN_YEAR).to_numpy()
    moves = np.where(has_next, alike(query)[next_color, next_point], NOBODY)
    if task.players:
        moves[has_next & ~_is_player(games, task, hits, played)] |= BY_OPPONENT
    tally = Tally(
        _count(years[searched]),
        _count(years[np.bincount(hits["game"], minlength=len(games)) > 0]),
        _count(moves),
        swapped=int(np.where(has_next, moves & COLOR_MASK != played, swapped).sum()),
        unsearchable=int(chosen.sum() - searched.sum()),
    )

    first = slice(task.most)
    game = np.ascontiguousarray(hits["game"][first])
    next_row, next_column = np.divmod(next_point[first], query.pattern.shape[1])
    nexts = next_row, next_column, next_color[first], hits["next_node"][first]
    values = [
        pa.DictionaryArray.from_arrays(np.zeros(len(game), np.int8), [storable(task.report.name)]),
        pa.DictionaryArray.from_arrays(game, games["source"].combine_chunks()),
        games["game"].to_numpy()[game],
        *(hits[name][first] for name in ("node", "move_number", "row", "column")),
        symmetry[first],
        swapped[first],
        *(pa.array(column, mask=~has_next[first]) for column in nexts),
    ]
    return Found(pa.table(values, PATTERN_HITS.names), tally, _decided(task, games, hits, moves))


def _decided(task: Task, games: pa.Table, hits: Array, moves: Array) -> pa.Table:
    winners = games["winner"].fill_null(0).to_numpy()[hits["game"]]
    codes = hits["game"].astype(np.int64) << 32 | moves << 1 | (winners == hits["next_color"])
    codes, counts = np.unique(codes[(winners != 0) & (moves != NOBODY)], return_counts=True)
    keys = games.select(["source", "game"]).take(codes >> 32)
    report = pa.repeat(storable(task.report.name), len(codes))
    columns = [report, *keys.columns, (codes & 0xFFFFFFFF) >> 1, counts, codes & 1 == 1]
    return pa.table(columns, DECIDED_HITS.names).cast(DECIDED_HITS)


def _picked(hits: Array, games: pa.Table, task: Task) -> Array:
    """A hit's side is the one that played its continuation."""
    if side := task.picks.side:
        color = hits["next_color"] if side == "player" else BLACK + WHITE - hits["next_color"]
        hits = hits[_is_player(games, task, hits, color) & (hits["next_node"] != NO_MOVE)]
    if most := task.picks.per_game:
        hits = hits[np.arange(len(hits)) - np.searchsorted(hits["game"], hits["game"]) < most]
    return hits


def _is_player(games: pa.Table, task: Task, hits: Array, colors: Array) -> Array:
    """For each hit, whether a chosen player has that colour in its game."""
    names = pa.array(map(storable, task.players), TEXT)
    is_player = np.array([pc.is_in(games[column], names) for column in _PLAYERS], bool)
    return np.asarray(is_player[(colors == WHITE).astype(int), hits["game"]])


def _stones_stay(games: pa.Table, chosen: Array) -> Array:
    """Which five-in-a-row games the kernel can replay, and turn: the plain ones."""
    names = games["rules"].to_pylist()
    rules = [
        parse_rules(name) if wanted else None for name, wanted in zip(names, chosen, strict=True)
    ]
    return np.array([bool(r and not r.winning_pairs and not r.hex_grid) for r in rules], bool)


def _hits(query: Query, games: pa.Table, searched: Array) -> Array:
    """In the order of game, node and place. `game` is the row in `games`."""
    if not searched.any():
        return np.zeros(0, PatternHit.dtype)
    steps, starts = steps_of(games)
    ends = starts[:-1] + games["main_line_steps"].to_numpy()
    sizes = games["height"].to_numpy() << 8 | games["width"].to_numpy()
    found = []
    for packed in np.unique(sizes[searched]).tolist():
        size, rows = divmod(packed, 1 << 8), np.flatnonzero(searched & (sizes == packed))
        has_captures = query.game_type == "go"
        hits = find_hits(placed(query, size), size, has_captures, steps, starts[rows], ends[rows])
        hits["game"] = rows[hits["game"]]
        found.append(hits)
    hits = _once_each(query, found[0] if len(found) == 1 else np.concatenate(found))
    if query.to_move and not is_own_negative(query):
        hits = hits[_have_turn(query, hits, steps, starts, ends)]
    order = hits["game"].astype(np.int64) << 32 | hits["node"]
    order = order << 12 | hits["row"].astype(np.int64) << 6 | hits["column"]
    return hits.take(np.argsort(order, kind="stable"))


def _once_each(query: Query, hits: Array) -> Array:
    """Of the hits that put stones and edges on the same points, the one that goes on first."""
    if (by_form := skeletons(query)) is None or not len(hits):
        return hits
    skeleton, down, across = by_form[hits["form"]].T
    places = hits["game"].astype(np.int64) << 32 | hits["node"]
    # The board before the first move may share its node with that move.
    places = (places << 1 | (hits["move_number"] > 0)) << 4 | skeleton
    anchors = (hits["row"] + down) << 6 | hits["column"] + across
    next_nodes = np.where(hits["next_node"] == NO_MOVE, np.iinfo(np.int32).max, hits["next_node"])
    is_swapped, points = hits["form"] >= SYMMETRY_COUNT, _in_own_frame(query, hits)[1]
    order = np.lexsort((points, is_swapped, next_nodes, anchors, places))
    is_first = (np.diff(places[order], prepend=-1) != 0) | (
        np.diff(anchors[order], prepend=-1) != 0
    )
    return np.asarray(hits[order[is_first]])


def _have_turn(query: Query, hits: Array, steps: Array, starts: Array, ends: Array) -> Array:
    """For each hit, whether the side to move is the query's."""
    colors = hits["next_color"].copy()
    for index in np.flatnonzero(hits["next_node"] == NO_MOVE):
        line = steps[starts[hits["game"][index]] : ends[hits["game"][index]]]
        if len(moves := line[line & IS_MOVE != 0]):
            colors[index] = BLACK + WHITE - (moves[-1] >> COLOR_SHIFT & 3)
    is_swapped = hits["form"] >= SYMMETRY_COUNT
    return np.asarray((colors == NOBODY) | ((colors == query.to_move) != is_swapped))


def _in_own_frame(query: Query, hits: Array) -> tuple[Array, Array]:
    """Each hit's symmetry, and the point of the pattern that its next move is on."""
    symmetries, points = frames(query)
    where = hits["form"], hits["next_row"], hits["next_column"]
    has_next = hits["next_node"] != NO_MOVE
    return np.where(has_next, symmetries[where], hits["form"] % SYMMETRY_COUNT), points[where]


def _count(values: Array) -> Counter[int]:
    distinct, counts = np.unique(values, return_counts=True)
    return Counter(dict(zip(distinct.tolist(), counts.tolist(), strict=True)))
