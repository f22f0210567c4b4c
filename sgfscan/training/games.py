"""Which kept games give examples, and in what order they are read."""

import hashlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sgfscan.errors import InputError, ReportError
from sgfscan.games.kept import steps_of
from sgfscan.games.record import Array
from sgfscan.games.steps import IS_MOVE
from sgfscan.games.text import counted
from sgfscan.questions.corpus import Corpus
from sgfscan.questions.filters import Filters
from sgfscan.questions.kept_games import chosen_parts
from sgfscan.reports.report import Report
from sgfscan.reports.store import Facts
from sgfscan.tables.dyer import dyer_signatures

COLUMNS = ("source", "game", "height", "width", "steps", "main_line_steps", "winner")

# A shuffled pass draws on a pool of about this many games at a time, and of at most so many bytes.
POOL_GAMES = 30_000
POOL_BYTES = 32 << 20
# Reading a game takes under a hundredth of the time that its examples do.
_MOST_READINGS = 16

Share = tuple[float, float]
EVERYTHING = (0.0, 1.0)


class ChosenGames(NamedTuple):
    """One file of kept games, with a bit for each that says whether it is chosen."""

    report: Report
    path: str
    packed: Array
    game_count: int
    # A report that is deleted and made anew uses the same names for other games.
    stamp: Facts | None

    def chosen(self) -> Array:
        return np.flatnonzero(np.unpackbits(self.packed))

    def read(self, rows: Array, columns: Sequence[str] = COLUMNS) -> pa.Table:
        games = self.report.read_kept(self.path, columns)
        if self.report.store.facts(self.path) != self.stamp:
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


def choose_games(corpus: Corpus) -> list[ChosenGames]:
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


def narrowed(
    parts: Iterable[ChosenGames], share: Share, worker: int = 0, workers: int = 1
) -> list[ChosenGames]:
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


def in_order(parts: Iterable[ChosenGames]) -> Iterator[pa.Table]:
    return (part.read(part.chosen()) for part in parts)


def shuffled(parts: Sequence[ChosenGames], random: np.random.Generator) -> Iterator[pa.Table]:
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


def _part(report: Report, path: str, rows: Array) -> list[ChosenGames]:
    if not len(rows):
        return []
    chosen = np.zeros(rows[-1] + 1, bool)
    chosen[rows] = True
    return [ChosenGames(report, path, np.packbits(chosen), len(rows), report.store.facts(path))]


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
