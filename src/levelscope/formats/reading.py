"""What all level readers share: the user's options, and the making of a Level from dense cells."""

from dataclasses import dataclass, field

import numpy as np

from levelscope.formats.markup import Markup
from levelscope.formats.overrides import BlockOverrides
from levelscope.model.chunks import MAX_HEIGHT, Cell, Chunk, ChunkKey, paste
from levelscope.model.kinds import Palette
from levelscope.model.level import Level
from levelscope.runtime.arrays import Array
from levelscope.runtime.errors import InputError


@dataclass(frozen=True)
class ReadOptions:
    dimension: str = "overworld"
    overrides: BlockOverrides = field(default_factory=BlockOverrides)
    skip_damaged: bool = False
    markup: Markup = field(default_factory=Markup)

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
