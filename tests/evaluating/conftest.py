import pytest

import sgfscan
from tests.support.katago import STEADY, engines, find_network
from tests.support.scans import write


@pytest.fixture
def evaluate():
    """Evaluates `out` at one visit, with answers that are the same each time."""
    network, config = find_network(), write("steady.cfg", STEADY)
    yield lambda out="out", **options: sgfscan.evaluate(
        out, **{"model": network, "config": config, "visits": 1} | options
    )
    assert engines() == []
