"""The reports that show a change: a thing tried everywhere, two versions of a level, and a bred level."""

import io
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from levelscope.formats.dungeon_level import dungeon_level
from levelscope.formats.scene import Scene
from levelscope.formats.text import plain_name
from levelscope.lenses.isovist.fitting import focus_area
from levelscope.lenses.puzzle.game import Puzzle
from levelscope.model.chunks import CHUNK
from levelscope.model.dungeon import Dungeon
from levelscope.model.field import Field
from levelscope.model.level import Area, Level
from levelscope.report.figures import ACCENT, INK, new_figure, png, styled
from levelscope.report.folder import Report
from levelscope.report.maps import draw_map, heatmaps, map_figure
from levelscope.report.puzzle_marks import Mark
from levelscope.report.puzzle_pictures import level_png
from levelscope.runtime.wording import place
from levelscope.space.overhead import Overhead, main_area, overhead
from levelscope.workflows.breeding import Bred, as_subject
from levelscope.workflows.diffing import Difference
from levelscope.workflows.placing import Placing


def _plan(level: Level) -> Overhead:
    corners = np.array([corner for corner, _ in level.placed_chunks(focus_area(level))])
    whole = main_area(np.concatenate([corners, corners + CHUNK - 1]))
    return overhead(level, focus_area(level) or (Area.around(np.array(level.frame)) if level.frame else whole))


def _squares(field: Field, side: float, pixel: float) -> Field:
    """Each value over the whole square that it stands for."""
    count = max(int(np.ceil(side / pixel)), 1)
    if count == 1:
        return field
    steps = (np.arange(count) + 0.5) * side / count - side / 2
    offsets = np.stack(np.meshgrid(steps, [0], steps), axis=-1).reshape(-1, 3)
    return Field(field.name, (field.positions[:, None] + offsets).reshape(-1, 3), np.repeat(field.values, len(offsets)))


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
    plan, labels = _plan(result.level), [(str(rank), best.at) for rank, best in enumerate(result.best, 1)]
    maps = [
        ("effect", f"Change in {result.measure}", result.field(), True, "Red raises it and blue lowers it."),
        ("noise", "Noise", Field("noise", result.sites, result.noise), False, "The standard error of each effect."),
    ]
    for name, title, field, signed, caption in maps:
        fields = [(title, _squares(replace(field, positions=result.middles), result.spacing, plan.pixel))]
        report.picture(f"{name}.png", next(heatmaps(fields, plan, fill=False, signed=signed, labels=labels)), caption)
    return report.finish("place", f"Where {result.what} would help {result.level.name}", settings)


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
        plan = _plan(result.shown)
        for sampled in (False, True):
            chosen = [one for one in maps if one.is_sampled == sampled]
            fields = ((one.title, _squares(one.field, one.spacing, plan.pixel)) for one in chosen)
            for one, picture in zip(chosen, heatmaps(fields, plan, fill=sampled, signed=True), strict=False):
                report.picture(
                    f"{plain_name(one.title)}.png", picture, f"{one.title}. Red is more than before, and blue less."
                )
    return report.finish("diff", f"From {result.old.name} to {result.new.name}", settings)


def _mark(name: str, value: float) -> Mark:
    return Mark("*", "limit") if name == "changed" else Mark(f"{value:+g}", "longer" if value > 0 else "shorter")


def write_bred(report: Report, result: Bred, settings: Mapping[str, Any]) -> Bred:
    saved = _saved(result.made)
    name = saved and report.free_name(f"best{saved[0]}", saved[1])
    if name and saved:
        report.file(name, saved[1])
    result = replace(result, level=report.folder / name if name else None)
    report.json("result.json", result.to_json())
    report.facts(
        {
            f"Best {result.goal}": result.score,
            "With fresh seeds": result.fresh_score,
            "First generation": result.history[0],
        }
    )
    report.table(pd.DataFrame([result.genome], dtype=object))
    with styled():
        figure = new_figure(8, 2.6)
        axes = figure.subplots()
        axes.step(range(1, len(result.history) + 1), np.array(result.history, float), where="post", color=ACCENT)
        axes.set(xlabel="Generation", ylabel=f"Best {result.goal}")
        report.picture("progress.png", png(figure), "The best score so far.")
    if saved or isinstance(result.made, Level):
        report.picture("level.png", _picture(as_subject(result.made)), "The best level.")
    return replace(result, report=report.finish("breed", f"A level bred for {result.goal}", settings))


def _saved(made: Any) -> tuple[str, bytes] | None:
    """The ending and content of a file for what a generator gave. A bare Level is made again from its genome."""
    if isinstance(made, np.ndarray):
        np.save(buffer := io.BytesIO(), made)
        return ".npy", buffer.getvalue()
    if isinstance(made, Dungeon):
        return ".txt", made.text.encode()
    if isinstance(made, Scene | Puzzle):
        return ".scene" if isinstance(made, Scene) else made.game.suffix, made.text().encode()
    return None


def _picture(subject: Level | Dungeon | Puzzle) -> bytes:
    if isinstance(subject, Puzzle):
        return level_png(subject, subject.name, {})
    level = dungeon_level(subject) if isinstance(subject, Dungeon) else subject
    with styled():
        figure, (axes,) = map_figure(plan := _plan(level), 1, 6)
        draw_map(axes, plan)
        for words, at in (("start", level.start), ("end", level.end)):
            if at:
                axes.annotate(words, at[::2], color=INK, ha="center")
        return png(figure)
