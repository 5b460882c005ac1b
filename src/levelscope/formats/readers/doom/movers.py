"""Where a Doom map's floors and ceilings can go, as movers, and what each special does to them."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from levelscope.formats.readers.doom.resources import texture_height
from levelscope.formats.readers.doom.sectors import Sectors
from levelscope.formats.readers.doom.specials import CEILING, FLOOR, Motion, Special
from levelscope.formats.readers.doom.wad import NO_SECTOR, DoomMap
from levelscope.model.mesh import bounds_of
from levelscope.model.workings import MAX_STOPS, Effect, Mover

Plane: TypeAlias = tuple[int, int]  # A sector, and FLOOR or CEILING.

MAX_ARRANGEMENTS = 5000  # of one group of planes that depend on each other
_TOO_MANY_ARRANGEMENTS = f"which has more than {MAX_ARRANGEMENTS:,} arrangements with the sectors that it follows"
_TOO_MANY_STOPS = f"which stops at more than {MAX_STOPS} heights"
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
    """A target is found from where its own plane is, and from where the neighbours' planes have come to rest."""

    def __init__(self, doom_map: DoomMap, body_height: float) -> None:
        self._map, self._body_height, self._heights = doom_map, body_height, doom_map.heights.tolist()
        self._onward, self._neighbours, self.tagged = (defaultdict[int, list[int]](list) for _ in range(3))
        for front, back in doom_map.sectors_of.tolist():
            if NO_SECTOR not in (front, back) and front != back:
                self._onward[front].append(back)
                self._neighbours[front].append(back)
                self._neighbours[back].append(front)
        for sector, tags in enumerate(doom_map.tags):
            for tag in tags - {0}:
                self.tagged[tag].append(sector)
        self.stops: dict[Plane, list[float]] = {}
        self.numbers: dict[Plane, int] = {}
        self.unsure: dict[int, str] = {}  # Why, for each sector whose stops are not all known.
        self._staying: set[Plane] = set()  # Those that do not always come back.
        # For an order, the heights of its moving neighbours, and its own plane's height, the target.
        self._targets: dict[Order, dict[tuple[tuple[Plane, float], ...], dict[float, float]]] = {}

    def sectors_of(self, special: Special, line: int | None = None) -> list[int]:
        if special.tag is not None:
            return self.tagged[special.tag]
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
        elif first.target == "by texture":
            first = Motion(
                first.plane, ("floor", "ceiling")[first.plane], first.offset * self._texture(sector, first.plane)
            )
        yield first
        for other in motions[1:]:
            if other.target == "with the floor":
                floor, ceiling = self._heights[sector]
                other = Motion(CEILING, "zero", ceiling + self._target(Order(sector, first, False), {}) - floor)
            yield other

    def _texture(self, sector: int, plane: int) -> float:
        """The height of the shortest lower or upper texture on the sector's lines with two sides."""
        sides = self._map.sectors_of
        names = set(
            self._map.textures[(sides == sector).any(axis=1) & (sides != NO_SECTOR).all(axis=1), :, 1 - plane].flat
        )
        heights = {name: texture_height(self._map, name) for name in sorted(names - {"-", ""})}
        if unknown := [name for name, height in heights.items() if height is None]:
            self.unsure[sector] = f"which moves by the height of the texture {unknown[0]}, which is not in the WAD"
            return 0
        return min(filter(None, heights.values()), default=64)  # The first engine takes a missing texture as 64 high.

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

    def _looked_to(self, order: Order) -> list[Plane]:
        """The neighbours' planes from which an order's target is found."""
        target = order.motion.target
        neighbours = self._neighbours[order.sector] if target.startswith(("lowest", "highest", "next")) else ()
        return [(other, CEILING if target.endswith("ceiling") else FLOOR) for other in sorted(set(neighbours))]

    def _target(self, order: Order, moved: Mapping[Plane, float]) -> float:
        """`moved` has the heights of the planes that may not be where they began."""
        (plane, target, offset, *_), own = order.motion, list(self._heights[order.sector])
        now = own[plane] = moved.get(order.plane, own[plane])
        around = [moved.get(other, self._heights[other[0]][other[1]]) for other in self._looked_to(order)]
        of = CEILING if target.endswith("ceiling") else FLOOR
        if target.startswith("lowest"):
            height = min([*around, own[of]] if plane == FLOOR else around, default=own[of])
        elif target.startswith("highest"):
            height = max(around, default=own[of])
            offset = 0 if height == now else offset
        elif target.startswith("next higher"):
            height = min((one for one in around if one > now), default=now)
        elif target.startswith("next lower"):
            height = max((one for one in around if one < now), default=now)
        else:
            height = 0 if target == "zero" else own[of]
        return self._within_room(order.plane, float(height + offset))

    def settle(self, lines: Sequence[Sequence[Order]]) -> None:
        """Find the stops of each plane, from the orders that each line gives."""
        orders = [order for line in lines for order in line]
        self._staying = {order.plane for order in orders if order.motion.afterward == "stays"}
        groups = {order.plane: frozenset([order.plane]) for order in orders}
        for order in orders:
            for other in self._staying.intersection(self._looked_to(order)):
                if other not in groups[order.plane]:
                    joined = groups[order.plane] | groups[other]
                    groups |= dict.fromkeys(joined, joined)
        events = defaultdict[frozenset[Plane], Counter[tuple[Order, ...]]](Counter)
        for line in lines:
            for group in dict.fromkeys(groups[order.plane] for order in line):
                events[group][tuple(order for order in line if groups[order.plane] == group)] += 1
        for _ in range(2):  # The second round knows how far each plane's own ceiling or floor goes.
            for group, some in events.items():
                self._play_out(sorted(group), some)
        self.stops = {plane: stops for plane, stops in self.stops.items() if len(stops) > 1}
        for (sector, which), stops in self.stops.items():
            if which == FLOOR:
                self.stops[sector, FLOOR] = self._with_more(sector, stops, self._alcoves(sector, stops))
        self.numbers = {plane: number for number, plane in enumerate(self.stops)}

    def _play_out(self, planes: list[Plane], events: Counter[tuple[Order, ...]]) -> None:
        """Give some planes that depend on each other their orders, in every sequence. Each event has so many lines."""
        first = tuple(self._heights[sector][which] for sector, which in planes)
        self.stops |= {plane: [height] for plane, height in zip(planes, first, strict=True)}
        self._targets |= {order: {} for event in events for order in event}
        waiting = [(first, tuple(events.values()))]
        seen = set(waiting)
        for heights, lines_left in waiting:
            before = dict(zip(planes, heights, strict=True))
            for number, event in enumerate(events):
                after = (
                    before | dict(self._given(order, before) for order in reversed(event))
                    if lines_left[number]
                    else before
                )
                left = tuple(
                    count - 1 if one == number and not event[0].repeats else count
                    for one, count in enumerate(lines_left)
                )
                if after != before and (state := (tuple(after.values()), left)) not in seen:
                    seen.add(state)
                    waiting.append(state)
            if len(waiting) > MAX_ARRANGEMENTS:
                self.unsure |= {sector: _TOO_MANY_ARRANGEMENTS for sector, _ in planes}
                break

    def _given(self, order: Order, heights: dict[Plane, float]) -> tuple[Plane, float]:
        """Keeps the order's target, and gives where its plane then rests."""
        (sector, which), now = order.plane, heights[order.plane]
        reached = {target := self._target(order, heights)}
        if order.motion.afterward == "keeps moving" and which == FLOOR:
            reached.add(self._target(Order(sector, Motion(FLOOR, "highest floor"), False), heights))
        stops = self.stops[order.plane] = self._with_more(sector, self.stops[order.plane], reached)
        if target not in stops:
            return order.plane, now
        others = tuple((plane, heights[plane]) for plane in self._looked_to(order) if plane in self._staying)
        self._targets[order].setdefault(others, {})[now] = target
        return order.plane, target if order.motion.afterward == "stays" else now

    def _with_more(self, sector: int, stops: list[float], more: set[float]) -> list[float]:
        if len(more.union(stops)) <= MAX_STOPS:
            return sorted(more.union(stops))
        self.unsure[sector] = _TOO_MANY_STOPS
        return stops

    def _within_room(self, plane: Plane, height: float) -> float:
        """A floor stops at its ceiling, and a ceiling at its floor."""
        floor, ceiling = self.extent(plane[0])
        return min(height, max(ceiling, floor)) if plane[1] == FLOOR else max(height, min(floor, ceiling))

    def _alcoves(self, sector: int, stops: list[float]) -> set[float]:
        """The floors that a lift passes, and that a player could not drop to from its top."""
        found = set()
        for other in self._neighbours[sector]:
            if min(self.extent(other)[CEILING], self.extent(sector)[CEILING]) - stops[-1] < self._body_height:
                found |= {self._heights[other][FLOOR], *self.stops.get((other, FLOOR), ())}
        return {height for height in found if stops[0] < height < stops[-1]}

    def extent(self, sector: int) -> tuple[float, float]:
        """The lowest that a sector's floor can be, and the highest that its ceiling can."""
        floor, ceiling = self._heights[sector]
        return self.stops.get((sector, FLOOR), [floor])[0], self.stops.get((sector, CEILING), [ceiling])[-1]

    def effects(self, orders: Sequence[Order]) -> tuple[Effect, ...]:
        firsts = {order.plane: order for order in reversed(orders) if order.plane in self.stops}
        return tuple(effect for order in reversed(firsts.values()) for effect in self._effects_of(order))

    def _effects_of(self, order: Order) -> Iterator[Effect]:
        """One, or one for each arrangement of the neighbours if that matters."""
        stops, motion, by_neighbours = self.stops[order.plane], order.motion, self._targets.get(order, {})
        merged = {now: target for targets in by_neighbours.values() for now, target in targets.items()}
        if all(targets.items() <= merged.items() for targets in by_neighbours.values()):
            by_neighbours = {(): merged}
        seconds = 2 * (stops[-1] - stops[0]) / motion.speed + motion.wait if motion.afterward == "returns" else math.inf
        for others, targets in by_neighbours.items():
            when = tuple(
                (self.numbers[plane], 1 << self.stops[plane].index(at)) for plane, at in others if plane in self.stops
            )
            to = tuple(stops.index(targets.get(now, now)) for now in stops)
            yield Effect(self.numbers[order.plane], to, motion.afterward, when, seconds)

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
            name, path = names[sector, plane], f"sector {sector}"
            yield Mover(name, at, triangles, offsets, stops.index(rest), standable=plane == FLOOR, path=path)
