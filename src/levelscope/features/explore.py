"""Explore: agents that walk a level, and where they go, what they miss and why."""

import functools
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from pathlib import Path
from typing import Annotated, Any, TypeAlias, Unpack

import numpy as np

from levelscope.features.access import why_unfinishable
from levelscope.features.measures import ChangeMap, Contrast, Measured, MeasureGroup, Measurer
from levelscope.features.subject import WALKABLE, LevelOptions, Source, Subject, open_subject
from levelscope.formats.tables.table import DataFrameLike, TableSource, files_among
from levelscope.formats.tables.traces import read_pathos, read_walk
from levelscope.lenses.explore.dtw import dtw_matrix
from levelscope.lenses.explore.reach import within_reach
from levelscope.lenses.explore.rules import Rules
from levelscope.lenses.explore.runs import Run, measure_walk, planned_runs, run_agent
from levelscope.lenses.explore.setup import ExploreSetup, perception_of, set_up
from levelscope.model.field import Field
from levelscope.model.level import Level
from levelscope.model.objects import LevelObject, Point
from levelscope.model.trace import Trace
from levelscope.report.folder import Report, open_report, preview
from levelscope.report.walks import distance_picture, novelty_picture, paths_picture, seconds_spent, visits_picture
from levelscope.runtime.arguments import public
from levelscope.runtime.caching import cached_property
from levelscope.runtime.errors import InputError
from levelscope.runtime.notes import about, see, setting
from levelscope.runtime.options import Command, Line, Option, Out, Workers
from levelscope.runtime.pool import map_batches
from levelscope.runtime.progress import task
from levelscope.runtime.results import Brief
from levelscope.runtime.wording import counted, listed, place, table_lines
from levelscope.space.storeys import storeys_of

Agents: TypeAlias = Annotated[str | Sequence[str], Option(many=True)]

_LEAST_CHANGE = 0.05  # The share by which a walk's measure must change to matter.
_RUNS_SHOWN, _RUNS_WARPED = 40, 10
_TITLES = {"agent": "Agent", "run": "Run", "coverage": "Coverage", "inspection": "Inspection"}
_TITLES |= {"novelty_mean": "Novelty", "novelty_std": "spread", "novelty_max": "peak", "path_length": "Length"}
_TITLES |= {"game_seconds": "Seconds", "reached_end": "At the end"}


@dataclass(frozen=True, eq=False)
class Exploration(Brief):
    """The `runs` of some agents through one level, each with its trace and its measures."""

    setup: ExploreSetup
    runs: list[Run]
    seed: int
    report: Path | None = None

    @property
    def level(self) -> Level:
        return self.setup.level

    @property
    def start(self) -> Point:
        return self.level.axes.shown(self.setup.space.position(self.setup.start))

    @property
    def end(self) -> Point:
        return self.level.axes.shown(self.setup.space.position(self.setup.end))

    @property
    def notes(self) -> list[str]:
        late = sorted({run.agent for run in self.runs if not run.reached_end and "goal" in run.trace.signals})
        out_of_time = [about("limit", f"Time ran out before the end for: {', '.join(late)}. ", see("time_limit"))]
        advice = "check its axes and units, and see " + setting(mirror_logs=None) + "."
        astray = [
            about("walk", f"Most of the walk {run.agent} is off the level; ", advice)
            for run in self.runs
            if run.time_spent.values.sum() < run.trace.seconds / 2
        ]
        return self.setup.notes + (out_of_time if late and self.setup.end_is_true else []) + astray

    @property
    def never_seen(self) -> list[LevelObject]:
        """The objects that no run saw, apart from untagged backdrop."""
        seen = np.isfinite([run.seen_at for run in self.runs]).any(axis=0)
        return list(compress(self.level.objects, ~seen & self.setup.perception.heeded))

    @cached_property
    def never_reachable(self) -> list[LevelObject]:
        """The objects that no walk from the start could visit."""
        setup, senses = self.setup, self.setup.perception.senses
        near = within_reach(
            setup.grid, senses.occluders, setup.space.reached, setup.perception.objects, setup.rules.visit_distance
        )
        near |= np.isfinite([run.visited_at for run in self.runs]).any(axis=0)
        return [thing for thing, can in zip(self.level.objects, near, strict=True) if not can]

    def time_spent(self) -> Field:
        """The mean seconds of a run in each coverage cell that any run entered."""
        positions = np.concatenate([run.time_spent.positions for run in self.runs])
        _, first, cell_of = np.unique(positions[:, ::2], axis=0, return_index=True, return_inverse=True)
        seconds = np.bincount(cell_of.ravel(), np.concatenate([run.time_spent.values for run in self.runs]))
        return Field("seconds", positions[first], seconds / len(self.runs))

    def settings(self) -> dict[str, Any]:
        places = {"start": list(self.start), "end": list(self.end), "seed": self.seed}
        body = {"body": self.level.body.to_json(), "cell_size": self.setup.grid.frame.cell}
        return self.level.read_with | places | body | self.setup.rules.to_json()

    def to_json(self) -> dict[str, Any]:
        return {
            "runs": [run.to_json() for run in self.runs],
            **self.settings(),
            "objects": len(self.level.objects),
            "never_seen": [thing.name for thing in self.never_seen],
            "never_reachable": [thing.name for thing in self.never_reachable],
            "notes": self.notes,
            "report": self.report and str(self.report),
        }


@public
def prepare(
    level: Source, *, partial: bool = False, rules: Rules | None = None, **options: Unpack[LevelOptions]
) -> ExploreSetup:
    """Make a level ready for agents once, to pass to `explore` many times.

    Args:
        level: A level file or world folder, `example:NAME`, or a Level, Scene or array.
        partial: As in `explore`.
        rules: As in `explore`.
        **options: How the level is read and played. See `LevelOptions`.

    Returns:
        An ExploreSetup. Its `edited(level)` prepares a changed copy of its `level` quickly.

    Raises:
        InputError: As `explore` does.

    Example:
        >>> stage = levelscope.prepare("example:valley")
        >>> coverages = [levelscope.explore(stage, seed=seed).runs[0].coverage for seed in range(3)]
    """
    return set_up(perception_of(open_subject(level, options, kinds=WALKABLE).space, rules or Rules()), partial=partial)


@public
def explore(
    level: Source | ExploreSetup,
    *,
    agent: Agents = "utility",
    runs: int = 1,
    partial: bool = False,
    rules: Rules | None = None,
    replay: Annotated[
        Sequence[Trace | TableSource] | Trace | DataFrameLike | str | Path, Option(metavar="LOG.csv", many=True)
    ] = (),
    mirror_logs: bool = False,
    seed: int = 0,
    out: Out = None,
    jobs: Workers = None,
    **options: Unpack[LevelOptions],
) -> Exploration:
    """Walk agents from the start to the end, and measure their walks.

    Args:
        level: A level file or world folder, `example:NAME`, a Level, Scene or array, or what `prepare` gave.
        agent: Which agents walk: utility, naive, random, curious or all.
        runs: How many times each agent walks.
        partial: If the end is out of reach, explore the part that is not.
        rules: How agents see and choose.
        replay: Other walks to measure: PathOS logs, tables of time, x, y, z, or Traces.
        mirror_logs: Mirror the x of PathOS logs, as Unity's glTF exporters do.
        seed: The same seed gives the same result.
        out: A folder for the data, the pictures and report.html.
        jobs: A number of threads, or any executor.
        **options: How the level is read and played. See `LevelOptions`.

    Returns:
        An Exploration. Each of its `runs` has `coverage` and `inspection` from 0 to 1, its novelty, a `path_length` in
        the level's units, and its `game_seconds`.

    Raises:
        InputError: The level cannot be read or has no ground, or its end cannot be reached and `partial` is off.

    Example:
        >>> found = levelscope.explore("example:valley", agent="utility", runs=2)
        >>> [0 < run.coverage < 1 for run in found.runs]
        [True, True]
    """
    plans = planned_runs(agent, runs, seed, (rules or Rules()).profile)
    read: Callable[[Any], Trace] = functools.partial(read_pathos, mirror_x=True) if mirror_logs else read_walk
    replay = [replay] if isinstance(replay, Trace | DataFrameLike | str | Path) else replay
    walks = [walk if isinstance(walk, Trace) else read(walk) for walk in replay]
    logs = files_among(*replay)
    if isinstance(level, ExploreSetup):
        if rules or any(value is not None for value in options.values()):
            raise InputError("a prepared level has its places, body and rules already; give them to `prepare`")
        report, setup = open_report(out, [*level.level.files, *logs]), level
    else:
        subject = open_subject(level, options, kinds=WALKABLE)
        report = open_report(out, [*subject.files, *logs])
        setup = set_up(perception_of(subject.space, rules or Rules()), partial=partial)
    # A table is in the axes of the level's editor, and a Trace in Levelscope's own.
    walks = [
        walk if walk is given else walk.taken_from(setup.level.axes) for walk, given in zip(walks, replay, strict=True)
    ]
    done = []
    with task("Exploring", len(plans)) as advance:
        for run in map_batches(run_agent, setup, plans, jobs):
            done.append(run)
            advance(1)
    result = Exploration(setup, done + [measure_walk(setup, walk) for walk in walks], seed)
    return replace(result, report=_write_report(report, result)) if report else result


# The measures

_MEANINGS = {
    "coverage": "The share of the reachable ground that an agent crosses.",
    "inspection": "The share of the tagged objects, and of the other types of object, that an agent visits.",
    "novelty_mean": "How much that an agent has not seen lately is in view, on average.",
    "novelty_std": "How much that novelty varies over a walk.",
    "novelty_max": "The most novelty in one second.",
    "path_length": "How far an agent walks.",
}


def setup_of(subject: Subject) -> ExploreSetup:
    return set_up(perception_of(subject.space, Rules()), partial=True)


def walks_of(measurer: Measurer) -> Exploration:
    settings, setup = measurer.settings, measurer.subject.once(setup_of)
    plans = planned_runs(settings.agent, settings.runs, settings.seed, setup.rules.profile)
    watching = any(name.startswith("novelty") for name in measurer.names)
    return Exploration(setup, [run_agent(setup, plan, watching) for plan in plans], settings.seed)


def _measure(measurer: Measurer) -> Measured:
    if reason := why_unfinishable(measurer.subject):
        return Measured({}, measurer.subject.space.notes, reason)
    walks = measurer.once(walks_of)
    columns = {name: [getattr(run, name) for run in walks.runs] for name in _MEANINGS}
    values = {name: float(np.mean(column)) for name, column in columns.items() if None not in column}
    return Measured(values, walks.notes, "the level has no objects", walks)


def _compare(old: Measured, new: Measured) -> Contrast:
    """A change is noise if it lies within three standard errors, as the spread of the runs gives them."""
    if not (old.detail and new.detail):
        return Contrast()
    versions: tuple[Exploration, Exploration] = (old.detail, new.detail)
    contrast, count = Contrast(), len(versions[0].runs)
    for name in old.values.keys() & new.values.keys() if count > 1 else ():
        variance = sum(np.var([getattr(run, name) for run in one.runs], ddof=1) for one in versions) / count
        contrast.noise[name] = max(3 * math.sqrt(variance), _LEAST_CHANGE * abs(old.values[name] or 0))
    before, after = (seconds_spent(one.runs, versions[1].setup.perception) for one in versions)
    title, size = "Seconds that an agent spends", versions[1].setup.rules.coverage_cell
    contrast.maps.append(ChangeMap(title, after.less(before), size))
    return contrast


MEASURES = [MeasureGroup("walks", "level", _MEANINGS, _measure, _compare)]


# The text and the report


def _text(result: Exploration) -> Iterator[Line]:
    route = f"from {place(result.start)} to {place(result.end)}"
    objects = counted(len(result.level.objects), "object")
    yield f"{result.level.name}: {objects}, {route}, cells of {result.setup.grid.frame.cell:.3g}\n"
    yield from table_lines(
        list(_TITLES.values()), [tuple(run.measures().values()) for run in result.runs[:_RUNS_SHOWN]]
    )
    if len(result.runs) > _RUNS_SHOWN:
        yield f"{len(result.runs) - _RUNS_SHOWN:,} more runs are in --json and --out"
    lists = {
        "Goals": [f"{goal.object} ({goal.module.replace('_', ' ')})" for goal in result.runs[0].goals],
        "Never seen": [thing.name for thing in result.never_seen],
        "Never reachable": [thing.name for thing in result.never_reachable],
    }
    yield from (f"\n{title}: {listed(names)}" for title, names in lists.items() if names)


def _write_report(report: Report, result: Exploration) -> Path:
    import pandas as pd

    table = pd.DataFrame([run.measures() for run in result.runs])
    report.csv("runs.csv", table)
    _add_data(report, result)
    lead = table[table["agent"] == table["agent"][0]]
    facts: dict[str, object] = {f"Coverage ({table['agent'][0]})": f"{lead['coverage'].mean():.0%}"}
    if result.level.objects:
        facts |= {"Inspection": f"{lead['inspection'].mean():.0%}", "Objects": len(result.level.objects)}
        facts |= {"Never seen": len(result.never_seen), "Never reachable": len(result.never_reachable)}
    report.facts(facts | {"Game seconds": float(lead["game_seconds"].mean())})
    report.text(
        "Coverage is the share of the reachable ground that an agent crossed. Inspection is the share of the tagged"
        " objects, and of the types of the others, that it came close to. Novelty is how much that it had not seen"
        " lately was in view. A level that invites exploring draws the utility agent far from the naive"
        " agent's straight line."
    )
    report.notes(result.notes)
    report.table(table.rename(columns=_TITLES))
    setup, runs, storeys = result.setup, result.runs, storeys_of(result.setup.space)
    report.heading("Where they went")
    caption = "North is up. S is the start and E the end. Numbers are the first goals, and boxes the bounds of objects."
    if not result.level.is_blocks:
        caption += " Dark grey is solid, or cannot be reached."
    report.picture("paths.png", paths_picture(setup, runs, storeys, result.never_seen), caption)
    report.picture(
        "visits.png", visits_picture(setup, runs, storeys), "Mean seconds in each coverage cell, over all runs."
    )
    report.heading("Over time")
    report.picture("novelty.png", novelty_picture(runs), "Novelty each second, and height, in each agent's first run.")
    if len(result.runs) > 1:
        shown = [run for run in result.runs if run.number <= _RUNS_WARPED][:40]
        names = [run.trace.name for run in shown]
        picture = distance_picture(dtw_matrix([run.trace for run in shown]), names, names)
        report.picture("dtw.png", picture, "How unlike each two paths are, by dynamic time warping.")
    for run in result.runs:
        if run.number == 1 and run.goals:
            report.heading(f"Why the {run.agent} agent went there")
            rows = [
                (n, g.seconds, g.object, g.module.replace("_", " "), g.score, g.outcome)
                for n, g in enumerate(run.goals, 1)
            ]
            report.table(rows, ["Goal", "Second", "Object", "Chosen by", "Score", "Outcome"])
    for title, things in (("Never seen", result.never_seen), ("Never reachable", result.never_reachable)):
        _add_objects(report, title, things, result.level)
    return report.finish("explore", f"Exploring {result.level.name}", result.settings())


def _add_data(report: Report, result: Exploration) -> None:
    import pandas as pd

    report.json("result.json", result.to_json())
    paths, seconds = [], []
    for run in result.runs:
        who = {"agent": run.agent, "run": run.number}
        places = dict(zip("xyz", result.level.axes.outward(run.trace.positions).T.round(3), strict=True))
        paths.append(pd.DataFrame(who | {"time": run.trace.times.round(3)} | places))
        seconds.append(pd.DataFrame(who | {"second": np.arange(len(run.novelty)), "novelty": run.novelty}))
    report.csv("paths.csv", pd.concat(paths))
    report.csv("novelty.csv", pd.concat(seconds))
    goals = [(run.agent, run.number, *goal[:5], *goal.at) for run in result.runs for goal in run.goals]
    columns = ["agent", "run", "time", "object", "module", "score", "outcome", *"xyz"]
    report.csv("goals.csv", goals, columns)


def _add_objects(report: Report, title: str, things: list[LevelObject], level: Level) -> None:
    if level.objects:
        report.heading(title)
        rows = [
            (thing.name, thing.type, ", ".join(sorted(thing.tags)), level.axes.place(thing.foot)) for thing in things
        ]
        if rows:
            report.table(rows, ["Object", "Type", "Tags", "At"])
        else:
            report.text("None.")


COMMANDS = [Command(explore, _text, html=preview(_write_report))]
