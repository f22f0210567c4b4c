"""What a pipeline needs to follow a report: runs, changes, `--since`, `game_id`, `iter_query`."""

import json
import os
import shutil
from pathlib import Path

import pandas as pd
import pytest

import sgfscan
from tests.support.archives import archive
from tests.support.scans import manifest, replayed, rows, run, scan, simple_game, write


def games(*numbers):
    return "".join(map(simple_game, numbers))


def changes(out="out", **filters):
    found = sgfscan.query(out, "FROM changes ORDER BY run, change DESC, source, game", **filters)
    return rows(found, "run", "change", "source", "game")


@pytest.mark.parametrize("format", ["parquet", "csv"])
def test_each_run_lists_only_the_games_that_differ(format):
    def rerun(**options):
        scan("in", out="out", **{"format": format} | options)
        number = manifest("out")["run"]
        return number, [row[1:] for row in changes() if row[0] == number]

    write("in/a.sgf", games(1, 2))
    write("in/b.sgf", games(3))
    first = 1, [("added", "in/a.sgf", 0), ("added", "in/a.sgf", 1), ("added", "in/b.sgf", 0)]
    assert rerun() == rerun() == rerun(tables="boards") == first
    write("in/a.sgf", games(1, 4, 5))
    assert rerun() == (
        2,
        [("withdrawn", "in/a.sgf", 1), ("added", "in/a.sgf", 1), ("added", "in/a.sgf", 2)],
    )
    os.rename("in/b.sgf", "in/c.sgf")
    assert rerun() == (3, [("withdrawn", "in/b.sgf", 0), ("added", "in/c.sgf", 0)])
    os.remove("in/c.sgf")
    assert rerun()[0] == 3
    other = "csv" if format == "parquet" else "parquet"
    assert rerun(overwrite=True, format=other) == (4, [("withdrawn", "in/c.sgf", 0)])
    assert replayed("out") == {("in/a.sgf", game) for game in range(3)}


def test_since():
    def since(number, **filters):
        found = sgfscan.query("out", "FROM games ORDER BY source", since=number, **filters)
        return [source[0] for source in found["source"]]

    for name, text in [("a", games(1)), ("b", games(2)), ("c", games(1)), ("d", "(;B[aa])")]:
        scan(write(f"{name}.sgf", text), out="out")
    os.remove("b.sgf")
    scan("a.sgf", out="out", prune=True)
    assert [since(number) for number in (0, 1, 3, 5)] == [list("acd"), list("cd"), ["d"], []]
    assert since(1, skip_duplicates=True) == ["d"]
    assert changes(since=3) == [(4, "added", "d.sgf", 0), (5, "withdrawn", "b.sgf", 0)]
    assert changes(since=3, size=9) == [(5, "withdrawn", "b.sgf", 0)]
    assert sgfscan.export("out", "new.sgf", since=3).games == 1
    assert "the last run of out is 5" in run("stats", "out", "--since", 6).stderr
    shutil.copytree("out", "copy")
    assert run("stats", "out", "copy", "--since", 1).exit_code == 2


def test_a_lost_history_starts_again_and_says_so():
    for name in "ab":
        scan(write(f"{name}.sgf", games(1)), out="out")
    min(Path("out/changes").iterdir()).unlink()
    assert "changes up to run 2 are lost" in run("scan", "a.sgf", "-o", "out").stderr
    assert changes() == [(3, "added", "a.sgf", 0), (3, "added", "b.sgf", 0)]


def test_a_games_id_depends_on_the_game_alone():
    game = "(;SZ[9]PB[a];B[ab]C[good](;W[cd])(;W[ef]))"
    write("in/a.sgf", game)
    write("in/p.zip", archive("zip", {"b.sgf": games(1) + game.replace(";", "\n;")}))
    (own, _, copy) = scan("in")["games"]["game_id"]
    options = {"variations": True, "annotations": "all", "at": "final", "format": "csv"}
    assert own == copy == scan("in/a.sgf", **options)["games"]["game_id"][0]
    others = [("PB[a]", "PB[b]"), ("SZ[9]", "SZ[13]"), ("[ab]", "[ba]"), (";W[cd]", ";W[cd];B[]")]
    ids = scan(write("b.sgf", "".join(game.replace(*edit) for edit in others)))["games"]["game_id"]
    assert len({own, *ids}) == 5


def test_iter_query_gives_the_answer_in_pieces():
    scan(write("a.sgf", games(*range(10))), out="out")
    sql = "FROM groups ORDER BY ALL"
    whole, frames = sgfscan.query("out", sql), list(sgfscan.iter_query("out", sql, batch_size=50))
    assert {len(frame) for frame in frames[:-1]} == {50}
    pd.testing.assert_frame_equal(pd.concat(frames, ignore_index=True), whole)
    assert list(sgfscan.iter_query("out", "FROM games", size=19)) == []
    with pytest.raises(sgfscan.InputError, match="nothing"):
        sgfscan.iter_query("out", "SELECT nothing FROM games")


@pytest.mark.parametrize(
    ("arguments", "why"),
    [
        (["in", "--strict-new"], "--strict-new: this scan met 1 error"),
        (["in", "--strict"], "--strict: the problems table has 1 error"),
        (["nowhere"], "does not exist"),
        (["in", "--at", "final"], "other options"),
    ],
)
def test_the_summary_says_why_the_scan_failed(arguments, why):
    write("in/a.sgf", games(1))
    run("scan", "in", "-o", "out", "--summary", "s.json")
    assert json.loads(Path("s.json").read_text())["failure"] is None
    write("in/bad.sgf", "")
    assert run("scan", *arguments, "-o", "out", "--summary", "s.json").exit_code == 1
    summary = json.loads(Path("s.json").read_text())
    assert (why in summary["failure"], summary["run"], summary["games"]) == (True, 1, 1)
