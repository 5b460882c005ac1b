"""Breeds parameters for anything that can be scored, by the algorithm of the ExpREx paper's section 6.3.

The best fifth lives on. Each child mixes two of them evenly, and each of its genes may take a fresh value.
"""

import math
import random
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, astuple, dataclass
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from levelscope.runtime.errors import InputError, require_range
from levelscope.runtime.pool import Jobs, map_batches, worker_count
from levelscope.runtime.progress import Advance
from levelscope.search.generations import Generation, Genome, Member, OnGeneration, run_search

MAX_POPULATION, MAX_GENERATIONS = 10_000, 100_000
_BATCHES_A_WORKER = 16
_REMEMBERED_POPULATIONS = 8

Shared = TypeVar("Shared")
Item = TypeVar("Item")
Result = TypeVar("Result")


@dataclass(frozen=True)
class Gene:
    """A parameter and its range, ends included. It takes whole numbers if both ends are `int`."""

    name: str
    low: int | float
    high: int | float

    def __post_init__(self) -> None:
        if not -math.inf < self.low <= self.high < math.inf:
            raise InputError(f"gene {self.name}: its range, {self.low} to {self.high}, must be finite and rise")

    def draw(self, chance: random.Random) -> int | float:
        if isinstance(self.low, int) and isinstance(self.high, int):
            return self.low + int(chance.random() * (self.high - self.low + 1))
        return self.low + chance.random() * (self.high - self.low)


@dataclass(frozen=True)
class Breeding:
    """With `breed` off, each newcomer is drawn afresh: a random search on the same budget."""

    population: int = 100
    generations: int = 30
    keep: float = 0.2
    mutation: float = 0.1
    seed: int = 0
    breed: bool = True

    def __post_init__(self) -> None:
        require_range("population", self.population, 3, MAX_POPULATION)
        require_range("generations", self.generations, 1, MAX_GENERATIONS)
        require_range("keep", self.keep, 0, 1)
        require_range("mutation", self.mutation, 0, 1)

    @property
    def parents(self) -> int:
        return min(max(round(self.keep * self.population), 2), self.population - 1)

    def settings(self, genes: Sequence[Gene]) -> dict[str, Any]:
        """What a checkpoint must share with the run that goes on from it."""
        own = {name: value for name, value in asdict(self).items() if name != "generations"}
        return {"genes": [astuple(gene) for gene in genes], **own}


def random_genome(genes: Sequence[Gene], chance: random.Random) -> Genome:
    return {gene.name: gene.draw(chance) for gene in genes}


def crossed(genes: Sequence[Gene], parents: Sequence[Member], mutation: float, chance: random.Random) -> Genome:
    """The child of two different parents, if there are two. With none, it is random."""
    genome = random_genome(genes, chance)
    if parents:
        first = int(chance.random() * len(parents))
        pair = parents[first], parents[(first + 1 + int(chance.random() * (len(parents) - 1))) % len(parents)]
        for name in genome:
            if chance.random() >= mutation:
                genome[name] = pair[chance.random() < 0.5].genome[name]
    return genome


def is_genome_of(genes: Sequence[Gene], genome: Genome) -> bool:
    named = list(genome) == [gene.name for gene in genes]
    return named and all(gene.low <= genome[gene.name] <= gene.high for gene in genes)


def map_each(
    work: Callable[[Shared, Item], Result], shared: Shared, items: Sequence[Item], jobs: Jobs, advance: Advance
) -> list[Result]:
    """`work(shared, item)` for each item, while advancing by 1 in all. Threads get small batches, to end together."""
    count = worker_count(jobs) * (_BATCHES_A_WORKER if isinstance(jobs, int | None) else 2)
    size, results = max(math.ceil(len(items) / count), 1), list[Result]()
    batches = (items[start : start + size] for start in range(0, len(items), size))
    for some in map_batches(partial(_each, work), shared, batches, jobs):
        results += some
        advance(len(some) / len(items))
    return results


def _each(work: Callable[[Shared, Item], Result], shared: Shared, items: Sequence[Item]) -> list[Result]:
    return [work(shared, item) for item in items]


def evolve(
    genes: Sequence[Gene],
    score: Callable[[Shared, Genome], float | Sequence[float]],
    shared: Shared,
    breeding: Breeding,
    *,
    checkpoint: Path | None = None,
    identity: Mapping[str, Any] | None = None,
    on_generation: OnGeneration | None = None,
    trusts_scores: bool = True,
    label: str = "Evolving",
    jobs: Jobs = None,
) -> Generation[Member]:
    """Maximise `score(shared, genome)`, a module-level function that gives the same score each time.

    Each part of a score breaks the ties of those before it. `identity` is whatever else decides the scores, as JSON
    values. The other options are those of `run_search`.
    """
    return run_search(
        _GeneSearch(genes, partial(_scored, score), shared, breeding, jobs),
        breeding.generations,
        breeding.settings(genes) | dict(identity or {}),
        checkpoint=checkpoint,
        on_generation=on_generation,
        trusts_scores=trusts_scores,
        label=label,
    )


@dataclass(frozen=True)
class _GeneSearch:
    genes: Sequence[Gene]
    scored: Callable[[Any, Genome], Member]
    shared: Any
    breeding: Breeding
    jobs: Jobs

    stored_as = Generation[Member]

    def next_generation(self, state: Generation[Member], advance: Advance) -> Generation[Member]:
        breeding, parents = self.breeding, state.ranked[: self.breeding.parents]
        chance = random.Random(f"{breeding.seed} {state.number}")  # Only `random()` is promised to last across Pythons.
        genomes = [
            crossed(self.genes, parents if breeding.breed else (), breeding.mutation, chance)
            for _ in range(breeding.population - len(parents))
        ]
        children = map_each(self.scored, self.shared, genomes, self.jobs, advance)
        return state.followed_by(self.ranked(state.ranked + children), parents + children)

    def scored_again(self, members: list[Member], advance: Advance) -> list[Member]:
        return map_each(self.scored, self.shared, [member.genome for member in members], self.jobs, advance)

    def ranked(self, members: list[Member]) -> list[Member]:
        # A child that copies a member is dropped, so that the parents never become one genome many times over.
        distinct = {tuple(member.genome.values()): member for member in members}
        ranked = sorted(distinct.values(), key=lambda member: member.score, reverse=True)
        return ranked[: _REMEMBERED_POPULATIONS * self.breeding.population]

    def could_make(self, member: Member) -> bool:
        return is_genome_of(self.genes, member.genome)


def _scored(score: Callable[[Any, Genome], float | Sequence[float]], shared: Any, genome: Genome) -> Member:
    value = score(shared, dict(genome))
    parts = tuple(map(float, value)) if isinstance(value, Sequence) else (float(value),)
    if not all(map(math.isfinite, parts)):
        raise InputError(f"a score must be a finite number, but {genome} got {value}")
    return Member(genome, parts)
