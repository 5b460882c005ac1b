"""Differences over places: of two Fields, and of two levels' cells."""

from typing import Any

import numpy as np

from levelscope.lenses.isovist.fitting import focus_area
from levelscope.lenses.puzzle.game import Puzzle
from levelscope.model.chunks import CHUNK
from levelscope.model.field import Field
from levelscope.model.level import Level
from levelscope.runtime.arrays import Array


def sums_less(new: Field, old: Field) -> Field:
    """Sums by column. A place that one lacks counts as 0 there."""
    positions = np.concatenate([new.positions, old.positions])
    _, first, column_of = np.unique(positions[:, ::2].round(6), axis=0, return_index=True, return_inverse=True)
    sums = np.bincount(column_of.ravel(), np.concatenate([new.values, -old.values]), len(first))
    return Field(new.name, positions[first], sums.round(9))


def means_less(new: Field, old: Field) -> Field:
    """The difference of column means, where both have one."""
    positions = np.concatenate([new.positions, old.positions])
    _, first, column_of = np.unique(positions[:, ::2], axis=0, return_index=True, return_inverse=True)
    columns = np.split(column_of.ravel(), [len(new.values)])
    with np.errstate(invalid="ignore"):
        after, before = (
            np.bincount(column, one.values, len(first)) / np.bincount(column, minlength=len(first))
            for column, one in zip(columns, (new, old), strict=True)
        )
    return Field(new.name, positions[first], after - before)


def on_tiles(name: str, tiles: Array, values: Array) -> Field:
    return Field(name, np.insert(np.floor(np.reshape(tiles, (-1, 2))) + 0.5, 1, 0, axis=1), values)


def changed_tiles(old: Array, new: Array, outside: Any) -> Field:
    shape = np.maximum(old.shape, new.shape)
    old, new = (np.pad(one, [(0, more) for more in shape - one.shape], constant_values=outside) for one in (old, new))
    changed = np.argwhere(old != new)[:, ::-1]
    return on_tiles("changed", changed, np.ones(len(changed)))


def tile_names(puzzle: Puzzle) -> Array:
    scene = puzzle.game.scene(puzzle.level)
    names = np.array(scene.tiles, object)
    for piece in scene.pieces:
        for x, y in piece.cells:
            names[y, x] += piece.brush
    return names


def changed_columns(old: Level, new: Level) -> Field:
    """How many cells of each column hold another block."""
    numbers: dict[str, int] = {}
    cells, counts = [np.empty((0, 3), np.int64)], [np.empty(0)]
    for x, z in dict.fromkeys([*old.chunk_keys(focus_area(old)), *new.chunk_keys(focus_area(new))]):
        chunks = [(level, chunk) for level in (old, new) if (chunk := level.chunks.get((x, z)))]
        if not chunks:
            continue
        bottom, top = min(chunk.bottom for _, chunk in chunks), max(chunk.top for _, chunk in chunks)
        names = np.zeros((2, CHUNK, top - bottom, CHUNK), np.int32)
        for both, (level, chunk) in zip(names, chunks, strict=False):
            named = np.array([numbers.setdefault(kind.name, len(numbers)) for kind in level.palette.kinds])
            both[:, chunk.bottom - bottom : chunk.top - bottom] = named[chunk.cells]
        changed = (names[0] != names[1]).sum(axis=1)
        cells.append(np.insert(np.argwhere(changed) + np.array([x, z]) * CHUNK, 1, 0, axis=1))
        counts.append(changed[changed > 0])
    return Field("changed", new.to_positions(np.concatenate(cells)), np.concatenate(counts))
