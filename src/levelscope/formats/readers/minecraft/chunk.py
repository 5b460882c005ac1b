"""One Java Edition chunk's NBT, from 1.2 on, as cells."""

from typing import Any

import numpy as np

from levelscope.formats.readers.minecraft.blocks import kind_from_entry, legacy_numbers
from levelscope.formats.readers.minecraft.nbt import Compound, expecting
from levelscope.formats.readers.minecraft.packing import as_xyz, nibbles, unpack_longs
from levelscope.model.chunks import CHUNK, Chunk, ChunkKey, require_dense_size, trimmed
from levelscope.model.kinds import Palette
from levelscope.runtime.arrays import Array
from levelscope.runtime.errors import InputError

_FINISHED = ("full", "postprocessed", "fullchunk")
_FIRST_PADDED_VERSION = 2527  # 20w17a, before 1.16: indices stopped spanning longs.
_SECTION_CELLS = CHUNK**3


def position_of(root: Compound) -> ChunkKey:
    with expecting("a chunk of blocks"):
        body = root.get("Level", root)
        return int(body["xPos"]), int(body["zPos"])


def is_finished(root: Compound) -> bool:
    with expecting("a chunk of blocks"):
        body = root.get("Level", root)
        return body.get("Status", "full").removeprefix("minecraft:") in _FINISHED


def decode_chunk(root: Compound, palette: Palette) -> Chunk | None:
    position_of(root)  # The entities and poi folders hold region files too, without it.
    with expecting("a chunk of blocks"):
        body = root.get("Level", root)
        if "Blocks" in body:
            raise InputError("it is from before Minecraft 1.2; open the world once in a newer game")
        spanning = root.get("DataVersion", 0) < _FIRST_PADDED_VERSION
        sections = {}
        for section in body.get("Sections", ()) if "Level" in root else body["sections"]:
            if (blocks := _section_blocks(section, palette, spanning)) is not None:
                sections[int(section["Y"])] = blocks
    if not sections:
        return None
    lowest = min(sections)
    shape = (CHUNK, (max(sections) - lowest + 1) * CHUNK, CHUNK)
    require_dense_size(shape)
    cells = np.zeros(shape, np.uint16)
    for index, blocks in sections.items():
        cells[:, (index - lowest) * CHUNK : (index - lowest + 1) * CHUNK] = blocks
    return trimmed(lowest * CHUNK, cells)


def _section_blocks(section: Compound, palette: Palette, spanning: bool) -> Array | None:
    """A section's palette numbers as [x, y, z], or as one number if they are all the same. None for air."""
    if "block_states" in section:
        return _paletted(section["block_states"]["palette"], section["block_states"].get("data"), palette, spanning)
    if "Palette" in section or "BlockStates" in section:
        return _paletted(section["Palette"], section.get("BlockStates"), palette, spanning)
    if "Blocks" in section:
        ids = np.asarray(section["Blocks"]).view(np.uint8).astype(np.uint16)
        if "Add" in section:
            ids |= nibbles(section["Add"]) << 8
        return as_xyz(legacy_numbers(palette, ids, nibbles(section["Data"])), CHUNK, CHUNK, CHUNK)
    return None


def _paletted(entries: list[Any], longs: Array | None, palette: Palette, spanning: bool) -> Array | None:
    numbers = palette.numbers(kind_from_entry(entry) for entry in entries)
    if len(numbers) == 1:
        return numbers if numbers[0] else None
    if longs is None:
        raise InputError("a section has a palette but no blocks")
    return as_xyz(unpack_longs(longs, numbers, _SECTION_CELLS, 4, spanning=spanning), CHUNK, CHUNK, CHUNK)
