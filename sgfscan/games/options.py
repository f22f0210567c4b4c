"""The options that decide a report's rows, checked and put in one spelling."""

import codecs
import operator
from collections.abc import Iterable
from dataclasses import dataclass, field, fields
from typing import Any, NamedTuple

from sgfscan.errors import InputError
from sgfscan.games.dialect import OUR_OWN, Dialect, FieldNames, Numbers, make_dialect
from sgfscan.games.points import TypedPoint, parse_point
from sgfscan.games.rulesets import SEARCHABLE, RuleSet, parse_rules
from sgfscan.games.text import number_range

FORMATS = ("parquet", "csv")
SEARCHES = ("vcf", "vct", "full")
DEFAULT_BUDGET = 700_000
ALL_ANNOTATIONS = ("all",)

Stone = str | tuple[int, int]


class Selection(NamedTuple):
    """Which positions `--at` takes: all, setup, final, or these ranges of move numbers."""

    kind: str = "all"
    moves: tuple[tuple[int, int], ...] = ()

    def __str__(self) -> str:
        ranges = (str(low) if low == high else f"{low}-{high}" for low, high in self.moves)
        return ",".join(ranges) or self.kind


@dataclass(frozen=True)
class Options:
    """All that decides a report's rows, beside its inputs."""

    format: str = "parquet"
    # Written even when empty. `choose_tables` fills these two in.
    tables: tuple[str, ...] = ()
    # Written if a record calls for them.
    tables_if_needed: tuple[str, ...] = ()
    at: Selection = Selection()  # noqa: RUF009 (immutable)
    variations: bool = False
    stones: tuple[TypedPoint, ...] = ()
    every_stone: bool = False
    # A hash of the requests, which themselves travel with the shards that they concern.
    requests: str | None = None
    encoding: str | None = None
    rules: RuleSet | None = None
    solve: str | None = None
    budget: int = DEFAULT_BUDGET
    # The filters that are set, as `Filters.to_json` spells them.
    filters: dict[str, Any] = field(default_factory=dict, hash=False)
    # Whether CSV files start with a byte order mark.
    excel: bool = False
    dialect: Dialect = OUR_OWN
    # The node properties to keep, or `ALL_ANNOTATIONS`.
    annotations: tuple[str, ...] = ()
    # Whether dan ranks are professional unless they are marked amateur.
    professional: bool = False

    @property
    def allowed_tables(self) -> frozenset[str]:
        return frozenset(self.tables + self.tables_if_needed)

    def to_json(self) -> dict[str, Any]:
        written = {each.name: getattr(self, each.name) for each in fields(self)}
        del written["every_stone"], written["dialect"]
        return written | {
            **self.dialect.to_json(),
            "tables": list(self.tables),
            "tables_if_needed": list(self.tables_if_needed),
            "at": str(self.at),
            "stones": ["all"] if self.every_stone else [str(point) for point in self.stones],
            "rules": self.rules and self.rules.name,
            "budget": self.budget if self.solve else None,
            "annotations": list(self.annotations) or None,
            "professional": self.professional or None,
        }


def make_options(
    *,
    format: str | None = None,
    at: str | int | Iterable[int] = "all",
    variations: bool = False,
    stones: Stone | Iterable[Stone] | None = None,
    requests: str | None = None,
    encoding: str | None = None,
    rules: str | None = None,
    solve: str | None = None,
    budget: int = DEFAULT_BUDGET,
    excel: bool = False,
    cells: Numbers | None = None,
    channels: Numbers | None = None,
    field: FieldNames | None = None,
    annotations: str | Iterable[str] | None = None,
    professional: bool = False,
) -> Options:
    """The options from a caller's arguments. Raises `InputError` for a wrong one."""
    if format is None:
        format = "csv" if excel else "parquet"
    if format not in FORMATS:
        raise InputError(f"--format: {format!r} is not one of {', '.join(FORMATS)}")
    if excel and format != "csv":
        raise InputError("--excel writes CSV, so it does not go with --format parquet")
    typed = _typed_stones(stones)
    points = sorted({parse_point(text) for text in typed if text != "all"})
    rule_set = None if rules is None else parse_rules(rules)
    _check_search(solve, budget, rule_set)
    return Options(
        format=format,
        at=parse_selection(at),
        variations=bool(variations),
        stones=() if "all" in typed else tuple(points),
        every_stone="all" in typed,
        requests=requests,
        encoding=None if encoding is None else _codec_name(encoding),
        rules=rule_set,
        solve=solve,
        budget=budget,
        excel=bool(excel),
        dialect=make_dialect(cells, channels, field),
        annotations=() if annotations is None else _property_names(annotations),
        professional=bool(professional),
    )


def whole_number(value: Any, name: str, least: int) -> int:
    """A caller's argument. Raises `InputError` unless it is such a number."""
    if not hasattr(value, "__index__") or operator.index(value) < least:
        raise InputError(f"{name}: expected a whole number from {least} up, got {value!r}")
    return operator.index(value)


def parse_selection(at: str | int | Iterable[int]) -> Selection:
    text = (
        str(at) if isinstance(at, str) or not isinstance(at, Iterable) else ",".join(map(str, at))
    )
    text = text.strip().lower()
    if text in ("all", "setup", "final"):
        return Selection(text)
    ranges = []
    for part in text.split(","):
        if (ends := number_range(part)) is None:
            raise InputError(
                f"--at: {part!r} is not all, setup, final, a move number or a range like 100-120"
            )
        ranges.append(ends)
    merged: list[tuple[int, int]] = []
    for low, high in sorted(ranges):
        if merged and low <= merged[-1][1] + 1:
            merged[-1] = (merged[-1][0], max(high, merged[-1][1]))
        else:
            merged.append((low, high))
    return Selection("moves", tuple(merged))


def _property_names(given: str | Iterable[str]) -> tuple[str, ...]:
    text = given if isinstance(given, str) else ",".join(given)
    names = sorted(set(text.replace(",", " ").upper().split()))
    if not names or not all(name.isascii() and name.isalpha() for name in names):
        raise InputError(f"--annotations: {text!r} is not all, or SGF properties like C,BL,WL")
    return ALL_ANNOTATIONS if "ALL" in names else tuple(names)


def _typed_stones(stones: Stone | Iterable[Stone] | None) -> list[str]:
    if stones is None:
        return []
    if not isinstance(stones, Iterable):
        raise InputError(f"--stone: {stones!r} is not a point like (3, 15) or 'Q16', or 'all'")
    given: list[Any] = [stones] if isinstance(stones, str) else list(stones)
    if given and not isinstance(given[0], Iterable):
        given = [given]
    return [s.strip().lower() if isinstance(s, str) else ",".join(map(str, s)) for s in given]


def _check_search(solve: str | None, budget: int, rules: RuleSet | None) -> None:
    if solve is not None and solve not in SEARCHES:
        raise InputError(f"--solve: {solve!r} is not one of {', '.join(SEARCHES)}")
    if not 1 <= budget < 2**62:
        raise InputError(f"--budget: {budget} is not a positive number of search nodes")
    if solve and rules and not rules.searchable:
        raise InputError(
            f"--solve works for {', '.join(SEARCHABLE)} on a square grid, not for {rules.name}"
        )


def _codec_name(encoding: str) -> str:
    try:
        b"x".decode(encoding, "replace")
    except (LookupError, ValueError):
        raise InputError(f"--encoding: {encoding!r} is not a known text encoding") from None
    return codecs.lookup(encoding).name
