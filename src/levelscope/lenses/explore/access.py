"""What cannot be reached from the start, and the pits that cannot be left."""

import math
from dataclasses import dataclass
from itertools import compress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from levelscope.model.field import Field
from levelscope.model.objects import DOOR, LevelObject, Point, point
from levelscope.runtime.arrays import Array
from levelscope.runtime.results import Brief
from levelscope.space.jumps import crossings, patches_from
from levelscope.space.navgrid import SURVIVABLE_FALL, NavGrid
from levelscope.space.object_index import ObjectIndex, index_objects
from levelscope.space.playable import PlayableSpace
from levelscope.space.sight import Occluders, place_beside
from levelscope.space.surface import NOWHERE

REACHABLE, UNREACHABLE, PIT, ROOF = range(4)
STATES = ("reachable", "unreachable", "pit", "roof")
_POINTS_TRIED = 64


class Place(NamedTuple):
    name: str
    at: Point
    area: float | None = None


@dataclass(frozen=True, eq=False)
class Access(Brief):
    """What a player can and cannot get to from the start.

    Attributes:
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
    report: Path | None = None

    @property
    def grid(self) -> NavGrid:
        return self.space.grid

    @property
    def start(self) -> Point:
        return self.space.position(self.space.start)

    @property
    def end_is_reachable(self) -> bool | None:
        """None for a level with no end, or one whose walls are unknown."""
        return None if self.grid.level.doubt else self.space.end_is_reachable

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
            "reachable_area": self.reachable_area,
        }
        answer |= {"door_count": self.door_count, "object_count": len(self.grid.level.objects)}
        answer["gap"] = self.space.gap.to_json() if self.space.gap else None
        lists = {name: [place._asdict() for place in places] for name, places in self.places().items()}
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
    states = np.where(reached, REACHABLE, np.where(grid.floor_areas >= body.height**2, UNREACHABLE, -1))
    states[pits] = np.where(mouths | (grid.floor_areas > 0), PIT, -1)[pits]
    end_patch = None if space.end is None else grid.surface.patch[space.end]
    if space.end_is_reachable is False:
        states[end_patch] = UNREACHABLE  # However small it is, and whatever it is the top of.
    index = index_objects(level, body.height, np.zeros(len(level.objects)))
    listed: dict[int, list[Place]] = {UNREACHABLE: [], PIT: [], ROOF: []}
    order = np.argsort(grid.surface.patch, kind="stable")
    firsts = np.searchsorted(grid.surface.patch[order], np.arange(len(reached) + 1))
    for patch in np.flatnonzero((states == UNREACHABLE) | ((states == PIT) & mouths)):
        nodes = order[firsts[patch] : firsts[patch + 1]]
        points = grid.surface.positions(nodes)
        middle = point(points[np.linalg.norm(points - points.mean(axis=0), axis=1).argmin()].round(3))
        is_covered = bool(np.isfinite(grid.headroom(nodes)).mean() > 0.5)
        name, holder, is_top = _described(grid, index, points, is_covered)
        if states[patch] == UNREACHABLE and patch != end_patch:
            if (is_covered and grid.is_buried(nodes)) or (holder is not None and space.backdrop[holder]):
                states[patch] = -1
                continue
            if holder is not None and is_top and not _is_platform(grid, level.objects[holder], middle):
                states[patch] = ROOF
        listed[states[patch]].append(Place(name, middle, float(grid.areas[patch])))
    floors, pit_places, roofs = (sorted(places, key=lambda place: -(place.area or 0)) for places in listed.values())
    doors = [*level.doors, *(thing for thing in level.objects if DOOR in thing.tags)]
    arm = 0.75 * body.height + grid.frame.cell / 2
    missed = compress(level.objects, ~within_reach(grid, grid.walls, reached, index, arm) & ~space.backdrop)
    return Access(
        space=space,
        states=states,
        doors=[Place(door.name, door.foot) for door in doors if not _is_at_threshold(grid, reached, door)],
        floors=floors,
        objects=[Place(thing.name, thing.foot) for thing in missed if DOOR not in thing.tags],
        pits=pit_places,
        roofs=roofs,
        door_count=len(doors),
        notes=space.notes,
    )


def _pits(space: PlayableSpace) -> tuple[Array, Array]:
    """The patches that a fall leads to and that lead neither back nor on, and those of them that are entered first.

    An agent never jumps down farther than its body's drop, but a player may slip, so here any fall counts.
    """
    grid, surface, start = space.grid, space.grid.surface, space.start
    deepest = SURVIVABLE_FALL if grid.level.is_blocks else math.inf
    jumps = grid.jumps if grid.body.drop >= deepest else grid.jumps_within(deepest)
    entered, backward = (
        patches_from(jumps.onward, surface.patch[start]),
        crossings(surface, jumps.targets, jumps.sources),
    )
    # With no end, the main floor is the place to get back to.
    homes = {
        int(surface.patch[start]),
        int(surface.patch[space.walk_end]) if space.end is not None else space.main_patch,
    }
    safe = np.any([patches_from(backward, home) for home in homes], axis=0)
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
