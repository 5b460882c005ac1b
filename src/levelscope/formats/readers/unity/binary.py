"""The binary files that Unity's editor saves, such as every terrain. Each describes the layout of its own objects."""

import struct
from dataclasses import dataclass, field
from functools import cache, partial
from itertools import accumulate
from typing import Any

import numpy as np

from levelscope.formats.readers.unity.objects import MAX_DEPTH, Reference, Stored
from levelscope.runtime.errors import InputError

MAX_BYTES = 512 * 2**20
_VERSIONS = range(15, 23)  # Unity 5 to Unity 6
_SCRIPT, _IS_ALIGNED, _IS_COMMON = 114, 0x4000, 0x80000000
_NUMBERS = {"bool": "B", "char": "B", "UInt8": "B", "SInt8": "b", "SInt16": "h", "short": "h", "UInt16": "H"}
_NUMBERS |= {"unsigned short": "H", "int": "i", "SInt32": "i", "UInt32": "I", "unsigned int": "I", "Type*": "I"}
_NUMBERS |= {"SInt64": "q", "long long": "q", "UInt64": "Q", "unsigned long long": "Q", "FileSize": "Q"}
_NUMBERS |= {"float": "f", "double": "d"}
# The names that files leave out, and give by their offset in this list.
_COMMON_TEXT = """
AABB, AnimationClip, AnimationCurve, AnimationState, Array, Base, BitField, bitset, bool, char, ColorRGBA, Component,
data, deque, double, dynamic_array, FastPropertyName, first, float, Font, GameObject, Generic Mono, GradientNEW, GUID,
GUIStyle, int, list, long long, map, Matrix4x4f, MdFour, MonoBehaviour, MonoScript, m_ByteSize, m_Curve,
m_EditorClassIdentifier, m_EditorHideFlags, m_Enabled, m_ExtensionPtr, m_GameObject, m_Index, m_IsArray, m_IsStatic,
m_MetaFlag, m_Name, m_ObjectHideFlags, m_PrefabInternal, m_PrefabParentObject, m_Script, m_StaticEditorFlags, m_Type,
m_Version, Object, pair, PPtr<Component>, PPtr<GameObject>, PPtr<Material>, PPtr<MonoBehaviour>, PPtr<MonoScript>,
PPtr<Object>, PPtr<Prefab>, PPtr<Sprite>, PPtr<TextAsset>, PPtr<Texture>, PPtr<Texture2D>, PPtr<Transform>, Prefab,
Quaternionf, Rectf, RectInt, RectOffset, second, set, short, size, SInt16, SInt32, SInt64, SInt8, staticvector,
string, TextAsset, TextMesh, Texture, Texture2D, Transform, TypelessData, UInt16, UInt32, UInt64, UInt8, unsigned int,
unsigned long long, unsigned short, vector, Vector2f, Vector3f, Vector4f, m_ScriptingClassIdentifier, Gradient, Type*,
int2_storage, int3_storage, BoundsInt, m_CorrespondingSourceObject, m_PrefabInstance, m_PrefabAsset, FileSize,
Hash128, RenderingLayerMask, fixed_array, EntityId
"""
_COMMON_NAMES = [name.strip() for name in _COMMON_TEXT.split(",")]
_COMMON = dict(zip(accumulate((len(name) + 1 for name in _COMMON_NAMES), initial=0), _COMMON_NAMES, strict=False))


@dataclass
class _Type:
    kind: str
    name: str
    is_array: bool
    is_aligned: bool
    parts: list["_Type"] = field(default_factory=list)


def is_binary(start: bytes) -> bool:
    return len(start) >= 20 and int.from_bytes(start[8:12]) in range(9, 64) and start[17:20] == bytes(3)


def binary_objects(content: bytes) -> list[Stored]:
    return _File(content).objects()


class _File:
    def __init__(self, content: bytes) -> None:
        self._content, self._at, self._order = content, 8, ">"
        self._version, self._start, is_big_endian = self._take("IIB3x")
        if self._version not in _VERSIONS:
            raise InputError(f"it is in version {self._version} of Unity's binary format; save it again in Unity")
        if self._version >= 22:
            (self._start,) = self._take("12xq8x")
        self._order, self._guids = ">" if is_big_endian else "<", [""]

    def _take(self, layout: str) -> tuple[Any, ...]:
        values = struct.unpack_from(self._order + layout, self._content, self._at)
        self._at += struct.calcsize(self._order + layout)
        return values

    def _count(self) -> int:
        (count,) = self._take("I")
        if count > len(self._content) - self._at:
            raise ValueError("it is cut short")
        return int(count)

    def _skip_text(self) -> None:
        self._at = self._content.index(0, self._at) + 1

    def _align(self) -> None:
        self._at += -self._at % 4

    def objects(self) -> list[Stored]:
        self._skip_text()
        if not self._take("4xB")[0]:
            raise InputError("it is from a built game, and not from the editor's project")
        types, entries = [self._class() for _ in range(self._count())], []
        for _ in range(self._count()):
            self._align()
            file_id, start, number = self._take("qq4xi" if self._version >= 22 else "qI4xi")
            is_stripped = self._take({15: "4xB", 16: "2xB"}[self._version])[0] if self._version < 17 else False
            found = types[number] if self._version > 15 else next(one for one in types if one[0] == number)
            entries.append((file_id, self._start + start, found[2], bool(is_stripped or found[1])))
        for _ in range(self._count()):
            self._take("i")
            self._align()
            self._take("q")
        for _ in range(self._count()):
            self._skip_text()
            self._guids.append(self._take("16s4x")[0][::-1].hex()[::-1])  # Each byte's two digits are swapped.
            self._skip_text()
        return [self._stored(*entry) for entry in entries]

    def _stored(self, file_id: int, start: int, layout: _Type, is_stripped: bool) -> Stored:
        fields = cache(partial(self._fields, start, layout))
        is_component = not is_stripped and any(part.name == "m_GameObject" for part in layout.parts)
        return Stored(
            layout.kind, file_id, fields, fields()["m_GameObject"].file_id if is_component else 0, is_stripped
        )

    def _class(self) -> tuple[int, bool, _Type]:
        (number,) = self._take("i")
        is_stripped = self._version > 15 and self._take("B")[0]
        script = self._take("h")[0] if self._version > 16 else -1
        self._take("32x" if number == _SCRIPT or number < 0 or script >= 0 else "16x")
        count, size = self._count(), self._count()
        rows = [self._take("2xBBII8xI" + ("8x" if self._version >= 19 else "")) for _ in range(count)]
        (names,) = self._take(f"{size}s")
        if self._version >= 21:
            self._take(f"{4 * self._count()}x")

        def name_at(offset: int) -> str:
            if offset & _IS_COMMON:
                return _COMMON.get(offset - _IS_COMMON, "")
            return str(names[offset : names.index(0, offset)].decode())

        opened = [_Type("", "", False, False)]
        for depth, flags, kind, name, more_flags in rows:
            if depth > MAX_DEPTH:
                raise InputError(f"it is nested past the limit of {MAX_DEPTH}")
            opened[depth + 1 :] = [_Type(name_at(kind), name_at(name), bool(flags & 1), bool(more_flags & _IS_ALIGNED))]
            opened[depth].parts.append(opened[-1])
        return number, bool(is_stripped), opened[0].parts[0]

    def _fields(self, start: int, layout: _Type) -> dict[str, Any]:
        self._at = start
        return self._members(layout)

    def _members(self, layout: _Type) -> dict[str, Any]:
        # The objects that scripts keep by reference come last, and have layouts of their own.
        return {part.name: self._value(part) for part in layout.parts if part.kind != "ManagedReferencesRegistry"}

    def _value(self, layout: _Type) -> Any:
        value: Any
        if layout.kind in _NUMBERS:
            (value,) = self._take(_NUMBERS[layout.kind])
        elif layout.is_array:
            value = self._items(layout.parts[1])
        elif len(layout.parts) == 1 and layout.parts[0].is_array:
            value = self._value(layout.parts[0])
            value = value.decode(errors="replace") if layout.kind == "string" else value
        else:
            value = self._members(layout)
            if layout.kind.startswith("PPtr<"):
                value = Reference(value["m_PathID"], self._guids[value["m_FileID"]])
        if layout.is_aligned:
            self._align()
        return value

    def _items(self, item: _Type) -> Any:
        """Numbers stay bytes, which a text file writes in hexadecimal. Only those with fractions become a list."""
        count, start = self._count(), self._at
        if code := _NUMBERS.get(item.kind):
            (data,) = self._take(f"{count * struct.calcsize(code)}s")
            numbers = np.frombuffer(data, self._order + code)
            return numbers.tolist() if code in "fd" else numbers.astype("<" + code).tobytes()
        items = []
        for _ in range(count):
            items.append(self._value(item))
            if self._at == start:
                raise ValueError("an array has items of no size")
        return items
