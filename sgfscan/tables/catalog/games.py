"""`games`: one row for each game read."""

import pyarrow as pa

from sgfscan.common.problems import status
from sgfscan.tables.columns import fields
from sgfscan.tables.definition import INT, KEY, TEXT, Columns, Replayed, Table, Written, schema


def handicap_stones(handicap: pa.ChunkedArray) -> pa.Array:
    """An even game has 0, whether its record says 0, 1 or nothing."""
    return pa.array(
        [stones if stones and stones > 1 else 0 for stones in handicap.to_pylist()], INT
    )


def _build(replayed: Replayed) -> Columns:
    kept, games = replayed.batch.kept, replayed.batch.games
    return {
        **dict(zip(kept.column_names, kept.columns, strict=True)),
        **fields(games),
        "move_count": games["black_moves"] + games["white_moves"],
        "handicap_stones": handicap_stones(kept["handicap"]),
        "status": pa.array([status(found) if found else "ok" for found in replayed.problems], TEXT),
    }


GAMES = Table(
    "games",
    schema(
        *KEY,
        (TEXT, "game_type"),
        (INT, "height width move_count black_moves white_moves position_count"),
        (TEXT, "black_player? white_player? black_rank? white_rank? date?"),
        (INT, "year?"),
        (TEXT, "event? server? rules?"),
        (pa.float64(), "komi?"),
        (INT, "handicap?"),
        (TEXT, "result?"),
        (INT, "winner?"),
        (TEXT, "encoding? status signature properties format? board_id?"),
        (INT, "handicap_stones"),
    ),
    Written.ALWAYS,
    {"go": _build, "inarow": _build},
)
