"""NBT, Minecraft's binary format. Tags are read as plain Python values, and a short or damaged file is an error."""

import gzip
import io
import struct
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pynbt

from levelscope.runtime.errors import InputError

Compound: TypeAlias = dict[str, Any]

MAX_BYTES = 2**30
MAX_LIST_LENGTH = 2**23

_END, _STRING, _LIST, _COMPOUND = 0, 8, 9, 10
_NUMBERS = {1: "b", 2: "h", 3: "i", 4: "q", 5: "f", 6: "d"}
_ARRAYS = {7: "i1", 11: "i4", 12: "i8"}


class _Parser:
    """A reader of our own, because PyNBT's makes a world load a third slower. Arrays are views of the content."""

    def __init__(self, content: bytes, order: str) -> None:
        self._content, self._order, self._at = content, order, 1
        self._numbers = {kind: struct.Struct(order + code) for kind, code in _NUMBERS.items()}
        self._text_length = struct.Struct(order + "H")

    def root(self) -> Compound:
        self._text()
        return self._compound()

    def _payload(self, kind: int) -> Any:
        if kind == _STRING:
            return self._text()
        if kind == _COMPOUND:
            return self._compound()
        if kind == _LIST:
            return self._list()
        if kind in _ARRAYS:
            dtype, length = np.dtype(self._order + _ARRAYS[kind]), max(self._payload(3), 0)
            return np.frombuffer(self._content, dtype, length, self._skip(length * dtype.itemsize))
        number = self._numbers[kind]
        return number.unpack_from(self._content, self._skip(number.size))[0]

    def _compound(self) -> Compound:
        tags = {}
        while (kind := self._content[self._skip(1)]) != _END:
            name = self._text()
            tags[name] = self._payload(kind)
        return tags

    def _list(self) -> list[Any]:
        kind, length = self._content[self._skip(1)], self._payload(3)
        if length > MAX_LIST_LENGTH:
            raise InputError(f"its NBT data is damaged, or has a list past the limit of {MAX_LIST_LENGTH:,} entries")
        return [self._payload(kind) for _ in range(length)]

    def _text(self) -> str:
        start = self._skip(self._text_length.unpack_from(self._content, self._skip(2))[0])
        return self._content[start : self._at].decode(errors="replace")

    def _skip(self, count: int) -> int:
        """Move past `count` bytes, and give the offset of the first."""
        start = self._at
        self._at = start + count
        if self._at > len(self._content):
            raise InputError("it is cut short")
        return start


def parse(content: bytes, byte_order: str = "big") -> Compound:
    if content[:1] != b"\x0a":
        raise InputError("it is not NBT data" if content else "it is empty")
    try:
        return _Parser(content, ">" if byte_order == "big" else "<").root()
    except (KeyError, RecursionError) as error:
        raise InputError("its NBT data is damaged") from error


def inflate(content: bytes, limit: int = MAX_BYTES) -> bytes:
    """Undo gzip or zlib, checksum included."""
    stream = zlib.decompressobj(wbits=zlib.MAX_WBITS | 32)
    try:
        plain = stream.decompress(content, limit + 1)
    except zlib.error as error:
        raise InputError(f"its compressed data is damaged ({error})") from error
    if len(plain) > limit:
        raise InputError(f"it unpacks to more than the limit of {limit >> 20} MB")
    if not stream.eof:
        raise InputError("it is cut short")
    return plain


def read_file(path: Path, byte_order: str = "big") -> Compound:
    content = path.read_bytes()
    return parse(inflate(content) if content[:2] == b"\x1f\x8b" else content, byte_order)


def to_bytes(root: Compound) -> bytes:
    """A gzipped NBT file of PyNBT's tags. The same tags give the same bytes."""
    buffer = io.BytesIO()
    pynbt.NBTFile(value=root).save(buffer)
    return gzip.compress(buffer.getvalue(), compresslevel=6, mtime=0)


@contextmanager
def expecting(what: str) -> Iterator[None]:
    """Turn a missing or mistyped tag into a message that says what was expected."""
    try:
        yield
    except InputError:
        raise
    except KeyError as error:
        raise InputError(f"it is not {what}: it has no {error} tag") from error
    except (TypeError, ValueError, IndexError, AttributeError, OverflowError, struct.error) as error:
        raise InputError(f"it is not {what}: a tag has the wrong type or size ({error})") from error
