"""Cutting and decoding of text, shared by the formats other than SGF."""

import codecs
import itertools
import re
from collections.abc import Iterator
from typing import NamedTuple

from sgfscan.formats.encoding import UTF8_MARK, as_ascii_compatible, decode_game
from sgfscan.formats.format import Piece
from sgfscan.games.limits import MAX_GAME_BYTES, MAX_GAME_NODES, MIB
from sgfscan.games.options import Options
from sgfscan.games.problems import Problem, UnusableRecord
from sgfscan.sources.streams import ChunkReader, Chunks, peek
from sgfscan.sources.unpacker import Source

# White space, and the end marks that old programs write.
PADDING = " \t\r\n\0\x1a\ufeff"
# The apostrophe with which a CSV report keeps text from being taken for a formula.
FORMULA_GUARD = re.compile(r"^'(?=[=+\-@'])")
_LONGEST_MARKER = 64
_HEAD_BYTES = 1 << 16


class Text(NamedTuple):
    text: str
    encoding: str
    problems: tuple[Problem, ...] = ()


def too_long(what: str) -> UnusableRecord:
    message = (
        f"{what} is longer than {MAX_GAME_BYTES // MIB} MiB; the rest of this source was given up"
    )
    return UnusableRecord("too_large", message)


def check_length(nodes: int) -> None:
    if nodes > MAX_GAME_NODES:
        raise UnusableRecord("too_large", f"the game has over {MAX_GAME_NODES:,} moves; skipped")


def read_whole(chunks: Chunks) -> bytes:
    reader = ChunkReader(chunks)
    content = reader.read(MAX_GAME_BYTES + 1)
    if len(content) > MAX_GAME_BYTES:
        raise too_long("it")
    if reader.fault:
        raise reader.fault
    return content


def split_before(marker: re.Pattern[bytes], chunks: Chunks, what: str) -> Iterator[bytes]:
    """The stream in parts, of which each but the first starts with the marker."""
    part = bytearray()
    for chunk in chunks:
        searched = max(len(part) - _LONGEST_MARKER, 1)
        part += chunk
        starts = [0, *(match.start() for match in marker.finditer(part, searched))]
        yield from (bytes(part[start:end]) for start, end in itertools.pairwise(starts))
        del part[: starts[-1]]
        if len(part) > MAX_GAME_BYTES:
            raise too_long(what)
    yield bytes(part)


def cut_before(
    marker: re.Pattern[bytes], format: str, source: Source, options: Options
) -> Iterator[Piece]:
    """Cut a format that has one game a file, so that files joined end to end lose no game."""
    marked, chunks = as_ascii_compatible(source.chunks, options.encoding)
    parts = split_before(marker, chunks, "a game")
    first = next(parts)
    if not marker.match(first):
        first += next(parts, b"")
    for game, content in enumerate(itertools.chain([first], parts)):
        yield Piece(source.name, game, format, content, len(content) // 4, marked)


def byte_lines(chunks: Chunks) -> Iterator[bytes]:
    """Each line, without its end (LF, CRLF or CR) or a byte order mark."""
    unfinished = bytearray()
    for chunk in chunks:
        unfinished += chunk
        # A CR at the very end may be half of a CRLF.
        if (last := max(chunk.rfind(b"\n"), chunk.rfind(b"\r", 0, -1))) >= 0:
            end = len(unfinished) - len(chunk) + last + 1
            lines = bytes(unfinished[:end]).splitlines()
            yield from (line.removeprefix(UTF8_MARK) for line in lines)
            del unfinished[:end]
        if len(unfinished) > MAX_GAME_BYTES:
            raise too_long("a line")
    yield from (line.removeprefix(UTF8_MARK) for line in bytes(unfinished).splitlines())


def split_lines(text: str) -> list[str]:
    """One game's lines, stripped. Unlike `splitlines`, it breaks no name at a stray control."""
    text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    check_length(text.count("\n"))
    return [line.strip(PADDING) for line in text.split("\n")]


def decode(raw: bytes, marked: str | None, chosen: str | None, usual: str | None = None) -> Text:
    """Decode as for SGF, except that the format's `usual` encoding comes before a guess."""
    if raw.isascii():
        return Text(raw.decode(), marked or "utf-8")
    decided = decode_game(raw, marked, chosen)
    encoding, problems = decided.encoding, []
    if any(problem.code == "encoding_guessed" for problem in decided.problems):
        if usual and _mostly_fits(raw, usual):
            encoding = usual
        else:
            message = f"the text is not UTF-8; read as {encoding} (--encoding overrides this)"
            problems.append(Problem("encoding_guessed", message))
    # UTF-16 and UTF-32 became UTF-8 when the source was cut.
    text = raw.decode("utf-8" if encoding.startswith("utf") else encoding, "replace")
    if "\ufffd" in text:
        message = f"bytes that are not valid {encoding} became replacement marks"
        problems.append(Problem("damaged_text", message))
    return Text(text, encoding, tuple(problems))


def _mostly_fits(raw: bytes, encoding: str) -> bool:
    try:
        text = codecs.decode(raw, encoding, "replace")
    except (LookupError, ValueError):
        return False
    return 10 * text.count("\ufffd") <= sum(not character.isascii() for character in text)


class DecodedLines:
    """The lines of a source of any length, all in one encoding."""

    def __init__(self, source: Source, chosen: str | None) -> None:
        self._marked, chunks = as_ascii_compatible(source.chunks, chosen)
        head, self._chunks = peek(chunks, _HEAD_BYTES)
        self._chosen = chosen
        self._start = decode(head[: head.rfind(b"\n") + 1], self._marked, chosen)
        # What there is to say about the last line that was not ASCII.
        self.problems: tuple[Problem, ...] = ()

    def __iter__(self) -> Iterator[str]:
        for line in byte_lines(self._chunks):
            if line.isascii():
                yield line.decode()
                continue
            if self._start.encoding.startswith("utf"):
                decoded = decode(line, self._marked, self._chosen)
                if not decoded.encoding.startswith("utf"):
                    self._start = decoded
            else:
                decoded = self._start._replace(text=line.decode(self._start.encoding, "replace"))
            self.problems = decoded.problems
            yield decoded.text
