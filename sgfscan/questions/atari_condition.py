"""`--atari`: the user's SQL condition on an atari and its game."""

import re

from sgfscan.errors import InputError
from sgfscan.questions.corpus import Corpus
from sgfscan.questions.database import GAME
from sgfscan.questions.filters import null_notes, storable
from sgfscan.questions.sql import expression
from sgfscan.tables.catalog import SCHEMAS


def read_condition(corpus: Corpus, condition: str) -> tuple[str, list[str]]:
    """The condition as checked SQL, and a note if it is null for some ataris."""
    if not condition.strip():
        raise InputError("--atari: give a condition like 'stone_count >= 5', or true for all")
    words = set(re.findall(r"\w+", re.sub(r"'[^']*'", "", condition).lower()))
    for report in corpus.reports_of_type:
        for column in words.intersection(SCHEMAS["ataris"].names):
            report.require_columns("ataris", [column])
    where, rows = expression(storable(condition), "--atari"), f"ataris JOIN games USING ({GAME})"
    corpus.database.use("ataris")
    corpus.database.execute(f"FROM {rows} WHERE {where} LIMIT 0", flag="--atari")
    nulls = corpus.database.null_counts(where, "--atari", "ataris", rows)
    return where, null_notes("--atari", nulls, "atari")


def narrow_ataris(corpus: Corpus, condition: str | None) -> list[str]:
    """From now on, the view `ataris` holds only those that meet the condition. Returns notes."""
    if condition is None:
        return []
    if corpus.game_type != "go":
        raise InputError("--atari: five-in-a-row games have no ataris")
    where, notes = read_condition(corpus, condition)
    database = corpus.database
    # A table, so that the condition is worked out once, and may itself ask about all ataris.
    database.execute(
        f"""CREATE TABLE sgfscan.chosen_ataris AS
        SELECT ataris.* FROM ataris JOIN games USING ({GAME}) WHERE {where}""",
        flag="--atari",
    )
    database.execute("CREATE OR REPLACE VIEW ataris AS FROM sgfscan.chosen_ataris")
    return notes
