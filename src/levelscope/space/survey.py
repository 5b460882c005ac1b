"""Passes over a level's chunks, one at a time, so that a world of any size fits in memory."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from levelscope.model.chunks import CHUNK, Cell, Chunk, ChunkKey
from levelscope.model.kinds import NATURAL
from levelscope.model.level import Area, Level
from levelscope.runtime.arrays import Array
from levelscope.runtime.errors import InputError
from levelscope.runtime.kernels import kernel
from levelscope.runtime.progress import task
from levelscope.space.headspaces import Grid, find_headspaces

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


@kernel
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


def nowhere_to_stand(level: Level, area: Area | None = None) -> InputError:
    if area:
        cause = "in that area; `levelscope info` gives the level's bounds"
    elif level.left_out:
        cause = f"in it: {len(level.left_out)} of its {len(level.chunks.keys())} chunks are unfinished or damaged"
    else:
        cause = "in it" + ("; --floor gives it ground" if level.frame else "")
    return InputError(f"{level.path or level.name}: there is no place to stand {cause}")
