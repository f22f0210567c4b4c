"""Reading bytes into records, without a scan around it."""

from string import ascii_letters

from sgfscan.formats.reader import read_piece
from sgfscan.formats.sgf import SGF
from sgfscan.games.options import make_options
from sgfscan.games.problems import Skipped
from sgfscan.games.signature import signature
from sgfscan.games.steps import IS_MOVE, NOWHERE
from sgfscan.sources.unpacker import Source


def read(content, **options):
    content = content.encode() if isinstance(content, str) else content
    options = make_options(**options)
    items = SGF.cut(Source("game.sgf", iter([content]), None), options)
    return [item if isinstance(item, Skipped) else read_piece(item, options) for item in items]


def read_one(content, **options):
    (record,) = read(content, **options)
    assert not isinstance(record, Skipped), record
    return record


def moves(record):
    """The main line's moves, like `Baa Wbb B`."""
    steps = [
        step for step in record.tree.steps[: record.tree.main_line_steps].tolist() if step & IS_MOVE
    ]
    return " ".join(
        ".BW"[step >> 12 & 3]
        + (
            ""
            if step & NOWHERE == NOWHERE
            else ascii_letters[step & 63] + ascii_letters[step >> 6 & 63]
        )
        for step in steps
    )


def codes(record):
    return (
        {record.problem.code} if isinstance(record, Skipped) else {p.code for p in record.problems}
    )


def outline(content, **options):
    """For each game: its moves (None if it was skipped), then its problem codes."""
    return [
        (None if isinstance(r, Skipped) else moves(r), *sorted(codes(r)))
        for r in read(content, **options)
    ]


def check_invariants(content):
    """What must hold for any bytes at all."""
    found = read(content, variations=True)
    assert found, "neither a game nor a problem"
    for item in found:
        if isinstance(item, Skipped):
            assert "not valid SGF" not in item.problem.message, "mending left the text invalid"
        else:
            assert (item.tree.steps >> 15).sum() == item.tree.node_count
            assert len(signature(item)) == 32
            repr(item.info).encode()
    if content.startswith(b"(;") and b"\0" not in content[:8]:
        before, *_ = read(b"(;GM[1]SZ[9]C[x];B[aa])\n(;GM[1]" + content[2:])
        assert (moves(before), codes(before)) == ("Baa", set())
