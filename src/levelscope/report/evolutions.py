"""The report on an evolution, with its levels."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import pandas as pd

from levelscope.lenses.dungeon.breeder import Evolution
from levelscope.report.dungeon_maps import gallery
from levelscope.report.figures import ACCENT, QUIET, new_figure, png, styled
from levelscope.report.folder import Report
from levelscope.report.playtests import add_headline, add_plays


def write_evolution(report: Report, result: Evolution, settings: Mapping[str, Any]) -> Evolution:
    """Gives the result with the paths of its levels and its report."""
    names = [
        report.free_name(f"level-{rank}.txt", level.playtest.dungeon.text.encode())
        for rank, level in enumerate(result.levels, 1)
    ]
    levels = [replace(level, path=report.folder / name) for level, name in zip(result.levels, names, strict=True)]
    result = replace(result, levels=levels)
    for level, name in zip(levels, names, strict=True):
        report.file(name, level.playtest.dungeon.text)
    report.json("result.json", result.to_json())
    report.csv("history.csv", pd.DataFrame(result.history))
    add_headline(report, result.best)
    report.notes(result.notes)
    report.heading("The levels")
    titles = [f"{name}: fitness {level.playtest.fitness}" for level, name in zip(levels, names, strict=True)]
    pictures = gallery([level.playtest.dungeon for level in levels], titles)
    report.picture("levels.png", pictures, "The best levels whose floor plans differ.")
    rows = [
        (
            name,
            test.fitness,
            level.fresh_fitness,
            f"{test.expected_share:.0%}",
            f"{test.chance:.0%}",
            test.wins,
            test.seconds,
        )
        for level, name, test in zip(levels, names, (level.playtest for level in levels), strict=True)
    ]
    header = ["Level", "Fitness", "On other seeds", "Expected share", "Chance", "Wins", "Mean seconds"]
    report.table(pd.DataFrame(rows, columns=header))
    report.text(
        "The search picks levels that suit its own seed's plays, so fitness on other seeds is the fairer figure."
    )
    report.picture("progress.png", _progress_picture(result), "The search. All below this is of the best level.")
    add_plays(report, result.best)
    return replace(result, report=report.finish("evolve", "Dungeons evolved for an experience", settings))


def _progress_picture(result: Evolution) -> bytes:
    history = pd.DataFrame(result.history)
    with styled():
        figure = new_figure(10, 2.8)
        titles = {"fitness": f"Fitness, of {result.best.max_fitness}", "gain": "Expected share less chance"}
        for axes, (measure, title) in zip(figure.subplots(1, 2), titles.items(), strict=True):
            axes.plot(history["generation"], history[f"best_{measure}"], ".-", color=ACCENT, label="best level")
            axes.plot(history["generation"], history[f"mean_{measure}"], ".-", color=QUIET, label="mean")
            axes.set(title=title, xlabel="generation")
            axes.locator_params(axis="x", integer=True)
            axes.legend(frameon=False)
        return png(figure)
