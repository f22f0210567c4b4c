"""Byte patterns of SGF, shared by the code that cuts and mends it before sgfmill parses it.

`re` keeps about 100 bytes for each turn of a repeated group, so every such group here has a bound,
and callers go round again. No text matches a pattern in two ways, which keeps failure cheap.
"""

import re

from sgfscan.games.limits import MIB

# How far mending may look ahead. It keeps time linear, and results independent of buffering.
REACH = MIB

# A property's name. Old files spell names out, as in `AddBlack`.
NAME = rb"(?=[a-z]{0,63}[A-Z])[A-Za-z]{1,64}"
MOVE = rb";\s*[BW]\[[a-z]{0,2}\]"
# Whatever may be a move or a setup stone, even one that lost a delimiter.
STONES = re.compile(rb"(?:[BW]|AE)\s*\[\s*(?:[a-zA-Z]{2}(?![a-z])|[a-z][0-9]|\])")

# A value that nobody could read in a second way, such as `[north [2k\]: hi]`.
PLAIN_VALUE = rb"""
    \[ [^\\\[\]]{0,50000}
    (?: \]
      | (?: (?: \\[^\]]                                 # an escape
              | (?:\[[^\\\[\]]*)? (?<![\x80-\xff]) \\\] # an escaped `]`, with its `[` if it has one
            ) [^\\\[\]]*
        ){1,200} \]
    )
"""

# What may follow the `]` that ends a property.
_GAP = rb"\s*(?:\\[rn]\s*){0,9}"
FOLLOWER = rb"""
    (?:%(gap)s;){0,9} %(gap)s
    (?: %(name)s\[ | [A-Z]{1,9}\s+\[ | \(\s*(?:;|%(name)s\[) | \Z
      | \) (?<![:;=-]\]\)) \)*[ \t]*[\r\n]               # a `)` that ends its line, and no smiley
      | \) (?!\)*\] | [^\[\] ]{0,99}[ ][^\[\]]{0,999}\]) # a `)` with no `]` soon after
    )
    | ;?[a-z]{1,2}\[                                     # a name in lower case
    | \s*;\s*(?:[BW][ ]?|\[)[a-z]{2}\]                   # a move that lost a character
""" % {b"gap": _GAP, b"name": NAME}
AFTER_PROPERTY = re.compile(FOLLOWER, re.VERBOSE)
AFTER_VALUE = re.compile(rb"\s*\[|" + FOLLOWER, re.VERBOSE)

BLANK = re.compile(rb"\s*")

# Only a root may have these.
ROOT = frozenset({b"GM", b"FF", b"SZ"})
PLAYERS = frozenset({b"PB", b"PW"})
HEADER = ROOT | PLAYERS | {b"CA", b"AP", b"EV", b"DT", b"KM", b"RE", b"HA", b"GN"}
SETUP = frozenset({b"AB", b"AW"})
MOVES = frozenset({b"B", b"W"})
# Their values are points or numbers, never text.
TOKENS = ROOT | SETUP | MOVES | {b"AE"}

_NODE_START = re.compile(rb"\s*\(?\s*;?")
_LOOSE_PROPERTY = re.compile(
    rb"""\s* (%s) \s* (?=\[)
    (?: \[ [^\\\[\]]* (?: (?:\\.|\[[^\[\]]*\]) [^\\\[\]]* ){0,200} \] \s* ){0,400}"""
    % NAME,
    re.VERBOSE | re.DOTALL,
)
_MOST_PROPERTIES = 60
_LOWER_CASE = bytes(range(ord("a"), ord("z") + 1))
_UNTIL_BRACKET = re.compile(rb"[^\\\]]*(?:(?:\\[^\]]|(?<![\x80-\xff])\\\])[^\\\]]*){0,1000}")


def node_names(data: bytes, at: int) -> set[bytes]:
    """The properties of the node or tree that starts here, as far as they can be made out."""
    names: set[bytes] = set()
    at = end_of(_NODE_START, data, at)
    for _ in range(_MOST_PROPERTIES):
        if not (match := _LOOSE_PROPERTY.match(data, at)):
            break
        names.add(short_name(match[1]))
        at = match.end()
    return names


def has_header(data: bytes, at: int) -> bool:
    return not HEADER.isdisjoint(node_names(data, at))


def short_name(name: bytes) -> bytes:
    return name.translate(None, _LOWER_CASE)


def closing_bracket(data: bytes, start: int) -> int | None:
    """The first `]` that is not escaped."""
    at = start
    while (at := end_of(_UNTIL_BRACKET, data, at)) < len(data):
        if data[at] == ord("]"):
            return at
        if data.startswith(b"]", at + 1) and is_false_escape(data, start, at):
            return at + 1
        at += 2
    return None


def is_false_escape(data: bytes, start: int, backslash: int) -> bool:
    """Whether a `\\]` is the end of a two-byte character, and then the end of the value."""
    return is_second_byte(data, start, backslash) and bool(
        AFTER_PROPERTY.match(data, backslash + 2)
    )


def is_second_byte(data: bytes, start: int, index: int) -> bool:
    """Whether a byte of the value that began at `start` may finish a legacy CJK character."""
    if index == start or data[index - 1] < 0x80:
        return False
    before = data[max(start, index - 64) : index]
    if index - start > 64:
        before = before.lstrip(bytes(range(0x80, 0xC0)))
    try:
        before.decode()
    except UnicodeDecodeError:
        return True
    return False


def starts_line(data: bytes, index: int) -> bool:
    return data[max(index - 40, 0) : index].rstrip(b" \t\xef\xbb\xbf")[-1:] in (b"\n", b"\r", b"")


def end_of(pattern: re.Pattern[bytes], data: bytes, start: int) -> int:
    match = pattern.match(data, start)
    return match.end() if match else start
