from pathlib import Path
from typing import Any

import click


@click.command()
@click.argument("file")
@click.option("--game", type=int, default=0, metavar="N", help="Which game of the file, from 0.")
@click.option(
    "--move",
    type=int,
    metavar="N",
    help="The main line's position after this move. Default: the last.",
)
@click.option("--node", type=int, metavar="N", help="The position at this node, in any variation.")
@click.option("--stone", metavar="POINT", help="Check this stone, given as 3,15 or Q16.")
@click.option(
    "--svg", metavar="FILE", help="Draw it to this SVG file too; - for standard output alone."
)
@click.option("--report", metavar="OUT", help="Find and read FILE as this report's scan did.")
@click.option("--encoding", metavar="NAME", help="As for scan.")
@click.option("--rules", metavar="NAME", help="As for scan.")
def show(file: str, stone: str | None, svg: str | None, **options: Any) -> None:
    """Draw one position. FILE is any source that a report names.

    \b
    Examples:
      sgfscan show game.sgf --move 120 --stone Q16
      sgfscan show 'pack.zip!2017/a.sgf' --node 45 --svg board.svg
    """
    import sgfscan

    position = sgfscan.read_position(file, **options)
    if svg == "-":
        click.echo(position.to_svg(stone).encode())
        return
    click.echo(position.to_text(stone, color=True))
    if svg:
        Path(svg).write_text(position.to_svg(stone), encoding="utf-8")
