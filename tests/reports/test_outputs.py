"""Files that commands write: whole or not at all, and never over a record or a report."""

import os
import signal
from pathlib import Path

import pytest

import sgfscan
from tests.support.archives import archive
from tests.support.scans import all_rows, run, run_process, scan, simple_game, write

BOARDS = 'id,goBoard\n1,"[[0,1],[2,0]]"\n'


@pytest.fixture(autouse=True)
def report():
    write("in/a.sgf", simple_game(1, 60))
    write("in/b.sgf", simple_game(2, 60))
    write("in/boards.csv", BOARDS)
    write("in/pack.zip", archive("zip", {"c.sgf": simple_game(3, 60)}))
    write("other.sgf", simple_game(4))
    write("other.txt", simple_game(5))
    write("other.csv", BOARDS)
    write("list.txt", "other.sgf\n")
    os.symlink("in/a.sgf", "link.html")
    scan("in", out="out")


def everything():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("command", "why"),
    [
        ("show --html in/a.sgf in/b.sgf", "is a game record"),
        ("show in/a.sgf --svg other.txt", "is a game record"),
        ("show in/b.sgf --html link.html", "is a game record"),
        ("show in/pack.zip!c.sgf --png in/pack.zip", "is an input"),
        ("show in/a.sgf --report out --html in/b.sgf", "is a source of the report out"),
        ("show in/a.sgf --html out/manifest.json", "belongs to the report"),
        ("show in/a.sgf --svg s3://b/a.svg", "is not a local path"),
        ("report out -o other.sgf", "is a game record"),
        ("report out -o s3://b/page.html", "is not a local path"),
        ("report out -o page.html --charts s3://b/charts", "is not a local path"),
        ("scan other.sgf -o new --summary other.sgf", "is an input"),
        ("scan in -o new --summary in/pack.zip", "is a game record"),
        ("scan --files-from list.txt -o new --summary list.txt", "is an input"),
        ("scan in -o out --summary out/manifest.json", "belongs to the report"),
        ("query out SELECT(1) -o in/boards.csv", "is a source of the report out"),
        ("query out SELECT(1) -o other.csv", "is a game record"),
        ("query out SELECT(1) -o out/manifest.json", "belongs to the report"),
        ("stats out -o out/games/mine.parquet", "belongs to the report"),
        ("find out --atari true -o in/a.sgf", "is a source of the report out"),
        ("find out --atari true -o other.sgf", "only --overwrite replaces"),
        ("puzzles out -o other.sgf", "only --overwrite replaces"),
        ("query out SELECT[[1,1],[2,0]]goBoard -o other.csv", "only --overwrite replaces"),
        ("show in/a.sgf --solve vcf --proof other.sgf", "only --overwrite replaces"),
        ("find out --position other.sgf -o other.sgf", "is an input"),
        ("export out -o in/pack.zip --overwrite", "is a source of the report out"),
        ("export out -o out/_games --overwrite", "belongs to the report"),
        ("planes out -o out/games", "belongs to the report"),
    ],
)
def test_refused_and_nothing_changes(command, why):
    before = everything()
    result = run(*command.split())
    assert (result.exit_code, why in result.stderr) == (2, True), result.stderr
    assert everything() == before


def test_a_source_is_known_after_it_moved_along_with_the_report():
    os.renames("in", "moved/in")
    os.rename("out", "moved/out")
    assert (
        "is a source" in run("find", "moved/out", "--atari", "true", "-o", "moved/in/a.sgf").stderr
    )


@pytest.mark.parametrize(
    "command",
    [
        "query out SELECT(1) -o x.parquet",
        "query out SELECT[[0,1],[2,0]]goBoard -o x.csv",
        "stats out -o out/games.csv",
        "find out --atari true -o in/problems.sgf",
        "find out --atari true -o other.sgf --overwrite",
        "query out SELECT(1) -o other.csv --overwrite",
        "puzzles out -o puzzles.sgf",
        "show in/a.sgf --svg x.svg",
        "scan in -o out --summary out/tonight.json",
    ],
)
def test_other_files_are_replaced(command):
    assert [run(*command.split()).exit_code for _ in range(2)] == [0, 0]


@pytest.mark.parametrize("edit", [(b"to play", b"to move"), (b")\n", b")\n(;B[aa])")])
def test_problems_are_the_users_own_once_they_are_edited(edit):
    sgfscan.find("out", atari="true", path="mine.sgf")
    sgfscan.find("out", atari="true", path="mine.sgf", limit=2)
    write("mine.sgf", Path("mine.sgf").read_bytes().replace(*edit))
    with pytest.raises(sgfscan.InputError, match="is a game record"):
        sgfscan.find("out", atari="true", path="mine.sgf")


def test_a_reports_requests_are_not_replaced():
    scan("in", out="asked", requests=write("asked.csv", "source,row,column\nin/a.sgf,1,1\n"))
    assert "holds the requests" in run("query", "asked", "FROM stones", "-o", "asked.csv").stderr
    assert Path("asked.csv").read_text().startswith("source,row,column")


def test_what_a_killed_write_left_is_deleted():
    arguments = "query", "out", "FROM games", "-o", "answers/x.csv"
    assert run_process(*arguments, prelude=kill_at(1)).returncode == -signal.SIGKILL
    assert len(os.listdir("answers")) == 1
    os.utime(write(f"answers/.{'0' * 32}.part", "of another command, last year"), (0, 0))
    assert run(*arguments).exit_code == 0
    assert os.listdir("answers") == ["x.csv"]


def test_a_tilde_is_the_home_folder(monkeypatch):
    monkeypatch.setenv("HOME", os.path.abspath("home"))
    sgfscan.find("out", atari="true", path="~/hits.csv")
    sgfscan.report("out", "~/page.html", charts="~/charts")
    sgfscan.scan("in", "out", summary="~/summary.json")
    run("show", "in/a.sgf", "--svg", "~/a.svg")
    assert set(os.listdir("home")) >= {"hits.csv", "page.html", "charts", "summary.json", "a.svg"}
    assert not os.path.exists("~")


def test_a_failed_answer_leaves_the_old_file():
    write("x.csv", "old")
    sql = "SELECT if(range < 500000, 1, error('late')) FROM range(600000)"
    assert run("query", "out", sql, "-o", "x.csv").exit_code != 0
    assert (Path("x.csv").read_text(), list(Path().glob(".*.part"))) == ("old", [])


@pytest.mark.parametrize(
    "sql",
    [
        "EXPLAIN ANALYZE COPY (SELECT 1) TO 'out/manifest.json'",
        "/* é */ explain (analyze, format json) copy games to 'in/a.sgf'",
        "COPY (PIVOT (SELECT 1 AS a) ON a) TO 'in/a.sgf'",
        "WITH done AS (COPY (SELECT 1) TO 'in/a.sgf') SELECT 1",
        "EXPLAIN ANALYZE EXPORT DATABASE 'dump'",
        "EXPLAIN ANALYZE ATTACH 'new.db'",
        "FROM enable_logging(storage = 'file', storage_path = 'logs')",
        "CREATE PERSISTENT SECRET s (TYPE http); SELECT 1",
    ],
)
def test_sql_writes_no_file(sql, monkeypatch):
    monkeypatch.setenv("HOME", os.path.abspath("."))
    before = everything()
    assert run("query", "out", sql).exit_code == 2
    assert everything() == before


@pytest.mark.parametrize(
    "sql",
    [
        "EXPLAIN ANALYZE FROM games",
        "EXPLAIN (SELECT 1)",
        "SELECT 'copy a to b' AS copy",
        "SELECT source AS copy, game AS to FROM games LIMIT 1",
        "SELECT count(copy) FROM (SELECT 'a' AS copy) WHERE copy SIMILAR TO 'a'",
    ],
)
def test_sql_that_only_asks_is_answered(sql):
    assert len(sgfscan.query("out", sql)) == 1


def kill_at(call):
    return (
        "import os; real, calls = os.replace, []\n"
        "def replace(*paths):\n"
        "    calls.append(paths)\n"
        f"    os.kill(os.getpid(), 9) if len(calls) == {call} else real(*paths)\n"
        "os.replace = replace"
    )


def test_a_killed_export_leaves_no_game_for_a_scan_to_find():
    killed = run_process("export", "out", "-o", "in/clean", prelude=kill_at(1))
    assert killed.returncode == -signal.SIGKILL
    before = all_rows("out")
    scan("in", out="out")
    assert all_rows("out") == before
    assert sgfscan.export("out", "in/clean").games == len(os.listdir("in/clean")) == 4


def test_planes_delete_only_their_own_shards():
    write("planes/mine-19x19-00001.npz", "mine")
    killed = run_process("planes", "out", "-o", "planes", "--split", "old=1", prelude=kill_at(1))
    assert killed.returncode == -signal.SIGKILL
    for options in ({"split": "first=1"}, {"overwrite": True}):
        index = sgfscan.write_planes("out", "planes", **options)
        ours = {shard["file"] for shard in index["shards"]}
        assert set(os.listdir("planes")) == {"mine-19x19-00001.npz", "planes.json", *ours}


def test_planes_replace_no_other_file_of_a_shards_name():
    write("planes/all-9x9-00000.npz", "mine")
    result = run("planes", "out", "-o", "planes")
    assert (result.exit_code, Path("planes/all-9x9-00000.npz").read_text()) == (2, "mine")
