"""Dungeons from genomes: the genes of the paper's section 6.1, and the furnishing of what the walker digs."""

import random
from bisect import bisect_left
from collections.abc import Mapping
from itertools import accumulate

import numpy as np

from levelscope.lenses.dungeon.walker import Box, Dice, Stop, dig
from levelscope.model.dungeon import COIN, FLOOR, GHOST, GOAL, HEART, OUTSIDE, START, WALL, Dungeon
from levelscope.runtime.arrays import Array
from levelscope.runtime.errors import InputError, require_range, unknown
from levelscope.search.evolve import Gene, random_genome
from levelscope.search.generations import Genome

# Lengths are in tiles. The counts span those of the study's levels, as the emotion models know no others.
GENES = (
    Gene("canvas_size", 60, 120),
    Gene("total_length", 80, 400),
    Gene("rotation_frequency", 0.1, 1.0),
    Gene("room_frequency", 0.4, 1.0),
    Gene("branch_frequency", 0.0, 0.4),
    Gene("loop_frequency", 0.0, 0.8),
    Gene("max_rooms", 4, 14),
    Gene("corridor_width_min", 2, 3),
    Gene("corridor_width_max", 3, 5),
    Gene("room_size_min", 8, 11),
    Gene("room_size_max", 11, 20),
    Gene("corridor_length_min", 4, 10),
    Gene("corridor_length_max", 10, 22),
    Gene("enemies", 1, 32),
    Gene("coins", 2, 25),
    Gene("healths", 1, 10),
    Gene("layout_seed", 0, 999_999),
    Gene("enemy_seed", 0, 999_999),
    Gene("item_seed", 0, 999_999),
)

_BY_NAME = {gene.name: gene for gene in GENES}
THING_GENES = {GHOST: _BY_NAME["enemies"], COIN: _BY_NAME["coins"], HEART: _BY_NAME["healths"]}
SAFE_TILES = 11  # Ghosts this far from the start are still asleep.
_TRIES = 40


def genome_of(seed: int, genes: Mapping[str, float] | None = None) -> Genome:
    """A random genome, but for the given `genes`."""
    for name, value in (genes or {}).items():
        if name not in _BY_NAME:
            raise unknown("gene", name, _BY_NAME)
        require_range(name, value, _BY_NAME[name].low, _BY_NAME[name].high)
        if isinstance(_BY_NAME[name].low, int) and value != int(value):
            raise InputError(f"{name} must be a whole number, not {value:g}")
    given = {name: type(_BY_NAME[name].low)(value) for name, value in (genes or {}).items()}
    return random_genome(GENES, random.Random(f"dungeon {seed}")) | given


def generate(genome: Genome, name: str = "dungeon") -> Dungeon:
    boxes, start, goal = dig(genome)
    x0, y0 = (min(box[axis] for box in boxes) - 1 for axis in (0, 1))
    x1, y1 = (max(box[axis] for box in boxes) + 1 for axis in (2, 3))
    canvas = np.full((y1, x1), OUTSIDE, np.uint8)
    for letter, margin in ((WALL, 1), (FLOOR, 0)):
        for box in boxes:
            canvas[box.y0 - margin : box.y1 + margin, box.x0 - margin : box.x1 + margin] = letter
    canvas[start.y, start.x], canvas[goal.y, goal.x] = START, GOAL
    _scatter(canvas, boxes[1:], GHOST, genome["enemies"], genome["enemy_seed"], start, SAFE_TILES)
    _scatter(canvas, boxes[1:], COIN, genome["coins"], genome["item_seed"], start, 0)
    _scatter(canvas, boxes[1:], HEART, genome["healths"], genome["item_seed"], start, 0)
    return Dungeon(canvas[y0:, x0:].copy(), name)


def _scatter(canvas: Array, boxes: list[Box], letter: int, count: float, seed: float, start: Stop, away: int) -> None:
    """Some places get many things and most get few, which gives a level its calm and its busy parts."""
    appeal, dice = Dice(f"{seed} {letter} appeal"), Dice(f"{seed} {letter}")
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
