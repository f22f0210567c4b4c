"""Files at fsspec URLs."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any, cast

from sgfscan.errors import ScanError, SgfscanError

_EXTRAS = {"s3": "s3", "http": "http", "https": "http"}
_VERSION_FIELDS = ("ETag", "etag", "Last-Modified", "LastModified", "mtime", "created")


def is_web(url: str) -> bool:
    return url.startswith(("http://", "https://"))


def filesystem(url: str) -> tuple[Any, str]:
    import fsspec

    protocol = url.split("://")[0]
    try:
        # Other processes write to the same store, so no listing may be remembered.
        fs, path = fsspec.core.url_to_fs(url, use_listings_cache=False)
    except ImportError as error:
        hint = f'install sgfscan\'s extra "{_EXTRAS[protocol]}"' if protocol in _EXTRAS else error
        raise ScanError(f"cannot open {url}: {hint}") from None
    except ValueError as error:
        raise ScanError(f"cannot open {url}: {error}") from None
    return fs, path


@contextmanager
def reaching(url: str) -> Iterator[None]:
    """Every store's client has error classes of its own; give them one message."""
    try:
        yield
    except SgfscanError:
        raise
    except Exception as error:
        raise ScanError(f"cannot reach {url}: {error or type(error).__name__}") from error


def exists(url: str) -> bool:
    fs, path = filesystem(url)
    with reaching(url):
        try:
            fs.info(path)
        except FileNotFoundError as error:
            # fsspec reports every failed web request as a missing file.
            cause = error.__cause__
            if is_web(url) and cause and getattr(cause, "status", None) not in (404, 410):
                raise cause from None
            return False
    return True


def glob(folder_url: str, pattern: str) -> list[str]:
    """The matches' paths below the folder."""
    fs, path = filesystem(folder_url)
    with reaching(folder_url):
        return [match.removeprefix(path).lstrip("/") for match in fs.glob(f"{path}/{pattern}")]


def walk(url: str) -> Iterator[tuple[str, int, str]]:
    """Each file's path below `url` (empty if that is a file itself), size and version stamp."""
    fs, path = filesystem(url)
    with reaching(url):
        info = fs.info(path)
        if info["type"] != "directory":
            yield "", info.get("size") or 0, _stamp(info)
            return
        for _, _, files in fs.walk(path, detail=True, on_error="raise"):
            for info in files.values():
                if not info["name"].endswith("/"):
                    yield info["name"].removeprefix(path).lstrip("/"), info["size"], _stamp(info)


def open_url(url: str) -> IO[bytes]:
    fs, path = filesystem(url)
    # Block size 0 streams one response, which works on servers without range requests.
    return cast(IO[bytes], fs.open(path, "rb", block_size=0 if is_web(url) else 8 << 20))


def _stamp(info: dict[str, Any]) -> str:
    """Empty if the server tells no version, so that the file always counts as changed."""
    version = next((info[field] for field in _VERSION_FIELDS if info.get(field)), None)
    return f"{info.get('size')}:{version}" if version else ""
