"""What the other formats cost beside SGF, and what a huge board costs in each that can hold one.

python -m tests.benchmarks.formats
"""

import json
import random
import re
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from tests.benchmarks.measure import fresh_scan, target
from tests.formats.test_formats import in_every_format
from tests.support.formats import read_file
from tests.support.scans import letters
from tests.support.shared import DATA


def write_huge_boards(scratch):
    # The first is the largest that is still decoded, so that the rest of its row group is read.
    for side in (4400, 10_000):
        offsets = np.arange(0, side * side + 1, side, dtype=np.int32)
        rows = pa.ListArray.from_arrays(offsets, np.zeros(side * side, np.int64))
        table = pa.table({"go_board": pa.ListArray.from_arrays([0, side], rows)})
        pq.write_table(table, scratch / f"{side}.parquet")
    np.save(scratch / "5000.npy", np.zeros((5000, 5000), np.int8))
    np.savez_compressed(scratch / "10000.npz", np.zeros((10_000, 10_000), np.int8))
    (scratch / "2300.json").write_text(json.dumps([[0] * 2300] * 2300))
    (scratch / "3000.csv").write_text((",".join("0" * 3000) + "\n") * 3000)


def huge_boards(scratch):
    # In a process of its own, since a scan would inherit this one's peak memory.
    with ProcessPoolExecutor(1) as pool:
        pool.submit(write_huge_boards, scratch).result()
    files = sorted(scratch.iterdir())
    (scratch / "good.sgf").write_bytes(b"(;B[aa])")
    fresh_scan([scratch / "good.sgf"], scratch / "out")
    for file in files:
        done = fresh_scan([file, scratch / "good.sgf"], scratch / "out")
        target(f"one huge board, {file.name}: {done.seconds:.1f} s, and MB", done.megabytes, 1000)


def speed():
    def seconds(content):
        start = time.process_time()
        assert len(read_file(content * 500)) == 500
        return time.process_time() - start

    points = [divmod(point, 19) for point in random.Random(0).sample(range(361), 200)]
    played = "".join(f";{'BW'[n % 2]}[{letters(*point)}]" for n, point in enumerate(points))
    contents = [*in_every_format(19, points, "Black"), f"1\t{played}"]
    sgf = seconds(f"(;GM[1]SZ[19]PB[Black]BR[2k]KM[6.5]RE[B+R]DT[2020-01-02]{played})\n")
    for content in contents:
        format = read_file(content)[0].info.format
        print(f"reading {format}: {seconds(content.strip() + chr(10)) / sgf:.1f} times SGF")


def tables(scratch):
    """Whole scans of the same games, as a collection and as the rows of tables."""
    games = [
        re.findall(r"[BW]\[[a-s]*\]", path.read_text()) for path in DATA.glob("gnugo/19x19*.sgf")
    ] * 400
    texts = [f"(;SZ[19];{';'.join(moves)})" for moves in games]
    frame = pd.DataFrame({"id": range(len(games)), "rank": "A", "sgf": texts})
    (scratch / "games.sgf").write_text("\n".join(texts))
    (scratch / "cells.csv").write_text("".join(f"g,{','.join(moves)}\n" for moves in games))
    frame.to_csv(scratch / "column.csv", index=False)
    frame.to_json(scratch / "column.jsonl", orient="records", lines=True)
    frame.to_parquet(scratch / "column.parquet")
    seconds = {
        name: fresh_scan([scratch / name], scratch / "out", "-j1").cpu_seconds
        for name in ("games.sgf", "column.csv", "column.jsonl", "column.parquet", "cells.csv")
    }
    collection = seconds.pop("games.sgf")
    for name, taken in seconds.items():
        target(f"{name} / the same games as a collection", taken / collection, 2)


if __name__ == "__main__":
    speed()
    with tempfile.TemporaryDirectory() as temporary:
        tables(Path(temporary))
    with tempfile.TemporaryDirectory() as temporary:
        huge_boards(Path(temporary))
