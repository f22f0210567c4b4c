"""A scan beside an earlier commit's, on one core. Usage: baseline.py FOLDER COMMIT [ROUNDS]"""

import compileall
import os
import shutil
import sys
import tempfile
from pathlib import Path

from tests.benchmarks.measure import fresh_scan, in_turn, run, sgf_files, target
from tests.support.shared import ROOT


def main(folder, commit, rounds, scratch):
    run("git", "archive", commit, "--prefix=old/", "-o", scratch / "old.tar", cwd=ROOT)
    shutil.unpack_archive(scratch / "old.tar", scratch)
    compileall.compile_dir(scratch / "old/sgfscan", quiet=2)
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
    files = sgf_files(folder)

    def ratio(what, path, from_cold):
        def scan(project):
            cache = scratch / f"cache-{project.name}"
            if from_cold:
                shutil.rmtree(cache, ignore_errors=True)
            env = os.environ | {"NUMBA_CACHE_DIR": str(cache)}
            # `python -m` takes the package from the current folder.
            return fresh_scan([path], scratch / "out", "-j", 1, cwd=project, env=env)

        jobs = {"then": lambda: scan(scratch / "old"), "now": lambda: scan(ROOT)}
        then, now = in_turn(jobs, rounds, files, by_cpu=True).values()
        print(f"{what}: {now.seconds:.2f} s of CPU time, against {then.seconds:.2f}")
        return now.seconds / then.seconds

    target("the first scan, which compiles", ratio("First scan", files[0], True), 1.5)
    ratio("One small file", files[0], False)
    target("the default scan", ratio(f"{len(files):,} files", folder, False), 1)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        rounds = int(sys.argv[3]) if len(sys.argv) > 3 else 3
        main(os.path.abspath(sys.argv[1]), sys.argv[2], rounds, Path(temporary))
