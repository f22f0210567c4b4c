"""The puzzles of one game: the fights that its moves decided, or that a player passed over."""

import random
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from operator import itemgetter
from typing import Any

import numpy as np
import pyarrow as pa

from sgfscan.errors import InputError
from sgfscan.games.events import LEVELS, MOTIFS, PUZZLE_KINDS
from sgfscan.games.options import whole_number
from sgfscan.games.record import Array
from sgfscan.games.steps import BLACK, WHITE
from sgfscan.games.text import flag_of
from sgfscan.go.fights import Fight, decided_fights
from sgfscan.go.puzzles import as_puzzle, motif_of
from sgfscan.go.stacks import liberty_counts
from sgfscan.kernels.batch import MOVE
from sgfscan.liberties import Cell
from sgfscan.tables.analysis import analyse_games

# A position is calm only if no ko is taken within so many moves of it.
_CALM_MOVES = 4

SAVING_MOTIFS = (None, "race", "other")

Row = dict[str, Any]
# A position, and a stone of the group that is fought over.
Moment = tuple[int, Cell]
# By node: KataGo's move there, in place of one that was a mistake.
BetterMoves = Mapping[int, Cell]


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
        whole_number(self.seed, "--seed", least=0)
        whole_number(self.per_game, "--per-game", least=1)

    @property
    def is_impossible(self) -> bool:
        return self.kind == "save" and self.motif not in SAVING_MOTIFS

    @property
    def narrowed_by(self) -> list[str]:
        return [name for name in ("kind", "motif", "level") if getattr(self, name)]


class GamePuzzles:
    """`kept` is the game's row, with its `report`. A position is its index in `boards`.

    With `better_moves`, a missed chance must have one of them as a solution.
    """

    def __init__(
        self,
        kept: pa.Table,
        choice: Choice,
        players: Sequence[str],
        better_moves: BetterMoves | None,
    ) -> None:
        self._better_moves = better_moves
        (self._facts,), self._choice = kept.to_pylist(), choice
        sides = {BLACK: self._facts["black_player"], WHITE: self._facts["white_player"]}
        self._colors = [color for color, name in sides.items() if name in players or not players]
        batch, result = analyse_games(kept, "boards").replayed[:2]
        selected = batch.nodes["selected"]
        self._nodes, self._positions = batch.nodes[selected], result.positions[selected]
        self.boards = result.matrices.reshape(-1, self._facts["height"], self._facts["width"])

    def rows(self) -> Iterator[Row]:
        """In a shuffled order. A group gives only its first."""
        choice = self._choice

        def place(moments: list[Moment]) -> float:
            chance = random.Random(f"{choice.seed} {self._facts['signature']} {moments[0]}")
            # Saves are twice as common as captures, and would fill a sheet.
            return chance.random() * (3 if self._fight(*moments[0]).defends else 1)

        if choice.motif not in SAVING_MOTIFS and not choice.missed:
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
            if self._better_moves is not None:
                was_missed &= np.isin(self._nodes["number"][:-2], list(self._better_moves))
            is_wanted = is_plain & np.append(False, was_missed)[: len(is_plain)]
        rows = np.where(is_wanted, following["row"], -1)
        moves = np.stack([following["color"], rows, following["column"]], axis=1)
        only_captures = choice.kind == "capture" or choice.motif not in SAVING_MOTIFS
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
        if self._better_moves and self._better_moves[node["number"]] not in puzzle.solutions:
            return None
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
