"""The measures of space syntax on a visibility graph, as depthmapX defines them, and the places that stand out."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from levelscope.lenses.layout.depths import Leads, depths_of
from levelscope.lenses.layout.eyes import Eyes, Ground, at_most, eyes_over
from levelscope.lenses.layout.sight_graph import (
    BLOCK,
    BLOCK_BITS,
    Rows,
    in_batches,
    no_bits,
    sampled_rows,
    seen_from,
    sight_rows,
)
from levelscope.model.objects import Point
from levelscope.runtime.arrays import Array
from levelscope.runtime.caching import cached_property
from levelscope.runtime.compiling.instructions import count_ones, trailing_zeros
from levelscope.runtime.compiling.kernels import hot_kernel, inline_kernel, unsigned
from levelscope.space.raster import whole

MEANINGS = {
    "connectivity": "How many other cells a cell sees.",
    "mean_depth": "How many lines of sight it takes, on average, to get from a cell to each other cell.",
    "integration_hh": "How near a cell is to all the others by lines of sight. It is high at a hub.",
    "clustering": "The share of the cells in view that see each other. It is low where ways part.",
    "control": "How much of what its neighbours see a cell makes up. It is high where it overlooks small places.",
    "controllability": "What a cell sees, as a share of what the cells in view see.",
}
MAX_FLAT_CELLS, MAX_CELLS, USUAL_CELLS = 150_000, 20_000, 2500
_MAX_WORK = 2e10  # blocks of bits to compare at worst, which takes minutes
_ROWS_SAMPLED, _FIRST_LEADS, _MOST_LISTED = 64, 32, 5
_HUB_SHARE, _HIDDEN_SHARE = 0.05, 0.125


class Spot(NamedTuple):
    at: Point
    sees: float  # a share of all the cells


class Sightline(NamedTuple):
    length: float
    at: Point
    to: Point


class _Local(NamedTuple):
    """For each eye."""

    seen: Array
    linked_pairs: Array
    control: Array
    second_hand: Array  # How many the eyes in view see, together.
    farthest: Array
    lead_counts: Array


@dataclass(frozen=True, eq=False)
class Visibility:
    eyes: Eyes
    rows: Rows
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
    return float(len(eyes) * np.mean(_seen_by_each(rows) * np.diff(rows.first)))


def _seen_by_each(rows: Rows) -> Array:
    return np.diff(
        np.append(0, np.bitwise_count(rows.bits.view(np.uint64)).sum(axis=1, dtype=int).cumsum())[rows.first]
    )


def measure_visibility(eyes: Eyes, threads: int) -> Visibility:
    rows, count = sight_rows(eyes, threads), len(eyes)
    seen, (pairs, second_hand, farthest, lead_counts) = _seen_by_each(rows), np.zeros((4, count), np.int64)
    local = _Local(seen, pairs, np.zeros(count), second_hand, farthest, lead_counts)
    leads = in_batches("Measuring each cell", _look_around, (rows, eyes.feet, local), count, threads)
    depths, reached = depths_of(rows, Leads(np.append(0, lead_counts.cumsum()), np.concatenate(leads)), threads)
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


def _look_around(shared: tuple[Rows, Array, _Local], batch: range) -> Array:
    """Fills in the batch's local measures, and gives its eyes' leads."""
    rows, feet, local = shared
    seen, wholes = local.seen[batch.start : batch.stop], no_bits(3, len(feet))
    leads, lists = np.empty(seen.sum(), np.uint32), np.empty((2, seen.max()), np.uint32)
    return leads[: _compare_rows(rows, feet, local, batch.start, batch.stop, wholes, lists, leads)].copy()


@hot_kernel
def _compare_rows(
    rows: Rows, feet: Array, local: _Local, start: int, stop: int, wholes: Array, lists: Array, leads: Array
) -> int:
    own, union, neighbours, candidates, count, pairs = wholes[0], wholes[1], lists[0], lists[1], 0, whole(0)
    for eye in range(start, stop):
        seen, control, longest, local.farthest[eye] = 0, 0.0, 0.0, eye
        for word in range(own.size):
            own[word // BLOCK, word % BLOCK] = union[word // BLOCK, word % BLOCK] = 0
        _shows_more(rows, eye, own)
        for place in range(rows.first[eye] * BLOCK, rows.first[eye + 1] * BLOCK):
            block, bits = whole(rows.blocks[place // BLOCK]), rows.bits[place // BLOCK, place % BLOCK]
            while bits:
                other, bits = block * BLOCK_BITS + place % BLOCK * 64 + trailing_zeros(bits), bits & bits - 1
                neighbours[seen], seen = other, seen + 1
                control, squared = control + 1 / local.seen[other], 0.0
                for axis in range(3):
                    squared += (feet[other, axis] - feet[eye, axis]) ** 2
                if squared > longest:
                    longest, local.farthest[eye] = squared, other
        pairs = _linked_pairs(rows, own, wholes[2], pairs)
        local.linked_pairs[eye], local.control[eye] = pairs, control
        # Neighbours that stand apart show the most. Taken once more, backwards, many of those are not needed either.
        step = int(0.382 * seen) + 1
        while math.gcd(step, seen) > 1:
            step += 1
        found = _pick_leads(rows, neighbours[:seen], step, min(seen, _FIRST_LEADS), union, candidates)
        if len(feet) - _count_of(union) < seen:
            found += _leads_to_the_rest(rows, own, union, candidates[found:])
        else:
            found += _pick_leads(rows, neighbours[:seen], step, seen, union, candidates[found:])
        local.second_hand[eye] = _count_of(union)
        local.lead_counts[eye] = _pick_leads(rows, candidates[:found], found - 1, found, own, leads[count:])
        count += local.lead_counts[eye]
    return count


@hot_kernel
def _pick_leads(rows: Rows, eyes: Array, step: int, steps: int, union: Array, leads: Array) -> int:
    """Goes round the eyes in steps of this size, and keeps those that add to the union."""
    place, kept = 0, 0
    for _ in range(steps):
        place += step - len(eyes) * (place + step >= len(eyes))
        leads[kept] = eyes[place]
        kept += _shows_more(rows, whole(eyes[place]), union)
    return kept


@hot_kernel
def _leads_to_the_rest(rows: Rows, own: Array, union: Array, leads: Array) -> int:
    """For each eye that the union still lacks, adds one of the row `own` that sees it, if there is any."""
    kept = 0
    for eye in range(len(rows.first) - 1):
        is_lacking = not union[eye // BLOCK_BITS, eye // 64 % BLOCK] >> (eye & 63) & 1
        for place in range(rows.first[eye] * BLOCK, rows.first[eye + is_lacking] * BLOCK):
            block = whole(rows.blocks[place // BLOCK])
            shared = rows.bits[place // BLOCK, place % BLOCK] & own[block, place % BLOCK]
            if shared:
                leads[kept] = lead = block * BLOCK_BITS + place % BLOCK * 64 + trailing_zeros(shared)
                kept += _shows_more(rows, lead, union)
                break
    return kept


@inline_kernel
def _count_of(row: Array) -> int:
    count = 0
    for word in range(row.size):
        count += count_ones(row[word // BLOCK, word % BLOCK])
    return count


@inline_kernel
def _shows_more(rows: Rows, eye: int, union: Array) -> bool:
    """Adds an eye's row to the union."""
    news = 0
    for place in range(unsigned(rows.first[unsigned(eye)]), unsigned(rows.first[unsigned(eye + 1)])):
        block = rows.blocks[place]
        for word in range(BLOCK):
            news |= rows.bits[place, word] & ~union[block, word]
            union[block, word] |= rows.bits[place, word]
    return news != 0


@hot_kernel
def _linked_pairs(rows: Rows, own: Array, held: Array, pairs: int) -> int:
    """The ordered pairs in the row `own` that see each other, from the `pairs` of the row `held`, which becomes `own`.

    The last eye mostly saw the same, so only what differs is counted, unless it is quicker to begin from nothing.
    """
    changes = 0
    for word in range(own.size):
        changes += count_ones(own[word // BLOCK, word % BLOCK] ^ held[word // BLOCK, word % BLOCK])
    is_anew = 2 * changes > _count_of(own)
    for word in range(own.size * is_anew):
        held[word // BLOCK, word % BLOCK], pairs = 0, 0
    for word in range(own.size):
        block, place = word // BLOCK, word % BLOCK
        changed = own[block, place] ^ held[block, place]
        while changed:
            bit, changed = changed & -changed, changed & changed - 1
            held[block, place] ^= bit
            shared = _seen_among(rows, 64 * word + trailing_zeros(bit), held, block if is_anew else len(held))
            pairs += 2 * shared if own[block, place] & bit else -2 * shared
    return pairs


@inline_kernel
def _seen_among(rows: Rows, eye: int, row: Array, last_block: int) -> int:
    shared = 0
    for place in range(unsigned(rows.first[unsigned(eye)]), unsigned(rows.first[unsigned(eye + 1)])):
        block = rows.blocks[place]
        if block > last_block:
            break
        for word in range(BLOCK):
            shared += count_ones(rows.bits[place, word] & row[block, word])
    return shared
