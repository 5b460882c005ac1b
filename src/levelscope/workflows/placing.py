"""Design gradients for any measure: one thing is tried in many places, over several seeds."""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from scipy import special

from levelscope.model.dungeon import Dungeon
from levelscope.model.field import Field
from levelscope.model.level import Level
from levelscope.model.objects import Point, point
from levelscope.runtime.arrays import Array
from levelscope.runtime.errors import InputError, require_range
from levelscope.runtime.pool import Jobs
from levelscope.search.gradient import OneByOne, try_edits
from levelscope.workflows.trials import Trial

FINALISTS, FRESH_SEEDS = 5, 20
CONFIDENCE = 0.95


@dataclass(frozen=True)
class BestPlace:
    """`effect` and its `margin` come from seeds that played no part in choosing the place."""

    at: Point
    effect: float
    margin: float
    first_effect: float  # What the map shows, which flatters a winner.
    is_clear: bool

    def to_json(self) -> dict[str, Any]:
        return asdict(self)


@dataclass(frozen=True, eq=False)
class Placing:
    """The change in a measure with one thing at each site. It is NaN where that breaks the level."""

    level: Level
    what: str
    measure: str
    sites: Array  # [site, 3]
    middles: Array  # [site, 3] of the squares that they stand for
    spacing: float
    baseline: Array  # [seed]
    scores: Array  # [site, seed]
    best: list[BestPlace]
    notes: list[str]
    report: Path | None = None

    @property
    def effects(self) -> Array:
        return np.asarray((self.scores - self.baseline).mean(axis=1))

    @property
    def noise(self) -> Array:
        """The standard error of each effect."""
        return np.asarray((self.scores - self.baseline).std(axis=1, ddof=1) / math.sqrt(len(self.baseline))).round(12)

    def field(self) -> Field:
        return Field(f"change in {self.measure}", self.sites, self.effects)

    def to_json(self) -> dict[str, Any]:
        rows = zip(self.sites.tolist(), self.effects.tolist(), self.noise.tolist(), strict=True)
        sites = [{"at": at, "effect": effect, "noise": noise} for at, effect, noise in rows if not math.isnan(effect)]
        base = {"baseline": float(self.baseline.mean()), "baseline_spread": float(self.baseline.std(ddof=1))}
        found = {"best": [place.to_json() for place in self.best], "sites": sites, "seeds": len(self.baseline)}
        ending = {"notes": self.notes, "report": self.report and str(self.report)}
        return {"what": self.what, "measure": self.measure} | base | found | ending


def _scores(trial: Trial, job: tuple[Point | None, range]) -> list[float]:
    at, seeds = job
    base = measurer = trial.base
    try:
        if at is not None:
            subject = trial.edit(base.subject, at)
            prepared = base.prepared if isinstance(subject, Dungeon) else base.stage.edited(subject)
            measurer = replace(base, subject=subject, prepared=prepared)
            if not isinstance(subject, Dungeon) and base.stage.end_is_true and not measurer.stage.end_is_true:
                return [math.nan] * len(seeds)
        values = [measurer.reseeded(seed).values([trial.measure])[trial.measure] for seed in seeds]
    except InputError:
        if at is None:
            raise
        return [math.nan] * len(seeds)
    return [math.nan if value is None else float(value) for value in values]


def _try(trial: Trial, sites: Sequence[Point | None], seeds: range, label: str, jobs: Jobs) -> Array:
    batches = try_edits(OneByOne(_scores), trial, [(site, seeds) for site in sites], jobs=jobs, label=label)
    return np.array([scores for _, batch in batches for scores in batch]).reshape(len(sites), len(seeds))


def try_everywhere(trial: Trial, seeds: int, lower: bool, jobs: Jobs) -> Placing:
    """The best of many noisy scores is too good by chance, so the finalists are scored again with fresh seeds."""
    require_range("seeds", seeds, 2, 1000)
    first, sign = trial.base.how.seed, -1 if lower else 1
    sites = [point(site) for site in trial.sites]
    baseline = np.array(_scores(trial, (None, range(first, first + seeds))))
    if np.isnan(baseline).any():
        raise InputError(f"this level has no value for {trial.measure}")
    scores = _try(trial, sites, range(first, first + seeds), "Places tried", jobs)
    effects = (scores - baseline).mean(axis=1)
    finalists = [site for site in np.argsort(-sign * effects, kind="stable")[:FINALISTS] if not np.isnan(effects[site])]

    fresh = range(first + seeds, first + seeds + max(FRESH_SEEDS, seeds))
    again = _try(trial, [None, *(sites[site] for site in finalists)], fresh, "Trying the best again", jobs)
    # The interval is widened for the number of finalists, by Bonferroni's rule.
    width = special.stdtrit(len(fresh) - 1, 1 - (1 - CONFIDENCE) / 2 / max(len(finalists), 1)) / math.sqrt(len(fresh))
    best = []
    for site, changes in zip(finalists, again[1:] - again[0], strict=True):
        effect, margin = float(changes.mean()), float(width * changes.std(ddof=1))
        if not math.isnan(effect):
            best.append(BestPlace(sites[site], effect, margin, float(effects[site]), sign * effect > margin + 1e-12))
    best.sort(key=lambda place: -sign * place.effect)
    broken = int(np.isnan(effects).sum())
    notes = [f"At {broken} sites it would block the way or leave no value; they are left blank."] * bool(broken)
    if not isinstance(trial.base.subject, Dungeon):
        notes += trial.base.stage.notes
    grid = trial.sites, trial.middles, trial.spacing
    return Placing(trial.base.level, trial.what, trial.measure, *grid, baseline, scores, best, notes)
