"""Stored boards in bulk, beside a plain compiled flood fill. Usage: boards.py RECORDS [BOARDS]"""

import itertools
import os
import shutil
import sys
import tempfile
import time
import tracemalloc
from functools import partial

import numba
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

import sgfscan
from tests.benchmarks.measure import fresh_scan, target


@numba.njit
def flood_fill(boards):
    counts = np.zeros(boards.shape, np.int16)
    seen, stack = np.zeros((19, 19), np.int64), np.zeros((361, 2), np.int64)
    mark = 0
    for number, board in enumerate(boards):
        first_mark = mark + 1
        for row in range(19):
            for column in range(19):
                if not board[row, column] or seen[row, column] >= first_mark:
                    continue
                mark, size, done, liberties = mark + 1, 1, 0, 0
                stack[0, 0], stack[0, 1], seen[row, column] = row, column, mark
                while done < size:
                    y, x, done = stack[done, 0], stack[done, 1], done + 1
                    for r, c in ((y - 1, x), (y + 1, x), (y, x - 1), (y, x + 1)):
                        if 0 <= r < 19 and 0 <= c < 19 and seen[r, c] != mark:
                            if not board[r, c]:
                                seen[r, c], liberties = mark, liberties + 1
                            elif board[r, c] == board[row, column]:
                                stack[size, 0], stack[size, 1], seen[r, c] = r, c, mark
                                size += 1
                for index in range(size):
                    counts[number, stack[index, 0], stack[index, 1]] = liberties
    return counts


def seconds(job):
    """The best of four, of which the first loads the kernels."""
    times = []
    for _ in range(4):
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return min(times)


def extra_megabytes(boards):
    tracemalloc.start()
    size = sgfscan.liberty_counts(boards).nbytes
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return (peak - size) / 1e6


def write_files(boards):
    rows, columns = np.divmod((boards.reshape(len(boards), -1) > 0).argmax(axis=1), 19)
    np.save("boards.npy", boards)
    np.savez("boards.npz", goBoard=boards, selectedRow=rows, selectedColumn=columns)
    lists = pa.array(boards.ravel())
    for _ in range(2):
        lists = pa.ListArray.from_arrays(np.arange(0, len(lists) + 1, 19, dtype="i4"), lists)
    table = pa.table({"goBoard": lists, "selectedRow": rows, "selectedColumn": columns})
    pq.write_table(table, "boards.parquet")
    np.save("few.npy", boards[:40])


def scan_anew(path, tables):
    shutil.rmtree("out")
    sgfscan.scan(path, out="out", tables=tables, jobs=1)


def main(records, count=100_000):
    cores = os.sched_getaffinity(0)
    positions = sgfscan.iter_positions(records, at=range(5, 400, 5))
    of_size = (p.go_board for p in positions if p.go_board.shape == (19, 19))
    boards = np.array(list(itertools.islice(of_size, int(count))))
    os.chdir(tempfile.mkdtemp())
    write_files(boards)
    assert (flood_fill(boards) == sgfscan.liberty_counts(boards)).all()

    os.sched_setaffinity(0, [min(cores)])
    plain = seconds(lambda: flood_fill(boards))
    print(f"{len(boards):,} boards; the flood fill takes {plain / len(boards) * 1e6:.1f} us each")
    target("liberty_counts", seconds(lambda: sgfscan.liberty_counts(boards, jobs=1)) / plain, 0.6)
    start_up = min(fresh_scan(["few.npy"], "out", "-j1").seconds for _ in range(2))
    print(f"Starting a scan's process takes {start_up / plain:.1f} flood fills more.")
    for name, tables, limit in [("parquet", "stones", 10), ("npz", "stones", 10), ("npy", "", 16)]:
        # `--tables stones` alone would check every stone. A selected one is always answered.
        taken = seconds(partial(scan_anew, f"boards.{name}", (tables and "games") or None))
        target(f"scan of .{name}, {tables or 'default tables'}", taken / plain, limit)

    os.sched_setaffinity(0, cores)
    many = np.tile(boards, (10, 1, 1))
    one, every = (seconds(lambda j=j: sgfscan.liberty_counts(many, jobs=j)) for j in (1, None))
    print(f"liberty_counts on {len(cores)} cores: {one / every:.1f} times as quick")
    print(f"MB beyond the result: {extra_megabytes(boards):.1f}, and {extra_megabytes(many):.1f}")


if __name__ == "__main__":
    main(os.path.abspath(sys.argv[1]), *sys.argv[2:])
