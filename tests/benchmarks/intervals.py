"""How often the intervals of `stats` are wrong, on real records.

python -m tests.benchmarks.intervals RECORDS [TRIALS]

The games are split at random by White's name, and no figure should then differ. They are also dealt
into hands of 2 to 10, whose intervals should hold the figure of all the games.
"""

import sys
import tempfile

import pandas as pd

import sgfscan

MOST_FALSE, LEAST_COVERED = 0.12, 0.9


def false_differences(out, figures, trials):
    halves = (f"hash(white_player || '/{seed}') % 2 AS half" for seed in range(trials))
    rows = pd.concat(sgfscan.stats(out, by=key, against=0).query("half == 1") for key in halves)
    return {f: ((rows[f"{f}_diff_low"] > 0) | (rows[f"{f}_diff_high"] < 0)).mean() for f in figures}


def coverage(out, figures, truth):
    """Of the hands that get an interval."""
    games = truth["games"]
    deals = range(max(30_000 // games, 1))
    hands = (f"hash(source || game || '/{seed}') % {games // 5} AS hand" for seed in deals)
    rows = pd.concat(sgfscan.stats(out, by=key) for key in hands).query("2 <= games <= 10")
    covered = {}
    for name in figures:
        low, high = (rows[name + end].dropna() for end in ("_low", "_high"))
        covered[name] = ((low <= truth[name]) & (truth[name] <= high)).mean()
    return covered


def main(records, trials="100"):
    with tempfile.TemporaryDirectory() as out:
        sgfscan.scan(records, out, tables="positions,ataris,events")
        (truth,) = sgfscan.stats(out).to_dict("records")
        figures = [name for name in truth if f"{name}_low" in truth]
        false, covered = false_differences(out, figures, int(trials)), coverage(out, figures, truth)
    print(f"{truth['games']:,} games{'halves differ':>35}  2 to 10 games covered")
    for name in figures:
        is_met = false[name] <= MOST_FALSE and covered[name] >= LEAST_COVERED
        print(
            f"{name:<35}{false[name]:>10.1%}{covered[name]:>22.1%}  {'ok' if is_met else 'MISSED'}"
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
