"""The walking graph of the playable space, with every move taken both ways, and its dead ends and loops."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from levelscope.model.objects import Point
from levelscope.runtime.arrays import Array
from levelscope.runtime.caching import cached_property
from levelscope.runtime.compiling.kernels import hot_kernel
from levelscope.space.jumps import TELEPORT, root_of, traits_of
from levelscope.space.playable import PlayableSpace
from levelscope.space.raster import whole
from levelscope.space.routes import push, remove_least
from levelscope.space.surface import NOWHERE, WAY_X, WAY_Z

if TYPE_CHECKING:
    from scipy.sparse import csr_array

MAX_NODES = 3_000_000
# In body heights.
_SHALLOWEST_DEAD_END, _WIDEST_MOUTH, _SHORTEST_LOOP = 2, 3, 10


class DeadEnd(NamedTuple):
    depth: float
    at: Point  # its far end
    mouth: Point


class Loop(NamedTuple):
    length: float
    at: Point  # Where its two ways meet again.


@dataclass(frozen=True, eq=False)
class Walkways:
    """Its nodes are those of the space that can be reached, numbered anew."""

    space: PlayableSpace
    nodes: Array
    positions: Array
    beside: Array  # [node, way] as a surface's moves, but across doors and zones too
    jumps: Array  # [n, one end or the other]
    jump_lengths: Array

    def number_of(self, node: int) -> int:
        return int(np.searchsorted(self.nodes, node))

    def shown(self, node: int) -> Point:
        return self.space.level.shown(self.positions[node])

    @cached_property
    def steps(self) -> Array:
        """[n, one end or the other], along the axes and the diagonals."""
        beside = np.append(self.beside, np.full((1, 4), NOWHERE, np.int32), axis=0)
        ends = [self.beside[:, 0], self.beside[:, 1]]
        for way in (0, 1):
            across, other_way_round = beside[ends[way], way + 1], beside[self.beside[:, way + 1], way]
            ends.append(np.where(across == other_way_round, across, NOWHERE))
        return np.concatenate([np.stack([np.flatnonzero(to >= 0), to[to >= 0]], axis=1, dtype=np.int32) for to in ends])

    @cached_property
    def on_foot(self) -> "csr_array":
        from scipy.sparse import csr_array

        count = len(self.nodes)
        first = np.zeros(count + 1, np.int32)
        np.cumsum(np.bincount(self.steps.ravel(), minlength=count), out=first[1:])
        targets, lengths = np.empty(first[-1], np.int32), np.empty(first[-1])
        _list_steps(self.steps, self.positions.astype(np.float32), first[:-1].copy(), targets, lengths)
        graph = csr_array((lengths, targets, first), (count, count))
        graph.sort_indices()
        return graph

    @cached_property
    def graph(self) -> "csr_array":
        from scipy.sparse import csr_array

        if not len(self.jumps):
            return self.on_foot
        one_way = csr_array((np.maximum(self.jump_lengths, 1e-9, dtype=float), tuple(self.jumps.T)), self.on_foot.shape)
        return self.on_foot.maximum(one_way.maximum(one_way.T))

    @cached_property
    def clearance(self) -> Array:
        """How far each node is from the outermost ones."""
        from scipy.sparse.csgraph import dijkstra

        return np.asarray(dijkstra(self.on_foot, indices=np.flatnonzero((self.beside < 0).any(axis=1)), min_only=True))

    @cached_property
    def root(self) -> int:
        """The start or, if the level has none of its own, its most open place."""
        return self.number_of(self.space.start) if self.space.level.start else int(self.clearance.argmax())

    @cached_property
    def distances(self) -> Array:
        """From the root. It is 0 for a node that no move joins to the others."""
        from scipy.sparse.csgraph import dijkstra

        return np.asarray(np.nan_to_num(dijkstra(self.graph, indices=[self.root], min_only=True), posinf=0))

    @cached_property
    def loop_closings(self) -> list[tuple[float, int]]:
        """The length of each loop, and a node at its far side."""
        return _loop_closings(self)


def walkways_of(space: PlayableSpace) -> Walkways:
    surface, moves = space.grid.surface, space.grid.moves
    nodes = np.flatnonzero(space.grid.nodes_in(space.reached))
    numbers = np.full(len(surface.y) + 1, NOWHERE, np.int32)
    numbers[nodes] = np.arange(len(nodes))
    moves = moves.only((numbers[moves.sources] >= 0) & (numbers[moves.targets] >= 0) & (moves.sources != moves.targets))
    beside, shifts = numbers[surface.moves[nodes]], surface.cells[moves.targets] - surface.cells[moves.sources]
    is_on_foot = traits_of(moves.kinds).is_on_foot
    for way, shift in enumerate(zip(WAY_X, WAY_Z, strict=True)):
        steps = moves.only(is_on_foot & (shifts == shift).all(axis=1))
        beside[numbers[steps.sources], way] = numbers[steps.targets]
    jumps, first = np.unique(np.sort(numbers[np.stack([moves.sources, moves.targets], 1)]), axis=0, return_index=True)
    lengths = np.where(moves.kinds[first] == TELEPORT, space.body.height, moves.efforts[first])
    return Walkways(space, nodes, surface.positions(nodes), beside, jumps, lengths)


@hot_kernel
def _list_steps(steps: Array, positions: Array, filled: Array, targets: Array, lengths: Array) -> None:
    """Lists each step under both its ends. SciPy's own way to do so takes four times the memory."""
    for step in range(len(steps)):
        for end in range(2):
            node, other = steps[step, end], steps[step, 1 - end]
            x, y, z = positions[node, 0], positions[node, 1], positions[node, 2]
            x, y, z = x - positions[other, 0], y - positions[other, 1], z - positions[other, 2]
            targets[filled[node]], lengths[filled[node]] = other, math.sqrt(x * x + y * y + z * z)
            filled[node] += 1


def find_dead_ends(ways: Walkways) -> list[DeadEnd]:
    """Branches twice as deep as their one way in is wide, with no loop and nothing that the route needs."""
    space, distances, count = ways.space, ways.distances, len(ways.nodes)
    sizes = np.ones(count)
    for goal in space.goals if space.is_finished else ():
        sizes[ways.number_of(goal)] = count  # What the route needs counts as too large.
    sizes[[node for _, node in ways.loop_closings]] = count
    order, mouths, height = np.argsort(-distances, kind="stable"), np.full(count, NOWHERE), float(space.body.height)
    graph, positions = (ways.graph.indptr, ways.graph.indices), ways.positions - ways.positions[ways.root]
    parts = _Parts(np.full(count, NOWHERE), sizes, np.zeros((count, 5)))
    _sweep_inward(graph, order, distances, positions, height, parts, mouths)
    found = [
        DeadEnd(float(distances[tip] - distances[mouths[tip]]), ways.shown(tip), ways.shown(mouths[tip]))
        for tip in np.flatnonzero(mouths >= 0).tolist()
    ]
    return sorted(found, reverse=True)


class _Parts(NamedTuple):
    """The joined parts of all that is beyond some distance. Each is known by its farthest node."""

    parents: Array
    sizes: Array
    mouths: Array  # Of the edges that lead out: their number, and the sums of x, y, z and the squares of those.


@hot_kernel
def _sweep_inward(
    graph: tuple[Array, Array], order: Array, distances: Array, at: Array, height: float, parts: _Parts, found: Array
) -> None:
    """Sets `found`, for the tip of each dead end, to the last node at which it still was one."""
    (first, targets), (parents, sizes, mouths) = graph, parts
    for node in order:
        parents[node], tip = node, node
        for edge in range(first[node], first[node + 1]):
            other = targets[edge]
            sign, outer = (1, other) if parents[other] == NOWHERE else (-1, node)
            part = tip if sign > 0 else root_of(parents, whole(other))
            if part != tip:
                tip, part = (part, tip) if distances[part] >= distances[tip] else (tip, part)
                parents[part], sizes[tip] = tip, sizes[tip] + sizes[part]
                for moment in range(5):
                    mouths[tip, moment] += mouths[part, moment]
            mouths[tip, 0] += sign
            for axis in range(3):
                mouths[tip, 1 + axis] += sign * at[outer, axis]
                mouths[tip, 4] += sign * at[outer, axis] ** 2
        edges, depth = mouths[tip, 0], distances[tip] - distances[node]
        if edges and depth >= _SHALLOWEST_DEAD_END * height and sizes[tip] < len(order) / 2:
            spread = (
                mouths[tip, 4] / edges - (mouths[tip, 1] ** 2 + mouths[tip, 2] ** 2 + mouths[tip, 3] ** 2) / edges**2
            )
            if math.sqrt(12 * max(spread, 0)) <= min(depth / 2, _WIDEST_MOUTH * height):  # As for an even line.
                found[tip] = node


def find_loops(ways: Walkways) -> list[Loop]:
    return [Loop(length, ways.shown(node)) for length, node in ways.loop_closings]


def _loop_closings(ways: Walkways) -> list[tuple[float, int]]:
    """Where two ways from the start meet again. The walk is cut into bands by distance, which hides small posts."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    space, count = ways.space, len(ways.nodes)
    thickness = max(space.body.height / 2, 2 * space.grid.frame.cell)
    bands, ends = (ways.distances // thickness).astype(np.int32), np.concatenate([ways.steps, ways.jumps])
    is_within = bands[ends[:, 0]] == bands[ends[:, 1]]
    inner = coo_array((np.ones(is_within.sum(), np.bool_), tuple(ends[is_within].T)), (count, count))
    pieces, ends = connected_components(inner, directed=False)[1].astype(np.int64), ends[~is_within]
    ends = np.where(bands[ends[:, :1]] < bands[ends[:, 1:]], ends, ends[:, ::-1])
    ends = ends[np.argsort(ways.distances[ends[:, 1]], kind="stable")]
    ends = ends[np.sort(np.unique(pieces[ends] @ (count, 1), return_index=True)[1])]
    named, links = np.unique(pieces[ends], return_inverse=True)
    rises, lengths = np.diff(bands[ends])[:, 0] * thickness, np.zeros(len(ends))
    room = _Joined(
        parents=np.arange(len(named)),
        last=np.full(len(named), NOWHERE),
        earlier=np.empty(2 * len(ends), np.int64),
        stamps=np.full(len(named), NOWHERE),
        distances=np.empty(len(named)),
        heap_keys=np.empty(2 * len(ends) + 1, np.float32),
        heap_pieces=np.empty(2 * len(ends) + 1, np.int32),
    )
    _close_loops(links.reshape(-1, 2), rises, room, lengths)
    is_long = lengths >= _SHORTEST_LOOP * space.body.height
    return sorted(zip(lengths[is_long].tolist(), ends[is_long, 1].tolist(), strict=True), reverse=True)


class _Joined(NamedTuple):
    """The pieces that links have joined so far. End `e` of link `n` is number `2 * n + e`."""

    parents: Array  # a union-find forest
    last: Array  # [piece] its latest end
    earlier: Array  # [end] the end before it at the same piece
    stamps: Array  # [piece] the link for whose search its distance holds
    distances: Array
    heap_keys: Array
    heap_pieces: Array


@hot_kernel
def _close_loops(links: Array, rises: Array, joined: _Joined, lengths: Array) -> None:
    """Add the links in turn. One between pieces that are joined already closes a loop, and gets its length."""
    for link in range(len(links)):
        one, other = root_of(joined.parents, links[link, 0]), root_of(joined.parents, links[link, 1])
        if one == other:
            lengths[link] = rises[link] + _way_round(links, rises, joined, link)
        joined.parents[one] = other
        for end in range(2):
            joined.earlier[2 * link + end], joined.last[links[link, end]] = (
                joined.last[links[link, end]],
                2 * link + end,
            )


@hot_kernel
def _way_round(links: Array, rises: Array, joined: _Joined, link: int) -> float:
    """The shortest distance between a link's ends by the links before it."""
    start, size = links[link, 0], whole(1)
    joined.stamps[start], joined.distances[start] = link, 0.0
    push(joined.heap_keys, joined.heap_pieces, whole(0), 0.0, start)
    while joined.heap_pieces[0] != links[link, 1]:
        here, is_stale, size = (
            joined.heap_pieces[0],
            joined.heap_keys[0] > np.float32(joined.distances[joined.heap_pieces[0]]),
            size - 1,
        )
        remove_least(joined.heap_keys, joined.heap_pieces, size)
        end = NOWHERE if is_stale else joined.last[here]
        while end != NOWHERE:
            there, distance = links[end // 2, 1 - end % 2], joined.distances[here] + rises[end // 2]
            if joined.stamps[there] != link or distance < joined.distances[there] - 1e-3 * rises[end // 2]:
                joined.stamps[there], joined.distances[there] = link, distance
                push(joined.heap_keys, joined.heap_pieces, size, distance, there)
                size += 1
            end = joined.earlier[end]
    return float(joined.distances[links[link, 1]])
