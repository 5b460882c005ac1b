"""Where a dungeon's ghosts, coins and hearts lie, and the small changes by which a search moves them."""

from collections.abc import Callable
from dataclasses import dataclass
from operator import countOf
from typing import Any, TypeAlias

import numpy as np

from levelscope.lenses.dungeon.generator import SAFE_TILES, THING_GENES
from levelscope.lenses.dungeon.rooms import Rooms, find_rooms
from levelscope.lenses.dungeon.walkable import shortest_route
from levelscope.lenses.dungeon.walker import Dice
from levelscope.model.dungeon import COIN, FLOOR, GHOST, HEART, OUTSIDE, START, Dungeon
from levelscope.runtime.arrays import Array

Thing: TypeAlias = tuple[int, int, int]  # Its letter, column and row.
Placing: TypeAlias = tuple[Thing, ...]  # In order, so that equal placings are equal.
Tile: TypeAlias = tuple[int, int]

_KINDS = (GHOST, GHOST, COIN, COIN, HEART)  # As often as each is added.
_LARGEST_GROUP = 6
_WIDEST_GROUP, _LONGEST_SHIFT, _WIDEST_PART, _BESIDE_ROUTE = 6, 6, 30, 2  # In tiles.
_ANOTHER_CHANGE = 0.4
_TRIES = 8


def placing_of(dungeon: Dungeon) -> Placing:
    return tuple(sorted((letter, x, y) for letter in THING_GENES for x, y in dungeon.places(letter).tolist()))


@dataclass(frozen=True, eq=False)
class FloorPlan:
    """A dungeon without its things. Its walls, start and goal never change."""

    tiles: Array
    rooms: Rooms
    is_free: Array  # [row, column] whether the player can get to a thing there
    free: Array  # [n, 2] the columns and rows of those tiles
    route: Array  # [n, 2] those of the shortest way to the goal
    start: Tile
    safe_distance: float  # No ghost is put nearer to the start.
    own: Placing  # The things that the dungeon had.

    @classmethod
    def of(cls, dungeon: Dungeon) -> "FloorPlan":
        own, tiles, rooms = placing_of(dungeon), dungeon.tiles.copy(), find_rooms(dungeon)
        ground = FLOOR if (tiles == FLOOR).any() else OUTSIDE  # Some maps have blanks for their floor.
        for _, x, y in own:
            tiles[y, x] = ground
        is_free, (x, y) = (tiles == ground) & (rooms.numbers > 0), dungeon.places(START)[0].tolist()
        free = np.argwhere(is_free)[:, ::-1]
        farthest = float(np.hypot(*(free - (x, y)).T).max(initial=0))
        return cls(tiles, rooms, is_free, free, shortest_route(dungeon), (x, y), min(SAFE_TILES, farthest / 2), own)

    def furnished(self, placing: Placing, name: str = "dungeon") -> Dungeon:
        tiles = self.tiles.copy()
        for letter, x, y in placing:
            tiles[y, x] = letter
        return Dungeon(tiles, name)

    def allows(self, thing: Thing) -> bool:
        letter, x, y = thing
        if not (0 <= y < len(self.is_free) and 0 <= x < self.is_free.shape[1] and self.is_free[y, x]):
            return False
        is_safe = (x - self.start[0]) ** 2 + (y - self.start[1]) ** 2 >= self.safe_distance**2
        return letter in THING_GENES and (is_safe or letter != GHOST)


def changed(plan: FloorPlan, placing: Placing, partner: Placing, dice: Dice) -> Placing:
    """A placing like this one. It may take a part of the map from its partner."""
    editor = _Editor(plan, placing, dice)
    changes: list[Callable[[], None]] = [editor.add_group] * 5
    changes += [editor.add_trail, editor.add_trail, editor.shift_group, editor.remove_group]
    if partner != placing:
        changes += [lambda: editor.take_part_of(partner)] * 3
    for _ in range(_TRIES):
        dice.choice(changes)()
        if dice.share() >= _ANOTHER_CHANGE and editor.placing() != placing:
            break
    return editor.placing()


def carried_over(placing: Placing, old: FloorPlan, new: FloorPlan, dice: Dice) -> Placing:
    """The things of one floor plan in another, each as far along the way to the goal as it was."""
    editor, tiles = _Editor(new, (), dice), np.array(placing, int).reshape(-1, 3)[:, 1:]
    along = ((tiles[:, None] - old.route) ** 2).sum(axis=2).argmin(axis=1)
    spots = new.route[along * len(new.route) // len(old.route)].tolist()
    for (letter, _, _), (x, y) in zip(placing, spots, strict=True):
        editor.put_near((x, y), _BESIDE_ROUTE, letter)
    return editor.placing()


def scattered(plan: FloorPlan, dice: Dice) -> Placing:
    """A random placing, in groups."""
    editor = _Editor(plan, (), dice)
    for letter, gene in THING_GENES.items():
        left = dice.between(gene.low, gene.high)
        while left > 0:
            size = min(dice.between(1, _LARGEST_GROUP), left)
            editor.put_group(letter, size)
            left -= size
    return editor.placing()


class _Editor:
    """No change takes the count of a kind farther outside the span of the study's levels, which the models know."""

    def __init__(self, plan: FloorPlan, placing: Placing, dice: Dice) -> None:
        self.plan, self.dice = plan, dice
        self.letters = {(x, y): letter for letter, x, y in placing}

    def placing(self) -> Placing:
        return tuple(sorted((letter, x, y) for (x, y), letter in self.letters.items()))

    def add_group(self) -> None:
        self.put_group(self.dice.choice(_KINDS), self.dice.between(1, _LARGEST_GROUP))

    def add_trail(self) -> None:
        """Things of one kind, evenly spaced along the way to the goal."""
        dice, route = self.dice, self.plan.route
        letter, stops = dice.choice(_KINDS), route[dice.between(0, len(route) - 1) :: dice.between(2, _WIDEST_GROUP)]
        for x, y in stops[: dice.between(2, _LARGEST_GROUP)].tolist():
            self.put_near((x, y), 1, letter)

    def remove_group(self) -> None:
        for tile in self._group():
            self._remove(tile)

    def shift_group(self) -> None:
        right, down = (self.dice.about(0, _LONGEST_SHIFT) for _ in "xy")
        for x, y in self._group():
            if self._has_room(self.letters[x, y], (x + right, y + down)):
                self.letters[x + right, y + down] = self.letters.pop((x, y))

    def take_part_of(self, partner: Placing) -> None:
        centre, reach = self._centre(), self.dice.between(_WIDEST_GROUP, _WIDEST_PART)
        theirs = {(x, y): letter for letter, x, y in partner if _is_near((x, y), centre, reach)}
        for tile in [tile for tile in self.letters if _is_near(tile, centre, reach)]:
            if theirs.get(tile) != self.letters[tile]:
                self._remove(tile)
        for tile, letter in theirs.items():
            self._put(letter, tile)

    def put_group(self, letter: int, size: int) -> None:
        centre, reach = self._centre(), self.dice.between(2, _WIDEST_GROUP)
        for _ in range(size):
            self.put_near(centre, reach, letter)

    def put_near(self, centre: Tile, reach: int, letter: int) -> None:
        for _ in range(_TRIES):
            if self._put(letter, (self.dice.about(centre[0], reach), self.dice.about(centre[1], reach))):
                break

    def _centre(self) -> Tile:
        """A change helps most often at the goal or beside other things, where a level has its climaxes."""
        route, things = self.plan.route, list(self.letters)
        places: Any = self.dice.choice([route[-1:]] * 3 + [things] * 3 + [route] * 2 + [route[:1], self.plan.free])
        places = places if len(places) else route
        x, y = places[self.dice.between(0, len(places) - 1)]
        return int(x), int(y)

    def _group(self) -> list[Tile]:
        """One thing, and perhaps those of its kind around it."""
        if not self.letters:
            return []
        centre, reach = self.dice.choice(list(self.letters)), self.dice.between(0, _WIDEST_GROUP)
        return [tile for tile in self._all(self.letters[centre]) if _is_near(tile, centre, reach)]

    def _all(self, kind: int) -> list[Tile]:
        return [tile for tile, letter in self.letters.items() if letter == kind]

    def _has_room(self, letter: int, tile: Tile) -> bool:
        return tile not in self.letters and self.plan.allows((letter, *tile))

    def _put(self, letter: int, tile: Tile) -> bool:
        """If there are as many of its kind as there may be, one of them moves."""
        if not self._has_room(letter, tile):
            return False
        if countOf(self.letters.values(), letter) >= THING_GENES[letter].high:
            del self.letters[self.dice.choice(self._all(letter))]
        self.letters[tile] = letter
        return True

    def _remove(self, tile: Tile) -> None:
        if countOf(self.letters.values(), self.letters[tile]) > THING_GENES[self.letters[tile]].low:
            del self.letters[tile]


def _is_near(tile: Tile, centre: Tile, reach: int) -> bool:
    return abs(tile[0] - centre[0]) <= reach and abs(tile[1] - centre[1]) <= reach
