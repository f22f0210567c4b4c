"""What a rerun costs beside the first scan, on ten copies of a folder of Go records.

python -m tests.benchmarks.reruns FOLDER
"""

import shutil
import sys
import tempfile
from pathlib import Path

from tests.benchmarks.measure import SGFSCAN, fresh_scan, run, sgf_files

ROUNDS = 3


def main(folder, scratch):
    inputs, out = scratch / "in", scratch / "out"
    for number in range(10):
        shutil.copytree(folder, inputs / str(number))
    files = sgf_files(inputs)
    fresh_scan(files[:1], out)
    first = fresh_scan([inputs], out, "-j", 2)
    print(f"{len(files):,} files; first scan {first.seconds:.1f} s, {first.megabytes:.0f} MB")
    changes = {
        "nothing to do": lambda _: None,
        "one new file": lambda n: shutil.copy(files[n], inputs / f"new-{n}.sgf"),
        "one changed file": lambda n: shutil.copy(files[n], files[-1 - n]),
    }
    for name, change in changes.items():
        results = []
        for number in range(ROUNDS):
            change(number)
            results.append(run(*SGFSCAN, "scan", inputs, "-o", out, "--quiet"))
        best = min(results, key=lambda result: result.seconds)
        share = best.seconds / first.seconds
        print(
            f"{name:<18}{best.seconds:>6.2f} s{share:>7.1%} of the first{best.megabytes:>6.0f} MB"
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(sys.argv[1], Path(temporary))
