"""The tactics columns and `events` straight from their definitions."""

from itertools import pairwise

from sgfscan.go import plain
from sgfscan.liberties import check_stone
from tests.support import plain_go

KINDS = ["ladder", "chase", "ko", "snapback", "double_atari"]


def tactics_rows(line):
    """The rows of `ataris` and of `events` for a main line from `plain_go.positions`."""
    place = {position["node"]: index for index, position in enumerate(line)}
    ataris = plain_go.atari_rows(line)
    for atari in ataris:
        index, stone = place[atari["node"]], (atari["row"], atari["column"])
        escapes = [list(cell) for cell in plain.escapes(line[index]["board"], stone)]
        took_ko = line[index]["ko_capture"] and line[index]["color"] != atari["color"]
        retake = list(line[index]["last_lifted"][0][:2]) if took_ko else None
        playable = [cell for cell in escapes if cell != retake]
        atari |= {"escape_cells": playable, "trapped": not playable, "ko_escape": retake in escapes}
        atari["reply"] = _reply(atari, *line[index : index + 2])
        atari["counter"] = atari["reply"] and _is_counter(atari, line[index + 1])
        atari["fate"] = _fate(atari, line[index + 1 :])

    runs, fights = _runs(ataris, line, place), _ko_fights(line)
    retakes = [position["node"] for fight in fights for position in fight[1:]]
    for atari in ataris:
        in_run = any(atari is later for run in runs for later in run[1:])
        atari["repeats"] = in_run or (atari["cause"] == "ko" and atari["node"] in retakes)

    events = [_event("ko", fight[0], fight[-1], len(fight)) for fight in fights if len(fight) > 1]
    for run in runs:
        if len(run) >= 3:
            first, last = line[place[run[0]["node"]]], line[place[run[-1]["node"]]]
            events.append(_event("ladder" if _staircase(run) else "chase", first, last, len(run)))
    for first, second in pairwise(line):
        if _is_snapback(first, second):
            event = _event("snapback", first, second, len(second["last_lifted"]))
            events.append(event | {"color": second["color"]})
    for position in line:
        started = [a for a in ataris if (a["node"], a["cause"]) == (position["node"], "opponent")]
        if position["kind"] == "move" and len(started) >= 2:
            events.append(_event("double_atari", position, position, len(started)))
    return ataris, sorted(events, key=lambda event: (event["node"], KINDS.index(event["kind"])))


def _point(position):
    return position["row"], position["column"]


def _reply(atari, position, following=None):
    if following is None or following["color"] != atari["color"]:
        return None
    if _point(following) in plain.captures(position["board"], _point(atari)):
        return "capture"
    is_liberty = _point(following) == (atari["liberty_row"], atari["liberty_column"])
    return "extend" if is_liberty else "elsewhere"


def _is_counter(atari, reply):
    captured = reply["captured_stones"] and reply["irregular"] != "suicide"
    return atari["reply"] == "elsewhere" and bool(reply["gives_atari"] or captured)


def _fate(atari, later):
    row, column, color = atari["row"], atari["column"], atari["color"]
    for position in later:
        if (row, column, color) in position["lifted"]:
            return "captured"
        if position["board"][row][column] != color:
            return "removed"
    return "standing"


def _runs(ataris, line, place):
    def follows(earlier, later):
        index = place[earlier["node"]]
        return (
            (earlier["reply"], earlier["outcome"]) == ("extend", "escaped")
            and place[earlier["end_node"]] == index + 1
            and place[later["node"]] == index + 2
            and [earlier["liberty_row"], earlier["liberty_column"]]
            in check_stone(line[index + 2]["board"], *_point(later))["connectedGroupCells"]
        )

    given = [atari for atari in ataris if atari["cause"] == "opponent"]
    runs = []
    for atari in given:
        continued = [run for run in runs if follows(run[-1], atari)]
        for run in continued:
            run.append(atari)
        if not continued:
            runs.append([atari])
    return runs


def _staircase(run):
    points = [(a["liberty_row"], a["liberty_column"]) for a in run if a["reply"] == "extend"]
    steps = [(r2 - r1, c2 - c1) for (r1, c1), (r2, c2) in pairwise(points)]
    directions = {(0, 1), (1, 0), (0, -1), (-1, 0)}
    return any(
        a == again != b and {a, b} <= directions
        for a, b, again in zip(steps, steps[1:], steps[2:], strict=False)
    )


def _ko_fights(line):
    fights, going_on = [], {}
    for position in line:
        for number, move in enumerate(position["points"], 1):
            is_ko = position["ko_capture"] and number == len(position["points"])
            points = frozenset([move, position["last_lifted"][0][:2]]) if is_ko else None
            going_on = {ko: f for ko, f in going_on.items() if ko == points or move not in ko}
            if is_ko:
                if points not in going_on:
                    going_on[points] = []
                    fights.append(going_on[points])
                going_on[points].append(position)
    return fights


def _is_snapback(first, second):
    if not (first["kind"] == second["kind"] == "move" and first["color"] != second["color"]):
        return False
    return (
        first["last_lifted"] == [(*_point(second), second["color"])]
        and (*_point(first), first["color"]) in second["last_lifted"]
        and len(check_stone(first["board"], *_point(first))["connectedGroupCells"]) >= 2
    )


def _event(kind, first, last, length):
    return {name: first[name] for name in ("node", "move_number", "color", "row", "column")} | {
        "kind": kind,
        "end_node": last["node"],
        "end_move_number": last["move_number"],
        "length": length,
    }
