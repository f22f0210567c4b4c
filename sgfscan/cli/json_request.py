"""The JSON requests that `check` answers with JSON, and without loading any large library."""

import io
import json
import re
from collections.abc import Iterator
from typing import IO

import click

from sgfscan.errors import InputError
from sgfscan.games.limits import MAX_CHECK_BYTES
from sgfscan.games.matrices import parse_json
from sgfscan.liberties import LibertyCheck, check_liberties

_FIELDS = ("goBoard", "selectedRow", "selectedColumn")


def is_request(name: str, head: bytes) -> bool:
    """Whether content that starts so is one JSON object, and not a game in a format of JSON."""
    text = head.decode(json.detect_encoding(head), "replace").strip()
    if not text.strip("[] \r\n"):
        return name == "-" or name.lower().endswith(".json")
    if not text.startswith("{") or re.search(r"\}\s*\{", text):
        return False
    if '"goBoard"' in text:
        return True
    from sgfscan.formats.recognition import recognise

    return recognise(name, head, named=False) is None


def print_answer(text: bytes) -> None:
    click.echo(json.dumps(_answer(text)))


def print_answers(file: IO[bytes]) -> bool:
    """Answer each line with one, and return whether all were good."""
    is_good = True
    for line in _lines(file):
        try:
            print_answer(line)
        except InputError as error:
            click.echo(json.dumps({"error": str(error)}))
            is_good = False
    return is_good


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
    if faults and "goBoard" in request and len(request) == 1:
        faults.append("--stone all checks every stone")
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
