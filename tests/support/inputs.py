"""What the inputs hold, without a scan around it."""

from sgfscan.formats.format import Piece
from sgfscan.formats.reader import cut_file, list_files
from sgfscan.games.options import Options
from sgfscan.games.problems import Skipped
from sgfscan.sources.inputs import resolve_input


def files(inputs):
    given = inputs if isinstance(inputs, list | tuple) else [inputs]
    return list(list_files(dict.fromkeys(map(resolve_input, given))))


def found(inputs):
    """The source of each game, and each problem's message."""
    items = [item for file in files(inputs) for item in cut_file(file, Options())]
    return (
        [item.source for item in items if isinstance(item, Piece)],
        [item.problem.message for item in items if isinstance(item, Skipped)],
    )
