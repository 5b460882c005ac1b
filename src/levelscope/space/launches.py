"""The flights of a body that a wind or a spring throws, followed tick by tick."""

import math
from typing import NamedTuple

import numpy as np

from levelscope.model.level import Level
from levelscope.model.mesh import bounds_of
from levelscope.runtime.arrays import Array
from levelscope.runtime.compiling.kernels import hot_kernel
from levelscope.space.columns import CATCH, RIDE, SWIM, Columns
from levelscope.space.jumps import LAUNCH, Moves, all_moves, moves_of, thinned
from levelscope.space.marks import Marks, marks_between, with_set
from levelscope.space.raster import whole
from levelscope.space.surface import NOWHERE, Surface, add_jump
from levelscope.space.triggers import moves_touching

_TICK, _LONGEST = 1 / 72, 30  # seconds
_WAYS = np.array([(0, 0), *((math.cos(turn), math.sin(turn)) for turn in np.arange(8) * math.pi / 4)])
_MOST_LANDINGS = 64  # of one flight, on the stops of movers


class _Winds(NamedTuple):
    boxes: Array  # [wind, low or high, xyz] of where the feet are while the body touches it
    velocities: Array
    gravity: float
    height: float  # of the body
    step: float


def with_launches(level: Level, surface: Surface, solid: Columns, marks: Marks, moves: Moves) -> Moves:
    """A move into a launching zone also leads to where the flight ends, or only there if the zone is forced."""
    body, launchers = level.body, {n: one for n, one in enumerate(level.workings.triggers) if one.launch}
    wide, deep = body.half_sizes
    margins = np.array([(-wide, -body.height, -deep), (wide, 0, deep)])
    launches = [one.launch for one in launchers.values() if one.launch]
    winds = _Winds(
        np.array([bounds_of(one.zone) + margins for one in launchers.values() if one.zone is not None]),
        np.array([launch.velocity for launch in launches], float),
        float(launches[0].gravity),
        body.height - 0.01,
        float(body.step),
    )
    is_kept, added, rows = np.ones(len(moves.sources), np.bool_), [], np.empty((_MOST_LANDINGS, 3), np.int32)
    touching = moves_touching(marks.sets, moves, list(launchers))
    for box, launch, (number, (entering, _)) in zip(winds.boxes, launches, touching.items(), strict=True):
        is_kept[entering] &= not launchers[number].is_forced
        ways_in, found = thinned(surface, moves.only(entering), 2 * body.height), [rows[:0]]
        starts = np.clip(surface.positions(ways_in.sources), box[0] + surface.frame.cell, box[1] - surface.frame.cell)
        flights: dict[bytes, list[tuple[int, int]]] = {}
        for source, met, (x, y, z) in zip(ways_in.sources.tolist(), ways_in.marks.tolist(), starts, strict=True):
            if (key := (np.array([x, y, z]) // body.radius).tobytes()) not in flights:
                flights[key] = []
                for way_x, way_z in launch.steering * _WAYS:
                    count = _fly(surface, solid, marks, winds, x, y, z, way_x, way_z, rows)
                    flights[key] += map(tuple, rows[:count, 1:].tolist())
            landings = {(source, node, with_set(marks.sets, met, more)) for node, more in flights[key]}
            found.append(np.reshape(sorted(landings), (-1, 3)))
        added.append(thinned(surface, moves_of(surface, np.concatenate(found), LAUNCH, number), 8 * body.height))
    return all_moves([moves.only(is_kept), *added])


@hot_kernel
def _column_at(surface: Surface, x: float, z: float) -> int:
    frame = surface.frame
    row, place = math.floor((x - frame.x) / frame.cell), math.floor((z - frame.z) / frame.cell)
    return whole(row * frame.depth + place if 0 <= row < frame.width and 0 <= place < frame.depth else NOWHERE)


@hot_kernel
def _room_near(solid: Columns, column: int, y: float, winds: _Winds) -> tuple[float, float]:
    """The lowest and the highest that the feet can be, in a gap within a step of `y`. Without one they are NaN."""
    floor = -math.inf
    for span in range(solid.first[column], solid.first[column + 1] + 1 if column != NOWHERE else 0):
        is_sky = span == solid.first[column + 1]
        limit = math.inf if is_sky else solid.low[span] - winds.height
        if floor <= limit and floor - winds.step <= y <= limit + winds.step:
            return floor, limit
        if not is_sky:
            floor = np.float64(solid.high[span])
    return math.nan, math.nan


@hot_kernel
def _wind_at(winds: _Winds, x: float, y: float, z: float) -> int:
    found = whole(NOWHERE)
    for wind in range(len(winds.boxes)):
        box = winds.boxes[wind]
        if box[0, 0] <= x <= box[1, 0] and box[0, 1] <= y <= box[1, 1] and box[0, 2] <= z <= box[1, 2]:
            found = wind
    return found


@hot_kernel
def _fly(
    surface: Surface,
    solid: Columns,
    marks: Marks,
    winds: _Winds,
    x: float,
    y: float,
    z: float,
    steer_x: float,
    steer_z: float,
    rows: Array,
) -> int:
    """Follow one flight, in which the body slides along what it hits. Gives the count of the landings in `rows`."""
    count, met, (speed_x, speed_y, speed_z) = whole(0), whole(0), (0.0, 0.0, 0.0)
    for _ in range(int(_LONGEST / _TICK)):
        wind = _wind_at(winds, x, y, z)
        if wind != NOWHERE:
            speed_x, speed_y, speed_z = winds.velocities[wind, 0], winds.velocities[wind, 1], winds.velocities[wind, 2]
        speed_y -= winds.gravity * _TICK
        parts = int(max(abs(speed_x + steer_x), abs(speed_z + steer_z)) * _TICK / surface.frame.cell) + 1
        for _ in range(parts):
            to_x, to_z = x + (speed_x + steer_x) * _TICK / parts, z + (speed_z + steer_z) * _TICK / parts
            if math.isnan(_room_near(solid, _column_at(surface, to_x, z), y, winds)[0]):
                to_x, speed_x = x, 0.0
            if math.isnan(_room_near(solid, _column_at(surface, to_x, to_z), y, winds)[0]):
                to_z, speed_z = z, 0.0
            x, z, before, column = to_x, to_z, y, _column_at(surface, to_x, to_z)
            floor, limit = _room_near(solid, column, y, winds)
            if math.isnan(floor):
                return count
            y += speed_y * _TICK / parts
            if not floor < y < limit:
                y, speed_y = min(max(y, floor), limit), 0.0
            met = marks_between(marks, met, column, min(before, y), max(before, y) + winds.height)
            is_free = _wind_at(winds, x, y, z) == NOWHERE
            for node in range(surface.first[column], surface.first[column + 1] if is_free else 0):
                flags, is_passed = surface.flags[node], y - 0.01 <= surface.y[node] <= max(before, y) + 0.01
                is_in_it = flags & CATCH == CATCH and floor <= surface.y[node] <= y and met != 0
                is_slow = flags & SWIM != 0 or math.hypot(speed_x, speed_z) * _TICK < winds.step / 3
                if (is_passed or is_in_it) and surface.patch[node] != NOWHERE and count < len(rows):
                    if count == 0 or surface.patch[rows[count - 1, 1]] != surface.patch[node]:
                        count = add_jump(rows, count, node, node, with_set(marks.sets, met, whole(surface.marks[node])))
                    if is_slow and not (flags & RIDE or is_in_it):
                        return count
            if y == floor and is_free:  # Friction slows a body that skids.
                speed_x, speed_z = speed_x * (1 - 4 * _TICK / parts), speed_z * (1 - 4 * _TICK / parts)
    return count
