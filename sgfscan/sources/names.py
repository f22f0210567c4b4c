"""What sources are called, and what a name says about a file."""

import os
import posixpath
import re
from urllib.parse import urlsplit

STDIN = "-"
MEMBER_SEPARATOR = "!"

RECORD_SUFFIXES = {".sgf": "sgf", ".sgfs": "sgf", ".psq": "psq"}
BOARD_SUFFIXES = {
    ".json": "json", ".jsonl": "jsonl", ".ndjson": "jsonl", ".npy": "npy", ".parquet": "parquet"
}  # fmt: skip
ARCHIVE_SUFFIXES = (".zip", ".7z", ".tar", ".tgz", ".tbz", ".tbz2", ".txz", ".tzst")
COMPRESSION_SUFFIXES = (".gz", ".bz2", ".xz", ".zst")
FORMATS_NOT_READ = {
    ".gib": "GIB (Tygem)",
    ".ngf": "NGF (WBaduk)",
    ".ugf": "UGF (Pandanet)",
    ".ugi": "UGI (Pandanet)",
    ".go": "Ishi",
    ".rif": "RIF (RenjuNet)",
    ".rar": "RAR",
}


def is_url(text: str) -> bool:
    return re.match(r"[A-Za-z][A-Za-z0-9+.-]+://", text) is not None


def source_name(argument: str) -> str:
    """One spelling for a path: `./data/` and `data` are the same."""
    if is_url(argument):
        return argument.rstrip("/")
    return printable(posixpath.normpath(argument.replace(os.sep, "/")))


def join(parent: str, name: str) -> str:
    return name if parent == "." else f"{parent.rstrip('/')}/{name}"


def printable(name: str) -> str:
    r"""Write the bytes of a name that are not UTF-8 as `\xNN`, so that tables can hold it."""
    if name.isascii():
        return name
    return name.encode("utf-8", "surrogateescape").decode("utf-8", "backslashreplace")


def enclosing_sources(source: str) -> list[str]:
    """`a.zip!b.tar!c.sgf`, then `a.zip!b.tar`, then `a.zip`."""
    parts = source.split(MEMBER_SEPARATOR)
    return [MEMBER_SEPARATOR.join(parts[:end]) for end in range(len(parts), 0, -1)]


def suffixes(name: str) -> tuple[str, bool]:
    """The extension under any compression's, in lower case, and whether there was compression."""
    if "?" in name and is_url(name):
        name = urlsplit(name).path
    stem, suffix = posixpath.splitext(name.lower())
    compressed = suffix in COMPRESSION_SUFFIXES
    while suffix in COMPRESSION_SUFFIXES:
        stem, suffix = posixpath.splitext(stem)
    return suffix, compressed


def is_wanted(name: str) -> bool:
    """Whether a file that was not named itself may hold records."""
    suffix, compressed = suffixes(name)
    return suffix in RECORD_SUFFIXES or suffix in ARCHIVE_SUFFIXES or (compressed and not suffix)


def is_litter(path: str) -> bool:
    """The resource forks that macOS leaves beside files, under the same extension."""
    parts = path.split("/")
    return parts[-1].startswith("._") or parts[-1] == ".DS_Store" or "__MACOSX" in parts


def passed_over_label(name: str) -> str:
    return suffixes(name)[0][:12] or "no extension"
