"""Finds out why a level has no ground to speak of, by trying it with another up axis, scale or body."""

import math
from dataclasses import replace

import numpy as np

from levelscope.model.body import Body
from levelscope.model.level import Level
from levelscope.model.mesh import NO_OBJECT, Mesh
from levelscope.model.workings import Workings
from levelscope.runtime.arrays import Array
from levelscope.runtime.errors import InputError
from levelscope.runtime.notes import about, joined, setting, without
from levelscope.runtime.wording import readable
from levelscope.space.headspaces import nowhere_to_stand
from levelscope.space.navgrid import NavGrid, build_navgrid
from levelscope.space.voxels import play_bounds

_CRAMPED = 24  # A level less than this many bodies wide may have been built for a smaller one.
_IN_CENTIMETRES = 700  # bodies wide


def check_ground(grid: NavGrid) -> NavGrid:
    """Raises where a run would mean nothing, and adds a note where it may not be what the designer meant."""
    level, area = grid.level, _main_area(grid)
    if level.mesh is None:
        if not area:
            raise InputError(without(str(nowhere_to_stand(level)), f"{level.path or level.name}: there is "))
        return grid
    width, height, depth = np.ptp(play_bounds(level), axis=0)
    is_mesh_file, was_turned = not level.axes.is_stated, level.read_with.get("up") == "z"
    other_axis = setting(up="y" if was_turned else "z")
    may_be_turned = is_mesh_file and level.read_with.get("up") != "y"
    if (
        may_be_turned
        and (not area or 1.2 * depth < min(width, height))
        and _area_if_turned(level, was_turned) > 3 * area
    ):
        raise InputError(
            "it seems to stand on edge: there is little or no ground. Its up axis is likely wrong; try " + other_axis
        )
    advice = smaller_body_advice(grid) if max(width, depth) < _CRAMPED * grid.body.height else ""
    if not area or (advice and area < grid.body.height**2):
        size = f"it is {readable(width)} x {readable(height)} x {readable(depth)} units"
        tries = joined(", ", [other_axis if is_mesh_file else "", setting(scale=None)])
        remedy = advice or " Try " + tries + ", or a heightmap in the side file if the terrain was left out."
        raise InputError(f"no ground for a body {grid.body.height:g} high to walk on: {size}." + remedy)
    if _is_only_objects(grid, level.mesh):
        raise InputError(
            f"{len(level.objects):,} objects were found, but no ground between them. If the exporter left the terrain"
            " out, supply a heightmap in the side file; if some objects are the ground, list them there under `ground`"
        )
    notes = [about("body", "Much of the level is too tight for this body.", advice)] if advice else []
    if is_mesh_file and max(grid.frame.width, grid.frame.depth) * grid.frame.cell > _IN_CENTIMETRES * grid.body.height:
        words = "The level is very large for the body. If it is in centimetres, use "
        notes.append(about("scale", words, setting(scale=0.01), "."))
    return replace(grid, notes=(*grid.notes, *notes))


def _main_area(grid: NavGrid) -> float:
    return float(grid.areas.max(initial=0))


def _area_if_turned(level: Level, back: bool) -> float:
    assert level.mesh is not None
    signs = (1, -1, 1) if back else (1, 1, -1)
    parts = tuple(replace(part, triangles=part.triangles[..., [0, 2, 1]] * signs) for part in level.mesh.parts)
    try:
        return _main_area(
            build_navgrid(
                replace(level, mesh=Mesh(parts), objects=(), workings=Workings(), focus=None, start=None, end=None)
            )
        )
    except InputError:
        return 0


def _is_only_objects(grid: NavGrid, mesh: Mesh) -> bool:
    """Whether the best place to walk is the top of one of several scattered objects."""
    level = grid.level
    if len(level.objects) < 2 or level.links or any(part.owner == NO_OBJECT for part in mesh.parts):
        return False
    if level.start:
        landing = grid.surface.positions(grid.settle(level.start))
        if math.dist(level.start[::2], landing[::2]) < grid.body.height:
            return False  # The designer means the player to stand on one.
    tops = max(thing.size[0] * thing.size[2] for thing in level.objects)
    frame = grid.frame
    return _main_area(grid) <= min(
        1.5 * tops + 4 * grid.body.height**2, 0.2 * frame.width * frame.depth * frame.cell**2
    )


def smaller_body_advice(grid: NavGrid, ends: tuple[Array, Array] | None = None) -> str:
    """A sentence on a smaller body, if one would join the two `ends`, or without them would have far more room."""
    level, body = grid.level, grid.body
    if level.mesh is None or body.is_box or (ends and grid.frame.width * grid.frame.depth > 1_000_000):
        return ""
    side = float(np.ptp(play_bounds(level), axis=0).max())
    for shrink in (1, 0.25, 0.05, 0.01)[: 4 if side < 2 * body.height else 1]:
        sizes = (round(length * shrink, 6) for length in (body.height / 2, body.radius * 0.3, body.step * 2 / 3))
        height, radius, step = sizes
        if height < 0.001:
            break
        try:
            other = build_navgrid(
                replace(
                    level, body=Body(height, radius, body.slope, step), links=(), workings=Workings(), walk_cell=None
                )
            )
        except InputError:
            break
        if other.areas.size and (other.path(*ends) if ends else _main_area(other) > 2.5 * _main_area(grid)):
            scale = " If it is built to a smaller scale, use " + setting(scale=None) + "." if shrink < 1 else ""
            options = setting(height=height, body_radius=radius, climb=step)
            return " A smaller body gets further: try " + options + "." + scale
    return ""
