"""Lines of sight through columns of spans, and the places from which a box can be seen up close."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from levelscope.runtime.arrays import Array
from levelscope.runtime.compiling.kernels import hot_kernel, inline_kernel, unsigned
from levelscope.space.columns import THIN, Columns, empty_columns, joined, trimmed
from levelscope.space.raster import Frame
from levelscope.space.routes import centre
from levelscope.space.surface import NOWHERE, Surface

_TIER_BITS = 2  # Blocks are 4 columns wide, then 16, and so on.
_PAST = 1e-9


class Occluders(NamedTuple):
    """What lines cannot pass."""

    frame: Frame
    columns: Columns
    blocks: Columns  # The union of the spans in each block of columns. A line that misses it passes in one step.
    tier_starts: Array  # Where the blocks of each size begin.


def occluders_of(columns: Columns, frame: Frame, *, blocking: bool = True) -> Occluders:
    """Without `blocking`, every line is clear."""
    tiers, finer, width, depth = list[Columns](), columns, frame.width, frame.depth
    while not tiers or max(width, depth) > 1 << _TIER_BITS:
        across, along = ((width - 1) >> _TIER_BITS) + 1, ((depth - 1) >> _TIER_BITS) + 1
        blocks = empty_columns(across * along, len(finer.low))
        if blocking:
            _unite(finer, width, depth, blocks)
        finer, width, depth = trimmed(blocks), across, along
        tiers.append(finer)
    return Occluders(frame, columns, joined(tiers), np.cumsum([0, 0, *(len(tier.first) - 1 for tier in tiers)]))


@hot_kernel
def _unite(finer: Columns, width: int, depth: int, blocks: Columns) -> None:
    (first, low, high, flags), side, count = blocks, 1 << _TIER_BITS, 0
    for block in range(len(first) - 1):
        west, north = divmod(block, (depth - 1) // side + 1)
        for x in range(west * side, min(west * side + side, width)):
            row = x * depth + north * side
            for span in range(finer.first[row], finer.first[min(row + side, x * depth + depth)]):
                bottom, top, kept = finer.low[span], finer.high[span], first[block]
                if finer.flags[span] & THIN:
                    continue
                for other in range(first[block], count):
                    if low[other] <= top and bottom <= high[other]:
                        bottom, top = min(bottom, low[other]), max(top, high[other])
                    else:
                        low[kept], high[kept], kept = low[other], high[other], kept + 1
                low[kept], high[kept], flags[kept], count = bottom, top, 0, kept + 1
        first[block + 1] = count


@inline_kernel
def _meets(columns: Columns, column: int, lowest: float, highest: float, eye: float) -> bool:
    """Whether a span lies between two heights. One that is around the height `eye` does not count."""
    first, low, high, flags = columns
    for span in range(unsigned(first[unsigned(column)]), unsigned(first[unsigned(column + 1)])):
        if low[span] < highest and high[span] > lowest and not low[span] < eye < high[span] and not flags[span] & THIN:
            return True
    return False


@hot_kernel
def first_blocked(
    occluders: Occluders, x: float, y: float, z: float, run: tuple[float, float, float], share: float, stop: float
) -> float:
    """The share of its run at which a line enters a column that blocks it, between `share` and `stop`, or infinity.

    x and z are in cells. Off the grid nothing blocks.
    """
    frame, (run_x, rise, run_z) = occluders.frame, run
    per_x, per_z, east, south = 1 / run_x, 1 / run_z, run_x > 0, run_z > 0
    top_tier, highest_tier = len(occluders.tier_starts) - 2, 1
    cell_x, cell_z, tier = math.floor(x + share * run_x), math.floor(z + share * run_z), 1
    while share < stop:
        bits, is_empty, highest_tier = tier * _TIER_BITS, False, max(tier, highest_tier)
        block_x, block_z, depth = cell_x >> bits, cell_z >> bits, ((frame.depth - 1) >> bits) + 1
        leave = min((((block_x + east) << bits) - x) * per_x, (((block_z + south) << bits) - z) * per_z, stop)
        if 0 <= block_x <= (frame.width - 1) >> bits and 0 <= block_z < depth:
            lowest, highest = min(y + share * rise, y + leave * rise), max(y + share * rise, y + leave * rise)
            column = occluders.tier_starts[unsigned(tier)] + block_x * depth + block_z
            if tier == 0:
                if _meets(occluders.columns, column, lowest, highest, y if share == 0 else math.inf):
                    return share
            elif _meets(occluders.blocks, column, lowest, highest, math.inf):
                tier -= 1
                continue
            else:
                is_empty = tier == highest_tier and occluders.blocks.first[column] == occluders.blocks.first[column + 1]
        share, last_x, last_z = max(leave, share) + _PAST, cell_x, cell_z
        cell_x, cell_z = math.floor(x + share * run_x), math.floor(z + share * run_z)
        tier += tier < top_tier and (is_empty or (cell_x ^ last_x | cell_z ^ last_z) >> bits + _TIER_BITS != 0)
    return math.inf


@hot_kernel
def is_clear(occluders: Occluders, x: float, y: float, z: float, run: tuple[float, float, float], stop: float) -> bool:
    """Whether a line is clear for the share `stop` of its run."""
    return first_blocked(occluders, x, y, z, run, 0.0, stop) == math.inf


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
