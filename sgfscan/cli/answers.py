"""Where the rows of an answer go: the options that `stats` and `query` share."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

import click

from sgfscan.cli.filters import Command
from sgfscan.common.text import visible

if TYPE_CHECKING:
    from sgfscan.pipeline.output import Output
    from sgfscan.tables.reading import Report


def answer_options(command: Command) -> Command:
    command = click.option(
        "-o",
        "--out",
        "path",
        metavar="FILE",
        type=click.Path(dir_okay=False),
        help="Write the rows to a .csv, .parquet or .json file instead.",
    )(command)
    return click.option(
        "--format", type=click.Choice(["table", "csv", "json"]), help="Default: table."
    )(command)


def answer_file(
    format: str | None, path: str | None, reports: "Sequence[Report]"
) -> "Output | None":
    from sgfscan.pipeline.output import Outputs
    from sgfscan.render.rows import rows_file

    if path is None:
        return None
    output = rows_file(path, Outputs(reports))
    if format and output.suffix != f".{format}":
        raise click.UsageError("--format is for printing; with -o, the file's name decides")
    return output


def print_notes(notes: Iterable[str]) -> None:
    for note in notes:
        click.echo(visible(note), err=True)
