import os
import signal
import subprocess

import pytest
import s3fs

import sgfscan
from sgfscan.scanning import lock
from sgfscan.sources import web
from tests.support.archives import archive
from tests.support.inputs import found
from tests.support.scans import (
    all_rows,
    command,
    replayed,
    rows,
    run,
    run_process,
    scan,
    simple_game,
    wait_until,
    write,
)
from tests.support.servers import free_port, running

SHORT_LEASE = "from sgfscan.scanning import lock; lock.LEASE_SECONDS = 2"


@pytest.fixture
def s3(monkeypatch):
    """A bucket on a local server, with settings that leave the client no other address to try."""
    port = free_port()
    for name in [name for name in os.environ if name.startswith(("AWS_", "FSSPEC_"))]:
        monkeypatch.delenv(name)
    settings = {
        "AWS_ENDPOINT_URL": f"http://127.0.0.1:{port}",
        "AWS_ACCESS_KEY_ID": "dummy",
        "AWS_SECRET_ACCESS_KEY": "dummy",
        "AWS_DEFAULT_REGION": "eu-west-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        "NO_PROXY": "127.0.0.1",
        "no_proxy": "127.0.0.1",
    }
    for name, value in settings.items():
        monkeypatch.setenv(name, value)
    s3fs.S3FileSystem.clear_instance_cache()
    with running("moto.server", "-H", "127.0.0.1", "-p", port, port=port):
        fs = s3fs.S3FileSystem(use_listings_cache=False, client_kwargs={"region_name": "eu-west-1"})
        fs.mkdir("bucket")
        yield fs


def without_folder(tables):
    return {
        name: [row | {"source": row["source"].split("in/")[-1]} for row in table]
        for name, table in tables.items()
    }


@pytest.mark.parametrize("format", ["parquet", "csv"])
@pytest.mark.system
@pytest.mark.system
def test_s3_round_trip(s3, format, small_shards):
    for number in range(25):
        write(f"in/d/{number:02}.sgf", simple_game(number))
    write("in/p.zip", archive("zip", {f"{n}.sgf": simple_game(n) for n in range(25)}))
    s3.put("in", "bucket/in", recursive=True)
    arguments = "scan", "s3://bucket/in", "-o", "s3://bucket/out", "--format", format

    stopped = subprocess.Popen(command(*arguments, "-j", 1))
    wait_until(lambda: s3.glob("bucket/out/_sgfscan/staging/*-0.json"))
    stopped.kill()
    stopped.wait()
    assert run_process(*arguments, "-j", 2, prelude=SHORT_LEASE).returncode == 0
    scan("in", out="local", jobs=1)
    assert without_folder(all_rows("s3://bucket/out")) == without_folder(all_rows("local"))
    assert "up to date" in run(*arguments).stderr

    s3.rm("bucket/in/d/01.sgf")
    s3.pipe("bucket/in/d/02.sgf", b"(;B[aa])")
    assert "1 changed, 24 unchanged, 1 pruned" in run(*arguments, "--prune").stderr
    assert sgfscan.stats("s3://bucket/out")["moves"][0] == 48 * 12 + 1
    assert len(scan("s3://bucket/in/d/1*.sgf")["games"]) == 10
    assert "did not write" in run("scan", "in", "-o", "s3://bucket/in").stderr
    assert "does not exist" in run("scan", "s3://bucket/none", "-o", "out").stderr
    assert "bucket does not exist" in run("scan", "in", "-o", "s3://mistyped/out").stderr


@pytest.mark.parametrize("first_is", ["running", "killed", "asleep"])
@pytest.mark.system
def test_of_two_scans_into_one_bucket_only_one_counts(s3, first_is, monkeypatch):
    monkeypatch.setattr(lock, "LEASE_SECONDS", 2)
    out, light = "s3://bucket/out", ("--tables", "games", "-j", 1)
    scan(write("old.sgf", simple_game(0)), out=out, tables="games")
    write("a.sgf", "".join(map(simple_game, range(6))))
    write("b.sgf", "".join(map(simple_game, range(10, 17))))
    # The first scan has built its shards, and waits for a file before it publishes.
    pause = f"""{SHORT_LEASE}
import os, time; from sgfscan.scanning import update; publish = update.publish
def paused(*arguments):
    open("waiting", "w").close()
    while not os.path.exists("go"): time.sleep(0.05)
    return publish(*arguments)
update.publish = paused"""
    first = subprocess.Popen(
        command("scan", "a.sgf", "-o", out, *light, prelude=pause), stderr=subprocess.PIPE
    )
    wait_until(lambda: os.path.exists("waiting"))
    if first_is != "running":
        first.send_signal(signal.SIGKILL if first_is == "killed" else signal.SIGSTOP)
    second = run("scan", "b.sgf", "-o", out, *light)
    write("go", "")
    first.send_signal(signal.SIGCONT)
    said = first.communicate()[1].decode() + second.stderr
    statuses = {"running": (0, 1), "killed": (-signal.SIGKILL, 0), "asleep": (1, 0)}[first_is]
    assert (first.returncode, second.exit_code) == statuses
    assert ("another scan is running" in said) == (first_is != "killed")
    # The scan that takes over also goes on with the other's input.
    assert len(replayed(out)) == len(all_rows(out)["games"]) == (7 if first_is == "running" else 14)


def test_a_bucket_is_listed_like_a_folder(s3):
    game = simple_game(0).encode()
    packed = archive("7z", {"a.sgf": game})
    contents = {
        "a.txt": game, "README": b"Games.", "p.zip": archive("zip", {"a.sgf": game}),
        "p.zip!a.sgf": game, "q.7z.001": packed[:150], "q.7z.002": packed[150:],
        "out/manifest.json": b'{"tool": "sgfscan"}', "out/hits.sgf": game,
    }  # fmt: skip
    s3.pipe({f"bucket/in/{name}": content for name, content in contents.items()})
    names = ["a.txt", "p.zip!a.sgf", r"p.zip\x21a.sgf", "q.7z.001!a.sgf"]
    expected = [f"s3://bucket/in/{name}" for name in names]
    assert found("s3://bucket/in") == (expected, [])
    assert found(expected[3]) == (expected[3:], [])


def test_a_web_address_as_input(monkeypatch):
    monkeypatch.setattr(web, "RETRY", web.RETRY.new(backoff_factor=0))
    write("site/p.7z", archive("7z", {"a.sgf": simple_game(0).encode()}))
    port = free_port()
    url = f"http://127.0.0.1:{port}/p.7z"
    with running("http.server", "--bind", "127.0.0.1", "--directory", "site", port, port=port):
        for _ in range(2):
            assert rows(scan(url, out="out")["games"], "source") == [f"{url}!a.sgf"]
        assert "does not exist" in run("scan", f"{url}x", "-o", "out").stderr
        assert "move 12" in run("show", f"{url}!a.sgf").stdout
    assert "cannot reach" in run("scan", url, "-o", "out").stderr
    assert len(scan(write("b.sgf", simple_game(1)), out="out", prune=True)["games"]) == 2
