"""How long questions to a report take, and how much memory.

python -m tests.benchmarks.questions FOLDER_OF_GAMES

The games are scanned once. Copies of that report then stand for 2 and 20 times as many games.
Times are CPU seconds, so that a busy machine changes them little.
"""

import json
import os
import shutil
import sys
import tempfile
import time
from pathlib import Path

from tests.benchmarks.measure import SGFSCAN, fresh_scan, run, target
from tests.support.scans import simple_game

PLAYERS = 400_000
MEMORY_CAP = 250
JOIN_AND_SORT = """
    SELECT report, source, game, node, black_player, captured_stones
    FROM positions JOIN games USING (report, source, game) ORDER BY black_stones, black_player
"""


def timed(*arguments, cap=None, program=SGFSCAN):
    """CPU seconds, peak megabytes, and what was printed."""
    environment = os.environ | ({"SGFSCAN_MEMORY": f"{cap}MB"} if cap else {})
    before = os.times()
    done = run(*program, *arguments, env=environment)
    after = os.times()
    seconds = sum(after[2:4]) - sum(before[2:4])
    return seconds, done.megabytes, done.output


def best(*arguments, **keywords):
    return min(timed(*arguments, **keywords) for _ in range(3))


def write_page_and_time_drawing(path, *outs):
    """Drawing is what Matplotlib does, and the replay and drawing of the diagrams' games."""
    import sgfscan.questions.stats

    start = time.process_time()
    from sgfscan.drawing.page import (
        charts,
        html,  # noqa: F401
    )
    from sgfscan.drawing.page import examples as page_sections

    spent = [time.process_time() - start]

    def clock(owner, name):
        function = getattr(owner, name)

        def clocked(*arguments, **keywords):
            start = time.process_time()
            result = function(*arguments, **keywords)
            spent.append(time.process_time() - start)
            return result

        setattr(owner, name, clocked)

    for name in "curves", "dots", "row_dots", "stacked_shares", "bars", "board_heat_map":
        clock(charts, name)
    for name in "_capture", "_ladder":
        clock(page_sections.Examples, name)
    sgfscan.report(outs, path)
    print(sum(spent))


def speed(outs, folder):
    stats, _, _ = best("stats", *outs)
    module = [sys.executable, "-m", __spec__.name]
    page, _, drawing = best("--page", folder / "page.html", *outs, program=module)
    print(f"stats {stats:.1f} s; the page {page:.1f} s, of which drawing {float(drawing):.1f} s")
    target("the page without its drawing / stats", (page - float(drawing)) / stats, 3)
    by = "stats", outs[0], "--by", "player", "--by", "year", "--by", "color"
    table, _, lines = best(*by)
    file, _, _ = best(*by, "-o", folder / "rows.parquet")
    target(
        f"a table of {lines.count(chr(10)):,} lines / the same rows in a file", table / file, 1.5
    )


def memory(few, many, folder):
    questions = {
        "stats": lambda outs: ["stats", *outs],
        "stats --by rank": lambda outs: ["stats", *outs, "--by", "rank"],
        "stats --distribution": lambda outs: ["stats", *outs, "--distribution", "liberties"],
        "query that sorts every position": lambda outs: [
            "query", *outs, JOIN_AND_SORT, "-o", folder / "rows.parquet"
        ],
    }  # fmt: skip
    for name, question in questions.items():
        # DuckDB needs more to join and sort at once.
        cap = MEMORY_CAP * (2 if name.startswith("query") else 1)
        (quick, small, _), (slow, large, _) = (timed(*question(o), cap=cap) for o in (few, many))
        print(f"{name}: {quick:.1f} s and {small:.0f} MB; ten times the games, {slow:.1f} s")
        target(f"  MB with ten times the games, capped at {cap}", large, cap + 400)


def many_players(folder):
    with open(folder / "players.sgf", "w") as file:
        for number in range(0, PLAYERS, 2):
            names = f"PB[player {number}]PW[player {number + 1}]RE[B+R]"
            file.write(simple_game(number % 1000, 20).replace("SZ[9]", f"SZ[9]{names}"))
    fresh_scan([folder / "players.sgf"], folder / "players", "--tables", "positions,ataris,events")
    for name, extra in {"a file": ["-o", folder / "rows.parquet"], "the table": []}.items():
        seconds, megabytes, _ = timed(
            "stats", folder / "players", "--by", "player", *extra, cap=MEMORY_CAP
        )
        what = f"MB for {name} of {PLAYERS:,} players, in {seconds:.0f} s"
        target(what, megabytes, MEMORY_CAP + 400)


def main(games):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        outs = [folder / f"out-{number}" for number in range(20)]
        fresh_scan([games], outs[0])
        for out in outs[1:]:
            shutil.copytree(outs[0], out, copy_function=os.link)
        count = json.loads((outs[0] / "manifest.json").read_text())["counts"]["games"]
        print(f"{2 * count:,} games")
        speed(outs[:2], folder)
        memory(outs[:2], outs, folder)
        many_players(folder)


if __name__ == "__main__":
    if sys.argv[1] == "--page":
        write_page_and_time_drawing(*sys.argv[2:])
    else:
        main(sys.argv[1])
