"""What the page is made of: sections, charts and tables."""

import base64
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from markupsafe import Markup

from sgfscan.drawing.page.charts import Drawing
from sgfscan.drawing.statistics_table import Row, bounds, is_base, is_clear, number


class Tile(NamedTuple):
    value: str
    label: str
    detail: str


class Chart(NamedTuple):
    title: str
    drawing: Drawing
    caption: str
    # SQL on `games`, if the chart is about only some of the games.
    about: str = "true"
    # What it shows, if the title leaves that to the section's heading.
    subject: str = ""

    @property
    def data_url(self) -> str:
        return "data:image/svg+xml;base64," + base64.b64encode(self.drawing.svg.encode()).decode()


class Example(NamedTuple):
    title: str
    # Empty if the report has nothing to draw the board from.
    diagram: Markup
    caption: str
    # Its row of `games`.
    game: dict[str, Any]


class TableCell(NamedTuple):
    text: str
    # Lines of small print.
    details: Sequence[str] = ()
    stands_out: bool = False


@dataclass
class Section:
    title: str
    text: str = ""
    tiles: Sequence[Tile] = ()
    # The first row holds the headings, and the first `label_columns` of each row are not numbers.
    table: Sequence[Sequence[TableCell]] = ()
    label_columns: int = 1
    charts: list[Chart] = field(default_factory=list)
    examples: Sequence[Example] = ()
    puzzles: Sequence[Markup] = ()
    # Whether its charts are boards, which stand three abreast.
    has_boards: bool = False

    def __bool__(self) -> bool:
        return any([self.tiles, self.table, self.charts, self.examples, self.puzzles])


def figure_tile(row: Row, name: str, label: str, detail: str = "") -> Tile:
    interval = bounds(row, name)
    return Tile(number(row, name), label, detail or (interval and f"95%: {interval}"))


def figure_cell(row: Row, name: str) -> TableCell:
    return TableCell(number(row, name), [bounds(row, name)])


def difference_cell(row: Row, name: str) -> TableCell:
    if f"{name}_diff" not in row or is_base(row, name):
        return TableCell("")
    return TableCell(number(row, name, "_diff"), [bounds(row, name, "_diff")], is_clear(row, name))
