"""What hostile sizes and shapes cost: each limit's refusal, and whether cutting stays linear.

python -m tests.benchmarks.limits
"""

import gzip
import tempfile
import time
from pathlib import Path

from tests.benchmarks.measure import fresh_scan, target

MIB = 1 << 20
# The start, the part to repeat, how often, and the end.
FILES = {
    "1 GB comment in a gz": (b"(;C[", b"x" * MIB, 1024, b"])"),
    "1 GB with no game": (b"", b"x" * MIB, 1024, b""),
    "3 million nodes": (b"(", b";B[]" * 1000, 3000, b")"),
    "3 million moves": (b"(", b";B[aa]" * 1000, 3000, b")"),
    "3 million variations": (b"(;", b"(;)" * 1000, 3000, b")"),
    "100,000 levels of nesting": (b"(;", b"(;B[]" * 100_000, 1, b")" * 100_001),
    "62,749 nodes, with variations": (b"(;AB[aa:cs]", b"(;B[dd];W[de];B[ee];W[ff])", 15_687, b")"),
}
UNITS = [
    b"(", b")", b"[", b"]", b"\\", b"(;", b";B[aa]", b"C[[]", b"C[B[]", b"C[a]b]", b"(;GM[1]", b" ",
    b"(;GM[1]C[x\n", b"(;B[aa])", b"(;B[aa])x", b");B[aa]", b")(;B[aa]", b"C[(;GM[1]",
    b"\x95\\", b"\x95[",
    b";A[", b"\n(;GM[1];B[aa](;W[bb]", b"B[aa", b"AB[aa]", b"A", b";",
    b"\n(;AB[aa];B[bb]", b"\n(;PB[x];B[bb]", b"C[[a] W[bb] x",
]  # fmt: skip


def refusals(scratch):
    (scratch / "good.sgf").write_bytes(b"(;B[aa])")
    fresh_scan([scratch / "good.sgf"], scratch / "out")
    for name, (start, part, times, end) in FILES.items():
        with gzip.open(scratch / "a.sgf.gz", "wb", compresslevel=1) as file:
            file.writelines([start, *[part] * times, end])
        inputs = [scratch / "a.sgf.gz", scratch / "good.sgf"]
        done = fresh_scan(inputs, scratch / "out", "--variations")
        target(f"{name}: {done.seconds:.1f} s, and MB", done.megabytes, 700)


def growth():
    from tests.support.reading import read

    def seconds(text):
        start = time.perf_counter()
        read(text)
        return time.perf_counter() - start

    ratios = {
        start + unit: seconds(start + unit * 40_000) / max(seconds(start + unit * 10_000), 0.005)
        for unit in UNITS
        for start in (b"", b"(;GM[1]", b"(;GM[1]C[")
    }
    worst = max(ratios, key=ratios.get)
    target(f"time for 4x the text, worst of {len(ratios)}: {worst}", ratios[worst], 8)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        refusals(Path(temporary))
    growth()
