import io
import json
import sys
from collections.abc import Iterator
from typing import IO

import click

from sgfscan.errors import InputError
from sgfscan.games.limits import MAX_CHECK_BYTES
from sgfscan.games.matrices import parse_json
from sgfscan.liberties import LibertyCheck, check_liberties

_FIELDS = ("goBoard", "selectedRow", "selectedColumn")


@click.command()
@click.argument("file", type=click.File("rb"), default="-")
@click.option("--lines", is_flag=True, help="Read JSON Lines, and answer each line with one.")
def check(file: IO[bytes], lines: bool) -> None:
    """Find one stone's group and liberties on a 0/1/2 board.

    FILE, or standard input, holds a JSON object with goBoard, selectedRow and selectedColumn.

    \b
    Example:
      echo '{"goBoard": [[2,1],[0,0]], "selectedRow": 0, "selectedColumn": 0}' | sgfscan check
    """
    if not lines:
        click.echo(json.dumps(_answer(file.read(MAX_CHECK_BYTES + 1))))
        return
    failed = False
    for line in _lines(file):
        try:
            click.echo(json.dumps(_answer(line)))
        except InputError as error:
            click.echo(json.dumps({"error": str(error)}))
            failed = True
    sys.exit(int(failed))


def _answer(text: bytes) -> LibertyCheck:
    if len(text) > MAX_CHECK_BYTES:
        raise InputError("too_large: a request may be 1 MiB at most")
    if not text.strip():
        raise InputError(f"the input is empty; expected a JSON object with {', '.join(_FIELDS)}")
    request = parse_json(text)
    if not isinstance(request, dict):
        raise InputError(f"expected a JSON object with {', '.join(_FIELDS)}")
    faults = [f"{field}: the field is missing" for field in _FIELDS if field not in request]
    faults += [f"{field[:40]!r}: unknown field" for field in request if field not in _FIELDS][:5]
    if faults:
        raise InputError("; ".join(faults))
    return check_liberties(*(request[field] for field in _FIELDS))


def _lines(file: IO[bytes]) -> Iterator[bytes]:
    """Lines that are not blank. An overlong one is cut to just past the limit."""
    # Not wrapped twice, since the outer one would wait for a pipe to fill its buffer.
    buffered = file if isinstance(file, io.BufferedReader) else io.BufferedReader(file)  # type: ignore[type-var]
    text = io.TextIOWrapper(
        buffered, json.detect_encoding(buffered.peek(4)), "replace", newline="\n"
    )
    while line := text.readline(MAX_CHECK_BYTES + 1):
        if line.strip():
            yield line.encode()
        while line and not line.endswith("\n"):
            line = text.readline(MAX_CHECK_BYTES)
