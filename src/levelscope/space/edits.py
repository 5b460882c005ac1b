"""Adds an object to a level, or moves one. The rest is shared, so `build_navgrid(..., like=)` cuts only the change."""

import math
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from levelscope.model.appearance import Surface
from levelscope.model.chunks import Overlaid, paste, require_dense_size
from levelscope.model.kinds import Kind
from levelscope.model.level import Level
from levelscope.model.mesh import Mesh, Part, colour_for
from levelscope.model.objects import block_pattern
from levelscope.model.props import Prop, shifted
from levelscope.runtime.arrays import Array
from levelscope.runtime.errors import InputError
from levelscope.space.voxels import with_cells


def with_prop(level: Level, prop: Prop) -> Level:
    """The level with one more object, which comes last."""
    thing, part = prop.built(len(level.objects))
    part = replace(part, surfaces=(Surface(part.triangles),))
    edited = replace(level, mesh=Mesh((*_mesh(level).parts, part)), objects=(*level.objects, thing))
    return with_cells(edited)


def with_blocks(level: Level, prop: Prop) -> Level:
    """A level of blocks with a prop's bounds filled. `with_builds` finds those blocks as an object with its tags."""
    thing, _ = prop.built(0)
    kind = Kind(f"levelscope:{block_pattern(thing.name)}", colour=colour_for(thing.type))
    shape = np.rint(thing.size).astype(int).clip(1)
    require_dense_size(shape)
    chunks = dict(level.chunks) if isinstance(level.chunks, dict) else {}
    paste(chunks, np.full(shape, level.palette.number(kind), np.uint16), tuple(np.rint(thing.low).astype(int).tolist()))
    return replace(
        level,
        chunks=chunks if isinstance(level.chunks, dict) else Overlaid(level.chunks, chunks),
        block_tags=level.block_tags.more({kind.name: (thing.type, *sorted(thing.tags))}),
    )


def with_moved(level: Level, index: int, to: ArrayLike) -> Level:
    """The level with the middle of the base of `level.objects[index]` at x, y, z."""
    thing, workings = level.objects[index], level.workings
    places = [mover.at for mover in workings.movers] + [trigger.at for trigger in workings.triggers]
    if any(math.dist(at, thing.foot) < level.body.height / 2 for at in places):
        raise InputError(
            f"{thing.name} is a door, a key or another of the level's workings, which cannot be moved here"
        )
    offset = np.asarray(to, float) - level.objects[index].foot
    parts = (_shifted(part, offset) if part.owner == index else part for part in _mesh(level).parts)
    objects = (shifted(thing, offset) if number == index else thing for number, thing in enumerate(level.objects))
    return with_cells(replace(level, mesh=Mesh(tuple(parts)), objects=tuple(objects)))


def _shifted(part: Part, offset: Array) -> Part:
    """A map's picture stays where it is, so a part that has no look of its own is drawn plainly."""
    surfaces = (Surface(part.triangles),) if part.surfaces is None and part.opaque else part.surfaces
    moved = surfaces and tuple(surface.moved(lambda triangles: triangles + offset) for surface in surfaces)
    return replace(part, triangles=part.triangles + offset, surfaces=moved)


def _mesh(level: Level) -> Mesh:
    if level.mesh is None:
        raise InputError("objects can be added to or moved in a mesh, a map or a scene, but not a level of blocks")
    return level.mesh
