"""Finds out why a level has no ground to speak of, by trying it with another up axis, scale or body."""

import math
from dataclasses import replace

import numpy as np

from levelscope.model.body import Body
from levelscope.model.level import Level
from levelscope.model.mesh import NO_OBJECT, Mesh
from levelscope.runtime.arrays import Array
from levelscope.runtime.errors import InputError
from levelscope.runtime.wording import readable
from levelscope.space.headspaces import nowhere_to_stand
from levelscope.space.navgrid import NavGrid, build_navgrid

_CRAMPED = 24  # A level less than this many bodies wide may have been built for a smaller one.
_IN_CENTIMETRES = 700  # bodies wide


def check_ground(ground: NavGrid) -> NavGrid:
    """Raises where a run would mean nothing, and adds a note where it may not be what the designer meant."""
    level, area = ground.level, _main_area(ground)
    if level.mesh is None:
        if not area:
            raise InputError(str(nowhere_to_stand(level)).rpartition(": there is ")[2])
        return ground
    width, height, depth = np.ptp(level.mesh.bounds, axis=0)
    is_mesh_file, was_turned = level.format in ("gltf", "obj"), level.read_with.get("up") == "z"
    other_axis = "--up y" if was_turned else "--up z"
    may_be_turned = is_mesh_file and level.read_with.get("up") != "y"
    if (
        may_be_turned
        and (not area or 1.2 * depth < min(width, height))
        and _area_if_turned(level, was_turned) > 3 * area
    ):
        raise InputError(
            f"it seems to stand on edge: there is little or no ground. Its up axis is likely wrong; try {other_axis}"
        )
    advice = smaller_body_advice(ground) if max(width, depth) < _CRAMPED * ground.body.height else ""
    if not area or (advice and area < ground.body.height**2):
        size = f"it is {readable(width)} x {readable(height)} x {readable(depth)} units"
        remedy = advice or f" Try {other_axis}, --scale, or a heightmap in the side file if the terrain was left out."
        raise InputError(f"no ground for a body {ground.body.height:g} high to walk on: {size}.{remedy}")
    if _is_only_objects(ground, level.mesh):
        raise InputError(
            f"{len(level.objects):,} objects were found, but no ground between them. If the exporter left the terrain"
            " out, supply a heightmap in the side file; if some objects are the ground, list them there under `ground`"
        )
    notes = [f"Much of the level is too tight for this body.{advice}"] if advice else []
    if (
        is_mesh_file
        and max(ground.frame.width, ground.frame.depth) * ground.frame.cell > _IN_CENTIMETRES * ground.body.height
    ):
        notes.append("The level is very large for the body. If it is in centimetres, use --scale 0.01.")
    return replace(ground, notes=(*ground.notes, *notes))


def _main_area(ground: NavGrid) -> float:
    return float(ground.areas.max(initial=0))


def _area_if_turned(level: Level, back: bool) -> float:
    assert level.mesh is not None
    signs = (1, -1, 1) if back else (1, 1, -1)
    parts = tuple(replace(part, triangles=part.triangles[..., [0, 2, 1]] * signs) for part in level.mesh.parts)
    try:
        return _main_area(build_navgrid(replace(level, mesh=Mesh(parts), objects=(), focus=None)))
    except InputError:
        return 0


def _is_only_objects(ground: NavGrid, mesh: Mesh) -> bool:
    """Whether the best place to walk is the top of one of several scattered objects."""
    level = ground.level
    if len(level.objects) < 2 or level.links or any(part.owner == NO_OBJECT for part in mesh.parts):
        return False
    if (
        level.start
        and math.dist(level.start, ground.surface.positions(ground.nearest(level.start))) < ground.body.height
    ):
        return False  # The designer means the player to stand on one.
    tops = max(thing.size[0] * thing.size[2] for thing in level.objects)
    frame = ground.frame
    return _main_area(ground) <= min(
        1.5 * tops + 4 * ground.body.height**2, 0.2 * frame.width * frame.depth * frame.cell**2
    )


def smaller_body_advice(ground: NavGrid, ends: tuple[Array, Array] | None = None) -> str:
    """A sentence on a smaller body, if one would join the two `ends`, or without them would have far more room."""
    level, body = ground.level, ground.body
    if level.mesh is None or (ends and ground.frame.width * ground.frame.depth > 1_000_000):
        return ""
    side = float(np.ptp(level.mesh.bounds, axis=0).max())
    for shrink in (1, 0.25, 0.05, 0.01)[: 4 if side < 2 * body.height else 1]:
        sizes = (round(length * shrink, 6) for length in (body.height / 2, body.radius * 0.3, body.step * 2 / 3))
        height, radius, step = sizes
        if height < 0.001:
            break
        try:
            other = build_navgrid(replace(level, body=Body(height, radius, body.slope, step, step), links=()))
        except InputError:
            break
        if other.areas.size and (other.path(*ends) if ends else _main_area(other) > 2.5 * _main_area(ground)):
            scale = " If it is built to a smaller scale, use --scale." * (shrink < 1)
            return f" A smaller body gets further: try --height {height:g} --radius {radius:g} --climb {step:g}.{scale}"
    return ""
