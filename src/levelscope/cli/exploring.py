"""Commands of the Explore lens, on one level."""

from pathlib import Path
from typing import Annotated, Any

import typer

import levelscope
from levelscope.cli.agent_options import Agents, Partial, Runs, agent_names, takes_body, takes_rules
from levelscope.cli.options import AREA, POINT, AsJson, JobCount, Out, Seed, numbers, reads_level
from levelscope.cli.terminal import print_ending, print_json, print_table, say
from levelscope.runtime.wording import place, readable

commands = typer.Typer()
_SHOWN = 8
_RUNS_SHOWN = 40

Start = Annotated[str | None, typer.Option(metavar=POINT, help="Where to start, on the ground.")]
End = Annotated[str | None, typer.Option(metavar=POINT, help="Where to end, on the ground.")]
Area = Annotated[str | None, typer.Option(metavar=AREA, help="Use only this part of the level.")]
Cell = Annotated[float | None, typer.Option(metavar="LENGTH", help="The size of a mesh's cells. [default: chosen]")]


def _places(start: str | None, end: str | None, area: str | None) -> dict[str, Any]:
    given = {"start": (start, POINT), "end": (end, POINT), "area": (area, AREA)}
    return {name: numbers(f"--{name}", text, form) for name, (text, form) in given.items() if text is not None}


def _listed(names: list[str]) -> str:
    return ", ".join(names[:_SHOWN]) + f" and {len(names) - _SHOWN:,} more" * (len(names) > _SHOWN)


@commands.command()
@reads_level
@takes_rules
@takes_body
def explore(
    level: "levelscope.Level",
    body: dict[str, float | None],
    rules: "levelscope.Rules",
    agent: Agents = None,
    runs: Runs = 1,
    start: Start = None,
    end: End = None,
    partial: Partial = False,
    area: Area = None,
    cell: Cell = None,
    replay: Annotated[list[Path] | None, typer.Option(metavar="LOG.csv", help="A walk to measure too.")] = None,
    mirror_logs: Annotated[bool, typer.Option("--mirror-logs", help="Mirror their x, as Unity's glTF does.")] = False,
    seed: Seed = 0,
    out: Out = None,
    jobs: JobCount = None,
    as_json: AsJson = False,
) -> None:
    """Walk curious agents through a level, and say where they go, what they miss and why."""
    logs: list[Any] = [levelscope.read_pathos(log, mirror_x=True) if mirror_logs else log for log in replay or []]
    result = levelscope.explore(
        level,
        agent=agent_names(agent, ["utility"]),
        runs=runs,
        body=level.body.changed(**body),
        cell=cell,
        partial=partial,
        rules=rules,
        replay=logs,
        seed=seed,
        out=out,
        jobs=jobs,
        **_places(start, end, area),
    )
    if as_json:
        return print_json(result.to_json())
    route = f"from {place(result.start)} to {place(result.end)}"
    say(f"{level.name}: {len(result.level.objects):,} objects, {route}, cells of {result.stage.ground.frame.cell:.3g}")
    say()
    header = ("Agent", "Run", "Coverage", "Inspection", "Novelty", "spread", "peak", "Length", "Seconds", "At the end")
    print_table(header, [tuple(run.measures().values()) for run in result.runs[:_RUNS_SHOWN]])
    if len(result.runs) > _RUNS_SHOWN:
        say(f"{len(result.runs) - _RUNS_SHOWN:,} more runs are in --json and --out")
    goals = [f"{goal.object} ({goal.module.replace('_', ' ')})" for goal in result.runs[0].goals]
    lists = {"Never seen": result.never_seen, "Never reachable": result.never_reachable}
    named = {"Goals": goals} | {title: [thing.name for thing in things] for title, things in lists.items()}
    for title, names in named.items():
        if names:
            say(f"\n{title}: {_listed(names)}")
    print_ending(result.notes, result.report)


@commands.command()
@reads_level
@takes_body
def access(
    level: "levelscope.Level",
    body: dict[str, float | None],
    start: Start = None,
    end: End = None,
    area: Area = None,
    cell: Cell = None,
    out: Out = None,
    as_json: AsJson = False,
) -> None:
    """List the doors, floors and objects that cannot be reached, and the pits that cannot be left."""
    result = levelscope.access(level, body=level.body.changed(**body), cell=cell, out=out, **_places(start, end, area))
    if as_json:
        return print_json(result.to_json())
    say(f"{level.name}: {readable(result.reachable_area)} square units can be reached from {place(result.start)}")
    if result.end_is_reachable is False:
        say("The end cannot be reached.")
    titles = {
        f"Doors out of reach: {len(result.doors):,} of {result.door_count:,}": result.doors,
        f"Floors out of reach: {len(result.floors):,}": result.floors,
        f"Objects out of reach: {len(result.objects):,} of {len(result.ground.level.objects):,}": result.objects,
        f"Pits that cannot be left: {len(result.pits):,}": result.pits,
    }
    for title, places in titles.items():
        say(f"\n{title}")
        for found in places[:_SHOWN]:
            say(f"  {found.name} at {place(found.at)}" + (f", area {readable(found.area)}" if found.area else ""))
        if len(places) > _SHOWN:
            say(f"  and {len(places) - _SHOWN:,} more, in --json and --out")
    print_ending(result.notes, result.report)
