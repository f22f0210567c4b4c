"""What sources are called, and what a name says about a file."""

import os
import posixpath
import re

from sgfscan.sources.secrets import public_url, split_query

STDIN = "-"
# Starts the place of standard input or a pipe, which can be read only once.
STREAM = "stream:"
MEMBER_SEPARATOR = "!"
# A `!` in a real name, where it could be taken for the separator.
ESCAPED_SEPARATOR = r"\x21"
# Starts the name of the folder in which an export gathers its games.
EXPORT_STAGING = ".sgfscan-"

TAR_SUFFIXES = (".tar", ".tgz", ".tbz", ".tbz2", ".txz", ".tzst")
ARCHIVE_SUFFIXES = (".zip", ".7z", ".rar", *TAR_SUFFIXES)
_COMPRESSION_SUFFIXES = (".gz", ".gzip", ".bz2", ".xz", ".zst", ".zstd")
_URL = re.compile(r"[A-Za-z][A-Za-z0-9+.-]+://")


def is_url(text: str) -> bool:
    return "://" in text and _URL.match(text) is not None


def without_secrets(source: str) -> str:
    """A source or an input's name, without the login and signature that a URL may have."""
    return public_url(source) if is_url(source) else source


def source_name(argument: str) -> str:
    """One spelling for a path: `./data/` and `data` are the same."""
    if is_url(argument):
        return public_url(argument.rstrip("/"))
    return printable(posixpath.normpath(argument.replace(os.sep, "/")))


def usual_spelling(typed: str) -> str:
    """A `source` as reports spell it: `./data//p.zip!../a.sgf` is `data/p.zip!../a.sgf`.

    The path is tidied, and the member stays as its archive has it.
    """
    if is_url(typed):
        return public_url(typed)
    # No file's name ends in a slash, so a `!` after one starts a name and not a member.
    start = re.search(r"(?<=[^/])!", typed.replace(os.sep, "/"))
    end = start.start() if start else len(typed)
    return source_name(typed[:end]) + printable(typed[end:])


def join(parent: str, name: str) -> str:
    return name if parent == "." else f"{parent.rstrip('/')}/{name}"


def printable(name: str) -> str:
    r"""Write the bytes of a name that are not UTF-8 as `\xNN`, so that tables can hold it."""
    if name.isascii():
        return name
    return name.encode("utf-8", "surrogateescape").decode("utf-8", "backslashreplace")


def system_path(text: str) -> str:
    """A path as this process spells it, though it was stored or typed under another locale."""
    if text.isascii():
        return text
    try:
        return os.fsdecode(os.fsencode(text))
    except UnicodeEncodeError:
        return os.fsdecode(text.encode("utf-8", "surrogateescape"))


def unescaped(source: str) -> str:
    r"""The path that a source with `\xNN` in it stands for."""
    path = source.replace(ESCAPED_SEPARATOR, MEMBER_SEPARATOR)
    path = re.sub(r"\\x([89a-f][0-9a-f])", lambda byte: chr(0xDC00 + int(byte[1], 16)), path)
    return system_path(path)


def enclosing_sources(source: str) -> list[str]:
    """`a.zip!b.tar!c.sgf`, then `a.zip!b.tar`, then `a.zip`."""
    parts = source.split(MEMBER_SEPARATOR)
    return [MEMBER_SEPARATOR.join(parts[:end]) for end in range(len(parts), 0, -1)]


def suffixes(name: str) -> tuple[str, bool]:
    """The extension under any compression's, in lower case, and whether there was compression."""
    if name.endswith(".sgf"):  # This is asked several times for each of millions of files.
        return ".sgf", False
    if "?" in name and is_url(name):
        address, _, rest = name.partition("?")
        name = split_query(rest)[1] or address
    stem, dot, extension = name[name.rfind("/") + 1 :].lstrip(".").rpartition(".")
    if not dot or MEMBER_SEPARATOR in extension:
        return "", False
    suffix = dot + extension.lower()
    return (suffixes(stem)[0], True) if suffix in _COMPRESSION_SUFFIXES else (suffix, False)


def is_container(name: str) -> bool:
    """An archive, or a file like `games.gz` whose name tells only how it is packed."""
    suffix, compressed = suffixes(name)
    if compressed and not suffix:
        # Data sets of every kind end in `.gzip`, so there the content decides.
        return not name.lower().endswith(".gzip")
    return suffix in ARCHIVE_SUFFIXES


def is_litter(path: str) -> bool:
    """The resource forks that macOS leaves beside files, and what a killed export leaves."""
    if "_" not in path and EXPORT_STAGING not in path:
        return False
    parts = path.split("/")
    if any(part.startswith(EXPORT_STAGING) for part in parts):
        return True
    return parts[-1].startswith("._") or parts[-1] == ".DS_Store" or "__MACOSX" in parts


def passed_over_label(name: str) -> str:
    return suffixes(name)[0][:12] or "no extension"
