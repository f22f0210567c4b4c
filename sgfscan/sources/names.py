"""What sources are called, and what a name says about a file."""

import os
import posixpath
import re
from urllib.parse import unquote

# `user:pass@`. The second form is a password with a slash in it, which no port could be.
_LOGIN = re.compile(r"(?<=://)(?:[^/?#]*@|[^/?#:\[]*:(?!\d*(?:[/?]|$))[^@]*@)")
# For Azure, what stands before the `@` is the container.
_WITHOUT_LOGIN = ("abfs", "wasb", "az:")
# A field of a query, in lower case, that lets its holder in.
_SECRET_FIELD = re.compile(
    r"""(?: x-(?:amz|goog|oss|cos|bce|tos)-[^=]*                     # x-amz-date=
          | q-(?:sign-\w+|ak|key-time|[\w-]+-list)                   # q-ak=
          | (?:[^=]*[-_.])?(?:sig|sign|auth|authorization|jwt|hmac|pass|pwd)  # sig=
          | [^=]*(?:signature|secret|password|passwd|credentials?)   # client_secret=
          | [^=]*token_* | tempauth | rlkey                          # access_token=
          | [^=]*(?:api|access|auth|account|secret)[-_]?key(?:[-_]?id)?  # awsaccesskeyid=
        )=
        | key=aiza                                                   # a key of Google's
    """,
    re.VERBOSE,
)
# A field that changes with each signature. Without a secret beside it, it may name the file.
_SIGNING_FIELD = re.compile(
    r"""(?: expires? | exp | policy | key-?(?:pair-id|name) | googleaccessid | x-id
          | response-[\w-]+ | oauth_\w+
          | s(?:v|s|rt|p|e|t|pr|r|i|ip|dd|es|k[a-z]+) | rsc[cdelt]   # Azure's
        )=""",
    re.VERBOSE,
)
# In `id=3&sig=a!b!dir/c.sgf`, the first `!` that has a file's name and no further field after it.
_MEMBER = re.compile(r"!(?!.*&[\w-]+=).*\.\w{1,8}$", re.DOTALL)
_URL_IN_TEXT = re.compile(r"[A-Za-z][A-Za-z0-9+.-]+://[^\s'\"]+")


def public_url(url: str) -> str:
    """The URL, or its member's source, without login and signature. A query like `?id=3` stays."""
    if not url.startswith(_WITHOUT_LOGIN):
        url = _LOGIN.sub("", url, count=1)
    address, _, rest = url.partition("?")
    query, member = split_query(rest)
    fields = [(unquote(field).lower(), field) for field in query.split("&")]
    if not any(_SECRET_FIELD.match(plain) for plain, _ in fields):
        return url
    kept = "&".join(
        field
        for plain, field in fields
        if not (_SECRET_FIELD.match(plain) or _SIGNING_FIELD.match(plain))
    )
    return address + (f"?{kept}" if kept else "") + member


def public_message(text: str) -> str:
    return _URL_IN_TEXT.sub(lambda url: public_url(url[0]), text)


def split_query(text: str) -> tuple[str, str]:
    """What follows a URL's `?`, as the query and the member that comes after it, if any."""
    member = _MEMBER.search(text)
    return (text[: member.start()], member[0]) if member else (text, "")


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
    """Whether it starts with a scheme, like `s3://`."""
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
    """The extension under which a file that is passed over is counted."""
    return suffixes(name)[0][:12] or "no extension"
