"""Heightmaps: a grey PNG of 8 or 16 bits, or Unity's square 16-bit RAW. Rows run along z, and columns along x."""

import math
from pathlib import Path

import numpy as np

from levelscope.runtime.arrays import Array
from levelscope.runtime.errors import InputError, naming

MAX_SIDE = 8193
SIDE_KEPT = 1025


def read_heights(path: Path, *, big_endian: bool = False) -> Array:
    """[x, z] heights from 0 to 1."""
    with naming(path):
        rows = _png(path) if path.suffix.lower() == ".png" else _raw(path, big_endian)
        if min(rows.shape) < 2:
            raise InputError("a heightmap needs at least 2 x 2 samples")
    return np.asarray(rows.T / np.iinfo(rows.dtype).max)


def thinned(heights: Array) -> Array:
    """With at most SIDE_KEPT samples a side."""
    kept = (np.rint(np.linspace(0, side - 1, min(side, SIDE_KEPT))).astype(int) for side in heights.shape)
    return np.asarray(heights[np.ix_(*kept)])


def _png(path: Path) -> Array:
    from PIL import Image

    try:
        with Image.open(path, formats=["PNG"]) as image:
            _require_side(max(image.size))
            return np.asarray(image, np.uint16) if image.mode.startswith("I") else np.asarray(image.convert("L"))
    except InputError:
        raise
    except (OSError, SyntaxError, ValueError, MemoryError, Image.DecompressionBombError) as error:
        raise InputError(f"it is not a whole PNG ({error})") from error


def _raw(path: Path, big_endian: bool) -> Array:
    size = path.stat().st_size
    side = math.isqrt(size // 2)
    if 2 * side * side != size:
        raise InputError(f"its {size:,} bytes are not a square of 16-bit heights; export it with a depth of 16 bits")
    _require_side(side)
    return np.fromfile(path, ">u2" if big_endian else "<u2").reshape(side, side)


def _require_side(side: int) -> None:
    if side > MAX_SIDE:
        raise InputError(f"it is {side:,} samples wide, past the limit of {MAX_SIDE:,}")
