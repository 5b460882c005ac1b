"""Pictures of a walk's signals: along its route, over its seconds, and for several maps side by side."""

import math
from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np

from levelscope.exprex.words import ROOM
from levelscope.lenses.explore.encounters import BALANCE, HEALTH_FOUND, THREAT, combat_in
from levelscope.model.level import Level
from levelscope.model.objects import point
from levelscope.model.trace import Trace
from levelscope.report.figures import ACCENT, INK, new_figure, png, styled
from levelscope.report.maps import add_legend, draw_labels, draw_storey, map_panels
from levelscope.runtime.arrays import Array
from levelscope.space.playable import PlayableSpace
from levelscope.space.storeys import Storey, storeys_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_THREAT, _PLENTY, _SHORT, _HEALTH = "#d6293e", "#1b6fc2", "#f08c00", "#2b8a3e"
_TITLES = {THREAT: "Threat\nin view", BALANCE: "Ammunition\nless enemies", HEALTH_FOUND: "Health\nfound"}
_MATCHED = "#ffd166"
_ACROSS, _TIME_LABELS, _MOST_TURNS, _EVEN_SCALE = 6, 10, 5000, 4


class Timeline(NamedTuple):
    """One panel. `spans` are the seconds that match."""

    signals: Sequence[str]
    title: str
    is_named: bool
    spans: Sequence[tuple[int, int]]


def route_picture(
    space: PlayableSpace, walk: Trace, trace: Trace, spans: Sequence[tuple[int, int]], signal: str, title: str
) -> bytes:
    """The walk, coloured by one of the signals that the trace has for each second."""
    from matplotlib.collections import LineCollection

    times = np.union1d(walk.times[:: -(-len(walk.times) // _MOST_TURNS)], trace.times)
    positions, values = walk.positions_at(times), trace.signals[signal]
    seconds = np.searchsorted(trace.times, times[1:])
    is_walked = ~walk.signals.get("linked", np.zeros(len(walk.times), np.bool_))[np.searchsorted(walk.times, times[1:])]
    storeys = [storey for storey in storeys_of(space) if storey.holds(positions[:, 1]).any()]
    mapped = storeys[0].on_map(positions)
    stretches = np.stack([mapped[:-1], mapped[1:]], axis=1)
    margin = np.ptp(mapped, axis=0).max() / 8 + 4 * space.body.height
    (west, north), (east, south) = mapped.min(axis=0) - margin, mapped.max(axis=0) + margin
    left, right, bottom, top = storeys[0].plan.extent
    with styled():
        figure, panels = map_panels(storeys[0].plan, len(storeys))
        for axes, storey in zip(panels, storeys, strict=True):
            here = storey.holds(positions[1:, 1]) & is_walked
            draw_storey(axes, storey, faded=True)
            axes.set(xlim=(max(west, left), min(east, right)), ylim=(min(south, bottom), max(north, top)))
            for start, end in spans:
                fitting = list(stretches[here & (seconds > start) & (seconds <= end)])
                halo = LineCollection(fitting, color=_MATCHED, linewidths=11, capstyle="round", zorder=1)
                axes.add_collection(halo, autolim=False)
            line = LineCollection(list(stretches[here]), array=values[seconds[here]], linewidths=3.5, capstyle="round")
            if signal == THREAT:
                line.set_cmap("plasma_r")
                _draw_combatants(axes, storey, space.level)
            line.set_clim(values.min(), values.max())
            axes.add_collection(line, autolim=False)
            labelled = range(0, len(trace.times), -(-len(trace.times) // _TIME_LABELS))
            draw_labels(axes, storey, [(str(second), point(trace.positions[second])) for second in labelled], 9)
        height = 0.6 if signal == THREAT else 1
        figure.colorbar(line, cax=panels[:2][-1].inset_axes((1.03, 0, 0.03, height)), label=title)
        if signal == THREAT:
            add_legend(panels)
        return png(figure)


def _draw_combatants(axes: "Axes", storey: Storey, level: Level) -> None:
    things = combat_in(level).things
    kinds = {
        ("Enemy", "^", _THREAT): [one for one in things if one.hit_points],
        ("Health", "P", _HEALTH): [one for one in things if one.health],
        ("Ammunition", "s", _PLENTY): [one for one in things if one.ammunition and not one.hit_points],
    }
    for (label, marker, colour), some in kinds.items():
        feet = np.reshape([one.thing.foot for one in some], (-1, 3))
        if len(feet := feet[storey.holds(feet[:, 1])]):
            x, z = storey.on_map(feet).T
            axes.scatter(x, z, 16, colour, marker=marker, label=label, linewidths=0, zorder=1.5)


def _draw_bands(axes: "Axes", bands: Mapping[str, Any], seconds: Any) -> None:
    for row, (name, values) in enumerate(bands.items()):
        for value, group in groupby(range(len(values)), values.__getitem__):
            run = seconds[list(group)]
            if value:
                axes.broken_barh(
                    [(run[0], len(run))],
                    (row - 0.35, 0.7),
                    color="#cfd6e6" if name == ROOM else "#2fae9b",
                    edgecolor="white",
                )
                if name == ROOM:
                    axes.text(run[0] + len(run) / 2, row, str(value), ha="center", va="center", clip_on=True)
    axes.set_yticks(range(len(bands)), [name if name == ROOM else f"{name} in view" for name in bands])
    axes.set_ylim(len(bands) - 0.5, -0.5)


def timelines_picture(trace: Trace, trends: Sequence[Timeline], events: Timeline) -> bytes:
    seconds, bands = trace.times - trace.times[0], {name: trace.signals[name] for name in events.signals}
    heights = [1.3] * len(trends) + ([0.3 * len(bands) + 0.1] if bands else [])
    with styled():
        figure = new_figure(10.3, sum(heights) + 0.7)
        panels = figure.subplots(len(heights), 1, sharex=True, height_ratios=heights, squeeze=False)[:, 0]
        for axes, trend in zip(panels, trends, strict=False):
            axes.plot(seconds, trace.signals[trend.signals[0]], color=ACCENT if trend.is_named else INK)
            axes.set_ylabel(trend.title)
        if bands:
            _draw_bands(panels[-1], bands, seconds)
        for axes, timeline in zip(panels, [*trends, events], strict=False):
            for span in timeline.spans:
                axes.axvspan(*span, color=_MATCHED, alpha=0.5, zorder=0, linewidth=0)
        panels[-1].set(xlabel="Seconds", xlim=(0, max(seconds[-1], 1)))
        return png(figure)


def _draw_area(axes: "Axes", name: str, seconds: Array, values: Array) -> None:
    step: Literal["pre", "post"] = "pre" if name == THREAT else "post"
    axes.fill_between(
        seconds, values.clip(0), step=step, color={THREAT: _THREAT, BALANCE: _PLENTY}.get(name, _HEALTH), lw=0
    )
    axes.fill_between(seconds, values.clip(max=0), step=step, color=_SHORT, lw=0)
    axes.axhline(0, color=INK, linewidth=0.6)
    axes.set_xlim(0, max(seconds[-1], 1))


def maps_picture(traces: Mapping[str, Trace]) -> bytes:
    """A column of small charts for each map. Each signal has one scale for them all."""
    names = [name for name in _TITLES if all(name in trace.signals for trace in traces.values())]
    across = min(len(traces), _ACROSS)
    rows = math.ceil(len(traces) / across)
    with styled():
        figure = new_figure(10.3, rows * (0.75 * len(names) + 0.55))
        bands = figure.subfigures(rows, 1, squeeze=False)[:, 0]
        for first, band in zip(range(0, len(traces), across), bands, strict=True):
            panels = band.subplots(len(names), across, sharex="col", sharey="row", squeeze=False)
            shown = list(traces.items())[first : first + across]
            for name, row in zip(names, panels, strict=True):
                _share_scale(row[0], [trace.signals[name] for trace in traces.values()])
                row[0].set_ylabel(_TITLES[name], fontsize=8)
                for axes, (_, trace) in zip(row, shown, strict=False):
                    _draw_area(axes, name, trace.times - trace.times[0], trace.signals[name])
                    axes.tick_params(labelsize=7)
                for axes in row[len(shown) :]:
                    axes.set_visible(False)
            for axes, (title, _) in zip(panels[0], shown, strict=False):
                axes.set_title(title, fontsize=9)
        return png(figure)


def _share_scale(axes: "Axes", values: Sequence[Array]) -> None:
    """One boss would flatten every other map on an even scale."""
    peak = max(float(np.median([abs(one).max() for one in values])), 1)
    knee, low, high = 10.0 ** round(math.log10(peak)), min(map(np.min, values)), max(map(np.max, values))
    if max(high, -low) <= _EVEN_SCALE * peak:
        axes.set_ylim(min(low, 0), max(high, 1))
        axes.locator_params(axis="y", nbins=3)
        return
    axes.set_yscale("symlog", linthresh=knee, linscale=1.5)
    axes.set_ylim(min(low, 0), max(high, 1))
    ticks = [tick for tick in knee * np.array([-10, -1, 0, 1, 10]) if min(low, 0) <= tick <= high]
    axes.set_yticks(ticks, [f"{tick:,.0f}" for tick in ticks])
    axes.minorticks_off()
