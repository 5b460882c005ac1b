"""A window's cells as rectangles for the page to draw."""

import numpy as np

from levelscope.model.kinds import NATURAL, PASSABLE, TRANSPARENT
from levelscope.runtime.arrays import Array
from levelscope.runtime.kernels import kernel

# The page draws each layer its own way. Deep faces are in caves, and are skipped while nobody can see them.
SOLID, CLEAR, DEEP = range(3)
_CAVE_DEPTH = 10
_LAYER_SHIFT = 16


def faces_of(cells: Array, flags: Array) -> Array:
    """[n, 8] uint16: x, y, z of the first cell, the lengths along the next two axes in turn, side, kind and layer.

    The side is twice the axis, plus one if the face looks along it. ObjectIndex that are walked through are not drawn.
    """
    drawn = flags & (TRANSPARENT | PASSABLE) != TRANSPARENT | PASSABLE
    opacity = (drawn * np.where(flags & TRANSPARENT, 1, 2)).astype(np.uint8)
    return np.concatenate(_all_faces(cells, opacity, _cave_roofs(cells, flags)))


@kernel
def _cave_roofs(cells: Array, flags: Array) -> Array:
    roofs = np.full((cells.shape[0], cells.shape[2]), -1, np.int32)
    for (x, y, z), kind in np.ndenumerate(cells):
        if flags[kind] & NATURAL:
            roofs[x, z] = y - _CAVE_DEPTH
    return roofs


@kernel
def _all_faces(cells: Array, opacity: Array, roofs: Array) -> list[Array]:
    shape, found = cells.shape, []
    at, beyond = np.zeros(3, np.int64), np.zeros(3, np.int64)
    for side in range(6):
        axis, across, along = side // 2, (side // 2 + 1) % 3, (side // 2 + 2) % 3
        labels = np.zeros((shape[across], shape[along]), np.int32)
        for plane in range(shape[axis]):
            at[axis], beyond[axis] = plane, plane + 2 * (side & 1) - 1
            at_edge = not 0 <= beyond[axis] < shape[axis]
            for u in range(shape[across]):
                at[across] = beyond[across] = u
                for v in range(shape[along]):
                    at[along] = beyond[along] = v
                    kind = cells[at[0], at[1], at[2]]
                    if opacity[kind] > (0 if at_edge else opacity[cells[beyond[0], beyond[1], beyond[2]]]):
                        deep = not at_edge and beyond[1] < roofs[beyond[0], beyond[2]]
                        layer = CLEAR if opacity[kind] == 1 else DEEP if deep else SOLID
                        labels[u, v] = kind | layer << _LAYER_SHIFT
            found.append(_merged(labels, side, plane))
    return found


@kernel
def _merged(labels: Array, side: int, plane: int) -> Array:
    """Cover equal labels with rectangles, greedily, and clear them."""
    faces = np.empty((np.count_nonzero(labels), 8), np.uint16)
    count, axis = 0, side // 2
    for (u, v), label in np.ndenumerate(labels):
        if not label:
            continue
        across = along = 1
        while v + along < labels.shape[1] and labels[u, v + along] == label:
            along += 1
        while u + across < labels.shape[0] and (labels[u + across, v : v + along] == label).all():
            across += 1
        labels[u : u + across, v : v + along] = 0
        face = faces[count]
        face[axis], face[(axis + 1) % 3], face[(axis + 2) % 3] = plane, u, v
        face[3], face[4], face[5], face[6], face[7] = across, along, side, label & 0xFFFF, label >> _LAYER_SHIFT
        count += 1
    return faces[:count].copy()
