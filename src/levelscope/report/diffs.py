"""The report on two versions of a level."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from levelscope.formats.text import plain_name
from levelscope.lenses.puzzle.game import Puzzle
from levelscope.report.folder import Report
from levelscope.report.maps import heatmaps, over_squares, whole_map
from levelscope.report.puzzle_marks import Mark
from levelscope.report.puzzle_pictures import level_png
from levelscope.runtime.wording import place
from levelscope.workflows.diffing import Difference


def write_difference(report: Report, result: Difference, settings: Mapping[str, Any]) -> Path:
    rows = [(one.measure, one.old, one.new, one.change, one.where and place(one.where)) for one in result.changes]
    table = pd.DataFrame(rows, columns=["Measure", "Old", "New", "Change", "Most at x,z"], dtype=object)
    report.csv("measures.csv", table)
    report.json("result.json", result.to_json())
    report.facts(
        {"Cells that changed": result.changed_cells, "Measures that changed": f"{len(result.changed)} of {len(rows)}"}
    )
    report.notes(result.notes)
    report.table(table)
    maps = [one for one in result.maps if np.nan_to_num(one.field.values).any()]
    if isinstance(result.new, Puzzle):
        for one in maps:
            cells = zip(one.field.positions.astype(int).tolist(), one.field.values.tolist(), strict=True)
            marks = {(x, y): _mark(one.field.name, value) for (x, _, y), value in cells if value}
            report.picture(f"{plain_name(one.title)}.png", level_png(result.new, one.title, marks), f"{one.title}.")
    elif result.shown and maps:
        plan = whole_map(result.shown)
        for sampled in (False, True):
            chosen = [one for one in maps if one.is_sampled == sampled]
            fields = ((one.title, over_squares(one.field, one.spacing, plan.pixel)) for one in chosen)
            for one, picture in zip(chosen, heatmaps(fields, plan, fill=sampled, signed=True), strict=False):
                report.picture(
                    f"{plain_name(one.title)}.png", picture, f"{one.title}. Red is more than before, and blue less."
                )
    return report.finish("diff", f"From {result.old.name} to {result.new.name}", settings)


def _mark(name: str, value: float) -> Mark:
    return Mark("*", "limit") if name == "changed" else Mark(f"{value:+g}", "longer" if value > 0 else "shorter")
