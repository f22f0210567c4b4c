"""Rows of figures as one block of text that fits the terminal."""

import shutil
import textwrap
from collections.abc import Callable, Iterable, Sequence
from itertools import chain, islice
from typing import Any, NamedTuple

import pyarrow as pa

from sgfscan.drawing.text_table import (
    MEASURED_ROWS,
    TextTable,
    column_width,
    print_list,
    total_width,
)
from sgfscan.games.text import visible
from sgfscan.questions.figures import BOUNDS, DIFFERENCE, figure_names
from sgfscan.questions.go_figures import FIGURES
from sgfscan.questions.rows import each_row

Row = dict[str, Any]

# What a table shows by default, as far as it fits, with the most wanted first.
_MAIN = (
    "games", "ataris_per_100_moves", "first_player_win_share", "group_positions", "share",
    "win_share", "given_per_100_moves", "suffered_per_100_moves", "distinct_ataris_per_100_moves",
    "answered_cost", "ignored_cost", "points_lost_per_move",
    "captured_share", "lost_share", "answered_share", "ignored_share", "trapped_share",
    "self_atari_share",
    "ko_fights_per_100_games", "ladders_per_100_games", "ko_share", "mean_group_size",
    "atari_position_share", "draws", "undecided_on_board", "disagreements", "missed_forced_wins",
    "forced_wins", "ended_by_line", "ended_by_forbidden_move", "ended_by_captures",
)  # fmt: skip
_SIGNED = {figure.name for figure in FIGURES if figure.may_be_negative}
_MOST_BY_DEFAULT = 12
_LEAST_FOR_FIGURES = 44


class _Column(NamedTuple):
    header: list[str]
    cells: Callable[..., str]


def print_figures(reader: pa.RecordBatchReader, keys: Sequence[str], show_all: bool) -> bool:
    """Print the main figures, or all. Returns whether any were left out."""
    rest = each_row(reader)
    first = list(islice(rest, MEASURED_ROWS))
    figures = figure_names(reader.schema.names, keys)
    width = shutil.get_terminal_size().columns
    is_compared = any(name.endswith("_diff") for name in reader.schema.names)
    if not first:
        print("No games are left to count.")
        return False
    if (
        len(first) == 2
        and is_compared
        and len(keys) == 1
        and _print_pair(first, keys[0], figures, width)
    ):
        return False
    if len(first) > 1:
        known = [n for n in _MAIN if n in figures and any(row[n] is not None for row in first)]
        shown = figures if show_all else known[:_MOST_BY_DEFAULT]
        if count := _print_block(first, rest, keys, shown, width, show_all):
            return count < len(figures)
    for number, row in enumerate(chain(first, rest)):
        print(end="\n" if number else "")
        labels = [label(key, row[key]) for key in keys]
        values = [_in_full(row, name) for name in figures]
        print_list([*map(visible, keys), *figures], labels + values)
    return False


def label(key: str, value: object) -> str:
    if value is None:
        return "unknown"
    if key == "color":
        return "Black" if value == 1 else "White"
    return str(value).lower() if isinstance(value, bool) else visible(str(value))


def number(row: Row, name: str, ending: str = "") -> str:
    value = row.get(name + ending)
    if value is None:
        return "-"
    sign = "+" if ending in DIFFERENCE else ""
    spec = ".1%" if name.endswith("share") else "z.2f" if isinstance(value, float) else ","
    return format(value, sign + spec)


def bounds(row: Row, name: str, ending: str = "") -> str:
    """The interval of a figure, or with `_diff` that of its difference. Empty if it has none."""
    if row.get(f"{name}{ending}_low") is None:
        return ""
    low, high = (number(row, name, ending + bound) for bound in BOUNDS)
    return f"{low} to {high}" if ending or name in _SIGNED else f"{low}-{high}"


def is_base(row: Row, name: str) -> bool:
    return all(row.get(name + ending) == 0 for ending in DIFFERENCE)


def is_clear(row: Row, name: str) -> bool:
    """Whether the interval of the difference leaves out zero."""
    low, high = row.get(f"{name}_diff_low"), row.get(f"{name}_diff_high")
    return low is not None and high is not None and (low > 0 or high < 0)


def _with_bounds(row: Row, name: str, ending: str = "") -> str:
    if ending and (is_base(row, name) or row.get(name + ending) is None):
        return ""
    interval = bounds(row, name, ending)
    return number(row, name, ending) + (f" ({interval})" if interval else "")


def _in_full(row: Row, name: str) -> str:
    difference = _with_bounds(row, name, "_diff")
    return _with_bounds(row, name) + (f", difference {difference}" if difference else "")


def _print_pair(rows: list[Row], key: str, figures: list[str], width: int) -> bool:
    """Two rows side by side, with a line for each figure, if that fits."""
    base, other = sorted(rows, key=lambda row: -sum(is_base(row, name) for name in figures))
    lines = [
        [
            name,
            number(base, name),
            number(other, name),
            number(other, name, "_diff") if f"{name}_diff" in other else "",
            bounds(other, name, "_diff"),
        ]
        for name in figures
    ]
    headers = [
        _wrapped(visible(key), 29),
        *(_wrapped(label(key, row[key]), max((width - 62) // 2, 9)) for row in (base, other)),
        ["difference"],
        ["95% interval"],
    ]
    block = TextTable.fitting(headers, [False, True, True, True, True], lines)
    if block.width <= width:
        block.print(lines)
    return block.width <= width


def _print_block(
    first: list[Row],
    rest: Iterable[Row],
    keys: Sequence[str],
    figures: list[str],
    width: int,
    show_all: bool,
) -> int:
    """Print a line for each row, and return how many figures it has: 0 if they cannot fit."""
    labels = [
        _Column(_wrapped(visible(key), 24), lambda row, key=key: label(key, row[key]))
        for key in keys
    ]
    measured: dict[tuple[str, bool], list[tuple[_Column, int]]] = {}

    def measure(column: _Column) -> int:
        return column_width(column.header, map(column.cells, first))

    def layout(count: int, detailed: int) -> list[tuple[_Column, int]]:
        """`count` figures, of which the first `detailed` that can have an interval show it."""
        columns = []
        for name in figures[:count]:
            in_detail = f"{name}_low" in first[0] and detailed > 0
            detailed -= in_detail
            if (name, in_detail) not in measured:
                made = _figure_columns(name, in_detail, f"{name}_diff" in first[0])
                measured[name, in_detail] = [(column, measure(column)) for column in made]
            columns += measured[name, in_detail]
        return columns

    # A long name gets a line of its own rather than pushing the figures out.
    label_widths = [measure(column) for column in labels]
    while total_width(label_widths) > max(width - _LEAST_FOR_FIGURES, 10 * len(keys)):
        label_widths[label_widths.index(max(label_widths))] -= 1
    total = len(figures)
    choices = (
        [(total, detailed) for detailed in range(total, -1, -1)]
        if show_all
        else [(total, total), *((count, 1) for count in range(total, 1, -1)), (2, 0)]
    )
    for count, detailed in choices:
        chosen = layout(count, detailed)
        widths = label_widths + [measured_width for _, measured_width in chosen]
        if total_width(widths) <= width:
            columns = labels + [column for column, _ in chosen]
            block = TextTable(
                [c.header for c in columns], [c not in labels for c in columns], widths
            )
            block.print([column.cells(row) for column in columns] for row in chain(first, rest))
            return count
    return 0


def _figure_columns(name: str, in_detail: bool, is_compared: bool) -> list[_Column]:
    header = _wrapped(name.replace("_", " "), 16 if in_detail and not is_compared else 8, cut=False)
    if not is_compared:
        return [_Column(header, lambda row: (_with_bounds if in_detail else number)(row, name))]

    def difference(row: Row) -> str:
        if in_detail:
            return _with_bounds(row, name, "_diff")
        return "" if is_base(row, name) else number(row, name, "_diff")

    title = "difference" if in_detail else "diff"
    return [_Column(header, lambda row: number(row, name)), _Column([title], difference)]


def _wrapped(text: str, width: int, cut: bool = True) -> list[str]:
    return textwrap.wrap(text, width, break_long_words=cut, break_on_hyphens=False) or [""]
