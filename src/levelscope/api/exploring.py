"""Explore: agents that walk a level, and what can be reached in it."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from levelscope.api.levels import LevelLike, as_level
from levelscope.api.reports import open_report
from levelscope.formats.markup import ordered_area
from levelscope.formats.traces import read_walk
from levelscope.lenses.explore.access import Access, find_access
from levelscope.lenses.explore.result import Exploration
from levelscope.lenses.explore.rules import Rules
from levelscope.lenses.explore.runs import measure_walk, planned_runs, run_agent
from levelscope.lenses.explore.setup import ExploreSetup, checked_ground, perception_of, set_up
from levelscope.model.body import Body
from levelscope.model.level import Level
from levelscope.model.objects import point
from levelscope.model.trace import Trace
from levelscope.runtime.errors import InputError, naming
from levelscope.runtime.files import PathLike
from levelscope.runtime.pool import Jobs, map_batches
from levelscope.runtime.progress import task
from levelscope.space.playable import choose_start

Position = Sequence[float] | None


def prepare(
    level: LevelLike,
    *,
    start: Position = None,
    end: Position = None,
    body: Body | None = None,
    area: Sequence[float] | None = None,
    cell: float | None = None,
    partial: bool = False,
    rules: Rules | None = None,
) -> ExploreSetup:
    """Make a level ready for agents, to pass to `explore` many times. The options are those of `explore`."""
    ground = checked_ground(placed(as_level(level), start, end, body, area), cell)
    return set_up(perception_of(ground, rules or Rules()), None, None, partial=partial)


def explore(
    level: LevelLike | ExploreSetup,
    *,
    agent: str | Sequence[str] = "utility",
    runs: int = 1,
    start: Position = None,
    end: Position = None,
    body: Body | None = None,
    area: Sequence[float] | None = None,
    cell: float | None = None,
    partial: bool = False,
    rules: Rules | None = None,
    replay: Sequence[Trace | PathLike] = (),
    seed: int = 0,
    out: PathLike | None = None,
    jobs: Jobs = None,
) -> Exploration:
    """Walk agents (utility, naive, random, curious) from the start to the end, `runs` times each, and measure them.

    `start` and `end` are on the ground; without them the level's own are used, or else they are chosen. `body` replaces
    the level's. `area` (x0, z0, x1, z1) is the part to walk in, and `cell` the size of a mesh's cells. With `partial`,
    an end that is out of reach is no error. `replay` adds walks to measure: Traces, PathOS logs or tables.
    """
    options: dict[str, Any] = {"start": start, "end": end, "body": body, "area": area, "cell": cell, "rules": rules}
    if isinstance(level, ExploreSetup) and any(value is not None for value in options.values()):
        raise InputError("a prepared level has its places, body and rules already; give them to `prepare`")
    plans = planned_runs(agent, runs, seed, (rules or Rules()).profile)
    source = level if isinstance(level, ExploreSetup) else as_level(level)
    walks = [walk if isinstance(walk, Trace) else read_walk(Path(walk)) for walk in replay]
    logs = [Path(walk) for walk in replay if not isinstance(walk, Trace)]
    report = open_report(out, [*(source.level if isinstance(source, ExploreSetup) else source).files, *logs])
    stage = source if isinstance(source, ExploreSetup) else prepare(source, partial=partial, **options)
    done = []
    with task("Exploring", len(plans)) as advance:
        for run in map_batches(run_agent, stage, plans, jobs):
            done.append(run)
            advance(1)
    result = Exploration(stage, done + [measure_walk(stage, walk) for walk in walks], seed)
    if report is None:
        return result

    from levelscope.report.exploring import write_exploration

    return replace(result, report=write_exploration(report, result))


def access(
    level: LevelLike,
    *,
    start: Position = None,
    end: Position = None,
    body: Body | None = None,
    area: Sequence[float] | None = None,
    cell: float | None = None,
    out: PathLike | None = None,
) -> Access:
    """List the doors, floors and objects that cannot be reached from the start, and the pits that cannot be left."""
    level = placed(as_level(level), start, end, body, area)
    report = open_report(out, level.files)
    ground = checked_ground(level, cell)
    with naming(level.path or level.name):
        result = find_access(ground, *choose_start(ground))
    if report is None:
        return result

    from levelscope.report.access import write_access

    return replace(result, report=write_access(report, result))


def placed(level: Level, start: Position, end: Position, body: Body | None, area: Sequence[float] | None) -> Level:
    """The level with the caller's places, body and area in place of its own."""
    try:
        first, last = (given if given is None else point(given) for given in (start, end))
    except (TypeError, ValueError) as error:
        raise InputError("the start and the end must each be three numbers, x, y, z") from error
    focus = level.focus if area is None else ordered_area(area)
    return replace(level, start=first or level.start, end=last or level.end, body=body or level.body, focus=focus)
