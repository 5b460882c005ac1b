"""Godot's binary scenes and resources, plain or compressed."""

import struct
import zlib
from typing import Any

import numpy as np
import zstandard

from levelscope.formats.readers.godot.resources import MAX_DEPTH, Connection, Entry, External, NodePath, Resource
from levelscope.runtime.errors import InputError

MAX_BYTES = 512 * 2**20
PLAIN, COMPRESSED = b"RSRC", b"RSCC"
_HAS_UIDS, _HAS_DOUBLES, _HAS_SCRIPT_CLASS = 2, 4, 8
_REAL = "real"  # A float of 32 bits, or of 64 in a build with double precision.
# By the number of a type: how many numbers it has, and of what kind.
_SCALARS = {2: "i4", 3: "i4", 4: _REAL, 23: "i4", 40: "i8", 41: "f8"}
_VECTORS = {
    10: (2, _REAL),
    11: (4, _REAL),
    12: (3, _REAL),
    13: (4, _REAL),
    14: (4, _REAL),
    15: (6, _REAL),
    16: (9, _REAL),
}
_VECTORS |= {17: (12, _REAL), 18: (6, _REAL), 20: (4, "f4"), 45: (2, "i4"), 46: (4, "i4"), 47: (3, "i4")}
_VECTORS |= {50: (4, _REAL), 51: (4, "i4"), 52: (16, _REAL)}
_PACKED = {
    32: (1, "i4"),
    33: (1, "f4"),
    35: (3, _REAL),
    36: (4, "f4"),
    37: (2, _REAL),
    48: (1, "i8"),
    49: (1, "f8"),
    53: (4, _REAL),
}
_NOTHINGS, _STRINGS = (1, 42, 43), (5, 44)
_BOOL, _NODE_PATH, _OBJECT, _DICTIONARY, _ARRAY, _BYTES, _STRING_ARRAY = 2, 22, 24, 26, 30, 31, 34
_IS_PATH, _NONE, _INDEX, _NAME = 1 << 30, 0x7FFFFFFF, (1 << 24) - 1, (1 << 18) - 1


def read_binary_resource(content: bytes) -> Resource:
    """Offsets in a compressed file count from after its mark."""
    reader = _Reader(_expanded(content), 0) if content.startswith(COMPRESSED) else _Reader(content, 4)
    main = reader.resources()[-1]
    return _unbundled(main.get("_bundled")) if main.type == "PackedScene" else main


def _expanded(content: bytes) -> bytes:
    method, block, size = struct.unpack_from("<III", content, 4)
    if size > MAX_BYTES or not 0 < block <= MAX_BYTES:
        raise InputError(f"it expands past the limit of {MAX_BYTES >> 20} MB")
    if method not in (1, 2, 3):
        raise InputError("it is compressed in a way that is not read; save it with Zstandard, Deflate or gzip")
    lengths = np.frombuffer(content, "<u4", size // block + 1, 16).tolist()
    at, blocks = 16 + 4 * len(lengths), []
    for length in lengths:
        packed, at = content[at : at + length], at + length
        try:
            if method == 2:
                blocks.append(zstandard.ZstdDecompressor().stream_reader(packed).read(block))
            else:
                blocks.append(zlib.decompressobj(47).decompress(packed, block))
        except (zstandard.ZstdError, zlib.error) as error:
            raise InputError(f"its block at byte {at - length:,} is damaged") from error
    return b"".join(blocks)


class _Reader:
    def __init__(self, content: bytes, at: int) -> None:
        self._content, self._at, self._real = content, at, "f4"
        self._names: list[str] = []
        self._externals: list[External] = []
        self._internals: list[Resource] = []

    def _bytes(self, count: int) -> bytes:
        if self._at + count > len(self._content):
            raise InputError(f"it is cut short or damaged at byte {self._at:,}")
        self._at += count
        return self._content[self._at - count : self._at]

    def _whole(self, size: int = 4) -> int:
        return int.from_bytes(self._bytes(size), "little")

    def _numbers(self, count: int, kind: str) -> Any:
        dtype = np.dtype("<" + (self._real if kind == _REAL else kind))
        return np.frombuffer(self._bytes(count * dtype.itemsize), dtype)

    def _string(self, length: int | None = None) -> str:
        return self._bytes(self._whole() if length is None else length).partition(b"\0")[0].decode(errors="replace")

    def _name(self) -> str:
        number = self._whole()
        return self._string(number & _NONE) if number > _NONE else self._names[number]

    def resources(self) -> list[Resource]:
        """The file's main resource is the last."""
        is_big_endian, _, major, _, _ = self._numbers(5, "u4")
        if is_big_endian or major < 4:
            raise InputError("it is not from Godot 4 on a little-endian machine; open and save it in Godot 4")
        self._string()
        self._bytes(8)
        flags = self._whole()
        self._bytes(8)
        self._real = "f8" if flags & _HAS_DOUBLES else "f4"
        if flags & _HAS_SCRIPT_CLASS:
            self._string()
        self._bytes(4 * 11)
        self._names = [self._string() for _ in range(self._whole())]
        for _ in range(self._whole()):
            self._string()
            self._externals.append(External(self._string()))
            self._bytes(8 if flags & _HAS_UIDS else 0)
        places = [(self._string(), self._whole(8))[1] for _ in range(self._whole())]
        for self._at in places:
            kind = self._string()
            self._internals.append(Resource(kind, {self._name(): self._value(0) for _ in range(self._whole())}))
        return self._internals

    def _value(self, depth: int) -> Any:
        kind = self._whole()
        if depth > MAX_DEPTH:
            raise InputError(f"its values are nested past the limit of {MAX_DEPTH}")
        if kind in _NOTHINGS:
            return None
        if kind in _SCALARS:
            value = self._numbers(1, _SCALARS[kind]).item()
            return bool(value) if kind == _BOOL else value
        if kind in _STRINGS:
            return self._string()
        if kind in _VECTORS:
            return self._numbers(*_VECTORS[kind]).astype(float)
        if kind in _PACKED:
            return self._numbers(self._whole() * _PACKED[kind][0], _PACKED[kind][1]).astype(float)
        if kind == _BYTES:
            count = self._whole()
            return self._bytes(count + -count % 4)[:count]
        if kind == _STRING_ARRAY:
            return [self._string() for _ in range(self._whole())]
        if kind in (_ARRAY, _DICTIONARY):
            count = self._whole() & _NONE  # The top bit is a flag.
            items = [self._value(depth + 1) for _ in range(count if kind == _ARRAY else 2 * count)]
            return items if kind == _ARRAY else dict(zip(map(str, items[::2]), items[1::2], strict=True))
        if kind == _NODE_PATH:
            names, subnames = self._whole(2), self._whole(2) & 0x7FFF
            return NodePath(
                ":".join(["/".join([self._name() for _ in range(names)]), *(self._name() for _ in range(subnames))])
            )
        if kind == _OBJECT:
            return self._object()
        raise InputError(f"it is damaged at byte {self._at - 4:,}, where no value has the type {kind}")

    def _object(self) -> Resource | External | None:
        where = self._whole()
        if where == 1:
            self._string()
            return External(self._string())
        return None if where == 0 else self._internals[self._whole()] if where == 2 else self._externals[self._whole()]


def _unbundled(bundle: dict[str, Any]) -> Resource:
    """A scene's nodes are one list of numbers, which point into lists of names, values and paths."""
    names, values, scene = bundle["names"], bundle["variants"], Resource("PackedScene")
    paths: list[str] = []

    def path_of(number: int) -> str:
        return str(bundle["node_paths"][number & _INDEX] if number & _IS_PATH else paths[number])

    numbers = iter(bundle["nodes"].astype(np.int64).tolist())
    for _ in range(bundle["node_count"]):
        parent, _, kind, name, instance = (next(numbers) for _ in range(5))
        entry = Entry(
            names[name & _NAME],
            None if parent in (-1, _NONE) else path_of(parent),
            "" if kind == _NONE else names[kind],
        )
        instance = bundle.get("base_scene", instance) if entry.parent is None else instance
        entry.instance = values[instance & _INDEX] if instance >= 0 and not instance & _IS_PATH else None
        entry.properties = {names[next(numbers) & _INDEX]: values[next(numbers)] for _ in range(next(numbers))}
        entry.groups = [names[next(numbers)] for _ in range(next(numbers))]
        scene.entries.append(entry)
        paths.append("." if entry.parent is None else f"{entry.parent}/{entry.name}")
    numbers = iter(bundle["conns"].astype(np.int64).tolist() if bundle.get("conn_count") else ())
    for _ in range(bundle.get("conn_count", 0)):
        source, target, signal, method, _flags = (next(numbers) for _ in range(5))
        binds = [values[next(numbers)] for _ in range(next(numbers))]
        unbinds = next(numbers) if bundle.get("version", 1) >= 3 else 0
        scene.signals.append(Connection(path_of(source), path_of(target), names[signal], names[method], binds, unbinds))
    return scene
