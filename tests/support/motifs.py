"""The manual's diagram for each motif, as a position and as a game."""

import re

from tests.support.scans import board, letters, marked, setup_sgf
from tests.support.shared import ROOT

SIDE = 13
_SECTION = (ROOT / "docs/puzzles.md").read_text("utf-8").split("## Motifs")[1].split("\n## ")[0]
DIAGRAMS = {
    name: " ".join(
        row.replace(" ", "").ljust(SIDE, ".") for row in [*rows.splitlines(), *[""] * SIDE][:SIDE]
    )
    for name, rows in re.findall(r"`([a-z_]+)`[^`]*```\n(.*?)```", _SECTION, re.S)
}


def matrix(motif):
    return board(DIAGRAMS[motif].replace("@", "O"))


def stone(motif):
    return marked(DIAGRAMS[motif], "@")[0]


def numbered(motif, digits="123456789"):
    return [cell for digit in digits for cell in marked(DIAGRAMS[motif], digit)]


def game(motif, info="", moves=None):
    """By default, Black plays the solution and White plays far away."""
    moves = moves or f";B[{letters(*numbered(motif)[0])}];W[am]"
    return setup_sgf(matrix(motif), info, moves)
