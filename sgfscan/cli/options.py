"""What the commands share: the look of their help, the filters, and where an answer goes."""

from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

import click

from sgfscan.games.text import visible

if TYPE_CHECKING:
    from sgfscan.exports.output import Output
    from sgfscan.reports.report import Report

_COMMANDS = {
    "Read records": ("scan", "check"),
    "Ask a report": ("stats", "report", "query", "find", "puzzles", "explore"),
    "Take games out": ("show", "export", "planes"),
}

# A flag means the same in every command, unless a command's name stands before it.
_FLAGS = {
    "What to read": "--files-from --report --encoding --rules --cells --channels --field",
    "What to find": "--event --atari --irregular --pattern --position find--moves --sql "
    "--fixed-color --side --per-game --kind --motif --level --missed puzzles--seed",
    "Which position": "--game --move --node --moves",
    "What to work out": "--tables --at --variations --annotations --stone --read --requests "
    "--solve --budget --by --against --distribution --phase-moves --min-games "
    "--planes --split --seed --symmetries",
    "Output": "--out --format --excel --columns --limit --shuffle --title --charts --comments "
    "--plain --crop --svg --png --html --proof --overwrite --prune",
    "Which games": "--game-type --size --years --handicap --player --rank --where "
    "--skip-suspect --skip-irregular --skip-duplicates --skip-near-duplicates "
    "--include-suspect --include-irregular --allow-unfinished",
    "Running": "--port --no-browser --jobs --scheduler --strict --strict-new --summary --quiet",
}
_HEADING_OF = {flag: heading for heading, flags in _FLAGS.items() for flag in flags.split()}
_OTHERS = "Other options"


class Command(click.Command):
    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        groups: dict[str, list[tuple[str, str]]] = {heading: [] for heading in (*_FLAGS, _OTHERS)}
        for parameter in self.get_params(ctx):
            if isinstance(parameter, click.Option) and (line := parameter.get_help_record(ctx)):
                flag = max(parameter.opts, key=len)
                heading = _HEADING_OF.get(f"{self.name}{flag}") or _HEADING_OF.get(flag, _OTHERS)
                groups[heading].append(line)
        _write(formatter, groups)


class Group(click.Group):
    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        groups = {
            heading: [(name, self.commands[name].get_short_help_str(100)) for name in names]
            for heading, names in _COMMANDS.items()
        }
        _write(formatter, groups)


def _write(formatter: click.HelpFormatter, groups: dict[str, list[tuple[str, str]]]) -> None:
    width = max(len(name) for lines in groups.values() for name, _ in lines if len(name) <= 26)
    for heading, lines in groups.items():
        if lines:
            with formatter.section(heading):
                formatter.write_dl([(name.ljust(width), text) for name, text in lines], width)


# The options that choose games, which every command on a report shares with `scan`.

Callback = TypeVar("Callback", bound=Callable[..., Any])


def _repeatable(flag: str, metavar: str, help: str) -> Any:
    return click.option(flag, metavar=metavar, multiple=True, help=help)


_OF_ONE_GAME = (
    _repeatable("--size", "SIZE", "Only this board size, like 19 or 5x7."),
    _repeatable("--years", "YEARS", "Only these years, like 2015 or 2010-2019."),
    _repeatable("--handicap", "STONES", "Only this handicap, like 2 or 2-9. Even games are 0."),
    _repeatable("--player", "NAME", "Only games of this player."),
    _repeatable("--rank", "RANKS", "Only games with a player of this rank, like 5k or 1d-9d."),
    _repeatable("--where", "SQL", "Only games that meet this condition, like 'komi > 6'."),
    click.option("--skip-suspect", is_flag=True, help="Leave out games whose boards may be wrong."),
    click.option(
        "--skip-irregular", is_flag=True, help="Leave out games with a move that the rules forbid."
    ),
)
_OF_REPORTS = (
    click.option("--skip-duplicates", is_flag=True, help="Count a game once, by its signature."),
    click.option(
        "--skip-near-duplicates",
        is_flag=True,
        help="Also leave out copies that are cut or altered.",
    ),
    click.option("--allow-unfinished", is_flag=True, help="Use what a stopped scan has written."),
)


def scan_filter_options(command: Callback) -> Callback:
    for option in reversed(_OF_ONE_GAME):
        command = option(command)
    return command


def filter_options(command: Callback) -> Callback:
    for option in reversed(_OF_REPORTS):
        command = option(command)
    return scan_filter_options(command)


def dialect_options(command: Callback) -> Callback:
    """The options that say how another program wrote its boards."""
    for option in (
        _repeatable("--field", "OURS=YOURS", "Your name for a field, like goBoard=board."),
        click.option("--channels", metavar="B,W", help="Black's and White's plane, like 0,1."),
        click.option("--cells", metavar="E,B,W", help="Empty, black and white, like 0,1,-1."),
    ):
        command = option(command)
    return command


# Where the rows of an answer go: the options that `stats` and `query` share.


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
    format: str | None, path: str | None, reports: "Sequence[Report]", overwrite: bool
) -> "Output | None":
    from sgfscan.exports.output import Outputs
    from sgfscan.exports.rows import rows_file

    if path is None:
        return None
    output = rows_file(path, Outputs(reports, overwrite=overwrite))
    if format and output.suffix != f".{format}":
        raise click.UsageError("--format is for printing; with -o, the file's name decides")
    return output


def print_notes(notes: Iterable[str]) -> None:
    for note in notes:
        click.echo(visible(note), err=True)
