"""The output folders of the puzzle commands."""

import re
from pathlib import Path
from typing import Any

import pandas as pd

from levelscope.lenses.puzzle.design import Mechanics, Trimming, Tuning
from levelscope.lenses.puzzle.game import Puzzle
from levelscope.lenses.puzzle.gradients import Edit, Gradient
from levelscope.lenses.puzzle.solving import Solution
from levelscope.report.folder import Report
from levelscope.report.puzzle_marks import Mark
from levelscope.report.puzzle_pictures import gradient_pngs, level_png, solution_gif
from levelscope.runtime.files import PathLike


class PuzzleReport:
    """Make one before the work starts. Each method writes one command's folder, and returns the page's path."""

    def __init__(self, folder: PathLike, puzzle: Puzzle, settings: dict[str, Any]) -> None:
        self._report = Report(folder, [puzzle.path] if puzzle.path else [])
        self._puzzle, self._settings = puzzle, {"game": puzzle.game.name} | settings

    def solution(self, result: Solution) -> Path:
        facts = {"status": result.status, "length": result.length, "density": result.density}
        facts |= {"shortest solutions": result.count, "states searched": result.states}
        self._report.facts({name: value for name, value in facts.items() if value is not None})
        self._show(result, "solution")
        return self._finish("solve", "Solution of", result.to_json())

    def gradient(self, result: Gradient) -> Path:
        self._report.facts({"status": result.outcome.status, result.measure: result.base})
        for brush, picture in zip(result.brushes, gradient_pngs(result), strict=True):
            caption = f"The change in {result.measure} with {brush.name} placed in each cell."
            self._report.picture(f"gradient-{_file_name(brush.name)}.png", picture, caption)
        grids = result.tools.items()
        cells = [
            (name, x, y, score) for name, grid in grids for y, row in enumerate(grid) for x, score in enumerate(row)
        ]
        self._report.csv("gradient.csv", pd.DataFrame(cells, columns=["place", "x", "y", result.measure]))
        return self._finish("gradient", "Design gradients of", result.to_json())

    def mechanics(self, result: Mechanics) -> Path:
        rows = [(name, result.needed[name], one.status, one.length) for name, one in result.without.items()]
        self._report.table(pd.DataFrame(rows, columns=["mechanic", "needed", "without it", "length"], dtype=object))
        self._show(result.solution, "solution")
        for name, solution in result.without.items():
            if solution.status == "solved":
                self._report.heading(f"Without {name}")
                self._show(solution, f"without-{name}")
        return self._finish("mechanics", "Mechanics of", result.to_json())

    def tuning(self, result: Tuning) -> Path:
        self._report.facts({f"{result.measure} before": result.before, f"{result.measure} after": result.after})
        self._report.table(pd.DataFrame(result.edits, columns=list(Edit._fields)))
        marks = {(edit.x, edit.y): Mark(str(number), "plain") for number, edit in enumerate(result.edits, 1)}
        self._report.picture("edits.png", level_png(result.original, "Before", marks), "The edits, in order.")
        self._show_level(result.puzzle, "tuned")
        return self._finish("tune", "Edits to", result.to_json())

    def trimming(self, result: Trimming) -> Path:
        facts = {"length": result.length, "can each go": len(result.tiles), "can go together": len(result.together)}
        self._report.facts(facts)
        alone, together = Mark("1", "plain"), Mark("all", "longer")
        marks = dict.fromkeys(result.tiles, alone) | dict.fromkeys(result.together, together)
        picture = level_png(result.original, "Before", marks, [(together, "can go together"), (alone, "can go alone")])
        self._report.picture("tiles.png", picture, "The tiles that the solution's length does not depend on.")
        self._show_level(result.puzzle, "trimmed")
        return self._finish("trim", "Idle tiles of", result.to_json())

    def _show(self, solution: Solution, name: str) -> None:
        if solution.status == "solved":
            self._report.picture(f"{name}.gif", solution_gif(solution), solution.notation)
        else:
            self._report.picture("level.png", level_png(solution.puzzle, solution.status, {}), solution.summary())

    def _show_level(self, puzzle: Puzzle, name: str) -> None:
        self._report.picture(f"{name}.png", level_png(puzzle, "After", {}), f"The {name} level.")
        content = puzzle.text().encode()
        self._report.file(self._report.free_name(f"{name}.{_file_name(puzzle.game.suffix)}", content), content)

    def _finish(self, command: str, title: str, answer: dict[str, Any]) -> Path:
        self._report.notes(answer["notes"])
        self._report.json(f"{command}.json", {"puzzle": self._puzzle.text()} | answer)
        return self._report.finish(command, f"{title} {self._puzzle.name}", self._settings)


def _file_name(name: str) -> str:
    return re.sub(r"\W+", "-", name).strip("-")
