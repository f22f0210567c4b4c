"""`check` of records and boards, whose answer is a table."""

import csv
import gzip
import io
import json
import os
import random
import subprocess
import sys
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest

import sgfscan
from sgfscan.checking import games, jobs, output
from sgfscan.checking import run as running
from tests.support.archives import archive
from tests.support.scans import board, letters, rows, run, setup_sgf, simple_game, write
from tests.support.shared import DATA

# X O .    Black A3, White B3, Black B2, and White A2, which takes A3:   . O .
# . X .                                                                  O X .
GAME = "(;SZ[3];B[aa];W[ba];B[bb];W[ab])"
FINAL = [[0, 2, 0], [2, 1, 0], [0, 0, 0]]
B2 = {
    "source": "a.sgf", "game": 0, "node": 4, "move_number": 4, "board_id": None, "point": "B2",
    "selected_row": 1, "selected_column": 1, "color": 1, "connected_group_cells": [[1, 1]],
    "distinct_liberty_cells": [[1, 2], [2, 1]], "liberty_count": 2, "in_atari": False,
    "no_liberties_capture_candidate": False, "go_board": FINAL,
}  # fmt: skip


@pytest.fixture(params=["plain", "kernel"])
def either_path(request, monkeypatch):
    if request.param == "kernel":
        monkeypatch.setattr(running, "_MOST_PLAIN_GAMES", 0)


def check(*arguments, input=None):
    """The exit status, the rows, and the lines of standard error."""
    result = run("check", *arguments, "--format", "json", input=input)
    said = [line for line in result.stderr.splitlines() if not line.startswith("Compiling")]
    return result.exit_code, json.loads(result.stdout or "[]"), said


def points(found, *columns):
    return [tuple(row[name] for name in (*columns, "point")) for row in found]


def test_a_row_is_a_whole_question_and_its_answer(either_path):
    status, found, said = check(write("a.sgf", GAME))
    assert (status, said, [row["point"] for row in found]) == (0, [], ["B3", "A2", "B2"])
    assert list(found[2].items()) == list(B2.items())
    assert rows(sgfscan.check("a.sgf", "B2")) == [B2]
    assert list(sgfscan.check("a.sgf", (1, 1), board=False)) == list(B2)[:-1]


def test_the_terminal_shows_what_a_player_reads():
    write("a\x1b.sgf", setup_sgf(board("XO. XX. ...")))
    assert run("check", "a\x1b.sgf", "--stone", "B3", "--stone", "A2").stdout.splitlines() == [
        "source     game  move  point  color  stones  liberties  status  liberty points",
        "---------  ----  ----  -----  -----  ------  ---------  ------  --------------",
        r"a\x1b.sgf     0     0  A2     black       3          3          C2 A1 B1",
        r"a\x1b.sgf     0     0  B3     white       1          1  atari   C3",
    ]


def test_the_stones_are_those_asked_for_or_selected_or_all(either_path):
    boards = [
        {"goBoard": FINAL, "selectedRow": 1, "selectedColumn": 1, "id": "x"},
        {"goBoard": FINAL},
        {"goBoard": FINAL, "selectedRow": 2, "selectedColumn": 2},
        {"goBoard": FINAL, "selectedRow": 7, "selectedColumn": 1},
    ]
    status, found, said = check(write("b.json", json.dumps(boards)))
    assert points(found, "game", "board_id") == [
        (0, "x", "B2"), (1, None, "B3"), (1, None, "A2"), (1, None, "B2"),
    ]  # fmt: skip
    assert (status, len(said)) == (1, 2)
    assert "game 2: bad_request" in said[0] and "row 2, column 2 is an empty point" in said[0]
    assert "game 3: bad_request: selectedRow: 7 is off the board" in said[1]
    status, found, said = check("b.json", "--stone", "A2")
    assert (status, points(found, "game"), said) == (0, [(n, "A2") for n in range(4)], [])
    assert len(check("b.json", "--stone", "all")[1]) == 12


def test_a_point_without_a_stone_is_named_once_for_each_game(either_path):
    write("a.sgf", GAME)
    status, found, said = check("a.sgf", "--stone", "B2", "--stone", "Q16", "--at", "1-4,9")
    assert (status, points(found, "move_number")) == (1, [(3, "B2"), (4, "B2")])
    assert [line.removeprefix("a.sgf, game 0: bad_request: ") for line in said] == [
        "--at 9 was not answered: the game has no such position, and ends at move 4",
        "B2 is an empty point at move 1, and in 1 later position",
        "Q16 is off the 3x3 board at move 1, and in 3 later positions",
    ]
    write("empty.sgf", "(;SZ[9])")
    assert check("empty.sgf") == (0, [], ["No stone to check in 1 game."])
    assert check("empty.sgf", "--stone", "A1")[0] == 1


def test_requests_name_a_position_or_take_those_of_at(either_path):
    write("a.sgf", "(;SZ[3];B[aa];W[ba](;B[bb];W[ab])(;B[cc]))")
    write("unasked.sgf", "(;SZ[99])")
    lines = "a.sgf,,,1,1", "a.sgf,1,,0,0", "a.sgf,,5,2,2", "a.sgf,7,,0,0", "b.sgf,,,0,0"
    write("r.csv", "\n".join(["source,move_number,node,row,column", *lines]))
    status, found, said = check("a.sgf", "unasked.sgf", "--requests", "r.csv")
    assert (status, points(found, "node")) == (1, [(1, "A3"), (4, "B2"), (5, "C1")])
    assert [line.partition("bad_request: ")[2] for line in said] == [
        "request 3 was not answered: the main line has no position with move number 7",
        "request 4 was not answered: no such source and game was read",
    ]
    found = check("a.sgf", "--requests", "r.csv", "--at", "3-4")[1]
    assert points(found, "node") == [(1, "A3"), (3, "B2"), (4, "B2"), (5, "C1")]


def test_bad_records_are_named_and_the_good_ones_answered(either_path):
    write("in/1.sgf", "<html>Not found</html>")
    write("in/2.sgf", "(;SZ[99];B[aa])" + GAME + "(;GM[4]SZ[15];B[hh])(;SZ[3];B[aa];W[aa])")
    write("in/photo.jpg", "x")
    status, found, said = check("in")
    assert (status, [row["game"] for row in found]) == (1, [1, 1, 1, 3])
    assert [line.split(": ")[:2] for line in said if "rules_assumed" not in line] == [
        ["in/1.sgf", "no_game"],
        ["in/2.sgf, game 0", "bad_size"],
        ["in/2.sgf, game 2", "unsupported_game"],
        ["in/2.sgf, game 3", "occupied_point"],
        ["Passed over as holding no records", "1 file (1 .jpg)."],
    ]
    with pytest.warns(UserWarning) as caught:
        assert len(sgfscan.check("in")) == 4
    assert [w.category for w in caught] == [sgfscan.SkippedRecordWarning] * 3 + [UserWarning]


def random_record(rng):
    """With setup stones, passes, moves on stones, suicides and variations."""
    height, width = rng.randint(1, 6), rng.randint(2, 6)

    def line(depth):
        nodes = ""
        for _ in range(rng.randint(1, 14)):
            point = letters(rng.randrange(height), rng.randrange(width))
            name = rng.choice(["B", "W"] * 5 + ["AB", "AW", "AE", "C"])
            nodes += f";{name}[{'' if name in 'BW' and rng.random() < 0.1 else point}]"
        return f"({nodes}{line(depth - 1) + line(depth - 1) if depth else ''})"

    return f"(;SZ[{width}:{height}]{line(rng.randint(0, 2))})"


@pytest.mark.parametrize(
    "flags",
    ["", "--at all --variations", "--at setup", "--at 3,9-12 --stone 1,1 --stone A1"],
)
def test_the_plain_check_and_the_kernel_give_the_same_rows(flags, monkeypatch):
    rng = random.Random(flags)
    inputs = write("a.sgf", "".join(random_record(rng) for _ in range(12))), DATA / "composed"
    with monkeypatch.context() as patch:
        patch.setattr(games, "replay", None)
        patch.setattr(games, "_MOST_PLAIN_WORK", 10**6)
        patch.setattr(jobs, "JOB_ROWS", 10**6)
        plain = check(*inputs, *flags.split())
    monkeypatch.setattr(games, "plain_replay", None)
    monkeypatch.setattr(running, "_MOST_PLAIN_GAMES", 0)
    assert check(*inputs, *flags.split()) == plain
    assert len(plain[1]) > 20


def test_one_game_compiles_nothing():
    environment = os.environ | {"NUMBA_CACHE_DIR": os.path.abspath("cache")}
    command = [sys.executable, "-m", "sgfscan", "check", DATA / "gnugo/19x19-01.sgf", "-o", "a.csv"]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=True)
    assert done.stderr.endswith("of 1 game, in a.csv.\n")
    assert list(Path("cache").rglob("*.nbc")) == []


@pytest.mark.parametrize(("name", "workers"), [("a.csv", 2), ("a.json", 1), ("a.parquet", 1)])
def test_many_jobs_give_the_checks_of_the_definition_in_order(name, workers, monkeypatch):
    monkeypatch.setattr(jobs, "JOB_ROWS", 60)
    monkeypatch.setattr(running, "_MOST_ROWS_AT_ONCE", 50)
    monkeypatch.setattr(output, "_ROW_GROUP_BYTES", 20_000)
    boards = np.random.default_rng(0).integers(0, 3, (100, 4, 5))
    boards[40, 0, 0] = 7
    np.save("b.npy", boards)
    result = run("check", "b.npy", "-o", name, "-j", workers)
    assert (result.exit_code, result.stderr.count("b.npy, game 40: bad_board")) == (1, 1)
    found = {
        "a.csv": lambda: list(csv.DictReader(io.StringIO(Path(name).read_text("utf-8-sig")))),
        "a.json": lambda: json.loads(Path(name).read_text()),
        "a.parquet": lambda: pq.read_table(name).to_pylist(),
    }[name]()
    columns = "game", "connected_group_cells", "distinct_liberty_cells", "go_board"
    expected = [
        (game, check["connectedGroupCells"], check["distinctLibertyCells"], boards[game].tolist())
        for game, row, column in np.argwhere(boards).tolist()
        if game != 40 and (check := sgfscan.check_liberties(boards[game], row, column))
    ]
    assert [tuple(json.loads(str(row[name])) for name in columns) for row in found] == expected


def test_the_csv_file_is_safe_in_a_spreadsheet_and_pandas_reads_each_file():
    write("=围棋.json", json.dumps([{"goBoard": [[1, 0]], "id": "=1+1"}]))
    assert run("check", "=围棋.json", "-o", "a.csv").stderr == "1 stone of 1 game, in a.csv.\n"
    text = Path("a.csv").read_text("utf-8")
    assert text.startswith("\ufeffsource,game,")
    assert text.splitlines()[1].startswith("'=围棋.json,0,0,0,'=1+1,A1,")
    assert run("check", "=围棋.json", "--format", "csv").stdout == text[1:]
    for name in ("a.parquet", "a.json"):
        run("check", "=围棋.json", "-o", name)
    frames = pd.read_csv("a.csv"), pd.read_parquet("a.parquet"), pd.read_json("a.json")
    assert [(list(frame), len(frame)) for frame in frames] == [(list(B2), 1)] * 3


@pytest.mark.parametrize("name", ["in/r.csv", "in/r.json", "in/r.parquet"])
def test_its_own_file_is_replaced_and_is_read_only_if_named(name):
    write("in/a.sgf", GAME)
    assert run("check", "in", "-o", name).exit_code == 0
    assert run("check", "in", "--stone", "B2", "-o", name).exit_code == 0
    assert len(check("in")[1]) == 3
    assert points(check(name)[1], "go_board") == [(FINAL, "B2")]


def test_no_file_of_the_users_is_lost():
    boards = write("boards.csv", "0,1,0\n1,2,0\n0,1,0\n")
    assert "is an input" in run("check", boards, "-o", boards).stderr
    assert "is a game record" in run("check", write("a.sgf", GAME), "-o", boards).stderr
    run("check", "a.sgf", "-o", "r.csv")
    before = Path("r.csv").read_bytes()
    result = run("check", write("bad.sgf", ""), "-o", "r.csv")
    assert (result.exit_code, Path("r.csv").read_bytes()) == (1, before)
    assert "nothing was checked" in result.stderr


@pytest.mark.parametrize(
    "content",
    [
        GAME,
        gzip.compress(GAME.encode()),
        archive("zip", {"a.sgf": GAME}),
        "0,2,0\n2,1,0\n0,0,0\n",
        json.dumps(FINAL),
        json.dumps({"go_board": FINAL}),
        '{"goBoard": [[0,2,0],[2,1,0],[0,0,0]]}\n{"goBoard": [[0]]}',
    ],
    ids=range(7),
)
def test_whatever_is_no_request_gets_the_table_from_a_pipe_too(content):
    for result in run("check", input=content), run("check", write("in", content)):
        assert (result.exit_code, result.stdout.count(" black "), result.stdout.count("\n")) == (
            0,
            1,
            5,
        )


def test_a_request_gets_the_table_with_a_flag():
    request = json.dumps({"goBoard": FINAL, "selectedRow": 1, "selectedColumn": 1})
    assert points(check(input=request)[1], "source") == [("-", "B2")]
    result = run("check", input=json.dumps({"goBoard": FINAL}))
    assert (result.exit_code, "--stone all checks every stone" in result.stderr) == (2, True)


def test_boards_in_memory_and_a_hint_for_unknown_fields():
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert rows(sgfscan.check(np.array(FINAL)), "liberty_count") == [2, 2, 2]
    with pytest.warns(UserWarning, match="add --field selectedRow=r --field selectedColumn=c"):
        assert len(sgfscan.check(pd.DataFrame({"goBoard": [FINAL], "r": [1], "c": [1]}))) == 3


def test_only_the_first_repairs_are_listed():
    write("a.sgf", "".join(simple_game(n).replace("GN", "KM[x]GN") for n in range(30)))
    status, _, said = check("a.sgf")
    assert (status, len(said), said[-1]) == (
        0,
        21,
        "Repaired (boards are right): 30 bad_game_info.",
    )
    assert check("a.sgf", "-q")[2] == []


def test_the_numbers_of_requests_as_a_spreadsheet_writes_them():
    write("a.sgf", GAME)
    write("r.csv", "source;move_number;row;column\na.sgf;4E+00;1,0;1.00\na.sgf;4.000;1;1\n")
    result = run("check", "a.sgf", "--requests", "r.csv", "--format", "json")
    assert json.loads(result.stdout) == [B2]
    assert "move_number: expected a whole number, got '4.000'" in result.stderr
    result = run("check", "a.sgf", "--requests", write("none.csv", "source,row,column\n"))
    assert "no Go game or board that --requests names" in result.stderr
