"""The report on a thing that was tried everywhere."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from levelscope.model.field import Field
from levelscope.report.folder import Report
from levelscope.report.maps import heatmaps, over_squares, whole_map
from levelscope.runtime.wording import place
from levelscope.workflows.placing import Placing


def write_placing(report: Report, result: Placing, settings: Mapping[str, Any]) -> Path:
    sites = dict(zip("xyz", result.sites.T, strict=True))
    report.csv("sites.csv", pd.DataFrame(sites | {"effect": result.effects, "noise": result.noise}))
    report.json("result.json", result.to_json())
    report.facts(
        {
            f"{result.measure} as it is": result.baseline.mean(),
            "Its spread over seeds": result.baseline.std(ddof=1),
            "Sites": len(result.sites),
            "Best places beyond noise": sum(best.is_clear for best in result.best),
        }
    )
    report.notes(result.notes)
    report.heading("The best places")
    report.text(
        "The best of many noisy scores is too good by chance, so these were tried again with fresh seeds. The margin"
        " is a 95% interval, widened for the number of finalists."
    )
    rows = [
        (rank, place(best.at), best.effect, best.margin, best.first_effect, best.is_clear)
        for rank, best in enumerate(result.best, 1)
    ]
    report.table(pd.DataFrame(rows, columns=["Rank", "At", "Effect", "Margin", "On the map", "Beyond noise"]))
    plan, labels = whole_map(result.level), [(str(rank), best.at) for rank, best in enumerate(result.best, 1)]
    maps = [
        ("effect", f"Change in {result.measure}", result.field(), True, "Red raises it and blue lowers it."),
        ("noise", "Noise", Field("noise", result.sites, result.noise), False, "The standard error of each effect."),
    ]
    for name, title, field, signed, caption in maps:
        fields = [(title, over_squares(replace(field, positions=result.middles), result.spacing, plan.pixel))]
        report.picture(f"{name}.png", next(heatmaps(fields, plan, fill=False, signed=signed, labels=labels)), caption)
    return report.finish("place", f"Where {result.what} would help {result.level.name}", settings)
