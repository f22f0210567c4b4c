"""`evaluations`: an engine's opinion of positions. No scan writes it, and none deletes it."""

import pyarrow as pa

from sgfscan.tables.columns import INT, KEY, TEXT, schema

EVALUATIONS = "evaluations"

# As `evaluate` saves them. A position may have several rows.
STORED_EVALUATIONS = schema(
    (TEXT, "game_id"),
    # `previous_node` is null unless one legal move of the side to move there led here.
    (INT, "node move_number color? to_move previous_node?"),
    (pa.float64(), "black_win_rate black_lead"),
    (INT, "best_row? best_column?"),
    (TEXT, "model"),
    (INT, "visits"),
    # Nanoseconds since 1970.
    (pa.int64(), "saved_at"),
)

# As questions see them: one row for each position, joined to today's games.
EVALUATIONS_SCHEMA = schema(
    *KEY,
    (INT, "node move_number"),
    (pa.float64(), "black_win_rate black_lead"),
    (INT, "best_row? best_column?"),
    (pa.float64(), "points_lost?"),
    (TEXT, "model"),
    (INT, "visits color? to_move"),
)
