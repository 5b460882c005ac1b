"""Single tiles of a map, which a click makes solid or open."""

import math
from typing import Any

import numpy as np

from levelscope.formats.settings.markup import EXACTLY
from levelscope.formats.settings.statements import Statement
from levelscope.model.appearance import TileLayer
from levelscope.model.objects import Point
from levelscope.runtime.arrays import Array
from levelscope.runtime.errors import InputError
from levelscope.server.calls import Tab, remote
from levelscope.server.marking import Saved
from levelscope.server.picking import pointed_at
from levelscope.server.scopes import scopes_of, state, take_out
from levelscope.server.world_session import (
    WorldSession,
    level_in,
    session_in,
)


@remote(in_order=True)
def flip(tab: Tab, start: Point, direction: Point) -> Saved:
    """Open the square that a ray points at, or else make its top tile solid. That holds wherever the tile is used."""
    square, table = _square_at(session_in(tab), start, direction), scopes_of(tab)["level"]
    stack = [(layer, number) for layer in level_in(tab).tile_layers if (number := _tile_at(layer, square))]
    if not stack:
        raise InputError("There is no tile there.")
    blocking = [layer.names[number] for layer, number in stack if number in layer.solid]
    top_layer, top = stack[-1]
    was, now = ("solid", "passable") if blocking else ("passable", "solid")
    patterns = [EXACTLY + name for name in dict.fromkeys(blocking or [top_layer.names[top]])]
    earlier = [Statement(was, one) for one in patterns]
    if all(one in table.statements() for one in earlier):  # A second click takes the first back.
        return take_out(tab, "level", earlier)
    return state(tab, "level", [Statement(now, one) for one in patterns])


def _square_at(session: WorldSession, start: Point, direction: Point) -> Array:
    """Its column and row. Where the ray meets nothing, it is taken to the plane of the map."""
    axes, way = session.level.axes, np.array(direction)
    if hit := pointed_at(session, start, direction, session.window.cells.shape[1], roofs_off=False):
        spot = hit.spot + 2e-3 * way
    else:
        across = 2 if axes.is_side else 1
        spot = start + way * (session.to_page((0, 0, 0))[across] - start[across]) / (way[across] or math.inf)
    return np.asarray(np.floor(axes.on_map(session.from_page(spot)) / (axes.tile or 1)))


def _tile_at(layer: TileLayer, square: Array) -> int:
    (column, row), (rows, columns) = (square - layer.corner).astype(int), layer.numbers.shape
    return int(layer.numbers[row, column]) if 0 <= row < rows and 0 <= column < columns else 0


@remote()
def solid(tab: Tab) -> dict[str, Any]:
    session = session_in(tab)
    axes, tile = session.level.axes, session.level.axes.tile or 1
    squares = [np.argwhere(np.isin(one.numbers, one.solid))[:, ::-1] + one.corner for one in session.level.tile_layers]
    across, down = tile * np.unique(np.concatenate([np.empty((0, 2)), *squares]), axis=0).T
    corners = np.stack([across, -down - tile, 0 * down] if axes.is_side else [across, 0 * down, down], axis=1)
    return {"corners": session.to_page(corners).astype(np.float32), "side": tile / session.level.cell_size}
