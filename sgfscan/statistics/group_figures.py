"""How liberty counts and group sizes are distributed over all groups at all positions."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from sgfscan.statistics.corpus import Corpus
from sgfscan.statistics.keys import SIDE_KEYS, in_order, key_columns
from sgfscan.statistics.lockstep import main_line
from sgfscan.statistics.totals import Totals, sum_by

MEASURES = {"liberties": "liberty_count", "sizes": "stone_count"}


def group_figures(corpus: Corpus, keys: Sequence[str], measure: str) -> pd.DataFrame:
    corpus.require_every_position()
    column = MEASURES[measure]
    tables = {"groups": ["node", "color", "position_count", column]}
    if any(report.manifest.options["variations"] for report in corpus.reports):
        tables["positions"] = ["node"]
    totals = Totals([*keys, column])
    for chunk in corpus.chunks(tables):
        groups = chunk.rows["groups"]
        if "positions" in tables:
            positions = main_line(chunk.rows["positions"], chunk.games)
            last_nodes = np.full(len(chunk.games), -1)
            np.maximum.at(last_nodes, positions.slots, positions.numbers("node"))
            groups = groups.where(groups.numbers("node") <= last_nodes[groups.slots])
        if any(key in SIDE_KEYS for key in keys):
            sides = corpus.filters.matching_sides(chunk.games)
            groups = groups.where(sides[groups.slots, groups.numbers("color") - 1])
        rows = {
            "unit": 2 * groups.slots + groups.numbers("color") - 1,
            column: groups.numbers(column),
            "group_positions": groups.numbers("position_count").astype(np.int64),
        }
        frame = sum_by(pd.DataFrame(rows), ["unit", column])
        slots, sides = np.divmod(frame.pop("unit").to_numpy(), 2)
        totals.add(frame.assign(**key_columns(chunk.games, keys, slots, sides)))

    sums = in_order(totals.result(["group_positions"]), [*keys, column])
    by_keys = sums.groupby(list(keys) or np.zeros(len(sums)), dropna=False)
    return sums.assign(share=sums["group_positions"] / by_keys["group_positions"].transform("sum"))
