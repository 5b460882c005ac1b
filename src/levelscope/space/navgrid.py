"""The navigation grid: every place in a level where a body can stand, and the moves between those places."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from levelscope.model.body import Body
from levelscope.model.chunks import CHUNK
from levelscope.model.level import Level
from levelscope.model.mesh import Part
from levelscope.model.objects import Link
from levelscope.runtime.arrays import Array
from levelscope.runtime.caching import cached_property
from levelscope.runtime.compiling.kernels import hot_kernel
from levelscope.runtime.errors import InputError
from levelscope.runtime.progress import task
from levelscope.runtime.wording import readable
from levelscope.space import jumps as movement
from levelscope.space.columns import (
    AT_WALL,
    BACK,
    CATCH,
    CAVE,
    HARM,
    HOLD,
    RIDE,
    SWIM,
    Columns,
    block_columns,
    joined,
    mesh_columns,
)
from levelscope.space.fittings import Fittings, fit, rides_on, solid_spans
from levelscope.space.framing import open_ground_areas, sight_frame, walk_cell_of, walk_frame
from levelscope.space.graph import terms_of
from levelscope.space.jumps import Jumps, Moves
from levelscope.space.launches import with_launches
from levelscope.space.leaps import arcs_of, expect_leaps, find_falls, find_leaps
from levelscope.space.marks import with_set
from levelscope.space.raster import Frame
from levelscope.space.routes import LENGTH, Router, X, Z, centre, new_router, route_between
from levelscope.space.sight import Occluders, can_see, is_solid_at, occluders_of
from levelscope.space.surface import NOWHERE, Surface, find_surface
from levelscope.space.triggers import (
    moves_touching,
    nodes_under,
    nodes_within,
    uses_of,
    with_teleports,
    without_barred_moves,
)
from levelscope.space.voxels import play_bounds

_STRIP = 32
_ON_TOP = 1e-3
# The longest jump that a link may be, in body heights, unless the body is known to jump farther.
_LINK_HEIGHT, _LINK_DISTANCE = 1.5, 4


class Walk(NamedTuple):
    points: Array  # [n, 3] along the ground
    length: float


@dataclass(frozen=True, eq=False)
class NavGrid:
    level: Level
    body: Body
    strips: list[tuple[Columns, Columns]]  # The solid and opaque spans of each few rows, kept so that edits are cheap.
    # For a box both are the solid spans, grown by its radius.
    surface: Surface
    falls: Array  # The rows that `find_surface` gives.
    fittings: Fittings
    notes: tuple[str, ...] = ()

    @property
    def frame(self) -> Frame:
        return self.surface.frame

    @cached_property
    def _sight_frame(self) -> Frame:
        return sight_frame(self.level, self.frame)

    @property
    def is_open_ground(self) -> bool:
        """Whether it is walked in wide columns, since little stands on it."""
        return self._sight_frame != self.frame

    @cached_property
    def occluders(self) -> Occluders:
        """What hides things. Its frame may be finer than the grid's."""
        if (mesh := self.level.mesh) and self.is_open_ground:
            frame = self._sight_frame
            stands_up = mesh.part_bounds[1, :, 1] > self.surface.y.min() + _ON_TOP  # Flat ground hides nothing.
            parts = stands_up & [part.opaque for part in mesh.parts]
            return occluders_of(mesh_columns(mesh, parts, frame, self.body), frame)
        if not self.body.is_box and all(solid is opaque for solid, opaque in self.strips):
            return self.walls
        return self._occluders(1, lambda part: part.opaque)

    @cached_property
    def walls(self) -> Occluders:
        """What a hand cannot pass."""
        return self._occluders(0, lambda part: part.solid and not part.is_clip)

    def _occluders(self, layer: int, blocks: Callable[[Part], bool]) -> Occluders:
        if not (self.level.mesh and self.body.is_box):
            return occluders_of(joined([strip[layer] for strip in self.strips]), self.frame)
        parts = np.array(list(map(blocks, self.level.mesh.parts)))
        strips = [mesh_columns(self.level.mesh, parts, rows, self.body) for rows in _rows_of(self.frame)]
        return occluders_of(joined(strips), self.frame)

    @cached_property
    def moves(self) -> Moves:
        """Every jump, as if all doors were open and each lift at all its stops."""
        return self.moves_within(min(self.body.drop, self.body.physics.deadly_fall))

    @cached_property
    def jumps(self) -> Jumps:
        return movement.jumps_of(self.surface, self.moves, self.body.height)

    @cached_property
    def uses(self) -> Moves:
        if all(trigger.aims is None and trigger.carried_by is None for trigger in self.level.workings.triggers):
            return movement.moves_of(self.surface, self.falls[:0], movement.USE)
        return uses_of(self.level, self.surface, self.walls, self.fittings.marks.sets)

    @cached_property
    def stays(self) -> Moves:
        """A move on the spot for each patch in a zone, which goes on setting that off."""
        nodes = np.flatnonzero((self.surface.marks != 0) & (self.surface.patch != NOWHERE))
        nodes = nodes[np.unique(self.surface.patch[nodes], return_index=True)[1]]
        return movement.moves_of(
            self.surface, np.stack([nodes, nodes, self.surface.marks[nodes]], axis=1), movement.STEP
        )

    def _without_sinking(self, moves: Moves) -> Moves:
        """A rider does not get under a lift by waiting for it to rise through them."""
        surface, movers, sets = self.surface, self.level.workings.movers, self.fittings.marks.sets
        is_riding = surface.flags & RIDE != 0
        off = np.flatnonzero(is_riding[moves.sources] & ~is_riding[moves.targets] & (moves.marks != 0))
        pairs, pair_of = np.unique(
            surface.marks[moves.sources[off]].astype(np.int64) << 32 | moves.marks[off], return_inverse=True
        )
        standing = np.full(2 * len(pairs), movement.STEP)
        terms, numbers = terms_of(sets, movers, np.append(pairs >> 32, pairs % 2**32), standing, standing)
        is_upright = [
            len({stop[::2] for stop in mover.stops if stop}) == 1 and None not in mover.stops for mover in movers
        ]
        is_through = [
            any(
                is_upright[mover] and not bits & dict(terms[there].stops).get(mover, bits)
                for mover, bits in terms[here].stops
            )
            for here, there in numbers.reshape(2, -1).T
        ]
        is_kept = np.ones(len(moves.sources), np.bool_)
        is_kept[off[np.array(is_through, np.bool_)[pair_of]]] = False
        return moves.only(is_kept)

    def moves_within(self, drop: float, leaps: Moves | None = None) -> Moves:
        """The moves of a body that falls no farther than `drop`, and that has these `leaps` in place of its own."""
        surface, side = self.surface, 2 * self.body.height
        ground = movement.ground_moves(surface, self.falls, self.body)
        leaps = movement.thinned(
            surface, movement.survived(surface, self._leaps if leaps is None else leaps, drop), side
        )
        some = [movement.survived(surface, ground, drop), leaps, self._links, *self._bounces]
        if self.fittings.tops:
            some = [self._without_sinking(one) for one in some]
            rows, movers = rides_on(self.level, surface, self.solid(), self.fittings.tops)
            some.append(movement.thinned(surface, movement.moves_of(surface, rows, movement.CARRY, movers), side))
        moves, marks = (
            movement.without_holds_in_the_air(surface, movement.all_moves(some), self.body),
            self.fittings.marks,
        )
        moves = without_barred_moves(self.level, surface, marks.sets, moves)
        if any(trigger.launch for trigger in self.level.workings.triggers):
            moves = with_launches(self.level, surface, self.solid(), marks, moves)
        return with_teleports(self.level, surface, marks.sets, moves)

    def solid(self) -> Columns:
        """The fixed solids, as the body's middle meets them."""
        return joined([solid for solid, _ in self.strips])

    @cached_property
    def _leaps(self) -> Moves:
        body = self.body
        return self.leaps_of(body.changed(jump_height=body.step, step=0) if body.physics.steps_by_jumping else body)

    def leaps_of(self, body: Body, sources: Array | None = None, *, is_bold: bool = False) -> Moves:
        """The leaps of a body that differs from the level's only in how it jumps. Bold ones may be beyond it."""
        if not (body.jumps or self.body.is_box):
            return movement.moves_of(self.surface, self.falls[:0], movement.LEAP)
        columns, marks = self.fittings.applied(self.solid()), self.fittings.marks
        surface, rows = self.surface, []
        if body.wall_jump:
            sources = np.flatnonzero(surface.patch != NOWHERE) if sources is None else sources
            is_at_wall = surface.flags[sources] & AT_WALL == AT_WALL
            rows.append(find_leaps(surface, columns, marks, body.with_one_jump(body.wall_jump), sources[is_at_wall]))
            is_under = np.isin(surface.cells[sources, 0], surface.cells[sources[is_at_wall], 0]) & ~is_at_wall
            rows.append(find_leaps(_as_ledges(surface), columns, marks, body, sources[is_under]))
            sources = sources[~is_at_wall & ~is_under]
        rows.append(find_leaps(surface, columns, marks, body, sources))
        leaps = movement.moves_of(surface, np.concatenate(rows), movement.LEAP)
        arrivals = leaps.only(movement.is_in_mid_air(surface, leaps.targets))
        return movement.all_moves([leaps, *self._through_mid_air(arrivals, columns, body, is_bold=is_bold)])

    def _through_mid_air(self, arrivals: Moves, columns: Columns, body: Body, *, is_bold: bool) -> Iterator[Moves]:
        """More leaps that take something in mid-air, given those that end there.

        Some take off early, and so pass lower. Others steer on or back from there, which is sure while the body rises.
        """
        marks, triggers, rows = self.fittings.marks, self.level.workings.triggers, []
        pickups = [number for number, trigger in enumerate(triggers) if trigger.action == "take"]
        at_targets = arrivals._replace(marks=self.surface.marks[arrivals.targets])
        if not (
            takings := [moves for moves, _ in moves_touching(marks.sets, at_targets, pickups).values() if len(moves)]
        ):
            return
        surface = _as_ledges(self.surface)
        places = [surface.positions(arrivals.targets[moves]).mean(axis=0) for moves in takings]
        arrivals = movement.thinned(surface, arrivals.only(np.unique(np.concatenate(takings))), 8 * body.height)
        rising, ends = max(arc.rising for arc in arcs_of(body, self.frame.cell)), surface.positions(arrivals.targets)
        reach = np.array([2 * rising, body.highest_jump, 2 * rising])
        near = np.unique(np.concatenate([nodes_within(surface, place - reach, place + reach) for place in places]))
        spacing = math.ceil(body.radius / self.frame.cell * (0.5 if self.level.axes.is_side else 2))
        near = near[(surface.cells[near] % spacing == 0).all(axis=1) & self.is_floor[near]]
        yield movement.moves_of(surface, find_leaps(surface, columns, marks, body, near), movement.LEAP)
        across, rise, deep = (ends - surface.positions(arrivals.sources)).T
        arrivals = arrivals if is_bold else arrivals.only((np.hypot(across, deep) <= rising) & (rise >= 0))
        for node in np.unique(arrivals.targets).tolist():
            falls = find_falls(surface, columns, marks, body, np.array([node]))
            here = arrivals.only(arrivals.targets == node)
            rows += [
                (source, target, with_set(marks.sets, before, after))
                for source, before in zip(here.sources.tolist(), here.marks.tolist(), strict=True)
                for _, target, after in falls[~movement.is_in_mid_air(surface, falls[:, 1])].tolist()
            ]
        yield movement.moves_of(surface, np.reshape(rows, (-1, 3)), movement.LEAP)

    @cached_property
    def _bounces(self) -> list[Moves]:
        """The leaps from each spring. They begin anywhere on it, and not only at a ledge."""
        springs = {number: one for number, one in enumerate(self.level.workings.triggers) if one.bounce}
        if not springs:
            return []
        surface, columns, marks, found = self.surface, self.fittings.applied(self.solid()), self.fittings.marks, []
        for number, (_, sets) in moves_touching(marks.sets, self.stays, list(springs)).items():
            nodes = np.flatnonzero(np.isin(surface.marks, sets) & (surface.patch != NOWHERE))
            rows = find_leaps(
                _as_ledges(surface), columns, marks, self.body.with_one_jump(springs[number].bounce), nodes
            )
            found.append(
                movement.thinned(
                    surface, movement.moves_of(surface, rows, movement.LAUNCH, number), 2 * self.body.height
                )
            )
        return found

    @cached_property
    def _links(self) -> Moves:
        rows, numbers, efforts = [], [], []
        for number, link in enumerate(self.level.links):
            ends = [self._link_end(link, end) for end in (link.start, link.end)]
            effort = math.dist(link.start, link.end) if link.seconds is None else link.seconds * self.body.speed
            if self.is_beyond_the_body(link):
                continue
            for source, target in [ends, ends[::-1]] if link.both_ways else [ends]:
                rows.append((source, target, self.surface.marks[target]))
                numbers.append(number)
                efforts.append(max(effort, 0.01 * self.body.speed))
        return movement.moves_of(self.surface, np.reshape(rows, (-1, 3)), movement.LINK, numbers, efforts)

    def is_beyond_the_body(self, link: Link) -> bool:
        """Whether a link is a jump that no body of this size would make."""
        body, across, rise = self.body, math.dist(link.start[::2], link.end[::2]), link.end[1] - link.start[1]
        rise = abs(rise) if link.both_ways else rise
        is_too_far = across > max(body.jump_distance + 2 * body.height, _LINK_DISTANCE * body.height) - min(rise, 0)
        return link.kind == "jump" and (is_too_far or rise > max(body.jump_height, _LINK_HEIGHT * body.height))

    def _link_end(self, link: Link, end: Sequence[float]) -> int:
        node = self.nearest(end)
        if (gap := math.dist(end, self.surface.positions(node))) > 2 * self.body.height:
            raise InputError(
                f"the {link.kind} at {self.level.axes.place(end)} is {readable(gap)} from the nearest place to stand"
            )
        return node

    @cached_property
    def areas(self) -> Array:
        """Each patch's area, seen from above."""
        counts = np.bincount(self.surface.patch + 1, minlength=1)
        if self.fittings.thin:  # Depths of water, rungs and the stops of a lift all lie over the same ground.
            counts -= np.bincount(
                self.surface.patch[self.surface.flags & (HOLD | RIDE) != 0] + 1, minlength=len(counts)
            )
        if self.level.mesh and self.is_open_ground:
            nodes = np.empty(len(counts), np.int64)
            nodes[self.surface.patch + 1] = np.arange(len(self.surface.y))
            return open_ground_areas(self.level.mesh, self.body, self.surface.positions(nodes[1:]), counts[1:])
        return counts[1:] * self.node_area

    @cached_property
    def harmful_areas(self) -> Array:
        is_harmful = (self.surface.flags & (HARM | HOLD | RIDE) == HARM) & (self.surface.patch != NOWHERE)
        return np.bincount(self.surface.patch[is_harmful], minlength=len(self.areas)) * self.node_area

    @cached_property
    def is_by_death(self) -> Array:
        """A mask of the patches from which a body can walk into something deadly."""
        surface, body, volumes = self.surface, self.body, self.level.workings.volumes
        solids = {number: one.triangles for number, one in enumerate(volumes) if one.kind == "deadly"}
        reach, is_near = body.radius + 2 * self.frame.cell, np.zeros(len(self.areas) + 1, np.bool_)
        spans = solid_spans(solids, self.level, self.frame, (reach, reach))
        firsts, lasts = surface.first[spans.column], surface.first[spans.column + 1]
        for nth in range((lasts - firsts).max(initial=0)):
            nodes = np.minimum(firsts + nth, len(surface.y) - 1)
            is_beside = (nodes < lasts) & (surface.y[nodes] > spans.low - body.height) & (surface.y[nodes] < spans.high)
            is_near[surface.patch[nodes[is_beside]]] = True
        return is_near[:-1]

    @cached_property
    def has_air(self) -> Array:
        """A mask of the patches on which a body can breathe."""
        surface, has_air = self.surface, np.ones(len(self.surface.y), np.bool_)
        if self.fittings.thin:
            water, nodes = dict(self.fittings.flagged)[SWIM], np.flatnonzero(surface.flags & SWIM)
            surfaces = np.full(self.frame.width * self.frame.depth, -np.inf, np.float32)
            np.maximum.at(surfaces, water.column, water.high)
            columns = surface.cells[nodes].astype(np.int64) @ (self.frame.depth, 1)
            has_air[nodes] = surface.y[nodes] + self.body.height / 2 >= surfaces[columns]
        return np.asarray(np.bincount(surface.patch[has_air] + 1, minlength=len(self.areas) + 1)[1:] > 0)

    @property
    def node_area(self) -> float:
        """Seen from the side, ground counts as if it were as deep as the body is high."""
        return self.frame.cell * (self.body.height if self.level.axes.is_side else self.frame.cell)

    @cached_property
    def is_floor(self) -> Array:
        """Which nodes are ground that is meant for walking, and not water, a ladder, a cave or the back of a face."""
        return np.asarray(
            (self.surface.flags & (BACK | CAVE | HOLD | SWIM | RIDE) == 0) & (self.surface.patch != NOWHERE)
        )

    @cached_property
    def floor_areas(self) -> Array:
        if self.is_open_ground:
            return self.areas
        return np.bincount(self.surface.patch[self.is_floor], minlength=len(self.areas)) * self.node_area

    @property
    def inset(self) -> float:
        """How far the outermost nodes lie from a wall or an edge."""
        return max(self.body.radius - self.frame.cell / 2, self.frame.cell / 2)

    def bounds_of(self, patches: Array) -> Array:
        """[low or high, xyz] of the ground that a mask of patches covers."""
        bounds = np.array([[np.inf] * 3, [-np.inf] * 3])
        _widen_to(self.surface, patches, bounds)
        return np.asarray(bounds + np.outer((-1, 1), (self.inset, 0, self.inset)))

    def nearest(self, position: ArrayLike, patches: Array | None = None) -> int:
        """The nearest node, among all patches or those of a mask."""
        x, y, z = self.level.axes.centred(np.asarray(position, float))
        return _nearest(self.surface, np.ones(len(self.areas), np.bool_) if patches is None else patches, x, y, z)

    def settle(self, position: ArrayLike) -> int:
        """The node that a body comes to rest on, if it is put at a point."""
        if self.fittings.thin and (landing := self._landing(position)) is not None:
            return landing
        node, (x, y, z) = self.nearest(position), np.asarray(position, float)
        is_near = math.dist(self.surface.positions(node), (x, y, z)) <= self.body.radius + 1.5 * self.frame.cell
        highs = self.solid_spans(x, z)[1]
        below = highs[highs <= y + _ON_TOP]
        return node if is_near or self._is_in_a_solid(x, y, z) or not len(below) else self.nearest((x, below.max(), z))

    def _is_in_a_solid(self, x: float, y: float, z: float) -> bool:
        lows, highs = self.solid_spans(x, z)
        return bool(((lows < y) & (y < highs - _ON_TOP)).any())

    def node_beside(self, at: Array) -> int | None:
        """The nearest node within the body's height of a point, with no wall between. A point may be in a solid."""
        reach, surface = self.body.height + self.frame.cell / 2, self.surface
        nodes = nodes_within(surface, at - reach, at + reach)
        distances = np.linalg.norm(surface.positions(nodes) - at, axis=1)
        nodes = nodes[np.argsort(distances, kind="stable")][: np.count_nonzero(distances <= reach)]
        if len(nodes) and distances.min() <= self.frame.cell:
            return int(nodes[0])
        knee, is_buried = (
            np.array([0, self.body.height / 4, 0]),
            is_solid_at(self.walls, at + np.array([0, _ON_TOP, 0])),
        )
        for node in nodes.tolist():
            feet = surface.positions(node)
            lines = ((feet + knee, at + knee), (feet + 3 * knee, at + knee / 10))
            if is_buried or any(can_see(self.walls, *line) for line in lines):
                return int(node)
        return None

    def _landing(self, position: ArrayLike) -> int | None:
        """Where a body comes down as the level begins, which may be on a lift or in water."""
        movers, nodes = self.level.workings.movers, nodes_under(self.surface, position, self.frame.cell, self.body.step)
        standing = np.full(len(nodes), movement.STEP)
        terms, numbers = terms_of(self.fittings.marks.sets, movers, self.surface.marks[nodes], standing, standing)
        for node, number in zip(nodes, numbers.tolist(), strict=True):
            if self.surface.flags[node] & CATCH == CATCH:
                continue
            is_there = all(bits >> movers[mover].rest & 1 for mover, bits in terms[number].stops)
            if is_there and self.is_open_up_to(node, np.asarray(position)[1]):
                return node
        return None

    def solid_spans(self, x: float, z: float) -> tuple[Array, Array]:
        """The bottoms and the tops of what is solid in the column at x, z."""
        row, place = (
            math.floor((at - least) / self.frame.cell) for at, least in ((x, self.frame.x), (z, self.frame.z))
        )
        if not (0 <= row < self.frame.width and 0 <= place < self.frame.depth):
            return np.empty(0), np.empty(0)
        solid, column = self.strips[row // _STRIP][0], row % _STRIP * self.frame.depth + place
        spans = slice(solid.first[column], solid.first[column + 1])
        return solid.low[spans], solid.high[spans]

    def is_open_up_to(self, node: int, y: float) -> bool:
        """Whether nothing solid lies between a node and a height over it."""
        x, floor, z = self.surface.positions(node)
        lows, highs = self.solid_spans(x, z)
        is_solid = (highs > lows) | (self.level.mesh is not None)  # Among blocks, a span with no height is a rung.
        return not ((lows > floor + _ON_TOP) & (lows <= y) & is_solid).any()

    def headroom(self, nodes: Array) -> Array:
        """The height of the ceiling over each node, which is infinite in the open. A prop in the sky is no ceiling."""
        first, low, _, _ = self.walls.columns
        (x, z), y = self.surface.cells[nodes].T, self.surface.y[nodes]
        columns = x * self.frame.depth + z
        headroom = np.full(len(nodes), np.inf)
        for layer in range(1, int((first[columns + 1] - first[columns]).max())):
            above = low[np.minimum(first[columns] + layer, first[columns + 1] - 1)] - y
            headroom = np.where(np.isinf(headroom) & (above > 0.9 * self.body.height), above, headroom)
        return np.where(y + headroom <= self._top_of_play, headroom, np.inf)

    @cached_property
    def _top_of_play(self) -> float:
        return float(play_bounds(self.level)[1, 1]) + self.body.height if self.level.mesh else math.inf

    def is_buried(self, nodes: Array) -> bool:
        """Whether a patch's nodes are a plane that runs on under a hill. Its ceiling then comes down at its rim."""
        headroom = self.headroom(nodes)
        if self.level.is_blocks or np.isinf(headroom).mean() > 0.02:
            return False
        rim = np.median(headroom[(self.surface.moves[nodes] == NOWHERE).any(axis=1)])
        return bool(rim < 1.5 * self.body.height and rim < 0.6 * np.median(headroom))

    def reached_from(self, node: int) -> Array:
        """A mask of patches, as if all doors were open."""
        return movement.patches_from(self.jumps.onward, self.surface.patch[node])

    def leading_to(self, node: int, jumps: Jumps | None = None) -> Array:
        jumps = jumps or self.jumps
        return movement.patches_from(
            movement.crossings(self.surface, jumps.targets, jumps.sources), self.surface.patch[node]
        )

    def nodes_in(self, patches: Array) -> Array:
        """A mask of nodes from a mask of patches."""
        return np.asarray(np.append(patches, False)[self.surface.patch])

    def router(self) -> Router:
        """Each thread needs its own."""
        return new_router(self.surface, self.jumps, max(0.45 * self.body.height, 0.9 * self.frame.cell))

    def path(self, start: ArrayLike, end: ArrayLike) -> Walk | None:
        """A smoothed path between the places to stand nearest these two, or None."""
        one, other = self.nearest(start), self.nearest(end)
        allowed = self.reached_from(one)
        route = route_between(self.router(), allowed, one, other) if allowed[self.surface.patch[other]] else None
        return None if route is None else Walk(route[:, X : Z + 1], float(route[:, LENGTH].sum()))


@hot_kernel
def _nearest(surface: Surface, patches: Array, x: float, y: float, z: float) -> int:
    best, least = NOWHERE, math.inf
    for node in range(len(surface.y)):
        at_x, at_z = centre(surface, node)
        squared = (at_x - x) ** 2 + (surface.y[node] - y) ** 2 + (at_z - z) ** 2
        if squared < least and surface.patch[node] != NOWHERE and patches[surface.patch[node]]:
            best, least = node, squared
    return best


@hot_kernel
def _widen_to(surface: Surface, patches: Array, bounds: Array) -> None:
    for node in range(len(surface.y)):
        if surface.patch[node] != NOWHERE and patches[surface.patch[node]]:
            x, z = centre(surface, node)
            for axis, value in enumerate((x, np.float64(surface.y[node]), z)):
                bounds[0, axis], bounds[1, axis] = min(bounds[0, axis], value), max(bounds[1, axis], value)


def _as_ledges(surface: Surface) -> Surface:
    """With no way to walk on from any node, so that leaps are tried from each in every direction."""
    return surface._replace(moves=np.full_like(surface.moves, NOWHERE))


def build_navgrid(level: Level, *, like: NavGrid | None = None) -> NavGrid:
    """Find where the level's body can walk. With `like`, a level that it was edited from, only the changes are cut."""
    if like and like.is_open_ground and walk_cell_of(level) < like.frame.cell:
        like = None  # The edit has brought finer detail to open ground.
    if like:
        frame, notes = like.frame, like.notes
    else:
        frame, notes = walk_frame(level)
    if level.body.jumps or level.body.is_box:
        expect_leaps()
    rows = _rows_of(frame)
    stale = _changed(level, like.level, rows) if like else [True] * len(rows)
    strips = list(like.strips) if like else []
    if like and not any(stale) and level.workings is like.level.workings:
        return replace(like, level=level)
    masks = [np.array([getattr(part, use) for part in level.mesh.parts]) for use in ("solid", "opaque") if level.mesh]
    with task("Finding the ground", len(rows)) as advance:
        for number, row in enumerate(rows):
            if stale[number]:
                strips[number : number + 1] = [_strip(level, row, masks)]
            advance(1)
    columns = joined([solid for solid, _ in strips])
    fittings = fit(level, frame, columns)
    columns = fittings.applied(columns)
    surface, falls = find_surface(columns, frame, level.body, fittings.marks)
    return NavGrid(level, level.body, strips, surface, falls, fittings, notes)


def _rows_of(frame: Frame) -> list[Frame]:
    return [frame.rows(start, start + _STRIP) for start in range(0, frame.width, _STRIP)]


def _strip(level: Level, frame: Frame, masks: list[Array]) -> tuple[Columns, Columns]:
    if level.mesh is None:
        return block_columns(level, frame)
    solid = mesh_columns(level.mesh, masks[0], frame, level.body, level.body.overhang)
    is_same = level.body.is_box or (masks[0] == masks[1]).all()
    return solid, solid if is_same else mesh_columns(level.mesh, masks[1], frame, level.body)


def _changed(level: Level, old: Level, rows: list[Frame]) -> list[bool]:
    if level.body != old.body:
        return [True] * len(rows)
    if level.mesh and old.mesh:
        spans = [part.triangles[..., 0] for part in set(level.mesh.parts) ^ set(old.mesh.parts)]
    else:
        keys = () if level.chunks is old.chunks else {*level.chunks.keys(), *old.chunks.keys()}
        edited = [key for key in keys if level.chunks.get(key) is not old.chunks.get(key)]
        spans = [x * CHUNK + np.arange(CHUNK) for x, _ in edited]
    return [any(x.max() >= row.x and x.min() <= row.corners[2] for x in spans) for row in rows]
