"""One stream of batches, whether the games come from inputs or from a report."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from itertools import groupby
from typing import TypeVar

import pyarrow as pa
import pyarrow.compute as pc

from sgfscan.formats.boards import Block
from sgfscan.formats.format import Piece
from sgfscan.formats.reader import cut_file, list_files, read_piece
from sgfscan.games.kept import RecordOrSkip, keep
from sgfscan.games.options import Options
from sgfscan.games.problems import Problem, Skipped
from sgfscan.games.record import Record
from sgfscan.kernels.batch import OutputTooLarge
from sgfscan.sources.inputs import Input
from sgfscan.sources.unpacker import PassedOver
from sgfscan.tables.blocks import keep_block

T = TypeVar("T")

# Half a shard. Larger batches are hardly quicker, and take more memory.
BATCH_STEPS = 110_000
_BATCH_ENTRIES = 5_000
# Fewer where a caller waits for the first positions, and may get a board for every step.
_READ_AHEAD_STEPS = 4_000


def read_entry(
    piece: Piece, options: Options, all_branches: bool = False
) -> RecordOrSkip | pa.Table:
    """A block gives its kept rows. A bug costs only the record, unless `SGFSCAN_DEBUG` is set."""
    if isinstance(piece.content, Block):
        return keep_block(piece, options)
    try:
        return read_piece(piece, options, all_branches)
    except (MemoryError, OSError):
        raise
    except Exception as error:
        if os.environ.get("SGFSCAN_DEBUG"):
            raise
        message = f"sgfscan failed on this record, which is a bug ({error!a:.200}); skipped"
        return Skipped(piece.source, piece.game, Problem("unreadable", message))


def in_batches(
    entries: Iterable[RecordOrSkip | pa.Table], most_steps: int = BATCH_STEPS
) -> Iterator[pa.Table]:
    """Kept rows for `make_batch`: each table's games are all Go, or all five-in-a-row."""
    for are_rows, run in groupby(entries, lambda entry: isinstance(entry, pa.Table)):
        if are_rows:
            # A stone that is set up gives far fewer rows than a move does.
            yield from (batch for rows in run for batch in split_rows(rows, 4 * most_steps))
        else:
            yield from map(keep, _runs(run, most_steps))


def from_inputs(inputs: list[Input], options: Options) -> Iterator[pa.Table]:
    """Batches' rows from anything that a scan reads, in the same order."""

    def entries() -> Iterator[RecordOrSkip | pa.Table]:
        with closing(list_files(inputs, dialect=options.dialect)) as files:
            for file in files:
                for item in cut_file(file, options, in_blocks=True):
                    if not isinstance(item, PassedOver):
                        yield read_entry(item, options) if isinstance(item, Piece) else item

    return in_batches(entries(), _READ_AHEAD_STEPS)


def split_rows(rows: pa.Table, most_steps: int = BATCH_STEPS) -> Iterator[pa.Table]:
    """Cut kept rows where `in_batches` would."""
    ends = (pc.binary_length(rows["steps"]).fill_null(0).to_numpy() // 2).cumsum()
    # A skipped record has no type, and goes with the games before it.
    types = pc.fill_null_backward(pc.fill_null_forward(rows["game_type"].combine_chunks()))
    start = 0
    for type_end in pc.run_end_encode(types).run_ends.to_pylist():
        while start < type_end:
            steps_before = ends[start - 1] if start else 0
            full_at = int(ends.searchsorted(steps_before + most_steps)) + 1
            end = min(type_end, full_at, start + _BATCH_ENTRIES)
            yield rows.slice(start, end - start)
            start = end


def _runs(entries: Iterable[RecordOrSkip], most_steps: int) -> Iterator[list[RecordOrSkip]]:
    run: list[RecordOrSkip] = []
    steps, run_type = 0, None
    for entry in entries:
        game_type = entry.game_type if isinstance(entry, Record) else None
        is_full = steps >= most_steps or len(run) >= _BATCH_ENTRIES
        if is_full or (game_type and run_type not in (None, game_type)):
            yield run
            run, steps, run_type = [], 0, None
        run.append(entry)
        steps += len(entry.tree.steps) if isinstance(entry, Record) else 0
        run_type = game_type or run_type
    if run:
        yield run


def in_pieces_that_fit(rows: pa.Table, work: Callable[[pa.Table], T]) -> Iterator[T]:
    """Do the work on all the rows, or else on halves. A game too large alone becomes a skip."""
    try:
        done = work(rows)
    except OutputTooLarge:
        pass
    else:
        yield done
        return
    if half := rows.num_rows // 2:
        yield from in_pieces_that_fit(rows.slice(0, half), work)
        yield from in_pieces_that_fit(rows.slice(half), work)
    else:
        message = "the game makes too many rows; skipped (a narrower --at makes fewer)"
        source, game = rows["source"][0].as_py(), rows["game"][0].as_py()
        yield work(keep([Skipped(source, game, Problem("too_large", message))]))
