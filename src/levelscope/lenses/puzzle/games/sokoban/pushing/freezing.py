"""Boxes that can never move again, which lose the level if they are off the goals or shut some off."""

from levelscope.lenses.puzzle.engine.keys import Record
from levelscope.lenses.puzzle.games.sokoban.pushing.floor import fill, find_distances, signed
from levelscope.runtime.arrays import Array
from levelscope.runtime.compiling.kernels import inline_kernel, scalar_kernel


@inline_kernel
def _can_move(floor: Record, is_fixed: Array, box: int) -> bool:
    for direction in (0, 2):
        one, other = floor.beside[box, direction], floor.beside[box, direction + 1]
        is_free = one and other and not is_fixed[one] and not is_fixed[other]
        if is_free and not (floor.is_barred[one] and floor.is_barred[other]):
            return True
    return False


@scalar_kernel
def _release(floor: Record, count: int) -> int:
    """Of the first `held`, let go all that could move in some order. Returns how many are frozen."""
    index = 0
    while index < count:
        if _can_move(floor, floor.is_held, signed(floor.held[index])):
            count -= 1
            floor.is_held[floor.held[index]], floor.held[index], index = 0, floor.held[count], 0
        else:
            index += 1
    return count


@scalar_kernel
def freezes(floor: Record, box: int) -> bool:
    """Whether a box that has just come to this cell leaves one off its goal that can never move."""
    if _can_move(floor, floor.is_filled, box):
        return False
    floor.held[0], floor.is_held[box], done, count = box, 1, 0, 1
    while done < count:
        for direction in range(4):
            other = floor.beside[floor.held[done], direction]
            if other and floor.is_filled[other] and not floor.is_held[other]:
                floor.held[count], floor.is_held[other] = other, 1
                count += 1
        done += 1
    is_dead = False
    for index in range(_release(floor, count)):
        floor.is_held[floor.held[index]] = 0
        is_dead |= not floor.is_goal[floor.held[index]]
    return is_dead


@scalar_kernel
def shuts_off_goals(floor: Record, boxes: Array, moved: int) -> bool:
    """Whether, with the moved box frozen on a goal, another box can reach no goal, or no box can reach some goal."""
    if not floor.is_goal[moved] or _can_move(floor, floor.is_filled, moved):
        return False
    for index in range(len(boxes)):
        floor.held[index], floor.is_held[boxes[index]] = boxes[index], 1
    frozen = floor.held[: _release(floor, len(boxes))]
    if not len(frozen):
        return False
    fill(floor, boxes, 0)
    fill(floor, frozen, 1)
    goals = 0
    for cell in range(floor.count):
        floor.is_held[cell] = 0
        if floor.is_goal[cell]:
            floor.goals[goals] = cell
            goals += 1
    is_dead = False
    for pulls in range(2):
        starts, ends = (floor.goals[:goals], boxes) if pulls else (boxes, floor.goals[:goals])
        find_distances(floor, starts, pulls, floor.distances)
        for index in range(len(ends)):
            is_dead |= floor.distances[ends[index]] < 0
    fill(floor, boxes, 1)
    return is_dead
