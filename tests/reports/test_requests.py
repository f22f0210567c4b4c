"""`--stone` and `--requests`."""

import json
import os
import shutil
import zipfile

import pandas as pd
import pytest

from sgfscan import InputError, ScanError
from tests.support.scans import codes, rows, scan, scan_text, write

GAME = "(;SZ[3];B[aa];W[ba](;B[cc];W[ab])(;B[ab]))"
TABLE = "source,game,move_number,node,row,column\n围棋比赛.sgf,0,2,,0,0\n./围棋比赛.sgf,0,,5,0,0\n"
ANSWERS = [(0, 2, [[0, 0]], [[1, 0]]), (1, 5, [[0, 0], [1, 0]], [[1, 1], [2, 0]])]


def answers(requests, **options):
    tables = scan_text(GAME, "围棋比赛.sgf", requests=requests, **options)
    assert codes(tables) == []
    return rows(
        tables["stones"], "request", "node", "connected_group_cells", "distinct_liberty_cells"
    )


def test_both_spellings_of_a_point_are_one_stone():
    stones = scan_text(GAME, stone=["0,1", "b3", (0, 1), "T19"])["stones"]
    assert rows(stones, "move_number", "selected_row", "selected_column", "color") == [
        (n, 0, 1, 2) for n in (2, 3, 4)
    ]


def test_requests_are_answered_whatever_else_is_selected():
    assert answers(write("r.csv", TABLE), at="setup") == ANSWERS
    plain, asked = scan("围棋比赛.sgf"), scan("围棋比赛.sgf", requests="r.csv")
    for name in plain:
        pd.testing.assert_frame_equal(plain[name], asked[name])


@pytest.mark.parametrize(
    "content",
    [
        TABLE.replace(",", ";").replace("\n", "\r\n").encode("utf-8-sig"),
        TABLE.replace(",", "\t").encode("utf-16"),
        (
            "sep=;\nStones to check;;\n\n" + TABLE.replace(",", ";").replace("\n", "\n;;;;;\n")
        ).encode(),
        TABLE.replace("source,game,move_number", " Source , GAME ,Move Number").encode(),
        TABLE.replace(",2,", ",2.0,").replace("\n", ",\r").encode(),
        TABLE.encode("gbk"),
    ],
    ids=range(6),
)
def test_csv_as_spreadsheets_save_it(content):
    assert answers(write("r.csv", content)) == ANSWERS


def test_json_lines_parquet_and_frames():
    frame = pd.read_csv(write("r.csv", TABLE))
    frame.to_parquet("r.parquet")
    frame.to_json("r.jsonl", orient="records", lines=True)
    assert answers("r.parquet") == answers("r.jsonl") == answers(frame) == ANSWERS


def test_a_missing_column_is_named():
    with pytest.raises(InputError, match="has no column column"):
        answers(write("r.csv", "source,node,row\n"))


def test_each_bad_request_is_named_and_costs_nothing(small_shards):
    with zipfile.ZipFile("p.zip", "w") as archive:
        archive.writestr("a.sgf", GAME * 100)
    good = {"source": "p.zip!a.sgf", "game": 99, "move_number": 2, "row": 0, "column": 0}
    faults = {
        "empty point": {"row": 2},
        "off the 3x3 board": {"column": 3},
        "no position with move number 9": {"move_number": 9},
        "no position at node 1 with move number 2": {"node": 1},
        "no such source": {"game": 100},
        "no such source and game": {"source": "a.sgf"},
        "row: expected a whole number": {"row": "x"},
        "it needs a move_number or node": {"move_number": None},
    }
    lines = [good, *(good | fault for fault in faults.values())]
    tables = scan("p.zip", requests=write("r.jsonl", "\n".join(map(json.dumps, lines))))
    assert rows(tables["stones"], "request", "game") == [(0, 99)]
    assert set(codes(tables)) == {"bad_request"}
    assert set(tables["games"]["status"]) == {"ok"}
    messages = sorted(tables["problems"]["message"])
    for number, (message, cause) in enumerate(zip(messages, faults, strict=True), 1):
        assert message.startswith(f"request {number} ")
        assert cause in message


@pytest.mark.parametrize("stone", ["all", "0,1", "B2"])
def test_a_selected_stone_that_is_also_asked_for_gets_one_row(stone):
    boards = [{"goBoard": [[0, 1], [0, 0]], "selectedRow": 0, "selectedColumn": c} for c in (1, 0)]
    tables = scan(write("b.json", json.dumps(boards)), stone=stone)
    assert rows(tables["stones"], "game", "selected_column") == [(0, 1), (1, 1)]
    assert rows(tables["problems"], "game", "code") == [(1, "bad_request")]


def test_the_stone_of_a_report_is_changed_from_its_kept_games():
    def columns(**options):
        tables = scan("game.sgf", out="out", at="final", **options)
        return rows(tables["stones"], "selected_row", "selected_column")

    write("game.sgf", GAME)
    assert columns(stone="B3") == columns() == [(0, 1)]
    os.remove("game.sgf")
    assert columns(stone="C1") == [(2, 2)]
    assert columns(stone="all") == [(0, 1), (1, 0), (2, 2)]
    shutil.rmtree("out/_games")
    with pytest.raises(ScanError, match="does not keep its games"):
        columns(stone="B3")
