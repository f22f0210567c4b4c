"""Words and numbers as users type them, and as it is safe to show them."""

import re
from contextvars import ContextVar

# Controls, surrogates, and the marks that reorder text.
_UNSAFE = r"[\x00-\x1f\x7f-\x9f\ud800-\udfff\u2028-\u202e\u2066-\u2069\ufffe\uffff]"


def visible(text: str, keep: str = "") -> str:
    """Spell out the characters that a terminal would obey or that XML forbids, but for `keep`."""
    return re.sub(
        _UNSAFE, lambda match: match[0] if match[0] in keep else ascii(match[0])[1:-1], text
    )


def counted(number: int, noun: str, plural: str | None = None) -> str:
    """Like `1 game` or `1,200 games`."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def flag_of(argument: str) -> str:
    """The command's flag for an argument of a function: `--skip-suspect` for `skip_suspect`."""
    return "--" + argument.replace("_", "-")


def range_ends(text: str) -> tuple[str, str]:
    """The ends of a typed range like `10-20`. One value is both, and an open end is empty."""
    first, dash, last = (part.strip() for part in text.replace("–", "-").partition("-"))
    return first, last if dash else first


def number_range(text: str) -> tuple[int, int] | None:
    """The ends of `7` or `10-20`, or None if the text is not like those."""
    ends = range_ends(text)
    if not all(end.isascii() and end.isdigit() and len(end) <= 9 for end in ends):
        return None
    first, last = map(int, ends)
    return (first, last) if first <= last else None


# What long steps may print. The command line turns it on; the library stays silent.
announce_compiling: ContextVar[bool] = ContextVar("announce_compiling", default=False)
