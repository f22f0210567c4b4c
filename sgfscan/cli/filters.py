"""The options that `stats` and `report` share."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

Command = TypeVar("Command", bound=Callable[..., Any])

_OPTIONS = (
    click.option(
        "--size", metavar="SIZE", multiple=True, help="Only this board size, like 19 or 5x7."
    ),
    click.option(
        "--years", metavar="YEARS", multiple=True, help="Only these years, like 2015 or 2010-2019."
    ),
    click.option("--player", metavar="NAME", multiple=True, help="Only games of this player."),
    click.option(
        "--rank",
        metavar="RANKS",
        multiple=True,
        help="Only games with a player of this rank, like 5k or 1d-9d.",
    ),
    click.option("--skip-duplicates", is_flag=True, help="Count a game once, by its signature."),
    click.option("--skip-suspect", is_flag=True, help="Leave out games whose boards may be wrong."),
    click.option("--allow-unfinished", is_flag=True, help="Use what a stopped scan has written."),
)


def filter_options(command: Command) -> Command:
    for option in reversed(_OPTIONS):
        command = option(command)
    return command
