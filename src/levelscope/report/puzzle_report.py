"""What the reports of the puzzle commands share."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from levelscope.lenses.puzzle.game import Puzzle
from levelscope.lenses.puzzle.outcome import Limits
from levelscope.lenses.puzzle.solving import Solution
from levelscope.lenses.puzzle.ways import Way
from levelscope.report.folder import Report
from levelscope.runtime.files import PathLike
from levelscope.runtime.wording import counted


class PuzzleReport(Report):
    """The output folder of a puzzle command. Its pictures' library is loaded only when one is drawn."""

    def __init__(self, folder: PathLike, puzzle: Puzzle, settings: dict[str, Any]) -> None:
        super().__init__(folder, [puzzle.path] if puzzle.path else [])
        self._puzzle, self._settings = puzzle, {"game": puzzle.game.name} | settings

    def close(self, command: str, title: str, answer: dict[str, Any]) -> Path:
        self.notes(answer["notes"])
        self.json(f"{command}.json", {"puzzle": self._puzzle.text()} | answer)
        return self.finish(command, f"{title} {self._puzzle.name}", self._settings)


def show_solution(report: Report, solution: Solution, name: str) -> None:
    from levelscope.report.puzzle_pictures import level_png, solution_gif

    if solution.winning_moves is not None:
        report.picture(f"{name}.gif", solution_gif(solution), solution.written())
    else:
        report.picture("level.png", level_png(solution.puzzle, solution.status, {}), solution.summary())


def show_ways(report: Report, solution: Solution) -> None:
    """Those after the first, which is the solution itself."""
    from levelscope.report.puzzle_pictures import solution_gif

    if solution.ways:
        report.text(ways_summary(solution))
    for number, way in enumerate(solution.ways[1:], 2):
        caption = f"Way {number}: {way_words(solution, way)}"
        report.picture(f"way-{number}.gif", solution_gif(replace(solution, moves=way.moves)), caption)


def way_words(solution: Solution, way: Way) -> str:
    without = f" without {way.without}" if way.without else ""
    return f"{counted(len(way.moves), 'move')}{without}: {solution.written(way.moves)}"


def ways_summary(solution: Solution) -> str:
    count, check = solution.shortest_ways, solution.check
    words = {
        None: "The shortest solutions are too many to compare them all.",
        1: "Every shortest solution does the same to the board.",
    }.get(count, f"The shortest solutions go {count} different ways, in what they do to the board.")
    if check and check.wins:
        words += (
            f" Yours does the same as way {solution.own_way}." if solution.own_way else " Yours is none of these ways."
        )
    return words


def puzzle_report(out: PathLike | None, puzzle: Puzzle, limits: Limits, **settings: Any) -> PuzzleReport | None:
    settings |= {"max_states": limits.states, "max_memory": limits.megabytes, "time_limit": limits.seconds}
    return None if out is None else PuzzleReport(out, puzzle, settings)
