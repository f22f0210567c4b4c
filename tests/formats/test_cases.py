"""Small files in the forms that real archives hold, with their right readings."""

import json
from pathlib import Path

import numpy as np
import pytest

from tests.support.scans import codes, rows, scan, scan_text

FOLDER = Path(__file__).parents[1] / "cases"
CASES = json.loads((FOLDER / "expected.json").read_text(encoding="utf-8"))


def assert_reads_right(tables, expected):
    games = rows(tables["games"])
    for game, matrix in zip(games, rows(tables["boards"], "go_board"), strict=True):
        for name, color in (("black", 1), ("white", 2)):
            game[name] = " ".join(f"{r},{c}" for r, c in np.argwhere(np.array(matrix) == color))
    pairs = zip(games, expected["games"], strict=True)
    assert [{name: game[name] for name in wanted} for game, wanted in pairs] == expected["games"]
    assert set(codes(tables)) == set(expected["codes"])


@pytest.mark.parametrize("name", CASES)
def test_case(name):
    assert_reads_right(scan(FOLDER / name, tables="boards", at="final"), CASES[name])


@pytest.mark.parametrize(
    "name", [n for n in CASES if n.endswith(".sgf") and (FOLDER / n).read_bytes().isascii()]
)
def test_case_saved_again(name):
    text = (FOLDER / name).read_text().replace(";", "\n;")
    for content in (
        text.replace("\n", "\r\n").encode("utf-8-sig"),
        text.replace("\n", "\r").encode("utf-16"),
        b"\xfe\xff" + f"\n\n{text}\n\n".encode("utf-16-be"),
    ):
        assert_reads_right(scan_text(content, tables="boards", at="final"), CASES[name])
