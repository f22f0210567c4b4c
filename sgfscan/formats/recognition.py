"""The record formats, each defined in a module of its own, and how a source is matched to one."""

import re
from dataclasses import replace
from typing import NoReturn

from sgfscan.formats import (
    arrays,
    boardspace,
    csv_games,
    csv_table,
    diagram,
    gib,
    grid,
    json_boards,
    move_lists,
    move_strings,
    ngf,
    ogs,
    parquet,
    pentago,
    pente_org,
    playok,
    psq,
    renjunet,
    sgf,
    ugf,
)
from sgfscan.formats.encoding import UTF8_MARK, as_ascii_compatible
from sgfscan.formats.format import Format
from sgfscan.games.dialect import OUR_OWN, Dialect
from sgfscan.games.problems import UnusableRecord
from sgfscan.sources.archives import HEAD_BYTES
from sgfscan.sources.names import suffixes


def _unread(title: str, start: bytes, advice: str = "save it as SGF") -> Format:
    """A format that is recognised only to say that it is not read."""

    def refuse(*_: object) -> NoReturn:
        message = f"{title} is a format that sgfscan does not read; {advice}"
        raise UnusableRecord("unsupported_game", message)

    pattern = re.compile(start, re.DOTALL)
    return Format(title, lambda head: pattern.match(head) is not None, refuse, refuse)


def _unread_if_named(title: str, start: bytes, instead: str) -> Format:
    """For files that may hold boards, but far more often hold something else."""
    format = _unread(title, start, f"save it as {instead}")
    return replace(format, recognises=lambda _: False, resembles=format.recognises)


_ISHI = rb"(?i)(?:EVENT|BOARDSIZE|BLACK|WHITE)\b.*[\r\n][BW] +1 +[A-T][0-9]"
_WORKBOOK = rb"\xd0\xcf\x11\xe0|PK\x03\x04.*(?:\[Content_Types\]|xl/|opendocument\.spreadsheet)"

_SCAN_THE_GAMES = "scan the SGF of its games instead"
_KATAGO_TRAINING = _unread(
    "KataGo's training data",
    rb"PK\x03\x04.{26}(?:binaryInputNCHWPacked|globalInputNC|policyTargetsNCMove|globalTargetsNC)",
    _SCAN_THE_GAMES,
)
# Sixteen planes of 361 bits in hexadecimal, and then the side to move.
_LEELA_ZERO = rb"(?:[0-9a-f]{91}\r?\n){16}[01]\r?\n"

_UNREAD = (
    _unread("Leela Zero's training data", _LEELA_ZERO, _SCAN_THE_GAMES),
    replace(_unread("UGZ (Pandanet)", rb"PP..-lh[0-7]-"), extensions=(".ugz",)),
    replace(_unread("Ishi", _ISHI), shared_extensions=(".go", ".prb")),
    replace(_unread("RenLib", rb"\xffRenLib\xff"), shared_extensions=(".lib",)),
    _unread("Jago's XML", rb"<.*<Go>\s*<GoGame"),
    _unread_if_named("A spreadsheet's workbook", _WORKBOOK, "CSV"),
    _unread_if_named("Arrow (Feather)", rb"ARROW1", "Parquet"),
    _unread_if_named("HDF5", rb"\x89HDF", ".npy"),
    _unread_if_named("Python's pickle", rb"\x80[\x04\x05]\x95", ".npy or Parquet"),
)

# Where several formats recognise a source, the first one listed has it.
FORMATS = {
    format.name: format
    for format in (
        sgf.SGF,
        boardspace.BOARDSPACE,
        _KATAGO_TRAINING,
        arrays.NPY,
        arrays.NPZ,
        parquet.PARQUET,
        psq.PSQ,
        gib.GIB,
        ugf.UGF,
        renjunet.RENJUNET,
        playok.PLAYOK,
        pente_org.PENTE_ORG,
        json_boards.JSON,
        ogs.OGS,
        ngf.NGF,
        move_lists.MOVE_LISTS,
        move_strings.MOVE_STRINGS,
        pentago.PENTAGO,
        *_UNREAD,
        csv_table.CSV_TABLE,
        csv_games.CSV_GAMES,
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
        # Text around the games of an `.sgf` file does not make it a table.
        if not (claimed and format is csv_games.CSV_GAMES) and any(map(format.recognises, texts)):
            return format
    if claimed or not named:
        return claimed
    usual = _BY_SHARED_EXTENSION.get(suffix, sgf.SGF)
    return next((f for f in (usual, *FORMATS.values()) if any(map(f.resembles, texts))), usual)
