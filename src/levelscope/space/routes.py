"""Paths over the walkable surface: an A* search, and the smoothing of its result into rows of points on the ground."""

import math
from typing import NamedTuple

import numpy as np

from levelscope.runtime.arrays import Array
from levelscope.runtime.compiling.kernels import hot_kernel
from levelscope.space.columns import SWIM
from levelscope.space.jumps import Jumps
from levelscope.space.raster import whole
from levelscope.space.surface import NOWHERE, Surface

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
def push(keys: Array, nodes: Array, size: int, key: float, node: int) -> None:
    while size and keys[(size - 1) >> 1] >= key:
        keys[size], nodes[size] = keys[(size - 1) >> 1], nodes[(size - 1) >> 1]
        size = (size - 1) >> 1
    keys[size], nodes[size] = key, node


@hot_kernel
def remove_least(keys: Array, nodes: Array, size: int) -> None:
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
        remove_least(keys, nodes, size)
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
                push(keys, nodes, size, cost + _HASTE * left, other)
                size += 1
    return False


# The columns of a route. LENGTH and EFFORT are from the point before; a link has effort but no length.
X, Y, Z, NODE, LENGTH, EFFORT = range(6)
MAX_POINTS = 2**20


class Router(NamedTuple):
    """A surface, with room for one walker's route."""

    surface: Surface
    jumps: Jumps
    search: Search
    spacing: float  # between the points of a straight stretch
    chain: Array  # the nodes that the search found, from the goal back
    route: Array  # [point, column]


def new_router(surface: Surface, jumps: Jumps, spacing: float) -> Router:
    route = np.empty((min(2 * len(surface.y) + 8, MAX_POINTS), 6))
    return Router(surface, jumps, new_search(surface), float(spacing), np.empty(len(surface.y), np.int64), route)


@hot_kernel
def centre(surface: Surface, node: int) -> tuple[float, float]:
    frame = surface.frame
    return frame.x + (surface.cells[node, 0] + 0.5) * frame.cell, frame.z + (surface.cells[node, 1] + 0.5) * frame.cell


@hot_kernel
def add_point(surface: Surface, route: Array, count: int, node: int, x: float, z: float) -> int:
    if count == len(route):
        count -= 1
    y, last = surface.y[node], max(count - 1, 0)
    route[count, X], route[count, Y], route[count, Z], route[count, NODE] = x, y, z, node
    length = math.sqrt((x - route[last, X]) ** 2 + (y - route[last, Y]) ** 2 + (z - route[last, Z]) ** 2)
    route[count, LENGTH] = length
    route[count, EFFORT] = length * (SWIMMING_EFFORT if surface.flags[node] & SWIM else 1.0)
    return count + 1


@hot_kernel
def walk_straight(router: Router, count: int, to_x: float, to_z: float, swim: bool) -> tuple[int, bool]:
    """Add points toward a place, after the first `count`. Gives the new count, and whether nothing was in the way."""
    surface, route = router.surface, router.route
    moves, frame = surface.moves, surface.frame
    node, from_x, from_z = int(route[count - 1, NODE]), route[count - 1, X], route[count - 1, Z]
    x, z = (from_x - frame.x) / frame.cell, (from_z - frame.z) / frame.cell
    run_x, run_z = (to_x - from_x) / frame.cell, (to_z - from_z) / frame.cell
    every = router.spacing / max(math.hypot(to_x - from_x, to_z - from_z), 1e-12)
    swim |= surface.flags[node] & SWIM != 0
    entered, noted, begun = 0.0, 0.0, count - 1
    while True:
        cell_x, cell_z = surface.cells[node, 0], surface.cells[node, 1]
        leave_x = (cell_x + (run_x > 0) - x) / run_x if run_x else math.inf
        leave_z = (cell_z + (run_z > 0) - z) / run_z if run_z else math.inf
        leave = min(leave_x, leave_z)
        if leave >= 1:
            return _as_one_leg(route, begun, add_point(surface, route, count, node, to_x, to_z)), True
        if leave_x <= leave_z:
            way, side, across = (0 if run_x > 0 else 2), 1, z + leave * run_z - cell_z
        else:
            way, side, across = (1 if run_z > 0 else 3), 0, x + leave * run_x - cell_x
        onward = whole(moves[node, way])
        clear = onward != NOWHERE and (swim or not surface.flags[onward] & SWIM)
        if clear and not surface.margin < across < 1 - surface.margin:  # The line brushes a corner.
            side += 2 * (across < 0.5)
            beside = moves[node, side]
            clear = beside != NOWHERE and NOWHERE != moves[beside, way] == moves[onward, side]
        middle = (entered + leave) / 2
        if entered > 0 and (not clear or (middle - noted >= every and 1 - middle >= every / 2)):
            at_x, at_z = from_x + middle * (to_x - from_x), from_z + middle * (to_z - from_z)
            count, noted = add_point(surface, route, count, node, at_x, at_z), middle
        if not clear:
            return _as_one_leg(route, begun, count), False
        node, entered = onward, leave


@hot_kernel
def _as_one_leg(route: Array, begun: int, count: int) -> int:
    """Lengths run from corner to corner, as on a navmesh. Efforts keep the ups and downs between."""
    squared, along = 0.0, 1e-300
    for axis in range(3):
        squared += (route[count - 1, axis] - route[begun, axis]) ** 2
    for point in range(begun + 1, count):
        along += route[point, LENGTH]
    for point in range(begun + 1, count):
        route[point, LENGTH] *= math.sqrt(squared) / along
    return count


@hot_kernel
def walk_to(router: Router, count: int, node: int) -> int:
    """The count after a straight walk to a node, or 0 if that cannot be done."""
    x, z = centre(router.surface, node)
    count, clear = walk_straight(router, count, x, z, router.surface.flags[node] & SWIM != 0)
    return count if clear and router.route[count - 1, NODE] == node else 0


@hot_kernel
def find_route(router: Router, allowed: Array, goal: int) -> int:
    """Fill the route from its first point, which is given, to a node. Gives its number of points, or 0."""
    surface, jumps, route, chain, came = router.surface, router.jumps, router.route, router.chain, router.search.came
    start, count = int(route[0, NODE]), len(router.search.stamp)
    direct = walk_to(router, count, goal) if not len(jumps.links) else 0
    if direct or not search_path(surface, jumps, allowed, start, goal, router.search):
        return direct
    at, chain[0] = 0, goal
    while chain[at] != start:
        before = came[chain[at]]
        chain[at + 1] = before if before >= 0 else jumps.sources[-2 - before]
        at += 1
    stop = at
    while at:
        while stop and came[chain[stop - 1]] >= 0:
            stop -= 1
        if stop == at:
            at = stop = at - 1
            x, z = centre(surface, chain[at])
            count = add_point(surface, route, count, chain[at], x, z)
            jump = -2 - came[chain[at]]  # Jumps are numbered down from -2, to tell them from nodes.
            route[count - 1, EFFORT] = jumps.efforts[jump]
            if jumps.is_link[jump]:
                route[count - 1, LENGTH] = 0
            continue
        at = _farthest_in_line(router, count, at, stop)
        x, z = centre(surface, chain[at])
        count = walk_to(router, count, chain[at]) or add_point(surface, route, count, chain[at], x, z)
    return count


@hot_kernel
def _farthest_in_line(router: Router, count: int, at: int, stop: int) -> int:
    """The last place in the chain, down to `stop`, that a straight walk gets to: by doubling, and then halving."""
    good, bad, stride = at - 1, stop - 1, 2
    while good - bad > 1:
        tried = max(good - stride, stop) if stride else (good + bad) // 2
        if walk_to(router, count, router.chain[tried]):
            good, stride = tried, 2 * stride
        else:
            bad, stride = tried, 0
    return good


def route_between(router: Router, allowed: Array, start: int, goal: int) -> Array | None:
    """The rows of the route from one node to another, or None if there is none."""
    router.route[0] = (*router.surface.positions(start), start, 0, 0)
    count = find_route(router, allowed, int(goal))
    return router.route[:count].copy() if count else None


def joined_routes(routes: list[Array]) -> Array:
    """Each begins where the one before it ends."""
    return np.concatenate([routes[0][:1], *(route[1:] for route in routes)])
