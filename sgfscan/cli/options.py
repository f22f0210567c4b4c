"""What the commands share: the look of their help, and the options for boards."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

_COMMANDS = {
    "Read records": ("check", "scan"),
    "Ask a report": ("stats", "report", "query", "find", "puzzles", "explore", "evaluate"),
    "Take games out": ("show", "export", "planes"),
}

# A flag means the same in every command, unless a command's name stands before it.
_FLAGS = {
    "What to read": "--files-from --report --encoding --rules --cells --channels --field --lines "
    "--professional",
    "What to find": "--event --atari --irregular --pattern --position find--moves --sql "
    "--fixed-color --side --per-game --kind --motif --level --missed puzzles--seed",
    "Which position": "--game --move --node --moves",
    "What to work out": "--tables --at --variations --annotations --stone --read --requests "
    "--solve --budget --by --against --adjust stats--atari report--atari --distribution "
    "--phase-moves --min-games --planes --split --seed --symmetries",
    "The engine": "--model --katago --config --visits --timeout",
    "Five-in-a-row": "scan--rules scan--solve scan--budget",
    "Output": "--out --format --excel --columns --limit --shuffle --title --charts --comments "
    "--no-board --plain --crop --svg --png --html --proof --overwrite --prune",
    "Which games": "--game-type --size --years --handicap --player --rank --where "
    "--skip-suspect --skip-irregular --skip-duplicates --skip-near-duplicates "
    "--since --aliases --include-suspect --include-irregular --allow-unfinished",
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


Callback = TypeVar("Callback", bound=Callable[..., Any])


def repeatable(flag: str, metavar: str, help: str) -> Any:
    return click.option(flag, metavar=metavar, multiple=True, help=help)


def dialect_options(command: Callback) -> Callback:
    """The options that say how another program wrote its boards."""
    for option in (
        repeatable("--field", "OURS=YOURS", "Your name for a field, like goBoard=board."),
        click.option("--channels", metavar="B,W", help="Black's and White's plane, like 0,1."),
        click.option("--cells", metavar="E,B,W", help="Empty, black and white, like 0,1,-1."),
    ):
        command = option(command)
    return command


def reading_options(command: Callback) -> Callback:
    """The options that `scan` and `check` share."""
    for option in (
        click.option(
            "--files-from",
            metavar="FILE",
            help="Read more inputs from FILE, one a line; - for standard input.",
        ),
        click.option(
            "--encoding", metavar="NAME", help="The text encoding of records without a BOM."
        ),
        click.option(
            "--requests",
            metavar="FILE",
            help="Stones to check, in CSV, JSON Lines or Parquet: "
            "source, game, move_number or node, row, column.",
        ),
        click.option(
            "--variations", is_flag=True, help="Follow every branch, not only the main line."
        ),
    ):
        command = option(command)
    return command


def adjust_options(command: Callback) -> Callback:
    """The options that `stats` and `report` share."""
    for option in (
        click.option(
            "--atari",
            metavar="CONDITION",
            help="Count only the ataris that meet this SQL, like 'stone_count >= 3'.",
        ),
        repeatable(
            "--adjust",
            "KEY",
            "Compare like with like: give all rows the same mix of this key. Repeatable.",
        ),
    ):
        command = option(command)
    return command
