"""Searching reports for puzzles, a few games at a time, in an order that a seed fixes."""

import random
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import groupby, islice
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from sgfscan.errors import InputError
from sgfscan.games.events import LEVELS, MOTIFS, PUZZLE_KINDS
from sgfscan.games.record import Array
from sgfscan.games.steps import BLACK, WHITE
from sgfscan.games.text import counted, flag_of
from sgfscan.go.batch import MOVE, OutputTooLarge
from sgfscan.go.fights import Fight, decided_fights
from sgfscan.go.puzzles import as_puzzle, motif_of
from sgfscan.go.stacks import liberty_counts
from sgfscan.liberties import Cell
from sgfscan.questions.corpus import Corpus, shuffled_games
from sgfscan.questions.hits import Search, require_whole
from sgfscan.reports.analysis import analyse_games
from sgfscan.reports.columns import CELLS, INT, KEY, TEXT, schema
from sgfscan.scanning.executors import Where, map_in_order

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
# A position is calm only if no ko is taken within so many moves of it.
_CALM_MOVES = 4

_SAVING_MOTIFS = (None, "race", "other")

Row = dict[str, Any]
# A position, and a stone of the group that is fought over.
Moment = tuple[int, Cell]


@dataclass(frozen=True)
class Choice:
    """Which puzzles are wanted. The fields are arguments of `sgfscan.puzzles`."""

    kind: str | None = None
    motif: str | None = None
    level: str | None = None
    missed: bool = False
    seed: int = 0
    per_game: int = 1

    def __post_init__(self) -> None:
        for name, known in (("kind", PUZZLE_KINDS), ("motif", MOTIFS), ("level", LEVELS)):
            if (given := getattr(self, name)) not in (None, *known):
                raise InputError(f"{flag_of(name)}: {given!r} is not one of {', '.join(known)}")
        require_whole(self.seed, 0, "--seed")
        require_whole(self.per_game, 1, "--per-game")

    @property
    def narrowed_by(self) -> list[str]:
        return [name for name in ("kind", "motif", "level") if getattr(self, name)]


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
        if limit == 0:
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
        tasks = (_Task(games, self.choice, self.corpus.filters.players) for games in self._games)
        prepare = _load_kernel if in_processes else None
        with closing(map_in_order(_search, tasks, self._where, {}, prepare)) as results:
            for game_count, rows in results:
                self.games_searched += game_count
                yield rows

    def headline(self) -> str:
        searched = f"{self.games_searched:,} of " * (self.games_searched < self.game_count)
        games = counted(self.game_count, "game")
        return f"Found {counted(self.hit_count, 'puzzle')} in {searched}{games}."

    def printed_columns(self) -> list[str]:
        unprinted = ("node", "row", "column", "line_cells")
        return [name for name in super().printed_columns() if name not in unprinted]

    def notes(self) -> list[str]:
        notes = super().notes()
        if self.hit_count < (1 if self._limit is None else self._limit):
            notes.append(self._what_to_loosen())
        return notes

    def _what_to_loosen(self) -> str:
        choice = self.choice
        flags = [*choice.narrowed_by, *["missed"] * choice.missed, *self.corpus.filters.to_json()]
        ways = [f"leave out {' or '.join(map(flag_of, flags))}"] * bool(flags)
        ways += ["raise --per-game"] * (0 < self.hit_count >= choice.per_game)
        ways += ["scan more Go games"]
        wanted = f" of the {self._limit:,} asked for" if self._limit else ""
        said = (
            f"These games hold {self.hit_count or 'none'}{wanted}. For more, {', or '.join(ways)}."
        )
        if choice.kind == "save" and choice.motif not in _SAVING_MOTIFS:
            said += f" The motif {choice.motif} is a way to capture, so no save puzzle has it."
        return said


class _Task(NamedTuple):
    # Kept rows, with their `report`.
    games: pa.Table
    choice: Choice
    players: Sequence[str]


def _load_kernel() -> None:
    decided_fights(np.zeros((1, 1, 1), np.int8), np.zeros((0, 3), int))


def _search(task: _Task) -> tuple[int, list[Row]]:
    """The number of games, and their puzzles."""
    rows: list[Row] = []
    for number in range(len(task.games)):
        try:
            game = _Game(task.games[number : number + 1], task.choice, task.players)
        except OutputTooLarge:
            continue
        rows += islice(game.puzzles(), task.choice.per_game)
    random.Random(int(task.choice.seed)).shuffle(rows)
    return len(task.games), rows


class _Game:
    """The main line of one game. A position is its index in `boards`."""

    def __init__(self, kept: pa.Table, choice: Choice, players: Sequence[str]) -> None:
        (self._facts,), self._choice = kept.to_pylist(), choice
        sides = {BLACK: self._facts["black_player"], WHITE: self._facts["white_player"]}
        self._colors = [color for color, name in sides.items() if name in players or not players]
        batch, result = analyse_games(kept, "boards").replayed[:2]
        selected = batch.nodes["selected"]
        self._nodes, self._positions = batch.nodes[selected], result.positions[selected]
        self.boards = result.matrices.reshape(-1, self._facts["height"], self._facts["width"])

    def puzzles(self) -> Iterator[Row]:
        """In a shuffled order. A group gives only its first."""
        choice = self._choice

        def place(moments: list[Moment]) -> float:
            chance = random.Random(f"{choice.seed} {self._facts['signature']} {moments[0]}")
            # Saves are twice as common as captures, and would fill a sheet.
            return chance.random() * (3 if self._fight(*moments[0]).defends else 1)

        if choice.motif not in _SAVING_MOTIFS and not choice.missed:
            # Most games lack the motif, and few of their moves look like it.
            likely = self._moments(self._look_like(choice.motif))
            if not any(self._may_be_wanted(*moment) for moment in likely):
                return
        for moments in sorted(self._by_group(self._moments()), key=place):
            if any(self._may_be_wanted(*moment) for moment in moments):
                row = next(filter(None, (self._puzzle(*moment) for moment in moments)), None)
                if row and all(row[name] == getattr(choice, name) for name in choice.narrowed_by):
                    yield row

    def _moments(self, are_tried: Array | bool = True) -> Iterator[Moment]:
        """Where a move decided a fight. If it decided several: the largest capture, or save."""
        following, choice = self._nodes[1:], self._choice
        is_plain = (following["kind"] == MOVE) & ~following["has_setup"]
        is_plain &= (np.diff(self._nodes["move_number"]) == 1) & ~self._positions["ko_capture"][:-1]
        is_wanted = is_plain & np.isin(following["color"], self._colors) & are_tried
        if choice.missed:
            # A chance was lost if the opponent's very next move decided the fight.
            was_missed = (
                is_wanted[:-1] & self._are_quiet()[:-1] & (np.diff(following["color"]) != 0)
            )
            is_wanted = is_plain & np.append(False, was_missed)[: len(is_plain)]
        rows = np.where(is_wanted, following["row"], -1)
        moves = np.stack([following["color"], rows, following["column"]], axis=1)
        only_captures = choice.kind == "capture" or choice.motif not in _SAVING_MOTIFS
        found = decided_fights(self.boards, moves, choice.missed or not only_captures)
        for index, moments in groupby(found, itemgetter(0)):
            fights = [self._fight(*moment) for moment in moments]
            fights.sort(key=lambda fight: (fight.defends, -len(fight.group()[0])))
            if fight := next((each for each in fights if self._fate_agrees(index, each)), None):
                yield index, fight.stone

    def _look_like(self, motif: str | None) -> Array:
        """For each move, whether it could start a capture with this motif."""
        played, moves = self._positions[1:], self._nodes[1:]
        if motif in ("snapback", "throw_in"):
            return np.asarray(played["self_atari"])
        if motif != "net":
            return np.asarray(played["gives_atari"])
        # A net touches no stones that have two liberties or fewer.
        counts = np.pad(liberty_counts(self.boards[:-1], jobs=1), [(0, 0), (1, 1), (1, 1)])
        at, row, column = np.arange(len(moves)), moves["row"] + 1, moves["column"] + 1
        beside = [counts[at, row + r, column + c] for r, c in ((-1, 0), (1, 0), (0, -1), (0, 1))]
        return np.asarray(~np.isin(beside, (1, 2)).any(axis=0))

    def _by_group(self, moments: Iterator[Moment]) -> list[list[Moment]]:
        groups: list[list[Moment]] = []
        for moment in moments:
            fight = self._fight(*moment)
            stones = fight.group()[0]
            earlier = (
                group
                for group in groups
                if group[-1][1] in stones and self._fight(*group[-1]).defends == fight.defends
            )
            if (group := next(earlier, None)) is None:
                groups.append(group := [])
            group.append(moment)
        return groups

    def _may_be_wanted(self, index: int, stone: Cell) -> bool:
        """A quick look at the kind and the motif, which spares trying every point."""
        choice, fight, move = self._choice, self._fight(index, stone), self._move(index)
        if choice.missed:
            return True
        if choice.kind not in (None, "save" if fight.defends else "capture"):
            return False
        if choice.motif in (None, "other"):
            return True
        works = fight.judge([move])[0].result == "win"
        return works and motif_of(fight, fight.line_from(move)) == choice.motif

    def _fate_agrees(self, index: int, fight: Fight) -> bool:
        """Stones that are still there at the end count as captured if their owner, moving first,
        cannot keep them.
        """
        owner = int(fight.board[fight.stone])
        if (self.boards[(slice(index, None), *fight.stone)] != owner).any():
            return not fight.defends
        result = Fight(self.boards[-1], fight.stone, owner).read().result
        return result == ("win" if fight.defends else "fail")

    def _puzzle(self, index: int, stone: Cell) -> Row | None:
        missed = self._choice.missed
        if missed and self._fight(index, stone).judge([self._move(index)])[0].result != "win":
            return None
        index -= missed
        if not self.boards[index][stone] or (missed and not self._is_calm(index, stone)):
            return None
        fight = self._fight(index, stone)
        if not (puzzle := as_puzzle(fight, self._move(index), missed)):
            return None
        stones, node = fight.group()[0], self._nodes[index]
        return {name: self._facts[name] for name in ("report", "source", "game")} | {
            "node": int(node["number"]),
            "move_number": int(node["move_number"]),
            "kind": "save" if fight.defends else "capture",
            "color": fight.color,
            "row": stones[0][0],
            "column": stones[0][1],
            "stone_count": len(stones),
            "solution_cells": puzzle.solutions,
            "line_cells": puzzle.line,
            "motif": puzzle.motif,
            "level": puzzle.level,
        }

    def _are_quiet(self) -> Array:
        """For each move: whether it gave no atari and lifted nothing, with no ko taken near it."""
        kos = np.cumsum(np.pad(self._positions["ko_capture"], _CALM_MOVES))
        kos_near = kos[2 * _CALM_MOVES + 1 :] - kos[: -2 * _CALM_MOVES - 1]
        played = self._positions[1:]
        return np.asarray(
            (kos_near == 0) & ~played["gives_atari"] & (played["captured_stones"] == 0)
        )

    def _is_calm(self, index: int, stone: Cell) -> bool:
        """Whether the move that was played saved and endangered no group."""
        before, after = self.boards[index : index + 2]
        if self._fight(index, stone).group()[0] != self._fight(index + 1, stone).group()[0]:
            return False
        return all(
            _is_capturable(before, other) == _is_capturable(after, other)
            for other in _weak_groups(before, after)
        )

    def _fight(self, index: int, stone: Cell) -> Fight:
        return Fight(self.boards[index], stone, int(self._nodes[index + 1]["color"]))

    def _move(self, index: int) -> Cell:
        return int(self._nodes[index + 1]["row"]), int(self._nodes[index + 1]["column"])


def _weak_groups(before: Array, after: Array) -> Iterator[Cell]:
    """A stone of each group that is short of liberties on either board."""
    counts = liberty_counts(np.stack([before, after]), jobs=1)
    seen: set[Cell] = set()
    for row, column in np.argwhere((before > 0) & (counts.min(axis=0) <= 3)).tolist():
        if (row, column) not in seen:
            seen.update(Fight(before, (row, column), BLACK).group()[0])
            yield row, column


def _is_capturable(board: Array, stone: Cell) -> tuple[bool, bool]:
    """If the opponent moves first; and even if the owner does."""
    owner = int(board[stone])
    is_threatened = Fight(board, stone, BLACK + WHITE - owner).read().result != "fail"
    return is_threatened, is_threatened and Fight(board, stone, owner).read().result == "fail"
