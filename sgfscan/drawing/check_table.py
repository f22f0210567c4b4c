"""The rows of `check` for the terminal: the columns that a person reads, in a player's words."""

import re
from collections.abc import Iterable
from itertools import chain, islice
from typing import Any

import pyarrow as pa

from sgfscan.drawing.text_table import MEASURED_ROWS, TextTable
from sgfscan.games.points import point_label
from sgfscan.games.text import visible
from sgfscan.tables.checks import BOARD

_HEADERS = "source game board_id move point color stones liberties status liberty_points"
_NUMBERS = ("game", "move", "stones", "liberties")
_COLORS = {1: "black", 2: "white"}
_STATUS = {0: "no liberties", 1: "atari"}


def print_checks(tables: Iterable[pa.Table]) -> None:
    """Nothing is printed if there is no row."""
    rows = (
        _cells(row)
        for table in tables
        for row in table.select([name for name in table.column_names if name != BOARD]).to_pylist()
    )
    first = list(islice(rows, MEASURED_ROWS))
    if not first:
        return
    has_ids = any(row["board_id"] for row in first)
    names = [name for name in _HEADERS.split() if has_ids or name != "board_id"]
    # The last column may run on, so a group with many liberties widens nothing.
    measured = [[row[name] for name in names[:-1]] + [""] for row in first]
    headers = [[name.replace("_", " ")] for name in names]
    table = TextTable.fitting(headers, [name in _NUMBERS for name in names], measured)
    table.print([row[name] for name in names] for row in chain(first, rows))


def _cells(row: dict[str, Any]) -> dict[str, str]:
    height = int(re.sub(r"\D", "", row["point"])) + row["selected_row"]
    liberties = (point_label(r, c, height) for r, c in row["distinct_liberty_cells"])
    return {
        "source": visible(row["source"]),
        "game": str(row["game"]),
        "board_id": visible(row["board_id"] or ""),
        "move": str(row["move_number"]),
        "point": row["point"],
        "color": _COLORS[row["color"]],
        "stones": str(len(row["connected_group_cells"])),
        "liberties": str(row["liberty_count"]),
        "status": _STATUS.get(row["liberty_count"], ""),
        "liberty_points": " ".join(liberties),
    }
