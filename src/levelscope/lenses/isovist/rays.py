"""The rays of one radius, in tables that every eye shares.

A ray advances one cell a `step` along its longest axis. Its offset on the second axis is its `column`, and on the
third its `row`. The rays with step > 0 and column >= 0 are a twelfth of the sphere: one half of a cube's face.
Mirroring and swapping axes gives the other eleven.

That twelfth is cut into thin wedges by the columns' slope. Within a wedge the rays are ranked by the rows' slope and
held one to a bit. So at any step, the rays in one row are a range of bits, and those in one column are a stored mask.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from levelscope.runtime.arrays import Array
from levelscope.runtime.compiling.kernels import hot_kernel, inline_kernel, unsigned

MAX_RADIUS = 512
WEDGE_WIDTH = 16  # In cells, at the full radius.
SLOPE_BITS = 20

# Radials are summed as whole multiples of this fraction, so that the order of adding cannot change a result.
RADIAL_UNITS = 2.0**32

# For each half face: the axes of its steps, columns and rows, then the direction of its steps and columns.
FACES = np.array(
    [(*axes, ahead, aside) for axes in ((1, 0, 2), (0, 2, 1), (2, 0, 1)) for ahead in (1, -1) for aside in (1, -1)]
)


class Rays(NamedTuple):
    """The first axis of each table is the wedge. A slot is one column at one step."""

    radius: int
    words: Array  # [wedge] how many hold its rays
    ends: Array  # [wedge, rank, 3] step, column and row of the last cell
    slopes: Array  # [wedge, rank] row / step, in fixed point
    sums: Array  # [wedge, rank, 6] over the lower ranks: 1, step, column, row, radial, squared radial
    end_boxes: Array  # [wedge, word, 2, 3] the least and greatest of `ends`
    longest: Array  # [wedge, word] the greatest squared radial
    owned: Array  # [wedge, face, word] the rays of each half face; one on a seam belongs to only one
    first_slot: Array  # [wedge, step]
    slots: Array  # [wedge, slot] as `unpack_slot` reads them
    in_column: Array  # [wedge, slot, word] the rays that visit that slot
    first_rank: Array  # [wedge, row + radius, step] the lowest rank in that row or above


@lru_cache(maxsize=4)
def rays_of(radius: int) -> Rays:
    ends, counts = _ranked_ends(radius)
    wedges, ranks, _ = ends.shape
    step, column, row = np.moveaxis(ends, 2, 0)
    real = step > 0
    squared = (ends**2).sum(axis=2)
    radial = np.rint(np.sqrt(squared) * RADIAL_UNITS).astype(np.int64)
    sums = np.zeros((wedges, ranks + 1, 6), np.int64)
    np.cumsum(np.stack([real, step, column, row, radial, squared], axis=2), axis=1, out=sums[:, 1:])
    words, real_words = ends.reshape(wedges, -1, 64, 3), real.reshape(wedges, -1, 64, 1)
    boxes = [words.min(axis=2, initial=radius, where=real_words), words.max(axis=2, initial=-radius, where=real_words)]
    first_slot, slots = _slots(ends, counts, radius)
    rays = Rays(
        radius=radius,
        words=counts // 64 + 1,
        ends=ends.astype(np.int16),
        slopes=((row << SLOPE_BITS) // np.maximum(step, 1)).astype(np.int32),
        sums=sums,
        end_boxes=np.stack(boxes, axis=2).astype(np.int16),
        longest=squared.reshape(wedges, -1, 64).max(axis=2),
        owned=_owned(step, column, row),
        first_slot=first_slot,
        slots=slots,
        in_column=np.zeros((wedges, slots.shape[1], ranks // 64), np.int64),
        first_rank=np.zeros((wedges, 2 * radius + 2, radius + 1), np.int16),
    )
    for wedge, count in enumerate(counts):
        in_column, in_row = (
            np.zeros_like(rays.in_column[wedge].T, order="C"),
            np.zeros((radius + 1, 2 * radius + 1), np.int16),
        )
        column_zero = first_slot[wedge, :-1] - (slots[wedge, first_slot[wedge, :-1]] & 0xFFFF)
        _trace(ends[wedge, :count], column_zero, in_column, in_row)
        rays.in_column[wedge], rays.first_rank[wedge, 1:] = in_column.T, in_row.cumsum(axis=1, dtype=np.int16).T
    return rays


def _ranked_ends(radius: int) -> tuple[Array, Array]:
    """The shell cells of one half face as [wedge, rank, 3], padded with zeros, and how many each wedge has."""
    column, row = np.mgrid[: radius + 1, -radius : radius + 1].reshape(2, -1)
    step = np.sqrt(np.maximum(radius**2 - column**2 - row**2, 0)).astype(np.int64)
    cells = np.stack([step, column, row], axis=1)[step >= np.maximum(np.maximum(column, abs(row)), 1)]
    step, column, row = cells.T
    wedges = -(-radius // WEDGE_WIDTH)
    wedge = np.minimum(column * wedges // step, wedges - 1)
    order = np.lexsort((row / step, wedge))
    counts = np.bincount(wedge)
    ends = np.zeros((len(counts), (counts.max() // 64 + 1) * 64, 3), np.int64)
    ends[np.arange(ends.shape[1]) < counts[:, None]] = cells[order]
    return ends, counts


def _owned(step: Array, column: Array, row: Array) -> Array:
    """Where two axes tie for longest, y owns the ray before x, and x before z."""
    by_axis = {1: step > 0, 0: abs(row) < step, 2: (abs(row) < step) & (column < step)}
    faces = [by_axis[axis] & ((column > 0) | (aside > 0)) for axis, _, _, _, aside in FACES]
    return np.packbits(np.stack(faces, axis=1), axis=2, bitorder="little").view("<i8")


def _slots(ends: Array, counts: Array, radius: int) -> tuple[Array, Array]:
    steps = np.arange(radius + 1)
    first_slot = np.zeros((len(ends), radius + 2), np.int32)
    slots = np.zeros((len(ends), (radius + 1) * (WEDGE_WIDTH + 2)), np.int32)
    for wedge, count in enumerate(counts):
        length, column, _ = ends[wedge, :count].T
        edges = (np.argmin(column / length), np.argmax(column / length))
        left, right = np.empty((2, radius + 1), np.int64)
        _offsets(column[edges[0]], length[edges[0]], left)
        _offsets(column[edges[1]], length[edges[1]], right)
        widths = right - left + 1
        first_slot[wedge, 1:] = np.cumsum(widths)
        step = np.repeat(steps, widths)
        slots[wedge, : len(step)] = step << 16 | np.arange(len(step)) - first_slot[wedge, step] + left[step]
    return first_slot, np.ascontiguousarray(slots[:, : first_slot.max()])


@inline_kernel
def unpack_slot(slot: int) -> tuple[int, int]:
    """Its step and column."""
    return slot >> 16, slot & 0xFFFF


@inline_kernel
def _offset(step: int, end: int, length: int) -> int:
    """3D Bresenham: where a ray that ends at `end` on some axis is on that axis after `step` of `length` steps."""
    reciprocal = (1 << 40) // (2 * length) + 1  # Exact for these small numbers, and worked out only once for a ray.
    distance = (2 * step * abs(end) + length) * reciprocal >> 40
    return distance if end >= 0 else -distance


@hot_kernel
def _offsets(end: int, length: int, offsets: Array) -> None:
    for step in range(len(offsets)):
        offsets[step] = _offset(step, end, length)


@hot_kernel
def _trace(ends: Array, column_zero: Array, in_column: Array, in_row: Array) -> None:
    """Walk a wedge's rays. Mark the slots that each visits, and count the rays at each [step, row + radius]."""
    radius = len(in_row) - 1
    for rank in range(len(ends)):
        length, column, row = ends[rank, 0], ends[rank, 1], ends[rank, 2]
        for step in range(1, length + 1):
            slot = column_zero[step] + _offset(step, column, length)
            in_column[rank >> 6, unsigned(slot)] |= 1 << (rank & 63)
        for step in range(1, radius + 1):
            in_row[step, unsigned(radius + _offset(step, row, length))] += 1


def ray_count(rays: Rays) -> int:
    return int(np.bitwise_count(rays.owned.view(np.uint64)).sum())


def last_cells(rays: Rays, chosen: Array) -> Array:
    """The [n, 3] offsets from the eye of the last cells of the rays whose [wedge, face, word] bits are set."""
    wedge, face, rank = np.nonzero(np.unpackbits(chosen.view(np.uint8), axis=2, bitorder="little"))
    signed = rays.ends[wedge, rank].astype(np.int64)
    signed[:, :2] *= FACES[face, 3:]
    offsets = np.empty_like(signed)
    np.put_along_axis(offsets, FACES[face, :3], signed, axis=1)
    return offsets
