import json
import subprocess
import sys

import numpy as np
import pytest

from sgfscan import check_liberties
from tests.support.scans import board, marked, run, write

REQUEST = {"goBoard": [[0, 2, 0], [2, 1, 0], [0, 0, 0]], "selectedRow": 1, "selectedColumn": 1}
ANSWER = {
    "connectedGroupCells": [[1, 1]],
    "distinctLibertyCells": [[1, 2], [2, 1]],
    "libertyCount": 2,
    "inAtari": False,
    "noLibertiesCaptureCandidate": False,
}


@pytest.mark.parametrize(
    "diagram",
    ["X", "X*", "XO O.", "XXO X*O OO.", "*XX* X*X* XXX* ***.", "XXX XOX XXX", "*. X* X* *."],
)
def test_finds_the_group_and_each_liberty_once(diagram):
    stones, liberties = marked(diagram, "X"), marked(diagram, "*")
    assert check_liberties(board(diagram), *stones[-1]) == {
        "connectedGroupCells": stones,
        "distinctLibertyCells": liberties,
        "libertyCount": len(liberties),
        "inAtari": len(liberties) == 1,
        "noLibertiesCaptureCandidate": not liberties,
    }


def test_diagonal_stones_are_separate_groups():
    assert check_liberties(board("X. .X"), 0, 0)["connectedGroupCells"] == [[0, 0]]


def test_takes_numpy_and_whole_floats():
    assert check_liberties(np.array(REQUEST["goBoard"], float), np.int8(1), 1.0) == ANSWER
    with pytest.raises(ValueError, match=r"goBoard\[0\]\[0\]: expected a whole number, got true"):
        check_liberties(np.ones((2, 2), bool), 0, 0)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_command_reads_a_file_or_standard_input(encoding):
    text = json.dumps(REQUEST).encode(encoding)
    assert json.loads(run("check", input=text).stdout) == ANSWER
    assert json.loads(run("check", write("in.json", text)).stdout) == ANSWER
    assert json.loads(run("check", "--lines", input=text).stdout) == ANSWER


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"extra": 1}, "'extra': unknown field"),
        ({"goBoard": "x"}, "goBoard: expected a list"),
        ({"goBoard": None}, "goBoard: expected a list"),
        ({"goBoard": []}, "goBoard: is empty"),
        ({"goBoard": [[]]}, "goBoard[0]: is empty"),
        ({"goBoard": [1, 2]}, "goBoard[0]: expected a list"),
        ({"goBoard": [[1, 1], [1]]}, "goBoard[1]: the board is ragged"),
        ({"goBoard": [[1]] * 20}, "goBoard: has 20 rows"),
        ({"goBoard": [[1] * 20]}, "goBoard[0]: has 20 cells"),
        ({"goBoard": [[1, 3]]}, "goBoard[0][1]: 3 is not 0"),
        ({"goBoard": [[1, True]]}, "goBoard[0][1]: expected a whole number"),
        ({"goBoard": [[1, "1"]]}, "goBoard[0][1]: expected a whole number"),
        ({"goBoard": [[1, 1.5]]}, "goBoard[0][1]: expected a whole number, got the fraction"),
        ({"goBoard": [[float("nan")]]}, "goBoard[0][0]: expected a finite number"),
        ({"selectedRow": float("inf")}, "selectedRow: expected a finite number"),
        ({"selectedRow": True}, "selectedRow: expected a whole number"),
        ({"selectedRow": "1"}, "selectedRow: expected a whole number"),
        ({"selectedRow": 0.5}, "selectedRow: expected a whole number"),
        ({"selectedRow": -1}, "selectedRow: -1 is negative"),
        ({"selectedColumn": 3}, "selectedColumn: 3 is off the board"),
        ({"selectedColumn": 2}, "selectedColumn: (1, 2) is an empty point"),
    ],
)
def test_each_input_error_names_its_field(change, message):
    result = run("check", input=json.dumps(REQUEST | change))
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"goBoard": [[1]], "selectedRow": 0}', "selectedColumn: the field is missing"),
        ('{"selectedRow": 0, "selectedRow": 1}', "given twice"),
        ("", "empty"),
        ("[]", "expected a JSON object"),
        ("{", "not valid JSON"),
        ("[" * 100_000, "nested too deeply"),
        (" " * 2**20 + "{}", "too_large"),
    ],
    ids=range(7),
)
def test_text_that_is_no_request(text, message):
    result = run("check", input=text)
    assert result.exit_code == 2
    assert message in result.stderr


def test_lines_answers_a_bad_line_in_its_place():
    good = json.dumps(REQUEST)
    result = run("check", "--lines", input=f"{good}\r\n\n{{\n{'1' * 3_000_000}\n{good}")
    answers = [json.loads(line) for line in result.stdout.splitlines()]
    assert [list(answer) for answer in answers[1:3]] == [["error"], ["error"]]
    assert (answers[0], answers[3:], result.exit_code) == (ANSWER, [ANSWER], 1)


@pytest.mark.parametrize("arguments", [["--help"], ["scan", "--help"], ["--version"], ["check"]])
def test_quick_commands_import_nothing_heavy(arguments):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "sgfscan", *arguments],
        input=json.dumps(REQUEST),
        capture_output=True,
        text=True,
        check=True,
    )
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "click" in imported
    assert not imported & {"pandas", "numba", "numpy", "pyarrow", "rich"}
