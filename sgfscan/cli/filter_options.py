"""The options that choose games, which every command on a report shares with `scan`."""

import click

from sgfscan.cli.options import Callback, repeatable

_OF_ONE_GAME = (
    repeatable("--size", "SIZE", "Only this board size, like 19 or 5x7."),
    repeatable("--years", "YEARS", "Only these years, like 2015 or 2010-2019."),
    repeatable("--handicap", "STONES", "Only this handicap, like 2 or 2-9. Even games are 0."),
    repeatable("--player", "NAME", "Only games of this player."),
    repeatable("--rank", "RANKS", "Only games with a player of this rank, like 5k or 1d-9d."),
    repeatable("--where", "SQL", "Only games that meet this condition, like 'komi > 6'."),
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
    click.option("--since", type=int, metavar="RUN", help="Only games added after this run."),
    click.option(
        "--aliases", metavar="FILE", help="A table of name and player, to join one player's names."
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
