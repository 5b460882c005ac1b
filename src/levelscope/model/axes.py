"""How a level's positions are written. Inside, y is always up and north is -z."""

from collections.abc import Iterable, Sequence
from enum import Enum

import numpy as np
from numpy.typing import ArrayLike

from levelscope.model.objects import Point, point
from levelscope.runtime.arrays import Array
from levelscope.runtime.wording import place


class LevelAxes(Enum):
    """A level is written with y up, with z up and north at +y as Doom and Quake are, or is seen from the side."""

    Y_UP = "y up"
    Z_UP = "z up"
    SIDE = "side"

    def outward(self, positions: ArrayLike) -> Array:
        """Positions, with x, y, z last, as the level's editor shows them."""
        positions = np.asarray(positions)
        return positions[..., [0, 2, 1]] * (1, -1, 1) + 0.0 if self is LevelAxes.Z_UP else positions

    def inward(self, positions: ArrayLike) -> Array:
        """The reverse of `outward`."""
        positions = np.asarray(positions)
        return positions[..., [0, 2, 1]] * (1, 1, -1) + 0.0 if self is LevelAxes.Z_UP else positions

    def shown(self, position: Iterable[float]) -> Point:
        return point(self.outward(list(position)))

    def taken(self, position: Iterable[float]) -> Point:
        return point(self.inward(list(position)))

    def place(self, position: Iterable[float]) -> str:
        """A position as the user would type it."""
        return place(self.shown(position))

    def bounds(self, low_and_high: ArrayLike) -> list[list[float]]:
        """The least and the greatest corner of a box, as they are shown."""
        corners: list[list[float]] = np.sort(self.outward(low_and_high), axis=0).tolist()
        return corners

    def area(self, corners: Sequence[float]) -> tuple[float, float, float, float]:
        """Turns the two corners of an area between inside and outside, which is the same either way."""
        x0, z0, x1, z1 = corners
        return (x0, -z1 + 0.0, x1, -z0 + 0.0) if self is LevelAxes.Z_UP else (x0, z0, x1, z1)

    def on_map(self, positions: ArrayLike) -> Array:
        """The two numbers of each position on a map: rightward, and down the page."""
        positions = np.asarray(positions, float)
        return positions[..., :2] * (1, -1) if self is LevelAxes.SIDE else positions[..., ::2]
