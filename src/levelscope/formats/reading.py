"""What readers share: the user's options, and the making of a Level from dense cells."""

from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

import numpy as np

from levelscope.formats.settings.markup import Markup
from levelscope.model.chunks import MAX_HEIGHT, Cell, Chunk, ChunkKey, paste, require_dense_size
from levelscope.model.kinds import Kind, Palette
from levelscope.model.level import Level
from levelscope.runtime.arrays import Array
from levelscope.runtime.errors import InputError


@dataclass(frozen=True)
class BlockOverrides:
    changes: dict[str, dict[str, Any]] = field(default_factory=dict)  # by pattern; later ones win

    def apply(self, kind: Kind) -> Kind:
        for pattern, properties in self.changes.items():
            name = kind.name if ":" in pattern else kind.name.rpartition(":")[2]
            if fnmatchcase(name.lower(), pattern.strip().lower()):
                is_walked_otherwise = "passable" in properties or "standable" in properties
                kind = replace(kind, known=True, shape=None if is_walked_otherwise else kind.shape, **properties)
        return kind


@dataclass(frozen=True)
class ReadOptions:
    dimension: str = "overworld"
    overrides: BlockOverrides = field(default_factory=BlockOverrides)
    skip_damaged: bool = False
    markup: Markup = field(default_factory=Markup)
    entry: int | None = None  # Which level of a file that holds several, from 1.
    draft: bool = False  # Whether a puzzle may be one that cannot be played yet.
    appearance: bool = False  # Whether to read materials and tiles too, which only the studio draws.

    def palette(self) -> Palette:
        return Palette(self.overrides.apply)


def dense_level(format: str, palette: Palette, cells: Array, corner: Cell = (0, 0, 0)) -> Level:
    """A level of one [x, y, z] array of palette numbers."""
    return pieced_level(format, palette, [(corner, cells)])


def from_zero(pieces: list[tuple[Array, Array]]) -> list[tuple[Cell, Array]]:
    """The pieces, moved together so that their lowest corner is 0, 0, 0."""
    least = np.min([corner for corner, _ in pieces], axis=0)
    return [(tuple((corner - least).tolist()), cells) for corner, cells in pieces]


def pieced_level(format: str, palette: Palette, pieces: list[tuple[Cell, Array]]) -> Level:
    """A level of several arrays, each with its lowest corner."""
    chunks: dict[ChunkKey, Chunk] = {}
    for corner, cells in pieces:
        paste(chunks, cells, corner)
    x0, y0, z0 = (min(corner[axis] for corner, _ in pieces) for axis in range(3))
    x1, y1, z1 = (max(corner[axis] + cells.shape[axis] - 1 for corner, cells in pieces) for axis in range(3))
    if y1 - y0 >= MAX_HEIGHT:
        raise InputError(f"its parts span {y1 - y0 + 1:,} cells in height, past the limit of {MAX_HEIGHT:,}")
    return Level(format, palette, chunks, frame=((x0, y0, z0), (x1, y1, z1)))


def read_overrides(path: Path) -> BlockOverrides:
    # Imported here, because pydantic is slow to load and most runs have no such file.
    from levelscope.formats.settings.toml import Settings, read_toml

    class Properties(Settings):
        transparent: bool | None = None
        passable: bool | None = None
        standable: bool | None = None
        natural: bool | None = None

    changes = {}
    for pattern, properties in read_toml(path, dict[str, Properties]).items():
        implied = {} if properties.passable is None else {"standable": not properties.passable}
        changes[pattern] = implied | properties.model_dump(exclude_none=True)
    return BlockOverrides(changes)


FLOOR_MARGIN = 16
FLOOR = Kind("levelscope:floor", colour=(127, 169, 85))


def with_floor(level: Level) -> Level:
    """The level with one solid layer under its lowest block, reaching FLOOR_MARGIN cells past its sides."""
    if level.frame is None or not isinstance(level.chunks, dict):
        raise InputError("a floor can be added to a schematic or an array, but not to a world")
    (x0, y0, z0), (x1, y1, z1) = level.frame
    y = min((chunk.bottom for chunk in level.chunks.values()), default=y0) - 1
    shape = (x1 - x0 + 1 + 2 * FLOOR_MARGIN, 1, z1 - z0 + 1 + 2 * FLOOR_MARGIN)
    require_dense_size(shape)
    chunks, corner = dict(level.chunks), (x0 - FLOOR_MARGIN, y, z0 - FLOOR_MARGIN)
    paste(chunks, np.full(shape, level.palette.number(FLOOR), np.uint16), corner)
    frame = ((corner[0], min(y, y0), corner[2]), (x1 + FLOOR_MARGIN, y1, z1 + FLOOR_MARGIN))
    return replace(level, chunks=chunks, frame=frame)
