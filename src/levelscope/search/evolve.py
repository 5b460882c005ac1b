"""Breeds parameters for anything that can be scored, by the algorithm of the ExpREx paper's section 6.3.

The best fifth lives on. Each child mixes two of them evenly, and each of its genes may take a fresh value. All chance
comes from the seed and the generation's number, so neither the workers nor a stop and resume can change a result.
"""

import json
import math
import random
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, astuple, dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

from levelscope.formats.settings import validated
from levelscope.formats.text import read_versioned
from levelscope.runtime.errors import InputError, naming, require_range
from levelscope.runtime.files import package_digest, write_atomically
from levelscope.runtime.pool import Jobs, map_batches
from levelscope.runtime.progress import Advance, notify, task

CHECKPOINT = "checkpoint.json"  # Its name in an output folder.
FORMAT, VERSION = "levelscope checkpoint", 1
MAX_POPULATION, MAX_GENERATIONS = 10_000, 100_000
_BATCH = 10
_REMEMBERED_POPULATIONS = 8

Shared = TypeVar("Shared")
Genome: TypeAlias = dict[str, int | float]
Score: TypeAlias = tuple[float, ...]  # Higher is better, and each part breaks the ties of those before it.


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

    def scored_by(self, generation: int) -> int:
        return generation and self.population + (generation - 1) * (self.population - self.parents)


@dataclass(frozen=True)
class Member:
    genome: Genome
    score: Score


@dataclass(frozen=True)
class Summary:
    """One generation's best score, and the mean of each part over its population."""

    best: Score
    mean: Score


@dataclass(frozen=True)
class Generation:
    """All that an evolution needs to go on."""

    ranked: list[Member] = field(default_factory=list)  # The best of all generations so far, best first.
    history: list[Summary] = field(default_factory=list)

    @property
    def number(self) -> int:
        return len(self.history)

    @property
    def best(self) -> Member:
        return self.ranked[0]


def random_genome(genes: Sequence[Gene], chance: random.Random) -> Genome:
    return {gene.name: gene.draw(chance) for gene in genes}


def evolve(
    genes: Sequence[Gene],
    score: Callable[[Shared, Genome], float | Sequence[float]],
    shared: Shared,
    breeding: Breeding,
    *,
    checkpoint: Path | None = None,
    identity: Mapping[str, Any] | None = None,
    on_generation: Callable[[Generation], bool | None] | None = None,
    trusts_scores: bool = True,
    label: str = "Evolving",
    jobs: Jobs = None,
) -> Generation:
    """Maximise `score(shared, genome)`, a module-level function that gives the same score each time.

    Each generation is saved to `checkpoint`, and a run goes on from one that is there. `identity` is whatever else
    decides the scores, as JSON values; a checkpoint with another is refused. Its members are scored again if other
    code of ours scored them, or without `trusts_scores`. `on_generation` returns True to stop.
    """
    settings = {"genes": [astuple(gene) for gene in genes], **asdict(breeding), **(identity or {})}
    settings = json.loads(json.dumps({key: value for key, value in settings.items() if key != "generations"}))

    def scored(genomes: list[Genome], advance: Advance) -> list[Member]:
        batches = [genomes[start : start + _BATCH] for start in range(0, len(genomes), _BATCH)]
        members: list[Member] = []
        for some in map_batches(partial(_scored, score), shared, batches, jobs):
            members += some
            advance(len(some))
        return members

    state = Generation()
    if checkpoint and checkpoint.exists():
        state, release = _resumed(checkpoint, settings, genes, breeding)
        if release != package_digest() or not trusts_scores:
            with task("Scoring the checkpoint again", len(state.ranked)) as advance:
                members = scored([member.genome for member in state.ranked], advance)
            if members != state.ranked:
                notify("Its scores have changed, so the history starts from the new ones.")
                rescored = _next(Generation(), [], members, breeding)
                state = replace(rescored, history=rescored.history * state.number)
                _save(checkpoint, settings, state)
    with task(label, breeding.scored_by(breeding.generations) - breeding.scored_by(state.number)) as advance:
        while state.number < breeding.generations:
            parents = state.ranked[: breeding.parents]
            children = scored(_newcomers(genes, parents, breeding, state.number), advance)
            state = _next(state, parents, children, breeding)
            if checkpoint:
                _save(checkpoint, settings, state)
            if on_generation and on_generation(state):
                break
    return state


def _newcomers(genes: Sequence[Gene], parents: list[Member], breeding: Breeding, generation: int) -> list[Genome]:
    chance = random.Random(f"{breeding.seed} {generation}")  # Only `random()` is promised to last across Pythons.
    genomes = []
    for _ in range(breeding.population - len(parents)):
        genome = random_genome(genes, chance)
        if parents and breeding.breed:
            first = int(chance.random() * len(parents))
            pair = parents[first], parents[(first + 1 + int(chance.random() * (len(parents) - 1))) % len(parents)]
            for name in genome:
                if chance.random() >= breeding.mutation:
                    genome[name] = pair[chance.random() < 0.5].genome[name]
        genomes.append(genome)
    return genomes


def _scored(
    score: Callable[[Any, Genome], float | Sequence[float]], shared: Any, genomes: list[Genome]
) -> list[Member]:
    members = []
    for genome in genomes:
        value = score(shared, dict(genome))
        parts = tuple(map(float, value)) if isinstance(value, Sequence) else (float(value),)
        if not all(map(math.isfinite, parts)):
            raise InputError(f"a score must be a finite number, but {genome} got {value}")
        members.append(Member(genome, parts))
    return members


def _next(state: Generation, parents: list[Member], children: list[Member], breeding: Breeding) -> Generation:
    # A child that copies a member is dropped, so that the parents never become one genome many times over.
    distinct = {tuple(member.genome.values()): member for member in state.ranked + children}
    ranked = sorted(distinct.values(), key=lambda member: member.score, reverse=True)
    parts = zip(*(member.score for member in parents + children), strict=True)
    summary = Summary(ranked[0].score, tuple(sum(part) / len(part) for part in parts))
    return Generation(ranked[: _REMEMBERED_POPULATIONS * breeding.population], [*state.history, summary])


def _save(checkpoint: Path, settings: dict[str, Any], state: Generation) -> None:
    content = {
        "format": FORMAT,
        "format_version": VERSION,
        "levelscope": package_digest(),
        "settings": settings,
        **vars(state),
    }
    write_atomically(checkpoint, json.dumps(content, default=vars) + "\n")


def _resumed(
    checkpoint: Path, settings: dict[str, Any], genes: Sequence[Gene], breeding: Breeding
) -> tuple[Generation, object]:
    """The generation, and the digest of the code that scored it."""
    content = read_versioned(checkpoint, FORMAT, VERSION)
    release = content.pop("levelscope", None)
    with naming(checkpoint):
        saved = validated(content.pop("settings", None), dict[str, Any])
        if changed := [key for key in settings | saved if settings.get(key) != saved.get(key)]:
            remedy = "give the same ones to go on with it, or choose another folder"
            raise InputError(f"it is from an evolution with other settings ({', '.join(changed)}); {remedy}")
        state = validated(content, Generation)
        scores = [member.score for member in state.ranked] + [part for past in state.history for part in astuple(past)]
        whole = state.ranked and state.history and len(set(map(len, scores))) == 1
        if not whole or not all(_in_range(member.genome, genes) for member in state.ranked):
            raise InputError("it is damaged: its genomes or scores do not fit its settings")
        if state.number > breeding.generations:
            raise InputError(f"it is already at generation {state.number}; ask for at least that many")
    notify(f"Going on from generation {state.number} of {checkpoint}.")
    return state, release


def _in_range(genome: Genome, genes: Sequence[Gene]) -> bool:
    named = list(genome) == [gene.name for gene in genes]
    return named and all(gene.low <= genome[gene.name] <= gene.high for gene in genes)
