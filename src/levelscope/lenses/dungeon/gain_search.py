"""Evolves dungeons for their gain over chance.

A newcomer is a good level with its ghosts, coins and hearts changed, or a new layout that may take them over. Plays
vary with the seed, so each round has new seeds, and a level is a parent only once it has done well with several.
"""

import math
import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from levelscope.lenses.dungeon.archive import PROVEN_SEEDS, Elite, by_promise, pooled, proven_first, spread, survivors
from levelscope.lenses.dungeon.generator import GENES, generate
from levelscope.lenses.dungeon.objective import LIMITS, Objective
from levelscope.lenses.dungeon.placing import FloorPlan, Placing, carried_over, changed, scattered
from levelscope.lenses.dungeon.rng import seed_of
from levelscope.lenses.dungeon.walker import Dice
from levelscope.model.dungeon import Dungeon
from levelscope.runtime.pool import Jobs, map_batches, worker_count
from levelscope.runtime.progress import Advance
from levelscope.search.evolve import Breeding, crossed, is_genome_of
from levelscope.search.generations import Generation, Genome

_ROUNDS = 4  # In each generation.
_NEWCOMERS, _RETRIED, _PARENTS = 0.55, 0.12, 0.04  # In each round, as shares of the population.
_MOST_SEEDS, _RATERS = 11, 224
_LEADERS, _SHARE_FOR_LEADERS = 6, 0.2  # The best of the spread, and their share of the children.
# The share of new layouts dwindles, as they can no longer catch up.
_FIRST_NEW_LAYOUTS, _LAST_NEW_LAYOUTS, _DWINDLING_GENERATIONS = 0.7, 0.05, 15
# More ghosts are the quickest gain, but a level that is barely won can gain little more. So at first they count less.
_CAUTION, _RELAXING_GENERATIONS = 0.35, (14, 22)
_PLACINGS_A_LAYOUT, _CARRIED_OVER, _MUTATION = 2, 0.7, 0.2
_LARGEST_BATCH = 30


class _Order(NamedTuple):
    """A trial for a worker, who also makes the level: the parent itself if there is no `luck`, or else a newcomer."""

    seed: int
    genome: Genome
    parent: Elite | None
    luck: str = ""
    partner: Placing = ()  # Of the same layout.


@dataclass(frozen=True)
class GainSearch:
    objective: Objective
    breeding: Breeding
    jobs: Jobs

    stored_as = Generation[Elite]

    def next_generation(self, state: Generation[Elite], advance: Advance) -> Generation[Elite]:
        elites = state.ranked
        for turn in range(state.number * _ROUNDS, (state.number + 1) * _ROUNDS):
            caution = float(np.interp(turn / _ROUNDS, _RELAXING_GENERATIONS, (_CAUTION, 0)))
            promising = by_promise(elites, caution)
            orders = [*self._newcomers(proven_first(promising), turn), *self._retrials(promising, turn)]
            tried = self._carried_out(orders, lambda done: advance(done / _ROUNDS))
            elites = survivors(by_promise(pooled([*elites, *tried]), caution), self.breeding.population)
        return state.followed_by(proven_first(elites), elites)

    def tried_on(self, elites: Sequence[Elite], seeds: Sequence[int], advance: Advance) -> list[Elite]:
        """The levels with the trials of these seeds alone."""
        return pooled(self._carried_out([_Order(seed, one.genome, one) for one in elites for seed in seeds], advance))

    def scored_again(self, members: list[Elite], advance: Advance) -> list[Elite]:
        orders = [_Order(seed, one.genome, one) for one in members for seed in one.seeds]
        return pooled(self._carried_out(orders, advance))

    def ranked(self, members: list[Elite]) -> list[Elite]:
        return proven_first(by_promise(pooled(members)))

    def could_make(self, member: Elite) -> bool:
        own_map = self.objective.start_from
        if not (member.seeds and member.figures.seconds > 0 and is_genome_of(() if own_map else GENES, member.genome)):
            return False
        plan = plan_of(own_map, member.genome)
        return all(map(plan.allows, {*member.placing} - {*plan.own}))

    def _count(self, share: float) -> int:
        return math.ceil(share * self.breeding.population)

    def _newcomers(self, ranked: list[Elite], turn: int) -> list[_Order]:
        breeding, has_own_walls = self.breeding, self.objective.start_from is not None
        dice, seed = Dice(f"{breeding.seed} {turn}"), seed_of("search", breeding.seed, turn)
        chance, ranked = random.Random(f"{breeding.seed} {turn} genes"), ranked if breeding.breed else []
        best, leaders = ranked[: self._count(_PARENTS)], spread(ranked, _LEADERS)
        layouts = [*{tuple(elite.genome.values()): elite for elite in ranked}.values()][: breeding.parents]
        dwindled = _FIRST_NEW_LAYOUTS * (1 - turn / _ROUNDS / _DWINDLING_GENERATIONS)
        share_anew = 1 if not ranked else 0 if has_own_walls else max(dwindled, _LAST_NEW_LAYOUTS)
        count, orders = self._count(_NEWCOMERS), list[_Order]()
        for number in range(count):
            luck = f"{breeding.seed} {turn} {number}"
            parent = dice.choice(leaders if dice.share() < _SHARE_FOR_LEADERS else best) if ranked else None
            if parent and number >= round(share_anew * count):
                other = dice.choice(ranked[: breeding.parents])
                partner = other if other.genome == parent.genome else parent
                orders.append(_Order(seed, parent.genome, parent, luck, partner.placing))
                continue
            if number % _PLACINGS_A_LAYOUT == 0:
                genome = {} if has_own_walls else crossed(GENES, layouts, _MUTATION, chance)
            orders.append(_Order(seed, genome, parent if dice.share() < _CARRIED_OVER else None, luck))
        return [_Order(seed, {}, None), *orders] if has_own_walls and turn == 0 else orders

    def _retrials(self, promising: list[Elite], turn: int) -> list[_Order]:
        count = self._count(_RETRIED)
        first = [*promising[: count // 2 + 1], *spread(promising, _LEADERS), *promising]
        doubtful = {id(elite): elite for elite in first if len(elite.seeds) < _MOST_SEEDS}
        seeds = [seed_of("search", self.breeding.seed, turn, number) for number in range(PROVEN_SEEDS - 1)]
        return [_Order(seed, elite.genome, elite) for elite in [*doubtful.values()][:count] for seed in seeds]

    def _carried_out(self, orders: list[_Order], advance: Advance) -> list[Elite]:
        tried: list[Elite] = []
        batches = list(_batches(orders, worker_count(self.jobs)))
        for batch, some in zip(batches, map_batches(_tried, self.objective, batches, self.jobs), strict=True):
            tried += some
            advance(len(batch) / len(orders))
        return tried


def plan_of(own_map: Dungeon | None, genome: Genome) -> FloorPlan:
    return _plan(own_map, tuple(genome.items()))


@lru_cache(256)
def _plan(own_map: Dungeon | None, genes: tuple[tuple[str, float], ...]) -> FloorPlan:
    return FloorPlan.of(own_map or generate(dict(genes)))


def _batches(orders: list[_Order], workers: int) -> Iterator[list[_Order]]:
    """Large ones spend little time in Python. The last ones are small, so that the workers end together."""
    while orders:
        size = min(len(orders) // (workers + 1) + 1, _LARGEST_BATCH)
        yield orders[:size]
        orders = orders[size:]


def _tried(objective: Objective, orders: list[_Order]) -> list[Elite]:
    """A newcomer that misses limits which its parent keeps is dropped, before the work of predicting its feelings."""
    levels, trials = [], []
    for order in orders:
        plan = plan_of(objective.start_from, order.genome)
        placing = _placing(order, plan)
        trial = objective.scorer.trial(plan.furnished(placing), plan.rooms, order.seed)
        shortfall = objective.shortfall(trial.plays.mean_seconds, trial.plays.wins, plan.rooms)
        if not (shortfall and order.luck and order.parent and order.parent.score[LIMITS] == 0):
            levels.append((order.genome, placing, order.seed, shortfall))
            trials.append(trial)
    results = zip(levels, objective.scorer.figures(trials, _RATERS), strict=True)
    return [Elite.of_trial(*level, figures) for level, figures in results]


def _placing(order: _Order, plan: FloorPlan) -> Placing:
    parent = order.parent
    if not order.luck:
        return parent.placing if parent else plan.own
    dice = Dice(order.luck)
    if parent is None:
        return changed(plan, plan.own, plan.own, dice) if dice.share() < 0.5 else scattered(plan, dice)
    if parent.genome != order.genome:
        return carried_over(parent.placing, plan_of(None, parent.genome), plan, dice)
    return changed(plan, parent.placing, order.partner, dice)
