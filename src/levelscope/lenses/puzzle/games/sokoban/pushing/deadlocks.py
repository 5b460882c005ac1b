"""Positions that cannot be won: frozen boxes, goals that they shut off, and corrals that cannot be opened."""

import numpy as np

from levelscope.lenses.puzzle.engine.keys import Record
from levelscope.lenses.puzzle.games.sokoban.pushing.floor import CELLS, clear_zones, find_distances, flood, signed
from levelscope.runtime.arrays import Array
from levelscope.runtime.compiling.kernels import inline_kernel, scalar_kernel

_CORRAL_BOXES, _CORRAL_STATES = 12, 300  # At most, in the search of one corral.
_REMEMBERED = 1 << 16

SCRATCH = np.dtype(
    [
        ("verdicts", "i8", _REMEMBERED),  # A corral's hash, whose lowest bit is set if it is dead.
        ("hashes", "i8", _CORRAL_STATES),
        ("states", "u2", (_CORRAL_STATES, _CORRAL_BOXES + 1)),  # The boxes, with 0 for one that is out, and the player.
        ("is_held", "u1", CELLS),
        ("in_corral", "u1", CELLS),
        ("cells", "u2", CELLS),
        ("sources", "u2", CELLS),
        ("distances", "i2", CELLS),
    ],
    align=True,
)


@inline_kernel
def _can_move(floor: Record, is_fixed: Array, box: int) -> bool:
    for direction in (0, 2):
        one, other = floor.beside[box, direction], floor.beside[box, direction + 1]
        is_free = one and other and not is_fixed[one] and not is_fixed[other]
        if is_free and not (floor.is_barred[one] and floor.is_barred[other]):
            return True
    return False


@scalar_kernel
def _release(floor: Record, scratch: Record, count: int) -> int:
    """Of the first `cells`, which are held, let go all that could move in some order. Returns how many are frozen."""
    index = 0
    while index < count:
        if _can_move(floor, scratch.is_held, signed(scratch.cells[index])):
            count -= 1
            scratch.is_held[scratch.cells[index]], scratch.cells[index], index = 0, scratch.cells[count], 0
        else:
            index += 1
    return count


@scalar_kernel
def freezes(floor: Record, scratch: Record, box: int) -> bool:
    """Whether a box that has just come to this cell leaves one off its goal that can never move."""
    if _can_move(floor, floor.is_filled, box):
        return False
    scratch.cells[0], scratch.is_held[box], done, count = box, 1, 0, 1
    while done < count:
        for direction in range(4):
            other = floor.beside[scratch.cells[done], direction]
            if other and floor.is_filled[other] and not scratch.is_held[other]:
                scratch.cells[count], scratch.is_held[other] = other, 1
                count += 1
        done += 1
    is_dead = False
    for index in range(_release(floor, scratch, count)):
        scratch.is_held[scratch.cells[index]] = 0
        is_dead |= not floor.is_goal[scratch.cells[index]]
    return is_dead


@inline_kernel
def fill(floor: Record, boxes: Array, value: int) -> None:
    for index in range(len(boxes)):
        floor.is_filled[boxes[index]] = value
    floor.is_filled[0] = 1


@scalar_kernel
def shuts_off_goals(floor: Record, scratch: Record, boxes: Array) -> bool:
    """Whether the frozen boxes keep another box from every goal, or every box from a goal. The floor must be empty."""
    for index in range(len(boxes)):
        scratch.cells[index], scratch.is_held[boxes[index]] = boxes[index], 1
    frozen = scratch.cells[: _release(floor, scratch, len(boxes))]
    if not len(frozen):
        return False
    fill(floor, frozen, 1)
    goals = 0
    for cell in range(floor.count):
        scratch.is_held[cell] = 0
        if floor.is_goal[cell]:
            scratch.sources[goals] = cell
            goals += 1
    is_dead = False
    for pulls in range(2):
        starts, ends = (scratch.sources[:goals], boxes) if pulls else (boxes, scratch.sources[:goals])
        find_distances(floor, starts, pulls, scratch.distances)
        for index in range(len(ends)):
            is_dead |= scratch.distances[ends[index]] < 0
    fill(floor, frozen, 0)
    return is_dead


@scalar_kernel
def gather_corral(floor: Record, scratch: Record, seed: int, is_wide: int) -> int:
    """Make the first state of a corral's search: the boxes around the zone of `seed`. Gives their number, or 0.

    The player's zone is 1. A wide corral also takes in the boxes and the zones that its boxes touch.
    """
    for cell in range(floor.count):
        scratch.in_corral[cell] = 0
    scratch.cells[0], scratch.in_corral[seed], done, count, boxes = seed, 1, 0, 1, 0
    while done < count:
        cell = scratch.cells[done]
        done += 1
        for direction in range(4 if is_wide or not floor.is_filled[cell] else 0):
            other = floor.beside[cell, direction]
            if not other or scratch.in_corral[other] or floor.zone[other] == 1:
                continue
            scratch.cells[count], scratch.in_corral[other] = other, 1
            count += 1
            if floor.is_filled[other]:
                if boxes == _CORRAL_BOXES:
                    return 0
                scratch.states[0, boxes] = other
                boxes += 1
    return boxes


@scalar_kernel
def is_dead_corral(floor: Record, scratch: Record, boxes: int, player: int) -> bool:
    """Whether, with only its own boxes, the player cannot get each out or onto a goal. The floor is empty."""
    scratch.states[0, boxes], key = player, floor.code[scratch.cells[0]] * 5
    for index in range(boxes):
        key ^= floor.code[scratch.states[0, index]]
    fill(floor, scratch.states[0, :boxes], 1)
    clear_zones(floor)
    key = (key ^ 3 * floor.code[flood(floor, player, 1)]) & ~1
    fill(floor, scratch.states[0, :boxes], 0)
    slot = key >> 1 & (_REMEMBERED - 1)
    if scratch.verdicts[slot] & ~1 != key:
        scratch.verdicts[slot] = key if _may_open(floor, scratch, boxes) else key | 1
    return bool(scratch.verdicts[slot] & 1)


@inline_kernel
def _may_open(floor: Record, scratch: Record, boxes: int) -> bool:
    """A depth-first search. A box that is pushed out of the corral is taken away, which can only help."""
    waiting, seen = 1, 0
    while waiting:
        waiting -= 1
        state = scratch.sources[: boxes + 1]
        for index in range(boxes + 1):
            state[index] = scratch.states[waiting, index]
        fill(floor, state[:boxes], 1)
        clear_zones(floor)
        key, is_home = 3 * floor.code[flood(floor, signed(state[boxes]), 1)], True
        for index in range(boxes):
            key ^= floor.code[state[index]]
            is_home &= state[index] == 0 or floor.is_goal[state[index]] != 0
        is_new = True
        for index in range(seen):
            is_new &= scratch.hashes[index] != key
        if is_home or max(seen + 1, waiting + 4 * boxes) >= _CORRAL_STATES:
            fill(floor, state[:boxes], 0)
            return True
        if is_new:
            scratch.hashes[seen] = key
            seen += 1
            waiting = _add_pushes(floor, scratch, state, waiting)
        fill(floor, state[:boxes], 0)
    return False


@inline_kernel
def _add_pushes(floor: Record, scratch: Record, state: Array, waiting: int) -> int:
    boxes = len(state) - 1
    for index in range(boxes):
        box = state[index]
        for direction in range(4 if box else 0):
            target = signed(floor.beside[box, direction])
            if floor.zone[floor.beside[box, direction ^ 1]] != 1 or floor.is_filled[target] or floor.is_barred[target]:
                continue
            floor.is_filled[box], floor.is_filled[target] = 0, 1
            if not freezes(floor, scratch, target):
                for other in range(boxes):
                    scratch.states[waiting, other] = state[other]
                scratch.states[waiting, index] = target if scratch.in_corral[target] else 0
                scratch.states[waiting, boxes] = box
                waiting += 1
            floor.is_filled[box], floor.is_filled[target] = 1, 0
    return waiting
