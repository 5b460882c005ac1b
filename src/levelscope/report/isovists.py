"""The report on a level's isovists."""

from pathlib import Path

import numpy as np
import pandas as pd

from levelscope.lenses.isovist.measure import View
from levelscope.lenses.isovist.metrics import METRICS
from levelscope.lenses.isovist.result import Isovists
from levelscope.report.folder import Report
from levelscope.report.maps import heatmaps
from levelscope.report.view import view_picture
from levelscope.runtime.progress import task
from levelscope.runtime.wording import place
from levelscope.space.overhead import main_area, overhead

MAX_VIEWS_DRAWN = 8
_MARGIN = 8


def write_isovists(report: Report, result: Isovists, views: list[View], caves: bool) -> Path:
    """`views` are drawn one by one. Given points that are all drawn so get no heatmaps."""
    table, mean = result.table, result.mean
    report.csv("viewpoints.csv", table)
    report.json("result.json", result.to_json())
    report.facts(
        {
            "Viewpoints": result.viewpoints,
            "Places in view": mean["area"],
            "Kinds of block in view": mean["diversity"],
            "Mean line of sight": mean["mean_radial"],
        }
    )
    report.text(
        "An isovist is all that can be seen from one spot. A viewpoint is the eye of a player who stands there and"
        " looks in every direction. The figures are means over all viewpoints."
    )
    report.notes(result.level.notes())
    report.heading("The 13 metrics")
    report.table(
        pd.DataFrame(
            [
                (about.title, mean[key], table[key].min(), table[key].max(), about.meaning)
                for key, about in METRICS.items()
            ],
            columns=["Metric", "Mean", "Least", "Most", "What it tells you"],
        )
    )
    if result.asked is None or len(views) < result.viewpoints:
        _add_heatmaps(report, result, caves)
    for number, view in enumerate(views, 1):
        report.heading(f"The view from {place(view.eye)}")
        if result.asked is None:
            report.text("This is the viewpoint with the most places in view.")
        caption = "Solid blocks in view, coloured by kind and shaded by distance; and the same view on the map."
        report.picture(f"view-{number}.png", view_picture(result.level, view), caption)
        report.table(pd.DataFrame([{METRICS[key].title: value for key, value in view.metrics.items()}]))
    return report.finish("isovist", f"What players see in {result.level.name}", result.settings)


def _add_heatmaps(report: Report, result: Isovists, caves: bool) -> None:
    level, in_cave, sampled = result.level, result.table["in_cave"].to_numpy(), result.asked is None
    caves = caves or not sampled or bool(in_cave.all())
    cells = level.to_cells(result.positions)
    area = main_area(cells)
    report.heading("Heatmaps")
    report.text(
        "North is up. Each column shows the mean of its viewpoints, on all floors."
        + (" A column with none takes the nearest value." if sampled else "")
        + ("" if caves or not in_cave.any() else f" The {in_cave.sum():,} viewpoints in caves are left out.")
    )
    if strays := np.count_nonzero(~area.holds(cells)):
        report.notes([f"{strays:,} viewpoints lie far from the rest. They are in the table, but not on the maps."])
    fields = ((about.title, result.field(key, caves=caves)) for key, about in METRICS.items())
    pictures = heatmaps(fields, overhead(level, area if sampled else area.grown(_MARGIN)), fill=sampled)
    with task("Drawing heatmaps", len(METRICS)) as advance:
        for (key, about), picture in zip(METRICS.items(), pictures, strict=True):
            report.picture(f"{key}.png", picture, f"{about.title}. {about.meaning}")
            advance(1)
