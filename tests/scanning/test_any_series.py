"""Whatever happens to a report's inputs and scans, a reader gets the old report or the new."""

import errno
import os
import random
import shutil
from contextlib import suppress
from pathlib import Path

import pytest

from sgfscan import ScanError
from sgfscan.reports.manifest import read_manifest
from sgfscan.reports.store import Store
from tests.support.archives import archive
from tests.support.scans import all_rows, failing_from, replayed, scan, simple_game, write


class Killed(BaseException):
    """With `failing_from`, nothing more reaches the disk, as after SIGKILL."""


def change_a_file(rng):
    name, other = (f"in/{rng.randrange(6)}" for _ in range(2))
    games = [simple_game(rng.randrange(30), 6) for _ in range(rng.choice([1, 2, 14]))]
    match rng.choice(["write", "write", "append", "pack", "remove", "rename", "spoil"]):
        case "write":
            write(f"{name}.sgf", "".join(games))
        case "append":
            with open(f"{name}.sgf", "a") as file:
                file.write(games[0])
        case "pack":
            write(f"{name}.zip", archive("zip", {f"{n}.sgf": g for n, g in enumerate(games)}))
        case "remove":
            Path(name + rng.choice([".sgf", ".zip"])).unlink(missing_ok=True)
        case "rename":
            with suppress(FileNotFoundError):
                os.replace(f"{name}.sgf", f"{other}.sgf")
        case "spoil":
            write(f"{name}.sgf", "<html>404</html>")


def with_other_options(rng, options):
    """The next scan's options, and whether it needs `--overwrite`."""
    match rng.choice(["same"] * 4 + ["table", "stones", "at", "format"]):
        case "table":
            return options | {
                "tables": [*options["tables"], rng.choice(["ataris", "groups"])]
            }, False
        case "stones":
            return options | {"stone": "all"}, False
        case "at":
            return options | {"at": rng.choice(["all", "final"])}, True
        case "format":
            return options | {"format": rng.choice(["parquet", "csv"])}, True
    return options, False


def attempt(out, **options):
    with suppress(ScanError, Killed):
        scan("in", out=out, jobs=1, **options)


@pytest.mark.parametrize("seed", range(int(os.environ.get("SERIES", 4))))
def test_any_series_and_one_clean_scan_give_what_a_fresh_scan_does(seed, small_shards):
    rng, options = random.Random(seed), {"tables": ["games"], "format": "parquet", "at": "all"}
    write("in/always.sgf", simple_game(99))
    scan("in", out="out", **options)
    for _ in range(8):
        for _ in range(rng.randrange(4)):
            change_a_file(rng)
        wanted, overwrite = with_other_options(rng, options)
        flags = {"overwrite": overwrite, "prune": rng.random() < 0.5}
        old = all_rows("out", sort=True)
        shutil.rmtree("undisturbed", ignore_errors=True)
        shutil.copytree("out", "undisturbed")
        attempt("undisturbed", **wanted, **flags)
        new = all_rows("undisturbed", sort=True)

        fault = rng.choice([Killed(), OSError(errno.ENOSPC, "No space left on device")])
        with failing_from(rng.choice([rng.randrange(25), rng.randrange(70)]), fault):
            attempt("out", **wanted, **flags)
        now = all_rows("out", sort=True)
        assert now in (old, new)
        assert replayed("out") == {(game["source"], game["game"]) for game in now["games"]}
        stored = read_manifest(Store("out")).options
        options = {name: stored[name] for name in ("tables", "format", "at")}
        options |= {"stone": "all"} if stored["stones"] else {}

    scan("in", out="out", prune=True, jobs=1, **options)
    scan("in", out="fresh", jobs=1, **options)
    assert all_rows("out", sort=True) == all_rows("fresh", sort=True)
    assert replayed("out") == replayed("fresh")
    assert os.listdir("out/_sgfscan/staging") == []
    assert sorted(os.listdir("out")) == sorted(os.listdir("fresh"))
