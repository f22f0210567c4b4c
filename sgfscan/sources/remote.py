"""Files at URLs: on the web, or in any store that fsspec knows."""

import errno
import io
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from typing import IO, Any

from sgfscan.errors import ScanError, SgfscanError
from sgfscan.sources.faults import cause_of, is_machine_fault
from sgfscan.sources.names import public_message, public_url
from sgfscan.sources.streams import read_chunks

_VERSION_FIELDS = ("ETag", "etag", "Last-Modified", "LastModified", "mtime", "created")
_BLOCK_BYTES = 8 << 20


def is_web(url: str) -> bool:
    """Whether it is on a web server, and not in an object store."""
    return url.startswith(("http://", "https://"))


def filesystem(url: str) -> tuple[Any, str]:
    import fsspec

    try:
        # Other processes write to the same store, so no listing may be remembered.
        fs, path = fsspec.core.url_to_fs(url, use_listings_cache=False)
    except (ImportError, ValueError) as error:
        lacks_s3 = isinstance(error, ImportError) and url.startswith("s3:")
        cause = 'install sgfscan\'s extra "s3"' if lacks_s3 else _public_cause(error)
        raise ScanError(f"cannot open {public_url(url)}: {cause}") from None
    return fs, path


@contextmanager
def reaching(url: str) -> Iterator[None]:
    """Every store's client has error classes of its own; give them one message."""
    try:
        yield
    except Exception as error:
        if isinstance(error, SgfscanError) or is_machine_fault(error):
            raise
        raise ScanError(f"cannot reach {public_url(url)}: {_public_cause(error)}") from None


def exists(url: str) -> bool:
    return _info(url) is not None


def size_and_stamp(url: str) -> tuple[int, str] | None:
    """None unless there is a file at `url`."""
    info = _info(url)
    return facts_in(info) if info and info["type"] != "directory" else None


def glob(folder_url: str, pattern: str) -> list[str]:
    """The matches' paths below the folder."""
    fs, path = filesystem(folder_url)
    with reaching(folder_url):
        return [match.removeprefix(path).lstrip("/") for match in fs.glob(f"{path}/{pattern}")]


def walk(url: str) -> Iterator[tuple[str, tuple[int, str]]]:
    """Each file's path below a folder, with its size and stamp."""
    fs, path = filesystem(url)
    with reaching(url):
        for _, _, files in fs.walk(path, detail=True, on_error="raise"):
            for info in files.values():
                if not info["name"].endswith("/"):
                    yield info["name"].removeprefix(path).lstrip("/"), facts_in(info)


def download(url: str, block_bytes: int = _BLOCK_BYTES) -> Generator[bytes, None, None]:
    """Raises `ConnectionError` if it fails."""
    try:
        if is_web(url):
            from sgfscan.sources import web

            yield from web.download(url)
        else:
            fs, path = filesystem(url)
            with fs.open(path, "rb", block_size=block_bytes) as file:
                yield from read_chunks(file.read)
    except Exception as error:
        if is_machine_fault(error):
            raise
        raise ConnectionError(errno.EIO, f"the download failed: {_public_cause(error)}") from None


def open_url(url: str) -> IO[bytes]:
    """A small file, downloaded whole."""
    return io.BytesIO(b"".join(download(url)))


def _info(url: str) -> dict[str, Any] | None:
    with reaching(url):
        if is_web(url):
            from sgfscan.sources import web

            found = web.version(url)
            return {"type": "file", "size": found.size, "ETag": found.tag} if found else None
        fs, path = filesystem(url)
        try:
            return dict(fs.info(path))
        except FileNotFoundError:
            return None


def facts_in(info: dict[str, Any]) -> tuple[int, str]:
    """The size and stamp in fsspec's `info`. The stamp is empty if the server tells no version."""
    version = next((info[field] for field in _VERSION_FIELDS if info.get(field)), None)
    return info.get("size") or 0, f"{info.get('size')}:{version}" if version else ""


def _public_cause(error: Exception) -> str:
    return public_message(cause_of(error))
