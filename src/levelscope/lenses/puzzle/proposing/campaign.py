"""Rounds of attempts, one for each target that is not yet well met, and the choice of a pack from what they give."""

import math
import statistics
import time
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import replace
from itertools import product
from random import Random
from typing import NamedTuple

import numpy as np

from levelscope.lenses.puzzle.game import Puzzle
from levelscope.lenses.puzzle.locks import Enclosure, enclosure_of
from levelscope.lenses.puzzle.packs import near_duplicates
from levelscope.lenses.puzzle.proposing.climbing import (
    MOST_LIKENESS,
    Attempt,
    Candidate,
    Commission,
    acts_in,
    attempt_level,
)
from levelscope.lenses.puzzle.proposing.drafts import Draft
from levelscope.lenses.puzzle.proposing.style import learn_style
from levelscope.lenses.puzzle.proposing.symmetry import symmetry_of
from levelscope.runtime.arrays import Array
from levelscope.runtime.pool import Jobs
from levelscope.runtime.progress import task
from levelscope.search.gradient import OneByOne, try_edits

_MOST_MODELS, _MOST_SOURCES = 200, 30  # Of the author's levels, to learn the style from and to start from.
_SOURCE_STATES = 20_000
_LEAST_ROUNDS, _MOST_ROUNDS = 6, 60
_CHANCE_MATCHES = 4  # So many pieces may lie as in some level of the author's by chance.
_RARE_SHARE = 0.15  # A tile that is in fewer of the levels marks one that is a special case.
_SAME_SOURCE = 2.0  # The cost of starting from the same level as another of the pack.
_NO_SYMMETRY = 5.0  # The cost of having none, if all the author's levels have one.


class _Source(NamedTuple):
    draft: Draft
    length: int | None  # None if it was not solved quickly.
    acts: int
    unmet: float
    states: int = _SOURCE_STATES


class Campaign:
    """`chosen` gives the best pack at any time. The result depends only on the seed, unless the deadline comes first.

    Args:
        models: The author's levels, whose style is learnt.
        starts: Those to start from.
        locked: As [y, x], the cells to keep of the one level to start from, if any.
    """

    def __init__(
        self,
        models: Sequence[Puzzle],
        starts: Sequence[Puzzle],
        locked: Array | None,
        targets: Sequence[int],
        needs: Sequence[str],
        deadline: float,
    ) -> None:
        self._models, self._targets = models[:_MOST_MODELS], targets
        self._found: list[Candidate] = []
        enclosures = [enclosure_of(model) for model in self._models]
        walls = Counter(one.wall for one in enclosures if one)
        wall = walls.most_common(1)[0][0] if 2 * walls.total() >= len(enclosures) else None
        filled = [_drafted(model, one, wall, 0).level for model, one in zip(self._models, enclosures, strict=True)]
        style = learn_style(starts[0].game, filled, wall)
        uses = Counter(tile for level in filled for tile in set("".join(level.rows)))
        self._rare_tiles = {tile for tile in uses if uses[tile] < _RARE_SHARE * len(filled)}
        self._symmetries = [symmetry_of(level, style) for level in filled]
        self._commission = Commission(starts[0].game, style, needs, wall is not None, 0, deadline)
        smallest = sorted(starts, key=lambda one: one.level.width * one.level.height)[:_MOST_SOURCES]
        enclosed = [(start, enclosure_of(start)) for start in smallest]
        self._starts = [(start, one) for start, one in enclosed if one and one.wall == wall] or enclosed
        self._locked = locked

    def run(self, seed: int, jobs: Jobs, on_found: Callable[[], None] = lambda: None) -> bool:
        """Returns whether it ended before the deadline."""
        sources = self._sources(jobs)
        with task("Rounds of attempts") as advance:
            for number in range(_MOST_ROUNDS):
                chosen = self.chosen()
                unsettled = [
                    index for index, one in enumerate(chosen) if not _is_settled(one, self._targets[index], number)
                ]
                attempts = [self._attempt(sources, chosen[index], index, number, seed) for index in unsettled]
                if not attempts or self._commission.is_late:
                    break
                work = OneByOne(attempt_level)
                with closing(try_edits(work, self._commission, attempts, jobs=jobs, label="Levels tried")) as results:
                    for _, (found,) in results:
                        if found and not self._repeats(found, self._models):
                            self._found.append(self._judged(found))
                            on_found()
                advance(1)
        return not self._commission.is_late

    def chosen(self) -> list[Candidate | None]:
        """For each target, the best of all candidates that is unlike the others. The best met target chooses first."""
        pack: dict[int, Candidate] = {}
        left = list(self._found)
        while left and len(pack) < len(self._targets):
            uses = Counter(one.draft.source for one in pack.values())
            open_targets = {target: index for index, target in enumerate(self._targets) if index not in pack}
            *_, number, target = min(
                (*(rank := one.rank(target))[:-1], rank[-1] + _SAME_SOURCE * uses[one.draft.source], number, target)
                for number, one in enumerate(left)
                for target in open_targets
            )
            best = left.pop(number)
            if not self._repeats(best, [Puzzle(self._commission.game, one.level) for one in pack.values()]):
                pack[open_targets[target]] = best
                left = [one for one in left if one.family != best.family]
        return [pack.get(index) for index in range(len(self._targets))]

    def _judged(self, candidate: Candidate) -> Candidate:
        """Beside all the author's levels."""
        share = 0 if candidate.draft.symmetry else statistics.fmean(one is not None for one in self._symmetries)
        is_new = candidate.is_new and not self._borrows(candidate)
        return candidate._replace(is_new=is_new, blemishes=candidate.blemishes + _NO_SYMMETRY * share)

    def _borrows(self, candidate: Candidate) -> bool:
        """Whether most of its pieces lie to one another as they do in one of the author's levels."""
        pieces = {tile: cells for tile in self._commission.style.counts if (cells := candidate.level.find(tile))}
        most = max(MOST_LIKENESS * sum(map(len, pieces.values())), _CHANCE_MATCHES)
        for model in () if candidate.draft.keeps_size else self._models:
            pairs = (pair for tile, cells in pieces.items() for pair in product(cells, model.level.find(tile)))
            if max(Counter((x - at_x, y - at_y) for (x, y), (at_x, at_y) in pairs).values(), default=0) > most:
                return True
        return False

    def _repeats(self, candidate: Candidate, others: Sequence[Puzzle]) -> bool:
        puzzle, size = Puzzle(self._commission.game, candidate.level), sorted(candidate.level.codes().shape)
        alike = [one for one in others if sorted(one.level.codes().shape) == size]
        return len(alike) in near_duplicates([*alike, puzzle])

    def _sources(self, jobs: Jobs) -> list[_Source]:
        style, starts = self._commission.style, []
        for number, (start, enclosure) in enumerate(self._starts):
            draft = _drafted(start, enclosure, style.wall, number)
            locked = draft.locked | (enclosure.border if enclosure else False)
            as_drawn = Draft(start.level, start.level.codes(), locked, number)
            if self._locked is not None:
                draft = as_drawn = replace(as_drawn, locked=locked | self._locked, keeps_size=True)
            symmetry = symmetry_of(draft.level, style)
            starts.append((replace(draft, symmetry=symmetry), replace(as_drawn, symmetry=symmetry)))
        hurried = replace(self._commission, deadline=(time.time() + self._commission.deadline) / 2)
        with closing(try_edits(OneByOne(_as_source), hurried, starts, jobs=jobs, label="Levels studied")) as results:
            sources = [source for _, (source,) in results]
        rates = [source.acts / source.length for source in sources if source.length]
        self._commission = replace(self._commission, acts_per_move=statistics.median(rates or [0]))
        return sources

    def _attempt(
        self, sources: Sequence[_Source], best: Candidate | None, index: int, number: int, seed: int
    ) -> Attempt:
        """Half or more go on from the best so far. A fresh one favours a typical source of about the right length."""
        target, chance = self._targets[index], Random(f"{seed} {index} {number}")
        if best and (number % 2 or (number % 4 and best.length != target)):
            return Attempt(best.draft, target, str(chance.random()), best.family)

        def misfit(source: _Source) -> float:
            distance = abs(math.log(source.length / (1.3 * target))) if source.length else 3
            is_all_walking = source.acts == 0 and self._commission.acts_per_move > 0
            return (
                distance
                + source.states / _SOURCE_STATES
                + 2 * (source.unmet + self._commission.style.smallness(source.draft.level))
                + (1 if self._rare_tiles.intersection("".join(source.draft.level.rows)) else 0)
                + (1 if is_all_walking else 0)
                + 1.5 * chance.random()
            )

        draft = min(sources, key=misfit).draft
        if not draft.symmetry and not draft.keeps_size and (symmetry := chance.choice(self._symmetries)):
            draft = draft.with_symmetry(symmetry, self._commission.style)
        return Attempt(draft, target, str(chance.random()), None)


def _is_settled(best: Candidate | None, target: int, rounds: int) -> bool:
    """The longer it takes, the more blemishes will do."""
    if best is None or best.unmet or not best.is_new or best.length != target:
        return False
    return rounds >= _LEAST_ROUNDS and best.blemishes <= rounds - _LEAST_ROUNDS


def _drafted(puzzle: Puzzle, enclosure: Enclosure | None, wall: str | None, number: int) -> Draft:
    """With the outside filled, the wall can take any shape, and only the edge of the picture is locked."""
    rim = np.ones((puzzle.level.height, puzzle.level.width), bool)
    rim[1:-1, 1:-1] = False
    draft = Draft(puzzle.level, puzzle.level.codes(), rim, number)
    if enclosure is None or enclosure.wall != wall or not enclosure.outside.any():
        return draft
    cells = [(x, y) for y, x in np.argwhere(enclosure.outside).tolist()]
    outside = Counter(puzzle.level[cell] for cell in cells).most_common(1)[0][0]
    return replace(draft.with_tiles(cells, wall * len(cells)), outside=outside)


def _as_source(commission: Commission, versions: tuple[Draft, Draft]) -> _Source:
    """The level with its outside filled, unless what lies out there is part of the puzzle."""
    draft, as_drawn = versions
    solution = commission.solution(as_drawn.level, _SOURCE_STATES)
    if solution is None or not solution.length:
        return _Source(draft, None, 0, len(commission.needs) / 2)
    if draft.outside and commission.search(draft.level, _SOURCE_STATES).score != solution.length:
        draft = as_drawn
    unmet = sum(commission.unmet_needs(draft.level, solution.length, _SOURCE_STATES))
    return _Source(draft, solution.length, acts_in(solution), unmet, solution.states)
