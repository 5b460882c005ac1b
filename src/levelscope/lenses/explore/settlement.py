"""A settlement of blocks, building by building: the way in, the floors, the light and the road."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from levelscope.lenses.explore.roads import RoadGap, find_roads, is_beside
from levelscope.lenses.explore.rooms import WAYS, Ground, find_buildings, is_furnished, named
from levelscope.model.kinds import Kind
from levelscope.model.level import UNFINISHED
from levelscope.model.objects import DOOR, Point, point
from levelscope.runtime.arrays import Array
from levelscope.runtime.caching import cached_property
from levelscope.runtime.notes import setting
from levelscope.runtime.results import Brief
from levelscope.runtime.wording import counted, listed, place
from levelscope.space.light import light_at
from levelscope.space.navgrid import build_navgrid
from levelscope.space.playable import PlayableSpace

_NO_SPAWN_ON = r".*(glass|leaves|trapdoor|ice|grate)|bedrock|barrier|magma_block|scaffolding|chorus_flower|hopper"
_NO_SPAWN_IN = (
    r".*(button|pressure_plate|rail|redstone_(wall_)?torch|fire)|lever|redstone_wire|tripwire_hook|wither_rose"
)
_TOO_BRIGHT_TO_SPAWN_ON = 14
_LOW_ENOUGH = 0.2  # A door has room for a body on a carpet.
_BEHIND_A_DOOR = 3  # How far from a door its room may begin.
_SPARE_ROOM = 9  # A floor with no door and no furniture is a hollow in the walls, unless it is as large as this.


class Building(NamedTuple):
    """Areas are in blocks of floor indoors. An answer that cannot be known is None, and `why_unknown` says why.

    Attributes:
        at: A place on the floor, just inside its way in if it has one.
        bounds: The least and the greatest x, y, z of its rooms with their walls, floors and ceilings.
        why_not_entered: What keeps a player out, or None.
        unreachable_floor: The floor that a player cannot get to. `why_unreachable` is for one that can be entered.
        dark_floor: The floor on which monsters can spawn.
        is_on_road: Whether a road or a path comes to it. It is None in a settlement with no roads.
    """

    at: Point
    bounds: list[list[int]]
    floor: int
    can_be_entered: bool | None
    why_not_entered: str | None
    unreachable_floor: int | None
    unreachable_at: Point | None
    why_unreachable: str | None
    dark_floor: int | None
    dark_at: Point | None
    is_on_road: bool | None
    why_unknown: str | None

    def holds(self, at: Sequence[float]) -> bool:
        return all(low <= part <= high + 1 for low, part, high in zip(self.bounds[0], at, self.bounds[1], strict=True))


@dataclass(frozen=True, eq=False)
class Settlement(Brief):
    """The buildings and the gaps in the roads. `roads` and `dark` are the [n, 3] places of road and of dark floor."""

    buildings: list[Building]
    road_gaps: list[RoadGap]
    roads: Array
    dark: Array

    def to_json(self) -> dict[str, Any]:
        return {name: [one._asdict() for one in getattr(self, name)] for name in ("buildings", "road_gaps")}


def survey_settlement(space: PlayableSpace) -> Settlement:
    survey = _Survey(space)
    if not survey.buildings:
        return Settlement([], [], np.empty((0, 3)), np.empty((0, 3)))
    ground, surface = survey.ground, space.grid.surface
    bounds = np.array([survey.bounds_of(np.concatenate(rooms)) for rooms in survey.buildings])
    entrances = [survey.doorsteps(rooms) for rooms in survey.buildings]
    doorsteps = [steps if len(steps) else _walls_of(box) for steps, box in zip(entrances, bounds, strict=True)]
    # Paving that only runs past blank walls is no road, unless no building has a way in.
    served = entrances if any(map(len, entrances)) else doorsteps
    roads = find_roads(ground, survey.is_reached, survey.outdoors(), bounds, served)
    road = ground.feet[roads.nodes]
    buildings = [
        survey.judged(rooms, box, is_beside(steps, road) if len(road) else None)
        for rooms, box, steps in zip(survey.buildings, bounds, doorsteps, strict=True)
    ]
    buildings.sort(key=lambda one: one.bounds[0][::2])
    dark = surface.positions(np.flatnonzero(survey.is_dark))
    return Settlement(buildings, sorted(roads.gaps), surface.positions(roads.nodes), dark)


def _walls_of(bounds: Array) -> Array:
    (x0, y, z0), (x1, _, z1) = bounds
    columns = product(range(x0, x1 + 1), range(z0, z1 + 1))
    return np.array([(x, y + 1, z) for x, z in columns if x in (x0, x1) or z in (z0, z1)])


class _Door(NamedTuple):
    cell: Array  # x, y, z of its lower half
    inward: Array  # A step toward the room that it was found for.


class _Survey:
    def __init__(self, space: PlayableSpace) -> None:
        self.space, self.level, self.ground = space, space.level, Ground(space.grid)
        self.is_reached = space.grid.nodes_in(space.reached)
        doors = [*self.level.doors, *(thing for thing in self.level.objects if DOOR in thing.tags)]
        cells = [
            (x, door.low[1], z)
            for door in doors
            for x in np.arange(door.low[0], door.high[0])
            for z in np.arange(door.low[2], door.high[2])
        ]
        self.doors = np.reshape(cells, (-1, 3)).astype(np.int64)
        found = ([room for room in rooms if self._is_meant(room)] for rooms in find_buildings(self.ground, self.doors))
        self.buildings = [rooms for rooms in found if self._is_building(rooms)]
        self.indoors = np.concatenate([np.empty(0, np.int64), *(room for rooms in self.buildings for room in rooms)])
        self.is_indoors = self.ground.mask_of(self.indoors)

    def _is_meant(self, room: Array) -> bool:
        """The bare space under a sloping roof, and a hollow in the walls, are no rooms."""
        if self.is_reached[room].any() or self._doors_of(room) or is_furnished(self.ground, room):
            return True
        ceilings = np.floor(self.ground.headroom[room] + self.space.grid.surface.y[room])
        is_flat = np.unique(ceilings, return_counts=True)[1].max() > 0.75 * len(room)
        return bool(is_flat and len(room) >= _SPARE_ROOM and np.ptp(self.ground.feet[room, ::2], axis=0).min() >= 2)

    def _is_building(self, rooms: list[Array]) -> bool:
        return any(len(room) >= _SPARE_ROOM or self._doors_of(room) for room in rooms)

    def _doors_of(self, room: Array) -> list[_Door]:
        feet = self.ground.feet[room]
        low, high = feet.min(axis=0) - _BEHIND_A_DOOR, feet.max(axis=0) + _BEHIND_A_DOOR
        doors = []
        for cell in self.doors[((self.doors >= low) & (self.doors <= high)).all(axis=1)]:
            offsets = (feet - cell)[abs(feet[:, 1] - cell[1]) <= 1, ::2]
            ways = (
                way
                for distance in range(1, _BEHIND_A_DOOR + 1)
                for way in self._ways_through(cell)
                if (offsets == distance * way).all(axis=1).any()
            )
            if (way := next(ways, None)) is not None:
                doors.append(_Door(cell, np.insert(way, 1, 0)))
        return doors

    def _ways_through(self, door: Array) -> Array:
        facing = dict(self._kind(door).state).get("facing")
        return WAYS[0::2] if facing in ("east", "west") else WAYS[1::2] if facing in ("north", "south") else WAYS

    def _kind(self, cell: Array) -> Kind:
        return self.level.kind_at(*cell.tolist())

    def bounds_of(self, nodes: Array) -> Array:
        feet, tops = self.ground.feet[nodes], self.space.grid.surface.y[nodes] + self.ground.headroom[nodes]
        low, high = feet.min(axis=0) - 1, feet.max(axis=0) + 1
        return np.array([low, (high[0], int(tops.max()), high[2])])

    def outdoors(self) -> Array:
        """The nodes that are neither in a building nor on its roof."""
        from scipy.ndimage import minimum_filter

        surface, frame = self.space.grid.surface, self.space.grid.frame
        lowest = np.full((frame.width, frame.depth), np.inf)
        np.minimum.at(lowest, tuple(surface.cells[self.indoors].T), surface.y[self.indoors])
        over_walls, over_eaves = (surface.y >= minimum_filter(lowest, side)[*surface.cells.T] + 2 for side in (3, 5))
        is_overhang = np.append(False, ~np.diff(surface.cells, axis=0).any(axis=1))
        return np.flatnonzero(~(self.is_indoors[:-1] | over_walls | (over_eaves & is_overhang)))

    def doorsteps(self, rooms: list[Array]) -> Array:
        """The [n, 3] cells just outside a building's doors or, if it has none, its openings that can be reached."""
        nodes, ground = np.concatenate(rooms), self.ground
        inner = set(map(tuple, ground.feet[nodes].tolist()))
        steps = [door.cell - door.inward for room in rooms for door in self._doors_of(room)]
        if steps := [cell for cell in steps if tuple(cell.tolist()) not in inner]:
            return np.array(steps)
        outside = ground.steps_from(nodes[self.is_reached[nodes]])[1]
        outside = outside[~self.is_indoors[outside] & ground.is_firm[outside]]
        beyond = np.union1d(outside, ground.steps_from(outside)[1])
        return np.asarray(ground.feet[beyond[~self.is_indoors[beyond]]])

    @cached_property
    def is_dark(self) -> Array:
        """A mask of the nodes indoors on which the game, since 1.18, can spawn a monster."""
        nodes, kinds, y = self.indoors, self.ground.kinds, self.space.grid.surface.y
        is_whole = [
            bool(kind.optics is None or (kind.optics.emission < _TOO_BRIGHT_TO_SPAWN_ON and _has_whole_top(kind)))
            for kind in kinds
        ]
        is_footing = is_whole & ~named(kinds, _NO_SPAWN_ON)
        nodes = nodes[(y[nodes] % 1 == 0) & is_footing[self.ground.blocks(nodes, -0.5)]]
        nodes = nodes[~named(kinds, _NO_SPAWN_IN)[self.ground.blocks(nodes, 0.5)]]
        return self.ground.mask_of(nodes[light_at(self.level, self.ground.feet[nodes]) == 0])

    def judged(self, rooms: list[Array], bounds: Array, is_on_road: bool | None) -> Building:
        nodes = np.concatenate(rooms)
        lost = sorted((room for room in rooms if not self.is_reached[room].any()), key=len, reverse=True)
        is_entered, dark = len(lost) < len(rooms), nodes[self.is_dark[nodes]]
        lowest = min(rooms, key=lambda room: (not self._doors_of(room), self.ground.feet[room, 1].min(), -len(room)))
        doors = self._doors_of(lowest)
        building = Building(
            at=self._middle(lowest, doors[0].cell if doors else None),
            bounds=bounds.tolist(),
            floor=len(nodes),
            can_be_entered=is_entered,
            why_not_entered=None if is_entered else self._why_shut(lost, "its door") or self._why_doorless(nodes),
            unreachable_floor=sum(map(len, lost)),
            unreachable_at=self._middle(lost[0]) if lost else None,
            why_unreachable=self._why_cut_off(lost, nodes[self.is_reached[nodes]]) if lost and is_entered else None,
            dark_floor=len(dark),
            dark_at=self._middle(dark) if len(dark) else None,
            is_on_road=is_on_road,
            why_unknown=None,
        )
        return self._with_doubts(building, lost)

    def _middle(self, nodes: Array, near: Array | None = None) -> Point:
        feet = self.ground.feet[nodes]
        nearest = np.linalg.norm(feet - (feet.mean(axis=0) if near is None else near), axis=1).argmin()
        return point(self.space.grid.surface.positions(nodes[nearest]).round(3))

    def _why_shut(self, lost: list[Array], name: str) -> str:
        """What is wrong with the first door that should lead into these rooms from elsewhere, or nothing."""
        behind = {tuple(cell) for cell in self.ground.feet[np.concatenate(lost)].tolist()}
        doors = [door for room in lost for door in self._doors_of(room)]
        outer = [door for door in doors if tuple((door.cell - door.inward).tolist()) not in behind]
        outer.sort(key=lambda door: (not self._is_reached_near(door.cell - door.inward), door.cell[1]))
        return self._fault_of(outer[0], f"{name} at {place(outer[0].cell)}") if outer else ""

    def _level_with(self, cell: Array) -> Array:
        nodes = self.ground.nodes_at(cell[0], cell[2])
        return np.asarray(nodes[abs(self.space.grid.surface.y[nodes] - cell[1]) <= 1])

    def _is_reached_near(self, cell: Array) -> bool:
        return bool(self.is_reached[self._level_with(cell)].any())

    def _fault_of(self, door: _Door, name: str) -> str:
        shape, before = self._kind(door.cell).shape, door.cell - door.inward
        if shape and shape.needs_switch and not len(self._level_with(door.cell)):
            return f"{name} is of iron, and has no button, lever or pressure plate"
        if self._is_reached_near(door.cell):
            blocks = (self._block_in(door.cell + steps * door.inward) for steps in range(1, _BEHIND_A_DOOR))
            return f"{name} is blocked from behind by {next(filter(None, blocks), 'a step that is too high')}"
        if block := self._block_in(before):
            return f"{name} is blocked from the front by {block}"
        heights = self.space.grid.surface.y[self.ground.nodes_at(before[0], before[2])]
        drop = door.cell[1] - heights[heights <= door.cell[1]].max(initial=-np.inf)
        if np.isinf(drop):
            return f"{name} has no ground before it"
        if drop > self.space.body.step:
            return f"{name} is {counted(round(drop), 'block')} above the ground before it"
        for step in (before, before - door.inward):
            if self._is_reached_near(step) and (block := self._block_in(step)):
                return f"the step up to {name} has too little headroom, under {block}"
        return f"the ground before {name} cannot be reached from the start"

    def _block_in(self, feet: Array) -> str:
        """What a body with its feet in this cell would meet, and where, or nothing."""
        for cell in (feet + np.array([0, 1, 0]), feet):
            kind = self._kind(cell)
            if kind.shape.top > _LOW_ENOUGH if kind.shape else kind.standable:
                return f"the {kind.name.rpartition(':')[2].replace('_', ' ')} at {place(cell)}"
        return ""

    def _why_doorless(self, nodes: Array) -> str:
        surface = self.space.grid.surface
        is_joined = np.isin(surface.patch, surface.patch[nodes]) & np.isinf(self.ground.headroom)
        if is_joined.any():
            return "it has no door, and its opening cannot be reached from the start"
        return "it has no door, and no other way in"

    def _why_cut_off(self, lost: list[Array], reached: Array) -> str:
        if why := self._why_shut(lost[:1], "the door"):
            return why
        y = self.space.grid.surface.y
        if (abs(y[reached] - np.median(y[lost[0]])) < 1.5).sum() >= _SPARE_ROOM:
            return "no door or opening that a player can use leads to it"
        way = "up" if np.median(y[lost[0]]) > np.median(y[reached]) else "down"
        return f"no ladder or stairs that a player can use lead {way} to it"

    def _with_doubts(self, building: Building, lost: list[Array]) -> Building:
        bounds, why = np.array(building.bounds), self._doubt_about_ways(np.array(building.bounds), lost)
        if why:
            is_entered = building.can_be_entered and self._is_outdoors_reached
            building = building._replace(can_be_entered=True if is_entered else None, why_not_entered=None)
            if lost:
                building = building._replace(unreachable_floor=None, why_unreachable=None)
        if building.dark_floor and (names := self._unknown_blocks(bounds)):
            why = why or f"the unknown blocks {listed(names, 3)} may give light"
            building = building._replace(dark_floor=None)
        return building._replace(why_unknown=why or None)

    @cached_property
    def _is_outdoors_reached(self) -> bool:
        return bool((self.is_reached & np.isinf(self.ground.headroom)).any())

    def _doubt_about_ways(self, bounds: Array, lost: list[Array]) -> str:
        if not self._is_outdoors_reached:
            lead = "no ground outdoors can be reached from the start. Move that with " + setting(start=None)
            return lead + ", or add ground with " + setting(floor=True)
        if not lost:
            return ""
        if any(why != UNFINISHED for why in self.level.left_out.values()):
            return "a way in may lie in the damaged chunks that were skipped"
        (x0, _, z0), (x1, _, z1) = bounds
        if not all(len(self.ground.nodes_at(x, z)) for x in (x0 - 1, x1 + 1) for z in (z0 - 1, z1 + 1)):
            return "it stands at the edge of what was read, and a way in may lie beyond"
        if (names := self._unknown_blocks(bounds)) and self._is_reached_through_unknown(np.concatenate(lost)):
            words = f"it hangs on the unknown blocks {listed(names, 3)}, which are taken as solid."
            return words + " State their properties with " + setting(blocks=None)
        return ""

    def _unknown_blocks(self, bounds: Array) -> list[str]:
        if not self.level.palette.unknown_names():
            return []
        corner, cells = self.level.window(self.level.to_area(bounds[:, ::2].ravel().tolist()))
        inside = cells[:, max(bounds[0, 1] - corner[1], 0) : bounds[1, 1] - corner[1] + 1]
        return sorted({kind.name for number in np.unique(inside) if not (kind := self.ground.kinds[number]).known})

    @cached_property
    def _reached_through_unknown(self) -> set[tuple[int, ...]]:
        grid = build_navgrid(replace(self.level, palette=self.level.palette.with_unknown_as_air()))
        if not len(grid.areas):
            return set()
        is_reached = grid.nodes_in(grid.reached_from(grid.nearest(self.space.position(self.space.start))))
        return set(map(tuple, Ground(grid).feet[is_reached].tolist()))

    def _is_reached_through_unknown(self, nodes: Array) -> bool:
        return not self._reached_through_unknown.isdisjoint(map(tuple, self.ground.feet[nodes].tolist()))


def _has_whole_top(kind: Kind) -> bool:
    state = dict(kind.state)
    is_upside_down = "top" in (state.get("type"), state.get("half"))
    return is_upside_down or not (kind.transparent or kind.name.endswith(("stairs", "cauldron", "anvil", "composter")))
