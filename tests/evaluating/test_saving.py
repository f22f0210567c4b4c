"""Evaluations are never lost, and an engine that fails leaves a message and no process."""

import gzip
import os
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

import sgfscan
from sgfscan import InputError, ReportError, ScanError
from sgfscan.reports import evaluations
from tests.support.katago import SMALL, SMALLEST, engines, find_network, is_running
from tests.support.releases import unpack_release
from tests.support.scans import command, rows, run, scan, scan_text, simple_game, wait_until, write

GAMES = "".join(map(simple_game, range(40)))
POSITIONS = 40 * 12


def saved(*columns):
    return rows(sgfscan.read_table("out", "evaluations"), *columns)


def test_no_scan_deletes_them_and_a_copy_costs_nothing(evaluate):
    write("in/a.sgf", simple_game(1))
    write("in/copy.sgf", simple_game(1))
    write("in/other.sgf", simple_game(2))
    scan("in", out="out")
    assert evaluate()["evaluated"] == 24
    before = saved("black_lead")
    assert len(before) == 36 and before[:12] == before[12:24]

    os.rename("in/other.sgf", "other.sgf")
    scan("in", out="out", prune=True)
    assert saved("black_lead") == before[:24]
    os.rename("other.sgf", "in/renamed.sgf")
    os.remove("out/manifest.json")
    scan("in", out="out", overwrite=True, format="csv", variations=True)
    assert saved("black_lead") == before
    summary = evaluate()
    assert (summary["evaluated"], summary["already_done"]) == (0, 24)

    shutil.copytree("out/_evaluations", "other/_evaluations")
    scan("in/a.sgf", out="other")
    assert len(sgfscan.read_table("other", "evaluations")) == 12
    refused = run("query", "out", "FROM games", "-o", "out/_evaluations/a.parquet")
    assert "belongs to the report" in refused.stderr


def test_a_position_keeps_its_most_visits_and_a_cost_needs_one_judge(evaluate):
    scan_text(simple_game(1, moves=5), out="out")
    evaluate()
    assert evaluate(visits=3, at="3-4")["evaluated"] == 2
    summary = evaluate(model=find_network(SMALL), at="2-3")
    assert summary["evaluated"] == 1 and "give at least as many --visits" in summary["notes"][1]
    # The name inside that file lacks the e.
    models = [SMALLEST, SMALL.replace("170e", "170"), SMALLEST, SMALLEST, SMALLEST]
    assert saved("model") == models and saved("visits") == [1, 1, 3, 3, 1]
    assert [cost is not None for cost in saved("points_lost")] == [False, False, False, True, False]
    shutil.copy(find_network(SMALL), "renamed.bin.gz")
    assert evaluate(model="renamed.bin.gz", at=2)["evaluated"] == 0


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (signal.SIGKILL, "KataGo ended by signal 9. Its last words: .*ready to begin.* is saved"),
        (signal.SIGSTOP, "said nothing for 3 seconds.*last words: .*ready to begin.* is saved"),
    ],
)
def test_an_engine_that_dies_or_hangs_loses_no_answer(evaluate, monkeypatch, fault, message):
    monkeypatch.setattr(evaluations, "_PART_ROWS", 1)
    scan_text(GAMES, out="out")
    answered = []

    def progress(done, total):
        answered.append(done)
        assert total == POSITIONS
        if done == 30:
            for engine in engines():
                engine.send_signal(fault)

    with pytest.raises(ScanError, match=message):
        evaluate(progress=progress, timeout=3)
    assert engines() == [] and 30 <= answered[-1] == len(saved()) < POSITIONS
    assert evaluate()["evaluated"] == POSITIONS - answered[-1]
    assert len(saved()) == POSITIONS


def test_a_long_search_is_no_hang(evaluate):
    scan_text("(;SZ[19];B[dd])", out="out")
    assert evaluate(visits=600, timeout=3)["evaluated"] == 1


@pytest.mark.system
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_command_keeps_its_work_and_leaves_no_engine(stop):
    scan_text(GAMES, out="out")
    arguments = command("evaluate", "out", "--model", find_network(), "--visits", 100)
    with subprocess.Popen(arguments, stderr=subprocess.PIPE, text=True) as process:
        wait_until(lambda: list(Path("out/_evaluations").glob("*.parquet")))
        [engine] = engines(process.pid)
        process.send_signal(stop)
        assert stop == signal.SIGKILL or "the same command goes on" in process.stderr.read()
    wait_until(lambda: not is_running(engine), seconds=20)
    assert 0 < len(saved()) < POSITIONS


def test_clear_refusals(evaluate):
    scan_text(simple_game(1), out="out")
    cut = write("cut.bin.gz", gzip.compress(gzip.decompress(find_network().read_bytes())[:9000]))
    for options, error, message in [
        ({"katago": "no-katago"}, ScanError, "cannot find the program no-katago"),
        ({"katago": "true"}, ScanError, "does not answer as KataGo does"),
        ({"model": "none.bin.gz"}, InputError, "--model: there is no file none.bin.gz"),
        ({"model": write("page.gz", "<html>")}, InputError, "--model: cannot read .*page.gz"),
        ({"model": cut}, ScanError, "KataGo ended .* last words: .*model file"),
        ({"config": write("a.cfg", "numAnalysisThreads = x")}, ScanError, "numAnalysisThreads"),
        ({"visits": 0}, InputError, "--visits: expected a whole number from 1"),
        ({"at": "atari"}, InputError, "--at: 'atari' is not all, ataris"),
        ({"size": 19}, ReportError, "no Go game to evaluate. --size left out 1 game"),
    ]:
        with pytest.raises(error, match=message):
            evaluate(**options)
    for question in (
        ["query", "out", "FROM evaluations"],
        ["stats", "out", "--columns=ignored_cost"],
    ):
        assert "out has no evaluations. Make them with" in run(*question).stderr


@pytest.mark.parametrize("format_version", [1, 2, 3])
def test_an_older_report_is_upgraded_first(evaluate, format_version):
    unpack_release(format_version)
    with pytest.raises(ReportError, match=r"earlier sgfscan.*Run the same scan again"):
        evaluate("parquet", at="final")
    scan("in", out="parquet")
    evaluate("parquet", at="final", where="source = 'in/1.sgf'")
    assert "in/1.sgf" in list(sgfscan.read_table("parquet", "evaluations")["source"])


def test_a_warning_is_no_error(evaluate):
    scan_text("(;SZ[9]RU[Japanese]KM[6.5];B[ee])", out="out")
    # A network from before KataGo knew Japanese rules.
    [old] = find_network().parent.glob("g103-*.txt.gz")
    summary = evaluate(model=old)
    assert summary["evaluated"] == 1 and summary["notes"][-1].startswith("KataGo warns: Rules")


def test_a_damaged_part_is_named(evaluate):
    scan_text(simple_game(1), out="out")
    assert run("evaluate", "out", "--model", find_network(), "--at", "final").exit_code == 0
    [part] = Path("out/_evaluations").iterdir()
    part.write_bytes(part.read_bytes()[:-9])
    with pytest.raises(ReportError, match=f"{part.name} is damaged. Delete it"):
        saved()
    part.unlink()
    assert evaluate(at="final")["evaluated"] == 1
