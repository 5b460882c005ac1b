"""The walking graph of the playable space, with every move taken both ways, and its dead ends and loops."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from levelscope.model.objects import Point
from levelscope.runtime.arrays import Array
from levelscope.runtime.caching import cached_property
from levelscope.runtime.compiling.kernels import hot_kernel
from levelscope.space.jumps import TELEPORT, root_of, traits_of
from levelscope.space.playable import PlayableSpace
from levelscope.space.raster import whole
from levelscope.space.routes import push, remove_least
from levelscope.space.surface import NOWHERE, WAY_X, WAY_Z, Surface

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


class Edges(NamedTuple):
    """Each is listed under both its ends: first the steps, along the axes and the diagonals, and then the jumps."""

    first: Array  # [nodes + 1]
    first_jump: Array
    targets: Array
    lengths: Array


@dataclass(frozen=True, eq=False)
class Walkways:
    """Its nodes are those of the space that can be reached, numbered anew."""

    space: PlayableSpace
    nodes: Array
    beside: Array  # [node, way] as a surface's moves, but across doors and zones too
    edges: Edges

    def number_of(self, node: int) -> int:
        return int(np.searchsorted(self.nodes, node))

    def positions(self, nodes: Array | int) -> Array:
        return self.space.grid.surface.positions(self.nodes[nodes])

    def shown(self, node: int) -> Point:
        return self.space.level.shown(self.positions(node))

    def _distances(self, sources: Array, stops: Array) -> Array:
        distances, room = np.full(len(self.nodes), np.inf), len(sources) + len(self.edges.targets)
        _dijkstra(self.edges, stops, sources, distances, np.empty(room, np.float32), np.empty(room, np.int32))
        return distances

    @cached_property
    def clearance(self) -> Array:
        """How far each node is from the outermost ones, on foot."""
        return self._distances(np.flatnonzero((self.beside < 0).any(axis=1)), self.edges.first_jump)

    @cached_property
    def root(self) -> int:
        """The start or, if the level has none of its own, its most open place."""
        return self.number_of(self.space.start) if self.space.level.start else int(self.clearance.argmax())

    @cached_property
    def distances(self) -> Array:
        """From the root. It is 0 for a node that no move joins to the others."""
        return np.nan_to_num(self._distances(np.array([self.root]), self.edges.first[1:]), copy=False, posinf=0)

    @cached_property
    def farthest_first(self) -> Array:
        return np.argsort(-self.distances, kind="stable")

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
    return Walkways(space, nodes, beside, _edges(surface, nodes, beside, jumps, lengths.astype(np.float32)))


def _edges(surface: Surface, nodes: Array, beside: Array, jumps: Array, lengths: Array) -> Edges:
    """The first pass has no room for edges, and only counts them."""
    filled, heights = np.zeros(len(nodes), np.int32), surface.y[nodes]
    _list_steps(beside, heights, surface.frame.cell, filled, np.empty(0, np.int32), np.empty(0, np.float32))
    first = np.append(0, (filled + np.bincount(jumps.ravel(), minlength=len(nodes))).cumsum()).astype(np.int32)
    edges = Edges(first, first[:-1].copy(), np.empty(first[-1], np.int32), np.empty(first[-1], np.float32))
    _list_steps(beside, heights, surface.frame.cell, edges.first_jump, edges.targets, edges.lengths)
    order = np.argsort(jumps.ravel(), kind="stable")
    ends = jumps.ravel()[order]
    places = edges.first_jump[ends] + np.arange(len(ends)) - np.searchsorted(ends, ends)
    edges.targets[places], edges.lengths[places] = jumps.ravel()[order ^ 1], lengths[order // 2]
    return edges


@hot_kernel
def _list_steps(beside: Array, heights: Array, cell: float, filled: Array, targets: Array, lengths: Array) -> None:
    for node in range(len(beside)):
        for way in range(4):
            other, turn = beside[node, way & 1], (way & 1) + 1
            if way >= 2 and other != NOWHERE:
                side, other = beside[node, turn], beside[other, turn]
                other = other if side != NOWHERE and beside[side, way & 1] == other else NOWHERE
            if other != NOWHERE:
                length = math.sqrt((1 + way // 2) * cell**2 + (heights[other] - heights[node]) ** 2)
                if len(targets):
                    targets[filled[node]], targets[filled[other]] = other, node
                    lengths[filled[node]] = lengths[filled[other]] = length
                filled[node] += 1
                filled[other] += 1


@hot_kernel
def _dijkstra(edges: Edges, stops: Array, sources: Array, distances: Array, keys: Array, heap: Array) -> None:
    """Along each node's edges up to its entry in `stops`."""
    size = len(sources)
    for place in range(size):
        keys[place], heap[place], distances[sources[place]] = 0, sources[place], 0
    while size:
        node, is_stale, size = heap[0], keys[0] > np.float32(distances[heap[0]]), size - 1
        remove_least(keys, heap, size)
        for edge in range(edges.first[node], edges.first[node] if is_stale else stops[node]):
            other, distance = whole(edges.targets[edge]), distances[node] + edges.lengths[edge]
            if distance < distances[other]:
                distances[other] = distance
                push(keys, heap, size, distance, other)
                size += 1


def find_dead_ends(ways: Walkways) -> list[DeadEnd]:
    """Branches twice as deep as their one way in is wide, with no loop and nothing that the route needs."""
    space, distances, count = ways.space, ways.distances, len(ways.nodes)
    sizes = np.ones(count)
    for goal in space.goals if space.is_finished else ():
        sizes[ways.number_of(goal)] = count  # What the route needs counts as too large.
    sizes[[node for _, node in ways.loop_closings]] = count
    mouths, surface = np.full(count, NOWHERE, np.int32), space.grid.surface
    parts = _Parts(np.full(count, NOWHERE), sizes, np.empty(count, np.int32), np.zeros((count, 5)))
    _sweep_inward(
        ways.edges, ways.farthest_first, distances, surface, ways.nodes, float(space.body.height), parts, mouths
    )
    found = [
        DeadEnd(float(distances[tip] - distances[mouths[tip]]), ways.shown(tip), ways.shown(mouths[tip]))
        for tip in np.flatnonzero(mouths >= 0).tolist()
    ]
    return sorted(found, reverse=True)


class _Parts(NamedTuple):
    """The joined parts of all that is beyond some distance. Each is known by its farthest node."""

    parents: Array
    sizes: Array
    rows: Array  # Of `mouths`. Few nodes begin a part, so most of its memory is never touched.
    mouths: Array  # Of the edges that lead out: their number, and the sums of x, y, z and the squares of those.


@hot_kernel
def _sweep_inward(
    edges: Edges,
    order: Array,
    distances: Array,
    surface: Surface,
    nodes: Array,
    height: float,
    parts: _Parts,
    found: Array,
) -> None:
    """Sets `found`, for the tip of each dead end, to the last node at which it still was one."""
    (parents, sizes, rows, mouths), used = parts, 0
    for node in order:
        parents[node], rows[node], tip = node, used, node
        for edge in range(edges.first[node], edges.first[node + 1]):
            other = edges.targets[edge]
            sign, outer = (1, nodes[other]) if parents[other] == NOWHERE else (-1, nodes[node])
            part = tip if sign > 0 else root_of(parents, whole(other))
            if part != tip:
                tip, part = (part, tip) if distances[part] >= distances[tip] else (tip, part)
                parents[part], sizes[tip] = tip, sizes[tip] + sizes[part]
                for moment in range(5):
                    mouths[rows[tip], moment] += mouths[rows[part], moment]
                    mouths[rows[part], moment] = 0
            mouth, cell = mouths[rows[tip]], surface.frame.cell
            x, y, z = cell * surface.cells[outer, 0], np.float64(surface.y[outer]), cell * surface.cells[outer, 1]
            for moment, value in enumerate((1.0, x, y, z, x * x + y * y + z * z)):
                mouth[moment] += sign * value
        used += tip == node
        (count, x, y, z, squares), depth = mouths[rows[tip]], distances[tip] - distances[node]
        if count and depth >= _SHALLOWEST_DEAD_END * height and sizes[tip] < len(order) / 2:
            spread = squares / count - (x * x + y * y + z * z) / count**2
            if math.sqrt(12 * max(spread, 0)) <= min(depth / 2, _WIDEST_MOUTH * height):  # As for an even line.
                found[tip] = node


def find_loops(ways: Walkways) -> list[Loop]:
    return [Loop(length, ways.shown(node)) for length, node in ways.loop_closings]


def _loop_closings(ways: Walkways) -> list[tuple[float, int]]:
    """Where two ways from the start meet again. The walk is cut into bands by distance, which hides small posts."""
    space, count = ways.space, len(ways.nodes)
    thickness = max(space.body.height / 2, 2 * space.grid.frame.cell)
    bands, pieces = (ways.distances // thickness).astype(np.int32), np.arange(count)
    ends, latest = np.empty((len(ways.edges.targets), 2), np.int32), np.full(count, NOWHERE, np.int32)
    ends = ends[: _link_bands(ways.edges, ways.farthest_first, bands, pieces, latest, ends)]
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
    nearer, farther = pieces[ends[is_long]].T
    origins, seams = np.full((2, count), NOWHERE)
    _find_seams(ways.edges, ways.farthest_first, bands, pieces, np.isin(pieces, farther), origins, seams)
    has_seam = (seams[nearer] != NOWHERE) & (pieces[seams[nearer]] == farther)
    meetings = np.where(has_seam, seams[nearer], ends[is_long, 1])
    return sorted(zip(lengths[is_long].tolist(), meetings.tolist(), strict=True), reverse=True)


@hot_kernel
def _link_bands(edges: Edges, farthest_first: Array, bands: Array, pieces: Array, latest: Array, ends: Array) -> int:
    """Joins each band into pieces, and lists edges from a nearer piece to a farther one, the nearest first.

    An edge is left out if the `latest` one into its piece came from the same piece.
    """
    for node in range(len(bands)):
        for other in edges.targets[edges.first[node] : edges.first[node + 1]]:
            if other < node and bands[other] == bands[node]:
                pieces[root_of(pieces, node)] = root_of(pieces, whole(other))
    for node in range(len(bands)):
        pieces[node] = root_of(pieces, node)
    count = 0
    for node in farthest_first[::-1]:
        for other in edges.targets[edges.first[node] : edges.first[node + 1]]:
            if bands[other] < bands[node] and latest[pieces[node]] != pieces[other]:
                ends[count, 0], ends[count, 1], latest[pieces[node]], count = other, node, pieces[other], count + 1
    return count


@hot_kernel
def _find_seams(
    edges: Edges, farthest_first: Array, bands: Array, pieces: Array, is_wanted: Array, origins: Array, seams: Array
) -> None:
    """For each piece, the first node at which the ways out of it meet those out of another. A band may be long."""
    for node in farthest_first[::-1]:
        for edge in range(edges.first[node], edges.first[node + is_wanted[node]]):
            other = edges.targets[edge]
            origin = pieces[other] if bands[other] < bands[node] else origins[other]
            if origins[node] == NOWHERE:
                origins[node] = origin
            elif origin != NOWHERE and origin != origins[node]:
                for piece in (origin, origins[node]):
                    seams[piece] = node if seams[piece] == NOWHERE else seams[piece]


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
