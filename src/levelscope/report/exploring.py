"""The report on agents' walks through a level."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm

from levelscope.lenses.explore.dtw import dtw_matrix
from levelscope.lenses.explore.result import Exploration
from levelscope.lenses.explore.runs import Run
from levelscope.model.objects import LevelObject
from levelscope.report.figures import INK, new_figure, png, styled
from levelscope.report.folder import Report
from levelscope.report.maps import draw_raster
from levelscope.report.plans import HALO, add_legend, draw_plan, plan_figure, plan_of
from levelscope.runtime.arrays import Array
from levelscope.runtime.wording import place, readable
from levelscope.space.overhead import Overhead

AGENT_COLOURS = {"utility": "#d6336c", "naive": "#1d2330", "random": "#e08a00", "curious": "#1b6fc2"}
_REPLAY_COLOUR = "#12875f"
_RUNS_DRAWN, _GOALS_NUMBERED, _MOST_PANELS = 10, 25, 8
_TITLES = {"agent": "Agent", "run": "Run", "coverage": "Coverage", "inspection": "Inspection"}
_TITLES |= {"novelty_mean": "Novelty: mean", "novelty_std": "spread", "novelty_max": "peak", "path_length": "Length"}
_TITLES |= {"game_seconds": "Seconds", "reached_end": "Reached the end"}


def write_exploration(report: Report, result: Exploration) -> Path:
    table = pd.DataFrame([run.measures() for run in result.runs])
    _add_data(report, result, table)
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
    plan = plan_of(result.stage.ground, result.stage.reached)
    report.heading("Where they went")
    caption = "North is up. S is the start and E the end. Numbers are the first goals, and boxes the bounds of objects."
    caption += " Grey ground cannot be reached." * (not result.level.is_blocks)
    report.picture("paths.png", paths_picture(result, plan), caption)
    report.picture("visits.png", _visits_picture(result, plan), "Mean seconds in each coverage cell, over all runs.")
    report.heading("Over time")
    report.picture(
        "novelty.png", _novelty_picture(result), "Novelty each second, and height, in each agent's first run."
    )
    if len(result.runs) > 1:
        shown = [run for run in result.runs if run.number <= _RUNS_DRAWN][:40]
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
            report.table(pd.DataFrame(rows, columns=["Goal", "Second", "Object", "Chosen by", "Score", "Outcome"]))
    for title, things in (("Never seen", result.never_seen), ("Never reachable", result.never_reachable)):
        _add_objects(report, title, things, bool(result.level.objects))
    return report.finish("explore", f"Exploring {result.level.name}", result.settings())


def _add_data(report: Report, result: Exploration, table: pd.DataFrame) -> None:
    report.json("result.json", result.to_json())
    report.csv("runs.csv", table)
    paths, seconds = [], []
    for run in result.runs:
        who = {"agent": run.agent, "run": run.number}
        places = dict(zip("xyz", run.trace.positions.T.round(3), strict=True))
        paths.append(pd.DataFrame(who | {"time": run.trace.times.round(3)} | places))
        seconds.append(pd.DataFrame(who | {"second": np.arange(len(run.novelty)), "novelty": run.novelty}))
    report.csv("paths.csv", pd.concat(paths))
    report.csv("novelty.csv", pd.concat(seconds))
    goals = [(run.agent, run.number, *goal[:5], *goal.at) for run in result.runs for goal in run.goals]
    columns = ["agent", "run", "time", "object", "module", "score", "outcome", *"xyz"]
    report.csv("goals.csv", pd.DataFrame(goals, columns=columns))


def _add_objects(report: Report, title: str, things: list[LevelObject], has_objects: bool) -> None:
    if has_objects:
        report.heading(title)
        rows = [(thing.name, thing.type, ", ".join(sorted(thing.tags)), place(thing.foot)) for thing in things]
        if rows:
            report.table(pd.DataFrame(rows, columns=["Object", "Type", "Tags", "At"]))
        else:
            report.text("None.")


def _by_agent(result: Exploration) -> dict[str, list[Run]]:
    agents = list(dict.fromkeys(run.agent for run in result.runs))[:_MOST_PANELS]
    return {agent: [run for run in result.runs if run.agent == agent] for agent in agents}


def paths_picture(result: Exploration, plan: Overhead) -> bytes:
    """A panel for each agent."""
    agents = _by_agent(result)
    columns, rows = min(len(agents), 2), -(-len(agents) // 2)
    shape = min(max(plan.heights.shape[1] / plan.heights.shape[0], 0.35), 1.3)
    with styled():
        figure = new_figure(10.3, rows * ((8.2 if columns == 1 else 4.2) * shape + 0.6))
        panels = figure.subplots(rows, columns, squeeze=False).ravel()
        for axes, (agent, runs) in zip(panels, agents.items(), strict=False):
            draw_plan(axes, result.stage.ground, plan, result.start, result.end)
            draw_runs(axes, runs)
            axes.set_title(f"{agent.capitalize()}: {np.mean([run.coverage for run in runs]):.0%} covered")
            if missed := [thing.foot[::2] for thing in result.never_seen]:
                axes.scatter(*np.transpose(missed), 20, INK, marker="x", linewidths=0.8, label="Never seen")
        for axes in panels[len(agents) :]:
            axes.remove()
        add_legend(panels[columns - 1])
        return png(figure)


def draw_runs(axes: Axes, runs: Sequence[Run], *, numbered: bool = True) -> None:
    for run in runs[:_RUNS_DRAWN]:
        colour, (x, _, z) = AGENT_COLOURS.get(run.agent, _REPLAY_COLOUR), run.trace.positions.T
        linked = np.flatnonzero(run.trace.signals.get("linked", []))
        alpha = 0.9 if run is runs[0] else 0.3
        axes.plot(np.insert(x, linked, np.nan), np.insert(z, linked, np.nan), color=colour, linewidth=1.1, alpha=alpha)
        for row in linked:
            axes.plot(x[row - 1 : row + 1], z[row - 1 : row + 1], ":", color=colour, linewidth=1, alpha=alpha)
    for number, goal in enumerate(runs[0].goals[: _GOALS_NUMBERED * numbered], 1):
        if goal.outcome == "visited":
            axes.annotate(
                str(number),
                goal.at[::2],
                (3, 3),
                textcoords="offset points",
                size=7,
                path_effects=HALO,
                clip_on=True,
                zorder=5,
            )


def _visits_picture(result: Exploration, plan: Overhead) -> bytes:
    stage, size = result.stage, result.stage.rules.coverage_cell
    raster = result.time_spent().from_above(stage.ground.frame[:2], size, stage.reachable_cells.shape)
    with styled():
        figure = plan_figure(plan)
        axes = figure.subplots()
        draw_plan(axes, stage.ground, plan, result.start, result.end, tags=False)
        limits = axes.get_xlim(), axes.get_ylim()
        image = draw_raster(axes, Overhead(stage.ground.frame[:2], size, raster, raster), raster, "magma_r")
        image.set(alpha=0.8, zorder=3, clim=(0, np.percentile(np.append(raster[~np.isnan(raster)], 1e-3), 98)))
        axes.set(xlim=limits[0], ylim=limits[1], title="Visits")
        figure.colorbar(image, cax=axes.inset_axes((1.03, 0, 0.03, 1)), extend="max", label="seconds")
        return png(figure)


def _novelty_picture(result: Exploration) -> bytes:
    agents = _by_agent(result)
    with styled():
        figure = new_figure(10.3, 1.35 * len(agents) + 0.6)
        panels = figure.subplots(len(agents), 2, sharey="col", squeeze=False, width_ratios=[2.4, 1])
        for (novelty, height), (agent, (run, *_)) in zip(panels, agents.items(), strict=True):
            colour = AGENT_COLOURS.get(agent, _REPLAY_COLOUR)
            novelty.fill_between(np.arange(len(run.novelty)), run.novelty, color=colour, alpha=0.7, linewidth=0)
            novelty.set(title=agent.capitalize(), ylabel="novelty", xmargin=0)
            height.plot(run.trace.times, run.trace.positions[:, 1], color=colour, linewidth=1)
            height.set(ylabel="y", xmargin=0)
        panels[0, 0].set_ylim(0, max(0.1, *(1.05 * runs[0].novelty_max for runs in agents.values())))
        for axes in panels[-1]:
            axes.set_xlabel("seconds")
        return png(figure)


def distance_picture(matrix: Array, rows: Sequence[str], columns: Sequence[str], title: str = "") -> bytes:
    """A heatmap of DTW distances, on a log scale."""
    known = matrix[matrix > 0] if (matrix > 0).any() else np.ones(1)
    with styled():
        figure = new_figure(min(3.4 + 0.55 * len(columns), 10.3), min(1.6 + 0.3 * len(rows), 12))
        axes = figure.subplots()
        norm = LogNorm(known.min() / 1.05, known.max() * 1.05)
        image = axes.imshow(np.where(matrix > 0, matrix, np.nan), "viridis", norm, aspect="auto")
        axes.set_xticks(range(len(columns)), columns, rotation=40, ha="right")
        axes.set_yticks(range(len(rows)), rows)
        axes.set_title(title)
        bar = figure.colorbar(image, label="summed distance", ticks=np.geomspace(known.min(), known.max(), 5))
        bar.ax.yaxis.set_major_formatter(lambda value, _place: readable(float(value)))
        bar.minorticks_off()
        return png(figure)
