"""Lines of sight through columns of spans, and the places from which a box can be seen up close."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from levelscope.runtime.arrays import Array
from levelscope.runtime.compiling.kernels import hot_kernel
from levelscope.space.columns import THIN, Columns
from levelscope.space.raster import Frame
from levelscope.space.routes import centre
from levelscope.space.surface import NOWHERE, Surface

_BLOCK_BITS, _WIDE_BITS = 3, 5
_PAST = 1e-9


class Occluders(NamedTuple):
    """What lines cannot pass."""

    frame: Frame
    columns: Columns
    tops: Array  # [x, z] the highest span in each block of columns, so that a line can pass over it in one step
    wide_tops: Array  # the same for wider blocks


def occluders_of(columns: Columns, frame: Frame, *, blocking: bool = True) -> Occluders:
    """Without `blocking`, every line is clear."""
    tops, wide_tops = (
        np.full((((frame.width - 1) >> bits) + 1, ((frame.depth - 1) >> bits) + 1), -np.inf)
        for bits in (_BLOCK_BITS, _WIDE_BITS)
    )
    occluders = Occluders(frame, columns, tops, wide_tops)
    if blocking:
        _find_tops(occluders)
    return occluders


@hot_kernel
def _find_tops(occluders: Occluders) -> None:
    first, depth = occluders.columns.first, occluders.frame.depth
    for x in range(occluders.frame.width):
        for z in range(depth):
            if first[x * depth + z] < first[x * depth + z + 1]:
                block, wide = (x >> _BLOCK_BITS, z >> _BLOCK_BITS), (x >> _WIDE_BITS, z >> _WIDE_BITS)
                top = occluders.columns.high[first[x * depth + z + 1] - 1]
                occluders.tops[block] = max(occluders.tops[block], top)
                occluders.wide_tops[wide] = max(occluders.wide_tops[wide], top)


@hot_kernel
def is_clear(occluders: Occluders, x: float, y: float, z: float, run: tuple[float, float, float], stop: float) -> bool:
    """Whether a line is clear for the share `stop` of its run. x and z are in cells; off the grid nothing blocks."""
    frame, (first, low, high, flags) = occluders.frame, occluders.columns
    run_x, rise, run_z = run
    per_x, per_z, east, south = 1 / run_x, 1 / run_z, run_x > 0, run_z > 0
    share = 0.0
    while share < stop:
        cell_x, cell_z, here = math.floor(x + share * run_x), math.floor(z + share * run_z), y + share * rise
        block_x, block_z = cell_x >> _BLOCK_BITS, cell_z >> _BLOCK_BITS
        wall_x, wall_z = (block_x + east) << _BLOCK_BITS, (block_z + south) << _BLOCK_BITS
        leave = min((wall_x - x) * per_x, (wall_z - z) * per_z, stop)
        inside = 0 <= cell_x < frame.width and 0 <= cell_z < frame.depth
        if inside and min(here, y + leave * rise) < occluders.tops[block_x, block_z]:
            leave = min((cell_x + east - x) * per_x, (cell_z + south - z) * per_z, stop)
            lowest, highest = min(here, y + leave * rise), max(here, y + leave * rise)
            column = cell_x * frame.depth + cell_z
            for span in range(first[column], first[column + 1]):
                around_eye = share == 0 and low[span] < y < high[span]
                if low[span] < highest and high[span] > lowest and not around_eye and not flags[span] & THIN:
                    return False
        elif inside:
            wide_x, wide_z = cell_x >> _WIDE_BITS, cell_z >> _WIDE_BITS
            wall_x, wall_z = (wide_x + east) << _WIDE_BITS, (wide_z + south) << _WIDE_BITS
            beyond = min((wall_x - x) * per_x, (wall_z - z) * per_z, stop)
            if min(here, y + beyond * rise) >= occluders.wide_tops[wide_x, wide_z]:
                leave = beyond
        share = max(leave, share) + _PAST
    return True


@hot_kernel
def sees_box(occluders: Occluders, x: float, y: float, z: float, box: Array) -> bool:
    """Whether an eye has a clear line into the box x0, y0, z0, x1, y1, z1: toward its middle, its top or a side."""
    frame = occluders.frame
    x, z = (x - frame.x) / frame.cell, (z - frame.z) / frame.cell
    # The box grows to the columns that it touches, since what it holds fills them.
    west, east = math.floor((box[0] - frame.x) / frame.cell + 1e-4), math.ceil((box[3] - frame.x) / frame.cell - 1e-4)
    north, south = math.floor((box[2] - frame.z) / frame.cell + 1e-4), math.ceil((box[5] - frame.z) / frame.cell - 1e-4)
    east, south, bottom, top = max(east, west + 1), max(south, north + 1), box[1] - 1e-3, box[4] + frame.cell / 2
    if frame.depth == 1:  # In a view from the side, no line goes round a wall.
        z, north, south = 0.5, 0, 1
    to_x, to_z = (west + east) / 2 - x, (north + south) / 2 - z
    aside_x, aside_z = math.copysign(0.45 * (east - west), to_z), math.copysign(0.45 * (south - north), -to_x)
    for aim in range(4):
        side = (0, 0, 1, -1)[aim]
        rise = (top - frame.cell / 8 if aim == 0 else (bottom + top) / 2) - y or 1e-12
        run_x, run_z = to_x + side * aside_x or 1e-12, to_z + side * aside_z or 1e-12
        enters = max(
            min((west - x) / run_x, (east - x) / run_x),
            min((bottom - y) / rise, (top - y) / rise),
            min((north - z) / run_z, (south - z) / run_z),
        )
        if is_clear(occluders, x, y, z, (run_x, rise, run_z), enters - 1e-7):
            return True
    return False


@hot_kernel
def gap_to_box(x: float, y: float, z: float, height: float, box: Array) -> float:
    """The distance from an upright body, with its feet at x, y, z, to a box."""
    across, along = max(box[0] - x, x - box[3], 0.0), max(box[2] - z, z - box[5], 0.0)
    return math.sqrt(across**2 + along**2 + max(box[1] - y - height, y - box[4], 0.0) ** 2)


@hot_kernel
def place_beside(
    surface: Surface, occluders: Occluders, allowed: Array, boxes: Array, reach: float, eye: float, x: float, z: float
) -> int:
    """A node of an allowed patch that is within `reach` of one of the boxes and sees it, or NOWHERE.

    It takes the nearest to the box, leaning toward the side where x, z is.
    """
    frame, best, least = surface.frame, NOWHERE, math.inf
    for number in range(2 * len(boxes)):
        box = boxes[number % len(boxes)]
        if number == len(boxes) and best != NOWHERE:
            break
        near = reach if number >= len(boxes) else min(reach, 3 * frame.cell + eye / 2)  # Most often this will do.
        north = int(min(max((box[2] - near - frame.z) / frame.cell, 0), frame.depth))
        south = int(min(max((box[5] + near - frame.z) / frame.cell + 1, 0), frame.depth))
        west, east = (box[0] - near - frame.x) / frame.cell, (box[3] + near - frame.x) / frame.cell + 1
        for row in range(int(max(west, 0)), int(min(east, frame.width))):
            for node in range(surface.first[row * frame.depth + north], surface.first[row * frame.depth + south]):
                if surface.patch[node] != NOWHERE and allowed[surface.patch[node]]:
                    at_x, at_z = centre(surface, node)
                    y = np.float64(surface.y[node])
                    gap = gap_to_box(at_x, y, at_z, eye, box)
                    merit = gap + 0.25 * math.sqrt((at_x - x) ** 2 + (at_z - z) ** 2)
                    if gap <= near and merit < least and sees_box(occluders, at_x, y + eye, at_z, box):
                        best, least = node, merit
    return best


def can_see(occluders: Occluders, eye: ArrayLike, target: ArrayLike) -> bool:
    """Whether the line between two points is clear."""
    frame, (x, y, z) = occluders.frame, np.asarray(eye, float).tolist()
    run_x, rise, run_z = (part or 1e-12 for part in np.subtract(target, eye, dtype=float).tolist())
    x, z = (x - frame.x) / frame.cell, (z - frame.z) / frame.cell
    return is_clear(occluders, x, y, z, (run_x / frame.cell, rise, run_z / frame.cell), 1.0)


def is_solid_at(occluders: Occluders, at: Array) -> bool:
    frame, (first, low, high, _) = occluders.frame, occluders.columns
    row, place = math.floor((at[0] - frame.x) / frame.cell), math.floor((at[2] - frame.z) / frame.cell)
    if not (0 <= row < frame.width and 0 <= place < frame.depth):
        return False
    spans = slice(*first[row * frame.depth + place :][:2])
    return bool(((low[spans] < at[1]) & (at[1] < high[spans])).any())
