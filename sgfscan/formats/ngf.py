"""WBaduk's and Cyberoro's NGF: a header whose lines are known by their place, then the moves."""

import itertools
import re
from collections.abc import Iterator
from typing import NamedTuple

from sgfscan.formats.encoding import as_ascii_compatible
from sgfscan.formats.format import Format, Piece
from sgfscan.formats.text import PADDING, Text, decode, read_whole, split_lines
from sgfscan.formats.transcript import OPPONENT, Transcript
from sgfscan.games.options import Options
from sgfscan.games.problems import UnusableRecord, excerpt
from sgfscan.games.record import Record
from sgfscan.sources.unpacker import Source

# `PMABBQEEQ`: a counter (AB is 1), the colour, the column and row (B is the first), and both again.
_MOVE = re.compile(r"PM[A-Z]{2}([BW])([A-Z])([A-Z])")
_PASS = ("A", "A")
_MOVE_LINE = re.compile(rb"PM[A-Z]{2}[BW][A-Z]{4}[ \t]*(?:\r*\n|\r)?")
_FIRST_MOVE = b"PMAB"
_NUMBER = re.compile(r"-?[0-9]{1,4}(?:\.[0-9]{1,2})?")
_RANK = re.compile(r"(?:[0-9]{1,2}|[初一二三四五六七八九十]{1,3}|초)[DKP단급段级級][P*?]*", re.I)
_OLD_COMMENT = re.compile(r"IDB\[[0-9]+\](.*)\[EndTxt\]")
# How far down the header may start, since editors and mail add lines above it.
_MOST_LINES_ABOVE = 5


class _Header(NamedTuple):
    title: str
    size: str
    white: str
    black: str
    place: str
    handicap: str
    unknown: str
    komi: str
    date: str
    minutes: str
    result: str
    move_count: str


def _recognises(head: bytes) -> bool:
    lines = split_lines(head[:2048].decode("latin-1"))
    found = _find_header(lines)
    return found is not None and any(map(_MOVE.match, lines[found[1] : found[1] + 3]))


def _cut(source: Source, options: Options) -> Iterator[Piece]:
    """A file holds one game, unless several were joined: then a first move follows a new header."""
    marked, chunks = as_ascii_compatible(source.chunks, options.encoding)
    content = read_whole(chunks)
    ends = (
        move.end()
        for move, following in itertools.pairwise(_MOVE_LINE.finditer(content))
        if following[0].startswith(_FIRST_MOVE) and following.start() > move.end()
    )
    for game, (start, end) in enumerate(itertools.pairwise([0, *ends, len(content)])):
        yield Piece(source.name, game, "ngf", content[start:end], (end - start) // 2, marked)


def _read(piece: Piece, options: Options, all_branches: bool) -> Record:
    text = decode(piece.content, piece.marked_encoding, options.encoding)
    lines = split_lines(text.text)
    found = _find_header(lines)
    if found is None:
        start = excerpt(text.text.strip(PADDING))
        message = f"an NGF file has twelve header lines, the second its size, unlike {start}"
        raise UnusableRecord("no_game", message + "; skipped")
    header, body = found[0], [line for line in lines[found[1] :] if line]
    game = _start_game(header, text)
    if lines[found[1] - 1].startswith("GI"):
        body = _adjust_to_old_form(header, body, game)
    _play(body, game)
    # The count may leave passes out, or be one off.
    if header.move_count.isdecimal() and len(game.nodes) < float(header.move_count) - 1:
        game.cut_short(f"it has {len(game.nodes)} of its {header.move_count[:9]} moves")
    return game.record(piece, options, "ngf")


def _find_header(lines: list[str]) -> tuple[_Header, int] | None:
    """The header, and the index of the line after it."""
    # An empty title may have been trimmed away.
    lines = ["", *lines[: _MOST_LINES_ABOVE + 12]]
    for start in range(len(lines) - 10):
        block = lines[start : start + 12]
        if all(line.startswith("GI") for line in block[:11]):
            title, one, other, _, _, date, size, handicap, unknown, komi, count = (
                line[2:].strip() for line in block[:11]
            )
            old = _Header(title, size, one, other, "", handicap, unknown, komi, date, "", "", count)
            return old, start + 10
        if len(block) == 12:
            header = _Header(*block)
            if all(map(_NUMBER.fullmatch, (header.size, header.handicap, header.unknown))):
                return header, start + 11
    return None


def _start_game(header: _Header, text: Text) -> Transcript:
    game = Transcript(header.size, header.size, text)
    date, komi = header.date, header.komi
    if parts := re.match(r"(\d{4})(\d\d)(\d\d)\b", date):
        date = "-".join(parts.groups())
    # An even game's half point is not written.
    if header.handicap == "0" and re.fullmatch(r"\d{1,3}", komi):
        komi += ".5"
    game.info |= {"GN": header.title, "PC": header.place, "DT": date, "KM": komi}
    game.info["RE"] = _result(header.result)
    if re.fullmatch(r"\d{1,5}", header.minutes):
        game.info["TM"] = str(60 * int(header.minutes))
    for color, player in (("B", header.black), ("W", header.white)):
        *name, last = player.rsplit(maxsplit=1) or [""]
        if name and _RANK.fullmatch(last):
            game.info |= {f"P{color}": name[0], f"{color}R": last}
        else:
            game.info[f"P{color}"] = player
    if re.fullmatch(r"\d{1,3}", header.handicap):
        game.set_up_handicap(int(header.handicap))
    return game


def _result(written: str) -> str:
    """English results in SGF's form. The reader of game info knows the other languages."""
    text = written.partition(">>")[0].strip()
    match = re.search(r"\b(black|white) +(win|won|los)(.*)", text[:200].lower())
    if match is None:
        return "" if text.lower().startswith("progressing") else text
    side, how = match[1][0].upper(), match[3]
    margin = re.search(r"\d+(?:\.\d+)?", how)
    reason = "R" if "resign" in how else "T" if "time" in how else margin[0] if margin else ""
    return f"{OPPONENT[side] if match[2] == 'los' else side}+{reason}"


def _adjust_to_old_form(header: _Header, body: list[str], game: Transcript) -> list[str]:
    """Take the result from the comments that end a record with `GI` lines; return its moves."""
    moves = list(itertools.takewhile(lambda line: not line.startswith("GI"), body))
    if comment := _OLD_COMMENT.match(body[-1] if body else ""):
        game.info["RE"] = _result(comment[1])
    game.info |= dict.fromkeys(("PB", "BR", "PW", "WR"))
    game.info["GC"] = f"{header.white} - {header.black}"
    message = "this older NGF does not say which player is Black; the names are in GC"
    game.warn("bad_game_info", message)
    return moves


def _play(body: list[str], game: Transcript) -> None:
    last = max((number for number, line in enumerate(body, 1) if line.startswith("PM")), default=0)
    color = "W" if game.info.get("HA", "0") not in ("0", "1") else "B"
    for number, line in enumerate(body[:last], 1):
        if move := _MOVE.match(line):
            color = move[1]
            if (move[2], move[3]) == _PASS:
                game.play_pass(color)
            else:
                game.play(color, ord(move[2]) - ord("B"), ord(move[3]) - ord("B"), line)
        elif number == len(body):
            game.cut_short(f"it ends in {excerpt(line)}")
        else:
            game.play_unreadable(color, line)
        color = OPPONENT[color]
    if rest := body[last:]:
        game.warn("trailing_text", f"skipped text after the game: {excerpt(rest[0])}")


NGF = Format("ngf", _recognises, _cut, _read, extensions=(".ngf",))
