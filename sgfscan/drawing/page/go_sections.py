"""The sections on Go games. A chart with no data, or with one dot, is left out."""

import math
from collections.abc import Iterator

from sgfscan.drawing.marks import COLOR_NAMES
from sgfscan.drawing.page import go_charts
from sgfscan.drawing.page.examples import Examples
from sgfscan.drawing.page.heat_maps import heat_maps
from sgfscan.drawing.page.parts import (
    Section,
    TableCell,
    Tile,
    difference_cell,
    figure_cell,
    figure_tile,
)
from sgfscan.drawing.page.series import Series
from sgfscan.drawing.statistics_table import Row, number
from sgfscan.games.text import counted
from sgfscan.questions import places
from sgfscan.questions.corpus import Corpus
from sgfscan.questions.go_figures import evaluation_note, go_figures

_TITLES = {
    "games": "Games",
    "win_share": "Games won",
    "ataris_per_100_moves": "Ataris per 100 moves",
    "distinct_ataris_per_100_moves": "Distinct ataris per 100 moves",
    "given_per_100_moves": "Ataris given per 100 moves",
    "suffered_per_100_moves": "Ataris suffered per 100 moves",
    "atari_position_share": "Positions with an atari",
    "self_atari_share": "Self-ataris",
    "ko_share": "Ataris from ko captures",
    "captured_share": "Ataris that end in capture",
    "escaped_share": "Ataris that end in escape",
    "open_share": "Ataris that stay open",
    "lost_share": "Ataris whose stones are lost in the end",
    "trapped_share": "Ataris with no escape",
    "answered_share": "Ataris answered at once",
    "ignored_share": "Ataris ignored",
    "answered_cost": "Points lost by answering an atari",
    "ignored_cost": "Points lost by ignoring an atari",
    "points_lost_per_move": "Points lost per evaluated move",
    "mean_group_size": "Stones in an atari",
    "mean_duration": "Moves that an atari lasts",
    "ladders_per_100_games": "Ladders per 100 games",
    "ko_fights_per_100_games": "Ko fights per 100 games",
}
# Of one table of a comparison, so that it fits a sheet of paper.
_MOST_COLUMNS = 5
_RATE = "ataris_per_100_moves"
DIFFERENCES = (
    "Intervals are 95%. Bold marks a difference whose interval leaves out zero, as about one in "
    "twenty does by chance."
)


def go_sections(series: Series, roles: Series | None, examples: Examples) -> Iterator[Section]:
    """`roles` are a player and their opponents. They are also the `series`, unless `--by` is."""
    corpus = series.corpus
    [overall] = go_figures(corpus, [], per_side=series.per_side).rows.read_all().to_pylist()
    if not overall["games"]:
        return
    has_tactics = overall["distinct_ataris_per_100_moves"] is not None
    yield Section("", tiles=_headline(overall))
    if roles:
        yield _results(roles)
        yield from _comparison(roles, "Against their opponents")
        yield examples.missed_chances() or examples.puzzles()
    if series.key and series is not roles:
        yield from _comparison(series, f"Compared by {series.key.name}")
    yield Section(
        "How often",
        "An atari counts once, when a group is first left with one liberty. Bands and lines are "
        "95% intervals, which allow for games that share a player. The axes need "
        f"not start at zero.{series.overlaid_text}",
        charts=[
            chart._replace(subject="Ataris per 100 moves")
            for chart in go_charts.rates(series, with_series=series is not roles)
        ],
    )
    if has_tactics:
        yield _tactics(series, overall)
        yield _costs(corpus, overall)
        yield examples.longest_ladders()
    where = heat_maps(corpus, roles)
    if series.key and series is not roles:
        where.text += " The groups of --by are counted together here."
    yield where
    text = "What becomes of an atari, and how close groups stand to one."
    if overall["lost_share"] is not None:
        lost = number(overall, "lost_share")
        text += f" Counting those that escape at first, {lost} lose their stones in the end."
    yield Section("Groups", text + series.overlaid_text, charts=list(go_charts.groups(series)))
    yield examples.largest_captures()


def _headline(row: Row) -> list[Tile]:
    def share(name: str) -> str:
        return number(row, f"{name}_share")

    return [
        Tile(
            number(row, "games"),
            "game" + ("s" if row["games"] != 1 else ""),
            counted(row["moves"], "move"),
        ),
        figure_tile(row, _RATE, "ataris per 100 moves"),
        Tile(
            share("atari_position"),
            "of positions hold an atari",
            counted(row["positions"], "position"),
        ),
        Tile(
            share("captured"),
            "of ataris end in capture",
            f"{share('escaped')} escape, {share('open')} stay open",
        ),
        Tile(share("self_atari"), "are self-ataris", f"and {share('ko')} ko captures"),
        Tile(
            number(row, "mean_group_size"),
            "stones in a mean atari",
            counted(row["ataris"], "atari"),
        ),
    ]


def _results(roles: Series) -> Section:
    counts = places.results(roles.corpus)
    table = [
        [TableCell(text) for text in ("Playing", "Games", "Won", "Lost", "Drawn", "No result")]
    ]
    for color, games in counts.groupby("color"):
        winner = games["winner"]
        kinds = [
            games["count"] > 0,
            winner == color,
            winner == 3 - color,
            winner == 0,
            winner.isna(),
        ]
        table.append(
            [
                TableCell(COLOR_NAMES[color]),
                *(TableCell(f"{games['count'][k].sum():,}") for k in kinds),
            ]
        )
    return Section("Results", table=table)


def _comparison(series: Series, title: str) -> Iterator[Section]:
    assert series.key
    rows, base_value, _ = series.compared
    labels = [series.label(row[series.key.name]) for row in rows]
    bases = [row[series.key.name] == base_value for row in rows]
    names = [name for name in _TITLES if any(row.get(name) is not None for row in rows)]
    if len(rows) <= 2:
        others = [row for row, is_the_base in zip(rows, bases, strict=True) if not is_the_base]
        table = [[TableCell(text) for text in ("", *labels, *["Difference"] * len(others))]]
        for name in names:
            differences = [difference_cell(row, name) for row in others]
            table.append(
                [TableCell(_TITLES[name]), *(figure_cell(r, name) for r in rows), *differences]
            )
        tables = [table]
    else:
        table_count = math.ceil(len(rows) / _MOST_COLUMNS)
        width = math.ceil(len(rows) / table_count)
        tables = []
        for start in range(0, len(rows), width):
            some = slice(start, start + width)
            body = [[TableCell(_TITLES[n]), *(_both(row, n) for row in rows[some])] for n in names]
            tables.append([[TableCell(text) for text in ("", *labels[some])], *body])
    base = labels[bases.index(True)] if any(bases) else ""
    text = f"Differences are from “{base}”. {DIFFERENCES} " if len(rows) > 1 else ""
    yield Section(title, series.adjusted_text + text + series.note, table=tables[0])
    yield from (Section("", table=table) for table in tables[1:])


def _both(row: Row, name: str) -> TableCell:
    """A figure, with its difference and that one's interval under it."""
    difference = difference_cell(row, name)
    return TableCell(
        number(row, name), [difference.text, *difference.details], difference.stands_out
    )


def _tactics(series: Series, row: Row) -> Section:
    tiles = {
        "distinct_ataris_per_100_moves": "distinct ataris per 100 moves",
        "trapped_share": "of ataris have no escape",
        "answered_share": "of those that can escape are answered at once",
        "ignored_share": "of those are ignored",
        "ladders_per_100_games": "ladders per 100 games",
        "ko_fights_per_100_games": "ko fights per 100 games",
    }
    return Section(
        "Tactics",
        "A ladder or a ko fight is one distinct atari. The shares are of ataris that the opponent "
        "caused. A group has no escape if it is caught in a ladder or worse; the reading knows "
        "nothing of nets or eyes. One that could escape only by taking a ko back at once is in "
        "none of the counts. To give atari or capture elsewhere is not to ignore an atari."
        + series.overlaid_text,
        tiles=[
            figure_tile(row, name, text) for name, text in tiles.items() if row[name] is not None
        ],
        charts=list(go_charts.tactics(series)),
    )


def _costs(corpus: Corpus, row: Row) -> Section:
    """Empty without evaluations."""
    texts = {
        "answered_cost": "points lost by answering an atari",
        "ignored_cost": "points lost by ignoring one",
        "points_lost_per_move": "points lost per evaluated move",
    }
    tiles = [figure_tile(row, n, text) for n, text in texts.items() if row.get(n) is not None]
    if not tiles:
        return Section("")
    text = (
        "A move's cost is how far it lowered KataGo's estimate of its player's lead. A cost below "
        "zero means that KataGo had underrated the position."
    )
    return Section("What it cost", f"{text} {evaluation_note(corpus)}", tiles=tiles)
