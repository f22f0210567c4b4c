"""Rows of `ataris`: each atari followed by its first cell, from its start to its end."""

from typing import Annotated

import numpy as np

from sgfscan.games.record import Array
from sgfscan.games.steps import BLACK, WHITE
from sgfscan.go.board import CELLS, Board, cell_at, end_cell, flood, liberties_at
from sgfscan.kernels.batch import SETUP, BatchNode
from sgfscan.kernels.compiler import compiled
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


@compiled
def follow_ataris(
    tracker: AtariTracker, ataris: Array, board: Board, node: BatchNode, ko: bool
) -> bool:
    """Look at a main-line position. False if there is no room for its rows."""
    _settle_fates(tracker, ataris, board)
    followed = _end_ataris(tracker, ataris, board)
    new = board.groups_in_atari[BLACK] + board.groups_in_atari[WHITE] - followed
    for leader in range(end_cell(board)):
        if new == 0:
            break
        in_atari = board.counted[leader] and board.liberty_count[leader] == 1
        if not in_atari or tracker.followed_at[leader] == board.node + 1:
            continue
        if tracker.used == len(ataris):
            return False
        flood(board, leader)
        atari, liberty = ataris[tracker.used], board.liberties[0]
        atari.node, atari.end_node, atari.outcome = board.node, -1, OPEN
        atari.cell, atari.color = leader, board.color[leader]
        atari.row, atari.column = board.row[leader], board.column[leader]
        atari.liberty_row, atari.liberty_column = board.row[liberty], board.column[liberty]
        atari.stone_count = atari.end_stone_count = board.stone_count[leader]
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
        new -= 1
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


@compiled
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


@compiled
def _end_ataris(tracker: AtariTracker, ataris: Array, board: Board) -> int:
    """Close the ataris that are over, and count the groups in atari that the rest follow."""
    kept = followed = 0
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
        leader = board.leader[atari.cell]
        if board.liberty_count[leader] == 1:
            atari.end_stone_count = board.stone_count[leader]
            followed += tracker.followed_at[leader] != board.node + 1
            tracker.followed_at[leader] = board.node + 1
    tracker.running_count = kept
    return followed
