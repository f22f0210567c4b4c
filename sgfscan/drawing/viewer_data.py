"""All that the viewer's script draws, worked out beforehand.

A point is one number, row x width + column. A position is its place in the line, from 0.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from sgfscan.drawing import svg
from sgfscan.drawing.diagram import Diagram
from sgfscan.drawing.marks import COLOR_NAMES, mark_threats
from sgfscan.drawing.svg import draw_svg
from sgfscan.games.events import EVENT_KINDS
from sgfscan.games.points import column_label
from sgfscan.games.record import Record
from sgfscan.games.text import counted, visible
from sgfscan.tables.line import Line, Move

Row = dict[str, Any]


def game_data(line: Line) -> Row:
    record = line.record
    return {
        "title": visible(players(record) or record.source),
        "details": [visible(detail) for detail in details(record)],
        "moves": [_move(move, record.width) for move in line.moves],
        "evaluations": list(_evaluations(line)),
        **(_go(line) if record.game_type == "go" else _inarow(line)),
    }


def board_data(diagram: Diagram) -> Row:
    """A picture for the script to put stones on, and where its points are."""
    height, width = diagram.board.shape
    return {
        "picture": draw_svg(diagram, with_text=False),
        "height": height,
        "letters": [column_label(column, diagram.game_type) for column in range(width)],
        "area": [[lines[0], lines[-1]] for lines in diagram.area],
    }


def empty_board_data(record: Record) -> Row:
    empty = np.zeros((record.height, record.width), np.int8)
    return board_data(Diagram(empty, record.game_type, title="The board", rules=record.rules))


def drawing_style() -> Row:
    """The sizes and shapes of the SVG diagrams, so that the viewer draws just as they do."""
    return {
        "pitch": svg.PITCH,
        "margin": svg.MARGIN,
        "radius": svg.STONE_RADIUS,
        "fills": svg.STONE_FILLS,
        "ring": svg.RING_COLOR,
        "lining": svg.RING_LINING,
        "marks": {
            mark.name: {"meaning": mark.value, "shape": shape, "onBlack": shape.on_black()}
            for mark, shape in svg.SHAPES.items()
        },
    }


def players(record: Record) -> str:
    """Both players with their ranks, or nothing if the record names neither."""
    info = record.info
    if not (info.black_player or info.white_player):
        return ""
    black = " ".join(filter(None, (info.black_player or "?", info.black_rank)))
    white = " ".join(filter(None, (info.white_player or "?", info.white_rank)))
    return f"Black: {black} · White: {white}"


def details(record: Record) -> list[str]:
    info = record.info
    known = [
        info.event,
        info.date,
        info.rules,
        info.handicap and info.handicap >= 2 and f"handicap {info.handicap}",
        info.komi and f"komi {info.komi:g}",
        info.result,
        f"{record.source}, game {record.game}",
    ]
    return [detail for detail in known if isinstance(detail, str) and detail]


def _move(move: Move, width: int) -> list[int]:
    """The move number; then the colour, unless it is setup; then the point, unless it is a pass."""
    if move.color is None:
        return [move.move_number]
    return [move.move_number, move.color, *point_numbers([move.cell] if move.cell else [], width)]


def _go(line: Line) -> Row:
    groups, events = line.rows("groups", "events")
    width = line.record.width
    return {
        "hasLiberties": True,
        # Each is its first and last position, its colour, its stones and its liberties.
        "groups": [
            [
                group["node"],
                group["last_node"],
                group["color"],
                point_numbers(group["connected_group_cells"], width),
                point_numbers(group["distinct_liberty_cells"], width),
            ]
            for group in groups
        ],
        "events": [_event(row) for row in sorted(events, key=lambda row: row["node"])],
    }


def _evaluations(line: Line) -> Iterator[Row]:
    """For each position that has one: Black's lead, the points lost, and KataGo's move."""
    width = line.record.width
    # A node with two moves has two positions, and its evaluation is of the last.
    positions = {move.node: index for index, move in enumerate(line.moves)}
    for node, (lead, lost, row, column) in sorted(line.record.evaluations.items()):
        if node in positions:
            yield {
                "position": positions[node],
                "lead": round(lead, 1),
                "lost": None if lost is None else round(lost, 1),
                "best": None if row is None or column is None else row * width + column,
            }


def _event(row: Row) -> Row:
    text = EVENT_KINDS[row["kind"]].told
    return {
        "first": row["node"],
        "last": row["end_node"],
        "text": text.format(side=COLOR_NAMES[row["color"]], length=row["length"]),
    }


def _inarow(line: Line) -> Row:
    threats, (verdict,) = line.rows("threats", "verdicts")
    decided_at = verdict["node"] if verdict["reason"] else len(threats)
    notes, events = [], []
    for index, (board, row) in enumerate(zip(line.boards, threats, strict=True)):
        diagram = Diagram(board, line.record.game_type, rules=line.record.rules)
        mark_threats(diagram, row, verdict if index >= decided_at else None)
        points = point_numbers(diagram.marks, line.record.width)
        marks = [[p, mark.name] for p, mark in zip(points, diagram.marks.values(), strict=True)]
        notes.append({"marks": marks, "captions": diagram.captions})
        if index == decided_at:
            events.append({"first": index, "last": index, "text": diagram.captions[0]})
        elif 0 < index < decided_at:
            events += _new_threats(index, threats[index - 1], row)
    return {
        "hasLiberties": False,
        "groups": list(_single_stones(line)),
        "notes": notes,
        "events": events,
    }


def _new_threats(index: int, before: Row, now: Row) -> Iterator[Row]:
    for side in COLOR_NAMES.values():
        column = f"{side.lower()}_winning_cells"
        if any(cell not in before[column] for cell in now[column]):
            text = f"{side} threatens to win at {counted(len(now[column]), 'point')}"
            yield {"first": index, "last": index, "text": text}


def _single_stones(line: Line) -> Iterator[list[Any]]:
    """Each stone as a group of its own, for as long as it stands."""
    for point, colors in enumerate(line.boards.reshape(len(line.moves), -1).T):
        starts = np.flatnonzero(np.diff(colors, prepend=0)).tolist()
        for first, end in zip(starts, [*starts[1:], len(colors)], strict=False):
            if colors[first]:
                yield [first, end - 1, int(colors[first]), [point], []]


def point_numbers(cells: Iterable[Sequence[int]], width: int) -> list[int]:
    return [row * width + column for row, column in cells]
