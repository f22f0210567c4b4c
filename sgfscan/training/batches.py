"""`iter_batches`: from games to batches, through a buffer of a fixed size."""

import operator
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, Unpack

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sgfscan.errors import InputError, SkippedRecordWarning
from sgfscan.games.options import whole_number
from sgfscan.games.record import Array
from sgfscan.go.planes import Plane, parse_planes
from sgfscan.questions.corpus import Corpus, open_reports
from sgfscan.questions.filters import FilterArguments
from sgfscan.sources.inputs import PathText
from sgfscan.training.examples import Examples, TrainingBatch
from sgfscan.training.games import (
    EVERYTHING,
    ChosenGames,
    Share,
    choose_games,
    doubtful_game_notes,
    in_order,
    narrowed,
    shuffled,
    training_filters,
)

# The shuffle buffer holds the boards of about 1,200 games of 19x19.
SHUFFLE_BYTES = 112 << 20
_IN_ORDER_BYTES = 4 << 20
# What a step of a game costs beside its board.
_STEP_BYTES = 100
# Short batches that wait for more examples of their board size may hold this much.
_WAITING_BYTES = 128 << 20

Size = tuple[int, int]


def iter_batches(
    out: PathText | Iterable[PathText],
    planes: str | Iterable[str] | None = None,
    batch_size: int = 256,
    shuffle: int | None = None,
    symmetries: bool = False,
    split: tuple[float, float] | None = None,
    part: tuple[int, int] = (0, 1),
    *,
    include_suspect: bool = False,
    include_irregular: bool = False,
    allow_unfinished: bool = False,
    **filters: Unpack[FilterArguments],
) -> Iterator[TrainingBatch]:
    """Yield each main-line move and pass of the reports' Go games once, with the board before it.

    A batch is a dict of NumPy arrays for one board size: `planes` (N, C, height, width), `move`,
    `color`, `winner`, `source`, `game` and `node`. `shuffle` is a seed; without it, examples come
    in the report's order. `symmetries` turns or mirrors each example at random.
    `split=(0.0, 0.9)` keeps about that share of the games, and `part=(i, n)` every n-th game.

    Suspect and irregular games are left out unless they are included. A `SkippedRecordWarning`
    says how many.
    """
    wanted, seed = parse_planes(planes), checked_seed(shuffle, "shuffle")
    examples = whole_number(batch_size, "batch_size", least=1)
    share, (worker, workers) = _checked_share(split), _checked_part(part)
    chosen = training_filters(filters, include_suspect, include_irregular)
    with Corpus(open_reports(out, allow_unfinished), chosen, "go") as corpus:
        parts = narrowed(choose_games(corpus), share, worker, workers)
        # Every worker would say the same.
        if worker == 0 and (notes := doubtful_game_notes(corpus)):
            warnings.warn(" ".join(notes), SkippedRecordWarning, stacklevel=2)
    maker = BatchMaker(wanted, lambda _: examples, seed, symmetries, stream=worker)
    return maker.batches(parts, across_sizes=seed is not None)


class BatchMaker:
    def __init__(
        self,
        planes: Sequence[Plane],
        batch_size: Callable[[Size], int],
        seed: int | None,
        symmetries: bool,
        stream: int = 0,
    ) -> None:
        """Makers with one seed and another `stream` draw other random numbers."""
        self._planes, self._batch_size, self._shuffles = planes, batch_size, seed is not None
        # Two generators, so that turning the boards does not change their order.
        self._order, turns = np.random.default_rng([seed or 0, stream]).spawn(2)
        self._turns = turns if symmetries else None
        self._waiting: dict[Size, list[TrainingBatch]] = {}

    def batches(self, parts: Sequence[ChosenGames], across_sizes: bool) -> Iterator[TrainingBatch]:
        """With `across_sizes`, a short batch waits while boards of other sizes go ahead."""
        buffer = np.empty(SHUFFLE_BYTES if self._shuffles else _IN_ORDER_BYTES, np.uint8)
        for games in shuffled(parts, self._order) if self._shuffles else in_order(parts):
            for block in _blocks(games, len(buffer)):
                examples = Examples(block, self._planes)
                for indices in examples.stretches(buffer):
                    for size, chosen in self._pieces(examples.rows, indices):
                        if not across_sizes and size not in self._waiting:
                            yield from self._release_all()
                        yield from self._add(size, examples.batch(chosen, self._turns))
        yield from self._release_all()

    def _pieces(self, rows: Array, indices: Array) -> Iterator[tuple[Size, Array]]:
        """Cut the examples into pieces of one size, none of which overfills its batch."""
        sizes = rows["height"].astype(np.int16) << 8 | rows["width"]
        if self._shuffles:
            indices = self._order.permutation(indices)
            indices = indices[np.argsort(sizes[indices], kind="stable")]
        runs = np.split(indices, np.flatnonzero(np.diff(sizes[indices])) + 1)
        run_sizes = [divmod(int(sizes[run[0]]), 256) for run in runs]
        # A run needs one more turn if its first piece only completes a waiting batch.
        needed = [
            len(run) // self._batch_size(s) + 2 for run, s in zip(runs, run_sizes, strict=True)
        ]
        turns = np.repeat(np.arange(len(runs)), needed)
        for turn in (self._order.permutation(turns) if self._shuffles else turns).tolist():
            size = run_sizes[turn]
            room = self._batch_size(size) - self._waiting_examples(size)
            piece, runs[turn] = runs[turn][:room], runs[turn][room:]
            if len(piece):
                yield size, piece

    def _add(self, size: Size, piece: TrainingBatch) -> Iterator[TrainingBatch]:
        self._waiting.setdefault(size, []).append(piece)
        if self._waiting_examples(size) == self._batch_size(size):
            yield self._release(size)
        elif len(self._waiting) > 1:
            held = {
                size: sum(piece["planes"].nbytes for piece in pieces)
                for size, pieces in self._waiting.items()
            }
            if sum(held.values()) > _WAITING_BYTES:
                yield self._release(max(held, key=held.__getitem__))

    def _waiting_examples(self, size: Size) -> int:
        return sum(len(piece["move"]) for piece in self._waiting.get(size, ()))

    def _release(self, size: Size) -> TrainingBatch:
        first, *others = self._waiting.pop(size)
        if not others:
            return first
        return {name: np.concatenate([piece[name] for piece in [first, *others]]) for name in first}

    def _release_all(self) -> Iterator[TrainingBatch]:
        return map(self._release, list(self._waiting))


def _blocks(games: pa.Table, most_bytes: int) -> Iterator[pa.Table]:
    """Cut the games into runs of about equal size that fit. A game too large is a run alone."""
    areas = games["height"].to_numpy().astype(np.int64) * games["width"].to_numpy()
    steps = pc.binary_length(games["steps"]).to_numpy() // 2
    ends = np.cumsum(areas * games["main_line_steps"].to_numpy() + _STEP_BYTES * steps)
    first = done = 0
    while first < len(ends):
        # A small last block would mix only a few games.
        left = int(ends[-1]) - done
        even_share = left // -(-left // most_bytes)
        fitting = np.searchsorted(ends, done + most_bytes, "right")
        end = max(first + 1, int(min(fitting, np.searchsorted(ends, done + even_share) + 1)))
        yield games.slice(first, end - first)
        first, done = end, int(ends[end - 1])


def checked_seed(seed: Any, name: str) -> int | None:
    """As in a PyTorch loader, True asks for a new order every time, and False for none."""
    if seed is True:
        return int(np.random.default_rng().integers(1 << 62))
    return None if seed is None or seed is False else whole_number(seed, name, least=0)


def _checked_share(split: Any) -> Share:
    try:
        low, high = EVERYTHING if split is None else split
        if 0 <= low <= high <= 1:
            return float(low), float(high)
    except (TypeError, ValueError):
        pass
    raise InputError(f"split: expected a range within 0 to 1, like (0.0, 0.9), got {split!r}")


def _checked_part(part: Any) -> tuple[int, int]:
    try:
        worker, workers = map(operator.index, part)
        if 0 <= worker < workers:
            return worker, workers
    except (TypeError, ValueError):
        pass
    raise InputError(f"part: expected (i, n) with i from 0 to n - 1, like (0, 4), got {part!r}")
