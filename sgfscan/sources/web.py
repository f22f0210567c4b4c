"""Files on web servers, fetched by urllib3."""

import errno
import urllib.request
import zlib
from collections.abc import Generator, Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple
from urllib.parse import unquote

import urllib3
from urllib3.exceptions import HTTPError, LocationValueError, ProtocolError, ReadTimeoutError

from sgfscan.sources.faults import DamagedInput, cause_of
from sgfscan.sources.streams import CHUNK_BYTES, ChunkReader, Chunks
from sgfscan.version import __version__

# A download may take any time, as long as the server is never silent for this many seconds.
SILENCE_SECONDS = 60.0
RETRY = urllib3.Retry(
    total=None,
    connect=1,
    read=5,
    status=5,
    redirect=10,
    other=0,
    backoff_factor=0.5,
    status_forcelist=(408, 429, *range(500, 600)),
    raise_on_status=False,
    retry_after_max=60,
)


class Version(NamedTuple):
    size: int | None
    # The ETag or else the date, if the server gives either.
    tag: str | None


def version(url: str) -> Version | None:
    """None if the server has no such file. Raises `ConnectionError` if it will not say."""
    # Many servers answer only GET, and a signature is for one method.
    with suppress(ConnectionError), _request(url, "HEAD", RETRY.new(read=0, status=0)) as response:
        if (found := _version_of(response)).size is not None:
            return found
    with _request(url, "GET", RETRY) as response:
        return None if response.status in (404, 410) else _version_of(response)


def download(url: str) -> Generator[bytes, None, None]:
    """Starts again if the connection fails midway. Raises `ConnectionError` when it gives up."""
    retry, size, checksum = RETRY, 0, 0
    while True:
        with _request(url, "GET", RETRY) as response:
            _check_status(response)
            try:
                for chunk in _after(size, checksum, response.stream(CHUNK_BYTES, False)):
                    size, checksum = size + len(chunk), zlib.crc32(chunk, checksum)
                    yield chunk
                return
            except (ProtocolError, ReadTimeoutError) as error:
                retry = retry.increment("GET", error=error)
        retry.sleep()


def _after(size: int, checksum: int, chunks: Chunks) -> Chunks:
    """What follows the bytes that an earlier try handed out, which must still be the same."""
    reader, found = ChunkReader(chunks), 0
    with suppress(DamagedInput):
        for chunk in reader.part(size):
            found = zlib.crc32(chunk, found)
    if (reader.position, found) != (size, checksum):
        raise ConnectionError(errno.EIO, "the file changed on the server meanwhile")
    return reader.rest()


@contextmanager
def _request(url: str, method: str, retry: urllib3.Retry) -> Iterator[urllib3.BaseHTTPResponse]:
    try:
        address = urllib3.util.parse_url(url)
        # urllib3 drops the login when it is redirected to another server.
        login = address.auth and unquote(address.auth)
        headers = urllib3.make_headers(user_agent=f"sgfscan/{__version__}", basic_auth=login)
        with (
            _pool(address) as pool,
            pool.request(
                method,
                address._replace(auth=None, fragment=None).url,
                headers=headers,
                retries=retry,
                timeout=SILENCE_SECONDS,
                preload_content=False,
            ) as response,
        ):
            yield response
    except HTTPError as error:
        raise ConnectionError(errno.EIO, _cause(getattr(error, "reason", None) or error)) from None


def _pool(address: urllib3.util.Url) -> urllib3.PoolManager:
    proxy = urllib.request.getproxies().get(address.scheme or "")
    if not proxy or urllib.request.proxy_bypass(address.netloc or ""):
        return urllib3.PoolManager()
    parts = urllib3.util.parse_url(proxy if "://" in proxy else f"http://{proxy}")
    login = urllib3.make_headers(proxy_basic_auth=parts.auth and unquote(parts.auth))
    return urllib3.ProxyManager(parts._replace(auth=None).url, proxy_headers=login)


def _check_status(response: urllib3.BaseHTTPResponse) -> None:
    if response.status >= 300:
        raise ConnectionError(errno.EIO, f"HTTP Error {response.status}: {response.reason}")


def _version_of(response: urllib3.BaseHTTPResponse) -> Version:
    _check_status(response)
    length = response.headers.get("Content-Length", "")
    tag = response.headers.get("ETag") or response.headers.get("Last-Modified")
    return Version(int(length) if length.isdecimal() else None, tag)


def _cause(error: BaseException) -> str:
    if isinstance(error, ReadTimeoutError):
        return f"the server was silent for {SILENCE_SECONDS:g} seconds"
    if isinstance(error, ProtocolError):
        return "the connection was closed before the end"
    if isinstance(error, LocationValueError):
        # Its own message quotes the address, secrets and all.
        return "the address is not valid; write / ? # in a password as %2F %3F %23"
    return cause_of(error.__cause__ or error)
