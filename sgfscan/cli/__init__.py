"""The `sgfscan` command. Each subcommand imports what it needs only when it runs."""

import io
import os
import signal
import sys
from types import FrameType
from typing import Any, NoReturn

import click

from sgfscan.cli.check import check
from sgfscan.cli.evaluate import evaluate
from sgfscan.cli.exports import export, planes, report
from sgfscan.cli.options import Group
from sgfscan.cli.questions import explore, find, puzzles, query, stats
from sgfscan.cli.scan import scan
from sgfscan.cli.show import show
from sgfscan.errors import InputError, SgfscanError
from sgfscan.games.text import announce_compiling, visible
from sgfscan.version import __version__


class _Terminated(KeyboardInterrupt):
    pass


class _Commands(Group):
    """Turns every way of failing into a message and an exit status."""

    def main(self, *arguments: Any, **options: Any) -> Any:
        # On Windows, Click would expand $ and % in names. We expand ~ and globs ourselves.
        options["windows_expand_args"] = False
        return super().main(*arguments, **options)

    def invoke(self, ctx: click.Context) -> Any:
        _replace_closed_streams()
        if isinstance(sys.stdout, io.TextIOWrapper):
            # Windows gives a pipe or a file a code page that lacks most names.
            is_redirected = os.name == "nt" and not sys.stdout.isatty()
            sys.stdout.reconfigure(
                encoding="utf-8" if is_redirected else None, errors="backslashreplace"
            )
        previous = signal.signal(signal.SIGTERM, _terminate)
        announcing = announce_compiling.set(True)
        try:
            return super().invoke(ctx)
        except (click.ClickException, click.exceptions.Exit, BrokenPipeError):
            raise
        except SgfscanError as error:
            _fail(f"Error: {error}", 2 if isinstance(error, InputError) else 1)
        except KeyboardInterrupt as stop:
            cause = signal.SIGTERM if isinstance(stop, _Terminated) else signal.SIGINT
            _fail(f"Stopped. {ctx.meta.get('after_stop', '')}".strip(), 128 + cause)
        except OSError as error:
            _fail(f"Error: {error}", 1)
        except Exception as error:
            if os.environ.get("SGFSCAN_DEBUG"):
                raise
            _fail(f"Error: unexpected {error!r}. SGFSCAN_DEBUG=1 shows where it arose.", 1)
        finally:
            announce_compiling.reset(announcing)
            signal.signal(signal.SIGTERM, previous)


def _replace_closed_streams() -> None:
    """After `2>&-` Python has no `sys.stderr`, and the next file opened would take its number."""
    for number, name in enumerate(("stdin", "stdout", "stderr")):
        if getattr(sys, name) is None:
            os.dup2(os.open(os.devnull, os.O_RDWR), number)
            os.set_inheritable(number, True)
            setattr(sys, name, os.fdopen(number, "w" if number else "r", closefd=False))


def _terminate(_signal: int, _frame: FrameType | None) -> NoReturn:
    raise _Terminated


def _fail(message: str, status: int) -> NoReturn:
    click.echo(visible(message), err=True)
    sys.exit(status)


@click.group(
    cls=_Commands,
    commands=[
        check,
        scan,
        stats,
        report,
        query,
        find,
        puzzles,
        explore,
        evaluate,
        show,
        export,
        planes,
    ],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(__version__, prog_name="sgfscan")
def main() -> None:
    """Scan an archive of Go records once, then ask it anything.

    A scan writes a report: a folder with tables of every position, group and atari, and the
    games themselves. The other commands work on that report.

    \b
    Examples:
      sgfscan scan games/ -o out
      sgfscan stats out --by rank
      sgfscan find out --event ladder -o ladders.html
    """
