"""A window's cells as rectangles for the page to draw."""

import re
from collections.abc import Iterator

import numpy as np

from levelscope.formats.readers.minecraft.models import model_of
from levelscope.model.kinds import NATURAL, PASSABLE, TRANSPARENT, Palette
from levelscope.runtime.arrays import Array
from levelscope.runtime.compiling.kernels import kernel

# The page draws each layer its own way. Deep faces are in caves, and are skipped while nobody can see them.
SOLID, CLEAR, DEEP, PLANT = range(4)
_UNSEEN, _TRANSLUCENT, _OPAQUE = range(3)
_CAVE_DEPTH = 10
_LAYER_SHIFT = 16
_JOINED_SIDES = (1, 5, 0, 4)  # The faces that look east, south, west and north.


def is_drawn(flags: Array) -> Array:
    """Whether each kind fills its cell for the measures, as all but air, plants and the like do."""
    return np.asarray(flags & (TRANSPARENT | PASSABLE) != TRANSPARENT | PASSABLE)


def _opacities(flags: Array) -> Array:
    return (is_drawn(flags) * np.where(flags & TRANSPARENT, _TRANSLUCENT, _OPAQUE)).astype(np.uint8)


def cell_faces(cells: Array, flags: Array) -> Array:
    """[n, 8] uint16: x, y, z of the first cell, the lengths along the next two axes in turn, side, kind and layer.

    The side is twice the axis, plus one if the face looks along it.
    """
    return np.concatenate(_all_faces(cells, _opacities(flags), _cave_roofs(cells, flags)))


def block_faces(cells: Array, palette: Palette) -> tuple[Array, Array]:
    """The `cell_faces` of the whole cubes, and rows of the same kind, as float32, for the blocks of other shapes."""
    flags = palette.flags()
    kinds = palette.kinds[: len(flags)]
    models = [model_of(kind) for kind in kinds]
    opacity, roofs = _opacities(flags), _cave_roofs(cells, flags)
    opacity[[kind.name.endswith("leaves") and not kind.passable for kind in kinds]] = _OPAQUE
    opacity[[model is not None for model in models]] = _UNSEEN
    is_joined = (opacity == _OPAQUE) | [any(box.joins is not None for box in model or ()) for model in models]
    is_joined |= [kind.name.endswith(("gate", "glass")) for kind in kinds]

    places = _cells_of(cells, np.array([bool(model) for model in models]))
    places = places[np.argsort(cells[*places.T], kind="stable")]
    numbers, starts = np.unique(cells[*places.T], return_index=True)
    details = [np.empty((0, 8), np.float32)]
    for number, some in zip(numbers.tolist(), np.split(places, starts[1:]), strict=False):
        beside = _beside(cells, some)
        is_deep = some[:, 1] < roofs[some[:, 0], some[:, 2]]
        for box in models[number]:
            low, high = np.reshape(box[:6], (2, 3)) / 16
            layer = PLANT if (low == high).any() else CLEAR if re.search("glass|portal", kinds[number].name) else SOLID
            is_there = (
                np.ones(len(some), np.bool_) if box.joins is None else is_joined[beside[_JOINED_SIDES[box.joins]]]
            )
            for side, face in _box_faces(low, high):
                shown = is_there
                if face[side // 2] == 0:  # It lies on the cell's own side, where a neighbour may hide it.
                    is_through = len(models[number]) == 1 and high[side // 2] - low[side // 2] == 1
                    shown = shown & (opacity[beside[side]] != _OPAQUE) & ~(is_through & (beside[side] == number))
                rows = np.tile(np.array([*face, side, number, layer], np.float32), (shown.sum(), 1))
                rows[:, :3] += some[shown]
                rows[is_deep[shown] & (layer == SOLID), 7] = DEEP
                details.append(rows)
    return np.concatenate(_all_faces(cells, opacity, roofs)), np.concatenate(details)


def _beside(cells: Array, places: Array) -> Array:
    """[side, place] kinds. Outside the window is air."""
    around = places + np.kron(np.eye(3, dtype=int), [[-1], [1]])[:, None]
    within = around.clip(0, np.subtract(cells.shape, 1))
    return np.where((around == within).all(axis=2), cells[*np.moveaxis(within, 2, 0)], 0)


def _box_faces(low: Array, high: Array) -> Iterator[tuple[int, list[float]]]:
    """Each side of a box in the first cell, with the first five numbers of its row. A sheet has only one."""
    size = high - low
    for side in range(6):
        axis, is_far = divmod(side, 2)
        across, along = size[(axis + 1) % 3], size[(axis + 2) % 3]
        if across and along and (size[axis] or not is_far):
            corner = low.tolist()
            corner[axis] = high[axis] - 1 if is_far else low[axis]
            yield side, [*corner, across, along]


@kernel
def _cells_of(cells: Array, is_wanted: Array) -> Array:
    found = [place for place, kind in np.ndenumerate(cells) if is_wanted[kind]]
    places = np.empty((len(found), 3), np.int64)
    for row, place in enumerate(found):
        places[row] = place
    return places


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
                        layer = CLEAR if opacity[kind] == _TRANSLUCENT else DEEP if deep else SOLID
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
