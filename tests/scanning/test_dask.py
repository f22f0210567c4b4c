import os
import shutil
import subprocess

import pytest
from distributed import Client

import sgfscan
from sgfscan import ScanError
from sgfscan.workers import cluster as dask_cluster
from tests.support import motifs
from tests.support.katago import STEADY, engines, find_network
from tests.support.scans import (
    all_rows,
    command,
    finished_shards,
    manifest,
    rows,
    run,
    scan,
    scan_text,
    simple_game,
    wait_until,
    write,
)
from tests.support.servers import free_port, running

LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")


@pytest.fixture
def scheduler():
    port = free_port()
    with running("dask", "scheduler", "--port", port, *LOOPBACK, port=port):
        yield f"tcp://127.0.0.1:{port}"


def worker(scheduler, **keywords):
    return running(
        "dask", "worker", scheduler, "--nthreads", 1, "--no-nanny", *LOOPBACK, **keywords
    )


@pytest.mark.system
def test_two_workers_and_one_killed_midway(scheduler, small_shards):
    for number in range(200):
        write(f"in/{number:03}.sgf", simple_game(number))
    write("in/many.sgf", "".join(map(simple_game, range(400))))
    scan("in", out="local", jobs=1)
    with worker(scheduler, cwd="/") as doomed, worker(scheduler, cwd="/"):
        with Client(scheduler) as client:
            client.wait_for_workers(2, timeout=90)
        process = subprocess.Popen(command("scan", "in", "-o", "out", "--scheduler", scheduler))
        wait_until(lambda: finished_shards("out") >= 10 or process.poll() is not None)
        doomed.kill()
        assert finished_shards("out") < manifest("local")["shards"]
        assert process.wait(timeout=120) == 0
    assert all_rows("out") == all_rows("local")


@pytest.mark.parametrize(
    ("sabotage", "message"),
    [
        ("import sys; sys.modules['sgfscan'] = None", "lacks sgfscan"),
        ("import sgfscan; sgfscan.__version__ = '0.0.1'", "has sgfscan 0.0.1"),
        (
            "from distributed import versions as v; real = v.get_package_info\n"
            "v.get_package_info = lambda p: real(p) | {'python': '3.99.0.final.0'}",
            "runs Python 3.99, and this is",
        ),
        ("import os; os.path.lexists = lambda path: False", "cannot see OUT"),
    ],
)
def test_an_unfit_worker_is_named(scheduler, sabotage, message):
    write("site/sitecustomize.py", sabotage)
    with worker(scheduler, env=os.environ | {"PYTHONPATH": os.path.abspath("site")}):
        result = run("scan", write("a.sgf", simple_game(0)), "-o", "out", "--scheduler", scheduler)
    assert result.exit_code == 1
    assert f" {message}" in result.stderr


def test_no_scheduler_and_no_workers(scheduler, monkeypatch):
    monkeypatch.setattr(dask_cluster, "WORKER_SECONDS", 1)
    with pytest.raises(ScanError, match="has had no workers"):
        scan(write("a.sgf", simple_game(0)), out="out", scheduler=scheduler)
    monkeypatch.setattr(dask_cluster, "CONNECT_SECONDS", 1)
    with pytest.raises(ScanError, match="cannot reach the Dask scheduler"):
        scan("a.sgf", out="out", scheduler=f"tcp://127.0.0.1:{free_port()}")


@pytest.mark.system
def test_puzzles_on_a_cluster(scheduler):
    scan_text("".join(map(motifs.game, motifs.DIAGRAMS)) * 3, out="out")
    local = rows(sgfscan.puzzles("out"))
    with worker(scheduler, cwd="/"):
        assert len(local) == 21 and rows(sgfscan.puzzles("out", scheduler=scheduler)) == local


@pytest.mark.system
def test_each_worker_runs_its_own_engine(scheduler):
    scan_text("".join(map(simple_game, range(40))), out="out")
    options = {"model": find_network(), "config": write("steady.cfg", STEADY), "visits": 1}
    shutil.copytree("out", "local")
    sgfscan.evaluate("local", **options)
    started = set()
    with worker(scheduler, cwd="/") as one, worker(scheduler, cwd="/") as other:
        with Client(scheduler) as client:
            client.wait_for_workers(2, timeout=90)

        def progress(done, total):
            if done % 40 == 0:
                started.update((w.pid, e.pid) for w in (one, other) for e in engines(w.pid))

        sgfscan.evaluate("out", scheduler=scheduler, progress=progress, **options)
        assert sorted(pid for pid, _ in started) == sorted([one.pid, other.pid])
        assert engines() == []
        with pytest.raises(ScanError, match="cannot find the program no-katago"):
            sgfscan.evaluate("out", find_network(), katago="no-katago", scheduler=scheduler)
    ours, local = (
        rows(sgfscan.read_table(o, "evaluations"), "black_lead") for o in ("out", "local")
    )
    assert len(ours) == 480 and ours == pytest.approx(local, abs=0.01)
