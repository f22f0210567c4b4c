"""sgfscan beside its rivals on a folder of Go records, on one core.

python -m tests.benchmarks.speed FOLDER [ROUNDS]
"""

import os
import shutil
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import sgfscan
from tests.benchmarks.measure import SGFSCAN, fresh_scan, in_turn, run, sgf_files, target

HERE = Path(__file__).parent
# The rivals that replay would take most of an hour on all the games.
SAMPLE_GAMES = 300
REQUEST = '{"goBoard": [[1]], "selectedRow": 0, "selectedColumn": 0}'


def main(folder, rounds, scratch):
    files = sgf_files(folder)
    out, light, csv = (scratch / name for name in ("out", "light", "csv"))
    cold = os.environ | {"NUMBA_CACHE_DIR": str(scratch / "cache")}
    first_scan = fresh_scan([HERE.parents[1] / "data"], out, env=cold)
    fresh_scan([folder], out)
    # In another process, since a child's peak memory starts from its parent's.
    with ProcessPoolExecutor(1) as apart:
        games, sample, in_atari = apart.submit(sample_and_count, out).result()

    def rival(name, paths):
        return run(sys.executable, HERE / "rivals.py", name, input="\n".join(map(str, paths)))

    def scan(report, *options):
        return lambda: fresh_scan([folder], report, "-j", 1, *options)

    jobs = {
        "sgfscan, default tables": scan(out),
        "sgfmill, parse only": lambda: rival("parse", files),
        "sgfscan, games,positions,ataris": scan(light, "--tables", "games,positions,ataris"),
        "sgfscan, CSV": scan(csv, "--format", "csv"),
        "sgfscan stats": lambda: run(*SGFSCAN, "stats", out),
        "sgfscan, rerun with nothing to do": lambda: run(*SGFSCAN, "scan", folder, "-o", out, "-q"),
    }
    sampled = {
        "sgfmill, parse and replay": lambda: rival("replay", sample),
        "sgfmill and a plain flood fill": lambda: rival("flood", sample),
    }
    if shutil.which("npm"):
        run("npm", "install", "--silent", "--prefix", scratch, "@sabaki/sgf", "@sabaki/go-board")
        modules = os.environ | {"NODE_PATH": str(scratch / "node_modules")}
        sampled["@sabaki/sgf and @sabaki/go-board"] = lambda: run(
            "node", HERE / "sabaki.js", input="\n".join(sample), env=modules
        )
    else:
        print("npm is not installed, so Sabaki is left out.")

    results = in_turn(jobs | sampled, rounds, files, by_cpu=True)
    default, parse, few, *_ = (results[name] for name in jobs)
    print(f"{games:,} games; medians of {rounds}")
    print(f"{'':<36}{'s':>8}{'ms a game':>11}{'x parse':>9}{'MB':>6}")
    for name, result in results.items():
        each = result.seconds / (len(sample) if name in sampled else games)
        ratio = each * games / parse.seconds
        figures = f"{result.seconds:>8.2f}{1000 * each:>11.2f}{ratio:>9.2f}"
        print(f"{name:<36}{figures}{result.megabytes:>6.0f}")
    for name in list(sampled)[1:]:
        if int(results[name].output) != in_atari:
            sys.exit(
                f"{name} counts {results[name].output.strip()} groups in atari, sgfscan {in_atari}"
            )
    print(f"All count {in_atari:,} groups in atari in the {len(sample)} sampled games.\n")

    target("default tables / parse", default.seconds / parse.seconds, 1.6)
    target("games,positions,ataris / parse", few.seconds / parse.seconds, 1.15)
    target("KB a game on disk", size(out) / games / 1000, 9)
    target("KB a game of kept games", size(out / "_games") / games / 1000, 0.6)
    for name, report in (("games,positions,ataris", light), ("CSV", csv)):
        print(f"{'KB a game on disk, ' + name:<58}{size(report) / games / 1000:>12.2f}")
    target("MB a process", default.megabytes, 400)
    print(f"{'seconds for the first scan, which compiles':<58}{first_scan.cpu_seconds:>12.2f}")
    start_up()


def sample_and_count(out):
    """Rivals refuse or misread damaged records, so the sample has only sound, lone games."""
    games = sgfscan.read_table(out, "games")
    sound = games[games["status"] != "suspect"].drop_duplicates("source", keep=False)["source"]
    sample = list(sound[:: max(len(sound) // SAMPLE_GAMES, 1)][:SAMPLE_GAMES])
    counts = ["black_groups_in_atari", "white_groups_in_atari"]
    positions = sgfscan.scan(sample, tables="positions")["positions"]
    return len(games), sample, int(positions[counts].sum().sum())


def start_up():
    script = shutil.which("sgfscan", path=os.path.dirname(sys.executable))
    jobs = {
        "click": lambda: run(sys.executable, "-c", "import click"),
        "--help": lambda: run(script, "--help"),
        "check": lambda: run(script, "check", input=REQUEST),
    }
    results = in_turn(jobs, 21)
    for name in ("--help", "check"):
        target(f"{name} / import click", results[name].seconds / results["click"].seconds, 2)


def size(folder):
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(sys.argv[1], int(sys.argv[2]) if len(sys.argv) > 2 else 3, Path(temporary))
