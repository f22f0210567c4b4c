"""Filters, and SQL on reports."""

import json
import os
import pickle
import shutil
import signal
import subprocess
import sys
import threading
from contextlib import chdir
from pathlib import Path

import pandas as pd
import pytest

import sgfscan
from sgfscan.questions.corpus import Corpus, open_reports
from sgfscan.questions.filters import Filters, nearest_names
from sgfscan.tables.catalog import VIEWS
from tests.sources.test_urls import s3  # noqa: F401
from tests.support.scans import manifest, rows, run, scan, scan_text, write
from tests.support.shared import ROOT

CAPTURE = ";B[aa];W[ba];B[cc];W[ab]"
GAMES = f"""
(;SZ[9]PB[Lee Sedol]PW[O'Meara]BR[9p]WR[3k]DT[2016]KM[6.5]{CAPTURE})
(;SZ[9]PB[=1+1]PW[Lee Sedol]HA[1]DT[1999]KM[junk]{CAPTURE})
(;SZ[0])
(;SZ[5:7]HA[2]AB[aa][bb]BR[1d];W[cc])
(;SZ[9]PB[Lee Sedol]PW[O'Meara]HA[0]DT[2016]{CAPTURE})
"""


@pytest.fixture(scope="module")
def scanned(tmp_path_factory):
    with chdir(tmp_path_factory.mktemp("query")):
        scan_text(GAMES, out="out")
        scan_text(GAMES, out="out-csv", format="csv")
        return Path.cwd()


@pytest.fixture(autouse=True)
def report(scanned, in_empty_folder):
    shutil.copytree(scanned, ".", dirs_exist_ok=True)


def answer(sql, out="out", **filters):
    return [tuple(row.values()) for row in rows(sgfscan.query(out, sql, **filters))]


@pytest.mark.parametrize(
    ("filters", "kept"),
    [
        ({}, [0, 1, 3, 4]),
        ({"handicap": 0}, [0, 1, 4]),
        ({"handicap": "2-"}, [3]),
        ({"size": "5x7", "rank": "1d-"}, [3]),
        ({"years": ["-2000", 2020]}, [1]),
        ({"player": "O'Meara"}, [0, 4]),
        ({"player": "Lee Sedol", "rank": "9p"}, [0]),
        ({"where": ["komi IS NULL -- none", "width = 9 OR false"]}, [1, 4]),
    ],
)
def test_a_scan_a_mask_and_a_view_choose_the_same_games(filters, kept):
    (opened,) = open_reports("out", False)
    chosen = pickle.loads(pickle.dumps(Filters(**Filters(**filters).to_json())))
    games = opened.table("games")
    reasons = zip(games["game"].to_pylist(), chosen.sift(games), strict=True)
    assert [game for game, reason in reasons if reason is None] == kept
    with Corpus([opened], chosen) as corpus:
        assert corpus.games(opened, ["game"])[0].to_pylist() == kept
    assert answer("SELECT DISTINCT game FROM positions ORDER BY 1", **filters) == [
        (g,) for g in kept
    ]


def test_filters_have_one_spelling_and_load_nothing_heavy():
    assert Filters().to_json() == {}
    assert Filters(size="19,9", years="2019-2010", rank="5 kyu").to_json() == (
        Filters(size=["9x9", 19], years=["2010-2019"], rank="5k").to_json()
    )
    program = (
        "import sys, sgfscan.questions.filters; print({'duckdb', 'pyarrow'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "set()\n"


@pytest.mark.parametrize(
    "where",
    ["year", "", "true) OR (true", "year > avg(year)", "year > (SELECT avg(year) FROM games)"],
)
def test_where_must_be_a_condition_on_one_game(where):
    with pytest.raises(sgfscan.InputError, match="--where"):
        Filters(where=where).check()


def test_a_name_that_matches_nobody_gets_the_nearest():
    notes = run("query", "out", "FROM games", "--player", "lee se-dol", "--size", 19).stderr
    assert "No player is named 'lee se-dol'. The nearest names: 'Lee Sedol'." in notes
    assert nearest_names("sedol", ["Ke Jie", "Lee Sedol"]) == ["Lee Sedol"]


def test_duplicates_are_left_out_in_the_order_of_the_reports():
    sql = "SELECT report, game FROM games ORDER BY ALL"
    assert answer(sql, ["out-csv", "out"], skip_duplicates=True) == [
        ("out-csv", g) for g in (0, 1, 3)
    ]


def test_filters_keep_the_problems_of_skipped_records():
    assert answer("SELECT game FROM problems ORDER BY 1") == [(1,), (2,)]
    assert answer("SELECT game FROM problems", years=2016) == [(2,)]


@pytest.mark.parametrize("out", ["out", "out-csv", "year=1/it's", "ou[t]", "o*"])
def test_a_view_holds_what_the_table_holds_wherever_the_report_lies(out):
    if not Path(out).exists():
        scan_text("(;DT[2001];B[aa];W[ba];B[];W[ab])", out=out)
        write(f"{out}/games/notes.parquet", "not a part")
    for name in "games", "groups", "ataris":
        view = sgfscan.query(out, f"FROM {name}")
        assert set(view.pop("report")) == {out}
        assert rows(view) == rows(sgfscan.read_table(out, name))


@pytest.mark.parametrize("name", ["1-csv", "1-parquet"])
def test_the_first_format_has_null_for_newer_columns_and_says_so(name):
    old = ROOT / "tests/reports" / name
    frame = sgfscan.query(old, "SELECT count(*) AS ataris, count(trapped) AS known FROM ataris")
    assert rows(frame, "ataris", "known") == [(manifest(old)["tables"]["ataris"]["rows"], 0)]
    assert "did not store trapped" in frame.attrs["notes"][0]
    with pytest.raises(sgfscan.ReportError, match="no events table"):
        sgfscan.query(["out", old], "FROM events")


def test_a_missing_part_is_an_error():
    next(Path("out/ataris").iterdir()).unlink()
    result = run("query", "out", "SELECT count(*) FROM ataris")
    assert (result.exit_code, result.stdout, "to mend it" in result.stderr) == (1, "", True)


@pytest.mark.parametrize(
    ("sql", "message"),
    [
        ("SELECT row, column FROM ataris", 'write them as "row" and "column"'),
        ("SELECT colour FROM ataris", '"color"'),
        ("FROM atari", "the tables are games, positions"),
        ('FROM games WHERE server = "kgs"', "single quotes"),
        ("SELECT source::INTEGER FROM games", "Could not convert"),
        ("FROM 'absent.csv'", "absent.csv"),
        ("FROM read_xlsx('a.xlsx')", "loads no DuckDB extensions"),
        ("DROP VIEW games", "give one question"),
        ("", "give one question"),
    ],
)
def test_a_mistake_is_one_short_line(sql, message):
    write("kept.csv", "old")
    result = run("query", "out", sql, "-o", "kept.csv")
    assert (result.exit_code, result.stderr.count("\n"), message in result.stderr) == (2, 1, True)
    assert Path("kept.csv").read_text() == "old"


def test_own_files_macros_and_pivots():
    write("teams.csv", "name,team\nLee Sedol,Korea\n")
    sql = """CREATE MACRO twice(x) AS 2 * x;
        SELECT team, twice(sum(move_count)) FROM games JOIN 'teams.csv' ON name = black_player
        GROUP BY ALL"""
    assert answer(sql) == [("Korea", 16)]
    assert answer("PIVOT ataris ON outcome USING count(*) GROUP BY color") == [(1, 3)]


def test_formats_and_files():
    sql = """SELECT black_player AS name, komi, [[1, 2]] AS cells, chr(27) AS name
        FROM games WHERE game < 2 ORDER BY game"""
    assert run("query", "out", sql).stdout == (
        "name       komi  cells    name_1\n"
        "---------  ----  -------  ------\n"
        "Lee Sedol   6.5  [[1,2]]  \\x1b\n"
        "=1+1          -  [[1,2]]  \\x1b\n"
    )
    csv = 'name,komi,cells,name_1\nLee Sedol,6.5,"[[1,2]]",\\x1b\n\'=1+1,,"[[1,2]]",\\x1b\n'
    assert run("query", "out", "-", "--format", "csv", input=sql.encode("utf-16")).stdout == csv
    last = {"name": "=1+1", "komi": None, "cells": [[1, 2]], "name_1": "\x1b"}
    assert json.loads(run("query", "out", sql, "--format", "json").stdout)[1] == last
    assert "Wrote 2 rows" in run("query", "out", sql, "-o", "new/a.parquet").stderr
    assert rows(pd.read_parquet("new/a.parquet"))[1] == last


def test_help_lists_the_tables():
    listed = run("query", "--help").stdout.split("Tables:\n")[1].split("\n\n")[0]
    assert {line.split()[0] for line in listed.splitlines()} == set(VIEWS)


def test_what_outgrows_the_memory_cap_spills_and_leaves_nothing(monkeypatch):
    Path("spill").mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(Path("spill").resolve()))
    monkeypatch.setenv("SGFSCAN_MEMORY", "60MB")
    sql = """CREATE TABLE big AS SELECT hash(range) FROM range(12_000_000);
        SELECT count(*) > 0 FROM duckdb_temporary_files()"""
    assert answer(sql) == [(True,)]
    assert list(Path("spill").iterdir()) == []


def test_ctrl_c_stops_a_long_query():
    endless = (
        "SELECT count(*) FROM range(9e6::INT) a, range(9e6::INT) b WHERE a.range + b.range = 7"
    )
    with Corpus(open_reports("out", False), Filters()) as corpus:
        database = corpus.database
        threading.Timer(0.3, os.kill, [os.getpid(), signal.SIGINT]).start()
        with pytest.raises(KeyboardInterrupt):
            database.table(endless)
        assert database.execute("SELECT count(*) FROM games") == [(4,)]


def test_a_damaged_part_is_the_fault_of_the_report():
    (part,) = Path("out/ataris").iterdir()
    content = part.read_bytes()
    part.write_bytes(content[:30] + bytes(300) + content[330:])
    for arguments in ("query", "out", "FROM ataris"), ("stats", "out"):
        result = run(*arguments)
        assert (result.exit_code, "--overwrite" in result.stderr) == (1, False)
        assert f"ataris/{part.name}" in result.stderr


def test_reports_on_s3(s3):  # noqa: F811
    for out in "out", "out-csv":
        s3.put(out, f"bucket/{out}", recursive=True)
    outs = ["s3://bucket/out", "s3://bucket/out-csv", "out"]
    sql = "SELECT report, count(*) FROM ataris GROUP BY ALL ORDER BY ALL"
    assert answer(sql, outs, years=2016) == [(out, 2) for out in sorted(outs)]
    assert rows(sgfscan.stats(outs, "report"), "report", "moves") == [(out, 13) for out in outs]


def test_a_pivot_may_make_a_table():
    scan(write("p.sgf", "(;SZ[9])(;SZ[13])"), out="p")
    sql = "CREATE TABLE t AS PIVOT (SELECT width FROM games) ON width; SELECT * FROM t"
    assert rows(sgfscan.query("p", sql)) == [{"13": 1, "9": 1}]


@pytest.mark.parametrize("content", [b"PAR1", b"PAR1" + b"\xff" * 20 + b"\x10\0\0\0PAR1"])
def test_a_damaged_file_of_the_users_is_not_blamed_on_the_report(content):
    scan(write("p.sgf", "(;SZ[9])"), out="p")
    result = run("query", "p", f"FROM '{write('mine.parquet', content)}'")
    assert (result.exit_code, "--overwrite" in result.stderr) == (2, False)


def test_a_handicap_of_one_is_an_even_game():
    games = "(;HA[1];B[aa])(;HA[2]AB[dd][pp];W[aa])(;B[aa])"
    scan(write("handicaps.sgf", games), out="handicaps")
    for wanted, expected in [("1-9", [1]), (0, [0, 2])]:
        found = sgfscan.query("handicaps", "FROM games ORDER BY game", handicap=wanted)
        assert rows(found, "game") == expected
