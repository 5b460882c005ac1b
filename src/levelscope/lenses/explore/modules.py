"""The seven modules. Each scores an object from 0 to 1."""

import math
from collections.abc import Sequence

import numpy as np

from levelscope.lenses.explore import rules as module
from levelscope.lenses.explore.rules import MODULES, Rules
from levelscope.model.objects import FRAMER, LANDMARK, MEDITATIVE_SPACE, NARRATIVE_STAGE, PATH, LevelObject
from levelscope.runtime.arrays import Array
from levelscope.runtime.compiling.kernels import hot_kernel

_FRAMING_PENALTY = 0.033  # for each degree away from square on
_WIDEST_FRAMING = 30


def standing_scores(objects: Sequence[LevelObject], boxes: Array, heeded: Array, rules: Rules) -> Array:
    """[object, module]: the scores that do not depend on the view.

    The columns of the others hold what they need: a landmark's size, and 1 for a framer or for what casts a shadow.
    """
    tags = (LANDMARK, NARRATIVE_STAGE, MEDITATIVE_SPACE, FRAMER, PATH)
    has = np.array([[tag in thing.tags for tag in tags] for thing in objects], np.bool_).reshape(-1, len(tags))
    landmark, stage, calm, framer, path = has.T.copy()
    plain = ~(landmark | stage | calm | framer)

    def near(asking: Array, counted: Array, distance: float) -> Array:
        counts = np.zeros(len(boxes))
        _count_near(boxes, np.argsort(boxes[:, 0]), asking, counted, distance, counts)
        return counts

    scores = np.zeros((len(boxes), len(MODULES)))
    scores[:, module.LANDMARKS] = landmark * volumes(boxes)
    scores[:, module.NARRATIVE_STAGES] = stage * np.minimum(1 + near(stage, stage, rules.near_distance), 10) / 10
    scores[:, module.MEDITATIVE_SPACES] = calm * np.maximum(10 - near(calm, heeded, rules.calm_distance), 0) / 10
    scores[:, module.REFUGES] = plain * np.minimum(near(plain, heeded, rules.near_distance), 10) / 10
    scores[:, module.FRAMING], scores[:, module.PATHS], scores[:, module.ANTICIPATION] = framer, path, plain
    return scores


def volumes(boxes: Array) -> Array:
    """A flat thing or a point still has a size."""
    sides = boxes[:, 3:] - boxes[:, :3]
    return np.asarray(np.maximum(sides, 0.01 * sides.max(axis=1, keepdims=True) + 1e-6).prod(axis=1))


@hot_kernel
def _count_near(
    boxes: Array, west_to_east: Array, asking: Array, counted: Array, distance: float, counts: Array
) -> None:
    """Distances are between bounds."""
    for place in range(len(boxes)):
        one = west_to_east[place]
        for later in range(place + 1, len(boxes)):
            other = west_to_east[later]
            if boxes[other, 0] - boxes[one, 3] > distance:
                break
            squared = 0.0
            for axis in range(3):
                gap = max(boxes[other, axis] - boxes[one, axis + 3], boxes[one, axis] - boxes[other, axis + 3], 0.0)
                squared += gap**2
            if squared <= distance**2:
                counts[one] += asking[one] and counted[other]
                counts[other] += asking[other] and counted[one]


@hot_kernel
def offset_to(box: Array, x: float, z: float) -> tuple[float, float]:
    return (box[0] + box[3]) / 2 - x, (box[2] + box[5]) / 2 - z


@hot_kernel
def shadow_volume(box: Array, x: float, feet: float, eye: float, z: float, view_length: float) -> float:
    """The space that a box hides from an eye, over level ground and out to a length."""
    to_x, to_z = offset_to(box, x, z)
    distance = max(math.sqrt(to_x**2 + to_z**2), 1e-9)
    width = ((box[3] - box[0]) * abs(to_z) + (box[5] - box[2]) * abs(to_x)) / distance
    above = eye - min(feet, box[1])
    volume = 0.0
    for sign, edge in ((1.0, box[4]), (-1.0, box[1])):  # All under the ray over its top, less all under its base.
        slope = (edge - eye) / distance
        far = max(min(view_length, -above / slope) if slope < 0 else view_length, distance)
        volume += sign * (above * (far**2 - distance**2) / 2 + slope * (far**3 - distance**3) / 3)
    return 2 * math.atan(width / 2 / distance) * volume


@hot_kernel
def framing_score(box: Array, left: Array, right: Array, x: float, z: float) -> float:
    """1 for looking square on at the line between two framers, and 0 for an object that stands before them."""
    (to_x, to_z), (left_x, left_z), (right_x, right_z) = (
        offset_to(box, x, z),
        offset_to(left, x, z),
        offset_to(right, x, z),
    )
    line_x, line_z = right_x - left_x, right_z - left_z
    across, along = to_x * line_z - to_z * line_x, to_x * line_x + to_z * line_z
    distance = math.sqrt(to_x**2 + to_z**2)
    to_line = distance * (left_x * line_z - left_z * line_x) / across
    off = math.degrees(math.atan2(abs(along), abs(across)))
    is_beyond = distance + max(box[3] - box[0], box[5] - box[2]) / 2 >= to_line
    return 1 - _FRAMING_PENALTY * off if is_beyond and off < _WIDEST_FRAMING else 0.0
