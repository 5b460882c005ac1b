"""Follows all the rays of one wedge at once, from the eye outward.

The wedge advances a block of steps at a time. Its lowest and highest live rays bound the rows that can be lit; only
marked cells in those rows are tested, each against up to 64 rays in one operation. The inner loops write first and
count afterwards (`count += found`), because a mispredicted branch costs more than the test that it would save.
"""

from typing import NamedTuple

from levelscope.lenses.isovist.rays import SLOPE_BITS, Rays
from levelscope.lenses.isovist.scene import BLOCK, BLOCK_BITS, Planes
from levelscope.runtime.arrays import Array
from levelscope.runtime.bits import count_ones, leading_zeros, trailing_zeros, unsigned
from levelscope.runtime.kernels import hot_kernel, inline_kernel

_HALF = 1 << (SLOPE_BITS - 1)


class Heading(NamedTuple):
    """The eye in one half face's axes, and the direction (1 or -1) of that half face's steps and columns."""

    step: int
    column: int
    row: int
    ahead: int
    aside: int


class Hits(NamedTuple):
    """What one wedge met, relative to the eye. A cell may be met by other wedges too."""

    candidates: Array  # [n, 2] slot and row bits of the columns worth testing
    heads: Array  # [n, 2] slot and row of a headspace
    walls: Array  # [n, 3] slot and row of an opaque cell, and how many rays end in it


@hot_kernel
def sweep(planes: Planes, rays: Rays, wedge: int, eye: Heading, alive: Array, hits: Hits) -> tuple[int, int]:
    """Clear the rays that hit something from `alive`. Return how many heads and walls were written to `hits`."""
    words, steps, columns = planes.marked.shape
    last_step = min(rays.radius, steps - 1 - eye.step if eye.ahead > 0 else eye.step)
    found = (0, 0)
    low_word, high_word = 0, len(alive) - 1
    step = 1
    while step <= last_step:
        while low_word <= high_word and not alive[unsigned(low_word)]:
            low_word += 1
        if low_word > high_word:
            break
        while not alive[unsigned(high_word)]:
            high_word -= 1

        at = eye.step + eye.ahead * step
        to_block_end = (~at if eye.ahead > 0 else at) & (BLOCK - 1)
        stop = min(step + to_block_end, 2 * step, last_step)  # Short runs at first, where most rays end.
        first, last = rays.first_slot[wedge, step], rays.first_slot[wedge, stop + 1] - 1
        near = eye.column + eye.aside * rays.slots[wedge, first, 1]
        far = eye.column + eye.aside * rays.slots[wedge, last, 1]
        low, high = _lit_rows(rays.slopes[wedge], alive, low_word, high_word, step, stop)
        low, high = max(eye.row + low, 0), min(eye.row + high, words * 64 - 1)
        if not 0 <= far < columns or low > high:
            break

        # Each ray only rises or only falls, so taking words away from the eye keeps every ray's cells in order.
        middle = min(max(eye.row, low), high) >> 6
        for turn in range((high >> 6) - (low >> 6) + 1):
            word = middle + turn if middle + turn <= high >> 6 else (high >> 6) - turn
            rows = _bits_between(max(low - word * 64, 0), min(high - word * 64, 63))
            if rows & _merged(planes.coarse[word, at >> BLOCK_BITS], min(near, far), max(near, far)):
                count = _gather(planes.marked[word], rays.slots[wedge], eye, first, last, rows, hits.candidates)
                found = _test(planes.opaque[word], rays, wedge, eye, word * 64 - eye.row, alive, hits, count, found)
        step = stop + 1
    return found


@inline_kernel
def _bits_between(low: int, high: int) -> int:
    return (-1 << low) & ~(-2 << high)


@inline_kernel
def _lit_rows(slopes: Array, alive: Array, low_word: int, high_word: int, step: int, stop: int) -> tuple[int, int]:
    """Bounds on the rows that live rays visit from `step` to `stop`."""
    low = slopes[unsigned(low_word * 64 + trailing_zeros(alive[unsigned(low_word)]))]
    high = slopes[unsigned(high_word * 64 + 63 - leading_zeros(alive[unsigned(high_word)]))] + 1
    return (min(step * low, stop * low) + _HALF - 1) >> SLOPE_BITS, (
        max(step * high, stop * high) + _HALF
    ) >> SLOPE_BITS


@inline_kernel
def _merged(coarse: Array, low: int, high: int) -> int:
    """The rows marked anywhere between two columns, which span four blocks at most."""
    low, high = low >> BLOCK_BITS, high >> BLOCK_BITS
    inner = coarse[unsigned(min(low + 1, high))] | coarse[unsigned(max(high - 1, low))]
    return int(coarse[unsigned(low)] | inner | coarse[unsigned(high)])


@inline_kernel
def _place(slots: Array, slot: int, eye: Heading) -> tuple[int, int]:
    step, column = slots[unsigned(slot), 0], slots[unsigned(slot), 1]
    return unsigned(eye.step + eye.ahead * step), unsigned(eye.column + eye.aside * column)


@inline_kernel
def _gather(marked: Array, slots: Array, eye: Heading, first: int, last: int, rows: int, candidates: Array) -> int:
    count = 0
    for slot in range(first, last + 1):
        bits = marked[_place(slots, slot, eye)] & rows
        candidates[unsigned(count), 0] = slot
        candidates[unsigned(count), 1] = bits
        count += bits != 0
    return count


@inline_kernel
def _test(
    opaque: Array,
    rays: Rays,
    wedge: int,
    eye: Heading,
    row_zero: int,
    alive: Array,
    hits: Hits,
    count: int,
    found: tuple[int, int],
) -> tuple[int, int]:
    """Test each candidate cell against the live rays, and end those that meet an opaque one."""
    heads, walls = found
    slots, first_rank, in_column = rays.slots[wedge], rays.first_rank[wedge], rays.in_column[wedge]
    for candidate in range(count):
        slot, bits = hits.candidates[candidate, 0], hits.candidates[candidate, 1]
        step = unsigned(slots[unsigned(slot), 0])
        opaque_rows = opaque[_place(slots, slot, eye)]
        while bits:
            bit = trailing_zeros(bits)
            bits &= bits - 1
            row, is_opaque = row_zero + bit, opaque_rows >> bit & 1
            start, stop = (
                first_rank[unsigned(row + rays.radius), step],
                first_rank[unsigned(row + rays.radius + 1), step],
            )
            word, last_word = start >> 6, stop >> 6
            ranks, met = -1 << (start & 63), 0
            while word < last_word:
                met += _meet(alive, word, ranks & in_column[unsigned(word), unsigned(slot)], is_opaque)
                word, ranks = word + 1, -1
            ranks &= ~(-1 << (stop & 63))
            met += _meet(alive, word, ranks & in_column[unsigned(word), unsigned(slot)], is_opaque)

            hits.heads[unsigned(heads), 0], hits.heads[unsigned(heads), 1] = slot, row
            hits.walls[unsigned(walls), 0], hits.walls[unsigned(walls), 1] = slot, row
            hits.walls[unsigned(walls), 2] = met
            heads += (met != 0) & ~is_opaque
            walls += (met != 0) & is_opaque
    return heads, walls


@inline_kernel
def _meet(alive: Array, word: int, passing: int, is_opaque: int) -> int:
    met = alive[unsigned(word)] & passing
    alive[unsigned(word)] ^= met & -is_opaque
    return count_ones(met)
