"""Rooms and corridors, found from a map's shape alone.

A tile's thickness is the side of the largest open square that covers it. A region grows from the thickest free tile
over all that is nearly as thick, so it ends at a doorway. A corridor is then cut where it turns or forks. Scraps join
a neighbour.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from levelscope.lenses.dungeon.walkable import UNREACHED, steps_from_start
from levelscope.model.dungeon import Dungeon
from levelscope.runtime.arrays import Array
from levelscope.runtime.compiling.kernels import hot_kernel

_THICKEST = 24
_NEARLY_AS_THICK = 0.7
_LEAST_TILES = 10
_WIDEST_CORRIDOR = 5


@dataclass(frozen=True)
class Room:
    number: int
    kind: str  # room or corridor
    tiles: int
    centre: tuple[int, int]  # The column and row of a tile near its middle.


@dataclass(frozen=True, eq=False)
class Rooms:
    """Numbered from 1, in the order in which a walk from the start can first reach them."""

    numbers: Array  # [row, column], 0 where the player cannot come
    thickness: Array

    def __len__(self) -> int:
        return int(self.numbers.max())

    def at(self, places: Array) -> Array:
        """The numbers at these [n, 2] columns and rows. Off the map is 0."""
        column, row = np.floor(places).astype(int).T
        on_map = (row >= 0) & (row < self.numbers.shape[0]) & (column >= 0) & (column < self.numbers.shape[1])
        found: Array = self.numbers[row * on_map, column * on_map] * on_map
        return found

    def kinds(self) -> list[str]:
        """A corridor is narrow, and is either long or no wider than what it leads to."""
        inside = self.numbers > 0
        widths, tiles = np.zeros(len(self) + 1, int), np.bincount(self.numbers[inside])
        np.maximum.at(widths, self.numbers[inside], self.thickness[inside])
        pairs, beside = _borders(self.numbers), np.zeros_like(widths)
        np.maximum.at(beside, pairs[:, 0], widths[pairs[:, 1]])
        corridor = (widths <= _WIDEST_CORRIDOR) & ((beside >= widths) | (tiles > 4 * widths**2))
        return ["corridor" if narrow else "room" for narrow in corridor[1:]]

    def listed(self) -> list[Room]:
        rows, columns = np.nonzero(self.numbers)
        numbers = self.numbers[rows, columns]
        order = np.argsort(numbers, kind="stable")
        groups = np.split(np.column_stack([columns, rows])[order], np.cumsum(np.bincount(numbers))[1:-1])
        rooms = []
        for number, (kind, places) in enumerate(zip(self.kinds(), groups, strict=True), 1):
            column, row = places[((places - np.median(places, axis=0)) ** 2).sum(axis=1).argmin()].tolist()
            rooms.append(Room(number, kind, len(places), (column, row)))
        return rooms

    def to_json(self) -> list[dict[str, Any]]:
        return [vars(room) | {"centre": list(room.centre)} for room in self.listed()]


def find_rooms(dungeon: Dungeon) -> Rooms:
    """The dungeon has a start."""
    steps = np.pad(steps_from_start(dungeon), 1, constant_values=UNREACHED)
    is_open = steps != UNREACHED
    thickness, regions = np.zeros((2, *steps.shape), np.int32)
    _measure(is_open, np.zeros_like(thickness), thickness)
    tiles = np.flatnonzero(is_open)
    seeds = tiles[np.argsort(-thickness.ravel()[tiles].astype(np.int8), kind="stable")]
    parts, queue = np.zeros_like(regions), np.empty_like(tiles)
    _grow(thickness.ravel(), parts.ravel(), steps.shape[1], seeds, regions.ravel(), queue)
    across, down = np.zeros((2, *steps.shape), np.int32)
    _run_lengths(regions.ravel(), 1, across.ravel())
    _run_lengths(regions.ravel(), steps.shape[1], down.ravel())
    widths = np.zeros(regions.max() + 1, np.int32)
    np.maximum.at(widths, regions.ravel()[tiles], thickness.ravel()[tiles])
    parts = 2 * regions + ((widths[regions] <= _WIDEST_CORRIDOR) & (down > across))
    regions[:] = 0
    _grow(np.minimum(thickness, 1).ravel(), parts.ravel(), steps.shape[1], seeds, regions.ravel(), queue)

    found = regions.ravel()[tiles]
    first_reached = np.full(found.max() + 1, steps.size)
    np.minimum.at(first_reached, found, steps.ravel()[tiles].astype(int))
    numbers = np.zeros(len(first_reached), np.int32)
    numbers[np.argsort(first_reached[1:], kind="stable") + 1] = np.arange(1, len(numbers))
    return Rooms(numbers[regions[1:-1, 1:-1]], thickness[1:-1, 1:-1])


def _borders(numbers: Array) -> Array:
    """[n, 2] the numbers on the two sides of each edge between regions, both ways round."""
    pairs = []
    for one, other in ((numbers[1:], numbers[:-1]), (numbers[:, 1:], numbers[:, :-1])):
        meet = (one != other) & (one > 0) & (other > 0)
        pairs += [np.column_stack([one[meet], other[meet]]), np.column_stack([other[meet], one[meet]])]
    return np.concatenate(pairs)


@hot_kernel
def _measure(is_open: Array, square: Array, thickness: Array) -> None:
    """`square` becomes the side of the largest open square whose last tile is each one. The rim is closed."""
    rows, columns = is_open.shape
    for y in range(1, rows - 1):
        for x in range(1, columns - 1):
            if is_open[y, x]:
                square[y, x] = min(min(square[y - 1, x], square[y, x - 1], square[y - 1, x - 1]) + 1, _THICKEST)
    for y in range(1, rows - 1):
        for x in range(1, columns - 1):
            side = square[y, x]
            if side and max(square[y + 1, x], square[y, x + 1], square[y + 1, x + 1]) <= side:
                for row in range(y - side + 1, y + 1):
                    for column in range(x - side + 1, x + 1):
                        thickness[row, column] = max(thickness[row, column], side)


@hot_kernel
def _run_lengths(regions: Array, step: int, lengths: Array) -> None:
    """How far each tile's region runs through it, along one axis."""
    for tile in range(step, len(regions)):
        if regions[tile]:
            lengths[tile] = 1 + lengths[tile - step] * (regions[tile - step] == regions[tile])
    for tile in range(len(regions) - step - 1, -1, -1):
        if regions[tile] and regions[tile + step] == regions[tile]:
            lengths[tile] = lengths[tile + step]


@hot_kernel
def _grow(thickness: Array, parts: Array, width: int, seeds: Array, regions: Array, queue: Array) -> None:
    """Number the regions, from each seed in turn. None spans two parts."""
    count = 0
    for seed in seeds:
        if regions[seed]:
            continue
        count += 1
        queue[0], regions[seed], head, tail = seed, count, 0, 1
        neighbour, border, has_way_on = 0, 0, False
        while head < tail:
            here = queue[head]
            head += 1
            for beside in (here + 1, here - 1, here + width, here - width):
                alike = parts[beside] == parts[seed] and thickness[beside] > _NEARLY_AS_THICK * thickness[seed]
                if regions[beside] == 0 and alike:
                    regions[beside], queue[tail] = count, beside
                    tail += 1
                elif regions[beside] != count and thickness[beside]:
                    has_way_on |= regions[beside] == 0 or (neighbour != 0 and regions[beside] != neighbour)
                    neighbour, border = neighbour or regions[beside], border + (regions[beside] != 0)
        is_alcove = not has_way_on and tail <= 2 * border
        if neighbour and (tail < _LEAST_TILES or is_alcove):
            for index in range(tail):
                regions[queue[index]] = neighbour
            count -= 1
