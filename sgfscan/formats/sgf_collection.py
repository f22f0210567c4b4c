"""Cut a stream of SGF into games, so that one bad game costs no other and memory stays small."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from sgfscan.formats import sgf_syntax
from sgfscan.formats.encoding import UTF8_MARK, as_ascii_compatible
from sgfscan.formats.format import Piece
from sgfscan.formats.sgf_boundaries import Boundaries
from sgfscan.formats.sgf_plain_moves import match_plain_game
from sgfscan.formats.sgf_repair import Scanner, TooDamaged
from sgfscan.formats.sgf_syntax import NAME, REACH
from sgfscan.games.limits import MAX_GAME_BYTES, MIB
from sgfscan.games.problems import Problem, Skipped, excerpt
from sgfscan.sources.streams import ChunkReader, Chunks

_PADDING = re.compile(rb"[\s\x00\x1a]*(?:%s[\s\x00\x1a]*){0,1000}" % UTF8_MARK)
_OPENING = re.compile(rb"\(\s*(?:;\s*(?:%s\s*\[|[;()]|(?:[A-Z]+\s*)?\Z)|%s\s*\[)" % (NAME, NAME))
_WITHOUT_PAREN = rb";\s*%s\s*\[|(?<![^\r\n])(?:GM|FF|SZ)\[\d" % NAME
_CANDIDATE = re.compile(_OPENING.pattern + b"|" + _WITHOUT_PAREN)
_BARE_GAME = re.compile(rb"\(\s*;\s*(?:A?[BW]|C|PL)\[")
_ESCAPED_QUOTE = re.compile(rb"[^\]]{0,200}[\x00-\x7f]\\\]")
_MOVES = re.compile(sgf_syntax.MOVE + rb"\s*(?:[;()]|[A-Z]{1,2}\[)")
_HEADLESS = re.compile(rb"\(?\s*" + sgf_syntax.MOVE)
_SGF_DEBRIS = re.compile(sgf_syntax.MOVE + rb"|\]\s*[;)]|\]\s*\(;")
_LIMIT = f"{MAX_GAME_BYTES // MIB} MiB"
_READ_BYTES = 4 * MIB


class _TooLong(Exception):
    pass


class _Extent(NamedTuple):
    """Where a game ends, and what finding that out has shown of it."""

    end: int
    needs_mending: bool = False
    plain_tail: int = 0
    refusal: Problem | None = None


def cut_games(
    source: str, chunks: Chunks, encoding: str | None = None
) -> Iterator[Piece | Skipped]:
    """If the stream fails, what was read is cut first and then its error is raised."""
    marked, chunks = as_ascii_compatible(chunks, encoding)
    reader = ChunkReader(chunks)
    data = reader.read_until_fault(_READ_BYTES)
    # Most sources are one plain game.
    text = data.rstrip() if len(data) < _READ_BYTES else b""
    if (plain := match_plain_game(text, 0)) and plain.end == len(text):
        yield Piece(source, 0, "sgf", text, len(text), marked, plain_tail=plain.tail)
    else:
        yield from _cut_any(source, _Window(reader, data), marked)
    if reader.fault:
        raise reader.fault


def _cut_any(source: str, window: "_Window", marked: str | None) -> Iterator[Piece | Skipped]:
    held: Piece | None = None
    game = 0
    try:
        while True:
            problem = f"no game in {_LIMIT} of text"
            between, found = window.skip_to_game(held)
            junk = between[sgf_syntax.end_of(_PADDING, between, 0) :].rstrip(b" \t\r\n\0\x1a")
            junk = junk.removesuffix(UTF8_MARK)
            holds_moves = bool(junk and _MOVES.search(junk))
            is_broken_game = holds_moves and (found or not held or bool(_HEADLESS.match(junk)))
            if held:
                notes = _text_after_game(between, junk, is_broken_game) if junk else ()
                yield held._replace(problems=(*held.problems, *notes)) if notes else held
                held = None
            if is_broken_game:
                message = f"moves without the start of their game, at {_start_of(junk)}; skipped"
                yield Skipped(source, game, Problem("bad_syntax", message))
                game += 1
            if not found:
                break
            problem = f"the game is longer than {_LIMIT}"
            text, extent = window.take_game()
            if extent.refusal:
                yield Skipped(source, game, extent.refusal)
            else:
                held = Piece(
                    source,
                    game,
                    "sgf",
                    text,
                    len(text),
                    marked or ("utf-8" if between.endswith(UTF8_MARK) else None),
                    needs_mending=extent.needs_mending,
                    problems=(_skipped_text(junk, "before"),) if junk and game == 0 else (),
                    plain_tail=extent.plain_tail,
                )
            game += 1
    except _TooLong:
        if held:
            yield held
        message = f"{problem}; the rest of this source was given up"
        yield Skipped(source, game, Problem("too_large", message))
        return
    if game == 0 and not window.reader.fault:
        message = f"no SGF game in text that starts {_start_of(junk)}" if junk else "it is empty"
        yield Skipped(source, None, Problem("no_game", message))


def _start_of(junk: bytes) -> str:
    return excerpt(b" ".join(junk[:400].split()))


def _skipped_text(junk: bytes, where: str) -> Problem:
    return Problem("trailing_text", f"skipped text {where} the game: {_start_of(junk)}")


def _text_after_game(between: bytes, junk: bytes, is_broken_game: bool) -> tuple[Problem, ...]:
    notes = () if is_broken_game else (_skipped_text(junk, "after"),)
    # A broken game on a line of its own is no part of this one, unless it starts with a move.
    stands_apart = is_broken_game and between.lstrip(b" \t").startswith((b"\r", b"\n"))
    if sgf_syntax.STONES.search(junk) and (not stands_apart or _HEADLESS.match(junk)):
        message = f"the moves in the text after the game may belong to it: {_start_of(junk)}"
        return (*notes, Problem("doubtful_syntax", message))
    return notes


class _Window:
    """The part of a stream being cut. No decision is taken within `REACH` of its open end."""

    def __init__(self, reader: ChunkReader, data: bytes) -> None:
        self.reader = reader
        self._at = 0
        self._hold(data, is_last=len(data) < _READ_BYTES)

    def skip_to_game(self, previous: Piece | None) -> tuple[bytes, bool]:
        """The text before the next game, and whether there is one."""
        while True:
            start = _find_start(self._boundaries, self._at, previous)
            end = len(self._data) if start is None else start
            if self._settles(end):
                return self._take(end), start is not None

    def take_game(self) -> tuple[bytes, _Extent]:
        while True:
            extent = self._valid_extent()
            if extent is None:
                # Only more text can tell a game that is cut short from a long one.
                reached = min(self._boundaries.strict.failed_at, self._at + MAX_GAME_BYTES)
                if not self._settles(reached):
                    continue
                extent = self._mended_extent()
            if self._settles(extent.end):
                return self._take(extent.end), extent

    def _valid_extent(self) -> _Extent | None:
        if plain := match_plain_game(self._data, self._at):
            extent = _Extent(plain.end, plain_tail=plain.tail)
        elif valid := self._boundaries.strict.valid_game(self._at):
            extent = _Extent(valid.end, needs_mending=valid.has_odd_values)
        else:
            return None
        if self._boundaries.may_go_on(self._at, extent.end):
            mended = self._mended_extent()
            if mended.end > extent.end and not mended.refusal:
                return mended
        return extent

    def _mended_extent(self) -> _Extent:
        try:
            return _Extent(self._scanner.scan(self._at)[0], needs_mending=True)
        except TooDamaged as error:
            return _Extent(error.next_root, refusal=error.problem)

    def _settles(self, end: int) -> bool:
        """Whether more text cannot change a result that reaches `end`. If it can, read more."""
        if end - self._at > MAX_GAME_BYTES:
            raise _TooLong
        if self._is_last or end + 2 * REACH <= len(self._data):
            return True
        size = _READ_BYTES if end - self._at < MIB else MAX_GAME_BYTES
        more = self.reader.read_until_fault(size)
        self._hold(self._data[self._at :] + more, is_last=len(more) < size)
        return False

    def _take(self, end: int) -> bytes:
        text, self._at = self._data[self._at : end], end
        return text

    def _hold(self, data: bytes, is_last: bool) -> None:
        self._data, self._at, self._is_last = data, 0, is_last
        self._boundaries = Boundaries(data)
        self._scanner = Scanner(self._boundaries)


def _find_start(boundaries: Boundaries, origin: int, previous: Piece | None) -> int | None:
    """Where the next game starts. The more debris lies before it, the more proof it needs."""
    data = boundaries.data
    at = sgf_syntax.end_of(_PADDING, data, origin)
    after_debris = False
    if (_OPENING if previous else _CANDIDATE).match(data, at):
        if not _is_variation(boundaries, at, previous):
            return at
        after_debris = True
    checked = at
    while candidate := _CANDIDATE.search(data, at):
        start = candidate.start()
        after_debris = after_debris or bool(_SGF_DEBRIS.search(data, checked, candidate.end()))
        checked, at = start, start + 1
        if _ESCAPED_QUOTE.match(data, start):
            continue
        names = sgf_syntax.node_names(data, start)
        if names & sgf_syntax.ROOT:
            return start
        if after_debris:
            if names & sgf_syntax.PLAYERS and sgf_syntax.starts_line(data, start):
                return start
        elif names & sgf_syntax.HEADER:
            return start
        elif _BARE_GAME.match(data, start):
            if not _is_variation(boundaries, start, previous):
                return start
            after_debris = True
    return None


def _is_variation(boundaries: Boundaries, at: int, previous: Piece | None) -> bool:
    """Whether a tree is a branch of a game whose start is lost, not a game with no header."""
    data = boundaries.data
    # At the start of a source, a lone tree and a `)` too many is a game; only siblings are not.
    if previous is None and data.find(b")(;", at, at + REACH) < 0:
        return False
    if data[at] != ord("(") or not sgf_syntax.node_names(data, at) & sgf_syntax.MOVES:
        return False
    if previous and not (previous.needs_mending or sgf_syntax.has_header(previous.content, 0)):
        return False
    return boundaries.is_stray_branch(at)
