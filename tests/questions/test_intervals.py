"""Figures and their intervals, against plain pandas and against simulation."""

import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import sgfscan
from sgfscan.questions import intervals
from sgfscan.questions.figures import Figure
from sgfscan.questions.keys import Key
from sgfscan.questions.labels import Against
from sgfscan.questions.stats import open_corpus
from sgfscan.questions.totals import Comparison, totals
from tests.support import plain_figures, plain_intervals
from tests.support.scans import rows, scan, scan_text
from tests.support.shared import DATA


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    """The sample's games, dealt to twelve players of whom a few play most, and to two years."""
    folder, random = tmp_path_factory.mktemp("sample"), np.random.default_rng(0)
    chances = 1 / np.arange(1, 13) / (1 / np.arange(1, 13)).sum()
    texts = []
    for path in sorted((DATA / "gnugo").glob("*.sgf")):
        black, white = random.choice(12, 2, replace=False, p=chances)
        text = re.sub(r"(P[BW]|DT)\[[^]]*\]", "", path.read_text())
        info = f"PB[p{black}]PW[p{white}]DT[{random.choice([2001, 2002])}]"
        texts.append(text.replace("SZ[", f"{info}SZ[", 1))
    (folder / "games.sgf").write_text("".join(texts))
    tables = scan(folder / "games.sgf", out=folder / "out")
    return folder / "out", {n: tables[n] for n in ("games", "positions", "ataris", "events")}


def as_frame(tables, counts, part, whole, stratum=None):
    """A row for `plain_intervals`, from one of `counts_by_game`."""
    games = tables["games"].set_index("game").loc[[game for _, game in counts]]
    return pd.DataFrame(
        {
            "black": games.black_player,
            "white": games.white_player,
            "part": [game[part] for game in counts.values()],
            "whole": [game[whole] for game in counts.values()],
            "stratum": games[stratum] if stratum else 0,
        }
    )


@pytest.mark.parametrize(
    ("key", "against", "row_of"),
    [
        ("width", 9, lambda game, color, band: game.width),
        ("color", 1, lambda game, color, band: color),
        ("phase", "1-50", lambda game, color, band: f"{50 * band + 1}-{50 * band + 50}"),
        (
            "player",
            "p0",
            lambda game, color, band: (game.black_player, game.white_player)[color - 1],
        ),
    ],
)
def test_every_figure_against_its_definition(sample, key, against, row_of):
    out, tables = sample
    band_moves = 50 if key == "phase" else 10**6
    expected = plain_figures.counts_by_game(tables, row_of, key in ("color", "player"), band_moves)
    found = rows(sgfscan.stats(out, by=key, against=against))
    assert {row[key] for row in found} == set(expected)
    for row in found:
        games, base = expected[row[key]], expected[against]
        assert row["games"] == len(games)
        for name in plain_figures.RATIOS.keys() & row.keys():
            assert row[name] == pytest.approx(plain_figures.ratio(games, name)), name
        if len(games) > 1:
            name, terms = "ataris_per_100_moves", ("ataris", "moves")
            own, other = (
                plain_intervals.Row(as_frame(tables, g, *terms), [1]) for g in (games, base)
            )
            assert row[f"{name}_high"] - row[name] == pytest.approx(100 * own.margin, rel=0.01)
            assert row[f"{name}_diff_high"] - row[f"{name}_diff"] == pytest.approx(
                100 * plain_intervals.margin_of_difference(own, other), rel=0.01, abs=1e-6
            )


def test_adjusted_figures_against_their_definition(sample):
    out, tables = sample
    counts = plain_figures.counts_by_game(tables, lambda game, *_: game.year, per_side=False)
    found = sgfscan.stats(out, by="year", against=2001, adjust="size").set_index("year")
    for name, (part, whole, scale) in plain_figures.RATIOS.items():
        if name not in found:
            continue
        frames = {year: as_frame(tables, counts[year], part, whole, "width") for year in counts}
        wholes = pd.concat(frames.values()).groupby("stratum").whole.sum()
        base, own = (plain_intervals.Row(frames[y], wholes / wholes.sum()) for y in (2001, 2002))
        row = found.loc[2002]
        assert row[name] == pytest.approx(scale * own.value), name
        assert row[f"{name}_diff"] == pytest.approx(scale * (own.value - base.value)), name
        if name.endswith("per_100_moves"):
            assert row[f"{name}_high"] - row[name] == pytest.approx(scale * own.margin, rel=0.01)
            assert row[f"{name}_diff_high"] - row[f"{name}_diff"] == pytest.approx(
                scale * plain_intervals.margin_of_difference(own, base), rel=0.01
            )


def test_the_interval_of_a_distribution_counts_games_that_lack_the_value(sample):
    out, tables = sample
    groups = sgfscan.read_table(out, "groups", ["game", "liberty_count", "position_count"])
    counts = groups.pivot_table("position_count", "game", "liberty_count", "sum", 0)
    assert (counts == 0).any(axis=None)
    games = tables["games"].rename(columns={"black_player": "black", "white_player": "white"})
    for row in rows(sgfscan.distribution(out))[::4]:
        frame = games.assign(part=counts[row["liberty_count"]], whole=counts.sum(axis=1), stratum=0)
        plain = plain_intervals.Row(frame, [1])
        expected = intervals.wilson(plain.value, plain.margin)
        assert (row["share_low"], row["share_high"]) == pytest.approx(expected, rel=0.02)


def test_a_continuation_has_the_interval_of_stats():
    # Black opens at the centre in every game, so its wins are Black's.
    games = [(f"p{n % 3}", f"q{n % 7}", "BBW"[n * n % 5 % 3]) for n in range(40)]
    text = "".join(f"(;SZ[5]PB[{b}]PW[{w}]RE[{won}+R];B[cc];W[bb];B[dd])" for b, w, won in games)
    scan_text(text, out="out")
    (move,) = sgfscan.find("out", moves="C3 B4").attrs["continuations"]
    black = rows(sgfscan.stats("out", by="color"))[0]
    assert black["win_share"] == [won for *_, won in games].count("B") / 40
    for ending in "", "_low", "_high":
        assert move[f"win_share{ending}"] == pytest.approx(black[f"win_share{ending}"])


def test_students_t_and_wilsons_interval():
    for freedom in 1, 1.05, 1.4, 2, 2.7, 7, 12, 45, 300:
        assert intervals.student(freedom) == pytest.approx(
            plain_intervals.student(freedom), rel=0.01
        )
    # The example in Newcombe's paper of 1998: 81 of 263.
    share = 81 / 263
    bounds = intervals.wilson(share, 1.96 * np.sqrt(share * (1 - share) / 263))
    assert bounds == pytest.approx((0.2553, 0.3662), abs=1e-4)


TRIALS = 500
KINDS = [
    (intervals.symmetric, 0.2),
    (intervals.wilson, 0.3),
    (intervals.wilson, 0.02),
    (intervals.skewed, 0.8),
]


def simulated(out, kind, level, black, white, random):
    """Rows by trial and half, whose true ratio is `level`. Players and games differ in how fierce
    they are, and the halves are those of White's names.
    """
    trial = np.arange(black.size) // black.shape[1]
    players = random.gamma(10, 1 / 10, (TRIALS, max(black.max(), white.max()) + 1))
    half = random.integers(2, size=players.shape)[trial, white.ravel()]
    chance = level * (players[trial, black.ravel()] + players[trial, white.ravel()]) / 2
    chance *= random.gamma(10, 1 / 10, len(trial))
    whole = random.integers(20, 60, len(trial))
    if kind is intervals.wilson:
        part = random.binomial(whole, np.minimum(chance, 1))
    else:
        whole = whole if kind is intervals.symmetric else np.ones(len(trial))
        part = random.poisson(chance * whole)
    units = {
        "game_key": np.arange(len(trial)),
        "black_key": black.ravel(),
        "white_key": white.ravel(),
    }
    columns = {name: values.astype(np.uint64) for name, values in units.items()}
    columns |= {"key_0": trial, "key_1": half, "part": part * 1.0, "whole": whole * 1.0}
    keys, figures = [Key("trial", ""), Key("half", "")], [Figure("x", "part", "whole", kind)]
    with open_corpus(out, None, False) as corpus:
        relation = corpus.database.connection.from_arrow(pa.table(columns))
        relation.select("*, hash(0) AS stratum").create("clusters")
        halves = totals(corpus, keys, ["games"], figures, Comparison(Against(keys[1], 0)))
        halves = halves.rows.read_all().to_pandas().query("half == 1")
        return totals(
            corpus, keys[:1], ["games"], figures, None
        ).rows.read_all().to_pandas(), halves


def covered(frame, name, truth):
    frame = frame.dropna(subset=f"{name}_low")
    assert len(frame) > TRIALS / 3
    return ((frame[f"{name}_low"] <= truth) & (truth <= frame[f"{name}_high"])).mean()


@pytest.mark.parametrize(("kind", "level"), KINDS)
@pytest.mark.parametrize("skew", [0, 1])
def test_random_halves_of_the_players_seldom_differ(sample, kind, level, skew):
    random, chances = np.random.default_rng(1), 1 / np.arange(1, 101) ** skew
    white = random.choice(100, (TRIALS, 200), p=chances / chances.sum())
    black = (white + random.integers(1, 100, white.shape)) % 100
    whole, halves = simulated(sample[0], kind, level, black, white, random)
    assert 0.91 <= covered(whole, "x", level) <= (1 if skew else 0.985)
    assert 0.91 <= covered(halves, "x_diff", 0) <= (1 if skew else 0.985)


@pytest.mark.parametrize(("kind", "level"), KINDS)
@pytest.mark.parametrize("games", [2, 3, 10])
def test_a_few_games_are_covered(sample, kind, level, games):
    black = np.tile(np.arange(games), (TRIALS, 1))
    whole, _ = simulated(sample[0], kind, level, black, black + games, np.random.default_rng(2))
    assert covered(whole, "x", level) >= 0.9


def test_games_that_all_agree_give_no_interval():
    scan_text("(;SZ[5]RE[B+R];B[cc];W[bb];B[dd])" * 3, out="out")
    frame = sgfscan.stats("out", by="color", against="white")
    assert rows(frame, "win_share", "win_share_low", "win_share_diff", "win_share_diff_low")[0] == (
        1, None, 1, None,
    )  # fmt: skip
    (move,) = sgfscan.find("out", moves="C3").attrs["continuations"]
    assert (move["win_share"], move["win_share_high"]) == (0, None)


def test_to_find_no_ladder_in_many_games_gives_a_bound():
    scan_text("(;SZ[5];B[cc])" * 100 + "(;SZ[7];B[cc])", out="out")
    found = rows(sgfscan.stats("out", by="size"), "ladders_per_100_games_high")
    assert found == [pytest.approx(plain_intervals.student(99) ** 2, rel=0.01), None]
