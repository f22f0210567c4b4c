import gzip

import pytest

import sgfscan
from sgfscan.go import replay
from sgfscan.reports import parts
from tests.support.scans import codes, rows, scan, scan_text, simple_game, write

GAME = simple_game(0).encode()


@pytest.mark.parametrize(
    ("pieces", "games", "said"),
    [
        ([GAME, b"(;C[", *[b"x" * 2**20] * 20, b"])", GAME], [0], "the rest of this source"),
        ([GAME, *[b"x" * 2**20] * 20, GAME], [0], "no game in 16 MiB"),
        ([GAME, b"(", b";" * 3_000_000, b")", GAME], [0, 2], "1,000,000 nodes"),
        ([GAME, b"(;", b"(;;;;;;;;;;)" * 100_001, b")", GAME], [0, 2], "1,000,000 nodes"),
        ([GAME, b"(;SZ[52]", b";AB[aa:ZZ]" * 2000, b")", GAME], [0, 2], "4,000,000 points"),
    ],
    ids=["bytes", "no game", "nodes", "variations", "points"],
)
def test_a_limit_costs_only_its_source(pieces, games, said):
    write("in/a.sgf.gz", gzip.compress(b"".join(pieces), 1))
    write("in/b.sgf", GAME)
    tables = scan("in")
    assert rows(tables["games"], "game") == [*games, 0]
    assert codes(tables) == ["too_large"]
    assert said in tables["problems"]["message"][0]


def test_a_game_with_too_many_rows_costs_no_other(monkeypatch):
    monkeypatch.setattr(replay, "MAX_LISTED_CELLS", 100_000)
    tables = scan_text(GAME + b"(;SZ[30]AB[aa:DC])" + GAME, stone="all", at="final")
    assert rows(tables["problems"], "game", "code") == [(1, "too_large")]
    assert set(tables["stones"]["game"]) == set(tables["games"]["game"]) == {0, 2}


def test_100000_levels_of_nesting():
    tables = scan_text("(;SZ[9]" + "(;B[]" * 100_000 + ")(;W[aa])" * 100_000 + ")", variations=True)
    assert rows(tables["games"], "move_count", "status") == [(100_000, "ok")]
    assert len(tables["positions"]) == 200_000
    assert len(tables["groups"]) == 100_000


def test_a_fault_at_every_node_is_listed_only_so_often():
    problems = scan_text("(;SZ[9]" + ";B[aa];W[zz]" * 500 + ")")["problems"]
    assert problems["code"].value_counts().to_dict() == {"bad_point": 21, "occupied_point": 21}
    assert problems["message"].str.contains("not listed").sum() == 2


@pytest.mark.parametrize(
    ("game", "options"),
    [
        (b"(;SZ[52]" + b";B[]" * 188_000 + b")", {"tables": "boards"}),
        (b"(;SZ[1:52]" + b";B[]" * 310_000 + b")", {"tables": "boards"}),
        (b"(;SZ[52]AB[aa:ZY]" + b";B[]" * 500 + b")", {"stone": "all"}),
    ],
    ids=["points of boards", "rows of boards", "cells of stones"],
)
def test_a_small_game_with_a_huge_table_is_refused(game, options):
    tables = scan_text(GAME + game + GAME, **options)
    assert rows(tables["problems"], "game", "code") == [(1, "too_large")]
    assert rows(tables["games"], "game") == [0, 2]


@pytest.mark.parametrize("format", ["parquet", "csv"])
def test_rows_written_in_slices_are_all_there(format, monkeypatch):
    game = "(;SZ[9]AB[aa:ic];W[ee];W[ef])"
    options = {"stone": "all", "tables": "boards,groups"}
    whole = scan_text(game, **options)
    monkeypatch.setattr(parts, "_ROW_GROUP_BYTES", 100)
    monkeypatch.setattr(parts, "_WHOLE_PART_BYTES", 100)
    scan("game.sgf", out="out", format=format, **options)
    for name in ("stones", "boards", "groups"):
        assert rows(sgfscan.read_table("out", name)) == rows(whole[name])
    assert len(whole["stones"]) == 27 + 28 + 29
