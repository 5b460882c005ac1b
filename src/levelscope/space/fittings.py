"""Fits a level's workings into its columns: the marks of movers and zones, and the places to stand that they add."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise

import numpy as np

from levelscope.model.level import Level
from levelscope.model.mesh import Mesh, Part, bounds_of
from levelscope.model.workings import Mover, Trigger, Workings
from levelscope.runtime.arrays import Array
from levelscope.runtime.compiling.kernels import hot_kernel
from levelscope.space import marks as marking
from levelscope.space.columns import (
    AT_WALL,
    CATCH,
    HARM,
    HOLD,
    RIDE,
    SWIM,
    WALKABLE,
    Columns,
    PartSpans,
    part_spans,
    span_over,
    tops_between,
    with_thin_spans,
)
from levelscope.space.marks import Marks, MarkSets
from levelscope.space.raster import Frame, Reach, whole
from levelscope.space.surface import NOWHERE, RUNG, WAY_X, WAY_Z, Surface
from levelscope.space.walls import wall_holds

_DRAUGHT = 0.3  # How far under the surface a swimmer's feet are, in body heights.
_HANDLED = ("take", "press", "open", "finish")  # A player reaches for these, and jumps to if need be.


@dataclass(frozen=True, eq=False)
class Fittings:
    marks: Marks
    thin: tuple[Array, Array, Array] | None = None  # The columns, heights and flags of the added places to stand.
    flagged: tuple[tuple[int, PartSpans], ...] = ()  # The volumes that give a flag to the floors in them.
    tops: PartSpans | None = None  # Of the movers. Each part is a stop.

    def applied(self, solid: Columns) -> Columns:
        """The solid spans with all that a body can also stand on."""
        for flag, volumes in self.flagged:
            solid.flags[
                tops_between(solid, volumes.column, volumes.low - marking.CONTACT, volumes.high + marking.CONTACT)[1]
            ] |= flag
        return solid if self.thin is None else with_thin_spans(solid, *self.thin)


def first_stops(movers: Sequence[Mover]) -> list[int]:
    """The number of each mover's first stop among all stops, and then their count."""
    return list(accumulate((len(mover.stops) for mover in movers), initial=0))


def fit(level: Level, frame: Frame, solid: Columns) -> Fittings:
    workings, body = level.workings, level.body
    climbs_walls = body.wall_jump > 0 and level.axes.is_side
    if not (workings.has_logic or workings.volumes or climbs_walls):
        return Fittings(marking.no_marks())
    movers = mover_spans(level, frame, body.half_sizes)
    standable = np.array([mover.standable for mover in workings.movers for _ in mover.stops], np.bool_)
    tops = _only(movers, (movers.flags & WALKABLE != 0) & standable[movers.part])
    zones, catchers = _zone_spans(level, frame, solid)

    def volumes(kind: str, reach: Reach = (0, 0)) -> PartSpans:
        solids = {number: one.triangles for number, one in enumerate(workings.volumes) if one.kind == kind}
        return solid_spans(solids, level, frame, reach)

    water, platforms = volumes("water"), volumes("one_way", body.overhang)
    water = water._replace(high=water.high - np.float32(_DRAUGHT * body.height))
    grasp = (body.radius + frame.cell) * (1 if body.is_box else 2)
    ladders = volumes("ladder", (grasp, grasp))
    spacing = min(max(body.step, body.height / 4), 0.9 * RUNG * body.height)
    added = [
        (tops.column, tops.high, RIDE),
        (platforms.column, platforms.high, 0),
        (*catchers, CATCH),
        (*_rungs(ladders, spacing), HOLD),
        (*(_depths(water, solid, frame, body.step) if body.is_box else _rungs(water, spacing)), HOLD | SWIM),
    ]
    if climbs_walls:
        added.append((*wall_holds(solid, volumes("deadly", (grasp, grasp)), frame, body, spacing), AT_WALL))
    column, heights = (np.concatenate([some[field] for some in added]) for field in (0, 1))
    flags = np.concatenate([np.full(len(columns), flag, np.uint16) for columns, _, flag in added])
    marks = _marks(frame, marking.new_mark_sets(), (movers, marking.IN_THE_WAY), (zones, marking.TOUCHED))
    return Fittings(marks, (column, heights, flags), ((SWIM, water), (HARM, volumes("harm"))), tops)


def marks_for_sight(level: Level, frame: Frame, sets: MarkSets) -> Marks:
    """The movers as they block a line, which has no width."""
    return _marks(frame, sets, (mover_spans(level, frame), marking.IN_THE_WAY))


def _marks(frame: Frame, sets: MarkSets, *kinds: tuple[PartSpans, int]) -> Marks:
    rows = [(spans.column, spans.low, spans.high, marking.KINDS * spans.part + kind) for spans, kind in kinds]
    column, low, high, mark = (np.concatenate(field) for field in zip(*rows, strict=True))
    return marking.marks_of(frame.width * frame.depth, column, low, high, mark, sets)


def _only(spans: PartSpans, chosen: Array) -> PartSpans:
    return PartSpans(*(field[chosen] for field in spans))


def solid_spans(solids: dict[int, Array], level: Level, frame: Frame, reach: Reach = (0, 0)) -> PartSpans:
    """The spans of some closed solids, whose keys become the parts."""
    if not solids:
        return PartSpans(*(np.zeros(0, kind) for kind in (np.int64, np.int64, np.float32, np.float32, np.uint16)))
    mesh = Mesh(tuple(Part("", triangles, filled=True) for triangles in solids.values()))
    spans = part_spans(mesh, frame, level.body, reach)
    return spans._replace(part=np.array(list(solids))[spans.part])


def mover_spans(level: Level, frame: Frame, reach: Reach = (0, 0)) -> PartSpans:
    """Each part is a stop. Stops that differ only in height are cut once."""
    solids, cut_as, rises = {}, list[int](), []
    for mover in level.workings.movers:
        cuts: dict[tuple[float, float], int] = {}
        for stop in mover.stops:
            if stop is not None and stop[::2] not in cuts:
                cuts[stop[::2]] = len(cut_as)
                solids[len(cut_as)] = mover.triangles + np.array([stop[0], 0, stop[2]])
            cut_as.append(NOWHERE if stop is None else cuts[stop[::2]])
            rises.append(0 if stop is None else stop[1])
    spans = solid_spans(solids, level, frame, reach)
    order = np.argsort(spans.part, kind="stable")
    firsts, lasts = (np.searchsorted(spans.part[order], cut_as, side=side) for side in ("left", "right"))
    picks = np.concatenate([order[:0], *(order[first:last] for first, last in zip(firsts, lasts, strict=True))])
    part = np.repeat(np.arange(len(cut_as)), lasts - firsts)
    rise = np.array(rises, np.float32)[part]
    return PartSpans(spans.column[picks], part, spans.low[picks] + rise, spans.high[picks] + rise, spans.flags[picks])


def _zone_spans(level: Level, frame: Frame, solid: Columns) -> tuple[PartSpans, tuple[Array, Array]]:
    """The zones, in which each part is a trigger. A body stands up to a cell away from what it touches.

    A zone that a body would jump up to is stretched down to it. Under one that hangs higher there is a place in
    mid-air, at which a fall or a leap can end; the columns and heights of those come second.
    """
    triggers, body = level.workings.triggers, level.body

    def reach_of(trigger: Trigger) -> Reach:
        # A box must get into a roomy exit, since it would otherwise touch one past the corner where two walls meet.
        is_entered = body.is_box and trigger.ends and trigger.zone is not None and _is_roomy(trigger.zone, level)
        slack = frame.cell if trigger.action in _HANDLED and not is_entered else 0
        return (0, 0) if trigger.is_tripwire else (body.half_sizes[0] + slack, body.half_sizes[1] + slack)

    by_reach: dict[Reach, dict[int, Array]] = {(0, 0): {}}
    for number, trigger in enumerate(triggers):
        if trigger.zone is not None and trigger.carried_by is None:
            by_reach.setdefault(reach_of(trigger), {})[number] = trigger.zone
    found = [solid_spans(zones, level, frame, reach) for reach, zones in by_reach.items()]
    spans = PartSpans(*(np.concatenate(field) for field in zip(*found, strict=True)))
    is_sought = np.array(
        [one.action in _HANDLED or one.launch is not None or one.bounce > 0 for one in triggers], np.bool_
    )[spans.part]
    counts_in_flight = np.array([_counts_in_flight(one) for one in triggers], np.bool_)[spans.part]
    under = span_over(solid, spans.column, spans.low + marking.CONTACT) - 1
    has_floor = under >= solid.first[spans.column]
    floors, is_on_ground = np.full(len(under), -np.inf), has_floor.copy()
    floors[has_floor] = solid.high[under[has_floor]]
    is_on_ground[has_floor] = solid.flags[under[has_floor]] & WALKABLE != 0
    is_on_ground &= spans.low - floors <= body.height + np.where(is_sought, body.highest_jump, 0)
    low = np.where(is_on_ground, np.minimum(spans.low, floors + 0.9 * body.height), spans.low)
    feet = np.maximum(spans.low - 0.95 * body.height, floors + 4 * marking.CONTACT)
    counts_in_flight &= ~is_on_ground & (feet < spans.high)
    zones = spans._replace(low=low - 2 * marking.CONTACT, high=spans.high + 2 * marking.CONTACT)
    return zones, (spans.column[counts_in_flight], feet[counts_in_flight])


def _is_roomy(zone: Array, level: Level) -> bool:
    return bool(np.ptp(bounds_of(zone), axis=0)[::2][: level.axes.ground_dimensions].min() >= level.body.radius)


def _counts_in_flight(trigger: Trigger) -> bool:
    """Whether it matters that a body touches it on a flight that lands nowhere."""
    return not trigger.is_tripwire and (
        trigger.is_forced or trigger.ends or trigger.bounce > 0 or trigger.action == "take"
    )


def _depths(water: PartSpans, solid: Columns, frame: Frame, step: float) -> tuple[Array, Array]:
    """The places that a box needs in water: its surface, its bed, and the height of each ledge beside.

    A swimmer goes straight up and down between them.
    """
    columns, heights = [water.column, water.column], [water.high, np.minimum(water.low, water.high)]
    x, z = np.divmod(water.column, frame.depth)
    for way_x, way_z in ((0, 0), *zip(WAY_X, WAY_Z, strict=True)):
        beside = (x + way_x).clip(0, frame.width - 1) * frame.depth + (z + way_z).clip(0, frame.depth - 1)
        row, ledge = tops_between(solid, beside, water.low, water.high)
        column, height = water.column[row], solid.high[ledge]
        if way_x or way_z:
            under = span_over(solid, column, height) - 1
            is_needed = (under < solid.first[column]) | (height - solid.high[under] > step)
        else:
            is_needed, height = solid.flags[ledge] & WALKABLE == 0, height + 5 * marking.CONTACT
        columns.append(column[is_needed])
        heights.append(height[is_needed])
    return _distinct(np.concatenate(columns), np.concatenate(heights))


def _distinct(column: Array, heights: Array) -> tuple[Array, Array]:
    order = np.lexsort((heights, column))
    column, heights = column[order], heights[order].astype(np.float32)
    is_new = (np.diff(column, prepend=-1) != 0) | (np.diff(heights, prepend=0) > 1e-3)
    return column[is_new], heights[is_new]


def _rungs(spans: PartSpans, spacing: float) -> tuple[Array, Array]:
    """The columns and heights of places to hold: each span's top, and even heights below it."""
    lowest = np.floor(spans.low / spacing).astype(np.int64)
    counts = np.ceil(spans.high / spacing - 1e-3).astype(np.int64) - lowest
    counts *= spans.high > spans.low
    span = np.repeat(np.arange(len(counts)), counts)
    heights = (np.arange(len(span)) - (np.cumsum(counts) - counts - lowest)[span]) * spacing
    return _distinct(np.append(spans.column[span], spans.column), np.append(heights, spans.high))


def rides_on(level: Level, surface: Surface, solid: Columns, tops: PartSpans) -> tuple[Array, Array]:
    """The [n, from, to or marks] of the rides from each stop of a mover to the next and back, and each one's mover."""
    movers, frame = level.workings.movers, surface.frame
    firsts = first_stops(movers)
    onward = np.full((firsts[-1], 3), np.nan)
    for mover, first in zip(movers, firsts, strict=False):
        for number, (here, there) in enumerate(pairwise(mover.stops), first):
            if here is not None and there is not None:
                onward[number] = np.subtract(there, here)
    tops = _only(tops, ~np.isnan(onward[tops.part, 0]))
    shifts = onward[tops.part]
    x, z = np.divmod(tops.column, frame.depth) + np.rint(shifts[:, ::2].T / frame.cell).astype(np.int64)
    is_inside = (x >= 0) & (x < frame.width) & (z >= 0) & (z < frame.depth)
    tops, shifts, columns = _only(tops, is_inside), shifts[is_inside], (x * frame.depth + z)[is_inside]
    ends = np.empty((2, len(columns)), np.int64)
    heights = np.stack([tops.high, tops.high + shifts[:, 1]])
    _find_nodes_on(surface, tops.column, heights[0], ends[0])
    _find_nodes_on(surface, columns, heights[1], ends[1])
    # Where a lift sinks into the floor, a body at its rim is left on that floor.
    is_buried = (columns == tops.column) & (surface.y[ends] < heights.max(axis=0))
    is_on_top = (abs(surface.y[ends] - heights) < 0.01 * level.body.height) | is_buried
    kept = (is_on_top & (ends != NOWHERE)).all(axis=0) & (ends[0] != ends[1])
    _drop_blocked_rides(solid, surface, ends, level.body.height - 4 * marking.CONTACT, float(level.body.step), kept)
    mover_of = np.searchsorted(firsts, tops.part, side="right") - 1
    goes_on, goes_back = kept & _ways_of(level.workings)[:, mover_of]
    pairs = np.concatenate([ends[:, goes_on], ends[::-1, goes_back]], axis=1)
    return np.stack([*pairs, surface.marks[pairs[1]]], axis=1), np.append(mover_of[goes_on], mover_of[goes_back])


def _ways_of(workings: Workings) -> Array:
    """[to later stops or to earlier ones, mover]: whether it ever goes that way. One that only sinks lifts nobody."""
    ways = np.array([[mover.is_running for mover in workings.movers]] * 2, np.bool_)
    for effect in (effect for trigger in workings.triggers for effect in trigger.effects):
        shifts = np.subtract(effect.to, range(len(effect.to)))
        ways[:, effect.mover] |= (shifts.max() > 0, shifts.min() < 0) if effect.afterward == "stays" else (True, True)
    return ways


@hot_kernel
def _drop_blocked_rides(solid: Columns, surface: Surface, ends: Array, height: float, step: float, kept: Array) -> None:
    """A rider is not carried through a ceiling or a wall, though it may be lifted over a sill."""
    for ride in range(len(kept)):
        if not kept[ride]:
            continue
        start, stop = ends[0, ride], ends[1, ride]
        run_x, run_z = (
            surface.cells[stop, 0] - surface.cells[start, 0],
            surface.cells[stop, 1] - surface.cells[start, 1],
        )
        rise, count = surface.y[stop] - surface.y[start], max(abs(run_x), abs(run_z), 1)
        for tick in range(count):
            x = surface.cells[start, 0] + whole(round(run_x * tick / count))
            z = surface.cells[start, 1] + whole(round(run_z * tick / count))
            one, other = surface.y[start] + rise * tick / count, surface.y[start] + rise * (tick + 1) / count
            column = x * surface.frame.depth + z
            for span in range(solid.first[column], solid.first[column + 1]):
                if solid.high[span] > min(one, other) + step and solid.low[span] < max(one, other) + height:
                    kept[ride] = False


@hot_kernel
def _find_nodes_on(surface: Surface, columns: Array, heights: Array, nodes: Array) -> None:
    """The lowest node of each column that is not below a height."""
    for row in range(len(columns)):
        nodes[row] = NOWHERE
        for node in range(surface.first[columns[row] + 1] - 1, surface.first[columns[row]] - 1, -1):
            if surface.y[node] >= heights[row] - 4 * marking.CONTACT and surface.patch[node] != NOWHERE:
                nodes[row] = node
