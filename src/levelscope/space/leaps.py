"""Jumps through the air: from each ledge, in many directions, to every other patch that the arc comes over.

A player steers in the air, so a leap may slow down, wait to gain height, pass under a lintel, or turn back round a
ledge. Its clock is the distance that it would have gone at full speed.
"""

import math
from functools import cache
from typing import NamedTuple

import numpy as np

from levelscope.model.body import Body
from levelscope.runtime.arrays import Array
from levelscope.runtime.compiling.ahead import expect_kernel
from levelscope.runtime.compiling.kernels import hot_kernel
from levelscope.space.columns import HOLD, PANEL, RIDE, SWIM, THIN, WALKABLE, Columns
from levelscope.space.marks import Marks, marks_between
from levelscope.space.raster import whole
from levelscope.space.surface import NOWHERE, WAY_X, WAY_Z, Surface, add_jump, beside, grid_step, landing_marks

_SLIDE = 3  # body heights
_SLACK = 1e-3
_REMEMBERED = 2**16
# What is kept of a leap in one gap of a column. _LIMIT is the highest that its feet can be there.
_FLOOR, _LIMIT, _CLOCK, _APEX, _MARKS, _FLAGS, _FEET = range(7)
_NO_LEDGE, _SLOPE, _STAIR, _LEDGE = range(4)


class _Flight(NamedTuple):
    """The feet are `apex - sink * (clock - rising) ** 2` over the take-off, or on the way up with `lift` for `sink`."""

    apex: float
    rising: float
    sink: float
    lift: float
    height: float  # of the body
    step: float
    rim: int  # The cells between the outermost nodes and the edge.
    aside: int  # The cells to either side that must be clear too.
    stride: int  # Along a straight ledge, one node in this many leaps in each slanted direction.


class _Courses(NamedTuple):
    """The columns that a leap in each direction passes, from the one that it leaves."""

    ways: Array  # [course, x or z] the length of its first direction
    cells: Array  # [course, step, x or z]
    gains: Array  # [course, step] the distance from the last column's edge to this one's, in cells


class Arc(NamedTuple):
    """A body's longest jump. After a run of `length`, its feet are `apex - sink * (length - rising) ** 2` higher."""

    distance: float  # that its middle goes, on the level
    apex: float
    rising: float
    sink: float

    def highest(self, length: Array) -> Array:
        """How high the feet can be after a run of this length, since a player can slow down."""
        return np.asarray(self.apex - self.sink * np.maximum(length - self.rising, 0) ** 2)


def arc_of(body: Body, cell: float) -> Arc | None:
    """None for a body that only steps off ledges."""
    distance = body.jump_distance - 2 * body.overhang[0]
    if body.jump_height > body.step:
        distance = max(distance, 1.01 * cell)
    if body.is_box:  # Even if it does not jump, it slides down what is too steep.
        distance = max(distance, cell / 2)
    if distance <= 0:
        return None
    # A body that does not jump higher than it steps runs off the ledge, and may sink by one step.
    apex = max(body.jump_height, body.step, body.height / 100)
    rising = distance / 2 if body.jump_height > body.step else 0.0
    return Arc(distance, apex, rising, apex / (distance - rising) ** 2)


def arcs_of(body: Body, cell: float) -> list[Arc]:
    """Its plain jump, and the highest and the longest that its other moves make of that, each as one arc."""
    if (plain := arc_of(body, cell)) is None or not plain.rising:
        return [plain] if plain else []
    haste = max(body.sprint / body.speed, 1)
    apex, rising, sink, more = plain.apex, haste * plain.rising, plain.sink / haste**2, body.air_jumps
    gain = body.air_jump_height or apex
    again, late = math.sqrt(gain / sink), haste * body.coyote_distance
    shapes = [(apex, rising), (apex, rising + body.dash), (apex - sink * late**2, late + rising + body.dash)]
    if more:  # The next jump comes at the top of the last, or as that falls back to where it began.
        shapes += [
            (apex + more * gain, rising + more * again + body.dash),
            (gain, 2 * rising + (2 * more - 1) * again + body.dash),
        ]
    return [Arc(run + math.sqrt(top / sink), top, run, sink) for top, run in dict.fromkeys(shapes) if top > body.step]


def expect_leaps() -> None:
    expect_kernel(_leap_all)


def find_leaps(surface: Surface, columns: Columns, marks: Marks, body: Body, sources: Array | None = None) -> Array:
    """The [n, from, to or marks] of the leaps between patches. `sources` are the nodes to try, if not all."""
    found = [_leaps_along(arc, surface, columns, marks, body, sources) for arc in arcs_of(body, surface.frame.cell)]
    return found[0] if len(found) == 1 else np.concatenate([np.empty((0, 3), np.int32), *found])


def find_falls(surface: Surface, columns: Columns, marks: Marks, body: Body, sources: Array) -> Array:
    """As `find_leaps`, for a body that is at the top of its jump at these nodes."""
    if not (arcs := arcs_of(body, surface.frame.cell)):
        return np.empty((0, 3), np.int32)
    sink, apex = min(arc.sink for arc in arcs), body.height / 100
    return _leaps_along(Arc(math.sqrt(apex / sink), apex, 0.0, sink), surface, columns, marks, body, sources)


def _leaps_along(
    arc: Arc, surface: Surface, columns: Columns, marks: Marks, body: Body, sources: Array | None
) -> Array:
    cell, is_box, (distance, apex, rising, sink) = surface.frame.cell, body.is_box, arc
    radius = body.radius / cell
    rim, aside = (0, 0) if is_box else (math.ceil(radius - 1 - _SLACK), max(math.floor(radius - 1), 0))
    step, lift = grid_step(body, cell), apex / rising**2 if rising else sink
    flight = _Flight(apex, rising, sink, lift, body.height - _SLACK, step, max(rim, 0), aside, max(round(radius), 1))
    into_the_deep = rising + math.sqrt((apex + float(np.ptp(surface.y))) / sink)
    length = min(
        math.ceil(max(into_the_deep, _SLIDE * body.height * is_box) / cell) + 4,
        surface.frame.width + surface.frame.depth,
    )
    directions = 2 if surface.frame.depth == 1 else 16 if distance < 10 * cell else 32
    courses = _courses(directions, length, aside + 1 if rising else 0)
    sources = np.flatnonzero(surface.patch != NOWHERE) if sources is None else sources
    leaps, gaps = np.empty((len(sources) + 2**23, 3), np.int32), np.empty((2, np.diff(columns.first).max() + 2, 7))
    landed = np.zeros((_REMEMBERED, 2), np.int64)
    while (count := _leap_all(surface, columns, marks, flight, courses, sources, gaps, landed, leaps)) > len(leaps):
        leaps, landed = np.empty((count, 3), np.int32), np.zeros_like(landed)
    return leaps[:count].copy()


@cache
def _courses(directions: int, length: int, turn: int) -> _Courses:
    """Straight lines, and with `turn` also those that go out by that many cells along an axis and then come back."""
    angles = np.arange(directions) * 2 * np.pi / directions
    ways = np.stack([np.cos(angles), np.sin(angles)], axis=1).round(9)
    with np.errstate(divide="ignore"):
        crossings = ((np.arange(length) + 0.5) / abs(ways)[..., None]).reshape(directions, -1)
    order = np.argsort(crossings, axis=1, kind="stable")[:, :length]
    cells = np.cumsum(np.eye(2, dtype=np.int64)[order // length], axis=1) * np.sign(ways).astype(np.int64)[:, None]
    distances = np.take_along_axis(crossings, order, axis=1)
    gains = np.diff(distances, axis=1, prepend=distances[:, :1])
    if turn:
        axial = np.flatnonzero(abs(ways).max(axis=1) == 1)
        out_and_back = turn - abs(np.arange(1, length + 1) - turn)
        cells = np.concatenate([cells, out_and_back[:, None] * ways[axial, None].astype(np.int64)])
        ways, gains = np.concatenate([ways, ways[axial]]), np.concatenate([gains, gains[axial]])
    return _Courses(ways, cells, gains)


@hot_kernel
def _is_below_a_rim(surface: Surface, columns: Columns, node: int, way: int, flight: _Flight) -> bool:
    """Whether a solid that can be jumped onto begins over the next column. Its rim may be too steep to stand on."""
    frame, y = surface.frame, surface.y[node]
    row, place = surface.cells[node, 0] + WAY_X[way], surface.cells[node, 1] + WAY_Z[way]
    if flight.apex <= flight.height or not (0 <= row < frame.width and 0 <= place < frame.depth):
        return False
    own, column = surface.cells[node, 0] * frame.depth + surface.cells[node, 1], row * frame.depth + place
    for span in range(columns.first[column], columns.first[column + 1]):
        if y < columns.low[span] and columns.high[span] <= y + flight.apex and not columns.flags[span] & THIN:
            return _has_room(columns, own, np.float64(y), np.float64(y), columns.high[span] - y + flight.height)
    return False


@hot_kernel
def _ledge(surface: Surface, columns: Columns, node: int, way: int, flight: _Flight) -> int:
    """Whether a leap this way could gain anything over one from the next node."""
    y, (start, stop) = surface.y[node], beside(surface, node, way)
    onward, higher = whole(surface.moves[node, way]), NOWHERE
    for other in range(start, stop):
        rise = surface.y[other] - y
        if onward == NOWHERE and abs(rise) <= flight.step and surface.marks[other] != surface.marks[node]:
            onward = other  # A door or a zone begins there, but the floor goes on.
        elif flight.step < rise <= flight.apex + _SLACK and not surface.flags[other] & HOLD:
            higher = other
    if onward == NOWHERE or (surface.flags[onward] & RIDE and not surface.flags[node] & RIDE):
        return _LEDGE
    if surface.flags[node] & SWIM:
        return _NO_LEDGE
    if _is_below_a_rim(surface, columns, node, way, flight):
        return _LEDGE
    if higher != NOWHERE:
        is_overhead_too = node + 1 < len(surface.y) and surface.patch[node + 1] == surface.patch[higher]
        return _SLOPE if is_overhead_too else _LEDGE
    descent = (y - surface.y[onward]) / flight.step
    return _STAIR if descent > 0.5 else _SLOPE if descent > 0.1 else _NO_LEDGE


@hot_kernel
def _leap_all(
    surface: Surface,
    columns: Columns,
    marks: Marks,
    flight: _Flight,
    courses: _Courses,
    sources: Array,
    gaps: Array,
    landed: Array,
    leaps: Array,
) -> int:
    """Gives the count of the leaps, room or not."""
    count = whole(0)
    for node in sources:
        ledges = (
            _ledge(surface, columns, node, whole(0), flight),
            _ledge(surface, columns, node, whole(1), flight),
            _ledge(surface, columns, node, whole(2), flight),
            _ledge(surface, columns, node, whole(3), flight),
        )
        if max(ledges) == _NO_LEDGE:
            continue
        lot = (surface.cells[node, 0] * 73856093 ^ surface.cells[node, 1] * 19349663) >> 4
        for course in range(len(courses.ways)):
            x, z = courses.ways[course, 0], courses.ways[course, 1]
            ledge = max(ledges[0 if x > 0 else 2] * (x != 0), ledges[1 if z > 0 else 3] * (z != 0))
            is_always = ledge == _LEDGE and x * z == 0
            stride = 2 * flight.stride - 1 if ledge >= _STAIR else 8 * flight.stride**2 - 7
            if is_always or (ledge != _NO_LEDGE and (lot + course) % stride == 0):
                count = _leap(surface, columns, marks, flight, courses, course, node, gaps, landed, leaps, count)
    return count


@hot_kernel
def _across_rim(surface: Surface, node: int, x: float, z: float, flight: _Flight) -> int:
    """The last node of the rim in a direction, or the first of a patch beyond it."""
    last = node
    for far in range(1, 2 * flight.rim + 1):
        row, place = surface.cells[node, 0] + round(x * far), surface.cells[node, 1] + round(z * far)
        if not (0 <= row < surface.frame.width and 0 <= place < surface.frame.depth):
            break
        column, onward = row * surface.frame.depth + place, NOWHERE
        for other in range(surface.first[column], surface.first[column + 1]):
            if abs(surface.y[other] - surface.y[last]) <= flight.step and surface.marks[other] == surface.marks[node]:
                onward = other
        if onward == NOWHERE:
            break
        last = onward
        if surface.patch[last] != NOWHERE:
            break
    return last


@hot_kernel
def _has_room(columns: Columns, column: int, low: float, high: float, height: float) -> bool:
    """Whether a body fits in a column with its feet somewhere between two heights."""
    for span in range(columns.first[column], columns.first[column + 1]):
        if not columns.flags[span] & THIN:
            if columns.low[span] - height >= low:
                break
            low = max(low, columns.high[span])
    return low <= high + _SLACK


@hot_kernel
def _least_apex(flight: _Flight, run: float, rise: float) -> float:
    """Of the lowest jump that is still this much over its take-off after a run of this length."""
    drop = flight.sink * run**2
    return (drop + rise) ** 2 / (4 * drop) if drop > abs(rise) else max(rise, 0.0)


@hot_kernel
def _fly_on(
    flight: _Flight, take_off: float, before: Array, gain: float, floor: float, limit: float
) -> tuple[float, float, float]:
    """The clock, the apex and the height of the feet in a gap of the next column. The feet are -inf if it misses."""
    clock, apex = before[_CLOCK] + gain, before[_APEX]
    low, high = max(floor, before[_FLOOR]), min(limit, before[_LIMIT])
    if low > min(high, apex) + _SLACK:
        return clock, apex, -math.inf
    if clock < flight.rising:
        clock = max(clock, flight.rising - math.sqrt(max(apex - low, 0.0) / flight.lift))
    feet = apex - (flight.lift if clock < flight.rising else flight.sink) * (clock - flight.rising) ** 2
    if feet > high:  # It hits its head, or jumps less high, and rises no more.
        least = min(_least_apex(flight, clock, high - take_off), apex - take_off) if flight.rising else high - take_off
        clock = max(clock, flight.rising + math.sqrt(max(take_off + least - high, 0.0) / flight.sink))
        apex, feet = high + flight.sink * (clock - flight.rising) ** 2, high
    if feet >= low - _SLACK:
        return clock, apex, feet
    if not whole(before[_FLAGS]) & WALKABLE and floor < before[_FLOOR] - _SLACK:  # It slides down a steep face.
        return clock, apex + low - feet, low
    return clock, apex, -math.inf


@hot_kernel
def _is_best_yet(surface: Surface, flight: _Flight, source: int, target: int, marks: int, landed: Array) -> bool:
    """Whether no shorter leap is known to do the same from nearby. `landed` is a hash table that forgets."""
    (x, z), side = (surface.cells[source, 0], surface.cells[source, 1]), 16 * flight.stride
    key = whole(marks)
    for part in (whole(x // side), whole(z // side), whole(surface.patch[source]), whole(surface.patch[target])):
        key = (key ^ key >> 29) * 0x2545F4914F6CDD1D + part
    slot = (key ^ key >> 31) % len(landed)
    squared = whole(surface.cells[target, 0] - x) ** 2 + whole(surface.cells[target, 1] - z) ** 2
    if landed[slot, 0] == key and 0 < landed[slot, 1] <= squared:
        return False
    landed[slot, 0], landed[slot, 1] = key, squared
    return True


@hot_kernel
def _leap(
    surface: Surface,
    columns: Columns,
    marks: Marks,
    flight: _Flight,
    courses: _Courses,
    course: int,
    source: int,
    gaps: Array,
    landed: Array,
    leaps: Array,
    count: int,
) -> int:
    """Follow one leap, and add its landings on other patches."""
    frame, height, (x, z) = surface.frame, flight.height, (courses.ways[course, 0], courses.ways[course, 1])
    edge = _across_rim(surface, source, x, z, flight)
    edge = source if surface.patch[edge] != NOWHERE else edge
    row, place, y = whole(surface.cells[edge, 0]), whole(surface.cells[edge, 1]), np.float64(surface.y[edge])
    column, old, new, alive = row * frame.depth + place, gaps[0], gaps[1], 1
    old[0, _FLOOR], old[0, _LIMIT], old[0, _CLOCK], old[0, _APEX], old[0, _MARKS] = y, math.inf, 0, y + flight.apex, 0
    old[0, _FLAGS], old[0, _FEET] = surface.flags[edge], y
    for span in range(columns.first[column], columns.first[column + 1]):
        if columns.low[span] > y and not columns.flags[span] & THIN:
            old[0, _LIMIT] = min(old[0, _LIMIT], columns.low[span] - height)
    steps = len(courses.gains[course])
    for step in range(min(steps, 2 * flight.stride) if surface.flags[source] & SWIM else steps):
        to_row, to_place = row + courses.cells[course, step, 0], place + courses.cells[course, step, 1]
        if not (alive and 0 <= to_row < frame.width and 0 <= to_place < frame.depth):
            break
        shift, column = to_row * frame.depth + to_place - column, to_row * frame.depth + to_place
        way = (0 if shift > 0 else 2) + (abs(shift) != frame.depth)
        gain, kept, floor, flags = courses.gains[course, step] * frame.cell, 0, -math.inf, 0
        for span in range(columns.first[column], columns.first[column + 1] + 1):
            is_sky = span == columns.first[column + 1]
            if not is_sky and columns.flags[span] & THIN:
                continue
            limit = math.inf if is_sky else columns.low[span] - height
            best, came, feet = -math.inf, 0, -math.inf
            for gap in range(alive if floor <= limit else 0):
                sill = floor + height if flags & PANEL << (way ^ 2) else floor
                if whole(old[gap, _FLAGS]) & PANEL << way:
                    sill = max(sill, old[gap, _FLOOR] + height)
                clock, apex, at = _fly_on(flight, y, old[gap], gain, sill, limit)
                highest = min(apex, limit) if clock < flight.rising and at > -math.inf else at
                if highest > best:
                    best, came, feet = highest, gap, at
                    new[kept, _CLOCK], new[kept, _APEX] = clock, apex
            for side in range(-flight.aside, flight.aside + 1 if flight.aside and best > -math.inf else -flight.aside):
                near_row = to_row + side * abs(WAY_Z[way])
                near_place = to_place + side * abs(WAY_X[way])
                lowest = max(floor, feet - height / 2)
                is_inside = 0 <= near_row < frame.width and 0 <= near_place < frame.depth
                if is_inside and not _has_room(columns, near_row * frame.depth + near_place, lowest, best, height):
                    best = -math.inf
            if best > -math.inf:
                met, top = whole(old[came, _MARKS]), max(feet, min(old[came, _FEET], limit))  # It may fall far at once.
                if limit < old[came, _FEET]:  # It sinks in the column before, to get under this ceiling.
                    met = marks_between(marks, met, column - shift, limit, old[came, _FEET] + height)
                for node in range(surface.first[column + 1] - 1, surface.first[column] - 1, -1):
                    if not floor <= surface.y[node] <= best + _SLACK:
                        continue
                    target = node if surface.patch[node] != NOWHERE else _across_rim(surface, node, x, z, flight)
                    patch = surface.patch[target]
                    if (
                        patch != NOWHERE
                        and patch != surface.patch[source]
                        and _is_best_yet(surface, flight, source, target, met, landed)
                    ):
                        head = max(top, np.float64(surface.y[node])) + height
                        count = add_jump(leaps, count, source, target, landing_marks(surface, marks, met, node, head))
                    is_one_way = surface.flags[node] & (THIN | HOLD | RIDE) == THIN
                    if is_one_way and old[came, _FLOOR] >= surface.y[node] - flight.step:
                        floor = np.float64(surface.y[node])
                    if surface.flags[node] & SWIM:
                        break
                new[kept, _FLOOR], new[kept, _LIMIT], new[kept, _FLAGS] = floor, limit, flags
                new[kept, _MARKS], new[kept, _FEET] = marks_between(marks, met, column, feet, top + height), feet
                kept += 1
            if not is_sky:
                floor, flags = np.float64(columns.high[span]), whole(columns.flags[span])
        old, new, alive = new, old, kept
    return count
