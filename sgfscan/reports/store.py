"""The folder or object-store prefix that holds a report. Paths are relative to it."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import IO, Any, cast

from sgfscan.errors import InputError
from sgfscan.games.limits import MIB
from sgfscan.reports.layout import STAGING
from sgfscan.sources import remote
from sgfscan.sources.inputs import PathText, local_spelling
from sgfscan.sources.names import is_url, without_secrets


class Store:
    """A local folder or an object store's prefix, with the same few operations on both."""

    def __init__(self, location: PathText) -> None:
        typed = local_spelling(location)
        # `name` is for messages. `place` opens the store, and so keeps any login.
        self.name = without_secrets(typed)
        if remote.is_web(typed):
            raise InputError(
                f"{self.name}: a report cannot be at a web address, where folders cannot be "
                "listed. Name a local folder, or an object store such as s3://bucket/out"
            )
        self.is_local = not is_url(typed)
        self.place = os.path.realpath(typed) if self.is_local else typed.rstrip("/")
        self._fs: Any = None
        self._root = self.place
        if not self.is_local:
            self._fs, self._root = remote.filesystem(self.place)

    def path(self, name: str) -> str:
        return f"{self._root}/{name}" if name else self._root

    def list(self, folder: str = "") -> list[str]:
        """The names in a folder, sorted; none if there is no such folder."""
        path = self.path(folder)
        try:
            if self.is_local:
                return sorted(os.listdir(path))
            with self._translating_errors():
                found = self._fs.ls(path, detail=False)
        except FileNotFoundError:
            return []
        return sorted({name.removeprefix(path).strip("/") for name in found} - {""})

    def sizes(self, folder: str) -> dict[str, int]:
        """The size of each file in a folder, by name."""
        return {name: size for name, (size, _) in self.details(folder).items()}

    def details(self, folder: str) -> dict[str, tuple[int, int]]:
        """Each file's size and, if local, its modification time."""
        path = self.path(folder)
        try:
            if self.is_local:
                with os.scandir(path) as entries:
                    stats = {entry.name: entry.stat() for entry in entries if entry.is_file()}
                return {name: (found.st_size, found.st_mtime_ns) for name, found in stats.items()}
            with self._translating_errors():
                listed = self._fs.ls(path, detail=True)
        except (FileNotFoundError, NotADirectoryError):
            return {}
        return {i["name"].rpartition("/")[2]: (i["size"], 0) for i in listed if i["type"] == "file"}

    def size(self, name: str) -> int | None:
        try:
            with self._translating_errors():
                path = self.path(name)
                return os.path.getsize(path) if self.is_local else int(self._fs.size(path))
        except (FileNotFoundError, NotADirectoryError):
            return None

    def modified(self, name: str) -> int:
        """The modification time of a local file; 0 on an object store."""
        return os.stat(self.path(name)).st_mtime_ns if self.is_local else 0

    def open(self, name: str) -> IO[bytes]:
        if self.is_local:
            return open(self.path(name), "rb")
        with self._translating_errors():
            return cast(IO[bytes], self._fs.open(self.path(name), "rb"))

    def read(self, name: str) -> bytes:
        with self.open(name) as file, self._translating_errors():
            return file.read()

    @contextmanager
    def create(self, name: str) -> Iterator[IO[bytes]]:
        """Write a file, which has reached the disk or the store when the block ends."""
        self._make_parent(name)
        if self.is_local:
            with open(self.path(name), "wb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
        else:
            with self._translating_errors(), self._fs.open(self.path(name), "wb") as file:
                yield file

    @contextmanager
    def replacing(self, name: str, size: int) -> Iterator[IO[bytes]]:
        """Write a large file of about `size` bytes, which appears only if the block ends well."""
        if self.is_local:
            with self.create(staged := staging_name()) as file:
                yield file
            self.move(staged, name)
            return
        self._make_parent(name)
        with self._translating_errors():
            block = upload_part_size(size)
            upload = self._fs.open(self.path(name), "wb", block_size=block, autocommit=False)
            try:
                with upload:
                    yield upload
            except BaseException:
                with suppress(Exception):
                    upload.discard()
                raise
            upload.commit()

    def replace(self, name: str, content: bytes) -> None:
        """Write a small file so that a reader sees all of the old or all of the new."""
        if self.is_local:
            with self.create(staged := staging_name()) as file:
                file.write(content)
            self.move(staged, name)
        else:
            # One request. An fsspec file publishes what it has so far even when left by an error.
            self._make_parent(name)
            with self._translating_errors():
                self._fs.pipe_file(self.path(name), content)

    def move(self, source: str, target: str) -> None:
        self._make_parent(target)
        if self.is_local:
            with _naming_refused(target):
                os.replace(self.path(source), self.path(target))
            return
        with self._translating_errors():
            self._fs.cp_file(self.path(source), self.path(target))
        self.remove(source)

    def remove(self, name: str) -> None:
        with suppress(FileNotFoundError), self._translating_errors(), _naming_refused(name):
            (os.remove if self.is_local else self._fs.rm_file)(self.path(name))

    def remove_if_empty(self, folder: str) -> None:
        if self.is_local:
            with suppress(OSError):
                os.rmdir(self.path(folder))

    def _make_parent(self, name: str) -> None:
        parent = self.path(name).rpartition("/")[0]
        if self.is_local:
            os.makedirs(parent, exist_ok=True)
        elif "s3" not in self._fs.protocol:
            # S3 has no folders, and s3fs would make a mistyped bucket.
            self._fs.makedirs(parent, exist_ok=True)

    @contextmanager
    def _translating_errors(self) -> Iterator[None]:
        """Make the store client's own errors, such as a refused connection, `OSError`s."""
        try:
            yield
        except Exception as error:
            if type(error).__module__.partition(".")[0] in ("botocore", "aiobotocore", "aiohttp"):
                raise ConnectionError(str(error)) from error
            raise


@contextmanager
def _naming_refused(name: str) -> Iterator[None]:
    """Windows refuses to replace or delete a file that is open, and says only "Access denied"."""
    try:
        yield
    except PermissionError as error:
        cause = f"{name} cannot be changed ({error.strerror}); close any program that has it open"
        raise PermissionError(error.errno, cause) from None


def upload_part_size(file_size: int) -> int:
    """S3 takes 10,000 parts at most. Whole MiB suit every store."""
    return max(50, file_size // (9_000 * MIB) + 1) * MIB


def staging_name() -> str:
    """Unique, so that a worker left over from another run can spoil nothing."""
    return f"{STAGING}/{uuid.uuid4().hex}"
