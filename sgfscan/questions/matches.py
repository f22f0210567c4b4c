"""One task of a pattern search: from a part of the kept games to its hits and their tally."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sgfscan.games.kept import steps_of
from sgfscan.games.pattern import Form, Pattern
from sgfscan.games.record import Array
from sgfscan.games.rulesets import parse_rules
from sgfscan.games.steps import BLACK, WHITE
from sgfscan.games.symmetries import SYMMETRY_COUNT
from sgfscan.go.pattern_search import NO_MOVE, PatternHit, find_hits
from sgfscan.go.patterns import Placements, place
from sgfscan.questions.filters import storable
from sgfscan.questions.hits import Picks
from sgfscan.reports.report import Report
from sgfscan.tables.columns import INT, KEY, TEXT, schema

UNKNOWN_YEAR = 0
# As a move's colour: the game has no further move in the area.
NOBODY = 0

# A point of the pattern, counted row by row, times 4, plus a colour. Moves that a symmetry of the
# pattern makes alike have one number.
Move = int


@dataclass
class Tally:
    # By year.
    games: Counter[int] = field(default_factory=Counter)
    games_with_hits: Counter[int] = field(default_factory=Counter)
    # Hits by next move.
    continuations: Counter[Move] = field(default_factory=Counter)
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


class Query(NamedTuple):
    """What a pattern search looks for."""

    pattern: Pattern
    fixed_color: bool
    game_type: str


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
    columns = _COLUMNS + ([] if is_go else ["rules"]) + (_PLAYERS if task.picks.side else [])
    games = task.report.read_kept(task.path, columns)
    chosen = np.ones(len(games), bool) if task.chosen is None else task.chosen
    searched = chosen if is_go else chosen & _stones_stay(games, chosen)
    hits = _picked(_hits(query, games, searched), games, task)

    symmetry, next_point = _in_own_frame(query, hits)
    swapped, has_next = hits["form"] >= SYMMETRY_COUNT, hits["next_node"] != NO_MOVE
    played = hits["next_color"]
    next_color = np.where(has_next, np.where(swapped, BLACK + WHITE - played, played), NOBODY)
    years = games["year"].fill_null(UNKNOWN_YEAR).to_numpy()
    moves = np.where(has_next, _alike(query)[next_color, next_point], NOBODY)
    tally = Tally(
        _count(years[searched]),
        _count(years[np.bincount(hits["game"], minlength=len(games)) > 0]),
        _count(moves),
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


@lru_cache(maxsize=4)
def _alike(query: Query) -> Array:
    """By colour and point of the pattern: the `Move`, which is the least of its mirror images."""
    twins = [form for form in _forms(query) if form.looks == query.pattern]
    points = np.array([twin.origins.ravel() for twin in twins], np.int64)
    swapped = np.array([[twin.swapped] for twin in twins])
    moves = np.zeros((3, points.shape[1]), np.int64)
    for color in (BLACK, WHITE):
        colors = np.where(swapped, BLACK + WHITE - color, color)
        least_color, least_point = np.divmod((colors << 16 | points).min(axis=0), 1 << 16)
        moves[color] = least_point << 2 | least_color
    return moves


def _picked(hits: Array, games: pa.Table, task: Task) -> Array:
    """A hit's side is the one that played its continuation."""
    if side := task.picks.side:
        names = pa.array(map(storable, task.players), TEXT)
        is_player = np.array([pc.is_in(games[column], names) for column in _PLAYERS], bool)
        color = hits["next_color"] if side == "player" else BLACK + WHITE - hits["next_color"]
        is_wanted = is_player[(color == WHITE).astype(int), hits["game"]]
        hits = hits[is_wanted & (hits["next_node"] != NO_MOVE)]
    if most := task.picks.per_game:
        hits = hits[np.arange(len(hits)) - np.searchsorted(hits["game"], hits["game"]) < most]
    return hits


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
        hits = find_hits(_placed(query, size), size, has_captures, steps, starts[rows], ends[rows])
        hits["game"] = rows[hits["game"]]
        found.append(hits)
    hits = found[0] if len(found) == 1 else np.concatenate(found)
    order = hits["game"].astype(np.int64) << 32 | hits["node"]
    order = order << 12 | hits["row"].astype(np.int64) << 6 | hits["column"]
    return hits.take(np.argsort(order, kind="stable"))


@lru_cache(maxsize=4)
def _forms(query: Query) -> list[Form]:
    return list(query.pattern.forms(query.fixed_color))


@lru_cache(maxsize=64)
def _placed(query: Query, size: tuple[int, int]) -> Placements:
    return place(_forms(query), *size)


def _in_own_frame(query: Query, hits: Array) -> tuple[Array, Array]:
    """Each hit's symmetry, and the point of the pattern that its next move is on."""
    symmetries, points = _frames(query)
    where = hits["form"], hits["next_row"], hits["next_column"]
    has_next = hits["next_node"] != NO_MOVE
    return np.where(has_next, symmetries[where], hits["form"] % SYMMETRY_COUNT), points[where]


@lru_cache(maxsize=4)
def _frames(query: Query) -> tuple[Array, Array]:
    """By form and point on the board: a symmetry, and the pattern's point that it puts there.

    A symmetric pattern fits in several ways. The one that gives the earliest point is taken, so
    that mirror images of one answer get the same coordinates.
    """
    forms, side = _forms(query), max(query.pattern.shape)
    symmetries, points = np.zeros((2, len(forms), side, side), np.int32)
    for number, form in enumerate(forms):
        twins = [f for f in forms if (f.looks, f.swapped) == (form.looks, form.swapped)]
        origins = np.stack([twin.origins for twin in twins])
        area = number, slice(form.looks.shape[0]), slice(form.looks.shape[1])
        symmetries[area] = np.array([twin.symmetry for twin in twins])[origins.argmin(axis=0)]
        points[area] = origins.min(axis=0)
    return symmetries, points


def _count(values: Array) -> Counter[int]:
    distinct, counts = np.unique(values, return_counts=True)
    return Counter(dict(zip(distinct.tolist(), counts.tolist(), strict=True)))
