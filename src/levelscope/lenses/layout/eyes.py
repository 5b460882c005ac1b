"""Eyes over the playable space, one for each square of a lattice and each floor in that square."""

import math
from dataclasses import dataclass, replace

import numpy as np

from levelscope.model.field import Field
from levelscope.model.level import Level
from levelscope.runtime.arrays import Array
from levelscope.runtime.caching import cached_property
from levelscope.runtime.errors import InputError
from levelscope.space.columns import THIN
from levelscope.space.navgrid import NavGrid, build_navgrid
from levelscope.space.playable import PlayableSpace

EMPTY, OPAQUE = -1, -2


@dataclass(frozen=True, eq=False)
class Ground:
    """The nodes of a grid that eyes may stand over."""

    grid: NavGrid
    nodes: Array

    def stride_for(self, cell: float) -> int:
        """The number of the grid's columns along a square of about this side."""
        return max(round(cell / self.grid.frame.cell), 1)


def ground_of(space: PlayableSpace) -> Ground:
    """Without the places where a player's eye is inside something that they can walk through."""
    grid, (first, low, high, _) = space.grid, space.grid.occluders.columns
    is_reached = grid.nodes_in(space.reached)
    nodes = np.flatnonzero(is_reached & grid.is_floor if (is_reached & grid.is_floor).any() else is_reached)
    finer = grid.occluders.frame.depth // grid.frame.depth
    x, z = grid.surface.cells[nodes].T * finer + finer // 2
    columns, heights = x * grid.occluders.frame.depth + z, grid.surface.y[nodes] + grid.body.eye
    is_blind, spans, stops = np.zeros(len(nodes), np.bool_), first[columns], first[columns + 1]
    while len(left := np.flatnonzero(spans < stops)):
        is_blind[left] |= (low[spans[left]] < heights[left]) & (heights[left] < high[spans[left]])
        spans += 1
    return Ground(grid, nodes if is_blind.all() else nodes[~is_blind])


def tiled_ground(level: Level, walked: NavGrid | None = None) -> Ground:
    """Each floor tile that joins the start's, whether or not the body fits on it. With no start, each floor tile.

    `walked` is the level's own grid, if that is at hand. On a large map it is the very one that is needed.
    """
    tile = level.axes.floor_tile
    assert tile is not None
    level = replace(level, walk_cell=tile, body=level.body.changed(radius=tile / 4))
    is_same = walked is not None and (walked.frame.cell, walked.body) == (level.walk_cell, level.body)
    grid = walked if walked and is_same else build_navgrid(level)
    if not grid.is_floor.any():
        raise InputError("it has no floor")
    is_joined = True if level.start is None else grid.nodes_in(grid.reached_from(grid.nearest(level.start)))
    return Ground(grid, np.flatnonzero(grid.is_floor & is_joined))


@dataclass(frozen=True, eq=False)
class Eyes:
    """Those that are near each other are together."""

    grid: NavGrid
    stride: int
    squares: Array  # [eye, x or z]
    feet: Array
    is_centred: bool  # Whether all stand in the middles of their squares.

    def __len__(self) -> int:
        return len(self.feet)

    @property
    def cell(self) -> float:
        return self.stride * self.grid.frame.cell

    def field(self, name: str, values: Array) -> Field:
        return Field(name, self.feet, values.astype(float))

    @cached_property
    def plan(self) -> Array | None:
        """[x, z] with a border: each square's eye, EMPTY or OPAQUE. None unless the level is that simple."""
        if not self.is_centred or np.ptp(self.feet[:, 1]) or self.grid.is_open_ground:
            return None
        frame, stride, (first, low, high, flags) = self.grid.frame, self.stride, self.grid.occluders.columns
        height, is_wall = self.feet[0, 1] + self.grid.body.eye, np.zeros((frame.width, frame.depth), np.bool_)
        spans = np.flatnonzero((low < height) & (high > height) & (flags & THIN == 0))
        is_wall.ravel()[np.searchsorted(first, spans, "right") - 1] = True
        before = _offset(self.grid, stride)
        is_wall = np.pad(is_wall, np.transpose([before, -(before + is_wall.shape) % stride]), "edge")
        walls = is_wall.reshape(len(is_wall) // stride, stride, -1, stride).sum(axis=(1, 3))
        if (walls % stride**2).any() or walls[*self.squares.T].any():
            return None
        plan = np.where(walls, OPAQUE, EMPTY).astype(np.int32)
        plan[*self.squares.T] = np.arange(len(self))
        return np.pad(plan, 1, constant_values=OPAQUE)


def eyes_over(ground: Ground, stride: int) -> Eyes:
    """Each stands as near to the middle of its square as a player can."""
    grid, surface = ground.grid, ground.grid.surface
    nodes = _candidates(ground, stride)
    squares, within = np.divmod(surface.cells[nodes] + _offset(grid, stride), stride)
    aside, heights = within - (stride - 1) / 2, surface.y[nodes]
    x, z = squares.T.astype(np.int64)
    places = (x >> 5) << 40 | (z >> 4) << 20 | (x & 31) << 4 | z & 15
    order = np.lexsort((heights, places))
    is_new_floor = (np.diff(places[order]) != 0) | (np.diff(heights[order]) > 0.9 * grid.body.height)
    floors = np.append(0, is_new_floor.cumsum())
    nearest_first = np.lexsort(((aside[order] ** 2).sum(axis=1), floors))
    chosen = order[nearest_first[np.flatnonzero(np.append(True, is_new_floor))]]
    feet, is_centred = surface.positions(nodes[chosen]), bool((abs(aside[chosen]) <= 0.5).all())
    feet[:, ::2] -= is_centred * aside[chosen] * grid.frame.cell
    return Eyes(grid, stride, squares[chosen], feet, is_centred)


def _candidates(ground: Ground, stride: int) -> Array:
    """The nodes that are worth sorting: in a square with one floor, only those nearest to its middle."""
    grid, (west, north) = ground.grid, _offset(ground.grid, stride)
    x, within_x = np.divmod(np.arange(grid.frame.width, dtype=np.int32) + west, stride)
    z, within_z = np.divmod(np.arange(grid.frame.depth, dtype=np.int32) + north, stride)
    rows, places = grid.surface.cells[ground.nodes].T
    squares, heights = (x * (z[-1] + 1))[rows] + z[places], grid.surface.y[ground.nodes]
    aside = ((2 * within_x - stride + 1) ** 2)[rows] + ((2 * within_z - stride + 1) ** 2)[places]

    def least(values: Array) -> Array:
        found = np.full((x[-1] + 1) * (z[-1] + 1), values.max())
        np.minimum.at(found, squares, values)
        return found

    has_floors = -least(-heights) - least(heights) > 0.9 * grid.body.height
    return np.asarray(ground.nodes[has_floors[squares] | (aside == least(aside)[squares])])


def at_most(ground: Ground, stride: int, count: int) -> Eyes:
    """With the least multiple of this stride that gives no more than so many eyes."""
    across = ground.grid.level.axes.ground_dimensions
    times = math.ceil((len(ground.nodes) / count) ** (1 / across) / stride)
    while len(eyes := eyes_over(ground, stride * times)) > count:
        times = math.ceil(times * (len(eyes) / count) ** (1 / across))
    return eyes


def _offset(grid: NavGrid, stride: int) -> Array:
    """The lattice has a corner at the level's origin."""
    return np.asarray(np.rint(np.divide(grid.frame[:2], grid.frame.cell)).astype(np.int32) % stride)
