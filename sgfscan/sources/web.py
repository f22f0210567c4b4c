"""Files on web servers, fetched by requests."""

import errno
import ssl
import zlib
from collections.abc import Generator, Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple
from urllib.parse import unquote_to_bytes

import requests
import urllib3
from requests.adapters import HTTPAdapter
from requests.auth import HTTPBasicAuth
from urllib3.exceptions import (
    HTTPError,
    InvalidHeader,
    LocationValueError,
    MaxRetryError,
    ProtocolError,
    ReadTimeoutError,
)

from sgfscan.sources.faults import DamagedInput, cause_of
from sgfscan.sources.streams import CHUNK_BYTES, ChunkReader, Chunks
from sgfscan.version import __version__


class _Retry(urllib3.Retry):
    def parse_retry_after(self, retry_after: str) -> float:
        """A value that HTTP does not allow, such as 0.5, gives the usual pause."""
        try:
            return super().parse_retry_after(retry_after)
        except InvalidHeader:
            return 0


# A download may take any time, as long as the server is never silent for this many seconds.
SILENCE_SECONDS = 60.0
RETRY = _Retry(
    total=None,
    connect=5,
    read=5,
    status=5,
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
    with suppress(ConnectionError), _request(url, "HEAD", RETRY.new(total=0)) as response:
        if (found := _version_of(response)).size is not None:
            return found
    with _request(url, "GET", RETRY) as response:
        return None if response.status_code in (404, 410) else _version_of(response)


def download(url: str) -> Generator[bytes, None, None]:
    """Starts again if the connection fails midway. Raises `ConnectionError` when it gives up."""
    retry, size, checksum = RETRY, 0, 0
    while True:
        with _request(url, "GET", RETRY) as response:
            _check_status(response)
            try:
                for chunk in _after(size, checksum, response.raw.stream(CHUNK_BYTES, False)):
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
def _request(url: str, method: str, retry: urllib3.Retry) -> Iterator[requests.Response]:
    try:
        address = urllib3.util.parse_url(url)
        # As bytes, since requests would send text in Latin-1 and servers expect UTF-8.
        user, _, password = (address.auth or "").partition(":")
        login = HTTPBasicAuth(unquote_to_bytes(user), unquote_to_bytes(password))
        # The system's certificates, which include a company's own, before requests' bundle.
        certificates = ssl.get_default_verify_paths()
        with requests.Session() as session:
            for scheme in ("http://", "https://"):
                session.mount(scheme, HTTPAdapter(max_retries=retry))
            with session.request(
                method,
                address._replace(auth=None).url,
                auth=login if address.auth else None,
                headers={"User-Agent": f"sgfscan/{__version__}", "Accept-Encoding": "identity"},
                timeout=SILENCE_SECONDS,
                stream=True,
                verify=certificates.cafile or True,
            ) as response:
                yield response
    except (HTTPError, requests.RequestException) as error:
        raise ConnectionError(errno.EIO, _cause(error)) from None


def _check_status(response: requests.Response) -> None:
    if response.status_code >= 300:
        raise ConnectionError(errno.EIO, f"HTTP Error {response.status_code}: {response.reason}")


def _version_of(response: requests.Response) -> Version:
    _check_status(response)
    length = response.headers.get("Content-Length", "")
    tag = response.headers.get("ETag") or response.headers.get("Last-Modified")
    return Version(int(length) if length.isdecimal() else None, tag)


def _cause(error: BaseException) -> str:
    if isinstance(error, requests.RequestException) and isinstance(error.__context__, HTTPError):
        return _cause(error.__context__)
    if isinstance(error, MaxRetryError) and error.reason:
        return _cause(error.reason)
    if isinstance(error, ReadTimeoutError):
        return f"the server was silent for {SILENCE_SECONDS:g} seconds"
    if isinstance(error, ProtocolError):
        return "the connection was closed before the end"
    if isinstance(error, LocationValueError | requests.exceptions.InvalidURL):
        # Its own message quotes the address, secrets and all.
        return "the address is not valid; write / ? # in a password as %2F %3F %23"
    return cause_of(error.__cause__ or error)
