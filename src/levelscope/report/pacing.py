"""The report on a walk's pacing."""

from collections.abc import Iterable, Mapping
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from levelscope.exprex.words import ROOM
from levelscope.lenses.isovist.metrics import METRICS
from levelscope.model.level import Area
from levelscope.report.figures import ACCENT, INK, new_figure, png, styled
from levelscope.report.folder import Report
from levelscope.report.maps import draw_map, map_figure
from levelscope.space.overhead import overhead
from levelscope.workflows.pacing import NOVELTY, VIEW, Pacing

_MATCHED = "#ffd166"
_TIME_LABELS = 10


def write_pacing(report: Report, result: Pacing, settings: Mapping[str, Any]) -> Path:
    trace = result.trace
    report.csv(
        "signals.csv",
        pd.DataFrame({"time": trace.times, **dict(zip("xyz", trace.positions.T, strict=True))} | trace.signals),
    )
    matched = {"Patterns matched": f"{sum(match.matched for _, match in result.matches)} of {len(result.matches)}"}
    report.facts({"Seconds": round(trace.seconds), "Distance": trace.length} | (matched if result.matches else {}))
    report.notes(result.notes)
    if result.matches:
        rows = [(pattern.text, match.matched, match.explanation) for pattern, match in result.matches]
        report.table(pd.DataFrame(rows, columns=["Pattern", "Matched", "Where"]))
    report.picture("route.png", _route(result), "The route, coloured by how far one sees. Labels are seconds.")
    report.picture("pacing.png", _timelines(result), "Each signal along the route. The seconds that match are yellow.")
    return report.finish("pacing", f"The pacing of {trace.name} in {result.level.name}", settings)


def _spans(result: Pacing, signals: Iterable[str]) -> list[tuple[int, int]]:
    """The seconds that match, for the patterns that name any of these signals."""
    fitting = [match for pattern, match in result.matches if match.matched and set(signals) & {*pattern.signals, ROOM}]
    return [span for match in fitting for span in match.spans]


def _route(result: Pacing) -> bytes:
    trace, level = result.trace, result.level
    area = Area.around(level.to_cells(trace.positions))
    plan = overhead(level, area.grown(max(area.x1 - area.x0, area.z1 - area.z0) // 8 + 8))
    points = trace.positions[:, ::2]
    with styled():
        figure, (axes,) = map_figure(plan, 1, 7)
        draw_map(axes, plan, faded=True)
        for start, end in _spans(result, [ROOM]):
            axes.plot(*points[start : end + 1].T, color=_MATCHED, linewidth=11, solid_capstyle="round", zorder=1)
        line = LineCollection(
            list(np.stack([points[:-1], points[1:]], axis=1)), array=trace.signals[VIEW][1:], linewidths=3.5
        )
        figure.colorbar(axes.add_collection(line, autolim=False), shrink=0.7, label=METRICS[VIEW].title)
        for second in range(0, len(points), -(-len(points) // _TIME_LABELS)):
            box = {"boxstyle": "round,pad=0.2", "color": "white", "alpha": 0.85}
            axes.annotate(str(second), tuple(points[second]), (5, 5), textcoords="offset points", color=INK, bbox=box)
        return png(figure)


def _timelines(result: Pacing) -> bytes:
    signals, seconds = result.trace.signals, result.trace.times - result.trace.times[0]
    named = [name for pattern, _ in result.matches for name in pattern.signals if name in signals]
    bands = {name: values for name, values in signals.items() if values.dtype == np.bool_ or name == ROOM}
    trends = [name for name in dict.fromkeys([*named, VIEW, "area", NOVELTY]) if name not in bands]
    heights = [1.3] * len(trends) + [0.3 * len(bands) + 0.1] * bool(bands)
    with styled():
        figure = new_figure(10.3, sum(heights) + 0.7)
        panels = figure.subplots(len(heights), 1, sharex=True, height_ratios=heights, squeeze=False)[:, 0]
        for axes, name in zip(panels, trends, strict=False):
            axes.plot(seconds, signals[name], color=ACCENT if name in named else INK)
            axes.set_ylabel(f"The view\n({name})" if name == VIEW else name)
        if bands:
            _draw_bands(panels[-1], bands, seconds)
        for axes, shown in zip(panels, [*([name] for name in trends), list(bands.keys() - {ROOM})], strict=False):
            for span in _spans(result, shown):
                axes.axvspan(*span, color=_MATCHED, alpha=0.5, zorder=0, linewidth=0)
        panels[-1].set(xlabel="Seconds", xlim=(0, max(seconds[-1], 1)))
        return png(figure)


def _draw_bands(axes: Axes, bands: Mapping[str, Any], seconds: Any) -> None:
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
