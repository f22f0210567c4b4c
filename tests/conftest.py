import compileall
import os
import signal
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from sgfscan.scanning import jobs
from sgfscan.workers import where
from tests.support import shared
from tests.support.browser import Page, chromium

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def pytest_configure(config):
    # A shell's background job ignores SIGINT, and the tests of Ctrl-C would then never end.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    # Many tests start processes, which would each compile the source if Python writes no bytecode.
    if not hasattr(config, "workerinput"):
        compileall.compile_dir(Path(jobs.__file__).parents[1], quiet=2)


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def small_shards(monkeypatch):
    """They would start a pool for every scan, so one core is used unless a test names `jobs`."""
    monkeypatch.setattr(where, "usable_cores", lambda: 1)
    monkeypatch.setattr(jobs, "SHARD_SIZE", 3000)


@pytest.fixture(scope="session")
def gnugo():
    return shared.require(shared.find_gnugo(), "GNU Go is not installed")


@pytest.fixture
def not_root():
    """Permissions bind root only once it takes another user's identity."""
    if not hasattr(os, "seteuid"):
        pytest.skip("needs POSIX permissions")
    return shared.as_ordinary_user


@pytest.fixture(scope="module")
def browser():
    with chromium() as started:
        yield started


@pytest.fixture
def page(browser):
    yield Page(browser)
    # A script error, or anything that the page's policy blocked, would be here.
    assert browser.get_log("browser") == []
