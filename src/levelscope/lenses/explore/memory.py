"""What the curious agent remembers: objects that fade, and a flat grid of the ground that it knows."""

import math
from typing import NamedTuple

import numpy as np

from levelscope.lenses.explore.motives import BOSS, HAZARDS, MANDATORY
from levelscope.lenses.explore.setup import ExploreSetup
from levelscope.runtime.arrays import Array
from levelscope.runtime.compiling.kernels import hot_kernel
from levelscope.space.object_index import ObjectIndex, find_in_cone, is_seen
from levelscope.space.raster import truth, whole
from levelscope.space.routes import NODE, Router, X, Z, walk_straight
from levelscope.space.sight import Occluders, sees_box

_FORGOTTEN, _SHORT_TERM, _LONG_TERM, _PERMANENT = range(4)
_UNKNOWN, _OBSTACLE = -1, -2  # A known tile holds one of its nodes.
_GLANCE = 0.1  # seconds
_HALF_VIEW = math.atan(math.tan(math.radians(30)) * 16 / 9)  # 60 degrees high, on a wide screen
_LEAST_WIDTH = 0.04 * 2 * math.tan(_HALF_VIEW)  # over its distance
_TILES_TRACED, _TILES_FOR_FULL_VALUE = 25, 128
_TILES_BETWEEN_STOPS = 4


class _Sightings(NamedTuple):
    terms: Array
    last_seen: Array
    first_seen: Array
    seconds: Array
    counts: Array
    unforgettable: Array
    found: Array
    cosines: Array


class _Tiles(NamedTuple):
    x: float
    z: float
    side: float
    known: Array


class Memory:
    def __init__(self, setup: ExploreSetup, kinds: Array, experience: float) -> None:
        self._setup, self._kinds, self._glanced, count = setup, kinds, -1, len(kinds)
        self.capacity, self._fade = 3 + round(2 * experience), 30 + 30 * experience
        self.first_seen, whole = np.full(count, np.inf), np.zeros((3, count), np.int64)
        times = np.full(count, -np.inf), self.first_seen, np.zeros(count)
        self._seen = _Sightings(
            whole[0], *times, whole[1], np.isin(kinds, (MANDATORY, BOSS)), whole[2], np.zeros(count)
        )
        frame = setup.grid.frame
        side = max(
            setup.level.body.height * setup.rules.distance_scale / setup.level.unit,
            0.5 * setup.level.body.height,
            2 * frame.cell,
        )
        shape = [int(length * frame.cell / side) + 1 for length in (frame.width, frame.depth)]
        self._tiles = _Tiles(frame.x, frame.z, float(side), np.full(shape, _UNKNOWN))

    def take_in(self, times: Array, points: Array, headings: Array, nodes: Array) -> None:
        """Look ten times a second along a stretch. `headings` and `nodes` have no entry for its first point."""
        last = int(times[-1] / _GLANCE + 1e-6)
        glances, self._glanced = np.arange(self._glanced + 1, last + 1) * _GLANCE, last
        senses, angles = self._setup.perception.senses, headings[np.searchsorted(times[1:-1], glances)]
        x, y, z = (np.interp(glances, times, axis) for axis in points.T)
        eyes = np.stack([x, y + senses.eye_height, z, np.sin(angles), -np.cos(angles), glances], axis=1)
        _glance(senses.objects, senses.occluders, eyes, self._setup.rules.view_length, self._seen)
        self._tiles.known[self._tile_of(points[1:, ::2])] = nodes

    def _tile_of(self, places: Array) -> tuple[Array, Array]:
        x, z = (
            ((places - self._tiles[:2]) / self._tiles.side)
            .astype(int)
            .clip(0, np.subtract(self._tiles.known.shape, 1))
            .T
        )
        return x, z

    def is_in_sight(self, entities: Array) -> Array:
        return np.asarray(np.append(self._seen.last_seen, -np.inf)[entities] > (self._glanced - 0.5) * _GLANCE)

    def sees_end(self, here: Array, heading: float, end: Array) -> bool:
        """The end is taken to be as large as the body."""
        setup, body = self._setup, self._setup.level.body
        x, y, z = here[X : Z + 1]
        distance = math.dist(end, (x, y, z))
        ahead = (end[0] - x) * math.sin(heading) - (end[2] - z) * math.cos(heading)
        if body.height < _LEAST_WIDTH * distance or ahead < math.cos(_HALF_VIEW) * distance - body.radius:
            return False
        box = np.concatenate([end, end + np.array([0, body.height, 0])])
        return sees_box(setup.perception.senses.occluders, x, y + body.eye, z, box)

    def impress(self, entity: int) -> None:
        self._seen.terms[entity] = max(self._seen.terms[entity], _LONG_TERM)

    def remembered(self, now: float, target: int) -> Array:
        """Lets memories fade, and gives the objects that are left."""
        terms, last_seen = self._seen.terms, self._seen.last_seen
        terms[(terms < _PERMANENT) & (now - last_seen > self._fade) & (np.arange(len(terms)) != target)] = _FORGOTTEN
        stored = np.flatnonzero((terms == _SHORT_TERM) & (now - last_seen > 1.5 * _GLANCE))
        terms[stored[np.argsort(-last_seen[stored], kind="stable")[self.capacity :]]] = _FORGOTTEN
        return np.flatnonzero(terms)

    def discover(self, router: Router, angles: Array, in_view: int) -> tuple[Array, Array]:
        """How much each heading would discover, and its x, z end. The first `in_view` follow the real ground."""
        values, ends = np.empty(len(angles)), np.empty((len(angles), 2))
        _trace_headings(router, self._tiles, angles, in_view, values, ends)
        return values, ends

    def stops_toward(self, start: int, goal: int, places: Array) -> list[int]:
        """Nodes along the cheapest way over known tiles, where hazards cost more. Empty if it knows no way."""
        from scipy.sparse import coo_array
        from scipy.sparse.csgraph import dijkstra

        known = self._tiles.known.copy()
        ends = self._tile_of(self._setup.grid.surface.positions(np.array([start, goal]))[:, ::2])
        known[ends] = start, goal
        xs, zs = np.nonzero(known >= 0)
        numbers, costs = np.full(np.add(known.shape, 1), -1), np.ones(len(xs))
        numbers[xs, zs] = np.arange(len(xs))
        for x, z in zip(
            *self._tile_of(places[:-1][np.isin(self._kinds, HAZARDS) & (self._seen.terms > 0)]), strict=True
        ):
            costs += 10 * (np.hypot(xs - x, zs - z) <= 3)
        ways = np.array([(1, 0), (0, 1), (1, 1), (1, -1)])
        beside = numbers[xs[:, None] + ways[:, 0], zs[:, None] + ways[:, 1]]
        ones, way = np.nonzero(beside >= 0)
        lengths = np.hypot(*ways.T)[way] * (costs[ones] + costs[beside[ones, way]])
        graph = coo_array((lengths, (ones, beside[ones, way])), shape=(len(xs), len(xs)))
        first, last = numbers[ends]
        toward, path = dijkstra(graph, directed=False, indices=last, return_predecessors=True)[1], [first]
        while toward[path[-1]] >= 0:
            path.append(toward[path[-1]])
        return [int(known[xs[tile], zs[tile]]) for tile in path[_TILES_BETWEEN_STOPS:-2:_TILES_BETWEEN_STOPS]]


@hot_kernel
def _glance(index: ObjectIndex, occluders: Occluders, eyes: Array, view_length: float, seen: _Sightings) -> None:
    for row in eyes:
        eye, now = (row[0], row[1], row[2], row[3], row[4], view_length, math.cos(_HALF_VIEW)), row[5]
        for place in range(find_in_cone(index, eye, seen.found, seen.cosines)):
            thing = seen.found[place]
            box = index.boxes[thing]
            distance = math.hypot((box[0] + box[3]) / 2 - eye[0], (box[2] + box[5]) / 2 - eye[2])
            size = max(box[3] - box[0], box[4] - box[1], box[5] - box[2]) or view_length / 100  # A marker has none.
            if size >= _LEAST_WIDTH * distance and is_seen(index, occluders, eye, thing):
                seen.counts[thing] += now - seen.last_seen[thing] > 1.5 * _GLANCE
                seen.seconds[thing] += _GLANCE
                seen.last_seen[thing], seen.first_seen[thing] = now, min(seen.first_seen[thing], now)
                term = _LONG_TERM if seen.seconds[thing] >= 5 or seen.counts[thing] >= 4 else _SHORT_TERM
                term = _PERMANENT if seen.counts[thing] >= 8 or seen.unforgettable[thing] else term
                seen.terms[thing] = max(seen.terms[thing], term)


@hot_kernel
def _trace_headings(router: Router, tiles: _Tiles, angles: Array, in_view: int, values: Array, ends: Array) -> None:
    route, known, reach = router.route, tiles.known, _TILES_TRACED * tiles.side
    x, z = route[0, X], route[0, Z]
    for heading in range(len(angles)):
        way_x, way_z = math.sin(angles[heading]), -math.cos(angles[heading])
        length, count, clear, unknown = reach, 1, True, 0
        if heading < in_view:
            count, clear = walk_straight(router, whole(1), x + reach * way_x, z + reach * way_z, truth(False))
            length = math.hypot(route[count - 1, X] - x, route[count - 1, Z] - z)
        for step in range(1, _TILES_TRACED + 1):
            at_x, at_z = (x - tiles.x) / tiles.side + step * way_x, (z - tiles.z) / tiles.side + step * way_z
            is_inside = 0 <= at_x < known.shape[0] and 0 <= at_z < known.shape[1]
            tile = int(at_x), int(at_z)
            if step * tiles.side > length + 1e-6 or not is_inside or (heading >= in_view and known[tile] == _OBSTACLE):
                if is_inside and not clear and known[tile] == _UNKNOWN:
                    known[tile] = _OBSTACLE
                length = min(length, (step - 0.5) * tiles.side)
                break
            unknown += known[tile] == _UNKNOWN
        values[heading] = unknown / _TILES_FOR_FULL_VALUE * length / reach
        ends[heading, 0], ends[heading, 1] = x + length * way_x, z + length * way_z
        for point in range(1, count):
            tile = int((route[point, X] - tiles.x) / tiles.side), int((route[point, Z] - tiles.z) / tiles.side)
            known[min(tile[0], known.shape[0] - 1), min(tile[1], known.shape[1] - 1)] = route[point, NODE]
