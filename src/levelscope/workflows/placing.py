"""Design gradients for any measure: one thing is tried in many places, over several seeds."""

import math
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from scipy import special

from levelscope.formats.text import plain_name
from levelscope.lenses.dungeon.ground import UNREACHED, require_playable, steps_from_start
from levelscope.lenses.dungeon.judge import QUICK_RATERS
from levelscope.model.chunks import paste, require_dense_size
from levelscope.model.dungeon import FLOOR, TILES, Dungeon
from levelscope.model.field import Field
from levelscope.model.kinds import Kind
from levelscope.model.level import Level
from levelscope.model.objects import SPECIAL_TAGS, Point, plain_tag, point
from levelscope.model.props import Prop
from levelscope.runtime.arrays import Array
from levelscope.runtime.errors import InputError, require_range, unknown
from levelscope.runtime.pool import Jobs
from levelscope.search.gradient import OneByOne, try_edits
from levelscope.space.edits import with_moved, with_prop
from levelscope.workflows.catalogue import How
from levelscope.workflows.measures import Measurer, judge_of

DUNGEON_THINGS = {tile.name: tile.letter for tile in TILES if tile.name in ("ghost", "coin", "heart")}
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


@dataclass(frozen=True, eq=False)
class Trial:
    """All that a worker needs to score an edit."""

    base: Measurer
    edit: Callable[[Any, Point], Any]
    measure: str
    what: str
    sites: Array
    middles: Array
    spacing: float


@dataclass(frozen=True)
class _PutTile:
    letter: str

    def __call__(self, dungeon: Dungeon, at: Point) -> Dungeon:
        return dungeon.with_tile(int(at[0]), int(at[2]), self.letter)


@dataclass(frozen=True)
class _PutProp:
    tag: str
    size: Sequence[float]

    def __call__(self, level: Level, at: Point) -> Level:
        prop = Prop(f"New {self.tag}", at, self.size, tags=[self.tag])
        if not level.is_blocks:
            return with_prop(level, prop)
        thing, chunks = prop.built(len(level.objects))[0], dict(level.chunks)  # type: ignore[call-overload]
        low, size = np.rint(thing.low).astype(int), np.rint(self.size).astype(int).clip(1)
        require_dense_size(size)
        paste(chunks, np.full(size, level.palette.number(_PILLAR), np.uint16), tuple(low.tolist()))
        return replace(level, chunks=chunks, objects=(*level.objects, thing))


@dataclass(frozen=True)
class _Move:
    index: int

    def __call__(self, level: Level, at: Point) -> Level:
        return with_moved(level, self.index, at)


_PILLAR = Kind("levelscope:pillar")


def dungeon_trial(dungeon: Dungeon, what: str, measure: str, how: How, grid: int) -> Trial:
    if what not in DUNGEON_THINGS:
        raise unknown("thing to put in a dungeon", what, DUNGEON_THINGS)
    require_playable(dungeon)
    free = np.argwhere((dungeon.tiles == FLOOR) & (steps_from_start(dungeon) != UNREACHED))[:, ::-1] + 0.5
    if not len(free):
        raise InputError("the dungeon has no free floor")
    spacing = math.ceil(math.sqrt(len(free)) / grid)
    base = Measurer(dungeon, replace(how, raters=QUICK_RATERS), prepared=judge_of(how.pattern))
    sites = _one_for_each_square(np.insert(free, 1, 0, axis=1), 1, spacing)
    return Trial(base, _PutTile(DUNGEON_THINGS[what]), measure, f"a {what}", *sites, spacing)


def world_trial(
    level: Level, what: str | None, move: str | None, size: Sequence[float] | None, measure: str, how: How, grid: int
) -> Trial:
    stage = Measurer(level.in_memory(), how).stage
    level, ground = stage.level, stage.ground
    nodes = np.flatnonzero(ground.nodes_in(stage.reached) & ground.is_floor)
    places = ground.surface.positions(nodes if len(nodes) else np.array([stage.start]))
    side = float(np.ptp(places[:, ::2], axis=0).max()) + ground.frame.cell
    edit: Callable[[Level, Point], Level]
    if move is not None:
        names = [plain_name(thing.name) for thing in level.objects]
        if plain_name(move) not in names:
            raise unknown("object", move, [thing.name for thing in level.objects])
        edit, words = _Move(names.index(plain_name(move))), f"{move}, moved"
    else:
        if (tag := plain_tag(what or "")) not in SPECIAL_TAGS:
            raise unknown("thing to place", str(what), SPECIAL_TAGS)
        tallest = max([thing.size[1] for thing in level.objects] + [5 * level.body.height])
        width = max(side / 40, level.body.height)
        edit, words = _PutProp(tag, tuple(size or (width, tallest, width))), f"a {tag.replace('_', ' ')}"
    edit(level, point(places[0]))  # An edit that cannot be made says so now.
    base = Measurer(level, replace(how, vary=True), prepared=stage)
    sites = _one_for_each_square(places, ground.frame.cell, side / grid)
    return Trial(base, edit, measure, words, *sites, side / grid)


def _one_for_each_square(places: Array, cell: float, spacing: float) -> tuple[Array, Array]:
    """Of the places in each square of a grid, the lowest of those nearest its middle; and the middles."""
    squares, within = np.divmod(places[:, ::2] - places[:, ::2].min(axis=0) + cell / 2, spacing)
    numbers = (squares[:, 0] * (squares[:, 1].max() + 1) + squares[:, 1]).astype(np.int64)
    order = np.lexsort((places[:, 1], np.linalg.norm(within - spacing / 2, axis=1), numbers))
    chosen = order[np.unique(numbers[order], return_index=True)[1]]
    return places[chosen], places[chosen] + np.insert(spacing / 2 - within[chosen], 1, 0, axis=1)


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
