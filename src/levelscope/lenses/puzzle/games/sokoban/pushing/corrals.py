"""Corrals, which are zones that boxes shut the player out of. One that cannot be cleared loses the level.

The fewest boxes that make a corral dead are remembered as a pattern, so that no move completes it again.
"""

import numpy as np

from levelscope.lenses.puzzle.engine.keys import Record
from levelscope.lenses.puzzle.games.sokoban.pushing.floor import CELLS, fill, position_hash, signed
from levelscope.lenses.puzzle.games.sokoban.pushing.freezing import freezes
from levelscope.runtime.arrays import Array
from levelscope.runtime.compiling.kernels import inline_kernel, scalar_kernel, unsigned

_MOST_BOXES, _MOST_STATES = 12, 120  # In the search of one corral.
_MOST_WAITING, _SEEN = 1 << 11, 1 << 11
_HARMLESS, _PATTERNS, _ENTRIES = 1 << 16, 1 << 12, 256

CORRALS = np.dtype(
    [
        # The corral in hand, and its search.
        ("searches", "i8"),
        ("seen", "i8", _SEEN),
        ("harmless", "i8", _HARMLESS),  # The hashes of corrals that were not found dead.
        ("in_corral", "u1", CELLS),
        ("cells", "u2", CELLS),
        ("boxes", "u2", _MOST_BOXES),
        ("state", "u2", _MOST_BOXES),  # The boxes, with 0 for one that is out.
        ("waiting", "u2", (_MOST_WAITING, _MOST_BOXES + 1)),  # Each ends with the player.
        # The patterns, from 1. Each box of one is an entry of its cell, which keeps the newest.
        ("patterns", "i8"),
        ("pattern_boxes", "u2", (_PATTERNS, _MOST_BOXES)),
        ("pattern_zone", "u1", (_PATTERNS, CELLS // 8 + 1)),  # A bit for each cell that the player may be on.
        ("entry_count", "i4", CELLS),
        ("entries", "u2", (CELLS, _ENTRIES, 3)),  # Two more of its boxes, to test first, and its number.
        # Of the position in hand.
        ("own_zone", "u1", CELLS),  # Where the player can walk. The caller fills it in.
        ("is_tried", "u1", CELLS),
        ("is_forced", "u1", CELLS),
    ],
    align=True,
)


@scalar_kernel
def _gather(floor: Record, corrals: Record, seed: int, is_wide: int) -> int:
    """Take in hand the zone of `seed` and the boxes around it. Gives their number, or 0 if they are too many.

    A wide corral also takes in the boxes and the zones that its boxes touch.
    """
    for cell in range(floor.count):
        corrals.in_corral[cell] = 0
    corrals.cells[0], corrals.in_corral[seed], done, count, boxes = seed, 1, 0, 1, 0
    while done < count:
        cell = corrals.cells[done]
        done += 1
        for direction in range(4 if is_wide or not floor.is_filled[cell] else 0):
            other = floor.beside[cell, direction]
            if not other or corrals.in_corral[other] or corrals.own_zone[other]:
                continue
            corrals.cells[count], corrals.in_corral[other] = other, 1
            count += 1
            if floor.is_filled[other]:
                if boxes == _MOST_BOXES:
                    return 0
                corrals.boxes[boxes] = other
                boxes += 1
    return boxes


@scalar_kernel
def makes_dead_corral(floor: Record, corrals: Record, boxes: Array, moved: int, player: int) -> bool:
    """Whether the box that has just moved bounds a corral that cannot be cleared."""
    for is_wide in range(2):
        for direction in range(4):
            seed = signed(floor.beside[moved, direction])
            if is_wide and seed and floor.is_filled[seed]:
                seed = _corral_beside(floor, corrals, seed)
            if floor.is_filled[seed] or corrals.own_zone[seed]:
                continue
            count = _gather(floor, corrals, seed, is_wide)
            fill(floor, boxes, 0)
            is_dead = count > 0 and _is_dead(floor, corrals, corrals.boxes[:count], player)
            fill(floor, boxes, 1)
            if is_dead:
                return True
    return False


@inline_kernel
def _corral_beside(floor: Record, corrals: Record, box: int) -> int:
    for direction in range(4):
        cell = signed(floor.beside[box, direction])
        if not floor.is_filled[cell] and not corrals.own_zone[cell]:
            return cell
    return 0


@inline_kernel
def _is_dead(floor: Record, corrals: Record, boxes: Array, player: int) -> bool:
    """The floor is empty."""
    fill(floor, boxes, 1)
    key = position_hash(floor, boxes, player)
    fill(floor, boxes, 0)
    if corrals.harmless[key & (_HARMLESS - 1)] == key:
        return False
    if _may_clear(floor, corrals, boxes, player):
        corrals.harmless[key & (_HARMLESS - 1)] = key
        return False
    if corrals.patterns + 1 < _PATTERNS:
        for index in range(len(boxes) - 1, -1, -1):
            box, boxes[index] = boxes[index], 0
            if _may_clear(floor, corrals, boxes, player):
                boxes[index] = box
        _remember(floor, corrals, boxes, player)
    return True


@scalar_kernel
def _may_clear(floor: Record, corrals: Record, boxes: Array, player: int) -> bool:
    """A depth-first search to get each box out or onto a goal. One that is out is taken away, which can only help."""
    corrals.searches += 1
    state, waiting, budget = corrals.state[: len(boxes)], 1, _MOST_STATES
    for index in range(len(boxes)):
        corrals.waiting[0, index] = boxes[index]
    corrals.waiting[0, _MOST_BOXES] = player
    while waiting:
        waiting -= 1
        is_home = True
        for index in range(len(state)):
            state[index] = corrals.waiting[waiting, index]
            is_home &= state[index] == 0 or floor.is_goal[state[index]] != 0
        if is_home or not budget or waiting + 4 * len(state) >= _MOST_WAITING:
            return True
        fill(floor, state, 1)
        key = position_hash(floor, state, signed(corrals.waiting[waiting, _MOST_BOXES])) + corrals.searches
        if corrals.seen[key & (_SEEN - 1)] != key:
            corrals.seen[key & (_SEEN - 1)] = key
            budget -= 1
            waiting = _add_pushes(floor, corrals, state, waiting)
        fill(floor, state, 0)
    return False


@inline_kernel
def _add_pushes(floor: Record, corrals: Record, state: Array, waiting: int) -> int:
    """Those that take a box out come last, to be tried first."""
    for is_out in range(2):
        for index in range(len(state)):
            box = signed(state[index])
            for side in range(4 if box else 0):
                target = signed(floor.beside[box, side ^ 1])
                if floor.zone[floor.beside[box, side]] != 1 or corrals.in_corral[target] == is_out:
                    continue
                if floor.is_filled[target] or floor.is_lost[4 * target + side]:
                    continue
                floor.is_filled[box], floor.is_filled[target] = 0, 1
                if not freezes(floor, target) and not completes_pattern(floor, corrals, target, box):
                    for other in range(len(state)):
                        corrals.waiting[waiting, other] = state[other]
                    corrals.waiting[waiting, index] = 0 if is_out else target
                    corrals.waiting[waiting, _MOST_BOXES] = box
                    waiting += 1
                floor.is_filled[box], floor.is_filled[target] = 1, 0
    return waiting


@inline_kernel
def _remember(floor: Record, corrals: Record, boxes: Array, player: int) -> None:
    corrals.patterns += 1
    pattern, cells, count = corrals.patterns, corrals.pattern_boxes[corrals.patterns], 0
    for index in range(len(boxes)):
        if boxes[index]:
            cells[count] = boxes[index]
            count += 1
    for index in range(count):
        entry = corrals.entries[cells[index], corrals.entry_count[cells[index]] % _ENTRIES]
        entry[0], entry[1], entry[2] = cells[(index + 1) % count], cells[index - 1 if index else count - 1], pattern
        corrals.entry_count[cells[index]] += 1
    fill(floor, boxes, 1)
    position_hash(floor, boxes, player)
    fill(floor, boxes, 0)
    zone = corrals.pattern_zone[pattern]
    for cell in range(floor.count):
        zone[cell >> 3] |= floor.zone[cell] << (cell & 7)


@inline_kernel
def _holds(floor: Record, corrals: Record, pattern: int, player: int) -> bool:
    for index in range(_MOST_BOXES):
        if not floor.is_filled[corrals.pattern_boxes[pattern, index]]:
            return False
    return bool(corrals.pattern_zone[pattern, player >> 3] >> (player & 7) & 1)


@scalar_kernel
def completes_pattern(floor: Record, corrals: Record, moved: int, player: int) -> bool:
    entries = corrals.entries[moved]
    for index in range(min(corrals.entry_count[moved], _ENTRIES)):
        may_hold = floor.is_filled[entries[unsigned(index), 0]] & floor.is_filled[entries[unsigned(index), 1]]
        if may_hold and _holds(floor, corrals, signed(entries[index, 2]), player):
            return True
    return False


@scalar_kernel
def has_newer_pattern(floor: Record, corrals: Record, known: int, player: int) -> bool:
    """Whether any holds that was found after the first so many."""
    pattern = corrals.patterns
    while pattern > known and not _holds(floor, corrals, pattern, player):
        pattern -= 1
    return bool(pattern > known)


@scalar_kernel
def find_forced_corral(floor: Record, corrals: Record) -> bool:
    """Mark in `is_forced` the PI-corral with the fewest pushes, if there is one.

    It is not finished, its boxes can only be pushed inward, and the player can make each such push now. Some solution
    then begins with one of them, if there is any solution.
    """
    fewest = CELLS
    for is_wide in range(2):
        for cell in range(floor.count):
            corrals.is_tried[cell] = floor.is_filled[cell] | corrals.own_zone[cell]
        for seed in range(floor.count):
            if corrals.is_tried[seed]:
                continue
            count, is_finished = _gather(floor, corrals, seed, is_wide), True
            for cell in range(floor.count):
                corrals.is_tried[cell] |= corrals.in_corral[cell]
                is_finished &= not corrals.in_corral[cell] or floor.is_filled[cell] == floor.is_goal[cell]
            pushes = _inward_pushes(floor, corrals, count) if count and not is_finished else CELLS
            if pushes < fewest:
                fewest = pushes
                for cell in range(floor.count):
                    corrals.is_forced[cell] = corrals.in_corral[cell]
    return fewest < CELLS


@inline_kernel
def _inward_pushes(floor: Record, corrals: Record, count: int) -> int:
    """Or CELLS, if the first push of any of the corral's boxes could be some other."""
    pushes = 0
    for index in range(count):
        for side in range(4):
            stand, target = floor.beside[corrals.boxes[index], side], floor.beside[corrals.boxes[index], side ^ 1]
            is_blocked = floor.is_barred[target] or (corrals.in_corral[target] and floor.is_filled[target])
            if stand and not corrals.in_corral[stand] and not is_blocked:
                if not (corrals.in_corral[target] and corrals.own_zone[stand]):
                    return CELLS
                pushes += 1
    return pushes
