"""Adds an object to a level, or moves one. The rest is shared, so `build_navgrid(..., like=)` cuts only the change."""

import math
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from levelscope.model.level import Level
from levelscope.model.mesh import Mesh
from levelscope.model.props import Prop, shifted
from levelscope.runtime.errors import InputError
from levelscope.space.voxels import with_cells


def with_prop(level: Level, prop: Prop) -> Level:
    """The level with one more object, which comes last."""
    thing, part = prop.built(len(level.objects))
    edited = replace(level, mesh=Mesh((*_mesh(level).parts, part)), objects=(*level.objects, thing))
    return with_cells(edited)


def with_moved(level: Level, index: int, to: ArrayLike) -> Level:
    """The level with the middle of the base of `level.objects[index]` at x, y, z."""
    thing, workings = level.objects[index], level.workings
    places = [mover.at for mover in workings.movers] + [trigger.at for trigger in workings.triggers]
    if any(math.dist(at, thing.foot) < level.body.height / 2 for at in places):
        raise InputError(
            f"{thing.name} is a door, a key or another of the level's workings, which cannot be moved here"
        )
    offset = np.asarray(to, float) - level.objects[index].foot
    parts = (replace(p, triangles=p.triangles + offset) if p.owner == index else p for p in _mesh(level).parts)
    objects = (shifted(thing, offset) if number == index else thing for number, thing in enumerate(level.objects))
    return with_cells(replace(level, mesh=Mesh(tuple(parts)), objects=tuple(objects)))


def _mesh(level: Level) -> Mesh:
    if level.mesh is None:
        raise InputError("objects can be added to or moved in a mesh, a map or a scene, but not a level of blocks")
    return level.mesh
