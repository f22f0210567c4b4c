"""`games`: one row for each game."""

from __future__ import annotations

import hashlib
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from sgfscan.formats.results import read_ending
from sgfscan.games.kept import read_pairs
from sgfscan.games.problems import status
from sgfscan.tables.arrow_columns import fields
from sgfscan.tables.columns import INT, KEY, TEXT, Columns, Replayed, Table, Written, schema
from sgfscan.tables.dyer import dyer_signatures

if TYPE_CHECKING:
    from sgfscan.go.replay import Replay
    from sgfscan.inarow.replay import Replay as InarowReplay


def handicap_stones(handicap: pa.ChunkedArray) -> pa.Array:
    """An even game has 0, whether its record says 0, 1 or nothing."""
    return pa.array(
        [stones if stones and stones > 1 else 0 for stones in handicap.to_pylist()], INT
    )


def game_ids(kept: pa.Table) -> pa.Array:
    """Of the main line and the game info as written, so that no option of a scan changes it."""
    names = (
        "height",
        "width",
        "steps",
        "main_line_steps",
        "properties",
        "to_move",
        "main_line_nodes",
    )
    ids = []
    for height, width, steps, length, info, to_move, nodes in zip(
        *(kept[n].to_pylist() for n in names), strict=True
    ):
        content = b"%d %d %d %s%s" % (height, width, length, steps[: 2 * length], info.encode())
        # The same stones with the other side to play are another problem.
        if to_move:
            turns = (pair for pair in read_pairs(to_move).items() if pair[0] < nodes)
            content += b"".join(b" %d %d" % pair for pair in turns)
        ids.append(hashlib.blake2b(content, digest_size=16).hexdigest())
    return pa.array(ids, TEXT)


def _endings(kept: pa.Table) -> Columns:
    endings = list(map(read_ending, kept["result"].to_pylist(), kept["winner"].to_pylist()))
    return {
        "ending": pa.array([ending.way for ending in endings], TEXT),
        "margin": pa.array([ending.margin for ending in endings], pa.float64()),
    }


def _build_games(replayed: Replayed[Replay | InarowReplay]) -> Columns:
    kept, games = replayed.batch.kept, replayed.batch.games
    return {
        **dict(zip(kept.column_names, kept.columns, strict=True)),
        **fields(games),
        "move_count": games["black_moves"] + games["white_moves"],
        "handicap_stones": handicap_stones(kept["handicap"]),
        "irregular_moves": np.full(len(games), -1),
        "dyer_signature": dyer_signatures(
            replayed.batch.steps,
            replayed.batch.nodes["first_step"][games["first_node"]],
            games["black_moves"] + games["white_moves"],
            games["height"],
            games["width"],
        ),
        "game_id": game_ids(kept),
        **_endings(kept),
        "status": pa.array([status(found) if found else "ok" for found in replayed.problems], TEXT),
    }


def _build_go_games(replayed: Replayed[Any]) -> Columns:
    return _build_games(replayed) | {"irregular_moves": replayed.result.irregular_moves}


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
        (INT, "handicap_stones irregular_moves?"),
        (TEXT, "dyer_signature? game_id? ending?"),
        (pa.float64(), "margin?"),
    ),
    Written.ALWAYS,
    {"go": _build_go_games, "inarow": _build_games},
)
