"""Game info: gathered from the main line, kept as written, and typed so that it can be grouped."""

import json
import re
from collections.abc import Callable
from functools import lru_cache
from itertools import chain
from typing import NamedTuple, TypeVar

from sgfscan.formats import spellings
from sgfscan.formats.dates import read_date
from sgfscan.formats.sgf_grammar import Node, simple_text
from sgfscan.formats.sgf_nodes import NUMBERED_POINTS
from sgfscan.formats.spellings import read_komi
from sgfscan.games.limits import MAX_BOARD_SIDE, MAX_INFO_VALUES
from sgfscan.games.problems import Problem, UnusableRecord, add_capped, excerpt
from sgfscan.games.record import GameInfo
from sgfscan.games.rulesets import RuleSet, parse_rules, rules_from_record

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


def read_info(properties: Properties, problems: list[Problem]) -> GameInfo:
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

    server, rules = _server(properties), first_value(properties, "RU")
    komi_writer = "fox" if _has_fox_komi(properties) else server

    def komi(written: str) -> float | None:
        # A program that saves a Fox game again may turn its 750 into 750.0.
        if _has_fox_clock(properties):
            written = re.sub(r"(?<=[0-9]{2})\.0+$", "", written)
        return read_komi(written, komi_writer, rules)

    date = typed("DT", read_date)
    players = typed("PB", spellings.read_name), typed("PW", spellings.read_name)
    black_player, white_player = _without_ratings(players, server)
    return GameInfo(
        black_player=black_player,
        white_player=white_player,
        black_rank=typed("BR", spellings.read_rank),
        white_rank=typed("WR", spellings.read_rank),
        date=date,
        year=int(date[:4]) if date else None,
        event=_event(properties),
        server=server,
        rules=rules,
        komi=typed("KM", komi),
        handicap=typed("HA", spellings.read_handicap),
        result=first_value(properties, "RE"),
        winner=typed("RE", spellings.read_winner),
        properties=_to_json({name: v[0] if len(v) == 1 else v for name, v in properties.items()}),
        board_id=first_value(properties, "ID"),
    )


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


def _event(properties: Properties) -> str | None:
    event = first_value(properties, "EV")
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


def _server(properties: Properties) -> str | None:
    clues = [value for name in ("AP", "PC", "US", "SO", "CP") for value in properties.get(name, ())]
    match = _SERVERS.search(" ".join(clues).lower())
    if _has_fox_clock(properties) and (not match or _has_fox_komi(properties)):
        return "fox"
    return match.lastgroup if match else None


# Which game an SGF record holds, on what board, and under which five-in-a-row rules.

GO, GOMOKU, CONNECT6 = "1", "4", "511"
_FIVE_IN_A_ROW_WORDS = re.compile(r"gomoku|five.?in.?a.?row|renju|五子棋|五目|오목", re.IGNORECASE)
_OTHER_LITTLE_GOLEM_GAMES = re.compile(r"(?:ut\.)?(hex|twixt|rev|havannah|dots|chess|loa)\b")


class GameType(NamedTuple):
    height: int
    width: int
    # None for Go.
    rules: RuleSet | None = None
    overridden: bool = False
    problems: tuple[Problem, ...] = ()


def read_game_type(
    properties: Properties, main_line: list[Node], chosen: RuleSet | None
) -> GameType:
    stated = (first_value(properties, "GM") or "").lstrip("+0")
    written_rules = first_value(properties, "RU") or ""
    game = stated or _unstated_game(properties, main_line, chosen)
    if game == GO and not written_rules.isdigit() and _names_five_in_a_row(written_rules):
        game = GOMOKU
    if game == GO and chosen is None:
        return GameType(*_size(properties, (19, 19)))
    if game not in (GOMOKU, CONNECT6) and chosen is None:
        message = f"GM is {excerpt(game)}, not Go (1), Gomoku (4) or Connect6 (511); skipped"
        raise UnusableRecord("unsupported_game", message + " (--rules overrides GM)")

    rules = chosen or rules_from_record(written_rules)
    if game == CONNECT6 and (rules is None or (chosen is None and written_rules.isdigit())):
        rules = parse_rules("connect6")
    problems: tuple[Problem, ...] = ()
    if rules is None:
        rules, assumed = assume_rules(
            f"RU is {excerpt(written_rules)}, no known rule set"
            if written_rules
            else "there is no RU"
        )
        problems = (assumed,)
    overridden = stated == game == GO
    plays_on_19 = overridden or game == CONNECT6 or rules.length == 6 or rules.winning_pairs > 0
    default_size = 19 if plays_on_19 and stated != GOMOKU else 15
    size = _size(properties, rules.own_board or (default_size, default_size))
    return GameType(*size, rules, overridden, problems)


def assume_rules(reason: str) -> tuple[RuleSet, Problem]:
    message = f"{reason}; judged as freestyle (--rules sets the rules)"
    return parse_rules("freestyle"), Problem("rules_assumed", message)


def _unstated_game(properties: Properties, main_line: list[Node], chosen: RuleSet | None) -> str:
    """Without `GM` a record is Go, unless it is one of Little Golem's other games."""
    event = (first_value(properties, "EV") or "").lower()
    from_little_golem = "littlegolem" in (first_value(properties, "SO") or "").lower()
    moves = [value for node in main_line[:4] for value in node.get("B", []) + node.get("W", [])]
    numbered = [move for move in moves if NUMBERED_POINTS.fullmatch(move)]
    if re.match(r"(?:ut\.)?connect6\b", event) or any(
        len(re.findall(rb"\d+", m)) == 2 for m in numbered
    ):
        return CONNECT6
    if not from_little_golem:
        return GO
    if chosen is None and (other := _OTHER_LITTLE_GOLEM_GAMES.match(event)):
        raise UnusableRecord("unsupported_game", f"a Little Golem game of {other[1]}; skipped")
    if "gomoku" in event:
        return GOMOKU
    return CONNECT6 if numbered else GO


def _names_five_in_a_row(written_rules: str) -> bool:
    if written_rules.lower() in ("", "japanese", "chinese", "standard"):
        return False
    return bool(_FIVE_IN_A_ROW_WORDS.search(written_rules) or rules_from_record(written_rules))


def _size(properties: Properties, default: tuple[int, int]) -> tuple[int, int]:
    sizes = {_read_size(written) for written in properties.get("SZ", ()) if written}
    if len(sizes) > 1:
        raise UnusableRecord(
            "bad_size", "SZ is given more than once, with different sizes; skipped"
        )
    return sizes.pop() if sizes else default


@lru_cache(maxsize=64)
def _read_size(written: str) -> tuple[int, int]:
    match = re.fullmatch(r"\+?([0-9]{1,3})(?:\s*[:xX*]\s*([0-9]{1,3}))?", written)
    height, width = (int(match[2] or match[1]), int(match[1])) if match else (0, 0)
    if not (1 <= height <= MAX_BOARD_SIDE and 1 <= width <= MAX_BOARD_SIDE):
        message = f"SZ is {excerpt(written)}, not a size from 1 to {MAX_BOARD_SIDE}; skipped"
        raise UnusableRecord("bad_size", message)
    return height, width
