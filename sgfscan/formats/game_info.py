"""Game info: gathered from the main line, kept as written, and typed so that it can be grouped."""

import json
import re
from collections.abc import Callable
from functools import lru_cache
from itertools import chain
from typing import TypeVar

from sgfscan.formats import spellings
from sgfscan.formats.dates import read_date
from sgfscan.formats.komi import read_komi
from sgfscan.formats.sgf_grammar import Node, simple_text
from sgfscan.games.limits import MAX_INFO_VALUES
from sgfscan.games.problems import Problem, add_capped, excerpt
from sgfscan.games.record import GameInfo

T = TypeVar("T")
Properties = dict[str, list[str]]

GAME_INFO = frozenset(
    "AN AP BR BT CA CP DT EV FF GC GM GN HA KM ON OT PB PC PW RE RO RU SO SZ TM US WR WT".split()  # noqa: SIM905
)
# What a root holds besides game info: the board, markup and comments.
_NOT_GAME_INFO = frozenset(
    "B W AB AW AE PL C N LB L M MA CR SQ TR SL AR LN DD TB TW VW".split()  # noqa: SIM905
)
_SERVERS = re.compile(
    r"(?P<fox>foxwq|野狐)|(?P<kgs>\bkgs\b|kiseido go server|gokgs)|(?P<ogs>\bogs\b|online-go\.com)"
    r"|(?P<igs>\bigs\b|panda-?net|internet go server)|(?P<tygem>tygem|타이젬|弈城)"
    r"|(?P<nngs>\bnngs\b|no name go server)|(?P<cgos>\bcgos\b|computer go server)"
    r"|(?P<dgs>dragon ?go ?server|\bdgs\b)|(?P<wbaduk>wbaduk|cyberoro)|(?P<wing>wing\.gr\.jp)"
    r"|(?P<littlegolem>littlegolem)|(?P<goquest>go ?quest)"
)
_FOX_DISGUISE = "GNU Go:3.8"
_RATED_NAME = re.compile(r"(.*\S)\s*\([0-9]{3,4}\??\)")
_CYBERORO_NAMES = {"DT": "RD", "KM": "KO", "HA": "HD"}
_to_json = json.JSONEncoder(ensure_ascii=False, check_circular=False, separators=(",", ":")).encode


def gather_properties(main_line: list[Node]) -> Properties:
    """Everything in the root but the board and its markup, and game info from any later node."""
    properties = {
        name: [simple_text(values[0])] if len(values) == 1 else list(map(simple_text, values))
        for name, values in main_line[0].items()
        if name not in _NOT_GAME_INFO
    }
    if len(main_line) > 1 and not GAME_INFO.isdisjoint(set().union(*main_line[1:])):
        for name, values in chain.from_iterable(map(dict.items, main_line[1:])):
            if name in GAME_INFO:
                properties.setdefault(name, []).extend(map(simple_text, values))
    return properties


def first_value(properties: Properties, name: str) -> str | None:
    """A property's first value, as text."""
    for value in properties.get(name, ()):
        if value:
            return value
    return None


def read_info(
    properties: Properties, problems: list[Problem], professional: bool = False
) -> GameInfo:
    """Type the properties, adding `bad_game_info` to `problems` for each that cannot be read."""

    def typed(name: str, read: Callable[[str], T | None]) -> T | None:
        values = properties.get(name)
        if values is None:
            return _cyberoro_value(properties, name, read)
        if len(values) == 1:
            try:
                return read(values[0]) if values[0] else None
            except spellings.Unreadable:
                pass
        return _first_reading(name, values, read, problems)

    server, rules = read_server(properties), first_value(properties, "RU")
    komi_writer = "fox" if _has_fox_komi(properties) else server

    def komi(written: str) -> float | None:
        # A program that saves a Fox game again may turn its 750 into 750.0.
        if _has_fox_clock(properties):
            written = re.sub(r"(?<=[0-9]{2})\.0+$", "", written)
        return read_komi(written, komi_writer, rules)

    date = typed("DT", _read_server_date if server else read_date)
    is_professional = professional or is_from_gogod(properties)
    rank = spellings.read_professional_rank if is_professional else spellings.read_rank
    players = typed("PB", spellings.read_name), typed("PW", spellings.read_name)
    black_player, white_player = _without_ratings(players, server)
    return GameInfo(
        black_player=black_player,
        white_player=white_player,
        black_rank=typed("BR", rank),
        white_rank=typed("WR", rank),
        date=date,
        year=int(date[:4]) if date else None,
        event=_event(properties, server),
        server=server,
        rules=rules,
        komi=typed("KM", komi),
        handicap=typed("HA", spellings.read_handicap),
        result=first_value(properties, "RE"),
        winner=typed("RE", spellings.read_winner),
        properties=_to_json({name: v[0] if len(v) == 1 else v for name, v in properties.items()}),
        board_id=first_value(properties, "ID"),
    )


def is_from_gogod(properties: Properties) -> bool:
    """That collection's `9d` is a professional."""
    clues = (value for name in ("US", "SO", "CP") for value in properties.get(name, ()))
    return any("gogod" in clue.lower() for clue in clues)


def _read_server_date(written: str) -> str | None:
    date = read_date(written)
    if date == "1970-01-01":
        raise spellings.Unreadable("a server writes this when it has no date")
    return date


def _without_ratings(names: tuple[str | None, ...], server: str | None) -> tuple[str | None, ...]:
    """GoQuest writes `north (1710)`. Elsewhere, a number after one name alone may be part of it."""
    if not any(name and name[-1] == ")" for name in names):
        return names
    rated = [_RATED_NAME.fullmatch(name or "") for name in names]
    if not (all(rated) or server == "goquest"):
        return names
    return tuple(match[1] if match else name for match, name in zip(rated, names, strict=True))


def _first_reading(
    name: str, values: list[str], read: Callable[[str], T | None], problems: list[Problem]
) -> T | None:
    first = None
    for written in filter(None, values[:MAX_INFO_VALUES]):
        try:
            reading = read(written)
        except spellings.Unreadable as doubt:
            reading = doubt.best_reading
            add_capped(problems, Problem("bad_game_info", f"{name} is {excerpt(written)}: {doubt}"))
        if first is None:
            first = reading
        elif reading not in (None, first):
            message = f"{name} is given again, as {excerpt(written)}; the first was used"
            add_capped(problems, Problem("bad_game_info", message))
    return first


def _cyberoro_value(properties: Properties, name: str, read: Callable[[str], T | None]) -> T | None:
    """Others use these names for other things, so a value that cannot be read is no fault."""
    written = first_value(properties, _CYBERORO_NAMES.get(name, name))
    try:
        return read(written) if written else None
    except spellings.Unreadable:
        return None


def _event(properties: Properties, server: str | None) -> str | None:
    event = first_value(properties, "EV")
    if event is None and server == "fox":
        event = first_value(properties, "GN")
    # Cyberoro's name for it. In standard SGF, `TE[1]` and `TE[2]` praise a move.
    if event is None and (written := first_value(properties, "TE")) not in ("1", "2"):
        event = written
    return event and spellings.read_name(event)


def _has_fox_komi(properties: Properties) -> bool:
    """Fox claims to be this GNU Go, which itself writes a decimal point, and so no hundredths."""
    return _FOX_DISGUISE in properties.get("AP", ())


def _has_fox_clock(properties: Properties) -> bool:
    """No other writer adds these, and they outlast saving by another program."""
    return "TC" in properties and "TT" in properties


def read_server(properties: Properties) -> str | None:
    clues = [value for name in ("AP", "PC", "US", "SO", "CP") for value in properties.get(name, ())]
    server = _server_named_in(" ".join(clues))
    if _has_fox_clock(properties) and (not server or _has_fox_komi(properties)):
        return "fox"
    return server


# Games of one server lie together, and name it in the same words.
@lru_cache(maxsize=4)
def _server_named_in(text: str) -> str | None:
    match = _SERVERS.search(text.lower())
    return match.lastgroup if match else None
