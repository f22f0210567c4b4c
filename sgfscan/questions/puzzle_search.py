"""Searching reports for puzzles, a few games at a time, in an order that a seed fixes."""

import random
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from functools import cached_property
from itertools import islice
from typing import NamedTuple

import pyarrow as pa

from sgfscan.games.text import counted, flag_of
from sgfscan.go.fights import load_kernels
from sgfscan.kernels.batch import OutputTooLarge
from sgfscan.liberties import Cell
from sgfscan.questions.corpus import Corpus
from sgfscan.questions.database import GAME
from sgfscan.questions.filters import storable
from sgfscan.questions.game_puzzles import BetterMoves, Choice, GamePuzzles, Row
from sgfscan.questions.hits import Search
from sgfscan.questions.kept_games import shuffled_games
from sgfscan.tables.columns import CELLS, INT, KEY, TEXT, schema
from sgfscan.workers.where import Where, map_in_order

PUZZLES = schema(
    (TEXT, "report"),
    *KEY,
    (INT, "node move_number"),
    (TEXT, "kind"),
    (INT, "color row column stone_count"),
    (CELLS, "solution_cells line_cells"),
    (TEXT, "motif level"),
)

GAMES_IN_A_TASK = 8
# For fewer puzzles or games than this, threads are done before processes would have started.
_WORTH_PROCESSES = 500
# A move is a mistake if it lost so many points.
MISTAKE_POINTS = 2
_MISTAKES = f"""CREATE TABLE IF NOT EXISTS sgfscan.mistakes AS
    SELECT {GAME}, node, best_row, best_column FROM evaluations
    QUALIFY best_row IS NOT NULL
        AND lead(points_lost) OVER (PARTITION BY {GAME} ORDER BY node) >= {MISTAKE_POINTS}"""


class PuzzleSearch(Search):
    """It stops at its limit, so its counts are of the games that it has searched so far."""

    schema = PUZZLES

    def __init__(self, corpus: Corpus, choice: Choice, where: Where, first_task: int = 0) -> None:
        super().__init__(corpus)
        self.choice, self._where = choice, where
        self.title = "Missed chances" if choice.missed else "Go puzzles"
        self.games_searched = first_task * GAMES_IN_A_TASK
        self.game_count, self._games = shuffled_games(
            corpus, choice.seed, GAMES_IN_A_TASK, self.games_searched
        )
        self._limit: int | None = None

    def batches(self, limit: int | None) -> Iterator[pa.RecordBatch]:
        self._limit = limit
        if limit == 0 or self.choice.is_impossible:
            return
        is_long = min(self.game_count, limit or self.game_count) >= _WORTH_PROCESSES
        with closing(self.by_task(in_processes=is_long)) as results:
            for rows in results:
                rows = rows[: None if limit is None else limit - self.hit_count]
                self.hit_count += len(rows)
                self.games_with_hits += len({(r["report"], r["source"], r["game"]) for r in rows})
                if rows:
                    yield pa.RecordBatch.from_pylist(rows, PUZZLES)
                if self.hit_count == limit:
                    return

    def by_task(self, in_processes: bool = False) -> Generator[list[Row], None, None]:
        """The puzzles of each few games, which may be none."""
        players = self.corpus.filters.names_as_written
        tasks = (
            _Task(games, self.choice, players, self._better_moves(games)) for games in self._games
        )
        prepare = load_kernels if in_processes else None
        if self._where.executor is None and self._where.scheduler is None:
            load_kernels()
        with closing(map_in_order(_search, tasks, self._where, {}, prepare)) as results:
            for game_count, rows in results:
                self.games_searched += game_count
                yield rows

    @cached_property
    def _evaluated_reports(self) -> list[str]:
        """The names of those in which KataGo must agree that a chance was missed."""
        reports = self.corpus.reports if self.choice.missed else []
        return [storable(report.name) for report in reports if report.has_evaluations]

    def _better_moves(self, games: pa.Table) -> list[BetterMoves | None]:
        """For each game; None where there are no evaluations to ask."""
        if not self._evaluated_reports:
            return [None] * len(games)
        database = self.corpus.database
        database.execute(_MISTAKES)
        keys = [tuple(row.values()) for row in games.select(GAME.split(", ")).to_pylist()]
        moves: dict[tuple[object, ...], dict[int, Cell]] = {
            k: {} for k in keys if k[0] in self._evaluated_reports
        }
        database.connection.register("some_games", games)
        sql = f"FROM sgfscan.mistakes SEMI JOIN some_games USING ({GAME})"
        for *key, node, row, column in database.execute(sql):
            moves[tuple(key)][node] = row, column
        return [moves.get(key) for key in keys]

    def headline(self) -> str:
        searched = f"{self.games_searched:,} of " if self.games_searched < self.game_count else ""
        games = counted(self.game_count, "game")
        return f"Found {counted(self.hit_count, 'puzzle')} by searching {searched}{games}."

    def printed_columns(self) -> list[str]:
        unprinted = ("node", "row", "column", "line_cells")
        return [name for name in super().printed_columns() if name not in unprinted]

    def notes(self) -> list[str]:
        notes = super().notes()
        if self._evaluated_reports:
            notes.append(
                f"Only evaluated moves count that lost {MISTAKE_POINTS} points or more, where "
                "KataGo's own move is a solution. sgfscan evaluate --at all covers every move."
            )
        if self.hit_count < (1 if self._limit is None else self._limit):
            notes.append(self._what_to_loosen())
        return notes

    def _what_to_loosen(self) -> str:
        choice = self.choice
        flags = [
            *choice.narrowed_by,
            *(["missed"] if choice.missed else []),
            *self.corpus.filters.to_json(),
        ]
        ways = [f"leave out {' or '.join(map(flag_of, flags))}"] if flags else []
        ways += ["raise --per-game"] if 0 < self.hit_count >= choice.per_game else []
        ways += ["scan more Go games"]
        wanted = f" of the {self._limit:,} asked for" if self._limit else ""
        said = (
            f"These games hold {self.hit_count or 'none'}{wanted}. For more, {', or '.join(ways)}."
        )
        if choice.is_impossible:
            said += f" The motif {choice.motif} is a way to capture, so no save puzzle has it."
        return said


class _Task(NamedTuple):
    # Kept rows, with their `report`.
    games: pa.Table
    choice: Choice
    players: Sequence[str]
    better_moves: Sequence[BetterMoves | None]


def _search(task: _Task) -> tuple[int, list[Row]]:
    """The number of games, and their puzzles."""
    rows: list[Row] = []
    for number, better_moves in enumerate(task.better_moves):
        if better_moves is not None and not better_moves:
            continue
        try:
            kept = task.games[number : number + 1]
            game = GamePuzzles(kept, task.choice, task.players, better_moves)
        except OutputTooLarge:
            continue
        rows += islice(game.rows(), task.choice.per_game)
    random.Random(int(task.choice.seed)).shuffle(rows)
    return len(task.games), rows
