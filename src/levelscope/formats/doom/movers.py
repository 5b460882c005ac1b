"""Where a Doom map's floors and ceilings can go, as movers, and what each special does to them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from levelscope.formats.doom.sectors import Sectors
from levelscope.formats.doom.specials import CEILING, FLOOR, Motion, Special
from levelscope.formats.doom.wad import NO_SECTOR, DoomMap
from levelscope.model.mesh import bounds_of
from levelscope.model.workings import Effect, Mover

Plane: TypeAlias = tuple[int, int]  # A sector, and FLOOR or CEILING.

_MOST_STOPS = 24
_BEYOND = 8  # A mover's solid reaches this far into the fixed floor or ceiling, wherever it is.


class Order(NamedTuple):
    """One motion of one sector."""

    sector: int
    motion: Motion
    repeats: bool

    @property
    def plane(self) -> Plane:
        return self.sector, self.motion.plane


class Planes:
    """A target is found from where its own plane is, and from where the neighbours' planes begin."""

    def __init__(self, doom_map: DoomMap, body_height: float) -> None:
        self._map, self._body_height, self._heights = doom_map, body_height, doom_map.heights.tolist()
        self._onward, self._neighbours, self._tagged = (defaultdict[int, list[int]](list) for _ in range(3))
        for front, back in doom_map.sectors_of.tolist():
            if NO_SECTOR not in (front, back) and front != back:
                self._onward[front].append(back)
                self._neighbours[front].append(back)
                self._neighbours[back].append(front)
        for sector, tags in enumerate(doom_map.tags):
            for tag in tags - {0}:
                self._tagged[tag].append(sector)
        self.stops: dict[Plane, list[float]] = {}
        self.numbers: dict[Plane, int] = {}

    def sectors_of(self, special: Special, line: int | None = None) -> list[int]:
        if special.tag is not None:
            return self._tagged[special.tag]
        return [] if line is None or (back := int(self._map.sectors_of[line, 1])) == NO_SECTOR else [back]

    def joined_to(self, sector: int) -> set[int]:
        """All the sectors that lines with two sides lead to."""
        found, waiting = {sector}, [sector]
        while waiting:
            new = set(self._neighbours[waiting.pop()]) - found
            found |= new
            waiting += new
        return found

    def orders(self, special: Special, line: int | None = None) -> list[Order]:
        orders: list[Order] = []
        for sector in self.sectors_of(special, line):
            if special.kind == "stairs":
                orders += self._stairs(sector, special.motions[0])
            elif special.kind == "donut":
                orders += self._donut(sector)
            elif special.kind == "motion":
                orders += [Order(sector, one, special.repeats) for one in self._settled(sector, special.motions, line)]
        return orders

    def _settled(self, sector: int, motions: Sequence[Motion], line: int | None) -> Iterator[Motion]:
        first = motions[0]
        if first.target == "the line's floor" and line is not None:
            first = Motion(FLOOR, "zero", self._heights[self._map.sectors_of[line, 0]][FLOOR])
        yield first
        for other in motions[1:]:
            if other.target == "with the floor":
                floor, ceiling = self._heights[sector]
                other = Motion(CEILING, "zero", ceiling + self._target(Order(sector, first, False), floor) - floor)
            yield other

    def _stairs(self, sector: int, motion: Motion) -> Iterator[Order]:
        """Each step leads on through the first of its lines that faces it and has the same flat behind."""
        flats, built, height = self._map.flats[:, FLOOR], {sector}, self._heights[sector][FLOOR]
        while sector != NO_SECTOR:
            height += motion.offset
            yield Order(sector, Motion(FLOOR, "zero", height), False)
            alike = (one for one in self._onward[sector] if motion.target == "any flat" or flats[one] == flats[sector])
            sector = next((one for one in alike if one not in built), NO_SECTOR)
            built.add(sector)

    def _donut(self, pillar: int) -> Iterator[Order]:
        for ring in self._neighbours[pillar][:1]:
            for outside in [one for one in self._onward[ring] + self._neighbours[ring] if one != pillar][:1]:
                motion = Motion(FLOOR, "zero", self._heights[outside][FLOOR])
                yield from (Order(sector, motion, False) for sector in (pillar, ring))

    def _target(self, order: Order, now: float) -> float:
        (plane, target, offset, afterward), own = order.motion, list(self._heights[order.sector])
        own[plane] = now
        of = CEILING if target.endswith("ceiling") else FLOOR
        around = [self._heights[other][of] for other in self._neighbours[order.sector]]
        if afterward != "stays" and target == "lowest floor":  # A lift follows a neighbour that was lowered.
            around += [self.stops.get((other, FLOOR), around)[0] for other in self._neighbours[order.sector]]
        if target.startswith("lowest"):
            height = min([*around, own[of]] if plane == FLOOR else around, default=own[of])
        elif target.startswith("highest"):
            height = max(around, default=own[of])
            offset *= height != now
        elif target.startswith("next higher"):
            height = min((one for one in around if one > now), default=now)
        elif target.startswith("next lower"):
            height = max((one for one in around if one < now), default=now)
        else:
            height = 0 if target == "zero" else own[of]
        return float(height + offset)

    def settle(self, orders: Sequence[Order]) -> None:
        """Find the stops of each plane from all the orders that it may be given."""
        by_plane = defaultdict[Plane, list[Order]](list)
        for order in orders:
            by_plane[order.plane].append(order)
        for _ in range(2):  # The second round sees the neighbours' stops.
            for plane, some in by_plane.items():
                self.stops[plane] = self._stops(plane, some)
        self.stops = {plane: stops for plane, stops in self.stops.items() if len(stops) > 1}
        for (sector, which), stops in self.stops.items():
            if which == FLOOR:
                self.stops[sector, FLOOR] = sorted({*stops, *self._alcoves(sector, stops)})
        self.numbers = {plane: number for number, plane in enumerate(self.stops)}

    def _stops(self, plane: Plane, orders: list[Order]) -> list[float]:
        (sector, which), stops = plane, {self._heights[plane[0]][plane[1]]}
        is_repeated = any(order.repeats and order.motion.afterward == "stays" for order in orders)
        resting, distinct = set(stops), set(orders)
        for _ in range(_MOST_STOPS if is_repeated else min(len(orders), _MOST_STOPS)):
            for order in distinct:
                new = {self._within_room(plane, self._target(order, now)) for now in resting}
                if len(stops | new) <= _MOST_STOPS:
                    stops |= new
                    resting = resting | new if order.motion.afterward == "stays" else resting
        if any(order.motion.afterward == "keeps moving" for order in orders) and which == FLOOR:
            highest = self._target(Order(sector, Motion(FLOOR, "highest floor"), False), min(stops))
            stops.add(self._within_room(plane, highest))
        return sorted(stops)

    def _within_room(self, plane: Plane, height: float) -> float:
        """A floor stops at its ceiling, and a ceiling at its floor."""
        floor, ceiling = self.extent(plane[0])
        return min(height, max(ceiling, floor)) if plane[1] == FLOOR else max(height, min(floor, ceiling))

    def _alcoves(self, sector: int, stops: list[float]) -> list[float]:
        """The floors that a lift passes, and that a player could not drop to from its top."""
        found = set()
        for other in self._neighbours[sector]:
            if min(self.extent(other)[CEILING], self.extent(sector)[CEILING]) - stops[-1] < self._body_height:
                found |= {self._heights[other][FLOOR], *self.stops.get((other, FLOOR), ())}
        return sorted(height for height in found if stops[0] < height < stops[-1])[:_MOST_STOPS]

    def extent(self, sector: int) -> tuple[float, float]:
        """The lowest that a sector's floor can be, and the highest that its ceiling can."""
        floor, ceiling = self._heights[sector]
        return self.stops.get((sector, FLOOR), [floor])[0], self.stops.get((sector, CEILING), [ceiling])[-1]

    def effects(self, orders: Sequence[Order]) -> tuple[Effect, ...]:
        effects: dict[Plane, Effect] = {}
        for order in orders:
            if stops := self.stops.get(order.plane):
                targets = [self._within_room(order.plane, self._target(order, now)) for now in stops]
                to = tuple(int(np.abs(np.subtract(stops, target)).argmin()) for target in targets)
                effects.setdefault(order.plane, Effect(self.numbers[order.plane], to, order.motion.afterward))
        return tuple(effects.values())

    def movers(self, shapes: Sectors, names: dict[Plane, str]) -> Iterator[Mover]:
        for (sector, plane), stops in self.stops.items():
            rest = self._heights[sector][plane]
            if plane == FLOOR:
                triangles = shapes.prism(sector, rest - (stops[-1] - stops[0]) - _BEYOND, rest)
            else:
                triangles = shapes.prism(sector, rest, rest + (stops[-1] - stops[0]) + _BEYOND)
            if not len(triangles):  # A sector that no line bounds.
                triangles = np.zeros((1, 3, 3))
            x, _, z = bounds_of(triangles).mean(axis=0).tolist()
            offsets = tuple((0.0, stop - rest, 0.0) for stop in stops)
            at = x, self._heights[sector][FLOOR], z
            yield Mover(names[sector, plane], at, triangles, offsets, stops.index(rest), standable=plane == FLOOR)
