"""The `check` command: a JSON request gets its answer, and anything else a table."""

from __future__ import annotations

import os
import shutil
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, closing
from itertools import chain, islice
from typing import IO, TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from sgfscan.cli import json_request
from sgfscan.cli.answers import answer_options, print_notes, require_same_format
from sgfscan.cli.options import Command, dialect_options, reading_options
from sgfscan.cli.progress import progress_bar
from sgfscan.cli.scan_summary import passed_over_lines, problem_counts
from sgfscan.errors import ScanError
from sgfscan.games.limits import MAX_CHECK_BYTES, SCAN_ENVIRONMENT
from sgfscan.games.problems import ERRORS, MAX_LISTED, REPAIRED, problem_line
from sgfscan.games.text import counted

if TYPE_CHECKING:
    from sgfscan.checking.run import CheckRun
    from sgfscan.sources.inputs import Input
    from sgfscan.tables.problems import ProblemRow


@click.command(cls=Command)
@click.argument("inputs", metavar="INPUT...", nargs=-1)
@click.option(
    "--stone",
    "stones",
    metavar="POINT|all",
    multiple=True,
    help="Check this stone, like Q16 or 3,15. Repeatable. "
    "Default: the stone that a board selects, or else all.",
)
@click.option(
    "--at",
    metavar="final|all|setup|MOVES",
    default="final",
    help="Which positions; MOVES is like 50,100-120. Default: final.",
)
@reading_options
@dialect_options
@click.option("--no-board", is_flag=True, help="Leave out go_board, the position's 0/1/2 matrix.")
@answer_options
@click.option("--lines", is_flag=True, help="Read JSON requests, and answer each line with one.")
@click.option(
    "-j", "--jobs", type=int, metavar="N", help="Worker processes. Default: the usable cores."
)
@click.option("-q", "--quiet", is_flag=True, help="No progress bar, repairs or summary.")
def check(inputs: tuple[str, ...], lines: bool, **options: Any) -> None:
    """Give the group and liberties of stones in any records or boards.

    An INPUT is a file, folder, archive, glob or URL; without one, standard input is read. The
    answer is one table, with a row for each stone. One JSON object with goBoard, selectedRow and
    selectedColumn is answered with JSON instead, unless a flag is given.

    \b
    Examples:
      sgfscan check game.sgf --stone Q16 --at 120
      sgfscan check games/ -o stones.csv
      echo '{"goBoard": [[2,1],[0,0]], "selectedRow": 0, "selectedColumn": 0}' | sgfscan check
    """
    if not inputs and not options["files_from"]:
        if sys.stdin.isatty() and not lines:
            raise click.UsageError("name a file to check, or pipe one in")
        inputs = ("-",)
    source_of = click.get_current_context().get_parameter_source
    has_flags = any(source_of(name) is not ParameterSource.DEFAULT for name in options)
    if has_flags or len(inputs) > 1 or not (lines or _is_one_file(inputs[0])):
        sys.exit(_check_records(list(inputs), **options))

    with ExitStack() as stack:
        file = click.File("rb").convert(inputs[0], None, click.get_current_context())
        if lines:
            sys.exit(0 if json_request.print_answers(file) else 1)
        head = file.read(MAX_CHECK_BYTES + 1)
        if json_request.is_request(inputs[0], head):
            json_request.print_answer(head)
        elif inputs[0] != "-" and os.path.isfile(inputs[0]):
            sys.exit(_check_records(list(inputs), **options))
        else:
            sys.exit(_check_records([_spooled(inputs[0], head, file, stack)], **options))


def _is_one_file(name: str) -> bool:
    return name == "-" or (os.access(name, os.R_OK) and not os.path.isdir(name))


def _spooled(name: str, head: bytes, pipe: IO[bytes], stack: ExitStack) -> Input:
    """A pipe cannot be read from its start again, so the readers get a copy."""
    from sgfscan.sources.inputs import resolve_input
    from sgfscan.sources.names import STREAM

    path = os.path.join(stack.enter_context(tempfile.TemporaryDirectory(prefix="sgfscan-")), "in")
    with open(path, "wb") as copy:
        copy.write(head)
        shutil.copyfileobj(pipe, copy)
    return resolve_input(name)._replace(place=STREAM + path)


def _check_records(
    inputs: list[str | Input], no_board: bool, format: str | None, quiet: bool, **options: Any
) -> int:
    """Returns the exit status."""
    for name, value in SCAN_ENVIRONMENT.items():
        os.environ.setdefault(name, value)
    from sgfscan.api.check import open_check
    from sgfscan.checking.output import renderer, write_checks
    from sgfscan.tables.checks import check_schema

    is_table = options["path"] is None and format in (None, "table")
    with_board = not (no_board or is_table)
    with ExitStack() as stack:
        run, output = stack.enter_context(open_check(inputs, with_board=with_board, **options))
        require_same_format(format, output)
        format = output.suffix[1:] if output else format or "table"
        show = stack.enter_context(progress_bar(quiet or (not output and sys.stdout.isatty())))
        total = run.bytes_total() if show else 0

        def on_job() -> None:
            if show:
                show(f"Checking: {counted(run.stones, 'stone')}", run.bytes_done, total)

        messages = _Messages(quiet, clears_line=bool(show))
        parts = stack.enter_context(closing(run.rows(renderer(format), messages.add, on_job)))
        # An older file of answers is not traded for an empty one.
        if (first := list(islice(parts, 1))) or run.games:
            write_checks(chain(first, parts), check_schema(with_board), format, output)
    if not quiet:
        print_notes(_summary(run, messages, output.name if output else None))
    if not run.games:
        raise ScanError(run.why_nothing_was_checked())
    return 1 if any(code in ERRORS for code in messages.counts) else 0


class _Messages:
    """Prints problems as they come, and counts them. Repairs leave the boards right, and an archive
    may have one in every game, so only the first few are printed.
    """

    def __init__(self, quiet: bool, clears_line: bool) -> None:
        self.counts: Counter[str] = Counter()
        self._repairs_left = 0 if quiet else MAX_LISTED
        # The progress bar stands on the last line.
        self._start = "\r\x1b[K" if clears_line else ""

    def add(self, row: ProblemRow) -> None:
        code = row[2].code
        self.counts[code] += 1
        if code in REPAIRED:
            self._repairs_left -= 1
        if code not in REPAIRED or self._repairs_left >= 0:
            print(self._start + problem_line(*row), file=sys.stderr)


def _summary(run: CheckRun, messages: _Messages, written: str | None) -> Iterator[str]:
    if written and run.games:
        yield f"{counted(run.stones, 'stone')} of {counted(run.games, 'game')}, in {written}."
    if run.games_without_stones:
        yield f"No stone to check in {counted(run.games_without_stones, 'game')}."
    if messages.counts.total() > MAX_LISTED:
        yield from problem_counts(messages.counts)
    yield from passed_over_lines(run.passed_over)
    yield from sorted(run.hints)
