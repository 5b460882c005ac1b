"""Java Edition structure files (.nbt)."""

from pathlib import Path

import numpy as np

from levelscope.formats.minecraft import nbt
from levelscope.formats.minecraft.blocks import kind_from_entry
from levelscope.formats.minecraft.packing import looked_up
from levelscope.formats.reading import ReadOptions, dense_level
from levelscope.model.chunks import require_dense_size
from levelscope.model.level import Level
from levelscope.runtime.errors import InputError


def read(path: Path, options: ReadOptions) -> Level:
    root, palette = nbt.read_file(path), options.palette()
    with nbt.expecting("a structure file"):
        size = [int(length) for length in root["size"]]
        require_dense_size(size)
        entries = root["palettes"][0] if "palettes" in root else root["palette"]
        numbers = palette.numbers(kind_from_entry(entry) for entry in entries)
        blocks = np.array([(*block["pos"], block["state"]) for block in root["blocks"]], np.int64).reshape(-1, 4)
    places = blocks[:, :3]
    if (places < 0).any() or (places >= size).any():
        raise InputError("a block lies outside the structure's size")
    cells = np.zeros(size, np.uint16)
    cells[tuple(places.T)] = looked_up(numbers, blocks[:, 3])
    return dense_level("nbt", palette, cells)
