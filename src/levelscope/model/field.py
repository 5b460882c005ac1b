"""The Field: values over places."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from levelscope.runtime.arrays import Array
from levelscope.runtime.results import Brief


@dataclass(frozen=True, eq=False)
class Field(Brief):
    """Values over places, such as a metric at each viewpoint.

    Attributes:
        name: What the values are.
        positions: An [n, 3] array of x, y, z, in the level's units.
        values: An [n] array, with NaN where a place has no value.

    Example:
        >>> levelscope.Field.on_tiles("deaths", [(0, 0), (4, 2)], [1, 3]).mean()
        2.0
    """

    name: str
    positions: Array
    values: Array

    @classmethod
    def on_tiles(cls, name: str, tiles: ArrayLike, values: ArrayLike, size: float = 1) -> "Field":
        """Values at the middles of some tiles of a map, each given as its column and row."""
        middles = (np.floor(np.reshape(tiles, (-1, 2))) + 0.5) * size
        return cls(name, np.insert(middles, 1, 0, axis=1), np.asarray(values, float))

    def mean(self) -> float | None:
        """The mean of the values that are known, or None if there are none."""
        known = self.values[~np.isnan(self.values)]
        return float(known.mean()) if len(known) else None

    def less(self, other: "Field") -> "Field":
        """The places of both fields, with the other's values negated, so that sums by place give the difference."""
        return Field(
            self.name, np.concatenate([self.positions, other.positions]), np.append(self.values, -other.values)
        )

    def by_column(self) -> "Field":
        """The sum of the values at each x and z."""
        _, first, column_of = np.unique(self.positions[:, ::2].round(6), axis=0, return_index=True, return_inverse=True)
        return Field(self.name, self.positions[first], np.bincount(column_of.ravel(), self.values).round(9))

    def from_above(self, corner: tuple[float, float], pixel: float, shape: tuple[int, ...]) -> Array:
        """An [x, z] raster of the mean of each pixel's values, NaN where it has none. `corner` is its least x, z."""
        x, z = np.floor((self.positions[:, ::2] - corner) / pixel).astype(np.int64).T
        used = ~np.isnan(self.values) & (x >= 0) & (x < shape[0]) & (z >= 0) & (z < shape[1])
        pixels, size = (x * shape[1] + z)[used], shape[0] * shape[1]
        with np.errstate(invalid="ignore"):
            means: Array = np.bincount(pixels, self.values[used], size) / np.bincount(pixels, minlength=size)
        return means.reshape(shape[:2])
