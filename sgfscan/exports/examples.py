"""The examples of some kept games, from which any can be turned into a batch's arrays."""

import hashlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import numpy.typing as npt
import pyarrow as pa
import pyarrow.compute as pc

from sgfscan.errors import InputError, ReportError
from sgfscan.games.kept import steps_of
from sgfscan.games.record import Array
from sgfscan.games.steps import (
    COLOR_SHIFT,
    COORDINATE_MASK,
    ENDS_NODE,
    IS_MOVE,
    NOWHERE,
    POINT_MASK,
    ROW_SHIFT,
)
from sgfscan.games.symmetries import board_images
from sgfscan.games.text import counted
from sgfscan.go.board import BOARD, CELLS, CHANGE
from sgfscan.go.compiler import new_struct
from sgfscan.go.ladders import READER
from sgfscan.go.planes import (
    EXAMPLE,
    LADDER,
    Plane,
    Shows,
    describe_boards,
    fill_planes,
    mark_ladders,
)
from sgfscan.questions.corpus import Corpus, chosen_parts
from sgfscan.reports.filters import Filters
from sgfscan.reports.likeness import dyer_signatures
from sgfscan.reports.report import Report

TrainingBatch = dict[str, npt.NDArray[Any]]

COLUMNS = ("source", "game", "height", "width", "steps", "main_line_steps", "winner")


class Examples:
    """Every main-line move and pass of some games, in order."""

    def __init__(self, games: pa.Table, planes: Sequence[Plane]) -> None:
        self._wanted = np.array([(plane.shows, plane.number) for plane in planes], np.int64)
        self._wants_ladders = [Shows.BIT, LADDER] in self._wanted.tolist()
        self._sources = np.array(games["source"].to_pylist(), object)
        self._numbers = games["game"].to_numpy()
        self._winners = games["winner"].fill_null(-1).to_numpy().astype(np.int8)
        self._steps, starts = steps_of(games)
        self.rows = _find_examples(games, self._steps, starts)
        self._points = np.empty(0, np.uint8)

    def stretches(self, buffer: Array) -> Iterator[Array]:
        """Describe as many boards at a time as fit in the buffer, and give their indices.

        Only those of the latest stretch can be made into a batch.
        """
        self._points = buffer
        areas = self.rows["height"].astype(np.int64) * self.rows["width"]
        starts = np.append(0, np.cumsum(areas))
        first = 0
        while first < len(self.rows):
            end = int(np.searchsorted(starts, starts[first] + len(buffer), "right")) - 1
            rows = self.rows[first:end]
            rows["start"] = starts[first:end] - starts[first]
            history = np.empty(CELLS, CHANGE)
            describe_boards(new_struct(BOARD), history, self._steps, rows, buffer)
            if self._wants_ladders:
                mark_ladders(new_struct(READER), np.full(CELLS, -1), rows, buffer)
            yield np.arange(first, end)
            first = end

    def batch(self, chosen: Array, turn_by: np.random.Generator | None) -> TrainingBatch:
        """The chosen examples must be of one board size."""
        rows = self.rows.take(chosen)
        height, width = int(rows["height"][0]), int(rows["width"][0])
        images = _images(height, width)
        symmetries = np.zeros(len(rows), np.int64)
        if turn_by is not None:
            symmetries = turn_by.integers(len(images), size=len(rows))
        planes = np.empty((len(rows), len(self._wanted), height * width), np.uint8)
        turned = np.empty(height * width, np.uint8)
        fill_planes(
            planes, self._wanted, self.rows, self._points, chosen, symmetries, images, turned
        )
        return {
            "planes": planes.reshape(len(rows), -1, height, width),
            "move": images[symmetries, rows["move"]].astype(np.int64),
            "color": rows["color"].copy(),
            "winner": self._winners[rows["game"]],
            "source": self._sources[rows["game"]].astype(str),
            "game": self._numbers[rows["game"]],
            "node": rows["node"].copy(),
        }


def _find_examples(games: pa.Table, steps: Array, starts: Array) -> Array:
    moves: Array = np.flatnonzero(steps & IS_MOVE)
    game: Array = np.searchsorted(starts, moves, "right") - 1
    on_main_line = moves - starts[game] < games["main_line_steps"].to_numpy()[game]
    moves, game = moves[on_main_line], game[on_main_line]
    nodes_before = np.append(0, np.cumsum(steps >= ENDS_NODE))
    heights, widths = games["height"].to_numpy()[game], games["width"].to_numpy()[game]
    point = steps[moves] & POINT_MASK

    examples = np.zeros(len(moves), EXAMPLE)
    examples["game"], examples["height"], examples["width"] = game, heights, widths
    examples["step"], examples["first_step"] = moves, starts[game]
    examples["node"] = nodes_before[moves] - nodes_before[starts[game]]
    examples["number"] = np.arange(len(moves)) - np.searchsorted(moves, starts[game])
    examples["color"] = steps[moves] >> COLOR_SHIFT & 3
    on_board = (point >> ROW_SHIFT) * widths + (point & COORDINATE_MASK)
    examples["move"] = np.where(point == NOWHERE, heights * widths, on_board)
    return examples


@lru_cache(maxsize=64)
def _images(height: int, width: int) -> Array:
    """Where each point goes under each of the board's symmetries, and last, where a pass does."""
    images = board_images(np.arange(height * width).reshape(height, width))
    return np.array([[*image.flat, height * width] for image in images], np.uint16)


# Which kept games give examples, and in what order they are read.

# A shuffled pass draws on a pool of about this many games at a time, and of at most so many bytes.
POOL_GAMES = 30_000
POOL_BYTES = 32 << 20
# Reading a game takes under a hundredth of the time that its examples do.
_MOST_READINGS = 16

Share = tuple[float, float]
EVERYTHING = (0.0, 1.0)


class Part(NamedTuple):
    """One file of kept games, with a bit for each that says whether it is chosen."""

    report: Report
    path: str
    packed: Array
    game_count: int
    # The file's size and time. A report that is made anew uses the same names for other games.
    stamp: tuple[int | None, int]

    def chosen(self) -> Array:
        return np.flatnonzero(np.unpackbits(self.packed))

    def read(self, rows: Array, columns: Sequence[str] = COLUMNS) -> pa.Table:
        games = self.report.read_kept(self.path, columns)
        if _stamp(self.report, self.path) != self.stamp:
            raise self.report.interrupted()
        return games.select(columns).take(rows)


def training_filters(
    given: Mapping[str, Any], include_suspect: bool, include_irregular: bool
) -> Filters:
    """Suspect and irregular games are left out by default, since their moves make wrong labels."""
    filters = Filters(**given)
    if filters.skip_suspect and include_suspect:
        raise InputError("give --skip-suspect or --include-suspect, not both")
    if filters.skip_irregular and include_irregular:
        raise InputError("give --skip-irregular or --include-irregular, not both")
    filters.skip_suspect, filters.skip_irregular = not include_suspect, not include_irregular
    return filters


def doubtful_game_notes(corpus: Corpus) -> list[str]:
    """How many games `training_filters` left out, and how to get them."""
    return [
        f"Left out {counted(count, f'{kind} game')}; --include-{kind} keeps such games."
        for kind in ("suspect", "irregular")
        if (count := corpus.left_out.get(f"skip_{kind}"))
    ]


def training_notes(corpus: Corpus) -> list[str]:
    """The corpus's notes, in which a filter that is on by default is not named as if given."""
    by_default = ("--skip-suspect ", "--skip-irregular ")
    notes = [note for note in corpus.notes() if not note.startswith(by_default)]
    return notes + doubtful_game_notes(corpus)


def choose_games(corpus: Corpus) -> list[Part]:
    """The Go games that pass the filters. Raises `ReportError` if there are none."""
    parts = []
    for report in corpus.reports:
        for path, passes in chosen_parts(corpus, report):
            types = report.read_kept(path, ["game_type"])["game_type"]
            is_go = pc.equal(types, "go").to_numpy()
            parts += _part(
                report, path, np.flatnonzero(is_go if passes is None else is_go & passes)
            )
    if not parts:
        names = ", ".join(report.name for report in corpus.reports)
        raise ReportError(" ".join([f"no Go game was found in {names}.", *training_notes(corpus)]))
    return parts


def narrowed(parts: Iterable[Part], share: Share, worker: int = 0, workers: int = 1) -> list[Part]:
    """The games in a range of the split; and of those, the ones dealt to this worker."""
    kept, dealt = [], 0
    for part in parts:
        rows = part.chosen()
        if share != EVERYTHING:
            places = _places(part.read(rows, [*COLUMNS, "signature"]))
            rows = rows[(share[0] <= places) & (places < share[1])]
        kept += _part(part.report, part.path, rows[(worker - dealt) % workers :: workers])
        dealt += len(rows)
    return kept


def in_order(parts: Iterable[Part]) -> Iterator[pa.Table]:
    return (part.read(part.chosen()) for part in parts)


def shuffled(parts: Sequence[Part], random: np.random.Generator) -> Iterator[pa.Table]:
    """Every game once, in pools that are drawn from all over the reports.

    Where the games do not fit in one pool, the parts are read several times, and each reading
    takes another random sample of every part.
    """
    readings = min(-(-sum(part.game_count for part in parts) // POOL_GAMES), _MOST_READINGS)
    seeds = random.integers(1 << 62, size=len(parts))
    pool: list[pa.Table] = []
    for reading in range(readings):
        size = 0
        for index in random.permutation(len(parts)).tolist():
            rows = parts[index].chosen()
            reading_of = np.random.default_rng(seeds[index]).integers(readings, size=len(rows))
            pool.append(parts[index].read(rows[reading_of == reading]))
            size += pool[-1].nbytes
            if size >= POOL_BYTES:
                yield _drain(pool, random)
                size = 0
        if pool:
            yield _drain(pool, random)


def _drain(pool: list[pa.Table], random: np.random.Generator) -> pa.Table:
    games = pa.concat_tables(pool)
    pool.clear()
    return games.take(random.permutation(games.num_rows))


def _part(report: Report, path: str, rows: Array) -> list[Part]:
    if not len(rows):
        return []
    chosen = np.zeros(rows[-1] + 1, bool)
    chosen[rows] = True
    return [Part(report, path, np.packbits(chosen), len(rows), _stamp(report, path))]


def _stamp(report: Report, path: str) -> tuple[int | None, int]:
    size = report.store.size(path)
    return size, 0 if size is None else report.store.modified(path)


def _places(games: pa.Table) -> Array:
    """Each game's place from 0 up to 1. Near copies share a Dyer signature, and so a place."""
    steps, starts = steps_of(games)
    moves_before = np.append(0, np.cumsum(steps & IS_MOVE != 0))
    firsts = starts[:-1]
    counts = moves_before[firsts + games["main_line_steps"].to_numpy()] - moves_before[firsts]
    heights, widths = games["height"].to_numpy(), games["width"].to_numpy()
    keys = pc.coalesce(dyer_signatures(steps, firsts, counts, heights, widths), games["signature"])
    hashes = (hashlib.sha256(key.encode()).digest()[:6] for key in keys.to_pylist())
    return np.array([int.from_bytes(start) / 256**6 for start in hashes])
