"""The triangles of meshes, 3D colliders and terrains, in Unity's axes. Each call may raise UnreadableError."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from levelscope.formats.building import require_triangle_count
from levelscope.formats.readers.unity.hierarchy import GameObject, Hierarchy
from levelscope.formats.readers.unity.models import TRIANGLES
from levelscope.formats.readers.unity.objects import Reference, Stored, UnityObject, bytes_of, points_of, vector_of
from levelscope.formats.readers.unity.project import Project, UnreadableError
from levelscope.formats.registry import first_bytes
from levelscope.model import shapes
from levelscope.runtime.arrays import Array

NOTHING = np.empty((0, 3, 3))
COLLIDERS = ("BoxCollider", "SphereCollider", "CapsuleCollider", "MeshCollider", "CharacterController")
PROBUILDER = "8233d90336aea43098adf6dbabd606a2"
_BUILT_IN = "0000000000000000e000000000000000"
_TRIANGLE_LIST, _QUADS = 0, 2
_HIGHEST = 32766  # A terrain's sample at its full height.
_FORMAT_BYTES = (4, 2, 1, 1, 2, 2, 1, 1, 2, 2, 4, 4)  # Of each format of a vertex's channel.
_OLD_FORMAT_BYTES = (4, 2, 1, 1, 1, 2, 2, 1, 1, 2, 2, 4, 4)  # Before Unity 2019.


def _capsule(radius: float, height: float) -> Array:
    angles = np.linspace(0, np.pi / 2, 4)
    dome = [(round(2 * radius * np.cos(a), 9), max(height / 2 - radius, 0) + radius * np.sin(a)) for a in angles]
    return shapes.stacked(shapes.CIRCLE, [*((width, -y) for width, y in dome[::-1]), *dome])


_CUBE = shapes.placed_shape("box", (0, -0.5, 0), (1, 1, 1))
_PLANE = shapes.terrain(np.zeros((2, 2)), (-5, 0, -5), 10, 10)
_PRIMITIVES = {
    10202: _CUBE,
    10206: shapes.placed_shape("cylinder", (0, -1, 0), (1, 2, 1)),
    10207: shapes.placed_shape("sphere", (0, -0.5, 0), (1, 1, 1)),
    10208: _capsule(0.5, 2),
    10209: _PLANE,
    10210: _PLANE[..., [0, 2, 1]] / 10,
}


class Solids:
    def __init__(self, hierarchy: Hierarchy, project: Project) -> None:
        self._hierarchy, self._project = hierarchy, project
        self._meshes: dict[tuple[Stored, bool], Array] = {}
        self._coarser = set(self._coarser_details())

    def _coarser_details(self) -> Iterator[GameObject | None]:
        for group in (part for one in self._hierarchy.objects for part in one.enabled("LODGroup")):
            finest, *coarser = [
                {self._hierarchy.holder_of(group.target(one["renderer"])) for one in detail["renderers"]}
                for detail in group.get("m_LODs") or [{"renderers": []}]
            ]
            yield from set[GameObject | None]().union(*coarser) - finest

    def drawn(self, one: GameObject) -> Array:
        """In the world, as are all the others."""
        skin, holder = one.first("SkinnedMeshRenderer"), one.first("MeshFilter")
        if one in self._coarser or not (skin or (holder and one.first("MeshRenderer"))):
            return NOTHING
        return shapes.placed(self._mesh(one, skin or holder), one.world)

    def is_clear(self, one: GameObject) -> bool:
        """Whether all its materials can be seen through."""
        materials = [material for part in one.enabled("MeshRenderer") for material in part.get("m_Materials") or []]
        paths = [self._project.path_of(material.guid) for material in materials if isinstance(material, Reference)]
        return bool(paths) and all(
            path and path.suffix == ".mat" and path.is_file() and self._project.load(path, _is_transparent)
            for path in paths
        )

    def collider(self, one: GameObject, collider: UnityObject) -> Array:
        """Balls and capsules stay round, however their object is stretched."""
        if collider.kind == "MeshCollider":
            return shapes.placed(self._mesh(one, collider, is_convex=bool(collider.number("m_Convex"))), one.world)
        centre = collider.vector("m_Center", 0, 0, 0)
        if collider.kind == "BoxCollider":
            return shapes.placed(_CUBE * abs(collider.vector("m_Size", 1, 1, 1)) + centre, one.world)
        scale, along = np.linalg.norm(one.world[:3, :3], axis=0), int(collider.number("m_Direction", 1))
        widest = scale.max() if collider.kind == "SphereCollider" else np.delete(scale, along).max()
        shape = _capsule(collider.number("m_Radius", 0.5) * widest, collider.number("m_Height") * scale[along])
        if collider.kind == "CharacterController":  # It stays upright.
            return np.asarray(shape + (one.world @ (*centre, 1))[:3])
        return shapes.placed(np.roll(shape, along - 1, axis=2) / scale.clip(1e-12) + centre, one.world)

    def _mesh(self, one: GameObject, holder: UnityObject | None, *, is_convex: bool = False) -> Array:
        reference = holder and holder.get("m_Mesh")
        if holder is None or not (isinstance(reference, Reference) and reference.file_id):
            scripts = (part for part in one.components if part.kind == "MonoBehaviour")
            built = next((part for part in scripts if part.get("m_Script", Reference()).guid == PROBUILDER), None)
            triangles = _probuilder_triangles(built) if built else NOTHING
            return shapes.convex_hull(triangles) if is_convex else triangles
        if reference.guid == _BUILT_IN:
            return _PRIMITIVES.get(reference.file_id, NOTHING)
        mesh = self._hierarchy.asset(holder, reference, "mesh")
        if (key := (mesh.stored, is_convex)) not in self._meshes:
            triangles = mesh.get(TRIANGLES) if TRIANGLES in mesh.fields else _mesh_triangles(mesh)
            self._meshes[key] = shapes.convex_hull(triangles) if is_convex else triangles
        return self._meshes[key]

    def terrain(self, one: GameObject, holder: UnityObject) -> Array:
        """A terrain is moved by its object, and never turned or scaled."""
        heights, holes, size = _heightmap(self._data_of(holder))
        if not (np.ptp(heights) or holes.any()):
            return shapes.terrain(heights[:2, :2], one.world[:3, 3], size[0], size[2])
        require_triangle_count(2 * holes.size)
        return np.asarray(shapes.terrain(heights, one.world[:3, 3], size[0], size[2])[np.tile(~holes.ravel(), 2)])

    def trees(self, one: GameObject, holder: UnityObject) -> Iterator[tuple[str, Array]]:
        """The guid of each tree's prefab, and the tree's matrix."""
        data = self._data_of(holder)
        plants, size = data.get("m_DetailDatabase", {}), _heightmap(data)[2]
        for tree in plants.get("m_TreeInstances") or []:
            half, wide, high = float(tree.get("rotation", 0)) / 2, float(tree["widthScale"]), float(tree["heightScale"])
            place = one.world[:3, 3] + vector_of(tree["position"], 0, 0, 0) * size
            matrix = shapes.transform_matrix(place, (0, np.sin(half), 0, np.cos(half)), (wide, high, wide))
            yield plants["m_TreePrototypes"][int(tree["index"])]["prefab"].guid, matrix

    def tree(self, guid: str) -> tuple[str, Array, list[Array]]:
        """A prefab's name, what it draws, and its colliders, about its own origin."""
        path = self._project.asset(guid, "tree")
        prefab = Hierarchy(self._hierarchy.stored_in(path), self._project)
        solids, parts = Solids(prefab, self._project), [one for one in prefab.objects if one.is_active]
        if missing := next((one.missing for one in parts if one.missing), ""):
            raise UnreadableError(missing)
        origin = prefab.roots[0].world[:3, 3]
        colliders = [(one, part) for one in parts for part in one.enabled(*COLLIDERS) if not part.number("m_IsTrigger")]
        drawn = np.concatenate([NOTHING, *map(solids.drawn, parts)])
        return path.stem, drawn - origin, [solids.collider(*collider) - origin for collider in colliders]

    def _data_of(self, holder: UnityObject) -> UnityObject:
        return self._hierarchy.asset(holder, holder.get("m_TerrainData") or Reference(), "terrain")


def _is_transparent(material: Path) -> bool:
    return bool(re.search(rb"RenderType: Transparent\s", first_bytes(material)))


def _heightmap(data: UnityObject) -> tuple[Array, Array, Array]:
    """The [x, z] heights, which squares are holes, and the terrain's size. The file's rows run along z."""
    heightmap = data.get("m_Heightmap")
    samples, scale = np.frombuffer(bytes_of(heightmap["m_Heights"]), "<i2"), vector_of(heightmap["m_Scale"], 1, 1, 1)
    squares = round(len(samples) ** 0.5) - 1
    surface = np.frombuffer(bytes_of(heightmap.get("m_Holes", b"")), np.uint8)
    holes = surface.reshape(squares, squares).T == 0 if len(surface) else np.zeros((squares, squares), np.bool_)
    return samples.reshape(squares + 1, -1).T / _HIGHEST * scale[1], holes, scale * (squares, 1, squares)


def _probuilder_triangles(built: UnityObject) -> Array:
    corners = np.frombuffer(b"".join(bytes_of(face["m_Indexes"]) for face in built.get("m_Faces") or []), "<i4")
    return np.asarray(points_of(built.get("m_Positions") or [], "xyz")[corners.reshape(-1, 3)])


def _mesh_triangles(mesh: UnityObject) -> Array:
    if mesh.number("m_MeshCompression"):
        raise UnreadableError(f"the mesh {mesh.get('m_Name')}, which is compressed (turn its compression off)")
    points, faces = _vertices(mesh), [NOTHING]
    indices = np.frombuffer(bytes_of(mesh.get("m_IndexBuffer", "")), "<u4" if mesh.number("m_IndexFormat") else "<u2")
    for part in mesh.get("m_SubMeshes") or []:
        first = int(part["firstByte"]) // indices.itemsize
        corners = points[indices[first : first + int(part["indexCount"])].astype(int) + int(part.get("baseVertex", 0))]
        if int(part["topology"]) == _TRIANGLE_LIST:
            faces.append(corners.reshape(-1, 3, 3))
        elif int(part["topology"]) == _QUADS:
            faces.append(shapes.quads(*corners.reshape(-1, 4, 3).swapaxes(0, 1)))
    return np.concatenate(faces)


def _vertices(mesh: UnityObject) -> Array:
    """The first channel of the first stream has the positions."""
    data: dict[str, Any] = mesh.get("m_VertexData")
    count, content = int(data["m_VertexCount"]), bytes_of(data.get("_typelessdata", data["m_DataSize"]))
    channels = [{name: int(value) for name, value in channel.items()} for channel in data["m_Channels"]]
    if not count:
        return np.empty((0, 3))
    sizes = _FORMAT_BYTES if "m_BonesAABB" in mesh.fields else _OLD_FORMAT_BYTES
    stride = sum(sizes[one["format"]] * (one["dimension"] % 16) for one in channels if one["stream"] == 0)
    element = np.dtype(f"<f{sizes[channels[0]['format']]}")
    return np.ndarray((count, 3), element, content, channels[0]["offset"], (stride, element.itemsize)).astype(float)
