"""An FBX file's tree of models, in metres with y up, and the Level that they make."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from levelscope.formats.building import build_level, require_triangle_count
from levelscope.formats.nodes import Node
from levelscope.formats.readers.fbx.records import MAGIC, MAX_BYTES, Record, read_records
from levelscope.formats.readers.gltf.scene import MAX_DEPTH, MAX_NODES
from levelscope.formats.reading import ReadOptions
from levelscope.formats.registry import Format, first_bytes, require_content
from levelscope.model.level import Level
from levelscope.model.shapes import face_triangles, placed
from levelscope.runtime.arrays import Array
from levelscope.runtime.errors import InputError, damage_named

_ORDERS = ("xyz", "xzy", "yzx", "yxz", "zxy", "zyx", "xyz")  # The axis that is turned about first comes first.


@dataclass(eq=False)
class Model:
    """One node, in its parent's space. Its origin is its rotation pivot, and lengths are in the file's units."""

    name: str
    translation: Array
    rotation: Array  # [3, 3]
    scale: Array
    triangles: Array | None = None
    is_visible: bool = True
    children: list["Model"] = field(default_factory=list)

    @property
    def matrix(self) -> Array:
        matrix = np.eye(4)
        matrix[:3, :3], matrix[:3, 3] = self.rotation * self.scale, self.translation
        return matrix


class Models(NamedTuple):
    roots: list[Model]  # Turned so that y is up.
    metres: float  # In one of the file's units.


def read_models(path: Path) -> Models:
    require_content(path)
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"it is past the limit of {MAX_BYTES >> 20} MB")
    with damage_named("a valid FBX file", "export it again"), np.errstate(all="ignore"):
        return _Document(read_records(path.read_bytes())).models()


def read_nodes(path: Path) -> list[Node]:
    """In metres, each with its matrix."""

    def node_of(model: Model, above: Array) -> Node:
        world = above @ model.matrix
        triangles = None if model.triangles is None else placed(model.triangles, world)
        node = Node(model.name, triangles, position=world[:3, 3], matrix=world @ np.diag([1 / metres] * 3 + [1]))
        node.traits = set() if model.is_visible else {"hidden"}
        node.children = [node_of(child, world) for child in model.children]
        return node

    roots, metres = read_models(path)
    with np.errstate(all="ignore"):
        return [node_of(root, np.diag([metres] * 3 + [1])) for root in roots]


def read(path: Path, options: ReadOptions) -> Level:
    roots = read_nodes(path)
    if all(node.triangles is None for root in roots for node in root.walk()):
        raise InputError("it holds no meshes of polygons; export it again with its meshes")
    return build_level(FBX, roots, options.markup)


class _Document:
    def __init__(self, root: Record) -> None:
        objects = root.first("Objects")
        if not objects.children:
            raise InputError("it has no objects, or is older than FBX 6; export it again")
        self._settings = _properties(objects.first("GlobalSettings")) | _properties(root.first("GlobalSettings"))
        # Version 7 gives each object a number, and version 6 knows it by its name.
        self._objects = {str(one.values[0]): one for one in objects.children if one.name in ("Model", "Geometry")}
        self._parts = defaultdict[str, list[str]](list)
        for link in root.first("Connections").children:
            kind, part, owner = map(str, link.values[:3])
            if kind == "OO" and part in self._objects:
                self._parts[owner].append(part)
        self._meshes: dict[str, Array] = {}
        self._count = self._triangle_count = 0

    def models(self) -> Models:
        roots, upright = self._models_in("0", 0) + self._models_in("Model::Scene", 0), self._upright()
        for root in roots:
            root.translation, root.rotation = upright @ root.translation, upright @ root.rotation
        if not 0 < (centimetres := float(self._settings.get("UnitScaleFactor", [1])[0])) < np.inf:
            raise ValueError(f"its unit is {centimetres} centimetres")
        return Models(roots, centimetres / 100)

    def _upright(self) -> Array:
        up, front = (
            np.eye(3)[int(self._settings.get(name, [usual])[0])]
            * np.sign(int(self._settings.get(f"{name}Sign", [1])[0]))
            for name, usual in (("UpAxis", 1), ("FrontAxis", 2))
        )
        return np.array([right, up, front]) if (right := np.cross(up, front)).any() else np.eye(3)

    def _models_in(self, owner: str, depth: int) -> list[Model]:
        if depth > MAX_DEPTH:
            raise InputError(f"its nodes form a loop, or are nested past the limit of {MAX_DEPTH}")
        return [self._model(key, depth) for key in self._parts[owner] if self._objects[key].name == "Model"]

    def _model(self, key: str, depth: int) -> Model:
        self._count += 1
        if self._count > MAX_NODES:
            raise InputError(f"it has more than {MAX_NODES:,} nodes, which is the limit")
        record = self._objects[key]
        properties = _properties(record)

        def vector(name: str, usual: float = 0) -> Array:
            return np.array(properties.get(name, [usual] * 3)[:3], float).reshape(3)

        order, pivot = _ORDERS[int(properties.get("RotationOrder", [0])[0])], vector("RotationPivot")
        rotation = _turn(vector("PreRotation")) @ _turn(vector("Lcl Rotation"), order) @ _turn(vector("PostRotation")).T
        scale, scaled_about = vector("Lcl Scaling", 1), vector("ScalingPivot")
        drift = vector("ScalingOffset") + (scale - 1) * (pivot - scaled_about)
        translation = vector("Lcl Translation") + vector("RotationOffset") + pivot + rotation @ drift
        model = Model(str(record.values[-2]).removeprefix("Model::"), translation, rotation, scale)
        model.is_visible = float(properties.get("Visibility", [1])[0]) != 0
        meshes = [one for one in (key, *self._parts[key]) if one == key or self._objects[one].name == "Geometry"]
        if len(triangles := np.concatenate([self._mesh(one) for one in meshes])):
            self._triangle_count += len(triangles)
            require_triangle_count(self._triangle_count)
            shift, turn = vector("GeometricTranslation") - pivot, _turn(vector("GeometricRotation"))
            model.triangles = placed(triangles, Model("", shift, turn, vector("GeometricScaling", 1)).matrix)
        model.children = self._models_in(key, depth + 1)
        for child in model.children:
            child.translation = child.translation - pivot
        return model

    def _mesh(self, key: str) -> Array:
        """The last corner of each polygon is stored as its complement."""
        if key not in self._meshes:
            record = self._objects[key]
            corners = record.first("PolygonVertexIndex").numbers().astype(np.int64)
            sizes = np.diff(np.flatnonzero(corners < 0), prepend=-1)
            corners = np.where(corners < 0, ~corners, corners)[: sizes.sum()][np.repeat(sizes > 2, sizes)]
            require_triangle_count(len(corners) - 2 * int((sizes > 2).sum()))
            points = record.first("Vertices").numbers().reshape(-1, 3)[corners]
            self._meshes[key] = points[face_triangles(points, sizes[sizes > 2])]
        return self._meshes[key]


def _properties(record: Record) -> dict[str, list[Any]]:
    old = {one.values[0]: one.values[3:] for one in record.first("Properties60").children}
    return old | {one.values[0]: one.values[4:] for one in record.first("Properties70").children}


def _turn(degrees: Array, order: str = "xyz") -> Array:
    from scipy.spatial.transform import Rotation

    if not degrees.any():
        return np.eye(3)
    return Rotation.from_euler(order, degrees[["xyz".index(axis) for axis in order]], degrees=True).as_matrix()


def _is_fbx(path: Path) -> bool:
    start = first_bytes(path)
    return start.startswith(MAGIC) or bool(re.search(rb"^FBXHeaderExtension:", start, re.MULTILINE))


FBX = Format("fbx", (".fbx",), read, _is_fbx, units="any")
FORMATS = [FBX]
