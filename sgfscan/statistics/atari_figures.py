"""How often ataris happen, to whom, and what becomes of them."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from sgfscan.statistics.corpus import Corpus
from sgfscan.statistics.keys import SIDE_KEYS, in_order, key_columns
from sgfscan.statistics.lockstep import Array, Chunk, Rows, main_line
from sgfscan.statistics.totals import Totals, rate_per_100, rate_terms, ratio, sum_by

_POSITION_COLUMNS = ["move_number", "color", "black_groups_in_atari", "white_groups_in_atari"]
_ATARI_COLUMNS = ["move_number", "color", "stone_count", "cause", "end_move_number", "outcome"]
_SHARES = {
    "self_atari": ("cause", "self"),
    "ko": ("cause", "ko"),
    "captured": ("outcome", "captured"),
    "escaped": ("outcome", "escaped"),
    "open": ("outcome", "open"),
}
_RATES = ("ataris", "suffered", "given")
_SUMS = [
    "games", "moves", "moves_squared", "positions", "atari_positions", "stones", "duration",
    *_SHARES, *(rate + term for rate in _RATES for term in ("", "_squared", "_by_moves")),
]  # fmt: skip


def atari_figures(corpus: Corpus, keys: Sequence[str], phase_moves: int) -> pd.DataFrame:
    corpus.require_every_position()
    per_side = any(key in SIDE_KEYS for key in keys)
    rates = _RATES if per_side else _RATES[:1]
    # Decoding is most of the time taken, so columns are read only if they are used.
    position_columns = _POSITION_COLUMNS if "phase" in keys else _POSITION_COLUMNS[2:]
    totals = Totals(keys)
    for chunk in corpus.chunks({"positions": position_columns, "ataris": _ATARI_COLUMNS}):
        units = _Units(chunk, per_side, phase_moves if "phase" in keys else None)
        frame = pd.DataFrame(
            units.counts() | key_columns(chunk.games, keys, units.slots, units.sides)
        )
        if "phase" in keys:
            frame["phase"] = units.bands
        if per_side:
            # Two sides that fall in one row are still one game, and one cluster.
            wanted = corpus.filters.matching_sides(chunk.games)[units.slots, units.sides]
            frame = sum_by(frame.assign(slot=units.slots)[wanted], ["slot", *keys]).drop(
                columns="slot"
            )
        for rate in rates:
            frame = frame.assign(**rate_terms(frame[rate], frame["moves"], rate))
        totals.add(frame.assign(games=1))

    sums = in_order(totals.result(_SUMS), keys)
    ataris = sums["ataris"]
    figures = {name: sums[name] for name in (*keys, "games", "moves", "positions")}
    if "phase" in keys:
        figures["phase"] = sums["phase"].map(
            lambda n: f"{n * phase_moves + 1}-{(n + 1) * phase_moves}"
        )
    figures["atari_position_share"] = ratio(sums["atari_positions"], sums["positions"])
    figures["ataris"] = ataris
    for rate in rates:
        figures |= rate_per_100(sums, rate)
    figures |= {f"{name}_share": ratio(sums[name], ataris) for name in _SHARES}
    figures["mean_group_size"] = ratio(sums["stones"], ataris)
    figures["mean_duration"] = ratio(sums["duration"], ataris - sums["open"])
    return pd.DataFrame(figures)


class _Units:
    """A chunk's games, each split by phase and by side if those are asked for."""

    def __init__(self, chunk: Chunk, per_side: bool, phase_moves: int | None) -> None:
        self._chunk, self._phase_moves = chunk, phase_moves
        self._side_count = 2 if per_side else 1
        band_counts = self._band(chunk.games["move_count"].to_numpy()) + 1
        self._first_band = np.cumsum(band_counts) - band_counts
        self.slots = np.repeat(np.arange(len(chunk.games)), band_counts * self._side_count)
        number = np.arange(len(self.slots))
        self.bands = number // self._side_count - self._first_band[self.slots]
        self.sides = number % self._side_count

    def counts(self) -> dict[str, Array]:
        positions = main_line(self._chunk.rows["positions"], self._chunk.games)
        at = self._unit(positions)
        black, white = (
            positions.numbers(f"{side}_groups_in_atari") > 0 for side in ("black", "white")
        )
        counts = {"moves": self._moves(positions), "positions": self._sum(at)}
        if self._side_count == 2:
            counts["positions"] += np.roll(counts["positions"], 1)
            counts["atari_positions"] = self._sum(at, black) + self._sum(at + 1, white)
        else:
            counts["atari_positions"] = self._sum(at, black | white)
        return counts | self._atari_counts(self._chunk.rows["ataris"])

    def _atari_counts(self, ataris: Rows) -> dict[str, Array]:
        first_side = self._unit(ataris)
        side = (ataris.numbers("color") - 1) % self._side_count
        at = first_side + side
        ended, started = ataris.numbers("end_move_number"), ataris.numbers("move_number")
        counts = {name: self._sum(at, ataris.equals(*test)) for name, test in _SHARES.items()}
        counts["ataris"] = self._sum(at)
        counts["stones"] = self._sum(at, ataris.numbers("stone_count"))
        counts["duration"] = self._sum(at, np.where(ended < 0, 0, ended - started))
        if self._side_count == 2:
            by_opponent = ataris.equals("cause", "opponent")
            counts["suffered"] = self._sum(at, by_opponent)
            counts["given"] = self._sum(first_side + 1 - side, by_opponent)
        return counts

    def _moves(self, positions: Rows) -> Array:
        games = self._chunk.games
        if self._phase_moves is None:
            columns = ["black_moves", "white_moves"] if self._side_count == 2 else ["move_count"]
            return games[columns].to_numpy(np.int64).ravel()
        numbers = positions.numbers("move_number")
        is_first = np.diff(positions.slots, prepend=-1) != 0
        played = np.where(is_first, numbers, np.diff(numbers, prepend=0))
        # Each move's position. In a node with several moves, Black's come first.
        of = np.repeat(np.arange(len(numbers)), played)
        moves_after = np.cumsum(played)[of] - 1 - np.arange(len(of))
        side = np.where(moves_after, 0, positions.numbers("color")[of] - 1) % self._side_count
        bands = self._first_band[positions.slots[of]] + self._band(numbers[of] - moves_after)
        return self._sum(bands * self._side_count + side)

    def _band(self, move_numbers: Array) -> Array:
        if self._phase_moves is None:
            return np.zeros(len(move_numbers), int)
        return np.maximum(move_numbers - 1, 0) // self._phase_moves

    def _unit(self, rows: Rows) -> Array:
        """Each row's unit; with sides, Black's."""
        if self._phase_moves is None:
            return rows.slots * self._side_count
        return (
            self._first_band[rows.slots] + self._band(rows.numbers("move_number"))
        ) * self._side_count

    def _sum(self, units: Array, weights: Array = None) -> Array:
        return np.bincount(units, weights, len(self.slots)).astype(np.int64)
