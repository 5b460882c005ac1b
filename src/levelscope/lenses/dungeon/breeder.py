"""Evolves dungeons for goals, and picks several different good ones."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from levelscope.formats.goals import Limits
from levelscope.lenses.dungeon.generator import generate
from levelscope.lenses.dungeon.scoring import RATERS, Playtest, Scorer
from levelscope.model.dungeon import OUTSIDE, START, WALL, Dungeon
from levelscope.runtime.results import Brief
from levelscope.search.evolve import Generation, Genome, Score

LIMITS, FITNESS, GAIN = range(3)  # The parts of a score.
_MOST_OVERLAP = 0.5
_FRESH_SEEDS = 10


class Objective(NamedTuple):
    scorer: Scorer
    limits: Limits
    seed: int


@dataclass(frozen=True, eq=False)
class Finalist:
    genome: Genome
    playtest: Playtest
    within_limits: bool
    fresh_fitness: float  # The mean over plays with seeds that the search never met.
    path: Path | None = None

    def to_json(self) -> dict[str, Any]:
        scores = {
            name: getattr(self.playtest, name) for name in ("fitness", "expected_share", "chance", "gain", "wins")
        }
        about = {"fresh_fitness": self.fresh_fitness, "within_limits": self.within_limits, "genome": self.genome}
        return {"level": self.path and str(self.path), **scores, "game_seconds": self.playtest.seconds, **about}


@dataclass(frozen=True, eq=False)
class Evolution(Brief):
    """The levels that an evolution found, best first."""

    levels: list[Finalist]
    generation: Generation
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
        found = {"levels": [level.to_json() for level in self.levels], "generations": self.generation.number}
        level = {"level": self.level and str(self.level)}
        return level | self.best.to_json() | found | {"history": self.history, "notes": self.notes}


def score_genome(objective: Objective, genome: Genome) -> Score:
    return _score(objective.scorer.playtest(generate(genome), objective.seed), objective.limits)


def _score(playtest: Playtest, limits: Limits) -> Score:
    """Limits come first, then the paper's fitness. The gain over chance breaks ties, so that length cannot."""
    measured = [
        (playtest.seconds, limits.min_seconds, limits.max_seconds),
        (playtest.wins, limits.min_wins, None),
    ]
    if limits.min_rooms or limits.max_rooms:
        measured.append((playtest.rooms.kinds().count("room"), limits.min_rooms, limits.max_rooms))
    miss = sum(
        (max(1 - value / least, 0) if least else 0) + (max(value / most - 1, 0) if most else 0)
        for value, least, most in measured
    )
    return -miss, playtest.fitness, playtest.gain


def finalists(objective: Objective, generation: Generation, count: int) -> list[Finalist]:
    """The best levels whose floor plans differ, ranked anew with all the raters of a report."""
    plans: list[set[tuple[int, int]]] = []
    chosen: list[Finalist] = []
    for member in generation.ranked:
        if len(chosen) == count or (chosen and member.score[LIMITS] < 0):
            break
        dungeon = generate(member.genome)
        plan = _floor_plan(dungeon)
        if all(len(plan & other) <= _MOST_OVERLAP * len(plan | other) for other in plans):
            plans.append(plan)
            fresh = [
                objective.scorer.playtest(dungeon, objective.seed + 1 + more, 1).fitness for more in range(_FRESH_SEEDS)
            ]
            playtest = objective.scorer.playtest(dungeon, objective.seed, RATERS)
            chosen.append(Finalist(member.genome, playtest, member.score[LIMITS] == 0, float(np.mean(fresh))))
    return sorted(chosen, key=lambda finalist: _score(finalist.playtest, objective.limits), reverse=True)


def _floor_plan(dungeon: Dungeon) -> set[tuple[int, int]]:
    floor = np.argwhere((dungeon.tiles != WALL) & (dungeon.tiles != OUTSIDE))[:, ::-1] - dungeon.places(START)[0]
    return {(x, y) for x, y in floor.tolist()}
