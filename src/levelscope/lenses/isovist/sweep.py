"""Follows all the rays of one wedge at once, from the eye outward.

The wedge advances a block of steps at a time. Its lowest and highest live rays bound the rows that can be lit; only
marked cells in those rows are tested, each against up to 64 rays in one operation. The inner loops write first and
count afterwards (`count += found`), because a mispredicted branch costs more than the test that it would save.
"""

from typing import NamedTuple

from levelscope.lenses.isovist.packing import BLOCK, BLOCK_BITS, Planes
from levelscope.lenses.isovist.rays import SLOPE_BITS, Rays, unpack_slot
from levelscope.runtime.arrays import Array
from levelscope.runtime.compiling.instructions import count_ones, leading_zeros, prefetch, row_address, trailing_zeros
from levelscope.runtime.compiling.kernels import inline_kernel, unsigned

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

    slots: Array  # of one run, that are worth testing
    marked: Array  # their rows to test
    opaque: Array  # their opaque rows
    heads: Array  # headspaces, as `unpack_hit` reads them
    walls: Array  # opaque cells, likewise


@inline_kernel
def sweep(planes: Planes, rays: Rays, wedge: int, eye: Heading, alive: Array, hits: Hits) -> tuple[int, int]:
    """Clear the rays that hit something from `alive`. Return how many heads and walls were written to `hits`."""
    words, steps, columns = len(planes.pairs), planes.steps, planes.columns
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
        near = eye.column + eye.aside * unpack_slot(rays.slots[wedge, first])[1]
        far = eye.column + eye.aside * unpack_slot(rays.slots[wedge, last])[1]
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
                count = _gather(planes, word, rays.slots[wedge], eye, first, last, rows, hits)
                found = _test(rays, wedge, word * 64 - eye.row, alive, hits, count, found)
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
def _gather(planes: Planes, word: int, slots: Array, eye: Heading, first: int, last: int, rows: int, hits: Hits) -> int:
    """List the slots that have marked cells in `rows`, but for cells that are hidden by the step before.

    A ray enters a cell from one of four: in the same column or the last, and in the same row or the next toward the
    eye's. If all four are opaque, no ray is left.
    """
    count, pairs = 0, planes.pairs[word]
    per_step, per_column = eye.ahead * planes.per_step, eye.aside * planes.per_column
    at_eye = eye.step * planes.per_step + eye.column * planes.per_column
    eye_row = eye.row - word * 64
    rising = -1 << max(eye_row, 0) if eye_row < 64 else 0
    falling = ~rising & _bits_between(0, 62)
    if unpack_slot(slots[first])[0] == 1:  # The eye's own cell hides nothing.
        rising = falling = 0
    for slot in range(first, last + 1):
        step, column = unpack_slot(slots[unsigned(slot)])
        pair = at_eye + step * per_step + column * per_column
        prefetch(row_address(pairs, pair + BLOCK * per_step))
        before = pairs[unsigned(pair - per_step + 1)] & pairs[unsigned(pair - per_step - per_column + 1)]
        hidden = before & (before << 1 & rising | before >> 1 & falling)
        bits = pairs[unsigned(pair)] & rows & ~hidden
        at = unsigned(count)
        hits.slots[at], hits.marked[at], hits.opaque[at] = slot, bits, pairs[unsigned(pair + 1)]
        count += bits != 0
    return count


@inline_kernel
def _test(
    rays: Rays, wedge: int, row_zero: int, alive: Array, hits: Hits, count: int, found: tuple[int, int]
) -> tuple[int, int]:
    """Test each marked cell of the listed slots against the live rays, and end those that meet an opaque one."""
    heads, walls = found
    slots, first_rank, in_column = rays.slots[wedge], rays.first_rank[wedge], rays.in_column[wedge]
    listed, bits = 0, hits.marked[0]
    while listed < count:
        bit, slot = trailing_zeros(bits), unsigned(hits.slots[unsigned(listed)])
        row, is_opaque = row_zero + rays.radius + bit, hits.opaque[unsigned(listed)] >> bit & 1
        bits &= bits - 1
        next_bits, slot_done = hits.marked[unsigned(listed + 1)], int(bits == 0)
        listed, bits = listed + slot_done, bits | next_bits & -slot_done

        # The cell's rays are the ranks from start to stop: parts of two words, and rarely whole ones between.
        place = slots[slot]
        step = unsigned(unpack_slot(place)[0])
        start, stop = first_rank[unsigned(row), step], first_rank[unsigned(row + 1), step]
        first_word, last_word = unsigned(start >> 6), unsigned(stop >> 6)
        from_start, to_stop, one_word = -1 << (start & 63), ~(-1 << (stop & 63)), -int(first_word == last_word)
        in_first, in_last = alive[first_word], alive[last_word]
        low = in_first & in_column[slot, first_word] & from_start & (to_stop | ~one_word)
        high = in_last & in_column[slot, last_word] & to_stop & ~one_word
        met, any_met = 0, (low | high) != 0
        if (stop >> 6) - (start >> 6) > 1:
            for word in range((start >> 6) + 1, stop >> 6):
                middle = alive[unsigned(word)] & in_column[slot, unsigned(word)]
                alive[unsigned(word)] ^= middle & -is_opaque
                met, any_met = met + count_ones(middle), any_met | (middle != 0)
        if is_opaque:
            alive[last_word] = in_last ^ high
            alive[first_word] = in_first ^ low  # Last, as the two may be one word.
            hits.walls[unsigned(walls)] = (met + count_ones(low) + count_ones(high)) << 48 | place << 16 | row
            walls += any_met
        else:
            hits.heads[unsigned(heads)] = place << 16 | row
            heads += any_met
    return heads, walls


@inline_kernel
def unpack_hit(hit: int, radius: int) -> tuple[int, int, int, int]:
    """Its step, column and row, and how many rays ended in it."""
    step, column = unpack_slot(hit >> 16 & 0xFFFFFFFF)
    return step, column, (hit & 0xFFFF) - radius, hit >> 48
