"""Which charts the page has of Go games, and what goes into each."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from sgfscan.drawing.page import charts
from sgfscan.drawing.page.charts import Points
from sgfscan.drawing.page.parts import Chart
from sgfscan.drawing.page.series import Series, least_games
from sgfscan.questions import places
from sgfscan.questions.filters import rank_of, read_strength
from sgfscan.questions.keys import SIZE_BANDS, named
from sgfscan.questions.stats import ranked_servers

_RATE, _RATE_LABEL = "ataris_per_100_moves", "ataris per 100 moves"
_BAND_MOVES = 10
_LONGEST_KO = 8

Frames = Mapping[str, pd.DataFrame]


def rates(series: Series, with_series: bool) -> Iterator[Chart]:
    """`with_series` adds a chart of the series themselves."""
    key = series.key
    if key and with_series and key.name not in ("year", "size", "rank", "phase"):
        rows = [row for row in series.compared.rows if row[key.name] in series.games]
        frame = pd.DataFrame(rows, columns=[_RATE, f"{_RATE}_low", f"{_RATE}_high"], dtype=float)
        if frame[_RATE].count() > 1:
            points = _points([series.label(row[key.name]) for row in rows], frame, _RATE)
            image = charts.row_dots(points, _RATE_LABEL)
            yield Chart(f"By {key.name}", image, series.adjusted_text.strip())
    yield from _by_move_number(series, _RATE, "By move number", _RATE_LABEL, _BAND_MOVES)

    sides = {"ataris given": "given_per_100_moves", "ataris suffered": "suffered_per_100_moves"}
    frames, note = _drawable(series, "rank", [_RATE, *sides.values()])
    if ranks := _without_gaps(_places(frames, "rank", read_strength)):
        shown = {
            name: _points(rows["rank"].map(ranks.index), rows, column)
            for label, rows in frames.items()
            for name, column in ({label: _RATE} if label else sides).items()
        }
        if len(servers := ranked_servers(series.corpus)) > 1 and not (key and key.name == "server"):
            note += f" Pools the rank scales of: {', '.join(servers)}."
        whose = "Ataris that an opponent caused" if "" in frames else "Ataris of a player's groups"
        caption = f"{whose}, per 100 of the player's own moves.{note}"
        image = charts.dots(shown, "rank", _RATE_LABEL, ranks)
        yield Chart("By rank", image, caption, "coalesce(black_rank, white_rank) IS NOT NULL")

    frames, note = _drawable(series, "year", [_RATE])
    if found := _places(frames, "year", int):
        years = range(int(found[0]), int(found[-1]) + 1)
        shown = {k: _points(rows["year"] - years[0], rows, _RATE) for k, rows in frames.items()}
        image = charts.dots(shown, "year", _RATE_LABEL, list(map(str, years)))
        yield Chart("By year", image, f"Games with a date.{note}", "year IS NOT NULL")

    frames, note = _drawable(series, "size", [_RATE])
    if sizes := _places(frames, "size", lambda size: np.prod(list(map(int, size.split("x"))))):
        shown = {
            k: _points(rows["size"].map(sizes.index), rows, _RATE) for k, rows in frames.items()
        }
        image = charts.dots(shown, "board", _RATE_LABEL, sizes)
        yield Chart("By board size", image, f"Columns by rows.{note}")


def tactics(series: Series) -> Iterator[Chart]:
    replies = places.replies(series.corpus, series.key_of_counts, series.per_side)
    caption = "The owner's next move: extending, capturing a neighbour, or playing elsewhere."
    if series.key_of_counts:
        rows = series.split(replies[~replies["trapped"].astype(bool)], has_room=True)
        caption += " Only groups that had an escape count."
    else:
        names = {False: "had an escape", True: "had none"}
        rows = {names[trapped]: counts for trapped, counts in replies.groupby("trapped")}
    sums = {
        label: part.groupby("reply")["count"].sum() for label, part in rows.items() if len(part)
    }
    if sums:
        counts = pd.DataFrame(sums, ["extend", "capture", "elsewhere"]).T.fillna(0)
        colors = [charts.BLUE, charts.GREEN, charts.GREY]
        yield Chart(
            "Replies to an atari", charts.stacked_shares(counts, colors, "share of ataris"), caption
        )
    yield from _by_move_number(
        series, "answered_share", "Answered, by move number", "share answered at once", 50
    )
    yield from _events(series)


def _events(series: Series) -> Iterator[Chart]:
    corpus, key = series.corpus, series.key_of_counts
    events = places.events(corpus, key, series.per_side)
    kinds = events.groupby("kind")["count"].sum().sort_values(ascending=False)
    parts = series.split(events) if key else {}
    if len(kinds) > 1:
        caption = "A chase is a run of three or more ataris that is no ladder."
        if key:
            games = series.split(places.games_with_events(corpus, key, series.per_side))
            rates = {
                label: 100 * rows.groupby("kind")["count"].sum() / games[label]["count"].sum()
                for label, rows in parts.items()
                if len(games[label])
            }
            heights = pd.DataFrame(rates, kinds.index).fillna(0)
            heights.index = heights.index.str.replace("_", "\n")
            image = charts.grouped_bars(heights, "", "events per 100 games")
        else:
            kinds.index = [f"{k}\n{count:,}".replace("_", "\n") for k, count in kinds.items()]
            image = charts.bars(kinds, "", "events")
        yield Chart("Events", image, caption)

    def ko_lengths(rows: pd.DataFrame) -> pd.Series:
        return _up_to(rows[rows["kind"] == "ko"].set_index("length")["count"], _LONGEST_KO)

    if len(lengths := ko_lengths(events)) > 1:
        if key:
            counts = pd.DataFrame({k: ko_lengths(rows) for k, rows in parts.items()}, lengths.index)
            shares = (counts / counts.sum()).dropna(axis=1, how="all").fillna(0)
            image = charts.grouped_bars(shares, "captures", "share of ko fights")
        else:
            image = charts.bars(lengths, "captures", "ko fights")
        yield Chart("Length of ko fights", image, "A ko that is taken only once is no fight.")


def groups(series: Series) -> Iterator[Chart]:
    corpus, bands = series.corpus, list(SIZE_BANDS)
    key = series.key_of_counts
    outcomes = places.outcomes_by_size(corpus, key, series.per_side)
    x_label = "stones when the atari began"
    if key and outcomes["stones"].nunique() > 1:
        shown = {}
        for label, rows in series.split(outcomes).items():
            counts = _crossed(rows, "stones", "outcome", ["captured"])["captured"]
            shown[label] = Points(counts.index, counts / rows.groupby("stones")["count"].sum())
        image = charts.curves(shown, x_label, "share captured", bands)
        yield Chart("Outcome by group size", image, "Ataris that end in capture.")
    elif len(outcomes):
        counts = _crossed(outcomes, "stones", "outcome", ["captured", "escaped", "open", "removed"])
        colors = [charts.RED, charts.BLUE, charts.GREY, charts.GOLD]
        image = charts.stacked_shares(
            counts.rename(bands.__getitem__), colors, "share of ataris", x_label
        )
        caption = "Open ataris stood to the end. A ladder is several escapes and one capture."
        yield Chart("Outcome by group size", image, caption)

    if not all("groups" in report.tables for report in corpus.reports_of_type):
        return
    found, most = places.liberties(corpus, key, series.per_side), places.MOST_LIBERTIES
    if found["liberties"].nunique() > 1:
        caption = "Every group at every position."
        if key:
            shown = {
                label: Points(rows["liberties"], rows["count"] / rows["count"].sum())
                for label, rows in series.split(found).items()
            }
            ticks = [*map(str, range(most)), f"{most}+"]
            image = charts.curves(shown, "liberties", "share of groups", ticks)
        else:
            counts = _up_to(found.set_index("liberties")["count"], most)
            image = charts.bars(counts / counts.sum(), "liberties", "share of groups", red="1")
            caption += " Red is atari."
        yield Chart("Liberties", image, caption)


def _by_move_number(
    series: Series, column: str, title: str, y_label: str, band: int
) -> Iterator[Chart]:
    frames, note = _drawable(series, "phase", [column], band)
    if _places(frames, "phase", str):
        shown = {}
        for label, rows in frames.items():
            middles = [int(moves.split("-")[0]) + (band - 1) / 2 for moves in rows["phase"]]
            shown[label] = _points(middles, rows, column)
        yield Chart(
            title, charts.curves(shown, "move number", y_label), f"In bands of {band} moves.{note}"
        )


def _drawable(
    series: Series, key: str, columns: Sequence[str], band: int = 50
) -> tuple[Frames, str]:
    """The rows worth drawing, and a note on the rest."""
    if key in ("year", "size"):
        # One value would be one dot, so its figures are not worked out.
        values = f"SELECT DISTINCT {named(key)[0].sql} FROM games LIMIT 2"
        if len(series.corpus.database.execute(values)) < 2:
            return {}, ""
    frames = series.rows(named(key), columns, band)
    frames = {label: rows.dropna(subset=[key, columns[0]]) for label, rows in frames.items()}
    games = pd.concat([rows["games"] for rows in frames.values()])
    least = least_games(games)
    if (games >= least).all():
        return frames, ""
    note = f" Points with under {least} games are not drawn."
    return {label: rows[rows["games"] >= least] for label, rows in frames.items()}, note


def _places(frames: Frames, key: str, order: Callable[[Any], Any]) -> list[Any]:
    """The values along the axis, or none if there is only one."""
    values = sorted(
        {value for rows in frames.values() for value in rows[key]}, key=lambda v: (order(v), v)
    )
    return values if len(values) > 1 else []


def _without_gaps(ranks: list[str]) -> list[str]:
    """These ranks, and those between them on the amateur scale and on the professional one."""
    strengths = list(map(read_strength, ranks))
    scales = [s for s in strengths if s < 100], [s for s in strengths if s > 100]
    # There is no rank between 1k and 1d.
    return [rank_of(s) for scale in scales if scale for s in range(scale[0], scale[-1] + 1) if s]


def _points(x: Any, rows: pd.DataFrame, column: str) -> Points:
    return Points(list(x), *(rows[column + end].to_numpy(float) for end in ("", "_low", "_high")))


def _crossed(counts: pd.DataFrame, rows: str, columns: str, order: list[str]) -> pd.DataFrame:
    crossed = counts.groupby([rows, columns])["count"].sum().unstack(fill_value=0)
    return crossed.reindex(columns=order, fill_value=0)


def _up_to(counts: pd.Series, most: int) -> pd.Series:
    """Counts by a number, without gaps, and with those from `most` on as one."""
    if counts.empty:
        return counts
    pooled = counts.groupby(np.minimum(counts.index, most)).sum()
    filled = pooled.reindex(range(pooled.index.min(), pooled.index.max() + 1), fill_value=0)
    return filled.rename(lambda number: f"{number}+" if number == most else str(number))
