"""From a file to its games: cutting it cheaply into pieces, and parsing each piece."""

from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from functools import lru_cache, partial
from typing import NamedTuple

from sgfscan.formats.boards import Block, single_boards
from sgfscan.formats.format import Piece
from sgfscan.formats.recognition import FORMATS, is_candidate, is_wanted, recognise
from sgfscan.games.dialect import OUR_OWN, Dialect
from sgfscan.games.options import Options
from sgfscan.games.problems import Problem, Skipped, UnusableRecord
from sgfscan.games.record import Record
from sgfscan.sources import names
from sgfscan.sources.choosing import Records
from sgfscan.sources.files import File
from sgfscan.sources.inputs import Input
from sgfscan.sources.listing import Listing
from sgfscan.sources.unpacker import PassedOver, Source, Unopened, Unpacker

Item = Piece | Skipped | PassedOver


class Portion(NamedTuple):
    """A stretch of a file that costs little to pass. Use its items before asking for the next."""

    # The work that it takes, in bytes of SGF.
    size: int
    items: Callable[[], Iterable[Item]]
    # Set if its one item is a fault that may pass, such as a failed download.
    fault: Skipped | None = None


def list_files(
    inputs: Iterable[Input], exclude: str | None = None, dialect: Dialect = OUR_OWN
) -> Listing:
    """The files below the inputs that may hold records, but for those in `exclude`."""
    return Listing(inputs, records_in(dialect), exclude)


def portions(
    file: File, options: Options, content: bytes | None = None
) -> Generator[Portion, None, None]:
    """The same series for the same bytes, whichever portions are opened.

    `content` is the bytes of a small local file, if the caller has read them already.
    """
    with closing(_unpacker(options).unpack(file, content)) as found:
        for item in found:
            if isinstance(item, Unopened):
                yield Portion(item.size, partial(_opened, (item,)))
            else:
                size = item.size if isinstance(item, Piece) else 0
                fault = item if isinstance(item, Skipped) and item.retry else None
                yield Portion(size, partial(_opened, (item,)), fault)


def cut_file(
    file: File, options: Options, content: bytes | None = None, in_blocks: bool = False
) -> Generator[Item, None, None]:
    """The items of all the file's portions. Unless `in_blocks`, each piece is one game."""
    with closing(_unpacker(options).unpack(file, content)) as found:
        for item in _opened(found):
            if in_blocks or not (isinstance(item, Piece) and isinstance(item.content, Block)):
                yield item
            else:
                yield from single_boards(item)


def _opened(found: Iterable[Item | Unopened[Item]]) -> Iterator[Item]:
    for item in found:
        if isinstance(item, Unopened):
            yield from _opened(item.open())
        else:
            yield item


def read_piece(piece: Piece, options: Options, all_branches: bool = False) -> Record | Skipped:
    """With `all_branches`, variations are read even if the options do not report on them."""
    try:
        record = FORMATS[piece.format].read(piece, options, all_branches or options.variations)
    except UnusableRecord as error:
        return Skipped(piece.source, piece.game, error.problem)
    record.problems += [problem for problem in piece.problems if problem not in record.problems]
    if record.rules is not None:
        record.info.rules = record.rules.name
    if all_branches and not options.variations:
        main_line = record.tree.main_line_nodes
        record.problems = [p for p in record.problems if p.node is None or p.node < main_line]
    return record


def records_in(dialect: Dialect) -> Records:
    """How a listing tells records from other files."""
    return Records(
        is_wanted, is_candidate, lambda name, head: bool(recognise(name, head, False, dialect))
    )


@lru_cache(maxsize=16)
def _unpacker(options: Options) -> Unpacker[Item]:
    return Unpacker(records_in(options.dialect), partial(_cut_source, options=options))


def _cut_source(source: Source, options: Options) -> Iterator[Item]:
    try:
        if format := recognise(source.name, source.head, source.named, options.dialect):
            items = format.cut(source, options)
            yield from _with_problems(items, source.problems) if source.problems else items
        else:
            yield PassedOver(names.passed_over_label(source.name))
    except UnusableRecord as error:
        yield Skipped(source.name, None, error.problem)


def _with_problems(items: Iterable[Item], problems: tuple[Problem, ...]) -> Iterator[Item]:
    for item in items:
        if not isinstance(item, Piece):
            yield item
            continue
        for piece in single_boards(item) if isinstance(item.content, Block) else [item]:
            yield piece._replace(problems=(*problems, *piece.problems))
