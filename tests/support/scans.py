"""Short ways to run sgfscan and look at its tables."""

import itertools
import json
import random
import subprocess
import sys
import time
import warnings
from contextlib import contextmanager
from pathlib import Path
from string import ascii_letters

import pyarrow as pa
import pytest
from click.testing import CliRunner

import sgfscan
from sgfscan.cli import main
from sgfscan.reports.report import Report
from sgfscan.reports.store import Store


def write(name, content):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return name


def rows(frame, *columns):
    """Plain Python rows: dicts, or tuples of the given columns, or the values of the one given."""
    table = pa.Table.from_pandas(frame, preserve_index=False).to_pylist()
    if len(columns) == 1:
        return [row[columns[0]] for row in table]
    return [tuple(row[name] for name in columns) for row in table] if columns else table


def scan(inputs, **options):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", sgfscan.SkippedRecordWarning)
        return sgfscan.scan(inputs, **options)


def scan_text(content, name="game.sgf", **options):
    return scan(write(name, content), **options)


def codes(tables):
    return rows(tables["problems"], "code")


def run(*arguments, input=None):
    return CliRunner().invoke(main, list(map(str, arguments)), input=input, catch_exceptions=False)


def command(*arguments, prelude=""):
    """A command line for a real process with small shards, which runs `prelude` first."""
    program = "from sgfscan.scanning import jobs; jobs.SHARD_SIZE = 3000\n"
    program += f"{prelude}\nfrom sgfscan.cli import main; main()"
    return [sys.executable, "-c", program, *map(str, arguments)]


def run_process(*arguments, prelude="", **keywords):
    return subprocess.run(
        command(*arguments, prelude=prelude), capture_output=True, text=True, **keywords
    )


def all_rows(out, sort=False, allow_unfinished=False):
    """But for `changes`, which depends on the scans that came before."""
    report = Report(out, allow_unfinished)
    tables = {name: report.table(name).to_pylist() for name in report.tables if name != "changes"}
    return {name: sorted(found, key=repr) if sort else found for name, found in tables.items()}


def manifest(out):
    return json.loads(Path(out, "manifest.json").read_text())


def finished_shards(out):
    """How many are staged."""
    return len(list(Path(out, "_sgfscan", "staging").glob("*-*.json")))


def replayed(out):
    """The games that `changes` leaves. None is added twice, or withdrawn before it is added."""
    games = set()
    for change, *key in rows(sgfscan.read_table(out, "changes"), "change", "source", "game"):
        assert (tuple(key) in games) == (change == "withdrawn")
        games ^= {tuple(key)}
    return games


@contextmanager
def failing_from(step, error):
    """From that write, move or removal on, each raises `error`."""
    steps = itertools.count()

    def failing(method):
        def call(store, *arguments):
            if next(steps) >= step:
                raise error
            return method(store, *arguments)

        return call

    with pytest.MonkeyPatch.context() as patch:
        for name in ("create", "move", "remove"):
            patch.setattr(Store, name, failing(getattr(Store, name)))
        yield


def wait_until(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.005)


def board(diagram):
    """A 0/1/2 matrix from rows of `.`, `X` and `O`; any other character is an empty point."""
    return [[max(".XO".find(point), 0) for point in row] for row in diagram.split()]


def marked(diagram, mark):
    return [
        [r, c]
        for r, row in enumerate(diagram.split())
        for c, point in enumerate(row)
        if point in mark
    ]


def letters(row, column):
    return ascii_letters[column] + ascii_letters[row]


def setup_sgf(matrix, properties="", moves=""):
    def points(color):
        return "".join(
            f"[{letters(r, c)}]"
            for r, row in enumerate(matrix)
            for c, cell in enumerate(row)
            if cell == color
        )

    size = f"SZ[{len(matrix[0])}:{len(matrix)}]"
    return f"(;{size}{properties}AB{points(1) or '[]'}AW{points(2) or '[]'}{moves})"


def simple_game(number, moves=12):
    """A short 9x9 game that differs with `number`."""
    points = random.Random(number).sample(range(81), moves)
    played = "".join(f";{'BW'[n % 2]}[{letters(*divmod(p, 9))}]" for n, p in enumerate(points))
    return f"(;GM[1]FF[4]SZ[9]GN[{number}]{played})\n"
