"""A tree of moves as the line of a report, or as an SGF proof."""

import numpy as np
from sgfmill import sgf_grammar

from sgfscan.games.points import sgf_point
from sgfscan.games.record import Array
from sgfscan.games.rulesets import RuleSet
from sgfscan.games.steps import BLACK, WHITE
from sgfscan.inarow.search_state import PASS
from sgfscan.inarow.win_tree import Move

# Counter-fours can come in any order, so a tree can be vastly larger than the positions in it.
# Above this many moves, a position that comes again is written only once.
_MOST_MOVES = 200_000
_NAMES = {BLACK: "Black", WHITE: "White"}


def main_line(first: Move, width: int) -> tuple[tuple[int, int], ...]:
    """The rows and columns of the first variation, up to any pass."""
    line, moves = [], [first]
    while moves and moves[0].cell != PASS:
        line.append(_point(moves[0].cell, width))
        moves = moves[0].after
    return tuple(line)


def write_proof(first: Move, matrix: Array, rules: RuleSet) -> bytes:
    height, width = matrix.shape
    attacker = _NAMES[first.color]
    texts = {
        "FF": "4",
        "GM": "4",
        "SZ": str(width) if width == height else f"{width}:{height}",
        "RU": rules.name,
        "PL": attacker[0],
        "C": f"{attacker} wins by force. A pass stands for every reply that has no variation.",
    }
    setup = {name: [text.encode()] for name, text in texts.items()}
    for name, color in (("AB", BLACK), ("AW", WHITE)):
        if stones := [sgf_point(*point) for point in np.argwhere(matrix == color).tolist()]:
            setup[name] = stones
    if _size(first, {}) > _MOST_MOVES:
        first = _without_repeats(first, set())
    root = Move(first.color, PASS, [first])

    def properties(move: Move) -> dict[str, list[bytes]]:
        if move is root:
            return setup
        point = b"" if move.cell == PASS else sgf_point(*_point(move.cell, width))
        node = {_NAMES[move.color][0]: [point]}
        if move.color != root.color and not move.after:
            node["C"] = [b"This position is won in an earlier variation."]
        elif move.cell == PASS:
            node["C"] = [b"Any other reply."]
        return node

    tree = sgf_grammar.make_coarse_game_tree(root, lambda move: move.after, properties)
    return bytes(sgf_grammar.serialise_game_tree(tree))


def _size(move: Move, sizes: dict[Move, int]) -> int:
    if move not in sizes:
        sizes[move] = 1 + sum(_size(following, sizes) for following in move.after)
    return sizes[move]


def _without_repeats(attack: Move, seen: set[Move]) -> Move:
    """Cut the variations whose answer has been written. The checker remembers each position, unless
    it follows a four or a pass.
    """
    defences = []
    for defence in attack.after:
        (answer,) = defence.after
        is_remembered = not attack.is_four and defence.cell != PASS
        answers = [] if is_remembered and answer in seen else [_without_repeats(answer, seen)]
        if is_remembered:
            seen.add(answer)
        defences.append(Move(defence.color, defence.cell, answers))
    return Move(attack.color, attack.cell, defences)


def _point(cell: int, width: int) -> tuple[int, int]:
    row, column = divmod(cell, width + 2)
    return row - 1, column - 1
