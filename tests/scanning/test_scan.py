"""The scan command and the files that it writes."""

import json
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest

import sgfscan
from sgfscan.scanning import dispatch
from sgfscan.tables.catalog import TABLES
from tests.support.archives import archive
from tests.support.scans import (
    all_rows,
    codes,
    manifest,
    rows,
    run,
    run_process,
    scan,
    scan_text,
    simple_game,
    write,
)
from tests.support.shared import DATA

CAPTURE = "(;SZ[3];B[aa];W[ba];B[cc];W[ab])"
NAMES = ["NA", "null", "=1+1", "+x", "-x", "@x", "'x", 'a,"b"', "007", "\x1b[31m棋\0"]


def test_summary_and_exit_status():
    write("in/a.sgf", CAPTURE)
    write("in/b.sgf", "(;GM[3])")
    write("in/c.doc", "")
    result = run("scan", "in", "-o", "out", "--stone", "A3")
    assert (result.exit_code, result.stdout) == (0, "")
    assert result.stderr.splitlines()[-5:] == [
        "1 game from 2 files: 4 positions, 2 (50.0%) with a group in atari.",
        "--stone found no stone 1 time; no rows there.",
        "Skipped: 1 unsupported_game.",
        "Passed over as holding no records: 1 file (1 .doc).",
        "Parquet tables in out: games, positions, groups, stones, ataris, events, problems, "
        "changes.",
    ]
    assert manifest("out")["problems"] == {"unsupported_game": 1}
    assert manifest("out")["inputs"] == [
        {"name": "in", "path": "../in", "pattern": "", "finished": True}
    ]
    assert run("scan", "in", "-o", "quiet", "--quiet").output == ""
    assert run("scan", "in", "-o", "strict", "--strict").exit_code == 1
    assert run("scan", "in/a.sgf", "-o", "clean", "--strict").exit_code == 0
    assert run("scan", "in/b.sgf", "-o", "nothing").exit_code == 1


@pytest.mark.parametrize(
    "wrong",
    [
        "--at 5-3",
        "--at last",
        "--tables moves",
        "--stone I5",
        "--encoding hex",
        "--rules chess",
        "-j 0",
        "--requests no.csv",
        "--budget 0",
    ],
)
def test_wrong_usage_writes_nothing(wrong):
    result = run("scan", write("a.sgf", CAPTURE), "-o", "out", *wrong.split())
    assert (result.exit_code, Path("out").exists()) == (2, False)
    assert wrong.split()[1] in result.stderr.upper() + result.stderr


def test_both_formats_read_back_as_the_same_frames():
    write("=in/names.sgf", "".join(f"(;PB[{name}]PW[]KM[-0.5])" for name in NAMES))
    write("=in/long.sgf", "(;GC[" + '"' * 2_000_000 + "])")
    inputs = ["=in", DATA / "composed", DATA / "inarow", DATA / "gnugo/13x13-13.sgf"]
    options = {"tables": TABLES, "variations": True, "solve": "vcf"}
    parquet, csv = scan(inputs, out="p", **options), scan(inputs, out="c", format="csv", **options)
    in_memory = scan(inputs, **options)
    for name in TABLES:
        assert len(parquet[name])
        pd.testing.assert_frame_equal(parquet[name], csv[name])
        pd.testing.assert_frame_equal(parquet[name], in_memory[name])
    assert rows(csv["games"], "black_player", "white_player")[1:11] == [(n, None) for n in NAMES]

    as_text = pd.read_csv("c/games.csv", dtype=str, keep_default_na=False)
    assert list(as_text["black_player"][1:8]) == ["NA", "null", "'=1+1", "'+x", "'-x", "'@x", "''x"]
    assert (as_text["source"][1], as_text["komi"][1]) == ("'=in/names.sgf", "-0.5")
    assert pd.read_csv("c/groups.csv")["connected_group_cells"].map(json.loads).tolist() == rows(
        parquet["groups"], "connected_group_cells"
    )


@pytest.mark.parametrize("text", [CAPTURE + simple_game(1) * 30, "(;)"], ids=["games", "empty"])
def test_other_engines_read_the_report_as_it_is(text, small_shards):
    tables = scan_text(text, out="out", tables=TABLES)
    for name in TABLES:
        assert list(pd.read_parquet(f"out/{name}").columns) == list(tables[name].columns)
        assert len(pd.read_parquet(f"out/{name}")) == len(tables[name])
        found = duckdb.sql(f"SELECT * FROM read_parquet('out/{name}/*')").fetchall()
        assert found == [tuple(row.values()) for row in rows(tables[name])]


@pytest.mark.parametrize("format", ["parquet", "csv"])
def test_rows_and_order_do_not_depend_on_the_executor(format, small_shards):
    for number in range(30):
        write(f"in/{number}.sgf", simple_game(number))
    write("in/2-many.sgf", "".join(map(simple_game, range(50))) + "(;SZ[0])")
    for kind in ("zip", "7z", "tar.gz"):
        write(
            f"in/p.{kind}", archive(kind, {f"{n}.sgf": simple_game(n).encode() for n in range(30)})
        )
    scan("in", out="one", jobs=1, format=format)
    scan("in", out="two", jobs=2, format=format)
    with ThreadPoolExecutor(3) as threads:
        scan("in", out="threads", executor=threads, jobs=3, format=format)
    assert all_rows("one") == all_rows("two") == all_rows("threads")
    assert len(all_rows("one")["games"]) == 170
    assert manifest("one")["shards"] > 8


def test_every_column_has_statistics_and_an_encoding_that_all_readers_know():
    inputs = [DATA / "composed", DATA / "inarow", DATA / "gnugo/13x13-13.sgf", write("bad.sgf", "")]
    scan(inputs, out="out", tables=TABLES)
    for part in Path("out").glob("[a-z]*/*.parquet"):
        for group in pq.read_metadata(part).to_dict()["row_groups"]:
            for column in group["columns"]:
                assert set(column["encodings"]) <= {"PLAIN", "RLE", "RLE_DICTIONARY"}
                name = column["path_in_schema"]
                assert column["is_stats_set"] or "list" in name or name in ("properties", "value")


def test_a_small_input_starts_no_pool(monkeypatch):
    monkeypatch.setattr(dispatch, "LocalPool", None)
    assert len(scan(DATA, jobs=2)["games"]) > 60


STRANGERS = ["notes.txt", "games/part-0.parquet", "games.csv", "report.html", "games/._x"]


@pytest.mark.parametrize("stranger", [*STRANGERS, "manifest.json"])
def test_a_folder_of_other_peoples_files_is_refused_and_kept(stranger):
    write(f"out/{stranger}", "{}")
    before = sorted(Path("out").rglob("*"))
    result = run("scan", write("game.sgf", CAPTURE), "-o", "out", "--overwrite")
    assert (result.exit_code, stranger.split("/")[0] in result.stderr) == (1, True)
    assert sorted(Path("out").rglob("*")) == before


@pytest.mark.parametrize("format", ["parquet", "csv"])
def test_other_peoples_files_in_a_report_are_left_alone(format):
    scan_text(CAPTURE, out="out", format=format)
    strangers = {*STRANGERS, "boards.csv", "_sgfscan/staging/.DS_Store"} - {f"games.{format}"}
    for stranger in strangers:
        write(f"out/{stranger}", "mine")
    for overwrite in (False, True):
        tables = scan_text(CAPTURE * 2, out="out", format=format, overwrite=overwrite)
        assert len(tables["games"]) == 2
    arguments = "game.sgf", "-o", "out", "--overwrite", "--format", "csv", "--tables", "boards"
    assert "out/boards.csv was not written by a scan" in run("scan", *arguments).stderr
    assert {Path("out", stranger).read_text() for stranger in strangers} == {"mine"}


@pytest.mark.parametrize("format", ["parquet", "csv"])
@pytest.mark.parametrize("content", [None, "", '{"tool": "sgf'])
def test_overwrite_recovers_from_a_lost_manifest(content, format):
    scan_text(CAPTURE, out="out", format=format, tables="boards")
    os.remove("out/manifest.json") if content is None else write("out/manifest.json", content)
    assert "--overwrite makes it anew" in run("scan", "game.sgf", "-o", "out").stderr
    assert len(scan("game.sgf", out="out", format=format, overwrite=True)["games"]) == 1
    assert not list(Path("out").rglob("boards*"))


def test_out_may_lie_inside_an_input_but_not_around_one():
    write("a.sgf", CAPTURE)
    for _ in range(2):
        assert rows(scan(".", out="out", tables="boards")["games"], "source") == ["a.sgf"]
    assert manifest("out")["passed_over"] == {}
    assert "inside OUT" in run("scan", "out/boards", "-o", "out", "--overwrite").stderr


def test_read_table_says_what_is_wrong():
    scan_text(CAPTURE, out="out")
    with pytest.raises(sgfscan.ReportError, match=r"no boards table.*--tables"):
        sgfscan.read_table("out", "boards")
    with pytest.raises(sgfscan.ReportError, match="not a report"):
        sgfscan.read_table(".", "games")
    next(Path("out/groups").iterdir()).unlink()
    with pytest.raises(sgfscan.ReportError, match=r"groups/part.* is missing"):
        sgfscan.read_table("out", "groups")
    write("out/manifest.json", json.dumps(manifest("out") | {"format_version": 99}))
    with pytest.raises(sgfscan.ReportError, match="format version 99"):
        sgfscan.read_table("out", "games")
    assert "format version 99" in run("scan", "game.sgf", "-o", "out").stderr


BOARD = [[1, 2], [2, 0]]


@pytest.mark.parametrize(
    "text",
    [
        json.dumps({"goBoard": BOARD}, indent=2),
        json.dumps([{"goBoard": BOARD}]),
        json.dumps({"goBoard": BOARD}) + "\r\n\r\n",
    ],
    ids=range(3),
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_stored_board_is_taken_as_observed(text, encoding):
    tables = scan_text(text.encode(encoding), "board.json")
    assert rows(tables["positions"], "node", "kind", "capture_candidates") == [(0, "setup", 1)]
    assert "stones" not in tables


def test_json_lines_with_selected_stones():
    lines = [{"goBoard": BOARD, "selectedRow": 0, "selectedColumn": c} for c in (1, 5)]
    lines += [{"goBoard": [[3]]}, {"goBoard": BOARD, "selectedRow": 1, "selectedColumn": 1}]
    tables = scan_text("\n".join(map(json.dumps, lines)) + "\n{", "boards.jsonl")
    assert rows(tables["stones"], "game", "distinct_liberty_cells") == [(0, [[1, 1]])]
    assert rows(tables["problems"], "game", "code") == [
        (1, "bad_request"),
        (2, "bad_board"),
        (3, "bad_request"),
        (4, "bad_board"),
    ]
    assert rows(tables["games"], "game", "status") == [(0, "ok"), (1, "ok"), (3, "ok")]


def test_arrays():
    np.save("stack.npy", np.array([BOARD, [[0, 0], [0, 0]], [[0.5, 0], [0, 0]]]))
    np.save("objects.npy", np.array([{}]), allow_pickle=True)
    np.save("line.npy", np.zeros(3))
    tables = scan(["stack.npy", "objects.npy", "line.npy"], tables="boards")
    assert rows(tables["boards"], "go_board") == [BOARD, [[0, 0], [0, 0]]]
    assert codes(tables) == ["bad_board"] * 3


def test_the_boards_of_a_report_can_be_scanned_again(small_shards):
    first = scan_text("".join(map(simple_game, range(15))), out="out", tables="boards,positions")
    again = scan("out/boards", tables="boards,positions")
    assert rows(again["boards"], "go_board") == rows(first["boards"], "go_board")
    assert rows(again["positions"], "black_groups") == rows(first["positions"], "black_groups")
    assert json.loads(again["games"]["properties"].iloc[-1])["game"] == 14
    assert codes(scan("out/games")) == ["bad_board"] * manifest("out")["tables"]["games"]["parts"]


def test_a_go_scan_loads_nothing_of_five_in_a_row():
    report = "import atexit, sys; atexit.register(lambda: print(*sys.modules))"
    loaded = run_process("scan", write("a.sgf", CAPTURE), "-o", "out", prelude=report).stdout
    assert "sgfscan.go.replay" in loaded
    assert "inarow" not in loaded
    assert not {"verdicts", "threats"} & set(os.listdir("out"))


def test_pandas_writes_each_part(monkeypatch):
    written, to_parquet = [], pd.DataFrame.to_parquet

    def counting(frame, *arguments, **options):
        written.append(len(frame))
        return to_parquet(frame, *arguments, **options)

    monkeypatch.setattr(pd.DataFrame, "to_parquet", counting)
    scan_text(CAPTURE, out="out")
    parts = Path("out").rglob("*.parquet")
    assert sorted(written) == sorted(len(pd.read_parquet(part)) for part in parts)
