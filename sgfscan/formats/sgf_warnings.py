"""Warnings about valid SGF that may not say what its writer meant. They change no board."""

import re
from collections.abc import Iterator
from itertools import takewhile

from sgfscan.formats.sgf_grammar import Node
from sgfscan.games.problems import Problem, add_capped, excerpt

# How a value ends if it lost its `]`, or escaped it by mistake, and ran on through the next one.
_SWALLOWED = re.compile(
    rb"""(?: (?P<game> [\r\n]\(\s*;\s*(?:GM|FF|SZ|CA|AP|PB|PW|EV|AB|AW)\[[^\[\]]* )
           | (?:;|\\\])\s* (?P<color>[BW])\[[a-z]{0,2}
           | (?P<board> SZ\[[0-9:]+ | A[BW]\[[a-z]{2} )
           | (?P<info> (?:P[BW]|[BW]R|KM|HA|DT|RE)\[[^\[\]]+ )
    )\Z""",
    re.VERBOSE,
)
_COMMENTS = ("C", "GC", "N")
_OF_ONE_GAME = frozenset({"PB", "PW", "DT", "EV", "RE", "RO", "GM", "SZ"})


def swallowed_properties(main_line: list[Node]) -> list[Problem]:
    """Values that end in the front of a property which the game seems to lack."""
    problems: list[Problem] = []
    for number, node in enumerate(main_line):
        for name, match in _odd_endings(node):
            if len(node[name]) > 1 and match["color"]:
                # A stray `[` has made a further value of the next node.
                is_missed = True
            elif match["color"]:
                # Unless the colours around it leave room for that move, it is only a quotation.
                neighbours = main_line[number : number + 2]
                is_missed = all(match["color"].decode() not in n for n in neighbours)
            else:
                is_missed = bool(match["game"]) or name not in _COMMENTS
            if is_missed:
                code = "bad_game_info" if match["info"] else "doubtful_syntax"
                ending = excerpt(match[0].strip())
                message = f"{name} ends in {ending}, as if it had lost its ']'; read as written"
                add_capped(problems, Problem(code, message, number))
    return problems


def _odd_endings(node: Node) -> Iterator[tuple[str, re.Match[bytes]]]:
    for name, values in node.items():
        for value in values:
            if b"[" in value and (match := _SWALLOWED.search(value[-200:])):
                yield name, match


def several_games(sequences: list[tuple[int, list[Node]]], main_line_nodes: int) -> list[Problem]:
    """Warn of variations that look like games or problems, in a tree that is no plain book."""
    games = problems = number = 0
    # The last node of each sequence that has no move in or before it.
    before_any_move = {-1}
    for parent, nodes in sequences if len(sequences) > 1 else ():
        opening = list(takewhile(lambda node: "B" not in node and "W" not in node, nodes))
        if number >= main_line_nodes:
            games += any(not _OF_ONE_GAME.isdisjoint(node) for node in nodes)
            has_stones = any("AB" in node or "AW" in node for node in nodes[: len(opening) + 1])
            problems += parent in before_any_move and has_stones
        number += len(nodes)
        if parent in before_any_move and len(opening) == len(nodes):
            before_any_move.add(number - 1)
    if not games and not problems:
        return []
    held = f"{games + 1} games" if games >= problems else f"{problems + 1} problems or diagrams"
    message = f"the tree holds {held} as variations; only --variations gives rows for them all"
    return [Problem("several_games", message)]


def second_root(main_line: list[Node]) -> list[Problem]:
    """A game that is cut short takes in the next ones, if a later one has a `)` too many."""
    has_moves = False
    for number, node in enumerate(main_line):
        if has_moves and "SZ" in node and ("GM" in node or "FF" in node):
            message = "another game's header stands among the moves; read as written, as one game"
            return [Problem("doubtful_syntax", message, number)]
        has_moves = has_moves or "B" in node or "W" in node
    return []
