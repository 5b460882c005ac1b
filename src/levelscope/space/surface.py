"""The walkable surface: a node on each span's top where a body fits, and the moves between nodes.

Moves go to the four columns beside and can be made both ways. They join only nodes with the same marks, and a patch is
all the nodes that they join. Every other way to get somewhere is a jump, and goes one way.
"""

import math
from typing import NamedTuple

import numpy as np

from levelscope.model.body import Body
from levelscope.runtime.arrays import Array
from levelscope.runtime.compiling.kernels import hot_kernel
from levelscope.space.columns import HALF_STEP, HOLD, PANEL, RIDE, SWIM, THIN, WALKABLE, Columns
from levelscope.space.marks import AFLOAT, IN_THE_WAY, KINDS, STOOD_ON, Marks, marks_between, with_mark, with_set
from levelscope.space.raster import Frame, whole

NOWHERE = -1
WAY_X, WAY_Z = (1, 0, -1, 0), (0, 1, 0, -1)  # east, south, west, north
_SLACK = 1e-3
RUNG = 0.72  # The most that rungs may be apart, in body heights.


class Surface(NamedTuple):
    frame: Frame
    first: Array  # [columns + 1] where each column's nodes begin
    cells: Array  # [node, x or z] its column
    y: Array
    flags: Array  # as its span's
    moves: Array  # [node, way] the node beside, or NOWHERE
    patch: Array  # NOWHERE where the body's radius does not fit
    marks: Array  # The set of those that a body meets, standing there.
    margin: float  # How far a straight walk keeps from corners, in cells.

    def positions(self, nodes: Array | int) -> Array:
        x, z = (self.cells[nodes].T + 0.5) * self.frame.cell
        return np.stack([x + self.frame.x, self.y[nodes], z + self.frame.z], axis=-1)


def find_surface(columns: Columns, frame: Frame, body: Body, marks: Marks) -> tuple[Surface, Array]:
    """The surface, and the [n, from, to or marks] of all falls, rungs and steps between patches, however deep.

    The columns of a box are grown by its radius already. Any other body is kept from the edges here.
    """
    room = int(np.count_nonzero(columns.flags & WALKABLE))
    cells, moves = np.empty((room, 2), np.int32), np.empty((room, 4), np.int32)
    y, ceilings, flags = np.empty(room, np.float32), np.empty(room, np.float32), np.empty(room, np.uint16)
    first, radius, height = np.zeros_like(columns.first), body.radius / frame.cell, body.height - _SLACK
    patch, marked = np.zeros(room, np.int32), np.zeros(room, np.int32)
    surface = Surface(frame, first, cells, y, flags, moves, patch, marked, min(radius, 0.45))
    count = _find_nodes(columns, height, surface, ceilings)
    surface = surface._replace(**{name: getattr(surface, name)[:count] for name in Surface._fields[2:8]})
    if len(marks.sets.last) > 1:
        _mark_nodes(surface, marks, height)
    step = grid_step(body, frame.cell)
    _join(surface, ceilings, height, step)
    if radius > 1 + _SLACK and not body.is_box:
        _keep_from_edges(surface, 2 * (radius - 1) - _SLACK, np.empty(count, np.int32))
    jumps, rim = np.empty((count // 8 + 16, 3), np.int32), 0 if body.is_box else math.ceil(2 * radius)
    while (found := _find_jumps(surface, ceilings, marks, height, step, rim, jumps)) > len(jumps):
        jumps = np.empty((found, 3), np.int32)
    _find_patches(surface, np.empty(count, np.int32))
    return surface, jumps[:found]


def grid_step(body: Body, cell: float) -> float:
    """The highest step between columns. On a slope they differ by more than a small step."""
    rise = cell * math.tan(math.radians(body.slope)) if body.radius >= cell / 2 else 0
    return max(body.step, rise) + _SLACK


@hot_kernel
def column_of(surface: Surface, node: int) -> int:
    return whole(surface.cells[node, 0]) * surface.frame.depth + whole(surface.cells[node, 1])


@hot_kernel
def _mark_nodes(surface: Surface, marks: Marks, height: float) -> None:
    """Where the tops of several movers are level in one column, each has a node, in the order of their marks."""
    for node in range(len(surface.y)):
        column, y = column_of(surface, node), np.float64(surface.y[node])
        number = marks_between(marks, column * 0, column, y, y + height)
        if surface.flags[node] & RIDE:
            twins = 0
            for other in range(surface.first[column], node):
                twins += surface.flags[other] & RIDE != 0 and surface.y[other] == y
            for span in range(marks.first[column], marks.first[column + 1]):
                if marks.high[span] == y and marks.mark[span] % KINDS == IN_THE_WAY:
                    if twins == 0:
                        number = with_mark(marks.sets, number, marks.mark[span] + STOOD_ON)
                    twins -= 1
        surface.marks[node] = with_mark(marks.sets, number, whole(AFLOAT)) if surface.flags[node] & SWIM else number


@hot_kernel
def _find_nodes(columns: Columns, height: float, surface: Surface, ceilings: Array) -> int:
    count, column = 0, 0
    for x in range(surface.frame.width):
        for z in range(surface.frame.depth):
            stop = columns.first[column + 1]
            for span in range(columns.first[column], stop):
                above = span + 1
                while above < stop and columns.flags[above] & THIN:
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
def beside(surface: Surface, node: int, way: int) -> tuple[int, int]:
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
            best, least = NOWHERE, math.inf
            start, stop = beside(surface, node, way)
            for other in range(start, stop):
                rise = abs(y[other] - y[node])
                upper, side = (other, way ^ 2) if y[other] > y[node] else (node, way)
                if surface.flags[upper] & HALF_STEP << side:
                    rise -= 0.5
                if surface.flags[node] & PANEL << way or surface.flags[other] & PANEL << (way ^ 2):
                    continue
                if rise <= step and min(ceilings[node], ceilings[other]) - y[upper] >= height:
                    rise += 2 * step * (surface.marks[other] != surface.marks[node])
                    if rise <= least:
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
def _is_mutual(surface: Surface, node: int, way: int) -> bool:
    other = surface.moves[node, way]
    return bool(surface.moves[other, way ^ 2] == node and surface.marks[other] == surface.marks[node])


@hot_kernel
def _is_at_rim(surface: Surface, node: int) -> bool:
    for way in range(4):
        other = surface.moves[node, way]
        if other == NOWHERE or surface.patch[other] == NOWHERE or not _is_mutual(surface, node, way):
            return True
    return False


@hot_kernel
def landing_marks(surface: Surface, marks: Marks, number: int, node: int, head: float) -> int:
    """The set with the marks that a body meets as it comes down on a node, with its head from this height."""
    number = marks_between(marks, number, column_of(surface, node), np.float64(surface.y[node]), head)
    return with_set(marks.sets, whole(surface.marks[node]), number)


@hot_kernel
def add_jump(jumps: Array, count: int, source: int, target: int, marks: int) -> int:
    if count < len(jumps):
        jumps[count, 0], jumps[count, 1], jumps[count, 2] = source, target, marks
    return count + 1


@hot_kernel
def _find_jumps(
    surface: Surface, ceilings: Array, marks: Marks, height: float, step: float, rim: int, jumps: Array
) -> int:
    """A fall crosses the rims that the radius took away, above and below. Gives the count, room or not."""
    moves, patch, y, flags, none = surface.moves, surface.patch, surface.y, surface.flags, len(jumps) * 0
    count = none
    for node in range(len(y)):
        if patch[node] == NOWHERE:
            continue
        if flags[node] & (HOLD | RIDE):
            for lower in range(node - 1, surface.first[column_of(surface, node)] - 1, -1):
                is_rung = flags[node] & HOLD != 0 and y[node] - y[lower] < RUNG * height
                if flags[node] & flags[lower] & SWIM:  # In open water, one column in many will do.
                    is_rung = (surface.cells[node, 0] | surface.cells[node, 1]) & 7 == 0
                    is_rung = is_rung or _is_at_rim(surface, node) or _is_at_rim(surface, lower)
                if ceilings[lower] > y[node] and patch[lower] != NOWHERE and (is_rung or flags[node] & RIDE):
                    met = landing_marks(surface, marks, none, lower, y[node] + height)
                    count = add_jump(jumps, count, node, lower, met)
                    if is_rung:
                        count = add_jump(
                            jumps, count, lower, node, with_set(marks.sets, met, whole(surface.marks[node]))
                        )
                if not flags[lower] & RIDE:
                    break
        for way in range(4):
            edge, stepped = node, whole(moves[node, way])
            if stepped != NOWHERE and patch[stepped] != NOWHERE:
                if not _is_mutual(surface, node, way):
                    count = add_jump(jumps, count, node, stepped, whole(surface.marks[stepped]))
                if surface.marks[stepped] == surface.marks[node]:
                    continue
            else:
                for _ in range(rim):
                    if moves[edge, way] != NOWHERE and patch[moves[edge, way]] == NOWHERE:
                        edge = whole(moves[edge, way])
                if moves[edge, way] != NOWHERE or flags[edge] & PANEL << way:
                    continue
            start, stop = beside(surface, edge, way)
            for other in range(stop - 1, start - 1, -1):
                head = max(y[edge], y[other]) + height
                is_lower = y[other] + (height if flags[other] & PANEL << (way ^ 2) else 0) < y[edge]
                is_step = stepped != NOWHERE and len(marks.sets.last) > 1 and y[other] <= y[edge] + step
                if not (is_lower or is_step) or min(ceilings[edge], ceilings[other]) < head:
                    continue
                landing, met = other, landing_marks(surface, marks, none, other, head)
                for _ in range(rim):
                    if landing != NOWHERE and patch[landing] == NOWHERE:
                        landing = whole(moves[landing, way])
                        met = with_set(marks.sets, met, whole(surface.marks[landing]))
                if landing != NOWHERE and landing != stepped and patch[landing] != NOWHERE:
                    count = add_jump(jumps, count, node, landing, met)
                if not flags[other] & RIDE:  # A mover may be elsewhere, and then the body goes on down.
                    break
    return count


@hot_kernel
def _find_patches(surface: Surface, parents: Array) -> None:
    """Drops the moves that cannot be made both ways, and joins the rest by union-find."""
    moves, patch = surface.moves, surface.patch
    for node in range(len(patch)):
        parents[node] = root = node
        for way in range(4):
            other = moves[node, way]
            if other != NOWHERE and (min(patch[node], patch[other]) == NOWHERE or not _is_mutual(surface, node, way)):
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
