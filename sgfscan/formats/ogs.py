"""The JSON of online-go.com: one object a game, which its API wraps in `gamedata`."""

import datetime
import json
import math
import re
from functools import partial
from string import ascii_letters
from typing import Any

from sgfscan.formats.boards import as_id, read_number
from sgfscan.formats.format import Format, Piece
from sgfscan.formats.json_values import cut_json
from sgfscan.formats.sgf import read_sgf
from sgfscan.formats.sgf_collection import cut_games
from sgfscan.formats.text import Text, check_length, decode
from sgfscan.formats.transcript import OPPONENT, Transcript
from sgfscan.games.options import Options
from sgfscan.games.problems import UnusableRecord, excerpt
from sgfscan.games.record import Record

Json = dict[str, Any]

# Any one of these can be found in other JSON, so it takes two.
_SIGNS = tuple(
    re.compile(rb'"(?:%s)"\s*:' % key + value)
    for key, value in (
        (b"gamedata|initial_player", b""),
        (b"initial_state", rb'\s*\{\s*"(?:black|white)"'),
        (b"black_player_id", b""),
        (b"komi|handicap|free_handicap_placement", b""),
        (b"moves", rb'\s*\[\s*(?:\[\s*-?\d+\s*,\s*-?\d+|\{\s*"[xy]")'),
    )
)
_SIDES = {"B": "black", "W": "white"}
_PASS = [-1, -1]
_STAR_LINES = {9: (2, 4, 6), 13: (3, 6, 9), 19: (3, 9, 15)}
# The star points are counted row by row, from 0 at the top left.
_HANDICAPS = {
    2: (2, 6),
    3: (2, 6, 8),
    4: (0, 2, 6, 8),
    5: (0, 2, 4, 6, 8),
    6: (0, 2, 3, 5, 6, 8),
    7: (0, 2, 3, 4, 5, 6, 8),
    8: (0, 1, 2, 3, 5, 6, 7, 8),
    9: tuple(range(9)),
}
_IMPORTED_HANDICAPS = _HANDICAPS | {2: (0, 8), 3: (0, 2, 8)}
_OUTCOMES = {
    "resignation": "R",
    "resign": "R",
    "timeout": "T",
    "disconnection": "F",
    "disqualification": "F",
}
_RULES = {"aga": "AGA", "nz": "NZ"}
# On OGS's scale 1 kyu is 29 and 1 dan is 30. A professional's 1 dan is 37.
_FIRST_DAN, _FIRST_PROFESSIONAL_DAN = 30, 37


def is_ogs_game(value: object) -> bool:
    return isinstance(value, dict) and ("gamedata" in value or {"moves", "width"} <= value.keys())


def _recognises(head: bytes) -> bool:
    return head.startswith((b"{", b"[")) and sum(bool(s.search(head)) for s in _SIGNS) >= 2


def read_ogs(piece: Piece, options: Options, all_branches: bool) -> Record:
    text = decode(piece.content, piece.marked_encoding, options.encoding)
    try:
        outer = _object(json.loads(text.text, parse_float=read_number))
    except (ValueError, RecursionError) as error:
        raise UnusableRecord("bad_syntax", f"not valid JSON: {error}; skipped") from None
    data = _object(outer.get("gamedata", outer))
    if isinstance(data.get("original_sgf"), str) and not data.get("moves"):
        record = _read_upload(data["original_sgf"], piece, options, all_branches)
    else:
        record = _transcribe(data, outer, text).record(piece, options, "ogs")
    record.info.format, record.info.board_id = "ogs", _game_id(data, outer)
    return record


def _read_upload(sgf: str, piece: Piece, options: Options, all_branches: bool) -> Record:
    """A game that a user uploaded is kept as its SGF."""
    first = next(cut_games(piece.source, iter([sgf.encode("utf-8-sig", "replace")])))
    if not isinstance(first, Piece):
        raise UnusableRecord(first.problem.code, f"original_sgf: {first.problem.message}")
    return read_sgf(first._replace(game=piece.game), options, all_branches)


def _transcribe(data: Json, outer: Json, text: Text) -> Transcript:
    moves = data.get("moves")
    if isinstance(moves, str):
        moves = _points(moves)
    if not isinstance(moves, list):
        message = f"an OGS game has a list of moves, which {excerpt(text.text)} lacks; skipped"
        raise UnusableRecord("no_game", message)
    check_length(len(moves))
    width = data.get("width", outer.get("width", 19))
    game = Transcript(width, data.get("height", outer.get("height", width)), text)
    game.info |= _info(data, outer)
    for color, side in _SIDES.items():
        stones = str(_object(data.get("initial_state")).get(side) or "")
        for column, row in _points(stones):
            game.set_up(color, column, row, stones[:40])

    color = "W" if data.get("initial_player") == "white" else "B"
    fixed, to_place = _handicap(data, game.width if game.width == game.height else 0)
    for column, row in fixed:
        game.set_up("B", column, row, "handicap")
    if fixed or to_place:
        color = "W" if fixed else "B"
    for move in moves:
        if isinstance(move, dict):
            move = [move.get("x"), move.get("y"), 0, 0, move]
        if type(move) is not list or [*map(type, move[:2])] != [int, int]:
            game.play_unreadable(color, move)
        elif len(move) > 4 and _object(move[4]).get("edited"):
            game.give_up_at("the board was edited during the game")
            break
        elif move[:2] != _PASS:
            game.play(color, move[0], move[1], move)
        elif to_place > 0:
            continue  # Older games have a pass by White after each handicap stone.
        else:
            game.play_pass(color)
        to_place -= 1
        if to_place <= 0:
            color = OPPONENT[color]
    return game


def _handicap(data: Json, side: int) -> tuple[list[tuple[int, int]], int]:
    """The stones that the game leaves unsaid, as column and row; and how many Black places."""
    count = read_number(_text(data.get("handicap")))
    if type(count) is not int or count < 2:
        return [], 0
    rules, is_import = _text(data.get("rules")).lower(), bool(data.get("ogs_import"))
    by_rules = rules in ("ing", "nz") or (rules == "chinese" and not is_import)
    is_free = data.get("free_handicap_placement")
    if is_free is None:
        is_free = by_rules and not _object(data.get("initial_state")).get("black")
    if is_free:
        return [], count
    if data.get("initial_state") is not None:
        return [], 0
    if side not in _STAR_LINES or count not in _HANDICAPS:
        return [], count
    stars, lines = (_IMPORTED_HANDICAPS if is_import else _HANDICAPS)[count], _STAR_LINES[side]
    return [(lines[star % 3], lines[star // 3]) for star in stars], 0


def _points(letters: str) -> list[list[int]]:
    """Columns and rows from letter pairs run together, where `..` is a pass."""
    check_length(len(letters) // 2)
    pairs = (letters[start : start + 2].ljust(2) for start in range(0, len(letters), 2))
    off_board = len(ascii_letters)
    return [
        _PASS if pair == ".." else [ascii_letters.find(letter) % (off_board + 1) for letter in pair]
        for pair in pairs
    ]


def _info(data: Json, outer: Json) -> dict[str, str | None]:
    game_id, rules = _game_id(data, outer), _text(data.get("rules"))
    info = {
        "PC": f"OGS: https://online-go.com/game/{game_id}" if game_id else "OGS",
        "GN": _text(data.get("game_name")),
        "DT": _date(data.get("start_time")) or _text(outer.get("started"))[:10],
        "RU": _RULES.get(rules, rules.capitalize()),
        "KM": _text(data.get("komi")),
        "HA": _text(data.get("handicap")),
        "RE": _result(data),
    }
    for color, side in _SIDES.items():
        members = _object(data.get("rengo_teams")).get(side)
        team = [_player(outer, side) | _player(data, side)]
        if isinstance(members, list) and any(map(_object, members)):
            team = list(map(_object, members))
        info[f"P{color}"] = " & ".join(_text(p.get("username") or p.get("name")) for p in team)
        ranks = list(map(_rank, team))
        info[f"{color}R"] = " & ".join(rank or "?" for rank in ranks) if any(ranks) else None
    return info


def _result(data: Json) -> str | None:
    outcome, winner = _text(data.get("outcome")).lower(), _text(data.get("winner"))
    margin = re.match(r"([0-9.]+) points?", outcome)
    if margin and not margin[1].strip("0."):
        return "0"
    if outcome == "cancellation":
        return "Void"
    for color, side in _SIDES.items():
        ids = (data.get(f"{side}_player_id"), _player(data, side).get("id"), side)
        if winner not in ("", "0") and winner in map(_text, ids):
            return f"{color}+{margin[1] if margin else _OUTCOMES.get(outcome, '')}"
    return None


def _rank(player: Json) -> str | None:
    rank = player.get("rank", player.get("ranking"))
    if isinstance(rank, str):
        return rank
    if not isinstance(rank, int | float) or not 0 <= rank < 46:
        return None
    level = math.floor(rank)
    if player.get("professional") or player.get("pro"):
        return (
            f"{level - _FIRST_PROFESSIONAL_DAN + 1}p" if rank >= _FIRST_PROFESSIONAL_DAN else None
        )
    return f"{_FIRST_DAN - level}k" if level < _FIRST_DAN else f"{min(level - _FIRST_DAN + 1, 9)}d"


def _date(seconds: object) -> str | None:
    if isinstance(seconds, int | float) and 0 < seconds < 1 << 42:
        # Its clock counts in milliseconds, and programs that copy a game may use that.
        seconds = seconds / 1000 if seconds > 1 << 32 else seconds
        return datetime.datetime.fromtimestamp(seconds, datetime.UTC).date().isoformat()
    return None


def _game_id(data: Json, outer: Json) -> str | None:
    return as_id(data.get("game_id", outer.get("id")))


def _player(data: Json, side: str) -> Json:
    return _object(_object(data.get("players")).get(side))


def _object(value: object) -> Json:
    return value if isinstance(value, dict) else {}


def _text(value: object) -> str:
    return str(value) if isinstance(value, str | int | float) else ""


OGS = Format("ogs", _recognises, partial(cut_json, "ogs"), read_ogs)
