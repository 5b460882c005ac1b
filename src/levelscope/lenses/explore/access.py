"""What cannot be reached from the start, and the pits that cannot be left."""

import math
from dataclasses import dataclass
from itertools import compress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from levelscope.lenses.explore.finishing import JumpNeeded, Play, Step, finishing_play, jump_needed
from levelscope.lenses.explore.obstacles import Reason, obstacle_of
from levelscope.lenses.explore.reach import is_at_threshold, objects_in_reach
from levelscope.lenses.explore.roads import RoadGap
from levelscope.lenses.explore.settlement import Building, Settlement
from levelscope.lenses.explore.soft_locks import SoftLock, find_soft_locks
from levelscope.model.field import Field
from levelscope.model.level import Level
from levelscope.model.objects import DOOR, LevelObject, Point, point
from levelscope.model.understanding import Doubt, describe_doubts
from levelscope.runtime.arrays import Array, components
from levelscope.runtime.caching import cached_property
from levelscope.runtime.results import Brief
from levelscope.runtime.wording import place
from levelscope.space.jumps import STEP, crossings, is_in_mid_air, jumps_of, patches_from
from levelscope.space.navgrid import NavGrid
from levelscope.space.object_index import ObjectIndex, index_objects
from levelscope.space.playable import PlayableSpace
from levelscope.space.plays import TOO_MANY_STATES
from levelscope.space.states import TooManyStatesError
from levelscope.space.surface import NOWHERE
from levelscope.space.triggers import nodes_under, nodes_within

REACHABLE, UNREACHABLE, PIT, ROOF = range(4)
STATES = ("reachable", "unreachable", "pit", "roof")
_POINTS_TRIED = 64


class Place(NamedTuple):
    name: str
    at: Point
    area: float | None = None
    path: str | None = None  # Where its editor lists it.
    why_unknown: str | None = None  # What might still lead there, or out of a pit, if anything.


class Judged(NamedTuple):
    at: Point
    reachable: bool | None


@dataclass(frozen=True, eq=False)
class Access(Brief):
    """What a player can and cannot get to from the start.

    Attributes:
        route: The steps of a play that finishes the level, each with its `action`, `name`, `at` and `words`.
        soft_locks: The ways to lose the end without dying. Where there is no end to lose, they are the pits.
        possible_soft_locks: Those that something which was not understood may undo. Each says what, in `why_unknown`.
        obstacle: What stands in the way of an end that cannot be reached.
        jump_needed: The `height` and `distance` of a jump that would get there, or None.
        points: The points that were asked about, each with `at` and `reachable`.
        doors: The doors whose thresholds cannot be stood at, out of `door_count`.
        floors: The floors that cannot be reached, largest first.
        objects: The objects that cannot be touched.
        pits: The places that a player can fall into and not leave.
        roofs: The open tops of objects that cannot be reached, which are no fault.
        states: For each patch its number in STATES, or -1 for scraps, caves and buried planes.
    """

    space: PlayableSpace
    states: Array
    doors: list[Place]
    floors: list[Place]
    objects: list[Place]
    pits: list[Place]
    roofs: list[Place]
    door_count: int
    notes: list[str]
    points: list[Judged] | None = None
    report: Path | None = None
    settlement: Settlement | None = None

    @property
    def buildings(self) -> list[Building]:
        """In a level of blocks, each building's way in, floors, light and road."""
        return self.settlement.buildings if self.settlement else []

    @property
    def road_gaps(self) -> list[RoadGap]:
        """In a level of blocks, the gaps in the roads."""
        return self.settlement.road_gaps if self.settlement else []

    @property
    def grid(self) -> NavGrid:
        return self.space.grid

    @property
    def start(self) -> Point:
        return self.grid.level.axes.shown(self.space.position(self.space.start))

    @cached_property
    def play(self) -> Play | None:
        return finishing_play(self.space) if self.end_is_reachable else None

    @property
    def route(self) -> list[Step]:
        return self.play.steps if self.play else []

    @cached_property
    def _soft_locks(self) -> list[SoftLock] | None:
        """None past the search's limit."""
        if self.end_is_reachable:
            try:
                return find_soft_locks(self.space)
            except TooManyStatesError:
                return None
        pits = [] if self.grid.level.why_groundless or self.space.end is not None else self.pits
        words = "Drop into the pit at {}, and there is no way out."
        return [
            SoftLock("drop", "pit", pit.at, pit.area or 0, True, words.format(place(pit.at)), (), pit.why_unknown)
            for pit in pits
        ]

    @property
    def soft_locks(self) -> list[SoftLock]:
        return [lock for lock in self._soft_locks or () if not lock.why_unknown]

    @property
    def possible_soft_locks(self) -> list[SoftLock]:
        return [lock for lock in self._soft_locks or () if lock.why_unknown]

    @property
    def why_soft_locks_unknown(self) -> str:
        """Why there may be more soft locks than are listed, or nothing."""
        if self._soft_locks is None:
            return "they hang on " + describe_doubts([TOO_MANY_STATES])
        return next(("one may hang on " + lock.why_unknown for lock in self._soft_locks if lock.why_unknown), "")

    @cached_property
    def reason(self) -> Reason:
        return obstacle_of(self.space)

    @property
    def obstacle(self) -> str:
        return self.reason.words

    @cached_property
    def jump_needed(self) -> JumpNeeded | None:
        return jump_needed(self.space)

    @property
    def end_is_reachable(self) -> bool | None:
        """None for a level with no end, or where `space.why_unknown` says why it cannot be known."""
        return self.space.end_is_reachable

    @property
    def reachable_area(self) -> float:
        return float(self.grid.areas[self.states == REACHABLE].sum())

    def field(self, spacing: float = 0) -> Field:
        """Places to stand about `spacing` apart, each with the number of its state in STATES."""
        surface, stride = self.grid.surface, max(round(spacing / self.grid.frame.cell), 1)
        states = np.append(self.states, -1)[surface.patch]
        nodes = np.flatnonzero((states >= 0) & (surface.cells % stride == 0).all(axis=1))
        return Field("access", surface.positions(nodes), states[nodes].astype(float))

    def places(self) -> dict[str, list[Place]]:
        return {name: getattr(self, name) for name in ("doors", "floors", "objects", "pits", "roofs")}

    def to_json(self) -> dict[str, Any]:
        answer: dict[str, Any] = {
            "start": self.start,
            "end_is_reachable": self.end_is_reachable,
            "why_unknown": self.space.why_unknown or None,
            "reachable_area": self.reachable_area,
            "route": [step._asdict() for step in self.route],
            "soft_locks": [lock._asdict() for lock in self.soft_locks],
            "possible_soft_locks": [lock._asdict() for lock in self.possible_soft_locks],
            "why_soft_locks_unknown": self.why_soft_locks_unknown or None,
            "obstacle": self.obstacle or None,
            "body": self.space.body.to_json(),
            "jump_needed": self.jump_needed._asdict() if self.jump_needed else None,
        }
        if self.points is not None:
            answer["points"] = [judged._asdict() for judged in self.points]
        answer |= {"door_count": self.door_count, "object_count": len(self.grid.level.objects)}
        answer["gap"] = self.space.gap.to_json() if self.space.gap else None
        lists = {name: [one._asdict() for one in places] for name, places in self.places().items()}
        ending = {"cell_size": self.grid.frame.cell, "notes": self.notes, "report": self.report and str(self.report)}
        return answer | (self.settlement.to_json() if self.settlement else {}) | lists | ending


def find_access(space: PlayableSpace) -> Access:
    grid, level, body, reached = space.grid, space.level, space.body, space.reached
    pits, mouths = _pits(space)
    floor_of, axes = _floors(space, pits), level.axes
    areas, floor_areas = (np.bincount(floor_of, by_patch, len(reached)) for by_patch in (grid.areas, grid.floor_areas))
    mouths = np.bincount(floor_of, mouths, len(reached)) > 0
    states = np.where(
        reached, REACHABLE, np.where((floor_areas >= body.height**2) & _is_there_at_first(space), UNREACHABLE, -1)
    )
    states[pits] = np.where(mouths | (floor_areas > 0), PIT, -1)[pits]
    end_patch = None if space.end is None else floor_of[grid.surface.patch[space.end]]
    if space.end is not None and not reached[grid.surface.patch[space.end]]:
        states[end_patch] = UNREACHABLE  # However small it is, and whatever it is the top of.
    index = index_objects(level, body.height, np.zeros(len(level.objects)))
    listed: dict[int, list[Place]] = {UNREACHABLE: [], PIT: [], ROOF: []}
    node_floors = np.append(floor_of, NOWHERE)[grid.surface.patch]
    order = np.argsort(node_floors, kind="stable")
    firsts = np.searchsorted(node_floors[order], np.arange(len(reached) + 1))
    is_listed = (states == UNREACHABLE) | ((states == PIT) & mouths)
    for patch in np.flatnonzero(is_listed & (floor_of == np.arange(len(reached)))):
        nodes = order[firsts[patch] : firsts[patch + 1]]
        points = grid.surface.positions(nodes)
        middle = point(points[np.linalg.norm(points - points.mean(axis=0), axis=1).argmin()].round(3))
        is_covered = bool(np.isfinite(grid.headroom(nodes)).mean() > 0.5)
        name, holder, is_top = _described(grid, index, points, is_covered)
        if states[patch] == UNREACHABLE and patch != end_patch:
            is_outside = (
                grid.is_buried(nodes)
                if is_covered
                else body.physics.is_sealed and grid.is_open_up_to(nodes[len(nodes) // 2], math.inf)
            )
            if is_outside or (holder is not None and space.backdrop[holder]):
                states[patch] = -1
                continue
            if holder is not None and is_top and not _is_platform(grid, level.objects[holder], middle):
                states[patch] = ROOF
        doubts = _doubts_about(space, np.flatnonzero(floor_of == patch), states[patch])
        listed[states[patch]].append(
            Place(name, axes.shown(middle), float(areas[patch]), None, describe_doubts(doubts) or None)
        )
    floors, pit_places, roofs = (sorted(places, key=lambda one: -(one.area or 0)) for places in listed.values())
    doors = [*level.doors, *(thing for thing in level.objects if DOOR in thing.tags)]
    doors = [door for door in doors if _is_in_the_area(level, door)]
    is_missed = ~objects_in_reach(space, index) & ~space.backdrop
    missed = (thing for thing in compress(level.objects, is_missed) if _is_in_the_area(level, thing))
    return Access(
        space=space,
        states=states[floor_of],
        doors=[_out_of_reach(space, door) for door in doors if not is_at_threshold(grid, reached, door)],
        floors=floors,
        objects=[
            _out_of_reach(space, one)
            for one in missed
            if DOOR not in one.tags and one.use not in ("scenery", "working")
        ],
        pits=pit_places,
        roofs=roofs,
        door_count=len(doors),
        notes=space.notes,
    )


def _doubts_about(space: PlayableSpace, patches: Array, state: int) -> list[Doubt]:
    if withholding := space.level.understanding.withholding("verdict"):
        return [withholding]
    if state == PIT:
        return space.suppositions.could_leave(int(patches[0]))
    return space.suppositions.could_reach(patches) if state == UNREACHABLE else []


def _out_of_reach(space: PlayableSpace, thing: LevelObject) -> Place:
    box, surface, withholding = (
        np.array([thing.low, thing.high]),
        space.grid.surface,
        space.level.understanding.withholding("verdict"),
    )
    doubts = [withholding] if withholding else []
    if space.suppositions.doubts and not doubts:
        near = nodes_within(surface, *(box + np.array([[-1], [1]]) * space.body.height / 2))
        patches = np.unique(surface.patch[near])
        doubts = space.suppositions.could_reach(patches[~space.reached[patches]], box)
    return Place(
        thing.name, space.level.axes.shown(thing.foot), None, thing.path or None, describe_doubts(doubts) or None
    )


def _is_in_the_area(level: Level, thing: LevelObject) -> bool:
    """Nothing is walked outside an area, so what lies there or on its rim is not known to be out of reach."""
    if not level.focus:
        return True
    (x0, z0, x1, z1), (x, _, z), rim = level.focus, thing.foot, level.body.height
    return x0 + rim <= x <= x1 - rim and z0 + rim <= z <= z1 - rim


def judge_points(space: PlayableSpace, feet: Array) -> list[Judged]:
    """Whether a player can stand at each of the [n, 3] places, or fall from there to where they can."""
    grid, level, judged = space.grid, space.level, []
    body = level.body
    within = 0.71 if level.axes.counts_blocks else body.radius - body.overhang[0] + 1.5 * grid.frame.cell
    for given, inward in zip(feet, level.axes.inward(feet), strict=True):
        x, y, z = level.axes.centred(inward)
        nodes = nodes_under(grid.surface, (x, y, z), within, min(body.step, 0.3 * body.height) + 1e-3)
        is_reached = any(space.reached[grid.surface.patch[node]] and grid.is_open_up_to(node, y) for node in nodes)
        is_unknown = level.why_groundless or (
            not is_reached and space.suppositions.could_reach(grid.surface.patch[nodes])
        )
        at = point(given) if len(given) == 3 else level.axes.shown(inward)
        judged.append(Judged(at, None if is_unknown else is_reached))
    return judged


def _floors(space: PlayableSpace, pits: Array) -> Array:
    """For each patch, the first patch of its floor. Doors and zones cut a floor that is out of reach into patches."""
    patches = np.arange(len(pits))
    if not space.level.workings.has_logic:
        return patches
    moves, is_there = space.grid.moves, _is_there_at_first(space)
    one, other = space.grid.surface.patch[np.stack([moves.sources, moves.targets])[:, moves.kinds == STEP]]
    kind = np.where(is_there & (pits | ~space.reached), pits, -1 - patches)
    one, other = one[kind[one] == kind[other]], other[kind[one] == kind[other]]
    groups = components(len(pits), one, other)
    return np.asarray(np.unique(groups, return_index=True)[1][groups])


def _is_there_at_first(space: PlayableSpace) -> Array:
    """A mask of the patches that no mover fills as the level begins."""
    if not space.level.workings.movers:
        return np.ones(len(space.reached), np.bool_)
    return space.plays.open_patches(space.plays.first)


def _pits(space: PlayableSpace) -> tuple[Array, Array]:
    """The patches that a fall leads to and that lead neither back nor on, and those of them that are entered first.

    An agent never jumps down farther than its body's drop, but a player may slip, so here any fall counts.
    """
    grid, surface, start = space.grid, space.grid.surface, space.start
    jumps = grid.jumps
    if grid.body.drop < grid.body.physics.deadly_fall:
        jumps = jumps_of(surface, grid.moves_within(grid.body.physics.deadly_fall), grid.body.height)
    entered, backward = (
        patches_from(jumps.onward, surface.patch[start]),
        crossings(surface, jumps.targets, jumps.sources),
    )
    # With no end, the main floor is the place to get back to.
    homes = {
        int(surface.patch[start]),
        int(surface.patch[space.walk_end]) if space.end is not None else space.main_patch,
    }
    if grid.level.workings.has_exits:
        homes.update(space.plays.graph.target[space.plays.exits].tolist())
    homes.update(np.flatnonzero((grid.harmful_areas > 0) | grid.is_by_death).tolist())  # To die is not to be stuck.
    homes.update(_dead_drops(space, jumps.sources))
    if grid.level.workings.has_logic:
        entered &= space.reached
    safe = np.zeros_like(entered)
    for home in homes:
        if not safe[home]:
            safe |= patches_from(backward, home)
    for patch in np.flatnonzero(entered & ~safe & ~grid.has_air).tolist():  # Nor is to drown.
        safe[patch] = not (patches_from(jumps.onward, patch) & grid.has_air).any()
    mouths = np.zeros_like(safe)
    mouths[surface.patch[jumps.targets[(safe & entered)[surface.patch[jumps.sources]]]]] = True
    return entered & ~safe, mouths


def _dead_drops(space: PlayableSpace, sources: Array) -> list[int]:
    """The patches in mid-air that have nothing under them."""
    surface = space.grid.surface
    caught = np.unique(surface.patch[is_in_mid_air(surface, np.arange(len(surface.y)))])
    return list(np.setdiff1d(caught[caught != NOWHERE], surface.patch[sources]))


def _described(grid: NavGrid, index: ObjectIndex, points: Array, is_covered: bool) -> tuple[str, int | None, bool]:
    """Words for where a patch is, the smallest object whose bounds hold it, and whether it is its open top."""
    slack = grid.frame.cell
    around = (index.boxes[:, :3] <= points.min(axis=0) + slack) & (index.boxes[:, 3:] >= points.max(axis=0) - slack)
    holders = np.flatnonzero(around.all(axis=1)).tolist()
    if not holders and not is_covered:
        holders = _tops_under(index, points, slack)
    if not holders:
        return "under cover" if is_covered else "in the open", None, False
    number = min(holders, key=lambda one: math.prod(grid.level.objects[one].size))
    holder = grid.level.objects[number]
    is_top = not is_covered and points[:, 1].mean() > holder.low[1] + 0.5 * holder.size[1]
    return f"{'on' if is_top else 'in'} {holder.name}", number, bool(is_top)


def _tops_under(index: ObjectIndex, points: Array, slack: float) -> list[int]:
    """If a patch lies all on the tops of objects, such as walls that join, the one that bears most of it."""
    some, boxes = points[:: len(points) // _POINTS_TRIED + 1, None], index.boxes
    bears = ((boxes[:, :3] <= some + slack) & (boxes[:, 3:] >= some - slack)).all(axis=2)
    bears &= abs(boxes[:, 4] - some[..., 1]) <= slack
    return [int(bears.sum(axis=0).argmax())] if bears.any(axis=1).all() else []


def _is_platform(grid: NavGrid, thing: LevelObject, on_top: Point) -> bool:
    """A flat object with nothing under it is there to be stood on."""
    lows, _ = grid.solid_spans(on_top[0], on_top[2])
    return thing.size[1] <= 0.4 * max(thing.size[::2]) and bool(lows.min() >= thing.low[1] - 1e-3)
