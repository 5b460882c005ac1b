"""Commands of the See lens."""

from pathlib import Path
from typing import Annotated

import typer

import levelscope
from levelscope.cli.options import AREA, POINT, AsJson, JobCount, Out, Seed, numbers, reads_level
from levelscope.cli.terminal import print_ending, print_json, print_table, say
from levelscope.runtime.wording import place

commands = typer.Typer()
_POINTS_SHOWN = 5

Sample = Annotated[float, typer.Option(metavar="SHARE", help="The share of places at each height; 1 takes all.")]
Area = Annotated[str | None, typer.Option(metavar=AREA, help="Take viewpoints only here. The rest is still seen.")]
Radius = Annotated[float, typer.Option(metavar="LENGTH", help="How far the eye sees.")]
Steps = Annotated[int, typer.Option(metavar="N", help="Moves in the walk that gives reachability.")]


@commands.command()
@reads_level
def isovist(
    level: "levelscope.Level",
    at: Annotated[list[str] | None, typer.Option(metavar=POINT, help="An eye. May be repeated.")] = None,
    points: Annotated[Path | None, typer.Option(metavar="FILE", help="A table of eyes, with columns x, y, z.")] = None,
    sample: Sample = 0.1,
    area: Area = None,
    radius: Annotated[float | None, typer.Option(metavar="LENGTH", help="How far the eye sees. [default: 256]")] = None,
    steps: Steps = 10,
    cell: Annotated[float | None, typer.Option(metavar="LENGTH", help="The size of a mesh's cells.")] = None,
    height: Annotated[float | None, typer.Option(metavar="LENGTH", help="The body's height.")] = None,
    climb: Annotated[float | None, typer.Option(metavar="LENGTH", help="The highest step up.")] = None,
    drop: Annotated[float | None, typer.Option(metavar="LENGTH", help="The deepest drop.")] = None,
    caves: Annotated[bool, typer.Option("--caves", help="Keep caves in the heatmaps.")] = False,
    seed: Seed = 0,
    out: Out = None,
    jobs: JobCount = None,
    as_json: AsJson = False,
) -> None:
    """Measure what players see, from everywhere or from given points."""
    result = levelscope.isovist(
        level,
        at=[numbers("--at", point, POINT) for point in at] if at else None,
        points=points,
        sample=sample,
        area=numbers("--area", area, AREA) if area else None,
        radius=radius,
        steps=steps,
        height=height,
        climb=climb,
        drop=drop,
        cell=cell,
        caves=caves,
        seed=seed,
        out=out,
        jobs=jobs,
    )
    answer = result.to_json()
    if as_json:
        return print_json(answer)
    eyes = answer.get("points", [])
    say(f"{level.name}: {result.viewpoints:,} viewpoint{'s' * (result.viewpoints != 1)}")
    moved = [eye for eye in eyes if "moved_from" in eye]
    for eye in moved[:_POINTS_SHOWN]:
        say(f"{place(eye['moved_from'])} is not a standing player's eye, so it moved to {place(eye['at'])}")
    if len(moved) > _POINTS_SHOWN:
        say(f"{len(moved) - _POINTS_SHOWN:,} more points moved; --json lists them")
    columns = {place(eye["at"]): eye for eye in eyes} if 0 < len(eyes) <= _POINTS_SHOWN else {"mean": answer["mean"]}
    say()
    print_table(("", *columns), [(key, *(values[key] for values in columns.values())) for key in answer["mean"]])
    print_ending(answer["notes"], result.report)


@commands.command()
def correlate(
    worlds: Annotated[
        Path, typer.Argument(help="A folder with an entry for each generator, or a table of generator and level.")
    ],
    scores: Annotated[Path, typer.Argument(help="A table with a row for each generator, a column for each score.")],
    sample: Sample = 0.1,
    area: Area = None,
    radius: Radius = 256,
    steps: Steps = 10,
    seed: Seed = 0,
    out: Out = None,
    jobs: JobCount = None,
    as_json: AsJson = False,
) -> None:
    """Correlate generators' isovist metrics with judges' scores."""
    corners = numbers("--area", area, AREA) if area else None
    result = levelscope.correlate(
        worlds, scores, sample=sample, area=corners, radius=radius, steps=steps, seed=seed, out=out, jobs=jobs
    )
    if as_json:
        return print_json(result.to_json())
    say(f"{len(result.means)} generators, {result.tests} tests")
    for title, table in (("Spearman", result.spearman), ("p", result.p), ("p, corrected (Holm)", result.p_holm)):
        say()
        print_table((title, *table.columns), table.itertuples())
    print_ending(result.notes, result.report)
