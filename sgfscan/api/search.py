"""`sgfscan.find` and `sgfscan.puzzles`."""

import os
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Executor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Unpack
from unicodedata import normalize

import numpy as np
import pandas as pd

from sgfscan.errors import InputError, ScanError
from sgfscan.exports.hit_files import HitFile
from sgfscan.exports.output import Outputs
from sgfscan.formats.encoding import typed_text
from sgfscan.games.diagrams import MAX_PATTERN_BYTES, read_pattern
from sgfscan.games.limits import MAX_BOARD_SIDE
from sgfscan.games.matrices import read_matrix
from sgfscan.games.pattern import Pattern
from sgfscan.games.steps import BLACK, WHITE
from sgfscan.games.text import flag_of
from sgfscan.questions.corpus import Corpus, game_types, open_reports, usual_size
from sgfscan.questions.filters import FilterArguments, Filters
from sgfscan.questions.hits import Picks, Search
from sgfscan.questions.sql_searches import find_ataris, find_events, find_irregular, find_rows
from sgfscan.reports.frames import to_frame
from sgfscan.reports.report import Report
from sgfscan.sources.inputs import MissingInput, PathText
from sgfscan.workers.where import Where

if TYPE_CHECKING:
    from sgfscan.api.position import Position
    from sgfscan.questions.game_puzzles import Choice

_KINDS = ("event", "atari", "pattern", "position", "moves", "sql", "irregular")
_ON_BOARDS = ("pattern", "position", "moves")
# The kinds of search that each further argument goes with.
_GOES_WITH = {
    "fixed_color": _ON_BOARDS,
    "game": ("position",),
    "move": ("position",),
    "executor": _ON_BOARDS,
    "scheduler": _ON_BOARDS,
}


@dataclass(frozen=True, eq=False)
class Wanted:
    """What to look for, and where the work runs. The fields are the arguments of `find`."""

    event: str | None = None
    atari: str | None = None
    pattern: PathText | None = None
    position: Any = None
    sql: str | None = None
    fixed_color: bool = False
    game: int | None = None
    move: int | None = None
    game_type: str | None = None
    jobs: int | None = None
    executor: Executor | None = None
    scheduler: str | None = None
    moves: str | Sequence[str] | None = None
    shuffle: int | None = None
    per_game: int | None = None
    side: str | None = None
    title: str | None = None
    irregular: bool = False

    def __post_init__(self) -> None:
        given = [
            name for name, value in vars(self).items() if value is not None and value is not False
        ]
        kinds = [name for name in given if name in _KINDS]
        if len(kinds) != 1:
            raise InputError(
                "give exactly one of --event, --atari, --irregular, --pattern, --position, --moves "
                "and --sql"
            )
        for name in given:
            if kinds[0] not in _GOES_WITH.get(name, _KINDS):
                raise InputError(f"{flag_of(name)} does not go with --{kinds[0]}")

    @property
    def is_on_boards(self) -> bool:
        return any(getattr(self, kind) is not None for kind in _ON_BOARDS)


def find(
    out: PathText | Iterable[PathText],
    *,
    event: str | None = None,
    atari: str | None = None,
    pattern: PathText | None = None,
    position: "PathText | Position | Sequence[Sequence[int]] | np.ndarray[Any, Any] | None" = None,
    moves: str | Sequence[str] | None = None,
    sql: str | None = None,
    irregular: bool = False,
    fixed_color: bool = False,
    game: int | None = None,
    move: int | None = None,
    limit: int | None = None,
    shuffle: int | None = None,
    per_game: int | None = None,
    side: str | None = None,
    title: str | None = None,
    path: PathText | None = None,
    overwrite: bool = False,
    game_type: str | None = None,
    jobs: int | None = None,
    executor: Executor | None = None,
    scheduler: str | None = None,
    allow_unfinished: bool = False,
    **filters: Unpack[FilterArguments],
) -> pd.DataFrame:
    """The hits of one search: by `event`, `atari`, `irregular`, `pattern`, `position`, `moves` or
    `sql`.

    `pattern` is a file, or the diagram itself if it holds a line break. `position` is a file, a
    `Position` or a 0/1/2 matrix. `moves` are like "Q16 D4". With `path`, the hits are also
    written there, as `-o` would.
    The frame's `attrs` count all hits, whatever the `limit`, and hold the summary.
    """
    wanted = Wanted(
        event, atari, pattern, position, sql, fixed_color, game, move, game_type, jobs, executor,
        scheduler, moves, shuffle, per_game, side, title, irregular,
    )  # fmt: skip
    reports = open_reports(out, allow_unfinished)
    file = hit_file(wanted, path, limit, reports, overwrite, filters.get("aliases"))
    with open_search(reports, wanted, Filters(**filters)) as search:
        return _as_frame(search, limit, file)


def puzzles(
    out: PathText | Iterable[PathText],
    *,
    kind: str | None = None,
    motif: str | None = None,
    level: str | None = None,
    missed: bool = False,
    limit: int | None = None,
    seed: int = 0,
    per_game: int = 1,
    title: str | None = None,
    path: PathText | None = None,
    overwrite: bool = False,
    jobs: int | None = None,
    executor: Executor | None = None,
    scheduler: str | None = None,
    allow_unfinished: bool = False,
    **filters: Unpack[FilterArguments],
) -> pd.DataFrame:
    """Capturing and saving puzzles from the games, in an order that `seed` fixes.

    With `path`, they are also written there, as `-o` would. The search stops at `limit`, which
    for a sheet is 12 unless given. The frame's `attrs` hold the counts and the notes.
    """
    from sgfscan.questions.game_puzzles import Choice

    reports, where = open_reports(out, allow_unfinished), Where(jobs, executor, scheduler)
    choice = Choice(kind, motif, level, bool(missed), seed, per_game)
    file = puzzle_file(path, limit, reports, overwrite, filters.get("aliases"))
    with open_puzzles(reports, choice, Filters(**filters), where, title) as search:
        return _as_frame(search, file.limit(limit) if file else limit, file)


def _as_frame(search: Search, limit: int | None, file: HitFile | None) -> pd.DataFrame:
    hits = search.reader(limit).read_all()
    if file:
        file.write(search, hits[: file.limit(limit)].to_reader())
    frame = to_frame(hits)
    frame.attrs = search.facts()
    return frame


def hit_file(
    wanted: Wanted,
    path: PathText | None,
    limit: int | None,
    reports: Sequence[Report],
    overwrite: bool,
    aliases: object,
) -> HitFile | None:
    """The file for the hits, if any. Raises `InputError` before any work is done."""
    _check_limit(limit)
    if path is None:
        return None
    return HitFile(
        path,
        wanted.is_on_boards,
        Outputs(reports, [wanted.pattern, wanted.position, aliases], overwrite),
    )


def puzzle_file(
    path: PathText | None,
    limit: int | None,
    reports: Sequence[Report],
    overwrite: bool,
    aliases: object,
) -> HitFile | None:
    """As `hit_file`, for puzzles."""
    from sgfscan.exports.puzzle_files import PuzzleFile

    _check_limit(limit)
    return None if path is None else PuzzleFile(path, False, Outputs(reports, [aliases], overwrite))


def _check_limit(limit: int | None) -> None:
    if limit is not None and limit < 0:
        raise InputError(f"--limit: {limit} is not 0 or more")


@contextmanager
def open_puzzles(
    reports: Sequence[Report], choice: "Choice", filters: Filters, where: Where, title: str | None
) -> Iterator[Search]:
    """The search for puzzles. They can be read while the block lasts."""
    from sgfscan.questions.puzzle_search import PuzzleSearch

    with Corpus(reports, filters, "go") as corpus:
        search = PuzzleSearch(corpus, choice, where)
        search.title = title or search.title
        yield search


@contextmanager
def open_search(reports: Sequence[Report], wanted: Wanted, filters: Filters) -> Iterator[Search]:
    """The search that was asked for. Its hits can be read while the block lasts."""
    picks = Picks(wanted.shuffle, wanted.per_game, wanted.side)
    if picks.side and not filters.players:
        raise InputError("--side needs --player")
    opening = _on_boards if wanted.is_on_boards else _in_tables
    with opening(reports, wanted, filters, picks) as search:
        search.title = wanted.title or search.title
        yield search


@contextmanager
def _in_tables(
    reports: Sequence[Report], wanted: Wanted, filters: Filters, picks: Picks
) -> Iterator[Search]:
    if wanted.sql is None and wanted.game_type == "inarow":
        raise InputError("five-in-a-row games have no ataris or events; try --sql on threats")
    with Corpus(reports, filters, "go" if wanted.sql is None else wanted.game_type) as corpus:
        if wanted.event is not None:
            yield find_events(corpus, picks, wanted.event)
        elif wanted.irregular:
            yield find_irregular(corpus, picks)
        elif wanted.atari is not None:
            yield find_ataris(corpus, picks, wanted.atari)
        else:
            yield find_rows(corpus, picks, wanted.sql or "")


@contextmanager
def _on_boards(
    reports: Sequence[Report], wanted: Wanted, filters: Filters, picks: Picks
) -> Iterator[Search]:
    title, pattern, own_type = "Whole-board search", None, None
    if wanted.pattern is not None:
        title, pattern = "Pattern search", _pattern(wanted.pattern)
    elif wanted.position is not None:
        pattern, own_type = _position(wanted, reports)
    # Imported here, since the other searches need no Numba.
    from sgfscan.questions.pattern_forms import Query
    from sgfscan.questions.pattern_search import PatternSearch

    held = [kind for report in reports for kind in game_types(report)]
    game_type = wanted.game_type or own_type or min(held, default="go")
    with Corpus(reports, filters, game_type) as corpus:
        to_move = None
        if pattern is None:
            pattern, to_move = _after_moves(wanted.moves or "", corpus, game_type)
        query = Query(pattern, bool(wanted.fixed_color), game_type, to_move)
        where = Where(wanted.jobs, wanted.executor, wanted.scheduler)
        yield PatternSearch(corpus, picks, query, title, where)


def _pattern(given: PathText) -> Pattern:
    if isinstance(given, str) and "\n" in given:
        return read_pattern(given)
    name = os.fspath(given)
    try:
        if name == "-":
            content = sys.stdin.buffer.read(MAX_PATTERN_BYTES + 1)
        else:
            with open(os.path.expanduser(name), "rb") as file:
                content = file.read(MAX_PATTERN_BYTES + 1)
    except OSError as error:
        raise InputError(f"--pattern: cannot read {name}: {error.strerror}") from None
    if len(content) > MAX_PATTERN_BYTES:
        raise InputError(f"--pattern: {name} is too long to be one diagram")
    return read_pattern(typed_text(content), "--pattern" if name == "-" else name)


def _position(wanted: Wanted, reports: Sequence[Report]) -> tuple[Pattern, str | None]:
    """The board as a pattern with four edges; and "inarow" if it is known to be of such a game."""
    given = wanted.position
    if isinstance(given, str | os.PathLike):
        given = _read_position(given, wanted.game or 0, wanted.move, reports)
    elif wanted.game is not None or wanted.move is not None:
        raise InputError("--game and --move choose a board from a file, and this is one already")
    board = np.array(read_matrix(getattr(given, "go_board", given), MAX_BOARD_SIDE, "position"))
    is_inarow = getattr(given, "game_type", None) == "inarow"
    return Pattern.of_board(board), "inarow" if is_inarow else None


def _after_moves(moves: str | Sequence[str], corpus: Corpus, game_type: str) -> tuple[Pattern, int]:
    """The whole board, and the side to move."""
    from sgfscan.api.position import Position

    typed = normalize("NFKC", moves if isinstance(moves, str) else " ".join(moves))
    position = Position.from_board(np.zeros(usual_size(corpus), np.int8))
    played = re.findall(r"\d+,\d+|[^\s,;\"'-]+", typed)
    for number, move in enumerate(played, 1):
        asker = f"--moves, move {number}"
        point = None if move.lower() == "pass" else move
        if game_type == "go":
            position = position.play(point and position.empty_cell(point, asker))
        elif point:
            # Nothing is captured, and the columns have a letter I.
            cell = replace(position, game_type=game_type).empty_cell(point, asker)
            position.go_board[cell] = 2 - number % 2
    return Pattern.of_board(position.go_board), WHITE if len(played) % 2 else BLACK


def _read_position(
    source: PathText, game: int, move: int | None, reports: Sequence[Report]
) -> "Position":
    """A source that is not there may be one that a report names."""
    from sgfscan.api.read_positions import read_position

    with suppress(MissingInput):
        return read_position(source, game, move=move)
    for report in reports[:-1]:
        with suppress(ScanError):
            return read_position(source, game, move=move, report=report.store.place)
    return read_position(source, game, move=move, report=reports[-1].store.place)
