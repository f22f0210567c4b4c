"""Keeping a second scan out of a report."""

import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from sgfscan.errors import ScanError
from sgfscan.reports import layout
from sgfscan.reports.store import Store

# Raises `ScanError` if the lock was lost. A scan calls it before it changes what others read.
Confirm = Callable[[], None]

# A lease that is not renewed for this long is taken to be a dead scan's.
LEASE_SECONDS = 20.0
_FREE = b"free"


@contextmanager
def locked(store: Store) -> Iterator[Confirm]:
    """Raises `ScanError` if another scan is running in the report."""
    with _file_lock(store) if store.is_local else _leased(store) as confirm:
        yield confirm


def _in_use(store: Store) -> ScanError:
    return ScanError(f"another scan is running in {store.name}; wait for it, or stop it")


@contextmanager
def _file_lock(store: Store) -> Iterator[Confirm]:
    """The operating system drops this lock when its holder dies, and never before."""
    from filelock import FileLock, Timeout

    os.makedirs(store.path(layout.WORK), exist_ok=True)
    lock = FileLock(store.path(layout.LOCK))
    try:
        lock.acquire(timeout=0)
    except Timeout:
        raise _in_use(store) from None
    try:
        yield lambda: None
    finally:
        lock.release()


@contextmanager
def _leased(store: Store) -> Iterator[Confirm]:
    lease, ended = _Lease(store), threading.Event()

    def heartbeat() -> None:
        while not ended.wait(LEASE_SECONDS / 8):
            with suppress(OSError, ScanError):
                lease.renew()

    lease.acquire()
    thread = threading.Thread(target=heartbeat, daemon=True)
    thread.start()
    try:
        yield lease.confirm
    except Exception:
        # The scan that took over has deleted our staged files, so that is the cause to name.
        with suppress(OSError):
            lease.confirm()
        raise
    finally:
        ended.set()
        thread.join()
        with suppress(OSError, ScanError):
            lease.renew(_FREE)


class _Lease:
    """Owns one scan's hold on a report in an object store.

    The holder is whoever created the highest numbered object in `layout.LEASES`. Taking, renewing
    and releasing each create the next number exclusively, so of two scans only one can succeed.
    """

    def __init__(self, store: Store) -> None:
        self._store, self._mutex = store, threading.Lock()
        self._number, self._renewed_at, self._is_lost = 0, 0.0, False

    def acquire(self) -> None:
        """Unless the lease is free, wait to see whether its holder is alive."""
        self._number = self._latest()
        try:
            is_held = self._number and self._store.read(self._path(self._number)) != _FREE
        except FileNotFoundError:
            raise _in_use(self._store) from None
        deadline = time.monotonic() + LEASE_SECONDS
        while is_held and time.monotonic() < deadline and self._latest() == self._number:
            time.sleep(LEASE_SECONDS / 20)
        self.renew()

    def confirm(self) -> None:
        # The wall clock, since a monotonic one stands still while a laptop sleeps.
        if self._is_lost or abs(time.time() - self._renewed_at) > LEASE_SECONDS / 4:
            self.renew()

    def renew(self, content: bytes = b"held") -> None:
        with self._mutex:
            started = time.time()
            if self._is_lost or not self._create_next(content):
                self._is_lost = True
                raise _in_use(self._store)
            self._renewed_at = started
            self._store.remove(self._path(self._number - 1))

    def _create_next(self, content: bytes) -> bool:
        try:
            self._store.create_exclusively(self._path(self._number + 1), content)
        except FileExistsError:
            return False
        self._number += 1
        # Old numbers are deleted, so a scan that slept can create one that has been passed.
        return self._latest() == self._number

    def _latest(self) -> int:
        return max(map(int, filter(str.isdecimal, self._store.list(layout.LEASES))), default=0)

    @staticmethod
    def _path(number: int) -> str:
        return f"{layout.LEASES}/{number}"
