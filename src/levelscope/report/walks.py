"""Pictures of agents' walks: their paths, where they spend their time, their novelty, and how unlike they are."""

from collections.abc import Sequence
from itertools import product
from typing import TYPE_CHECKING

import numpy as np

from levelscope.lenses.explore.runs import Run
from levelscope.lenses.explore.setup import ExploreSetup, Perception
from levelscope.model.field import Field
from levelscope.model.objects import LevelObject
from levelscope.report import maps
from levelscope.report.figures import INK, new_figure, png, styled
from levelscope.runtime.arrays import Array
from levelscope.runtime.wording import readable
from levelscope.space.storeys import Storey

if TYPE_CHECKING:
    from matplotlib.axes import Axes

AGENT_COLOURS = {"utility": "#d6336c", "naive": "#1d2330", "random": "#e08a00", "curious": "#1b6fc2"}
_REPLAY_COLOUR = "#12875f"
_RUNS_DRAWN, _GOALS_NUMBERED, _MOST_PANELS = 10, 25, 8
_MOMENTS = 20_000  # of a run, at the most


def _by_agent(runs: Sequence[Run]) -> dict[str, list[Run]]:
    agents = list(dict.fromkeys(run.agent for run in runs))[:_MOST_PANELS]
    return {agent: [run for run in runs if run.agent == agent] for agent in agents}


def paths_picture(
    setup: ExploreSetup, runs: Sequence[Run], storeys: Sequence[Storey], never_seen: Sequence[LevelObject]
) -> bytes:
    """A panel for each agent and storey."""
    agents = _by_agent(runs)
    with styled():
        figure, panels = maps.map_panels(storeys[0].plan, len(agents) * len(storeys))
        for axes, (agent, storey) in zip(panels, product(agents, storeys), strict=True):
            draw_setting(axes, storey, setup)
            draw_runs(axes, storey, agents[agent])
            coverage = np.mean([run.coverage for run in agents[agent]])
            axes.set_title(f"{storey.titled(agent.capitalize())}: {coverage:.0%} covered")
            if missed := [storey.on_map(thing.foot) for thing in never_seen if storey.holds(thing.low[1])]:
                x, z = np.transpose(missed)
                axes.scatter(x, z, 20, INK, marker="x", linewidths=0.8, label="Never seen")
        maps.add_legend(panels)
        return png(figure)


def draw_setting(axes: "Axes", storey: Storey, setup: ExploreSetup) -> None:
    """The storey, with its tagged objects, the start and the end."""
    maps.draw_storey(axes, storey, faded=True)
    maps.draw_tags(axes, storey, setup.level.objects)
    maps.draw_ends(axes, storey, setup.space.position(setup.start), setup.space.position(setup.end))


def draw_runs(axes: "Axes", storey: Storey, runs: Sequence[Run], *, numbered: bool = True) -> None:
    for run in runs[:_RUNS_DRAWN]:
        colour, linked = (
            AGENT_COLOURS.get(run.agent, _REPLAY_COLOUR),
            np.flatnonzero(run.trace.signals.get("linked", [])),
        )
        maps.draw_path(axes, storey, run.trace.positions, linked, colour, alpha=0.9 if run is runs[0] else 0.3)
    goals = enumerate(runs[0].goals[:_GOALS_NUMBERED] if numbered else (), 1)
    maps.draw_labels(
        axes, storey, [(str(n), storey.plan.axes.taken(one.at)) for n, one in goals if one.outcome == "visited"], 7
    )


def seconds_spent(runs: Sequence[Run], perception: Perception) -> Field:
    """Moments of the runs, each moved to the middle of its coverage cell, with the mean seconds that it stands for."""
    corner, size = perception.coverage_corner, perception.rules.coverage_cell
    positions, seconds = [], []
    for run in runs:
        count = min(int(8 * run.game_seconds) + 1, _MOMENTS)
        positions.append(
            run.trace.positions_at(run.trace.times[0] + (np.arange(count) + 0.5) * run.game_seconds / count)
        )
        seconds.append(np.full(count, run.game_seconds / count / len(runs)))
    places = np.concatenate(positions)
    places[:, ::2] = ((places[:, ::2] - corner) // size + 0.5) * size + corner
    if perception.level.axes.is_side:
        places[:, 1] = places[:, 1] // size * size
    return Field("seconds", places, np.concatenate(seconds))


def visits_picture(setup: ExploreSetup, runs: Sequence[Run], storeys: Sequence[Storey]) -> bytes:
    spent, size = seconds_spent(runs, setup.perception), setup.rules.coverage_cell
    most = np.percentile(np.append(spent.by_column().values, 1e-3), 98)
    with styled():
        figure, panels = maps.map_panels(storeys[0].plan, len(storeys))
        for axes, storey in zip(panels, storeys, strict=True):
            maps.draw_storey(axes, storey, faded=True)
            maps.draw_ends(axes, storey, setup.space.position(setup.start), setup.space.position(setup.end))
            raster = maps.field_raster(storey.part_of(spent), storey, square=size, summed=True)
            image = maps.draw_raster(axes, storey.plan, raster, "magma_r")
            image.set(alpha=0.8, zorder=3, clim=(0, most))
            axes.set_title(storey.titled("Visits"))
        figure.colorbar(image, cax=panels[:2][-1].inset_axes((1.03, 0, 0.03, 1)), extend="max", label="seconds")
        return png(figure)


def novelty_picture(runs: Sequence[Run]) -> bytes:
    agents = _by_agent(runs)
    with styled():
        figure = new_figure(10.3, 1.35 * len(agents) + 0.6)
        panels = figure.subplots(len(agents), 2, sharey="col", squeeze=False, width_ratios=[2.4, 1])
        for (novelty, height), (agent, (run, *_)) in zip(panels, agents.items(), strict=True):
            colour = AGENT_COLOURS.get(agent, _REPLAY_COLOUR)
            novelty.fill_between(np.arange(len(run.novelty)), run.novelty, color=colour, alpha=0.7, linewidth=0)
            novelty.set(title=agent.capitalize(), ylabel="novelty", xmargin=0)
            height.plot(run.trace.times, run.trace.positions[:, 1], color=colour, linewidth=1)
            height.set(ylabel="height", xmargin=0)
        panels[0, 0].set_ylim(0, max(0.1, *(1.05 * some[0].novelty_max for some in agents.values())))
        for axes in panels[-1]:
            axes.set_xlabel("seconds")
        return png(figure)


def distance_picture(matrix: Array, rows: Sequence[str], columns: Sequence[str], title: str = "") -> bytes:
    """A heatmap of DTW distances, on a log scale."""
    from matplotlib.colors import LogNorm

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
