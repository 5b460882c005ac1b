"""Chooses the columns that a level is walked in: their size, and the part of the level that they cover."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from levelscope.model.body import Body
from levelscope.model.chunks import CHUNK
from levelscope.model.level import Level
from levelscope.model.mesh import Mesh
from levelscope.model.shapes import normals_of
from levelscope.runtime.arrays import Array
from levelscope.runtime.errors import InputError, require_range
from levelscope.runtime.notes import about, setting
from levelscope.runtime.wording import place, readable
from levelscope.space.overhead import main_area
from levelscope.space.raster import Frame
from levelscope.space.voxels import focus_of, play_bounds

MAX_COLUMNS = 6000**2
MAX_BLOCK_COLUMNS = 2048**2
_AMPLE_COLUMNS, _MANY_COLUMNS = 600_000, 4_000_000
_MOST_APART = 1000  # Solids, and the faces of one, that are compared each with each.


def walk_frame(level: Level) -> tuple[Frame, tuple[str, ...]]:
    """The level's columns, and notes on what they leave out."""
    return (_block_frame(level), ()) if level.is_blocks else _mesh_frame(level)


def walk_cell_of(level: Level) -> float:
    """The size of a mesh's columns. A large level has wider ones, where those lose no way through it."""
    if level.walk_cell is not None:
        return level.walk_cell
    cell = _cell_for_the_body(level)
    x0, z0, x1, z1 = focus_of(level)
    is_large = (x1 - x0) * (z1 - z0) > _MANY_COLUMNS * cell**2
    return (is_large and (_whole_tile(level) or _cell_for_open_ground(level))) or cell


def _cell_for_the_body(level: Level) -> float:
    """The body's radius, or up to four times finer where the level is small.

    For a box it is half of that, so that the gaps of a game that builds on a grid are judged rightly.
    """
    x0, z0, x1, z1 = focus_of(level)
    radius = max(level.body.radius, level.body.height / 20)
    area = max(x1 - x0, radius) * (radius if level.axes.is_side else max(z1 - z0, radius))
    ample = math.floor(radius / math.sqrt(area / _AMPLE_COLUMNS) + 1e-6)
    if level.body.is_box:
        return radius / (8 if ample >= 8 else 4 if ample >= 4 else 2)
    return radius / min(max(ample, 1), 4)


def _whole_tile(level: Level) -> float | None:
    """The side of a tile, if the level is made of whole ones and the body fits in one."""
    tile = level.axes.floor_tile
    if not (level.mesh and tile and 2 * level.body.radius <= tile):
        return None
    corners = (part.triangles[..., ::2] / tile for part in level.mesh.parts if part.solid or part.opaque)
    return tile if all(np.array_equal(some, some.round()) for some in corners) else None


def _cell_for_open_ground(level: Level) -> float:
    """The body's cell, doubled for as long as that neither closes a gap nor makes any solid twice as wide."""
    cell, (x0, z0, x1, z1) = _cell_for_the_body(level), focus_of(level)
    if (x1 - x0) * (z1 - z0) > MAX_COLUMNS * cell**2:  # Sight still needs the body's own.
        return cell
    widest = min(_finest_detail(level) / 2, 2 * level.body.height)
    while 2 * cell <= widest and (x1 - x0) * (z1 - z0) > _AMPLE_COLUMNS * cell**2:
        cell *= 2
    return cell


def _finest_detail(level: Level) -> float:
    """The narrowest solid or gap, if the level is flat ground with solids that can only be walked round. Else 0."""
    mesh, body, has_workings = level.mesh, level.body, level.workings.has_logic or level.workings.volumes
    if not mesh or len(mesh.parts) > _MOST_APART or body.is_box or level.axes.is_side or has_workings:
        return 0
    low, high = mesh.part_bounds
    ground, floors = _ground_and_floors(mesh, body)
    floors &= mesh.triangle_bounds[0, :, 1] < high[ground, 1] + body.height + max(body.step, body.highest_jump)
    is_flat = (mesh.triangle_bounds[0, floors, 1] == high[ground, 1]).all() and (mesh.part_of[floors] == ground).all()
    is_whole = np.isclose(mesh.normals[floors, 1].sum(), (high - low)[ground, ::2].prod())
    if body.wall_jump or not (is_flat and is_whole and all(_is_convex(part.triangles) for part in mesh.parts)):
        return 0
    rim, (low, high) = mesh.part_bounds[:, ground, ::2], np.delete(mesh.part_bounds, ground, axis=1)[..., ::2]
    gaps = np.maximum(low[:, None] - high, low - high[:, None]).max(axis=2)[np.triu_indices(len(low), 1)]
    places = np.reshape([at for at in (level.start, level.end) if at is not None], (-1, 1, 3))[..., ::2]
    room = 2 * np.maximum(low - places, places - high).max(axis=2)
    return float(min(sizes.min(initial=np.inf) for sizes in (high - low, gaps, room, low - rim[0], rim[1] - high)))


def _ground_and_floors(mesh: Mesh, body: Body) -> tuple[int, Array]:
    """The widest part, and a mask of the triangles that are flat enough to stand on."""
    least = math.cos(math.radians(body.slope)) * np.linalg.norm(mesh.normals, axis=1) - 1e-9
    return int(np.ptp(mesh.part_bounds[..., ::2], axis=0).prod(axis=1).argmax()), mesh.normals[:, 1] > least


def open_ground_areas(mesh: Mesh, body: Body, places: Array, counted: Array) -> Array:
    """The true areas of the patches at these places, which were counted in wide columns that a solid may just touch."""
    (ground, floors), (low, high) = _ground_and_floors(mesh, body), mesh.part_bounds
    shadows = np.maximum(mesh.normals[:, 1], 0)
    footprints, tops = (np.bincount(mesh.part_of, shadows * which) for which in (True, floors))
    is_solid = np.arange(len(low)) != ground
    tops[ground] -= footprints[is_solid & (low[:, 1] < high[ground, 1] + body.height)].sum()
    outside = np.maximum(low - places[:, None], places[:, None] - high)[..., ::2].max(axis=2)
    nearest = np.where(is_solid, outside, np.inf).argmin(axis=1)
    parts = np.where(places[:, 1] > high[ground, 1] + body.step, nearest, ground)
    return np.asarray(tops[parts] * counted / np.bincount(parts, counted)[parts])


def _is_convex(triangles: Array) -> bool:
    if len(triangles) > _MOST_APART:
        return False
    normals = normals_of(triangles)
    ahead = triangles.reshape(-1, 3) @ normals.T - (triangles[:, 0] * normals).sum(axis=1)
    return bool((ahead <= 1e-6 * np.linalg.norm(normals, axis=1)).all())


def sight_frame(level: Level, walked: Frame) -> Frame:
    """Open ground is walked in wide columns, but what stands on it hides only as much as it would in the body's own."""
    if level.is_blocks or level.walk_cell is not None or walked.cell < 2 * level.body.radius:
        return walked
    times = round(walked.cell / _cell_for_the_body(level)) if _finest_detail(level) and not _whole_tile(level) else 1
    return walked._replace(cell=walked.cell / times, width=walked.width * times, depth=walked.depth * times)


def shared_cell(levels: Sequence[Level]) -> float:
    """The size of column for meshes that are compared: the largest that any has by itself, if it suits them all."""
    cell = max(map(walk_cell_of, levels), default=0)
    if all(cell in (_whole_tile(level), walk_cell_of(level)) for level in levels):
        return cell
    return max(level.walk_cell or _cell_for_the_body(level) for level in levels)


def with_walk_cell(level: Level, cell: float) -> Level:
    """With a `shared_cell`, as far as that is not too coarse for its body. A level's own choice of size stays."""
    if level.walk_cell is not None or not (cell and level.mesh and level.mesh.parts):
        return level
    if cell not in (_whole_tile(level), walk_cell_of(level)):
        cell = max(min(cell, level.body.radius), _cell_for_the_body(level))
    return level if cell == walk_cell_of(level) else replace(level, walk_cell=cell)


def longest_side(level: Level) -> float:
    """Of the part of a level that counts. The ground that can be reached is no longer than this."""
    if level.mesh is None:
        return max(_block_frame(level)[3:])
    if not level.mesh.parts:
        raise InputError("it has no ground: it holds nothing solid")
    x0, z0, x1, z1 = focus_of(level)
    return max(x1 - x0, z1 - z0, float(np.ptp(play_bounds(level)[:, 1])))


def is_too_wide(level: Level) -> bool:
    x0, z0, x1, z1 = focus_of(level)
    return (x1 - x0) * (z1 - z0) > MAX_COLUMNS * walk_cell_of(level) ** 2


def _mesh_frame(level: Level) -> tuple[Frame, tuple[str, ...]]:
    if level.mesh is None or not level.mesh.parts:
        raise InputError("it has no ground: it holds nothing solid")
    (x0, z0, x1, z1), cell, notes = focus_of(level), walk_cell_of(level), []
    require_range("the cell size", cell, level.body.height / 1000, level.body.height * 10)
    if is_too_wide(level):
        raise InputError(
            f"it is {readable(x1 - x0)} by {readable(z1 - z0)} units, which is past the limit of {MAX_COLUMNS:,} cells"
            f" of {cell:g}. If it is in centimetres, use "
            + setting(scale=0.01)
            + "; if it is that large, pick a part with "
            + setting(area=None)
        )
    if level.body.is_box and not level.focus:  # A box stands out over the edge, and may jump round it.
        x0, z0, x1, z1 = np.add(
            (x0, z0, x1, z1), np.array([-1, -1, 1, 1]) * (max(level.body.half_sizes) + 2 * cell)
        ).tolist()
    west, north = math.floor(x0 / cell + 1e-6), math.floor(z0 / cell + 1e-6)
    width, depth = max(math.ceil(x1 / cell - 1e-6) - west, 1), max(math.ceil(z1 / cell - 1e-6) - north, 1)
    if level.axes.is_side:
        return Frame(west * float(cell), -cell / 2, float(cell), width, 1), ()
    if not level.focus and (x1 - x0) * (z1 - z0) < 0.99 * np.ptp(level.mesh.bounds[:, ::2], axis=0).prod():
        area = place(level.axes.area((x0, z0, x1, z1)))
        rest = " counts: the rest is empty ground, or lies far from the level."
        notes.append(about("area", "Only ", setting(area=area), rest))
    return Frame(west * float(cell), north * float(cell), float(cell), width, depth), tuple(notes)


def _block_frame(level: Level) -> Frame:
    corners = np.insert(np.array(level.chunk_keys(), np.int64).reshape(-1, 2) * CHUNK, 1, 0, axis=1)
    if not len(corners):
        raise InputError("it has no ground: it holds no blocks")
    whole = main_area(np.concatenate([corners, corners + CHUNK - 1]))
    x0, z0, x1, z1 = level.to_area(level.focus) if level.focus else whole
    if level.frame:
        (west, _, north), (east, _, south) = level.frame
        x0, z0, x1, z1 = max(x0, west), max(z0, north), min(x1, east), min(z1, south)
    width, depth = max(x1 - x0 + 1, 1), max(z1 - z0 + 1, 1)
    if width * depth > MAX_BLOCK_COLUMNS:
        raise InputError(
            f"it is {width:,} by {depth:,} blocks, past the limit of {MAX_BLOCK_COLUMNS:,} columns;"
            f" pick a part of {x0},{z0},{x1},{z1} with " + setting(area=None)
        )
    return Frame(float(x0), float(z0), 1.0, width, depth)
