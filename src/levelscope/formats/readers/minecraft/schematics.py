"""Builds saved as one file: Sponge and MCEdit schematics, Litematica files, and Java and Bedrock structures."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import pynbt

from levelscope.formats.readers.minecraft import nbt
from levelscope.formats.readers.minecraft.blocks import (
    bedrock_kind,
    kind_from_entry,
    kind_from_text,
    kind_to_text,
    legacy_numbers,
)
from levelscope.formats.readers.minecraft.packing import as_xyz, from_varints, looked_up, to_varints, unpack_longs
from levelscope.formats.reading import ReadOptions, dense_level, from_zero, pieced_level
from levelscope.formats.registry import block_format, first_bytes
from levelscope.model.chunks import Cell, copy_overlap, require_dense_size
from levelscope.model.kinds import AIR, MAX_KINDS, Palette
from levelscope.model.level import Level
from levelscope.runtime.arrays import Array
from levelscope.runtime.errors import InputError, naming

SNAPSHOT_VERSION = 1
MAX_SNAPSHOT_CHUNKS = 130**2
_DATA_VERSION = 3955  # Minecraft 1.21.1
_SIZES = ("Width", "Height", "Length")


def read_schematic(path: Path, options: ReadOptions) -> Level:
    root, palette = nbt.read_file(path), options.palette()
    with nbt.expecting("a schematic"):
        root = root.get("Schematic", root)
        size = [int(root[name]) & 0xFFFF for name in _SIZES]
        require_dense_size(size)
        if "Blocks" in root and not isinstance(root["Blocks"], dict):
            return dense_level("schematic", palette, as_xyz(_mcedit_blocks(root, palette), *size))
        return dense_level("schem", palette, as_xyz(_sponge_blocks(root, palette), *size), _corner(root))


def _sponge_blocks(root: nbt.Compound, palette: Palette) -> Array:
    if root.get("Version", 1) > 3:
        raise InputError(f"it is a version {int(root['Version'])} schematic, and the newest that can be read is 3")
    blocks_tag = root.get("Blocks", root)
    names, data = blocks_tag["Palette"], blocks_tag["Data" if "Blocks" in root else "BlockData"]
    kinds = {int(index): kind_from_text(text) for text, index in names.items()}
    if not 0 <= min(kinds) <= max(kinds) < 2**21:
        raise InputError("its palette is damaged")
    numbers = np.full(max(kinds) + 1, MAX_KINDS - 1, np.uint16)
    numbers[list(kinds)] = palette.numbers(kinds.values())
    blocks = looked_up(numbers, from_varints(data))
    if blocks.max(initial=0) >= len(palette.kinds):
        raise InputError("a block is not in the palette")
    return blocks


def _corner(root: nbt.Compound) -> Cell:
    """A schematic starts at 0, but a snapshot keeps its place in the world."""
    snapshot = root.get("Metadata", {}).get("Levelscope")
    if snapshot is None:
        return 0, 0, 0
    if snapshot["Version"] > SNAPSHOT_VERSION:
        raise InputError("it is a snapshot from a newer Levelscope")
    x, y, z = np.asarray(snapshot["Corner"]).tolist()
    return x, y, z


def _mcedit_blocks(root: nbt.Compound, palette: Palette) -> Array:
    ids = np.asarray(root["Blocks"]).view(np.uint8).astype(np.uint16)
    if "AddBlocks" in root:
        extra = np.asarray(root["AddBlocks"]).view(np.uint8).astype(np.uint16)
        # Schematica puts the first block's high bits in the high half of a byte, and WorldEdit in the low half.
        halves = (extra >> 4, extra & 15) if "SchematicaMapping" in root else (extra & 15, extra >> 4)
        high = np.stack(halves, axis=1).ravel()[: len(ids)]
        ids[: len(high)] |= high << 8
    mapping = root.get("SchematicaMapping", {})
    named = {int(number): name for name, number in mapping.items()}
    return legacy_numbers(palette, ids, np.asarray(root["Data"]).view(np.uint8), named)


def snapshot_bytes(level: Level) -> bytes:
    """A version 3 Sponge schematic of the level that remembers its place in the world."""
    keys = np.array(level.chunk_keys() or [(0, 0)])
    if np.prod(np.ptp(keys, axis=0) + 1) > MAX_SNAPSHOT_CHUNKS:
        raise InputError(f"it spans more than the {MAX_SNAPSHOT_CHUNKS:,} chunks that a snapshot can hold")
    corner, cells = level.window()
    if level.frame:
        first, last = level.frame
        framed = np.zeros(np.subtract(last, first) + 1, np.uint16)
        copy_overlap(cells, corner, framed, first)
        corner, cells = first, framed
    require_dense_size(cells.shape)
    texts, indices = np.unique([kind_to_text(kind) for kind in level.palette.kinds], return_inverse=True)
    data = [to_varints(indices[cells[:, y].T.ravel()]) for y in range(cells.shape[1])]
    snapshot = {"Version": pynbt.TAG_Int(SNAPSHOT_VERSION), "Corner": pynbt.TAG_Int_Array(corner)}
    blocks = {
        "Palette": pynbt.TAG_Compound({str(text): pynbt.TAG_Int(index) for index, text in enumerate(texts)}),
        "Data": pynbt.TAG_Byte_Array(np.concatenate(data).tobytes()),
    }
    unsigned_sizes = np.array(cells.shape, np.uint16).view(np.int16).tolist()
    schematic = {
        "Version": pynbt.TAG_Int(3),
        "DataVersion": pynbt.TAG_Int(_DATA_VERSION),
        "Metadata": pynbt.TAG_Compound({"Levelscope": pynbt.TAG_Compound(snapshot)}),
        **dict(zip(_SIZES, map(pynbt.TAG_Short, unsigned_sizes), strict=True)),
        "Blocks": pynbt.TAG_Compound(blocks),
    }
    return nbt.to_bytes({"Schematic": pynbt.TAG_Compound(schematic)})


def read_litematic(path: Path, options: ReadOptions) -> Level:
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


def read_structure(path: Path, options: ReadOptions) -> Level:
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


def read_mcstructure(path: Path, options: ReadOptions) -> Level:
    root, palette = nbt.read_file(path, "little"), options.palette()
    with nbt.expecting("a Bedrock structure"):
        size = [int(length) for length in root["size"]]
        require_dense_size(size)
        entries = root["structure"]["palette"]["default"]["block_palette"]
        # Index -1 is a cell that the structure leaves alone. The second layer holds only the water in blocks.
        kinds = [AIR, *(bedrock_kind(str(entry["name"]), entry.get("states", {})) for entry in entries)]
        indices = np.array(root["structure"]["block_indices"][0], np.int64).reshape(size) + 1
    return dense_level("mcstructure", palette, looked_up(palette.numbers(kinds), indices))


def _has_tags(*names: str, byte_order: str = "big") -> Callable[[Path], bool]:
    """A test for an NBT file with one of these tags at its top."""

    def test(path: Path) -> bool:
        is_nbt = first_bytes(path, 2).startswith((b"\x1f\x8b", b"\x0a"))
        return is_nbt and not nbt.read_file(path, byte_order).keys().isdisjoint(names)

    return test


FORMATS = [
    block_format("schem", (".schem", ".schematic"), read_schematic, _has_tags("Schematic", "Width")),
    block_format("litematic", (".litematic",), read_litematic, _has_tags("Regions")),
    block_format("nbt", (".nbt",), read_structure, _has_tags("palette", "palettes")),
    block_format("mcstructure", (".mcstructure",), read_mcstructure, _has_tags("structure", byte_order="little")),
]
