"""One attempt at a level of a given length: simulated annealing from a draft, and then taking out all that is idle."""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice
from random import Random
from typing import NamedTuple

from levelscope.lenses.puzzle.game import Game, Puzzle
from levelscope.lenses.puzzle.outcome import MIN_SECONDS, Limits, Outcome
from levelscope.lenses.puzzle.proposing.drafts import Draft, changed, simpler
from levelscope.lenses.puzzle.proposing.style import Style
from levelscope.lenses.puzzle.solving import Solution, replay, solved_from
from levelscope.lenses.puzzle.ways import changes_along
from levelscope.model.puzzles import Grid
from levelscope.runtime.errors import InputError
from levelscope.runtime.progress import task

MAX_STATES = 50_000  # Of any level that is proposed.
PROOF_STATES = 500_000  # Of a search without a mechanic.
MOST_LIKENESS = 0.5
_STEPS, _WORK = 900, 150_000  # An attempt ends after this many changes, or this many states.
_LEAST_STATES, _STATES_GROWTH = 2_000, 2  # A change may make the search this many times as large.
_HOT, _COLD = 1.2, 0.12
_UNSOLVED = 100_000.0  # More than any solved draft costs, however far off the target.
_NEAR = 2  # Within this many moves of the target, how good a level is counts for more than its length.

# What each fault costs, in moves away from the target.
_BROKEN_RULE, _ODD_SHAPE, _LIKENESS, _MISSING_ACT, _EXTRA_WAY, _UNNEEDED = 3.0, 0.25, 10.0, 1.0, 0.4, 5.0
_DISORDER, _ASYMMETRY, _BARENESS, _SMALLNESS = 0.4, 1.0, 6.0, 6.0
_FINAL_MISS = 5.0  # Each move away from the target costs this in a choice of the best, and 1 on the way there.
_PER_DOUBLING = 0.35  # Gained each time that the states double, as there is then more to think about.


@dataclass(frozen=True)
class Commission:
    """What all attempts share."""

    game: Game
    style: Style
    needs: Sequence[str]
    is_closed: bool
    acts_per_move: float  # In the author's solutions.
    deadline: float  # By `time.time`, which a cluster's machines share.

    def search(self, level: Grid, states: int, game: Game | None = None, all_paths: bool = False) -> Outcome:
        if self.game.flaw(level):
            return Outcome("unsolvable", 0, 0)
        seconds = max(self.deadline - time.time(), MIN_SECONDS)
        try:
            return (game or self.game).search(level, Limits(states, seconds=seconds), all_paths)
        except InputError:  # The rules never settle in this level, or leave it to chance.
            return Outcome("unsolvable", 0, 0)

    def solution(self, level: Grid, states: int = MAX_STATES, ways: int = 0) -> Solution | None:
        outcome = self.search(level, states, all_paths=True)
        return solved_from(Puzzle(self.game, level), outcome, ways) if outcome.status == "solved" else None

    def unmet_needs(self, level: Grid, length: int, states: int) -> list[float]:
        """For each mechanic, 0 if it is proved to be needed, 1 if it is of no use, and a half between those."""
        outcomes = (self.search(level, states, self.game.without([name])) for name in self.needs)
        return [0 if one.status == "unsolvable" else 1 if one.score == length else 0.5 for one in outcomes]

    @property
    def is_late(self) -> bool:
        return time.time() > self.deadline


class Attempt(NamedTuple):
    draft: Draft
    target: int
    seed: str
    family: str | None  # Of the candidate that it goes on from, if any. It then starts cooler.


class Candidate(NamedTuple):
    """A level that is solved, and has nothing idle."""

    draft: Draft
    level: Grid
    length: int
    blemishes: float  # The cost of all but its length and its needs.
    unmet: tuple[str, ...]  # The mechanics that it should need, and is not proved to.
    is_new: bool
    family: str  # Candidates that came from one another share it, and a pack takes only one of them.

    def rank(self, target: int) -> tuple[int, int, bool, float]:
        """The least is the best."""
        miss = abs(self.length - target)
        return len(self.unmet), max(miss, _NEAR), not self.is_new, _FINAL_MISS * miss + self.blemishes


def acts_in(solution: Solution) -> int:
    """How many things are done to the board. Pushing on in one direction is one thing."""
    moves = solution.moves or ()
    changes = changes_along(solution.puzzle, replay(solution.puzzle, moves))
    acts = [move if change else None for move, change in zip(moves, changes, strict=True)]
    return sum(act is not None and act != before for before, act in zip([None, *acts], acts, strict=False))


class _Rated(NamedTuple):
    draft: Draft
    cost: float
    length: int = -1
    states: int = 0
    missing_acts: float = 0


def attempt_level(commission: Commission, attempt: Attempt) -> Candidate | None:
    halfway = (time.time() + commission.deadline) / 2  # The rest of the time is kept for tidying.
    best = _anneal(replace(commission, deadline=halfway), attempt)
    draft = _tidied(commission, best) if best.length > 0 else None
    if draft is None:
        return None
    level, style = draft.finished(commission.style), commission.style
    solution = commission.solution(level, ways=1)
    if solution is None or not solution.length:
        return None
    unmet = commission.unmet_needs(level, solution.length, PROOF_STATES)
    blemishes = _looks_cost(style, draft) + _MISSING_ACT * _missing_acts(commission, solution, solution.length)
    blemishes += _EXTRA_WAY * min((solution.shortest_ways or 10) - 1, 10) - _PER_DOUBLING * math.log2(solution.states)
    names = tuple(name for name, share in zip(commission.needs, unmet, strict=True) if share)
    is_new = draft.likeness(style) <= MOST_LIKENESS
    return Candidate(draft, level, solution.length, blemishes, names, is_new, attempt.family or attempt.seed)


def _anneal(commission: Commission, attempt: Attempt) -> _Rated:
    chance, target, work = Random(attempt.seed), attempt.target, 0
    own = set("".join(attempt.draft.level.rows)) | {chr(code) for code in attempt.draft.original.flat}
    palette = sorted(tile for tile in commission.style.counts if tile in own or commission.needs)
    best = now = _rated(
        commission, attempt.draft, target, _Rated(attempt.draft, _UNSOLVED, states=MAX_STATES), math.inf
    )
    hottest = _HOT / 2 if attempt.family else _HOT
    with task("Changes tried", _STEPS) as advance:
        for step in range(_STEPS):
            progress = max(step / _STEPS, work / _WORK)
            if progress >= 1 or commission.is_late:
                break
            advance(1)
            draft = changed(now.draft, commission.game, commission.style, palette, chance)
            if draft and chance.random() < 0.25:  # Some good levels lie beyond a step that is bad by itself.
                draft = changed(draft, commission.game, commission.style, palette, chance)
            if draft is None:
                continue
            if draft.symmetry and chance.random() < 0.75:
                draft = draft.mirrored(now.draft, commission.style)
            bearable = now.cost - hottest * (_COLD / hottest) ** progress * math.log(1 - chance.random())
            rated = _rated(commission, draft, target, now, bearable)
            work += rated.states
            if rated.cost <= bearable:
                now = rated
                best = min(now, best, key=lambda one: one.cost + (_FINAL_MISS - 1) * abs(one.length - target))
    return best


def _rated(commission: Commission, draft: Draft, target: int, before: _Rated, bearable: float) -> _Rated:
    """The costs are added from the quickest to find, and no further than to where they pass what is `bearable`."""
    cost, level = _looks_cost(commission.style, draft), draft.level
    most = min(max(_STATES_GROWTH * before.states, _LEAST_STATES), MAX_STATES)
    if cost - _PER_DOUBLING * math.log2(most) > bearable:
        return _Rated(draft, math.inf)
    outcome = commission.search(level, most)
    if outcome.score <= 0:  # Until it is first solved, a draft drifts towards fewer pieces.
        pieces = sum(map(level.count, commission.style.counts))
        return _Rated(draft, _UNSOLVED + (pieces if outcome.status == "limit" else 0) + cost, states=outcome.states)
    rated = _Rated(draft, math.inf, outcome.moves, outcome.states, before.missing_acts)
    cost += abs(outcome.moves - target) - _PER_DOUBLING * math.log2(min(outcome.states, _LEAST_STATES))
    if (
        cost <= bearable and outcome.moves != before.length and commission.acts_per_move
    ):  # Or else it is likely as it was.
        solution = commission.solution(level)
        rated = rated._replace(missing_acts=_missing_acts(commission, solution, target) if solution else _UNSOLVED)
    cost += _MISSING_ACT * rated.missing_acts
    if cost <= bearable:
        cost += _UNNEEDED * sum(commission.unmet_needs(level, outcome.moves, _STATES_GROWTH * most))
    return rated._replace(cost=cost)


def _looks_cost(style: Style, draft: Draft) -> float:
    likeness = max(draft.likeness(style) - MOST_LIKENESS / 2, 0)
    likeness += 0 if draft.keeps_size else max(draft.wall_likeness(style) - MOST_LIKENESS, 0) / 2
    cost = _BROKEN_RULE * style.broken_rules(draft.level) + _ODD_SHAPE * style.oddness(draft.level)
    cost += _DISORDER * style.disorder(draft.level) + _ASYMMETRY * sum(draft.asymmetry(style))
    cost += _BARENESS * style.bareness(draft.level) + _SMALLNESS * style.smallness(draft.level)
    return cost + _LIKENESS * likeness


def _missing_acts(commission: Commission, solution: Solution, target: int) -> float:
    return max(commission.acts_per_move * target - acts_in(solution), 0)


def _tidied(commission: Commission, rated: _Rated) -> Draft | None:
    """Without all that can go while the length and the needs stay as they are. None if the time runs out."""
    draft, style = rated.draft, commission.style
    most = min(max(4 * rated.states, _LEAST_STATES), MAX_STATES)
    unmet, first = sum(commission.unmet_needs(draft.level, rated.length, most)), 0
    with task("Idle things looked for") as advance:
        while True:  # It goes on from the last thing that went, and ends after a whole pass in which none does.
            broken = style.broken_rules(draft.level)
            others = islice(enumerate(simpler(draft, commission.game, style, commission.is_closed)), first, None)
            for index, other in others:
                advance(1)
                if commission.is_late:
                    return None
                if (
                    style.broken_rules(other.level) <= broken
                    and commission.search(other.level, most).score == rated.length
                    and sum(commission.unmet_needs(other.level, rated.length, most)) <= unmet
                ):
                    draft, first = other, index
                    break
            else:
                if not first:
                    return draft
                first = 0
