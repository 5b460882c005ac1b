"""Where a body fits on a grid of cells, and the isovist paper's rule for moving between such places.

A headspace is the top cell of a standing body: `height` passable cells with a standable one under them. Surveys go
over a level one chunk at a time, so that a world of any size fits in memory.
"""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from levelscope.model.body import Body
from levelscope.model.chunks import CHUNK, MAX_HEIGHT, Cell, Chunk, ChunkKey
from levelscope.model.kinds import NATURAL, PASSABLE, STANDABLE, TRANSPARENT
from levelscope.model.level import Area, Level
from levelscope.runtime.arrays import Array
from levelscope.runtime.compiling.kernels import hot_kernel, inline_kernel, unsigned
from levelscope.runtime.errors import InputError, require_range
from levelscope.runtime.notes import setting
from levelscope.runtime.progress import task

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


def find_headspaces(grid: Grid, height: int) -> Array:
    """All headspaces as [n, 3] cells, sorted. Those above the top of the grid count."""
    width, _, depth = grid.cells.shape
    found = np.empty((4 * width * depth, 3), np.int32)
    while (count := _list_headspaces(grid, height, found)) > len(found):
        found = np.empty((count, 3), np.int32)
    return found[:count].copy()


@hot_kernel
def _list_headspaces(grid: Grid, height: int, found: Array) -> int:
    """Gives their count, room or not."""
    width, layers, depth = grid.cells.shape
    count = 0
    for x in range(width):
        for y in range(layers):
            for z in range(depth):
                if has(grid, x, y, z, STANDABLE) and fits(grid, x, y + height, z, height):
                    if count < len(found):
                        found[count, 0], found[count, 1], found[count, 2] = x, y + height, z
                    count += 1
    return count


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


NO_HEIGHT = np.iinfo(np.int32).min


class Tops(NamedTuple):
    """A chunk seen from above. Each array is [x, z]."""

    kinds: Array  # of the highest cell that is not air
    heights: Array  # of that cell, or NO_HEIGHT
    terrain: Array  # the height of the highest natural cell, or NO_HEIGHT


@dataclass(frozen=True, eq=False)
class Survey:
    headspaces: Array  # [n, 3] cells
    in_cave: Array  # [n] whether there is natural terrain above


class Census(NamedTuple):
    counts: dict[str, int]  # by name, the commonest first, without air
    bounds: tuple[Cell, Cell] | None  # the first and last cell that is not air


def each_chunk(level: Level, label: str, area: Area | None = None) -> Iterator[tuple[ChunkKey, Chunk]]:
    keys = level.chunk_keys(area)
    with task(label, len(keys)) as advance:
        for key in keys:
            if chunk := level.chunks.get(key):
                yield key, chunk
            advance(1)


def census(level: Level) -> Census:
    by_number = np.zeros(2**16, np.int64)
    corners = []
    for (x, z), chunk in each_chunk(level, "Counting blocks"):
        counts = np.bincount(chunk.cells.ravel())
        by_number[: len(counts)] += counts
        xs, zs = np.nonzero(chunk.cells.max(axis=1))
        corners += [(x * CHUNK + xs.min(), chunk.bottom, z * CHUNK + zs.min())]
        corners += [(x * CHUNK + xs.max(), chunk.top - 1, z * CHUNK + zs.max())]
    by_name: Counter[str] = Counter()
    for number in np.flatnonzero(by_number[1:]) + 1:
        by_name[level.palette.kinds[number].name] += int(by_number[number])
    bounds = (tuple(np.min(corners, 0).tolist()), tuple(np.max(corners, 0).tolist())) if corners else None
    return Census(dict(by_name.most_common()), bounds)


def tops_of(level: Level, chunk: Chunk) -> Tops:
    tops = Tops(np.zeros((CHUNK, CHUNK), np.uint16), *np.full((2, CHUNK, CHUNK), NO_HEIGHT, np.int32))
    _look_down(Grid(chunk.cells, level.palette.flags()), chunk.bottom, tops)
    return tops


@hot_kernel
def _look_down(grid: Grid, bottom: int, tops: Tops) -> None:
    for x in range(CHUNK):
        for z in range(CHUNK):
            for y in range(grid.cells.shape[1] - 1, -1, -1):
                kind = grid.cells[x, y, z]
                if kind and not tops.kinds[x, z]:
                    tops.kinds[x, z], tops.heights[x, z] = kind, bottom + y
                if grid.flags[kind] & NATURAL:
                    tops.terrain[x, z] = bottom + y
                    break


def survey_chunk(level: Level, key: ChunkKey, chunk: Chunk, height: int) -> Survey:
    heads = find_headspaces(Grid(chunk.cells, level.palette.flags()), height)
    terrain = tops_of(level, chunk).terrain[heads[:, 0], heads[:, 2]]
    heads += np.array([key[0] * CHUNK, chunk.bottom, key[1] * CHUNK], np.int32)
    return Survey(heads, terrain > heads[:, 1])


def survey(level: Level, height: int, area: Area | None = None) -> Survey:
    """Every headspace of a body `height` cells high, chunk by chunk."""
    parts = [survey_chunk(level, key, chunk, height) for key, chunk in each_chunk(level, "Reading the level", area)]
    heads = np.concatenate([np.empty((0, 3), np.int32), *(part.headspaces for part in parts)])
    in_cave = np.concatenate([np.empty(0, np.bool_), *(part.in_cave for part in parts)])
    inside = area.holds(heads) if area else slice(None)
    if not len(heads[inside]):
        raise nowhere_to_stand(level, area)
    return Survey(heads[inside], in_cave[inside])


def nowhere_to_stand(level: Level, area: Area | None = None, which: str = "") -> InputError:
    if area:
        cause = "in that area; `info` gives the level's bounds"
    elif level.left_out:
        cause = f"in it: {len(level.left_out)} of its {len(level.chunks.keys())} chunks are unfinished or damaged"
    else:
        cause = "in it" + ("; " + setting(floor=True) + " gives it ground" if level.frame else "")
    return InputError(f"{level.path or level.name}: there is no place to stand{which} " + cause)


def nearest_headspaces(level: Level, cells: Array, height: int) -> Survey:
    """The headspace for each of the [n, 3] cells: itself, the head of a body with its feet there, or the nearest."""
    keys = np.array(level.chunk_keys(), np.int64).reshape(-1, 2)

    @cache
    def surveyed(key: ChunkKey) -> Survey:
        chunk = level.chunks.get(key)
        return survey_chunk(level, key, chunk, height) if chunk else Survey(np.empty((0, 3), np.int32), np.empty(0))

    def nearest(cell: Array) -> tuple[Survey, int]:
        gaps = np.maximum(keys * CHUNK - cell[::2], cell[::2] - (keys * CHUNK + CHUNK - 1)).clip(0)
        least_squared = (gaps**2).sum(axis=1)
        best, best_squared = None, np.inf
        for chunk in np.argsort(least_squared, kind="stable"):
            if least_squared[chunk] >= best_squared:
                break
            here = surveyed(tuple(keys[chunk].tolist()))
            squared = ((here.headspaces - cell).astype(float) ** 2).sum(axis=1)
            if squared.min(initial=np.inf) < best_squared:
                best, best_squared = (here, int(squared.argmin())), squared.min()
        if best is None:
            raise nowhere_to_stand(level)
        return best

    found = Survey(np.empty((len(cells), 3), np.int32), np.empty(len(cells), np.bool_))
    chunks = cells[:, ::2].astype(np.int64) // CHUNK
    order = np.lexsort(chunks.T)
    for in_chunk in np.split(order, np.flatnonzero(np.diff(chunks[order], axis=0).any(axis=1)) + 1):
        here = surveyed(tuple(chunks[in_chunk[0]].tolist()))
        above = _straight_above(here.headspaces, cells[in_chunk], height)
        for asked, index in zip(in_chunk.tolist(), above.tolist(), strict=True):
            source, index = (here, index) if index >= 0 else nearest(cells[asked])
            found.headspaces[asked], found.in_cave[asked] = source.headspaces[index], source.in_cave[index]
    return found


def _straight_above(headspaces: Array, cells: Array, height: int) -> Array:
    """For each cell of a chunk, the index of the chunk's lowest headspace from 0 to `height` above it, or -1."""
    if not len(headspaces):
        return np.full(len(cells), -1)

    def ranks(places: Array) -> Array:
        x, y, z = places.astype(np.int64).T
        return np.asarray((x % CHUNK * CHUNK + z % CHUNK << 48) + y.clip(-(2**40), 2**40))

    order = np.argsort(ranks(headspaces))
    first = order[np.searchsorted(ranks(headspaces)[order], ranks(cells)).clip(max=len(order) - 1)]
    rise = ranks(headspaces[first]) - ranks(cells)
    return np.where((rise >= 0) & (rise <= height), first, -1)
