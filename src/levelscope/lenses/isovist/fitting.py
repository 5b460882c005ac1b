"""Chooses the cells, radius and body for a level's isovists. A mesh has no cells of its own."""

import math
from dataclasses import replace

import numpy as np

from levelscope.lenses.isovist.measure import Sight
from levelscope.lenses.isovist.rays import MAX_RADIUS
from levelscope.model.body import Body
from levelscope.model.level import Area, Level
from levelscope.runtime.errors import InputError, require_range
from levelscope.runtime.wording import place
from levelscope.space.voxels import focus_of, with_cells

DEFAULT_RADIUS, DEFAULT_STEPS = 256, 10
_COARSEST = 8  # Body heights to a cell. Past this, isovists say nothing of what a player sees.


def fitted_for_sight(
    level: Level,
    radius: float | None = None,
    height: float | None = None,
    climb: float | None = None,
    drop: float | None = None,
    cell: float | None = None,
) -> tuple[Level, float, Body]:
    """The level in the cells that isovists use, the radius, and the body."""
    body = level.body.changed(height=height, step=climb, drop=drop)
    if level.mesh is None:
        if cell not in (None, 1):
            raise InputError("a cell size is for meshes and maps; this level's cells are its blocks")
        return level, DEFAULT_RADIUS if radius is None else radius, body
    if cell is not None:
        require_range("the cell size", cell, body.height / 256, body.height * 256)
    if cell is not None or height is not None:
        level = with_cells(replace(level, body=body), cell)
    if cell is None and radius is not None and MAX_RADIUS * level.cell_size < radius:
        require_range("radius", radius, 0, 1e6 * body.height)
        level = with_cells(level, level.cell_size * math.ceil(radius / MAX_RADIUS / level.cell_size))
    size = level.cell_size
    if cell is None and radius is None and size > _COARSEST * body.height:
        raise InputError(
            f"{level.path or level.name}: it is so wide that its cells would be {size:g} units, for a body"
            f" {body.height:g} high. Check its --scale, `ignore` a stray object or set an `area` in its side file,"
            " or give --cell"
        )
    note = f"Isovists are measured on cells of {size:g} units; see --cell."
    if focus_area(level) and not level.focus:
        note += (
            f" The ground is far wider than what stands on it, so viewpoints lie in --area {place(focus_of(level))}."
        )
    # In cells, a gentle slope is a flight of steps that are each one cell high.
    body = body.changed(
        step=max(body.step, size) if climb is None else None, drop=max(body.drop, size) if drop is None else None
    )
    radius = min(DEFAULT_RADIUS, MAX_RADIUS * size) if radius is None else radius
    return (
        replace(level, remarks=(*level.remarks, note)),
        max(radius, size) if radius == DEFAULT_RADIUS else radius,
        body,
    )


def default_sight(level: Level, radius: float | None = None) -> tuple[Level, Sight]:
    """The level in the cells that isovists use, and how its own body sees and walks in them."""
    level, radius, body = fitted_for_sight(level, radius)
    return level, Sight.of(level, radius, DEFAULT_STEPS, body)


def focus_area(level: Level) -> Area | None:
    """The part of the level that matters, unless that is all of it."""
    if level.mesh and level.mesh.parts and not np.array_equal(focus_of(level), level.mesh.bounds[:, ::2].ravel()):
        return level.to_area(focus_of(level))
    return level.to_area(level.focus) if level.focus else None
