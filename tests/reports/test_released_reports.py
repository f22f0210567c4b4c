"""Reports written by released versions still open, whole. Never rewrite the folders here.

Each was made with, and then lost its `_sgfscan` folder:

    sgfscan scan data/composed data/inarow data/gnugo/9x9-01.sgf data/make_gnugo_games.py
        --tables games,positions,groups,stones,boards,ataris,verdicts,threats,problems
        --stone C3 --variations --solve vcf --format FORMAT -o tests/reports/VERSION-FORMAT

From format 2 on, `data/gnugo/13x13-13.sgf` is a further input, and `events` a further table. From
format 3 on, `tests/cases/problem-book.sgf` is a further input, with `--annotations all`. From
format 4 on, `sgfscan evaluate --visits 1 --size 9` was run too.
"""

import json
from pathlib import Path

import pandas as pd
import pytest

import sgfscan
from tests.support.scans import board, rows

REPORTS = Path(__file__).parent


@pytest.mark.parametrize("version", [1, 2, 3, 4])
def test_opens_whole(version):
    parquet, csv = REPORTS / f"{version}-parquet", REPORTS / f"{version}-csv"
    written = json.loads((parquet / "manifest.json").read_text())["tables"]
    assert len(written) >= 9
    for name, table in written.items():
        frame, stored = sgfscan.read_table(parquet, name), pd.read_parquet(parquet / name)
        assert len(frame) == table["rows"] > 0
        if (version, name) == (2, "ataris"):
            # These are corrected as they are read; see test_ko.py.
            stored = stored.drop(columns=["escape_cells", "trapped"])
        assert rows(frame[list(stored)]) == rows(stored)
        pd.testing.assert_frame_equal(sgfscan.read_table(csv, name), frame)
    for out in (parquet, csv):
        assert rows(sgfscan.read_table(out, "boards"), "go_board")[0] == board(
            "..... ..O.. .OXO. ..... ....."
        )
        assert rows(sgfscan.stats(out, "size"), "size", "games")[:3] == [
            ("5x5", 4),
            ("7x4", 1),
            # The book has three problems, which format 3 kept as one game.
            ("9x9", {3: 2, 4: 4}.get(version, 1)),
        ]
        sgfscan.report(out, "page.html")


@pytest.mark.parametrize("name", ["2-parquet", "2-csv", "3-parquet", "3-csv", "4-parquet", "4-csv"])
def test_later_formats_keep_their_games(name):
    out = REPORTS / name
    for row in rows(sgfscan.read_table(out, "boards"))[::9]:
        position = sgfscan.read_position(row["source"], row["game"], node=row["node"], report=out)
        assert position.go_board.tolist() == row["go_board"]
    # Format 3 kept a book as one game, and it reads back as several.
    chosen = "source NOT LIKE '%problem-book.sgf'"
    sgfscan.export(out, "games.sgf", where=chosen)
    signatures = sgfscan.query(out, f"FROM games WHERE {chosen}")["signature"]
    assert list(sgfscan.scan("games.sgf")["games"]["signature"]) == list(signatures)
    assert len(sgfscan.find(out, event="ko")) > 0


@pytest.mark.parametrize("name", ["4-parquet", "4-csv"])
def test_evaluations_open_whole(name):
    stored = pd.read_parquet(REPORTS / name / "_evaluations")
    found = sgfscan.query(REPORTS / name, "FROM evaluations JOIN games USING (source, game)")
    columns = "game_id", "node", "black_lead", "black_win_rate", "model", "visits"
    assert sorted(rows(found, *columns)) == sorted(rows(stored, *columns))
    assert len(stored) > 40
