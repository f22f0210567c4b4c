"""The page's section on where ataris, captures and kos happen."""

from typing import Any

import numpy as np
import pandas as pd

from sgfscan.drawing.page import charts
from sgfscan.drawing.page.parts import Chart, Section
from sgfscan.drawing.page.series import Series
from sgfscan.games.record import Array
from sgfscan.games.text import counted
from sgfscan.questions import places
from sgfscan.questions.corpus import Corpus

_MOST_BOARDS = 6
# By kind: the title, the kinds of `places.points` that it counts, and what its scale says.
_MAPS = {
    "atari": ("Ataris", ["atari"], "ataris with their last liberty here"),
    "capture": ("Captures", ["capture", "ko"], "capturing moves played here"),
    "ko capture": ("Kos", ["ko"], "ko captures played here"),
}


def heat_maps(corpus: Corpus, roles: Series | None) -> Section:
    """All three maps for the commonest board, and the first of them for a few others."""
    points = places.points(corpus, roles.key if roles else None)
    totals = points.groupby(["height", "width"])["count"].sum().sort_values(ascending=False)
    sizes = [size for size, total in totals.items() if total >= totals.max() / 50][:_MOST_BOARDS]
    text = "Each atari is placed at its last liberty, and each capture at the move that made it."
    if roles:
        text += " Ataris are those of a side's own groups, and captures those that it made."
    if others := len(totals) - len(sizes):
        text += f" Not drawn: {counted(others, 'rarer board size')}."
    section = Section("Where", text, has_boards=True)
    for height, width in sizes:
        of_size = points[(points["height"] == height) & (points["width"] == width)]
        size = f"height = {height} AND width = {width}"
        nouns = list(_MAPS) if (height, width) == sizes[0] else ["atari"]
        maps = {
            (whose, noun): _matrix(rows[rows["kind"].isin(_MAPS[noun][1])], height, width)
            for whose, rows in (roles.split(of_size) if roles else {"": of_size}).items()
            for noun in nouns
        }
        for (whose, noun), counts in maps.items():
            if np.count_nonzero(counts) > 1:
                title, _, label = _MAPS[noun]
                most = max(other.max() for (_, kind), other in maps.items() if kind == noun)
                image = charts.board_heat_map(counts, label, most)
                title = f"{title}, {width}x{height}" + (f": {whose}" if whose else "")
                section.charts.append(Chart(title, image, counted(counts.sum(), noun) + ".", size))
        if (height, width) == sizes[0] and not roles and section.charts and min(sizes[0]) > 2:
            by_line = _by_line({noun: counts for (_, noun), counts in maps.items()})
            section.charts.append(by_line._replace(about=size))
    return section


def _by_line(maps: dict[str, Any]) -> Chart:
    rows, columns = np.indices(maps["atari"].shape)
    lines = 1 + np.min([rows, columns, rows[::-1], columns[:, ::-1]], axis=0).ravel()
    shown = {}
    for noun, counts in maps.items():
        if counts.any():
            means = pd.Series(counts.ravel() / counts.mean()).groupby(lines).mean()
            shown[_MAPS[noun][0].lower()] = charts.Points(means.index, means)
    image = charts.curves(shown, "line, from the edge", "times the board's mean")
    caption = "The mean count on the points of each line."
    return Chart("By line", image, caption, subject="Ataris, captures and kos")


def _matrix(points: pd.DataFrame, height: int, width: int) -> Array:
    counts = np.zeros((height, width), int)
    np.add.at(
        counts, (points["row"].to_numpy(int), points["column"].to_numpy(int)), points["count"]
    )
    return counts
