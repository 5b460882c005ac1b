"""Raises a flat grid of tiles into a Level. Column x and row z of the grid lie along the level's x and z."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from levelscope.model.axes import LevelAxes
from levelscope.model.body import Body
from levelscope.model.level import Level
from levelscope.model.mesh import Mesh, Part
from levelscope.model.objects import END, START, LevelObject
from levelscope.model.shapes import boxes
from levelscope.runtime.arrays import Array

NOTHING, FLOOR, WALL = 0, 1, 2
WALL_COLOUR = (104, 108, 122)
_ROWS_IN_A_BOX = 16  # A wall that spans the level would be taken for empty ground.


def tile_body(tile_size: float) -> Body:
    """A body that is two tiles high and fits through a gap of one."""
    return Body(2 * tile_size, 0.25 * tile_size, step=0.75 * tile_size, speed=3.5 * tile_size)


def extrude(
    tiles: ArrayLike,
    tile_size: float = 1.0,
    objects: Iterable[LevelObject] = (),
    *,
    format: str = "tiles",
    body: Body | None = None,
) -> Level:
    """A level from a [row, column] grid of NOTHING, FLOOR and WALL.

    The floor is at y = 0, and walls are half as high again as the body. The objects don't block the way; those
    tagged `start` and `end` become the level's start and end.
    """
    grid, body = np.asarray(tiles), body or tile_body(tile_size)
    floor = tile_boxes(grid != NOTHING, tile_size, -tile_size, 0)
    walls = tile_boxes(grid == WALL, tile_size, 0, 1.5 * body.height)
    parts = (Part("floor", floor), Part("wall", walls, colour=WALL_COLOUR, standable=False))
    axes = LevelAxes("above", (1 / tile_size, 1 / tile_size), tile_size)
    level = Level.of_mesh(format, Mesh(tuple(part for part in parts if len(part.triangles))), body, axes)
    objects = tuple(objects)
    start, end = (next((thing.foot for thing in objects if tag in thing.tags), None) for tag in (START, END))
    things = tuple(thing for thing in objects if not thing.tags & {START, END})
    return replace(level, objects=things, start=start, end=end)


def tile_boxes(chosen: Array, tile_size: float, bottom: float, top: float) -> Array:
    """The triangles of a box for each run of chosen tiles in a row. Equal runs in the rows below share it."""
    edges = np.diff(np.pad(chosen, ((0, 0), (1, 1))).astype(np.int8), axis=1)
    (rows, starts), (_, stops) = np.nonzero(edges == 1), np.nonzero(edges == -1)
    order = np.lexsort((rows, stops, starts))
    rows, starts, stops = rows[order], starts[order], stops[order]
    is_first = (np.diff(rows, prepend=-2) != 1) | (rows % _ROWS_IN_A_BOX == 0)
    is_first |= (np.diff(starts, prepend=-1) != 0) | (np.diff(stops, prepend=-1) != 0)
    firsts = np.flatnonzero(is_first)
    rows, starts, stops, depths = rows[firsts], starts[firsts], stops[firsts], np.diff(firsts, append=len(rows))
    low = np.stack([starts * tile_size, np.full(len(rows), bottom), rows * tile_size], axis=1)
    high = np.stack([stops * tile_size, np.full(len(rows), top), (rows + depths) * tile_size], axis=1)
    return boxes(low, high)
