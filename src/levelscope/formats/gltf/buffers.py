"""A glTF file's JSON, and the numbers behind its accessors: plain, quantised, sparse, meshopt or Draco."""

import base64
import json
import struct
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np

from levelscope.formats.references import referenced
from levelscope.formats.text import read_text
from levelscope.model.mesh import MAX_TRIANGLES
from levelscope.runtime.arrays import Array
from levelscope.runtime.errors import InputError, import_extra

_COMPONENTS = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
_WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4}
_TRIANGLES, _STRIP, _FAN = 4, 5, 6
_MAX_VIEW_BYTES = 2**30


class Document:
    def __init__(self, path: Path) -> None:
        self.path, self.files = path, [path]
        self._buffers: dict[int, bytes] = {}
        self._views: dict[int, bytes] = {}
        self._meshes: dict[int, Array] = {}
        with path.open("rb") as file:
            is_binary = file.read(4) == b"glTF"
        text = self._unpack(path.read_bytes()) if is_binary else read_text(path)
        if text.startswith("version https://git-lfs"):
            raise InputError("it is a Git LFS pointer; fetch the real file with `git lfs pull`")
        self.json: dict[str, Any] = json.loads(text)
        if not str(self.json["asset"]["version"]).startswith("2"):
            raise InputError("it is not glTF 2; export it again as glTF 2.0")

    def _unpack(self, data: bytes) -> str:
        total, length = struct.unpack_from("<II", data, 8)
        if total > len(data):
            raise InputError(f"it is cut short, at {len(data):,} of {total:,} bytes; export or copy it again")
        if len(data) >= 28 + length:
            self._buffers[-1] = data[28 + length :]
        return data[20 : 20 + length].decode().rstrip("\0")

    def _buffer(self, index: int) -> bytes:
        uri = self.json["buffers"][index].get("uri")
        if uri is None:
            return self._buffers[-1]
        if index not in self._buffers:
            if uri.startswith("data:"):
                self._buffers[index] = base64.b64decode(uri.partition(",")[2])
            else:
                self.files.append(referenced(self.path, unquote(uri), "geometry file"))
                self._buffers[index] = self.files[-1].read_bytes()
        return self._buffers[index]

    def _slice(self, view: dict[str, Any]) -> bytes:
        start, length = view.get("byteOffset", 0), view["byteLength"]
        data = self._buffer(view["buffer"])[start : start + length]
        if len(data) != length:
            raise InputError("its geometry is cut short; export it again, and keep the .bin that comes with it")
        return data

    def _view(self, index: int) -> bytes:
        if index not in self._views:
            view = self.json["bufferViews"][index]
            extensions = view.get("extensions", {})
            packed = extensions.get("EXT_meshopt_compression") or extensions.get("KHR_meshopt_compression")
            self._views[index] = _from_meshopt(self._slice(packed), packed) if packed else self._slice(view)
        return self._views[index]

    def _rows(self, source: dict[str, Any], count: int, width: int, component: int) -> Array:
        kind = np.dtype(_COMPONENTS[component])
        if "bufferView" not in source:
            return np.zeros((count, width), kind)
        stride = self.json["bufferViews"][source["bufferView"]].get("byteStride") or width * kind.itemsize
        data = self._view(source["bufferView"])
        return np.ndarray((count, width), kind, data, source.get("byteOffset", 0), (stride, kind.itemsize))

    def accessor(self, index: int) -> Array:
        """[count, width] numbers."""
        accessor = self.json["accessors"][index]
        count, width, component = accessor["count"], _WIDTHS[accessor["type"]], accessor["componentType"]
        if count > 3 * MAX_TRIANGLES:
            raise InputError(f"an accessor has {count:,} entries, past the limit of {MAX_TRIANGLES:,} triangles")
        values = self._rows(accessor, count, width, component)
        if sparse := accessor.get("sparse"):
            places = self._rows(sparse["indices"], min(sparse["count"], count), 1, sparse["indices"]["componentType"])
            values = values.copy()
            values[places[:, 0]] = self._rows(sparse["values"], len(places), width, component)
        return _normalised(values, accessor)

    def mesh(self, index: int) -> Array:
        """[n, 3, 3] triangles. Points and lines are left out."""
        if index not in self._meshes:
            primitives = self.json["meshes"][index]["primitives"]
            faces = [p for p in primitives if p.get("mode", _TRIANGLES) >= _TRIANGLES and "POSITION" in p["attributes"]]
            self._meshes[index] = np.concatenate([np.empty((0, 3, 3)), *map(self._triangles, faces)])
        return self._meshes[index]

    def _triangles(self, primitive: dict[str, Any]) -> Array:
        position, mode = primitive["attributes"]["POSITION"], primitive.get("mode", _TRIANGLES)
        if draco := primitive.get("extensions", {}).get("KHR_draco_mesh_compression"):
            return _normalised(_from_draco(self._view(draco["bufferView"])), self.json["accessors"][position])
        points = self.accessor(position)
        order = self.accessor(primitive["indices"])[:, 0] if "indices" in primitive else np.arange(len(points))
        if mode == _TRIANGLES:
            return np.asarray(points[order[: len(order) // 3 * 3].reshape(-1, 3)])
        each = np.arange(len(order) - 2)
        corners = (each, each + 1 + each % 2, each + 2 - each % 2) if mode == _STRIP else (each + 1, each + 2, 0 * each)
        return np.asarray(points[order[np.stack(corners, axis=1)]])


def _normalised(values: Array, accessor: dict[str, Any]) -> Array:
    if not accessor.get("normalized"):
        return values
    return np.asarray(np.maximum(values / np.iinfo(_COMPONENTS[accessor["componentType"]]).max, -1))


def _from_meshopt(data: bytes, packed: dict[str, Any]) -> bytes:
    meshopt = import_extra("meshopt", "meshopt", "a file compressed with meshopt")
    count, stride, mode, filter = packed["count"], packed["byteStride"], packed["mode"], packed.get("filter", "NONE")
    strides = {"OCTAHEDRAL": (4, 8), "COLOR": (4, 8), "QUATERNION": (8,)}.get(filter, range(4, 257, 4))
    is_sound = stride in (strides if mode == "ATTRIBUTES" else (2, 4)) and (mode != "TRIANGLES" or count % 3 == 0)
    if not is_sound or not 0 <= count * stride <= _MAX_VIEW_BYTES:
        raise InputError("its meshopt data is damaged, or unpacks to more than the limit of 1 GB")
    return bytes(meshopt.decode_gltf_buffer(data, count, stride, mode, filter).tobytes())


def _from_draco(data: bytes) -> Array:
    draco = import_extra("DracoPy", "draco", "a file compressed with Draco")
    try:
        mesh = draco.decode(data)
    except Exception as error:  # It raises kinds of its own.
        raise InputError(f"its Draco data is damaged ({error}); export it again") from error
    return np.asarray(np.asarray(mesh.points, float)[np.asarray(mesh.faces, np.int64).reshape(-1, 3)])
