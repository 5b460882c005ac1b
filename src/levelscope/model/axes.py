"""How a level is seen, and how its positions are written. Inside, y is always up and north is -z."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from levelscope.model.objects import Point, point
from levelscope.runtime.arrays import Array
from levelscope.runtime.errors import InputError
from levelscope.runtime.wording import EditorPoint, place


@dataclass(frozen=True)
class LevelAxes:
    """A level's axes and units.

    Attributes:
        view: In three dimensions, "y up", or "z up" with north at +y as in Doom and Quake, or "left-handed" with
            y up and north at +z as in Unity. A 2D level is seen from the "side" or from "above".
        pixels: For a 2D level, how many of its editor's units one unit is, across and down. The second is negative
            where its y points up the page.
        tile: For a map of tiles, the side of one.
        counts_blocks: Whole numbers name blocks, and mean their middles.
        is_stated: False where the file leaves its scale and its up axis open.
    """

    view: Literal["y up", "z up", "left-handed", "side", "above"] = "y up"
    pixels: tuple[float, float] = (1.0, 1.0)
    tile: float | None = None
    counts_blocks: bool = False
    is_stated: bool = True

    @property
    def is_flat(self) -> bool:
        return self.view in ("side", "above")

    @property
    def is_side(self) -> bool:
        return self.view == "side"

    @property
    def has_heights(self) -> bool:
        """False for a map from above, whose walls have no real height and where nobody jumps or falls."""
        return self.view != "above"

    @property
    def ground_dimensions(self) -> int:
        return 1 if self.is_side else 2

    @property
    def floor_tile(self) -> float | None:
        """The side of the tiles that the floor is made of, if it is."""
        return None if self.is_side else self.tile

    @property
    def up(self) -> str:
        """The name of the axis that points up, in positions as they are shown."""
        return "z" if self.view == "z up" or (self.view == "above" and self.pixels[1] < 0) else "y"

    @property
    def is_mirrored(self) -> bool:
        """Whether its z runs the other way from the one inside."""
        return self.view == "left-handed"

    def outward(self, positions: ArrayLike) -> Array:
        """Positions, with x, y, z last, as JSON and tables give them."""
        positions = np.asarray(positions)
        if self.is_mirrored:
            return np.asarray(positions * (1, 1, -1) + 0.0)
        return positions[..., [0, 2, 1]] * (1, -1, 1) + 0.0 if self.up == "z" else positions

    def inward(self, positions: ArrayLike) -> Array:
        """The reverse of `outward`. On a 2D level it also takes the two numbers that the editor shows."""
        positions = np.asarray(positions)
        if positions.shape[-1:] != (2,):
            return positions[..., [0, 2, 1]] * (1, 1, -1) + 0.0 if self.up == "z" else self.outward(positions)
        if not self.is_flat:
            raise InputError("a place in this level takes X,Y,Z; two numbers are for a 2D level")
        units: Array = positions / self.pixels * (1, -1 if self.is_side else 1) + 0.0
        return np.insert(units, 2 if self.is_side else 1, 0, axis=-1)

    def shown(self, position: Iterable[float]) -> Point:
        """One position outward. `place` writes it as the editor does."""
        position = list(position)
        shown = EditorPoint(point(self.outward(position)))
        if self.is_flat:
            shown.in_editor = tuple(self.on_map(position) * self.pixels)
        return shown

    def taken(self, position: Iterable[float]) -> Point:
        return point(self.inward(list(position)))

    def place(self, position: Iterable[float]) -> str:
        """A position as the user would type it."""
        return place(self.shown(position))

    def centred(self, position: Iterable[float]) -> Point:
        """A place in the plane of a side view, or in the middle of the block that it names."""
        x, y, z = point(position)
        if self.counts_blocks and x % 1 == z % 1 == 0:
            return x + 0.5, y, z + 0.5
        return x, y, 0.0 if self.is_side else z

    def bounds(self, low_and_high: ArrayLike) -> list[list[float]]:
        """The least and the greatest corner of a box, as they are shown."""
        corners: list[list[float]] = np.sort(self.outward(low_and_high), axis=0).tolist()
        return corners

    def area(self, corners: Sequence[float]) -> tuple[float, float, float, float]:
        """Turns the two corners of an area between inside and outside, which is the same either way."""
        x0, z0, x1, z1 = corners
        return (x0, -z1 + 0.0, x1, -z0 + 0.0) if self.up == "z" or self.is_mirrored else (x0, z0, x1, z1)

    def on_map(self, positions: ArrayLike) -> Array:
        """The two numbers of each position on a map: rightward, and down the page."""
        positions = np.asarray(positions, float)
        return positions[..., :2] * (1, -1) if self.is_side else positions[..., ::2]

    def map_labels(self) -> tuple[tuple[str, float], tuple[str, float]]:
        """For each axis of a map, its name and what turns the map's numbers into the editor's."""
        if self.is_flat:
            return ("x", self.pixels[0]), ("y", self.pixels[1])
        return ("x", 1), ("y", -1) if self.up == "z" else ("z", -1 if self.is_mirrored else 1)


Y_UP, Z_UP, BLOCKS = LevelAxes(), LevelAxes("z up"), LevelAxes(counts_blocks=True)
LEFT_HANDED = LevelAxes("left-handed")
