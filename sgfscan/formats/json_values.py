"""Cut JSON of any length into records without parsing them, so that a bad one costs no other."""

import itertools
import re
from collections.abc import Iterator

from sgfscan.formats.boards import BOARD_WORK, side_of_flat_board
from sgfscan.formats.encoding import UTF8_MARK, as_ascii_compatible
from sgfscan.formats.format import Piece
from sgfscan.formats.text import byte_lines, too_long
from sgfscan.games.limits import MAX_GAME_BYTES, MIB
from sgfscan.games.options import Options
from sgfscan.games.problems import UnusableRecord
from sgfscan.sources.streams import ChunkReader, Chunks, peek
from sgfscan.sources.unpacker import Source

_TOKEN = re.compile(
    rb"""
      "[^"\\\n]*(?:\\.[^"\\\n]*)*\\?"?    # a string; one that is never closed ends with its line
    | \[[^\[\]{}"]*\]                     # a list of numbers, in one step: [0, 1, 2]
    | [\[\]{},]
    """,
    re.VERBOSE,
)
_DEPTH_CHANGES = {b"[": 1, b"{": 1, b"]": -1, b"}": -1}
_FIRST_ROW = re.compile(rb"\[\s*(?:\[\s*([^\s\[{][^\]]*)|[-0-9])")
_WHOLE_LINE = re.compile(rb"\{.*\}|\[\s*\[.*\]\s*\]")
_BLANK = b" \t\r\n\0\x1a" + UTF8_MARK


def cut_json(format: str, source: Source, options: Options) -> Iterator[Piece]:
    """One record, a list of them, or one on each line, whatever the extension says."""
    marked, chunks = as_ascii_compatible(source.chunks, options.encoding)
    head, chunks = peek(chunks, MIB)
    head = head.lstrip(_BLANK)
    if _is_list_of_records(head):
        values = _values(chunks, in_list=True)
    elif _has_a_record_a_line(head):
        values = byte_lines(chunks)
    else:
        values = _values(chunks, in_list=False)
    game = -1
    for game, value in enumerate(filter(None, (value.strip(_BLANK) for value in values))):
        yield Piece(source.name, game, format, value, max(len(value), BOARD_WORK), marked)
    if game < 0:
        raise UnusableRecord("no_game", "it holds no boards")


def _is_list_of_records(head: bytes) -> bool:
    """As opposed to a list that is itself one board."""
    if row := _FIRST_ROW.match(head):
        return row[1] is not None and side_of_flat_board(row[1].count(b",") + 1) is not None
    return head.startswith(b"[")


def _has_a_record_a_line(head: bytes) -> bool:
    lines = [line.rstrip() for line in head.splitlines()[:20] if line.strip()]
    whole = sum(_WHOLE_LINE.fullmatch(line) is not None for line in lines)
    return len(lines) > 1 and (2 * whole >= len(lines) or bool(_WHOLE_LINE.fullmatch(lines[0])))


def _values(chunks: Chunks, in_list: bool) -> Iterator[bytes]:
    """The text of each value at the top, or of each item in the lists at the top."""
    record_depth = 1 if in_list else 0
    text, depth, searched = b"", 0, 0
    for block in itertools.chain(_blocks(chunks), [b""]):
        text, start = text + block, 0
        tokens, searched = _TOKEN.finditer(text, searched), len(text)
        for token in tokens:
            mark = token[0]
            if mark.startswith(b'"'):
                if block and token.end() == len(text):
                    searched = token.start()  # The string may go on in the next block.
                continue
            before = depth
            depth = max(depth + _DEPTH_CHANGES.get(mark, 0), 0)
            is_own_bracket = in_list and before + depth == 1
            if is_own_bracket or (mark == b"," and depth <= record_depth):
                yield text[start : token.start()]
                start = token.end()
            elif depth == 0:
                yield b"" if in_list and mark[1:].strip() == b"]" else text[start : token.end()]
                start = token.end()
        text, searched = text[start:], searched - start
        if len(text) > MAX_GAME_BYTES:
            raise too_long("a JSON record")
    yield text
    if in_list and depth == 1:
        raise UnusableRecord("bad_syntax", "the JSON list is cut short; what came before was kept")


def _blocks(chunks: Chunks) -> Chunks:
    """Larger chunks, so that a long record is copied few times."""
    reader = ChunkReader(chunks)
    while block := reader.read(MIB):
        yield block
