"""A level seen from straight above."""

from dataclasses import dataclass

import numpy as np

from levelscope.model.axes import Y_UP, LevelAxes
from levelscope.model.chunks import CHUNK
from levelscope.model.level import Area, Level
from levelscope.runtime.arrays import Array
from levelscope.space.headspaces import NO_HEIGHT, each_chunk, tops_of

MAX_PIXELS = 1024


@dataclass(frozen=True, eq=False)
class Overhead:
    """Rasters are [x, z]. Lengths are in the level's units."""

    corner: tuple[float, float]  # the least x and z
    pixel: float
    colours: Array  # [x, z, 3] uint8
    heights: Array  # NaN where there is only air
    kinds: Array | None = None  # The palette numbers of the top cells.
    axes: LevelAxes = Y_UP  # For a level that is seen from the side, the rasters' z is -y.

    @property
    def extent(self) -> tuple[float, float, float, float]:
        """West, east, south and north, as Matplotlib wants them for a map with north up."""
        (x, z), (width, depth) = self.corner, self.heights.shape
        return x, x + width * self.pixel, z + depth * self.pixel, z

    def lit_colours(self) -> Array:
        """The colours from 0 to 1, lit from the north-west."""
        heights = np.pad(self.heights, ((1, 0), (1, 0)), mode="edge")
        rise = np.nan_to_num(2 * heights[1:, 1:] - heights[:-1, 1:] - heights[1:, :-1]) / self.pixel
        lit: Array = self.colours / 255 * (1 + 0.28 * np.tanh(rise / 3))[..., None]
        return lit.clip(0, 1)


def overhead(level: Level, area: Area) -> Overhead:
    stride = -(-max(area.x1 - area.x0 + 1, area.z1 - area.z0 + 1) // MAX_PIXELS)
    shape = ((area.x1 - area.x0) // stride + 1, (area.z1 - area.z0) // stride + 1)
    kinds, heights = np.zeros(shape, np.uint16), np.full(shape, NO_HEIGHT)
    for (x, z), chunk in each_chunk(level, "Mapping the level", area):
        xs, zs = x * CHUNK + np.arange(CHUNK) - area.x0, z * CHUNK + np.arange(CHUNK) - area.z0
        use_x = (xs >= 0) & (xs <= area.x1 - area.x0) & (xs % stride == 0)
        use_z = (zs >= 0) & (zs <= area.z1 - area.z0) & (zs % stride == 0)
        pixels, columns = np.ix_(xs[use_x] // stride, zs[use_z] // stride), np.ix_(use_x, use_z)
        tops = tops_of(level, chunk)
        kinds[pixels], heights[pixels] = tops.kinds[columns], tops.heights[columns]
    size, (x0, y0, z0) = level.cell_size, level.origin
    return Overhead(
        corner=(x0 + area.x0 * size, z0 + area.z0 * size),
        pixel=stride * size,
        colours=level.palette.colours()[kinds],
        heights=np.where(heights == NO_HEIGHT, np.nan, y0 + (heights + 1) * size),
        kinds=kinds,
    )


def main_area(cells: Array) -> Area:
    """The area around the largest group of the [n, 3] cells. A stray region far away would shrink a map to a dot."""
    if np.ptp(cells[:, ::2], axis=0).max() <= 2 * MAX_PIXELS:
        return Area.around(cells)
    from scipy.sparse.csgraph import connected_components
    from scipy.spatial import KDTree

    squares, square_of = np.unique(cells[:, ::2] // 512, axis=0, return_inverse=True)
    tree = KDTree(squares)
    _, groups = connected_components(tree.sparse_distance_matrix(tree, 2.9, output_type="coo_matrix"))
    group_of = groups[square_of.ravel()]
    return Area.around(cells[group_of == np.bincount(group_of).argmax()])
