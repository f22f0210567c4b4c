from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from sgfscan.cli.answers import overwrite_option
from sgfscan.cli.options import Command, dialect_options
from sgfscan.errors import InputError
from sgfscan.games.text import visible

if TYPE_CHECKING:
    from sgfscan.api.position import Position
    from sgfscan.exports.output import Output
    from sgfscan.inarow.forced_win import Solution

_STDOUT = "-"
_KINDS = {".svg": "svg", ".png": "png", ".html": "html", ".htm": "html"}


@click.command(cls=Command)
@click.argument("file")
@click.option("--game", type=int, default=0, metavar="N", help="Which game of the file, from 0.")
@click.option(
    "--move",
    type=int,
    metavar="N",
    help="The main line's position after this move. Default: the last.",
)
@click.option("--node", type=int, metavar="N", help="The position at this node, in any variation.")
@click.option("--moves", metavar="N-M", help="Number these moves in one diagram, as a book does.")
@click.option("--stone", metavar="POINT", help="Check this stone, given as 3,15 or Q16.")
@click.option("--read", is_flag=True, help="Also read whether its group can be captured or kept.")
@click.option("--plain", is_flag=True, help="Draw the board alone, with no hints or text.")
@click.option("--crop", is_flag=True, help="Draw only the part around the stone or the moves.")
@click.option(
    "--svg", metavar="FILE", help="Draw it to this SVG file too; - for standard output alone."
)
@click.option("--png", metavar="FILE", help="The same as a PNG image.")
@click.option("--html", metavar="FILE", help="Write a viewer to step through the game, offline.")
@click.option("--solve", metavar="KIND", help="Five-in-a-row: search for a vcf, vct or full win.")
@click.option("--budget", type=int, metavar="N", help="The most nodes that --solve may search.")
@click.option(
    "--proof", metavar="FILE.sgf", help="Write the win with every defence as a variation."
)
@click.option("--report", metavar="OUT", help="Take the game from this report; FILE may be gone.")
@click.option("--encoding", metavar="NAME", help="As for scan.")
@click.option("--rules", metavar="NAME", help="As for scan.")
@overwrite_option
@dialect_options
def show(file: str, stone: str | None, **options: Any) -> None:
    """Draw one position, or write a viewer of its game. FILE is any source that a report names.

    \b
    Examples:
      sgfscan show game.sgf --move 120 --stone Q16 --read
      sgfscan show game.sgf --html game.html
      sgfscan show 'pack.zip!2017/a.sgf' --report out --moves 229-235 --crop --png ko.png
    """
    import sgfscan
    from sgfscan.formats.seal import sealed
    from sgfscan.games.options import DEFAULT_BUDGET

    targets = {flag: options.pop(flag) for flag in ("svg", "png", "html", "proof")}
    targets = {flag: path for flag, path in targets.items() if path}
    look = {name: options.pop(name) for name in ("moves", "plain", "crop")}
    kind, budget = options.pop("solve"), options.pop("budget")
    outputs = _outputs(targets, file, options["report"], options.pop("overwrite"))
    reads = options.pop("read")
    if reads and stone is None:
        raise InputError("--read needs --stone")
    if kind is None and (budget is not None or "proof" in targets):
        raise InputError("--budget and --proof need --solve vcf, vct or full")
    budget = DEFAULT_BUDGET if budget is None else budget
    if look["moves"] is not None and (options["move"] is not None or kind):
        raise InputError(f"give --moves or {'--solve' if kind else '--move'}, not both")

    position = sgfscan.read_position(file, **options)
    text = position.to_text(stone, color=True, **look)
    solution = None if kind is None else position.solve(kind, budget)
    is_piped = _STDOUT in targets.values()
    if not is_piped:
        click.echo(text)
    if reads and stone:
        click.echo("\n".join(position.describe_reading(stone)), err=is_piped)

    proof_path = targets.pop("proof", None)
    for flag, path in targets.items():
        match _kind(flag, path):
            case "svg":
                content = position.to_svg(stone, **look).encode()
            case "png":
                content = position.to_png(stone, **look)
            case _:
                content = position.to_html(stone, moves=look["moves"]).encode()
        _write(outputs.get(flag), content)
        _say_what_was_written(flag, path)
    if solution is None:
        return
    click.echo(f"{kind}: {solution.answer} ({_meaning(solution, position)})", err=is_piped)
    if proof_path and solution.proof is not None:
        _write(outputs.get("proof"), sealed(solution.proof))
    elif proof_path:
        click.echo(visible(f"No win was found, so {proof_path} was not written."), err=True)


def _outputs(
    targets: dict[str, str], file: str, report: str | None, overwrite: bool
) -> dict[str, Output]:
    """By flag, for each target that is a file."""
    from sgfscan.exports.output import Outputs
    from sgfscan.reports.report import Report

    outputs = Outputs([Report(report, allow_unfinished=True)] if report else [], [file], overwrite)
    places = [os.path.realpath(os.path.expanduser(path)) for path in targets.values()]
    for (flag, path), place in zip(targets.items(), places, strict=True):
        if places.count(place) > 1:
            raise InputError(f"--{flag}: {path} is named twice, and can hold only one thing")
    return {
        flag: outputs.file(path, f"--{flag}") for flag, path in targets.items() if path != _STDOUT
    }


def _kind(flag: str, path: str) -> str:
    """Programs go by a file's extension, so that decides where it disagrees with the flag."""
    return _KINDS.get(Path(path).suffix.lower(), flag)


def _write(output: Output | None, content: bytes) -> None:
    if output is None:
        click.echo(content, nl=not content.startswith(b"\x89PNG"))
    else:
        output.write(content)


def _say_what_was_written(flag: str, path: str) -> None:
    kind, suffix = _kind(flag, path), Path(path).suffix.lower()
    if kind != flag:
        note = f"Warning: {path} ends in {suffix}, so it was written as by --{kind}, not --{flag}."
    elif suffix and suffix not in _KINDS:
        note = f"Warning: {path} ends in {suffix}, but it holds {kind.upper()}."
    elif kind == "html" and path != _STDOUT:
        note = f"Wrote {path}; open it in a browser."
    else:
        return
    click.echo(visible(note), err=True)


def _meaning(solution: Solution, position: Position) -> str:
    from sgfscan.drawing.marks import COLOR_NAMES
    from sgfscan.games.points import point_label

    side, height = COLOR_NAMES[position.to_move], len(position.go_board)
    line = " ".join(point_label(r, c, height, position.game_type) for r, c in solution.line)
    return {
        "win": f"{side} wins by {line}" if line else f"{side} has already won",
        "none": f"{side} has no such win",
        "unknown": "the search passed its limits; a larger --budget may settle it",
    }[solution.answer]
