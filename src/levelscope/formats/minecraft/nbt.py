"""NBT, Minecraft's binary format, read through nbtlib but strictly: a short or damaged file is an error."""

import gzip
import io
import struct
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeAlias

import nbtlib

from levelscope.runtime.errors import InputError

Compound: TypeAlias = dict[str, Any]

MAX_BYTES = 2**30
MAX_LIST_LENGTH = 2**23


class _NoShortReads(io.RawIOBase):
    """nbtlib reads zeros past the end of its input, which would turn a cut file into air."""

    def __init__(self, content: bytes) -> None:
        self._content = io.BytesIO(content)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if count := self._content.readinto(buffer):
            return count
        raise InputError("it is cut short")


class _Reader(io.BufferedReader):
    """Marks our own reads, which alone get the checks below."""


def _parse_list(cls: type, file: Any, byte_order: str = "big") -> Any:
    """A list of empty tags takes few bytes or none, so a tiny file could keep nbtlib busy for minutes."""
    if not isinstance(file, _Reader):
        return _nbtlib_parse_list(cls, file, byte_order)
    kind, length = struct.unpack(">bi" if byte_order == "big" else "<bi", file.read(5))
    if length > MAX_LIST_LENGTH or (length > 0 and not kind):
        raise InputError(f"its NBT data is damaged, or has a list past the limit of {MAX_LIST_LENGTH:,} entries")
    parse_entry = nbtlib.Base.get_tag(kind).parse
    return [parse_entry(file, byte_order) for _ in range(length)]


_nbtlib_parse_list, nbtlib.List.parse = nbtlib.List.parse.__func__, classmethod(_parse_list)


def parse(content: bytes, byte_order: str = "big") -> Compound:
    if content[:1] != b"\x0a":
        raise InputError("it is not NBT data" if content else "it is empty")
    try:
        root: Compound = nbtlib.File.parse(_Reader(_NoShortReads(content), 1 << 16), byte_order)
    except InputError:
        raise
    except (KeyError, ValueError, TypeError, OverflowError, MemoryError, RecursionError) as error:
        raise InputError("its NBT data is damaged") from error
    return root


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
    """A gzipped NBT file. The same tags give the same bytes."""
    buffer = io.BytesIO()
    nbtlib.File(root).write(buffer)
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
