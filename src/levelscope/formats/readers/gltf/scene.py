"""A glTF file's nodes: transforms, instances, skins, visibility, colliders and the tags in `extras`."""

import json
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from levelscope.formats.building import build_level, require_triangle_count
from levelscope.formats.nodes import Node, tags_in
from levelscope.formats.readers.gltf.buffers import Document
from levelscope.formats.readers.gltf.meshes import Meshes
from levelscope.formats.readers.pictures import Pictures
from levelscope.formats.reading import ReadOptions
from levelscope.formats.registry import Format, first_bytes
from levelscope.model.appearance import placed_surfaces
from levelscope.model.level import Level
from levelscope.model.shapes import convex_hull, placed, placed_shape, terrain, transform_matrix
from levelscope.runtime.arrays import Array
from levelscope.runtime.errors import InputError, damage_named

MAX_DEPTH = 100
MAX_NODES = 500_000
_ENDLESS = 10_000  # The side of a plane that has no size.


def read(path: Path, options: ReadOptions) -> Level:
    roots, document = _read(path, Pictures() if options.appearance else None)
    level = build_level(GLTF, roots, options.markup)
    return replace(level, files=tuple(document.files), remarks=(*level.remarks, *_remarks(document.json)))


def read_nodes(path: Path, pictures: Pictures | None) -> tuple[list[Node], list[Path]]:
    """For a model in another format's level: its nodes, and the files that they were read from."""
    roots, document = _read(path, pictures)
    return roots, list(document.files)


def _read(path: Path, pictures: Pictures | None) -> tuple[list[Node], Document]:
    with damage_named("whole, valid glTF", "export it again"), np.errstate(all="ignore"):
        try:
            document = Document(path)
        except json.JSONDecodeError as error:
            raise InputError(f"it is not glTF, whose text is JSON: {error}") from error
        return _Tree(document, pictures).roots(), document


class _Tree:
    def __init__(self, document: Document, pictures: Pictures | None) -> None:
        self._document, self._json, self._meshes = document, document.json, Meshes(document, pictures)
        self._entries: list[dict[str, Any]] = self._json.get("nodes", [])
        self._parents = {child: at for at, entry in enumerate(self._entries) for child in entry.get("children", [])}
        self._sizes: dict[int, tuple[int, int]] = {}
        self._colliders: dict[str, Array | None] = {}
        self._animated = {
            channel["target"].get("node"): f"the animation {animation.get('name') or number}"
            for number, animation in enumerate(self._json.get("animations", []))
            for channel in animation.get("channels", [])
        }

    def roots(self) -> list[Node]:
        if self._json.get("scenes"):
            tops = self._json["scenes"][self._json.get("scene", 0)].get("nodes", [])
        else:
            tops = sorted(set(range(len(self._entries))) - self._parents.keys())
        sizes = [self._size(index, 0) for index in tops]
        if sum(nodes for nodes, _ in sizes) > MAX_NODES:
            raise InputError(f"it has more than {MAX_NODES:,} nodes and instances, which is the limit")
        require_triangle_count(sum(triangles for _, triangles in sizes))
        return [self._node(index, np.eye(4), in_trigger=False) for index in tops]

    def _size(self, index: int, depth: int) -> tuple[int, int]:
        """The nodes and the triangles that a node stands for, counted before any is made."""
        if depth > MAX_DEPTH:
            raise InputError(f"its nodes form a loop, or are nested past the limit of {MAX_DEPTH}")
        if index not in self._sizes:
            entry = self._entries[index]
            copies = max((self._json["accessors"][at]["count"] for at in _instancing(entry).values()), default=0)
            own = self._meshes.triangle_count(entry["mesh"]) * max(copies, 1) if "mesh" in entry else 0
            own += len(self._collider_of(entry, drafts=True))
            sizes = [(1 + copies, own), *(self._size(child, depth + 1) for child in entry.get("children", []))]
            self._sizes[index] = sum(nodes for nodes, _ in sizes), sum(triangles for _, triangles in sizes)
        return self._sizes[index]

    def _node(self, index: int, above: Array, in_trigger: bool) -> Node:
        entry = self._entries[index]
        world, extensions = above @ _matrix(entry), entry.get("extensions", {})
        mesh = self._json["meshes"][entry["mesh"]] if "mesh" in entry else {}
        name = str(entry.get("name") or mesh.get("name") or (f"Mesh{entry['mesh']}_part" if mesh else ""))
        node = Node(name, position=world[:3, 3], tags=tags_in(entry.get("extras")) or tags_in(mesh.get("extras")))
        node.matrix, node.unread = world, self._animated.get(index, "")
        node.properties = entry["extras"] if isinstance(entry.get("extras"), dict) else {}
        if mesh:
            self._draw(node, entry, world)
        if extensions.get("KHR_node_visibility", {}).get("visible") is False:
            node.traits.add("hidden")

        physics = _physics(entry)
        node.is_body = "motion" in physics or "type" in physics
        is_trigger = physics.get("type") == "trigger" or ("trigger" in physics and "collider" not in physics)
        if is_trigger:
            node.traits.add("twinned")  # Its meshes block no body, though a collider under it still does.
        in_trigger = is_trigger or (in_trigger and not node.is_body)
        # In the drafts of these extensions, a shape takes its part from the body that it is in.
        if len(shape := self._collider_of(entry, drafts=not in_trigger)):
            node.collider = placed(shape, world)
        node.children += [self._node(child, world, in_trigger) for child in entry.get("children", [])]
        return node

    def _draw(self, node: Node, entry: dict[str, Any], world: Array) -> None:
        joints = self._joints(self._json["skins"][entry["skin"]]) if "skin" in entry else None
        triangles, clear, surfaces = self._meshes.faces(entry["mesh"], entry.get("weights"), joints)
        columns = {key.lower(): self._document.accessor(at) for key, at in _instancing(entry).items()}
        if not columns:  # A skin's joints place its mesh, and the node's own transform does not.
            world = world if joints is None else np.eye(4)
            node.triangles, node.clear = placed(triangles, world), clear
            node.surfaces = placed_surfaces(surfaces, world)
            return
        for row in zip(*columns.values(), strict=True):
            copy = world @ _matrix(dict(zip(columns, row, strict=True)))
            node.children.append(Node(node.name, placed(triangles, copy), clear=clear, tags=list(node.tags)))
            node.children[-1].surfaces = placed_surfaces(surfaces, copy)
        node.name, node.tags = "", []

    def _joints(self, skin: dict[str, Any]) -> Array:
        joints = np.array([self._world_of(joint) for joint in skin["joints"]])
        if "inverseBindMatrices" not in skin:
            return joints
        unbinding = self._document.accessor(skin["inverseBindMatrices"]).reshape(-1, 4, 4).swapaxes(1, 2)
        return np.asarray(joints @ unbinding[: len(joints)])

    def _world_of(self, index: int) -> Array:
        matrix = _matrix(self._entries[index])
        return self._world_of(self._parents[index]) @ matrix if index in self._parents else matrix

    def _collider_of(self, entry: dict[str, Any], *, drafts: bool) -> Array:
        """Its triangles, before they are placed. Many nodes may share one."""
        extensions = entry.get("extensions", {}) if drafts else {}
        collider = _physics(entry).get(
            "collider", extensions.get("OMI_physics_shape") or extensions.get("OMI_collider")
        )
        if (key := repr(collider)) not in self._colliders:
            self._colliders[key] = self._collider(collider) if collider else None
        triangles = self._colliders[key]
        return np.empty((0, 3, 3)) if triangles is None else triangles

    def _collider(self, collider: dict[str, Any]) -> Array | None:
        geometry, extensions = collider.get("geometry", collider), self._json.get("extensions", {})
        if "node" in geometry or "mesh" in geometry:
            holder = self._entries[geometry["node"]] if "node" in geometry else geometry
            if "mesh" not in holder:
                raise InputError(f"a collider is made of node {geometry['node']}, which has no mesh of its own")
            triangles = self._meshes.faces(holder["mesh"]).triangles
            return convex_hull(triangles) if geometry.get("convexHull") else triangles
        if "collider" in geometry:
            shape = extensions["OMI_collider"]["colliders"][geometry["collider"]]
        elif geometry.get("shape", -1) >= 0:
            shapes = (extensions.get("OMI_physics_shape") or extensions["KHR_implicit_shapes"])["shapes"]
            shape = shapes[geometry["shape"]]
        else:
            return None
        return None if shape.get("isTrigger") else self._shape(shape["type"], shape.get(shape["type"], shape))

    def _shape(self, kind: str, sizes: dict[str, Any]) -> Array:
        if kind in ("convex", "hull", "trimesh"):
            if sizes.get("mesh", -1) < 0:
                raise InputError(f"it has a {kind} collider that names no mesh; export it again")
            triangles = self._meshes.faces(sizes["mesh"]).triangles
            return triangles if kind == "trimesh" else convex_hull(triangles)
        if kind == "plane":
            width, depth = sizes.get("sizeX", _ENDLESS), sizes.get("sizeZ", _ENDLESS)
            return terrain(np.zeros((2, 2)), (-width / 2, 0, -depth / 2), width, depth)
        if kind not in ("box", "sphere", "cylinder", "capsule"):
            raise InputError(f"it has a collider of the shape {kind!r}, which cannot be read")
        width = 2 * max((sizes[key] for key in ("radius", "radiusBottom", "radiusTop") if key in sizes), default=0.5)
        height = sizes.get("height", 2.0)
        if kind == "capsule" and "radius" not in sizes:  # With two radii, it is measured between their centres.
            height = sizes.get("height", 1.0) + sizes.get("radiusBottom", 0.5) + sizes.get("radiusTop", 0.5)
        box = sizes.get("size") or [2 * half for half in sizes.get("extents", (0.5, 0.5, 0.5))]
        size = {"box": box, "sphere": (width,) * 3}.get(kind, (width, height, width))
        return placed_shape("cylinder" if kind == "capsule" else kind, (0, -size[1] / 2, 0), size)


def _physics(entry: dict[str, Any]) -> dict[str, Any]:
    extensions = entry.get("extensions", {})
    return extensions.get("OMI_physics_body") or extensions.get("KHR_physics_rigid_bodies") or {}


def _instancing(entry: dict[str, Any]) -> dict[str, int]:
    """The accessors of the transforms of a node's copies."""
    copies = entry.get("extensions", {}).get("EXT_mesh_gpu_instancing", {}) if "mesh" in entry else {}
    return dict(copies.get("attributes", {}))


def _remarks(content: dict[str, Any]) -> Iterator[str]:
    if content.get("animations"):
        yield "Animations are not played, so all that they move is measured where the file stores it."
    if len(scenes := content.get("scenes", [])) > 1:
        yield f"Of its {len(scenes)} scenes, only the default one is measured."


def _matrix(entry: dict[str, Any]) -> Array:
    if "matrix" in entry:
        return np.array(entry["matrix"], float).reshape(4, 4).T
    return transform_matrix(
        entry.get("translation", (0, 0, 0)), entry.get("rotation", (0, 0, 0, 1)), entry.get("scale", (1, 1, 1))
    )


def _is_gltf(path: Path) -> bool:
    start = first_bytes(path)
    return start.startswith(b"glTF") or (b'"asset"' in start and b'"nodes"' in start)


GLTF = Format("gltf", (".gltf", ".glb"), read, _is_gltf, units="any")
FORMATS = [GLTF]
