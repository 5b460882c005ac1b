"""Commands about a level itself."""

from pathlib import Path
from typing import Annotated

import typer

import levelscope
from levelscope.cli.options import AsJson, reads_level
from levelscope.cli.terminal import print_ending, print_json, print_table, say
from levelscope.runtime.wording import place

commands = typer.Typer()
_ROWS_SHOWN = 10


@commands.command()
@reads_level
def info(level: "levelscope.Level", as_json: AsJson = False) -> None:
    """Say what a level holds."""
    found = levelscope.info(level)
    if as_json:
        return print_json(found.to_json())
    if found.non_air is not None:
        holds = f"{found.non_air:,} blocks of {len(found.blocks)} kinds"
    elif "floor_tiles" in found.details:
        holds = f"{found.details['floor_tiles']:,} floor tiles, {found.details['solid_tiles']:,} solid tiles"
    else:
        holds = f"{found.triangles:,} triangles"
    objects = f", {len(found.objects):,} objects of {len(found.types):,} types" * bool(found.objects or level.mesh)
    say(f"{found.name}: {found.format}, {holds}{objects}")
    if found.bounds:
        say(f"From {place(found.bounds[0])} to {place(found.bounds[1])}")
    marked = {"Start": found.start and place(found.start), "End": found.end and place(found.end), "Links": found.links}
    marked |= {"Regions": len(found.regions), "Colliders": found.details.get("colliders")}
    marked["Skipped"] = ", ".join(found.details.get("skipped", [])[:_ROWS_SHOWN])
    for name, value in marked.items():
        if value:
            say(f"{name}: {value}")
    for title, counts in (("Commonest blocks", found.blocks), ("Commonest types", found.types), ("Tags", found.tags)):
        if counts:
            say()
            print_table((title, "Count"), list(counts.items())[:_ROWS_SHOWN])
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
