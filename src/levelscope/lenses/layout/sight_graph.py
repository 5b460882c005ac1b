"""The visibility graph, as a row of bits for each eye. Walls are closed squares: a line that grazes one is blocked."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from levelscope.lenses.layout.eyes import OPAQUE, Eyes
from levelscope.runtime.arrays import Array
from levelscope.runtime.compiling.instructions import trailing_zeros
from levelscope.runtime.compiling.kernels import hot_kernel
from levelscope.runtime.pool import map_batches
from levelscope.runtime.progress import task
from levelscope.space.sight import Occluders, first_blocked

BLOCK = 8  # The words of a row that are worked on together.
BLOCK_BITS = 64 * BLOCK
_BATCH = 256
_GRAZE = 1e-5  # columns
_BEARINGS = 128  # in each half turn


class Rows(NamedTuple):
    """For each eye, a bit for each other eye that it sees. Only the blocks that have a bit set are kept."""

    first: Array  # [eyes + 1] where each eye's blocks begin
    blocks: Array  # the place of each in its row
    bits: Array  # [block, word]


def sight_rows(eyes: Eyes, threads: int) -> Rows:
    if eyes.plan is not None:
        return _as_rows(in_batches("Finding what sees what", _cast, eyes, len(eyes), threads))
    frame, whole = eyes.grid.occluders.frame, no_bits(len(eyes), len(eyes))
    points = (eyes.feet + np.array([-frame.x, eyes.grid.body.eye, -frame.z])) / (frame.cell, 1, frame.cell)
    in_batches("Finding what sees what", _trace, (eyes.grid.occluders, points, whole), len(eyes), threads)
    _mirror(whole.reshape(len(whole), -1))
    return _as_rows([_filled_blocks(whole)])


def sampled_rows(eyes: Eyes, count: int) -> Rows:
    """The rows of a few eyes, evenly spread, of a flat plan."""
    return _as_rows([_cast(eyes, np.linspace(0, len(eyes) - 1, count).astype(int))])


def seen_from(rows: Rows, eye: int) -> Array:
    """A mask of the eyes."""
    count, own = len(rows.first) - 1, slice(*rows.first[eye : eye + 2])
    whole = no_bits(1, count)
    whole[0, rows.blocks[own]] = rows.bits[own]
    return np.unpackbits(whole.view(np.uint8), count=count, bitorder="little").astype(np.bool_)


def no_bits(count: int, eyes: int) -> Array:
    """[row, block, word] for whole rows."""
    return np.zeros((count, -(-eyes // BLOCK_BITS), BLOCK), np.int64)


def in_batches(label: str, work: Callable[[Any, range], Any], shared: Any, count: int, threads: int) -> list[Any]:
    batches, results = [range(start, min(start + _BATCH, count)) for start in range(0, count, _BATCH)], []
    with task(label, len(batches)) as advance:
        for result in map_batches(work, shared, batches, threads):
            results.append(result)
            advance(1)
    return results


def _filled_blocks(whole: Array) -> tuple[Array, Array, Array]:
    """How many each row has, their places and their bits."""
    is_filled = (whole != 0).view(np.int64)[..., 0] != 0
    return is_filled.sum(axis=1), np.nonzero(is_filled)[1].astype(np.uint16), whole[is_filled]


def _as_rows(batches: list[tuple[Array, Array, Array]]) -> Rows:
    counts, blocks, bits = map(np.concatenate, zip(*batches, strict=True))
    return Rows(np.append(0, counts.cumsum()), blocks, bits)


def _cast(eyes: Eyes, chosen: Array | range) -> tuple[Array, Array, Array]:
    assert eyes.plan is not None
    whole, slopes = no_bits(len(chosen), len(eyes)), np.empty((2, max(eyes.plan.shape) ** 2 // 2 + 4, 2))
    _cast_shadows(eyes.plan, eyes.squares[chosen].astype(np.int64) + 1, whole.reshape(len(whole), -1), slopes)
    return _filled_blocks(whole)


@hot_kernel
def _cast_shadows(plan: Array, squares: Array, rows: Array, slopes: Array) -> None:
    for eye in range(len(squares)):
        x, z, row = squares[eye, 0], squares[eye, 1], rows[eye]
        for east in (-1, 0, 1):
            for south in (-1, 0, 1):
                if east or south:
                    _look_along(plan, x, z, east, south, row)
                if east and south:
                    _look_between(plan[x::east, z::south], row, slopes)
                    _look_between(plan[x::east, z::south].T, row, slopes)


@hot_kernel
def _look_along(plan: Array, x: int, z: int, east: int, south: int, row: Array) -> None:
    """An axis, or a diagonal, which grazes the squares on both its sides."""
    while OPAQUE not in (plan[x + east, z + south], plan[x + east, z], plan[x, z + south]):
        x, z = x + east, z + south
        if plan[x, z] >= 0:
            row[plan[x, z] >> 6] |= 1 << (plan[x, z] & 63)


@hot_kernel
def _look_between(ahead: Array, row: Array, slopes: Array) -> None:
    """From [0, 0], at the slopes between 0 and 1. Equal fractions divide to equal floats, so ties are exact."""
    slopes[1, 0, 0], slopes[1, 0, 1], count = 0.0, 1.0, 1
    for far in range(1, len(ahead)):
        now, then, kept = slopes[far & 1], slopes[~far & 1], 0
        for gap in range(count):
            low, high = now[gap, 0], now[gap, 1]
            lit = low
            for side in range(int(low * (far - 0.5)), min(int(high * (far + 0.5) + 1.5), far + 1, ahead.shape[1])):
                other = ahead[far, side]
                if other == OPAQUE:
                    then[kept, 0], then[kept, 1] = lit, min((side - 0.5) / (far + 0.5), high)
                    kept += then[kept, 0] < then[kept, 1]
                    lit = max(lit, (side + 0.5) / (far - 0.5))
                elif other >= 0 and low < side / far < high:
                    row[other >> 6] |= 1 << (other & 63)
            if lit < high:
                then[kept, 0], then[kept, 1], kept = lit, high, kept + 1
        count = kept
        if not count:
            break


def _trace(shared: tuple[Occluders, Array, Array], batch: range) -> None:
    occluders, points, whole = shared
    walls = np.zeros(2 * _BEARINGS + 1)
    _trace_lines(occluders, points, whole.reshape(len(whole), -1), batch.start, batch.stop, walls)


@hot_kernel
def _trace_lines(occluders: Occluders, points: Array, rows: Array, start: int, stop: int, walls: Array) -> None:
    """To each later eye. A line that may graze a corner is tried a hair to either side.

    Most lines are blocked, and near where the last on the same bearing was. `walls` has those distances, to try first.
    """
    for eye in range(start, stop):
        x, y, z = points[eye, 0], points[eye, 1], points[eye, 2]
        for other in range(eye + 1, len(points)):
            run_x, run_z = points[other, 0] - x or 1e-12, points[other, 2] - z or 1e-12
            run, length = (run_x, points[other, 1] - y, run_z), math.sqrt(run_x**2 + run_z**2)
            aside_x, aside_z = _GRAZE * run_z / length, -_GRAZE * run_x / length
            bearing = int(_BEARINGS * (1 + math.copysign(0.5 + 0.5 * run_x / (abs(run_x) + abs(run_z)), run_z)))
            near, blocked = walls[bearing] - 0.5, math.inf
            if 1.5 < near < length:  # It is past the eye's own column.
                blocked = first_blocked(occluders, x + aside_x, y, z + aside_z, run, near / length, 1.0)
            for side in (1, -1):
                if blocked == math.inf:
                    blocked = first_blocked(occluders, x + side * aside_x, y, z + side * aside_z, run, 0.0, 1.0)
            if blocked == math.inf:
                rows[eye, other >> 6] |= 1 << (other & 63)
            else:
                walls[bearing] = blocked * length


@hot_kernel
def _mirror(rows: Array) -> None:
    for eye in range(len(rows) - 1, -1, -1):
        for word in range(eye >> 6, rows.shape[1]):
            bits = rows[eye, word]
            while bits:
                rows[word * 64 + trailing_zeros(bits), eye >> 6] |= 1 << (eye & 63)
                bits &= bits - 1
