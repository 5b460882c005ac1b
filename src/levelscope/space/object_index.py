"""A level's objects as arrays, and which of them an eye sees or a body is near. A box is x0, y0, z0, x1, y1, z1."""

import math
from typing import NamedTuple, TypeAlias

import numpy as np

from levelscope.model.level import Level
from levelscope.model.mesh import Mesh
from levelscope.model.objects import squashed
from levelscope.runtime.arrays import Array
from levelscope.runtime.compiling.kernels import hot_kernel
from levelscope.space.raster import Frame, cut
from levelscope.space.sight import Occluders, gap_to_box, sees_box

OUT_OF_VIEW = -2.0
_GROUP = 16
_PIECES_ACROSS = 16

# x, y, z, the heading's x and z, how far shadows reach, and the cosine of half the field of view.
Eye: TypeAlias = tuple[float, float, float, float, float, float, float]


class ObjectIndex(NamedTuple):
    boxes: Array
    first: Array  # [n + 1] where each object's pieces begin
    pieces: Array  # Boxes that follow a large object's surface. A small object has one.
    types: Array
    order: Array  # The objects, with those that are near each other together.
    groups: Array  # The box around each _GROUP of them, in that order.
    ranges: Array  # From how far each object is seen. One with a negative range never is.
    group_ranges: Array

    def only(self, chosen: Array) -> "ObjectIndex":
        """The index in which none but the objects of a mask can be seen."""
        return self._replace(ranges=np.where(chosen, self.ranges, -1.0))


def index_objects(level: Level, grain: float, ranges: Array) -> ObjectIndex:
    """Objects much wider than `grain` are cut into pieces, so that the middle of a ring road is not part of it."""
    boxes = np.array([(*thing.low, *thing.high) for thing in level.objects], float).reshape(-1, 6)
    pieces = [box[None] for box in boxes]
    sides = (boxes[:, 3:] - boxes[:, :3])[:, ::2]
    for index in np.flatnonzero((sides.max(axis=1) > 3 * grain) & (sides.min(axis=1) > grain)) if level.mesh else ():
        pieces[index] = _pieces(level, int(index), boxes[index], max(grain, sides[index].max() / _PIECES_ACROSS))
    types = np.unique([squashed(thing.type) for thing in level.objects], return_inverse=True)[1].astype(np.int64)
    # Strips along x, each sorted along z, give groups that are about square.
    strips = np.argsort(np.argsort(boxes[:, 0] + boxes[:, 3])) // (
        _GROUP * math.ceil(math.sqrt(len(boxes) / _GROUP) or 1)
    )
    order, starts = np.lexsort((boxes[:, 2] + boxes[:, 5], strips)), np.arange(0, len(boxes), _GROUP)
    groups = np.hstack([np.minimum.reduceat(boxes[order, :3], starts), np.maximum.reduceat(boxes[order, 3:], starts)])
    first, all_pieces = np.cumsum([0, *map(len, pieces)]), np.concatenate([boxes[:0], *pieces])
    return ObjectIndex(
        boxes, first, all_pieces, types, order, groups, ranges, np.maximum.reduceat(ranges[order], starts)
    )


def _pieces(level: Level, index: int, box: Array, side: float) -> Array:
    assert level.mesh is not None
    own = Mesh(tuple(part for part in level.mesh.parts if part.owner == index))
    frame = Frame(box[0], box[2], side, *(math.ceil(length / side) for length in (box[3:] - box[:3])[::2]))
    cuts = cut(own, np.ones(len(own.parts), np.bool_), frame) if own.parts else None
    if cuts is None or not 0 < len(held := np.flatnonzero(np.diff(cuts.first))) < 0.8 * frame.width * frame.depth:
        return box[None]
    x, z = box[0] + held // frame.depth * side, box[2] + held % frame.depth * side
    low, high = np.minimum.reduceat(cuts.low, cuts.first[held]), np.maximum.reduceat(cuts.high, cuts.first[held])
    return np.stack([x, low, z, np.minimum(x + side, box[3]), high, np.minimum(z + side, box[5])], axis=1)


@hot_kernel
def centrality(box: Array, eye: Eye, view_length: float) -> float:
    """The cosine of the least angle between the heading and the box, from above, or OUT_OF_VIEW."""
    x, y, z, ahead_x, ahead_z, _, least_cosine = eye
    west, east, north, south = box[0] - x, box[3] - x, box[2] - z, box[5] - z
    squared = max(west, -east, 0.0) ** 2 + max(north, -south, 0.0) ** 2
    if squared + max(box[1] - y, y - box[4], 0.0) ** 2 > view_length * abs(view_length):
        return OUT_OF_VIEW
    per_x, per_z = 1 / (ahead_x or 1e-12), 1 / (ahead_z or 1e-12)
    enters = max(min(west * per_x, east * per_x), min(north * per_z, south * per_z), 0.0)
    if enters <= min(max(west * per_x, east * per_x), max(north * per_z, south * per_z)):
        return 1.0
    best = -1.0  # Cosines are squared, and keep their signs.
    for corner_x, corner_z in ((west, north), (west, south), (east, north), (east, south)):
        ahead = corner_x * ahead_x + corner_z * ahead_z
        best = max(best, ahead * abs(ahead) / (corner_x**2 + corner_z**2))
    return math.copysign(math.sqrt(abs(best)), best) if best >= least_cosine * abs(least_cosine) else OUT_OF_VIEW


@hot_kernel
def find_in_cone(index: ObjectIndex, eye: Eye, found: Array, cosines: Array) -> int:
    """Lists the objects in the field of view, hidden or not, and gives their number."""
    count = 0
    for group in range(len(index.groups)):
        if centrality(index.groups[group], eye, index.group_ranges[group]) != OUT_OF_VIEW:
            for place in range(group * _GROUP, min((group + 1) * _GROUP, len(index.order))):
                thing = index.order[place]
                cosine = centrality(index.boxes[thing], eye, index.ranges[thing])
                if cosine != OUT_OF_VIEW:
                    found[count], cosines[count] = thing, cosine
                    count += 1
    return count


@hot_kernel
def is_seen(index: ObjectIndex, occluders: Occluders, eye: Eye, thing: int) -> bool:
    """For an object in the cone."""
    start, stop = index.first[thing], index.first[thing + 1]
    for piece in range(start, stop):
        box = index.pieces[piece]
        is_in_cone = stop - start == 1 or centrality(box, eye, index.ranges[thing]) != OUT_OF_VIEW
        if is_in_cone and sees_box(occluders, eye[0], eye[1], eye[2], box):
            return True
    return False


@hot_kernel
def note_visits(
    index: ObjectIndex, occluders: Occluders, feet: Array, eye: float, reach: float, now: float, at: Array
) -> None:
    """Sets `at` to `now` for each object, not yet visited, that is within reach and not behind something."""
    x, y, z = feet[0], feet[1], feet[2]
    for group in range(len(index.groups)):
        if gap_to_box(x, y, z, eye, index.groups[group]) <= reach:
            for place in range(group * _GROUP, min((group + 1) * _GROUP, len(index.order))):
                thing = index.order[place]
                for piece in range(index.first[thing], index.first[thing + 1]):
                    box = index.pieces[piece]
                    if (
                        at[thing] > now
                        and gap_to_box(x, y, z, eye, box) <= reach
                        and sees_box(occluders, x, y + eye, z, box)
                    ):
                        at[thing] = now
