"""Cuts triangles into the columns of a grid, as Recast does, but with exact heights."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias, cast

import numpy as np

from levelscope.model.mesh import Mesh
from levelscope.runtime.arrays import Array
from levelscope.runtime.compiling.kernels import hot_kernel

# A triangle must reach this far into a column, in cells. A wall on the line between two belongs to the one behind it.
_GRAZE = 1e-3
# Where a column is tested for being inside a solid: off its centre, so as to miss the edges of tidy geometry.
_PROBE_X, _PROBE_Z = 0.500137, 0.500291

# Numba compiles a kernel again for each width of integer and for each constant that it is passed. These prevent that.
whole = cast(Callable[[Any], int], np.int64)
truth = cast(Callable[[bool], bool], np.bool_)

Reach: TypeAlias = tuple[float, float]  # along x and along z


class Frame(NamedTuple):
    """A grid of columns. `x` and `z` are its least corner, and `cell` a column's side, in the level's units."""

    x: float
    z: float
    cell: float
    width: int
    depth: int

    def rows(self, start: int, stop: int) -> "Frame":
        return self._replace(x=self.x + start * self.cell, width=min(stop, self.width) - start)

    @property
    def corners(self) -> tuple[float, float, float, float]:
        return self.x, self.z, self.x + self.width * self.cell, self.z + self.depth * self.cell

    def entries_within(self, first: Array, corners: Array) -> Array:
        """The numbers of what `first` lists for the columns that a [low or high, x or z] rectangle touches."""
        (west, north), (east, south) = ((corners - self[:2]) // self.cell + [[0], [1]]).clip(0, self[3:]).astype(int)
        rows = np.arange(west, east) * self.depth
        starts, counts = first[rows + north], np.maximum(first[rows + south] - first[rows + north], 0)
        return np.asarray(np.repeat(starts - counts.cumsum() + counts, counts) + np.arange(counts.sum()))


class Cuts(NamedTuple):
    """Pieces of triangles, by column (x * depth + z) and then from the lowest."""

    first: Array  # [columns + 1] where each column's pieces begin
    low: Array
    high: Array
    triangle: Array
    crossing: Array  # 1 where the column enters a filled part from below, -1 where it leaves, else 0


def cut(mesh: Mesh, parts: Array, frame: Frame, reach: Reach = (0, 0)) -> Cuts:
    """The pieces of the parts that the mask `parts` picks.

    With a `reach`, each column takes all that a box of those half sizes touches, as it stands on the column's middle.
    """
    (low, high), (x0, z0, x1, z1) = mesh.triangle_bounds, np.add(frame.corners, np.outer((-1, 1), reach).ravel())
    near = np.flatnonzero((high[:, 0] >= x0) & (low[:, 0] <= x1) & (high[:, 2] >= z0) & (low[:, 2] <= z1))
    near = near[parts[mesh.part_of[near]]]
    corners = (mesh.triangles[near] - (frame.x, 0, frame.z)) / (frame.cell, 1, frame.cell)
    filled, columns = mesh.filled[mesh.part_of[near]], frame.width * frame.depth
    grown = max(reach[0] / frame.cell - 0.5, 0.0), max(reach[1] / frame.cell - 0.5, 0.0)
    room = 3 * columns + 8 * len(near) * (1 + math.ceil(2 * grown[0])) ** 2
    while True:
        loose = _empty(room, room)
        count = _cut_all(corners, mesh.normals[near], filled, frame.width, frame.depth, grown, np.empty((6, 2)), loose)
        if count <= room:
            break
        room = count
    cuts = _empty(columns + 1, count)
    _sort(loose, count, near, cuts)
    return cuts


def _empty(firsts: int, count: int) -> Cuts:
    heights = np.empty((2, count), np.float32)
    return Cuts(np.zeros(firsts, np.int32), heights[0], heights[1], np.empty(count, np.int32), np.empty(count, np.int8))


@hot_kernel
def _add(loose: Cuts, count: int, column: int, low: float, high: float, triangle: int, crossing: int) -> int:
    """Until they are sorted, `first` holds each piece's column. Pieces that find no room are only counted."""
    if count < len(loose.low):
        loose.first[count], loose.low[count], loose.high[count] = column, low, high
        loose.triangle[count], loose.crossing[count] = triangle, crossing
    return count + 1


@hot_kernel
def _cut_all(
    corners: Array, normals: Array, filled: Array, width: int, depth: int, by: Reach, slab: Array, loose: Cuts
) -> int:
    grown, deepened = by
    count = len(corners) * 0  # Not a literal, for which Numba would compile `_add` twice.
    for index in range(len(corners)):
        triangle, normal = corners[index], normals[index]
        west = min(triangle[0, 0], triangle[1, 0], triangle[2, 0])
        east = max(triangle[0, 0], triangle[1, 0], triangle[2, 0])
        nudge = math.copysign(3 * _GRAZE, -normal[0]) if east - west < 2 * _GRAZE else 0.0
        is_level = triangle[0, 1] == triangle[1, 1] == triangle[2, 1]  # As floors are, which are most of the work.
        for x in range(int(max(west + nudge - grown, 0)), int(min(east + nudge + grown + 1, width))):
            points = _clip_to_slab(triangle, x - grown + _GRAZE - nudge, x + 1 + grown - _GRAZE - nudge, slab)
            north, south = math.inf, -math.inf
            for point in range(points):
                north, south = min(north, slab[point, 1]), max(south, slab[point, 1])
            shift = math.copysign(3 * _GRAZE, -normal[2]) if south - north < 2 * _GRAZE else 0.0
            if not points:
                continue
            for z in range(int(max(north + shift - deepened, 0)), int(min(south + shift + deepened + 1, depth))):
                near, far = z - deepened + _GRAZE - shift, z + 1 + deepened - _GRAZE - shift
                if is_level and north <= far and south >= near:
                    low = high = triangle[0, 1]
                else:
                    low, high = _heights_between(slab, points, near, far)
                if low <= high:
                    crossing = _crossing(triangle, x + _PROBE_X, z + _PROBE_Z) if filled[index] else 0
                    count = _add(loose, count, x * depth + z, low, high, index, crossing)
    return count


@hot_kernel
def _shares_between(start: float, stop: float, least: float, most: float) -> tuple[float, float]:
    """The stretch of the way from `start` to `stop` that lies between two values. It is empty if it runs backward."""
    if start == stop:
        return (0.0, 1.0) if least <= start <= most else (1.0, 0.0)
    one, other = (least - start) / (stop - start), (most - start) / (stop - start)
    return max(min(one, other), 0.0), min(max(one, other), 1.0)


@hot_kernel
def _clip_to_slab(triangle: Array, west: float, east: float, slab: Array) -> int:
    """Put the y and z of the outline between two values of x into `slab`, and give the number of its points."""
    points = 0
    for a in range(3):
        b = (a + 1) % 3
        enter, leave = _shares_between(triangle[a, 0], triangle[b, 0], west, east)
        if enter <= leave:
            for axis in range(2):
                start, way = triangle[a, axis + 1], triangle[b, axis + 1] - triangle[a, axis + 1]
                slab[points, axis], slab[points + 1, axis] = start + enter * way, start + leave * way
            points += 2
    return points


@hot_kernel
def _heights_between(slab: Array, points: int, north: float, south: float) -> tuple[float, float]:
    low, high, a = math.inf, -math.inf, points - 1
    for b in range(points):
        if max(slab[a, 1], slab[b, 1]) >= north and min(slab[a, 1], slab[b, 1]) <= south:
            enter, leave = _shares_between(slab[a, 1], slab[b, 1], north, south)
            rise = slab[b, 0] - slab[a, 0]
            one, other = slab[a, 0] + enter * rise, slab[a, 0] + leave * rise
            low, high = min(low, one, other), max(high, one, other)
        a = b
    return low, high


@hot_kernel
def _crossing(triangle: Array, x: float, z: float) -> int:
    sides = 0
    for a in range(3):
        b = (a + 1) % 3
        turn = (triangle[a, 0] - x) * (triangle[b, 2] - z) - (triangle[a, 2] - z) * (triangle[b, 0] - x)
        sides += (turn > 0) - (turn < 0)
    return (sides == 3) - (sides == -3)


@hot_kernel
def _sort(loose: Cuts, count: int, numbers: Array, cuts: Cuts) -> None:
    """A counting sort by column, then a Shell sort of each column. Meanwhile `triangle` holds the order."""
    first, order = cuts.first, cuts.triangle
    for piece in range(count):
        first[loose.first[piece]] += 1
    for column in range(1, len(first)):
        first[column] += first[column - 1]
    for piece in range(count - 1, -1, -1):
        first[loose.first[piece]] -= 1
        order[first[loose.first[piece]]] = piece
    for column in range(len(first) - 1):
        start, stop = first[column], first[column + 1]
        gap = stop - start
        while gap > 1:
            gap = max(gap * 5 // 11, 1)
            for place in range(start + gap, stop):
                piece = order[place]
                while place - gap >= start and loose.low[order[place - gap]] > loose.low[piece]:
                    order[place] = order[place - gap]
                    place -= gap
                order[place] = piece
    for place in range(count):
        piece = order[place]
        cuts.low[place], cuts.high[place] = loose.low[piece], loose.high[piece]
        cuts.triangle[place], cuts.crossing[place] = numbers[loose.triangle[piece]], loose.crossing[piece]
