"""The triangles of Godot's meshes, collision shapes and CSG, each in its own space."""

from collections.abc import Callable
from itertools import pairwise
from typing import Any

import numpy as np

from levelscope.formats.readers.godot.project import TRIANGLES, Project, SceneNode
from levelscope.formats.readers.godot.resources import Resource
from levelscope.model import shapes
from levelscope.runtime.arrays import Array
from levelscope.runtime.errors import InputError

NOTHING = np.empty((0, 3, 3))
_ENDLESS = 1000  # The side of a plane that has no size.
_MOST_SIDES = 64  # A round shape with more differs by about a thousandth of its radius.
_HAS_COLOUR, _HAS_UV = 1 << 3, 1 << 4
_IS_2D, _IS_COMPRESSED, _POSITIONS_FIRST = 1 << 25, 1 << 29, 1 << 35
_TRIANGLE_LIST, _TRIANGLE_STRIP = 3, 4
_UNION, _INTERSECTION = 0, 1


def matrix_of(numbers: Array | None) -> Array:
    """From a Transform3D."""
    matrix = np.eye(4)
    if numbers is not None:
        matrix[:3, :3], matrix[:3, 3] = numbers[:9].reshape(3, 3), numbers[9:]
    return matrix


def local_matrix(node: SceneNode) -> Array:
    if "transform" in node.properties:
        return matrix_of(node.get("transform"))
    matrix: Array = node.get("matrix", np.eye(4)).copy()
    matrix[:3, 3] = node.get("position", matrix[:3, 3])
    return matrix


def _centred(shape: str, *size: float) -> Array:
    return shapes.placed_shape(shape, (0, -size[1] / 2, 0), size)


def _lofted(outline: Array, rings: Array, *, is_closed: bool) -> Array:
    """A solid through [ring, corner, xyz] copies of an outline. Unless it is a closed loop, it gets two caps."""
    onward = np.roll(rings, -1, axis=1)
    faces = [shapes.quads(rings[:-1], onward[:-1], onward[1:], rings[1:])]
    if not is_closed:
        cap = shapes.polygon_triangles(outline)
        faces += [rings[0][cap[:, ::-1]], rings[-1][cap]]
    solid = np.concatenate(faces)
    return solid if np.linalg.det(solid).sum() > 0 else solid[:, ::-1]


def _spun(outline: Any, sides: int, degrees: float = 360) -> Array:
    """An outline of distances and heights, turned about the y axis."""
    outline, angles = (
        np.array(outline, float),
        np.radians(np.linspace(0, degrees, min(max(sides, 3), _MOST_SIDES) + 1) % 360),
    )
    across, up = outline.T
    rings = np.stack(
        [np.outer(np.cos(angles), across), np.tile(up, (len(angles), 1)), np.outer(-np.sin(angles), across)], axis=2
    )
    return _lofted(outline, rings, is_closed=degrees >= 360)


def _rounded(radius: float, height: float, sides: int = 12, rings: int = 6) -> Array:
    """A capsule, or a ball if it is as high as it is wide."""
    angles = np.linspace(0, np.pi, min(max(rings, 2), _MOST_SIDES) + 1)
    heights = -np.cos(angles) * min(radius, height / 2) - np.sign(np.cos(angles).round(9)) * max(height / 2 - radius, 0)
    return _spun(np.stack([(radius * np.sin(angles)).round(9), heights], axis=1), sides)


def _drum(bottom: float, top: float, height: float, sides: int = 16) -> Array:
    return _spun([(0, -height / 2), (bottom, -height / 2), (top, height / 2), (0, height / 2)], sides)


def _torus(get: Callable[..., Any], sides: int, ring_sides: int) -> Array:
    inner, outer = get("inner_radius", 0.5), get("outer_radius", 1)
    angles = np.linspace(0, 2 * np.pi, min(max(ring_sides, 3), _MOST_SIDES), endpoint=False)
    return _spun(
        np.stack([np.cos(angles), np.sin(angles)], axis=1) * (outer - inner) / 2 + ((inner + outer) / 2, 0), sides
    )


def outline_of(numbers: Array) -> Array:
    if len(numbers) > 2 * shapes.MAX_CORNERS:
        raise InputError(f"a polygon has more than {shapes.MAX_CORNERS:,} corners, which is the limit")
    return numbers.reshape(-1, 2)


def extruded(outline: Array, near: float, far: float) -> Array:
    rings = np.array([np.insert(outline, 2, z, axis=1) for z in (near, far)])
    return _lofted(outline, rings, is_closed=False) if len(outline) > 2 else NOTHING


def shape_triangles(shape: Resource) -> Array:
    get, radius = shape.get, shape.get("radius", 0.5)
    match shape.type:
        case "BoxShape3D":
            return _centred("box", *get("size", (1, 1, 1)))
        case "SphereShape3D":
            return _rounded(radius, 2 * radius)
        case "CapsuleShape3D":
            return _rounded(radius, get("height", 2))
        case "CylinderShape3D":
            return _drum(radius, radius, get("height", 2))
        case "ConvexPolygonShape3D":
            points = get("points", np.empty(0)).reshape(-1, 3)
            return shapes.convex_hull(
                np.stack([points, np.roll(points, 1, axis=0), points[:1].repeat(len(points), axis=0)], axis=1)
            )
        case "ConcavePolygonShape3D":
            return np.asarray(get("data", NOTHING).reshape(-1, 3, 3)[:, ::-1])
        case "HeightMapShape3D":
            width, depth = get("map_width", 2), get("map_depth", 2)
            heights = get("map_data", np.zeros(4)).reshape(depth, width).T
            return shapes.terrain(heights, ((1 - width) / 2, 0, (1 - depth) / 2), width - 1, depth - 1)
        case "WorldBoundaryShape3D":
            _, up, _, height = get("plane", (0, 1, 0, 0))
            return (
                shapes.terrain(np.full((2, 2), height), (-_ENDLESS / 2, 0, -_ENDLESS / 2), _ENDLESS, _ENDLESS)
                if up > 0.99
                else NOTHING
            )
    return np.asarray(get(TRIANGLES, NOTHING))


def mesh_triangles(mesh: Resource) -> Array:
    get, radius = mesh.get, mesh.get("radius", 0.5)
    match mesh.type:
        case "ArrayMesh":
            return np.concatenate([NOTHING, *map(surface_triangles, get("_surfaces", []))])
        case "BoxMesh":
            return _centred("box", *get("size", (1, 1, 1)))
        case "PrismMesh":
            width, height, depth = get("size", (1, 1, 1))
            outline = np.array([(-0.5, -0.5), (0.5, -0.5), (get("left_to_right", 0.5) - 0.5, 0.5)]) * (width, height)
            return extruded(outline, -depth / 2, depth / 2)
        case "SphereMesh":
            return np.asarray(_rounded(radius, 2 * radius) * (1, get("height", 1) / (2 * radius), 1))
        case "CapsuleMesh":
            return _rounded(radius, get("height", 2))
        case "CylinderMesh":
            return _drum(
                get("bottom_radius", 0.5), get("top_radius", 0.5), get("height", 2), min(get("radial_segments", 16), 16)
            )
        case "TorusMesh":
            return _torus(get, 16, 8)
        case "PlaneMesh" | "QuadMesh":
            is_quad = mesh.type == "QuadMesh"
            width, depth = get("size", (1, 1) if is_quad else (2, 2))
            sheet = shapes.terrain(np.zeros((2, 2)), (-width / 2, 0, -depth / 2), width, depth)
            order = ([1, 2, 0], [0, 1, 2], [0, 2, 1])[get("orientation", 2 if is_quad else 1)]
            return np.array(sheet[..., order] + get("center_offset", 0), float)
    return np.asarray(get(TRIANGLES, NOTHING))


def surface_triangles(surface: dict[str, Any]) -> Array:
    layout, count, data = surface["format"], surface["vertex_count"], surface["vertex_data"]
    if surface["primitive"] not in (_TRIANGLE_LIST, _TRIANGLE_STRIP) or layout & _IS_2D or not count:
        return NOTHING
    if layout & _IS_COMPRESSED and layout & _POSITIONS_FIRST:
        shares = np.frombuffer(data, "<u2", 4 * count).reshape(-1, 4)[:, :3] / 65535
        points = surface["aabb"][:3] + shares * surface["aabb"][3:]
    else:
        stride = 3 if layout & _POSITIONS_FIRST else len(data) // count // 4
        points = np.frombuffer(data, "<f4", stride * count).reshape(count, stride)[:, :3].astype(float)
    return np.asarray(points[_corners(surface)])


def surface_uvs(surface: dict[str, Any]) -> Array | None:
    """[triangle, corner, uv]. Each vertex's attributes begin with its colour, if it has one, and then its UV."""
    layout = surface["format"]
    if not layout & _HAS_UV or not len(surface_triangles(surface)):
        return None
    rows = np.frombuffer(surface["attribute_data"], np.uint8).reshape(surface["vertex_count"], -1)
    rows = rows[:, 4 if layout & _HAS_COLOUR else 0 :]
    if not layout & _IS_COMPRESSED:
        return np.asarray(rows[:, :8].copy().view("<f4")[_corners(surface)])
    shares, scale = rows[:, :4].copy().view("<u2") / 65535, surface.get("uv_scale", np.zeros(4))[:2]
    return np.asarray(((shares - 0.5) * scale if scale.any() else shares)[_corners(surface)])


def _corners(surface: dict[str, Any]) -> Array:
    """The three vertices of each triangle. Godot's faces run clockwise."""
    indices, count = surface.get("index_data"), surface["vertex_count"]
    corners = np.frombuffer(indices, f"<u{len(indices) // surface['index_count']}") if indices else np.arange(count)
    if surface["primitive"] == _TRIANGLE_STRIP:
        corners = np.stack([corners[:-2], corners[1:-1], corners[2:]], axis=1)
    return corners.reshape(-1, 3)[:, ::-1]


def curve_points(curve: Resource, dimensions: int = 3) -> Array:
    """Points along a curve, some to each of its stretches."""
    handles = curve.get("_data", {}).get("points", np.empty(0)).reshape(-1, 3, dimensions)
    if len(handles) > shapes.MAX_CORNERS:
        raise InputError(f"a curve has more than {shapes.MAX_CORNERS:,} points, which is the limit")
    t = np.linspace(0, 1, 8, endpoint=False)[:, None]
    stretches = [
        (1 - t) ** 3 * a + 3 * (1 - t) ** 2 * t * (a + out) + 3 * (1 - t) * t**2 * (b + into) + t**3 * b
        for (_, out, a), (into, _, b) in pairwise(handles)
    ]
    return np.concatenate([*stretches, handles[-1:, 2]])


def csg_triangles(node: SceneNode, project: Project, world_of: Callable[[SceneNode], Array]) -> Array:
    """A CSG node, with the CSG nodes under it added or cut away."""
    solid, is_flipped = _csg_solid(node, project, world_of)
    return np.where(is_flipped[:, None, None], solid[:, ::-1], solid)


def _csg_solid(node: SceneNode, project: Project, world_of: Callable[[SceneNode], Array]) -> tuple[Array, Array]:
    """Its triangles, and a mask of those to flip. Godot flips faces only after it has joined and cut the solids."""
    solid = _csg_shape(node, project, world_of)
    found = solid, np.full(len(solid), bool(node.get("flip_faces")))
    for child in node.children:
        if child.type.startswith("CSG") and child.get("visible", True):
            other, is_flipped = _csg_solid(child, project, world_of)
            placed = shapes.placed(other, local_matrix(child)), is_flipped
            found = _combined(found, placed, child.get("operation", _UNION), child.name) if len(found[0]) else placed
    return found


def _combined(one: tuple[Array, Array], other: tuple[Array, Array], operation: int, name: str) -> tuple[Array, Array]:
    from manifold3d import Error, Manifold, Mesh64

    solids, numbered = [], 0
    for triangles, _ in (one, other):
        points, corners = np.unique(triangles.reshape(-1, 3).round(7) + 0.0, axis=0, return_inverse=True)
        faces = corners.reshape(-1, 3)
        kept = np.flatnonzero((faces != np.roll(faces, 1, axis=1)).all(axis=1))
        numbers = (numbered + kept).astype(np.uint64)
        solids.append(Manifold(Mesh64(points, faces[kept].astype(np.uint64), face_id=numbers)))
        numbered += len(triangles)
    (first, second), is_flipped = solids, np.concatenate([one[1], other[1]])
    if first.status() != Error.NoError or second.status() != Error.NoError:
        if operation == _UNION:
            return np.concatenate([one[0], other[0]]), is_flipped
        raise InputError(f"the CSG node {name}, or what it cuts, is not a closed solid")
    mesh = (
        first + second if operation == _UNION else first ^ second if operation == _INTERSECTION else first - second
    ).to_mesh64()
    return np.asarray(mesh.vert_properties)[np.asarray(mesh.tri_verts), :3], is_flipped[
        np.asarray(mesh.face_id, np.int64)
    ]


def _csg_shape(node: SceneNode, project: Project, world_of: Callable[[SceneNode], Array]) -> Array:
    get, radius = node.get, node.get("radius", 0.5)
    match node.type:
        case "CSGBox3D":
            return _centred("box", *get("size", (1, 1, 1)))
        case "CSGSphere3D":
            return _rounded(radius, 2 * radius, get("radial_segments", 12), get("rings", 6))
        case "CSGCylinder3D":
            return _drum(radius, 0 if get("cone") else radius, get("height", 2), get("sides", 8))
        case "CSGTorus3D":
            return _torus(get, get("sides", 8), get("ring_sides", 6))
        case "CSGMesh3D":
            return mesh_triangles(mesh) if (mesh := project.mesh(get("mesh"))) else NOTHING
        case "CSGPolygon3D":
            outline = outline_of(get("polygon", np.array([0.0, 0, 0, 1, 1, 1, 1, 0])))
            if get("mode", 0) == 0:
                return extruded(outline, 0, -get("depth", 1))
            if get("mode") == 1:
                return _spun(outline, get("spin_sides", 8), get("spin_degrees", 360))
            path = node.find(get("path_node", ""))
            if path and (curve := project.resource(path.get("curve"))) and len(points := curve_points(curve)) > 1:
                to_own = np.eye(4) if get("path_local") else world_of(path)
                return _swept(outline, points @ to_own[:3, :3].T + to_own[:3, 3], follows=get("path_rotation", 2) != 0)
    return NOTHING


def _swept(outline: Array, points: Array, *, follows: bool) -> Array:
    ahead = np.gradient(points, axis=0) if follows else np.tile((0.0, 0, -1), (len(points), 1))
    right = np.cross(ahead, (0, 1, 0)) + np.array([1e-9, 0, 0])
    right, up = (
        way / np.linalg.norm(way, axis=1, keepdims=True).clip(1e-30) for way in (right, np.cross(right, ahead))
    )
    rings = points[:, None] + outline[:, :1] * right[:, None] + outline[:, 1:] * up[:, None]
    return _lofted(outline, rings, is_closed=False)


def shape_outlines(shape: Resource) -> list[Array]:
    """Of a collision shape in a flat scene."""
    angles, radius = np.linspace(0, 2 * np.pi, 16, endpoint=False), shape.get("radius", 10)
    circle = np.stack([np.cos(angles), np.sin(angles)], axis=1).round(9)
    match shape.type:
        case "RectangleShape2D":
            return [np.array([(-0.5, -0.5), (0.5, -0.5), (0.5, 0.5), (-0.5, 0.5)]) * shape.get("size", 20)]
        case "CircleShape2D":
            return [circle * radius]
        case "CapsuleShape2D":
            return [circle * radius + np.sign(circle) * (0, shape.get("height", 30) / 2 - radius)]
        case "ConvexPolygonShape2D":
            return [outline_of(shape.get("points"))] if len(shape.get("points", ())) >= 6 else []
        case "SegmentShape2D":
            return strips(np.array([[shape.get("a", (0, 0)), shape.get("b", (0, 10))]], float))
        case "SeparationRayShape2D":
            return strips(np.array([[(0, 0), (0, shape.get("length", 20))]], float))
        case "ConcavePolygonShape2D":
            return strips(shape.get("segments", np.empty(0)).reshape(-1, 2, 2))
        case "WorldBoundaryShape2D":
            normal = shape.get("normal", np.array([0.0, -1.0]))
            return strips((normal * shape.get("distance", 0) + np.outer((-4096, 4096), normal[::-1] * (1, -1)))[None])
    return []


def strips(segments: Array) -> list[Array]:
    return [shapes.strip(start, end) for start, end in segments if (start != end).any()]
