"""The playable space: a level, its start and its end, and all that a player can get to. Every lens works from it."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import compress
from typing import NamedTuple

import numpy as np

from levelscope.model.body import Body
from levelscope.model.level import UNFINISHED, Level
from levelscope.model.mesh import within_margin
from levelscope.model.objects import END, Point, point
from levelscope.model.props import MAX_COORDINATE
from levelscope.model.shapes import boxes
from levelscope.model.understanding import Doubt, describe_doubts
from levelscope.model.workings import Trigger
from levelscope.runtime.arrays import Array
from levelscope.runtime.caching import cached_property
from levelscope.runtime.errors import InputError, naming
from levelscope.runtime.notes import about, setting
from levelscope.runtime.wording import listed, readable
from levelscope.space.breath import too_long_a_dive
from levelscope.space.builds import with_builds
from levelscope.space.diagnosis import check_ground
from levelscope.space.framing import with_walk_cell
from levelscope.space.gaps import Gap, find_gap
from levelscope.space.jumps import Jumps, Moves, all_moves, jumps_of
from levelscope.space.navgrid import NavGrid, build_navgrid
from levelscope.space.plays import TOO_MANY_STATES, Plays
from levelscope.space.routes import route_between
from levelscope.space.sight import can_see
from levelscope.space.supposing import Suppositions, doubts_of
from levelscope.space.surface import NOWHERE
from levelscope.space.triggers import moves_touching
from levelscope.space.voxels import play_bounds

VIEW_LENGTH = 230  # How far a player makes out an object, in the level's `unit`s. It is the exploring paper's.

_CANDIDATES, _OBJECTS_SAMPLED = 20_000, 200
_FAR = 0.96
_AVOID = "avoid"  # The action of a zone in which there may be a solid that was not read.
_PATCHES_TRIED, _LOOKOUTS = 12, 24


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

    @property
    def goal(self) -> int | None:
        """The node that ends a play, unless the level has exits to touch."""
        return None if self.level.workings.has_exits else self.end

    @cached_property
    def plays(self) -> Plays:
        """Those that use only what was understood, and so keep clear of solids that may not have been read."""
        moves, triggers = self.grid.moves, self.level.workings.triggers
        avoided = [number for number, trigger in enumerate(triggers) if trigger.action == _AVOID]
        is_kept = np.ones(len(moves.sources), np.bool_)
        for touching, _ in moves_touching(self.grid.fittings.marks.sets, moves, avoided).values():
            is_kept[touching] = False
        return Plays(self.grid, self.start, self.goal, moves.only(is_kept) if avoided else moves)

    @cached_property
    def suppositions(self) -> Suppositions:
        return Suppositions(self.grid, self.start, self.goal, doubts_of(self.level))

    @cached_property
    def reached(self) -> Array:
        """A mask of the patches that a player can get to."""
        if not self.level.workings.has_logic:
            return self.grid.reached_from(self.start)
        if any(trigger.action == _AVOID for trigger in self.level.workings.triggers):
            return Plays(self.grid, self.start, self.goal).reached
        return self.plays.reached

    @cached_property
    def is_finished(self) -> bool:
        """Whether a play to the end was found."""
        if self.level.workings.has_logic and self.end is not None:
            return bool(self.plays.legs)
        return self.end is not None and bool(self.reached[self.grid.surface.patch[self.end]])

    @property
    def end_is_reachable(self) -> bool | None:
        """None where the level has no end, or the answer is unknown."""
        return None if self.end is None or self.doubts else self.is_finished

    @cached_property
    def doubts(self) -> list[Doubt]:
        """The fewest doubts that leave the verdict unknown. There are none where it is yes or no."""
        if withholding := self.level.understanding.withholding("ground", "verdict"):
            return [withholding]
        if self.end is None:
            return []
        if self.is_finished:
            dive = too_long_a_dive(self.grid, self.start, self.end) if self.level.is_blocks else None
            return [dive] if dive else []
        if self.level.workings.has_logic and self.plays.can_be_finished is not False:
            return [TOO_MANY_STATES]
        if self.level.is_blocks and (doubt := self._doubt_in_blocks()):
            return [doubt]
        if near_miss := self.near_miss_from(self.start):
            return near_miss
        if not self.suppositions.doubts:
            return []
        return self.suppositions.could_finish(self.plays, self.plays.first, self.plays.start_patch)

    def near_miss_from(self, node: int) -> list[Doubt]:
        """A doubt, if the level could be finished from there with a jump as large as the measured one may be."""
        if (
            not (error := self.body.physics.jump_error)
            or not Plays(self.grid, node, self.goal, self._boldest_moves).legs
        ):
            return []
        remedy = "Try it in the game, or give " + setting(jump_height=None, jump_distance=None)
        return [Doubt(f"a jump that is within {error:.0%} of the one that was measured", remedy=remedy)]

    @cached_property
    def _boldest_moves(self) -> Moves:
        body, factor = self.body, 1 + self.body.physics.jump_error
        sizes = {name: factor * body.sizes()[name] for name in ("jump_height", "jump_distance", "air_jump_height")}
        flatter = body.changed(jump_distance=sizes["jump_distance"])  # Under a ceiling, this one goes farther.
        leaps = [self.grid.leaps_of(one, is_bold=True) for one in (body.changed(**sizes), flatter)]
        return self.grid.moves_within(body.drop, all_moves(leaps))

    def _doubt_in_blocks(self) -> Doubt | None:
        level = self.level
        if any(why != UNFINISHED for why in level.left_out.values()):
            return Doubt("the damaged chunks that were skipped")
        if unknown := level.palette.unknown_names():
            grid = build_navgrid(replace(level, palette=level.palette.with_unknown_as_air()))
            if len(grid.areas) and grid.path(self.position(self.start), self.position(self.end or 0)):
                remedy = "State their properties with " + setting(blocks=None)
                return Doubt(f"the unknown blocks {listed(unknown, 3)}, which are taken as solid", remedy=remedy)
        return None

    @property
    def why_unknown(self) -> str:
        """Why there can be no verdict on the end, and how to settle that, or nothing. It has no last full stop."""
        if not self.doubts:
            return ""
        lead = "" if self.doubts[0].withholds else "no way to the end was found, but it may hang on "
        return lead + describe_doubts(self.doubts)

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
        bounds = np.reshape([(thing.low, thing.high) for thing in level.objects], (-1, 2, 3))
        gaps = np.maximum(bounds[:, 0] - self.bounds[1], self.bounds[0] - bounds[:, 1]).clip(0)
        is_far = np.linalg.norm(gaps, axis=1) > VIEW_LENGTH * level.unit
        if level.mesh:
            is_far |= ~within_margin(bounds, play_bounds(level), self.body.height)
        return np.asarray(is_far)

    @cached_property
    def gap(self) -> Gap | None:
        """What would part the start from the end even if every door were open."""
        if self.end is None or self.is_finished:
            return None
        ours = self.grid.reached_from(self.start)
        return None if ours[self.grid.surface.patch[self.end]] else find_gap(self.grid, ours, self.end)

    @property
    def goals(self) -> list[int]:
        """The node at which each stage of a finishing play ends."""
        return [leg.goal for leg in self.plays.legs] if self.level.workings.has_logic else [self.walk_end]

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
            notes.append(about("backdrop", f"These lie far from any play, and are taken as backdrop: {listed(far)}."))
        for link in filter(self.grid.is_beyond_the_body, self.level.links):
            across, rise = math.dist(link.start[::2], link.end[::2]), link.end[1] - link.start[1]
            size = f"{readable(across)} across and {readable(abs(rise))} {'up' if rise >= 0 else 'down'}"
            words = f"The jump from {self.level.axes.place(link.start)} is {size}, which is beyond the body, so it is"
            words += " left out. Give the body that jump, or make the link a lift or a teleport."
            notes.append(about("link", words, at=self.level.axes.shown(link.start)))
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
        level = _with_zones_to_avoid(with_walk_cell(with_builds(level), cell))
        for which, given in (("start", level.start), ("end", level.end)):
            if given is not None and (np.shape(given) != (3,) or not (np.abs(given) < MAX_COORDINATE).all()):
                raise InputError(f"the {which} must be three numbers, x, y, z")
        grid, end = check_ground(build_navgrid(level)), None
        if level.end is not None:
            grid, end = _with_end(grid, level.end, notes)
        start = None if level.start is None else grid.settle(level.start)
        if level.start is not None and start is not None:
            notes[:0] = _moved(grid, "start", level.start, start)
    if start is None:
        inside = _inside_patch(grid)
        if like:
            start = grid.nearest(like.position(like.start), np.arange(len(grid.areas)) == inside)
        else:
            start = _far_from(grid, inside, None if end is None else point(grid.surface.positions(end)))
        at = grid.surface.positions(start)
        words = f"The start had to be chosen, on the level's main floor: {level.axes.place(at)}. Set it with "
        notes.append(about("start", words, setting(start=None), ".", at=level.axes.shown(at)))
    return PlayableSpace(grid, start, end, tuple(notes), walk_toward=like.position(like.walk_end) if like else None)


def _with_zones_to_avoid(level: Level) -> Level:
    doubts = (doubt for doubt in level.understanding.doubts if doubt.blocks is not None)
    zones = [Trigger(_AVOID, doubt.what, doubt.at or (0, 0, 0), doubt.blocks) for doubt in doubts]
    return _with_triggers(level, *zones) if zones else level


def _with_triggers(level: Level, *triggers: Trigger) -> Level:
    return replace(level, workings=replace(level.workings, triggers=(*level.workings.triggers, *triggers)))


def _with_end(grid: NavGrid, given: Point, notes: list[str]) -> tuple[NavGrid, int]:
    """The end's node. An end that is far from any place to stand is judged where it is, as an exit to be touched."""
    level, at = grid.level, np.array(grid.level.axes.centred(given))
    if level.workings.has_exits:
        return grid, grid.nearest(given)
    if (node := grid.node_beside(at)) is not None:
        notes += _moved(grid, "end", given, node)
        return grid, node
    x0, z0, x1, z1 = grid.frame.corners
    if (level.focus or level.is_blocks) and not (x0 <= at[0] <= x1 and z0 <= at[2] <= z1):
        what = f"the end at {level.axes.place(given)} lies outside the area that is measured"
        doubt = Doubt(what, given, "Widen it with " + setting(area=None), withholds="verdict")
        level = replace(level, understanding=level.understanding.with_doubts(doubt))
    half = np.array([1, 0, 1]) * grid.frame.cell / 2
    low, high = at - half, at + half + (0, level.body.height / 20, 0)
    for thing in level.objects:  # An end that is a solid thing, such as a castle, is reached by touching that.
        if END in thing.tags and (abs(np.clip(at, thing.low, thing.high) - at) < 1e-6).all():
            low, high = thing.low - 2 * half, thing.high + 2 * half
    zone = boxes(low[None], high[None])
    grid = build_navgrid(_with_triggers(level, Trigger("finish", "end", point(at), zone, ends=True)), like=grid)
    return grid, grid.nearest(given)


def _moved(grid: NavGrid, which: str, given: Point, node: int) -> list[str]:
    """A note, if a place had to move. In a game's own files the spawns hover, and that is no news."""
    at = grid.surface.positions(node)
    if math.dist(at, given) <= (grid.body.height if grid.body.is_box else grid.frame.cell):
        return []
    given_at, moved_to = grid.level.axes.place(given), grid.level.axes.place(at)
    words = f"The {which} {given_at} is not a place to stand, so it moved to {moved_to}."
    return [about(which, words, at=grid.level.axes.shown(at))]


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
    things = np.reshape([(thing.low, thing.high) for thing in grid.level.objects], (-1, 2, 3))
    near = compress(grid.level.objects, within_margin(things, bounds, grid.body.height))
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
