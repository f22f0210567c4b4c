"""SQL that sums terms by game, by pair of players and by player, for `intervals.py`."""

import numpy as np
import pyarrow as pa

from sgfscan.questions.database import GAME, Database
from sgfscan.questions.intervals import GAMES, LEVELS, PAIRS, PLAYERS, Estimate

# From a row of `games`. A missing name is a player of its own. A program that plays itself gets a
# second name as White, so that its games are one pair's.
UNIT_KEYS = f"""hash({GAME}) AS game_key,
    if(black_player IS NULL, hash({GAME}, 1), hash(black_player)) AS black_key,
    CASE WHEN white_player IS NULL THEN hash({GAME}, 2)
        WHEN white_player = black_player THEN hash(white_player, 2)
        ELSE hash(white_player) END AS white_key"""
UNIT_KEY_NAMES = "game_key, black_key, white_key"

# From those keys, a row for the game, for its pair, and for each of its players.
UNITS = f"""unnest([{GAMES}, {PAIRS}, {PLAYERS}, {PLAYERS}]) AS level,
    unnest([
        game_key, hash(least(black_key, white_key), greatest(black_key, white_key)),
        black_key, white_key
    ]) AS unit"""

# Over the pairs or players of a row, each of which has `size` of the row's `row_size` games.
# For pairs it is Kish's effective number, less one. For players it is the effective number of
# clusters of Carter, Schnepel and Steigerwald, which is small when a few play most games. A player
# who is in every game adds no variance, since the terms of a row sum to 0.
FREEDOM = f"""if(
    level = {PLAYERS},
    sum(size ** 2) FILTER (size < row_size) ** 2 / sum(size ** 4) FILTER (size < row_size),
    sum(size) ** 2 / sum(size ** 2) - 1
)"""


def create_shares(database: Database, parts: str) -> None:
    """Make the table `shares`, with each `value`'s `part` and `share` of its `row_id`.

    The table `parts` has those three columns and the unit keys, at most once for each game. A game
    that lacks a value is still in that value's sample. So that it needs no row, the square of
    `part - share * whole` is multiplied out.
    """
    games = f"""SELECT row_id, {UNIT_KEY_NAMES}, sum(part) AS whole,
        count(*) OVER (PARTITION BY row_id) AS row_size
        FROM {parts} GROUP BY row_id, {UNIT_KEY_NAMES}"""
    database.execute(
        f"""CREATE OR REPLACE TABLE wholes AS
        SELECT row_id, level, unit, row_size, sum(whole) AS whole, count(*) AS size
        FROM (SELECT *, {UNITS} FROM ({games})) GROUP BY ALL"""
    )
    by_level = ", ".join(
        f"sum({name}) FILTER (level = {level}) AS {name}_{level}"
        for name in ("squares", "freedom")
        for level in LEVELS
    )
    database.execute(
        f"""CREATE OR REPLACE TABLE shares AS
        WITH of_rows AS (
            SELECT row_id, level, sum(whole) AS whole, sum(whole * whole) AS whole_squared,
                {FREEDOM} AS freedom_of_units
            FROM wholes GROUP BY row_id, level
        ), of_games AS (
            SELECT row_id, whole AS total, whole ** 2 / whole_squared AS games
            FROM of_rows WHERE level = {GAMES}
        ), of_values AS (
            SELECT row_id, value, level, sum(part) AS part, sum(part * part) AS part_squared,
                sum(part * whole) AS part_by_whole
            FROM (
                SELECT row_id, value, level, unit, sum(part) AS part
                FROM (SELECT *, {UNITS} FROM {parts}) GROUP BY ALL
            ) JOIN wholes USING (row_id, level, unit) GROUP BY ALL
        ), levels AS (
            SELECT row_id, value, level, part, part / whole AS share,
                part_squared - 2 * share * part_by_whole + share ** 2 * whole_squared AS residuals,
                if(residuals > 1e-12 * part_squared, residuals * games / (games - 1), 0)
                    / total ** 2 AS squares,
                if(level = {GAMES}, games - 1, freedom_of_units) AS freedom
            FROM of_values JOIN of_rows USING (row_id, level) JOIN of_games USING (row_id)
        )
        SELECT row_id, value, min(part) AS part, min(share) AS share, {by_level}
        FROM levels GROUP BY ALL"""
    )


def share_estimate(shares: pa.RecordBatch | pa.Table) -> Estimate:
    """From rows of the table `shares`."""
    squares, freedom = (
        np.array([shares[f"{name}_{level}"].to_numpy(zero_copy_only=False) for level in LEVELS])
        for name in ("squares", "freedom")
    )
    return Estimate(shares["share"].to_numpy(), squares, freedom)
