"""Puzzle levels, which keep their own small grids. x grows rightwards and y downwards, both from 0."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self, TypeAlias

import numpy as np

from levelscope.runtime.arrays import Array
from levelscope.runtime.errors import InputError, require_range

Cell: TypeAlias = tuple[int, int]
Place: TypeAlias = tuple[int, int]  # In a text: the line and the column, from 1.

MAX_SIDE = 64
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

    def bodies(self) -> dict[str, tuple[Cell, ...]]:
        """The cells of each piece that lies over the tiles and is not one of them, by its brush's character."""
        return {}

    def picked(self, columns: Sequence[int], rows: Sequence[int]) -> Self:
        """A level of these columns and rows, which may repeat. Each that holds a body must be there once."""
        return replace(self, rows=tuple("".join(self.rows[y][x] for x in columns) for y in rows))

    def resized(self, width: int, height: int, fill: str, left: int = 0, top: int = 0) -> Self:
        """The tiles, moved right by `left` and down by `top`, and cut or filled to the new size."""
        rows = ("".join(self[x - left, y - top] or fill for x in range(width)) for y in range(height))
        return replace(self, rows=tuple(rows))


def require_size(width: int, height: int, max_side: int = MAX_SIDE) -> None:
    require_range("a puzzle's width", width, 1, max_side)
    require_range("a puzzle's height", height, 1, max_side)


def fault(place: Place, reason: str) -> InputError:
    return InputError(f"line {place[0]}, column {place[1]}: {reason}")
