"""Chokepoints: narrow ways between two open spaces that are each twice as wide."""

from itertools import groupby
from typing import NamedTuple

import numpy as np

from levelscope.lenses.layout.walkways import Edges, Walkways
from levelscope.model.objects import Point
from levelscope.runtime.arrays import Array
from levelscope.runtime.compiling.kernels import hot_kernel
from levelscope.space.jumps import root_of
from levelscope.space.raster import whole
from levelscope.space.surface import NOWHERE

# In body heights.
_WIDEST, _NARROWEST_SPACE, _SAME_PLACE = 3, 2, 4


class Chokepoint(NamedTuple):
    width: float
    at: Point
    beyond: float  # The share of the ground to which it is the only way from the start.


def find_chokepoints(ways: Walkways) -> list[Chokepoint]:
    """Those with the most beyond them are first, and then the narrowest. A level seen from the side has none."""
    if ways.space.level.axes.is_side:
        return []
    widths, height = 2 * (ways.clearance + ways.space.grid.inset), float(ways.space.body.height)
    rooms = np.full(len(widths), NOWHERE)
    _flood(ways.edges, np.argsort(-widths, kind="stable"), widths, height, rooms)
    rooms = np.cumsum(rooms == np.arange(len(rooms)), dtype=np.int32)[rooms] - 1
    gates = _gates(ways, rooms, widths)
    shares = _shares_beyond(rooms[gates[:, :2]], np.bincount(rooms) / len(rooms), rooms[ways.root])
    found = [
        Chokepoint(_width_at(ways, node, widths[node]), ways.shown(node), share)
        for (node, _, is_step), share in zip(gates.tolist(), shares, strict=True)
        if is_step
    ]
    return sorted(found, key=lambda one: (-one.beyond, one.width))


@hot_kernel
def _flood(edges: Edges, order: Array, widths: Array, height: float, rooms: Array) -> None:
    """From the most open places down. Two rooms become one where they meet, unless that is at a chokepoint."""
    for node in order:
        uphill, neighbours = node, edges.targets[edges.first[node] : edges.first_jump[node]]
        for other in neighbours:
            if rooms[other] != NOWHERE and (uphill == node or widths[other] > widths[uphill]):
                uphill = other
        rooms[node] = uphill
        least_room = max(2 * widths[node], _NARROWEST_SPACE * height)
        for other in neighbours:
            ours = root_of(rooms, node)
            theirs = ours if rooms[other] == NOWHERE else root_of(rooms, whole(other))
            wider, narrower = (theirs, ours) if widths[theirs] >= widths[ours] else (ours, theirs)
            if widths[narrower] < least_room or widths[node] > _WIDEST * height:
                rooms[narrower] = wider
    for node in order:
        rooms[node] = root_of(rooms, node)


def _gates(ways: Walkways, rooms: Array, widths: Array) -> Array:
    """[n, node, node beyond, or whether it is a step] for each place at which two rooms meet."""
    first, first_jump, targets, _ = ways.edges
    is_between = np.empty(len(targets), np.bool_)
    _mark_edges_between(ways.edges, rooms, is_between)
    edges = np.flatnonzero(is_between)
    ends = np.stack([np.searchsorted(first, edges, "right") - 1, targets[edges]], axis=1)
    is_step, gates = edges < first_jump[ends[:, 0]], []
    ends = np.where(widths[ends[:, :1]] <= widths[ends[:, 1:]], ends, ends[:, ::-1])
    pairs, places = np.sort(rooms[ends]) @ (len(rooms), 1), ways.positions(ends[:, 0])
    for _, between in groupby(np.lexsort((-widths[ends[:, 0]], ~is_step, pairs)).tolist(), pairs.__getitem__):
        left = np.array(list(between))
        while len(left):
            gates.append((*ends[left[0]], is_step[left[0]]))
            apart = np.linalg.norm(places[left] - places[left[0]], axis=1)
            near = np.where(is_step[left], 1.5 * widths[ends[left[0], 0]], _SAME_PLACE * ways.space.body.height)
            left = left[apart > near]
    return np.array(gates, np.int64).reshape(-1, 3)


@hot_kernel
def _mark_edges_between(edges: Edges, rooms: Array, is_between: Array) -> None:
    """Each under one of its ends."""
    for node in range(len(rooms)):
        for edge in range(edges.first[node], edges.first[node + 1]):
            is_between[edge] = rooms[node] < rooms[edges.targets[edge]]


def _shares_beyond(gates: Array, shares: Array, start: int) -> list[float]:
    """For each [gate, room], the share of the rooms that it alone leads to."""
    ways_out: list[list[tuple[int, int]]] = [[] for _ in shares]
    for gate, (one, other) in enumerate(gates.tolist()):
        ways_out[one].append((gate, other))
        ways_out[other].append((gate, one))
    entered, tree = {int(start)}, [(int(start), NOWHERE, NOWHERE)]
    for room, _, _ in tree:
        for gate, other in ways_out[room]:
            if other not in entered:
                entered.add(other)
                tree.append((other, gate, room))
    # A gate within a branch of the tree is met from both its sides, and so drops out of the branch's set.
    leaving, shares, beyond = [{gate for gate, _ in some} for some in ways_out], shares.copy(), [0.0] * len(gates)
    for room, gate, parent in reversed(tree[1:]):
        beyond[gate] = float(shares[room]) if len(leaving[room]) == 1 else 0.0
        shares[parent] += shares[room]
        leaving[parent] ^= leaving[room]
    return beyond


def _width_at(ways: Walkways, node: int, clear_width: float) -> float:
    """From wall to wall, to within a cell. A width that near to a whole number of tiles is that number."""
    grid, runs = ways.space.grid, [0, 0]
    for way in range(4):
        at = node
        while (at := ways.beside[at, way]) != NOWHERE and runs[way % 2] * grid.frame.cell <= clear_width:
            runs[way % 2] += 1
    width = min(min(runs) * grid.frame.cell + 2 * grid.inset, float(clear_width) + grid.frame.cell)
    if (tile := grid.level.axes.tile) and abs(round(width / tile) * tile - width) <= grid.frame.cell:
        return round(width / tile) * tile
    return round(width, 3)
