"""The folder or object-store prefix that holds a report. Paths are relative to it."""

import os
import stat
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import IO, Any, NamedTuple, cast

from sgfscan.errors import InputError
from sgfscan.games.limits import MIB
from sgfscan.reports.layout import STAGING
from sgfscan.sources import remote
from sgfscan.sources.inputs import PathText, local_spelling
from sgfscan.sources.names import is_url, without_secrets


class Facts(NamedTuple):
    size: int
    # Changes whenever the file does: its mtime and ctime, or its ETag. Empty if the store has none.
    stamp: str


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

    def details(self, folder: str) -> dict[str, Facts]:
        """The files in a folder, by name."""
        path = self.path(folder)
        try:
            if self.is_local:
                found = {name: _local_facts(f"{path}/{name}") for name in os.listdir(path)}
                return {name: facts for name, facts in found.items() if facts}
            with self._translating_errors():
                listed = self._fs.ls(path, detail=True)
        except (FileNotFoundError, NotADirectoryError):
            return {}
        files = (info for info in listed if info["type"] == "file")
        return {info["name"].rpartition("/")[2]: Facts(*remote.facts_in(info)) for info in files}

    def facts(self, name: str) -> Facts | None:
        """None if there is no such file."""
        if self.is_local:
            return _local_facts(self.path(name))
        try:
            with self._translating_errors():
                return Facts(*remote.facts_in(self._fs.info(self.path(name))))
        except FileNotFoundError:
            return None

    def size(self, name: str) -> int | None:
        facts = self.facts(name)
        return facts.size if facts else None

    def mtime(self, name: str) -> float:
        """In seconds; 0 on an object store, or if there is no such file."""
        with suppress(FileNotFoundError):
            return os.path.getmtime(self.path(name)) if self.is_local else 0
        return 0

    def open(self, name: str) -> IO[bytes]:
        if self.is_local:
            return open(self.path(name), "rb")
        with self._translating_errors():
            return cast(IO[bytes], self._fs.open(self.path(name), "rb"))

    def read(self, name: str) -> bytes:
        with self.open(name) as file, self._translating_errors():
            return file.read()

    @contextmanager
    def create(self, name: str, size: int = 0) -> Iterator[IO[bytes]]:
        """Write a file of about this size. It has reached the disk or store when the block ends."""
        self._make_parent(name)
        if self.is_local:
            with open(self.path(name), "wb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
        else:
            with (
                self._translating_errors(),
                self._fs.open(self.path(name), "wb", block_size=upload_part_size(size)) as file,
            ):
                yield file

    def create_exclusively(self, name: str, content: bytes) -> None:
        """On an object store. Raises `FileExistsError` if there is such a file."""
        self._make_parent(name)
        with self._translating_errors():
            self._fs.pipe_file(self.path(name), content, mode="create")

    def replace(self, name: str, content: bytes, staged: str | None = None) -> None:
        """Write a small file so that a reader sees all of the old or all of the new.

        A writer that lacks the lock names its own `staged` file, since scans clear their folder.
        """
        if self.is_local:
            with self.create(staged := staged or staging_name()) as file:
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


def _local_facts(path: str) -> Facts | None:
    try:
        found = os.stat(path)
    except (FileNotFoundError, NotADirectoryError):
        return None
    stamp = f"{found.st_mtime_ns}:{found.st_ctime_ns}"
    return Facts(found.st_size, stamp) if stat.S_ISREG(found.st_mode) else None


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


def staging_name(suffix: str = "") -> str:
    """Unique, so that a worker left over from another run can spoil nothing."""
    return f"{STAGING}/{uuid.uuid4().hex}{suffix}"
