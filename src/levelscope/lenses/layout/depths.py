"""How many lines of sight lie between each eye and all the others."""

from functools import reduce
from typing import NamedTuple

import numpy as np

from levelscope.lenses.layout.sight_graph import BLOCK, BLOCK_BITS, Rows, no_bits
from levelscope.runtime.arrays import Array
from levelscope.runtime.compiling.instructions import count_ones
from levelscope.runtime.compiling.kernels import hot_kernel, inline_kernel, unsigned
from levelscope.runtime.pool import map_batches


class Leads(NamedTuple):
    """For each eye, a few of its neighbours that see all that lies two lines from it. A search needs no other lines."""

    first: Array  # [eyes + 1] where each eye's begin
    eyes: Array


def depths_of(rows: Rows, leads: Leads, threads: int) -> tuple[Array, Array]:
    """For each eye, the sum of its depths from all the eyes that it joins, and their number with itself."""
    blocks = range(-(-(len(rows.first) - 1) // BLOCK_BITS))
    depths, reached = reduce(np.add, map_batches(_search_from, (rows, leads), blocks, threads))
    return depths, reached


def _search_from(shared: tuple[Rows, Leads], block: int) -> Array:
    rows, leads = shared
    count, places = len(rows.first) - 1, np.flatnonzero(rows.blocks == block)
    (known, fresh), sums = np.zeros((2, count, BLOCK), np.int64), np.zeros((2, count), np.int64)
    own, waiting = np.arange(min(BLOCK_BITS, count - block * BLOCK_BITS)), np.full(count + 1, -1)
    known[block * BLOCK_BITS + own, own >> 6], sums[1, block * BLOCK_BITS + own] = 1 << (own & 63), 1
    fresh[: len(places)], waiting[: len(places)] = rows.bits[places], np.searchsorted(rows.first, places, "right") - 1
    _search(rows, leads, len(own), known, fresh, waiting, no_bits(1, count)[0], sums)
    return sums


@hot_kernel
def _search(
    rows: Rows, leads: Leads, sources: int, known: Array, fresh: Array, waiting: Array, changed: Array, sums: Array
) -> None:
    """Breadth first from a block of eyes at once, each of which has a bit.

    `waiting` lists the eyes that `fresh` bits have come to, and ends with -1.
    """
    depth = 1
    while waiting[0] >= 0:
        for word in range(changed.size):
            changed[word // BLOCK, word % BLOCK] = 0
        for place in range(len(known)):
            eye, bits = waiting[place], 0
            if eye < 0:
                break
            for word in range(BLOCK):
                bits += count_ones(fresh[place, word] & ~known[eye, word])
                known[eye, word] |= fresh[place, word]
            sums[0, eye], sums[1, eye] = sums[0, eye] + depth * bits, sums[1, eye] + bits
            changed[eye // BLOCK_BITS, eye // 64 % BLOCK] |= np.int64(bits > 0) << (eye & 63)
        count = 0
        for eye in range(len(known)):
            if sums[1, eye] < sources and _sees_any(rows, eye, changed):
                _gather(known, eye, leads.eyes[leads.first[eye] : leads.first[eye + 1]], fresh[count])
                waiting[count], count = eye, count + 1
        waiting[count], depth = -1, depth + 1


@inline_kernel
def _sees_any(rows: Rows, eye: int, whole: Array) -> bool:
    for place in range(unsigned(rows.first[eye]), unsigned(rows.first[eye + 1])):
        block, shared = rows.blocks[place], 0
        for word in range(BLOCK):
            shared |= rows.bits[place, word] & whole[block, word]
        if shared:
            return True
    return False


@inline_kernel
def _gather(known: Array, eye: int, leads: Array, union: Array) -> None:
    """What an eye and its leads know. Each word has a name, so that it stays in a register."""
    row = known[eye]
    a, b, c, d, e, f, g, h = row[0], row[1], row[2], row[3], row[4], row[5], row[6], row[7]
    for place in range(unsigned(len(leads))):
        row = known[leads[place]]
        a, b, c, d = a | row[0], b | row[1], c | row[2], d | row[3]
        e, f, g, h = e | row[4], f | row[5], g | row[6], h | row[7]
        if a & h == -1 and b & c & d & e & f & g == -1:
            break
    union[0], union[1], union[2], union[3], union[4], union[5], union[6], union[7] = a, b, c, d, e, f, g, h
