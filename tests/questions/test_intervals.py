"""Figures and their intervals, against plain pandas and against simulation."""

import numpy as np
import pytest

import sgfscan
from sgfscan.questions import intervals
from tests.support import plain_figures
from tests.support.scans import rows, scan
from tests.support.shared import DATA


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    out = tmp_path_factory.mktemp("sample") / "out"
    tables = scan(DATA / "gnugo", out=out)
    return out, {name: tables[name] for name in ("games", "positions", "ataris", "events")}


@pytest.mark.parametrize(
    ("key", "against", "row_of"),
    [
        ("width", 9, lambda game, color, band: game.width),
        ("color", 1, lambda game, color, band: color),
        ("phase", "1-50", lambda game, color, band: f"{50 * band + 1}-{50 * band + 50}"),
    ],
)
def test_every_figure_against_its_definition(sample, key, against, row_of):
    out, tables = sample
    band_moves = 50 if key == "phase" else 10**6
    expected = plain_figures.counts_by_game(tables, row_of, key == "color", band_moves)
    found = rows(sgfscan.stats(out, by=key, against=against))
    assert {row[key] for row in found} == set(expected)
    for row in found:
        games, base = expected[row[key]], expected[against]
        assert row["games"] == len(games)
        for name in plain_figures.RATIOS.keys() & row.keys():
            assert row[name] == pytest.approx(plain_figures.ratio(games, name)), name
            if name.endswith("per_100_moves") and len(games) > 1:
                assert row[f"{name}_high"] - row[name] == pytest.approx(
                    plain_figures.margin(games, name)
                )
                assert row[f"{name}_diff_high"] - row[f"{name}_diff"] == pytest.approx(
                    plain_figures.margin(games, name, base)
                )


def test_intervals_agree_with_a_bootstrap_over_games(sample):
    out, tables = sample
    games = plain_figures.counts_by_game(tables, lambda *_: 0, per_side=False)[0]
    draws = np.random.default_rng(0).integers(len(games), size=(20_000, len(games)))
    (row,) = rows(sgfscan.stats(out))
    for name in "ataris_per_100_moves", "captured_share", "answered_share", "mean_duration":
        *terms, scale = plain_figures.RATIOS[name]
        part, whole = (np.array([g[t] for g in games.values()])[draws].sum(axis=1) for t in terms)
        low, high = np.percentile(scale * part / whole, [2.5, 97.5])
        ours = row[f"{name}_low"], row[f"{name}_high"]
        assert ours == pytest.approx((low, high), abs=0.08 * (high - low)), name


def test_the_interval_of_a_distribution_counts_games_that_lack_the_value(sample):
    out, _ = sample
    groups = sgfscan.read_table(out, "groups", ["source", "liberty_count", "position_count"])
    counts = groups.pivot_table("position_count", "liberty_count", "source", "sum", 0).to_numpy()
    low, high = intervals.clustered_wilson(summed(counts, counts.sum(axis=0) + 0 * counts))
    frame = sgfscan.distribution(out)
    assert (counts == 0).any()
    assert np.allclose(frame[["share_low", "share_high"]], np.c_[low, high])


def summed(part, whole):
    """Each row of the arrays is a sample, and each column a game."""
    terms = whole > 0, part, whole, part**2, part * whole, whole**2
    return intervals.Sums(*(term.sum(axis=1).astype(float) for term in terms))


def simulated(kind, random, shape, fierceness, level):
    """Parts and wholes of games whose true ratio is `level`. A fierce game has more of all."""
    whole = random.integers(20, 60, shape)
    if kind is intervals.normal:
        return random.poisson(level * fierceness * whole), whole
    if kind is intervals.clustered_wilson:
        return random.binomial(whole, np.minimum(level * fierceness, 1)), whole
    if kind is intervals.wilson:
        return random.binomial(1, level, shape), np.ones(shape)
    return random.poisson(level * fierceness), np.ones(shape)


@pytest.mark.parametrize("shares_games", [True, False])
@pytest.mark.parametrize(
    ("kind", "level"),
    [
        (intervals.normal, 0.2),
        (intervals.clustered_wilson, 0.3),
        (intervals.clustered_wilson, 0.002),
        (intervals.wilson, 0.6),
        (intervals.rare_count, 0.8),
        (intervals.rare_count, 0.03),
    ],
)
def test_intervals_cover_the_truth_about_95_times_in_100(kind, level, shares_games):
    random, shape = np.random.default_rng(1), (2000, 100)
    fierceness = random.gamma(6, 1 / 6, (2, *shape))
    own = simulated(kind, random, shape, fierceness[0], level)
    base = simulated(kind, random, shape, fierceness[int(not shares_games)], level * 0.8)
    shared = intervals.Shared(*((a * b).sum(axis=1) * shares_games for a in own for b in base))
    for (low, high), truth in (
        (kind(summed(*own)), level),
        (intervals.difference(summed(*own), summed(*base), shared, kind), level * 0.2),
    ):
        assert 0.93 <= np.mean((low <= truth) & (truth <= high)) <= 0.985
