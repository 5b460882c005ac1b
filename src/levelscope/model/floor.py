"""Ground for a build that was saved without any."""

from dataclasses import replace

import numpy as np

from levelscope.model.chunks import paste, require_dense_size
from levelscope.model.kinds import Kind
from levelscope.model.level import Level
from levelscope.runtime.errors import InputError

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
