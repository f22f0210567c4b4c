"""Which games count. Each filter is one SQL condition on a row of `games`.

Importing this module loads neither DuckDB nor Arrow, so a scan without filters pays nothing.
"""

import difflib
import re
from collections.abc import Callable, Collection, Iterable, Mapping
from functools import cache
from typing import TYPE_CHECKING, Any, TypedDict
from unicodedata import normalize

from sgfscan.errors import InputError
from sgfscan.formats.spellings import Unreadable, read_rank
from sgfscan.games.options import whole_number
from sgfscan.games.text import counted, range_ends

if TYPE_CHECKING:
    import pyarrow as pa

    from sgfscan.questions.sql import Connection

SIDES = ("black", "white")
NO_SUCH_PLAYER = "No player is named"
# The columns of `games` that say something of one side.
_ONE_SIDED = re.compile(r"\b(black_|white_|handicap|komi\b|result\b|winner\b)", re.IGNORECASE)

Values = str | int | Iterable[str | int] | None
# From and to, both included. None is an open end.
Range = tuple[int | None, int | None]


class ScanFilterArguments(TypedDict, total=False):
    """The filters that `scan` takes as keywords."""

    size: Values
    years: Values
    handicap: Values
    player: Values
    rank: Values
    where: str | Iterable[str] | None
    skip_suspect: bool
    skip_irregular: bool


class FilterArguments(ScanFilterArguments, total=False):
    """The filters that every question takes as keywords."""

    skip_duplicates: bool
    skip_near_duplicates: bool
    since: int | None
    # A file, a DataFrame, or a dict from names to players. It leaves no game out.
    aliases: Any


class Filters:
    """False if no filter is set. `Database` applies those that take more than one game's row."""

    def __init__(
        self,
        size: Values = None,
        years: Values = None,
        player: Values = None,
        rank: Values = None,
        skip_duplicates: bool = False,
        skip_suspect: bool = False,
        handicap: Values = None,
        where: str | Iterable[str] | None = None,
        skip_irregular: bool = False,
        skip_near_duplicates: bool = False,
        since: int | None = None,
        aliases: Any = None,
        **unknown: object,
    ) -> None:
        refuse_keywords(unknown, FilterArguments.__annotations__)
        self.sizes = sorted({_size(text) for text in _split(size)})
        self.years = _ranges(years, "--years", "2015 or 2010-2019", int)
        self.handicaps = _ranges(handicap, "--handicap", "0 or 2-9", int)
        self.aliases_given = aliases
        self.aliases: dict[str, str] = {}
        if aliases is not None:
            from sgfscan.questions.aliases import read_aliases

            self.aliases = read_aliases(aliases)
        self.players = sorted({self.aliases.get(name, name) for name in _as_list(player)})
        self.ranks = _ranges(rank, "--rank", "5k or 1d-9d", read_strength)
        self.where = sorted({text.strip() for text in _as_list(where)})
        self.skip_suspect, self.skip_duplicates = bool(skip_suspect), bool(skip_duplicates)
        self.skip_irregular = bool(skip_irregular)
        self.skip_near_duplicates = bool(skip_near_duplicates)
        self.since = 0 if since is None else whole_number(since, "--since", least=0)

    def __bool__(self) -> bool:
        return bool(self.to_json())

    @property
    def wants_only_professionals(self) -> bool:
        return bool(self.ranks) and all(low and low > 100 for low, _ in self.ranks)

    @property
    def tell_sides_apart(self) -> bool:
        """Whether Black and White are unlike by choice, as in handicap games or Black's wins."""
        has_no_even_game = bool(self.handicaps) and all(low for low, _ in self.handicaps)
        return has_no_even_game or any(map(_ONE_SIDED.search, self.where))

    @property
    def names_as_written(self) -> list[str]:
        """The `players` under all the names that records may give them."""
        names = [name for name, player in self.aliases.items() if player in self.players]
        return [*self.players, *names, *(normalize("NFD", name) for name in names)]

    def to_json(self) -> dict[str, Any]:
        """The filters that are set, in one spelling. `Filters(**that)` gives them back."""
        arguments = {
            "size": [f"{width}x{height}" for width, height in self.sizes],
            "years": [_spelled(years, str) for years in self.years],
            "handicap": [_spelled(stones, str) for stones in self.handicaps],
            "player": self.players,
            "rank": [_spelled(ranks, rank_of) for ranks in self.ranks],
            "where": self.where,
            "skip_suspect": self.skip_suspect,
            "skip_irregular": self.skip_irregular,
            "skip_duplicates": self.skip_duplicates,
            "skip_near_duplicates": self.skip_near_duplicates,
            "since": self.since,
        }
        return {name: value for name, value in arguments.items() if value}

    def conditions(self) -> dict[str, str]:
        """What a game must meet, for each filter that is set, in the order that they apply."""
        from sgfscan.questions.sql import expression

        conditions = {
            "size": "list_contains($sizes, width || 'x' || height)",
            "years": _within("year", "years"),
            "handicap": _within("handicap_stones", "handicaps"),
            "player": " OR ".join(self.is_player(side) for side in SIDES),
            "rank": " OR ".join(self.side_matches(side) for side in SIDES),
            "where": " AND ".join(expression(text, "--where") for text in self.where),
            "skip_suspect": "status <> 'suspect'",
            "skip_irregular": "coalesce(irregular_moves, 0) = 0",
        }
        return {name: sql for name, sql in conditions.items() if name in self.to_json()}

    def is_player(self, side: str) -> str:
        return f"list_contains($players, {side}_player)" if self.players else "true"

    def side_matches(self, side: str) -> str:
        """Whether this side is the player, and of the rank, that was asked for."""
        has_rank = _within(strength_sql(f"{side}_rank"), "ranks") if self.ranks else "true"
        return f"({self.is_player(side)} AND {has_rank})"

    def parameters(self) -> dict[str, Any]:
        """The values of the `$names` in `conditions`."""
        values: dict[str, list[Any]] = {
            "sizes": self.to_json().get("size", []),
            "years": [list(years) for years in self.years],
            "handicaps": [list(stones) for stones in self.handicaps],
            "players": [storable(name) for name in self.players],
            "ranks": [list(ranks) for ranks in self.ranks],
        }
        return {name: value for name, value in values.items() if value}

    def first_failed(self) -> str:
        """SQL for the name of the first filter that leaves a game out, or null."""
        cases = [
            f"WHEN ({condition}) IS NOT TRUE THEN '{name}'"
            for name, condition in self.conditions().items()
        ]
        return f"CASE {' '.join(cases)} END" if cases else "NULL::VARCHAR"

    def check(self) -> None:
        """Raise `InputError` unless each `where` is a condition on one row of `games`."""
        if not self.where:
            return
        from sgfscan.questions.sql import explained, expression
        from sgfscan.tables.catalog import SCHEMAS

        with _connection().cursor() as cursor:
            cursor.register("batch", SCHEMAS["games"].empty_table())
            for text in self.where:
                sql = expression(text, "--where")
                with explained("--where", text):
                    # WHERE refuses sums and windows, which would depend on the other games.
                    (kind,) = cursor.sql(f"SELECT {sql} FROM batch AS games WHERE {sql}").types
                if str(kind) != "BOOLEAN":
                    raise InputError(f"--where: {text!r} is not a condition like 'komi > 6'")

    def sift(self, games: "pa.Table") -> list[str | None]:
        """For each row of a `games` table, the first filter that leaves it out, or None."""
        if not self:
            return [None] * len(games)
        return self._for_each(games, self.first_failed(), self.parameters())

    def null_causes(self, games: "pa.Table") -> list[str | None]:
        """For each row of a `games` table, the `null_cause` of `where`."""
        return self._for_each(games, null_cause(self.conditions()["where"], games.column_names), {})

    def _for_each(self, games: "pa.Table", sql: str, parameters: Any) -> list[str | None]:
        from sgfscan.questions.sql import explained

        with _connection().cursor() as cursor, explained("--where", " ".join(self.where)):
            cursor.register("batch", games)
            rows = cursor.execute(f"SELECT {sql} FROM batch AS games", parameters).fetchall()
        return [value for (value,) in rows]


def refuse_keywords(given: Iterable[str], filter_names: Collection[str]) -> None:
    """Functions take their filters as `**filters`, so a mistyped keyword arrives among those."""
    if unknown := [name for name in given if name not in filter_names]:
        raise InputError(
            f"{unknown[0]!r} is not an argument of this function, nor one of its filters: "
            f"{', '.join(filter_names)}"
        )


def null_cause(sql: str, columns: Iterable[str]) -> str:
    """SQL that is null if `sql` has a value, and otherwise lists those of its columns that are."""
    words = re.findall(r"\w+", re.sub(r"'[^']*'", "", sql).lower())
    nulls = "".join(f""", if("{c}" IS NULL, '{c}', NULL)""" for c in columns if c in words)
    return f"if(({sql}) IS NULL, concat_ws(',', NULL{nulls}), NULL)"


def null_notes(what: str, counts: Mapping[str, int], noun: str = "game") -> list[str]:
    """A note, if the user's SQL was null for some rows. `counts` are by `null_cause`."""
    if not counts:
        return []
    columns = sorted({column for cause in counts for column in cause.split(",") if column})
    why = f", where {' or '.join(columns)} is null" if columns else ""
    hint = " In an even game, handicap_stones is 0." if "handicap" in columns else ""
    return [f"{what} is null for {counted(sum(counts.values()), noun)}{why}.{hint}"]


@cache
def _connection() -> "Connection":
    from sgfscan.questions.sql import connect

    return connect(most_threads=1)


def nearest_names(wanted: str, names: Iterable[str], count: int = 3) -> list[str]:
    """The names most like `wanted`, best first. Case is ignored, and a part of a name counts."""
    matcher = difflib.SequenceMatcher(b=(folded := wanted.casefold().strip()))
    scores = {}
    for name in names:
        matcher.set_seq1(other := name.casefold())
        if folded and folded in other:
            scores[name] = 1 + matcher.ratio()
        elif matcher.real_quick_ratio() >= 0.5 <= matcher.quick_ratio() and matcher.ratio() >= 0.5:
            scores[name] = matcher.ratio()
    return sorted(scores, key=lambda name: (-scores[name], name))[:count]


def no_such_player(wanted: str, names: Iterable[str]) -> str:
    """A note that says so, with the nearest of the names."""
    nearest = ", ".join(map(repr, nearest_names(wanted, names)))
    return f"{NO_SUCH_PLAYER} {wanted!r}." + (f" The nearest names: {nearest}." if nearest else "")


def storable(text: str) -> str:
    """DuckDB refuses the surrogates that stand for undecodable bytes in an argument."""
    return text.encode(errors="backslashreplace").decode()


def strength_sql(rank: str) -> str:
    """A number that orders ranks: 5k is -5, 3d is 3, and 9p is 109."""
    number = f"{rank}[:-2]::INTEGER"
    return f"CASE {rank}[-1] WHEN 'k' THEN -{number} WHEN 'd' THEN {number} ELSE 100 + {number} END"


def read_strength(text: str) -> int:
    """A rank as the number that `strength_sql` gives. Raises `Unreadable`."""
    rank = read_rank(text)
    if rank is None:
        raise Unreadable("not a rank")
    number = int(rank[:-1])
    return {"k": -number, "d": number, "p": 100 + number}[rank[-1]]


def rank_of(strength: int) -> str:
    """The rank that has this strength."""
    return f"{abs(strength) % 100}{'k' if strength < 0 else 'd' if strength < 100 else 'p'}"


def _within(value: str, ranges: str) -> str:
    inside = f"({value}) BETWEEN coalesce(ends[1], {value}) AND coalesce(ends[2], {value})"
    return f"list_bool_or([{inside} FOR ends IN ${ranges}])"


def _as_list(values: Values) -> list[str]:
    if values is None:
        return []
    several = isinstance(values, Iterable) and not isinstance(values, str)
    return [str(value) for value in (values if several else [values])]  # type: ignore[union-attr]


def _split(values: Values) -> list[str]:
    return [part.strip() for value in _as_list(values) for part in value.split(",")]


def _size(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"([0-9]{1,2})(?:\s*[xX×:]\s*([0-9]{1,2}))?", text)
    if not match:
        raise InputError(f"--size: {text!r} is not a size like 19 or 5x7 (columns x rows)")
    return int(match[1]), int(match[2] or match[1])


def _ranges(values: Values, flag: str, example: str, read: Callable[[str], int]) -> list[Range]:
    """Each is `A`, `A-B`, or open-ended as `A-` or `-B`."""
    ranges: set[Range] = set()
    for text in _split(values):
        first, last = range_ends(text)
        try:
            low = read(first) if first or not last else None
            high = read(last) if last else None
        except ValueError:
            raise InputError(f"{flag}: {text!r} is not like {example}") from None
        backwards = low is not None and high is not None and low > high
        ranges.add((high, low) if backwards else (low, high))
    return sorted(ranges, key=str)


def _spelled(ends: Range, spell: Callable[[int], str]) -> str:
    low, high = ("" if end is None else spell(end) for end in ends)
    return low if low == high else f"{low}-{high}"
