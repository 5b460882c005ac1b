"""A glTF file's JSON, and the numbers behind its accessors: plain, quantised, sparse, meshopt or Draco."""

import base64
import json
import re
import struct
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np

from levelscope.formats.references import referenced
from levelscope.formats.registry import first_bytes, require_content
from levelscope.formats.text import read_text
from levelscope.model.mesh import MAX_TRIANGLES
from levelscope.runtime.arrays import Array
from levelscope.runtime.errors import InputError, import_extra

_COMPONENTS = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
_WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT4": 16}
_MAX_VIEW_BYTES = 2**30
_KNOWN_EXTENSIONS = re.compile(
    r"KHR_(draco_mesh_compression|mesh_quantization|node_visibility|physics_rigid_bodies|implicit_shapes)"
    r"|(EXT|KHR)_meshopt_compression|EXT_mesh_gpu_instancing|OMI_(physics_body|physics_shape|collider)|MSFT_lod"
    # These change neither where a body goes nor what it can see past.
    r"|[A-Z]+_(materials|texture|lights|audio|xmp|animation)(_\w+)?|KHR_node_(hover|select)ability|KHR_interactivity"
    r"|GODOT_single_root|OMI_physics_joint"
)


class Document:
    def __init__(self, path: Path) -> None:
        self.path, self.files = path, [path]
        self._buffers: dict[int, bytes] = {}
        self._views: dict[int, bytes] = {}
        require_content(path)
        is_binary = first_bytes(path, 4) == b"glTF"
        text = self._unpack(path.read_bytes()) if is_binary else read_text(path)
        self.json: dict[str, Any] = json.loads(text)
        if not str(self.json["asset"]["version"]).startswith("2"):
            raise InputError("it is not glTF 2; export it again as glTF 2.0")
        for name in self.json.get("extensionsRequired", []):
            if not _KNOWN_EXTENSIONS.fullmatch(name):
                raise InputError(f"it needs the extension {name}, which cannot be read; export it without that")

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

    def view(self, index: int) -> bytes:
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
        data = self.view(source["bufferView"])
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

    def draco(self, view: int, position: int) -> tuple[Array, Array]:
        """The points and the [n, 3] faces in a view. `position` is the accessor that describes the points."""
        mesh = _from_draco(self.view(view))
        points = _normalised(np.asarray(mesh.points, float), self.json["accessors"][position])
        return points, np.asarray(mesh.faces, np.int64).reshape(-1, 3)

    def draco_attribute(self, view: int, unique_id: int, accessor: int) -> Array:
        values = _from_draco(self.view(view)).get_attribute_by_unique_id(unique_id)["data"]
        return _normalised(np.asarray(values, float), self.json["accessors"][accessor])


def _from_draco(data: bytes) -> Any:
    draco = import_extra("DracoPy", "draco", "a file compressed with Draco")
    try:
        return draco.decode(data)
    except Exception as error:  # It raises kinds of its own.
        raise InputError(f"its Draco data is damaged ({error}); export it again") from error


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
