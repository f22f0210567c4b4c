"""The explorer's clicks beside sgfmill's parse, and its memory over a thousand requests.

python -m tests.benchmarks.explorer FOLDER [COPIES]
"""

import shutil
import statistics
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import psutil
from sgfmill import sgf_grammar

from tests.benchmarks.measure import fresh_scan, sgf_files, target
from tests.support.explorer import exploring


def seconds(job):
    start = time.perf_counter()
    job()
    return time.perf_counter() - start


def commonest_line(explorer, length, **state):
    """The states on the way down the commonest continuations."""
    states = [{"steps": ""} | state]
    while len(states) < length and "step" in (
        move := explorer.ask("board", **states[-1])["moves"][0]
    ):
        states.append(state | {"steps": states[-1]["steps"] + move["step"]})
    return states


def main(folder, copies, scratch):
    contents = [file.read_bytes() for file in sgf_files(folder)]

    def parse():
        for content in contents:
            with suppress(ValueError):
                sgf_grammar.parse_sgf_collection(content)

    fresh_scan([folder], scratch / "0", "--tables", "games")
    reports = [shutil.copytree(scratch / "0", scratch / str(n + 1)) for n in range(copies)]
    with exploring(*reports) as explorer:
        lines = {
            "opening": commonest_line(explorer, 12),
            "corner": commonest_line(explorer, 12, area="saki"),
            "opening with filters": commonest_line(explorer, 12, years="2016-", rank="9p"),
        }
        parsing = copies * statistics.median(seconds(parse) for _ in range(3))
        for name, states in lines.items():
            times = [seconds(lambda s=state: explorer.ask("board", **s)) for state in states]
            median, most = statistics.median(times), max(times)
            print(f"{name}: {median:.2f} s in the median, and at most {most:.2f} s")
            target("  the median click, % of parse", 100 * median / parsing, 1.5)
            target("  the slowest click, % of parse", 100 * most / parsing, 1.5)
        listing = seconds(lambda: explorer.ask("games", **lines["corner"][1]))
        target("Listing the games, % of parse", 100 * listing / parsing, 1.5)

        states = [state for line in lines.values() for state in line]

        def request(number):
            view = "games" if number % 5 == 0 else "board"
            years = {"years": f"{2000 + number % 17}-"} if number % 11 == 0 else {}
            explorer.ask(view, **states[number % len(states)] | years)

        process, megabytes = psutil.Process(explorer.process.pid), []
        with ThreadPoolExecutor(2) as tabs:
            for start in range(0, 1000, 200):
                list(tabs.map(request, range(start, start + 200)))
                megabytes.append(round(process.memory_info().rss / 1e6))
        print(f"MB after each 200 requests from two tabs: {megabytes}")
        target("Memory after 1,000 requests, x after 200", megabytes[-1] / megabytes[0], 1.15)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as place:
        main(sys.argv[1], int(sys.argv[2]) if len(sys.argv) > 2 else 7, Path(place))
