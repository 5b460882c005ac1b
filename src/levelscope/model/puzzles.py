"""Puzzle levels, which keep their own small grids. x grows rightwards and y downwards, both from 0."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self, TypeAlias

import numpy as np

from levelscope.runtime.arrays import Array
from levelscope.runtime.errors import require_range

Cell: TypeAlias = tuple[int, int]

MAX_SIDE = 64
MAX_FRUIT = 60
MAX_BODY_CELLS = 192
SNAKE_NAMES = {"R": "red", "G": "green", "B": "blue", "Y": "yellow"}
BLOCK_LABELS = "0123456789ACDHIJKLMN"
MAX_SNAKES, MAX_BLOCKS = len(SNAKE_NAMES), len(BLOCK_LABELS)
DIRECTIONS = {"down": (0, 1), "up": (0, -1), "left": (-1, 0), "right": (1, 0)}  # In the order that breaks ties.


class Flaw(NamedTuple):
    """Why a level cannot be played yet, and the cell to look at, if there is one."""

    reason: str
    cell: Cell | None = None

    def __str__(self) -> str:
        return self.reason + (f" (at {self.cell[0]},{self.cell[1]})" if self.cell else "")


@dataclass(frozen=True)
class Grid:
    """Rows of one length, with a character for each tile."""

    rows: tuple[str, ...]

    @property
    def width(self) -> int:
        return len(self.rows[0])

    @property
    def height(self) -> int:
        return len(self.rows)

    def __getitem__(self, cell: Cell) -> str:
        """The tile at `level[x, y]`, or an empty string outside the level."""
        x, y = cell
        return self.rows[y][x] if 0 <= y < len(self.rows) and 0 <= x < len(self.rows[0]) else ""

    def find(self, tiles: str) -> list[Cell]:
        """The cells that hold any of these characters, in reading order."""
        return [divmod(index, self.width)[::-1] for index, tile in enumerate("".join(self.rows)) if tile in tiles]

    def count(self, tile: str) -> int:
        return "".join(self.rows).count(tile)

    def codes(self) -> Array:
        """The characters' code points, as [y, x]."""
        return np.frombuffer("".join(self.rows).encode("utf-32-le"), "<i4").reshape(self.height, self.width)

    def with_tile(self, cell: Cell, tile: str) -> Self:
        x, y = cell
        row = self.rows[y][:x] + tile + self.rows[y][x + 1 :]
        return replace(self, rows=(*self.rows[:y], row, *self.rows[y + 1 :]))

    def resized(self, width: int, height: int, fill: str, left: int = 0, top: int = 0) -> Self:
        """The tiles, moved right by `left` and down by `top`, and cut or filled to the new size."""
        require_size(width, height)
        rows = ("".join(self[x - left, y - top] or fill for x in range(width)) for y in range(height))
        return replace(self, rows=tuple(rows))


@dataclass(frozen=True)
class SnakeLevel(Grid):
    """Tiles are sky `.`, ground `#`, spike `X`, fruit `F`, exit `E`, teleporter `O` and, in the last row, water `~`.

    Bodies lie over sky, the exit or a teleporter, by label. A snake's cells run from its head; a block's are sorted.
    """

    snakes: Mapping[str, tuple[Cell, ...]] = field(default_factory=dict, hash=False)
    blocks: Mapping[str, tuple[Cell, ...]] = field(default_factory=dict, hash=False)

    def bodies(self) -> dict[str, tuple[Cell, ...]]:
        return {**self.snakes, **self.blocks}

    def flaw(self) -> Flaw | None:
        exits, teleporters, fruit = self.count("E"), self.count("O"), self.count("F")
        if not exits:
            return Flaw("the level has no exit")
        if exits > 1:
            return Flaw("the level has a second exit", self.find("E")[1])
        if teleporters == 1:
            return Flaw("this teleporter has no partner", self.find("O")[0])
        if teleporters > 2:
            return Flaw("the level has a third teleporter, and takes only a pair", self.find("O")[2])
        if not self.snakes:
            return Flaw("the level has no snake")
        if fruit > MAX_FRUIT:
            return Flaw(f"the level is past the limit of {MAX_FRUIT} fruit", self.find("F")[MAX_FRUIT])
        for label, cells in self.bodies().items():
            if len(cells) + fruit * (label in self.snakes) > MAX_BODY_CELLS:
                return Flaw(f"this body is, or can grow, past the limit of {MAX_BODY_CELLS} cells", cells[0])
        return None


def require_size(width: int, height: int) -> None:
    require_range("a puzzle's width", width, 1, MAX_SIDE)
    require_range("a puzzle's height", height, 1, MAX_SIDE)
