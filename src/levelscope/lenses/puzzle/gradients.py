"""The score of a puzzle after every single edit."""

from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from levelscope.lenses.puzzle.difficulty import difficulty
from levelscope.lenses.puzzle.game import Brush, Puzzle
from levelscope.lenses.puzzle.outcome import ILLEGAL, LIMIT, PENDING, SAME, WORDS, Limits, Outcome
from levelscope.lenses.puzzle.solving import Solution, solve_puzzle
from levelscope.model.field import Field
from levelscope.runtime.arrays import Array
from levelscope.runtime.errors import InputError, unknown
from levelscope.runtime.pool import Jobs, worker_count
from levelscope.runtime.results import Brief
from levelscope.search.gradient import outward, try_edits

MEASURES = ("length", "density", "difficulty", "pushes")
_STATES_PER_BATCH = 20_000


class Edit(NamedTuple):
    """One tile placed, and the score after it: a number, or "unsolvable", "limit", "same" or "illegal"."""

    place: str
    x: int
    y: int
    score: int | str


@dataclass(frozen=True, eq=False)
class Gradient(Brief):
    """The answer of `gradient`."""

    puzzle: Puzzle
    brushes: tuple[Brush, ...]
    measure: str
    limits: Limits
    outcome: Outcome  # Of the level as it is.
    base: int | None  # Its score, if it is solved.
    scores: Array  # [brush, y, x], with the codes of `outcome.WORDS`
    report: Path | None = None

    @property
    def notes(self) -> tuple[str, ...]:
        return self.puzzle.notes

    @property
    def length(self) -> int | None:
        return self.outcome.moves if self.outcome.status == "solved" else None

    @property
    def cells(self) -> list[list[int | str]]:
        """The scores of the first tile placed, as [y][x]."""
        return self.tools[self.brushes[0].name]

    @property
    def tools(self) -> dict[str, list[list[int | str]]]:
        """The cells for each tile placed."""
        grids = zip(self.brushes, self.scores.tolist(), strict=True)
        return {brush.name: [[WORDS.get(score, score) for score in row] for row in grid] for brush, grid in grids}

    def edits(self, indices: Array) -> list[Edit]:
        """The edits at these rows of brush number, y and x."""
        scored = zip(indices.tolist(), self.scores[tuple(indices.T)].tolist(), strict=True)
        return [Edit(self.brushes[brush].name, x, y, WORDS.get(score, score)) for (brush, y, x), score in scored]

    def best(self, harder: bool = True) -> Edit | None:
        """The solvable edit that raises the score most, or lowers it most. Any will do for an unsolved level."""
        indices = _in_order(self.puzzle, self.scores >= 0)
        if not len(indices):
            return None
        gains = self.scores[tuple(indices.T)] * (1 if harder else -1)
        if self.base is not None and gains.max() <= (self.base if harder else -self.base):
            return None
        return self.edits(indices[[gains.argmax()]])[0]

    def edited(self, place: str, x: int, y: int) -> Puzzle:
        return replace(self.puzzle, level=self.puzzle.game.edited(self.puzzle.level, (x, y), place))

    def solution(self, place: str, x: int, y: int) -> Solution:
        """The shortest solution after one edit."""
        edited = self.edited(place, x, y)
        if flaw := edited.game.flaw(edited.level):
            raise InputError(str(flaw))
        return solve_puzzle(edited, Limits(megabytes=self.limits.megabytes))

    def field(self, place: str) -> Field:
        """Each cell's change in score, as seen from above: the row is z."""
        scores = self.scores[self.brushes.index(self.puzzle.game.brush(place))].ravel()
        rows, columns = np.divmod(np.arange(scores.size), self.puzzle.level.width)
        changes = np.where(scores >= 0, scores - (self.base or 0), np.nan)
        return Field(f"{self.measure} with {place}", np.stack([columns, 0 * rows, rows], axis=1), changes)

    def to_json(self) -> dict[str, Any]:
        tools, first = self.tools, self.brushes[0].name
        answer = {"status": self.outcome.status, "length": self.length, "measure": self.measure, "base": self.base}
        return answer | {"place": first, "cells": tools[first], "tools": tools, "notes": list(self.puzzle.notes)}


def begin_gradient(puzzle: Puzzle, places: Sequence[str], measure: str, limits: Limits, locked: Array) -> Gradient:
    """Solve the level as it is. The scores that need searches of their own are left for `fill_gradient`."""
    game = puzzle.game
    editable = [brush for brush in game.brushes if brush.editable]
    placeable = [brush for brush in game.brushes if brush.editable or brush.relocates]
    for name in places:
        if name.casefold() not in [word.casefold() for brush in placeable for word in (brush.name, brush.glyph)]:
            raise unknown("tile to place", name, [brush.name for brush in placeable])
    if measure not in MEASURES:
        raise unknown("measure", measure, MEASURES)
    brushes = tuple(dict.fromkeys(map(game.brush, places))) or tuple(editable)
    if not brushes:
        raise InputError(f"{game.name} has no edits")
    if measure == "density" and not game.heads(puzzle.level):
        raise InputError(f"{game.name} does not say where its pieces are, so it has no density")
    if measure == "pushes" and game.lurd(puzzle.level, ()) is None:
        raise InputError(f"{game.name} does not count pushes")
    outcome, scores = game.plan_edits(puzzle.level, brushes, limits)
    _refuse_locked(puzzle, brushes, scores, locked)
    base = outcome.moves if outcome.status == "solved" else None
    if measure != "length":
        base = None if base is None else _measured(puzzle, measure, limits)
        scores[scores >= 0] = PENDING
    puzzle = replace(puzzle, notes=(*puzzle.notes, *outcome.notes))
    return Gradient(puzzle, brushes, measure, limits, outcome, base, scores)


def _refuse_locked(puzzle: Puzzle, brushes: Sequence[Brush], scores: Array, locked: Array) -> None:
    """An edit that brings a piece from a locked cell changes that cell too."""
    scores[(scores != SAME) & locked] = ILLEGAL
    for brush, known in zip(brushes, scores, strict=True):
        for y, x in np.argwhere(known == PENDING).tolist() if brush.relocates and locked.any() else ():
            if (puzzle.game.edited(puzzle.level, (x, y), brush.name).codes() != puzzle.level.codes())[locked].any():
                known[y, x] = ILLEGAL


def fill_gradient(gradient: Gradient, jobs: Jobs = None) -> Generator[Array, None, None]:
    """Fill in the scores, outward from the player's row. Yields the newly ready ones, as rows of brush number, y, x."""
    every = _in_order(gradient.puzzle, np.ones(gradient.scores.shape, bool))
    pending = np.flatnonzero(gradient.scores[tuple(every.T)] == PENDING)
    even_share = -(-len(pending) // (2 * worker_count(jobs)))
    size = max(1, min(even_share, _STATES_PER_BATCH // max(gradient.outcome.states, 1)))
    subject = (gradient.puzzle, gradient.brushes, gradient.measure, gradient.limits)
    tried, ready = 0, 0
    with closing(try_edits(_score, subject, every[pending], batch_size=size, jobs=jobs)) as batches:
        for batch, scores in batches:
            gradient.scores[tuple(batch.T)] = scores
            tried += len(batch)
            first, ready = ready, pending[tried] if tried < len(pending) else len(every)
            yield every[first:ready]
    if not tried:
        yield every


def whole_gradient(
    puzzle: Puzzle, places: Sequence[str], measure: str, limits: Limits, jobs: Jobs, locked: Array
) -> Gradient:
    gradient = begin_gradient(puzzle, places, measure, limits, locked)
    for _ in fill_gradient(gradient, jobs):
        pass
    return gradient


def _in_order(puzzle: Puzzle, chosen: Array) -> Array:
    heads = puzzle.game.heads(puzzle.level).values()
    indices = np.argwhere(chosen)
    return indices[outward(indices[:, 1], min((y for _, y in heads), default=puzzle.level.height // 2))]


def _score(subject: tuple[Puzzle, tuple[Brush, ...], str, Limits], batch: Array) -> Array:
    puzzle, brushes, measure, limits = subject
    scores = puzzle.game.edit_lengths(puzzle.level, brushes, batch, limits)
    for index in np.flatnonzero(scores >= 0) if measure != "length" else ():
        brush, y, x = batch[index].tolist()
        edited = replace(puzzle, level=puzzle.game.edited(puzzle.level, (x, y), brushes[brush].name))
        score = _measured(edited, measure, limits)
        scores[index] = LIMIT if score is None else score
    return scores


def _measured(puzzle: Puzzle, measure: str, limits: Limits) -> int | None:
    solution = solve_puzzle(puzzle, limits)
    return difficulty(solution, limits) if measure == "difficulty" else getattr(solution, measure)
