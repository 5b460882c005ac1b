"""A glTF mesh as triangles, in the pose that its morph weights and its skin give it."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from levelscope.formats.readers.gltf.buffers import Document
from levelscope.formats.readers.gltf.materials import Materials, base_of, transmission_of
from levelscope.formats.readers.pictures import Pictures
from levelscope.model.appearance import Surface
from levelscope.runtime.arrays import Array

_TRIANGLES, _STRIP = 4, 5  # The one mode after these is a fan.


class Faces(NamedTuple):
    triangles: Array  # [n, corner, xyz]
    clear: Array  # A mask of those whose material can be seen through.
    surfaces: tuple[Surface, ...]


class Meshes:
    """Reads each mesh of a document once for each pose. Points and lines are left out.

    Materials are read only if there are `pictures` to read their textures with.
    """

    def __init__(self, document: Document, pictures: Pictures | None) -> None:
        self._document, self._json = document, document.json
        self._materials = pictures and Materials(document, pictures)
        self._read: dict[tuple[int, tuple[float, ...]], Faces] = {}

    def triangle_count(self, index: int) -> int:
        """As the file states it, so that nothing has to be read."""
        count = 0
        for primitive in self._primitives(index):
            corners = self._json["accessors"][primitive.get("indices", primitive["attributes"]["POSITION"])]["count"]
            count += corners // 3 if primitive.get("mode", _TRIANGLES) == _TRIANGLES else max(corners - 2, 0)
        return count

    def faces(self, index: int, weights: Sequence[float] | None = None, joints: Array | None = None) -> Faces:
        """`weights` take the place of the mesh's own. `joints` lead from a skin's bind pose to the world."""
        key = index, tuple(weights or self._json["meshes"][index].get("weights", ()))
        if joints is None and key in self._read:
            return self._read[key]
        triangles, clear, surfaces = [np.empty((0, 3, 3))], [np.empty(0, np.bool_)], []
        for primitive in self._primitives(index):
            points, corners = self._posed(primitive, key[1], joints)
            triangles.append(points[corners])
            clear.append(np.full(len(triangles[-1]), self._is_clear(primitive)))
            if self._materials:
                surfaces.append(self._materials.surface(primitive, triangles[-1], corners))
        faces = Faces(np.concatenate(triangles), np.concatenate(clear), tuple(surfaces))
        if joints is None:
            self._read[key] = faces
        return faces

    def _primitives(self, index: int) -> list[dict[str, Any]]:
        primitives = self._json["meshes"][index]["primitives"]
        return [
            one for one in primitives if one.get("mode", _TRIANGLES) >= _TRIANGLES and "POSITION" in one["attributes"]
        ]

    def _posed(self, primitive: dict[str, Any], weights: Sequence[float], joints: Array | None) -> tuple[Array, Array]:
        """Its points, and the three that each triangle joins."""
        attributes = primitive["attributes"]
        if draco := primitive.get("extensions", {}).get("KHR_draco_mesh_compression"):
            points, corners = self._document.draco(draco["bufferView"], attributes["POSITION"])
            attributes = {}  # Its skin's weights are not decoded, so it follows the first joint.
        else:
            points = self._document.accessor(attributes["POSITION"])
            corners = self._corners(primitive, len(points))
        for weight, target in zip(weights, primitive.get("targets", []), strict=False):
            if weight and "POSITION" in target:
                points = points + weight * self._document.accessor(target["POSITION"])
        return points if joints is None else self._skinned(points, attributes, joints), corners

    def _corners(self, primitive: dict[str, Any], count: int) -> Array:
        order = self._document.accessor(primitive["indices"])[:, 0] if "indices" in primitive else np.arange(count)
        mode, each = primitive.get("mode", _TRIANGLES), np.arange(len(order) - 2)
        if mode == _TRIANGLES:
            return order[: len(order) // 3 * 3].reshape(-1, 3)
        corners = (each, each + 1 + each % 2, each + 2 - each % 2) if mode == _STRIP else (each + 1, each + 2, 0 * each)
        return np.asarray(order[np.stack(corners, axis=1)])

    def _skinned(self, points: Array, attributes: dict[str, int], joints: Array) -> Array:
        blended, total = np.zeros((len(points), 3, 4)), np.zeros(len(points))
        for name in (name for name in attributes if name.startswith("JOINTS_")):
            numbers = self._document.accessor(attributes[name]).astype(np.int64)
            shares = self._document.accessor(attributes[name.replace("JOINTS", "WEIGHTS")])
            for joint, share in zip(numbers.T, shares.T, strict=True):
                blended += share[:, None, None] * joints[joint, :3]
                total += share
        blended = np.where(total[:, None, None] > 0, blended / total[:, None, None], joints[0, :3])
        return np.asarray(np.einsum("nij,nj->ni", blended[..., :3], points) + blended[..., 3])

    def _is_clear(self, primitive: dict[str, Any]) -> bool:
        """Textures are not read. A blended one counts as glass, and a masked one, such as foliage, as opaque."""
        material = self._json["materials"][primitive["material"]] if "material" in primitive else {}
        if transmission_of(material) >= 0.5:
            return True
        colour, texture = base_of(material)
        alpha = float(colour[3])
        if material.get("alphaMode") == "MASK":
            return bool(alpha < material.get("alphaCutoff", 0.5))
        has_own_alphas = texture is not None or "COLOR_0" in primitive["attributes"]
        return material.get("alphaMode") == "BLEND" and (alpha < 1 or has_own_alphas)
