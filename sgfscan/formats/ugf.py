"""Pandanet's UGF and UGI: `Key=value` lines under `[Header]`, and moves under `[Data]`."""

import re
from functools import partial

from sgfscan.formats.format import Format, Piece
from sgfscan.formats.text import PADDING, cut_before, decode, split_lines
from sgfscan.formats.transcript import OPPONENT, Transcript
from sgfscan.games.options import Options
from sgfscan.games.problems import UnusableRecord, excerpt
from sgfscan.games.record import Record

_START = re.compile(rb"\[Header\][ \t]*[\r\n]", re.I)
# Other programs' settings files have a [Header] too, but none of these keys.
_OWN_KEY = re.compile(rb"[\r\n](?:Ver=UGF|Hdcp=|Player[BW]=|Crypt=.*UGF)")
_LANGUAGE = re.compile(rb"[\r\n]Lang=([\w-]+)")
_ENCODINGS = {b"SJIS": "cp932", b"JP": "cp932", b"EUC": "euc_jp", b"GB2312": "gb18030"}
# `QP,B1,12,5`: column and row, colour and team member, move number (0 for setup), seconds.
_STONE = re.compile(r"([A-Z])([A-Z]) *, *(B|W|MK)[0-9]* *, *([0-9]{1,9})\b", re.I)
_PASS_COLUMNS = "YZ"
_ADDRESS = re.compile(r"[^\s,@]{1,64}@[\w-]+(?:\.[\w-]+)+")
_RULES = {"JPN": "Japanese", "CHN": "Chinese"}
_UNDECIDED = {"D": "0", "N": "Void", "N1": "Void", "O": "Void", "A": "", "P": "", "E": ""}


def _recognises(head: bytes) -> bool:
    lines = (line for line in head.splitlines() if line.strip() and not line.startswith(b"#"))
    return next(lines, b"").strip().lower() == b"[header]" and _OWN_KEY.search(head) is not None


def _read(piece: Piece, options: Options, all_branches: bool) -> Record:
    language = _LANGUAGE.search(piece.content)
    usual = _ENCODINGS.get(language[1].upper()) if language else "cp932"
    text = decode(piece.content, piece.marked_encoding, options.encoding, usual)
    sections = _sections(split_lines(text.text))
    if "header" not in sections:
        raise UnusableRecord("no_game", "a UGF file has a [Header] line, but this has none")
    pairs = (line.partition("=") for line in sections["header"])
    header = {key.strip().lower(): _ADDRESS.sub("", value[:1000]) for key, _, value in pairs}
    if _fields(header, "crypt")[1] not in ("", "PLAIN_UGF_FILE"):
        message = "enciphered UGF (Pandanet) is a format that sgfscan does not read; skipped"
        raise UnusableRecord("unsupported_game", message)
    if "data" not in sections:
        raise UnusableRecord("bad_syntax", "the UGF file has no [Data] section; skipped")

    size = header.get("size", "").strip() or "19"
    game = Transcript(size, size, text)
    game.info |= _info(header)
    from_bottom = header.get("coordinatetype", "").strip().upper() == "IGS"
    moves = sections["data"]
    ends_file = bool(moves) and text.text.rstrip(PADDING).endswith(moves[-1])
    if ends_file and not _STONE.match(moves[-1]):
        game.cut_short(f"it ends in {excerpt(moves.pop())}")
    _play(moves, from_bottom, game)
    return game.record(piece, options, "ugf")


def _sections(lines: list[str]) -> dict[str, list[str]]:
    sections: dict[str, list[str]] = {}
    current: list[str] = []
    for line in lines:
        if title := re.fullmatch(r"\[(\w+)\]", line):
            current = []
            sections.setdefault(title[1].lower(), current)
        elif line and not line.startswith("#"):
            current.append(line)
    return sections


def _fields(header: dict[str, str], key: str) -> list[str]:
    """The parts of a value, and empty ones after them so that there are at least three."""
    return [part.strip() for part in header.get(key, "").split(",")] + ["", ""]


def _info(header: dict[str, str]) -> dict[str, str | None]:
    edition, event, stage = _fields(header, "title")[:3]
    handicap, *komi = _fields(header, "hdcp")
    rules = _fields(header, "rule")[0]
    info: dict[str, str | None] = {
        "GN": " ".join(filter(None, (edition, event, stage))),
        "EV": event,
        "RO": stage,
        "PC": header.get("place", "").strip(", "),
        "CP": header.get("copyright"),
        "US": header.get("writer"),
        "DT": _fields(header, "date")[0].strip("/ ").replace("/", "-"),
        "RU": _RULES.get(rules, rules),
        "HA": handicap,
        "KM": _number(komi),
        "RE": _result(*_fields(header, "winner")),
    }
    for color in "BW":
        key = f"player{color.lower()}"
        members = (key, f"{key}1", f"{key}2", f"{color.lower()}memb1", f"{color.lower()}memb2")
        named = [_fields(header, member)[:2] for member in members if _fields(header, member)[0]]
        team = {player[0]: player[1] for player in named}
        info[f"P{color}"] = " & ".join(team)
        info[f"{color}R"] = " & ".join(filter(None, team.values()))
    return info


def _number(parts: list[str]) -> str:
    """A number without trailing zeros. A decimal comma has split it in two."""
    written = ".".join(filter(None, parts[:2]))
    return f"{float(written):g}" if re.fullmatch(r"-?\d{1,4}(\.\d+)?", written) else written


def _result(winner: str, *how: str) -> str:
    if winner not in OPPONENT:
        return _UNDECIDED.get(winner, winner)
    margin = _number(list(how))
    if re.fullmatch(r"[0-9.]+", margin):
        return f"{winner}+{'' if margin == '0' else margin}"
    return f"{winner}+" + {"C": "R", "F": "F", "T": "T"}.get(margin[:1], "")


def _play(moves: list[str], from_bottom: bool, game: Transcript) -> None:
    color, last_number = "W", 0
    for line in moves:
        stone = _STONE.match(line)
        if stone is None:
            color, last_number = OPPONENT[color], last_number + 1
            game.play_unreadable(color, line)
            continue
        column, row = (ord(letter.upper()) - ord("A") for letter in (stone[1], stone[2]))
        if from_bottom:
            row = game.height - 1 - row
        written, number = stone[3].upper(), int(stone[4])
        # A pass may have MK in place of its colour.
        color = written if written in OPPONENT else OPPONENT[color]
        if number == 0 and written in OPPONENT and not game.nodes:
            game.set_up(color, column, row, line)
            continue
        if game.nodes and number != last_number + 1:
            game.warn("uncertain", f"{excerpt(line)} follows move {last_number}; it was played")
        last_number = number
        if stone[1].upper() in _PASS_COLUMNS and column >= game.width:
            game.play_pass(color)
        elif written in OPPONENT:
            game.play(color, column, row, line)
        else:
            game.play_unreadable(color, line)


UGF = Format(
    "ugf", _recognises, partial(cut_before, _START, "ugf"), _read, extensions=(".ugf", ".ugi")
)
