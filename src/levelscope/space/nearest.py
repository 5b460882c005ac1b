"""Moves points to the nearest place to stand."""

from functools import cache

import numpy as np

from levelscope.model.chunks import CHUNK, ChunkKey
from levelscope.model.level import Level
from levelscope.runtime.arrays import Array
from levelscope.space.survey import Survey, nowhere_to_stand, survey_chunk


def nearest_headspaces(level: Level, cells: Array, height: int) -> Survey:
    """The headspace for each of the [n, 3] cells: itself, the head of a body with its feet there, or the nearest."""
    keys = np.array(level.chunk_keys(), np.int64).reshape(-1, 2)

    @cache
    def surveyed(key: ChunkKey) -> Survey:
        chunk = level.chunks.get(key)
        return survey_chunk(level, key, chunk, height) if chunk else Survey(np.empty((0, 3), np.int32), np.empty(0))

    def straight_above(cell: Array) -> tuple[Survey, int] | None:
        here = surveyed((int(cell[0]) // CHUNK, int(cell[2]) // CHUNK))
        x, rise, z = (here.headspaces - cell).T
        above = np.flatnonzero((x == 0) & (z == 0) & (rise >= 0) & (rise <= height))
        return (here, int(above[0])) if len(above) else None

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

    found = [straight_above(cell) or nearest(cell) for cell in cells]
    return Survey(
        np.array([here.headspaces[index] for here, index in found]),
        np.array([here.in_cave[index] for here, index in found]),
    )
