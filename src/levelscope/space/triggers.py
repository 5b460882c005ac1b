"""Where a level's triggers can be used from, and the moves that its teleporters and one-way walls change."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from levelscope.model.level import Level
from levelscope.model.mesh import bounds_of
from levelscope.model.workings import Trigger
from levelscope.runtime.arrays import Array
from levelscope.runtime.compiling.kernels import hot_kernel
from levelscope.space import marks as marking
from levelscope.space.columns import CATCH, RIDE
from levelscope.space.fittings import first_stops, marks_for_sight
from levelscope.space.jumps import TELEPORT, USE, Moves, all_moves, moves_of, thinned
from levelscope.space.marks import Marks, MarkSets
from levelscope.space.raster import whole
from levelscope.space.routes import centre
from levelscope.space.sight import Occluders, is_clear
from levelscope.space.surface import NOWHERE, Surface, add_jump

_SHORT_OF = 1.5  # Cells by which a line stops short of its aim, since walls fill all the columns that they touch.
_LOOKOUTS_ACROSS = 96


def nodes_under(surface: Surface, position: ArrayLike, within: float, step: float) -> list[int]:
    """The nodes that feet at a position stand on, or else would fall to, in the nearest columns that have any.

    A mover's top does not hide what is under it. The nearest column is first.
    """
    (x, y, z), frame = np.asarray(position, float).tolist(), surface.frame
    row, place, far = (x - frame.x) / frame.cell - 0.5, (z - frame.z) / frame.cell - 0.5, within / frame.cell
    found = []
    for near_row in range(max(math.ceil(row - far), 0), min(math.floor(row + far) + 1, frame.width)):
        for near_place in range(max(math.ceil(place - far), 0), min(math.floor(place + far) + 1, frame.depth)):
            column = near_row * frame.depth + near_place
            nodes = []
            for node in range(surface.first[column + 1] - 1, surface.first[column] - 1, -1):
                if surface.y[node] <= y + step:
                    nodes += [node] if surface.patch[node] != NOWHERE else []
                    if not surface.flags[node] & RIDE and surface.flags[node] & CATCH != CATCH:
                        break
            if nodes:
                found.append((y - surface.y[nodes[0]] > step, math.hypot(near_row - row, near_place - place), nodes))
    found.sort()
    is_falling, least, _ = found[0] if found else (False, 0.0, [])
    return [node for falls, gap, nodes in found if falls == is_falling and gap <= least + 0.75 for node in nodes]


def touched_by(sets: MarkSets, number: int) -> list[int]:
    """The triggers in a set of marks."""
    return [mark // marking.KINDS for mark in sets.members(number) if mark % marking.KINDS == marking.TOUCHED]


def moves_touching(sets: MarkSets, moves: Moves, triggers: list[int]) -> dict[int, tuple[Array, list[int]]]:
    """For each of some triggers, the numbers of the moves that touch it, and the sets of marks that have it."""
    touching: dict[int, list[int]] = {number: [] for number in triggers}
    for marks in np.unique(moves.marks).tolist() if touching else ():
        for number in touching.keys() & touched_by(sets, marks):
            touching[number].append(marks)
    return {number: (np.flatnonzero(np.isin(moves.marks, marks)), marks) for number, marks in touching.items()}


def without_barred_moves(level: Level, surface: Surface, sets: MarkSets, moves: Moves) -> Moves:
    """Without those that enter a one-way wall from its solid side."""
    walls = {number: one for number, one in enumerate(level.workings.triggers) if one.bars_from is not None}
    is_kept = np.ones(len(moves.sources), np.bool_)
    for number, (entering, marks) in moves_touching(sets, moves, list(walls)).items():
        wall, sources = walls[number], moves.sources[entering]
        assert wall.zone is not None
        ahead = (surface.positions(sources) - bounds_of(wall.zone).mean(axis=0)) @ np.array(wall.bars_from)
        is_kept[entering[(ahead > 0) & ~np.isin(surface.marks[sources], marks)]] = False
    return moves.only(is_kept) if walls else moves


def with_teleports(level: Level, surface: Surface, sets: MarkSets, moves: Moves) -> Moves:
    """A move into a teleporter's zone also leads to its far end, or only there if it is forced."""
    triggers, body = level.workings.triggers, level.body
    teleporters = [number for number, one in enumerate(triggers) if one.sends_to is not None]
    is_kept, added = np.ones(len(moves.sources), np.bool_), []
    for number, (entering, marks) in moves_touching(sets, moves, teleporters).items():
        trigger = triggers[number]
        assert trigger.sends_to is not None
        if any(trigger.facing):
            ahead = (surface.positions(moves.sources[entering]) - trigger.at)[:, ::2] @ trigger.facing
            entering = entering[(ahead > 0) & ~np.isin(surface.marks[moves.sources[entering]], marks)]
        arrivals = nodes_under(surface, trigger.sends_to, 2 * body.radius + surface.frame.cell, body.step)
        is_kept[entering] &= not (trigger.is_forced and arrivals)
        ways_in = thinned(surface, moves.only(entering), 8 * body.height)
        rows = [
            (source, arrival, marking.with_set(sets, met, int(surface.marks[arrival])))
            for source, met in zip(ways_in.sources.tolist(), ways_in.marks.tolist(), strict=True)
            for arrival in {surface.patch[node]: node for node in reversed(arrivals)}.values()
        ]
        added.append(moves_of(surface, np.reshape(rows, (-1, 3)), TELEPORT, number, 0.01 * body.speed))
    return all_moves([moves.only(is_kept), *added])


def uses_of(level: Level, surface: Surface, walls: Occluders, sets: MarkSets) -> Moves:
    """A move on the spot, for each patch from which a trigger can be aimed at, with the movers that may be between."""
    marks, rows = marks_for_sight(level, surface.frame, sets), np.empty((4096, 3), np.int32)
    found = [moves_of(surface, rows[:0], USE)]
    for number, trigger in enumerate(level.workings.triggers):
        if trigger.aims is not None:
            best = np.full(int(surface.patch.max()) + 1, NOWHERE)
            count = _find_uses(surface, walls, marks, _aiming(trigger, level, surface), best, rows)
            for mark in _covers_of(trigger, level):
                rows[:count, 2] = [marking.with_mark(sets, met, mark) for met in rows[:count, 2].tolist()]
            found.append(moves_of(surface, rows[:count], USE, number, 0))
        elif trigger.carried_by is not None:
            found.append(moves_of(surface, _touches_on_mover(level, surface, sets, trigger), USE, number, 0))
    return all_moves(found)


def _covers_of(trigger: Trigger, level: Level) -> Iterator[int]:
    """The marks of the other movers that a target lies inside. A line of sight stops too short to meet those."""
    movers, own = level.workings.movers, {effect.mover for effect in trigger.effects}
    for number, (mover, first) in enumerate(zip(movers, first_stops(movers), strict=False)):
        if trigger.action == "shoot" and trigger.aims is not None and number not in own:
            low, high = bounds_of(mover.triangles) + (mover.stops[mover.rest] or np.inf)
            middle = trigger.aims[:, [0, 1, 3]].mean(axis=0)
            if ((low < middle) & (middle < high)).all() and (high - low).min() <= level.body.radius:
                yield marking.KINDS * (first + mover.rest) + marking.IN_THE_WAY


def _touches_on_mover(level: Level, surface: Surface, sets: MarkSets, trigger: Trigger) -> Array:
    """The rows for a zone that a mover carries: a node of each patch that touches it, at each of the mover's stops."""
    assert trigger.zone is not None and trigger.carried_by is not None
    body, movers, rows = level.body, level.workings.movers, []
    margin = body.radius + surface.frame.cell
    for stop, offset in enumerate(movers[trigger.carried_by].stops, first_stops(movers)[trigger.carried_by]):
        if offset is not None:
            low, high = bounds_of(trigger.zone) + offset
            nodes = nodes_within(surface, low - (margin, body.height, margin), high + np.array([margin, 0, margin]))
            marks = marking.with_mark(sets, 0, marking.KINDS * stop + marking.STOOD_ON)
            rows += [(node, node, marks) for node in nodes[np.unique(surface.patch[nodes], return_index=True)[1]]]
    return np.reshape(rows, (-1, 3))


def nodes_within(surface: Surface, low: Array, high: Array) -> Array:
    """The nodes of patches that lie in a box."""
    nodes = surface.frame.entries_within(surface.first, np.array([low, high])[:, ::2])
    places = surface.positions(nodes)
    return np.asarray(nodes[((places >= low) & (places <= high)).all(axis=1) & (surface.patch[nodes] != NOWHERE)])


class _Aiming(NamedTuple):
    aims: Array
    screens: Array
    facing: tuple[float, float]
    reach: float
    stride: int  # From far off, only some columns are tried.
    eye: float
    below: float  # How far an aim may be under the feet,
    above: float  # and over them.


def _aiming(trigger: Trigger, level: Level, surface: Surface) -> _Aiming:
    assert trigger.aims is not None
    body, facing = level.body, (float(trigger.facing[0]), float(trigger.facing[1]))
    stride = max(int(2 * trigger.reach / surface.frame.cell) // _LOOKOUTS_ACROSS, 1)
    below, above = (
        (math.inf, math.inf) if trigger.any_height else (body.height / 4, 1.25 * body.height + body.jump_height)
    )
    aims = np.ascontiguousarray(trigger.aims, float)
    screens = np.empty((0, 2, 2)) if trigger.screens is None else np.ascontiguousarray(trigger.screens, float)
    return _Aiming(aims, screens, facing, float(trigger.reach), stride, float(body.eye), below, above)


@hot_kernel
def _is_screened(screens: Array, x: float, z: float, to_x: float, to_z: float) -> bool:
    for line in range(len(screens)):
        x0, z0, x1, z1 = screens[line, 0, 0], screens[line, 0, 1], screens[line, 1, 0], screens[line, 1, 1]
        sides = ((x1 - x0) * (z - z0) - (z1 - z0) * (x - x0)) * ((x1 - x0) * (to_z - z0) - (z1 - z0) * (to_x - x0))
        ends = ((to_x - x) * (z0 - z) - (to_z - z) * (x0 - x)) * ((to_x - x) * (z1 - z) - (to_z - z) * (x1 - x))
        if sides < 0 and ends <= 0:
            return True
    return False


@hot_kernel
def _find_uses(surface: Surface, walls: Occluders, marks: Marks, aiming: _Aiming, best: Array, rows: Array) -> int:
    """`best` has the marks of each patch's last use. A patch whose use has none is done."""
    frame, count, stride = surface.frame, whole(0), aiming.stride
    for aim in aiming.aims:
        row, place, far = (aim[0] - frame.x) / frame.cell, (aim[3] - frame.z) / frame.cell, aiming.reach / frame.cell
        north, south = int(min(max(place - far, 0), frame.depth)), int(min(max(place + far + 1, 0), frame.depth))
        for near_row in range(int(max(row - far, 0)), int(min(row + far + 1, frame.width))):
            if near_row % stride and abs(near_row - row) > far / 16:
                continue
            start = near_row * frame.depth
            for node in range(surface.first[start + north], surface.first[start + south]):
                patch, (x, z), y = surface.patch[node], centre(surface, node), np.float64(surface.y[node])
                if patch == NOWHERE or best[patch] == 0 or not aim[1] - aiming.above <= y <= aim[2] + aiming.below:
                    continue
                is_sampled = near_row % stride == surface.cells[node, 1] % stride == 0
                is_near = math.hypot(x - aim[0], z - aim[3]) <= aiming.reach / (1 if is_sampled else 16)
                if not is_near or (x - aim[0]) * aiming.facing[0] + (z - aim[3]) * aiming.facing[1] < 0:
                    continue
                if _is_screened(aiming.screens, x, z, aim[0], aim[3]):
                    continue
                for to_y in (min(max(y + aiming.eye, aim[1]), aim[2]), aim[2], aim[1]):
                    met = _marks_on_line(walls, marks, x, y + aiming.eye, z, aim[0], to_y, aim[3])
                    if met != NOWHERE and met != best[patch] and best[patch] != 0:
                        best[patch], count = met, add_jump(rows, count, node, node, met)
    return count


@hot_kernel
def _marks_on_line(
    walls: Occluders, marks: Marks, x: float, y: float, z: float, to_x: float, to_y: float, to_z: float
) -> int:
    """The set of the marks that a line meets, or NOWHERE if a wall is in its way."""
    frame = walls.frame
    run = (to_x - x) / frame.cell or 1e-12, to_y - y or 1e-12, (to_z - z) / frame.cell or 1e-12
    x, z, length = (x - frame.x) / frame.cell, (z - frame.z) / frame.cell, math.hypot(run[0], run[2])
    stop = 1 - _SHORT_OF / max(length, abs(run[1]) / frame.cell, 1e-9)
    if not is_clear(walls, x, y, z, run, stop):
        return NOWHERE
    count = int(2 * length) + 1
    met = whole(0)
    for tick in range(count + 1):
        share = max(stop, 0.0) * tick / count
        row, place, at = int(x + share * run[0]), int(z + share * run[2]), y + share * run[1]
        if 0 <= row < frame.width and 0 <= place < frame.depth:
            met = marking.marks_between(marks, met, row * frame.depth + place, at - 0.01, at + 0.01)
    return met
