"""What a program or an unattended job needs of a scan: filters, counts and sound failures."""

import errno
import json
import os
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import sgfscan
from sgfscan.reports.store import upload_part_size
from sgfscan.scanning import ledger, stamps
from sgfscan.tables import batches
from tests.support.archives import archive
from tests.support.scans import (
    all_rows,
    codes,
    command,
    manifest,
    rows,
    run,
    scan,
    simple_game,
    write,
)

GAMES = {
    "in/a.sgf": "(;SZ[9]PB[north]DT[2015]KM[6.5];B[aa];W[ba])",
    "in/b.sgf": "(;SZ[9]PB[south]DT[2016]HA[2]AB[cc][gg]KM[x];W[aa])(;SZ[0])",
    "in/c.sgf": "(;SZ[5]PW[north];B[aa];W[aa])",
}


@pytest.fixture(autouse=True)
def inputs():
    for name, text in GAMES.items():
        write(name, text)


@pytest.mark.parametrize(
    ("filters", "kept"),
    [
        ({"size": 9}, "ab"),
        ({"years": "2016-"}, "b"),
        ({"handicap": 0}, "ac"),
        ({"player": "north"}, "ac"),
        ({"skip_suspect": True}, "ab"),
        ({"where": "komi > 6 AND move_count = 2"}, "a"),
    ],
    ids=str,
)
def test_a_filtered_scan_has_only_those_games_rows(filters, kept):
    scan("in", out="all")
    scan("in", out="out", **filters)
    wanted = {f"in/{letter}.sgf" for letter in kept}
    assert all_rows("out") == {
        name: [row for row in found if row["source"] in wanted or row.get("code") == "bad_size"]
        for name, found in all_rows("all").items()
    }
    assert manifest("out")["left_out"] == {next(iter(filters)): 3 - len(kept)}


def test_filters_are_options_of_the_report():
    assert "Games left out: 1 by --size." in run("scan", "in", "-o", "out", "--size", 9).stderr
    assert "up to date" in run("scan", "in", "-o", "out", "--size", "9x9").stderr
    assert "--size was 9x9, now not given" in run("scan", "in", "-o", "out").stderr
    assert run("scan", "in", "-o", "new", "--where", "comi > 1").exit_code == 2
    nobody = run("scan", "in", "-o", "new", "--player", "Nort")
    assert (nobody.exit_code, "nearest names: 'north'" in nobody.stderr) == (1, True)


@pytest.mark.parametrize(
    "listed",
    [
        b"in/a.sgf\nin/c.sgf\n",
        '\ufeff"in/a.sgf"\r\n\r\n in/c.sgf '.encode(),
        "in/a.sgf\r\nin/c.sgf\r\n".encode("utf-16"),
        b"./in/a.sgf\0./in/c.sgf\0",
    ],
    ids=range(4),
)
def test_files_from(listed):
    assert run("scan", "--files-from", "-", "-o", "out", input=listed).exit_code == 0
    assert rows(sgfscan.read_table("out", "games"), "source") == ["in/a.sgf", "in/c.sgf"]
    assert run("scan", "--files-from", write("none.txt", ""), "-o", "out").exit_code == 0
    assert run("scan", "-o", "out").exit_code == 2


def test_the_summary_and_strict_new_are_about_this_run():
    def nightly():
        status = run("scan", "in", "-o", "out", "--summary", "s.json", "--strict-new", "--size", 9)
        summary = json.loads(Path("s.json").read_text())
        files = [summary[f"{state}_files"] for state in ("new", "changed", "unchanged")]
        return status.exit_code, files, summary["left_out"], summary["new_problems"]

    assert nightly() == (1, [3, 0, 0], {"size": 1}, {"bad_game_info": 1, "bad_size": 1})
    write("in/a.sgf", simple_game(1))
    write("in/d.sgf", simple_game(2))
    assert nightly() == (0, [1, 1, 2], {}, {})
    assert run("scan", "in", "-o", "out", "--strict", "--size", 9).exit_code == 1


def test_excel():
    plain = dict(scan("in", out="out", format="csv"))
    marked = scan("in", out="out", excel=True)
    for name, frame in plain.items():
        assert (
            Path(f"out/{name}.csv").read_bytes().startswith(f"\ufeff{frame.columns[0]},".encode())
        )
        pd.testing.assert_frame_equal(marked[name], frame)
    assert run("scan", "in", "-o", "other", "--excel", "--format", "parquet").exit_code == 2


@pytest.mark.parametrize("name", ["r.csv", "r.tsv", "R.JSON", "r.xlsx"])
def test_a_new_out_that_looks_like_one_file_is_refused(name):
    result = run("scan", "in", "-o", name)
    assert (result.exit_code, os.path.exists(name)) == (2, False)
    assert "sgfscan check" in result.stderr and "sgfscan query" in result.stderr
    scan("in", out="out")
    os.rename("out", name)
    assert "up to date" in run("scan", "in", "-o", name).stderr


def test_a_message_names_all_the_tables_that_are_missing():
    scan("in", out="out", tables="games")
    for arguments in ["stats", "out"], ["query", "out", "FROM ataris JOIN positions USING (node)"]:
        said = run(*arguments).stderr
        assert "no positions or ataris table" in said
        assert "--tables games,problems,positions,ataris;" in said


def test_without_a_game_the_first_reasons_are_printed():
    result = run("scan", write("bad.sgf", "(;SZ[0])" * 5), "-o", "out", "-q")
    assert (result.exit_code, result.stderr.count("bad.sgf: bad_size: SZ is '0'")) == (1, 3)
    with pytest.warns(sgfscan.SkippedRecordWarning, match="bad_size.*has 2 more"):
        sgfscan.scan("bad.sgf")


@pytest.mark.skipif(os.name != "posix", reason="needs a POSIX shell")
def test_a_closed_standard_error():
    done = subprocess.run(["sh", "-c", '"$@" 2>&-', "sh", *command("scan", "in", "-o", "out")])
    assert (done.returncode, len(all_rows("out")["games"])) == (0, 3)


def test_a_full_temporary_folder_fails_the_run(monkeypatch):
    write("in/p.tar", archive("tar", {"in.zip": archive("zip", {"a.sgf": simple_game(1)})}))

    def full(*arguments, **keywords):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        for name in ("mkdtemp", "mkstemp", "TemporaryFile", "NamedTemporaryFile"):
            patch.setattr(tempfile, name, full)
        result = run("scan", "in", "-o", "out")
    assert (result.exit_code, "No space left" in result.stderr) == (1, True)
    assert not manifest("out")["finished"]
    assert len(scan("in", out="out")["games"]) == 4


def test_a_bug_is_shown_when_debugging_and_retried_after_an_upgrade(monkeypatch):
    monkeypatch.delenv("SGFSCAN_DEBUG", raising=False)
    with monkeypatch.context() as patch:
        patch.setattr(batches, "read_piece", lambda *_: 1 / 0)
        assert codes(scan("in/a.sgf", out="out")) == ["unreadable"]
        patch.setenv("SGFSCAN_DEBUG", "1")
        with pytest.raises(ZeroDivisionError):
            scan("in/a.sgf")
    assert codes(scan("in/a.sgf", out="out")) == ["unreadable"]
    for module in (ledger, stamps):
        monkeypatch.setattr(module, "libraries", lambda: "newer")
    assert codes(scan("in/a.sgf", out="out")) == []


@pytest.mark.parametrize("count", [1, 40], ids=["small", "large"])
def test_old_rows_stay_until_the_new_ones_are_in_hand(count, not_root, small_shards):
    scan("in")
    with not_root(), tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        write("in/a.sgf", simple_game(0) * count)
        scan("in", out="out", jobs=1)
        write("in/a.sgf", simple_game(1) * (count + 1))
        write("in/b.sgf", simple_game(2))
        os.chmod("in/a.sgf", 0)
        with pytest.raises(sgfscan.ScanError, match=r"a\.sgf could not be read: Permission denied"):
            scan("in", out="out", jobs=1)
        assert len(sgfscan.read_table("out", "games")) == count + 1
        os.chmod("in/a.sgf", 0o600)
        assert len(scan("in", out="out", jobs=1)["games"]) == count + 2


@pytest.mark.parametrize("gigabytes", [0, 500, 526, 5000])
def test_a_csv_file_fits_s3s_ten_thousand_parts(gigabytes):
    size = gigabytes * 10**9
    assert size < 10_000 * upload_part_size(size)
    assert 5 * 2**20 <= upload_part_size(size) <= 5 * 2**30


def test_frames_survive_parquet():
    for name, frame in scan("in", tables="groups,boards,ataris,stones").items():
        for part in (frame, frame[1:], pd.concat([frame, frame]).copy().sort_values("game")):
            part.to_parquet("saved.parquet")
            assert rows(pd.read_parquet("saved.parquet")) == rows(part), name
    assert scan("in")["groups"]["distinct_liberty_cells"][0] == [[0, 1], [1, 0]]


def test_boards_in_memory():
    board = [[1, 2], [0, 0]]
    for boards in (board, np.array(board), np.array([board]), pd.DataFrame(board)):
        assert rows(scan(boards, tables="boards")["boards"], "go_board") == [board]
    asked = pd.DataFrame({"id": ["x7"], "goBoard": [board], "selectedRow": 0, "selectedColumn": 1})
    stones = scan(asked)["stones"]
    assert rows(stones, "board_id", "distinct_liberty_cells") == [("x7", [[1, 1]])]


def test_a_request_needs_no_move_number_for_a_single_position():
    write("g/!x.sgf", "(;SZ[3]AB[aa])")
    tables = scan("g", requests=write("r.csv", "source,row,column\ng/!x.sgf,0,0\n"))
    assert (codes(tables), rows(tables["stones"], "liberty_count")) == ([], [2])
