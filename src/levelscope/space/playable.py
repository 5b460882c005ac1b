"""The playable space: a level, its start and its end, and all that a player can get to. Every lens works from it."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from levelscope.model.body import Body
from levelscope.model.level import Level
from levelscope.model.mesh import within_margin
from levelscope.model.objects import Point, point
from levelscope.model.props import MAX_COORDINATE
from levelscope.runtime.arrays import Array
from levelscope.runtime.caching import cached_property
from levelscope.runtime.errors import InputError, naming
from levelscope.runtime.wording import listed, place, readable
from levelscope.space.builds import with_builds
from levelscope.space.diagnosis import check_ground
from levelscope.space.framing import with_walk_cell
from levelscope.space.graph import HOPEFUL
from levelscope.space.jumps import Jumps, jumps_of
from levelscope.space.navgrid import NavGrid, build_navgrid
from levelscope.space.plays import MAX_STATES, Plays
from levelscope.space.routes import route_between
from levelscope.space.sight import can_see
from levelscope.space.surface import NOWHERE
from levelscope.space.voxels import play_bounds

VIEW_LENGTH = 230  # How far a player makes out an object, in the level's `unit`s. It is the exploring paper's.

_CANDIDATES, _OBJECTS_SAMPLED = 20_000, 200
_FAR = 0.96
_PATCHES_TRIED, _LOOKOUTS = 12, 24


class Gap(NamedTuple):
    """Where the reachable ground comes nearest to the ground that leads to the end, in the editor's axes."""

    near_side: Point
    far_side: Point
    across: float
    rise: float
    obstacle: str | None  # What is between the two sides, if that is not thin air or a plain step.

    def __str__(self) -> str:
        facts = [f"{readable(self.across)} across"] if self.across else []
        if self.rise:
            facts.append(f"a {'rise' if self.rise > 0 else 'drop'} of {readable(abs(self.rise))}")
        if self.obstacle:
            facts.append(self.obstacle)
        return f"The gap is narrowest between {place(self.near_side)} and {place(self.far_side)}: {', '.join(facts)}."

    def to_json(self) -> dict[str, Any]:
        return self._asdict()


class Stage(NamedTuple):
    goal: int  # a node
    jumps: Jumps  # Those that are open meanwhile.
    leads_on: Array  # A mask of the patches from which the goal can be reached.


@dataclass(frozen=True, eq=False)
class PlayableSpace:
    """Make one with `prepare_space`. The start and the end are nodes of the grid."""

    grid: NavGrid
    start: int
    end: int | None  # None where the level states no end.
    own_notes: tuple[str, ...] = ()
    shared_side: float | None = None  # Levels that are compared measure their distances by one side.
    walk_toward: Point | None = None  # Where there is no end, the place that another version's walks end at.

    @property
    def level(self) -> Level:
        return self.grid.level

    @property
    def body(self) -> Body:
        return self.grid.body

    def position(self, node: int) -> Point:
        return point(self.grid.surface.positions(node))

    @cached_property
    def plays(self) -> Plays:
        return Plays(self.grid, self.start, None if self.level.workings.has_exits else self.end)

    @cached_property
    def reached(self) -> Array:
        """A mask of the patches that a player can get to."""
        if self.level.workings.has_logic:
            return self.plays.reached
        return self.grid.reached_from(self.start)

    @cached_property
    def is_finished(self) -> bool:
        """Whether a play to the end was found."""
        if self.level.workings.has_logic and self.end is not None:
            return self.plays.outcome.last is not None
        return self.end is not None and bool(self.reached[self.grid.surface.patch[self.end]])

    @property
    def end_is_reachable(self) -> bool | None:
        """None where the level has no end, or the answer is unknown."""
        return None if self.end is None or self.why_unknown else self.is_finished

    @cached_property
    def why_unknown(self) -> str:
        """Why there can be no verdict on the end, or nothing."""
        level = self.level
        if level.doubt or level.open_question or self.end is None or self.is_finished:
            return level.doubt or level.open_question
        if level.workings.has_logic and not self.plays.outcome.is_certain:
            return f"no way to the end was found among {MAX_STATES:,} states of its doors and keys, which is the limit"
        unknowns = list(level.workings.unknowns)
        if any(trigger.is_script for trigger in level.workings.triggers):
            hoped = self.plays.spread(self.plays.with_scripts(self.plays.first), HOPEFUL)
            if hoped.exit != NOWHERE:
                needed = (self.plays.triggers[one] for one in sorted(self.plays.helpful(self.plays.first, hoped)))
                unknowns += [f"{one.name} at {level.axes.place(one.at)}" for one in needed if one.is_script]
        return f"no way to the end was found, but it may hang on {listed(unknowns, 3)}" if unknowns else ""

    @cached_property
    def main_patch(self) -> int:
        """The largest floor that a player can get to."""
        return int(np.argmax(_floor_scores(self.grid) * self.reached))

    @cached_property
    def bounds(self) -> Array:
        """[low or high, xyz] of the ground that a player can get to."""
        return self.grid.bounds_of(self.reached)

    @property
    def side(self) -> float:
        """The length that the level's other distances are in proportion to."""
        return self.shared_side or float(np.ptp(self.bounds, axis=0).max())

    @cached_property
    def walk_end(self) -> int:
        """Where walks stop: the end, or the nearest place to it, or with no end a place far from the start."""
        if self.level.workings.has_exits and self.plays.legs:
            return self.plays.legs[-1].goal
        if self.end is not None:
            return self.end if self.is_finished else self.grid.nearest(self.position(self.end), self.reached)
        if self.walk_toward:
            return self.grid.nearest(self.walk_toward, self.reached)
        return _far_from(self.grid, self.main_patch, self.position(self.start))

    @cached_property
    def backdrop(self) -> Array:
        """A mask of the objects that lie far outside the level, or beyond sight of all that can be reached."""
        level = self.level
        boxes = np.reshape([(thing.low, thing.high) for thing in level.objects], (-1, 2, 3))
        gaps = np.maximum(boxes[:, 0] - self.bounds[1], self.bounds[0] - boxes[:, 1]).clip(0)
        is_far = np.linalg.norm(gaps, axis=1) > VIEW_LENGTH * level.unit
        if level.mesh:
            is_far |= ~within_margin(boxes, play_bounds(level), self.body.height)
        return np.asarray(is_far)

    @cached_property
    def gap(self) -> Gap | None:
        """What would part the start from the end even if every door were open."""
        if self.end is None or self.is_finished:
            return None
        ours = self.grid.reached_from(self.start)
        return None if ours[self.grid.surface.patch[self.end]] else _narrowest_gap(self.grid, ours, self.end)

    @cached_property
    def stages(self) -> list[Stage]:
        """The stretches of a walk to `walk_end`. Each but the last ends by taking a key or setting something off."""
        grid = self.grid
        if not self.level.workings.has_logic:
            return [Stage(self.walk_end, grid.jumps, grid.leading_to(self.walk_end))]
        plays = self.plays if self.is_finished else Plays(grid, self.start, self.walk_end)
        stages = []
        for goal, world in [(leg.goal, leg.world) for leg in plays.legs] or [(self.walk_end, self.plays.hoped.world)]:
            jumps = jumps_of(grid.surface, plays.moves.only(plays.open_moves(world)), self.body.height)
            stages.append(Stage(goal, jumps, grid.leading_to(goal, jumps)))
        return stages

    def walk_from(self, node: int) -> Iterator[Array]:
        """The rows of the shortest route through each stage in turn."""
        router = self.grid.router()
        for stage in self.stages:
            route = route_between(router._replace(jumps=stage.jumps), stage.leads_on, node, stage.goal)
            assert route is not None
            yield route
            node = stage.goal

    @property
    def notes(self) -> list[str]:
        notes = [*self.level.notes(), *self.grid.notes, *self.own_notes]
        if far := [self.level.objects[index].name for index in np.flatnonzero(self.backdrop)]:
            notes.append(f"These lie far from any play, and are taken as backdrop: {listed(far)}.")
        for link in filter(self.grid.is_beyond_the_body, self.level.links):
            across, rise = math.dist(link.start[::2], link.end[::2]), link.end[1] - link.start[1]
            size = f"{readable(across)} across and {readable(abs(rise))} {'up' if rise >= 0 else 'down'}"
            notes.append(
                f"The jump from {self.level.axes.place(link.start)} is {size}, which is beyond the body, so it is left"
                " out. Give the body that jump, or make the link a lift or a teleport."
            )
        return notes

    def edited(self, level: Level) -> "PlayableSpace":
        """The space of a level that was edited from this one, with the same cells, places and distances."""
        grid = build_navgrid(level, like=self.grid)
        start, end = (None if node is None else grid.nearest(self.position(node)) for node in (self.start, self.end))
        assert start is not None
        return PlayableSpace(grid, start, end, self.own_notes, self.side, self.position(self.walk_end))


def prepare_space(level: Level, like: PlayableSpace | None = None, cell: float = 0) -> PlayableSpace:
    """Raises an error that says why, if the level has no ground to speak of.

    Places that the level does not state are chosen. With `like`, another version of it, they are chosen as there.
    `cell` is the size of column that it shares with the levels that it is compared with.
    """
    notes: list[str] = []
    with naming(level.path or level.name):
        level = with_walk_cell(with_builds(level), cell)
        grid = check_ground(build_navgrid(level))
        start, end = _settled(grid, "start", level.start, notes), _settled(grid, "end", level.end, notes)
    if start is None:
        inside = _inside_patch(grid)
        if like:
            start = grid.nearest(like.position(like.start), np.arange(len(grid.areas)) == inside)
        else:
            start = _far_from(grid, inside, None if end is None else point(grid.surface.positions(end)))
        at = level.axes.place(grid.surface.positions(start))
        notes.append(f"The start had to be chosen, on the level's main floor: {at}. See --start.")
    return PlayableSpace(grid, start, end, tuple(notes), walk_toward=like.position(like.walk_end) if like else None)


def _settled(grid: NavGrid, which: str, given: Sequence[float] | None, notes: list[str]) -> int | None:
    if given is None:
        return None
    if np.shape(given) != (3,) or not (np.abs(given) < MAX_COORDINATE).all():
        raise InputError(f"the {which} must be three numbers, x, y, z")
    node = grid.settle(given, falls=which == "start")
    at = grid.surface.positions(node)
    is_engines = (
        grid.level.has_box_body and math.dist(at, given) <= grid.body.height
    )  # Its spawns hover, and its exits are walls.
    if math.dist(at, given) > grid.frame.cell and not is_engines:
        given_at, moved_to = map(grid.level.axes.place, (given, at))
        notes.append(f"The {which} {given_at} is not a place to stand, so it moved to {moved_to}.")
    return node


def _floor_scores(grid: NavGrid) -> Array:
    """By patch. A ground plane that faces down must still win over the tops of what stands on it."""
    return np.asarray(grid.floor_areas + grid.areas * (0.01 if grid.level.is_blocks else 0.2))


def _inside_patch(grid: NavGrid) -> int:
    """The largest floor, unless that is the top of the level: a bare, open surface over floors that have walls."""
    scores = _floor_scores(grid)
    largest, *others = np.argsort(-scores, kind="stable")[:_PATCHES_TRIED].tolist()
    if scores.sum() - scores[largest] < 0.1 * scores[largest]:
        return int(largest)
    top = np.flatnonzero(grid.surface.patch == largest)
    top_enclosure, rooms = _enclosure(grid, top), []
    for patch in others if top_enclosure < 0.35 else ():
        nodes = np.flatnonzero(grid.surface.patch == patch)
        is_lower = np.median(grid.surface.y[nodes]) < np.median(grid.surface.y[top]) - grid.body.height / 2
        is_floor = grid.floor_areas[patch] > 0
        if is_lower and is_floor and _enclosure(grid, nodes) > top_enclosure + 0.4 and not grid.is_buried(nodes):
            rooms.append((patch, _objects_on(grid, nodes)))
    is_large = sum(scores[patch] for patch, _ in rooms) >= 0.1 * scores[largest]
    is_furnished = sum(objects for _, objects in rooms) >= _objects_on(grid, top)
    return int(rooms[0][0] if is_large and is_furnished else largest)


def _enclosure(grid: NavGrid, nodes: Array) -> float:
    """The share of level lines of sight, from some of these nodes, that end on a wall."""
    lookouts = nodes[np.linspace(0, len(nodes) - 1, _LOOKOUTS).astype(int)]
    angles, reach = np.radians(np.arange(0, 360, 45) + 10), (grid.frame.width + grid.frame.depth) * grid.frame.cell
    ways = reach * np.stack([np.cos(angles), 0 * angles, np.sin(angles)], axis=1)
    eyes = grid.surface.positions(lookouts) + np.array([0, grid.body.eye, 0])
    return 1 - float(np.mean([can_see(grid.walls, eye, eye + way) for eye in eyes for way in ways]))


def _objects_on(grid: NavGrid, nodes: Array) -> int:
    """How many objects have their feet within the bounds of these nodes."""
    points, slack = grid.surface.positions(nodes), (grid.body.height, grid.body.step, grid.body.height)
    feet = np.reshape([thing.foot for thing in grid.level.objects], (-1, 3))
    return int(((feet >= points.min(axis=0) - slack) & (feet <= points.max(axis=0) + slack)).all(axis=1).sum())


def _far_from(grid: NavGrid, patch: int, other: Point | None) -> int:
    """A node far from a place, or from the patch's middle. The very farthest would be a corner or a ledge."""
    nodes = _candidates(grid, patch)
    points = grid.surface.positions(nodes)
    distances = np.linalg.norm(points - (other or points.mean(axis=0)), axis=1)
    return int(nodes[np.argsort(distances, kind="stable")[int(_FAR * len(nodes))]])


def _candidates(grid: NavGrid, patch: int) -> Array:
    """Some nodes of a patch: on open floor, and among the objects, as far as that leaves a choice."""
    surface = grid.surface
    nodes = np.flatnonzero(surface.patch == patch)
    nodes = nodes[np.linspace(0, len(nodes) - 1, min(len(nodes), _CANDIDATES)).astype(int)]
    points = surface.positions(nodes)[:, ::2]
    # Ground is roomy where a square of two body heights is well filled with it.
    squares = (points - points.min(axis=0)) // (2 * grid.body.height)
    _, square_of, counts = np.unique(squares @ (2**24, 1), return_inverse=True, return_counts=True)
    is_roomy = counts[square_of] >= 0.75 * np.percentile(counts[square_of], 75)
    wishes = [grid.is_floor[nodes], (surface.moves[nodes] != NOWHERE).all(axis=1), is_roomy]
    side = np.ptp(points, axis=0).max()
    bounds = grid.bounds_of(np.arange(len(grid.areas)) == patch)
    boxes = np.reshape([(thing.low, thing.high) for thing in grid.level.objects], (-1, 2, 3))
    near = compress(grid.level.objects, within_margin(boxes, bounds, grid.body.height))
    if compact := [thing for thing in near if max(thing.size[::2]) < side / 3]:
        sample = compact[:: len(compact) // _OBJECTS_SAMPLED + 1]
        low, high = np.array([(thing.low[::2], thing.high[::2]) for thing in sample]).swapaxes(0, 1)
        gaps = np.full(len(points), np.inf)
        for (x0, z0), (x1, z1) in zip(low, high, strict=True):
            x, z = points.T
            gaps = np.minimum(gaps, np.maximum(np.maximum(x0 - x, x - x1), np.maximum(z0 - z, z - z1)))
        wishes.append(gaps <= max(0.08 * (high.max(axis=0) - low.min(axis=0)).max(), 2 * grid.body.height))
    chosen = np.ones(len(nodes), np.bool_)
    for wish in wishes:
        if (chosen & wish).sum() > 1:
            chosen &= wish
    return np.asarray(nodes[chosen])


def _narrowest_gap(grid: NavGrid, reached: Array, end: int) -> Gap:
    from scipy.spatial import KDTree

    surface = grid.surface
    on_edge = (surface.moves == NOWHERE).any(axis=1)
    ours = surface.positions(np.flatnonzero(grid.nodes_in(reached) & on_edge))
    theirs = surface.positions(np.flatnonzero(grid.nodes_in(grid.leading_to(end)) & on_edge))
    gaps, partners = KDTree(ours).query(theirs)
    to_the_end = np.linalg.norm(theirs - surface.positions(end), axis=1)
    narrowest = np.lexsort((to_the_end, np.round(gaps, 6)))[0]
    near, far = ours[np.asarray(partners)[narrowest]], theirs[narrowest]
    apart, obstacle = math.dist(near[::2], far[::2]), _obstacle_between(grid, near, far)
    across = max(apart - 2 * grid.inset, 0.0)
    if grid.level.has_box_body and not obstacle and apart > 1.5 * grid.frame.cell:  # A box stands out over each edge.
        across = apart + 2 * grid.body.radius - grid.frame.cell
    rise, axes = round(float(far[1] - near[1]), 4), grid.level.axes
    return Gap(axes.shown(near), axes.shown(far), round(across, 6), rise, obstacle)


def _obstacle_between(grid: NavGrid, near: Array, far: Array) -> str | None:
    eye, (x, y, z) = max(near[1], far[1]) + grid.body.eye, (near + far) / 2
    lows, tops = grid.solid_spans(x, z)
    is_low = (abs(tops[:-1] - y) <= grid.body.step) & (lows[1:] - tops[:-1] < grid.body.height - 1e-3)
    if is_low.any():
        return f"a ceiling only {readable(float((lows[1:] - tops[:-1])[is_low][0]))} high"
    if not can_see(grid.walls, (near[0], eye, near[2]), (far[0], eye, far[2])):
        return "something solid in the way"
    if abs(far[1] - near[1]) <= grid.body.step and len(tops := tops[(tops >= y - grid.body.step) & (tops < eye)]):
        return "an opening too tight for the body" if tops.max() <= y + grid.body.step else "something solid in the way"
    return None
