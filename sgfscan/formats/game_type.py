"""Which game an SGF record holds, on what board, and under which five-in-a-row rules."""

import re
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from sgfscan.formats.game_info import Properties, first_value
from sgfscan.formats.sgf_grammar import Node
from sgfscan.formats.sgf_nodes import NUMBERED_POINTS
from sgfscan.games.limits import MAX_BOARD_SIDE
from sgfscan.games.problems import Problem, UnusableRecord, excerpt
from sgfscan.games.rulesets import SEARCHABLE, RuleSet, parse_rules, rules_from_record

GO, GOMOKU, CONNECT6 = "1", "4", "511"
_FIVE_IN_A_ROW_WORDS = re.compile(r"gomoku|five.?in.?a.?row|renju|五子棋|五目|오목", re.IGNORECASE)
# KataGomo runs the words of its rules together, as in `basicruleRENJUvcnruleNOVCfirstpasswin0`.
_KATAGOMO = re.compile(r"(basic|pente|sixwin)rule([A-Z_]*)")
_KATAGOMO_VARIANT = re.compile(r"vcnrule(?!NOVC)|firstpasswin[^0]|maxmoves[^0]")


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
    if chosen is None and is_katagomo(properties):
        return _katagomo_game(properties, main_line, written_rules)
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


def is_katagomo(properties: Properties) -> bool:
    """Its five-in-a-row games say that they are Go."""
    return _KATAGOMO.match(first_value(properties, "RU") or "") is not None


def _katagomo_game(properties: Properties, main_line: list[Node], written: str) -> GameType:
    match = _KATAGOMO.match(written)
    assert match is not None
    family, basic = match[1], match[2].lower()
    movers = [color for node in main_line[:8] for color in "BW" if color in node]
    if family != "basic":
        name = "pente" if family == "pente" else "caro"
    elif any(one == other for one, other in pairwise(movers)):
        name = "connect6"
    else:
        name = basic
    if "keryo" in basic or name not in (*SEARCHABLE, "pente", "connect6"):
        message = f"RU is {excerpt(written)}, a game of KataGomo that is not known; skipped"
        raise UnusableRecord("unsupported_game", message + " (--rules sets the rules)")
    problems: tuple[Problem, ...] = ()
    if family == "sixwin" or _KATAGOMO_VARIANT.search(written):
        message = f"RU is {excerpt(written)}, which may be a variant; judged as {name}"
        problems = (Problem("rules_assumed", message),)
    return GameType(*_size(properties, (15, 15)), parse_rules(name), problems=problems)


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
    if "gomoku" in event:
        return GOMOKU
    # Its Go has a komi. Some of its games put their name where SGF's version belongs.
    version = first_value(properties, "FF") or "4"
    if version.isdigit() and ("KM" in properties or re.match(r"(?:ut\.)?go[0-9]*\b", event)):
        return GO
    is_unnamed = version.isdigit() and event in ("", "null")
    if numbered and is_unnamed and "SZ" not in properties:
        return CONNECT6
    if chosen is None:
        name = event.removeprefix("ut.").split(".")[0] if version.isdigit() else version
        what = "that has no komi, and so is not Go" if is_unnamed else f"of {excerpt(name)}"
        message = f"a Little Golem game {what}; skipped (--rules reads it as five-in-a-row)"
        raise UnusableRecord("unsupported_game", message)
    return CONNECT6 if numbered else GOMOKU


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
