"""Servers that a test starts for itself, on loopback."""

import os
import signal
import socket
import subprocess
import sys
from contextlib import contextmanager, suppress

from tests.support.scans import wait_until


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def running(*module_and_arguments, port=None, **keywords):
    process = subprocess.Popen(
        [sys.executable, "-m", *map(str, module_and_arguments)],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        **keywords,
    )
    try:
        if port:
            wait_until(lambda: _answers(port))
        yield process
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def _answers(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
