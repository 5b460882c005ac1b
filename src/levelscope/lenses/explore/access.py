"""What cannot be reached from the start, and the pits that cannot be left."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from levelscope.model.field import Field
from levelscope.model.objects import DOOR, LevelObject, Point, point
from levelscope.runtime.arrays import Array
from levelscope.space.jumps import crossings, patches_from
from levelscope.space.navgrid import SURVIVABLE_FALL, NavGrid
from levelscope.space.object_index import ObjectIndex, index_objects
from levelscope.space.sight import Occluders, place_beside
from levelscope.space.surface import NOWHERE

REACHABLE, UNREACHABLE, PIT, ROOF = range(4)
STATES = ("reachable", "unreachable", "pit", "roof")


class Place(NamedTuple):
    name: str
    at: Point
    area: float | None = None


@dataclass(frozen=True, eq=False)
class Access:
    """Each list is of what cannot be reached; `pits` can be fallen into but not left. Roofs are tops of objects."""

    ground: NavGrid
    start: Point
    end_is_reachable: bool | None  # None for a level with no end
    states: Array  # by patch, as in STATES; -1 for scraps, caves and buried planes
    doors: list[Place]
    floors: list[Place]
    objects: list[Place]
    pits: list[Place]
    roofs: list[Place]
    door_count: int
    notes: list[str]
    report: Path | None = None

    @property
    def reachable_area(self) -> float:
        return float(self.ground.areas[self.states == REACHABLE].sum())

    def field(self, spacing: float = 0) -> Field:
        """Places to stand about `spacing` apart, each with the number of its state in STATES."""
        surface, stride = self.ground.surface, max(round(spacing / self.ground.frame.cell), 1)
        states = np.append(self.states, -1)[surface.patch]
        nodes = np.flatnonzero((states >= 0) & (surface.cells % stride == 0).all(axis=1))
        return Field("access", surface.positions(nodes), states[nodes].astype(float))

    def places(self) -> dict[str, list[Place]]:
        return {name: getattr(self, name) for name in ("doors", "floors", "objects", "pits", "roofs")}

    def to_json(self) -> dict[str, Any]:
        answer = {"start": self.start, "end_is_reachable": self.end_is_reachable, "reachable_area": self.reachable_area}
        answer |= {"door_count": self.door_count, "object_count": len(self.ground.level.objects)}
        lists = {name: [place._asdict() for place in places] for name, places in self.places().items()}
        ending = {"cell_size": self.ground.frame.cell, "notes": self.notes, "report": self.report and str(self.report)}
        return answer | lists | ending


def within_reach(ground: NavGrid, occluders: Occluders, patches: Array, index: ObjectIndex, reach: float) -> Array:
    """Which objects a body on these patches can come within `reach` of, with nothing between."""
    pieces = np.split(index.pieces, index.first[1:-1])[: len(index.boxes)]
    return np.array(
        [_can_near(ground, occluders, patches, boxes, reach, ground.body.eye) for boxes in pieces], np.bool_
    )


def _can_near(ground: NavGrid, occluders: Occluders, patches: Array, boxes: Array, reach: float, eye: float) -> bool:
    return place_beside(ground.surface, occluders, patches, boxes, reach, eye, boxes[0, 0], boxes[0, 2]) != NOWHERE


def find_access(ground: NavGrid, start: int, end: int | None, notes: Sequence[str]) -> Access:
    level, body, surface = ground.level, ground.body, ground.surface
    reached, (pits, mouths) = ground.reached_from(start), _pits(ground, start, end)
    floor_areas = np.bincount(surface.patch[ground.is_floor], minlength=len(reached)) * ground.frame.cell**2
    states = np.where(reached, REACHABLE, np.where(floor_areas >= body.height**2, UNREACHABLE, -1))
    states[pits] = np.where(mouths | (floor_areas > 0), PIT, -1)[pits]
    listed: dict[int, list[Place]] = {UNREACHABLE: [], PIT: [], ROOF: []}
    index = index_objects(level, body.height)
    order = np.argsort(surface.patch, kind="stable")
    firsts = np.searchsorted(surface.patch[order], np.arange(len(reached) + 1))
    for patch in np.flatnonzero((states == UNREACHABLE) | ((states == PIT) & mouths)):
        nodes = order[firsts[patch] : firsts[patch + 1]]
        points = surface.positions(nodes)
        middle = int(np.linalg.norm(points - points.mean(axis=0), axis=1).argmin())
        headroom = _headroom(ground, nodes)
        if states[patch] == UNREACHABLE and _is_buried(ground, nodes, headroom):
            states[patch] = -1
            continue
        name, is_roof = _described(ground, index, points, bool(np.isfinite(headroom).mean() > 0.5))
        states[patch] = ROOF if is_roof and states[patch] == UNREACHABLE else states[patch]
        listed[states[patch]].append(Place(name, point(points[middle].round(3)), float(ground.areas[patch])))
    floors, pit_places, roofs = (sorted(places, key=lambda place: -(place.area or 0)) for places in listed.values())

    doors = [*level.doors, *(thing for thing in level.objects if DOOR in thing.tags)]
    arm = 0.75 * body.height + ground.frame.cell / 2
    touched = within_reach(ground, ground.walls, reached, index, arm)
    objects = [thing for thing, near in zip(level.objects, touched, strict=True) if not near and DOOR not in thing.tags]
    return Access(
        ground,
        point(surface.positions(start)),
        None if end is None else bool(reached[surface.patch[end]]),
        states,
        [Place(door.name, door.foot) for door in doors if not _is_at_threshold(ground, reached, door)],
        floors,
        [Place(thing.name, thing.foot) for thing in objects],
        pit_places,
        roofs,
        len(doors),
        [*level.notes(), *ground.notes, *notes],
    )


def _pits(ground: NavGrid, start: int, end: int | None) -> tuple[Array, Array]:
    """The patches that a fall leads to and that lead neither back nor on, and those of them that are entered first.

    An agent never jumps down farther than its body's drop, but a player may slip, so here any fall counts.
    """
    surface, jumps = ground.surface, ground.jumps_within(SURVIVABLE_FALL if ground.level.is_blocks else math.inf)
    entered, backward = (
        patches_from(jumps.onward, surface.patch[start]),
        crossings(surface, jumps.targets, jumps.sources),
    )
    homes = {int(surface.patch[start]), *([] if end is None else [int(surface.patch[end])])}
    if ground.reached_from(start)[ground.main_patch]:
        homes.add(ground.main_patch)
    safe = np.any([patches_from(backward, home) for home in homes], axis=0)
    mouths = np.zeros_like(safe)
    mouths[surface.patch[jumps.targets[(safe & entered)[surface.patch[jumps.sources]]]]] = True
    return entered & ~safe, mouths


def _headroom(ground: NavGrid, nodes: Array) -> Array:
    first, low, _, _ = ground.walls.columns
    (x, z), y = ground.surface.cells[nodes].T, ground.surface.y[nodes]
    columns = x * ground.frame.depth + z
    headroom = np.full(len(nodes), np.inf)
    for layer in range(1, int((first[columns + 1] - first[columns]).max())):
        above = low[np.minimum(first[columns] + layer, first[columns + 1] - 1)] - y
        headroom = np.where(np.isinf(headroom) & (above > 0.9 * ground.body.height), above, headroom)
    return headroom


def _is_buried(ground: NavGrid, nodes: Array, headroom: Array) -> bool:
    """A plane that runs on under a hill is no floor. What gives it away is a ceiling that comes down at its rim."""
    if ground.level.is_blocks or np.isinf(headroom).mean() > 0.02:
        return False
    rim = np.median(headroom[(ground.surface.moves[nodes] == NOWHERE).any(axis=1)])
    return bool(rim < 1.5 * ground.body.height and rim < 0.6 * np.median(headroom))


def _described(ground: NavGrid, index: ObjectIndex, points: Array, is_covered: bool) -> tuple[str, bool]:
    """Words for where a patch is, and whether it is the open top of an object."""
    slack = ground.frame.cell
    around = (index.boxes[:, :3] <= points.min(axis=0) + slack) & (index.boxes[:, 3:] >= points.max(axis=0) - slack)
    holders = [ground.level.objects[index] for index in np.flatnonzero(around.all(axis=1))]
    if not holders:
        return "under cover" if is_covered else "in the open", False
    holder = min(holders, key=lambda thing: math.prod(thing.size))
    is_roof = not is_covered and points[:, 1].mean() > holder.low[1] + 0.5 * holder.size[1]
    return f"{'on' if is_roof else 'in'} {holder.name}", bool(is_roof)


def _is_at_threshold(ground: NavGrid, reached: Array, door: LevelObject) -> bool:
    """A door is reached by standing at its foot, and not by touching it from the street below."""
    body = ground.body
    sill = np.array([[*door.low, door.high[0], door.low[1] + min(door.size[1], body.step), door.high[2]]])
    reach = 0.1 if ground.level.is_blocks else body.radius + 1.5 * ground.frame.cell
    return _can_near(ground, ground.walls, reached, sill, float(reach), 0.25 * body.height)
