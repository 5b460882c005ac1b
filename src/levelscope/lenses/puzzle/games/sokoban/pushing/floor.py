"""The floor as a graph, and where one box can be taken on it while the others stand still.

Floor cells are numbered from 1, and 0 stands for every wall. Directions are down, up, left and right, so the opposite
of one is `direction ^ 1`. A stance is a box's cell times 4, plus the direction in which the player stands beside it.
"""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple, cast

import numpy as np

from levelscope.lenses.puzzle.engine.keys import Record, new_record
from levelscope.model.puzzles import DIRECTIONS, MAX_SIDE, Cell, Grid
from levelscope.runtime.arrays import Array
from levelscope.runtime.compiling.kernels import inline_kernel, scalar_kernel

# Widens a small number, which Numba would otherwise turn into a float where it meets a signed one.
signed = cast(Callable[[Any], int], np.int64)

CELLS = MAX_SIDE**2 + 1
ANYWHERE, START = 0, 1  # As the player's cell.
_ABOVE = 4  # The side of a cell on which the root of the depth-first search lies.
SIDES = _ABOVE + 1
MOST_BOXES = 256

FLOOR = np.dtype(
    [
        ("count", "i8"),  # Of cells, with the one for walls.
        ("stamp", "i8"),
        ("code", "i8", CELLS),  # A random number for each cell, to hash with.
        ("beside", "u2", (CELLS, 4)),
        ("is_filled", "u1", CELLS),  # With a wall or a box.
        ("is_goal", "u1", CELLS),
        ("is_barred", "u1", CELLS),  # No box may be taken there.
        ("is_lost", "u1", 4 * CELLS),  # No box can be taken to a goal from this stance.
        ("zone", "u2", CELLS),
        ("walk", "u2", CELLS),  # The steps from where its zone was flooded.
        ("queue", "u2", 4 * CELLS),
        # Of the depth-first search that finds the cells at which a box cuts the floor in parts.
        ("entered", "u2", CELLS),
        ("left", "u2", CELLS),
        ("lowest", "u2", CELLS),
        ("parent", "u2", CELLS),
        ("root", "u2", CELLS),
        ("tried", "u1", CELLS),
        # Of the search for a box's stances.
        ("side", "u1", (CELLS, 4)),  # Neighbours with the same number are joined while a box is on the cell.
        ("side_stamp", "i8", CELLS),
        ("stance_stamp", "i8", 4 * CELLS),
        ("steps", "u2", 4 * CELLS),
        ("came_from", "u2", 4 * CELLS),
        # Of the search for frozen boxes.
        ("held", "u2", CELLS),
        ("is_held", "u1", CELLS),
        ("goals", "u2", CELLS),
        ("distances", "i2", CELLS),
    ],
    align=True,
)


class Warehouse(NamedTuple):
    """The part of a level that is not walled off from the player, who starts on cell 1."""

    floor: Record  # With no box on it. The cells from which no goal can be reached are barred.
    places: list[Cell]  # Of each cell.
    boxes: Array
    goals: Array


def load_warehouse(level: Grid) -> Warehouse | None:
    """None if what is walled off makes the level unsolvable."""
    places = [(-2, -2), level.find("@+")[0]]
    numbers = {places[1]: 1}
    floor = new_record(FLOOR)
    for number, (x, y) in enumerate(places):
        for direction, (across, down) in enumerate(DIRECTIONS.values()):
            if level[place := (x + across, y + down)] not in ("#", ""):
                if place not in numbers:
                    numbers[place] = len(places)
                    places.append(place)
                floor["beside"][number, direction] = numbers[place]
    floor["count"], floor["is_filled"][0], floor["is_barred"][0] = len(places), 1, 1
    floor["is_goal"][: len(places)] = [level[place] in (".", "*", "+") for place in places]
    floor["code"][1:] = np.random.default_rng(0).integers(-(2**63), 2**63 - 1, CELLS - 1)
    boxes = np.array([cell for cell, place in enumerate(places) if level[place] in ("$", "*")], np.uint16)
    goals = np.flatnonzero(floor["is_goal"]).astype(np.uint16)
    if len(boxes) != len(goals) or level.count("$") != sum(level[place] == "$" for place in places):
        return None
    floor["is_barred"][: len(places)] = distances_from(floor, goals, (), pulls=True) < 0
    floor["is_lost"] = floor["stance_stamp"] != floor["stamp"]
    return Warehouse(floor, places, boxes, goals)


def distances_from(floor: Record, boxes: Array, fixed: Iterable[int], pulls: bool) -> Array:
    """As `find_distances`, on an empty floor but for the fixed boxes."""
    distances = np.empty(floor["count"], np.int16)
    floor["is_filled"][list(fixed)] = 1
    find_distances(floor, boxes, int(pulls), distances)
    floor["is_filled"][1:] = 0
    return distances


def walks_from(floor: Record, boxes: Iterable[int], player: int) -> list[int]:
    """The steps to each cell, or -1. The floor is empty before and after."""
    floor["is_filled"][list(boxes)], floor["zone"] = 1, 0
    flood(floor, player, 1)
    floor["is_filled"][1:], count = 0, floor["count"]
    walks: list[int] = np.where(floor["zone"][:count], floor["walk"][:count].astype(int), -1).tolist()
    return walks


@scalar_kernel
def flood(floor: Record, start: int, mark: int) -> int:
    """Give this mark to the zone of free cells around `start`. Returns the least of them."""
    floor.zone[start], floor.queue[0], done, count, least = mark, start, 0, 1, start
    floor.walk[start] = 0
    while done < count:
        cell = floor.queue[done]
        done += 1
        for direction in range(4):
            other = floor.beside[cell, direction]
            if not floor.is_filled[other] and floor.zone[other] != mark:
                floor.zone[other], floor.walk[other], floor.queue[count] = mark, floor.walk[cell] + 1, other
                count += 1
                least = min(least, signed(other))
    return least


@inline_kernel
def fill(floor: Record, boxes: Array, value: int) -> None:
    for index in range(len(boxes)):
        floor.is_filled[boxes[index]] = value
    floor.is_filled[0] = 1


@scalar_kernel
def position_hash(floor: Record, boxes: Array, player: int) -> int:
    """The boxes are on the floor. The player's zone is then 1, and no other is marked."""
    clear_zones(floor)
    key = 0 if player == ANYWHERE else 3 * floor.code[flood(floor, player, 1)]
    for index in range(len(boxes)):
        key ^= floor.code[boxes[index]]
    return key


@inline_kernel
def clear_zones(floor: Record) -> None:
    for cell in range(floor.count):
        floor.zone[cell] = 0


@scalar_kernel
def find_cuts(floor: Record, player: int) -> None:
    """Tarjan's search for articulation points, in the player's zone, or in every zone for a player who is ANYWHERE."""
    for cell in range(floor.count):
        floor.entered[cell] = 0
    clock = 0
    for root in range(max(player, 1), player + 1 if player != ANYWHERE else floor.count):
        if floor.is_filled[root] or floor.entered[root]:
            continue
        clock += 1
        cell = root
        floor.entered[cell], floor.lowest[cell], floor.parent[cell], floor.tried[cell] = clock, clock, 0, 0
        while cell:
            if floor.tried[cell] == 4:
                floor.left[cell], floor.root[cell], parent = clock + 1, root, signed(floor.parent[cell])
                floor.lowest[parent] = min(floor.lowest[parent], floor.lowest[cell])
                cell = parent
                continue
            other = signed(floor.beside[cell, floor.tried[cell]])
            floor.tried[cell] += 1
            if floor.entered[other]:
                floor.lowest[cell] = min(floor.lowest[cell], floor.entered[other])
            elif not floor.is_filled[other]:
                clock += 1
                floor.entered[other], floor.lowest[other], floor.parent[other], floor.tried[other] = (
                    clock,
                    clock,
                    cell,
                    0,
                )
                cell = other


@inline_kernel
def side_of(floor: Record, box: int, cell: int) -> int:
    for direction in range(4):
        child = floor.beside[box, direction]
        is_cut_off = floor.entered[child] and floor.parent[child] == box and floor.lowest[child] >= floor.entered[box]
        if is_cut_off and floor.entered[child] <= floor.entered[cell] < floor.left[child]:
            return direction
    return _ABOVE


@scalar_kernel
def parts_around(floor: Record, box: int) -> int:
    """Into how many parts a box on this cell cuts its zone."""
    parts = 1 if floor.parent[box] else 0
    for direction in range(4):
        child = floor.beside[box, direction]
        if floor.entered[child] and floor.parent[child] == box and floor.lowest[child] >= floor.entered[box]:
            parts += 1
    return parts


@scalar_kernel
def room_of(floor: Record, stance: int) -> int:
    """How many cells the player can walk to in this stance."""
    box, root = stance >> 2, floor.root[stance >> 2]
    room = signed(floor.left[root]) - signed(floor.entered[root]) - 1
    for direction in range(4):
        child = floor.beside[box, direction]
        if floor.entered[child] and floor.side[box, direction] == direction:
            size = signed(floor.left[child]) - signed(floor.entered[child])
            if floor.side[box, stance & 3] == direction:
                return size
            room -= size
    return room


@scalar_kernel
def _add_stance(floor: Record, stance: int, before: int, steps: int, count: int) -> int:
    """Queue it, unless the player could walk to it from one that is known."""
    box = stance >> 2
    if floor.stance_stamp[stance] == floor.stamp:
        return count
    if floor.side_stamp[box] != floor.stamp:
        floor.side_stamp[box] = floor.stamp
        for direction in range(4):
            other = signed(floor.beside[box, direction])
            floor.side[box, direction] = _ABOVE + 1 if floor.is_filled[other] else side_of(floor, box, other)
    for direction in range(4):
        if floor.side[box, direction] == floor.side[box, stance & 3]:
            floor.stance_stamp[4 * box + direction] = floor.stamp
    floor.queue[count], floor.steps[stance], floor.came_from[stance] = stance, steps, before
    return count + 1


@scalar_kernel
def find_stances(floor: Record, boxes: Array, player: int, pulls: int) -> int:
    """Queue each stance to which any one of these boxes can be pushed or pulled, nearest first. Returns how many.

    Their cells are free, and `find_cuts` has been run.
    """
    floor.stamp += 1
    count = done = 0
    for index in range(len(boxes)):
        box = signed(boxes[index])
        for direction in range(4):
            other = signed(floor.beside[box, direction])
            if floor.is_filled[other] or floor.is_filled[box]:
                continue
            if player == ANYWHERE or side_of(floor, box, other) == side_of(floor, box, player):
                count = _add_stance(floor, 4 * box + direction, 0, 0, count)
    while done < count:
        stance = signed(floor.queue[done])
        box = stance >> 2
        done += 1
        for direction in range(4):
            target = signed(floor.beside[box, direction if pulls else direction ^ 1])
            if floor.side[box, direction] != floor.side[box, stance & 3] or floor.is_filled[target]:
                continue
            if not floor.is_barred[target] and not (pulls and floor.is_filled[floor.beside[target, direction]]):
                count = _add_stance(floor, 4 * target + direction, stance, signed(floor.steps[stance]) + 1, count)
    return count


@scalar_kernel
def find_distances(floor: Record, boxes: Array, pulls: int, distances: Array) -> None:
    """The fewest pushes or pulls that bring any of these boxes to each cell, wherever the player starts, or -1."""
    for cell in range(floor.count):
        distances[cell] = -1
    find_cuts(floor, signed(ANYWHERE))
    for index in range(find_stances(floor, boxes, signed(ANYWHERE), pulls) - 1, -1, -1):
        distances[floor.queue[index] >> 2] = floor.steps[floor.queue[index]]
    for index in range(len(boxes)):
        distances[boxes[index]] = 0


@inline_kernel
def plugs_at(floor: Record, cell: int) -> int:
    """How many passages a box on this cell would shut, or -1 if it would stand free: the change in Euler number."""
    plugs = -1
    for direction in range(4):
        plugs += 1 - floor.is_filled[floor.beside[cell, direction]]
    for along in range(2):
        for across in range(2, 4):
            one, other = floor.beside[cell, along], floor.beside[cell, across]
            if not (floor.is_filled[one] | floor.is_filled[other] | floor.is_filled[floor.beside[one, across]]):
                plugs -= 1
    return plugs
