"""NumPy arrays, indexed [x, y, z]: 0 is air, and every other whole number is a kind of solid block."""

import colorsys
import tokenize
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from levelscope.formats.reading import ReadOptions, dense_level
from levelscope.formats.registry import block_format, first_bytes
from levelscope.model.chunks import require_dense_size
from levelscope.model.kinds import AIR, MAX_KINDS, Kind
from levelscope.model.level import Level
from levelscope.runtime.arrays import Array
from levelscope.runtime.errors import InputError


def read(path: Path, options: ReadOptions) -> Level:
    try:
        array = np.lib.format.open_memmap(path, mode="r")
    except (ValueError, EOFError, SyntaxError, TypeError, tokenize.TokenError) as error:
        raise InputError(f"it is not a whole .npy array of numbers ({error})") from error
    return from_array(array, options)


def from_array(array: ArrayLike, options: ReadOptions) -> Level:
    values = np.asarray(array)
    if values.ndim != 3:
        raise InputError(f"expected a 3D array indexed [x, y, z], but its shape is {values.shape}")
    require_dense_size(values.shape)
    whole_floats = values.dtype.kind == "f" and np.isfinite(values).all() and (values == np.rint(values)).all()
    if values.dtype.kind not in "biu" and not whole_floats:
        raise InputError(f"expected whole numbers, but the array holds {values.dtype}")

    if values.min(initial=0) >= 0 and values.max(initial=0) < MAX_KINDS:
        indices: Array = values.astype(np.uint16)
        numbers = np.zeros(MAX_KINDS, np.int64)
        for slab in indices:
            numbers[slab] = slab
        numbers = numbers[: indices.max(initial=0) + 1]
    else:
        numbers, indices = np.unique(values, return_inverse=True)
    palette = options.palette()
    return dense_level("npy", palette, palette.numbers(_kind(int(number)) for number in numbers)[indices])


def _kind(number: int) -> Kind:
    red, green, blue = (int(255 * part) for part in colorsys.hsv_to_rgb(number * 0.618 % 1, 0.3, 0.75))
    return Kind(str(number), colour=(red, green, blue)) if number else AIR


FORMATS = [block_format("npy", (".npy",), read, lambda path: first_bytes(path, 6) == b"\x93NUMPY")]
