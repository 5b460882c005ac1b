"""Design gradients for any measure: one thing is tried in many places, over several seeds."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Unpack

import numpy as np
from scipy import special

from levelscope.features.measures import Measurer, MeasureSettings, require_measure
from levelscope.features.subject import LevelOptions, Source, Subject, open_subject
from levelscope.formats.text import plain_name
from levelscope.lenses.dungeon.walkable import UNREACHED, require_playable, steps_from_start
from levelscope.lenses.explore.setup import with_landmarks
from levelscope.model.chunks import require_dense_size
from levelscope.model.dungeon import FLOOR, TILES
from levelscope.model.field import Field
from levelscope.model.objects import SPECIAL_TAGS, Point, plain_tag, point
from levelscope.model.props import Prop
from levelscope.report.folder import Report, open_report, preview
from levelscope.report.maps import heatmaps
from levelscope.runtime import wording
from levelscope.runtime.arguments import public
from levelscope.runtime.arrays import Array
from levelscope.runtime.errors import InputError, require_range, unknown
from levelscope.runtime.options import Command, Length, Line, Option, Out, Workers
from levelscope.runtime.pool import Jobs
from levelscope.runtime.results import Brief
from levelscope.runtime.wording import readable, table_lines
from levelscope.search.gradient import OneByOne, try_edits
from levelscope.space.edits import with_blocks, with_moved, with_prop
from levelscope.space.storeys import storeys_of

FINALISTS, FRESH_SEEDS = 5, 20
CONFIDENCE = 0.95
DUNGEON_THINGS = {tile.name: tile.letter for tile in TILES if tile.name in ("ghost", "coin", "heart")}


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
class Placing(Brief):
    """The change in a measure with one thing at each site. It is NaN where the level could then not be finished."""

    subject: Subject
    what: str
    measure: str
    sites: Array  # [site, 3]
    middles: Array  # [site, 3] of the squares that they stand for
    spacing: float
    baseline: Array  # [seed]
    scores: Array  # [site, seed]
    best: list[BestPlace]
    notes: list[str]
    size: Sequence[float] | None = None  # of the object that was added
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
        rows = zip(
            self.subject.level.axes.outward(self.sites).tolist(),
            self.effects.tolist(),
            self.noise.tolist(),
            strict=True,
        )
        sites = [{"at": at, "effect": effect, "noise": noise} for at, effect, noise in rows if not math.isnan(effect)]
        base = {"baseline": float(self.baseline.mean()), "baseline_spread": float(self.baseline.std(ddof=1))}
        found = {"best": [place.to_json() for place in self.best], "sites": sites, "seeds": len(self.baseline)}
        ending = {"notes": self.notes, "report": self.report and str(self.report)}
        return {"what": self.what, "measure": self.measure} | base | found | ending


@dataclass(frozen=True, eq=False)
class _Trial:
    """The edit, and the sites that it is tried at. It is all that a worker needs to score one."""

    subject: Subject
    edit: Callable[[Subject, Point], Subject]
    what: str
    sites: Array
    middles: Array
    spacing: float
    notes: Sequence[str] = ()
    size: Sequence[float] | None = None


@public
def place(
    level: Source,
    what: str | None = None,
    *,
    move: Annotated[str | None, Option(metavar="OBJECT")] = None,
    size: Annotated[Sequence[float] | None, Option(metavar="W,H,D")] = None,
    measure: str | None = None,
    goal: Annotated[str | None, Option(metavar="PATTERN")] = None,
    lower: bool = False,
    grid: int = 20,
    seeds: int = 3,
    agent: str = "utility",
    sample: Annotated[float, Option(metavar="SHARE")] = 0.005,
    radius: Length = None,
    seed: int = 0,
    out: Out = None,
    jobs: Workers = None,
    **options: Unpack[LevelOptions],
) -> Placing:
    """Try one thing all over a level, and find where it raises a measure most.

    Args:
        level: A level or a dungeon.
        what: In a level, a tag such as landmark. In a dungeon, a ghost, a coin or a heart.
        move: Move the object of this name, and add nothing.
        size: The new object's width, height and depth. By default it suits the level.
        measure: Any measure's name. By default it is coverage, or with a `goal`, how near the level comes to that.
        goal: A pattern.
        lower: Seek the measure's lowest value.
        grid: About this many places are tried along each side.
        seeds: How many times each place is tried.
        agent: Who walks: utility, naive, random or curious.
        sample: For an isovist metric, the share of the places at each height to measure.
        radius: How far isovists reach. By default it is 256 for a body 2 high.
        seed: The same seed gives the same result.
        out: A folder for the data, the pictures and report.html.
        jobs: A number of threads, or any executor.
        **options: How the level is read and played. See `LevelOptions`.

    Returns:
        A Placing, with the `effects` at all the `sites`, and the `best` places scored again on fresh seeds.

    Raises:
        InputError: The edit cannot be made in this level, or the level has no value for the measure.

    Example:
        >>> found = levelscope.place("example:valley", "landmark", grid=2, seeds=2)
        >>> best = found.best[0]
    """
    require_range("grid", grid, 1, 200)
    require_range("seeds", seeds, 2, 1000)
    subject, settings = (
        open_subject(level, options),
        MeasureSettings(goal, seed, agent, sample=sample, radius=radius, is_quick=True),
    )
    if not subject.offers("level"):
        raise InputError("for a puzzle, use `gradient`")
    if what and move:
        raise InputError("give either a thing to place or an object to move, not both")
    report = open_report(out, subject.files)
    if subject.offers("dungeon"):
        if move or not (goal or measure):
            raise InputError("a dungeon takes a ghost, coin or heart to place, and a goal pattern or a measure")
        measure, trial = require_measure(measure or "gain"), _tile_trial(subject, (what or "ghost").lower(), grid)
    else:
        measure = require_measure(measure or ("progress" if goal else "coverage"))
        trial = _object_trial(subject, what or "landmark", move, size, grid)
    result = _try_everywhere(trial, Measurer(trial.subject, settings, [measure]), seeds, lower, jobs)
    if report is None:
        return result
    recorded = {"what": result.what, "measure": measure, "goal": goal, "grid": grid, "seeds": seeds, "size": size}
    return replace(result, report=_write_report(report, result, recorded | {"agent": agent, "seed": seed}))


# The edits


def _put_tile(letter: str, subject: Subject, at: Point) -> Subject:
    assert subject.dungeon is not None
    x, _, z = (int(part / (subject.markup.scale or 1)) for part in at)
    return replace(subject, dungeon=subject.dungeon.with_tile(x, z, letter))


def _put_prop(tag: str, size: Sequence[float], subject: Subject, at: Point) -> Subject:
    level, prop = subject.space.level, Prop(f"New {tag}", at, size, tags=[tag])
    if not level.is_blocks:
        return subject.with_space(subject.space.edited(with_prop(level, prop)))
    objects = (*level.objects, prop.built(len(level.objects))[0])
    return subject.with_space(subject.space.edited(replace(with_blocks(level, prop), objects=objects)))


def _move(index: int, subject: Subject, at: Point) -> Subject:
    return subject.with_space(subject.space.edited(with_moved(subject.space.level, index, at)))


def _tile_trial(subject: Subject, what: str, grid: int) -> _Trial:
    dungeon, tile = subject.dungeon, subject.markup.scale or 1
    assert dungeon is not None
    if what not in DUNGEON_THINGS:
        raise unknown("thing to put in a dungeon", what, DUNGEON_THINGS)
    require_playable(dungeon)
    free = np.argwhere((dungeon.tiles == FLOOR) & (steps_from_start(dungeon) != UNREACHED))[:, ::-1] + 0.5
    if not len(free):
        raise InputError("the dungeon has no free floor")
    spacing = math.ceil(math.sqrt(len(free)) / grid) * tile
    sites, middles = _one_for_each_square(np.insert(free * tile, 1, 0, axis=1), tile, spacing)
    return _Trial(subject, partial(_put_tile, DUNGEON_THINGS[what]), f"a {what}", sites, middles, spacing)


def _object_trial(subject: Subject, what: str, move: str | None, size: Sequence[float] | None, grid: int) -> _Trial:
    space = subject.in_memory().space
    # The landmarks are proposed now, or a new one would put an end to the proposing and pass for a change.
    level, notes = with_landmarks(space)
    subject, navgrid = subject.with_space(replace(space, grid=replace(space.grid, level=level))), space.grid
    nodes = np.flatnonzero(navgrid.nodes_in(space.reached) & navgrid.is_floor)
    places = navgrid.surface.positions(nodes if len(nodes) else np.array([space.start]))
    side = float(np.ptp(places[:, ::2], axis=0).max()) + navgrid.frame.cell
    if move is not None:
        names = [plain_name(thing.name) for thing in level.objects]
        if plain_name(move) not in names:
            raise unknown("object", move, [thing.name for thing in level.objects])
        edit, words = partial(_move, names.index(plain_name(move))), f"{move}, moved"
        with_moved(level, names.index(plain_name(move)), places[0])  # An edit that cannot be made says so now.
    else:
        if (tag := plain_tag(what)) not in SPECIAL_TAGS:
            raise unknown("thing to place", what, SPECIAL_TAGS)
        heights = [thing.size[1] for thing, is_far in zip(level.objects, space.backdrop, strict=True) if not is_far]
        width = max(side / 40, level.body.height)
        size = tuple(size or (width, max(*heights, 0, 5 * level.body.height), width))
        edit, words = partial(_put_prop, tag, size), f"a {tag.replace('_', ' ')}"
        Prop(tag, places[0], size)
        if level.is_blocks:
            require_dense_size(np.rint(size).astype(int))
    sites, middles = _one_for_each_square(places, navgrid.frame.cell, side / grid)
    return _Trial(subject, edit, words, sites, middles, side / grid, notes, size)


def _one_for_each_square(places: Array, cell: float, spacing: float) -> tuple[Array, Array]:
    """Of the places in each square of a grid, the lowest of those nearest its middle; and the middles."""
    squares, within = np.divmod(places[:, ::2] - places[:, ::2].min(axis=0) + cell / 2, spacing)
    numbers = (squares[:, 0] * (squares[:, 1].max() + 1) + squares[:, 1]).astype(np.int64)
    order = np.lexsort((places[:, 1], np.linalg.norm(within - spacing / 2, axis=1), numbers))
    chosen = order[np.unique(numbers[order], return_index=True)[1]]
    return places[chosen], places[chosen] + np.insert(spacing / 2 - within[chosen], 1, 0, axis=1)


# The search


def _scores(shared: tuple[_Trial, Measurer], job: tuple[Point | None, range]) -> list[float]:
    (trial, measurer), (at, seeds) = shared, job
    try:
        if at is not None:
            measurer = replace(measurer, subject=trial.edit(trial.subject, at))
            if measurer.why_unfinishable():
                return [math.nan] * len(seeds)
        values = [measurer.reseeded(seed).value(measurer.names[0]) for seed in seeds]
    except InputError:
        if at is None:
            raise
        return [math.nan] * len(seeds)
    return [math.nan if value is None else float(value) for value in values]


def _gains_by_chance_alone(trial: _Trial, measurer: Measurer, at: Point) -> bool:
    """Where nobody matches, a shorter play still raises the gain, as it lowers the chance."""
    if measurer.names[0] != "gain":
        return False
    return not replace(measurer, subject=trial.edit(trial.subject, at)).value("expected_share")


def _try_everywhere(trial: _Trial, measurer: Measurer, seeds: int, lower: bool, jobs: Jobs) -> Placing:
    """The best of many noisy scores is too good by chance, so the finalists are scored again with fresh seeds."""

    def tried(sites: Sequence[Point | None], seeds: range, label: str) -> Array:
        edits = [(site, seeds) for site in sites]
        batches = try_edits(OneByOne(_scores), (trial, replace(measurer)), edits, jobs=jobs, label=label)
        return np.array([scores for _, batch in batches for scores in batch]).reshape(len(sites), len(seeds))

    first, sign, (measure,) = measurer.settings.seed, -1 if lower else 1, measurer.names
    if (value := measurer.value(measure)) is None:
        raise InputError(f"this level has no value for {measure}, as " + measurer.measured(measure).why_no_value)
    sites = [point(site) for site in trial.sites]
    baseline = np.array([value, *_scores((trial, measurer), (None, range(first + 1, first + seeds)))])
    scores = tried(sites, range(first, first + seeds), "Places tried")
    effects = (scores - baseline).mean(axis=1)
    finalists = [site for site in np.argsort(-sign * effects, kind="stable")[:FINALISTS] if not np.isnan(effects[site])]
    fresh = range(first + seeds, first + seeds + max(FRESH_SEEDS, seeds))
    again = tried([None, *(sites[site] for site in finalists)], fresh, "Trying the best again")
    # The interval is widened for the number of finalists, by Bonferroni's rule.
    width = special.stdtrit(len(fresh) - 1, 1 - (1 - CONFIDENCE) / 2 / max(len(finalists), 1)) / math.sqrt(len(fresh))
    best = []
    for site, changes in zip(finalists, again[1:] - again[0], strict=True):
        effect, margin = float(changes.mean()), round(float(width * changes.std(ddof=1)), 12)
        if not math.isnan(effect):
            best.append(
                BestPlace(
                    trial.subject.level.axes.shown(sites[site]),
                    effect,
                    margin,
                    float(effects[site]),
                    sign * effect > margin + 1e-12 and not _gains_by_chance_alone(trial, measurer, sites[site]),
                )
            )
    best.sort(key=lambda place: -sign * place.effect)
    notes = [*trial.notes, *measurer.notes]
    if broken := int(np.isnan(effects).sum()):
        notes.insert(
            0, f"At {broken} sites the level could not be finished, or would have no value; they are left blank."
        )
    return Placing(
        trial.subject,
        trial.what,
        measure,
        trial.sites,
        trial.middles,
        trial.spacing,
        baseline,
        scores,
        best,
        notes,
        trial.size,
    )


# The text and the report


def _text(result: Placing) -> Iterator[Line]:
    base = readable(result.baseline.mean())
    yield f"Tried {result.what} at {len(result.sites)} sites. As it is, {result.measure} is {base}.\n"
    rows = [(wording.place(best.at), best.effect, best.margin, best.is_clear) for best in result.best]
    yield from table_lines(("Best at", "Effect", "Margin", "Beyond noise"), rows)


def _write_report(report: Report, result: Placing, settings: Mapping[str, Any]) -> Path:
    sites = dict(zip("xyz", result.subject.level.axes.outward(result.sites).T, strict=True))
    report.csv("sites.csv", sites | {"effect": result.effects, "noise": result.noise})
    report.json("result.json", result.to_json())
    report.facts(
        {
            f"{result.measure} as it is": result.baseline.mean(),
            "Its spread over seeds": result.baseline.std(ddof=1),
            "Sites": len(result.sites),
            "Best places beyond noise": sum(best.is_clear for best in result.best),
        }
    )
    report.notes(result.notes)
    report.heading("The best places")
    report.text(
        "The best of many noisy scores is too good by chance, so these were tried again with fresh seeds. The margin"
        " is a 95% interval, widened for the number of finalists."
    )
    rows = [
        (rank, wording.place(best.at), best.effect, best.margin, best.first_effect, best.is_clear)
        for rank, best in enumerate(result.best, 1)
    ]
    report.table(rows, ["Rank", "At", "Effect", "Margin", "On the map", "Beyond noise"])
    storeys, labels = (
        storeys_of(result.subject.space),
        [(str(rank), result.subject.level.axes.taken(best.at)) for rank, best in enumerate(result.best, 1)],
    )
    maps = [
        ("effect", f"Change in {result.measure}", result.field(), True, "Red raises it and blue lowers it."),
        ("noise", "Noise", Field("noise", result.sites, result.noise), False, "The standard error of each effect."),
    ]
    for name, title, field, signed, caption in maps:
        fields = [(title, replace(field, positions=result.middles))]
        (picture,) = heatmaps(fields, storeys, signed=signed, square=result.spacing, labels=labels)
        report.picture(f"{name}.png", picture, caption)
    return report.finish("place", f"Where {result.what} would help {result.subject.name}", settings)


COMMANDS = [Command(place, _text, html=preview(lambda report, result: _write_report(report, result, {})))]
