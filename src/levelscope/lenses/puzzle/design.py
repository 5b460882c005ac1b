"""A designer's questions that take many searches: which mechanics are needed, the best edits, the idle tiles."""

from collections.abc import Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from levelscope.lenses.puzzle.clock import clock
from levelscope.lenses.puzzle.game import Puzzle
from levelscope.lenses.puzzle.gradients import Edit, Gradient, begin_gradient, fill_gradient, whole_gradient
from levelscope.lenses.puzzle.outcome import ILLEGAL, LIMIT, PENDING, Limits
from levelscope.lenses.puzzle.playing import Move
from levelscope.lenses.puzzle.sharing import answers_within
from levelscope.lenses.puzzle.solving import Solution, replay, solve_puzzle, way_of
from levelscope.model.puzzles import Cell, Grid
from levelscope.runtime.arrays import Array
from levelscope.runtime.errors import InputError
from levelscope.runtime.notes import about
from levelscope.runtime.pool import Jobs
from levelscope.runtime.progress import task
from levelscope.runtime.results import Brief
from levelscope.runtime.wording import listed

_BYPASS_EFFORT = 10  # Times the states of the level itself.
_UNUSED_SHARE = 0.1  # Of a time limit, for the mechanics that no level uses.
_ALONE_SHARE = 0.75  # Of the time for a whole trimming, for trying each tile alone.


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

    def label(self, mechanic: str) -> str:
        """Its name, and where it is written."""
        lines = self.solution.puzzle.game.mechanic_lines(mechanic)
        return f"{mechanic} (line{'s' * (len(lines) > 1)} {listed(list(map(str, lines)), 4)})" if lines else mechanic

    def _source_of(self, mechanic: str) -> dict[str, Any]:
        return {"text": self.text_of(mechanic), "lines": self.solution.puzzle.game.mechanic_lines(mechanic)}

    def to_json(self) -> dict[str, Any]:
        each = {name: {"needed": self.needed[name]} | one.to_json() for name, one in self.without.items()}
        each = {name: one | self._source_of(name) for name, one in each.items()}
        unused = [{"name": name, "proved": bool(sure)} | self._source_of(name) for name, sure in self.unused.items()]
        return self.solution.to_json() | {"mechanics": each, "unused": unused}


def try_mechanics(solution: Solution, limits: Limits, threads: int, only_proofs: bool = False) -> Mechanics:
    """The time limit is for all the searches together. `only_proofs` is as for `Game.unused_mechanics`."""

    def solved_without(share: Limits, mechanic: str) -> Solution:
        return solve_without(solution, mechanic, share, threads)

    game, limits = solution.puzzle.game, limits.started()
    names = game.mechanics(solution.puzzle.level)
    unused = game.unused_mechanics(limits.share(_UNUSED_SHARE), only_proofs)
    without = dict(zip(names, answers_within(limits, solved_without, names, 1, "Mechanics tried"), strict=True))
    if solution.winning_moves is not None:  # The solution shows each one at work that it cannot do without.
        used = {name for name, one in without.items() if one.winning_moves != solution.winning_moves}
        unused = {name: is_proved for name, is_proved in unused.items() if name not in used}
    return Mechanics(solution, without, unused)


def brief_limits(solution: Solution, limits: Limits, least_states: int) -> Limits:
    """For a first look at a level's mechanics. A search that is far larger than the level's own seldom ends."""
    return replace(limits, states=min(limits.states, max(_BYPASS_EFFORT * solution.states, least_states)))


def solve_without(solution: Solution, mechanic: str, limits: Limits, threads: int = 1) -> Solution:
    stricter = replace(solution.puzzle, game=solution.puzzle.game.without([mechanic]))
    if solution.status == "unsolvable" or _wins(stricter, solution.winning_moves):
        return replace(solution, puzzle=stricter, ways=(), shortest_ways=None, check=None)  # The answer cannot change.
    return solve_puzzle(stricter, limits, threads)


def _wins(puzzle: Puzzle, moves: Sequence[Move] | None) -> bool:
    return moves is not None and puzzle.game.won(puzzle.level, replay(puzzle, moves)[-1])


def is_needed(puzzle: Puzzle, mechanic: str, limits: Limits) -> bool | None:
    """For a level that can be solved. None where the search reached a limit."""
    status = puzzle.game.without([mechanic]).search(puzzle.level, limits).status
    return None if status == "limit" else status == "unsolvable"


def roles_of_mechanics(solution: Solution, limits: Limits) -> dict[str, str]:
    """For each mechanic that the first solution uses: "needs", "bypass", "uses" or "unknown".

    With "bypass" a longer solution does without it, and with "uses" one that is as short.
    """
    puzzle, roles = solution.puzzle, {}
    for name in puzzle.game.mechanics(puzzle.level) if solution.moves is not None else ():
        stricter = replace(puzzle, game=puzzle.game.without([name]))
        if not _wins(stricter, solution.moves):
            outcome = stricter.game.search(puzzle.level, limits)
            solved = "uses" if outcome.moves == solution.length else "bypass"
            roles[name] = {"solved": solved, "unsolvable": "needs", "limit": "unknown"}[outcome.status]
    return roles


def with_other_ways(
    solution: Solution, without: Iterable[tuple[str, Solution]], most: int, own_moves: Sequence[Move] | None
) -> Solution:
    """Fill up `ways` with the solutions that do without a mechanic, and find the designer's own among them all."""
    ways, others = {way.changes: way for way in solution.ways}, iter(without)
    while 0 < len(ways) < most and (other := next(others, None)):
        if other[1].moves is not None:
            way = way_of(solution.puzzle, other[1].moves, other[0])
            ways.setdefault(way.changes, way)
    check, own_way = solution.check, None
    if ways and check and check.wins and own_moves is not None:
        own = way_of(solution.puzzle, own_moves[: check.length])
        if check.shorter_by == 0 and own.changes not in ways:  # It is one of the shortest, so it is always shown.
            ways[own.changes] = own
        own_way = list(ways).index(own.changes) + 1 if own.changes in ways else None
    return replace(solution, ways=tuple(ways.values()), own_way=own_way)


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
    puzzle: Puzzle,
    count: int,
    harder: bool,
    places: Sequence[str],
    measure: str,
    limits: Limits,
    jobs: Jobs,
    locked: Array,
    needs: Sequence[str],
) -> Tuning:
    original, edits, notes, bases, undecided = puzzle, list[Edit](), list(puzzle.notes), [], 0
    for _ in range(count):
        gradient = whole_gradient(puzzle, places, measure, limits, jobs, locked)
        bases.append(gradient.base)
        undecided += int((gradient.scores == LIMIT).sum())
        best = _best_that_needs(gradient, harder, needs)
        if best is None or puzzle.game.flaw(gradient.edited(*best[:3]).level):
            notes.append(
                about(
                    "target", f"no {'further ' if edits else ''}single edit makes it {'harder' if harder else 'easier'}"
                )
            )
            break
        edits.append(best)
        puzzle = gradient.edited(*best[:3])
    notes += [
        about("target", f"it is not proved to need {name}") for name in needs if not is_needed(puzzle, name, limits)
    ]
    return Tuning(original, puzzle, measure, bases[0], tuple(edits), (*notes, *_limit_notes(undecided)))


def _best_that_needs(gradient: Gradient, harder: bool, needs: Sequence[str]) -> Edit | None:
    names = [brush.name for brush in gradient.brushes]
    while best := gradient.best(harder):
        if all(is_needed(gradient.edited(*best[:3]), name, gradient.limits) for name in needs):
            break
        gradient.scores[names.index(best.place), best.y, best.x] = ILLEGAL
    return best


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
    undecided: int = 0  # The tiles for which a limit left it open.

    def to_json(self) -> dict[str, Any]:
        answer = {"length": self.length, "tiles": self.tiles, "together": self.together}
        return answer | {"level": self.puzzle.text(), "notes": list(self.notes)}


def trim_puzzle(puzzle: Puzzle, limits: Limits, jobs: Jobs, locked: Array) -> Trimming:
    """The limits are for each search, and what is not tried by their `until` is left undecided."""
    eraser = puzzle.game.brushes[0].name
    alone = replace(limits, until=clock.now() + _ALONE_SHARE * (limits.until - clock.now()))
    gradient = begin_gradient(puzzle, [eraser], "length", alone, locked)
    if (length := gradient.length) is None:
        reason = "its search reached the limit" if gradient.outcome.status == "limit" else "it is unsolvable"
        raise InputError(f"{puzzle.name} has no solution length to keep: {reason}")
    gradient = replace(gradient, limits=replace(alone, moves=length))
    with closing(fill_gradient(gradient, jobs)) as batches:
        for _ in batches:
            if not alone.seconds_left():
                break
    tiles = tuple((x, y) for y, x in np.argwhere(gradient.scores[0] == length).tolist())
    level, together, untried = _erased_together(puzzle, tiles, replace(limits, moves=length))
    undecided = int(np.isin(gradient.scores, (LIMIT, PENDING)).sum()) + untried
    notes = (*puzzle.notes, *_limit_notes(undecided))
    return Trimming(puzzle, replace(puzzle, level=level), length, tiles, together, notes, undecided=undecided)


def _erased_together(puzzle: Puzzle, tiles: Sequence[Cell], limits: Limits) -> tuple[Grid, tuple[Cell, ...], int]:
    """The level less those tiles that can go while its length stays `limits.moves`, those, and how many stay open.

    Most can go, so they are tried in runs, which double after a success and halve after a failure.
    """
    game, level, eraser = puzzle.game, puzzle.level, puzzle.game.brushes[0].name
    waiting, gone = list(reversed(tiles)), list[Cell]()  # From the bottom up, so that the surface is what stays.
    count, undecided = 1, 0
    with task("Tiles tried together", len(tiles)) as advance:
        while waiting and limits.seconds_left():
            run, without = waiting[:count], level
            for cell in run:
                without = game.paint(without, cell, eraser)
            outcome = None if game.flaw(without) else game.search(without, limits)
            if outcome and outcome.score == limits.moves:
                level, count = without, 2 * len(run)
                gone += run
            elif len(run) > 1:
                count = len(run) // 2
                continue
            elif outcome and outcome.status == "limit":
                undecided += 1
            del waiting[: len(run)]
            advance(len(run))
    return level, tuple(reversed(gone)), undecided + len(waiting)


def _limit_notes(undecided: int) -> list[str]:
    return [about("limit", f"{undecided} edits reached the search limit and were passed over")] if undecided else []
