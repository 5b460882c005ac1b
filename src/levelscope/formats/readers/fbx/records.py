"""The tree of records in an FBX file of version 6 or 7: binary in either byte order, or ASCII.

It is read in Python, so that a damaged file can raise an error and do nothing worse.
"""

import re
import struct
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from levelscope.formats.text import text_of
from levelscope.runtime.arrays import Array
from levelscope.runtime.errors import InputError

MAGIC = b"Kaydara FBX Binary"
MAX_BYTES = 512 * 2**20  # Of a file, and of all its arrays once they are unpacked.
_MAX_DEPTH = 64
_SCALARS = {"Y": "h", "C": "B", "B": "B", "Z": "b", "I": "i", "F": "f", "D": "d", "L": "q"}
_ARRAYS = {"f": "f4", "d": "f8", "l": "i8", "i": "i4", "b": "u1", "c": "u1"}
# The rest, such as animations, normals and embedded textures, are stepped over.
_SKIPPED = ("Takes", "Animation", "LayerElement", "Video", "Deformer", "Pose", "Edges", "Definitions", "Shape")
_TOKEN = re.compile(r';[^\n]*|(?P<name>[A-Za-z_][\w|]*+):|"(?P<text>[^"]*)"|(?P<brace>[{}])|(?P<bare>[^\s,{}";]+)')


@dataclass
class Record:
    name: str
    values: list[Any] = field(default_factory=list)
    children: list["Record"] = field(default_factory=list)

    def all(self, name: str) -> Iterator["Record"]:
        return (child for child in self.children if child.name == name)

    def first(self, name: str) -> "Record":
        """An empty record stands for one that is not there."""
        return next(self.all(name), Record(name))

    def numbers(self) -> Array:
        """Version 7 stores an array as one value, or in ASCII as a child, and version 6 as many values."""
        return np.array(self.first("a").values if self.children else self.values, float).ravel()


def read_records(content: bytes) -> Record:
    return _Binary(content).root() if content.startswith(MAGIC) else _from_text(text_of(content))


class _Binary:
    def __init__(self, content: bytes) -> None:
        self._content, self._order, self._unpacked = content, ">" if content[22] else "<", 0
        (version,) = struct.unpack_from(self._order + "I", content, 23)
        self._header = struct.Struct(self._order + ("QQQB" if version >= 7500 else "IIIB"))

    def root(self) -> Record:
        return Record("", children=self._records(27, len(self._content), 0))

    def _records(self, at: int, stop: int, depth: int) -> list[Record]:
        records = []
        while at < stop:
            end, count, size, name_size = self._header.unpack_from(self._content, at)
            if not end:
                break
            start = at + self._header.size + name_size
            if not start + size <= end <= stop or count > size or depth > _MAX_DEPTH:
                raise ValueError(f"the record at byte {at:,} is cut short or damaged")
            name = self._content[start - name_size : start].decode(errors="replace")
            if not name.startswith(_SKIPPED):
                values = list(self._values(memoryview(self._content)[start : start + size], count))
                records.append(Record(name, values, self._records(start + size, end, depth + 1)))
            at = end
        return records

    def _values(self, data: memoryview, count: int) -> Iterator[Any]:
        at = 0
        for _ in range(count):
            kind, at = chr(data[at]), at + 1
            if kind in _SCALARS:
                yield struct.unpack_from(layout := self._order + _SCALARS[kind], data, at)[0]
                at += struct.calcsize(layout)
            elif kind in "SR":
                (size,) = struct.unpack_from(self._order + "I", data, at)
                name, _, its_class = bytes(data[at + 4 : at + 4 + size]).decode(errors="replace").partition("\0\1")
                yield f"{its_class}::{name}" if its_class else name  # As ASCII writes it.
                at += 4 + size
            else:
                length, is_packed, size = struct.unpack_from(self._order + "III", data, at)
                element = np.dtype(self._order + _ARRAYS[kind])
                yield self._array(data[at + 12 : at + 12 + size], element, length, is_packed)
                at += 12 + size

    def _array(self, data: memoryview, element: np.dtype[Any], length: int, is_packed: bool) -> Array:
        self._unpacked += (size := length * element.itemsize)
        if self._unpacked > MAX_BYTES:
            raise InputError(f"its arrays are past the limit of {MAX_BYTES >> 20} MB")
        return np.frombuffer(zlib.decompressobj().decompress(data, size + 1) if is_packed else data, element, length)


def _from_text(text: str) -> Record:
    """Values stay text. A record's values go on until the next name, over any number of lines."""
    opened = [last := Record("")]
    for token in _TOKEN.finditer(text):
        if token["name"]:
            opened[-1].children.append(last := Record(token["name"]))
        elif token["brace"] == "{":
            opened.append(last)
        elif token["brace"]:
            opened.pop()
        elif token.lastgroup:
            last.values.append(token[token.lastgroup])
        if not 0 < len(opened) <= _MAX_DEPTH:
            raise ValueError("its braces do not match")
    if len(opened) > 1:
        raise ValueError("it is cut short")
    return opened[0]
