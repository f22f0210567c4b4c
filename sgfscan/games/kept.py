"""Records as rows of an Arrow table: the form in which a report keeps them and batches hold them.

A row has all that reading gave, so every table can be built from it without the inputs. A record
that was skipped has a row too, with only its key and its problem.
"""

import json
from collections.abc import Iterator, Sequence
from dataclasses import fields
from functools import lru_cache
from operator import attrgetter
from typing import Any, get_args

import numpy as np
import numpy.typing as npt
import pyarrow as pa

from sgfscan.games.problems import Problem, Skipped
from sgfscan.games.record import GameInfo, Record, Tree
from sgfscan.games.rulesets import parse_rules
from sgfscan.games.signature import signature

RecordOrSkip = Record | Skipped

_TYPES: dict[Any, pa.DataType] = {str: pa.string(), int: pa.int32(), float: pa.float64()}
_INFO = {field.name: _TYPES[(*get_args(field.type), field.type)[0]] for field in fields(GameInfo)}
_COUNTS = ("node_count", "main_line_nodes", "main_line_steps")

KEPT = pa.schema(
    {
        "source": pa.string(),
        "game": pa.int64(),
        # A JSON list of each problem's code, message and node.
        "problems": pa.string(),
        # Null for a record that was skipped, as is all that follows.
        "game_type": pa.string(),
        "height": pa.int32(),
        "width": pa.int32(),
        # Little-endian 16-bit steps.
        "steps": pa.binary(),
        **dict.fromkeys(_COUNTS, pa.int32()),
        # JSON lists of [node, parent] and of [node, colour]; a JSON [row, column].
        "branches": pa.string(),
        "to_move": pa.string(),
        "selected_stone": pa.string(),
        "overridden": pa.bool_(),
        "signature": pa.string(),
        **_INFO,
        # A JSON list of [node, property, value].
        "annotations": pa.string(),
    }
)

_counts_of, _info_of = attrgetter(*_COUNTS), attrgetter(*_INFO)
_NO_GAME = (None,) * (len(KEPT) - 3)


def keep(entries: Sequence[RecordOrSkip]) -> pa.Table:
    """One row for each entry."""
    columns = zip(*map(_row, entries), strict=True)
    return pa.Table.from_arrays(list(map(pa.array, columns, KEPT.types)), schema=KEPT)


def restore(rows: pa.Table) -> Iterator[RecordOrSkip]:
    """The entries that `keep` made these rows from, without their annotations."""
    for row in rows.to_pylist():
        problems = read_problems(row["problems"])
        if row["game_type"] is None:
            yield Skipped(row["source"], row["game"], problems[0])
            continue
        steps = np.frombuffer(row["steps"], "<u2")
        stone = row["selected_stone"] and tuple(json.loads(row["selected_stone"]))
        yield Record(
            row["source"],
            row["game"],
            row["height"],
            row["width"],
            Tree(steps, branches=read_pairs(row["branches"]), **{n: row[n] for n in _COUNTS}),
            GameInfo(**{name: row[name] for name in _INFO}),
            list(problems),
            rules=parse_rules(row["rules"]) if row["game_type"] == "inarow" else None,
            overridden=row["overridden"],
            to_move=read_pairs(row["to_move"]),
            selected_stone=stone,
        )


def steps_of(games: pa.Table) -> tuple[npt.NDArray[np.uint16], npt.NDArray[np.int64]]:
    """All the games' steps in one array; and where each game's start, and the last one's end."""
    column = games["steps"].combine_chunks()
    _, offsets, content = column.buffers()
    ends = np.frombuffer(offsets, np.int32, len(column) + 1, 4 * column.offset).astype(np.int64)
    steps = np.frombuffer(content or b"", "<u2", (ends[-1] - ends[0]) // 2, ends[0])
    # A copy, since Numba compiles a kernel anew for an array that is read-only.
    return steps.astype(np.uint16), (ends - ends[0]) // 2


@lru_cache(maxsize=256)
def read_problems(written: str | None) -> tuple[Problem, ...]:
    """The problems in a row's `problems`."""
    return tuple(Problem(*problem) for problem in json.loads(written or "[]"))


def read_pairs(written: str | None) -> dict[int, int]:
    """The mapping in a row's `branches` or `to_move`."""
    return dict(json.loads(written)) if written else {}


def _row(entry: RecordOrSkip) -> tuple[Any, ...]:
    if isinstance(entry, Skipped):
        return entry.source, entry.game, _written_problems((entry.problem,)), *_NO_GAME
    tree = entry.tree
    return (
        entry.source,
        entry.game,
        _written_problems(tuple(entry.problems)) if entry.problems else None,
        entry.game_type,
        entry.height,
        entry.width,
        tree.steps.astype("<u2", copy=False).tobytes(),
        *_counts_of(tree),
        json.dumps(list(tree.branches.items())) if tree.branches else None,
        json.dumps(list(entry.to_move.items())) if entry.to_move else None,
        json.dumps(entry.selected_stone) if entry.selected_stone else None,
        entry.overridden,
        signature(entry),
        *_info_of(entry.info),
        json.dumps(entry.annotations, ensure_ascii=False) if entry.annotations else None,
    )


_written_problems = lru_cache(maxsize=256)(json.dumps)
