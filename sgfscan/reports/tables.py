"""Every table of a report: its columns, and how they are built from what the kernels find."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from sgfscan.errors import InputError
from sgfscan.games.events import EVENT_KINDS, IRREGULAR_MOVES
from sgfscan.games.options import ALL_ANNOTATIONS, Options
from sgfscan.games.problems import Problem, severity, status
from sgfscan.reports.columns import (
    CELLS,
    FLAG,
    INT,
    KEY,
    MATRIX,
    MATRIX_ROW,
    TEXT,
    Columns,
    Replayed,
    Table,
    Written,
    cell_lists,
    fields,
    game_keys,
    labels,
    marked_cells,
    node_field,
    node_keys,
    offsets_of,
    schema,
)
from sgfscan.reports.likeness import dyer_signatures

if TYPE_CHECKING:
    from sgfscan.games.record import Array
    from sgfscan.go.batch import Batch
    from sgfscan.go.groups import Checks
    from sgfscan.go.replay import Replay
    from sgfscan.inarow.replay import Replay as InarowReplay


def handicap_stones(handicap: pa.ChunkedArray) -> pa.Array:
    """An even game has 0, whether its record says 0, 1 or nothing."""
    return pa.array(
        [stones if stones and stones > 1 else 0 for stones in handicap.to_pylist()], INT
    )


def _build_games(replayed: Replayed[Replay | InarowReplay]) -> Columns:
    kept, games = replayed.batch.kept, replayed.batch.games
    return {
        **dict(zip(kept.column_names, kept.columns, strict=True)),
        **fields(games),
        "move_count": games["black_moves"] + games["white_moves"],
        "handicap_stones": handicap_stones(kept["handicap"]),
        "irregular_moves": np.full(len(games), -1),
        "dyer_signature": dyer_signatures(
            replayed.batch.steps,
            replayed.batch.nodes["first_step"][games["first_node"]],
            games["black_moves"] + games["white_moves"],
            games["height"],
            games["width"],
        ),
        "status": pa.array([status(found) if found else "ok" for found in replayed.problems], TEXT),
    }


def _build_go_games(replayed: Replayed[Any]) -> Columns:
    from sgfscan.go.replay import irregular_moves

    irregular = irregular_moves(replayed.batch, replayed.result)
    return _build_games(replayed) | {"irregular_moves": irregular}


GAMES = Table(
    "games",
    schema(
        *KEY,
        (TEXT, "game_type"),
        (INT, "height width move_count black_moves white_moves position_count"),
        (TEXT, "black_player? white_player? black_rank? white_rank? date?"),
        (INT, "year?"),
        (TEXT, "event? server? rules?"),
        (pa.float64(), "komi?"),
        (INT, "handicap?"),
        (TEXT, "result?"),
        (INT, "winner?"),
        (TEXT, "encoding? status signature properties format? board_id?"),
        (INT, "handicap_stones irregular_moves?"),
        (TEXT, "dyer_signature?"),
    ),
    Written.ALWAYS,
    {"go": _build_go_games, "inarow": _build_games},
)


# `positions`: one row for each selected position of a Go game.


def _build_positions(replayed: Replayed[Replay]) -> Columns:
    from sgfscan.go.batch import KINDS

    batch = replayed.batch
    selected = np.flatnonzero(batch.nodes["selected"])
    nodes, positions = batch.nodes.take(selected), replayed.result.positions.take(selected)
    return {
        **fields(positions),
        **fields(nodes),
        **node_keys(batch, selected),
        "parent_node": node_field(batch, "number", nodes["position_before"]),
        "kind": labels(nodes["kind"], KINDS),
        "irregular": labels(positions["irregular"], list(IRREGULAR_MOVES)),
    }


POSITIONS = Table(
    "positions",
    schema(
        *KEY,
        (INT, "node parent_node? move_number"),
        (TEXT, "kind"),
        (INT, "color? row? column? captured_stones black_stones white_stones"),
        (INT, "black_groups white_groups black_groups_in_atari white_groups_in_atari"),
        (INT, "capture_candidates"),
        (FLAG, "gives_atari self_atari ko_capture"),
        (TEXT, "irregular?"),
    ),
    Written.BY_DEFAULT,
    {"go": _build_positions},
)


# `groups`: one row for each run of positions in which a group and its liberties stay the same.


def check_columns(batch: Batch, checks: Checks) -> Columns:
    """The liberty check's columns, which `stones` has too."""
    from sgfscan.go.groups import as_pairs

    # One pass over the structs for each field, and none for what is derived from them.
    stones_end, liberties_end = (
        checks.rows["stones_end"].copy(),
        checks.rows["liberties_end"].copy(),
    )
    liberty_count = np.diff(liberties_end)
    return {
        **fields(checks.rows[1:]),
        **node_keys(batch, checks.rows["node"][1:]),
        "stone_count": np.diff(stones_end),
        "liberty_count": liberty_count,
        "in_atari": liberty_count == 1,
        "no_liberties_capture_candidate": liberty_count == 0,
        "connected_group_cells": cell_lists(as_pairs(checks.stones), stones_end),
        "distinct_liberty_cells": cell_lists(as_pairs(checks.liberties), liberties_end),
    }


def _build_groups(replayed: Replayed[Replay]) -> Columns:
    columns = check_columns(replayed.batch, replayed.result.groups)
    return columns | {"last_node": replayed.batch.nodes["number"][columns["last_node"]]}


GROUPS = Table(
    "groups",
    schema(
        *KEY,
        (INT, "node last_node position_count color row column stone_count liberty_count"),
        (FLAG, "in_atari no_liberties_capture_candidate"),
        (CELLS, "connected_group_cells distinct_liberty_cells"),
    ),
    Written.BY_DEFAULT,
    {"go": _build_groups},
    needs=("groups",),
)


# `stones`: one row for each stone that was asked about.


def _build_stones(replayed: Replayed[Replay]) -> Columns:
    batch, stones = replayed.batch, replayed.result.stones
    columns = check_columns(batch, stones)
    ids = batch.kept["board_id"].combine_chunks().dictionary_encode()
    id_by_node = ids.indices.fill_null(-1).to_numpy().take(batch.nodes["game"])
    return columns | {
        "selected_row": columns["row"],
        "selected_column": columns["column"],
        "board_id": labels(id_by_node.take(stones.rows["node"][1:]), ids.dictionary),
    }


STONES = Table(
    "stones",
    schema(
        *KEY,
        (INT, "node move_number selected_row selected_column color request?"),
        (CELLS, "connected_group_cells distinct_liberty_cells"),
        (INT, "liberty_count"),
        (FLAG, "in_atari no_liberties_capture_candidate"),
        (TEXT, "board_id?"),
    ),
    Written.IF_NEEDED,
    {"go": _build_stones},
)


# `boards`: the 0/1/2 matrix of each selected position.

# The replay limits the points. On a narrow board, the offsets of the rows take more memory.
_MAX_MATRIX_ROWS = 16_000_000


def _build_boards(replayed: Replayed[Replay | InarowReplay]) -> Columns:
    from sgfscan.go.batch import OutputTooLarge

    batch = replayed.batch
    nodes = np.flatnonzero(batch.nodes["selected"])
    games = batch.games[batch.nodes["game"][nodes]]
    if games["height"].sum(dtype=np.int64) > _MAX_MATRIX_ROWS:
        raise OutputTooLarge
    row_widths = np.repeat(games["width"], games["height"])
    rows = pa.ListArray.from_arrays(
        offsets_of(row_widths), replayed.result.matrices, type=MATRIX_ROW
    )
    return node_keys(batch, nodes) | {
        "game_type": labels(np.zeros(len(nodes), np.int32), [batch.game_type]),
        "go_board": pa.ListArray.from_arrays(offsets_of(games["height"]), rows, type=MATRIX),
    }


BOARDS = Table(
    "boards",
    schema(*KEY, (INT, "node move_number"), (TEXT, "game_type"), (MATRIX, "go_board")),
    Written.IF_NAMED,
    {"go": _build_boards, "inarow": _build_boards},
    needs=("boards",),
)


# `ataris`: one row for each atari on the main line, from its start to its end.


def _build_ataris(replayed: Replayed[Replay]) -> Columns:
    from sgfscan.go.ataris import CAUSES, OUTCOMES
    from sgfscan.go.ladders import UNREAD
    from sgfscan.go.tactics import REPLIES, find_repeats

    batch, ataris, tactics = replayed.batch, replayed.result.ataris, replayed.result.tactics
    assert tactics is not None
    escape_count = tactics.readings["escape_count"]
    unread = escape_count == UNREAD
    offsets = offsets_of(np.where(unread, 0, escape_count))
    return {
        **fields(ataris),
        **node_keys(batch, ataris["node"]),
        "end_node": node_field(batch, "number", ataris["end_node"]),
        "end_move_number": node_field(batch, "move_number", ataris["end_node"]),
        "cause": labels(ataris["cause"], CAUSES),
        "outcome": labels(ataris["outcome"], OUTCOMES),
        "escape_cells": cell_lists(tactics.escape_cells, offsets, unread),
        "trapped": np.where(unread, -1, escape_count == 0),
        "reply": labels(tactics.readings["reply"], REPLIES),
        "repeats": find_repeats(batch.nodes, ataris, tactics),
        "ko_escape": np.where(unread, -1, tactics.readings["ko_escape"]),
    }


ATARIS = Table(
    "ataris",
    schema(
        *KEY,
        (INT, "node move_number color row column stone_count liberty_row liberty_column"),
        (TEXT, "cause"),
        (INT, "end_node? end_move_number? end_stone_count"),
        (TEXT, "outcome"),
        # These are null in a report made before they were added.
        (CELLS, "escape_cells?"),
        (FLAG, "trapped?"),
        (TEXT, "reply?"),
        (FLAG, "repeats? ko_escape?"),
    ),
    Written.BY_DEFAULT,
    {"go": _build_ataris},
    needs=("ataris", "tactics"),
)


# `events`: one row for each ladder, chase, ko fight, snapback and double atari.


def _build_events(replayed: Replayed[Replay]) -> Columns:
    from sgfscan.go.tactics import SNAPBACK, find_events

    batch = replayed.batch
    assert replayed.result.tactics is not None
    events = find_events(batch.nodes, replayed.result.ataris, replayed.result.tactics)
    first, last = batch.nodes[events["node"]], batch.nodes[events["end_node"]]
    return node_keys(batch, events["node"]) | {
        "kind": labels(events["kind"], list(EVENT_KINDS)),
        "end_node": last["number"],
        "end_move_number": last["move_number"],
        "color": np.where(events["kind"] == SNAPBACK, last["color"], first["color"]),
        "row": first["row"],
        "column": first["column"],
        "length": events["length"],
    }


EVENTS = Table(
    "events",
    schema(
        *KEY,
        (TEXT, "kind"),
        (INT, "node move_number end_node end_move_number color row? column? length"),
    ),
    Written.BY_DEFAULT,
    {"go": _build_events},
    needs=("ataris", "tactics"),
)


# `verdicts`: the first result on the main line of each five-in-a-row game.


def _build_verdicts(replayed: Replayed[InarowReplay]) -> Columns:
    from sgfscan.inarow.openings import opening_name, opening_ok
    from sgfscan.inarow.replay import REASONS

    batch, replay = replayed.batch, replayed.result
    verdicts, records = replay.verdicts, batch.records
    agrees = [
        None if winner < 0 or record.info.winner is None else winner == record.info.winner
        for record, winner in zip(records, verdicts["winner"].tolist(), strict=True)
    ]
    starts = np.append(verdicts["marks_start"], len(replay.winning_marks))
    return game_keys(batch, np.arange(len(records))) | {
        "rules": batch.kept["rules"],
        "board_winner": verdicts["winner"],
        "reason": labels(verdicts["reason"], REASONS),
        "node": node_field(batch, "number", verdicts["node"]),
        "move_number": node_field(batch, "move_number", verdicts["node"]),
        "winning_cells": marked_cells(
            np.flatnonzero(replay.winning_marks), starts, batch.games["width"]
        ),
        "agrees": pa.array(agrees, FLAG),
        "opening_ok": pa.array([opening_ok(record) for record in records], FLAG),
        "opening": pa.array([opening_name(record) for record in records], TEXT),
    }


VERDICTS = Table(
    "verdicts",
    schema(
        *KEY,
        (TEXT, "rules"),
        (INT, "board_winner?"),
        (TEXT, "reason?"),
        (INT, "node? move_number?"),
        (CELLS, "winning_cells"),
        (FLAG, "agrees? opening_ok?"),
        (TEXT, "opening?"),
    ),
    Written.IF_NEEDED,
    {"inarow": _build_verdicts},
)


# `threats`: one row for each selected position of a five-in-a-row game.

_ANSWERS = ("win", "none", "unknown")


def _build_threats(replayed: Replayed[InarowReplay]) -> Columns:
    from sgfscan.inarow.rules import FORBIDDEN, STRAIGHT_FOUR, WINNING

    batch, replay = replayed.batch, replayed.result
    nodes = np.flatnonzero(batch.nodes["selected"])
    positions, starts = replay.positions[nodes], batch.board_offsets()
    widths = batch.games["width"][batch.nodes["game"][nodes]]
    columns = node_keys(batch, nodes) | _forced_wins(replayed, nodes, widths)
    for name in ("to_move", "black_longest_line", "white_longest_line"):
        columns[name] = positions[name]
    marked = np.flatnonzero(replay.marks)
    for name, bit in {
        "black_winning_cells": WINNING,
        "white_winning_cells": WINNING << 1,
        "black_straight_four_cells": STRAIGHT_FOUR,
        "white_straight_four_cells": STRAIGHT_FOUR << 1,
        "forbidden_cells": FORBIDDEN,
    }.items():
        columns[name] = marked_cells(marked[replay.marks[marked] & bit != 0], starts, widths)
    return columns


def _forced_wins(replayed: Replayed[InarowReplay], nodes: Array, widths: Array) -> Columns:
    batch, replay, options = replayed.batch, replayed.result, replayed.options
    answers, lengths = np.full(len(nodes), -1), np.zeros(len(nodes), int)
    points: list[tuple[int, int]] = []
    if options.solve:
        from sgfscan.inarow.solver import Solver

        solver, starts = Solver(options.solve, options.budget), batch.board_offsets()
        for row, (node, game) in enumerate(zip(nodes, batch.nodes["game"][nodes], strict=True)):
            rules = batch.records[game].rules
            if rules and rules.searchable:
                matrix = replay.matrices[starts[row] : starts[row + 1]].reshape(-1, widths[row])
                solution = solver.solve(matrix, rules, replay.positions["to_move"][node])
                answers[row], lengths[row] = _ANSWERS.index(solution.answer), len(solution.line)
                points += solution.line
    cells = np.array(points, np.int16).reshape(-1, 2)
    return {
        "forced_win": labels(answers, _ANSWERS),
        "forced_win_cells": cell_lists(cells, offsets_of(lengths), missing=answers < 0),
    }


THREATS = Table(
    "threats",
    schema(
        *KEY,
        (INT, "node move_number to_move black_longest_line white_longest_line"),
        (CELLS, "black_winning_cells white_winning_cells"),
        (CELLS, "black_straight_four_cells white_straight_four_cells forbidden_cells"),
        (TEXT, "forced_win?"),
        (CELLS, "forced_win_cells?"),
    ),
    Written.IF_NEEDED,
    {"inarow": _build_threats},
    needs=("threats",),
)


# `annotations`: one row for each value of a node's property that was asked for.

_NUMBER = r"^\s*\+?(?P<number>-?(?:[0-9]{1,30}\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]{1,2})?)\s*$"


def _build_annotations(replayed: Replayed[Replay | InarowReplay]) -> Columns:
    import pyarrow.compute as pc

    batch, nodes, names, texts = replayed.batch, [], [], []
    firsts = batch.games["first_node"].tolist()
    ends = batch.games["end_node" if replayed.options.variations else "end_main_line"].tolist()
    for written, first, end in zip(
        batch.kept["annotations"].to_pylist(), firsts, ends, strict=True
    ):
        for node, name, text in json.loads(written or "[]"):
            if first + node < end:
                nodes.append(first + node)
                names.append(name)
                texts.append(text or None)
    values = pa.array(texts, TEXT)
    return node_keys(batch, np.array(nodes, np.intp)) | {
        "property": pa.array(names, TEXT),
        "value": values,
        "number": pc.struct_field(pc.extract_regex(values, _NUMBER), 0).cast(pa.float64()),
    }


ANNOTATIONS = Table(
    "annotations",
    schema(*KEY, (INT, "node move_number"), (TEXT, "property value?"), (pa.float64(), "number?")),
    Written.IF_NAMED,
    {"go": _build_annotations, "inarow": _build_annotations},
)


# `problems`: one row for each thing skipped or mended.

# A source, a game of it, and what was wrong.
ProblemRow = tuple[str, int | None, Problem]


def problem_columns(problems: Iterable[ProblemRow]) -> Columns:
    """The columns of `problems` for these rows."""
    rows = [
        (source, game, p.node, severity(p.code), p.code, p.message) for source, game, p in problems
    ]
    return {
        field.name: pa.array([row[index] for row in rows], field.type)
        for index, field in enumerate(PROBLEMS.schema)
    }


def _problem_rows(replayed: Replayed[Replay | InarowReplay]) -> Iterator[ProblemRow]:
    """In the order of reading, in which skipped records lie between the games."""
    batch = replayed.batch
    of_games = iter(replayed.problems)
    for (source, game), skipped in zip(batch.entry_keys(), batch.skipped, strict=True):
        problems = skipped if skipped else next(of_games)
        for problem in problems:
            yield source, game, problem


def _build_problems(replayed: Replayed[Replay | InarowReplay]) -> Columns:
    return problem_columns(_problem_rows(replayed))


PROBLEMS = Table(
    "problems",
    schema(
        (TEXT, "source"), (pa.int64(), "game?"), (INT, "node?"), (TEXT, "severity code message")
    ),
    Written.ALWAYS,
    {"go": _build_problems, "inarow": _build_problems},
)


TABLES = {
    table.name: table
    for table in (
        GAMES, POSITIONS, GROUPS, STONES, BOARDS, ATARIS, EVENTS, VERDICTS, THREATS, ANNOTATIONS,
        PROBLEMS,
    )
}  # fmt: skip
SCHEMAS = {name: table.schema for name, table in TABLES.items()}


# Which tables a scan writes.


def choose_tables(options: Options, named: str | Iterable[str] | None) -> Options:
    """The options with the tables of `--tables`, and those that the other options call for."""
    wanted = _written(Written.ALWAYS)
    wanted |= _written(Written.BY_DEFAULT) if named is None else _checked(named)
    asks_for_stones = bool(options.stones or options.every_stone or options.requests)
    # Naming the table without naming a stone can only mean every stone.
    every_stone = options.every_stone or ("stones" in wanted and not asks_for_stones)
    if asks_for_stones:
        wanted.add("stones")
    if options.solve:
        wanted.add("threats")
    if options.annotations or "annotations" in wanted:
        wanted.add("annotations")
        options = replace(options, annotations=options.annotations or ALL_ANNOTATIONS)
    # A stored board that selects a stone is answered whatever was named.
    if_needed = _written(Written.IF_NEEDED) if named is None else {"stones"}
    return with_tables(replace(options, every_stone=every_stone), wanted, if_needed)


def with_tables(options: Options, tables: Iterable[str], if_needed: Iterable[str]) -> Options:
    """The options with these tables too."""
    tables = {*options.tables, *tables}
    if_needed = {*options.tables_if_needed, *if_needed} - tables
    return replace(
        options,
        tables=tuple(name for name in TABLES if name in tables),
        tables_if_needed=tuple(name for name in TABLES if name in if_needed),
    )


def _written(when: Written) -> set[str]:
    return {name for name, table in TABLES.items() if table.written is when}


def _checked(named: str | Iterable[str]) -> set[str]:
    text = named if isinstance(named, str) else ",".join(named)
    names = text.replace(",", " ").lower().split()
    for name in names:
        if name not in TABLES:
            raise InputError(
                f"--tables: there is no table {name!r}; choose from {', '.join(TABLES)}"
            )
    return set(names)
