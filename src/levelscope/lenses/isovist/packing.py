"""A window of a level, prepared for the sweep: only the cells that can matter to a ray, one to a bit."""

from typing import NamedTuple

import numpy as np

from levelscope.lenses.isovist.rays import WEDGE_WIDTH
from levelscope.model.chunks import Cell
from levelscope.model.kinds import PASSABLE, TRANSPARENT
from levelscope.model.level import Area, Level
from levelscope.runtime.arrays import Array
from levelscope.runtime.compiling.instructions import trailing_zeros
from levelscope.runtime.compiling.kernels import hot_kernel, inline_kernel
from levelscope.space.headspaces import Grid, GridBody, find_headspaces

BLOCK_BITS = 3
BLOCK = 1 << BLOCK_BITS

# Air around the window, wider than a wedge gets within one block, so that the inner loops need no bounds checks.
BORDER = BLOCK + WEDGE_WIDTH + 2


class Planes(NamedTuple):
    """The window as the rays of one axis meet it, with a bit for each row.

    Marked cells are the headspaces, and the opaque cells that touch a transparent one. `pairs` has two words for each
    step and column: its marked cells, and the opaque ones among them. The x and z axes share one such array.
    """

    pairs: Array  # [row // 64, step * per_step + column * per_column + (0 or 1)]
    coarse: Array  # [row // 64, step // BLOCK, column // BLOCK] the marked cells of a block of steps and columns
    steps: int
    columns: int
    per_step: int
    per_column: int
    first_row: int  # The bit of the window's row 0.


class PackedWindow(NamedTuple):
    corner: Cell
    grid: Grid
    body: GridBody
    names: Array  # by palette number: the same for all states of a block
    planes: tuple[Planes, Planes, Planes]  # for steps along x, y and z
    clear_top: Array  # [x, z] in blocks: the highest cell that is transparent but not air
    headspaces: int


def pack_window(level: Level, area: Area, body: GridBody, eye_height: int) -> PackedWindow:
    """Most of what eyes see lies near their own height, so the usual `eye_height` is put in the middle of a word."""
    corner, cells = level.window(area, border=BORDER, headroom=body.height)
    grid = Grid(cells, level.palette.flags())
    width, height, depth = cells.shape
    first_row = (32 - (eye_height - corner[1])) % 64
    along_x, along_y = _empty(width, depth, height, first_row), _empty(height, width, depth, 0)
    along_z = Planes(along_x.pairs, along_x.coarse.swapaxes(1, 2).copy(), depth, width, 2, along_x.per_step, first_row)
    planes = (along_x, along_y, along_z)
    opaque, blocking = np.zeros((2, -(-height // 64), width, depth), np.int64)
    clear_top = np.full(along_x.coarse.shape[1:], -1, np.int32)
    _pack(grid, opaque, blocking, clear_top)
    heads = find_headspaces(grid, body.height)
    _mark_all(planes, opaque & ~_buried(blocking), heads)
    return PackedWindow(corner, grid, body, level.palette.name_numbers(), planes, clear_top, len(heads))


def _empty(steps: int, columns: int, rows: int, first_row: int) -> Planes:
    words = -(-(first_row + rows) // 64)
    pairs = np.zeros((words, 2 * steps * columns), np.int64)
    coarse = np.zeros((words, -(-steps // BLOCK), -(-columns // BLOCK)), np.int64)
    return Planes(pairs, coarse, steps, columns, per_step=2 * columns, per_column=2, first_row=first_row)


@hot_kernel
def _pack(grid: Grid, opaque: Array, blocking: Array, clear_top: Array) -> None:
    """Blocking cells are opaque and not passable: neither a ray nor an eye is ever inside one."""
    width, height, depth = grid.cells.shape
    for x in range(width):
        for y in range(height):
            for z in range(depth):
                kind = grid.cells[x, y, z]
                if not grid.flags[kind] & TRANSPARENT:
                    opaque[y >> 6, x, z] |= 1 << (y & 63)
                    blocking[y >> 6, x, z] |= (grid.flags[kind] & PASSABLE == 0) << (y & 63)
                elif kind:
                    block = x >> BLOCK_BITS, z >> BLOCK_BITS
                    clear_top[block] = max(clear_top[block], y)


def _buried(blocking: Array) -> Array:
    """The cells whose 26 neighbours are all blocking, which no ray reaches."""
    column = blocking.view(np.uint64)
    below, above = column << 1, column >> 1
    below[1:] |= column[:-1] >> 63
    above[:-1] |= column[1:] << 63
    buried: Array = column & below & above
    for axis in (1, 2):
        buried &= np.roll(buried, 1, axis) & np.roll(buried, -1, axis)
    return buried.view(np.int64)


@hot_kernel
def _mark_all(planes: tuple[Planes, Planes, Planes], surface: Array, heads: Array) -> None:
    words, width, depth = surface.shape
    for word in range(words):
        for x in range(width):
            for z in range(depth):
                bits = surface[word, x, z]
                while bits:
                    _mark(planes, x, word * 64 + trailing_zeros(bits), z, 1)
                    bits &= bits - 1
    for head in range(len(heads)):
        _mark(planes, heads[head, 0], heads[head, 1], heads[head, 2], 0)


@inline_kernel
def _mark(planes: tuple[Planes, Planes, Planes], x: int, y: int, z: int, opaque: int) -> None:
    for axis, step, column, row in ((0, x, z, y), (1, y, x, z), (2, z, x, y)):
        plane = planes[axis]
        word, bit = (plane.first_row + row) >> 6, (plane.first_row + row) & 63
        pair = step * plane.per_step + column * plane.per_column
        plane.pairs[word, pair] |= 1 << bit
        plane.pairs[word, pair + 1] |= opaque << bit
        plane.coarse[word, step >> BLOCK_BITS, column >> BLOCK_BITS] |= 1 << bit
