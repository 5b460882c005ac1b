"""Bedrock Edition structure files (.mcstructure)."""

from pathlib import Path

import numpy as np

from levelscope.formats.minecraft import nbt
from levelscope.formats.minecraft.blocks import bedrock_kind
from levelscope.formats.minecraft.packing import looked_up
from levelscope.formats.reading import ReadOptions, dense_level
from levelscope.model.chunks import require_dense_size
from levelscope.model.kinds import AIR
from levelscope.model.level import Level


def read(path: Path, options: ReadOptions) -> Level:
    root, palette = nbt.read_file(path, "little"), options.palette()
    with nbt.expecting("a Bedrock structure"):
        size = [int(length) for length in root["size"]]
        require_dense_size(size)
        entries = root["structure"]["palette"]["default"]["block_palette"]
        # Index -1 is a cell that the structure leaves alone. The second layer holds only the water in blocks.
        kinds = [AIR, *(bedrock_kind(str(entry["name"]), entry.get("states", {})) for entry in entries)]
        indices = np.array(root["structure"]["block_indices"][0], np.int64).reshape(size) + 1
    return dense_level("mcstructure", palette, looked_up(palette.numbers(kinds), indices))
