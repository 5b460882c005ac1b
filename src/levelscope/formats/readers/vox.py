"""MagicaVoxel .vox scenes. The file's z is up, so its (x, y, z) becomes (x, z, -y), moved to start at 0."""

import io
import re
import struct
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np

from levelscope.formats.reading import ReadOptions, from_zero, pieced_level
from levelscope.formats.registry import block_format, first_bytes
from levelscope.model.chunks import MAX_DENSE_CELLS, require_dense_size
from levelscope.model.kinds import AIR, Kind
from levelscope.model.level import Level
from levelscope.runtime.arrays import Array
from levelscope.runtime.errors import InputError

MAX_NODE_VISITS = 100_000
_OLD_GLASS = 2  # The type of a MATT chunk.
_Y_UP = np.array([[1, 0, 0], [0, 0, 1], [0, -1, 0]])
_STILL = np.zeros(3, np.int64)
_UNTURNED = np.eye(3, dtype=np.int64)


class Model(NamedTuple):
    size: Array
    voxels: Array  # [n, 4] x, y, z and colour


class Node(NamedTuple):
    children: tuple[int, ...] = ()
    models: tuple[int, ...] = ()
    rotation: Array = _UNTURNED
    translation: Array = _STILL
    hidden: bool = False
    layer: int = -1


@dataclass
class VoxFile:
    models: list[Model] = field(default_factory=list)
    nodes: dict[int, Node] = field(default_factory=dict)
    colours: Array = field(default_factory=lambda: np.full((256, 4), 150))
    glass: set[int] = field(default_factory=set)
    hidden_layers: set[int] = field(default_factory=set)


def read(path: Path, options: ReadOptions) -> Level:
    scene = parse(path.read_bytes())
    palette = options.palette()
    used = {int(colour) for model in scene.models for colour in np.unique(model.voxels[:, 3])} - {0}
    numbers = palette.numbers(_kind(scene, colour) if colour in used else AIR for colour in range(256))
    placed = list(_instances(scene))
    if not placed:
        raise InputError("it holds no visible model")
    if sum(int(model.size.prod()) for model, _, _ in placed) > MAX_DENSE_CELLS:
        raise InputError(f"its models are past the limit of {MAX_DENSE_CELLS:,} cells")
    pieces = [_piece(model, rotation, translation, numbers) for model, rotation, translation in placed]
    level = pieced_level("vox", palette, from_zero(pieces))
    if len(scene.models) > 1 or len(placed) > 1:
        stored = sum(len(model.voxels) for model in scene.models)
        level.remarks = (f"Its {len(scene.models)} models ({stored:,} voxels) are placed {len(placed)} times in all.",)
    return level


def _kind(scene: VoxFile, colour: int) -> Kind:
    red, green, blue, _ = scene.colours[colour - 1].tolist()
    return Kind(f"colour:{colour}", transparent=colour in scene.glass, colour=(red, green, blue))


def _piece(model: Model, rotation: Array, translation: Array, numbers: Array) -> tuple[Array, Array]:
    """A model turned about its middle and moved into place: its lowest corner and its cells."""

    def place(voxels: Array) -> Array:
        centres = (voxels - model.size // 2 + 0.5) @ rotation.T + translation
        return np.asarray(np.floor(centres @ _Y_UP.T), np.int64)

    corners = place(np.array([(0, 0, 0), model.size - 1]))
    cells = np.zeros(np.ptp(corners, axis=0) + 1, np.uint16)
    cells[tuple((place(model.voxels[:, :3]) - corners.min(axis=0)).T)] = numbers[model.voxels[:, 3]]
    return corners.min(axis=0), cells


def _instances(scene: VoxFile) -> Iterator[tuple[Model, Array, Array]]:
    """Each visible use of a model. With no scene graph, further models are frames of an animation."""
    if not scene.nodes:
        yield from ((model, _UNTURNED, _STILL) for model in scene.models[:1])
        return
    waiting = [(0, _UNTURNED, _STILL)]
    for _ in range(MAX_NODE_VISITS):
        if not waiting:
            return
        number, rotation, translation = waiting.pop()
        node = scene.nodes.get(number)
        if node is None or any(not 0 <= model < len(scene.models) for model in node.models):
            raise InputError(f"node {number} of its scene is missing, or names a missing model")
        if not node.hidden and node.layer not in scene.hidden_layers:
            rotation, translation = rotation @ node.rotation, rotation @ node.translation + translation
            waiting += [(child, rotation, translation) for child in reversed(node.children)]
            yield from ((scene.models[model], rotation, translation) for model in node.models)
    raise InputError(f"its scene loops, or is past the limit of {MAX_NODE_VISITS:,} nodes")


class _Reader(io.BytesIO):
    def exactly(self, count: int) -> bytes:
        content = self.read(max(count, 0))
        if len(content) != count:
            raise InputError("it is cut short")
        return content

    def integers(self, count: int) -> tuple[int, ...]:
        return struct.unpack(f"<{max(count, 0)}i", self.exactly(4 * count))

    def integer(self) -> int:
        return self.integers(1)[0]

    def text(self) -> str:
        return self.exactly(self.integer()).decode(errors="replace")

    def attributes(self) -> dict[str, str]:
        return {self.text(): self.text() for _ in range(self.integer())}


def parse(content: bytes) -> VoxFile:
    if content[:4] != b"VOX " or content[8:12] != b"MAIN":
        raise InputError("it is not a MagicaVoxel file")
    header = _Reader(content[12:])
    body = header.exactly(sum(header.integers(2)))
    scene, file, size = VoxFile(), _Reader(body), _STILL
    shown_order = None
    while file.tell() < len(body):
        name = file.exactly(4)
        chunk = _Reader(file.exactly(sum(file.integers(2))))
        if name == b"SIZE":
            size = np.array(chunk.integers(3))
            require_dense_size(size)
        elif name == b"XYZI":
            voxels = np.frombuffer(chunk.exactly(4 * chunk.integer()), np.uint8).reshape(-1, 4)
            if (voxels[:, :3] >= size).any() or not 0 < size.min() <= size.max() <= 2048:
                raise InputError(f"model {len(scene.models)} does not fit its stated size")
            scene.models.append(Model(size, voxels))
        elif name == b"RGBA":
            scene.colours = np.frombuffer(chunk.exactly(1024), np.uint8).reshape(256, 4)
        elif name in (b"MATL", b"LAYR", b"nTRN", b"nGRP", b"nSHP"):
            _read_numbered(scene, name, chunk)
        elif name == b"MATT":
            colour, material = chunk.integers(2)
            scene.glass |= {colour} if material == _OLD_GLASS else set()
        elif name == b"IMAP":
            shown_order = np.frombuffer(chunk.exactly(256), np.uint8)
    if shown_order is not None:
        _renumber_colours(scene, shown_order)
    return scene


def _renumber_colours(scene: VoxFile, shown_order: Array) -> None:
    """Give colours the numbers that the editor shows, after its user has moved them about."""
    shown = (np.argsort(shown_order) + 1).astype(np.uint8)
    scene.colours = scene.colours[shown_order.astype(int) - 1]
    scene.glass = {int(shown[colour & 255]) for colour in scene.glass}
    scene.models = [Model(size, np.c_[voxels[:, :3], shown[voxels[:, 3]]]) for size, voxels in scene.models]


def _read_numbered(scene: VoxFile, name: bytes, chunk: _Reader) -> None:
    number, attributes = chunk.integer(), chunk.attributes()
    hidden = attributes.get("_hidden") == "1"
    if name == b"MATL" and _is_clear(attributes):
        scene.glass.add(number)
    elif name == b"LAYR" and hidden:
        scene.hidden_layers.add(number)
    elif name == b"nGRP":
        scene.nodes[number] = Node(children=chunk.integers(chunk.integer()), hidden=hidden)
    elif name == b"nSHP":
        scene.nodes[number] = Node(models=chunk.integers(min(chunk.integer(), 1)))
    elif name == b"nTRN":
        child, _, layer, frames = chunk.integers(4)
        frame = chunk.attributes() if frames else {}
        try:
            rotation = _rotation(int(frame.get("_r", "4")))
            translation = np.array(frame.get("_t", "0 0 0").split(), np.int32).reshape(3)
        except (ValueError, IndexError, KeyError, OverflowError) as error:
            raise InputError(f"node {number} of its scene has a damaged transform") from error
        scene.nodes[number] = Node((child,), (), rotation, translation, hidden, layer)


def _is_clear(material: dict[str, str]) -> bool:
    """Glass and clouds are, and so is a blend with some glass in it."""
    if material.get("_type") == "_blend":
        return bool(re.search("[1-9]", material.get("_trans", material.get("_alpha", ""))))
    return material.get("_type") in ("_glass", "_media")


def _rotation(packed: int) -> Array:
    """Two bits each name the axis of the first two rows, and three more bits give the rows' signs."""
    first, second = packed & 3, packed >> 2 & 3
    (third,) = {0, 1, 2} - {first, second}
    signs = [[-1 if packed >> bit & 1 else 1] for bit in (4, 5, 6)]
    return np.asarray(_UNTURNED[[first, second, third]] * signs)


FORMATS = [block_format("vox", (".vox",), read, lambda path: first_bytes(path, 4) == b"VOX ")]
