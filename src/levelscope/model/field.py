"""The Field: values over places."""

from dataclasses import dataclass

import numpy as np

from levelscope.runtime.arrays import Array


@dataclass(frozen=True, eq=False)
class Field:
    """One value for each place, NaN where there is none."""

    name: str
    positions: Array  # [n, 3] x, y, z in the level's units
    values: Array  # [n]

    def mean(self) -> float | None:
        known = self.values[~np.isnan(self.values)]
        return float(known.mean()) if len(known) else None

    def from_above(self, corner: tuple[float, float], pixel: float, shape: tuple[int, ...]) -> Array:
        """An [x, z] raster of the mean of each pixel's values, NaN where it has none. `corner` is its least x, z."""
        x, z = np.floor((self.positions[:, ::2] - corner) / pixel).astype(np.int64).T
        used = ~np.isnan(self.values) & (x >= 0) & (x < shape[0]) & (z >= 0) & (z < shape[1])
        pixels, size = (x * shape[1] + z)[used], shape[0] * shape[1]
        with np.errstate(invalid="ignore"):
            means: Array = np.bincount(pixels, self.values[used], size) / np.bincount(pixels, minlength=size)
        return means.reshape(shape[:2])
