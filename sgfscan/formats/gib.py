r"""Tygem's GIB: `\[KEY=value\]` lines from `\HS` to `\HE`, then commands from `\GS` to `\GE`."""

import re
from functools import partial

from sgfscan.formats.format import Format, Piece
from sgfscan.formats.text import cut_before, decode, split_lines
from sgfscan.formats.transcript import OPPONENT, Transcript
from sgfscan.games.options import Options
from sgfscan.games.problems import UnusableRecord, excerpt
from sgfscan.games.record import Record

_START = re.compile(rb"\\HS\s")
_HEADER_LINE = re.compile(r"\\\[([A-Z]+)=(.*?)\\?\]?")
_PACKED_LINES = ("GAMEINFOMAIN", "GAMEINFOSUB", "BUSERINFO", "WUSERINFO")
# GAMETAG repeats these fields under one letter, as in `G65,W7,Z0`.
_TAG_LETTERS = {"G": "GONGJE", "W": "GRLT", "Z": "ZIPSU", "C": "GDATE"}
_CLIENT = re.compile(rb"GIBOKIND=(\w+)")
_CLIENT_ENCODINGS = {b"Korea": "cp949", b"China": "gb18030", b"Japan": "cp932"}
_NAME_AND_RANK = re.compile(r"(.*)\(([^()]*)\)")

_WON_BY_COUNT = {"0": "B+", "1": "W+"}
_WON_OTHERWISE = {"3": "B+R", "4": "W+R", "5": "B+F", "6": "W+F", "7": "B+T", "8": "W+T"}
_NO_RESULT = "255"

# `STO 0 12 1 3 15` is the 12th command: Black plays column 3, row 15.
_STONE = re.compile(r"STO\s+\d+\s+\d+\s+([12])\s+(\d{1,3})\s+(\d{1,3})\b")
_HANDICAP = re.compile(r"INI\s+\d+\s+\d+\s+(\d{1,3})\b")
# Dead stones, resignation and other commands that put no stone down and take none back.
_NOT_MOVES = ("REM", "SUR", "DSC", "IDX")


def _read(piece: Piece, options: Options, all_branches: bool) -> Record:
    client = _CLIENT.search(piece.content)
    usual = _CLIENT_ENCODINGS.get(client[1]) if client else None
    text = decode(piece.content, piece.marked_encoding, options.encoding, usual)
    lines = split_lines(text.text)
    if r"\GS" not in lines:
        start = excerpt(text.text.strip())
        message = rf"a GIB file's moves follow a line \GS, which {start} lacks; skipped"
        raise UnusableRecord("bad_syntax" if r"\HS" in lines else "no_game", message)
    body = lines.index(r"\GS")
    fields = _fields(lines[:body])
    size = fields.get("LINE", "19")
    game = Transcript(size, size, text)
    game.info |= _info(fields)

    commands = lines[body + 1 :]
    # Commentary after the end holds diagrams, which are written like moves.
    if r"\GE" in commands:
        _play(commands[: commands.index(r"\GE")], game)
    else:
        _play(commands[:-1], game)
        game.cut_short(r"it has no \GE line")
    return game.record(piece, options, "gib")


def _fields(header: list[str]) -> dict[str, str]:
    """The header's values by key, with those of its packed `KEY:value,KEY:value` lines."""
    fields = {match[1]: match[2] for match in map(_HEADER_LINE.fullmatch, header) if match}
    for part in map(str.strip, fields.get("GAMETAG", "").split(",")):
        if part[:1] in _TAG_LETTERS:
            fields.setdefault(_TAG_LETTERS[part[0]], part[1:])
    for line in _PACKED_LINES:
        for part in re.split(",(?=[A-Z]{2,9}:)", fields.get(line, "")):
            key, _, value = part.partition(":")
            fields[key] = value
    return {key: value.strip() for key, value in fields.items() if value.strip()}


def _info(fields: dict[str, str]) -> dict[str, str | None]:
    date = fields.get("GDATE") or fields.get("GAMEDATE", "")
    if parts := re.match(r"(\d{4})[-:] ?(\d\d?)[-:] ?(\d\d?)", date):
        date = f"{parts[1]}-{parts[2]:0>2}-{parts[3]:0>2}"
    info = {
        "SO": "Tygem",
        "PC": fields.get("GPLC") or fields.get("GAMEPLACE"),
        "GN": fields.get("GNAME") or fields.get("GAMENAME"),
        "GC": fields.get("GAMECONDITION"),
        "DT": date,
        "KM": _from_tenths(fields.get("GONGJE") or fields.get("GAMEGONGJE", "")),
        "RE": _result(fields),
    }
    if clock := re.fullmatch(r"(\d+)-(\d+)-(\d+)", fields.get("GTIME", "")):
        info["TM"] = clock[1]
        info["OT"] = f"{clock[3]}x{clock[2]} byo-yomi" if clock[3] != "0" else None
    for color, side in (("B", "BLACK"), ("W", "WHITE")):
        shown = fields.get(f"GAME{side}NAME", "")
        match = _NAME_AND_RANK.fullmatch(shown)
        name, rank = match.groups() if match else (shown, None)
        account = fields.get(f"{color}ID", "")
        info[f"P{color}"] = name if not account or _is_garbled(account, name) else account
        info[f"{color}R"] = _rank(fields.get(f"{color}LV", "")) or rank
    return info


def _is_garbled(account: str, name: str) -> bool:
    """The global client writes an ASCII name as if each two of its letters were UTF-16."""
    letters = account.encode("utf-16-le", "replace")
    return not account.isascii() and name.lower().encode().startswith(letters[:2].lower())


def _from_tenths(written: str) -> str:
    return f"{int(written) / 10:g}" if re.fullmatch(r"-?\d{1,5}", written) else written


def _result(fields: dict[str, str]) -> str | None:
    code = fields.get("GRLT", "")
    if code in _WON_BY_COUNT:
        margin = _from_tenths(fields.get("ZIPSU", ""))
        return _WON_BY_COUNT[code] + ("" if margin == "0" else margin)
    return None if code == _NO_RESULT else _WON_OTHERWISE.get(code) or fields.get("GAMERESULT")


def _rank(code: str) -> str | None:
    if not re.fullmatch(r"\d\d?", code):
        return None
    level = int(code)
    return f"{18 - level}k" if level < 18 else f"{level - 17}d" if level < 27 else f"{level - 26}p"


def _play(commands: list[str], game: Transcript) -> None:
    to_move = "B"
    for line in commands:
        if stone := _STONE.match(line):
            color = "B" if stone[1] == "1" else "W"
            game.play(color, int(stone[2]), int(stone[3]), line)
            to_move = OPPONENT[color]
        elif line.startswith("STO"):
            game.play_unreadable(to_move, line)
            to_move = OPPONENT[to_move]
        elif line.startswith("SKI"):
            game.play_pass(to_move)
            to_move = OPPONENT[to_move]
        elif (handicap := _HANDICAP.match(line)) and "HA" not in game.info:
            game.set_up_handicap(int(handicap[1]))
            to_move = "W" if int(handicap[1]) >= 2 else "B"
        elif line.startswith(("WIT", "BAC")):
            game.give_up_at(f"{excerpt(line)} is an undo of an unknown number of moves")
            return
        elif line and not line.startswith(_NOT_MOVES) and (game.nodes or not line[0].isdigit()):
            game.warn("uncertain", f"{excerpt(line)} is no known command; it was left out")


GIB = Format(
    "gib",
    lambda head: _START.match(head) is not None,
    partial(cut_before, _START, "gib"),
    _read,
    extensions=(".gib",),
)
