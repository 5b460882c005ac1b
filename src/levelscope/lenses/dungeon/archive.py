"""The levels that a search for gain holds: their trials so far, their ranking, and their spread."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple

from levelscope.lenses.dungeon.objective import GAIN, LIMITS
from levelscope.lenses.dungeon.placing import Placing
from levelscope.lenses.dungeon.scoring import Figures
from levelscope.search.generations import Genome, Member

ALIKE_SECONDS, ALIKE_DAMAGE = 1.3, 20  # Levels play alike within this ratio of times and this much damage.
PROVEN_SEEDS = 3

_MOST_MISSED = 0.125  # The share of seeds with which a level may miss a limit.
_LAYOUTS_A_NICHE = 3
_HARSH_DAMAGE = 50


class Tally(NamedTuple):
    """Means over a level's trials."""

    shortfall: float
    missed: float  # Whether it missed a limit.
    squared_gain: float


@dataclass(frozen=True)
class Elite(Member):
    """A level, with its means over the seeds that it has been tried on. A designer's own map has an empty genome."""

    placing: Placing
    seeds: tuple[int, ...]
    figures: Figures
    tally: Tally

    @classmethod
    def of(cls, genome: Genome, placing: Placing, seeds: tuple[int, ...], figures: Figures, tally: Tally) -> "Elite":
        score = -tally.shortfall if tally.missed > _MOST_MISSED else 0.0, figures.fitness, figures.gain
        return cls(genome, score, placing, seeds, figures, tally)

    @classmethod
    def of_trial(cls, genome: Genome, placing: Placing, seed: int, shortfall: float, figures: Figures) -> "Elite":
        return cls.of(genome, placing, (seed,), figures, Tally(shortfall, float(shortfall > 0), figures.gain**2))

    def pooled_with(self, other: "Elite") -> "Elite":
        """With the trials of both, which are of the same level."""
        seeds = self.seeds + other.seeds

        def mean(ours: float, theirs: float) -> float:
            return (ours * len(self.seeds) + theirs * len(other.seeds)) / len(seeds)

        figures, tally = Figures(*map(mean, self.figures, other.figures)), Tally(*map(mean, self.tally, other.tally))
        return Elite.of(self.genome, self.placing, seeds, figures, tally)

    @property
    def level(self) -> tuple[object, ...]:
        """Equal for the same level."""
        return self.placing, *self.genome.values()

    @property
    def layout(self) -> object:
        """Equal for levels whose floors are much the same. Those of a designer's own map all count as different."""
        return self.genome.get("layout_seed", self.placing)

    @property
    def is_proven(self) -> bool:
        return len(self.seeds) >= PROVEN_SEEDS


def pooled(elites: Iterable[Elite]) -> list[Elite]:
    """One for each level, with all its trials."""
    levels: dict[object, Elite] = {}
    for elite in elites:
        known = levels.setdefault(level := elite.level, elite)
        if elite.seeds[0] not in known.seeds:
            levels[level] = known.pooled_with(elite)
    return list(levels.values())


def by_promise(elites: Sequence[Elite], caution: float = 0) -> list[Elite]:
    """Limits come first. Then comes the mean gain less its standard error, by how much the levels' gains vary.

    A level loses the share `caution` of its gain for each `_HARSH_DAMAGE` that it does beyond that much.
    """
    variances = [
        (one.tally.squared_gain - one.score[GAIN] ** 2) * len(one.seeds) / (len(one.seeds) - 1)
        for one in elites
        if one.is_proven
    ]
    deviation = math.sqrt(max(fmean(variances or [0]), 0))

    def promise(elite: Elite) -> tuple[float, float]:
        gain, harshness = elite.score[GAIN], max(elite.figures.damage / _HARSH_DAMAGE - 1, 0)
        return elite.score[LIMITS], gain - deviation / math.sqrt(len(elite.seeds)) - caution * harshness * abs(gain)

    return sorted(elites, key=promise, reverse=True)


def proven_first(ranked: Sequence[Elite]) -> list[Elite]:
    return sorted(ranked, key=lambda elite: (elite.score[LIMITS] < 0, not elite.is_proven))


def survivors(ranked: Sequence[Elite], count: int) -> list[Elite]:
    """The first `count`, and the best few layouts in each niche of play time and damage."""
    kept, niches = [], dict[tuple[int, int], set[object]]()
    for rank, elite in enumerate(ranked):
        niche = int(math.log(elite.figures.seconds, ALIKE_SECONDS)), int(elite.figures.damage / ALIKE_DAMAGE)
        layouts = niches.setdefault(niche, set())
        if elite.score[LIMITS] == 0 and len(layouts) < _LAYOUTS_A_NICHE and elite.layout not in layouts:
            layouts.add(elite.layout)
        elif rank >= count:
            continue
        kept.append(elite)
    return kept


def spread(ranked: Sequence[Elite], count: int) -> list[Elite]:
    """The best, and then each next best that beats chance, has another layout, and plays unlike all before it."""
    chosen = list(ranked[:1])
    for elite in ranked[1:]:
        if len(chosen) >= count:
            break
        is_good = elite.score[LIMITS] == 0 and elite.score[GAIN] > 0
        if is_good and not any(elite.layout == one.layout or play_alike(elite.figures, one.figures) for one in chosen):
            chosen.append(elite)
    return chosen


def play_alike(one: Figures, other: Figures) -> bool:
    ratio = max(one.seconds / other.seconds, other.seconds / one.seconds)
    return ratio < ALIKE_SECONDS and abs(one.damage - other.damage) < ALIKE_DAMAGE
