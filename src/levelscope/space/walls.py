"""Where a body can get up a wall by jumping off it, in a level that is seen from the side."""

import numpy as np

from levelscope.model.body import Body
from levelscope.runtime.arrays import Array
from levelscope.space.columns import Columns, PartSpans
from levelscope.space.raster import Frame


def wall_holds(solid: Columns, deadly: PartSpans, frame: Frame, body: Body, spacing: float) -> tuple[Array, Array]:
    """The columns and heights of places beside a wall, where another wall faces it within the body's reach."""
    columns = np.repeat(np.arange(frame.width), np.diff(solid.first))
    low, high = solid.low[: len(columns)], solid.high[: len(columns)]
    heights = np.arange(low[np.isfinite(low)].min(initial=0), high[np.isfinite(high)].max(initial=0), spacing)

    def within(columns: Array, low: Array, high: Array) -> Array:
        """A [column, height] mask."""
        edges = np.zeros((frame.width, len(heights) + 1), np.int8)
        np.add.at(edges, (columns, np.searchsorted(heights, low, side="right")), 1)
        np.add.at(edges, (columns, np.searchsorted(heights, high)), -1)
        return np.asarray(edges.cumsum(axis=1, dtype=np.int8)[:, :-1] > 0)

    is_free = ~within(columns, low - body.height, high + spacing / 2)
    is_wall = within(columns, low - body.height / 2, high - body.height / 4)
    is_wall &= ~within(deadly.column, deadly.low - body.height, deadly.high)
    reach, is_hold = (body.wall_jump_reach or body.jump_distance / 2) / frame.cell, np.zeros_like(is_free)
    for way in (1, -1):
        walls, numbers = is_wall[::way], np.arange(frame.width, dtype=np.float32)[:, None]
        behind = numbers - np.maximum.accumulate(np.where(walls, numbers, -np.inf), axis=0)
        is_hold[::way][:-1] |= walls[1:] & (behind[:-1] <= reach)
    column, row = np.nonzero(is_hold & is_free)
    return column, heights[row].astype(np.float32)
