r"""Decode Shift-JIS, GBK and Big5, in which a character's second byte can be `\` or `]`.

Some writers escape that byte and some do not, so what follows it has to tell which was done.
"""

import re

from sgfscan.formats.sgf_syntax import AFTER_PROPERTY, AFTER_VALUE


def _awkward_pairs(lead: bytes) -> re.Pattern[bytes]:
    """Finds each run of bytes that could lead a character, before a backslash or a bracket."""
    return re.compile(rb"(?<![%s])[%s]+(?=[\\\]])" % (lead, lead))


_CHINESE = _awkward_pairs(rb"\x81-\xfe")
_JAPANESE = _awkward_pairs(rb"\x81-\x9f\xe0-\xfc")
_AWKWARD = {"gb18030": _CHINESE, "cp950": _CHINESE, "big5hkscs": _CHINESE, "cp932": _JAPANESE}


def decode(raw: bytes, encoding: str) -> str:
    """Undecodable bytes become U+FFFD, and never take a bracket with them."""
    awkward = _AWKWARD.get(encoding)
    parts, at = [], 0
    for run in awkward.finditer(raw) if awkward else ():
        # The run's first byte leads, and then every second one.
        if len(run[0]) % 2 == 0:
            continue
        lead = run.end() - 1
        parts.append(raw[at:lead].decode(encoding, "replace"))
        character, length = _character_at(raw, lead)
        text = character.decode(encoding, "replace")
        parts.append(text if len(text) == 1 else "\ufffd")
        at = lead + length
    parts.append(raw[at:].decode(encoding, "replace"))
    return "".join(parts)


def _character_at(raw: bytes, lead: int) -> tuple[bytes, int]:
    """The character's own bytes, and how many bytes it takes up in the file."""
    first, second, third = (raw[index : index + 1] for index in range(lead, lead + 3))
    if second == b"]" and AFTER_PROPERTY.match(raw, lead + 2):
        # A name cut in the middle of a character: this bracket ends it.
        return first, 1
    if second == b"\\" and third == b"]" and not AFTER_PROPERTY.match(raw, lead + 3):
        return first + third, 3
    if second == third == b"\\":
        escapes_bracket = raw[lead + 3 : lead + 4] == b"]" and not AFTER_VALUE.match(raw, lead + 4)
        if not escapes_bracket:
            return first + second, 3
    return first + second, 2
