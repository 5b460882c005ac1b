"""A* over the walkable surface."""

import math
from typing import NamedTuple

import numpy as np

from levelscope.runtime.arrays import Array
from levelscope.runtime.kernels import hot_kernel
from levelscope.space.columns import SWIM
from levelscope.space.jumps import Jumps
from levelscope.space.surface import NOWHERE, Surface, whole

SWIMMING_EFFORT = 2.0
# The estimate is stretched by this much. It spares most of the search, and smoothing wins back what is lost.
_HASTE = 1.05
_DIAGONAL = math.sqrt(2)


class Search(NamedTuple):
    """Room for one search at a time. Stamps tell this search's entries from older ones, so nothing is cleared."""

    stamp: Array  # [1] twice the number of searches; one more marks a node as finished
    stamps: Array
    costs: Array
    came: Array  # the node before, or -2 - the jump that led here
    heap_keys: Array
    heap_nodes: Array


def new_search(surface: Surface) -> Search:
    count = len(surface.y)
    marks = np.zeros(1, np.int32), np.zeros(count, np.int32), np.empty(count, np.float32), np.empty(count, np.int32)
    return Search(*marks, np.empty(2 * count + 64, np.float32), np.empty(2 * count + 64, np.int32))


@hot_kernel
def _push(keys: Array, nodes: Array, size: int, key: float, node: int) -> None:
    while size and keys[(size - 1) >> 1] >= key:
        keys[size], nodes[size] = keys[(size - 1) >> 1], nodes[(size - 1) >> 1]
        size = (size - 1) >> 1
    keys[size], nodes[size] = key, node


@hot_kernel
def _remove_least(keys: Array, nodes: Array, size: int) -> None:
    """`size` is the size afterward."""
    place = 0
    while 2 * place + 1 < size:
        child = 2 * place + 1
        child += child + 1 < size and keys[child + 1] < keys[child]
        if keys[child] >= keys[size]:
            break
        keys[place], nodes[place], place = keys[child], nodes[child], child
    keys[place], nodes[place] = keys[size], nodes[size]


@hot_kernel
def _octile(cells: Array, one: int, other: int) -> float:
    x, z = abs(cells[one, 0] - cells[other, 0]), abs(cells[one, 1] - cells[other, 1])
    return float(max(x, z) + (_DIAGONAL - 1) * min(x, z))


@hot_kernel
def search_path(surface: Surface, jumps: Jumps, allowed: Array, start: int, goal: int, search: Search) -> bool:
    """Whether `came` now leads from `goal` back to `start`, through the patches that the mask `allowed` picks."""
    cells, moves, y, cell = surface.cells, surface.moves, surface.y, surface.frame.cell
    stamps, costs, keys, nodes = search.stamps, search.costs, search.heap_keys, search.heap_nodes
    search.stamp[0] += 2
    stamp, size = search.stamp[0], len(search.stamp)
    after_link = math.inf  # The least that is left to do on taking any link.
    for link in jumps.links:
        after_link = min(after_link, jumps.costs[link] / cell + _octile(cells, whole(jumps.targets[link]), goal))
    stamps[start], costs[start], search.came[start], keys[0], nodes[0] = stamp, 0, NOWHERE, 0, start
    while size:
        node, size = whole(nodes[0]), size - 1
        _remove_least(keys, nodes, size)
        if node == goal:
            return True
        if stamps[node] != stamp:
            continue
        stamps[node] += 1
        jump, past = 0, len(jumps.sources) * jumps.has_jumps[node]
        while jump < past:
            middle = (jump + past) >> 1
            jump, past = (middle + 1, past) if jumps.sources[middle] < node else (jump, middle)
        while jumps.has_jumps[node] and past < len(jumps.sources) and jumps.sources[past] == node:
            past += 1
        for way in range(8 + past - jump):
            if way >= 8:
                other, came = whole(jumps.targets[jump + way - 8]), -2 - (jump + way - 8)
                cost = jumps.costs[jump + way - 8] / cell if allowed[surface.patch[other]] else math.inf
            else:
                other, came, squared = whole(moves[node, way & 3]), node, 1.0
                if way >= 4 and other != NOWHERE:
                    side, squared, other = moves[node, (way + 1) & 3], 2.0, whole(moves[other, (way + 1) & 3])
                    other = other if side != NOWHERE and moves[side, way & 3] == other else NOWHERE
                if other == NOWHERE or stamps[other] > stamp:
                    continue
                cost = math.sqrt(squared + ((y[other] - y[node]) / cell) ** 2)
                cost *= SWIMMING_EFFORT if surface.flags[other] & SWIM else 1.0
            cost += costs[node]
            better = cost < costs[other] - 1e-3 if stamps[other] == stamp else stamps[other] < stamp
            if better and cost < math.inf and size < len(keys):
                left = _octile(cells, other, goal)
                for link in jumps.links if after_link < left else jumps.links[:0]:
                    left = min(left, _octile(cells, other, whole(jumps.sources[link])) + after_link)
                stamps[other], costs[other], search.came[other] = stamp, cost, came
                _push(keys, nodes, size, cost + _HASTE * left, other)
                size += 1
    return False
