"""Writes small Minecraft files, independently of the readers."""

import gzip
import io
import struct
import zlib

import lz4.block
import numpy as np
import pynbt
import xxhash
from pynbt import TAG_Byte, TAG_Compound, TAG_Int, TAG_Int_Array, TAG_List, TAG_Long_Array, TAG_Short, TAG_String

NAMES = ["minecraft:air", "minecraft:stone", "minecraft:glass"]


def compound(tags=(), **more):
    return TAG_Compound(dict(tags, **more))


def byte_array(values):
    return pynbt.TAG_Byte_Array(np.asarray(values, np.int8).tobytes())


def nbt_bytes(root, byte_order="big"):
    buffer = io.BytesIO()
    pynbt.NBTFile(value=root).save(buffer, byte_order == "little")
    return buffer.getvalue()


def longs(indices, bits, spanning):
    indices = [int(index) for index in indices]
    if spanning:
        whole = sum(index << (bits * at) for at, index in enumerate(indices))
        words = [whole >> (64 * at) & (2**64 - 1) for at in range(-(-len(indices) * bits // 64))]
    else:
        rows = [indices[start : start + 64 // bits] for start in range(0, len(indices), 64 // bits)]
        words = [sum(index << (bits * at) for at, index in enumerate(row)) for row in rows]
    return TAG_Long_Array(np.array(words, np.uint64).view(np.int64))


def yzx(cells):
    return np.transpose(cells, (1, 2, 0)).ravel()


def entries(names):
    return TAG_List(TAG_Compound, [compound(Name=TAG_String(name)) for name in names])


def sample_cells(side=16):
    """Stone ground with one block of glass at 3, 1, 2."""
    cells = np.zeros((side, side, side), int)
    cells[:, 0], cells[3, 1, 2] = 1, 2
    return cells


def chunk(x=0, z=0, cells=None, palette=None, status="minecraft:full", y=0):
    palette = entries(NAMES) if palette is None else palette
    bits = max(4, (len(palette) - 1).bit_length())
    states = compound(palette=palette, data=longs(yzx(sample_cells() if cells is None else cells), bits, False))
    sections = TAG_List(TAG_Compound, [compound(Y=TAG_Byte(y), block_states=states)])
    return compound(
        DataVersion=TAG_Int(3955), xPos=TAG_Int(x), zPos=TAG_Int(z), Status=TAG_String(status), sections=sections
    )


def java_lz4(plain):
    def block(method, stored, original):
        checksum = xxhash.xxh32_intdigest(original, 0x9747B28C) & 0xFFFFFFF if original else 0
        return struct.pack("<8sBIII", b"LZ4Block", method, len(stored), len(original), checksum) + stored

    head, tail = plain[:100], plain[100:]
    return (
        block(0x16, head, head) + block(0x26, lz4.block.compress(tail, store_size=False), tail) + block(0x16, b"", b"")
    )


PACKERS = {1: gzip.compress, 2: zlib.compress, 3: bytes, 4: java_lz4, 130: lambda _plain: b""}


def region(chunks, compression=2, pad=True):
    header, body = bytearray(8192), b""
    for root in chunks:
        body += bytes(-len(body) % 4096)
        place = root.get("Level", root)
        packed = PACKERS[compression](nbt_bytes(root))
        slot = place["xPos"].value % 32 + place["zPos"].value % 32 * 32
        struct.pack_into(">I", header, 4 * slot, (2 + len(body) // 4096) << 8 | (len(packed) + 4100) // 4096)
        body += struct.pack(">IB", len(packed) + 1, compression) + packed
    return bytes(header) + body + bytes(-len(body) % 4096 * pad)


def world(folder, chunks, inside="region", **options):
    (folder / inside).mkdir(parents=True, exist_ok=True)
    regions = {}
    for root in chunks:
        place = root.get("Level", root)
        regions.setdefault(f"r.{place['xPos'].value // 32}.{place['zPos'].value // 32}.mca", []).append(root)
    for name, roots in regions.items():
        (folder / inside / name).write_bytes(region(roots, **options))
    return folder


def sizes(cells):
    return {name: TAG_Short(length) for name, length in zip(("Width", "Height", "Length"), cells.shape, strict=True)}


def schem(cells, names=NAMES, version=2):
    data = bytearray()
    for index in yzx(cells).tolist():
        while index >= 128:
            data.append(index & 127 | 128)
            index >>= 7
        data.append(index)
    data = byte_array(np.frombuffer(data, np.int8))
    palette = compound({name: TAG_Int(index) for index, name in enumerate(names)})
    if version == 3:
        root = compound(
            Schematic=compound(Version=TAG_Int(3), **sizes(cells), Blocks=compound(Palette=palette, Data=data))
        )
    else:
        root = compound(Version=TAG_Int(version), **sizes(cells), Palette=palette, BlockData=data)
    return gzip.compress(nbt_bytes(root), mtime=0)


def schematic(cells):
    ids = np.array([0, 1, 20], np.int8)[yzx(cells)]
    return gzip.compress(nbt_bytes(compound(**sizes(cells), Blocks=byte_array(ids), Data=byte_array(ids * 0))), mtime=0)


def litematic(*regions):
    """Each region is its cells, its position and the signs of its size."""

    def xyz(values):
        return compound({axis: TAG_Int(value) for axis, value in zip("xyz", values, strict=True)})

    tags = {
        f"part {number}": compound(
            Position=xyz(position),
            Size=xyz(np.multiply(cells.shape, signs)),
            BlockStatePalette=entries(NAMES),
            BlockStates=longs(yzx(cells), 2, True),
        )
        for number, (cells, position, signs) in enumerate(regions)
    }
    return gzip.compress(nbt_bytes(compound(Regions=compound(tags))), mtime=0)


def structure(cells):
    blocks = [
        compound(pos=TAG_List(TAG_Int, at), state=TAG_Int(cells[tuple(at)])) for at in np.argwhere(cells).tolist()
    ]
    root = compound(size=TAG_List(TAG_Int, cells.shape), palette=entries(NAMES), blocks=TAG_List(TAG_Compound, blocks))
    return gzip.compress(nbt_bytes(root), mtime=0)


def mcstructure(cells):
    palette = TAG_List(TAG_Compound, [compound(name=TAG_String(name), states=compound()) for name in NAMES])
    body = compound(
        block_indices=TAG_List(TAG_List, [TAG_List(TAG_Int, cells.ravel().tolist())]),
        palette=compound(default=compound(block_palette=palette)),
    )
    return nbt_bytes(
        compound(size=TAG_List(TAG_Int, cells.shape), structure=body, origin=TAG_Int_Array([0] * 3)), "little"
    )


def vox(cells):
    def part(name, content):
        return name + struct.pack("<ii", len(content), 0) + content

    width, height, depth = cells.shape
    voxels = [bytes([x, depth - 1 - z, y, cells[x, y, z]]) for x, y, z in np.argwhere(cells)]
    body = part(b"SIZE", struct.pack("<3i", width, depth, height))
    body += part(b"XYZI", struct.pack("<i", len(voxels)) + b"".join(voxels))
    return b"VOX " + struct.pack("<i4sii", 150, b"MAIN", 0, len(body)) + body


def npy(cells):
    buffer = io.BytesIO()
    np.save(buffer, cells.astype(np.uint8))
    return buffer.getvalue()


WRITERS = {
    "v1.schem": lambda cells: schem(cells, version=1),
    "v2.schem": schem,
    "v3.SCHEM": lambda cells: schem(cells, version=3),
    "sponge.schematic": schem,
    "old.schematic": schematic,
    "a.litematic": lambda cells: litematic((cells, (0, 0, 0), (1, 1, 1))),
    "a.nbt": structure,
    "a.mcstructure": mcstructure,
    "a.vox": vox,
    "a.npy": npy,
    "r.0.0.mca": lambda cells: region([chunk(cells=cells)], pad=False),
}
