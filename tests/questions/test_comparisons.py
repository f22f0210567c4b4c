"""`--adjust`, `--atari`, the keys of ataris and `--aliases`, on games to count by hand."""

import json
import unicodedata
from pathlib import Path

import pandas as pd
import pytest

import sgfscan
from sgfscan import InputError
from tests.support.scans import rows, run, scan_text, write
from tests.support.shared import ROOT

# Two moves with one atari, and two without.
FIERCE, CALM = ";B[aa];W[ba]", ";B[aa];W[cc]"


def games(count, moves, info):
    return f"(;SZ[5]{info}{moves})" * count


@pytest.fixture
def two_servers():
    """On KGS half of the games are fierce, and on OGS a tenth, in both years."""
    text = ""
    for year, kgs, ogs in (2000, 5, 3), (2010, 15, 1):
        on_kgs, on_ogs = (f"DT[{year}]PC[{server}]" for server in ("KGS", "OGS"))
        text += games(kgs, FIERCE, on_kgs) + games(kgs, CALM, on_kgs)
        text += games(ogs, FIERCE, on_ogs) + games(9 * ogs, CALM, on_ogs)
    scan_text(text + games(2, FIERCE, "DT[2010]PC[IGS]"), out="out")


def test_adjust_takes_away_what_only_the_servers_made(two_servers):
    crude = sgfscan.stats("out", by="year")
    assert rows(crude, "ataris_per_100_moves") == pytest.approx([100 * 8 / 80, 100 * 18 / 84])
    assert "differ much in their servers" in crude.attrs["notes"][0]
    assert "--adjust server" in crude.attrs["notes"][0]

    adjusted = sgfscan.stats("out", by="year", adjust="server")
    # Each server has 40 of the 80 games that are left.
    assert rows(adjusted, "games") == [40, 40]
    assert rows(adjusted, "ataris_per_100_moves") == pytest.approx([(25 + 5) / 2] * 2)
    assert adjusted.attrs["notes"] == [
        "--adjust server left out 1 value that some row lacks, in 2 games."
    ]
    assert sgfscan.stats("out", by="color").attrs["notes"] == []


def test_the_page_is_adjusted_too(two_servers):
    assert "--adjust server" in sgfscan.report("out", "crude.html", by="year")[0]
    result = run("report", "out", "-o", "a.html", "--by", "year", "--adjust", "server")
    assert "left out 1 value" in result.stderr
    page = Path("a.html").read_text()
    assert "adjusted for server" in page and page.count("15.00") >= 2


def test_small_rows_do_not_decide_what_is_left_out():
    text = games(3, FIERCE, "DT[2000]PC[KGS]") + games(3, CALM, "DT[2001]PC[KGS]")
    scan_text(text + games(1, CALM, "DT[2002]PC[OGS]"), out="out")
    with pytest.raises(InputError, match="no value is in every row"):
        sgfscan.stats("out", by="year", adjust="server")
    frame = sgfscan.stats("out", by="year", adjust="server", min_games=2)
    assert rows(frame, "year", "ataris_per_100_moves") == [(2000, 50), (2001, 0)]


def test_a_value_with_nothing_to_divide_by_is_left_out_of_that_figure():
    text = games(1, FIERCE, "DT[2000]PC[KGS]") + games(1, CALM, "DT[2000]PC[OGS]")
    text += games(1, FIERCE, "DT[2001]PC[KGS]") + games(1, ";W[ba];B[aa]", "DT[2001]PC[OGS]")
    scan_text(text, out="out")
    frame = sgfscan.stats("out", by="year", adjust="server", columns="self_atari_share")
    assert rows(frame, "self_atari_share") == [0, 0]
    assert "left up to 1 value out of self_atari_share" in frame.attrs["notes"][0]


@pytest.fixture
def three_ataris():
    """Black A5 extends, and is then left in atari for a counter-atari, which White leaves."""
    scan_text("(;SZ[5]AB[aa]AW[ea];W[ba];B[ab];W[bb];B[da];W[ac])", out="out")


@pytest.mark.parametrize(
    ("key", "expected"),
    [
        ("cause", [("opponent", 3, 2 / 3)]),
        ("reply", [("extend", 1, 1), ("elsewhere", 2, 1 / 2)]),
        ("fate", [("captured", 2, 1), ("standing", 1, 0)]),
        ("group_size", [("1", 2, 1 / 2), ("2", 1, 1)]),
    ],
)
def test_keys_split_the_ataris_and_not_the_moves(three_ataris, key, expected):
    frame = sgfscan.stats("out", by=key)
    assert rows(frame, key, "ataris", "lost_share") == expected
    assert rows(frame, "games", "moves") == [(1, 5)] * len(expected)
    assert sgfscan.report("out", "page.html", by=key) == []


def test_atari_counts_only_some(three_ataris):
    frame = sgfscan.stats("out", atari="stone_count = 1 AND width = 5")
    assert rows(frame, "moves", "ataris", "ataris_per_100_moves", "lost_share") == [(5, 2, 40, 0.5)]
    sgfscan.report("out", "page.html", atari="stone_count = 1")
    assert "40.00" in Path("page.html").read_text()


def test_adjusting_for_a_kind_of_atari_gives_the_figures_of_ataris(three_ataris):
    # White has only a single stone in atari, so Black's pair is left out.
    frame = sgfscan.stats("out", by="color", adjust="group_size")
    assert rows(frame, "color", "ataris", "captured_share") == [(1, 1, 0), (2, 1, 0)]
    assert "ataris_per_100_moves" not in frame


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--adjust", "size"], "needs a --by"),
        (["--by", "size", "--adjust", "size"], "already split by size"),
        (["--by", "size", "--adjust", "moon"], "--adjust: "),
        (["--atari", "moon"], "--atari: "),
        (["--atari", "count(*) > 1"], "--atari: "),
        (["--distribution", "sizes", "--atari", "true"], "does not go with"),
    ],
)
def test_mistakes_are_named(three_ataris, arguments, message):
    result = run("stats", "out", *arguments)
    assert (result.exit_code, message in result.stderr) == (2, True), result.stderr


def test_an_older_report_has_no_fates_until_it_is_scanned_again():
    frame = sgfscan.stats(ROOT / "tests/reports/3-parquet")
    assert rows(frame, "lost_share", "ignored_share") == [(None, None)]
    assert "lost_share and ignored_share leave out" in frame.attrs["notes"][-1]


@pytest.fixture
def careers():
    played = [("René", "b", 2000, "B"), ("b", "rene99", 2000, "B"), ("=r", "b", 2001, "B")]
    text = "".join(
        games(1, FIERCE, f"CA[UTF-8]PB[{black}]PW[{white}]DT[{year}]RE[{winner}+R]")
        for black, white, year, winner in played
    )
    scan_text(text, out="out", tables="games")


ALIASES = "name,player\nrene99,René\n=r,René\n"
CAREERS = [("René", 2000, 2, 0.5), ("René", 2001, 1, 1), ("b", 2000, 2, 0.5), ("b", 2001, 1, 0)]


@pytest.mark.parametrize(
    "content",
    [
        ALIASES,
        ALIASES.encode("utf-16"),
        unicodedata.normalize("NFD", ALIASES),
        "My club\n\n Player ; Name ;note\r\nRené; rene99 ;x\r\n;;\r\nRené;'=r\r\n;b\r\n",
        json.dumps([{"name": name, "player": "René"} for name in ("rene99", "=r")]),
    ],
)
def test_careers_need_only_the_games_table(careers, content):
    frame = sgfscan.stats("out", by="player,year", aliases=write("aliases.csv", content))
    assert rows(frame, "player", "year", "games", "win_share") == CAREERS
    (note,) = frame.attrs["notes"]
    assert "no positions or ataris table" in note


def test_aliases_hold_for_filters_views_and_searches(careers):
    aliases = pd.DataFrame({"name": ["rene99", "=r", "rene98"], "player": "René"})
    frame = sgfscan.query("out", "FROM games ORDER BY game", player="rene99", aliases=aliases)
    assert rows(frame, "black_player", "white_player") == [
        ("René", "b"),
        ("b", "René"),
        ("René", "b"),
    ]
    assert "--aliases: No player is named 'rene98'." in " ".join(frame.attrs["notes"])
    hits = sgfscan.find("out", moves="A5", player="René", side="player", aliases=aliases)
    assert rows(hits, "game") == [1]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a,b\n", "no column name, player"),
        ("name,player\na,b\na,c\n", "'a' is given to both 'b' and 'c'"),
        ("name,player\na,b\nb,c\n", "who in turn is 'c'"),
        ("name,player\n,b\n", "has no name"),
        ("name,player\nGo, Seigen,b\n", "double quotes"),
    ],
)
def test_aliases_that_are_in_doubt_are_refused(careers, content, message):
    result = run("stats", "out", "--aliases", write("aliases.csv", content))
    assert (result.exit_code, message in result.stderr) == (2, True)


def test_the_aliases_are_not_written_over(careers):
    arguments = "--aliases", write("aliases.csv", ALIASES), "-o", "aliases.csv"
    for command in ["stats", "out", "--by", "player"], ["find", "out", "--moves", "A5"]:
        assert "is an input" in run(*command, *arguments).stderr
    assert Path("aliases.csv").read_text() == ALIASES


def test_professional_ranks_are_found_or_hinted_at():
    text = games(2, CALM, "BR[9d]WR[6d ama]") + games(1, CALM, "BR[9d]PC[KGS]")
    scan_text(text, out="plain")
    assert "left out 2 games with ranks like 9d" in run("stats", "plain", "--rank", "1p-9p").stderr
    scan_text(text, out="out", professional=True)
    assert rows(sgfscan.stats("out", by="rank"), "rank", "games") == [
        ("6d", 2),
        ("9p", 3),
        (None, 1),
    ]
