"""Rows of `ataris`: each atari followed by its first cell, from its start to its end."""

from typing import Annotated

import numpy as np

from sgfscan.games.record import Array
from sgfscan.go.board import Board, cell_at, group_at, liberties_at, point_of
from sgfscan.go.cell_sets import CELLS, first, pop_first
from sgfscan.kernels.batch import SETUP, BatchNode
from sgfscan.kernels.compiler import compiled, part_of_caller
from sgfscan.kernels.structs import Int8, Int16, Int32, Int64, Struct

CAUSES = ("setup", "opponent", "ko", "self")
BY_SETUP, BY_OPPONENT, BY_KO, BY_SELF = range(4)
OUTCOMES = ("open", "captured", "removed", "escaped")
OPEN, CAPTURED, REMOVED, ESCAPED = range(4)
# They share their codes with the first three outcomes.
FATES = ("standing", "captured", "removed")
STANDING = OPEN


class Atari(Struct):
    """One row of `ataris`."""

    node: Int32  # Where it starts.
    end_node: Int32  # Where it ends.
    cell: Int64  # The cell that it follows.
    stone_count: Int16  # The group's size at the start.
    end_stone_count: Int16  # Its size when it was last in atari.
    color: Int8  # Of the group.
    row: Int8  # Of the group's first cell.
    column: Int8  # Of the group's first cell.
    liberty_row: Int8  # Of its one liberty at the start.
    liberty_column: Int8  # Of its one liberty at the start.
    cause: Int8  # The code of its `cause`.
    outcome: Int8  # The code of its `outcome`.
    first_of_stone: Int32  # The row of the first atari that followed the same stone.
    fate: Int8  # The code of that stone's `fate`. It is kept up only in that first row.


class AtariTracker(Struct):
    """The ataris that have started and not ended."""

    running: Annotated[Array, np.int32, CELLS]  # Their rows.
    running_count: Int64  # How many there are.
    # By leader: the last node (plus one) at which the group held such an atari's cell.
    followed_at: Annotated[Array, np.int32, CELLS]
    used: Int64  # How many rows have been written.
    # For each stone that an atari has followed and that still stands, that atari's row.
    watched: Annotated[Array, np.int32, CELLS]
    watched_count: Int64  # How many there are.


@part_of_caller
def follow_ataris(
    tracker: AtariTracker, ataris: Array, board: Board, node: BatchNode, ko: bool
) -> bool:
    """Look at a main-line position. False if there is no room for its rows."""
    if board.stone_taken_at == board.node:
        _settle_fates(tracker, ataris, board)
    _end_ataris(tracker, ataris, board)
    while board.in_atari_lately.count:
        leader = pop_first(board.in_atari_lately)
        group = board.group[leader]
        if group.liberties.count != 1 or tracker.followed_at[leader] == board.node + 1:
            continue
        if tracker.used == len(ataris):
            return False
        atari, liberty = ataris[tracker.used], first(group.liberties)
        atari.node, atari.end_node, atari.outcome = board.node, -1, OPEN
        atari.cell, atari.color = leader, board.color[leader]
        atari.row, atari.column = point_of(board, leader)
        atari.liberty_row, atari.liberty_column = point_of(board, liberty)
        atari.stone_count = atari.end_stone_count = group.stones.count
        if node.kind == SETUP:
            atari.cause = BY_SETUP
        elif node.color != atari.color:
            atari.cause = BY_OPPONENT
        else:
            is_ko_stone = ko and leader == cell_at(board, node.row, node.column)
            atari.cause = BY_KO if is_ko_stone else BY_SELF
        atari.fate, atari.first_of_stone = STANDING, _watch(tracker, ataris, leader)
        tracker.running[tracker.running_count] = tracker.used
        tracker.running_count += 1
        tracker.used += 1
    return True


@compiled
def _watch(tracker: AtariTracker, ataris: Array, cell: int) -> int:
    """The row that watches this stone, which is the one being written if no other does."""
    for index in range(tracker.watched_count):
        if ataris[tracker.watched[index]].cell == cell:
            return int(tracker.watched[index])
    tracker.watched[tracker.watched_count] = tracker.used
    tracker.watched_count += 1
    return tracker.used


@part_of_caller
def _settle_fates(tracker: AtariTracker, ataris: Array, board: Board) -> None:
    kept = 0
    for index in range(tracker.watched_count):
        atari = ataris[tracker.watched[index]]
        atari.fate = _fate_now(atari, board)
        if atari.fate == STANDING:
            tracker.watched[kept] = tracker.watched[index]
            kept += 1
    tracker.watched_count = kept


@compiled
def _fate_now(atari: Atari, board: Board) -> int:
    """What this node did to the stone that an atari follows."""
    if board.lifted_at[atari.cell, atari.color] == board.node:
        return CAPTURED
    return STANDING if board.color[atari.cell] == atari.color else REMOVED


@part_of_caller
def _end_ataris(tracker: AtariTracker, ataris: Array, board: Board) -> None:
    """Close the ataris that are over, and mark the groups in atari that the rest follow."""
    kept = 0
    for index in range(tracker.running_count):
        atari = ataris[tracker.running[index]]
        atari.outcome = _fate_now(atari, board)
        if atari.outcome == OPEN and liberties_at(board, atari.cell) >= 2:
            atari.outcome = ESCAPED
        if atari.outcome != OPEN:
            atari.end_node = board.node
            continue
        tracker.running[kept] = tracker.running[index]
        kept += 1
        if liberties_at(board, atari.cell) == 1:
            atari.end_stone_count = group_at(board, atari.cell).stones.count
            tracker.followed_at[board.leader[atari.cell]] = board.node + 1
    tracker.running_count = kept
