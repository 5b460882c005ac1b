"""A playable space made ready for agents: its objects as arrays, its distances, and the way from start to end."""

import math
from dataclasses import dataclass, replace

import numpy as np

from levelscope.lenses.explore.modules import standing_scores, volumes
from levelscope.lenses.explore.obstacles import obstacle_of
from levelscope.lenses.explore.rules import MODULES, Rules
from levelscope.lenses.explore.scanning import Senses
from levelscope.model.level import Level
from levelscope.model.objects import LANDMARK, SPECIAL_TAGS, LevelObject
from levelscope.runtime.arrays import Array
from levelscope.runtime.caching import cached_property
from levelscope.runtime.compiling.kernels import hot_kernel
from levelscope.runtime.errors import InputError
from levelscope.runtime.notes import about, setting
from levelscope.runtime.results import Brief
from levelscope.runtime.wording import readable
from levelscope.space.builds import TREE
from levelscope.space.diagnosis import smaller_body_advice
from levelscope.space.navgrid import NavGrid
from levelscope.space.object_index import ObjectIndex, index_objects
from levelscope.space.playable import VIEW_LENGTH, PlayableSpace
from levelscope.space.routes import NODE, joined_routes, walk_straight
from levelscope.space.sight import occluders_of
from levelscope.space.surface import NOWHERE

# Times its height: a landmark is made out while it is about one degree high, and any other object while it is two.
_LANDMARK_RANGE, _OBJECT_RANGE = 60, 30
_MOST_PROPOSED = 12
_STANDS_OUT = 3  # times the median volume


@dataclass(frozen=True, eq=False)
class Perception:
    """All that it takes to say what a walk through a level sees and covers. Its rules have every length filled in."""

    space: PlayableSpace
    level: Level  # The space's, with landmarks proposed if it has no tags.
    rules: Rules
    sees_by_size: bool  # False if a view length was given, which then holds for every object.
    notes: tuple[str, ...] = ()

    @property
    def grid(self) -> NavGrid:
        return self.space.grid

    @cached_property
    def objects(self) -> ObjectIndex:
        ranges = np.array([self._range_of(thing) for thing in self.level.objects], float)
        return index_objects(self.level, max(self.rules.visit_distance / 2, self.level.body.height), ranges)

    def _range_of(self, thing: LevelObject) -> float:
        """The view length shrinks with a small level, but what looms large is seen however small the level is."""
        if not self.sees_by_size:
            return self.rules.view_length
        unshrunk, height = VIEW_LENGTH * self.level.unit, thing.size[1]
        if LANDMARK in thing.tags:
            return max(self.rules.view_length, unshrunk, _LANDMARK_RANGE * height)
        return max(self.rules.view_length, min(unshrunk, _OBJECT_RANGE * height))

    @cached_property
    def heeded(self) -> Array:
        """A mask of the objects that agents take notice of: all but the backdrop that has no tag for them."""
        is_tagged = np.array([not thing.tags.isdisjoint(SPECIAL_TAGS) for thing in self.level.objects], np.bool_)
        return np.asarray(is_tagged | ~self.space.backdrop)

    @cached_property
    def senses(self) -> Senses:
        rules, grid = self.rules, self.grid
        return Senses(
            objects=self.objects.only(self.heeded),
            occluders=grid.occluders
            if rules.occlusion
            else occluders_of(grid.occluders.columns, grid.occluders.frame, blocking=False),
            standing=standing_scores(self.level.objects, self.objects.boxes, self.heeded, rules),
            weights=np.array(rules.module_weights()[: len(MODULES)]),
            eye_height=grid.body.eye,
            least_shadow=rules.least_shadow,
            full_shadow=rules.full_shadow,
        )

    @cached_property
    def coverage_corner(self) -> Array:
        """The least x, z of the coverage cells. They are centred on the reachable ground, so they move with it."""
        bounds, size = self.space.bounds[:, ::2], self.rules.coverage_cell
        counts = np.ceil(np.ptp(bounds, axis=0) / size - 1e-6)
        return np.asarray(bounds.mean(axis=0) - counts * size / 2)

    @cached_property
    def reachable_cells(self) -> Array:
        """An [x, z] mask of the coverage cells that hold reachable ground."""
        frame, size = self.grid.frame, self.rules.coverage_cell
        xs = (frame.x + (np.arange(frame.width) + 0.5) * frame.cell - self.coverage_corner[0]) // size
        zs = (frame.z + (np.arange(frame.depth) + 0.5) * frame.cell - self.coverage_corner[1]) // size
        cells = np.zeros(((self.space.bounds[1, ::2] - self.coverage_corner) // size).astype(int) + 1, np.bool_)
        surface = self.grid.surface
        _mark_cells(surface.cells, surface.patch, self.space.reached, xs.astype(np.int64), zs.astype(np.int64), cells)
        return cells


@hot_kernel
def _mark_cells(columns: Array, patches: Array, reached: Array, xs: Array, zs: Array, cells: Array) -> None:
    """`xs` and `zs` give the coverage cell of each row of columns."""
    for node in range(len(columns)):
        if patches[node] != NOWHERE and reached[patches[node]]:
            cells[xs[columns[node, 0]], zs[columns[node, 1]]] = True


@dataclass(frozen=True, eq=False)
class ExploreSetup(Brief):
    """A level that is ready for agents. `levelscope.prepare` makes one, and `explore` takes it."""

    perception: Perception
    start: int
    step_size: float

    @property
    def space(self) -> PlayableSpace:
        return self.perception.space

    @property
    def grid(self) -> NavGrid:
        return self.space.grid

    @property
    def level(self) -> Level:
        return self.perception.level

    @property
    def rules(self) -> Rules:
        return self.perception.rules

    @property
    def end(self) -> int:
        return self.space.walk_end

    @property
    def end_is_true(self) -> bool:
        """False where the end cannot be reached, and the nearest place stands in for it."""
        return self.space.end is None or self.space.is_finished

    @property
    def notes(self) -> list[str]:
        notes, at = [*self.space.notes, *self.perception.notes], self.level.axes.place(self.space.position(self.end))
        if self.space.end is None:
            notes.append(
                about(
                    "end", f"The end had to be chosen, far from the start: {at}. Set it with " + setting(end=None) + "."
                )
            )
        elif not self.end_is_true:
            verdict = "No way to the end is known" if self.space.why_unknown else "The end cannot be reached"
            notes.append(about("end", f"{verdict}, so agents stop at {at}, as near as they get."))
        return notes

    @cached_property
    def shortest_by_stage(self) -> list[Array]:
        return list(self.space.walk_from(self.start))

    @cached_property
    def shortest(self) -> Array:
        return joined_routes(self.shortest_by_stage)

    def varied(self, random: np.random.Generator) -> "ExploreSetup":
        """With the start moved by up to one step, and that step changed by up to a quarter."""
        x, z, stride = random.uniform(-1, 1, 3)
        router, (at_x, at_y, at_z) = self.grid.router(), self.space.position(self.start)
        router.route[0] = (at_x, at_y, at_z, self.start, 0, 0)
        count, _ = walk_straight(router, 1, at_x + x * self.step_size, at_z + z * self.step_size, False)
        return replace(self, start=int(router.route[count - 1, NODE]), step_size=self.step_size * (1 + stride / 4))

    def edited(self, level: Level) -> "ExploreSetup":
        """The setup of a level made by `with_prop` or `with_moved`. Only the changed rows are cut again."""
        return set_up(replace(self.perception, space=self.space.edited(level), level=level), partial=True)


def perception_of(space: PlayableSpace, rules: Rules) -> Perception:
    level, notes = with_landmarks(space)
    least_length = space.body.radius + 1.5 * max(space.grid.frame.cell, space.body.radius)
    settled = rules.settled(space.side, level.unit, least_length)
    if abs(settled.distance_scale - 1) > 0.005 and not rules.distance_scale:
        notes.append(
            about(
                "scale",
                f"To suit the level and the body, the paper's distances are scaled by {settled.distance_scale:.3g}, so"
                f" agents visit within {readable(settled.visit_distance)}.",
            )
        )
    if not level.objects:
        notes.append(
            about(
                "no_value", "The level has no objects, so nothing draws an agent aside and inspection is not measured."
            )
        )
    return Perception(space, level, settled, not rules.view_length, tuple(notes))


def set_up(perception: Perception, *, partial: bool) -> ExploreSetup:
    """With `partial`, an end that is out of reach gives way to the nearest place that is not."""
    space = perception.space
    if space.end is not None and not space.is_finished and not partial:
        start, end, nearest = (space.position(node) for node in (space.start, space.end, space.walk_end))
        place, advice = space.level.axes.place, smaller_body_advice(space.grid, (np.array(start), np.array(end)))
        raise InputError(
            f"{space.level.path or space.level.name}: the end {place(end)} cannot be reached from the start"
            f" {place(start)}. Walkable ground comes within {readable(math.dist(nearest, end))} of it, at"
            f" {place(nearest)}. {obstacle_of(space).words} Move the end, add a link in the side file, or use "
            + setting(partial=True)
            + " to explore the reachable part."
            + advice
        )
    return ExploreSetup(perception, space.start, perception.rules.step_size)


def with_landmarks(space: PlayableSpace) -> tuple[Level, list[str]]:
    """In a level with no tags for the modules, the objects that stand out by size become landmarks."""
    level, in_play = space.level, np.flatnonzero(~space.backdrop)
    if not len(in_play) or any(thing.tags.intersection(SPECIAL_TAGS) for thing in level.objects):
        return level, []
    sizes = volumes(np.array([(*thing.low, *thing.high) for thing in level.objects]))[in_play]
    types = np.array([thing.type for thing in level.objects])[in_play]
    if level.is_blocks:  # Trees that touch are one object, so a large one is only a thicket.
        sizes = np.where(types == TREE, np.minimum(sizes, np.median(sizes)), sizes)
    largest = np.argsort(-sizes, kind="stable")[: min(_MOST_PROPOSED, len(sizes) // 8 + 1)]
    usual = np.median(np.delete(sizes, largest)) if len(sizes) > 1 else 0

    def stands_out(index: int) -> bool:
        alike = sizes[types == types[index]]
        is_one_of_many = len(alike) > 10 and sizes[index] < 1.2 * np.percentile(alike, 75)
        return bool(sizes[index] >= _STANDS_OUT * usual and not is_one_of_many)

    chosen = in_play[list(filter(stands_out, largest.tolist()))].tolist()
    objects = (thing.tagged([LANDMARK]) if index in chosen else thing for index, thing in enumerate(level.objects))
    names = ", ".join(level.objects[index].name for index in chosen)
    proposal = f"these stand out by size and are taken as landmarks: {names}" if chosen else "none stands out by size"
    return replace(level, objects=tuple(objects)), [f"No object is tagged. Types come from names, and {proposal}."]
