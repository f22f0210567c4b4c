"""Read one game of SGF: decode it, mend it if need be, parse it, and type what it says."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from sgfscan.formats import sgf_grammar
from sgfscan.formats.encoding import Decoded, decode_game
from sgfscan.formats.format import Format, Item, Piece
from sgfscan.formats.game_info import (
    GAME_INFO,
    Properties,
    gather_properties,
    read_info,
    read_server,
)
from sgfscan.formats.game_type import GameType, is_katagomo, read_game_type
from sgfscan.formats.sgf_book import games_of_book, may_be_a_book
from sgfscan.formats.sgf_collection import cut_games
from sgfscan.formats.sgf_grammar import Node
from sgfscan.formats.sgf_nodes import BOARD_PROPERTIES, TreeBuilder, line_steps
from sgfscan.formats.sgf_plain_moves import (
    has_remarks,
    match_plain_game,
    parse_in_bulk,
    plain_steps,
)
from sgfscan.formats.sgf_repair import mend
from sgfscan.formats.sgf_strict import StrictWalker
from sgfscan.formats.sgf_warnings import second_root, several_games, swallowed_properties
from sgfscan.games.limits import MAX_GAME_ANNOTATIONS, MAX_GAME_BYTES
from sgfscan.games.options import ALL_ANNOTATIONS, Options
from sgfscan.games.problems import Problem, UnusableRecord
from sgfscan.games.record import Record, Tree
from sgfscan.games.steps import BLACK, COLOR_SHIFT, IS_MOVE, NOWHERE, POINT_MASK, WHITE
from sgfscan.sources.unpacker import Source

_COLORS = {b"B": BLACK, b"1": BLACK, b"W": WHITE, b"2": WHITE}
_IN_OTHER_TABLES = BOARD_PROPERTIES | GAME_INFO


class _Game(NamedTuple):
    properties: Properties
    kind: GameType
    tree: Tree
    # Those that sgfmill parsed, from the root on.
    nodes: list[Node]
    problems: list[Problem]


def read_sgf(piece: Piece, options: Options, all_branches: bool) -> Record:
    decoded = decode_game(piece.content, piece.marked_encoding, options.encoding)
    tail = _plain_tail(piece, decoded)
    is_annotated = options.annotations and (
        has_remarks(decoded.utf8[-tail:]) or {"B", "W"} & set(options.annotations)
    )
    game = _read_plain(decoded.utf8, tail, options) if tail and not is_annotated else None
    if game is None:
        is_sound = bool(tail) or (decoded.same_syntax and not piece.needs_mending)
        game = _read_any(decoded.utf8, is_sound, options, all_branches)

    kind, tree = game.kind, game.tree
    problems = [*piece.problems, *decoded.problems, *game.problems]
    info = read_info(game.properties, problems, options.professional)
    info.encoding = decoded.encoding
    record = Record(piece.source, piece.game, kind.height, kind.width, tree, info, problems)
    record.rules, record.overridden = kind.rules, kind.overridden
    record.to_move = _sides_to_move(game.nodes)
    if options.annotations:
        record.annotations = _annotations(game.nodes, options.annotations)
    if kind.rules is None and (info.handicap or 0) >= 2 and not _has_handicap_stones(tree):
        message = f"HA is {info.handicap}, but the record has no stones for it; none were added"
        problems.append(Problem("missing_handicap", message))
    return record


def all_nodes(piece: Piece, options: Options) -> list[Node]:
    """Every node in file order, as `read_sgf` numbers them, with its raw values in UTF-8."""
    decoded = decode_game(piece.content, piece.marked_encoding, options.encoding)
    parsed = sgf_grammar.parse(_as_valid_sgf(decoded.utf8)[0])
    return [node for _, nodes in sgf_grammar.sequences(parsed) for node in nodes]


def _plain_tail(piece: Piece, decoded: Decoded) -> int:
    """How many bytes at the end of the decoded text are plain moves."""
    tail = piece.plain_tail
    if decoded.same_syntax and (not tail or decoded.utf8.endswith(piece.content[-tail:])):
        return tail
    game = match_plain_game(decoded.utf8, 0)
    return game.tail if game and game.end == len(decoded.utf8) else 0


def _read_plain(text: bytes, tail: int, options: Options) -> _Game | None:
    header = sgf_grammar.parse(text[:-tail] + b")").sequence
    properties = gather_properties(header)
    if is_katagomo(properties):
        return None  # Its first moves tell which game it is.
    kind = read_game_type(properties, header, options.rules)
    moves = plain_steps(text[-tail:], kind.height, kind.width)
    if moves is None:
        return None
    _read_fork_as_setup(header, properties, kind)
    first_steps, faults = line_steps(header, kind.height, kind.width, kind.rules is not None)
    steps = np.concatenate((first_steps, moves))
    count = len(header) + len(moves)
    problems = [*kind.problems, *faults, *second_root(header)]
    return _Game(properties, kind, Tree(steps, count, count, len(steps)), header, problems)


def _read_any(text: bytes, is_sound: bool, options: Options, all_branches: bool) -> _Game:
    """A sound text is known to be valid, with no odd value."""
    text, problems = (text, []) if is_sound else _as_valid_sgf(text)
    parsed = parse_in_bulk(text)
    main_line = sgf_grammar.main_line(parsed)
    if problems and not any(main_line):
        raise UnusableRecord("bad_syntax", "the game breaks off before its first property; skipped")

    properties = gather_properties(main_line)
    kind = read_game_type(properties, main_line, options.rules)
    _read_fork_as_setup(main_line, properties, kind)
    every_sequence = list(sgf_grammar.sequences(parsed))
    sequences = every_sequence if all_branches else [(-1, main_line)]
    builder = TreeBuilder(kind.height, kind.width, five_in_a_row=kind.rules is not None)
    tree = builder.build(sequences)
    problems += [*kind.problems, *builder.problems, *second_root(main_line)]
    problems += several_games(every_sequence, len(main_line))
    if not is_sound:
        problems += swallowed_properties(main_line)
    nodes = [node for _, nodes in sequences for node in nodes]
    return _Game(properties, kind, tree, nodes, problems)


def _read_fork_as_setup(main_line: list[Node], properties: Properties, kind: GameType) -> None:
    """OGS writes the black stones that a forked game starts with as `B`, where it means `AB`."""
    first = next((node for node in main_line[:3] if not BOARD_PROPERTIES.isdisjoint(node)), {})
    if kind.rules or "B" not in first or "W" in first or "AB" in first:
        return
    has_many, has_white = len(first["B"]) > 1, "AW" in first
    if (has_many and has_white) or ((has_many or has_white) and read_server(properties) == "ogs"):
        first["AB"] = first.pop("B")


def _as_valid_sgf(text: bytes) -> tuple[bytes, list[Problem]]:
    sgf_grammar.check_size(text)
    valid = StrictWalker(text).valid_game(0)
    return (text, []) if valid and not text[valid.end :].strip() else mend(text)


def _sides_to_move(nodes: list[Node]) -> dict[int, int]:
    return {
        number: color
        for number, node in enumerate(nodes)
        if "PL" in node and (color := _COLORS.get(node["PL"][0].strip()[:1].upper()))
    }


def _annotations(nodes: list[Node], wanted: tuple[str, ...]) -> list[tuple[int, str, str]]:
    """`all` leaves out what other tables hold: the board and the game info."""

    def is_wanted(name: str) -> bool:
        return name not in _IN_OTHER_TABLES if wanted == ALL_ANNOTATIONS else name in wanted

    count = sum(len(node[name]) for node in nodes for name in filter(is_wanted, node))
    if count > MAX_GAME_ANNOTATIONS:
        message = f"the game has over {MAX_GAME_ANNOTATIONS:,} values for --annotations; skipped"
        raise UnusableRecord("too_large", message)
    return [
        (number, name, sgf_grammar.text(value))
        for number, node in enumerate(nodes)
        for name in filter(is_wanted, node)
        for value in node[name]
    ]


def _has_handicap_stones(tree: Tree) -> bool:
    """Whether Black has a setup stone, or two moves, before White's first stone is played."""
    moves = 0
    for step in tree.steps.data[: tree.main_line_steps]:
        if step & POINT_MASK == NOWHERE:
            continue
        color, is_move = step >> COLOR_SHIFT & 3, step & IS_MOVE
        if is_move and color == WHITE:
            return False
        if color == BLACK:
            moves += 1
            if moves == 2 or not is_move:
                return True
    return False


# `(;GM[`, or Cyberoro's `(TE[`. Text that merely quotes a game has something else first.
_OPENING = re.compile(rb"\(\s*(?:;[\s;]*[A-Z][A-Za-z]{0,20}|[A-Z]{2})\s*\[")
_BOARDSPACE = re.compile(rb'\(\s*;(?:\s*\w+\[[^\]]*\]){0,50}?\s*P0\[id "')


def _recognises(head: bytes) -> bool:
    return _OPENING.match(head) is not None and not is_boardspace(head)


def is_boardspace(head: bytes) -> bool:
    """Its records have SGF's brackets, but their moves are commands like `P0[1 place wr F 6]`."""
    return b'P0[id "' in head and _BOARDSPACE.match(head) is not None


def _resembles(head: bytes) -> bool:
    return _OPENING.search(head) is not None


def _cut(source: Source, options: Options) -> Iterator[Item]:
    added = 0
    for item in cut_games(source.name, source.chunks, options.encoding):
        if added and item.game is not None:
            item = item._replace(game=item.game + added)
        if isinstance(item, Piece) and not item.plain_tail and may_be_a_book(item.content):
            for number, piece in enumerate(_cut_book(item, options)):
                yield piece
                added += number > 0
        else:
            yield item


def _cut_book(book: Piece, options: Options) -> Iterator[Piece]:
    """A piece for each game of a book; or else the piece as it is."""
    decoded = decode_game(book.content, book.marked_encoding, options.encoding)
    try:
        text, mended = _as_valid_sgf(decoded.utf8)
        games = games_of_book(sgf_grammar.parse(text))
    except UnusableRecord:
        games = []  # Reading the piece reports it.
    if not games:
        yield book
        return
    # The nodes are numbered anew, so it is not known which game was mended.
    problems = [*book.problems, *decoded.problems, *(p._replace(node=None) for p in mended)]
    size = 0
    for number, game in enumerate(games, book.game):
        content = sgf_grammar.serialise(game)
        # Every game repeats the root, so a small file could grow without bound.
        if (size := size + len(content)) > 10 * MAX_GAME_BYTES:
            raise UnusableRecord("too_large", "the book's root is too long to give to every game")
        yield Piece(
            book.source,
            number,
            book.format,
            content,
            len(content),
            marked_encoding=decoded.encoding,
            needs_mending=book.needs_mending,
            problems=tuple(problems),
        )


SGF = Format("sgf", _recognises, _cut, read_sgf, extensions=(".sgf", ".sgfs"), resembles=_resembles)
