"""The corridor walker of the paper's section 6.1. It digs corridors and rooms, and then furnishes them.

The walker keeps clear of what it has dug, and goes back to an earlier stop when it is boxed in. Every corridor is at
least 2 tiles wide and starts in dug floor, so the player can walk all of a level.
"""

import random
from bisect import bisect_left
from collections.abc import Mapping
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from levelscope.model.dungeon import COIN, FLOOR, GHOST, GOAL, HEART, OUTSIDE, START, WALL, Dungeon
from levelscope.runtime.arrays import Array
from levelscope.runtime.errors import InputError, require_range, unknown
from levelscope.search.evolve import Gene, Genome, random_genome

# Lengths are in tiles. The counts span those of the study's levels, as the emotion models know no others.
GENES = (
    Gene("canvas_size", 60, 120),
    Gene("total_length", 60, 400),
    Gene("rotation_frequency", 0.1, 1.0),
    Gene("room_frequency", 0.2, 1.0),
    Gene("branch_frequency", 0.0, 0.4),
    Gene("max_rooms", 2, 12),
    Gene("corridor_width_min", 2, 3),
    Gene("corridor_width_max", 3, 5),
    Gene("room_size_min", 8, 11),
    Gene("room_size_max", 11, 20),
    Gene("corridor_length_min", 4, 10),
    Gene("corridor_length_max", 10, 26),
    Gene("enemies", 1, 32),
    Gene("coins", 2, 25),
    Gene("healths", 1, 10),
    Gene("layout_seed", 0, 999_999),
    Gene("enemy_seed", 0, 999_999),
    Gene("item_seed", 0, 999_999),
)

_WAYS = ((1, 0), (0, 1), (-1, 0), (0, -1))
_CLEARANCE = 2  # A wall for each side.
_SAFE_TILES = 11  # Ghosts this far from the start are still asleep.
_TRIES = 40


class _Box(NamedTuple):
    """Its ends are left out."""

    x0: int
    y0: int
    x1: int
    y1: int

    @classmethod
    def around(cls, x: int, y: int, width: int, height: int) -> "_Box":
        return cls(x - width // 2, y - height // 2, x - width // 2 + width, y - height // 2 + height)

    def grown(self, x: int, y: int) -> "_Box":
        return _Box(self.x0 - x, self.y0 - y, self.x1 + x, self.y1 + y)

    def meets(self, other: "_Box") -> bool:
        return self.x0 < other.x1 and other.x0 < self.x1 and self.y0 < other.y1 and other.y0 < self.y1


class _Stop(NamedTuple):
    """A room, or the square in which a corridor ends."""

    x: int
    y: int
    box: _Box
    is_room: bool
    way: int
    depth: int


class _Dice:
    """Only `random()` is promised to give the same numbers in every Python."""

    def __init__(self, seed: object) -> None:
        self.share = random.Random(str(seed)).random

    def between(self, low: float, high: float) -> int:
        return int(low + self.share() * (high - low + 1))


def genome_of(seed: int, genes: Mapping[str, float] | None = None) -> Genome:
    """A random genome, but for the given `genes`."""
    known = {gene.name: gene for gene in GENES}
    for name, value in (genes or {}).items():
        if name not in known:
            raise unknown("gene", name, known)
        require_range(name, value, known[name].low, known[name].high)
        if isinstance(known[name].low, int) and value != int(value):
            raise InputError(f"{name} must be a whole number, not {value:g}")
    given = {name: type(known[name].low)(value) for name, value in (genes or {}).items()}
    return random_genome(GENES, random.Random(f"dungeon {seed}")) | given


def generate(genome: Genome, name: str = "dungeon") -> Dungeon:
    walker = _Walker(genome)
    walker.walk()
    x0, y0 = (min(box[axis] for box in walker.dug) - 1 for axis in (0, 1))
    x1, y1 = (max(box[axis] for box in walker.dug) + 1 for axis in (2, 3))
    canvas = np.full((y1, x1), OUTSIDE, np.uint8)
    for letter, margin in ((WALL, 1), (FLOOR, 0)):
        for box in walker.dug:
            canvas[box.y0 - margin : box.y1 + margin, box.x0 - margin : box.x1 + margin] = letter
    start, goal = walker.stops[0], max(walker.stops[1:], key=lambda stop: stop.depth + 15 * stop.is_room)
    canvas[start.y, start.x], canvas[goal.y, goal.x] = START, GOAL
    boxes = walker.dug[1:]
    _scatter(canvas, boxes, GHOST, genome["enemies"], genome["enemy_seed"], start, _SAFE_TILES)
    _scatter(canvas, boxes, COIN, genome["coins"], genome["item_seed"], start, 0)
    _scatter(canvas, boxes, HEART, genome["healths"], genome["item_seed"], start, 0)
    return Dungeon(canvas[y0:, x0:].copy(), name)


class _Walker:
    def __init__(self, genome: Genome) -> None:
        self.genome, self.size = genome, int(genome["canvas_size"])
        dice = _Dice(genome["layout_seed"])
        x, y = (dice.between(self.size // 4, self.size * 3 // 4) for _ in "xy")
        side = int(genome["room_size_min"])
        self.stops = [_Stop(x, y, _Box.around(x, y, side, side), True, dice.between(0, 3), 0)]
        self.dug, self.length = [self.stops[0].box], 0

    def walk(self) -> None:
        boxed_in: set[_Stop] = set()
        while self.length < self.genome["total_length"] and len(boxed_in) < len(self.stops):
            # Each stretch has its own dice, so that a changed gene leaves the other choices as they were.
            dice = _Dice(f"{self.genome['layout_seed']} {len(self.stops)} {len(boxed_in)}")
            free, branches = [stop for stop in self.stops if stop not in boxed_in], dice.share()
            here = free[dice.between(0, len(free) - 1)]
            if branches >= self.genome["branch_frequency"]:
                here = free[-1]
            if not self._stretch(here, dice):
                boxed_in.add(here)

    def _ranged(self, dice: _Dice, gene: str) -> int:
        return dice.between(self.genome[f"{gene}_min"], self.genome[f"{gene}_max"])

    def _stretch(self, here: _Stop, dice: _Dice) -> bool:
        turn, turns = 1 if dice.share() < 0.5 else 3, dice.share() < self.genome["rotation_frequency"]
        length, width = self._ranged(dice, "corridor_length"), self._ranged(dice, "corridor_width")
        width = width if here.is_room else here.box.x1 - here.box.x0
        room = self._ranged(dice, "room_size"), self._ranged(dice, "room_size")
        rooms_left = self.genome["max_rooms"] - sum(stop.is_room for stop in self.stops)
        is_last = self.length + length + max(room) >= self.genome["total_length"]
        # The last room is saved for the end of the walk.
        wants_room = rooms_left > (not is_last) and (dice.share() < self.genome["room_frequency"] or is_last)
        for end in [room] * wants_room + [(width, width)]:
            for tried in (length, int(self.genome["corridor_length_min"])):
                for change in (turn, -turn, 0, 2) if turns else (0, turn, -turn, 2):
                    if self._dig(here, (here.way + change) % 4, tried, width, end):
                        return True
        return False

    def _dig(self, here: _Stop, way: int, length: int, width: int, end: tuple[int, int]) -> bool:
        step_x, step_y = _WAYS[way]
        to_edge = abs(here.box[(2, 3, 0, 1)[way]] - (here.x if step_x else here.y))
        distance = to_edge + length + end[way % 2] // 2
        x, y = here.x + step_x * distance, here.y + step_y * distance
        box, near, far = (
            _Box.around(x, y, *end),
            _Box.around(here.x, here.y, width, width),
            _Box.around(x, y, width, width),
        )
        if min(box) < 1 or max(box) >= self.size:
            return False
        corridor = (
            _Box(here.box.x1, near.y0, box.x0, near.y1),
            _Box(near.x0, here.box.y1, near.x1, box.y0),
            _Box(box.x1, near.y0, here.box.x0, near.y1),
            _Box(near.x0, box.y1, near.x1, here.box.y0),
        )[way]
        around_end = box.grown(_CLEARANCE, _CLEARANCE)
        beside = corridor.grown(_CLEARANCE * abs(step_y), _CLEARANCE * abs(step_x))
        if any(around_end.meets(dug) or beside.meets(dug) for dug in self.dug):
            return False
        self.stops.append(_Stop(x, y, box, box != far, way, here.depth + distance))
        self.dug += [corridor, box]
        self.length += distance
        return True


def _scatter(canvas: Array, boxes: list[_Box], letter: int, count: float, seed: float, start: _Stop, away: int) -> None:
    """Some places get many things and most get few, which gives a level its calm and its busy parts."""
    appeal, dice = _Dice(f"{seed} {letter} appeal"), _Dice(f"{seed} {letter}")
    shares = list(accumulate(((box.x1 - box.x0) * (box.y1 - box.y0)) ** 0.75 * appeal.share() ** 3 for box in boxes))
    for _ in range(int(count)):
        for attempt in range(_TRIES):
            pick = dice.share()
            box = boxes[bisect_left(shares, pick * shares[-1]) if attempt < _TRIES // 4 else int(pick * len(boxes))]
            inset = min(box.x1 - box.x0, box.y1 - box.y0) > 3
            x, y = dice.between(box.x0 + inset, box.x1 - 1 - inset), dice.between(box.y0 + inset, box.y1 - 1 - inset)
            if canvas[y, x] == FLOOR and (x - start.x) ** 2 + (y - start.y) ** 2 >= away**2:
                canvas[y, x] = letter
                break
