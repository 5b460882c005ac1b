"""Random numbers for kernels. There is no state, so the same seed and number give the same value on any worker."""

import zlib

from levelscope.runtime.compiling.kernels import inline_kernel


def seed_of(*parts: object) -> int:
    return zlib.crc32(" ".join(map(str, parts)).encode())


@inline_kernel
def hash_uniform(seed: int, number: int) -> float:
    """A number from 0 to 1 that looks random."""
    mixed = (seed * 0x2C1B3C6D + number * 0x297A2D39) & 0xFFFFFFFF
    for _ in range(2):
        mixed = ((mixed ^ (mixed >> 16)) * 0x45D9F3B) & 0xFFFFFFFF
    return (mixed ^ (mixed >> 16)) / 2**32
