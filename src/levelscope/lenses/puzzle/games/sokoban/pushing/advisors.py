"""The features of a position, and its moves with their weights. A move takes one box as far as it likes."""

from typing import NamedTuple

import numpy as np

from levelscope.lenses.puzzle.engine.keys import Record
from levelscope.lenses.puzzle.games.sokoban.pushing.corrals import completes_pattern, find_forced_corral
from levelscope.lenses.puzzle.games.sokoban.pushing.floor import (
    CELLS,
    MOST_BOXES,
    fill,
    find_cuts,
    find_stances,
    parts_around,
    plugs_at,
    room_of,
    signed,
)
from levelscope.lenses.puzzle.games.sokoban.pushing.freezing import freezes
from levelscope.runtime.arrays import Array
from levelscope.runtime.compiling.instructions import leading_zeros, trailing_zeros
from levelscope.runtime.compiling.kernels import inline_kernel, scalar_kernel

# What counts as packed: a step of the plan, or a box on a goal. Backward, one that is gone, or on a starting cell.
IN_ORDER, ANY_ORDER, UNPACKING, RETURNING = range(4)
MOST_STEPS, MOST_ARRIVALS = 511, 63
_ADVISORS = 7
_HABITS = 1 << 14

# A move is one number, so that the least is the best: its weight, its score, its box and its stance.
STANCE_BITS, MOVE_BITS, SCORE_BITS = 15, 23, 37
LEFT_SHIFT, PUSH_BITS = 28, 11  # A score begins with what is left to pack, and ends with the pushes.
_MOST_PUSHES = (1 << PUSH_BITS) - 1
WEIGHT_SHIFT = MOVE_BITS + SCORE_BITS
_WEIGHTLESS, _MOST_WEIGHT = (1 << WEIGHT_SHIFT) - 1, 7

ADVICE = np.dtype(
    [
        ("mode", "i8"),
        ("moves", "i8"),  # That are listed so far.
        ("room", "i8"),  # The cells that the player can walk to.
        ("best_moves", "i8", _ADVISORS),
        ("times_made", "i4", _HABITS),  # By the hash of a move's two cells.
        ("sinks", "i2", CELLS),  # How many more boxes each cell takes.
        ("step_with", "i2", CELLS),  # The step of the plan that a box on this cell would complete.
        # To match boxes to the plan's arrivals.
        ("owner", "i2", MOST_ARRIVALS),
        ("arrival", "i2", MOST_BOXES),
        ("came_from", "i2", MOST_ARRIVALS),
        ("queue", "i2", MOST_BOXES),
    ],
    align=True,
)


class Plan(NamedTuple):
    """Each step is a set of cells that have boxes. The first is empty, and the last is the goals.

    An arrival is a step that brings in a box. The others only move one that was parked.
    """

    steps: Array  # [step, box], with 0 for none
    distances: Array  # [step, cell]: the pushes to the next step's new cell; -1 if there is no way, and 0 in the step.
    is_on_course: Array  # [step, cell]: whether the plan goes on from there, for the player.
    arrivals_after: Array  # [step], with a bit for each.
    arrivals_from: Array  # [cell], with a bit for each that a box there could make.
    blocks: Array  # [cell, cell]: how many of two boxes there keep the other from the goals.
    sinks: Array  # While unpacking, how many boxes each cell takes. A box that gets there is gone.


class Features(NamedTuple):
    """Of each, less is better."""

    left: int  # Steps or boxes to pack.
    unplaced: int  # Boxes for which the plan has no arrival left.
    strays: int  # Boxes that cannot get to the plan's next cell.
    zones: int
    plugs: int  # Passages that boxes shut, less the boxes that can be walked around.
    blockings: int
    pushes: int


@inline_kernel
def score_of(features: Features) -> int:
    score = (features.left << 3 | min(features.strays + features.unplaced, 7)) << 4 | min(features.zones, 15)
    score = score << 5 | max(min(features.plugs + 12, 31), 0)
    return (score << 5 | min(features.blockings, 31)) << PUSH_BITS | min(features.pushes, _MOST_PUSHES)


@inline_kernel
def habit_of(floor: Record, box: int, target: int) -> int:
    return signed((floor.code[target] ^ 3 * floor.code[box]) & (_HABITS - 1))


@inline_kernel
def is_home(floor: Record, advice: Record, plan: Plan, box: int) -> bool:
    if advice.mode == UNPACKING:
        return box == 0
    return bool(plan.distances[0, box] == 0 if advice.mode == RETURNING else floor.is_goal[box] != 0)


@scalar_kernel
def _step_reached(floor: Record, advice: Record, plan: Plan) -> int:
    """The last step of the plan that is complete. Also fills in `step_with` for the later ones."""
    for cell in range(floor.count):
        advice.step_with[cell] = 0
    for step in range(len(plan.steps) - 1, 0, -1):
        missing = gap = 0
        for index in range(plan.steps.shape[1]):
            if not floor.is_filled[plan.steps[step, index]]:
                missing, gap = missing + 1, signed(plan.steps[step, index])
                if missing > 1:
                    break
        if not missing:
            return step
        if missing == 1 and not advice.step_with[gap]:
            advice.step_with[gap] = step
    return 0


@inline_kernel
def _on_course(plan: Plan, step: int, player: int) -> int:
    """A step does not count if it leaves the player on the wrong side."""
    return step if plan.is_on_course[step, player] else max(step - 1, 0)


@scalar_kernel
def _unplaced(advice: Record, plan: Plan, boxes: Array, step: int) -> int:
    """Those that a largest matching leaves over, which is found by augmenting paths."""
    wanted = free = plan.arrivals_after[step]
    unplaced = 0
    for first in range(len(boxes) if wanted else 0):
        if not plan.distances[step, boxes[first]]:
            continue
        advice.queue[0], done, count, unseen, end = first, 0, 1, wanted, -1
        while done < count and end < 0:
            index = advice.queue[done]
            done += 1
            options = plan.arrivals_from[boxes[index]] & unseen
            unseen &= ~options
            if options & free:
                end = trailing_zeros(options & free)
                advice.came_from[end], options = index, 0
                free ^= 1 << end
            while options:
                arrival = trailing_zeros(options)
                advice.came_from[arrival], advice.queue[count] = index, advice.owner[arrival]
                options &= options - 1
                count += 1
        unplaced += 1 if end < 0 else 0
        while end >= 0:
            index = advice.came_from[end]
            given_up = -1 if index == first else signed(advice.arrival[index])
            advice.owner[end], advice.arrival[index], end = index, end, given_up
    return unplaced


@inline_kernel
def _blockings(plan: Plan, boxes: Array, box: int, step: int) -> int:
    """How many other boxes this one keeps from the goals, or is kept by. A packed box is in nobody's way."""
    count = 0
    for index in range(len(boxes) if plan.distances[step, box] else 0):
        if plan.blocks[box, boxes[index]] and plan.distances[step, boxes[index]]:
            count += plan.blocks[box, boxes[index]]
    return count


@scalar_kernel
def _measured(
    floor: Record, advice: Record, plan: Plan, boxes: Array, step: int, zones: int, plugs: int, blockings: int
) -> Features:
    left = strays = pushes = 0
    for index in range(len(boxes)):
        distance = plan.distances[step, boxes[index]]
        pushes += max(distance, 0)
        left += 0 if is_home(floor, advice, plan, boxes[index]) else 1
        strays += 1 if distance < 0 and advice.mode < UNPACKING else 0
    left = len(plan.steps) - 1 - step if advice.mode == IN_ORDER else left
    return Features(left, _unplaced(advice, plan, boxes, step), strays, zones, plugs, blockings, pushes)


@scalar_kernel
def features_of(floor: Record, advice: Record, plan: Plan, boxes: Array, player: int, zones: int) -> Features:
    step = _on_course(plan, _step_reached(floor, advice, plan), player)
    blockings = plugs = 0
    fill(floor, boxes, 0)
    for index in range(len(boxes)):
        if boxes[index]:
            blockings += _blockings(plan, boxes, signed(boxes[index]), step)
            plugs += plugs_at(floor, signed(boxes[index]))
            floor.is_filled[boxes[index]] = 1
    return _measured(floor, advice, plan, boxes, step, zones, plugs, blockings // 2)


@scalar_kernel
def list_moves(
    floor: Record, corrals: Record, advice: Record, plan: Plan, boxes: Array, player: int, now: Features, moves: Array
) -> int:
    """Returns how many. A move that an advisor picks weighs nothing."""
    pulls, advice.moves, advice.room = 1 if advice.mode >= UNPACKING else 0, 0, 0
    is_forced = not pulls and now.zones > 1 and find_forced_corral(floor, corrals)
    for cell in range(floor.count):
        advice.room += corrals.own_zone[cell]
    for advisor in range(_ADVISORS):
        advice.best_moves[advisor] = -1
    for index in range(len(boxes)):
        box = signed(boxes[index])
        if box and (not is_forced or corrals.is_forced[box]) and _can_be_moved(floor, corrals, box, pulls):
            floor.is_filled[box] = 0
            find_cuts(floor, player)
            stances = find_stances(floor, boxes[index : index + 1], player, pulls)
            _list_moves_of(floor, corrals, advice, plan, boxes, index, stances, now, moves)
            boxes[index], floor.is_filled[box] = box, 1
    for advisor in range(_ADVISORS):
        if advice.best_moves[advisor] >= 0:
            moves[advice.best_moves[advisor]] &= _WEIGHTLESS
    return signed(advice.moves)


@inline_kernel
def _list_moves_of(
    floor: Record,
    corrals: Record,
    advice: Record,
    plan: Plan,
    boxes: Array,
    index: int,
    stances: int,
    now: Features,
    moves: Array,
) -> None:
    """One box is lifted off the floor, and its stances are queued. Of the sinks, it takes only the furthest."""
    box, pulls, has_sink = signed(boxes[index]), advice.mode >= UNPACKING, False
    step = len(plan.steps) - 1 - now.left if advice.mode == IN_ORDER else 0
    step_without, before = _step_reached(floor, advice, plan), plan.distances[step, box]
    other_zones, other_plugs = now.zones - parts_around(floor, box), now.plugs - plugs_at(floor, box)
    other_blockings = now.blockings - _blockings(plan, boxes, box, step)
    for queued in range(stances - 1, -1, -1):
        stance = signed(floor.queue[queued])
        target, is_gone = stance >> 2, advice.sinks[stance >> 2] > 0
        if not floor.steps[stance] or (has_sink and is_gone) or (not pulls and _loses(floor, corrals, stance)):
            continue
        has_sink |= is_gone
        boxes[index] = 0 if is_gone else target
        stand, distance = signed(floor.beside[target, stance & 3]), plan.distances[step, boxes[index]]
        new_step = _on_course(plan, max(step_without, signed(advice.step_with[target])), stand)
        zones = other_zones + (1 if is_gone else parts_around(floor, target))
        plugs = other_plugs + (0 if is_gone else plugs_at(floor, target))
        blockings = max(other_blockings + _blockings(plan, boxes, target, new_step), 0)
        if new_step == step and min(before, distance) > 0 and plan.arrivals_from[box] == plan.arrivals_from[target]:
            after = Features(
                now.left, now.unplaced, now.strays, zones, plugs, blockings, now.pushes + distance - before
            )
        else:
            after = _measured(floor, advice, plan, boxes, new_step, zones, plugs, blockings)
        score = score_of(after) ^ (_MOST_PUSHES if advice.mode == UNPACKING else 0)  # It leads away from the goals.
        weight = _weight(signed(advice.times_made[habit_of(floor, box, target)]))
        moves[advice.moves] = weight << WEIGHT_SHIFT | score << MOVE_BITS | index << STANCE_BITS | stance
        _advise(advice, now, after, room_of(floor, stance) > advice.room + 1, moves)
        advice.moves += 1


@inline_kernel
def _weight(times_made: int) -> int:
    """One more each time that they double, so the search turns from moves that it has often tried."""
    return min(65 - leading_zeros(times_made), _MOST_WEIGHT)


@inline_kernel
def _can_be_moved(floor: Record, corrals: Record, box: int, pulls: int) -> bool:
    for direction in range(4):
        stand = floor.beside[box, direction]
        needed = floor.beside[stand, direction] if pulls else floor.beside[box, direction ^ 1]
        if corrals.own_zone[stand] and not floor.is_filled[needed] and (pulls or not floor.is_barred[needed]):
            return True
    return False


@inline_kernel
def _loses(floor: Record, corrals: Record, stance: int) -> bool:
    target, player = stance >> 2, signed(floor.beside[stance >> 2, stance & 3])
    floor.is_filled[target] = 1
    loses = floor.is_lost[stance] != 0 or freezes(floor, target) or completes_pattern(floor, corrals, target, player)
    floor.is_filled[target] = 0
    return loses


@inline_kernel
def _advise(advice: Record, now: Features, after: Features, gains_room: bool, moves: Array) -> None:
    """Each advisor picks the best of the moves that improve its feature."""
    keeps_plan = after.left <= now.left and after.unplaced <= now.unplaced
    is_harmless = keeps_plan and after.zones <= now.zones
    improves = (
        keeps_plan and after.left < now.left,
        is_harmless and after.left < now.left,
        keeps_plan and after.zones < now.zones,
        is_harmless and after.strays + after.unplaced < now.strays + now.unplaced,
        is_harmless and after.blockings < now.blockings,
        is_harmless and after.plugs < now.plugs,
        keeps_plan and gains_room,
    )
    for advisor in range(_ADVISORS if keeps_plan else 0):
        best = advice.best_moves[advisor]
        if improves[advisor] and (best < 0 or moves[advice.moves] & _WEIGHTLESS < moves[best] & _WEIGHTLESS):
            advice.best_moves[advisor] = advice.moves
