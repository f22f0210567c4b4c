"""RenjuNet's database: one XML file whose games name their players, rules and events by id.

Each element is cut out and parsed on its own, so one that is malformed costs no other.
"""

import re
from collections.abc import Iterator
from typing import IO, NamedTuple
from xml.etree import ElementTree

from sgfscan.formats.encoding import as_ascii_compatible
from sgfscan.formats.format import Format, Piece
from sgfscan.formats.text import Text, check_length, decode, split_before, too_long
from sgfscan.formats.transcript import Transcript
from sgfscan.games.limits import MAX_GAME_BYTES
from sgfscan.games.options import Options
from sgfscan.games.problems import UnusableRecord, excerpt
from sgfscan.games.record import Record
from sgfscan.sources.streams import on_disk, peek, read_chunks
from sgfscan.sources.unpacker import Source

Attributes = dict[str, str]

_SIDE = 15
_MARKER = re.compile(rb"<(?:rule|player|tournament|game)[\s>]|<!ENTITY|<!--|-->")
_START_TAG = re.compile(r"""<(\w+)(?:[^<>"']|"[^"]{0,999}"|'[^']{0,999}'){0,9999}?(?=/?>)""")
_BARE_AMPERSAND = re.compile(r"&(?!#?\w+;)")
_DECLARED_ENCODING = re.compile(rb"""<\?xml[^>]*encoding=["']([\w-]{1,40})""")
_OWN_WORDS = re.compile(rb"""(?i)renju|gomoku|\bbresult=|<rule\s[^>]*["']RIF["']""")
# Which kind of element each attribute of a game refers to.
_REFERENCES = {"black": "player", "white": "player", "rule": "rule", "tournament": "tournament"}
_RESULTS = {"1": "B+", "1.0": "B+", "0": "W+", "0.0": "W+", "0.5": "0", "0,5": "0"}
_CATEGORIES = {"1": "renju", "2": "gomoku"}
_RENJU_OPENINGS = re.compile(r"renju|\brif\b|yamaguchi|taraguchi|tarannikov|soos|sakata|jonsson")


class _Game(NamedTuple):
    xml: Text
    # The attributes of what the game refers to, by the attribute that does so.
    references: dict[str, Attributes]


def _recognises(head: bytes) -> bool:
    is_database = head.startswith(b"<") and re.search(rb"<database[\s>]", head) is not None
    return is_database and bool(_OWN_WORDS.search(head) or b"<countries>" in head)


def _cut(source: Source, options: Options) -> Iterator[Piece]:
    marked, chunks = as_ascii_compatible(source.chunks, options.encoding)
    head, chunks = peek(chunks, 200)
    declared = _DECLARED_ENCODING.search(head[:200])
    usual = declared[1].decode().lower() if declared else None

    # Games may come before what they refer to, so the file is read twice.
    with on_disk(chunks, None if marked else source.path) as path, open(path, "rb") as file:
        strays = _unclosed_comments(file)
        known: dict[tuple[str, str | None], Attributes] = {}
        size = 0
        for element in _elements(file, strays):
            if not element.startswith(b"<game"):
                tag, attributes = _start_tag(decode(element, marked, options.encoding, usual).text)
                known[tag, attributes.get("id")] = attributes
                size += len(str(attributes))
                if size > MAX_GAME_BYTES:
                    raise too_long("the list of players and tournaments")
        game, last = -1, b""
        games = (element for element in _elements(file, strays) if element.startswith(b"<game"))
        for game, last in enumerate(games):
            xml = decode(last, marked, options.encoding, usual)
            ids = _start_tag(xml.text)[1]
            keys = {name: (tag, ids[name]) for name, tag in _REFERENCES.items() if name in ids}
            references = {name: known[key] for name, key in keys.items() if key in known}
            size = len(last) + len(str(references))
            yield Piece(source.name, game, "rif", _Game(xml, references), size)
    if game < 0:
        raise UnusableRecord("no_game", "it holds no <game> of a RenjuNet database")
    if b"</game>" in last and b"</games>" not in last:
        raise UnusableRecord("unreadable", "the XML is cut short; what came before was kept")


def _elements(file: IO[bytes], strays: set[int]) -> Iterator[bytes]:
    """Each rule, player, tournament and game, with the text that follows it but no comments."""
    element: bytearray | None = None
    in_comment = False
    for number, part in enumerate(_parts(file)):
        if number in strays:
            # Left in, so that it costs the element that it is in, and no other.
            if element is not None and len(element) <= MAX_GAME_BYTES:
                element += part
        elif part.startswith(b"<!--") or (in_comment and not part.startswith(b"-->")):
            in_comment = True
        elif part.startswith(b"<!ENTITY"):
            message = "the XML declares entities, which sgfscan does not expand; skipped"
            raise UnusableRecord("bad_syntax", message)
        elif part.startswith(b"-->"):
            if element is not None and len(element) <= MAX_GAME_BYTES:
                element += part[3:] if in_comment else part
            in_comment = False
        elif _MARKER.match(part):
            if element is not None:
                yield bytes(element)
            element = bytearray(part)
    if element is not None:
        yield bytes(element)


def _parts(file: IO[bytes]) -> Iterator[bytes]:
    file.seek(0)
    return split_before(_MARKER, read_chunks(file.read), "an XML element")


def _unclosed_comments(file: IO[bytes]) -> set[int]:
    """The numbers of the parts that open a comment which has not ended when the next one opens."""
    unclosed: list[int] = []
    is_open = False
    for number, part in enumerate(_parts(file)):
        if part.startswith(b"<!--"):
            unclosed.append(number)
            is_open = True
        elif part.startswith(b"-->") and is_open:
            unclosed.pop()
            is_open = False
    return set(unclosed)


def _parse(xml: str) -> ElementTree.Element:
    return ElementTree.fromstring(_BARE_AMPERSAND.sub("&amp;", xml))


def _start_tag(xml: str) -> tuple[str, Attributes]:
    """An element's name and attributes, which are both empty if its start tag is malformed."""
    match = _START_TAG.match(xml)
    try:
        return (match[1], _parse(match[0] + "/>").attrib) if match else ("", {})
    except ElementTree.ParseError:
        return "", {}


def _read(piece: Piece, options: Options, all_branches: bool) -> Record:
    xml, references = piece.content
    check_length(xml.text.count("<"))
    body, end_tag, _ = xml.text.partition("</game>")
    try:
        element = _parse(body + end_tag if end_tag else body.partition("/>")[0] + "/>")
    except ElementTree.ParseError as error:
        message = f"not valid XML ({error}) in {excerpt(body)}; skipped"
        raise UnusableRecord("bad_syntax", message) from None

    game = Transcript(_SIDE, _SIDE, xml)
    game.board_id = element.get("id")
    event, result = references.get("tournament", {}), element.get("bresult", "")
    game.info |= {"GM": "4", "SO": "RenjuNet", "RE": _RESULTS.get(result, result)}
    game.info |= {"EV": event.get("name"), "RO": element.get("round")}
    dates = (event.get("start", ""), event.get("year", ""))
    game.info["DT"] = next((date for date in dates if date.strip("0-")), None)
    for name, side in (("PB", "black"), ("PW", "white")):
        player = references.get(side, {})
        game.info[name] = f"{player.get('name', '')} {player.get('surname', '')}".strip()
        if side not in references and element.get(side):
            game.warn("bad_game_info", f"no player has the id {excerpt(element.attrib[side])}")
    _set_rules(references.get("rule", {}), game, options)

    moves = (element.findtext("move") or "").lower().split()
    check_length(len(moves))
    for number, move in enumerate(moves):
        game.play_named("BW"[number % 2], move)
    return game.record(piece, options, "rif")


def _set_rules(rule: Attributes, game: Transcript, options: Options) -> None:
    """RenjuNet names opening rules. Under them lies renju, or gomoku with exactly five to win.

    A rule's category says which. Only without one does its name decide.
    """
    name, stated = rule.get("name", ""), _CATEGORIES.get(rule.get("category", "").strip())
    game.info["GC"] = name and f"Opening rule: {name}"
    if stated == "gomoku" or (not stated and re.search("gomoku|swap ?2", name.lower())):
        game.info["RU"] = "freestyle" if "free" in name.lower() else "standard"
        return
    game.info["RU"] = "renju"
    if options.rules is None and not stated and not _RENJU_OPENINGS.search(name.lower()):
        message = f"the rule {excerpt(name)} is not known; judged as renju (--rules sets the rules)"
        game.warn("rules_assumed", message)


RENJUNET = Format("rif", _recognises, _cut, _read, extensions=(".rif",))
