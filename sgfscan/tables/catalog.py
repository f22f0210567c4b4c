"""Every table of a report, by name."""

from __future__ import annotations

from sgfscan.tables.annotations import ANNOTATIONS
from sgfscan.tables.ataris import ATARIS
from sgfscan.tables.boards import BOARDS
from sgfscan.tables.changes import CHANGES, CHANGES_SCHEMA
from sgfscan.tables.evaluations import EVALUATIONS, EVALUATIONS_SCHEMA
from sgfscan.tables.events import EVENTS
from sgfscan.tables.games import GAMES
from sgfscan.tables.groups import GROUPS
from sgfscan.tables.positions import POSITIONS
from sgfscan.tables.problems import PROBLEMS
from sgfscan.tables.stones import STONES
from sgfscan.tables.threats import THREATS
from sgfscan.tables.verdicts import VERDICTS

TABLES = {
    table.name: table
    for table in (
        GAMES, POSITIONS, GROUPS, STONES, BOARDS, ATARIS, EVENTS, VERDICTS, THREATS, ANNOTATIONS,
        PROBLEMS,
    )
}  # fmt: skip
SCHEMAS = {name: table.schema for name, table in TABLES.items()} | {CHANGES: CHANGES_SCHEMA}
# What a question may name.
VIEWS = SCHEMAS | {EVALUATIONS: EVALUATIONS_SCHEMA}
