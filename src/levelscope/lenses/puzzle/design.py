"""A designer's questions that take many searches: which mechanics are needed, the best edits, the idle tiles."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from levelscope.lenses.puzzle.game import Puzzle
from levelscope.lenses.puzzle.gradients import Edit, whole_gradient
from levelscope.lenses.puzzle.outcome import LIMIT, Limits
from levelscope.lenses.puzzle.solving import Solution, replay, solve_puzzle
from levelscope.model.puzzles import Cell
from levelscope.runtime.errors import InputError
from levelscope.runtime.pool import Jobs
from levelscope.runtime.progress import task
from levelscope.runtime.results import Brief


@dataclass(frozen=True)
class Mechanics(Brief):
    """The answer of `mechanics`: the level's solution, and its solution with each mechanic forbidden."""

    solution: Solution
    without: dict[str, Solution]
    unused: dict[str, bool | None]  # Those that no level of the game was seen to use. True where that is proved.
    report: Path | None = None

    @property
    def notes(self) -> tuple[str, ...]:
        return self.solution.notes

    @property
    def needed(self) -> dict[str, bool | None]:
        """None where a limit, or a level with no solution at all, leaves it open."""
        verdicts = {True: False, False: self.solution.is_solvable or None, None: None}
        return {name: verdicts[solution.is_solvable] for name, solution in self.without.items()}

    def text_of(self, mechanic: str) -> str:
        return self.solution.puzzle.game.mechanic_text(mechanic)

    def to_json(self) -> dict[str, Any]:
        each = {name: {"needed": self.needed[name]} | one.to_json() for name, one in self.without.items()}
        each = {name: one | {"text": self.text_of(name)} for name, one in each.items()}
        unused = [
            {"name": name, "text": self.text_of(name), "proved": bool(sure)} for name, sure in self.unused.items()
        ]
        return self.solution.to_json() | {"mechanics": each, "unused": unused}


def try_mechanics(puzzle: Puzzle, limits: Limits, threads: int) -> Mechanics:
    solution, without = solve_puzzle(puzzle, limits, threads), {}
    for name in puzzle.game.mechanics(puzzle.level):
        stricter = replace(solution.puzzle, game=solution.puzzle.game.without([name]))
        moves = solution.winning_moves
        if solution.status == "unsolvable" or (moves and stricter.game.won(puzzle.level, replay(stricter, moves)[-1])):
            without[name] = replace(solution, puzzle=stricter)  # Forbidding it cannot change the answer.
        else:
            without[name] = solve_puzzle(stricter, limits, threads)
    return Mechanics(solution, without, puzzle.game.unused_mechanics(limits))


@dataclass(frozen=True)
class Tuning(Brief):
    """The answer of `tune`. `puzzle` has all the edits."""

    original: Puzzle
    puzzle: Puzzle
    measure: str
    before: int | None
    edits: tuple[Edit, ...]
    notes: tuple[str, ...]
    report: Path | None = None

    @property
    def after(self) -> int | str | None:
        return self.edits[-1].score if self.edits else self.before

    def to_json(self) -> dict[str, Any]:
        answer = {"measure": self.measure, "before": self.before, "after": self.after}
        edits = [edit._asdict() for edit in self.edits]
        return answer | {"edits": edits, "level": self.puzzle.text(), "notes": list(self.notes)}


def tune_puzzle(
    puzzle: Puzzle, count: int, harder: bool, places: Sequence[str], measure: str, limits: Limits, jobs: Jobs
) -> Tuning:
    original, edits, notes, bases, undecided = puzzle, list[Edit](), list(puzzle.notes), [], 0
    for _ in range(count):
        gradient = whole_gradient(puzzle, places, measure, limits, jobs)
        bases.append(gradient.base)
        undecided += int((gradient.scores == LIMIT).sum())
        best = gradient.best(harder)
        if best is None or puzzle.game.flaw(gradient.edited(*best[:3]).level):
            notes.append(f"no {'further ' if edits else ''}single edit makes it {'harder' if harder else 'easier'}")
            break
        edits.append(best)
        puzzle = gradient.edited(*best[:3])
    return Tuning(original, puzzle, measure, bases[0], tuple(edits), (*notes, *_limit_notes(undecided)))


@dataclass(frozen=True)
class Trimming(Brief):
    """The answer of `trim`. Each of `tiles` can go alone. All of `together` can go at once, and `puzzle` lacks them."""

    original: Puzzle
    puzzle: Puzzle
    length: int
    tiles: tuple[Cell, ...]
    together: tuple[Cell, ...]
    notes: tuple[str, ...]
    report: Path | None = None

    def to_json(self) -> dict[str, Any]:
        answer = {"length": self.length, "tiles": self.tiles, "together": self.together}
        return answer | {"level": self.puzzle.text(), "notes": list(self.notes)}


def trim_puzzle(puzzle: Puzzle, limits: Limits, jobs: Jobs) -> Trimming:
    game, level, eraser = puzzle.game, puzzle.level, puzzle.game.brushes[0].name
    gradient = whole_gradient(puzzle, [eraser], "length", limits, jobs)
    if gradient.length is None:
        reason = "its search reached the limit" if gradient.outcome.status == "limit" else "it is unsolvable"
        raise InputError(f"{puzzle.name} has no solution length to keep: {reason}")
    tiles = tuple((x, y) for y, x in np.argwhere(gradient.scores[0] == gradient.length).tolist())
    together = []
    with task("Tiles tried together", len(tiles)) as advance:
        for cell in reversed(tiles):  # From the bottom up, so that the surface is what stays.
            without = game.paint(level, cell, eraser)
            if not game.flaw(without) and game.search(without, limits).score == gradient.length:
                level = without
                together.append(cell)
            advance(1)
    notes = (*puzzle.notes, *_limit_notes(int((gradient.scores == LIMIT).sum())))
    return Trimming(puzzle, replace(puzzle, level=level), gradient.length, tiles, tuple(together[::-1]), notes)


def _limit_notes(undecided: int) -> list[str]:
    return [f"{undecided} edits reached the search limit and were passed over"] if undecided else []
