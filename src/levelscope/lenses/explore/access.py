"""What cannot be reached from the start, and the pits that cannot be left."""

import math
from dataclasses import dataclass
from itertools import compress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from levelscope.lenses.explore.finishing import (
    JumpNeeded,
    Play,
    Step,
    finishing_play,
    jump_needed,
    obstacle_of,
)
from levelscope.lenses.explore.soft_locks import SoftLock, find_soft_locks
from levelscope.model.axes import LevelAxes
from levelscope.model.field import Field
from levelscope.model.level import Level
from levelscope.model.objects import DOOR, LevelObject, Point, point
from levelscope.runtime.arrays import Array
from levelscope.runtime.caching import cached_property
from levelscope.runtime.results import Brief
from levelscope.runtime.wording import place
from levelscope.space.columns import HARM
from levelscope.space.jumps import STEP, crossings, jumps_of, patches_from
from levelscope.space.navgrid import NavGrid
from levelscope.space.object_index import ObjectIndex, index_objects
from levelscope.space.playable import PlayableSpace
from levelscope.space.sight import Occluders, place_beside
from levelscope.space.surface import NOWHERE
from levelscope.space.triggers import nodes_under

REACHABLE, UNREACHABLE, PIT, ROOF = range(4)
STATES = ("reachable", "unreachable", "pit", "roof")
_POINTS_TRIED = 64


class Place(NamedTuple):
    name: str
    at: Point
    area: float | None = None


class Judged(NamedTuple):
    at: Point
    reachable: bool | None


@dataclass(frozen=True, eq=False)
class Access(Brief):
    """What a player can and cannot get to from the start.

    Attributes:
        route: The steps of a play that finishes the level, each with its `action`, `name`, `at` and `words`.
        soft_locks: The ways to lose the end without dying. Where there is no end to lose, they are the pits.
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
    def soft_locks(self) -> list[SoftLock]:
        if self.end_is_reachable:
            return find_soft_locks(self.space.plays)
        pits = [] if self.grid.level.doubt or self.space.end is not None else self.pits
        return [
            SoftLock(
                "drop",
                "pit",
                pit.at,
                pit.area or 0,
                True,
                f"Drop into the pit at {place(pit.at)}, and there is no way out.",
            )
            for pit in pits
        ]

    @cached_property
    def obstacle(self) -> str:
        return "" if self.grid.level.doubt else obstacle_of(self.space)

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
            "obstacle": self.obstacle or None,
            "jump_needed": self.jump_needed._asdict() if self.jump_needed else None,
        }
        if self.points is not None:
            answer["points"] = [judged._asdict() for judged in self.points]
        answer |= {"door_count": self.door_count, "object_count": len(self.grid.level.objects)}
        answer["gap"] = self.space.gap.to_json() if self.space.gap else None
        lists = {name: [one._asdict() for one in places] for name, places in self.places().items()}
        ending = {"cell_size": self.grid.frame.cell, "notes": self.notes, "report": self.report and str(self.report)}
        return answer | lists | ending


def within_reach(grid: NavGrid, occluders: Occluders, patches: Array, index: ObjectIndex, reach: float) -> Array:
    """Which objects a body on these patches can come within `reach` of, with nothing between."""
    pieces = np.split(index.pieces, index.first[1:-1])[: len(index.boxes)]
    return np.array([_can_near(grid, occluders, patches, boxes, reach, grid.body.eye) for boxes in pieces], np.bool_)


def _can_near(grid: NavGrid, occluders: Occluders, patches: Array, boxes: Array, reach: float, eye: float) -> bool:
    return place_beside(grid.surface, occluders, patches, boxes, reach, eye, boxes[0, 0], boxes[0, 2]) != NOWHERE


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
                else level.is_sealed and grid.is_open_up_to(nodes[len(nodes) // 2], math.inf)
            )
            if is_outside or (holder is not None and space.backdrop[holder]):
                states[patch] = -1
                continue
            if holder is not None and is_top and not _is_platform(grid, level.objects[holder], middle):
                states[patch] = ROOF
        listed[states[patch]].append(Place(name, axes.shown(middle), float(areas[patch])))
    floors, pit_places, roofs = (sorted(places, key=lambda one: -(one.area or 0)) for places in listed.values())
    doors = [*level.doors, *(thing for thing in level.objects if DOOR in thing.tags)]
    doors = [door for door in doors if _is_in_the_area(level, door)]
    arm = 0.75 * body.height + grid.frame.cell / 2
    is_missed = ~within_reach(grid, grid.walls, reached, index, arm) & ~space.backdrop
    if level.workings.triggers:  # What a player sets off is in reach, though it be set into a wall.
        used = np.reshape([one.at for one in compress(space.plays.triggers, space.plays.hoped.met >= 0)], (-1, 3))
        is_missed &= np.array(
            [not np.isclose(used, thing.foot, atol=1e-3).all(axis=1).any() for thing in level.objects], np.bool_
        )
    missed = (thing for thing in compress(level.objects, is_missed) if _is_in_the_area(level, thing))
    return Access(
        space=space,
        states=states[floor_of],
        doors=[Place(door.name, axes.shown(door.foot)) for door in doors if not _is_at_threshold(grid, reached, door)],
        floors=floors,
        objects=[Place(thing.name, axes.shown(thing.foot)) for thing in missed if DOOR not in thing.tags],
        pits=pit_places,
        roofs=roofs,
        door_count=len(doors),
        notes=space.notes,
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
    within = 0.71 if level.is_blocks else level.body.radius * (not level.has_box_body) + 1.5 * grid.frame.cell
    for given, (x, y, z) in zip(feet, level.axes.inward(feet).tolist(), strict=True):
        if level.is_blocks and x % 1 == z % 1 == 0:  # A block's own numbers mean its middle.
            x, z = x + 0.5, z + 0.5
        nodes = nodes_under(
            grid.surface,
            (x, y, 0 if level.axes is LevelAxes.SIDE else z),
            within,
            min(level.body.step, 0.3 * level.body.height) + 1e-3,
        )
        is_reached = any(space.reached[grid.surface.patch[node]] and grid.is_open_up_to(node, y) for node in nodes)
        judged.append(Judged(point(given), None if level.doubt else is_reached))
    return judged


def _floors(space: PlayableSpace, pits: Array) -> Array:
    """For each patch, the first patch of its floor. Doors and zones cut a floor that is out of reach into patches."""
    patches = np.arange(len(pits))
    if not space.level.workings.has_logic:
        return patches
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    moves, is_there = space.grid.moves, _is_there_at_first(space)
    one, other = space.grid.surface.patch[np.stack([moves.sources, moves.targets])[:, moves.kinds == STEP]]
    kind = np.where(is_there & (pits | ~space.reached), pits, -1 - patches)
    one, other = one[kind[one] == kind[other]], other[kind[one] == kind[other]]
    groups = connected_components(coo_array((np.ones(len(one)), (one, other)), (len(pits),) * 2), directed=False)[1]
    return np.asarray(np.unique(groups, return_index=True)[1][groups])


def _is_there_at_first(space: PlayableSpace) -> Array:
    """A mask of the patches that no mover fills as the level begins."""
    if not space.level.workings.movers:
        return np.ones(len(space.reached), np.bool_)
    plays = space.plays
    return np.array([plays.is_open(plays.first.world, terms) for terms in plays.graph.patch_terms])


def _pits(space: PlayableSpace) -> tuple[Array, Array]:
    """The patches that a fall leads to and that lead neither back nor on, and those of them that are entered first.

    An agent never jumps down farther than its body's drop, but a player may slip, so here any fall counts.
    """
    grid, surface, start = space.grid, space.grid.surface, space.start
    jumps = grid.jumps
    if grid.body.drop < grid.deepest_fall:
        jumps = jumps_of(surface, grid.moves_within(grid.deepest_fall), grid.body.height)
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
    homes.update(
        np.unique(surface.patch[(surface.flags & HARM != 0) & (surface.patch != NOWHERE)]).tolist()
    )  # To die is not to be stuck.
    if grid.level.workings.has_logic:
        entered &= space.reached
    safe = np.zeros_like(entered)
    for home in homes:
        if not safe[home]:
            safe |= patches_from(backward, home)
    mouths = np.zeros_like(safe)
    mouths[surface.patch[jumps.targets[(safe & entered)[surface.patch[jumps.sources]]]]] = True
    return entered & ~safe, mouths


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


def _is_at_threshold(grid: NavGrid, reached: Array, door: LevelObject) -> bool:
    """A door is reached by standing at its foot, and not by touching it from the street below."""
    body = grid.body
    sill = np.array([[*door.low, door.high[0], door.low[1] + min(door.size[1], body.step), door.high[2]]])
    reach = 0.1 if grid.level.is_blocks else body.radius + 1.5 * grid.frame.cell
    return _can_near(grid, grid.walls, reached, sill, float(reach), 0.25 * body.height)
