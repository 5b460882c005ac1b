"""How a level is first seen, in the page's cells: what the camera frames, and what is cut away to show the rooms."""

from itertools import product
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from levelscope.runtime.arrays import Array
from levelscope.server.faces import is_drawn
from levelscope.server.world_session import WorldSession

_OUTLINE_SAMPLES, _ROOF_SAMPLES = 30_000, 200
_MOSTLY = 0.6
_WIDE = 64  # body heights
_WAYS = np.array(list(product((-1, -0.4, 0, 0.4, 1), repeat=3)), np.float32)


def outline_of(session: WorldSession, floors: Array) -> Array:
    """Points for the camera to keep in view: the furthest each way of what is drawn, but not the depths of a world."""
    shape, height = session.window.cells.shape, session.sight.body.height
    if session.drawn:
        triangles = np.clip(session.drawn.triangles[:: len(session.drawn.triangles) // _OUTLINE_SAMPLES + 1], 0, shape)
        points = triangles.reshape(-1, 3)
        built = triangles[np.ptp(triangles, axis=1).max(axis=1) < max(shape) / 4].reshape(-1, 3)
        is_on_a_plane = max(shape) > _WIDE * height and len(built) and np.ptp(built, axis=0).max() < max(shape) / 2
        if is_on_a_plane:
            ends = [at for at in (session.level.start, session.level.end) if at]
            points = np.concatenate([built, session.to_page(np.reshape(ends, (-1, 3)))])
    else:
        points = np.concatenate([floors, floors + np.array([1, height, 1])])
    return np.unique([points[(points @ way).argmax()] for way in _WAYS], axis=0)


def first_cut(session: WorldSession, floors: Array) -> dict[str, Any]:
    """A level that is mostly indoors opens with its roofs off or, if it is drawn as blocks, with a slice."""
    if session.level.axes.is_flat:
        return {}
    some = floors[:: len(floors) // _ROOF_SAMPLES + 1]
    is_indoors = bool(np.mean([slice_over(session, floor) is not None for floor in some]) > _MOSTLY)
    if session.drawn:
        return {"is_indoors": is_indoors, "cutaway": session.cutaway}
    return {"first_slice": int(np.median(floors[:, 1])) + session.sight.body.height} if is_indoors else {}


def slice_over(session: WorldSession, spot: ArrayLike, roofs_off: bool = False) -> int | None:
    """A body's height over a spot, if anything is drawn over that."""
    cells, height = session.window.cells, session.sight.body.height
    x, y, z = np.clip(np.floor(spot), 0, np.subtract(cells.shape, 1)).astype(int).tolist()
    over = cells[x, y + height : session.cutaway[x, z] if roofs_off else None, z]
    return y + height if is_drawn(session.level.palette.flags())[over].any() else None
