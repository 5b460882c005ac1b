"""The measures of space syntax on a visibility graph, as depthmapX defines them, and the places that stand out."""

import math
from dataclasses import dataclass
from functools import reduce
from typing import NamedTuple

import numpy as np

from levelscope.lenses.layout.eyes import Eyes, Ground, at_most, eyes_over
from levelscope.lenses.layout.sight_graph import BLOCK, BLOCK_BITS, in_batches, sampled_rows, seen_from, sight_rows
from levelscope.model.objects import Point
from levelscope.runtime.arrays import Array
from levelscope.runtime.caching import cached_property
from levelscope.runtime.compiling.instructions import count_ones, trailing_zeros
from levelscope.runtime.compiling.kernels import hot_kernel
from levelscope.runtime.pool import map_batches

MEANINGS = {
    "connectivity": "How many other cells a cell sees.",
    "mean_depth": "How many lines of sight it takes, on average, to get from a cell to each other cell.",
    "integration_hh": "How near a cell is to all the others by lines of sight. It is high at a hub.",
    "clustering": "The share of the cells in view that see each other. It is low where ways part.",
    "control": "How much of what its neighbours see a cell makes up. It is high where it overlooks small places.",
    "controllability": "What a cell sees, as a share of what the cells in view see.",
}
MAX_FLAT_CELLS, MAX_CELLS, USUAL_CELLS = 150_000, 20_000, 2500
_MAX_WORK = 2e10  # blocks of bits to compare, which is about a minute
_ROWS_SAMPLED, _MOST_LISTED = 64, 5
_HUB_SHARE, _HIDDEN_SHARE = 0.05, 0.125


class Spot(NamedTuple):
    at: Point
    sees: float  # a share of all the cells


class Sightline(NamedTuple):
    length: float
    at: Point
    to: Point


class _Local(NamedTuple):
    """For each eye. `blocks` are those of its row that are not empty."""

    seen: Array
    block_counts: Array
    blocks: Array
    linked_pairs: Array
    control: Array
    second_hand: Array  # How many the eyes in view see, together.
    farthest: Array


@dataclass(frozen=True, eq=False)
class Visibility:
    eyes: Eyes
    rows: Array
    columns: dict[str, Array]  # By the names in MEANINGS, with NaN where a measure is undefined.
    farthest: Array  # The farthest eye that each sees.
    joined: Array  # How many eyes each is joined to by lines of sight.

    @cached_property
    def hubs(self) -> list[Spot]:
        """The best integrated cells of the largest part, without those that a better one sees."""
        part = np.flatnonzero(self.joined == self.joined.max())
        values = np.where(self.columns["mean_depth"] == 1, np.inf, self.columns["integration_hh"])[part]
        best = np.argsort(-values, kind="stable")[: math.ceil(_HUB_SHARE * len(values))]
        return self._out_of_each_others_sight(part[best[values[best] > values.min()]])

    @cached_property
    def hidden_corners(self) -> list[Spot]:
        seen = self.columns["connectivity"]
        return self._out_of_each_others_sight(np.argsort(seen, kind="stable")[: np.count_nonzero(seen < self._few)])

    @property
    def _few(self) -> float:
        return _HIDDEN_SHARE * float(np.median(self.columns["connectivity"]))

    def _out_of_each_others_sight(self, candidates: Array) -> list[Spot]:
        spots, is_seen = [], np.zeros(len(self.eyes), np.bool_)
        for eye in candidates.tolist():
            if not is_seen[eye]:
                is_seen |= seen_from(self.rows, eye)
                spots.append(Spot(self._shown(eye), float(self.columns["connectivity"][eye] / len(self.eyes))))
        return spots

    @cached_property
    def sightlines(self) -> list[Sightline]:
        """The longest, without those that run beside a longer one."""
        here, there, lines = self.eyes.feet, self.eyes.feet[self.farthest], list[Sightline]()
        lengths = np.linalg.norm(here - there, axis=1)
        while lengths.any() and len(lines) < _MOST_LISTED:
            eye = int(lengths.argmax())
            lines.append(Sightline(float(lengths[eye]), self._shown(eye), self._shown(self.farthest[eye])))
            way = (there[eye] - here[eye]) / lengths[eye]
            asides = [np.linalg.norm(np.cross(ends - here[eye], way), axis=1) for ends in (here, there)]
            lengths[np.maximum(*asides) <= lengths[eye] / 5] = 0
        return lines

    def _shown(self, eye: int) -> Point:
        return self.eyes.grid.level.shown(self.eyes.feet[eye])


def eyes_for(ground: Ground, cell: float, most_flat: int, most: int) -> Eyes:
    """With cells of this size, or larger ones if those would be too many."""
    stride = ground.stride_for(cell)
    if len(ground.nodes) <= most_flat * stride**2:
        eyes = eyes_over(ground, stride)
        if len(eyes) <= most or (len(eyes) <= most_flat and eyes.plan is not None and _work_for(eyes) <= _MAX_WORK):
            return eyes
    return at_most(ground, stride, most)


def _work_for(eyes: Eyes) -> float:
    rows = sampled_rows(eyes, _ROWS_SAMPLED)
    seen = np.unpackbits(rows.view(np.uint8)).reshape(len(rows), -1).sum(axis=1)
    return float(len(eyes) * np.mean(seen * rows.any(axis=2).sum(axis=1)))


def measure_visibility(eyes: Eyes, threads: int) -> Visibility:
    rows, count = sight_rows(eyes, threads), len(eyes)
    seen, block_counts, pairs, second_hand, farthest = np.zeros((5, count), np.int64)
    local = _Local(
        seen, block_counts, np.empty(rows.shape[:2], np.int16), pairs, np.zeros(count), second_hand, farthest
    )
    _count_bits(rows, local)
    leads = in_batches("Measuring each cell", _look_around, (rows, eyes.feet, local), count, threads)
    depths, reached = _depths(rows, np.concatenate(leads), threads)
    with np.errstate(all="ignore"):
        several, mean_depth = np.where(seen < 2, np.nan, seen), depths / (reached - 1)
        integration = (reached * (np.log2((reached + 2) / 3) - 1) + 1) / (depths - (reached - 1))
    columns = {
        "connectivity": seen,
        "mean_depth": mean_depth,
        "integration_hh": np.where(mean_depth > 1, integration, np.nan),
        "clustering": pairs / (several * (several - 1)),
        "control": np.where(seen < 2, np.nan, local.control),
        "controllability": several / second_hand,
    }
    return Visibility(eyes, rows, columns, farthest, reached)


@hot_kernel
def _count_bits(rows: Array, local: _Local) -> None:
    for eye in range(len(rows)):
        for block in range(rows.shape[1]):
            bits = 0
            for word in range(BLOCK):
                bits += count_ones(rows[eye, block, word])
            local.blocks[eye, local.block_counts[eye]] = block
            local.block_counts[eye] += bits > 0
            local.seen[eye] += bits


def _look_around(shared: tuple[Array, Array, _Local], batch: range) -> Array:
    """Fills in the batch's local measures, and gives its [n, lead or eye].

    An eye's leads are those of its neighbours that show it something new. A search needs no other lines.
    """
    rows, feet, local = shared
    leads = np.empty((local.seen[batch.start : batch.stop].sum(), 2), np.int32)
    return leads[: _compare_rows(rows, feet, local, batch.start, batch.stop, np.empty_like(rows[0]), leads)].copy()


@hot_kernel
def _compare_rows(rows: Array, feet: Array, local: _Local, start: int, stop: int, union: Array, leads: Array) -> int:
    count = 0
    for eye in range(start, stop):
        own, pairs, control, longest, local.farthest[eye] = rows[eye], 0, 0.0, 0.0, eye
        for word in range(union.size):
            union[word // BLOCK, word % BLOCK] = 0
        for place in range(own.size):
            bits = own[place // BLOCK, place % BLOCK]
            while bits:
                other, bits, news = place * 64 + trailing_zeros(bits), bits & bits - 1, 0
                for number in range(local.block_counts[other]):
                    block = np.uint16(local.blocks[other, number])
                    for word in range(BLOCK):
                        theirs = rows[np.uint64(other), block, word]
                        pairs += count_ones(theirs & own[block, word])
                        news |= theirs & ~union[block, word]
                        union[block, word] |= theirs
                leads[count, 0], leads[count, 1] = other, eye
                count, control, squared = count + (news != 0), control + 1 / local.seen[other], 0.0
                for axis in range(3):
                    squared += (feet[other, axis] - feet[eye, axis]) ** 2
                if squared > longest:
                    longest, local.farthest[eye] = squared, other
        local.linked_pairs[eye], local.control[eye] = pairs, control
        for word in range(union.size):
            local.second_hand[eye] += count_ones(union[word // BLOCK, word % BLOCK])
    return count


def _depths(rows: Array, leads: Array, threads: int) -> tuple[Array, Array]:
    """For each eye, the sum of its depths from all the eyes that it joins, and their number with itself."""
    first, led = np.append(0, np.bincount(leads[:, 0], minlength=len(rows)).cumsum()), np.empty(len(leads), np.int32)
    _group(leads, first.copy(), led)
    depths, reached = reduce(np.add, map_batches(_search_from, (rows, first, led), range(rows.shape[1]), threads))
    return depths, reached


@hot_kernel
def _group(leads: Array, places: Array, led: Array) -> None:
    for lead in range(len(leads)):
        led[places[leads[lead, 0]]] = leads[lead, 1]
        places[leads[lead, 0]] += 1


def _search_from(shared: tuple[Array, Array, Array], block: int) -> Array:
    rows, first, led = shared
    arriving, own = rows[:, block].copy(), np.arange(min(BLOCK_BITS, len(rows) - block * BLOCK_BITS))
    known, sums = np.zeros_like(arriving), np.zeros((2, len(rows)), np.int64)
    known[block * BLOCK_BITS + own, own >> 6], sums[1, block * BLOCK_BITS + own] = 1 << (own & 63), 1
    waiting = np.tile(np.arange(len(rows)), (2, 1))
    _search(first, led, known, arriving, np.empty_like(known), waiting, np.zeros(len(rows), np.int64), sums)
    return sums


@hot_kernel
def _search(
    first: Array, led: Array, known: Array, arriving: Array, fresh: Array, waiting: Array, stamps: Array, sums: Array
) -> None:
    """Breadth first from a block of eyes at once, each of which has a bit."""
    count, depth = len(known), 1
    while count:
        active = 0
        for place in range(count):
            eye, bits = waiting[0, place], 0
            for word in range(BLOCK):
                fresh[active, word] = arriving[eye, word] & ~known[eye, word]
                known[eye, word] |= arriving[eye, word]
                bits += count_ones(fresh[active, word])
            sums[0, eye], sums[1, eye] = sums[0, eye] + depth * bits, sums[1, eye] + bits
            waiting[1, active], active = eye, active + (bits > 0)
        count, depth = 0, depth + 1
        for place in range(active):
            for lead in range(first[waiting[1, place]], first[waiting[1, place] + 1]):
                other = np.uint32(led[np.uint64(lead)])
                for word in range(BLOCK):
                    arriving[other, word] |= fresh[place, word]
                if stamps[other] != depth:
                    stamps[other], waiting[0, count], count = depth, other, count + 1
