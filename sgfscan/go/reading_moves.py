"""Which moves are tried, and in what order."""

from sgfscan.games.steps import EMPTY
from sgfscan.go.board import has_stone, neighbours
from sgfscan.go.reading_state import PASS, CaptureReader
from sgfscan.go.scratch import ScratchBoard, count_liberties
from sgfscan.kernels.compiler import compiled, inlined

_CELL_BITS = 12


@compiled
def list_moves(reader: CaptureReader, color: int, liberties: int, liberties_only: bool) -> None:
    """Add to `reader.moves` and score them. The target must be the group that was last counted."""
    board, first, defends = reader.board, reader.top, color == reader.defender
    stones = board.stone_count
    reader.listing += 1
    for index in range(liberties):
        _offer(reader, board.liberties[index], 100 + 4 * _room(board, board.liberties[index]))
    if liberties_only:
        return
    for index in range(stones):
        reader.own[index] = board.stones[index]
        reader.seen[board.stones[index]] = reader.listing

    # The attacker's stones that touch the group: to race against, or to save from atari.
    must_answer = defends and liberties == 1 and stones > 1
    most = 1 if must_answer or not defends else liberties + 1
    reader.weak_count = ways_out = 0
    for index in range(stones):
        for near in neighbours(board, reader.own[index]):
            count = _look_at(reader, near, 1 if must_answer else max(most, 3))
            if 0 < count <= most:
                score = 90 if not defends else 130 if count == 1 else 80 - 12 * count
                _offer_liberties(reader, count, score)
            if 0 < count <= 2:
                _note_weak(reader)
                for liberty in range(count):
                    reader.ways_out[ways_out] = board.liberties[liberty]
                    ways_out += 1
    reader.natural_count = reader.top - first
    if must_answer:
        return

    # Next to the liberties: nets and jumps, and approach moves or connections for the stones there.
    for index in range(first, first + liberties):
        for near in neighbours(board, reader.moves[index]):
            if board.color[near] == EMPTY:
                _offer(reader, near, 60 + 2 * _room(board, near))
            count = _look_at(reader, near, 3)
            _offer_liberties(reader, count, 105 - 25 * count - 15 * (board.color[near] == color))
            if 0 < count <= 2:
                _note_weak(reader)
    # One step further: what hems the weak stones in, and the captures that would free them.
    for index in range(ways_out):
        for near in neighbours(board, reader.ways_out[index]):
            count = _look_at(reader, near, 2)
            _offer_liberties(reader, count, 60 if count == 1 else 20)
    for index in range(reader.weak_count):
        for near in neighbours(board, reader.weak[index]):
            _offer_liberties(reader, _look_at(reader, near, 1), 60)


@inlined
def _look_at(reader: CaptureReader, cell: int, most: int) -> int:
    """A group's liberties; or 0 if it has more than `most`, was seen before, or is not there."""
    is_new = has_stone(reader.board, cell) and reader.seen[cell] != reader.listing
    return _count_and_note(reader, cell, most) if is_new else 0


@compiled
def _count_and_note(reader: CaptureReader, cell: int, most: int) -> int:
    board = reader.board
    count = count_liberties(board, cell, most + 1)
    for index in range(board.stone_count):
        reader.seen[board.stones[index]] = reader.listing
    return count if count <= most else 0


@compiled
def _note_weak(reader: CaptureReader) -> None:
    for index in range(reader.board.stone_count):
        reader.weak[reader.weak_count] = reader.board.stones[index]
        reader.weak_count += 1


@compiled
def _offer_liberties(reader: CaptureReader, count: int, score: int) -> None:
    for index in range(count):
        _offer(reader, reader.board.liberties[index], score)


@compiled
def _offer(reader: CaptureReader, cell: int, score: int) -> None:
    if reader.seen[cell] != reader.listing:
        reader.seen[cell], reader.score[cell], reader.moves[reader.top] = reader.listing, 0, cell
        reader.top += 1
    reader.score[cell] = max(reader.score[cell], score)


@compiled
def _room(board: ScratchBoard, cell: int) -> int:
    room = 0
    for near in neighbours(board, cell):
        room += board.color[near] == EMPTY
    return room


@compiled
def rank(reader: CaptureReader, first: int, color: int, is_root: bool, may_pass: bool) -> None:
    """Put each listed move's score in its high bits."""
    for index in range(first, reader.top):
        cell = reader.moves[index]
        score = reader.score[cell] + (0 if is_root else min(reader.history[color, cell], 40))
        reader.moves[index] = score << _CELL_BITS | cell
    if may_pass:
        reader.moves[reader.top] = PASS
        reader.top += 1


@compiled
def take_best(reader: CaptureReader, first: int) -> int:
    """Most lists are cut off early, so picking the best each time beats sorting."""
    best = first
    for index in range(first + 1, reader.top):
        if reader.moves[index] > reader.moves[best]:
            best = index
    cell: int = reader.moves[best] & (1 << _CELL_BITS) - 1
    reader.moves[best] = reader.moves[first]
    return cell
