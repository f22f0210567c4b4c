"""Decide each game's encoding, and turn its text into UTF-8 so that it can be parsed bytewise."""

import codecs
import re
from functools import lru_cache
from typing import NamedTuple

import rs_chardet

from sgfscan.formats.trail_bytes import decode
from sgfscan.games.problems import Problem, excerpt
from sgfscan.sources.streams import Chunks, peek

UTF8_MARK = codecs.BOM_UTF8

_MARKS = (
    (UTF8_MARK, "utf-8-sig"),
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
# Files labelled with the narrow name use the wide encoding's extra characters.
_WIDENED = {
    "gb2312": "gb18030",
    "gbk": "gb18030",
    "shift_jis": "cp932",
    "euc_kr": "cp949",
    "big5": "cp950",
}
_ALIASES = {"windows-31j": "cp932", "windows-949": "cp949", "gb_2312-80": "gb18030"}
_CHARSET = re.compile(rb"(?<![A-Za-z])C[a-z]*A[a-z]*\s*\[\s*([\w.: -]{1,40}?)\s*\]")
_REPLACEMENT_MARK = "\ufffd".encode()
_WESTERN = ("iso8859-1", "iso8859-15", "cp1252")
# Two CJK characters are four high bytes, or in Shift-JIS and Big5 have a sign as a second byte.
# A row of one ornament is neither.
_NO_WESTERN_WORD = re.compile(
    rb"([\x80-\xff])(?!\1\1)(?:[\x80-\xff]{3}|[@-~][\x80-\xff]{2}|[\x80-\xff]{2}[@-Z_-~])"
    rb"|[\x81-\x9f\xa4-\xbf][@-~][\x81-\x9f\xa4-\xbf]"
)
# Most records are ASCII past this, and only what comes before needs a close look.
_HEADER_BYTES = 256
_ASCII = bytes(range(128))
_WIDE_CHARACTER = re.compile(rb"[\xe0-\xef][\x80-\xbf]{2}")
_TWO_WIDE_CHARACTERS = re.compile(rb"(?:[\xe0-\xef][\x80-\xbf]{2}){2}")


class Decoded(NamedTuple):
    utf8: bytes
    encoding: str
    problems: tuple[Problem, ...] = ()
    # Whether brackets and backslashes stand exactly as they did in the raw bytes.
    same_syntax: bool = True


def as_ascii_compatible(chunks: Chunks, encoding: str | None) -> tuple[str | None, Chunks]:
    """The encoding that the stream's start announces, if any; UTF-16 and UTF-32 become UTF-8."""
    head, chunks = peek(chunks, 8)
    if head[:2].isascii() and 0 not in head[:2]:
        return None, chunks
    if (wide := marked_encoding(head)) == "utf-8-sig":
        return "utf-8", chunks
    if wide is None and b"\0" in head[:2]:
        if re.match(rb"(?:[\t-~]\0){4}", head):
            wide = "utf-16-le"
        elif re.match(rb"(?:\0[\t-~]){4}", head):
            wide = "utf-16-be"
        elif encoding and encoding.startswith(("utf-16-", "utf-32-")):
            wide = encoding
    if wide is None:
        return None, chunks
    return wide[:6], (text.encode() for text in codecs.iterdecode(chunks, wide, "replace"))


def decode_game(raw: bytes, marked: str | None, chosen: str | None) -> Decoded:
    """In order: a byte order mark, `--encoding`, `CA` if it fits, UTF-8, a guess."""
    if marked not in (None, "utf-8"):
        return Decoded(raw, str(marked), _damage(str(marked), raw.count(_REPLACEMENT_MARK)))
    if raw.isascii() and b"\x1b" not in raw:
        return Decoded(raw, "utf-8")
    as_utf8, valid_share = _read_as_utf8(raw)
    # A collection's mark says nothing of games appended from elsewhere.
    if marked and valid_share >= 0.5:
        return as_utf8
    if chosen and not chosen.startswith(("utf-16", "utf-32")):
        return (
            as_utf8 if chosen.startswith("utf-8") else _read_as(raw, _WIDENED.get(chosen, chosen))
        )

    label = b"CA" in raw and _CHARSET.search(raw)
    declared = _legacy_codec(label[1]) if label else None
    as_declared = _read_as(raw, declared) if declared else None
    if declared in _WESTERN and valid_share < 1 and _is_plainly_not_western(raw, valid_share):
        # SGF's default, which some programs write whatever the text is.
        as_declared = None
    if label and as_declared and not as_declared.problems:
        one_byte_each = len(as_declared.utf8.decode()) == len(raw)
        if valid_share < 1 or not (one_byte_each or _TWO_WIDE_CHARACTERS.search(raw)):
            return as_declared
        # Legacy text is all but never valid UTF-8 as well: the file was saved again.
        message = f"CA says {excerpt(label[1])}, but the text is plainly UTF-8; read as that"
        return as_utf8._replace(problems=(Problem("encoding_guessed", message),))
    if as_declared and valid_share < 1 and _is_mostly_intact(as_declared):
        return as_declared
    if valid_share >= 0.5 and (valid_share >= 0.9 or _WIDE_CHARACTER.search(raw)):
        return as_utf8

    guess = _guess_encoding(raw)
    reason = f"CA says {excerpt(label[1])}, which does not fit" if label else "there is no CA"
    message = f"the text is not UTF-8 and {reason}; read as {guess} (--encoding overrides this)"
    guessed = _read_as(raw, guess)
    return guessed._replace(problems=(Problem("encoding_guessed", message), *guessed.problems))


def typed_text(content: bytes, unmarked: str | None = None) -> str:
    """The text of a file that a person saved. Without a byte order mark, it is in the encoding
    `unmarked`, with other bytes kept as file names keep them; or else its encoding is guessed.
    """
    if marked := marked_encoding(content):
        return content.decode(marked, "replace")
    if unmarked:
        return content.decode(unmarked, "surrogateescape")
    return content.decode(_guess_encoding(content), "replace")


def marked_encoding(head: bytes) -> str | None:
    """The codec that reads a file with this byte order mark, or None if it has no mark."""
    return next((name for mark, name in _MARKS if head.startswith(mark)), None)


def _guess_encoding(raw: bytes) -> str:
    name: str = rs_chardet.detect_codec(raw).name
    return _WIDENED.get(name, name)


def _read_as_utf8(raw: bytes) -> tuple[Decoded, float]:
    """The reading, and the share of the non-ASCII bytes that are valid UTF-8."""
    head, rest = raw[:_HEADER_BYTES], raw[_HEADER_BYTES:]
    if not rest.isascii():
        head, rest = raw, b""
    text = head.decode("utf-8", "replace")
    utf8 = text.encode()
    if utf8 == head:
        return Decoded(raw, "utf-8"), 1
    invalid = len(head) - len(head.decode("utf-8", "ignore").encode())
    damage = _damage("utf-8", text.count("\ufffd"))
    return Decoded(utf8 + rest, "utf-8", damage), 1 - invalid / len(head.translate(None, _ASCII))


def _is_plainly_not_western(raw: bytes, utf8_share: float) -> bool:
    if utf8_share >= 0.5:
        return _TWO_WIDE_CHARACTERS.search(raw) is not None
    return _NO_WESTERN_WORD.search(raw) is not None and _guess_encoding(raw) not in _WESTERN


def _read_as(raw: bytes, encoding: str) -> Decoded:
    text = decode(raw, encoding)
    problems = _damage(encoding, text.count("\ufffd"))
    return Decoded(text.encode("utf-8", "replace"), encoding, problems, same_syntax=False)


def _is_mostly_intact(decoded: Decoded) -> bool:
    text = decoded.utf8.decode()
    beyond_ascii = len(text) - len(text.encode("ascii", "ignore"))
    return text.count("\ufffd") * 10 <= beyond_ascii


@lru_cache(maxsize=256)
def _damage(encoding: str, marks: int) -> tuple[Problem, ...]:
    if not marks:
        return ()
    message = f"bytes that are not valid {encoding} became replacement marks, {marks} in all"
    return (Problem("damaged_text", message),)


@lru_cache(maxsize=64)
def _legacy_codec(label: bytes) -> str | None:
    """The codec that a `CA` value names, unless that is Unicode, ASCII or unknown."""
    name = label.decode().lower().removeprefix("x-")
    try:
        name = codecs.lookup(_ALIASES.get(name, name)).name
        if rb"(;A[\u0041]\\]+~".decode(name) != r"(;A[\u0041]\\]+~":
            return None
    except (LookupError, ValueError):
        return None
    return None if name.startswith(("utf", "ascii", "idna")) else _WIDENED.get(name, name)
