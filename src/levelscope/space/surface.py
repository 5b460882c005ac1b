"""The walkable surface: a node on each span's top where a body fits, and the moves between nodes.

Moves go to the four columns beside and can be made both ways. A patch is all the nodes that moves join. Every other
way to get somewhere (a fall, a ladder, a link) is a jump, and goes one way.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple, cast

import numpy as np

from levelscope.model.body import Body
from levelscope.runtime.arrays import Array
from levelscope.runtime.kernels import hot_kernel
from levelscope.space.columns import HALF_STEP, HOLD, PANEL, WALKABLE, Columns
from levelscope.space.raster import Frame

NOWHERE = -1
WAY_X, WAY_Z = (1, 0, -1, 0), (0, 1, 0, -1)  # east, south, west, north
_SLACK = 1e-3
_RUNG = 1.3

# Numba compiles a kernel again for each width of integer and for each constant that it is passed. These prevent that.
whole = cast(Callable[[Any], int], np.int64)
truth = cast(Callable[[bool], bool], np.bool_)


class Surface(NamedTuple):
    frame: Frame
    first: Array  # [columns + 1] where each column's nodes begin
    cells: Array  # [node, x or z] its column
    y: Array
    flags: Array  # as its span's
    moves: Array  # [node, way] the node beside, or NOWHERE
    patch: Array  # NOWHERE where the body's radius does not fit
    margin: float  # How far a straight walk keeps from corners, in cells.

    def positions(self, nodes: Array | int) -> Array:
        x, z = (self.cells[nodes].T + 0.5) * self.frame.cell
        return np.stack([x + self.frame.x, self.y[nodes], z + self.frame.z], axis=-1)


def find_surface(columns: Columns, frame: Frame, body: Body) -> tuple[Surface, Array]:
    """The surface, and the [n, from or to] nodes of all the falls and ladders, however deep."""
    room = int(np.count_nonzero(columns.flags & WALKABLE))
    cells, moves = np.empty((room, 2), np.int32), np.empty((room, 4), np.int32)
    y, ceilings, flags = np.empty(room, np.float32), np.empty(room, np.float32), np.empty(room, np.int16)
    first, radius, height = np.zeros_like(columns.first), body.radius / frame.cell, body.height - _SLACK
    surface = Surface(frame, first, cells, y, flags, moves, np.zeros(room, np.int32), min(radius, 0.45))
    count = _find_nodes(columns, height, surface, ceilings)
    surface = surface._replace(**{name: getattr(surface, name)[:count] for name in Surface._fields[2:7]})
    # On a slope, columns differ in height by more than a small step.
    step = max(body.step, frame.cell * math.tan(math.radians(body.slope)) * (radius >= 0.5)) + _SLACK
    _join(surface, ceilings, height, step)
    if radius > 1 + _SLACK:
        _keep_from_edges(surface, 2 * (radius - 1) - _SLACK, np.empty(count, np.int32))
    jumps = np.empty((count // 8 + 16, 2), np.int32)
    while (found := _find_jumps(surface, ceilings, height, math.ceil(2 * radius), jumps)) > len(jumps):
        jumps = np.empty((found, 2), np.int32)
    _find_patches(surface, np.empty(count, np.int32))
    return surface, jumps[:found]


@hot_kernel
def _find_nodes(columns: Columns, height: float, surface: Surface, ceilings: Array) -> int:
    count, column = 0, 0
    for x in range(surface.frame.width):
        for z in range(surface.frame.depth):
            stop = columns.first[column + 1]
            for span in range(columns.first[column], stop):
                above = span + 1
                while above < stop and columns.flags[above] & HOLD:
                    above += 1
                ceiling = columns.low[above] if above < stop else math.inf
                if columns.flags[span] & WALKABLE and ceiling - columns.high[span] >= height:
                    surface.cells[count, 0], surface.cells[count, 1], ceilings[count] = x, z, ceiling
                    surface.y[count], surface.flags[count] = columns.high[span], columns.flags[span]
                    count += 1
            column += 1
            surface.first[column] = count
    return count


@hot_kernel
def _beside(surface: Surface, node: int, way: int) -> tuple[int, int]:
    """The range of the nodes in the column beside."""
    x, z = surface.cells[node, 0] + WAY_X[way], surface.cells[node, 1] + WAY_Z[way]
    if not (0 <= x < surface.frame.width and 0 <= z < surface.frame.depth):
        return 0, 0
    return surface.first[x * surface.frame.depth + z], surface.first[x * surface.frame.depth + z + 1]


@hot_kernel
def _join(surface: Surface, ceilings: Array, height: float, step: float) -> None:
    y = surface.y
    for node in range(len(y)):
        for way in range(4):
            best, least = NOWHERE, step
            start, stop = _beside(surface, node, way)
            for other in range(start, stop):
                rise = abs(y[other] - y[node])
                upper, side = (other, way ^ 2) if y[other] > y[node] else (node, way)
                if surface.flags[upper] & HALF_STEP << side:
                    rise -= 0.5
                if surface.flags[node] & PANEL << way or surface.flags[other] & PANEL << (way ^ 2):
                    continue
                if rise <= least and min(ceilings[node], ceilings[other]) - y[upper] >= height:
                    best, least = other, rise
            surface.moves[node, way] = best


@hot_kernel
def _keep_from_edges(surface: Surface, least: float, distances: Array) -> None:
    """A chamfer distance from walls and ledges, in half cells, takes away the nodes that are too near."""
    moves, count = surface.moves, len(distances)
    for node in range(count):
        distances[node] = 0 if min(moves[node, 0], moves[node, 1], moves[node, 2], moves[node, 3]) < 0 else 1 << 20
    for turn in range(2 * count):
        node, way = (turn, 2) if turn < count else (2 * count - 1 - turn, 0)
        for side in range(2):
            other = moves[node, way + side]
            if other != NOWHERE:
                distances[node] = min(distances[node], distances[other] + 2)
                for across in range(0 if side else 2):
                    corner = moves[other, 1 + 2 * across]
                    if corner != NOWHERE:
                        distances[node] = min(distances[node], distances[corner] + 3)
    for node in range(count):
        surface.patch[node] = NOWHERE if distances[node] < least else 0


@hot_kernel
def _find_jumps(surface: Surface, ceilings: Array, height: float, rim: int, jumps: Array) -> int:
    """A fall crosses the rims that the radius took away, above and below. Gives the count, room or not."""
    moves, patch, y, count = surface.moves, surface.patch, surface.y, 0
    for node in range(len(y)):
        for way in range(6 if patch[node] != NOWHERE else 0):
            landing = NOWHERE
            if way >= 4:
                other = node + 1 if way == 4 else node - 1
                lower, upper = min(node, other), max(node, other)
                if lower >= 0 and upper < len(y) and surface.flags[upper] & HOLD:
                    above = surface.cells[lower, 0] == surface.cells[upper, 0] and ceilings[lower] > y[upper]
                    if above and surface.cells[lower, 1] == surface.cells[upper, 1] and y[upper] - y[lower] < _RUNG:
                        landing = other
            elif moves[node, way] != NOWHERE and patch[moves[node, way]] != NOWHERE:
                if moves[moves[node, way], way ^ 2] != node:
                    landing = moves[node, way]
            else:
                edge = node
                for _ in range(rim):
                    if moves[edge, way] != NOWHERE and patch[moves[edge, way]] == NOWHERE:
                        edge = moves[edge, way]
                start, stop = _beside(surface, edge, way)
                is_open = moves[edge, way] == NOWHERE and not surface.flags[edge] & PANEL << way
                for other in range(start, stop if is_open else start):
                    rim_height = y[other] + (height if surface.flags[other] & PANEL << (way ^ 2) else 0)
                    if rim_height < y[edge] and ceilings[other] >= y[edge] + height:
                        landing = other
                for _ in range(rim):
                    if landing != NOWHERE and patch[landing] == NOWHERE:
                        landing = moves[landing, way]
            if landing != NOWHERE and patch[landing] != NOWHERE:
                if count < len(jumps):
                    jumps[count, 0], jumps[count, 1] = node, landing
                count += 1
    return count


@hot_kernel
def _find_patches(surface: Surface, parents: Array) -> None:
    """Drops the moves that cannot be made both ways, and joins the rest by union-find."""
    moves, patch = surface.moves, surface.patch
    for node in range(len(patch)):
        parents[node] = root = node
        for way in range(4):
            other = moves[node, way]
            if other != NOWHERE and (min(patch[node], patch[other]) == NOWHERE or moves[other, way ^ 2] != node):
                moves[node, way] = NOWHERE
            elif NOWHERE < other < node:
                while parents[other] != other:
                    parents[other] = parents[parents[other]]
                    other = parents[other]
                parents[max(root, other)] = min(root, other)
                root = min(root, other)
    count = 0
    for node in range(len(patch)):
        if patch[node] != NOWHERE:
            patch[node] = count if parents[node] == node else patch[parents[node]]
            count += parents[node] == node
