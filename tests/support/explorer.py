"""An explorer that a test starts for itself, on loopback."""

import signal
import subprocess
import sys
from contextlib import contextmanager

import urllib3


class Explorer:
    def __init__(self, process):
        self.process, self.address = process, process.stdout.readline().strip()
        self._pool = urllib3.PoolManager(retries=False, timeout=300)

    def get(self, name, headers=None, **fields):
        return self._pool.request("GET", self.address + name, fields=fields, headers=headers)

    def ask(self, name, **fields):
        response = self.get(name, **fields)
        assert response.status == 200, response.data
        return response.json()


@contextmanager
def exploring(*arguments, browser=False, **keywords):
    command = [sys.executable, "-m", "sgfscan", "explore", *map(str, arguments)]
    if not browser:
        command.append("--no-browser")
    # A shell that starts the tests in the background makes its children ignore Ctrl-C.
    keywords["preexec_fn"] = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **keywords) as process:
        try:
            yield Explorer(process)
        finally:
            process.terminate()
