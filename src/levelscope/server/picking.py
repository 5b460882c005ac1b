"""What the pointer is on: the first surface that the page draws along a ray. Places are in the page's cells."""

import math
from typing import NamedTuple

import numpy as np

from levelscope.model.mesh import NO_OBJECT
from levelscope.model.objects import Point
from levelscope.runtime.arrays import Array
from levelscope.runtime.compiling.kernels import kernel
from levelscope.server.faces import is_drawn
from levelscope.server.world_session import Drawn, WorldSession
from levelscope.space.raycast import look_around

_BACK_OFF = 1e-3  # So that a hit lies just in front of its surface.
_ROOF_SLACK = 0.01  # As in the shader: a ceiling at just the height of the cut is gone too.
_DOWN = np.array([0.0, -1, 0])


class Hit(NamedTuple):
    spot: Array
    kind: str
    object: str | None = None
    may_be_built: bool = False  # It is a block that may be part of an object, as terrain is not.


def pointed_at(session: WorldSession, start: Point, direction: Point, slice_at: int, roofs_off: bool) -> Hit | None:
    """What lies above the slice, or is a roof that is off, is not drawn, and so is not hit."""
    origin, way = np.clip(start, -1e5, 1e5).astype(float), np.array(direction, float)
    if not (length := np.linalg.norm(way)) > 0:
        return None
    way /= length
    if origin[1] > slice_at and slice_at < session.window.cells.shape[1]:
        if way[1] >= 0:
            return None
        origin += way * (min((origin[1] - slice_at) / -way[1], 1e5) - _BACK_OFF)
    if session.drawn:
        return _triangle_hit(session, session.drawn, origin, way, roofs_off)
    return _cell_hit(session, origin, way)


def _cell_hit(session: WorldSession, origin: Array, way: Array) -> Hit | None:
    cells, palette = session.window.cells, session.level.palette
    reach = float(np.linalg.norm(origin) + np.linalg.norm(cells.shape))
    numbers, distances, _ = look_around(cells, is_drawn(palette.flags()), origin, way[None], reach)
    kind = palette.kinds[numbers[0]]
    return Hit(origin + way * (distances[0] - _BACK_OFF), kind.name, None, not kind.natural) if numbers[0] else None


def _triangle_hit(session: WorldSession, drawn: Drawn, origin: Array, way: Array, roofs_off: bool) -> Hit | None:
    """The place is on the first surface that is solid or opaque. The object may be one to see through before it."""
    distances = _distances(drawn.triangles, drawn.is_one_sided, origin, way)
    met = np.flatnonzero(np.isfinite(distances))
    spots, (width, _, depth) = origin + distances[met, None] * way, session.window.cells.shape
    is_side = session.level.axes.is_side
    is_shown = is_side | (abs(spots[:, ::2] - (width / 2, depth / 2)) <= (width / 2 + 1, depth / 2 + 1)).all(axis=1)
    if roofs_off:
        x, z = spots[:, ::2].clip(0, (width - 1, depth - 1)).astype(int).T
        is_shown &= spots[:, 1] < session.cutaway[x, z] - _ROOF_SLACK
    met = met[is_shown]
    met = met[np.argsort(distances[met], kind="stable")]
    parts = [drawn.parts[number] for number in drawn.part_of[met]]
    if not parts:
        return None
    last = next((place for place, part in enumerate(parts) if part.opaque or part.solid), 0)
    owner = next((part.owner for part in parts[: last + 1] if part.owner != NO_OBJECT), None)
    spot = origin + way * (distances[met[last]] - _BACK_OFF)
    if is_side:
        spot[2] = session.to_page((0, 0, 0))[2]
    return Hit(spot, parts[last].kind, None if owner is None else session.level.objects[owner].name)


def ground_under(session: WorldSession, spot: Array, direction: Point) -> Array:
    """Where a body would stand at a spot on a mesh. From a wall, it steps back toward the viewer and drops."""
    mesh, level = session.level.mesh, session.level
    assert mesh is not None
    if level.axes.floor_tile:
        return np.array([spot[0], session.to_page((0, 0, 0))[1], spot[2]])
    back = np.zeros(3) if level.axes.is_side else -np.array(direction) * (1, 0, 1) * level.body.radius / 4
    origin = session.from_page(spot) + back - _DOWN * level.body.step
    drops = _distances(mesh.triangles, np.zeros(len(mesh.triangles), np.bool_), origin, _DOWN)
    drop = drops[np.array([part.solid for part in mesh.parts])[mesh.part_of]].min(initial=math.inf)
    return session.to_page(origin + drop * _DOWN) if math.isfinite(drop) else spot


@kernel
def _distances(triangles: Array, is_one_sided: Array, origin: Array, way: Array) -> Array:
    """How far a ray goes to each triangle, by Möller and Trumbore's test. It is infinite for a miss."""
    distances = np.full(len(triangles), np.inf)
    ray = way[0], way[1], way[2]
    for number in range(len(triangles)):
        first, second, third = triangles[number, 0], triangles[number, 1], triangles[number, 2]
        along, across, start = _minus(second, first), _minus(third, first), _minus(origin, first)
        normal, turned = _cross(ray, across), _cross(start, along)
        facing = _dot(along, normal)
        if facing > 0 or (facing < 0 and not is_one_sided[number]):
            u, v, distance = _dot(start, normal) / facing, _dot(ray, turned) / facing, _dot(across, turned) / facing
            if min(u, v, 1 - u - v) >= -1e-9 and distance > 0:
                distances[number] = distance
    return distances


@kernel
def _minus(one: Array, other: Array) -> Point:
    return float(one[0] - other[0]), float(one[1] - other[1]), float(one[2] - other[2])


@kernel
def _cross(a: Point, b: Point) -> Point:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@kernel
def _dot(a: Point, b: Point) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
