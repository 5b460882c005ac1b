"""The route as a body moves along it. A play says where each jump begins and lands, so the arcs between are drawn."""

import math
from typing import NamedTuple

import numpy as np

from levelscope.lenses.explore.finishing import Play
from levelscope.model.body import Body
from levelscope.runtime.arrays import Array
from levelscope.space.jumps import FALL, LAUNCH, LEAP
from levelscope.space.routes import LENGTH, X, Z

_SHARES = np.linspace(0, 1, 13)[1:]  # of a flight
_USUAL_GRAVITY, _CLEARANCE = 16, 0.3  # in body heights
_TELEPORT_SECONDS = 0.3


class Replay(NamedTuple):
    positions: Array
    times: Array
    teleports: list[int]  # The positions that the body comes to by no way at all.
    step_times: list[float]


def replay_of(play: Play, body: Body) -> Replay:
    places = play.walk[:, X : Z + 1]
    positions, times, row_times, teleports = [places[0]], [0.0], [0.0], []
    for row in range(1, len(places)):
        start, end, kind, now = places[row - 1], places[row], play.kinds[row], times[-1]
        if kind in (FALL, LEAP, LAUNCH):
            arc, seconds = _flight(start, end, kind, body)
            positions += list(arc)
            times += list(now + seconds * _SHARES)
        elif play.walk[row, LENGTH] == 0 and (start != end).any():
            teleports.append(len(positions) + 1)
            positions += [start, end]
            times += [now + _TELEPORT_SECONDS] * 2
        else:
            positions.append(end)
            times.append(now + math.dist(start, end) / body.speed)
        row_times.append(times[-1])
    return Replay(np.array(positions), np.array(times), teleports, [row_times[row] for row in play.step_rows])


def _flight(start: Array, end: Array, kind: int, body: Body) -> tuple[Array, float]:
    """The lowest parabola that gets there at the body's speed, and is no higher than it can jump."""
    rise, across, gravity = end[1] - start[1], math.dist(start[::2], end[::2]), _gravity_of(body)
    pace = max(across / body.speed * math.sqrt(gravity / 2), 1e-9)
    needed = max((pace**2 + rise) / (2 * pace), 0) ** 2 if pace**2 > rise else rise
    highest = {FALL: 0, LEAP: body.highest_jump, LAUNCH: max(rise, 0) + across / 2 + body.height}[kind]
    top = max(min(max(needed, max(rise, 0) + _CLEARANCE * body.height), highest), rise)
    up, down = math.sqrt(top), math.sqrt(top - rise)
    arc = start + _SHARES[:, None] * (end - start)
    arc[:, 1] = start[1] + top - (_SHARES * (up + down) - up) ** 2
    return arc, max((up + down) * math.sqrt(2 / gravity), across / (2 * body.speed))


def _gravity_of(body: Body) -> float:
    seconds = (body.jump_distance - 2 * body.overhang[0]) / body.speed
    return 8 * body.jump_height / seconds**2 if body.jump_height and seconds > 0 else _USUAL_GRAVITY * body.height
