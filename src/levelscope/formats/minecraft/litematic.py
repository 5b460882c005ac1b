"""Litematica's .litematic files, which may hold several regions."""

from pathlib import Path

import numpy as np

from levelscope.formats.minecraft import nbt
from levelscope.formats.minecraft.blocks import kind_from_entry
from levelscope.formats.minecraft.packing import as_xyz, unpack_longs
from levelscope.formats.reading import ReadOptions, from_zero, pieced_level
from levelscope.model.chunks import require_dense_size
from levelscope.model.kinds import Palette
from levelscope.model.level import Level
from levelscope.runtime.arrays import Array
from levelscope.runtime.errors import InputError, naming


def read(path: Path, options: ReadOptions) -> Level:
    root, palette = nbt.read_file(path), options.palette()
    pieces = []
    with nbt.expecting("a Litematica schematic"):
        for name, region in root["Regions"].items():
            with naming(f"region {name!r}"):
                pieces.append(_region(region, palette))
    if not pieces:
        raise InputError("it has no regions")
    return pieced_level("litematic", palette, from_zero(pieces))


def _region(region: nbt.Compound, palette: Palette) -> tuple[Array, Array]:
    position, size = (np.array([int(region[tag][axis]) for axis in "xyz"]) for tag in ("Position", "Size"))
    shape = abs(size).tolist()
    require_dense_size(shape)
    numbers = palette.numbers(kind_from_entry(entry) for entry in region["BlockStatePalette"])
    blocks = unpack_longs(region["BlockStates"], numbers, int(np.prod(shape)), 2, spanning=True)
    # A negative size reaches back from the position, but the blocks always run from the lowest corner.
    return position + np.minimum(size + 1, 0), as_xyz(blocks, *shape)
