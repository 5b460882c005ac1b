"""Commands about a level itself."""

from pathlib import Path
from typing import Annotated

import typer

import levelscope
from levelscope.cli.options import AsJson, reads_level
from levelscope.cli.terminal import print_ending, print_json, print_table, say
from levelscope.runtime.wording import place

commands = typer.Typer()
_BLOCKS_SHOWN = 10


@commands.command()
@reads_level
def info(level: "levelscope.Level", as_json: AsJson = False) -> None:
    """Say what a level holds."""
    found = levelscope.info(level)
    if as_json:
        return print_json(found.to_json())
    say(f"{found.name}: {found.format}, {found.non_air:,} blocks of {len(found.blocks)} kinds")
    if found.bounds:
        say(f"From {place(found.bounds[0])} to {place(found.bounds[1])}\n")
        print_table(("Commonest blocks", "Count"), list(found.blocks.items())[:_BLOCKS_SHOWN])
    print_ending(found.notes)


@commands.command()
@reads_level
def snapshot(
    level: "levelscope.Level",
    to: Annotated[Path, typer.Argument(metavar="FILE.schem", help="Where to save it.")],
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace the file if it exists.")] = False,
    as_json: AsJson = False,
) -> None:
    """Save a running game's build area, to measure or compare later."""
    saved = levelscope.snapshot(level, to, overwrite=overwrite)
    if as_json:
        return print_json({"snapshot": str(saved)})
    say(f"Saved {saved}")
