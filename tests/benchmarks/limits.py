"""What hostile sizes and shapes cost: each limit's refusal, and whether cutting stays linear.

python -m tests.benchmarks.limits [part of a case's name | requests | growth]
"""

import gzip
import os
import sys
import tarfile
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from tests.benchmarks.measure import fresh_scan, target

MIB = 1 << 20
MOST_MEGABYTES, MOST_SECONDS = 1000, 60
CHINESE = "黑方选手在这里下了一步好棋，白方无法应对。".encode("gbk")
# The start, the part to repeat, how often, the end, and the scan's options.
GAMES = {
    "1.9 million annotations": (b"(;", b";C[a]TR[aa]", 950_000, b")", "--annotations", "all"),
    "the most annotations that are read": (
        b"(;", b";C[a]XX[aa]", 500_000, b")", "--annotations", "C",
    ),
    "14 MiB of annotations in one value, as CSV": (
        b"(;C[", b'"\x01' * MIB, 7, b"])", "--annotations", "all", "--format", "csv",
    ),
    "1 GB comment in a gz": (b"(;C[", b"x" * MIB, 1024, b"])"),
    "1 GB with no game": (b"", b"x" * MIB, 1024, b""),
    "3 million nodes": (b"(", b";B[]" * 1000, 3000, b")"),
    "3 million moves": (b"(", b";B[aa]" * 1000, 3000, b")"),
    "3 million variations": (b"(;", b"(;)" * 1000, 3000, b")"),
    "3 million variations, cut short": (b"(;", b"(;)" * 1000, 3000, b""),
    "5 million properties": (b"(;", b"A[]" * 1000, 5000, b")"),
    "1.9 million properties": (b"(;", b"A[]" * 1000, 1900, b")"),
    "8 million escapes": (b"(;C[", b"\\]" * 1000, 8000, b"])"),
    "1.9 million escapes": (b"(;C[", b"\\x" * 1000, 1900, b"])"),
    "1.9 million bare brackets": (b"(;C[", b"a] " * 1000, 1900, b"])"),
    "100,000 levels of nesting": (b"(;", b"(;B[]" * 100_000, 1, b")" * 100_001, "--variations"),
    "62,749 nodes, with variations": (
        b"(;AB[aa:cs]", b"(;B[dd];W[de];B[ee];W[ff])", 15_687, b")", "--variations",
    ),
    "40,000 repeats of DT and PB": (
        b"(;", b"".join(b"DT[x]PB[%d]" % n for n in range(40_000)), 1, b")",
    ),
    "16 MB of undeclared GBK": (b"(;C[", CHINESE * 1000, 16_000 // len(CHINESE), b"])"),
    "752 KB, with --tables boards": (
        b"(;SZ[52]", b";B[]" * 1000, 188, b")", "--tables", "boards",
    ),
    "the most boards that are read": (
        b"(;SZ[52]AB[aa:Za]", b";B[]" * 1000, 99, b")", "--tables", "boards",
    ),
    "2 KB, with --stone all": (b"(;SZ[19]AB[aa:sr]", b";W[]", 500, b")", "--stone", "all"),
    "2 KB on 52x52, with --stone all": (b"(;SZ[52]AB[aa:ZY]", b";W[]", 500, b")", "--stone", "all"),
}  # fmt: skip
UNITS = [
    b"(", b")", b"[", b"]", b"\\", b"(;", b";B[aa]", b"C[[]", b"C[B[]", b"C[a]b]", b"(;GM[1]", b" ",
    b"(;GM[1]C[x\n", b"(;B[aa])", b"(;B[aa])x", b");B[aa]", b")(;B[aa]", b"C[(;GM[1]",
    b"\x95\\", b"\x95[",
    b";A[", b"\n(;GM[1];B[aa](;W[bb]", b"B[aa", b"AB[aa]", b"A", b";",
    b"\n(;AB[aa];B[bb]", b"\n(;PB[x];B[bb]", b"C[[a] W[bb] x",
    b"DT[x]", b"\\]", b"\x95]", b"(;B[aa]", b"\n(;GM[1]C[x]", b"(;C[(;GM[1]FF[4])", b"( ", b"; ",
    b"(;B[aa]);W[bb]", b"(;SZ[9]C[[];B[aa])x]\n", b"(;SZ[9])\n(;B[aa])", b"\\n", b"a", b"a ",
]  # fmt: skip


def write_game(folder, name):
    start, part, times, end, *options = GAMES[name]
    with gzip.open(folder / "a.sgf.gz", "wb", compresslevel=1) as file:
        file.writelines([start, *[part] * times, end])
    return [folder / "a.sgf.gz"], options


def write_huge_board(folder, _):
    import numpy as np
    import pyarrow as pa
    import pyarrow.parquet as pq

    side = 12_000
    rows = pa.ListArray.from_arrays(np.arange(side + 1) * side, np.zeros(side * side, np.int8))
    table = pa.table({"go_board": pa.ListArray.from_arrays([0, side], rows)})
    pq.write_table(table, folder / "a.parquet")
    return [folder / "a.parquet"], []


def write_long_name(folder, _):
    header = tarfile.TarInfo("././@LongLink")
    header.type, header.size = tarfile.GNUTYPE_LONGNAME, 512 * MIB
    with gzip.open(folder / "a.tar.gz", "wb", compresslevel=1) as file:
        file.writelines([header.tobuf(tarfile.GNU_FORMAT), *[b"x" * MIB] * 512])
        file.writelines([tarfile.TarInfo("a.sgf").tobuf(tarfile.GNU_FORMAT), bytes(1024)])
    return [folder / "a.tar.gz"], []


def write_link_loop(folder, _):
    (folder / "a.sgf").write_bytes(b"(;B[aa])")
    for name in ("one", "two"):
        os.symlink(".", folder / name)
    return [folder / "**" / "*.sgf"], []


WRITERS = dict.fromkeys(GAMES, write_game) | {
    "Parquet file with one huge board": write_huge_board,
    "tar member with a 512 MiB name": write_long_name,
    "glob over two links to their folder": write_link_loop,
}


def outcome(out):
    import sgfscan

    sources = sgfscan.read_table(out, "games")["source"]
    codes = sorted(set(sgfscan.read_table(out, "problems")["code"]))
    return sources.str.endswith("good.sgf").sum(), codes


def refusals(scratch, apart, wanted):
    good, out = scratch / "good.sgf", scratch / "out"
    good.write_bytes(b"(;B[aa])")
    fresh_scan([good], out)
    fresh_scan([good], out, "--stone", "all", "--tables", "boards")
    for name, write in WRITERS.items():
        if wanted not in name:
            continue
        with tempfile.TemporaryDirectory() as folder:
            inputs, options = apart.submit(write, Path(folder), name).result()
            done = fresh_scan([*inputs, good], out, *options)
        kept, codes = apart.submit(outcome, out).result()
        print(f"{name}: {', '.join(codes) or 'read'}{'' if kept else '; COST ANOTHER RECORD'}")
        target("    seconds", done.seconds, MOST_SECONDS)
        target("    MB", done.megabytes, MOST_MEGABYTES)


def requests_in_one_collection(scratch, games=200_000):
    collection, requests = scratch / "many.sgf", scratch / "requests.csv"
    collection.write_bytes(b"(;SZ[9];B[aa];W[bb])\n" * games)
    rows = (f"{collection},{game},1,0,0\n" for game in range(games))
    requests.write_text("source,game,move_number,row,column\n" + "".join(rows))
    without = fresh_scan([collection], scratch / "out", "-j", 1)
    asked = fresh_scan([collection], scratch / "out", "-j", 1, "--requests", requests)
    target(f"a request for each of {games:,} games / none", asked.seconds / without.seconds, 2)


def growth():
    from tests.support.reading import read

    def seconds(text):
        start = time.process_time()
        read(text)
        return time.process_time() - start

    ratios = {
        start + unit: seconds(start + unit * 16_000) / max(seconds(start + unit * 4_000), 0.005)
        for unit in UNITS
        for start in (b"", b"(;GM[1]", b"(;GM[1]C[")
    }
    worst = max(ratios, key=ratios.get)
    target(f"time for 4x the text, worst of {len(ratios)}: {worst}", ratios[worst], 8)


if __name__ == "__main__":
    wanted = " ".join(sys.argv[1:])
    # Big things are made in another process, since a child's peak memory starts from its parent's.
    with tempfile.TemporaryDirectory() as temporary, ProcessPoolExecutor(1) as apart:
        refusals(Path(temporary), apart, wanted)
        if wanted in "requests":
            requests_in_one_collection(Path(temporary))
    if wanted in "growth":
        growth()
