"""What the inputs hold, without a scan around it."""

from sgfscan.formats.format import Piece
from sgfscan.formats.reader import cut_file, list_files
from sgfscan.games.problems import Skipped
from sgfscan.sources.inputs import resolve_inputs


def files(inputs):
    return list(list_files(resolve_inputs(inputs)))


def found(inputs):
    """The source of each game, and each problem's message."""
    items = [item for file in files(inputs) for item in cut_file(file, None)]
    return (
        [item.source for item in items if isinstance(item, Piece)],
        [item.problem.message for item in items if isinstance(item, Skipped)],
    )
