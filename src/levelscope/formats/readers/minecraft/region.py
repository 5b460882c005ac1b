"""Region files (.mca): 32 x 32 chunks, each compressed by itself."""

import struct
from collections.abc import Callable

import lz4.block
import numpy as np
import xxhash

from levelscope.formats.readers.minecraft import nbt
from levelscope.runtime.errors import InputError

SIDE = 32
SECTOR = 4096
MAX_CHUNK_BYTES = 128 * 2**20

_GZIP, _ZLIB, _PLAIN, _LZ4 = 1, 2, 3, 4
_EXTERNAL = 128
_LZ4_HEADER = struct.Struct("<8sBIII")
_LZ4_STORED, _LZ4_SEED = 0x10, 0x9747B28C


def chunk_offsets(header: bytes) -> dict[tuple[int, int], int]:
    """Where each chunk starts, by its x and z within the region. The game leaves empty files, which hold none."""
    if 0 < len(header) < 2 * SECTOR:
        raise InputError("it is cut short, or is not a region file: its header is incomplete")
    entries = np.frombuffer(header[:SECTOR], ">u4").tolist()
    return {(slot % SIDE, slot // SIDE): (entry >> 8) * SECTOR for slot, entry in enumerate(entries) if entry}


def read_chunk(region: bytes, offset: int, read_external: Callable[[], bytes]) -> nbt.Compound:
    if offset < 2 * SECTOR:
        raise InputError("the file's header is damaged")
    if offset + 5 > len(region):
        raise InputError("it lies past the end of the file, which is cut short or is not a region file")
    length, compression = struct.unpack_from(">IB", region, offset)
    packed = read_external() if compression & _EXTERNAL else region[offset + 5 : offset + 4 + length]
    compression &= ~_EXTERNAL
    if compression in (_GZIP, _ZLIB):
        return nbt.parse(nbt.inflate(packed, MAX_CHUNK_BYTES))
    if compression in (_PLAIN, _LZ4):
        return nbt.parse(_from_java_lz4(packed) if compression == _LZ4 else packed)
    raise InputError(f"it is damaged, or uses an unknown compression ({compression})")


def _from_java_lz4(packed: bytes) -> bytes:
    """lz4-java's own framing: blocks with a header each, up to an empty one."""
    plain, at = bytearray(), 0
    try:
        while at < len(packed):
            magic, method, stored, size, checksum = _LZ4_HEADER.unpack_from(packed, at)
            at += _LZ4_HEADER.size + stored
            if magic != b"LZ4Block" or len(plain) + size > MAX_CHUNK_BYTES:
                raise InputError(f"its LZ4 data is damaged, or past the limit of {MAX_CHUNK_BYTES >> 20} MB")
            if not size:
                break
            block = packed[at - stored : at]
            if method & 0xF0 != _LZ4_STORED:
                block = lz4.block.decompress(block, uncompressed_size=size)
            if (xxhash.xxh32_intdigest(block, _LZ4_SEED) ^ checksum) & 0xFFFFFFF:
                raise InputError("its LZ4 data fails its checksum")
            plain += block
    except (struct.error, lz4.block.LZ4BlockError) as error:
        raise InputError("its LZ4 data is damaged or cut short") from error
    return bytes(plain)
