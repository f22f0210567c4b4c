"""Rows of `events`: ladders, chases, ko fights, snapbacks and double ataris."""

import numpy as np

from sgfscan.games.events import EVENT_KINDS
from sgfscan.games.record import Array
from sgfscan.go.ataris import BY_KO, BY_OPPONENT, ESCAPED
from sgfscan.go.tactics import EXTEND, Tactics
from sgfscan.kernels.structs import Int8, Int32, Struct

LADDER, CHASE, KO, SNAPBACK, DOUBLE_ATARI = range(len(EVENT_KINDS))


class Event(Struct):
    """One row of `events`."""

    kind: Int8  # The code of its `kind`.
    node: Int32  # Its first position.
    end_node: Int32  # Its last position.
    length: Int32  # Its ataris, ko captures or lifted stones.


def find_events(nodes: Array, ataris: Array, tactics: Tactics) -> Array:
    """The events of a batch, in the order of their first nodes and then of their kinds."""
    events = np.concatenate(
        [
            _runs(nodes, ataris, tactics.readings),
            _ko_fights(tactics.fighting),
            _snapbacks(nodes, tactics.fighting),
            _double_ataris(nodes, ataris),
        ]
    )
    return events[np.lexsort((events["kind"], events["node"]))]


def find_repeats(nodes: Array, ataris: Array, tactics: Tactics) -> Array:
    """For each atari, whether it only goes on with a run or a ko fight."""
    retaken = (ataris["cause"] == BY_KO) & (tactics.fighting["place_in_ko"][ataris["node"]] >= 2)
    return np.asarray(retaken | _follows_another(_next_in_run(nodes, ataris, tactics.readings)))


def _next_in_run(nodes: Array, ataris: Array, readings: Array) -> Array:
    """For each atari, the index of the next in its run, or its own if there is none."""
    by_opponent, before = ataris["cause"] == BY_OPPONENT, nodes["position_before"]
    # By node: the atari that the very next move gives to the stone played there.
    chased_on = np.full(len(nodes), -1)
    holders = np.flatnonzero(by_opponent & readings["holds_reply"])
    chased_on[before[ataris["node"][holders]]] = holders

    ended_at_once = (ataris["outcome"] == ESCAPED) & (before[ataris["end_node"]] == ataris["node"])
    extended = by_opponent & ended_at_once & (readings["reply"] == EXTEND)
    following = chased_on[ataris["end_node"]]
    return np.where(extended & (following >= 0), following, np.arange(len(ataris)))


def _follows_another(following: Array) -> Array:
    follows = np.zeros(len(following), bool)
    follows[following[following != np.arange(len(following))]] = True
    return follows


def _runs(nodes: Array, ataris: Array, readings: Array) -> Array:
    last = _next_in_run(nodes, ataris, readings)
    is_first, is_ladder = ~_follows_another(last), _starts_staircase(ataris, readings, last)
    links = (last != np.arange(len(last))).astype(np.int32)
    # Each round doubles how far along its run every atari has looked.
    while links[last].any():
        links, is_ladder, last = links + links[last], is_ladder | is_ladder[last], last[last]
    first = np.flatnonzero(is_first & (links >= 2))
    kinds = np.where(is_ladder[first], LADDER, CHASE)
    return _events(kinds, ataris["node"][first], ataris["node"][last[first]], links[first] + 1)


def _starts_staircase(ataris: Array, readings: Array, following: Array) -> Array:
    """Whether an atari's reply and the next three in its run extend in the directions A, B, A."""
    # An extension is on the atari's liberty. As complex numbers, neighbouring points are 1 apart.
    points = ataris["liberty_row"] + 1j * ataris["liberty_column"]
    a = np.where(readings["reply"][following] == EXTEND, points[following] - points, 0)
    b = a[following]
    return np.asarray((abs(a) == 1) & (abs(b) == 1) & (a != b) & (a == b[following]))


def _ko_fights(fighting: Array) -> Array:
    retakes = np.flatnonzero(fighting["place_in_ko"] >= 2)[::-1]
    first, latest = np.unique(fighting["ko"][retakes], return_index=True)
    last = retakes[latest]
    return _events(KO, first, last, fighting["place_in_ko"][last])


def _snapbacks(nodes: Array, fighting: Array) -> Array:
    last = np.flatnonzero(fighting["snapped_back"])
    return _events(SNAPBACK, nodes["position_before"][last], last, fighting["snapped_back"][last])


def _double_ataris(nodes: Array, ataris: Array) -> Array:
    moves, counts = np.unique(ataris["node"][ataris["cause"] == BY_OPPONENT], return_counts=True)
    # A node that sets stones up and then passes has a colour, but gives no atari by its move.
    double = (counts >= 2) & (nodes["row"][moves] >= 0)
    return _events(DOUBLE_ATARI, moves[double], moves[double], counts[double])


def _events(kind: Array | int, node: Array, end_node: Array, length: Array) -> Array:
    events = np.empty(len(node), Event.dtype)
    events["kind"], events["length"] = kind, length
    events["node"], events["end_node"] = node, end_node
    return events
