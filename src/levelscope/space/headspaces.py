"""Where a body fits on a grid of cells, and the isovist paper's rule for moving between such places.

A headspace is the top cell of a standing body: `height` passable cells with a standable one under them.
"""

import math
from typing import NamedTuple

import numpy as np

from levelscope.model.body import Body
from levelscope.model.chunks import MAX_HEIGHT
from levelscope.model.kinds import PASSABLE, STANDABLE, TRANSPARENT
from levelscope.runtime.arrays import Array
from levelscope.runtime.bits import unsigned
from levelscope.runtime.errors import require_range
from levelscope.runtime.kernels import inline_kernel, kernel

NO_MOVE = -1


class GridBody(NamedTuple):
    """A body's lengths in whole cells."""

    height: int
    climb: int
    drop: int

    @classmethod
    def of(cls, body: Body, cell_size: float) -> "GridBody":
        slack = 1e-9  # 0.3 / 0.1 is three cells.
        require_range("the body's height", body.height, 0, 256 * cell_size)
        return cls(
            max(1, math.ceil(body.height / cell_size - slack)),
            int(min(body.step / cell_size + slack, MAX_HEIGHT)),
            int(min(body.drop / cell_size + slack, MAX_HEIGHT)),
        )


class Grid(NamedTuple):
    cells: Array  # [x, y, z] palette numbers
    flags: Array  # by palette number


@inline_kernel
def has(grid: Grid, x: int, y: int, z: int, flag: int) -> bool:
    """Whether a cell of one of the grid's columns has `flag`. Above and below the grid is air."""
    if 0 <= y < grid.cells.shape[1]:
        return bool(grid.flags[grid.cells[unsigned(x), unsigned(y), unsigned(z)]] & flag)
    return bool((TRANSPARENT | PASSABLE) & flag)


@inline_kernel
def fits(grid: Grid, x: int, head: int, z: int, height: int) -> bool:
    below = 0
    while below < height and has(grid, x, head - below, z, PASSABLE):
        below += 1
    return below == height


@inline_kernel
def is_headspace(grid: Grid, x: int, head: int, z: int, height: int) -> bool:
    return fits(grid, x, head, z, height) and has(grid, x, head - height, z, STANDABLE)


@kernel
def find_headspaces(grid: Grid, height: int) -> Array:
    """All headspaces as [n, 3] cells, sorted. Those above the top of the grid count."""
    width, layers, depth = grid.cells.shape
    found = [
        (x, y + height, z)
        for x in range(width)
        for y in range(layers)
        for z in range(depth)
        if has(grid, x, y, z, STANDABLE) and fits(grid, x, y + height, z, height)
    ]
    return np.array(found, np.int32) if len(found) else np.empty((0, 3), np.int32)


@inline_kernel
def move(grid: Grid, body: GridBody, x: int, head: int, z: int, to_x: int, to_z: int) -> int:
    """The head's height after a move to the column beside, or NO_MOVE."""
    if fits(grid, to_x, head, to_z, body.height):
        ground = head - body.height
        lowest = max(ground - body.drop, 0)
        while ground >= lowest and has(grid, to_x, ground, to_z, PASSABLE):
            ground -= 1
        return ground + body.height if ground >= lowest and has(grid, to_x, ground, to_z, STANDABLE) else NO_MOVE
    for raised in range(head + 1, head + body.climb + 1):
        if not has(grid, x, raised, z, PASSABLE):
            break
        if is_headspace(grid, to_x, raised, to_z, body.height):
            return raised
    return NO_MOVE
