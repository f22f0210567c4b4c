"""`evaluate` beside KataGo with the same queries piped in, and the noise of its costs.

python -m tests.benchmarks.evaluate RECORDS MODEL  # The speed.
python -m tests.benchmarks.evaluate RECORDS MODEL STRONGER_MODEL  # The noise.
"""

import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import sgfscan
from tests.benchmarks.measure import SGFSCAN, fresh_scan, in_turn, run, target

# Stands in for the program, and keeps what it is given.
RECORDER = """#!/bin/sh
[ "$1" = analysis ] || exec katago "$@"
cp "$(dirname "$3")"/*.cfg {folder}
tee {folder}/queries.jsonl | katago "$@"
"""


def some(out, games):
    """A condition that takes so many games, at random."""
    sql = f"SELECT game_id FROM games ORDER BY game_id LIMIT 1 OFFSET {games - 1}"
    return f"game_id <= '{sgfscan.query(out, sql).iat[0, 0]}'"


def forget(out):
    shutil.rmtree(out / "_evaluations", ignore_errors=True)


def speed(out, model, at, visits, games):
    folder, where = out.parent, some(out, games)
    recorder = folder / "recorder"
    recorder.write_text(RECORDER.format(folder=folder))
    recorder.chmod(0o755)

    def ours():
        forget(out)
        options = "--at", at, "--visits", visits, "--where", where, "--katago", recorder, "-q"
        return run(*SGFSCAN, "evaluate", out, "--model", model, *options)

    def piped():
        queries = [json.loads(line) for line in (folder / "queries.jsonl").read_text().splitlines()]
        for query in queries:
            del query["reportDuringSearchEvery"]
        (folder / "plain.jsonl").write_text("".join(json.dumps(q) + "\n" for q in queries))
        engine = f"katago analysis -config analysis.cfg -model '{model}'"
        return run(
            "sh", "-c", f"{engine} <plain.jsonl >answers", cwd=folder, stderr=subprocess.DEVNULL
        )

    runs = in_turn({"ours": ours, "piped": piped}, rounds=1)
    positions = len(sgfscan.read_table(out, "evaluations"))
    rates = {name: positions / each.seconds for name, each in runs.items()}
    print(f"--at {at} --visits {visits}: {positions:,} positions, {runs['ours'].megabytes:.0f} MB")
    print(f"  {rates['ours']:.1f} a second, and {rates['piped']:.1f} piped")
    target("  against the piped engine", rates["ours"] / rates["piped"], 0.9, at_least=True)


def noise(out, model, stronger):
    """How far two judges differ on the cost of the same replies to ataris."""
    where = some(out, 4)

    def costs(network, visits):
        forget(out)
        sgfscan.evaluate(out, network, at="ataris", visits=visits, where=where)
        return sgfscan.read_table(out, "evaluations")["points_lost"].dropna()

    judge, first = costs(stronger, 1), costs(model, 1)
    gaps = {
        "1 visit, less the same again": first - costs(model, 1),
        "1 visit, less the stronger model": first - judge,
        "25 visits, less the stronger model": costs(model, 25) - judge,
    }
    for name, gap in gaps.items():
        print(
            f"{name}, on {len(gap)} moves: mean {gap.mean():+.2f}, "
            f"median size {gap.abs().median():.2f}, standard deviation {gap.std():.2f}"
        )


def main(records, model, stronger=None):
    with tempfile.TemporaryDirectory() as folder:
        out, model = Path(folder, "out"), Path(model).resolve()
        fresh_scan([records], out, "--tables", "games")
        if stronger:
            noise(out, model, stronger)
        else:
            speed(out, model, "all", 1, games=60)
            speed(out, model, "ataris", 25, games=8)


if __name__ == "__main__":
    main(*sys.argv[1:])
