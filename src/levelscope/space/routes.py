"""Smoothed paths over the walkable surface, as rows of points that follow the ground."""

import math
from typing import NamedTuple

import numpy as np

from levelscope.runtime.arrays import Array
from levelscope.runtime.kernels import hot_kernel
from levelscope.space.columns import SWIM
from levelscope.space.jumps import Jumps
from levelscope.space.search import SWIMMING_EFFORT, Search, new_search, search_path
from levelscope.space.surface import NOWHERE, Surface, whole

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
            route[count - 1, EFFORT] = jumps.efforts[-2 - came[chain[at]]]
            route[count - 1, LENGTH] *= not jumps.is_link[-2 - came[chain[at]]]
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
