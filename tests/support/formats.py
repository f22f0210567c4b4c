"""Reading a file of any format into records, without a scan around it."""

import json
import pickle

import numpy as np

from sgfscan.formats.boards import Block, single_boards
from sgfscan.formats.format import Piece
from sgfscan.formats.recognition import FORMATS, recognise
from sgfscan.games.options import make_options
from sgfscan.games.problems import Skipped, UnusableRecord
from sgfscan.games.signature import signature
from sgfscan.sources.unpacker import PassedOver, Source
from tests.support.reading import codes, moves


def read_file(content, name="file", named=True, chunk=1 << 16, **options):
    """A record or a `Skipped` for each game. The list is empty if the file is passed over."""
    content = content.encode() if isinstance(content, str) else content
    options = make_options(**options)
    chunks = (content[start : start + chunk] for start in range(0, len(content), chunk))
    source, found = Source(name, chunks, None, named), []
    if format := recognise(name, content, named, options.dialect):
        try:
            for cut in format.cut(source, options):
                is_block = isinstance(cut, Piece) and isinstance(cut.content, Block)
                for item in single_boards(cut) if is_block else [cut]:
                    found.append(_read(item, options) if isinstance(item, Piece) else item)
        except UnusableRecord as error:
            found.append(Skipped(name, None, error.problem))
    return [item for item in found if not isinstance(item, PassedOver)]


def _read(piece, options):
    try:
        return FORMATS[piece.format].read(pickle.loads(pickle.dumps(piece)), options, False)
    except UnusableRecord as error:
        return Skipped(piece.source, piece.game, error.problem)


def outline(content, name="file", **options):
    """For each game: its moves (None if it was skipped), then its problem codes."""
    return [
        (None if isinstance(item, Skipped) else moves(item), *sorted(codes(item)))
        for item in read_file(content, name, **options)
    ]


def matrix(record):
    board = np.zeros((record.height, record.width), int)
    for stone in record.tree.main_line_stones():
        board[stone.row, stone.column] = stone.color
    return board.tolist()


def boards(content, name="file", **options):
    """Each board, or else the problem codes of one that was skipped or warned of."""
    found = read_file(content, name, **options)
    return [" ".join(sorted(codes(item))) or matrix(item) for item in found]


def properties(record):
    return json.loads(record.info.properties)


def check_every_format(content):
    """What must hold for any bytes at all, whichever reader gets them."""
    for name in ("a.gib", "a.ngf", "a.ugf", "a.rif", "a.json", "a.csv", "a.npy", "a.txt"):
        found = read_file(content, name)
        assert found, "neither a game nor a problem"
        for item in found:
            if isinstance(item, Skipped):
                item.problem.message.encode()
                assert "not valid SGF" not in item.problem.message
            else:
                assert (item.tree.steps >> 15).sum() == item.tree.node_count
                assert len(signature(item)) == 32
                for value in (item.info.properties, item.info.board_id, item.info.black_player):
                    (value or "").encode()
    read_file(content, "a.txt", named=False)
