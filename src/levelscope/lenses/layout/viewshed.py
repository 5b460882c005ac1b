"""From where a target can be seen: over the playable space, and along a walk."""

from itertools import groupby
from typing import NamedTuple

import numpy as np

from levelscope.model.objects import END, START, Point, squashed
from levelscope.model.props import MAX_COORDINATE
from levelscope.runtime.arrays import Array
from levelscope.runtime.compiling.kernels import hot_kernel
from levelscope.runtime.errors import InputError, unknown
from levelscope.runtime.notes import setting
from levelscope.runtime.wording import place
from levelscope.space.navgrid import NavGrid
from levelscope.space.object_index import index_objects
from levelscope.space.playable import PlayableSpace
from levelscope.space.routes import LENGTH, X, Z
from levelscope.space.sight import Occluders, sees_box


class Target(NamedTuple):
    """It is seen where any of its boxes is."""

    name: str
    boxes: Array
    feet: list[Point]


class Stretch(NamedTuple):
    """A part of a walk with the target in view. Its distances are from the walk's start."""

    shows_after: float
    shows_at: Point
    lost_after: float
    lost_at: Point


def target_named(space: PlayableSpace, name: str) -> Target:
    """The start, the end, or the objects of this name. Failing those, the objects of this type or tag."""
    level, wanted, body = space.level, squashed(name.lower().strip().removeprefix("the ")), space.body
    if wanted in (START, END):
        if wanted == END and space.end is None:
            raise InputError("the level states no end; give one with " + setting(end=None) + ", or name another target")
        node = space.start if wanted == START else space.walk_end if space.is_finished else space.end
        assert node is not None
        foot = space.position(node)
        figure = np.add(
            foot, [(-body.radius / 2, 0, -body.radius / 2), (body.radius / 2, body.height, body.radius / 2)]
        )
        return Target(f"the {wanted}", figure.reshape(1, 6), [foot])
    things = level.objects
    named = [number for number, thing in enumerate(things) if squashed(thing.name) in (wanted, squashed(name))]
    named = named or [n for n, thing in enumerate(things) if wanted in map(squashed, (thing.type, *thing.tags))]
    if not named:
        raise unknown("target", name, list(dict.fromkeys([END, START, *(thing.type for thing in things)])))
    return target_of(space, named, things[named[0]].name if len(named) == 1 else f"any {name}")


def target_of(space: PlayableSpace, objects: list[int], name: str) -> Target:
    index = index_objects(space.level, space.body.height, np.zeros(len(space.level.objects)))
    boxes = np.concatenate([index.pieces[index.first[one] : index.first[one + 1]] for one in objects])
    return Target(name, boxes, [space.level.objects[one].foot for one in objects])


def target_at(space: PlayableSpace, given: Point) -> Target:
    if not (np.abs(given) < MAX_COORDINATE).all():
        raise InputError("a target's place must be three numbers, x, y, z")
    at = space.level.axes.taken(given)
    return Target(f"the point {place(given)}", np.array([[*at, *at]]), [at])


def is_seen_from(grid: NavGrid, feet: Array, target: Target) -> Array:
    seen = np.zeros(len(feet), np.bool_)
    _look_for(grid.occluders, np.ascontiguousarray(feet), float(grid.body.eye), target.boxes, seen)
    return seen


@hot_kernel
def _look_for(occluders: Occluders, feet: Array, eye: float, boxes: Array, seen: Array) -> None:
    for number in range(len(feet)):
        for box in boxes:
            seen[number] = seen[number] or sees_box(
                occluders, feet[number, 0], feet[number, 1] + eye, feet[number, 2], box
            )


def stretches_in_view(grid: NavGrid, walk: Array, target: Target) -> list[Stretch]:
    """Along the rows of a route."""
    feet, walked, shown = walk[:, X : Z + 1], walk[:, LENGTH].cumsum().tolist(), grid.level.shown
    seen, stretches = is_seen_from(grid, feet, target), []
    for is_seen, rows in groupby(range(len(walk)), seen.__getitem__):
        if is_seen:
            first, last = (some := list(rows))[0], some[-1]
            stretches.append(Stretch(walked[first], shown(feet[first]), walked[last], shown(feet[last])))
    return stretches
