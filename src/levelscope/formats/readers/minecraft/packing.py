"""The ways in which Minecraft packs palette indices. Arrays in files run [y, z, x]."""

import numpy as np
from numpy.typing import ArrayLike

from levelscope.runtime.arrays import Array
from levelscope.runtime.compiling.kernels import hot_kernel
from levelscope.runtime.errors import InputError

_OUTSIDE_PALETTE = "a block is not in the palette"


def as_xyz(blocks: Array, width: int, height: int, depth: int) -> Array:
    if blocks.size != width * height * depth:
        raise InputError(f"it has {blocks.size:,} blocks where {width} x {height} x {depth} were expected")
    return blocks.reshape(height, depth, width).transpose(2, 0, 1)


def looked_up(numbers: Array, indices: Array) -> Array:
    if indices.size and not 0 <= indices.min() <= indices.max() < len(numbers):
        raise InputError(_OUTSIDE_PALETTE)
    return np.asarray(numbers[indices])


def unpack_longs(longs: ArrayLike, numbers: Array, count: int, least_bits: int, *, spanning: bool) -> Array:
    """`count` palette numbers. Before 1.16, and in Litematica, an index may span two longs."""
    words = np.asarray(longs).astype(np.uint64).ravel()
    # Some servers write wider indices than the palette needs, so the array's length has the last word.
    for bits in range(max(least_bits, (len(numbers) - 1).bit_length()), 17):
        if len(words) == (-(-count * bits // 64) if spanning else -(-count // (64 // bits))):
            blocks = np.empty(count, np.uint16)
            if not _unpack(words, bits, spanning, numbers, blocks):
                raise InputError(_OUTSIDE_PALETTE)
            return blocks
    raise InputError(f"{len(words):,} longs cannot hold {count:,} blocks of {len(numbers)} kinds")


@hot_kernel
def _unpack(words: Array, bits: int, spanning: bool, numbers: Array, blocks: Array) -> bool:
    mask, word, shift = np.uint64((1 << bits) - 1), 0, 0
    for block in range(len(blocks)):
        index = words[word] >> np.uint64(shift)
        shift += bits
        if shift > 64:
            index |= words[word + 1] << np.uint64(bits - (shift - 64))
        if index & mask >= len(numbers):
            return False
        blocks[block] = numbers[index & mask]
        if spanning and shift >= 64:
            word, shift = word + 1, shift - 64
        elif not spanning and shift + bits > 64:
            word, shift = word + 1, 0
    return True


def from_varints(data: ArrayLike) -> Array:
    octets = np.asarray(data).view(np.uint8)
    more = octets >= 128
    if not more.any():
        return octets
    if more[-1] or (more[2:] & more[1:-1] & more[:-2]).any():
        raise InputError("its block data is damaged")
    # Each number's last byte holds its highest bits; the bytes before it shift in below.
    values = (octets & 127).astype(np.uint32)
    longer = np.flatnonzero(more[:-1] & ~more[1:]) + 1
    values[longer] = values[longer] << 7 | values[longer - 1]
    longest = longer[more[longer - 2] & (longer >= 2)]
    values[longest] = values[longest] << 7 | values[longest - 2]
    return np.asarray(values[~more])


def to_varints(values: Array) -> Array:
    groups = np.stack([values & 127, values >> 7 & 127, values >> 14], axis=1).astype(np.uint8)
    needed = np.stack([values >= 0, values >= 2**7, values >= 2**14], axis=1)
    groups[:, :2] |= needed[:, 1:].view(np.uint8) << 7
    return np.asarray(groups[needed].view(np.int8))


def nibbles(data: ArrayLike) -> Array:
    """Two values to a byte, the low half first."""
    octets = np.asarray(data).view(np.uint8)
    return np.stack([octets & 15, octets >> 4], axis=1).ravel().astype(np.uint16)
