import pytest

from tests.support import motifs
from tests.support.explorer import exploring
from tests.support.scans import scan, write

HOSTILE = "<img src=x onerror=document.title=1>'"
# Black opens on a star point three times and wins two; once, Black opens on a 3-4 point.
GAMES = f"""
    (;PB[Ann]PW[{HOSTILE}]DT[2001]RE[B+R];B[pd];W[dp];B[pp];W[qc])
    (;PB[Ann]PW[Bo]DT[2002]RE[B+R];B[dp];W[pd];B[cc])
    (;PB[Bo]PW[Ann]DT[2003]RE[W+R];B[pp];W[qq];B[qp])
    (;PB[Bo]PW[Cy]DT[2003];B[qd])
    {motifs.game("net", f"PB[{HOSTILE}]")}{motifs.game("snapback")}
"""


@pytest.fixture(scope="package")
def report(tmp_path_factory):
    folder = tmp_path_factory.mktemp("explorer")
    scan(write(folder / "games.sgf", GAMES), out=folder / "out", tables="games")
    (folder / "games.sgf").unlink()
    return folder / "out"


@pytest.fixture(scope="package")
def explorer(report):
    with exploring(report) as started:
        yield started
