"""What figures can be grouped by, and the order in which the groups are listed."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from sgfscan.errors import InputError
from sgfscan.questions.corpus import Corpus
from sgfscan.questions.filters import null_notes, storable, strength_sql
from sgfscan.questions.sql import expression

By = str | Iterable[str] | None


class Key(NamedTuple):
    """Something to group figures by."""

    name: str
    # Its value, from a row of `games` and, for some, the `color` of a side or the `band` of moves.
    sql: str
    # What to sort by, with {key} for the value.
    order: str = "{key}"
    per_side: bool = False
    # Whether `sql` is on a row of `ataris` instead.
    per_atari: bool = False

    @property
    def splits_games(self) -> bool:
        """Whether one game may count in several rows."""
        return self.per_side or self.per_atari or self.name == "phase"


# The least stones of each band of `group_size`.
SIZE_BANDS = {"1": 1, "2": 2, "3": 3, "4-5": 4, "6-9": 6, "10+": 10}


def _of_side(column: str) -> str:
    return f"if(color = 1, black_{column}, white_{column})"


def _of_atari(name: str, values: Sequence[str], sql: str | None = None) -> Key:
    return Key(name, sql or name, f"list_position({list(values)}, {{key}})", per_atari=True)


_SIZE_CASES = " ".join(
    f"WHEN stone_count >= {least} THEN '{band}'" for band, least in reversed(SIZE_BANDS.items())
)
_WIDTH, _HEIGHT = (f"split_part({{key}}, 'x', {part})::INTEGER" for part in (1, 2))
_KEYS = {
    key.name: key
    for key in (
        Key("size", "width || 'x' || height", f"{_WIDTH} * {_HEIGHT} * 1000 + {_WIDTH}"),
        Key("year", "year"),
        Key("decade", "year // 10 * 10"),
        Key("handicap", "handicap_stones"),
        Key("event", "event"),
        Key("server", "server"),
        Key("rules", "games.rules"),
        Key("folder", "coalesce(nullif(regexp_extract(source, '(?s)^(.*)[/!]', 1), ''), '.')"),
        Key("report", "report", "list_position($reports, {key})"),
        Key("opening", "opening"),
        Key(
            "phase",
            "(band * $phase_moves + 1) || '-' || ((band + 1) * $phase_moves)",
            "split_part({key}, '-', 1)::BIGINT",
        ),
        Key("color", "color::BIGINT", per_side=True),
        Key("rank", _of_side("rank"), strength_sql("{key}"), per_side=True),
        Key("player", _of_side("player"), per_side=True),
        Key("opponent", "if(color = 1, white_player, black_player)", per_side=True),
        Key(
            "outcome",
            "CASE winner WHEN color THEN 'won' WHEN 0 THEN 'drawn' WHEN 3 - color THEN 'lost' END",
            "list_position(['won', 'drawn', 'lost'], {key})",
            per_side=True,
        ),
        Key("role", "if(is_wanted, 'player', 'opponent')", "{key} <> 'player'", per_side=True),
        _of_atari("cause", ["opponent", "self", "ko", "setup"]),
        _of_atari("reply", ["extend", "capture", "elsewhere"]),
        _of_atari("fate", ["captured", "removed", "standing"]),
        _of_atari("group_size", list(SIZE_BANDS), f"CASE {_SIZE_CASES} END"),
    )
}
GAME_KEYS = ("size", "year", "decade", "handicap", "event", "server", "rules", "folder", "report")
SIDE_KEYS = tuple(name for name, key in _KEYS.items() if key.per_side)
ATARI_KEYS = tuple(name for name, key in _KEYS.items() if key.per_atari)
GO_KEYS = (*GAME_KEYS, "phase", *SIDE_KEYS, *ATARI_KEYS)
INAROW_KEYS = (*GAME_KEYS, "opening")

_NAMED = re.compile(r'(?P<sql>.*\S)\s+AS\s+(?P<name>\w+|"[^"]+")', re.IGNORECASE | re.DOTALL)
# A key is worked out several times for each game, and must give the same value each time.
_CHANCE = re.compile(r"\b(?:random|gen_random_uuid|uuid(?:v\d)?)\s*\(", re.IGNORECASE)


def read_keys(by: By, allowed: Sequence[str], corpus: Corpus, flag: str = "--by") -> list[Key]:
    """Each item is some keys, like `size,year`, or SQL on `games`, like `year > 2015 AS late`."""
    keys: dict[str, Key] = {}
    for text in (
        part for item in ([by] if isinstance(by, str) else by or ()) for part in _split(item)
    ):
        words = text.lower().split()
        if not all(word in _KEYS for word in words):
            key = _from_sql(storable(text.strip()), allowed, corpus, flag)
            if keys.setdefault(key.name, key) != key:
                raise InputError(f"{flag}: two keys are named {key.name!r}")
            continue
        for word in words:
            if word not in allowed:
                raise InputError(
                    f"{flag}: {word!r} is not a key here; choose from {', '.join(allowed)}"
                )
            keys[word] = _KEYS[word]
    if _KEYS["role"] in keys.values():
        if not corpus.filters.players and not corpus.filters.ranks:
            raise InputError(f"{flag} role needs --player, to say whose opponents are meant")
        if "opponent" in keys:
            # Both sides of a game then fall under the name of the player's opponent.
            sql = f"if(is_wanted, {_KEYS['opponent'].sql}, {_KEYS['player'].sql})"
            keys["opponent"] = _KEYS["opponent"]._replace(sql=sql)
    return list(keys.values())


def read_adjust(
    adjust: By, keys: Sequence[Key], allowed: Sequence[str], corpus: Corpus
) -> list[Key]:
    """The keys of `--adjust`, given those of `--by`."""
    adjusted = read_keys(adjust, allowed, corpus, "--adjust")
    if adjusted and not keys:
        raise InputError("--adjust needs a --by, whose rows it makes alike")
    if both := [key.name for key in adjusted if key.sql in [other.sql for other in keys]]:
        raise InputError(f"--adjust: the rows are already split by {both[0]}")
    return adjusted


def key_notes(keys: Iterable[Key], corpus: Corpus, flag: str = "--by") -> list[str]:
    """For the user's own SQL: how many games it puts under "unknown", and why."""
    own = [key for key in keys if key.name not in _KEYS]
    counts = {f"{flag} {key.name!r}": corpus.database.null_counts(key.sql, flag) for key in own}
    return [note for what, nulls in counts.items() for note in null_notes(what, nulls)]


def named(*names: str) -> list[Key]:
    """The built-in keys with these names."""
    return [_KEYS[name] for name in names]


def _split(text: str) -> Iterator[str]:
    """Cut at the commas that stand outside quotes and brackets."""
    depth = start = 0
    for token in re.finditer(r"""'[^']*'|"[^"]*"|[][(){},]""", text):
        depth += (token[0] in "([{") - (token[0] in ")]}")
        if token[0] == "," and not depth:
            yield text[start : token.start()]
            start = token.end()
    yield text[start:]


def _from_sql(text: str, allowed: Sequence[str], corpus: Corpus, flag: str) -> Key:
    match = _NAMED.fullmatch(text)
    name, sql = (match["name"].strip('"'), match["sql"]) if match else (text, text)
    if name in _KEYS:
        raise InputError(f"{flag}: {name!r} is the name of a key; give the expression another")
    if _CHANCE.search(re.sub(r"'[^']*'", "", sql)):
        raise InputError(
            f"{flag}: a key cannot be random; to split the games by chance, "
            'give "hash(source, game) % 2"'
        )
    try:
        sql = expression(sql, flag)
        # WHERE refuses sums and windows, which are not facts of one game.
        corpus.database.execute(f"FROM games WHERE {sql} IS NULL LIMIT 0", flag=flag)
    except InputError as error:
        raise InputError(
            f"{error} A key is SQL on the columns of games, or one of {', '.join(allowed)}"
        ) from None
    return Key(name, sql)
