"""However a scan stops, the same command finishes it with the same rows."""

import errno
import itertools
import os
import random
import shutil
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas as pd
import psutil
import pytest

import sgfscan
from sgfscan.scanning import jobs
from sgfscan.tables import batches
from tests.support.archives import archive
from tests.support.scans import (
    all_rows,
    command,
    failing_from,
    finished_shards,
    manifest,
    rows,
    run,
    run_process,
    scan,
    simple_game,
    wait_until,
    write,
)

pytestmark = [
    pytest.mark.usefixtures("small_shards"),
    pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals"),
]
SCAN = ("scan", "in", "-o", "out", "-j", 2)


@pytest.fixture
def undisturbed(monkeypatch):
    for number in range(200):
        write(f"in/{number:03}.sgf", simple_game(number))
    write("in/200.sgfs", "".join(map(simple_game, range(200))))
    write("in/300.7z", archive("7z", {f"{n}.sgf": simple_game(n).encode() for n in range(200)}))
    with monkeypatch.context() as patch:
        patch.setattr(jobs, "SHARD_SIZE", 1 << 20)
        scan("in", out="undisturbed", jobs=1)
    return all_rows("undisturbed")


@pytest.fixture
def start():
    started = []

    def start_scan(*arguments):
        done = finished_shards("out")
        process = subprocess.Popen(
            command(*arguments), stderr=subprocess.PIPE, text=True, start_new_session=True
        )
        started.append(process)
        wait_until(lambda: finished_shards("out") > done or process.poll() is not None)
        return process

    yield start_scan
    for process in started:
        process.kill()
        process.wait()
        process.stderr.close()


def workers_of(process):
    return [
        child
        for child in psutil.Process(process.pid).children()
        if "LokyProcess" in " ".join(child.cmdline())
    ]


def assert_all_end(workers):
    def has_ended(worker):
        try:
            return worker.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    wait_until(lambda: all(map(has_ended, workers)), seconds=20)


@pytest.mark.system
def test_sigkill_at_twenty_random_moments(undisturbed, start):
    rng, kills = random.Random(0), 0
    while kills < 20:
        format = ["parquet", "csv"][kills // 10]
        process = start("scan", "in", "-o", "out", "--format", format, "-j", 1 + (kills % 4 == 0))
        time.sleep(rng.uniform(0, 0.15))
        process.kill()
        kills += process.wait() == -signal.SIGKILL
        if kills % 10 == 0 or manifest("out")["finished"]:
            assert run("scan", "in", "-o", "out", "--format", format, "-j", 1).exit_code == 0
            assert all_rows("out") == undisturbed
            shutil.rmtree("out")


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
@pytest.mark.system
def test_a_signal_leaves_no_workers_and_an_unfinished_report(stop, undisturbed, start):
    process = start(*SCAN)
    wait_until(lambda: manifest("out")["shards"])
    workers = workers_of(process)
    (os.killpg if stop == signal.SIGINT else os.kill)(process.pid, stop)
    said = process.communicate(timeout=30)[1]
    assert len(workers) == 2
    assert_all_end(workers)
    if stop != signal.SIGKILL:
        assert (process.returncode, said) == (
            128 + stop,
            "Stopped. Finished shards are kept; run the same command to go on.\n",
        )

    with pytest.raises(sgfscan.ReportError, match="unfinished"):
        sgfscan.read_table("out", "games")
    assert "unfinished" in run("stats", "out").stderr
    so_far = rows(sgfscan.read_table("out", "games", allow_unfinished=True))
    assert so_far == undisturbed["games"][: len(so_far)] != []
    assert sgfscan.stats("out", allow_unfinished=True)["games"][0] == len(so_far)
    scan("in", out="out", jobs=1)
    assert all_rows("out") == undisturbed


@pytest.mark.parametrize("flag", ["--overwrite", "--prune"])
@pytest.mark.system
def test_a_finished_report_answers_during_a_rerun_and_after_its_kill(flag, undisturbed, start):
    scan(write("first.sgf", simple_game(1)), out="out")
    before = all_rows("out")
    process = start(*SCAN, flag)
    process.send_signal(signal.SIGSTOP)
    assert (all_rows("out"), len(pd.read_parquet("out/games"))) == (before, 1)
    process.kill()
    process.wait()
    assert (all_rows("out"), manifest("out")["finished"]) == (before, True)
    assert run(*SCAN[:-1], 1, flag).exit_code == 0
    assert all_rows("out")["games"][-600:] == undisturbed["games"]


def test_a_stopped_scan_goes_on_within_each_archive(monkeypatch):
    """The second archive's shards were staged, but could not be committed before the first's."""
    for name in "ab":
        write(
            f"in/{name}.7z", archive("7z", {f"{n}.sgf": simple_game(n).encode() for n in range(40)})
        )
    read, sources = batches.read_piece, []

    def failing_in_a(piece, *arguments):
        if piece.source == "in/a.7z!25.sgf":
            wait_until(lambda: len(list(Path("out/_sgfscan/staging").glob("*-3.json"))) == 1)
            raise MemoryError
        return read(piece, *arguments)

    monkeypatch.setattr(jobs, "_MOST_SHARES", 1)
    monkeypatch.setattr(batches, "read_piece", failing_in_a)
    with ThreadPoolExecutor(2) as threads, pytest.raises(sgfscan.ScanError, match="out of memory"):
        scan("in", out="out", executor=threads, jobs=2)
    monkeypatch.setattr(
        batches, "read_piece", lambda p, *a: sources.append(p.source) or read(p, *a)
    )
    scan("in", out="out", jobs=1)
    assert sources == [f"in/a.7z!{n}.sgf" for n in range(20, 40)]
    scan("in", out="whole", jobs=1)
    assert all_rows("out") == all_rows("whole")


@pytest.mark.system
def test_a_second_scan_is_refused_while_the_first_lives(undisturbed, start):
    process = start(*SCAN)
    process.send_signal(signal.SIGSTOP)
    second = run(*SCAN, "--overwrite")
    process.send_signal(signal.SIGCONT)
    assert (second.exit_code, "another scan is running" in second.stderr) == (1, True)
    assert process.wait() == 0
    assert all_rows("out") == undisturbed


@pytest.mark.system
def test_a_killed_worker_is_replaced(undisturbed, start):
    process = start(*SCAN)
    workers_of(process)[0].kill()
    assert "Traceback" not in process.communicate()[1]
    assert process.returncode == 0
    assert all_rows("out") == undisturbed


@pytest.mark.system
def test_a_record_that_keeps_killing_workers_becomes_a_problem():
    write(
        "site/sitecustomize.py",
        "import os\nfrom sgfmill import sgf_grammar as g\nparse = g.parse_sgf_game\n"
        "g.parse_sgf_game = lambda text: os._exit(9) if b'GN[33]' in text else parse(text)\n",
    )
    write("in/many.sgf", "".join(map(simple_game, range(80))))
    done = run_process(*SCAN, env=os.environ | {"PYTHONPATH": os.path.abspath("site")})
    assert done.returncode == 0
    found = all_rows("out")
    assert [(row["game"], row["code"]) for row in found["problems"]] == [(33, "unreadable")]
    assert [row["game"] for row in found["games"]] == [n for n in range(80) if n != 33]


@pytest.mark.parametrize("format", ["parquet", "csv"])
@pytest.mark.system
def test_a_write_that_the_system_refuses(format, undisturbed):
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))"
    done = run_process(*SCAN, "--format", format, prelude=limit)
    assert done.returncode == 1
    assert "File too large" in done.stderr
    assert "Traceback" not in done.stderr
    scan("in", out="out", format=format, jobs=1)
    assert all_rows("out") == undisturbed


@pytest.mark.parametrize("options", [{}, {"format": "csv"}, {"overwrite": True}], ids=str)
def test_a_full_disk_at_every_step_of_an_update(options):
    options = options | {"tables": "ataris", "jobs": 1, "prune": True}
    for number in range(3):
        write(f"in/{number}.sgf", simple_game(number))
    write("in/many.sgf", "".join(map(simple_game, range(30))))
    scan("in", out="before", **options)
    os.remove("in/0.sgf")
    write("in/1.sgf", simple_game(9))
    write("in/many.sgf", "".join(map(simple_game, range(1, 29))))
    scan("in", out="fresh", **options)
    whole_reports = all_rows("before", sort=True), all_rows("fresh", sort=True)

    for failing_step in itertools.count():
        shutil.rmtree("out", ignore_errors=True)
        shutil.copytree("before", "out")
        try:
            with failing_from(failing_step, OSError(errno.ENOSPC, "No space left on device")):
                scan("in", out="out", **options)
            break
        except sgfscan.ScanError as error:
            assert "No space left on device" in str(error)
        assert all_rows("out", sort=True) in whole_reports
        parts = list(Path("out/games").glob("*.parquet"))
        assert not parts or not pd.read_parquet(parts).duplicated(["source", "game"]).any()
        scan("in", out="out", **options)
        assert all_rows("out", sort=True) == whole_reports[1]
    assert failing_step > 20


@pytest.mark.system
def test_another_input_does_not_make_a_stopped_scan_look_whole(undisturbed, start):
    process = start(*SCAN)
    process.kill()
    process.wait()
    os.rename("in", "away")
    write("day2/a.sgf", simple_game(1))
    assert "an earlier scan stopped in in," in run("scan", "day2", "-o", "out").stderr
    assert not manifest("out")["finished"]
    os.rename("away", "in")
    assert len(scan("day2", out="out", jobs=1)["games"]) == len(undisturbed["games"]) + 1
