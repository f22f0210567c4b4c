"""Where the rows of an answer go: the options that `check`, `stats` and `query` share."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

import click

from sgfscan.cli.options import Callback
from sgfscan.games.text import visible

if TYPE_CHECKING:
    from sgfscan.exports.output import Output
    from sgfscan.questions.corpus import Corpus


overwrite_option = click.option(
    "--overwrite", is_flag=True, help="Replace the output file even if it is a game record."
)


def answer_options(command: Callback) -> Callback:
    command = overwrite_option(command)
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
    format: str | None, path: str | None, corpus: "Corpus", overwrite: bool
) -> "Output | None":
    from sgfscan.exports.output import Outputs
    from sgfscan.exports.rows import rows_file

    if path is None:
        return None
    output = rows_file(path, Outputs(corpus.reports, [corpus.filters.aliases_given], overwrite))
    require_same_format(format, output)
    return output


def require_same_format(format: str | None, output: "Output | None") -> None:
    if format and output and output.suffix != f".{format}":
        raise click.UsageError("--format is for printing; with -o, the file's name decides")


def print_notes(notes: Iterable[str]) -> None:
    for note in notes:
        click.echo(visible(note), err=True)
