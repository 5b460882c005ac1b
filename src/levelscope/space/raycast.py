"""Straight lines of sight through a grid of cells, from any point and in any direction."""

import math

import numpy as np

from levelscope.runtime.arrays import Array
from levelscope.runtime.compiling.kernels import hot_kernel, inline_kernel


@inline_kernel
def _crossings(start: float, direction: float) -> tuple[int, int, float, float]:
    """On one axis: the cell, the way to the next, the distance to its wall, and the distance between walls."""
    cell = math.floor(start)
    if direction == 0:
        return cell, 0, math.inf, math.inf
    way = 1 if direction > 0 else -1
    return cell, way, (cell + (way > 0) - start) / direction, way / direction


@inline_kernel
def first_hit(cells: Array, stops: Array, start: Array, direction: Array, reach: float) -> tuple[int, float, int]:
    """The first cell after the start's own whose kind `stops` a line: its kind, its distance, and the axis of its face.

    `start` is in cells and `direction` has length 1. The kind is 0 if nothing is met within `reach`.
    """
    x, way_x, next_x, gap_x = _crossings(start[0], direction[0])
    y, way_y, next_y, gap_y = _crossings(start[1], direction[1])
    z, way_z, next_z, gap_z = _crossings(start[2], direction[2])
    width, height, depth = cells.shape
    while True:
        distance = min(next_x, next_y, next_z)
        if distance > reach or (y >= height and way_y >= 0):
            return 0, reach, 0
        if distance == next_x:
            x, next_x, axis = x + way_x, next_x + gap_x, 0
        elif distance == next_y:
            y, next_y, axis = y + way_y, next_y + gap_y, 1
        else:
            z, next_z, axis = z + way_z, next_z + gap_z, 2
        if 0 <= x < width and 0 <= y < height and 0 <= z < depth and stops[cells[x, y, z]]:
            return cells[x, y, z], distance, axis


def look_around(
    cells: Array, stops: Array, start: Array, directions: Array, reach: float
) -> tuple[Array, Array, Array]:
    """`first_hit` for each of the [n, 3] directions."""
    count = len(directions)
    kinds, distances, faces = np.empty(count, np.int64), np.empty(count), np.empty(count, np.int64)
    _cast_all(cells, stops, start, directions, reach, (kinds, distances, faces))
    return kinds, distances, faces


@hot_kernel
def _cast_all(
    cells: Array, stops: Array, start: Array, directions: Array, reach: float, hits: tuple[Array, ...]
) -> None:
    kinds, distances, faces = hits
    for ray in range(len(directions)):
        kinds[ray], distances[ray], faces[ray] = first_hit(cells, stops, start, directions[ray], reach)
