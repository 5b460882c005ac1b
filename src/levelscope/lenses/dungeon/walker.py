"""The corridor walker of the paper's section 6.1, which digs a level's floor.

It keeps clear of what it has dug, and goes back to an earlier stop when it is boxed in. Every corridor is at least 2
tiles wide and starts in dug floor, so the player can walk all of a level.
"""

import random
from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple, TypeVar

from levelscope.search.generations import Genome

Item = TypeVar("Item")

_WAYS = ((1, 0), (0, 1), (-1, 0), (0, -1))
_CLEARANCE = 2  # A wall for each side.


class Box(NamedTuple):
    """Its ends are left out."""

    x0: int
    y0: int
    x1: int
    y1: int

    @classmethod
    def around(cls, x: int, y: int, width: int, height: int) -> "Box":
        return cls(x - width // 2, y - height // 2, x - width // 2 + width, y - height // 2 + height)

    def grown(self, x: int, y: int) -> "Box":
        return Box(self.x0 - x, self.y0 - y, self.x1 + x, self.y1 + y)

    def meets_any(self, others: list["Box"]) -> bool:
        left, top, right, bottom = self
        return any(left < x1 and x0 < right and top < y1 and y0 < bottom for x0, y0, x1, y1 in reversed(others))


class Stop(NamedTuple):
    """A room, or the square in which a corridor ends."""

    x: int
    y: int
    box: Box
    is_room: bool
    way: int
    depth: int
    before: int = -1  # The stop that it was dug from,
    corridor: Box | None = None  # and by what.


class Dice:
    """Only `random()` is promised to give the same numbers in every Python."""

    def __init__(self, seed: object) -> None:
        self.share = random.Random(str(seed)).random

    def between(self, low: float, high: float) -> int:
        return int(low + self.share() * (high - low + 1))

    def about(self, middle: int, reach: int) -> int:
        return middle - reach + self.between(0, 2 * reach)

    def choice(self, items: Sequence[Item]) -> Item:
        return items[self.between(0, len(items) - 1)]


def dig(genome: Genome) -> tuple[list[Box], Stop, Stop]:
    """The floor's boxes, the first being the start's room; and the stops of the start and the goal."""
    walker = _Walker(genome)
    walker.walk()
    stops = _without_dead_ends(walker.stops)
    boxes = [box for stop in stops for box in (stop.box, stop.corridor) if box]
    dice = Dice(f"{genome['layout_seed']} loops")
    for one, other in combinations([stop.box for stop in stops if stop.is_room], 2):
        if dice.share() < genome["loop_frequency"]:
            boxes += _shortcut(one, other, boxes, genome)
    return boxes, stops[0], max(stops[1:], key=lambda stop: stop.depth)


class _Walker:
    def __init__(self, genome: Genome) -> None:
        self.genome, self.size = genome, int(genome["canvas_size"])
        dice = Dice(genome["layout_seed"])
        x, y = (dice.between(self.size // 4, self.size * 3 // 4) for _ in "xy")
        side = int(genome["room_size_min"])
        self.stops = [Stop(x, y, Box.around(x, y, side, side), True, dice.between(0, 3), 0)]
        self.dug, self.length, self.rooms = [self.stops[0].box], 0, 1

    def walk(self) -> None:
        free, stretches = [0], 0
        while free and self.rooms < self.genome["max_rooms"] and (self.rooms < 2 or self._length_left() > 0):
            # Each stretch has its own dice, so that a changed gene leaves the other choices as they were.
            dice, stretches = Dice(f"{self.genome['layout_seed']} {stretches}"), stretches + 1
            earlier, branches = dice.choice(free), dice.share() < self.genome["branch_frequency"]
            here = earlier if branches else free[-1]
            if self._stretch(here, dice):
                free.append(len(self.stops) - 1)
            else:
                free.remove(here)

    def _length_left(self) -> float:
        return self.genome["total_length"] - self.length

    def _ranged(self, dice: Dice, gene: str) -> int:
        return dice.between(self.genome[f"{gene}_min"], self.genome[f"{gene}_max"])

    def _stretch(self, start: int, dice: Dice) -> bool:
        here, least = self.stops[start], int(self.genome["room_size_min"])
        turn, turns = 1 if dice.share() < 0.5 else 3, dice.share() < self.genome["rotation_frequency"]
        length, width = self._ranged(dice, "corridor_length"), self._ranged(dice, "corridor_width")
        width = width if here.is_room else here.box.x1 - here.box.x0
        room = self._ranged(dice, "room_size"), self._ranged(dice, "room_size")
        wants_room = dice.share() < self.genome["room_frequency"] or length + max(room) >= self._length_left()
        for end in [room, (least, least)] * wants_room + [(width, width)]:
            for tried in (length, int(self.genome["corridor_length_min"])):
                for change in (turn, -turn, 0, 2) if turns else (0, turn, -turn, 2):
                    if self._dig(start, (here.way + change) % 4, tried, width, end):
                        return True
        return False

    def _dig(self, start: int, way: int, length: int, width: int, end: tuple[int, int]) -> bool:
        here, (step_x, step_y) = self.stops[start], _WAYS[way]
        to_edge = abs(here.box[(2, 3, 0, 1)[way]] - (here.x if step_x else here.y))
        distance = to_edge + length + end[way % 2] // 2
        x, y = here.x + step_x * distance, here.y + step_y * distance
        box = Box.around(x, y, *end)
        if min(box) < 1 or max(box) >= self.size or box.grown(_CLEARANCE, _CLEARANCE).meets_any(self.dug):
            return False
        corridor = _between(here.box, box, Box.around(x, y, width, width), along_x=bool(step_x))
        if corridor.grown(_CLEARANCE * abs(step_y), _CLEARANCE * abs(step_x)).meets_any(self.dug):
            return False
        is_room = end != (width, width)
        self.stops.append(Stop(x, y, box, is_room, way, here.depth + distance, start, corridor))
        self.dug += [corridor, box]
        self.length, self.rooms = self.length + distance, self.rooms + is_room
        return True


def _between(one: Box, other: Box, lane: Box, along_x: bool) -> Box:
    """The gap between two boxes, as wide as `lane`."""
    if along_x:
        return Box(min(one.x1, other.x1), lane.y0, max(one.x0, other.x0), lane.y1)
    return Box(lane.x0, min(one.y1, other.y1), lane.x1, max(one.y0, other.y0))


def _without_dead_ends(stops: list[Stop]) -> list[Stop]:
    """Only the stops that lead to a room, unless the start's is the only one."""
    useful = {0}
    for number in range(len(stops) - 1, 0, -1):
        if stops[number].is_room or number in useful:
            useful |= {number, stops[number].before}
    return [stops[number] for number in sorted(useful)] if len(useful) > 1 else stops


def _shortcut(one: Box, other: Box, dug: list[Box], genome: Genome) -> list[Box]:
    """A straight corridor between two rooms that face each other, if one fits."""
    width = int(genome["corridor_width_min"])
    shared = Box(max(one.x0, other.x0), max(one.y0, other.y0), min(one.x1, other.x1), min(one.y1, other.y1))
    wide, high = shared.x1 - shared.x0, shared.y1 - shared.y0
    if max(wide, high) < width + 2 or -min(wide, high) > genome["corridor_length_max"]:
        return []
    lane, along_x = Box.around((shared.x0 + shared.x1) // 2, (shared.y0 + shared.y1) // 2, width, width), high > wide
    corridor = _between(one, other, lane, along_x)
    return [] if corridor.grown(_CLEARANCE * (not along_x), _CLEARANCE * along_x).meets_any(dug) else [corridor]
