"""A level made ready for agents: its ground, its objects as arrays, and where they start and end."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from levelscope.lenses.explore.modules import standing_scores, volumes
from levelscope.lenses.explore.rules import MODULES, Rules
from levelscope.lenses.explore.scanning import Senses
from levelscope.model.level import Level
from levelscope.model.objects import LANDMARK, SPECIAL_TAGS
from levelscope.runtime.arrays import Array
from levelscope.runtime.caching import cached_property
from levelscope.runtime.errors import InputError, naming
from levelscope.runtime.wording import place, readable
from levelscope.space.builds import TREE, with_builds
from levelscope.space.diagnosis import check_ground
from levelscope.space.navgrid import NavGrid, build_navgrid, side_of
from levelscope.space.object_index import index_objects
from levelscope.space.playable import choose_places, out_of_reach
from levelscope.space.routes import route_between
from levelscope.space.sight import occluders_of

_MOST_PROPOSED = 12
_STANDS_OUT = 3  # times the median volume


@dataclass(frozen=True, eq=False)
class Perception:
    """All that it takes to say what a walk through a level sees. Its rules have every length filled in."""

    ground: NavGrid
    rules: Rules
    notes: tuple[str, ...] = ()

    @property
    def level(self) -> Level:
        return self.ground.level

    @cached_property
    def senses(self) -> Senses:
        rules, ground = self.rules, self.ground
        index = index_objects(self.level, max(rules.visit_distance / 2, ground.body.height))
        occluders = (
            ground.occluders
            if rules.occlusion
            else occluders_of(ground.occluders.columns, ground.frame, blocking=False)
        )
        standing = standing_scores(self.level.objects, index.boxes, rules)
        weights = np.array(rules.module_weights()[: len(MODULES)])
        return Senses(index, occluders, standing, weights, ground.body.eye, rules.least_shadow, rules.full_shadow)


@dataclass(frozen=True, eq=False)
class ExploreSetup:
    """Perception with a start and an end, which are nodes."""

    scenery: Perception
    start: int
    end: int
    end_is_true: bool = True  # False where the end cannot be reached, and the nearest place stands in for it.
    own_notes: tuple[str, ...] = ()

    @property
    def ground(self) -> NavGrid:
        return self.scenery.ground

    @property
    def level(self) -> Level:
        return self.scenery.level

    @property
    def rules(self) -> Rules:
        return self.scenery.rules

    @property
    def notes(self) -> list[str]:
        return [*self.level.notes(), *self.ground.notes, *self.scenery.notes, *self.own_notes]

    @cached_property
    def reached(self) -> Array:
        """A mask of patches."""
        return self.ground.reached_from(self.start)

    @cached_property
    def leads_to_end(self) -> Array:
        return self.ground.leading_to(self.end)

    @cached_property
    def shortest(self) -> Array:
        route = route_between(self.ground.router(), self.leads_to_end, self.start, self.end)
        assert route is not None
        return route

    @cached_property
    def reachable_cells(self) -> Array:
        """An [x, z] mask of the coverage cells that hold reachable ground."""
        frame, size = self.ground.frame, self.rules.coverage_cell
        xs, zs = (((np.arange(count) + 0.5) * frame.cell / size).astype(np.int32) for count in frame[3:])
        cells, columns = np.zeros((xs[-1] + 1, zs[-1] + 1), np.bool_), self.ground.surface.cells
        reached = self.ground.nodes_in(self.reached)
        cells[xs[columns[:, 0][reached]], zs[columns[:, 1][reached]]] = True
        return cells

    def edited(self, level: Level) -> "ExploreSetup":
        """The stage of a level made by `with_prop` or `with_moved`. Only the changed rows are cut again."""
        start, end = self.ground.surface.positions(np.array([self.start, self.end]))
        scenery = Perception(build_navgrid(level, like=self.ground), self.rules, self.scenery.notes)
        return set_up(scenery, start, end, partial=True)


def checked_ground(level: Level, cell: float | None = None) -> NavGrid:
    """The ground of a level with its objects, or an error that says why it has none to speak of."""
    with naming(level.path or level.name):
        ground = build_navgrid(level, cell)
        return check_ground(replace(ground, level=with_builds(level)))


def perception_of(ground: NavGrid, rules: Rules) -> Perception:
    settled = rules.settled(side_of(ground.level), ground.body.radius + 1.5 * ground.frame.cell)
    level, notes = _with_landmarks(ground.level)
    if settled.distance_scale < 0.995 and not rules.distance_scale:
        notes.append(
            f"The level is small, so the paper's distances are scaled by {settled.distance_scale:.3g}: agents see"
            f" {readable(settled.view_length)} units, and visit within {readable(settled.visit_distance)}."
        )
    if not level.objects:
        notes.append("The level has no objects, so nothing draws an agent aside and inspection is not measured.")
    return Perception(replace(ground, level=level), settled, tuple(notes))


def set_up(
    scenery: Perception, start: Sequence[float] | Array | None, end: Sequence[float] | Array | None, *, partial: bool
) -> ExploreSetup:
    """With `partial`, an end that is out of reach gives way to the nearest place that is not."""
    ground = scenery.ground
    with naming(ground.level.path or ground.level.name):
        first, last, notes = choose_places(ground, start, end)
        reached = ground.reached_from(first)
        if reached[ground.surface.patch[last]]:
            return ExploreSetup(scenery, first, last, True, notes)
        if not partial:
            raise InputError(out_of_reach(ground, first, last))
        nearest = ground.nearest(ground.surface.positions(last), reached)
    note = (
        f"The end cannot be reached, so agents stop at {place(ground.surface.positions(nearest))}, as near as they get."
    )
    return ExploreSetup(scenery, first, nearest, False, (*notes, note))


def _with_landmarks(level: Level) -> tuple[Level, list[str]]:
    """In a level with no tags for the modules, the objects that stand out by size become landmarks."""
    if not level.objects or any(thing.tags.intersection(SPECIAL_TAGS) for thing in level.objects):
        return level, []
    sizes = volumes(np.array([(*thing.low, *thing.high) for thing in level.objects]))
    types = np.array([thing.type for thing in level.objects])
    if level.is_blocks:  # Trees that touch are one object, so a large one is only a thicket.
        sizes = np.where(types == TREE, np.minimum(sizes, np.median(sizes)), sizes)
    largest = np.argsort(-sizes, kind="stable")[: min(_MOST_PROPOSED, len(sizes) // 8 + 1)]
    usual = np.median(np.delete(sizes, largest)) if len(sizes) > 1 else 0

    def stands_out(index: int) -> bool:
        alike = sizes[types == types[index]]
        is_one_of_many = len(alike) > 10 and sizes[index] < 1.2 * np.percentile(alike, 75)
        return bool(sizes[index] >= _STANDS_OUT * usual and not is_one_of_many)

    chosen = list(filter(stands_out, largest.tolist()))
    objects = (thing.tagged([LANDMARK]) if index in chosen else thing for index, thing in enumerate(level.objects))
    names = ", ".join(level.objects[index].name for index in chosen)
    proposal = f"these stand out by size and are taken as landmarks: {names}" if chosen else "none stands out by size"
    return replace(level, objects=tuple(objects)), [f"No object is tagged. Types come from names, and {proposal}."]
