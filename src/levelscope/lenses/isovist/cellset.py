"""A set of a window's cells that is quick to test, to list and to empty. A cell is its flat index."""

from typing import NamedTuple

import numpy as np

from levelscope.runtime.arrays import Array
from levelscope.runtime.compiling.kernels import inline_kernel, unsigned


class CellSet(NamedTuple):
    """Callers keep the size, so that it stays in a register."""

    bits: Array
    members: Array


def cell_set(cells: int, capacity: int) -> CellSet:
    return CellSet(np.zeros(cells // 64 + 1, np.int64), np.empty(capacity + 1, np.int64))


@inline_kernel
def holds(cells: CellSet, cell: int) -> int:
    return int(cells.bits[unsigned(cell >> 6)] >> (cell & 63) & 1)


@inline_kernel
def add(cells: CellSet, size: int, cell: int) -> int:
    """Add a cell, and return the new size."""
    is_new = 1 - holds(cells, cell)
    cells.bits[unsigned(cell >> 6)] |= 1 << (cell & 63)
    cells.members[unsigned(size)] = cell
    return size + is_new


@inline_kernel
def clear(cells: CellSet, size: int) -> None:
    """Empty the set. Its members stay listed until the next `add`."""
    for index in range(size):
        clear_around(cells, cells.members[index])


@inline_kernel
def clear_around(cells: CellSet, cell: int) -> None:
    """Take out a cell, and the others that share its word."""
    cells.bits[unsigned(cell >> 6)] = 0
