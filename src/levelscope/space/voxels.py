"""A mesh as a Level. Its cells are made a square at a time, when they are first asked for."""

import math
from collections.abc import Collection
from dataclasses import replace
from itertools import product

import numpy as np

from levelscope.model.chunks import CHUNK, MAX_HEIGHT, Chunk, ChunkKey, trimmed
from levelscope.model.kinds import PASSABLE, TRANSPARENT, Kind, Palette
from levelscope.model.level import Area, Level
from levelscope.model.mesh import NO_OBJECT, Mesh, Part, bounds_of, near_the_play, within_margin
from levelscope.model.objects import DOOR, Point
from levelscope.runtime.arrays import Array
from levelscope.runtime.caching import cached_property
from levelscope.runtime.compiling.kernels import hot_kernel
from levelscope.runtime.errors import InputError
from levelscope.space.raster import Cuts, Frame, cut

_SQUARE = 8  # chunks on a side
_AMPLE_CELLS, _CELLS_ACROSS = 400**2, 1024
_MAX_CELLS_ACROSS = 16384
_SLACK = 1e-3


def with_cells(level: Level, cell_size: float | None = None, floor: float = 0) -> Level:
    """A mesh level with cells of this size, or of the usual one. Two layers of cells meet at the height `floor`."""
    mesh = level.mesh
    if mesh is None or not mesh.parts:
        return level
    if cell_size is None:
        x0, z0, x1, z1 = focus_of(level)
        cell_size = usual_cell(level, (x1 - x0) * (z1 - z0), max(x1 - x0, z1 - z0))
    width, height, depth = np.ptp(mesh.bounds, axis=0)
    cell_size = float(max(cell_size, height / (MAX_HEIGHT - 4), max(width, depth) / _MAX_CELLS_ACROSS))
    if abs(mesh.bounds).max() / cell_size > 2**29:
        raise InputError("it lies too far from the origin for its size; move it nearer")
    palette, base = Palette(), round(floor / cell_size % 1, 3) % 1 * cell_size
    chunks = Voxels(mesh, cell_size, base, palette)
    return replace(level, palette=palette, chunks=chunks, cell_size=cell_size, origin=(0.0, base, 0.0))


def usual_cell(level: Level, area: float, side: float) -> float:
    """A quarter of the body's height, doubled until the ground is few enough cells. A map's cells divide a tile."""
    if tile := level.axes.tile:
        return tile / math.ceil(2 * tile / level.body.height)
    finest = level.body.height / 4
    needed = max(math.sqrt(area / _AMPLE_CELLS), side / _CELLS_ACROSS, finest)
    return float(finest * 2 ** math.ceil(math.log2(needed / finest) - 1e-6))


def parts_in_play(level: Level) -> Array:
    """A mask of the parts of a mesh level, without those that lie far from the rest and from its marked places."""
    assert level.mesh is not None
    doors = [thing.foot for thing in (*level.doors, *level.objects) if DOOR in thing.tags]
    return near_the_play(
        level.mesh.part_bounds.swapaxes(0, 1), level.body.height, level.start, [*_marks(level), *doors]
    )


def play_bounds(level: Level) -> Array:
    """[low or high, xyz] of the parts that are in play."""
    assert level.mesh is not None
    return bounds_of(level.mesh.part_bounds[:, parts_in_play(level)])


def _marks(level: Level) -> list[Point]:
    ends = [end for link in level.links for end in (link.start, link.end)]
    return [*ends, *filter(None, (level.start, level.end))]


def focus_of(level: Level) -> tuple[float, float, float, float]:
    """The x0, z0, x1, z1 of a mesh level that matter: all that is in play, unless a town stands on a huge plane."""
    mesh = level.mesh
    assert mesh is not None
    if level.focus:
        return level.focus
    whole = play_bounds(level)[:, ::2]
    side = np.ptp(whole, axis=0).max()
    if side > 256 * level.body.height and len(content := _content(level, mesh, side)):
        low, high = content.min(axis=0), content.max(axis=0)
        if 4 * (high - low).max() < side:
            margin = max(0.1 * (high - low).max(), 8 * level.body.height)
            whole = np.array(
                [np.maximum(np.floor(low - margin), whole[0]), np.minimum(np.ceil(high + margin), whole[1])]
            )
    x0, z0, x1, z1 = whole.ravel().tolist()
    return x0, z0, x1, z1


def focus_area(level: Level) -> Area | None:
    """The cells that matter, unless that is all of a level of blocks."""
    corners = focus_of(level) if level.mesh else level.focus
    return level.to_area(corners) if corners else None


def _content(level: Level, mesh: Mesh, side: float) -> Array:
    """The x, z of what is built: objects, marked places, and triangles that are not part of the plane."""
    low, high = mesh.triangle_bounds
    wide = np.ptp(mesh.part_bounds, axis=0)[:, ::2].max(axis=1) > side / 2
    plane = wide & [part.owner == NO_OBJECT for part in mesh.parts]
    built = (high - low)[:, ::2].max(axis=1) < side / 4
    built &= high[:, 1] - low[:, 1] > 1e-3 * level.body.height if plane.all() else ~plane[mesh.part_of]
    built &= parts_in_play(level)[mesh.part_of]
    boxes = np.reshape([(thing.low, thing.high) for thing in level.objects], (-1, 2, 3))
    boxes = boxes[within_margin(boxes, play_bounds(level), level.body.height)]
    if not built.any() and not len(boxes):
        return np.empty((0, 2))
    places = [*boxes.reshape(-1, 3), *_marks(level)]
    return np.concatenate([low[built], high[built], np.reshape(places, (-1, 3))])[:, ::2]


class Voxels:
    """A ChunkStore over a mesh."""

    def __init__(self, mesh: Mesh, cell: float, base: float, palette: Palette) -> None:
        self._mesh, self._cell, self._base, self._palette = mesh, cell, base, palette
        self._squares: dict[ChunkKey, dict[ChunkKey, Chunk]] = {}
        kinds = {_look(part): part for part in mesh.parts}
        numbers = {look: [palette.number(_kind(p, solid)) for solid in (p.solid, True)] for look, p in kinds.items()}
        self._kinds = np.array([numbers[_look(part)] for part in mesh.parts], np.uint16)

    @cached_property
    def _keys(self) -> set[ChunkKey]:
        reach = np.array([-1, 1])[:, None, None] * 0.01 + self._mesh.part_bounds[..., ::2] / self._cell
        rectangles = np.unique(np.hstack(list(np.floor(reach / CHUNK).astype(int))), axis=0).tolist()
        return {key for x0, z0, x1, z1 in rectangles for key in product(range(x0, x1 + 1), range(z0, z1 + 1))}

    def keys(self) -> Collection[ChunkKey]:
        return self._keys

    def get(self, key: ChunkKey, /) -> Chunk | None:
        square = key[0] // _SQUARE, key[1] // _SQUARE
        if square not in self._squares:
            self._squares[square] = self._voxelise(*square)
        return self._squares[square].get(key)

    def _voxelise(self, square_x: int, square_z: int) -> dict[ChunkKey, Chunk]:
        side, mesh, cell = _SQUARE * CHUNK, self._mesh, self._cell
        frame = Frame(square_x * side * cell, square_z * side * cell, cell, side, side)
        cuts = cut(mesh, np.ones(len(mesh.parts), np.bool_), frame)
        if not len(cuts.low):
            return {}
        cuts = cuts._replace(low=cuts.low - self._base, high=cuts.high - self._base)
        bottom = math.floor(cuts.low.min() / cell) - 2
        cells = np.zeros((side, math.ceil(cuts.high.max() / cell) + 2 - bottom, side), np.uint16)
        parts = mesh.part_of[cuts.triangle]
        underside = mesh.filled[parts] & (mesh.normals[cuts.triangle, 1] < 0)
        _paint(cuts, self._kinds[parts], underside, self._palette.flags(), cell, bottom, cells)
        chunks = {}
        for x, z in product(range(_SQUARE), repeat=2):
            if chunk := trimmed(bottom, cells[x * CHUNK : (x + 1) * CHUNK, :, z * CHUNK : (z + 1) * CHUNK]):
                chunks[square_x * _SQUARE + x, square_z * _SQUARE + z] = chunk
        return chunks


def _look(part: Part) -> tuple[object, ...]:
    return part.kind, part.solid, part.opaque, part.colour, part.standable


def _kind(part: Part, solid: bool) -> Kind:
    return Kind(part.kind, (), not part.opaque, not solid, solid and part.standable, colour=part.colour)


@hot_kernel
def _paint(cuts: Cuts, kinds: Array, underside: Array, flags: Array, cell: float, bottom: int, cells: Array) -> None:
    """`kinds` has each piece's kind and its solid twin, which it takes in a cell that it shares with a collider."""
    for column in range(len(cuts.first) - 1):
        x, z = divmod(column, cells.shape[2])
        depth, entered = 0, 0
        for piece in range(cuts.first[column], cuts.first[column + 1]):
            lowest = math.floor(cuts.low[piece] / cell + _SLACK) - bottom
            top = math.ceil(cuts.high[piece] / cell - _SLACK) - 1 - bottom
            crossing = cuts.crossing[piece]
            if crossing > 0 and depth == 0:
                entered = lowest
            if crossing < 0 < depth:
                lowest = entered
            elif not underside[piece]:  # A floor on the line between two cells belongs to the lower one.
                lowest = min(lowest, top)
            depth += crossing
            for y in range(lowest, top + 1):
                old = cells[x, y, z]
                if flags[old] & TRANSPARENT or not flags[kinds[piece, 0]] & TRANSPARENT:
                    cells[x, y, z] = kinds[piece, 0 if flags[old] & PASSABLE else 1]
