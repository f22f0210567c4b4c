"""Every statistic, on three games small enough to count by hand.

a.sgf  4 moves. Move 2 puts Black's corner stone in atari, and move 4 captures it.
b.sgf  Setup and 3 moves. Black's ba and White's bb start in atari. Move 1 frees the one and takes
       the other in a ko. That leaves Black's cb in atari until move 3 connects, and White's ca in
       atari to the end.
c.sgf  5 moves. Move 2 is a self-atari, and move 4 escapes.
"""

import json
import shutil
from contextlib import chdir
from math import sqrt
from pathlib import Path

import pandas as pd
import pytest
from rich.cells import cell_len

import sgfscan
from tests.support.plain_intervals import student
from tests.support.scans import rows, run, scan, scan_text, write
from tests.support.shared import ROOT

GAMES = {
    "in/x/a.sgf": "(;SZ[3]PB[north]PW[south]BR[10k]WR[2d]DT[2009-01-01]RE[W+R]PC[KGS]EV[=cup]HA[0]"
    ";B[aa];W[ba];B[cc];W[ab])",
    "in/x/b.sgf": "(;SZ[5]PB[south]PW[east]BR[2d]WR[1p]DT[2011]RE[B+R]PC[OGS]"
    "AB[ba][ab][bc]AW[ca][bb][db][cc];B[cb];W[];B[bb])",
    "in/y/c.sgf": "(;SZ[3]BR[9k]WR[9k];W[ba];B[aa];W[];B[ab];W[])",
}
TACTICS = ("distinct", "trapped", "answered", "ladders", "ko_fights")


@pytest.fixture(scope="module")
def scanned(tmp_path_factory):
    with chdir(tmp_path_factory.mktemp("stats")):
        for name, text in GAMES.items():
            write(name, text)
        scan("in", out="out")
        scan("in", out="out-csv", format="csv")
        return Path.cwd()


@pytest.fixture(autouse=True)
def report(scanned, in_empty_folder):
    shutil.copytree(scanned, ".", dirs_exist_ok=True)


def stats(*columns, **options):
    return rows(sgfscan.stats("out", **options), *columns)


def test_overall():
    rate, games = 6 / 12, 12**2 / (4**2 + 3**2 + 5**2)
    residuals = [1 - 4 * rate, 4 - 3 * rate, 1 - 5 * rate]
    margin = student(games - 1) * sqrt(games / (games - 1) * sum(r * r for r in residuals)) / 12
    (row,) = stats()
    # Programs may read these from CSV by position.
    assert [dict(list(row.items())[:15])] == [
        pytest.approx(
            {
                "games": 3, "moves": 12, "positions": 13,
                "atari_position_share": 8 / 13, "ataris": 6,
                "ataris_per_100_moves": 100 * rate,
                "ataris_per_100_moves_low": 100 * max(rate - margin, 0),
                "ataris_per_100_moves_high": 100 * (rate + margin),
                "self_atari_share": 1 / 6, "ko_share": 1 / 6,
                "captured_share": 2 / 6, "escaped_share": 3 / 6, "open_share": 1 / 6,
                "mean_group_size": 1, "mean_duration": (2 + 1 + 1 + 2 + 2) / 5,
            },
            rel=1e-2,
        )
    ]  # fmt: skip


@pytest.mark.parametrize(
    ("key", "expected"),
    [
        ("size", [("3x3", 2, 9, 2), ("5x5", 1, 3, 4)]),
        ("year", [(2009, 1, 4, 1), (2011, 1, 3, 4), (None, 1, 5, 1)]),
        ("decade", [(2000, 1, 4, 1), (2010, 1, 3, 4), (None, 1, 5, 1)]),
        ("handicap", [(0, 3, 12, 6)]),
        ("event", [("=cup", 1, 4, 1), (None, 2, 8, 5)]),
        ("server", [("kgs", 1, 4, 1), ("ogs", 1, 3, 4), (None, 1, 5, 1)]),
        ("folder", [("in/x", 2, 7, 5), ("in/y", 1, 5, 1)]),
        ("phase", [("1-2", 3, 6, 6), ("3-4", 3, 5, 0), ("5-6", 1, 1, 0)]),
        ("color", [(1, 3, 6, 4), (2, 3, 6, 2)]),
        ("rank", [("10k", 1, 2, 1), ("9k", 1, 5, 1), ("2d", 2, 4, 2), ("1p", 1, 1, 2)]),
        ("player", [("east", 1, 1, 2), ("north", 1, 2, 1), ("south", 2, 4, 2), (None, 1, 5, 1)]),
        ("report", [("out", 3, 12, 6)]),
        ("opponent", [("east", 1, 2, 2), ("north", 1, 2, 0), ("south", 2, 3, 3), (None, 1, 5, 1)]),
        ("year >= 2010", [(False, 1, 4, 1), (True, 1, 3, 4), (None, 1, 5, 1)]),
        ("least(width, 4)", [(3, 2, 9, 2), (4, 1, 3, 4)]),
        ("outcome", [("won", 2, 4, 2), ("lost", 2, 3, 3), (None, 1, 5, 1)]),
    ],
)
def test_each_key(key, expected):
    assert stats(key, "games", "moves", "ataris", by=key, phase_moves=2) == expected


def test_per_side_rates_count_only_the_opponents_ataris():
    columns = "player", "suffered_per_100_moves", "given_per_100_moves", "atari_position_share"
    assert stats(*columns, by="player") == [
        ("east", 100, 0, 1),
        ("north", 50, 0, 2 / 4),
        ("south", 0, 50, 3 / 8),
        (None, 0, 0, 2 / 10),
    ]
    assert stats("phase", "color", "moves", by=["phase", "color"], phase_moves=3) == [
        ("1-3", 1, 5), ("1-3", 2, 4), ("4-6", 1, 1), ("4-6", 2, 2)
    ]  # fmt: skip
    assert stats("color", "moves", by="color", player="south") == [(1, 2), (2, 2)]


@pytest.mark.parametrize(
    ("filters", "moves", "left_out"),
    [
        ({"size": 3}, 9, {"size": 1}),
        ({"size": "5x5,19"}, 3, {"size": 2}),
        ({"years": "2010-"}, 3, {"years": 2}),
        ({"player": "south"}, 7, {"player": 1}),
        ({"rank": "9k-1d"}, 5, {"rank": 2}),
        ({"handicap": 0}, 12, {"handicap": 0}),
        ({"handicap": "2-9"}, 0, {"handicap": 3}),
        ({"where": "year < 2010"}, 4, {"where": 2}),
        ({"player": "south", "rank": "1p"}, 0, {"player": 1, "rank": 2}),
    ],
)
def test_filters_say_what_they_left_out(filters, moves, left_out):
    frame = sgfscan.stats("out", **filters)
    assert (frame["moves"][0], frame.attrs["left_out"]) == (moves, left_out)


def test_duplicates_suspects_and_several_reports():
    long_game = "(;SZ[9]PB[{}];B[{}]" + ";W[];B[]" * 15 + ")"
    short = GAMES["in/x/a.sgf"]
    more = [
        short,
        short.replace("north", "west"),
        long_game.format("a", "aa"),
        long_game.format("b", "ii"),
        "(;B[aa]",
    ]
    scan_text("\n".join(more), out="more")
    frame = sgfscan.stats(
        ["out", "more", "./out"], by="size", skip_duplicates=True, skip_suspect=True, min_games=2
    )
    assert rows(frame, "size", "games") == [("3x3", 3)]
    assert frame.attrs["left_out"] == {"skip_suspect": 1, "skip_duplicates": 2, "min_games": 2}


def test_variations_do_not_count():
    write(
        "in/x/a.sgf",
        GAMES["in/x/a.sgf"].replace(";B[cc];W[ab]", "(;B[cc];W[ab])(;W[bb];B[ab];W[cc])"),
    )
    scan("in", out="branches", variations=True)
    assert rows(sgfscan.stats("branches", "phase")) == stats(by="phase")
    assert rows(sgfscan.distribution("branches")) == rows(sgfscan.distribution("out"))


def test_distributions():
    # c.sgf: W 3; W 2, B 1; the same after a pass; W 2, B pair 2; the same after a pass.
    only_c = {"rank": "9k"}
    liberties = sgfscan.distribution("out", **only_c)
    assert rows(liberties, "liberty_count", "group_positions", "share") == [
        (1, 2, 2 / 9),
        (2, 6, 6 / 9),
        (3, 1, 1 / 9),
    ]
    sizes = sgfscan.distribution("out", "sizes", by="color", **only_c)
    assert rows(sizes, "color", "stone_count", "share") == [(1, 1, 0.5), (1, 2, 0.5), (2, 1, 1)]


def test_command_formats():
    assert json.loads(run("stats", "out", "--format", "json").stdout) == stats()
    by_rank = run("stats", "out", "--by", "rank", "--format", "json", "--size", "3,5")
    assert json.loads(by_rank.stdout)[0]["ataris_per_100_moves_low"] is None
    assert "pooled (kgs, ogs, unknown)" in by_rank.stderr
    assert "--size left out 0 games" in by_rank.stderr
    assert "pooled" not in run("stats", "out", "--by", "rank", "--by", "server").stderr
    assert (
        run("stats", "out", "--by", "event", "--format", "csv")
        .stdout.splitlines()[1]
        .startswith("'=cup,1,4,4,0.5,1,25.0,,")
    )
    assert "unknown" in run("stats", "out", "--by", "year").stdout
    assert "No games" in run("stats", "out", "--by", "rank", "--size", "7").stdout
    assert run("stats", "out", "--by", "moon").exit_code == 2


def test_names_stay_text_in_the_terminal():
    scan_text("(;PB[[red\\]\x1b[2Jx];B[aa])", out="names")
    for format in "table", "csv":
        printed = run("stats", "names", "--by", "player", "--format", format).stdout_bytes
        assert (b"[red]\\x1b[2Jx" in printed, b"\x1b" in printed) == (True, False)


@pytest.mark.parametrize(
    ("options", "advice"),
    [
        ({"at": "final"}, "--at all"),
        ({"tables": "positions"}, "--tables games,positions,problems,ataris"),
    ],
)
def test_a_report_that_cannot_answer_says_what_to_run(options, advice):
    scan("in", out="narrow", **options)
    result = run("stats", "out", "narrow", "--columns", "positions,ataris")
    assert (result.exit_code, result.stdout, advice in result.stderr) == (1, "", True)
    frame = sgfscan.stats(["out", "narrow"])
    assert ("positions" in frame) != ("ataris" in frame)
    assert advice in frame.attrs["notes"][-1]


def test_rows_summed_in_slices_are_the_same(monkeypatch):
    whole = stats(by="rank", against="2d")
    monkeypatch.setattr("sgfscan.questions.totals._SLICE_ROWS", 1)
    assert stats(by="rank", against="2d") == whole


def test_csv_gives_what_parquet_gives():
    for function, by in (sgfscan.stats, "phase,rank"), (sgfscan.distribution, "color"):
        pd.testing.assert_frame_equal(function("out", by=by), function("out-csv", by=by))


def test_a_player_against_their_opponents():
    columns = "role", "moves", "ataris", "win_share", "win_share_diff"
    assert stats(*columns, by="role", player="south", against="opponent") == [
        ("player", 4, 2, 1, 1),
        ("opponent", 3, 3, 0, 0),
    ]
    assert stats("opponent", "role", "moves", by="opponent,role", player="south") == [
        ("east", "player", 2), ("east", "opponent", 1),
        ("north", "player", 2), ("north", "opponent", 2),
    ]  # fmt: skip


@pytest.mark.parametrize(
    ("key", "against", "differences"),
    [
        ("year", 2009, [0, 400 / 3 - 25, 20 - 25]),
        ("year", "unknown", [25 - 20, 400 / 3 - 20, 0]),
        ("year > 2010 AS late", "True", [25 - 400 / 3, 0, 20 - 400 / 3]),
        ("width / 2", "2.50", [200 / 9 - 400 / 3, 0]),
        ("size", 5, [200 / 9 - 400 / 3, 0]),
        ("color", "white", [100 / 3, 0]),
        ("report", "./out/", [0]),
    ],
)
def test_the_base_row_may_be_spelled_as_people_would(key, against, differences):
    assert stats("ataris_per_100_moves_diff", by=key, against=against) == pytest.approx(differences)


def test_reports_are_compared_in_the_order_given():
    scan("in/y", out="b")
    frame = sgfscan.stats(["out", "b"], by="report", against="out")
    assert rows(frame, "report", "ataris_per_100_moves_diff") == [("out", 0), ("b", 20 - 50)]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--by", "moon"], "or one of size, year"),
        (["--by", "sum(year)"], "aggregate"),
        (["--by", "year AS games"], "name of a figure"),
        (["--by", "source::INTEGER"], "Could not convert"),
        (["--by", "role"], "needs --player"),
        (["--by", "opening"], "not a key here"),
        (["--against", "1"], "exactly one --by"),
        (["--by", "year", "--against", "1999"], "2009, 2011, unknown"),
        (["--columns", "atari"], "is not one of all, games"),
        (["-o", "x.xlsx"], ".csv, .parquet"),
    ],
)
def test_mistakes_are_named(arguments, message):
    result = run("stats", "out", *arguments)
    assert (result.exit_code, result.stdout, message in result.stderr) == (2, "", True)


def test_old_games_stay_out_of_the_figures_on_tactics():
    old = ROOT / "tests/reports/1-parquet"
    alone, mixed = sgfscan.stats(old), sgfscan.stats([old, "out"])
    tactics = [name for name in alone if name.startswith(TACTICS)]
    assert len(tactics) == 15
    assert alone[tactics].isna().all(axis=None)
    assert rows(mixed[tactics]) == rows(sgfscan.stats("out")[tactics])
    assert f"leave out {alone['games'][0]} games" in mixed.attrs["notes"][-1]


def test_a_report_without_events_gives_the_other_figures():
    # Of the two ataris that an opponent caused, only that in a.sgf has no escape.
    scan("in", out="lean", tables="positions,ataris")
    frame = sgfscan.stats("lean")
    assert rows(frame, "ataris", "trapped_share", "ladders_per_100_games") == [(6, 1 / 2, None)]
    assert "no events table" in frame.attrs["notes"][0]


def test_openings_are_compared_under_the_same_rules():
    game = "(;GM[4]SZ[15]RU[{}]RE[{}+R];B[hh];W[hg];B[{}])"
    played = [("renju", "B", "ig"), ("renju", "W", "ig"), ("renju", "B", "hf"), ("0", "B", "hf")]
    scan_text("".join(game.format(*each) for each in played), out="five")
    frame = sgfscan.stats("five", by="opening", against="kagetsu")
    assert rows(frame, "rules", "opening", "games", "first_player_win_share_diff") == [
        ("freestyle", "kansei", 1, None),
        ("renju", "kagetsu", 2, 0),
        ("renju", "kansei", 1, 0.5),
    ]


@pytest.mark.parametrize("width", [80, 120])
@pytest.mark.parametrize(
    "arguments", ["--by year", "--by player --by phase", "--by folder", "--by year --against 2009"]
)
def test_the_table_is_one_block_that_fits(arguments, width, monkeypatch):
    scan(write("long" * 15 + "/名前.sgf", "(;PB[" + "名" * 30 + "];B[aa])"), out="long")
    monkeypatch.setenv("COLUMNS", str(width))
    lines = run("stats", "out", "long", *arguments.split()).stdout.splitlines()
    assert sum(line.startswith("--") for line in lines) == 1
    assert width - 25 < max(map(cell_len, lines)) <= width


def test_columns_and_files():
    assert "\nataris                         6\n" in run("stats", "out").stdout
    arguments = "stats", "out", "--by", "size", "--columns", "moves,ko_share"
    assert run(*arguments).stdout.splitlines()[-1].split() == ["5x5", "3", "25.0%"]
    run(*arguments, "-o", "few.csv")
    assert list(pd.read_csv("few.csv")) == [
        "size", "moves", "ko_share", "ko_share_low", "ko_share_high"
    ]  # fmt: skip
    run("stats", "out", "--by", "rank", "-o", "all.parquet")
    assert rows(pd.read_parquet("all.parquet")) == stats(by="rank")


def test_a_random_key_is_refused_and_a_hash_deals_each_game_once():
    with pytest.raises(sgfscan.InputError, match=r"hash\(source, game\) % 2"):
        sgfscan.stats("out", by="RANDOM() < 0.5")
    assert sgfscan.stats("out", by="hash(source, game) % 2").games.sum() == 3


def test_min_games_counts_no_game_twice_in_its_note():
    def note(by):
        return sgfscan.stats("out", by=by, min_games=4).attrs["notes"][-1]

    assert note("size") == "--min-games left out 3 games, in 2 rows."
    assert note("color") == "--min-games left out 2 rows."


@pytest.mark.parametrize("asked", [{"where": "format = 'sgf'"}, {"by": "format"}])
def test_a_column_that_an_older_report_lacks_gets_a_note(asked):
    notes = sgfscan.stats(ROOT / "tests/reports/1-parquet", **asked).attrs["notes"]
    assert any("did not store format" in note for note in notes)


HANDICAPS = "(;B[aa])(;HA[0];B[aa])(;HA[1];B[aa])(;HA[2]KM[0.5]AB[dd][pp];W[aa])"
NO_HANDICAP = "is null for 1 game, where handicap is null. In an even game, handicap_stones is 0."


def test_even_games_have_a_handicap_of_0():
    games = scan(write("h.sgf", HANDICAPS), out="h")["games"]
    assert rows(games, "handicap", "handicap_stones") == [(None, 0), (0, 0), (1, 0), (2, 2)]
    assert rows(sgfscan.stats("h", "handicap"), "handicap", "games") == [(0, 3), (2, 1)]


def test_a_note_names_the_column_that_made_the_users_sql_null():
    scan(write("h.sgf", HANDICAPS), out="h")
    assert f"--where {NO_HANDICAP}" in sgfscan.stats("h", where="handicap < 2").attrs["notes"]
    assert (
        f"--where {NO_HANDICAP}"
        in run("scan", "h.sgf", "-o", "i", "--where", "handicap < 2").stderr
    )
    notes = sgfscan.stats("h", "komi + width > 6 AS big").attrs["notes"]
    assert notes == ["--by 'big' is null for 3 games, where komi is null."]
    assert "null" not in str(sgfscan.stats("h", where="handicap_stones < 2").attrs["notes"])
