"""Arguments that a Python program is likely to give work, or get one of our own errors."""

import pandas as pd
import pytest

import sgfscan
from tests.support.scans import rows, run, scan, simple_game, write


@pytest.fixture(autouse=True)
def report():
    scan(write("a.sgf", simple_game(1)), out="out")


@pytest.mark.parametrize(
    ("function", "arguments"),
    [
        ("scan", ["a.sgf"]),
        ("stats", ["out"]),
        ("distribution", ["out"]),
        ("query", ["out", "FROM games"]),
        ("puzzles", ["out"]),
        ("export", ["out", "b.sgf"]),
        ("iter_batches", ["out"]),
        ("write_planes", ["out", "planes"]),
        ("explore", ["out"]),
    ],
)
def test_an_unknown_keyword_is_named(function, arguments):
    with pytest.raises(sgfscan.InputError, match=r"'year' is not an argument.* years"):
        getattr(sgfscan, function)(*arguments, year=2017)


def test_stats_takes_columns():
    found = sgfscan.stats("out", by="size", columns=["games", "moves"])
    assert rows(found) == [{"size": "9x9", "games": 1, "moves": 12}]


def test_no_stone_may_be_given_as_none():
    assert len(scan("a.sgf", stone=None)["games"]) == 1
    with pytest.raises(sgfscan.InputError, match="--stone: 3 is not a point"):
        scan("a.sgf", stone=3)


def test_pandas_may_prefer_another_parquet_engine():
    with pd.option_context("io.parquet.engine", "fastparquet"):
        assert len(scan("a.sgf", jobs=1)["games"]) == 1


@pytest.mark.parametrize("command", ["stats", "scan a.sgf -o"])
def test_a_report_at_a_web_address_is_refused_without_its_password(command):
    done = run(*command.split(), "http://me:hush@127.0.0.1:1/out")
    assert (done.exit_code, "hush" in done.stderr) == (2, False)
    assert "cannot be at a web address" in done.stderr


def test_a_password_in_a_reports_address_is_not_shown():
    said = run("stats", "memory://me:hush@store/out").stderr
    assert ("memory://store/out" in said, "hush" in said) == (True, False)
