"""A game's root properties: all that its record said, with typed values in SGF's own spelling.

What SGF has no place for goes into the game comment, `GC`, so that nothing is lost.
"""

import json
import re
from decimal import Decimal

from sgfscan.formats.game_info import Properties, first_value, is_from_gogod, read_info
from sgfscan.formats.results import read_ending
from sgfscan.formats.sgf_nodes import BOARD_PROPERTIES
from sgfscan.games.problems import SUSPECT, Problem
from sgfscan.games.record import GameInfo, Record
from sgfscan.games.steps import BLACK, WHITE

# These describe the file or the board, and are written anew.
_REPLACED = frozenset({"FF", "CA", "GM", "SZ", "PL"})
# SGF allows these one value: a text, or a number.
_TEXTS = frozenset("AN AP BT CP GN ON OT PC RO SO US WT".split())  # noqa: SIM905
_NUMBERS = frozenset({"ST", "TM"})
# In FF[4] these judge a move. In a root, Cyberoro writes its event as TE and its komi as KO.
_MOVE_ANNOTATIONS = {"TE": "EV", "KO": "KM", "BM": None, "DO": None, "IT": None}
# How a record names these servers, if not as the `server` column does.
_SERVER_CLUES = {"fox": "foxwq.com", "wing": "wing.gr.jp"}

_DATES = re.compile(r"[0-9]{4}(-[0-9]{2}){0,2}(,([0-9]{4}|[0-9]{2})(-[0-9]{2}){0,2})*")
_RESULT = re.compile(r"[BW]\+([0-9]+(\.[0-9]+)?|R|Resign|T|Time|F|Forfeit)?|0|[Dd]raw|Void|\?")
_NUMBER = r"[0-9]+(?:\.[0-9]+)?"
_WAYS_TO_WIN = {"resignation": "R", "time": "T", "forfeit": "F"}


def root_properties(record: Record) -> Properties:
    info = record.info
    given = _given(info)
    remarks = given.pop("GC", [])
    root = {
        "FF": ["4"],
        "CA": ["UTF-8"],
        "GM": ["1" if record.rules is None else "4"],
        "SZ": [size_value(record)],
    }
    typed = _typed(record, given)
    for name, values in given.items():
        if name in typed:
            lost = [value for value in values[:1] if _is_lost(name, value, typed[name])]
            lost += [value for value in values[1:] if value != typed[name]]
            remarks += [f"{name} as written: {value}" for value in lost]
        elif name in _MOVE_ANNOTATIONS:
            standard = typed.get(_MOVE_ANNOTATIONS[name] or "")
            remarks += [f"{name} as written: {value}" for value in values if value != standard]
        elif name in _NUMBERS:
            number = next((value for value in values if re.fullmatch(_NUMBER, value)), None)
            root |= {name: [number]} if number else {}
            remarks += [f"{name} as written: {value}" for value in values if value != number]
        elif name in _TEXTS:
            root[name] = [", ".join(values)]
        elif re.fullmatch("[A-Z]{1,8}", name) and name not in BOARD_PROPERTIES:
            root[name] = values
        else:
            remarks.append(f"{name}: {', '.join(values)}")
    root |= {name: [value] for name, value in typed.items() if value}
    if info.server and read_info(root, []).server != info.server:
        clue = _SERVER_CLUES.get(info.server, info.server)
        root["SO"] = [", ".join([*root.get("SO", []), clue])]
    if doubts := sorted({problem.code for problem in record.problems if problem.code in SUSPECT}):
        remark = f"The record may differ from the game played: {', '.join(doubts)}."
        remarks += [remark] if remark not in " ".join(remarks) else []
    return root | ({"GC": ["\n".join(remarks)]} if remarks else {})


def size_value(record: Record) -> str:
    return str(record.width) + (f":{record.height}" if record.height != record.width else "")


def _given(info: GameInfo) -> Properties:
    """The distinct values that are not empty. A stored board's fields may be any JSON."""
    given = {}
    for name, written in json.loads(info.properties).items():
        is_texts = isinstance(written, list) and all(isinstance(item, str) for item in written)
        values = written if is_texts else [] if written is None else [written]
        texts = [v if isinstance(v, str) else json.dumps(v, ensure_ascii=False) for v in values]
        if any(texts) and name not in _REPLACED:
            given[name] = list(dict.fromkeys(filter(None, texts)))
    return given


def _typed(record: Record, given: Properties) -> dict[str, str | None]:
    """Each property that has a column. None leaves it out."""
    info = record.info
    date = first_value(given, "DT") or ""
    typed = {
        "PB": info.black_player,
        "PW": info.white_player,
        "BR": _rank(info.black_rank, first_value(given, "BR"), is_from_gogod(given)),
        "WR": _rank(info.white_rank, first_value(given, "WR"), is_from_gogod(given)),
        "DT": date if _DATES.fullmatch(date) and date.split(",")[0] == info.date else info.date,
        "KM": None if info.komi is None else _komi(info.komi),
        "HA": None if info.handicap is None else str(info.handicap),
        "RE": _result(info),
        "RU": info.rules,
        "EV": info.event,
    }
    if info.board_id:
        typed["ID"] = info.board_id
    if info.board_id and "GN" not in given:
        typed["GN"] = info.board_id
    return typed


def _is_lost(name: str, written: str, standard: str | None) -> bool:
    """Whether a value says more than the standard spelling that takes its place."""
    is_respelled = name in ("KM", "HA", "BR", "WR") and standard and " " not in written
    return written != standard and not is_respelled


def _rank(rank: str | None, written: str | None, in_gogod: bool) -> str | None:
    """A title or a rating is no rank, but belongs here. So does what follows one, as in `2k?`."""
    if in_gogod and rank and rank.endswith("d"):
        return f"{rank} ama"
    if written is None or (rank and not re.match(rf"{rank}\b", written)):
        return rank
    problems: list[Problem] = []
    return (
        rank if read_info({"BR": [written]}, problems).black_rank != rank or problems else written
    )


def _komi(komi: float) -> str:
    # A large whole number would be taken for Fox's hundredths.
    return str(int(komi)) if komi.is_integer() and abs(komi) < 25 else f"{Decimal(str(komi)):f}"


def _result(info: GameInfo) -> str | None:
    written = info.result or ""
    if _RESULT.fullmatch(written) and read_info({"RE": [written]}, []).winner == info.winner:
        return written
    if info.winner not in (BLACK, WHITE):
        return "0" if info.winner == 0 else "?" if written else None
    ending = read_ending(written, info.winner)
    way = f"{ending.margin:g}" if ending.margin else _WAYS_TO_WIN.get(ending.way or "", "")
    return f"{'B' if info.winner == BLACK else 'W'}+{way}"
