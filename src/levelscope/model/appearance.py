"""How a level looks: its materials and its tiles. It is read only for the studio, and no measure depends on it."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple, TypeAlias

import numpy as np

from levelscope.model.shapes import placed
from levelscope.runtime.arrays import Array

Rgba: TypeAlias = tuple[float, ...]  # Red, green and blue in sRGB, and alpha, each from 0 to 1.
WHITE: Rgba = (1.0, 1.0, 1.0, 1.0)


@dataclass(frozen=True, eq=False)
class Picture:
    """An image file's bytes, which are empty if it is missing."""

    name: str
    content: bytes = b""
    path: Path | None = None
    colour_key: Rgba | None = None  # The colour that stands for transparent.


class Material(NamedTuple):
    colour: Rgba = WHITE
    picture: Picture | None = None  # The colour multiplies it.
    is_blended: bool = False
    cutoff: float = 0.0  # Where alpha is less, nothing is drawn.
    is_pixel_art: bool = False


@dataclass(frozen=True, eq=False)
class Surface:
    """Triangles of one material. Without a material, they take the colour of their object's type."""

    triangles: Array  # [n, corner, xyz]
    material: Material | None = None
    uvs: Array | None = None  # [n, corner, 2] shares of the picture, from its top left
    tints: Array | None = None  # [n, corner, rgba], which multiply the colour

    def moved(self, move: Callable[[Array], Array]) -> "Surface":
        """`move` takes and gives triangles, and keeps their corners in order."""
        return replace(self, triangles=move(self.triangles))

    def placed(self, world: Array) -> "Surface":
        """Moved by a 4 x 4 matrix."""
        order = slice(None, None, -1 if np.linalg.det(world[:3, :3]) < 0 else 1)
        uvs, tints = (None if values is None else values[:, order] for values in (self.uvs, self.tints))
        return Surface(placed(self.triangles, world), self.material, uvs, tints)

    def copied(self, copy: Callable[[Array], Array], count: int) -> "Surface":
        """`copy` gives `count` copies of some triangles, one after another."""
        uvs, tints = (None if values is None else np.tile(values, (count, 1, 1)) for values in (self.uvs, self.tints))
        return Surface(copy(self.triangles), self.material, uvs, tints)


def placed_surfaces(surfaces: Iterable[Surface], world: Array) -> tuple[Surface, ...]:
    return tuple(surface.placed(world) for surface in surfaces)


class Cutout(NamedTuple):
    """What a sprite shows: a part of a picture, or else a plain colour. The colour's alpha applies to both."""

    picture: Picture | None
    region: Sequence[float] | None = None  # The x, y, width and height in pixels. By default it is the whole picture.
    colour: Rgba = WHITE


class Sprites(NamedTuple):
    """One layer of a flat map, in the order of drawing. Places are rightward and down the map, in the level's units."""

    cutouts: Sequence[Cutout]
    cutout_of: Array  # [n]
    corners: Array  # [n, 3, 2] where each cutout's top left, top right and bottom left lie

    @classmethod
    def upright(cls, cutout: Cutout, lows: Array, size: Array) -> "Sprites":
        """Copies of one cutout, with their top left corners at the [n, 2] `lows`."""
        corners = np.reshape(lows, (-1, 1, 2)) + np.array([(0, 0), (1, 0), (0, 1)]) * size
        return cls([cutout], np.zeros(len(corners), np.int64), corners)

    def scaled(self, factor: float | Array) -> "Sprites":
        return self._replace(corners=self.corners * factor)


class TileLayer(NamedTuple):
    """Which tile lies in each square of a map, so that the studio can tell what was clicked."""

    corner: Array  # Its first column and row.
    numbers: Array  # [row, column], with 0 for none
    names: dict[int, str]  # What a side file calls each tile.
    solid: list[int]
