"""From a file to its games: which format it is in, cutting it into pieces, and reading each."""

import re
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from functools import lru_cache, partial
from typing import NamedTuple, NoReturn

from sgfscan.formats import (
    arrays,
    csv_table,
    diagram,
    gib,
    grid,
    json_boards,
    move_lists,
    ngf,
    ogs,
    parquet,
    playok,
    psq,
    renjunet,
    sgf,
    ugf,
)
from sgfscan.formats.boards import Block, single_boards
from sgfscan.formats.encoding import UTF8_MARK, as_ascii_compatible
from sgfscan.formats.format import Format, Piece
from sgfscan.games.dialect import OUR_OWN, Dialect
from sgfscan.games.options import Options
from sgfscan.games.problems import Problem, Skipped, UnusableRecord
from sgfscan.games.record import Record
from sgfscan.sources import names
from sgfscan.sources.archives import HEAD_BYTES
from sgfscan.sources.inputs import Input
from sgfscan.sources.listing import File, Listing, Records
from sgfscan.sources.names import suffixes
from sgfscan.sources.unpacker import PassedOver, Source, Unopened, Unpacker


def _unread(title: str, start: bytes, instead: str = "SGF") -> Format:
    """A format that is recognised only to say that it is not read."""

    def refuse(*_: object) -> NoReturn:
        message = f"{title} is a format that sgfscan does not read; save it as {instead}"
        raise UnusableRecord("unsupported_game", message)

    pattern = re.compile(start, re.DOTALL)
    return Format(title, lambda head: pattern.match(head) is not None, refuse, refuse)


def _unread_if_named(title: str, start: bytes, instead: str) -> Format:
    """For files that may hold boards, but far more often hold something else."""
    format = _unread(title, start, instead)
    return replace(format, recognises=lambda _: False, resembles=format.recognises)


_ISHI = rb"(?i)(?:EVENT|BOARDSIZE|BLACK|WHITE)\b.*[\r\n][BW] +1 +[A-T][0-9]"
_WORKBOOK = rb"\xd0\xcf\x11\xe0|PK\x03\x04.*(?:\[Content_Types\]|xl/|opendocument\.spreadsheet)"

_UNREAD = (
    replace(_unread("UGZ (Pandanet)", rb"PP..-lh[0-7]-"), extensions=(".ugz",)),
    replace(_unread("Ishi", _ISHI), shared_extensions=(".go", ".prb")),
    replace(_unread("RenLib", rb"\xffRenLib\xff"), shared_extensions=(".lib",)),
    _unread("Jago's XML", rb"<.*<Go>\s*<GoGame"),
    _unread_if_named("A spreadsheet's workbook", _WORKBOOK, "CSV"),
    _unread_if_named("Arrow (Feather)", rb"ARROW1", "Parquet"),
    _unread_if_named("HDF5", rb"\x89HDF", ".npy"),
    _unread_if_named("Python's pickle", rb"\x80[\x04\x05]\x95", ".npy or Parquet"),
)


# The record formats, each defined in a module of its own, and how a source is matched to one.

# Where several formats recognise a source, the first one listed has it.
FORMATS = {
    format.name: format
    for format in (
        sgf.SGF,
        arrays.NPY,
        arrays.NPZ,
        parquet.PARQUET,
        psq.PSQ,
        gib.GIB,
        ugf.UGF,
        renjunet.RENJUNET,
        playok.PLAYOK,
        json_boards.JSON,
        ogs.OGS,
        ngf.NGF,
        move_lists.MOVE_LISTS,
        move_lists.MOVE_STRINGS,
        *_UNREAD,
        csv_table.CSV_TABLE,
        diagram.DIAGRAM,
        grid.GRID,
    )
}
_BY_EXTENSION = {suffix: format for format in FORMATS.values() for suffix in format.extensions}
_BY_SHARED_EXTENSION = {
    suffix: format for format in FORMATS.values() for suffix in format.shared_extensions
}
_SAY_NOTHING = ("", ".txt", ".xml")


def is_wanted(name: str) -> bool:
    """Whether the extension alone says that the file holds records."""
    return suffixes(name)[0] in _BY_EXTENSION


def is_candidate(name: str) -> bool:
    """Whether the file may hold records or anything else, so that its content must decide."""
    suffix = suffixes(name)[0]
    return suffix in _SAY_NOTHING or suffix in _BY_SHARED_EXTENSION


def recognise(name: str, head: bytes, named: bool, dialect: Dialect = OUR_OWN) -> Format | None:
    """The format of a source that starts with `head`, or None if it is to be passed over.

    The content counts for more than the extension. A file that the user `named` always gets a
    format, whose reader then says what is wrong with it.
    """
    text = b"".join(as_ascii_compatible(iter([head[:HEAD_BYTES]]), None)[1])
    text = text.removeprefix(UTF8_MARK).lstrip()
    suffix = suffixes(name)[0]
    claimed = _BY_EXTENSION.get(suffix)
    if not text and len(head) < HEAD_BYTES and (claimed or named):
        return sgf.SGF  # It says that the file is empty.
    if claimed and claimed.recognises(text):
        return claimed
    texts = [text] if dialect == OUR_OWN else [text, dialect.translated(text)]
    for format in FORMATS.values():
        if any(map(format.recognises, texts)):
            return format
    if claimed or not named:
        return claimed
    usual = _BY_SHARED_EXTENSION.get(suffix, sgf.SGF)
    return next((f for f in (usual, *FORMATS.values()) if any(map(f.resembles, texts))), usual)


# The two halves of reading: cheap cutting of a file into pieces, and parsing of each piece.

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
