"""What a format's module provides: it cuts a source into pieces, and reads each into a game."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from sgfscan.games.options import Options
from sgfscan.games.problems import Problem, Skipped
from sgfscan.games.record import Record
from sgfscan.sources.unpacker import PassedOver, Source


class Piece(NamedTuple):
    """One game, or a `Block` of boards from that one on, as it was cut from its source."""

    source: str
    game: int
    # The name of its `Format`.
    format: str
    # Whatever that format cuts: mostly bytes. It must survive pickling.
    content: Any
    # A rough measure of the work it takes, in bytes of SGF.
    size: int
    # The encoding that a byte order mark announced, or that a book was read in. Whatever it is,
    # the content has already been turned into UTF-8.
    marked_encoding: str | None = None
    needs_mending: bool = False
    problems: tuple[Problem, ...] = ()
    # For SGF: how many bytes at its end hold nothing but plain moves.
    plain_tail: int = 0


Item = Piece | Skipped | PassedOver


@dataclass(frozen=True)
class Format:
    # As in the `format` column of `games`, and in `Piece.format`.
    name: str
    # Whether a source that starts so is plainly of this format, whatever it is called. It is given
    # the start without a byte order mark or leading white space, and with UTF-16 turned into UTF-8.
    recognises: Callable[[bytes], bool]
    # Cuts a source into games. Either function may raise `UnusableRecord`.
    cut: Callable[[Source, Options], Iterator[Item]]
    # Reads one game. The last argument says whether its variations are wanted too.
    read: Callable[[Piece, Options, bool], Record]
    # A file with one of these is meant to be a record, so it is never passed over in silence.
    extensions: tuple[str, ...] = ()
    # Other kinds of file have these too, so in a folder or an archive the content decides.
    shared_extensions: tuple[str, ...] = ()
    # Weaker evidence than `recognises`, which is enough for a file that the user named.
    resembles: Callable[[bytes], bool] = lambda head: False
