"""Where ataris happen, how they end by group size, and the largest captures."""

from collections import Counter
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from sgfscan.statistics.corpus import Corpus
from sgfscan.statistics.lockstep import Array, Chunk, main_line
from sgfscan.statistics.totals import Totals

SIZE_BANDS = {"1": 1, "2": 2, "3": 3, "4-5": 4, "6-9": 6, "10+": 10}
OUTCOMES = ("captured", "escaped", "open", "removed")


class Capture(NamedTuple):
    # The game's row of `games` and the capturing move's row of `positions`.
    game: dict[str, Any]
    move: dict[str, Any]
    # The boards before and after the move, if the report has `groups` to rebuild them from.
    before: Array = None
    after: Array = None


def liberty_maps(corpus: Corpus) -> dict[tuple[int, int], Array]:
    """By height and width: at each point, how many ataris had their last liberty there."""
    counts: Counter[tuple[int, ...]] = Counter()
    for chunk in corpus.chunks({"ataris": ["liberty_row", "liberty_column"]}):
        ataris = chunk.rows["ataris"]
        sizes = chunk.games[["height", "width"]].iloc[ataris.slots]
        points = sizes.assign(
            row=ataris.numbers("liberty_row"), column=ataris.numbers("liberty_column")
        )
        counts.update(points.value_counts().to_dict())
    maps: dict[tuple[int, int], Array] = {}
    for (height, width, row, column), count in counts.items():
        maps.setdefault((height, width), np.zeros((height, width), int))[row, column] = count
    return maps


def outcomes_by_size(corpus: Corpus) -> pd.DataFrame:
    """Ataris by the band of their starting size (rows) and their outcome (columns)."""
    totals = Totals(["band"])
    for chunk in corpus.chunks({"ataris": ["stone_count", "outcome"]}):
        ataris = chunk.rows["ataris"]
        bands = np.digitize(ataris.numbers("stone_count"), list(SIZE_BANDS.values())) - 1
        totals.add(
            pd.DataFrame({"band": bands} | {o: ataris.equals("outcome", o) for o in OUTCOMES})
        )
    counts = totals.result(OUTCOMES).set_index("band").sort_index()
    return counts.rename(index=dict(enumerate(SIZE_BANDS)))


def largest_captures(corpus: Corpus, count: int) -> list[Capture]:
    """The largest capture of each of `count` different games."""
    columns = ["node", "parent_node", "move_number", "color", "row", "column", "captured_stones"]
    found: dict[str, Capture] = {}
    for chunk in corpus.chunks({"positions": columns}):
        moves = main_line(chunk.rows["positions"], chunk.games)
        moves = moves.where(moves.numbers("captured_stones") > 0)
        ranked = pd.DataFrame(
            {
                "stones": moves.numbers("captured_stones"),
                "game": chunk.games["signature"].array.take(moves.slots),
            }
        ).sort_values("stones", ascending=False, kind="stable")
        for index in ranked.drop_duplicates("game").index[:count]:
            game = chunk.games.iloc[moves.slots[index]].dropna().to_dict()
            found.setdefault(
                game["signature"], Capture(game, moves.table.slice(index, 1).to_pylist()[0])
            )
        best = sorted(found.values(), key=lambda capture: -capture.move["captured_stones"])
        found = {capture.game["signature"]: capture for capture in best[:count]}

    return _with_boards(corpus, list(found.values()))


def _with_boards(corpus: Corpus, captures: list[Capture]) -> list[Capture]:
    if not captures or not all("groups" in report.tables for report in corpus.reports):
        return captures
    key = ["source", "game", "signature"]
    waiting = {tuple(capture.game[name] for name in key): n for n, capture in enumerate(captures)}
    for chunk in corpus.chunks({"groups": ["node", "last_node", "color", "connected_group_cells"]}):
        for slot, game in enumerate(chunk.games[key].itertuples(index=False, name=None)):
            if (index := waiting.pop(game, None)) is not None:
                move = captures[index].move
                before, after = (_board(chunk, slot, move[n]) for n in ("parent_node", "node"))
                captures[index] = captures[index]._replace(before=before, after=after)
        if not waiting:
            break
    return captures


def _board(chunk: Chunk, slot: int, node: int | None) -> Array:
    groups, game = chunk.rows["groups"], chunk.games.iloc[slot]
    board = np.zeros((game["height"], game["width"]), np.int8)
    if node is not None:
        standing = (groups.numbers("node") <= node) & (node <= groups.numbers("last_node"))
        for group in groups.where(standing & (groups.slots == slot)).table.to_pylist():
            board[tuple(np.transpose(group["connected_group_cells"]))] = group["color"]
    return board
