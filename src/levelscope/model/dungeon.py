"""A dungeon's map: a grid of tiles, each one letter."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from levelscope.runtime.arrays import Array
from levelscope.runtime.results import Brief

TILE = 20  # pixels
WALL, FLOOR, OUTSIDE, START, GOAL, GHOST, COIN, HEART = b"x._p0fmr"


class Tile(NamedTuple):
    letter: str
    name: str
    colour: str
    only_one: bool = False


TILES = (
    Tile("x", "wall", "#39415a"),
    Tile(".", "floor", "#ece7da"),
    Tile("_", "outside", "#ffffff"),
    Tile("p", "start", "#1c7ed6", only_one=True),
    Tile("0", "goal", "#2f9e44", only_one=True),
    Tile("f", "ghost", "#7048e8"),
    Tile("m", "coin", "#f2b705"),
    Tile("r", "heart", "#e03131"),
)


@dataclass(frozen=True, eq=False)
class Dungeon(Brief):
    """A map of the dungeon game. It may be half painted: only playing it needs a start and a goal.

    Attributes:
        tiles: A [row, column] array of uint8 letters: x wall, . floor, _ outside, p start, 0 goal, f ghost, m coin and
            r heart.
        name: What reports call it.
        path: The file that it was read from, if any.

    Example:
        >>> levelscope.load_dungeon("example:cellar").with_tile(1, 1, "m").name
        'cellar'
    """

    tiles: Array
    name: str = "dungeon"
    path: Path | None = None

    @property
    def text(self) -> str:
        """The map as a file holds it."""
        return "".join(row.tobytes().decode() + "\n" for row in self.tiles)

    def places(self, letter: int) -> Array:
        """The [n, 2] column and row of each such tile, in reading order."""
        rows, columns = np.divmod(np.flatnonzero(self.tiles == letter), self.tiles.shape[1])
        return np.column_stack([columns, rows])

    def with_tile(self, column: int, row: int, letter: str) -> "Dungeon":
        """A copy with one tile changed."""
        tiles = self.tiles.copy()
        tiles[row, column] = ord(letter)
        return Dungeon(tiles, self.name)
