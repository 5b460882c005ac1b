"""The shapes of a Doom map's sectors, found from its lines alone, and the surfaces that they make.

Triangles are in Levelscope's own axes: the map's y is -z, and heights are y.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from levelscope.formats.readers.doom.wad import NO_SECTOR, DoomMap, Thing
from levelscope.model.mesh import Part, colour_for
from levelscope.model.objects import Point, point
from levelscope.model.shapes import quads
from levelscope.runtime.arrays import Array
from levelscope.runtime.errors import InputError

_MAX_CROSSINGS = 20_000_000
_SKY = "F_SKY1"


class Sectors:
    """The map is cut into upright slabs at every vertex. In a slab, the space between two lines is of one sector."""

    def __init__(self, doom_map: DoomMap) -> None:
        self._map, ends, sides = doom_map, doom_map.ends, doom_map.sectors_of
        is_eastward = ends[:, 0, 0] < ends[:, 1, 0]
        self._ends = np.where(is_eastward[:, None, None], ends, ends[:, ::-1])
        under, over = np.where(is_eastward[:, None], sides, sides[:, ::-1]).T  # A line's front is on its right.
        self._edges = np.unique(ends[..., 0])
        first, stop = np.searchsorted(self._edges, self._ends[..., 0]).T
        counts = (stop - first) * (under != over)
        if counts.sum() > _MAX_CROSSINGS:
            raise InputError(f"its lines pass over vertices more than {_MAX_CROSSINGS:,} times, which is the limit")
        line = np.repeat(np.arange(len(ends)), counts)
        slab = np.arange(len(line)) - (np.cumsum(counts) - counts - first)[line]
        order = np.lexsort((self._y_on(line, (self._edges[slab] + self._edges[slab + 1]) / 2), slab))
        line, slab = line[order], slab[order]
        # Where a sector is left open, the lines on either side may not agree.
        is_inside = (slab[1:] == slab[:-1]) & (over[line[:-1]] != NO_SECTOR) & (under[line[1:]] != NO_SECTOR)
        self._slab, self._lower, self._upper = slab[:-1][is_inside], line[:-1][is_inside], line[1:][is_inside]
        self._sector = over[self._lower]

        order = np.lexsort((self._slab, self._upper, self._lower))
        slab, lower, upper = self._slab[order], self._lower[order], self._upper[order]
        goes_on = (
            (np.diff(slab, prepend=-2) == 1) & (np.diff(lower, prepend=-1) == 0) & (np.diff(upper, prepend=-1) == 0)
        )
        starts = np.flatnonzero(~goes_on)
        west, east = self._edges[slab[starts]], self._edges[slab[np.roll(~goes_on, -1)] + 1]
        corners = ((west, lower), (east, lower), (east, upper), (west, upper))
        self._flat = quads(*(np.stack([x, 0 * x, -self._y_on(line[starts], x)], axis=1) for x, line in corners))
        self._sector_of_flat = np.tile(over[lower[starts]], 2)
        has_area = np.cross(self._flat[:, 1] - self._flat[:, 0], self._flat[:, 2] - self._flat[:, 0])[:, 1] > 1e-6
        self._flat, self._sector_of_flat = self._flat[has_area], self._sector_of_flat[has_area]
        if not len(self._flat):
            raise InputError("its lines close no sector")

    def _y_on(self, lines: Array, x: Array | float) -> Array:
        (x0, y0), (x1, y1) = self._ends[lines].transpose(1, 2, 0)
        return np.asarray(y0 + (y1 - y0) * (x - x0) / (x1 - x0))

    def at(self, x: float, y: float) -> int:
        """The sector of a point of the map, or NO_SECTOR."""
        slab = np.searchsorted(self._edges, x, side="right") - 1
        some = slice(*np.searchsorted(self._slab, (slab, slab + 1)))
        is_between = (self._y_on(self._lower[some], x) <= y) & (y <= self._y_on(self._upper[some], x))
        return int(self._sector[some][is_between][0]) if is_between.any() else NO_SECTOR

    def things(self, *types: int) -> list[Thing]:
        """Those of some types that lie in a sector."""
        return [one for one in self._map.things if one.type in types and self.at(one.x, one.y) != NO_SECTOR]

    def foot(self, thing: Thing) -> Point:
        return point((thing.x, self._map.heights[self.at(thing.x, thing.y), 0], -thing.y))

    def middle(self, line: int) -> Point:
        x, y = self._map.ends[line].mean(axis=0)
        return point((x, self._map.heights[self._map.sectors_of[line, 0], 0], -y))

    def stray_lines(self) -> dict[int, int]:
        """The lines that have one sector on both sides, but lie in another of a different height, with that other."""
        front, back = self._map.sectors_of.T
        lines = np.flatnonzero((front == back) & (front != NO_SECTOR)).tolist()
        around = {line: self.at(*self._map.ends[line].mean(axis=0)) for line in lines}
        floors = self._map.heights[:, 0]
        return {
            line: other for line, other in around.items() if other != NO_SECTOR and floors[other] != floors[front[line]]
        }

    def with_self_references_undone(self) -> DoomMap:
        """A loop of stray lines makes an invisible bridge or deep water. A body meets it as a plain sector."""
        doom_map, stray = self._map, self.stray_lines()
        sides = doom_map.sectors_of.copy()
        for sector in {sides[line, 0] for line in stray}:
            lines = [line for line in stray if doom_map.sectors_of[line, 0] == sector]
            ends = doom_map.ends[lines]
            if (np.unique(ends.reshape(-1, 2), axis=0, return_counts=True)[1] % 2).any():
                continue
            for line, (start, end) in zip(lines, ends, strict=True):
                in_front = (start + end) / 2 + (end - start)[::-1] * (1e-4, -1e-4)
                sides[line, 1 if _is_within(ends, *in_front) else 0] = stray[line]
        return replace(doom_map, sectors_of=sides) if (sides != doom_map.sectors_of).any() else doom_map

    def floor(self, sector: int, height: float) -> Array:
        return np.asarray(self._flat[self._sector_of_flat == sector] + (0, height, 0))

    def walls(self, lines: Array, low: Array | float, high: Array | float, side: Array | int = 0) -> Array:
        """Upright faces on some lines, which face a side of them. Triangle n and triangle n + len(lines) make one."""
        ends = self._map.ends[lines]
        ends = np.where(np.reshape(side, (-1, 1, 1)) == 1, ends[:, ::-1], ends) * (1, -1)
        corners = ((0, low), (1, low), (1, high), (0, high))
        return quads(*(np.insert(ends[:, end], 1, height, axis=1) for end, height in corners))

    def prism(self, sector: int, low: float, high: float) -> Array:
        lines, side = np.nonzero(self._map.sectors_of == sector)
        is_outline = self._map.sectors_of[lines, 1 - side] != sector
        outline = self.walls(lines[is_outline], low, high, 1 - side[is_outline])
        return np.concatenate([self.floor(sector, high), self.floor(sector, low)[:, ::-1], outline])

    def surfaces(self, heights: Array, least_room: float) -> Iterator[Part]:
        """The floors, ceilings and walls for [sector, floor or ceiling] heights, as a part for each texture."""
        doom_map, sector = self._map, self._sector_of_flat
        floors, ceilings = heights.T
        is_sky, is_roomy = doom_map.flats[:, 1] == _SKY, ceilings - floors >= least_room
        flat_floors, flat_ceilings = (self._flat + np.outer(one[sector], (0, 1, 0))[:, None] for one in heights.T)
        for standable in (True, False):
            chosen = is_roomy[sector] == standable
            yield from _parts(flat_floors[chosen], doom_map.flats[sector[chosen], 0], standable=standable)
        for opaque in (True, False):
            chosen = is_sky[sector] != opaque
            yield from _parts(flat_ceilings[chosen, ::-1], doom_map.flats[sector[chosen], 1], opaque=opaque)

        for side in (0, 1):
            here, there = doom_map.sectors_of[:, side], doom_map.sectors_of[:, 1 - side]
            is_open, is_under_sky = there != NO_SECTOR, is_sky[here] & is_sky[there]
            upper, lower, middle = doom_map.textures[:, side].T
            sheets = [
                (~is_open, floors[here], ceilings[here], middle, True),
                (is_open, floors[here], floors[there], lower, True),
                (is_open & ~is_under_sky, ceilings[there], ceilings[here], upper, True),
                (is_open & is_under_sky, ceilings[there], ceilings[here], doom_map.flats[here, 1], False),
                (is_open & doom_map.blocks, floors[here], ceilings[here], middle, False),
            ]
            for chosen, low, high, names, opaque in sheets:
                lines = np.flatnonzero(chosen & (here != NO_SECTOR) & (high > low))
                yield from _parts(
                    self.walls(lines, low[lines], high[lines], side), np.tile(names[lines], 2), opaque=opaque
                )


def _is_within(ends: Array, x: float, y: float) -> bool:
    """Whether a line to the east from a point crosses an odd number of some [n, start or end, x or y] lines."""
    (x0, y0), (x1, y1) = ends[(ends[:, 0, 1] > y) != (ends[:, 1, 1] > y)].transpose(1, 2, 0)
    return bool(np.count_nonzero(x0 + (x1 - x0) * (y - y0) / (y1 - y0) > x) % 2)


def _parts(triangles: Array, names: Array, *, standable: bool = False, opaque: bool = True) -> Iterator[Part]:
    for name in np.unique(names).tolist():
        colour, chosen = colour_for(name), triangles[names == name]
        yield Part(name, chosen, opaque=opaque, colour=colour, standable=standable, is_clip=not opaque, filled=False)
