"""Rows after an input was emptied, damaged or renamed."""

import gzip
import os
import sqlite3

import pytest

from tests.support.archives import archive
from tests.support.scans import all_rows, codes, rows, run, scan, scan_text, simple_game, write

GAMES = {f"{n}.sgf": simple_game(n, 60).encode() for n in range(40)}


@pytest.mark.parametrize(
    ("name", "record", "now"),
    [
        ("a.txt", simple_game(1), ""),
        ("a.csv", 'goBoard\n"[[0,1],[2,0]]"\n', "Notes to myself\n"),
        ("a.sgf", simple_game(1), "<html><body>502 Bad Gateway</body></html>"),
        ("a.sgf", simple_game(1), "(;SZ[0])"),
        ("a.tar", archive("tar", {"a.sgf": GAMES["1.sgf"]}), bytes(10240)),
    ],
    ids=range(5),
)
def test_a_file_that_has_no_game_any_more_keeps_its_rows_until_prune(name, record, now):
    write("in/b.sgf", simple_game(2))
    write(f"in/{name}", record)
    assert len(scan("in", out="out")["games"]) == 2
    before = all_rows("out")
    write(f"in/{name}", now)
    for _ in range(2):
        result = run("scan", "in", "-o", "out")
        assert (result.exit_code, f"in/{name} had games before" in result.stderr) == (1, True)
        assert all_rows("out") == before
    scan("in", out="out", prune=True)
    scan("in", out="fresh")
    assert all_rows("out", sort=True) == all_rows("fresh", sort=True)


@pytest.mark.parametrize("flag", ["--prune", "--overwrite"])
@pytest.mark.parametrize("inputs", [["disk"], ["disk", "other"]], ids=str)
def test_an_unmounted_disk_does_not_empty_the_report(flag, inputs):
    write("disk/a.sgf", simple_game(1))
    write("other/b.sgf", simple_game(2))
    os.mkdir("always-empty")
    scan([*inputs, "always-empty"], out="out")
    assert run("scan", *inputs, "always-empty", "-o", "out", flag).exit_code == 0
    before = all_rows("out")
    os.remove("disk/a.sgf")
    result = run("scan", *inputs, "-o", "out", flag)
    assert (result.exit_code, "disk holds no record now" in result.stderr) == (1, True)
    assert all_rows("out") == before


def test_an_overwrite_that_reads_no_game_leaves_the_report():
    before = scan_text(simple_game(1), out="out") and all_rows("out")
    result = run("scan", write("bad.sgf", "<html>"), "-o", "out", "--overwrite")
    assert (result.exit_code, "left out as it was" in result.stderr) == (1, True)
    assert (all_rows("out"), os.listdir("out/_sgfscan/staging")) == (before, [])


def test_a_file_that_only_its_naming_made_a_record_keeps_its_rows():
    write("in/a.txt", "From a letter:\n" + simple_game(1))
    write("in/b.sgf", simple_game(2))
    scan("in/a.txt", out="out")
    os.utime("in/a.txt", (1, 1))
    assert len(scan("in", out="out", prune=True)["games"]) == 2


@pytest.mark.parametrize("shards", ["large", "small"])
@pytest.mark.parametrize("damage", ["empty", "half", "error page"])
@pytest.mark.parametrize("kind", ["zip", "tar.gz", "7z", "sgf.gz"])
def test_a_container_that_cannot_be_read_whole_keeps_its_rows(kind, damage, shards, request):
    if shards == "small":
        request.getfixturevalue("small_shards")
    whole = gzip.compress(b"".join(GAMES.values())) if kind == "sgf.gz" else archive(kind, GAMES)
    name = write(f"in/pack.{kind}", whole)
    scan("in", out="out", jobs=1)
    before = all_rows("out")
    write(name, {"empty": b"", "half": whole[: len(whole) // 2]}.get(damage, b"<html>404</html>"))
    for _ in range(2):
        result = run("scan", "in", "-o", "out", "--prune", "-j", 1)
        assert (result.exit_code, f"{name} could not be read" in result.stderr) == (1, True)
        assert all_rows("out") == before
    write(name, whole)
    assert (run("scan", "in", "-o", "out").exit_code, all_rows("out")) == (0, before)


def test_renaming_files_of_one_size_takes_work_in_proportion(monkeypatch):
    """Counted in steps of SQLite's machine, which do not depend on the computer's load."""
    steps, connect = [], sqlite3.connect

    def counting(*arguments, **options):
        connection = connect(*arguments, **options)
        connection.set_progress_handler(lambda: steps.append(1), 100)
        return connection

    monkeypatch.setattr(sqlite3, "connect", counting)

    def work(files):
        for number in range(files):
            os.utime(write(f"{files}/old/{number}.sgf", f"(;C[{number % 50:02}])"), (1, 1))
        scan(str(files), out=f"out-{files}", jobs=1)
        os.rename(f"{files}/old", f"{files}/new")
        steps.clear()
        sources = rows(scan(str(files), out=f"out-{files}", jobs=1)["games"], "source")
        assert sorted(sources) == sorted(f"{files}/new/{n}.sgf" for n in range(files))
        return len(steps)

    assert work(400) < 6 * work(100)


@pytest.mark.parametrize("count", [100, 9000])
@pytest.mark.parametrize("delimiter", ["\t", ";"])
def test_an_unclosed_quote_in_a_table_costs_no_board(delimiter, count):
    lines = [delimiter.join([str(n), "[[0,1],[2,0]]", "a note"]) for n in range(count)]
    lines[1] = lines[1].replace("a note", '"a note')
    lines[5] = lines[5].replace("a note", '"a note on\ntwo lines"')
    tables = scan_text("\n".join([delimiter.join(["id", "goBoard", "note"]), *lines]), "a.tsv")
    assert rows(tables["games"], "board_id") == list(map(str, range(count)))
    assert rows(tables["problems"], "game", "code") == [(1, "repaired_syntax")]


@pytest.mark.parametrize("later_comment", ["", "<!-- <game id='9'></game> -->"])
def test_a_stray_comment_start_costs_one_renjunet_game(later_comment):
    games = [f"<game id='{n}' rule='1'><move>h8 h9</move></game>" for n in range(5)]
    games[1] = games[1].replace("</game>", "<info>see <!-- here</info></game>")
    games[3] += later_comment
    rules = "<rules><rule id='1' name='Renju'/></rules>"
    tables = scan_text(f"<database>{rules}<games>{''.join(games)}</games></database>", "a.rif")
    assert (rows(tables["games"], "board_id"), codes(tables)) == (list("0234"), ["bad_syntax"])
