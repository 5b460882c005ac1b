"""The report on a bred level, with the level's own file."""

import io
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from levelscope.formats.dungeon_level import dungeon_level
from levelscope.formats.scene import Scene
from levelscope.lenses.puzzle.game import Puzzle
from levelscope.model.dungeon import Dungeon
from levelscope.model.level import Level
from levelscope.report.figures import ACCENT, INK, new_figure, png, styled
from levelscope.report.folder import Report
from levelscope.report.maps import draw_map, map_figure, whole_map
from levelscope.report.puzzle_pictures import level_png
from levelscope.workflows.breeding import Bred, as_subject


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
        figure, (axes,) = map_figure(plan := whole_map(level), 1, 6)
        draw_map(axes, plan)
        for words, at in (("start", level.start), ("end", level.end)):
            if at:
                axes.annotate(words, at[::2], color=INK, ha="center")
        return png(figure)
