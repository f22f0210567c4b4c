"""A checksum in the SGF problems and proofs that we write, so that we may replace them later.

It stands in `AP`, after the version. Once a person has edited such a file, it no longer fits.
"""

import re
import zlib
from collections.abc import Iterable

from sgfscan.formats.text import split_before
from sgfscan.version import __version__

_START = b"(;"
# Inside a value the `]` would be escaped, so this matches only where a game starts.
_SEAL = re.compile(rb"\(;AP\[sgfscan:[\w.]+\+([0-9a-f]{8})\]")


def sealed(game: bytes) -> bytes:
    """The text of one game, which has no `AP`, with the seal as its first property."""
    rest = game.removeprefix(_START)
    return b"(;AP[sgfscan:%s+%08x]" % (__version__.encode(), zlib.crc32(rest)) + rest


def is_sealed(chunks: Iterable[bytes]) -> bool:
    """Whether a file holds only sealed games, as they were written."""
    for game in split_before(_SEAL, iter(chunks), "a game"):
        seal = _SEAL.match(game)
        if not seal or int(seal[1], 16) != zlib.crc32(game[seal.end() :]):
            return False
    return True
