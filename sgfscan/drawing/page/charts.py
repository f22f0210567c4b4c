"""The page's charts, each as SVG text."""

import io
import math
import re
import textwrap
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import EllipseCollection
from matplotlib.figure import Figure
from matplotlib.patches import Circle
from matplotlib.ticker import MaxNLocator, PercentFormatter

from sgfscan.drawing.diagram import star_points
from sgfscan.drawing.svg import INK, WOOD
from sgfscan.games.points import column_label
from sgfscan.games.record import Array
from sgfscan.games.text import visible

BLUE, RED, GREY, GREEN, GOLD = "#1f6fb2", "#c8452f", "#a9a9a4", "#3f8f5b", "#d9a521"
PURPLE = "#7d5ba6"
_SERIES_COLORS, _MARKERS = (BLUE, RED, GREEN, GOLD), "osD^"
_TEXT = "#33332f"
_STYLE: Any = {
    # A phone shrinks a chart by a tenth, and no text may end up under 10 pixels.
    "font.size": 11.5,
    "font.sans-serif": ["DejaVu Sans"],
    "text.parse_math": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": GREY,
    "axes.labelcolor": _TEXT,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "xtick.color": _TEXT,
    "ytick.color": _TEXT,
    "grid.color": "#ebebe6",
    "legend.frameon": False,
    "svg.hashsalt": "sgfscan",
    # Text stays text, so the reader's own fonts show names in any script.
    "svg.fonttype": "none",
}
# How many letters fit along the x axis, and how many labels if they stand on end.
_AXIS_LETTERS, _MOST_TICK_LABELS = 45, 20
_NUMBER = re.compile(r"[0-9]+[kdp+]?")
_LONGEST_LABEL = 44
_LEGEND_ROW_INCHES = 0.24


class Points(NamedTuple):
    """One series. Its intervals may be NaN."""

    x: Any
    y: Any
    low: Any = np.nan
    high: Any = np.nan


class Drawing(NamedTuple):
    svg: str
    # What shows the intervals, if anything does: "Bands" or "Lines".
    intervals: str


@contextmanager
def in_style() -> Iterator[None]:
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield


def curves(
    series: Mapping[str, Points], x_label: str, y_label: str, ticks: Sequence[str] = ()
) -> Drawing:
    """Lines, with their intervals as bands. `ticks` name the places 0, 1, 2 and so on."""
    axes = _axes(x_label, y_label)
    handles = {}
    for number, (name, (x, y, low, high)) in enumerate(series.items()):
        if len(x):
            style = _style(number)
            axes.fill_between(x, low, high, color=style["color"], alpha=0.18, linewidth=0)
            (handles[name],) = axes.plot(x, y, markersize=3, linewidth=1.3, **style)
    _name_places(axes, ticks)
    has_bands = any(np.isfinite(points.low).any() for points in series.values())
    return _svg(axes, handles, "Bands" if has_bands else "")


def dots(
    series: Mapping[str, Points], x_label: str, y_label: str, ticks: Sequence[str] = ()
) -> Drawing:
    """Estimates with their intervals, on an axis that spans only those."""
    axes = _axes(x_label, y_label)
    handles, step = {}, min(0.25, 0.7 / len(series))
    for number, (name, points) in enumerate(series.items()):
        if len(points.x):
            x = np.add(points.x, step * (number - (len(series) - 1) / 2))
            handles[name] = axes.errorbar(
                x, points.y, _errors(points), linestyle="", markersize=4.5, **_style(number)
            )
    places = np.concatenate([points.x for points in series.values()])
    axes.set_xlim(places.min() - 0.6, places.max() + 0.6)
    _name_places(axes, ticks)
    return _svg(axes, handles, "Lines")


def row_dots(points: Points, x_label: str, is_share: bool = False) -> Drawing:
    """One estimate on each row. `points.x` holds the rows' labels."""
    axes = _rows_axes(points.x, x_label)
    errors = _errors(points)
    for row, value in enumerate(points.y):
        axes.errorbar(value, row, xerr=errors[:, row : row + 1], clip_on=False, **_style(0))
    if is_share:
        axes.axvline(0.5, color=GREY, linestyle="--", linewidth=1)
        axes.xaxis.set_major_formatter(PercentFormatter(1))
        low, high = axes.get_xlim()
        axes.set_xlim(max(low, 0), min(high, 1))
    return _svg(axes, intervals="Lines")


def stacked_shares(
    counts: pd.DataFrame, colors: Sequence[str], x_label: str, y_label: str = ""
) -> Drawing:
    """One bar for each row, split among the columns."""
    axes = _rows_axes(list(counts.index), x_label)
    axes.set(ylabel=y_label, xlim=(0, 1))
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    shares, left = counts.div(counts.sum(axis=1), axis=0), np.zeros(len(counts))
    handles = {}
    for column, color in zip(counts.columns, colors, strict=True):
        if counts[column].any():
            handles[column] = axes.barh(range(len(counts)), shares[column], 0.7, left, color=color)
            texts = [f"{share:.0%}" if share >= 0.17 else "" for share in shares[column]]
            ink = _TEXT if color in (GREY, GOLD) else "white"
            axes.bar_label(handles[column], texts, label_type="center", color=ink)
            left = left + shares[column].to_numpy()
    return _svg(axes, handles)


def bars(heights: pd.Series, x_label: str, y_label: str, red: str | None = None) -> Drawing:
    """One bar for each label of the index."""
    axes = _axes(x_label, y_label)
    colors = [RED if label == red else BLUE for label in heights.index]
    axes.bar(range(len(heights)), heights, color=colors)
    _name_places(axes, list(heights.index))
    return _svg(axes)


def grouped_bars(heights: pd.DataFrame, x_label: str, y_label: str) -> Drawing:
    """A group for each label of the index, with a bar for each column."""
    axes = _axes(x_label, y_label)
    handles, width = {}, 0.8 / heights.shape[1]
    for number, (name, column) in enumerate(heights.items()):
        x = np.arange(len(heights)) - 0.4 + width * (number + 0.5)
        handles[name] = axes.bar(x, column, width, color=_style(number)["color"])
    _name_places(axes, list(heights.index))
    return _svg(axes, handles)


def board_heat_map(counts: Array, label: str, most: int) -> Drawing:
    """`most` is the count that gets the darkest colour."""
    height, width = counts.shape
    figure = Figure(figsize=(4.4, 4.9))
    axes = figure.add_axes((0.085, 0.175, 0.9, 0.815))
    axes.set(facecolor=WOOD, aspect="equal", xlim=(-0.7, width - 0.3), ylim=(height - 0.3, -0.7))
    axes.hlines(range(height), 0, width - 1, INK, linewidth=0.5, zorder=1)
    axes.vlines(range(width), 0, height - 1, INK, linewidth=0.5, zorder=1)
    for row, column in star_points(height, width):
        axes.add_patch(Circle((column, row), 0.1, color=INK, zorder=3))
    rows, columns = np.nonzero(counts)
    size = np.array([0.86])
    discs = EllipseCollection(
        size, size, [0], units="x", offsets=np.c_[columns, rows], offset_transform=axes.transData
    )
    discs.set(array=counts[rows, columns], cmap="Blues", clim=(0, most), zorder=2)
    axes.add_collection(discs)
    every = 1 if max(height, width) <= 21 else 3
    # As text, since Matplotlib takes several times as long over ticks.
    axes.set(xticks=[], yticks=[])
    for column in range(0, width, every):
        axes.text(column, height - 0.1, column_label(column), size=10.5, ha="center", va="top")
    for row in range(0, height, every):
        axes.text(-0.9, row, str(height - row), size=10.5, ha="right", va="center")
    axes.spines[:].set_visible(False)
    scale = figure.add_axes((0.2, 0.1, 0.66, 0.022))
    ticks = MaxNLocator(5, integer=True)
    figure.colorbar(discs, scale, orientation="horizontal", ticks=ticks, format="{x:,.0f}")
    scale.set_xlabel(label)
    return _svg(axes)


def _style(number: int) -> dict[str, Any]:
    return {"color": _SERIES_COLORS[number], "marker": _MARKERS[number]}


def _axes(x_label: str, y_label: str) -> Axes:
    axes = Figure(figsize=(5, 3.4), layout="constrained").subplots()
    axes.set(xlabel=x_label, ylabel=y_label)
    axes.grid(axis="y")
    axes.yaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    if y_label.startswith("share"):
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    return axes


def _rows_axes(labels: Sequence[str], x_label: str) -> Axes:
    axes = Figure(figsize=(5, 1.2 + 0.38 * max(len(labels), 2)), layout="constrained").subplots()
    axes.set(xlabel=x_label, ylim=(len(labels) - 0.5, -0.5))
    axes.set_yticks(range(len(labels)), [_fitted(_folded(label), 22) for label in labels])
    axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    axes.grid(axis="x")
    return axes


def _name_places(axes: Axes, ticks: Sequence[str]) -> None:
    if ticks:
        widest = 1 + max(len(line) for tick in ticks for line in tick.split("\n"))
        # Numbers and ranks can be told from their neighbours, so some may go unnamed.
        is_upright = len(ticks) * widest <= _AXIS_LETTERS or all(map(_NUMBER.fullmatch, ticks))
        most = _AXIS_LETTERS // widest if is_upright else _MOST_TICK_LABELS
        # Counted from the end, so that the last place always has its name.
        named = range(len(ticks))[:: -math.ceil(len(ticks) / most)][::-1]
        axes.set_xticks(named, [ticks[place] for place in named], rotation=0 if is_upright else 90)
        axes.set_xticks(range(len(ticks)), minor=True)
    else:
        axes.xaxis.set_major_locator(
            MaxNLocator(7, integer=True, min_n_ticks=1, steps=[1, 2, 5, 10])
        )


def _errors(points: Points) -> Array:
    y = np.asarray(points.y, float)
    return np.abs([y - np.asarray(points.low, float), np.asarray(points.high, float) - y])


def _folded(label: str) -> str:
    """On two lines, if it is long and has a space to break at."""
    lines = textwrap.wrap(label, 22, break_long_words=False, break_on_hyphens=False)
    return "\n".join(lines) if len(lines) == 2 else label


def _fitted(label: str, most: int) -> str:
    """A long line loses its middle, since paths and names differ at their ends."""
    half = most // 2
    lines = visible(label, keep="\n").split("\n")
    return "\n".join(s if len(s) <= most else f"{s[: half - 1]}…{s[-half:]}" for s in lines)


def _svg(axes: Axes, legend: Mapping[str, Any] | None = None, intervals: str = "") -> Drawing:
    figure: Any = axes.figure
    if legend and any(legend):
        # The space keeps Matplotlib from hiding a name that starts with an underscore.
        names = [" " + _fitted(name, _LONGEST_LABEL) for name in legend]
        letters = max(sum(1 + (ord(letter) > 0x2E80) for letter in name) for name in names)
        columns = max(50 // (letters + 4), 1)
        # Two rows of two read better than three and one.
        columns = 2 if (len(names), columns) == (4, 3) else columns
        further_rows = (len(names) - 1) // columns
        figure.set_figheight(figure.get_figheight() + _LEGEND_ROW_INCHES * further_rows)
        figure.legend(
            list(legend.values()),
            names,
            loc="outside upper center",
            ncols=columns,
            handlelength=1,
            handletextpad=0.2,
            columnspacing=1,
        )
    svg = io.StringIO()
    figure.savefig(
        svg, format="svg", metadata={"Date": None, "Creator": None, "Format": None, "Type": None}
    )
    text = svg.getvalue()
    # Not every reader of SVG knows points as a unit.
    return Drawing(text[text.index("<svg") :].replace('pt"', '"', 2), intervals)
