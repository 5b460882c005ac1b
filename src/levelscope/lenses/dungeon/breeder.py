"""Evolves dungeons for goals by either ranking, and picks several different good ones."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np

from levelscope.lenses.dungeon.archive import Elite, pooled, spread
from levelscope.lenses.dungeon.gain_search import GainSearch, plan_of
from levelscope.lenses.dungeon.generator import GENES, generate
from levelscope.lenses.dungeon.objective import FITNESS, GAIN, LIMITS, Objective, paper_score
from levelscope.lenses.dungeon.placing import placing_of
from levelscope.lenses.dungeon.play import Plays
from levelscope.lenses.dungeon.rng import seed_of
from levelscope.lenses.dungeon.rooms import find_rooms
from levelscope.lenses.dungeon.scoring import RATERS, Figures, Playtest, mean_of
from levelscope.model.dungeon import OUTSIDE, START, WALL, Dungeon
from levelscope.runtime.pool import Jobs, map_batches
from levelscope.runtime.progress import task
from levelscope.runtime.results import Brief
from levelscope.search.evolve import Breeding, evolve, map_each
from levelscope.search.generations import Generation, Genome, Kind, Member, OnGeneration, run_search

BY_GAIN, BY_FITNESS = RANKS = "gain", "fitness"
FRESH_SEEDS = 10
_FRESH_RATERS = 512
_SCREENED, _CONTENDERS, _CHOOSING_SEEDS = 30, 8, 12
_MOST_OVERLAP = 0.5


@dataclass(frozen=True, eq=False)
class Finalist:
    genome: Genome  # Gives its walls. It is empty for a designer's own map.
    playtest: Playtest
    within_limits: bool
    fresh: Figures  # The means over seeds that the search never met.
    path: Path | None = None

    def to_json(self) -> dict[str, Any]:
        test, names = self.playtest, ("expected_share", "chance", "gain", "fitness", "wins")
        own = {name: getattr(test, name) for name in names} | {
            "game_seconds": test.seconds,
            "damage": test.figures.damage,
        }
        about = {"within_limits": self.within_limits, "genome": self.genome}
        return {"level": self.path and str(self.path), **own, **_fresh_json(self.fresh), **about}


@dataclass(frozen=True, eq=False)
class Evolution(Brief):
    """The levels that an evolution found, best first. `before` is what the designer's own map gave, if any."""

    levels: list[Finalist]
    generation: Generation[Any]
    rank: str
    before: Figures | None
    notes: list[str]
    report: Path | None = None

    @property
    def best(self) -> Playtest:
        return self.levels[0].playtest

    @property
    def level(self) -> Path | None:
        return self.levels[0].path

    @property
    def history(self) -> list[dict[str, float]]:
        return [
            {"generation": number, "best_fitness": past.best[FITNESS], "mean_fitness": past.mean[FITNESS]}
            | {"best_gain": past.best[GAIN], "mean_gain": past.mean[GAIN]}
            for number, past in enumerate(self.generation.history, 1)
        ]

    def to_json(self) -> dict[str, Any]:
        found = {
            "levels": [level.to_json() for level in self.levels],
            "before": self.before and _fresh_json(self.before),
        }
        search = {"rank": self.rank, "generations": self.generation.number, "history": self.history}
        return {"level": self.level and str(self.level)} | self.best.to_json() | found | search | {"notes": self.notes}


def _fresh_json(fresh: Figures) -> dict[str, float]:
    return {f"fresh_{name}": getattr(fresh, name) for name in (*fresh._fields, "gain")}


def dungeon_of(member: Member, start_from: Dungeon | None) -> Dungeon:
    if isinstance(member, Elite):
        return plan_of(start_from, member.genome).furnished(member.placing)
    return generate(member.genome)


@dataclass(frozen=True)
class Breeder:
    objective: Objective
    breeding: Breeding
    rank: str
    jobs: Jobs

    def evolve(
        self, count: int, checkpoint: Path | None, identity: Mapping[str, Any], on_generation: OnGeneration
    ) -> Evolution:
        """`identity` is all that decides a level's scores, as JSON values."""
        objective, breeding = self.objective, self.breeding
        options: dict[str, Any] = {"checkpoint": checkpoint, "on_generation": on_generation}
        generation: Generation[Any]
        if self.rank == BY_FITNESS:
            generation = evolve(GENES, paper_score, objective, breeding, identity=identity, jobs=self.jobs, **options)
            chosen = self._different(generation.ranked, count)
        else:
            search = GainSearch(objective, breeding, self.jobs)
            settings = breeding.settings(GENES) | {"rank": BY_GAIN, **identity}
            generation = run_search(search, breeding.generations, settings, **options)
            contenders = self._contenders(search, generation.ranked, count)
            chosen = self._different([*spread(contenders, count), *contenders], count)
        levels = sorted(map_batches(_finalist, objective, chosen, self.jobs), key=self._standing, reverse=True)
        if self.rank == BY_GAIN:
            levels[2:] = [level for level in levels[2:] if level.fresh.gain > 0]
        before = _fresh_figures(objective, objective.start_from) if objective.start_from else None
        return Evolution(levels, generation, self.rank, before, [])

    def _contenders(self, search: GainSearch, ranked: list[Elite], count: int) -> list[Elite]:
        """The likeliest winners, ranked anew after more trials, less any that would be shown outside the limits."""
        optimistic = search.ranked(
            [*ranked[:_SCREENED], *spread(ranked, 3 * count), *self._different(ranked, count + 3)]
        )
        with task("Choosing the levels", 2) as advance:
            passed = list(
                compress(optimistic, map_each(_shows_within_limits, self.objective, optimistic, self.jobs, advance))
            )
            passed = pooled([*passed[:_CONTENDERS], *spread(passed, count + 2), *self._different(passed, count)])
            seeds = [seed_of("choosing", self.objective.seed, number) for number in range(_CHOOSING_SEEDS)]
            return search.ranked([*passed, *search.tried_on(passed, seeds, advance)]) or ranked[:1]

    def _different(self, ranked: Iterable[Kind], count: int) -> list[Kind]:
        """The first, and those after it that keep to the limits and share little with any before."""
        chosen: list[tuple[Kind, set[Any]]] = []
        for member in ranked:
            if len(chosen) == count:
                break
            is_repeat = member.genome and any(member.genome == other.genome for other, _ in chosen)
            if is_repeat or (chosen and member.score[LIMITS] < 0):
                continue
            parts = _parts_of(member, self.objective.start_from)
            if all(len(parts & others) < _MOST_OVERLAP * len(parts | others) for _, others in chosen):
                chosen.append((member, parts))
        return [member for member, _ in chosen]

    def _standing(self, level: Finalist) -> tuple[float, ...]:
        test = level.playtest
        if self.rank == BY_GAIN:
            return level.within_limits, level.fresh.gain
        return -self.objective.shortfall(test.seconds, test.wins, test.rooms), test.fitness, test.gain


def _shows_within_limits(objective: Objective, elite: Elite) -> bool:
    """With the user's seed, and on average with the fresh ones. It predicts no feelings, so their gain stays unseen."""
    plan = plan_of(objective.start_from, elite.genome)
    dungeon = plan.furnished(elite.placing)
    for seeds in ([objective.seed], _fresh_seeds(objective)):
        plays = Plays.joined([objective.scorer.trial(dungeon, plan.rooms, seed).plays for seed in seeds])
        if objective.shortfall(plays.mean_seconds, plays.wins / len(seeds), plan.rooms):
            return False
    return True


def _finalist(objective: Objective, member: Member) -> Finalist:
    dungeon = dungeon_of(member, objective.start_from)
    playtest = objective.scorer.playtest(dungeon, objective.seed, RATERS)
    within_limits = member.score[LIMITS] == objective.shortfall(playtest.seconds, playtest.wins, playtest.rooms) == 0
    return Finalist(member.genome, playtest, within_limits, _fresh_figures(objective, dungeon))


def _fresh_seeds(objective: Objective) -> range:
    return range(objective.seed + 1, objective.seed + 1 + FRESH_SEEDS)


def _fresh_figures(objective: Objective, dungeon: Dungeon) -> Figures:
    rooms = find_rooms(dungeon)
    trials = [objective.scorer.trial(dungeon, rooms, seed) for seed in _fresh_seeds(objective)]
    return mean_of(objective.scorer.figures(trials, _FRESH_RATERS))


def _parts_of(member: Member, own_map: Dungeon | None) -> set[Any]:
    """What tells levels apart: their floor tiles, counted from the start, or in a designer's own map their things."""
    dungeon = dungeon_of(member, own_map)
    if own_map:
        return set(placing_of(dungeon))
    floor = np.argwhere((dungeon.tiles != WALL) & (dungeon.tiles != OUTSIDE))[:, ::-1] - dungeon.places(START)[0]
    return {(x, y) for x, y in floor.tolist()}
