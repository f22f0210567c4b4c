"""`check`: one game beside importing pandas, many boards beside a flood fill, and its memory.

python -m tests.benchmarks.check RECORDS
"""

import contextlib
import io
import itertools
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pandas as pd

import sgfscan
from sgfscan.cli import main as cli
from tests.benchmarks.boards import flood_fill, seconds, write_files
from tests.benchmarks.measure import SGFSCAN, run, sgf_files, target


def one_game(path):
    cold = os.environ | {"NUMBA_CACHE_DIR": tempfile.mkdtemp()}
    pandas = min(run(sys.executable, "-c", "import pandas").seconds for _ in range(5))
    for flags in ([], ["-o", "one.csv"], ["--at", "all", "-o", "one.parquet"]):
        taken = min(run(*SGFSCAN, "check", path, "-q", *flags, env=cold).seconds for _ in range(3))
        target(f"One game {' '.join(flags)}, x import pandas", taken / pandas, 5)


def on_one_core(boards):
    def check(*arguments):
        with contextlib.redirect_stderr(io.StringIO()), contextlib.suppress(SystemExit):
            cli(["check", *arguments, "--no-board", "-j1"])

    selected = np.load("boards.npz")
    columns = {"row": selected["selectedRow"], "column": selected["selectedColumn"]}
    requests = pd.DataFrame({"source": "boards.npy", "game": range(len(boards)), **columns})
    requests.to_csv("requests.csv", index=False)
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, [min(cores)])
    plain = seconds(lambda: flood_fill(boards))
    print(f"{len(boards):,} boards; the flood fill takes {plain:.2f} s")
    for given in ("boards.npz", "boards.parquet", "boards.npy --requests requests.csv"):
        for out in ("out.parquet", "out.csv"):
            taken = seconds(lambda: check(*given.split(), "-o", out))  # noqa: B023
            target(f"{given} to {out}", taken / plain, 12)
    os.sched_setaffinity(0, cores)


def whole_process(title, *arguments):
    done = run(*SGFSCAN, "check", "-q", *arguments, stderr=subprocess.DEVNULL)
    cores, size = done.cpu_seconds / done.seconds, os.path.getsize(arguments[-1]) / 1e6
    print(f"{title}: {done.seconds:.1f} s on {cores:.1f} cores", end=", ")
    print(f"peak {done.megabytes:.0f} MB, file {size:.0f} MB")


def write_boards(records):
    positions = sgfscan.iter_positions(records, at=range(5, 400, 5))
    of_size = (p.go_board for p in positions if p.go_board.shape == (19, 19))
    write_files(np.array(list(itertools.islice(of_size, 100_000))))
    selected = {name: np.concatenate([array] * 10) for name, array in np.load("boards.npz").items()}
    np.savez("million.npz", **selected)


def main(records):
    files = sgf_files(records)
    # In a process of its own, since a child's peak memory counts its parent's.
    with ProcessPoolExecutor(1) as pool:
        pool.submit(write_boards, records).result()
    one_game(files[0])
    whole_process("100,000 boards", "boards.npz", "-o", "out.csv")
    for out in ("out.csv", "out.parquet"):
        whole_process(f"A million boards to {out}", "million.npz", "-o", out)
        for count in (2000, len(files)):
            with open("files.txt", "w") as listed:
                listed.writelines(f"{file}\n" for file in files[:count])
            whole_process(f"{count:,} games to {out}", "--files-from", "files.txt", "-o", out)
    on_one_core(np.load("boards.npy"))


if __name__ == "__main__":
    given = os.path.abspath(sys.argv[1])
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        main(given)
