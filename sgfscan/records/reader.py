"""The two halves of reading: cheap cutting of a file into pieces, and parsing of each piece."""

from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from functools import cache, partial
from typing import NamedTuple

from sgfscan.common.problems import Skipped, UnusableRecord
from sgfscan.options import Options
from sgfscan.records.formats import FORMATS, is_candidate, is_wanted, recognise
from sgfscan.records.piece import Piece
from sgfscan.records.record import Record
from sgfscan.sources import names
from sgfscan.sources.choosing import Records
from sgfscan.sources.inputs import Input
from sgfscan.sources.listing import File, Listing
from sgfscan.sources.unpacking import PassedOver, Source, Unopened, Unpacker

Item = Piece | Skipped | PassedOver

RECORDS = Records(is_wanted, is_candidate, lambda name, head: bool(recognise(name, head, False)))


class Portion(NamedTuple):
    """A stretch of a file that costs little to pass. Use its items before asking for the next."""

    # The work that it takes, in bytes of SGF.
    size: int
    items: Callable[[], Iterable[Item]]
    # Set if its one item is a fault that may pass, such as a failed download.
    fault: Skipped | None = None


def list_files(inputs: Iterable[Input], exclude: str | None = None) -> Listing:
    return Listing(inputs, RECORDS, exclude)


def portions(
    file: File, encoding: str | None, content: bytes | None = None
) -> Generator[Portion, None, None]:
    """The same series for the same bytes, whichever portions are opened.

    `content` is the bytes of a small local file, if the caller has read them already.
    """
    with closing(_unpacker(encoding).unpack(file, content)) as found:
        for item in found:
            if isinstance(item, Unopened):
                yield Portion(item.size, partial(_opened, (item,)))
            else:
                size = item.size if isinstance(item, Piece) else 0
                fault = item if isinstance(item, Skipped) and item.retry else None
                yield Portion(size, partial(_opened, (item,)), fault)


def cut_file(
    file: File, encoding: str | None, content: bytes | None = None
) -> Generator[Item, None, None]:
    """The items of all the file's portions."""
    with closing(_unpacker(encoding).unpack(file, content)) as found:
        yield from _opened(found)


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
    if record.rules is not None:
        record.info.rules = record.rules.name
    if all_branches and not options.variations:
        main_line = record.tree.main_line_nodes
        record.problems = [p for p in record.problems if p.node is None or p.node < main_line]
    return record


@cache
def _unpacker(encoding: str | None) -> Unpacker[Item]:
    return Unpacker(RECORDS, partial(_cut_source, encoding=encoding))


def _cut_source(source: Source, encoding: str | None) -> Iterator[Item]:
    try:
        if format := recognise(source.name, source.head, source.named):
            yield from format.cut(source, encoding)
        else:
            yield PassedOver(names.passed_over_label(source.name))
    except UnusableRecord as error:
        yield Skipped(source.name, None, error.problem)
