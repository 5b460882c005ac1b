"""A glTF file's nodes: transforms, instances, colliders and the tags in `extras`."""

import json
import struct
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from levelscope.formats.building import build_level, require_triangle_count
from levelscope.formats.gltf.buffers import Document
from levelscope.formats.nodes import Node, tags_in
from levelscope.formats.reading import ReadOptions
from levelscope.formats.registry import Format, first_bytes
from levelscope.model.level import Level
from levelscope.model.shapes import placed_shape
from levelscope.runtime.arrays import Array
from levelscope.runtime.errors import InputError

MAX_DEPTH = 100
MAX_NODES = 500_000
_DAMAGE = (
    LookupError,
    TypeError,
    ValueError,
    AttributeError,
    OverflowError,
    RecursionError,
    RuntimeError,
    struct.error,
)


def read(path: Path, options: ReadOptions) -> Level:
    try:
        document = Document(path)
        with np.errstate(all="ignore"):
            roots = _Tree(document).roots()
    except InputError:
        raise
    except json.JSONDecodeError as error:
        raise InputError(f"it is not glTF, whose text is JSON: {error}") from error
    except _DAMAGE as error:
        raise InputError(f"it is not whole, valid glTF ({type(error).__name__}: {error}); export it again") from error
    return replace(build_level(GLTF, roots, options.markup), files=tuple(document.files))


class _Tree:
    def __init__(self, document: Document) -> None:
        self._document, self._json = document, document.json
        self._triangles = self._nodes = 0

    def roots(self) -> list[Node]:
        entries = self._json.get("nodes", [])
        if self._json.get("scenes"):
            tops = self._json["scenes"][self._json.get("scene", 0)].get("nodes", [])
        else:
            tops = sorted(
                set(range(len(entries))) - {child for entry in entries for child in entry.get("children", [])}
            )
        return [self._node(index, np.eye(4), 0) for index in tops]

    def _node(self, index: int, above: Array, depth: int) -> Node:
        if depth > MAX_DEPTH:
            raise InputError(f"its nodes form a loop, or are nested past the limit of {MAX_DEPTH}")
        entry = self._json["nodes"][index]
        world, extensions = above @ _matrix(entry), entry.get("extensions", {})
        mesh = self._json["meshes"][entry["mesh"]] if "mesh" in entry else {}
        name = str(entry.get("name") or mesh.get("name") or (f"Mesh{entry['mesh']}_part" if mesh else ""))
        tags = tags_in(entry.get("extras")) or tags_in(mesh.get("extras"))
        node = self._counted(Node(name, position=world[:3, 3], tags=tags))
        instances = extensions.get("EXT_mesh_gpu_instancing") if mesh else None
        if instances:
            node.name, node.tags = "", []
            columns = {key.lower(): self._document.accessor(at) for key, at in instances["attributes"].items()}
            for row in zip(*columns.values(), strict=True):
                placed = world @ _matrix(dict(zip(columns, row, strict=True)))
                copy = Node(name, self._placed(self._document.mesh(entry["mesh"]), placed), tags=list(tags))
                node.children.append(self._counted(copy))
        elif mesh:
            node.triangles = self._placed(self._document.mesh(entry["mesh"]), world)
        physics = extensions.get("OMI_physics_body") or extensions.get("KHR_physics_rigid_bodies") or {}
        node.is_body = "motion" in physics or "type" in physics
        if "collider" in physics and (shape := self._collider(physics["collider"])) is not None:
            node.collider = self._placed(shape, world)
        node.children += [self._node(child, world, depth + 1) for child in entry.get("children", [])]
        return node

    def _counted(self, node: Node) -> Node:
        self._nodes += 1
        if self._nodes > MAX_NODES:
            raise InputError(f"it has more than {MAX_NODES:,} nodes and instances, which is the limit")
        return node

    def _placed(self, triangles: Array, world: Array) -> Array:
        self._triangles += len(triangles)
        require_triangle_count(self._triangles)
        placed: Array = (triangles.reshape(-1, 3) @ world[:3, :3].T + world[:3, 3]).reshape(-1, 3, 3)
        return placed[:, ::-1] if np.linalg.det(world[:3, :3]) < 0 else placed  # A mirror turns faces inside out.

    def _collider(self, collider: dict[str, Any]) -> Array | None:
        geometry, extensions = collider.get("geometry", collider), self._json.get("extensions", {})
        if "node" in geometry:
            geometry = self._json["nodes"][geometry["node"]]
        if "mesh" in geometry:
            return self._document.mesh(geometry["mesh"])
        if geometry.get("shape", -1) < 0:
            return None
        shape = (extensions.get("OMI_physics_shape") or extensions["KHR_implicit_shapes"])["shapes"][geometry["shape"]]
        kind, sizes = shape["type"], shape.get(shape["type"], {})
        if "mesh" in sizes:
            return self._document.mesh(sizes["mesh"])
        width = 2 * sizes.get("radius", sizes.get("radiusBottom", 0.5))
        # A capsule with two radii is measured between their centres.
        height = sizes.get("height", 2.0) + (width if kind == "capsule" and "radius" not in sizes else 0)
        size = {"box": sizes.get("size", (1, 1, 1)), "sphere": (width,) * 3}.get(kind, (width, height, width))
        solid = {"box": "box", "sphere": "sphere", "cylinder": "cylinder", "capsule": "cylinder"}.get(kind)
        return placed_shape(solid, (0, -size[1] / 2, 0), size) if solid else None


def _matrix(entry: dict[str, Any]) -> Array:
    if "matrix" in entry:
        return np.array(entry["matrix"], float).reshape(4, 4).T
    quaternion = np.array(entry.get("rotation", (0, 0, 0, 1)), float)
    x, y, z, w = quaternion / np.linalg.norm(quaternion)
    cross = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
    matrix = np.eye(4)
    matrix[:3, :3] = (np.eye(3) + 2 * w * cross + 2 * cross @ cross) * np.array(entry.get("scale", (1, 1, 1)), float)
    matrix[:3, 3] = entry.get("translation", (0, 0, 0))
    return matrix


def _is_gltf(path: Path) -> bool:
    start = first_bytes(path)
    return start.startswith(b"glTF") or (b'"asset"' in start and b'"nodes"' in start)


GLTF = Format("gltf", (".gltf", ".glb"), read, _is_gltf, units="any")
FORMATS = [GLTF]
