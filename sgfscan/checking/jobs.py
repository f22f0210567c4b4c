"""Cutting a check's inputs into jobs, each of which gives few enough rows to hold in memory."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from sgfscan.checking.games import Question
from sgfscan.formats.boards import SELECTION, Block, smaller_blocks
from sgfscan.formats.format import Piece
from sgfscan.formats.reader import cut_file
from sgfscan.games.problems import Skipped
from sgfscan.sources.files import File
from sgfscan.sources.unpacker import PassedOver
from sgfscan.tables.request import RequestsBySource, requests_between

JOB_ROWS = 20_000
# In bytes of SGF, as `Piece.size` is.
JOB_SIZE = 1_500_000
_LEAST_SIZE = 150
_BYTES_OF_A_MOVE, _MOST_STONES = 6, 300


class Job(NamedTuple):
    items: list[Piece | Skipped]
    requests: RequestsBySource
    # The size of the files that have been cut to their end.
    bytes_done: int


def cut_jobs(
    files: Iterable[File], question: Question, requests: RequestsBySource, passed_over: Counter[str]
) -> Iterator[Job]:
    """`passed_over` counts the files that hold no records."""
    items: list[Piece | Skipped] = []
    size = rows = bytes_done = 0
    for file in files:
        for item in _items(file, question, requests, passed_over):
            if size >= JOB_SIZE or rows >= JOB_ROWS:
                yield Job(items, _requests_about(items, requests), bytes_done)
                items, size, rows = [], 0, 0
            items.append(item)
            size += max(item.size if isinstance(item, Piece) else 0, _LEAST_SIZE)
            rows += _likely_rows(item, question) if isinstance(item, Piece) else 0
        bytes_done += file.size
    if items:
        yield Job(items, _requests_about(items, requests), bytes_done)


def game_count(item: Piece | Skipped) -> int:
    if isinstance(item, Piece) and isinstance(item.content, Block):
        return item.content.length
    return 1


def _items(
    file: File, question: Question, requests: RequestsBySource, passed_over: Counter[str]
) -> Iterator[Piece | Skipped]:
    is_all_read = question.is_open or question.has_stones
    for item in cut_file(file, question.options, in_blocks=True):
        if isinstance(item, PassedOver):
            passed_over[item.label] += 1
        elif not (is_all_read or item.game is None or _requests_about([item], requests)):
            continue
        elif isinstance(item, Piece) and isinstance(item.content, Block):
            yield from smaller_blocks(item, -(-_likely_rows(item, question) // JOB_ROWS))
        else:
            yield item


def _likely_rows(piece: Piece, question: Question) -> int:
    """Without the requests, which are in memory anyway."""
    options = question.options
    is_every_stone = options.every_stone or question.is_open
    if isinstance(block := piece.content, Block):
        if question.is_open and SELECTION[0] in options.dialect.keys(block.fields).values():
            return block.length
        stones = sum(int((matrices != 0).sum()) for _, matrices in block.stacks if is_every_stone)
        return stones + block.length * len(options.stones)
    moves = piece.size // _BYTES_OF_A_MOVE
    positions = moves if options.at.kind == "all" else 1
    if options.at.kind == "moves":
        positions = min(moves, sum(high - low + 1 for low, high in options.at.moves))
    return positions * (min(moves, _MOST_STONES) if is_every_stone else len(options.stones))


def _requests_about(items: list[Piece | Skipped], requests: RequestsBySource) -> RequestsBySource:
    spans: dict[str, tuple[int, int]] = {}
    for item in items:
        if item.game is not None and item.source in requests:
            first, _ = spans.get(item.source, (item.game, 0))
            spans[item.source] = first, item.game + game_count(item)
    found = {source: requests_between(requests, source, *span) for source, span in spans.items()}
    return {source: asked for source, asked in found.items() if len(asked)}
