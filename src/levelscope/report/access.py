"""The report on what cannot be reached."""

from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.colors import to_rgba
from matplotlib.patches import Patch

from levelscope.lenses.explore.access import PIT, REACHABLE, ROOF, UNREACHABLE, Access
from levelscope.lenses.explore.result import body_json
from levelscope.report.figures import png, styled
from levelscope.report.folder import Report
from levelscope.report.maps import draw_raster
from levelscope.report.plans import HALO, add_legend, draw_plan, plan_figure, plan_of, stride_of, top_nodes
from levelscope.runtime.wording import place
from levelscope.space.overhead import Overhead

_LABELS_DRAWN = 12
_AREAS = {ROOF: ("Roof", "#7d8597"), UNREACHABLE: ("Unreachable floor", "#e03131"), PIT: ("Pit", "#f08c00")}
_SECTIONS = {
    "doors": ("Doors that cannot be reached", "s", "#1b6fc2"),
    "floors": ("Floors that cannot be reached", "", ""),
    "objects": ("Objects that cannot be reached", "X", "#7b2cbf"),
    "pits": ("Pits that cannot be left", "v", "#b35c00"),
}


def write_access(report: Report, result: Access) -> Path:
    level, places = result.ground.level, result.places()
    report.json("result.json", result.to_json())
    rows = [(kind[:-1], found.name, *found.at, found.area) for kind, some in places.items() for found in some]
    report.csv("access.csv", pd.DataFrame(rows, columns=["kind", "name", *"xyz", "area"]))
    report.facts(
        {
            "Doors out of reach": f"{len(result.doors):,} of {result.door_count:,}",
            "Floors out of reach": len(result.floors),
            "Objects out of reach": f"{len(result.objects):,} of {len(level.objects):,}",
            "Pits": len(result.pits),
            "Reachable area": result.reachable_area,
        }
    )
    report.text(
        f"This is what a player can get to on foot from {place(result.start)}. A door counts as reached from its"
        " threshold, and an object from within arm's length. A pit is ground that a player can fall into and not leave."
    )
    report.notes([*(["The end cannot be reached."] if result.end_is_reachable is False else []), *result.notes])
    report.picture(
        "access.png", _map_picture(result), "North is up, and S is the start. Labels are rows of the tables."
    )
    for kind, (title, _, _) in _SECTIONS.items():
        report.heading(title)
        if places[kind]:
            table = [(f"{kind[0].upper()}{n}", p.name, place(p.at), p.area) for n, p in enumerate(places[kind], 1)]
            report.table(pd.DataFrame(table, columns=["Label", "What", "At", "Area"]).dropna(axis=1))
        else:
            report.text("None.")
    if result.roofs:
        report.text(
            f"The open tops of objects are not counted as floors. access.csv lists those {len(result.roofs):,}."
        )
    settings = {"start": list(result.start), "body": body_json(level.body), "cell_size": result.ground.frame.cell}
    return report.finish("access", f"What can be reached in {level.name}", level.read_with | settings)


def _map_picture(result: Access) -> bytes:
    ground, stride = result.ground, stride_of(result.ground)
    plan = plan_of(ground, result.states == REACHABLE)
    with styled():
        figure = plan_figure(plan)
        axes, keys = figure.subplots(), list[object]()
        draw_plan(axes, ground, plan, result.start, ground.level.end, tags=False)
        limits = axes.get_xlim(), axes.get_ylim()
        for state, (name, colour) in _AREAS.items():
            if (held := top_nodes(ground, ground.nodes_in(result.states == state), stride) >= 0).any():
                layer = Overhead(ground.frame[:2], stride * ground.frame.cell, held, held)
                draw_raster(axes, layer, held[..., None] * np.array(to_rgba(colour, 0.6)))
                keys.append(Patch(color=colour, alpha=0.6, label=name))
        for kind, (_, marker, colour) in _SECTIONS.items():
            found = result.places()[kind]
            if found and marker:
                x, _, z = np.transpose([one.at for one in found])
                label = f"Unreachable {kind[:-1]}" if kind != "pits" else "Way into a pit"
                axes.scatter(x, z, 45, colour, marker=marker, edgecolors="white", linewidths=0.6, label=label, zorder=4)
            for number, one in enumerate(found[:_LABELS_DRAWN], 1):
                text = f"{kind[0].upper()}{number}"
                axes.annotate(
                    text, one.at[::2], (4, 4), textcoords="offset points", size=8, path_effects=HALO, zorder=5
                )
        axes.set(xlim=limits[0], ylim=limits[1])
        add_legend(axes, keys)
        return png(figure)
