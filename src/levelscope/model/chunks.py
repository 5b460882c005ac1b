"""Sparse storage of cells: columns 16 cells square, each only as high as what it holds."""

from collections.abc import Collection
from typing import NamedTuple, Protocol, TypeAlias

import numpy as np

from levelscope.runtime.arrays import Array
from levelscope.runtime.errors import InputError

CHUNK = 16
MAX_HEIGHT = 4096
MAX_DENSE_CELLS, MAX_DENSE_SIDE = 2**30, 2**16

Cell: TypeAlias = tuple[int, int, int]
ChunkKey: TypeAlias = tuple[int, int]  # x and z, in chunks


class Chunk(NamedTuple):
    bottom: int
    cells: Array  # [x, y - bottom, z] uint16 palette numbers

    @property
    def top(self) -> int:
        """The first height above the chunk."""
        return self.bottom + int(self.cells.shape[1])


class ChunkStore(Protocol):
    """A dict of chunks, or something that reads them on demand. A listed key may turn out to hold nothing."""

    def keys(self) -> Collection[ChunkKey]: ...

    def get(self, key: ChunkKey, /) -> Chunk | None: ...


class Overlaid:
    """A ChunkStore with some cells over those of another."""

    def __init__(self, under: ChunkStore, over: dict[ChunkKey, Chunk]) -> None:
        self._under, self._over = under, over

    def keys(self) -> Collection[ChunkKey]:
        return {*self._under.keys(), *self._over}

    def get(self, key: ChunkKey, /) -> Chunk | None:
        under, over = self._under.get(key), self._over.get(key)
        return overlaid(under, over) if under and over else under or over


def trimmed(bottom: int, cells: Array) -> Chunk | None:
    """A chunk without the layers of air under and over it, or None if it is all air."""
    layers = np.flatnonzero(cells.max(axis=0, initial=0).any(axis=1))
    if not len(layers):
        return None
    return Chunk(bottom + int(layers[0]), cells[:, layers[0] : layers[-1] + 1].copy())


def require_dense_size(shape: Collection[int]) -> None:
    x, y, z = (int(length) for length in shape)
    if min(x, y, z) < 0:
        raise InputError(f"its size, {x} x {y} x {z}, is negative")
    if y > MAX_HEIGHT or max(x, z) > MAX_DENSE_SIDE or max(x, 1) * max(y, 1) * max(z, 1) > MAX_DENSE_CELLS:
        raise InputError(
            f"{x} x {y} x {z} cells is past the limit of {MAX_DENSE_CELLS:,} in one piece, {MAX_DENSE_SIDE:,} long"
            f" and {MAX_HEIGHT:,} high"
        )


def paste(chunks: dict[ChunkKey, Chunk], cells: Array, corner: Cell = (0, 0, 0)) -> None:
    """Add a dense [x, y, z] array of palette numbers to `chunks`. Its air leaves what was there."""
    x0, y0, z0 = corner
    width, height, depth = cells.shape
    for chunk_x in range(x0 // CHUNK, (x0 + width - 1) // CHUNK + 1):
        for chunk_z in range(z0 // CHUNK, (z0 + depth - 1) // CHUNK + 1):
            piece = np.zeros((CHUNK, height, CHUNK), np.uint16)
            copy_overlap(cells, corner, piece, (chunk_x * CHUNK, y0, chunk_z * CHUNK))
            if new := trimmed(y0, piece):
                old = chunks.get((chunk_x, chunk_z))
                chunks[chunk_x, chunk_z] = overlaid(old, new) if old else new


def overlaid(under: Chunk, over: Chunk) -> Chunk:
    bottom, top = min(under.bottom, over.bottom), max(under.top, over.top)
    require_dense_size((CHUNK, top - bottom, CHUNK))
    cells = np.zeros((CHUNK, top - bottom, CHUNK), np.uint16)
    for chunk in (under, over):
        np.copyto(cells[:, chunk.bottom - bottom : chunk.top - bottom], chunk.cells, where=chunk.cells != 0)
    return Chunk(bottom, cells)


def copy_overlap(source: Array, source_corner: Cell, target: Array, target_corner: Cell) -> None:
    """Copy the cells that two placed arrays have in common."""
    reading, writing = [], []
    for at, size, to, room in zip(source_corner, source.shape, target_corner, target.shape, strict=True):
        start, stop = max(at, to), min(at + size, to + room)
        if start >= stop:
            return
        reading.append(slice(start - at, stop - at))
        writing.append(slice(start - to, stop - to))
    target[tuple(writing)] = source[tuple(reading)]
